"""Writes a program as MLIR text while NumPy computes what it must give.

Every array is cast to a type with dynamic sizes and strides, which spares this file type
inference. The compiler sees through those casts.
"""

import os
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Races show only on large arrays and a real GPU: set this to a few million there.
LARGE = int(os.environ.get("NDOPT_TEST_ELEMENTS", "4096"))

COMBINERS = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
UFUNCS = {"sub": np.subtract, "mul": np.multiply, "div": np.divide}


def element(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return f"complex<f{4 * dtype.itemsize}>"
    prefix = {"i": "i", "u": "ui", "f": "f"}
    return "i1" if dtype.kind == "b" else f"{prefix[dtype.kind]}{8 * dtype.itemsize}"


def spell(dtype, shape, strides=None, access="read_write"):
    """A tensor type; with `strides`, a view type, which is row-major if they are empty."""
    body = "".join(f"{size}x" for size in shape) + element(dtype)
    if strides is None:
        return f"tensor<{body}>"
    layout = f", strides = [{', '.join(map(str, strides))}]" if strides else ""
    return f"!nd.view<{body}{layout}, access = {access}>"


@dataclass
class Index:
    name: str
    value: int

    def __index__(self):
        return self.value


class Program:
    def __init__(self, static=False):
        self.static = static
        self.parameters, self.inputs, self.written, self.lines = [], [], [], []

    def emit(self, text, results=1):
        self.lines.append(f"%{len(self.lines)}{f':{results}' * (results > 1)} = {text}")
        return f"%{len(self.lines) - 1}"

    def parameter(self, data, type_):
        self.inputs.append(data)
        self.parameters.append(f"%arg{len(self.parameters)}: {type_}")
        return f"%arg{len(self.parameters) - 1}"

    def array(self, name, data, access=None, actual=None):
        """`actual` is the type that `name` has, if that says more than the rank."""
        result = Array(self, name, np.asarray(data), access)
        if actual not in (None, result.type):
            result.name = self.emit(f"nd.view_cast {name} : {actual} to {result.type}")
        return result

    def tensor(self, data):
        type_ = spell(data.dtype, data.shape if self.static else "?" * data.ndim)
        return self.array(self.parameter(data, type_), data.copy(), actual=type_)

    def view(self, data, access="read_write", strided=False):
        shape = data.shape if self.static else "?" * data.ndim
        type_ = spell(data.dtype, shape, "?" * data.ndim * strided, access)
        result = self.array(self.parameter(data, type_), data.copy(), access, type_)
        if access != "read":
            self.written.append(result.data)
        return result

    def index(self, value):
        return Index(self.parameter(np.int64(value), "index"), value)

    def integer(self, value):
        if isinstance(value, Index):
            return value.name
        return self.emit(f"arith.constant {value} : index")

    def integers(self, values):
        return f"[{', '.join(map(self.integer, values))}]"

    def scalar(self, value, dtype):
        return self.emit(f"nd.immediate dense<{np.array(value, dtype)}> : {spell(dtype, ())}")

    def fill(self, value, shape, dtype):
        text = f"nd.fill {self.scalar(value, dtype)} {self.integers(shape)} : {element(dtype)}"
        return self.array(self.emit(text), np.full([int(size) for size in shape], value, dtype))

    def iota(self, shape, axis, dtype):
        text = f"nd.iota {self.integers(shape)} axis {axis} : {element(dtype)}"
        return self.array(
            self.emit(text), np.indices([int(size) for size in shape])[axis].astype(dtype)
        )

    def alloc(self, value):
        """New memory that holds `value`."""
        type_ = spell(value.data.dtype, "?" * value.data.ndim, ())
        name = self.emit(f"nd.alloc {self.integers(value.dims())} : {type_}")
        result = self.array(name, np.empty(value.shape, value.data.dtype), "read_write", type_)
        result.store(value)
        return result

    def concat(self, parts, axis):
        names, types = zip(*((part.name, part.type) for part in parts), strict=True)
        text = f"nd.concat {', '.join(names)} axis {axis} : {', '.join(types)}"
        return self.array(self.emit(text), np.concatenate([part.data for part in parts], axis))

    def text(self, *results):
        types = ", ".join(result.type for result in results)
        names = ", ".join(result.name for result in results)
        lines = [*self.lines, f"return {names} : {types}" if results else "return"]
        body = "".join(f"  {line}\n" for line in lines)
        return f"func.func @main({', '.join(self.parameters)}) -> ({types}) {{\n{body}}}\n"

    def check(self, ndrun, *results, rtol=0):
        """Compares the results and written views; gives the dispatches and temporary bytes."""
        expected = [result.data for result in results] + self.written
        found = ndrun(self.text(*results), *self.inputs, outputs=len(expected))
        for ours, theirs in zip(found if len(expected) > 1 else [found], expected, strict=True):
            if rtol:
                np.testing.assert_allclose(ours, theirs, rtol, atol=rtol, strict=True)
            else:
                np.testing.assert_array_equal(ours, theirs, self.text(*results), strict=True)
        return ndrun.stats["dispatches"], ndrun.stats["temporary bytes"]


@dataclass(eq=False)
class Array:
    """A tensor, or with `access`, a view."""

    program: Program
    name: str
    data: np.ndarray
    access: str | None

    @property
    def shape(self):
        return self.data.shape

    @property
    def type(self):
        unknown = "?" * self.data.ndim
        return spell(self.data.dtype, unknown, self.access and unknown, self.access)

    def op(self, name, middle, data, suffix="", shape=None, strides=None):
        """`shape` and `strides` are the inferred ones, where some are static."""
        name = self.program.emit(f"nd.{name} {self.name} {middle} : {self.type} {suffix}")
        unknown = "?" * np.ndim(data)
        strides = self.access and (strides or unknown)
        actual = spell(data.dtype, shape or unknown, strides, self.access)
        return self.program.array(name, data, self.access, actual)

    def dims(self):
        return [
            Index(self.program.emit(f"nd.dim {self.name} [{axis}] : {self.type}"), size)
            for axis, size in enumerate(self.shape)
        ]

    def __getitem__(self, key):
        def subscript(part):
            parts = (part.start, part.stop, part.step) if isinstance(part, slice) else (part,)
            texts = ["" if x is None else self.program.integer(x) for x in parts]
            return ":".join(texts).removesuffix(":")

        key = key if isinstance(key, tuple) else (key,)
        return self.op("slice", f"[{', '.join(map(subscript, key))}]", self.data[(*key, ...)])

    def transpose(self, *axes):
        return self.op("transpose", list(axes), self.data.transpose(axes))

    def expand_dims(self, axis):
        shape, strides = ["?"] * self.data.ndim, ["?"] * self.data.ndim
        shape.insert(axis, 1)
        strides.insert(axis, 0)
        return self.op("expand_dims", [axis], np.expand_dims(self.data, axis), "", shape, strides)

    def broadcast(self, shape):
        strides = "0" * (len(shape) - self.data.ndim) + "?" * self.data.ndim
        data = np.broadcast_to(self.data, [int(size) for size in shape])
        return self.op("broadcast", f"to {self.program.integers(shape)}", data, strides=strides)

    def reshape(self, *shape):
        sizes = ["-1" if size == -1 else self.program.integer(size) for size in shape]
        return self.op("reshape", f"to [{', '.join(sizes)}]", self.data.reshape(shape))

    def diagonal(self, offset, *axes):
        data = self.data.diagonal(offset, *axes)
        data.flags.writeable = self.data.flags.writeable
        return self.op("diagonal", f"{list(axes)} offset {self.program.integer(offset)}", data)

    def window(self, axis, size):
        writeable = self.data.flags.writeable
        data = sliding_window_view(self.data, int(size), axis, writeable=writeable)
        return self.op("window", f"axis {axis} size {self.program.integer(size)}", data)

    def part(self, name):
        return self.op(name, "", getattr(self.data, name))

    def bitcast(self, dtype):
        data = (self.data if self.access else self.data.copy()).view(dtype)
        strides = data.shape != self.shape and "?" * (data.ndim - 1) + "1"
        return self.op("bitcast", "", data, f"to {element(dtype)}", strides=strides)

    def load(self):
        name = self.program.emit(f"nd.load {self.name} : {self.type}")
        return self.program.array(name, self.data.copy())

    def store(self, value):
        """`value` is a tensor, or a view to copy."""
        copy = f"nd.copy {value.name}, {self.name} : {value.type}, {self.type}"
        store = f"nd.store {value.name}, {self.name} : {self.type}"
        self.program.lines.append(copy if value.access else store)
        self.data[...] = value.data.copy()

    def atomic(self, kind, value):
        self.program.lines.append(f"nd.atomic {kind} {value.name}, {self.name} : {self.type}")
        for at in np.ndindex(self.shape):
            self.data[at] = COMBINERS[kind](self.data[at], value.data[at])

    def apply(self, name, *others):
        others = [
            x if isinstance(x, Array) else self.program.fill(x, self.dims(), self.data.dtype)
            for x in others
        ]
        data = (UFUNCS.get(name) or getattr(np, name))(self.data, *(x.data for x in others))
        return self.op(name, "".join(f", {x.name}" for x in others), np.asarray(data))

    def __add__(self, other):
        return self.apply("add", other)

    def __sub__(self, other):
        return self.apply("sub", other)

    def __mul__(self, other):
        return self.apply("mul", other)

    def cast(self, dtype):
        to = spell(dtype, "?" * self.data.ndim)
        return self.op("cast", "", self.data.astype(dtype), f"to {to}")

    def pad(self, value, low, high):
        program = self.program
        fill = program.scalar(value, self.data.dtype)
        widths = [(int(a), int(b)) for a, b in zip(low, high, strict=True)]
        middle = f"with {fill} low {program.integers(low)} high {program.integers(high)}"
        return self.op("pad", middle, np.pad(self.data, widths, constant_values=value))

    def reduce(self, kind, *axes):
        if kind in COMBINERS:
            data = COMBINERS[kind].reduce(self.data, axes, self.data.dtype)
        else:
            rows = np.moveaxis(self.data, sorted(axes), range(-len(axes), 0))
            kept, row = rows.shape[: -len(axes)], rows.shape[-len(axes) :]
            data = getattr(np, kind)(rows.reshape(*kept, np.prod(row)), -1)
        return self.op(f"reduce {kind}", list(axes), np.asarray(data))

    def scan(self, kind, axis):
        data = COMBINERS[kind].accumulate(self.data, axis, self.data.dtype)
        return self.op(f"scan {kind}", f"axis {axis}", data)

    def sort(self, axis):
        """The values and the positions."""
        name = self.program.emit(f"nd.sort {self.name} axis {axis} : {self.type}", results=2)
        order = np.argsort(self.data, axis, stable=True)
        parts = np.take_along_axis(self.data, order, axis), order
        return [self.program.array(f"{name}#{k}", part) for k, part in enumerate(parts)]

    def search(self, line):
        data = np.asarray(np.searchsorted(line.data, self.data))
        return self.op("search", f"in {line.name}", data, f", {line.type}")

    def gather(self, indices):
        """`indices` has a tensor for each axis that is indexed."""
        shape = next(iter(indices.values())).shape
        grid = np.indices(shape)
        key = tuple(
            indices[axis].data if axis in indices else grid[axis - self.data.ndim] * (size != 1)
            for axis, size in enumerate(self.shape)
        )
        names = ", ".join(index.name for index in indices.values())
        types = "".join(f", {index.type}" for index in indices.values())
        return self.op("gather", f"[{names}] axes {list(indices)}", self.data[key], types)
