"""Runs a Python function on tracers, and turns what it returns into results."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._array import Array
from ._masked import Masked
from ._operands import lift
from ._operation import Options
from ._symbols import Number, is_number
from ._trace import Trace
from ._tracer import Tracer, passed


class Recording:
    def __init__(
        self,
        function: Callable[..., Any],
        options: Options,
        call: _native.Call,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        standalone: bool = False,
    ) -> None:
        self.trace = Trace(call, options, standalone=standalone)
        # What a standalone trace takes.
        self.arguments: list[Any] = []
        self._leaves = enumerate(call.leaves)
        self._arrays: dict[int, Tracer] = {}
        self._results: list[int] = []
        self._returned: dict[int, tuple[object, object]] = {}

        enclosing = _native.current_trace()
        _native.set_current_trace(self.trace)
        try:
            if code := getattr(function, "__code__", None):
                self.trace.locate(code.co_filename, code.co_firstlineno)
            args = tuple(self._enter(key, value) for key, value in enumerate(args))
            kwargs = {key: self._enter(key, value) for key, value in kwargs.items()}
            self._outputs = _native.map_tree(function(*args, **kwargs), self._leave)
            self._finish()
        finally:
            _native.set_current_trace(enclosing)

    def _enter(self, key: int | str, argument: object) -> Any:
        trace = self.trace

        def replace(item: object) -> object:
            if not _native.is_leaf(item):
                return item
            slot, leaf = next(self._leaves)
            if key in trace.options.static:
                if isinstance(leaf, Array):
                    raise TypeError(f"argument {key!r} is declared static, but holds an array")
                trace.program.pin_number(slot, leaf)
                return leaf
            self.arguments.append(leaf)
            if isinstance(leaf, Array):
                trace.program.bind_leaf(slot, leaf._type)
                self._arrays[slot] = passed(leaf, slot)
                return self._arrays[slot]
            number = Number(trace, leaf, slot)
            if trace.standalone:
                number.declare()
            return number

        return _native.map_tree(argument, replace)

    def _leave(self, item: object) -> object:
        if self.trace.standalone:
            return self._output(item)
        if id(item) not in self._returned:
            self._returned[id(item)] = (item, self._output(item))
        return self._returned[id(item)][1]

    def _output(self, item: object) -> object:
        if isinstance(item, (Tracer, Number)):
            item.trace.require_current()
        if isinstance(item, Masked):
            item.refuse()
        if self.trace.standalone:
            is_result = isinstance(item, (Array, np.ndarray)) or is_number(item)
            return self._result(item) if is_result else item
        if isinstance(item, Number):
            return _native.Output.leaf(item.slot)
        if isinstance(item, Tracer) and isinstance(slot := item.buffer.origin, int):
            if item.parent is None:
                return _native.Output.leaf(slot)
            self.trace.pin_layouts()
            layout = _native.Array(item)
            return _native.Output.view(slot, layout, item._address - self._arrays[slot]._address)
        return self._result(item) if isinstance(item, (Tracer, np.ndarray)) else item

    def _result(self, item: object) -> _native.Output:
        self._results.append(lift(item).read())
        return _native.Output.result(len(self._results) - 1)

    def _finish(self) -> None:
        trace = self.trace
        if trace.mutates and trace.reshapes_by_chance:
            trace.pin_layouts()
        if trace.standalone and trace.program.sizes_are_pinned:
            for array in self._arrays.values():
                trace.builder.fix_sizes(array.buffer.value, array._shape)
        trace.builder.finish(self._results)

    def compilation(self) -> _native.Compilation:
        options = self.trace.options
        return _native.Compilation(
            self.trace.builder,
            self.trace.device,
            options.target or os.environ.get("NDOPT_TARGET", ""),
            options.leftover or os.environ.get("NDOPT_LEFTOVER") or "peel",
            options.fastmath,
        )

    def link(self) -> _native.Program:
        trace = self.trace
        tape = trace.tape if trace.tape.steps else None
        trace.program.finish(self.compilation().load(), self._outputs, tape)
        # Tracers and their trace refer to each other; captured arrays need not wait for that.
        trace.captured.clear()
        return trace.program
