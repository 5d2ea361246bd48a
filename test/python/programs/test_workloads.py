"""Programs as people write them give NumPy's answers, and fuse."""

import runpy
import types

import numpy as np
import pytest
from checkout import ROOT
from numpy.lib.stride_tricks import sliding_window_view
from oracle import agree, assert_same, counting, sample

import ndopt as nd

EXAMPLES = ROOT / "examples"


def under_numpy(example):
    """The example's own functions, with NumPy in place of ndopt."""
    scope = {**example, "nd": np, "windows": sliding_window_view}
    for name, value in example.items():
        value = value.__wrapped__ if isinstance(value, nd.Jitted) else value
        if isinstance(value, types.FunctionType) and value.__module__ == example["__name__"]:
            scope[name] = types.FunctionType(value.__code__, scope, name, value.__defaults__)
    return scope


@pytest.mark.parametrize(
    ("name", "rtol"), [("fm_demod", 1e-5), ("preprocess", 0), ("llm_glue", 1e-4), ("jacobi", 0)]
)
def test_examples(name, rtol):
    example = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    reference = under_numpy(example)
    on_host = reference["inputs"]()
    expected = reference[name](*on_host)
    function = example[name]
    for subject in {function, getattr(function, "__wrapped__", function)}:
        arguments = example["inputs"]()
        assert_same(subject(*arguments), expected, rtol)
        assert_same(arguments, on_host)


def channels_first(xp, x, mean, scale):
    planes = x.transpose(0, 3, 1, 2).astype("f4")
    return ((planes - mean[:, None, None]) * scale[:, None, None]).astype("f2")


def stencil(xp, x):
    return x[1:-1, 1:-1] * -4 + x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]


def gelu(xp, x, bias):
    y = x + bias
    return 0.5 * y * (1 + xp.tanh(0.7978845608 * (y + 0.044715 * y**3)))


def cross_power(xp, x, y):
    z = x * xp.conj(y)
    return xp.sum(z.real**2 + z.imag**2, -1)


def softmax(xp, x):
    e = xp.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def layer_norm(xp, x, gain, bias):
    centred = x - x.mean(-1, keepdims=True)
    return centred / xp.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain + bias


def convolve(xp, x, taps):
    return nd.convolve(x, taps) if xp is nd else np.stack([*map(np.convolve, x, taps)])


SQUARE, ODD = (64, 64), (63, 65)
FUSED = {
    "floor": (lambda xp, x: xp.floor(x), (ODD, "f2")),
    "slice": (lambda xp, x: xp.floor(x[:, 1:-2]), (SQUARE, "f4")),
    "neighbours": (lambda xp, x: x[:, 1:] + x[:, :-1], (SQUARE, "u1")),
    "reversed": (lambda xp, x: xp.floor(x[::-1, ::-1]), (SQUARE, "f4")),
    "step": (lambda xp, x: xp.floor(x[::2, ::2]), (SQUARE, "f4")),
    "transposed": (lambda xp, x: xp.floor(x.T), (SQUARE, "f4")),
    "add transposed": (lambda xp, x, y: x + y.T, (ODD, "f2"), (ODD[::-1], "f2")),
    "channels first": (channels_first, ((2, 27, 48, 3), "u1"), (3, "f4"), (3, "f4")),
    "stencil": (stencil, (SQUARE, "f4")),
    "gelu": (gelu, (SQUARE, "f2"), (64, "f2")),
    "complex product": (lambda xp, x, y: x * y, (SQUARE, "c8"), (SQUARE, "c8")),
    "conjugate transposed": (lambda xp, x, y: x * xp.conj(y.T), (SQUARE, "c8"), (SQUARE, "c8")),
    "cross power": (cross_power, (SQUARE, "c8"), (SQUARE, "c8")),
    "sum": (lambda xp, x: xp.sum(x), ((8, 16), "f4")),
    "columns": (lambda xp, x: xp.sum(x, 0), ((16, 64), "f4")),
    "short rows": (lambda xp, x: xp.sum(x, 1), ((4096, 7), "f4")),
    "softmax": (softmax, ((16, 4099), "f4")),
    "layer norm": (layer_norm, ((16, 4096), "f4"), (4096, "f4"), (4096, "f4")),
    "convolution": (convolve, ((4, 4384), "c8"), ((4, 133), "c8")),
    "tiny": (lambda xp, x, y: xp.floor(x * y + x), (1024, "f4"), (1024, "f4")),
}


@pytest.mark.parametrize("name", FUSED)
def test_one_dispatch(name):
    function, *kinds = FUSED[name]
    arrays = [sample(*kind, seed) for seed, kind in enumerate(kinds)]
    with counting() as moved:
        agree(function, *arrays, rtol=2e-3 if name == "gelu" else 1e-5, modes=["jit"])
    assert moved["dispatches"] == 1
