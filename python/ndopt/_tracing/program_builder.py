"""Runs a Python function on tracers, and links what it did into a program."""

from __future__ import annotations

import contextlib
import functools
import os
import types
import weakref
from collections.abc import Container, Sequence
from typing import Any

from .. import _native
from .._core import trees
from .._native import Walk
from .arguments import Arguments, Mode
from .compiled_function import CompiledFunction
from .numbers import is_number
from .results import Results
from .trace import Standalone, Trace, tracing
from .variables import Variables

_MOST_SETTINGS = 1 << 16


class ProgramBuilder:
    """One run of a function. `in_objects` says how it sees the attributes of objects."""

    def __init__(
        self,
        function: CompiledFunction,
        call: _native.Call,
        form: Standalone | None = None,
        *,
        in_objects: Walk = Walk.ATTRIBUTE,
        booleans: Sequence[bool] | None = None,
    ) -> None:
        self.function = function
        self.trace = Trace(call, function._options, form)
        self.arguments = Arguments(self.trace, call, booleans, self._is_moving)
        self._in_objects = in_objects if form is None else Walk.IDENTITY
        self._assigned: Container[str] = ()
        self.results = Results(self.arguments)
        self._outputs: object = None

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, warns: bool = True) -> None:
        trace, function = self.trace, self.function
        with tracing(trace), self.arguments:
            if code := getattr(function.__wrapped__, "__code__", None):
                trace.locate(code.co_filename, code.co_firstlineno)
            variables = Variables(function, args, kwargs) if trace.options.is_jit else None
            if variables is not None:
                self._assigned = variables.assigned_attributes
                # A stand-in has another `id` than its array.
                self._in_objects = Walk.IDENTITY if variables.uses_id else self._in_objects
            stand_ins = self._enter(args, kwargs)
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
        mode = Mode(Walk.ARGUMENTS if options.is_jit else Walk.OPERANDS, self._in_objects)
        for owner in self.function._owners:
            self.arguments.add_owner(owner, mode)
        names = _parameter_names(self.function.__wrapped__)

        def enter(key: int | str, item: object) -> object:
            path = key if isinstance(key, str) else names.get(key, f"args[{key}]")
            return self.arguments.enter(item, path, mode._replace(is_static=key in options.static))

        keywords = "".join(f" and {name}=" for name in kwargs)
        self.trace.notes.describe("the call", f"one with {len(args)} arguments{keywords}")
        self.trace.notes.describe("the device", str(self.trace.device))
        return trees.map_contents(enter, args), trees.map_contents(enter, kwargs)

    def _is_moving(self, owner: object, name: str, value: object) -> bool:
        """Whether the code assigns the attribute, or its numbers differ from an earlier trace's."""
        numbers: list[object] = []
        _native.map_tree(value, lambda item: numbers.append(item) if is_number(item) else None)
        seen, key = self.function._settings, (id(owner), name)
        if len(seen) == _MOST_SETTINGS:
            seen.clear()
        if seen.setdefault(key, hash((*numbers,))) != hash((*numbers,)):
            seen[key] = None
        return name in self._assigned or seen[key] is None

    def _keeps_state(self) -> bool:
        """Whether it changes an argument in a way that a saved module could not pass on."""
        return any(
            visit.read.keys() & visit.written for _, visit in self.arguments.changed_objects()
        ) or any(
            not node.is_argument or self.results.omits(node)
            for node in self.arguments.changed_containers()
        )

    def _finish(self) -> None:
        trace = self.trace
        if trace.has_failed:
            # The function caught the error, which other sizes or numbers might not cause.
            trace.pin_layouts()
            for number in self.arguments.numbers:
                number.pin()
        if trace.standalone:
            # `is` leaves no other sign.
            trace.pins_numbers |= any(not number.is_used for number in trace.booleans)
            trace.keeps_state = self._keeps_state()
        # Known sizes let more fuse, such as a reshape of a slice.
        for array in self.arguments.arrays if trace.program.sizes_are_pinned else ():
            with_strides = trace.standalone and trace.program.strides_are_pinned
            trace.builder.fix_layout(array.buffer.value, array, with_strides)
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
    for in_objects in (Walk.ATTRIBUTE, Walk.CONSTANT):
        builder = ProgramBuilder(function, call.copy(), in_objects=in_objects)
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
