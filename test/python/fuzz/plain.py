"""The ways to run operations outside `jit`, and what a user may do between them."""

import contextlib
import random

from ndopt import _native
from ndopt._tracing import deferral

# Whether operations are deferred, and from how many elements they are fused at once.
WAYS = {"at once": (False, deferral.LARGE), "deferred": (True, deferral.LARGE), "fused": (True, 1)}

_refusals = []


class _Watched(deferral.Batch):
    """A batch that is refused runs step by step, which no result would show."""

    def __call__(self, *inputs):
        try:
            return super().__call__(*inputs)
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            _refusals.append(error)
            raise


@contextlib.contextmanager
def running(way):
    _refusals.clear()
    _native.configure_deferral(*WAYS[way], _Watched)
    try:
        yield
    finally:
        deferral.configure()
    assert not _refusals, f"a batch was refused: {_refusals[0]!r}"


def interludes(seed, body, inputs, results):
    """After each line: the name to look at, if any, and those to forget.

    What follows a line depends little on the others, so that a program can be shrunk.
    """
    alive = list(inputs)
    for position, line in enumerate(body):
        draw = random.Random(f"{seed} {line}")
        alive += [line.name] if line.name not in alive else []
        needed = {*results, *(n for x in body[position + 1 :] for n in (x.name, *x.operands()))}
        seen = draw.choice(alive) if draw.random() < 0.15 else None
        forgotten = [name for name in alive if name not in needed and draw.random() < 0.8]
        alive = [name for name in alive if name not in forgotten]
        yield seen, forgotten
