"""Needs an OpenCL device, so runs by name: NDOPT_DEVICE=opencl pytest test/opencl/devices.py"""

import os
import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from checkout import TOOLS

import ndopt as nd

LAYER = {"OPENCL_LAYERS": str(TOOLS.parent / "test" / "Loader" / "opencl-layer.so")}
RAMP = np.arange(24, dtype=np.float32).reshape(4, 6)


def run(*command, **environment):
    return subprocess.run(
        command,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


SCHEDULES = {
    "stream": (lambda xp, x: x[::-1, 1:] + x[:, :-1], "u1", (37, 1201)),
    "tile": (lambda xp, x: x.T + 1, "f2", (131, 257)),
    "box": (lambda xp, x: xp.transpose(x, (3, 1, 0, 2)) + 1, "u1", (50, 31, 53, 37)),
    "short": (lambda xp, x: xp.max(x, axis=1), "f4", (3000, 3)),
    "reduce": (lambda xp, x: xp.sum(x, axis=1), "f8", (37, 1201)),
    "scan": (lambda xp, x: xp.cumsum(x, axis=1), "f4", (37, 1201)),
    "contraction": (lambda xp, x: x[:130] @ x[:, :150], "f4", (200, 200)),
    "window": (lambda xp, x: xp.convolve(x, x[:33]), "f4", (1500,)),
    "bitonic": (lambda xp, x: xp.sort(x), "f4", (37, 1201)),
    "radix": (lambda xp, x: xp.argsort(x, stable=True), "f4", (50_000,)),
    "bisect": (lambda xp, x: xp.searchsorted(xp.arange(9, dtype=x.dtype), x), "f4", (300,)),
    "scatter": (lambda xp, x: xp.bincount(x), "i4", (50_000,)),
    "compress": (lambda xp, x: x[x > 3], "f4", (300_000,)),
}


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_each_schedule(schedule):
    function, dtype, shape = SCHEDULES[schedule]
    x = np.random.default_rng(0).integers(1, 9, shape).astype(dtype)
    with nd.profile() as profile:
        found = np.asarray(nd.jit(lambda x: function(nd, x))(nd.asarray(x)))
    assert np.array_equal(found, function(np, x))
    assert re.search(rf" kernel +{schedule}_", str(profile))


def test_devices_follow_vulkans():
    report = run(TOOLS / "ndrun", "--list-devices").stdout
    are_opencl = ["OpenCL" in line for line in report.splitlines() if "driver: " in line]
    assert are_opencl == sorted(are_opencl)
    assert not are_opencl[0]
    assert nd.empty(1).device == nd.devices()[are_opencl.index(True)]


def test_vulkan_does_not_load_opencl():
    script = "import ndopt as nd; nd.empty(1); print('libOpenCL' in open('/proc/self/maps').read())"
    assert run(sys.executable, "-c", script, NDOPT_DEVICE="").stdout == "False\n"


def test_arrays_move_between_the_two_kinds():
    x = nd.asarray(RAMP)
    moved = nd.asarray(x[::-1], device=nd.devices()[0])
    assert moved.device != x.device
    assert np.array_equal(np.asarray(moved), RAMP[::-1])


@pytest.mark.parametrize(
    ("target", "vulkan", "opencl"),
    [
        ("portable+vulkan+opencl", None, None),
        ("opencl", "only OpenCL's flavour", None),
        ("portable", "only OpenCL's flavour", None),
        ("portable+vulkan", None, "only Vulkan's flavour"),
    ],
)
def test_a_module_runs_where_it_has_the_flavour(tmp_path, target, vulkan, opencl):
    x = nd.asarray(RAMP)
    nd.jit(lambda x: x * x, target=target).lower(x).save(tmp_path / "f.ndm")
    for device, refusal in [(nd.devices()[0], vulkan), (x.device, opencl)]:
        if refusal:
            with pytest.raises(RuntimeError, match=refusal):
                nd.load(tmp_path / "f.ndm", device=device)
        else:
            found = nd.load(tmp_path / "f.ndm", device=device)(RAMP)
            assert np.array_equal(np.asarray(found), RAMP * RAMP)


def test_a_runtime_without_spirv_is_refused_by_name():
    done = run(TOOLS / "ndrun", "--list-devices", ND_POSE="no-spirv", **LAYER)
    assert "unusable: lacks SPIR-V" in done.stdout
    script = "import ndopt as nd; nd.empty(1)"
    assert "lacks SPIR-V" in run(sys.executable, "-c", script, ND_POSE="no-spirv", **LAYER).stderr


def test_a_runtime_with_too_old_a_spirv_is_refused_by_name():
    done = run(TOOLS / "ndrun", "--list-devices", ND_POSE="old-spirv", **LAYER)
    assert "unusable: lacks SPIR-V 1.1" in done.stdout


def test_memory_that_comes_back_from_another_library_stays_in_order():
    script = """
        import numpy as np, ndopt as nd
        y = nd.zeros(1 << 22, nd.float32)
        nd.synchronize()
        z = nd._native.wrap_shared(y.device, y._address, "float32", y.shape, y.strides, True, y)
        for _ in range(3):
            z += 1
            print(np.asarray(y).min())
    """
    done = run(sys.executable, "-c", textwrap.dedent(script), NDOPT_DEFER="0")
    assert done.stdout.split() == ["1.0", "2.0", "3.0"], done.stderr


def test_a_runtime_without_spirv_does_not_hide_that_vulkan_is_missing():
    nothing = {"VK_DRIVER_FILES": os.devnull, "VK_ICD_FILENAMES": os.devnull}
    done = run(TOOLS / "ndrun", "--list-devices", ND_POSE="no-spirv", **LAYER, **nothing)
    assert "no Vulkan driver" in done.stderr
    assert "0: " in run(TOOLS / "ndrun", "--list-devices", **nothing).stdout


@pytest.mark.parametrize("pose", ["no-usm", "no-usm,discrete", "discrete,no-f64", "no-spec-ids"])
def test_other_kinds_of_device(pose):
    script = """
        import numpy as np, ndopt as nd
        x = np.arange(60.0).reshape(6, 10) / 7
        y = nd.asarray(x)
        y[1::2, ::3] = x[::2, :4]
        x[1::2, ::3] = x[::2, :4]
        with nd.profile() as profile:
            found = y * y
        print(np.array_equal(np.asarray(found[::-1, 1:]), (x * x)[::-1, 1:]))
        print(y.device.native_float64, "emulates float64" in str(profile))
    """
    done = run(sys.executable, "-c", textwrap.dedent(script), ND_POSE=pose, **LAYER)
    emulates = "no-f64" in pose
    assert done.stdout.split() == ["True", str(not emulates), str(emulates)], done.stderr


def test_values_that_opencl_leaves_undefined_do_not_spread():
    def function(xp, x):
        nan = xp.full_like(x, np.nan)
        return x + xp.exp(nan), xp.where(x > 3, x, xp.sin(nan)), x + xp.exp(xp.full_like(x, -1e30))

    found = nd.jit(lambda x: function(nd, x))(nd.asarray(RAMP))
    for actual, expected in zip(found, function(np, RAMP), strict=True):
        np.testing.assert_array_equal(np.asarray(actual), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_nan_that_only_the_driver_foresees_is_rounded_to_nan(dtype):
    def function(xp, x):
        return xp.maximum(xp.floor(x), x), xp.floor_divide(x % 3, np.nan), xp.ceil(x / np.nan)

    x = RAMP.astype(dtype).ravel() / 4
    found = nd.jit(lambda x: function(nd, x))(nd.asarray(x)[::3])
    for actual, expected in zip(found, function(np, x[::3]), strict=True):
        np.testing.assert_array_equal(np.asarray(actual), expected)


@pytest.mark.parametrize("narrow", ["int8", "int16", "int32"])
def test_a_sign_extended_divisor_keeps_its_high_word(narrow):
    def function(x, divisor):
        # The shift makes it pay to vectorize the division.
        return (divisor ^ 3) << divisor, (x | (2**64 - 2)) % divisor.astype("uint64")

    x, divisor = np.arange(130, dtype="uint64"), np.arange(-129, 130, 2).astype(narrow)
    found = nd.jit(function)(nd.asarray(x), nd.asarray(divisor))
    np.testing.assert_array_equal(np.asarray(found[1]), function(x, divisor)[1])


@pytest.mark.parametrize("to", ["float32", "float64"])
@pytest.mark.parametrize("width", [32, 64])
def test_large_unsigned_integers_are_rounded_once(width, to):
    ties = [2 ** (width - 1) + odd * 2**bit for bit in range(1, width - 3) for odd in (1, 3)]
    x = np.array([tie + step for tie in ties for step in (-1, 0, 1)], f"uint{width}")
    x = np.concatenate([x, ~x, x >> 1, np.array([0, 2**width - 1], x.dtype)])
    np.testing.assert_array_equal(np.asarray(nd.asarray(x).astype(to)), x.astype(to))


@pytest.mark.parametrize("instructions", ["avx2", "avx512"])
def test_masked_logic_is_right_whatever_pocl_compiles_for(instructions):
    script = """
        import numpy as np, ndopt as nd
        x, y = np.random.default_rng(0).normal(0, 3, (2, 99)).astype(np.float32)
        for f in (
            lambda xp, x, y: xp.round(x),
            lambda xp, x, y: xp.where(x < y, xp.copysign(y + 1, x), x),
        ):
            found = nd.jit(lambda x, y: f(nd, x, y))(nd.asarray(x), nd.asarray(y))
            print(np.array_equal(np.asarray(found), f(np, x, y)))
    """
    done = run(sys.executable, "-c", textwrap.dedent(script), POCL_KERNELLIB_NAME=instructions)
    assert done.stdout.split() == ["True", "True"], done.stderr
