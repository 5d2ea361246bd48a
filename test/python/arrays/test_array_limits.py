"""The largest ranks and operand counts, and the errors beyond them."""

import functools
import operator

import numpy as np
import pytest
from oracle import agree, assert_same, ramp

import ndopt as nd

DEEPEST = ramp(256).reshape([2, 1, 1, 1, 1, 1, 1, 1] * 8)

ON_64_AXES = {
    "views": lambda xp, x: xp.flip(x) + x.T.reshape(x.shape),
    "reductions": lambda xp, x: (x.sum(), x.argmax(8), x.max(axis=(0, 16, 63))),
    "scan": lambda xp, x: x.cumsum(8),
    "copies": lambda xp, x: (xp.concat([x, x], 5), xp.repeat(x, 2, 8), xp.tile(x, 2)),
    "overlapping store": lambda xp, x: operator.setitem(x, ..., xp.flip(x, 8)),
}


@pytest.mark.parametrize("name", ON_64_AXES)
def test_64_axes(name):
    agree(ON_64_AXES[name], DEEPEST, modes=["jit"])


def test_axes_that_do_not_coalesce():
    agree(lambda xp, x: x.T + x, ramp(*[2] * 10), modes=["eager"])


@pytest.mark.parametrize(
    "grow", [lambda x: x[None], lambda x: nd.stack([x, x]), lambda x: nd.zeros([1] * 65)]
)
def test_65_axes_are_refused(grow):
    for function in (grow, nd.jit(grow)):
        with pytest.raises(ValueError, match="at most 64 dimensions, but found 65"):
            function(nd.asarray(DEEPEST))


def test_too_many_elements_are_refused():
    with pytest.raises(ValueError, match="too big"):
        nd.zeros([2**20] * 3)
    with pytest.raises(MemoryError, match="cannot allocate"):
        nd.zeros([2**22] * 2)


def test_100_operands():
    rows = [np.roll(ramp(41), k)[:: 1 if k % 3 else -1] for k in range(100)]
    fold = functools.partial(functools.reduce, lambda a, b: a * 3 + b)
    function = nd.jit(fold)
    assert_same(function(rows), fold(rows))
    assert function.lower(rows).dispatches == 1


def test_100_results():
    agree(lambda xp, x: [x + k for k in range(100)], ramp(41), modes=["jit"])
