"""Runs a program and says which schedules it took. Samples are small whole numbers."""

import re

import ml_dtypes
import numpy as np
import pytest

import ndopt as nd

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
UNITS = {"float16": "Float16", "bfloat16": "BFloat16", "int8": "Int8", "uint8": "UInt8"}


def sample(shape, dtype, limit=3):
    dtype = np.dtype(dtype)
    generator = np.random.default_rng([*shape, limit])
    least = 0 if dtype.kind in "bu" else -limit
    values = generator.integers(least, limit + 1, shape)
    if dtype.kind == "c":
        values = values + 1j * generator.integers(least, limit + 1, shape)
    return values.astype(dtype)


def windows(xp, x, size, axis):
    view = nd.sliding_window_view if xp is nd else np.lib.stride_tricks.sliding_window_view
    return view(x, size, axis)


def normalize(x, axis):
    shifted = x - x.min(axis, keepdims=True)
    return shifted - shifted.max(axis, keepdims=True)


def widen(x):
    if x.dtype.kind in "biu":
        return x
    return x.astype("c16" if x.dtype.kind == "c" else "f8")


def run(function, *arrays, **options):
    """The result, and for each dispatch its schedule, or "units" for one on matrix units."""
    jitted = nd.jit(lambda *xs: function(nd, *xs), **options)
    inputs = [nd.asarray(x) for x in arrays]
    with nd.profile() as profile:
        result = np.asarray(jitted(*inputs))
    return result, [
        "units" if "(matrix units)" in event.note else event.name.split("_")[0]
        for event in profile.events
        if event.kind == "kernel"
    ]


def check(schedules, function, *arrays, **options):
    result, ran = run(function, *arrays, **options)
    assert ran == schedules.split(), ran
    expected = function(np, *map(widen, arrays))
    np.testing.assert_array_equal(widen(result), widen(expected.astype(result.dtype)))
    return result


def device_target():
    x = nd.asarray([1])
    return re.search(r'nd.target = "(.*?)"', nd.jit(nd.abs).lower(x).ir("plan"))[1]


def without_units():
    return device_target() + "".join(f"-matrix{name}" for name in UNITS.values())


def require_units(dtype):
    if f"matrix{UNITS[np.dtype(dtype).name]}:" not in device_target():
        pytest.skip("the device has no such matrix units")
