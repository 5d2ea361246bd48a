"""The rows of the benchmark, written once for any array namespace `xp`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from .data import Input, Shape

Program: TypeAlias = Callable[..., Any]

SIDE = 16384
# Large enough that `floor` leaves the low bits random.
WIDE = {"float32": 1e7, "float16": 3e4}


@dataclass(frozen=True)
class Workload:
    name: str
    program: Program
    # The shapes of the inputs, given the side of a square array.
    shapes: Callable[[int], list[Shape]]
    # One for each input; the last serves any further ones.
    dtypes: str
    bound: float | Callable[[Shape], float] | None = None
    # For each input, the axis that the result's first axis runs along, and with what step.
    # Any further inputs are needed whole.
    axes: tuple[int | None, ...] = (0,)
    step: int = 1
    # The error allowed, as a fraction of the largest result.
    tolerance: float = 0
    # Peers contract and reorder as they please.
    peer_tolerance: float = 1e-2
    # For an `argmin`: what it is taken of, since rounding may decide between near ties.
    scores: Program | None = None
    # Less of a result is checked if NumPy takes long for each element.
    band_share: float = 1
    target_us: float | None = None
    bandwidth_bound: bool = True
    complex_range: Literal["full", "basic"] = "full"
    fastmath: bool = False
    # Whether it runs without `jit`, against the peers' plain operations.
    plain: bool = False
    # Whether only the distribution of the result is to agree with NumPy's.
    is_random: bool = False

    @property
    def for_peers(self) -> bool:
        """Only ndopt has these options."""
        return self.complex_range == "full" and not self.fastmath

    def inputs(self, side: int) -> list[Input]:
        shapes, dtypes = self.shapes(side), self.dtypes.split()
        dtypes += dtypes[-1:] * (len(shapes) - len(dtypes))
        return [
            Input(shape, dtype, self._bound_of(shape) or WIDE.get(dtype, 1), seed)
            for seed, (shape, dtype) in enumerate(zip(shapes, dtypes, strict=True))
        ]

    def _bound_of(self, shape: Shape) -> float | None:
        return self.bound(shape) if callable(self.bound) else self.bound

    def bytes_read(self, side: int) -> int:
        """Each input once; rows that are touched count whole."""
        return sum(x.nbytes for x in self.inputs(side)) // abs(self.step)


def floor(xp: Any, x: Any) -> Any:
    return xp.floor(x)


def floor_slice(xp: Any, x: Any) -> Any:
    return xp.floor(x[:, 1:-2])


def channels_first(xp: Any, x: Any, mean: Any, scale: Any) -> Any:
    return ((x.astype(xp.float32) - mean) * scale).transpose(0, 3, 1, 2).astype(xp.float16)


def stencil(xp: Any, x: Any) -> Any:
    return x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2] - 4 * x[1:-1, 1:-1]


def bias_gelu(xp: Any, x: Any, bias: Any) -> Any:
    y = x + bias
    return 0.5 * y * (1 + xp.tanh(0.7978845608 * (y + 0.044715 * y * y * y)))


def cross_power(xp: Any, x: Any, y: Any) -> Any:
    z = x * xp.conj(y)
    return xp.sum(z.real * z.real + z.imag * z.imag, -1)


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.amax(x, -1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def layer_norm(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred / xp.sqrt(variance + 1e-5) * gain + bias


def convolve(xp: Any, x: Any, taps: Any) -> Any:
    return np.stack([*map(np.convolve, x, taps)]) if xp is np else xp.convolve(x, taps)


def square(s: int) -> list[Shape]:
    return [(s, s)]


def half_squares(s: int) -> list[Shape]:
    return [(s // 2, s)] * 2


def images(s: int) -> list[Shape]:
    return [(max(2, 64 * s // SIDE), 1080 * s // SIDE, 1920 * s // SIDE, 3), (3,), (3,)]


def signals(s: int) -> list[Shape]:
    batch = max(2, 112 * s // SIDE)
    return [(batch, 4384), (batch, 133)]


# fmt: off
COPY = Workload("copy", lambda xp, x: xp.copy(x), square, "float32")
_ALL = [
    COPY,
    Workload("floor_f32", floor, square, "float32"),
    Workload("floor_f16_odd", floor, lambda s: [(s - 1, s + 1)], "float16"),
    Workload("floor_f32_slice", floor_slice, square, "float32"),
    Workload("floor_f16_slice", floor_slice, square, "float16"),
    Workload("add_u8_slice", lambda xp, x: x[:, 1:] + x[:, :-1], square, "uint8"),
    Workload("floor_reversed", lambda xp, x: xp.floor(x[::-1, ::-1]), square, "float32", step=-1),
    Workload("floor_step2", lambda xp, x: xp.floor(x[::2, ::2]), square, "float32", step=2),
    Workload("floor_transposed", lambda xp, x: xp.floor(x.T), square, "float32", axes=(1,)),
    Workload("add_transposed_odd_f16", lambda xp, x, y: x + y.T,
             lambda s: [(s - 1, s + 1), (s + 1, s - 1)], "float16", axes=(0, 1)),
    Workload("hwc_u8_to_chw_f16", channels_first, images, "uint8 float32 float32", bound=1,
             axes=(0, None, None)),
    Workload("stencil5", stencil, square, "float32"),
    Workload("bias_gelu_f16", bias_gelu, lambda s: [(s, s), (s,)], "float16", bound=1.5,
             axes=(0, None), tolerance=2e-3),
    Workload("cmul", lambda xp, x, y: x * y, half_squares, "complex64", axes=(0, 0),
             tolerance=1e-6),
    Workload("cmul_conj_transposed", lambda xp, x, y: x * xp.conj(y.T),
             lambda s: [(s // 2, s // 2)] * 2, "complex64", axes=(0, 1), tolerance=1e-6),
    Workload("cross_power_rows", cross_power, half_squares, "complex64", axes=(0, 0),
             tolerance=1e-5),
    Workload("sum_all", lambda xp, x: xp.sum(x), square, "float32", axes=(None,), tolerance=1e-5),
    Workload("sum_columns", lambda xp, x: xp.sum(x, 0), square, "float32", axes=(1,),
             tolerance=1e-5),
    Workload("sum_short_rows", lambda xp, x: xp.sum(x, 1), lambda s: [(s * s // 8, 7)], "float32",
             tolerance=1e-6),
    Workload("softmax_4099", softmax, lambda s: [(4 * s * s // SIDE, 4099)], "float32", bound=4,
             tolerance=1e-5),
    Workload("layer_norm_4096", layer_norm, lambda s: [(4 * s * s // SIDE, 4096), (4096,), (4096,)],
             "float32", bound=1, axes=(0, None, None), tolerance=1e-5),
    Workload("conv1d_c64", convolve, signals, "complex64", axes=(0, 0), tolerance=1e-5,
             bandwidth_bound=False),
    Workload("conv1d_c64_basic", convolve, signals, "complex64", axes=(0, 0), tolerance=1e-5,
             bandwidth_bound=False, complex_range="basic"),
    Workload("tiny_call", lambda xp, x, y: xp.floor(x * y + x), lambda s: [(s // 16,)] * 2,
             "float32", axes=(0, 0), bandwidth_bound=False),
]
# fmt: on
WORKLOADS = {workload.name: workload for workload in _ALL}
