"""Introduces our arrays to libraries that keep a list of types, once those are imported."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .._core.array import Array


def _meet_einops(backends: Any) -> None:
    # einops looks through the subclasses of this. Its calls are all among NumPy's names.
    class Backend(backends.NumpyBackend):  # type: ignore[misc]
        framework_name = Array.__module__

        def __init__(self) -> None:
            self.np = sys.modules[Array.__module__]

        def is_appropriate_type(self, tensor: object) -> bool:
            return isinstance(tensor, Array)

    _backends.append(Backend)


def _meet_dask(chunk_types: Any) -> None:
    chunk_types.register_chunk_type(Array)


# A base class holds its subclasses only weakly.
_backends: list[type] = []
_INTRODUCTIONS: dict[str, Callable[[ModuleType], None]] = {
    "einops._backends": _meet_einops,
    "dask.array.chunk_types": _meet_dask,
}


class _Finder:
    """Lets the usual finders find those modules, and has the introduction follow their code."""

    def __init__(self) -> None:
        self._sought: set[str] = set()

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in _INTRODUCTIONS or name in self._sought:
            return None
        self._sought.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._sought.remove(name)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_meet(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                _INTRODUCTIONS[name](module)

        spec.loader.exec_module = execute_and_meet  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, _Finder())
for _name, _introduce in _INTRODUCTIONS.items():
    if _name in sys.modules:
        _introduce(sys.modules[_name])
