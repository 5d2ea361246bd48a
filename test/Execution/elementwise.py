"""Programs of elementwise ops, inputs for them, and exact comparison."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

HALVES = [np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16)]
FLOATS = [*HALVES, np.dtype(np.float32), np.dtype(np.float64)]
COMPLEXES = [np.dtype(np.complex64), np.dtype(np.complex128)]
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
ALL_TYPES = [np.dtype(bool), *INTEGERS, *FLOATS, *COMPLEXES]
# The flag that has each type computed in integers.
EMULATED = {FLOATS[2]: "--target=baseline", FLOATS[3]: "--target=desktop-shaderFloat64"}


def element(dtype: DTypeLike) -> str:
    """The MLIR name of a type."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return f"complex<f{4 * dtype.itemsize}>"
    if dtype.kind == "b":
        return "i1"
    prefix = {"i": "i", "u": "ui", "f": "f"}.get(dtype.kind, "bf")
    return f"{prefix}{8 * dtype.itemsize}"


class Program:
    """A function of vectors, built op by op. Its values are numbered, inputs first."""

    def __init__(self, *dtypes: DTypeLike) -> None:
        self.types = [f"tensor<?x{element(dtype)}>" for dtype in dtypes]
        self.arity = len(dtypes)
        self.lines: list[str] = []

    def add(self, text: str, dtype: DTypeLike) -> int:
        self.lines.append(f"%v{len(self.types)} = {text}")
        self.types.append(f"tensor<?x{element(dtype)}>")
        return len(self.types) - 1

    def op(self, name: str, operands: Sequence[int], dtype: DTypeLike) -> int:
        """`name` may be followed by flags, as in "mul range(basic)"."""
        mnemonic, _, flags = name.partition(" ")
        values = ", ".join(f"%v{i}" for i in operands)
        types = f"{self.types[operands[-1]]} to tensor<?x{element(dtype)}>"
        return self.add(f"nd.{mnemonic} {values} {flags} : {types}", dtype)

    def constant(self, value: np.generic) -> int:
        """A vector as long as the first input."""
        name = element(value.dtype)
        n = len(self.types)
        self.lines += [
            f'%c{n} = nd.immediate dense<"0x{value.tobytes().hex()}"> : tensor<{name}>',
            f"%n{n} = nd.dim %v0 [0] : {self.types[0]}",
        ]
        return self.add(f"nd.fill %c{n} [%n{n}] : {name}", value.dtype)

    def text(self, results: Sequence[int]) -> str:
        arguments = ", ".join(f"%v{i}: {self.types[i]}" for i in range(self.arity))
        types = ", ".join(self.types[i] for i in results)
        values = ", ".join(f"%v{i}" for i in results)
        header = f"func.func @main({arguments}) -> ({types}) {{"
        return "\n".join([header, *self.lines, f"return {values} : {types}", "}\n"])


def random_bits(rng: np.random.Generator, dtype: DTypeLike, count: int) -> Array:
    """Every bit pattern is as likely, so floats spread over all exponents."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.integers(0, 2, count).astype(bool)
    return np.frombuffer(rng.bytes(count * dtype.itemsize), dtype).copy()


def moderate(rng: np.random.Generator, dtype: DTypeLike, count: int, octaves: int = 8) -> Array:
    """Numbers of either sign within `octaves` of 1."""
    if np.dtype(dtype).kind == "c":
        return moderate(rng, np.finfo(dtype).dtype, 2 * count, octaves).view(dtype)
    size = np.exp2(rng.uniform(-octaves, octaves, count))
    return np.copysign(size, rng.uniform(-1, 1, count)).astype(dtype)


def special(dtype: DTypeLike) -> Array:
    """The values at which ops tend to go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        bits = 8 * dtype.itemsize
        sizes = [0, 1, 2, 3, 7, bits - 1, bits, bits + 1, 2 ** (bits - 1) - 1, 2 ** (bits - 1)]
        return np.array([sign * x % 2**64 for x in sizes for sign in (1, -1)], "u8").astype(dtype)
    info = ml_dtypes.finfo(dtype)
    if dtype.kind == "c":
        sizes = np.array([0, 0.5, 1, 2, info.max, np.inf, np.nan], info.dtype)
        return np.stack(grid(np.concatenate([sizes, -sizes]), 2), -1).view(dtype).ravel()
    limits = [info.smallest_subnormal, info.tiny, info.eps, info.max, 1 - float(info.epsneg)]
    sizes = np.array([0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 1000, np.inf, np.nan, *limits], dtype)
    return np.concatenate([sizes, -sizes])


def grid(values: Array, arity: int) -> list[Array]:
    """Every combination of `arity` values."""
    return [axis.ravel() for axis in np.meshgrid(*itertools.repeat(values, arity))]


def operands(dtype: DTypeLike, arity: int, count: int = 2000, seed: int = 0) -> list[Array]:
    """All combinations of the special values, then random ones."""
    rng = np.random.default_rng(seed)
    return [
        np.concatenate([values, random_bits(rng, dtype, count), moderate(rng, dtype, count)])
        for values in grid(special(dtype), arity)
    ]


def parts(x: Array) -> Array:
    """A row for each element, with a column for each real part."""
    x = np.ascontiguousarray(x)
    return x.view(x.real.dtype).reshape(len(x), -1)


def differs(got: Array, want: Array) -> Array:
    """Where the bits differ, NaN payloads aside."""
    a, b = parts(got), parts(want)
    unsigned = f"u{a.dtype.itemsize}"
    return ((a.view(unsigned) != b.view(unsigned)) & ~(np.isnan(a) & np.isnan(b))).any(axis=1)


def subnormal_probe() -> tuple[str, Array]:
    """A program and its input. The result is 0 on a device that flushes f32's subnormals."""
    program = Program(np.float32)
    result = program.op("div", [program.op("square", [0], np.float32), 0], np.float32)
    return program.text([result]), np.array([2.0**-70], np.float32)


def excused(arrays: Sequence[Array]) -> Array:
    """Where a device that flushes may differ: an f32 or bf16 is, or borders on, a subnormal."""
    mask = np.zeros(len(arrays[0]), bool)
    for x in arrays:
        if x.dtype in (np.float32, np.complex64, ml_dtypes.bfloat16):
            size = np.abs(parts(x))
            mask |= ((size > 0) & (size < 2.0**-125)).any(axis=1)
    return mask


def apply_all(
    ndrun: Callable[..., Any], dtypes: dict[str, DTypeLike], inputs: Sequence[Array], *flags: str
) -> dict[str, Array]:
    """Runs each named op on all of `inputs`, in one program. `dtypes` are the results'."""
    program = Program(*(x.dtype for x in inputs))
    results = [program.op(name, range(len(inputs)), dtype) for name, dtype in dtypes.items()]
    arrays = ndrun(program.text(results), *inputs, outputs=len(results), flags=flags)
    return dict(zip(dtypes, arrays if len(results) > 1 else [arrays], strict=True))


def assert_none(wrong: Array, name: str, inputs: Sequence[Array], got: Array, want: Array) -> None:
    shown = [f"{[x[i] for x in inputs]}: {got[i]}, not {want[i]}" for i in wrong.nonzero()[0][:6]]
    assert not shown, "\n".join([f"{wrong.sum()} wrong results of {name}:", *shown])


def assert_exact(
    ndrun: Callable[..., Any],
    expected: dict[str, Array],
    inputs: Sequence[Array],
    *flags: str,
    flushes: bool = False,
) -> None:
    """Each named op gives the expected bits."""
    results = apply_all(ndrun, {name: x.dtype for name, x in expected.items()}, inputs, *flags)
    for name, want in expected.items():
        wrong = differs(results[name], want) & ~(excused([*inputs, want]) & flushes)
        assert_none(wrong, name, inputs, results[name], want)


def numpy_results(names: str, inputs: Sequence[Array]) -> dict[str, Array]:
    """NumPy's answers for the ops in `names`."""
    spelling = {"sub": "subtract", "mul": "multiply", "div": "divide", "round": "rint"}
    spelling |= {"real_part": "real", "imag_part": "imag"}
    return {name: getattr(np, spelling.get(name, name))(*inputs) for name in names.split()}
