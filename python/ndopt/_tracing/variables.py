"""Warns when a value that was frozen into a trace was probably not meant to be.

The globals and closure variables that a function uses are found from its bytecode, and from that
of the user's functions and methods that those lead to.
"""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import os
import pickle
import random
import sys
import sysconfig
import types
import warnings
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, NamedTuple

from .. import _native
from .._core import trees
from .._core.array import Array, captured_arrays
from .._core.extension import PACKAGE
from .._native import Kind, Walk
from .attributes import MISSING
from .compiled_function import CompiledFunction
from .notes import Notes
from .trace import tracing

_LIBRARIES = (PACKAGE, *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib")))
_SEEDED = ("default_rng", "RandomState")


class Variable(NamedTuple):
    # As the user's code spells it.
    spelling: str
    # A closure's cell, or a mapping that has `key`; and the object whose dict that is.
    holder: Any
    key: Any
    value: Any
    owner: object = None


class Variables:
    """Made before the function runs, when it notes the state of each random generator."""

    def __init__(
        self, function: CompiledFunction, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._name, self._warned = function._name, function._warned
        self._found: dict[tuple[int, Any], Variable] = {}
        # Names that the code assigns itself, which are meant to change.
        self._assigned_variables: set[str] = set()
        self.assigned_attributes: set[str] = set()
        self._attribute_names: set[str] = set()
        self.uses_id = False
        self._seen: set[tuple[int, ...]] = set()
        self._draws: list[str] = []
        with tracing(None):
            self._scan_callable(function.__wrapped__, args, kwargs, is_root=True)
            self._scan_methods()
            self._states = [(name, read, read()) for name, read in self._generators()]

    def _scan_callable(
        self, item: Any, args: tuple[Any, ...], kwargs: dict[str, Any], is_root: bool = False
    ) -> None:
        if isinstance(item, functools.partial):
            self._scan_callable(item.func, (*item.args, *args), item.keywords | kwargs, is_root)
        elif isinstance(item, types.MethodType):
            self._scan_callable(item.__func__, (item.__self__, *args), kwargs, is_root)
        elif isinstance(item, _native.Dispatcher):
            self._scan_callable(vars(item).get("__wrapped__"), args, kwargs, is_root)
        elif isinstance(item, types.FunctionType):
            self._scan_function(item, args, kwargs, is_root)
        elif _native.kind_of(item) in trees.OBJECTS and callable(item):
            self._scan_callable(type(item).__call__, (item, *args), kwargs, is_root)

    def _scan_function(
        self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], is_root: bool
    ) -> None:
        code = function.__code__
        key = (id(function), *map(id, args[:1]))
        if key in self._seen:
            return
        self._seen.add(key)
        if code.co_filename.startswith(_LIBRARIES) and not is_root:
            self._scan_callable(vars(function).get("__wrapped__"), args, kwargs)
            return
        given = dict(zip(code.co_varnames[: code.co_argcount], args, strict=False)) | kwargs
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        self._scan_code(code, function.__globals__, cells, given)

    def _scan_code(
        self,
        code: types.CodeType,
        module: dict[str, Any],
        cells: Mapping[str, types.CellType],
        given: Mapping[str, Any],
    ) -> None:
        steps = [
            step
            for step in dis.get_instructions(code)
            if step.opname not in ("EXTENDED_ARG", "PUSH_NULL")
        ]
        for position, step in enumerate(steps):
            # Later versions of Python load two locals at once.
            name = (
                step.argval[-1]
                if "LOAD_FAST_" in step.opname and step.argrepr.count(",")
                else step.argval
            )
            if step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
                self._assigned_variables.add(name)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                self._attribute_names.add(name)
            elif step.opname == "STORE_ATTR":
                self.assigned_attributes.add(name)
            elif step.opname == "LOAD_GLOBAL" and name not in module:
                self.uses_id |= name == "id"
            elif step.opname == "LOAD_GLOBAL":
                self._follow(Variable(name, module, name, module[name]), steps, position)
            elif step.opname == "LOAD_DEREF" and name in cells:
                self._follow(Variable(name, cells[name], None, _read(cells[name])), steps, position)
            elif ("LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF") and name in given:
                self._follow(Variable(name, None, None, given[name]), steps, position)
        for inner in code.co_consts:
            if isinstance(inner, types.CodeType):
                visible = [
                    {name: x for name, x in names.items() if name in inner.co_freevars}
                    for names in (cells, given)
                ]
                self._scan_code(inner, module, *visible)

    def _follow(self, start: Variable, steps: list[dis.Instruction], position: int) -> None:
        """Notes `a`, `a.b` and `a.b["c"]` where the code goes on to read the last."""
        variable: Variable | None = start
        while variable is not None and variable.value is not MISSING:
            self._found.setdefault(
                (id(variable.holder), variable.key or id(variable.value)), variable
            )
            self._scan_callable(variable.value, (), {})
            following = steps[position + 1 : position + 3]
            names = [step.opname for step in following]
            if variable.key in _SEEDED and names[0] in ("PRECALL", "CALL") and not following[0].arg:
                self._draws.append(f"{variable.spelling}()")
            if names[0] in ("LOAD_ATTR", "LOAD_METHOD"):
                variable, position = self._attribute(variable, following[0].argval), position + 1
            elif names[0] == "LOAD_CONST" and "BINARY_SUBSCR" in names:
                variable, position = _item(variable, following[0].argval), position + 2
            else:
                self._add_parts(variable)
                return

    def _add_parts(self, whole: Variable) -> None:
        """The code may use any part of it, as in a loop over layers."""
        parts = [whole.value]
        if _native.kind_of(whole.value) in (Kind.TUPLE, Kind.LIST, Kind.DICT):
            parts = [part for _, part in trees.entries_of(whole.value)]
        for part in (part for part in parts if _native.kind_of(part) != Kind.NUMBER):
            self._found.setdefault((id(None), id(part)), Variable(whole.spelling, None, None, part))
            self._scan_callable(part, (), {})

    def _scan_methods(self) -> None:
        """Any object that was found may reach any code, which may call any method that it names."""
        done: set[tuple[int, str]] = set()
        while pending := [
            (variable, name)
            for variable in self._found.values()
            if _native.kind_of(variable.value) in trees.OBJECTS
            for name in self._attribute_names.intersection(dir(type(variable.value)))
            if (id(variable.value), name) not in done
        ]:
            for variable, name in pending:
                done.add((id(variable.value), name))
                self._attribute(variable, name)

    def _attribute(self, parent: Variable, name: str) -> Variable | None:
        owner, spelling = parent.value, f"{parent.spelling}.{name}"
        is_object = _native.kind_of(owner) in trees.OBJECTS
        if not is_object and not isinstance(owner, (types.ModuleType, types.SimpleNamespace, type)):
            self._add_parts(parent)
            return None
        if isinstance(owner, types.ModuleType) and (owner.__name__, name) == ("numpy", "random"):
            return Variable(spelling, None, name, owner.random)
        members = getattr(owner, "__dict__", {})
        if name in members:
            return Variable(spelling, members, name, members[name], owner)
        member = inspect.getattr_static(owner, name, None)
        self._scan_callable(member.fget if isinstance(member, property) else member, (owner,), {})
        return None

    def _generators(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield "Python's random", random.getstate
        # NumPy imports it on first use, and no generator exists before.
        if (module := sys.modules.get("numpy.random")) is None:
            return
        yield "np.random", lambda: pickle.dumps(module.get_state(legacy=False))
        for variable in self._found.values():
            if isinstance(variable.value, (module.Generator, module.RandomState, random.Random)):
                name = f"the np.random generator {variable.spelling}"
                yield name, functools.partial(pickle.dumps, variable.value)

    def report_draws(self) -> None:
        drawn = [name for name, read, state in self._states if read() != state]
        for name in [*drawn, *self._draws]:
            _warn_once(
                self._warned,
                name,
                f"{self._name} drew from {name} while nd.jit traced it, so every call uses the "
                "same numbers; draw them outside, and pass them as an argument",
            )

    def watch(self, program: _native.Program, notes: Notes, tracked: Container[int]) -> None:
        """`tracked` has the `id` of each part of the arguments, whose changes calls do see."""
        spellings = []
        for spelling, holder, key, value, owner in self._found.values():
            is_frozen = holder is not None and not any(
                id(x) in tracked for x in (holder, owner, value)
            )
            assigned = self._assigned_variables if owner is None else self.assigned_attributes
            if is_frozen and spelling.rpartition(".")[2] not in assigned:
                program.watch(holder, key, value)
                spellings.append(spelling)
                # The trace may have seen only its shape, or a view of it.
                if type(value) is Array:
                    captured_arrays[id(value)] = value
        notes.report_rebinding = functools.partial(_report, self._name, self._warned, spellings)


def _read(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _item(parent: Variable, key: object) -> Variable | None:
    if type(parent.value) is not dict or key not in parent.value:
        return None
    return Variable(f"{parent.spelling}[{key!r}]", parent.value, key, parent.value[key])


def _report(
    function: str, warned: set[str], spellings: list[str], position: int, old: object, new: object
) -> bool:
    if all(_native.kind_of(x) in (Kind.NUMBER, Kind.TUPLE, Kind.STATIC) for x in (old, new)) and (
        trees.key_of(old, Walk.CONSTANT) == trees.key_of(new, Walk.CONSTANT)
    ):
        return False
    name = spellings[position]
    _warn_once(
        warned,
        name,
        f"{name} has been rebound since nd.jit traced {function}, which still uses its old value; "
        "pass it as an argument",
    )
    return True


def _warn_once(warned: set[str], name: str, message: str) -> None:
    if name not in warned:
        warned.add(name)
        outside = (n for n in itertools.count(1) if not _is_ours(n))
        warnings.warn(message, stacklevel=next(outside) - 1)


def _is_ours(depth: int) -> bool:
    return sys._getframe(depth).f_code.co_filename.startswith(PACKAGE)
