"""The rows that are bound by matrix products, and what each should take on an H100."""

import math
from collections.abc import Sequence
from typing import Any

from .data import Shape
from .workloads import SIDE, Workload, bias_gelu, softmax

HEAD_WIDTH = 64


def matmul(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


def linear_gelu(xp: Any, x: Any, weight: Any, scale: Any, bias: Any) -> Any:
    return bias_gelu(xp, x @ weight.T * scale, bias)


def attention(xp: Any, q: Any, k: Any, v: Any) -> Any:
    return softmax(xp, q @ k.swapaxes(-1, -2) * HEAD_WIDTH**-0.5) @ v


def conv2d(xp: Any, images: Any, filters: Any) -> Any:
    """Channels come last in both."""
    views = xp if hasattr(xp, "sliding_window_view") else xp.lib.stride_tricks
    windows = views.sliding_window_view(images, (3, 3), (1, 2))
    return xp.tensordot(windows, filters, ([4, 5, 3], [1, 2, 3]))


def centre_scores(xp: Any, points: Any, centres: Any) -> Any:
    return (centres * centres).sum(-1) - 2 * points @ centres.T


def as_model(inputs: Sequence[Any]) -> Any:
    """The example's decoder, of the inputs that follow the token."""
    from examples.decoder import Layer, Model

    (embedding, gain, rotation, *rest), count = inputs, len(Layer._fields)
    layers = [Layer(*rest[start : start + count]) for start in range(0, len(rest), count)]
    return Model(embedding, layers, gain, embedding, rotation, 1e-5)


def decode(xp: Any, token: Any, *inputs: Any) -> Any:
    """The logits after a token that takes the last place in the cache."""
    from examples.decoder import forward

    model = as_model(inputs)
    return forward(xp, model, token, model.rotation.shape[1] - 1)


def decoder_shapes(s: int) -> list[Shape]:
    """At full scale, those of Llama 3.2 1B."""
    key_heads, positions = max(1, s // 2048), s // 16 + 1
    shared, hidden, inner = key_heads * HEAD_WIDTH, 4 * key_heads * HEAD_WIDTH, s // 2
    attention: list[Shape] = [
        (hidden, hidden),
        (shared, hidden),
        (shared, hidden),
        (hidden, hidden),
    ]
    mlp: list[Shape] = [(inner, hidden), (inner, hidden), (hidden, inner)]
    cache = (key_heads, positions, HEAD_WIDTH)
    layer = [(hidden,), *attention, (hidden,), *mlp, cache, cache]
    embedding, rotation = (128256 * s // SIDE, hidden), (2, positions, HEAD_WIDTH // 2)
    return [(1,), embedding, (hidden,), rotation, *layer * max(1, s // 1024)]


def keeping_variance(shape: Shape) -> float:
    return math.sqrt(3 / shape[-1]) if len(shape) == 2 else 1


def product(name: str, target: float, *arguments: Any, **options: Any) -> Workload:
    """By default, the rows of the result depend only on those of the first input."""
    options = {"bound": 1, "band_share": 1 / 16, "bandwidth_bound": False, **options}
    # Tight enough to show a peer that rounds f32 to TF32.
    options |= {"peer_tolerance": 10 * options["tolerance"], "target_us": target}
    return Workload(name, *arguments, **options)


def squares(s: int) -> list[Shape]:
    return [(s // 4, s // 4)] * 2


def heads(s: int) -> list[Shape]:
    return [(32, s // 4, HEAD_WIDTH)] * 3


# fmt: off
_ALL = [
    product("matmul_f16", 380, matmul, squares, "float16", tolerance=1e-3),
    product("matmul_bf16", 380, matmul, squares, "bfloat16", tolerance=5e-3),
    product("matmul_f32", 2750, matmul, squares, "float32", tolerance=1e-5),
    product("matmul_f64", 5200, matmul, squares, "float64", tolerance=1e-13),
    product("matmul_c64", 1400, matmul, lambda s: squares(s // 2), "complex64", tolerance=1e-5),
    product("matmul_f16_odd_views", 430, lambda xp, a, b: a[1:, 3:].T @ b[:-1, :-5],
            lambda s: squares(s + 16), "float16", axes=(1,), tolerance=1e-3),
    product("linear_gelu_f16", 430, linear_gelu,
            lambda s: [(s, s // 16), (s // 4, s // 16), (s // 4,), (s // 4,)], "float16",
            bound=lambda shape: 0.4 if len(shape) == 2 else 1, tolerance=3e-3),
    product("matvec_f16", 175, matmul, lambda s: [(s, s), (s,)], "float16", tolerance=1e-3),
    product("matmul_16_rows_f16", 97, lambda xp, x, w: x @ w.T,
            lambda s: [(16, s // 2), (s, s // 2)], "float16", axes=(), tolerance=1e-3),
    product("matmul_batched_8x8", 290, matmul, lambda s: [(s * s // 256, 8, 8)] * 2, "float32",
            axes=(0, 0), tolerance=1e-6),
    product("attention_f16", 1400, attention, heads, "float16", bound=2, axes=(0, 0, 0),
            tolerance=5e-3),
    product("attention_f16_fastmath", 700, attention, heads, "float16", bound=2, axes=(0, 0, 0),
            tolerance=5e-3, fastmath=True),
    product("conv2d_3x3_f16", 110, conv2d,
            lambda s: [(32, *[max(4, 58 * s // SIDE)] * 2, c := max(8, s // 128)), (c, 3, 3, c)],
            "float16", tolerance=1e-3),
    product("nearest_centre", 550, lambda xp, x, c: centre_scores(xp, x, c).argmin(-1),
            lambda s: [(s * s // 256, 32), (256, 32)], "float32", scores=centre_scores,
            tolerance=1e-6),
    product("decode_1b_f16", 1100, decode, decoder_shapes, "uint8 float16", bound=keeping_variance,
            axes=(), tolerance=1e-2),
]
# fmt: on
PRODUCTS = {workload.name: workload for workload in _ALL}
