"""Runs a Python function on tracers, and links what it did into a program."""

from __future__ import annotations

import contextlib
import functools
import os
import types
import weakref
from collections.abc import Sequence
from typing import Any

from .. import _native
from .._core import trees
from .._native import Walk
from .arguments import Arguments
from .compiled_function import CompiledFunction
from .results import Results
from .trace import Standalone, Trace, tracing
from .variables import Variables


class ProgramBuilder:
    """One run of a function. `attributes` says how it sees the insides of objects."""

    def __init__(
        self,
        function: CompiledFunction,
        call: _native.Call,
        form: Standalone | None = None,
        *,
        attributes: Walk = Walk.ATTRIBUTE,
        booleans: Sequence[bool] | None = None,
    ) -> None:
        self.function = function
        self.trace = Trace(call, function._options, form)
        self.arguments = Arguments(self.trace, call, attributes, booleans)
        self.results = Results(self.arguments)
        self._outputs: object = None

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, warns: bool = True) -> None:
        trace, function = self.trace, self.function
        with tracing(trace), self.arguments:
            if code := getattr(function.__wrapped__, "__code__", None):
                trace.locate(code.co_filename, code.co_firstlineno)
            stand_ins = self._enter(args, kwargs)
            variables = Variables(function, args, kwargs) if trace.options.is_jit else None
            returned = function.__wrapped__(*stand_ins[0], **stand_ins[1])
            if trace.standalone:
                self.results.flatten(returned)
            else:
                self._outputs = self.results.outputs(returned)
            self._finish()
        if variables is not None and warns:
            variables.report_draws()
            variables.watch(trace.program, trace.notes, self.arguments.nodes)

    def _enter(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        options = self.trace.options
        for owner in self.function._owners:
            self.arguments.add_owner(owner, "self")
        names = _parameter_names(self.function.__wrapped__)

        def enter(key: int | str, item: object) -> object:
            path = key if isinstance(key, str) else names.get(key, f"args[{key}]")
            walk = Walk.ARGUMENTS if options.is_jit else Walk.OPERANDS
            return self.arguments.enter(item, path, walk, key in options.static)

        keywords = "".join(f" and {name}=" for name in kwargs)
        self.trace.notes.describe("the call", f"one with {len(args)} arguments{keywords}")
        self.trace.notes.describe("the device", str(self.trace.device))
        return trees.map_contents(enter, args), trees.map_contents(enter, kwargs)

    def _finish(self) -> None:
        trace = self.trace
        if trace.standalone:
            # `is` leaves no other sign.
            trace.pins_numbers |= any(not number.is_used for number in trace.booleans)
            trace.keeps_state = any(
                visit.read.keys() & visit.written for _, visit in self.arguments.changed_objects()
            )
            for array in self.arguments.arrays if trace.program.sizes_are_pinned else ():
                trace.builder.fix_layout(
                    array.buffer.value, array, trace.program.strides_are_pinned
                )
        trace.builder.finish(self.results.tensors)

    def compilation(self) -> _native.Compilation:
        options = self.trace.options
        return _native.Compilation(
            self.trace.builder,
            self.trace.device,
            options.target or os.environ.get("NDOPT_TARGET", ""),
            options.leftover or os.environ.get("NDOPT_LEFTOVER") or "peel",
            options.fastmath,
        )

    def link(self) -> tuple[_native.Program, _native.Call]:
        """Also gives the call, with the attributes that the function read."""
        trace, call = self.trace, self.arguments.call
        arithmetic = trace.host_arithmetic
        compiled = self.compilation().load(os.fsencode(self.function._name))
        trace.program.finish(
            call, compiled, self._outputs, arithmetic if arithmetic.steps else None
        )
        trace.program.notes = trace.notes
        forget = functools.partial(_forget, weakref.ref(self.function), weakref.ref(trace.notes))
        for entity in self.arguments.entities():
            # Not every object can be weakly referred to; the program then keeps it alive.
            with contextlib.suppress(TypeError):
                trace.notes.references.append(weakref.ref(entity, forget))
        program = trace.program
        self.release()
        return program, call

    def release(self) -> None:
        """Tracers and their trace refer to each other; the arguments need not wait for that."""
        self.trace.release()
        vars(self.arguments).clear()


def _parameter_names(function: Any) -> dict[int, str]:
    code = getattr(function, "__code__", None)
    names = code.co_varnames[: code.co_argcount] if code else ()
    return dict(enumerate(names[isinstance(function, types.MethodType) :]))


def _forget(function: weakref.ref[CompiledFunction], notes: weakref.ref[object], _: object) -> None:
    if (dispatcher := function()) is not None:
        for program in dispatcher._programs():
            if program.notes is notes():
                dispatcher._forget(program)


def run_traced(
    function: CompiledFunction, call: _native.Call, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> ProgramBuilder:
    """Code that needs the real numbers and NumPy arrays of its objects gets them, as constants."""
    for attributes in (Walk.ATTRIBUTE, Walk.CONSTANT):
        builder = ProgramBuilder(function, call.copy(), attributes=attributes)
        try:
            builder.run(args, kwargs)
            break
        except Exception as error:
            is_mistaken = isinstance(error, (AssertionError, AttributeError, TypeError))
            may_help = is_mistaken and builder.arguments.has_replaced_settings
            builder.release()
            if not may_help:
                raise
    return builder
