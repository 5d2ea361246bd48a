"""A program with its calls: run plainly, under `jit` and saved, twice, with other values."""

import collections
import dataclasses
import itertools
import re
import tempfile
import warnings

import numpy as np

import ndopt as nd

from . import reference
from .comparison import difference
from .program import Line
from .reference import AmbiguousError

ERRORS = (IndexError, OverflowError, TypeError, ValueError, ZeroDivisionError)
ROUTES = ("plain", "jit", "saved")
# What docs/saving.md says that a saved module refuses, though NumPy has an answer.
SAVED_REFUSALS = (
    "overflows 64 bits|bounds for int64|sign of an exponent|and byte strides|values of its boolean"
)
# And what it may answer, though NumPy refuses.
SAVED_LENIENCE = "last axis must be contiguous"


def packed(xp, values, before, after):
    """The values as a field of records, with `before` and `after` other bytes."""
    records = np.zeros((*values.shape, before + values.itemsize + after), np.uint8)
    records[..., before : before + values.itemsize] = values[..., None].view(np.uint8)
    field = xp.asarray(records)[..., before : before + values.itemsize]
    return field.view(values.dtype)[..., 0]


def shifted(xp, values, before):
    """The values together, `before` bytes past an aligned address."""
    memory = np.concatenate([np.zeros(before, np.uint8), values.reshape(-1).view(np.uint8)])
    return xp.asarray(memory)[before:].view(values.dtype).reshape(values.shape)


def scalar(x):
    """NumPy's reductions give scalars, for which ours give 0-d arrays."""
    return x if isinstance(x, nd.Array) else x[()]


HELPERS = {"data": reference.data, "packed": packed, "shifted": shifted, "scalar": scalar, "np": np}
HELPERS |= {"inf": np.inf, "nan": np.nan}


def _instance(names, values):
    holder = type("Holder", (), {})()
    vars(holder).update(zip(names, values, strict=True))
    return holder


def _packing(kind, names):
    """Functions that put values in one argument, and that take them out."""

    def by_name(holder):
        return [getattr(holder, name) for name in names]

    if kind == "list":
        return list, list
    if kind == "nested":
        return (
            lambda values: {"first": values[:1], "rest": [tuple(values[1:])]},
            lambda tree: [*tree["first"], *tree["rest"][0]],
        )
    if kind == "named tuple":
        return collections.namedtuple("Holder", names)._make, by_name
    if kind == "dataclass":
        cls = dataclasses.make_dataclass("Holder", names)
        return lambda values: cls(*values), by_name
    holder = _instance(names, [None] * len(names))
    return lambda values: vars(holder).update(zip(names, values, strict=True)) or holder, by_name


@dataclasses.dataclass(frozen=True)
class Call:
    setup: tuple[Line, ...]
    numbers: dict

    def __str__(self):
        return "\n".join(
            [*map(str, self.setup), *(f"{k} = {n!r}" for k, n in self.numbers.items())]
        )

    def arguments(self, xp):
        scope = {"xp": reference.Reference() if xp is np else xp, **HELPERS}
        for line in self.setup:
            scope[line.name] = xp.asarray(eval(line.expression, scope))
        return [*(scope[line.name] for line in self.setup), *self.numbers.values()]


@dataclasses.dataclass(frozen=True)
class CalledProgram:
    """The first call is the one that a module is saved for."""

    body: tuple[Line, ...]
    calls: tuple[Call, ...]
    packing: str
    # Whether `jit` and the module are given NumPy's arrays.
    is_on_host: bool

    def setting(self):
        return f"calls/{self.packing.replace(' ', '-')}/{'host' if self.is_on_host else 'device'}"

    def _arrays(self):
        return [line.name for line in self.calls[0].setup]

    def _names(self):
        return [*self._arrays(), *self.calls[0].numbers]

    def _results(self):
        return [line.name for line in self.body if not line.operator]

    def _definition(self):
        lines = [*map(str, self.body), f"return [{', '.join(self._results())}]"]
        return "\n    ".join([f"def body({', '.join(self._names())}):", *lines])

    def source(self):
        calls = (f"# call {k}, in a {self.packing}\n{call}" for k, call in enumerate(self.calls))
        return "\n".join([self._definition(), *calls])

    def _expected(self, call):
        """The value of each name, or NumPy's refusal."""
        values = dict(zip(self._names(), call.arguments(np), strict=True)) | HELPERS
        try:
            for line in self.body:
                values.setdefault(line.name, line.evaluate(values))
        except (IndexError, ZeroDivisionError) as error:
            # What only a kernel sees is reported only if an element needs it.
            arrays = [x for x in values.values() if isinstance(x, np.ndarray)]
            later = self.body[self.body.index(line) + 1 :]
            is_overwritten = any(x.operator == "=" or "out=" in x.expression for x in later)
            reference.require(all(x.size for x in arrays) and not is_overwritten)
            return error
        except ERRORS as error:
            return error
        return values

    def _subject(self, route, folder):
        scope = {"xp": nd, **HELPERS}
        exec(self._definition(), scope)
        if route == "plain":
            return lambda values: scope["body"](*values)
        # A module holds the arrays of objects as constants.
        is_object = self.packing in ("dataclass", "object")
        pack, unpack = _packing(
            "list" if route == "saved" and is_object else self.packing, self._names()
        )
        function = nd.jit(lambda holder: scope["body"](*unpack(holder)))
        if route == "jit":
            return lambda values: function(pack(values))
        function.lower(pack(self._arguments(route, self.calls[0]))).save(f"{folder}/body.ndm")
        loaded = nd.load(f"{folder}/body.ndm")

        def call(values):
            results = loaded(*values)
            return [results] if isinstance(results, nd.Array) else results or []

        return call

    def _may_refuse_to_save(self, error):
        later = itertools.dropwhile(lambda line: ".reshape" not in line.expression, self.body)
        writes = any(line.operator or "out=" in line.expression for line in later)
        return re.search(SAVED_REFUSALS + "|writes through a reshape" * writes, str(error))

    def _arguments(self, route, call):
        return call.arguments(np if self.is_on_host and route != "plain" else nd)

    def fault(self):
        """How ndopt departs from NumPy on some route, if it does."""
        outcomes = []
        for call in self.calls:
            try:
                outcomes.append((call, self._expected(call)))
            except AmbiguousError:
                continue
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            for route in ROUTES:
                try:
                    subject = self._subject(route, folder)
                except Exception as error:
                    if route == "saved" and self._may_refuse_to_save(error):
                        continue
                    return f"unsaved: {type(error).__name__}: {error}"
                for call, expected in outcomes:
                    if fault := self._compare(route, subject, call, expected):
                        return f"{fault} ({route}, call {self.calls.index(call)})"
        return None

    def _compare(self, route, subject, call, expected):
        arguments = self._arguments(route, call)
        try:
            actual = dict(zip(self._results(), subject(arguments), strict=True))
            actual |= dict(zip(self._arrays(), arguments, strict=False))
            actual = {name: np.asarray(array) for name, array in actual.items()}
        except ERRORS as error:
            # Of two mistakes in a call, the one that a kernel finds comes last.
            is_expected = isinstance(expected, ERRORS) and (
                route == "saved"
                or isinstance(expected, IndexError)
                or any(isinstance(error, kind) and isinstance(expected, kind) for kind in ERRORS)
            )
            # Whether a reshape is a view, which a write would show, depends on sizes too.
            refusals = SAVED_REFUSALS + "|must have shape" * (".reshape" in self._definition())
            if is_expected or (route == "saved" and re.search(refusals, str(error))):
                return None
            return f"{type(error).__name__}: {error}"
        finally:
            _drop_faults()
        if isinstance(expected, ERRORS):
            is_allowed = route == "saved" and SAVED_LENIENCE in str(expected)
            return None if is_allowed else f"accepted: NumPy says {expected}"
        has_signed_zeros = not any(line.loses_signs(expected[line.name]) for line in self.body)
        faults = (difference(n, x, expected[n], 0, has_signed_zeros) for n, x in actual.items())
        return next(filter(None, faults), None)

    def shrunk(self):
        """Without the lines that the fault does not need."""
        sort, program = self.fault().partition(":")[0], self
        for line in reversed(self.body):
            rest = tuple(other for other in program.body if other is not line)
            is_used = not line.operator and any(line.name in (x.name, *x.operands()) for x in rest)
            smaller = dataclasses.replace(program, body=rest)
            if not is_used and (smaller.fault() or "").partition(":")[0] == sort:
                program = smaller
        return program


def _drop_faults():
    try:
        nd.synchronize()
    except ERRORS:
        return
