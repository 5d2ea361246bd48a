"""Programs that are inspected, saved and loaded."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

import ndopt as nd

from . import _native
from ._array import Array
from ._devices import choose_device
from ._host import wrap_host
from ._native import Device
from ._recording import Recording


class Lowered:
    """The program that a jitted function becomes for some arguments."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._compilation = recording.compilation()

    @property
    def mlir(self) -> str:
        """The traced function, in the `nd` dialect."""
        return self.ir("nd")

    def ir(self, stage: Literal["nd", "kernels", "plan", "gpu", "spirv"]) -> str:
        """The IR after a stage of the compiler."""
        return self._compilation.print(stage)

    @functools.cached_property
    def spirv(self) -> dict[str, bytes]:
        """The binary of every kernel that the program may run, by name."""
        return self._compilation.spirv()

    @functools.cached_property
    def dispatches(self) -> int:
        """How many kernels run for these arguments."""
        return self._compilation.load().count_dispatches(self._recording.arguments)

    @functools.cached_property
    def remarks(self) -> list[str]:
        """Why each temporary or further dispatch is needed, with its file and line."""
        return self._compilation.remarks()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a module that `load` and `ndrun` run."""
        trace = self._recording.trace
        if trace.pins_numbers:
            raise TypeError(
                "cannot save a function whose Python code looks at the value of a number "
                "argument; declare it static"
            )
        if trace.writes_captured:
            raise TypeError("cannot save a function that writes a captured array; pass it instead")
        self._compilation.save(os.fsencode(path))


def load(
    path: str | os.PathLike[str], *, entry: str | None = None, device: Device | None = None
) -> Callable[..., Any]:
    """A function of a `.ndm` module: `entry`, or else `main`, or else the only one.

    It takes arrays and numbers by position, and returns None, an array or a tuple of arrays.
    """
    chosen = choose_device(device)
    function = _native.load(Path(path).read_bytes(), chosen, entry or "")
    parameters = function.parameters

    def convert(argument: Any, type: str, is_scalar: bool, takes_copy: bool) -> Any:
        if is_scalar:
            return argument.item() if isinstance(argument, Array) else argument
        if not isinstance(argument, Array):
            return wrap_host(np.asarray(argument))
        return nd.copy(argument) if takes_copy and not argument._row_major else argument

    def call(*args: Any) -> Array | tuple[Array, ...] | None:
        if _native.current_trace() is not None:
            raise TypeError("a loaded module is compiled already, so call it outside nd.jit")
        if len(args) != len(parameters):
            raise TypeError(f"{path} takes {len(parameters)} arguments, not {len(args)}")
        results = function.call([convert(a, *p) for a, p in zip(args, parameters, strict=True)])
        return results[0] if len(results) == 1 else tuple(results) or None

    return call
