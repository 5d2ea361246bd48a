"""Runs a script whose own `import numpy` gives `namespace`'s module."""

from __future__ import annotations

import argparse
import builtins
import collections
import contextlib
import os
import runpy
import sys
import time
from collections.abc import Iterator
from typing import Any

from .._core import fallback
from .._core.devices import synchronize
from .._core.profile import profile
from . import arrays, namespace


def _redirect_imports() -> None:
    real_import = builtins.__import__

    def redirected(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        module = real_import(name, globals, locals, fromlist, level)
        if level == 0 and name.startswith("numpy") and namespace.is_the_scripts(globals):
            globals.setdefault("isinstance", arrays.is_instance)
            return namespace.standing_for(module)
        return module

    builtins.__import__ = redirected


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Prints the profile however the script ends."""
    start, recording = time.perf_counter(), profile()
    try:
        with recording:
            yield
    finally:
        total = time.perf_counter() - start
        spent: dict[str, float] = collections.defaultdict(float)
        for event in recording.events:
            spent[f"{event.kind}s"] += event.seconds
        parts = "".join(f", {seconds:.3f} s in {kind}" for kind, seconds in spent.items())
        lines = [f"{total:.3f} s in all{parts}", "", str(recording), ""]
        lines.append(
            "Fell back to the host:" if fallback.calls else "Nothing fell back to the host."
        )
        for name in sorted(fallback.calls, key=lambda name: -fallback.seconds[name]):
            lines.append(f"{fallback.seconds[name]:10.3f} s {fallback.calls[name]:8} x  {name}")
        sys.stdout.flush()
        print(*lines, sep="\n", file=sys.stderr)


def _run(script: str) -> None:
    try:
        runpy.run_path(script, run_name="__main__")
        synchronize()
    except Exception as error:
        # The traceback starts in the script, as it does under plain `python`.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        raise SystemExit(1) from None


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m ndopt", description="Runs a NumPy script on the device, unchanged."
    )
    parser.add_argument(
        "--profile", action="store_true", help="print where the time went, and what fell back"
    )
    parser.add_argument("script", help="a Python file")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="those of the script")
    options = parser.parse_args()
    if not os.path.isfile(options.script) or not os.access(options.script, os.R_OK):
        parser.error(f"cannot read the file {options.script!r}")
    # argparse would drop a "--".
    sys.argv = sys.argv[sys.argv.index(options.script, 1) :]
    folder = os.path.dirname(os.path.realpath(options.script))
    if not sys.flags.safe_path:
        sys.path[0] = folder
    namespace.script_folders.append(folder)
    arrays.imitate_numpy()
    _redirect_imports()
    with _reporting() if options.profile else contextlib.nullcontext():
        _run(options.script)
