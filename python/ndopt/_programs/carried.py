"""The arrays and numbers that a loop carries from turn to turn, or a branch returns."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .. import _native
from .._core import dtypes, trees
from .._core.array import Array
from .._core.dtypes import DType
from .._tracing.numbers import is_number, peek
from .._tracing.operands import kind_of, lift
from .._tracing.trace import Dim, current
from .._tracing.tracer import Tracer, computed
from . import plan_integers
from .running_numbers import RunningNumber, is_python_number, on_host


class Place(enum.IntEnum):
    """Each can hold what those before it can."""

    HOST = enum.auto()
    # A Python number in a 0-d tensor.
    NUMBER = enum.auto()
    ARRAY = enum.auto()


class Form(NamedTuple):
    place: Place
    dtype: DType
    shape: tuple[int, ...] = ()

    def __str__(self) -> str:
        if self.place == Place.ARRAY:
            return f"{self.dtype} of shape {self.shape}"
        return f"a Python {type(self.dtype.type(0).item()).__name__}"

    def widened(self, other: Form) -> Form | None:
        """One that holds both, if there is any. Only a Python number changes its type."""
        low, high = sorted((self, other), key=lambda form: form.place)
        if low.shape != high.shape:
            return None
        if high.place != Place.ARRAY:
            return Form(high.place, dtypes.promote(low.dtype, high.dtype))
        if low.place == Place.ARRAY:
            return high if low.dtype == high.dtype else None
        kind = dtypes.kind_of_number(low.dtype.type(0).item())
        return high if dtypes.promote(high.dtype, kind) == high.dtype else None


@dataclasses.dataclass
class Leaf:
    """An array or a number as it was at one time, which later writes do not change."""

    form: Form
    # An `index` or a tensor, unless it is `number`, which is the same throughout a call.
    value: int = -1
    number: Any = None
    # On the host, its value in the traced call.
    example: int = 0

    @classmethod
    def of(cls, item: Any) -> Leaf:
        if not is_python_number(item):
            array = lift(item)
            return cls(Form(Place.ARRAY, array.dtype, array._shape), array.read())
        dtype = dtypes.as_dtype(kind_of(item))
        if (size := on_host(item)) is not None:
            number = None if isinstance(item, Array) else item
            return cls(Form(Place.HOST, dtype), current().index(size), number, peek(size))
        if isinstance(item, Tracer):
            return cls(Form(Place.NUMBER, dtype), item.read())
        return cls(Form(Place.NUMBER, dtype), number=item)

    def convert(self, form: Form) -> int:
        """Its value in a form that is at least as wide as its own."""
        if form.place == Place.HOST:
            return self.value
        if self.number is not None:
            return lift(self.number, form.dtype).read()
        if self.form.place == Place.HOST:
            plan_integers.require_fits(self.value, form.dtype)
        return lift(receive(self.value, self.form), form.dtype).read()


def receive(value: int, form: Form, example: int | None = None) -> Tracer:
    if form.place == Place.HOST:
        return RunningNumber.of_index(value, form.dtype, example)
    if form.place == Place.NUMBER:
        return RunningNumber(value, form.dtype)
    return computed(value, form.dtype, form.shape)


def dims_of(value: int, form: Form) -> Sequence[Dim]:
    return computed(value, form.dtype, form.shape)._dims if form.shape else ()


def _parts_of(item: Any) -> Any:
    """A list or a dict, or None for a leaf."""
    if item is None:
        return []
    if _native.kind_of(item) in trees.CONTAINERS and not trees.is_bound(item):
        return trees.contents_of(item)
    return trees.state_of(item) if dataclasses.is_dataclass(type(item)) else None


class Tree:
    """How leaves nest in containers and dataclasses. `name` begins the path of each in messages."""

    def __init__(self, model: Any, name: str) -> None:
        self._name = name
        parts = _parts_of(model)
        self._is_leaf = parts is None
        self._class = type(model)
        self._is_record = dataclasses.is_dataclass(self._class)
        self._is_keyed = isinstance(parts, dict)
        self._model = model
        self._parts = {
            key: Tree(part, f"{name}.{key}" if self._is_record else f"{name}[{key!r}]")
            for key, part in trees.entries_of(parts or [])
        }

    def paths(self) -> list[str]:
        below = [path for part in self._parts.values() for path in part.paths()]
        return [self._name] if self._is_leaf else below

    def take_apart(self, item: Any, complaint: str) -> list[Leaf]:
        """`complaint` has a {} for a path, for what is expected there, and for what is found."""
        parts = _parts_of(item)
        if self._is_leaf and parts is None:
            if not (is_number(item) or hasattr(item, "__array__")):
                raise TypeError(
                    f"{self._name} must hold arrays and numbers, not a {type(item).__name__}"
                )
            return [Leaf.of(item)]
        found = dict(trees.entries_of(parts or []))
        if parts is None or type(item) is not self._class or found.keys() != self._parts.keys():
            raise TypeError(complaint.format(self._name, self, Tree(item, "")))
        return [
            leaf
            for key, part in self._parts.items()
            for leaf in part.take_apart(found[key], complaint)
        ]

    def assemble(self, leaves: Iterator[Any]) -> Any:
        if self._is_leaf:
            return next(leaves)
        if self._model is None:
            return None
        parts = {key: part.assemble(leaves) for key, part in self._parts.items()}
        if self._is_record:
            return trees.construct(self._class, parts)
        return trees.rebuild(self._model, parts if self._is_keyed else [*parts.values()])

    def __str__(self) -> str:
        if self._is_leaf or self._model is None:
            return "an array or a number" if self._is_leaf else "None"
        return (
            f"a {self._class.__name__} of {[*self._parts] if self._is_keyed else len(self._parts)}"
        )
