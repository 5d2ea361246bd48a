"""float64 on a device without it, and saved modules on devices with other float modes."""

import os
import subprocess
import sys

import numpy as np
import pytest
from checkout import TOOLS
from loader import UNDER_LOADER

import ndopt as nd

PRELUDE = """
import numpy as np
from oracle import assert_same
np.seterr(all="ignore")
def emulates(function, *arguments):
    with nd.profile() as profile:
        np.asarray(function(*arguments))
    return "emulates float64" in str(profile)
"""


def posing(pose):
    path = os.pathsep.join(sys.path)
    return {"ND_POSE": pose, "NDOPT_VALIDATE": "1", "PYTHONPATH": path, **UNDER_LOADER}


def test_numpy_defaults_need_no_float64(python):
    script = """
        assert not nd.devices()[0].native_float64
        assert {"float64", "complex128"} <= nd.__array_namespace_info__().dtypes().keys()
        bytes_ = np.arange(256, dtype=np.uint8)
        for formula in [
            lambda xp: xp.asarray([1.0, 2.0]) + 1,
            lambda xp: xp.asarray([1.5 + 2j]) * (3 - 1j),
            lambda xp: xp.asarray(bytes_) / 255,
            lambda xp: xp.asarray(bytes_).mean(),
            lambda xp: xp.linspace(0, 1, 50, dtype=xp.float32),
        ]:
            assert_same(formula(nd), formula(np))
        print(*(emulates(nd.exp, nd.asarray(np.ones(3, name))) for name in ("f4", "f8")))
    """
    assert python(PRELUDE, script, **posing("no-f64")) == ["False", "True"]


def test_the_device_says_what_its_kernels_do():
    x = nd.asarray([1.0, 2.0])
    with nd.profile() as profile:
        np.asarray(x * x)
    assert "kernel" in str(profile)
    assert ("emulates float64" in str(profile)) != x.device.native_float64


def test_emulated_random_programs_agree_with_numpy(python):
    script = """
        from fuzz.formulas import generate_formulas
        from fuzz.generator import generate
        for write in (lambda seed: generate(seed, 1 << 14), generate_formulas):
            programs = map(write, range(2000, 3000))
            doubles = (p for p in programs if "float64" in p.source() or "complex128" in p.source())
            print(*(next(doubles).fault() for _ in range(8)))
    """
    assert python(script, **posing("no-f64")) == ["None"] * 16


def formulas(xp, half, single, double):
    singles = single - single, (single + 1e-3) * 0.1, xp.ceil(single), single == 0
    return half * half, *singles, double == 0, xp.ceil(double), double * 3


@pytest.mark.parametrize(
    ("target", "pose"),
    [
        ("desktop", "tied-halves"),
        ("desktop", "tied-floats,no-f64"),
        ("portable", "tied-floats"),
        ("portable", "no-f64,no-rounding"),
        ("portable", "no-nans"),
    ],
)
def test_a_saved_module_keeps_the_contract(python, tmp_path, target, pose):
    values = np.array([np.inf, np.nan, -0.0, 0.001, 1e-40, 5e-324, 1e-310, -7.3])
    inputs = [values.astype(name) for name in ("f2", "f4", "f8")]
    with np.errstate(all="ignore"):
        np.savez(tmp_path / "arrays.npz", *inputs, *formulas(np, *inputs))
    jitted = nd.jit(lambda *arrays: formulas(nd, *arrays), target=target)
    jitted.lower(*map(nd.asarray, inputs)).save(tmp_path / "all.ndm")
    scale = nd.jit(lambda x, number: x * number, target=target)
    scale.lower(nd.asarray(inputs[1]), 0.1).save(tmp_path / "scale.ndm")
    script = f"""
        import os
        os.chdir(r"{tmp_path}")
        arrays = list(np.load("arrays.npz").values())
        inputs = [*map(nd.asarray, arrays[:3])]
        for got, want in zip(nd.load("all.ndm")(*inputs), arrays[3:], strict=True):
            assert_same(got, want)
        normal = np.delete(arrays[1], 4)
        assert_same(nd.load("scale.ndm")(nd.asarray(normal), 0.3), normal * 0.3)
        print(emulates(lambda: nd.load("all.ndm")(*inputs)[-1]), inputs[0].device.native_float64)
    """
    assert python(PRELUDE, script, **posing(pose)) in (["True", "False"], ["False", "True"])


@pytest.mark.parametrize("pose", ["tied-floats", "tied-halves"])
def test_widths_that_share_a_mode_keep_it(pose):
    plain, posed = (
        subprocess.check_output(
            [TOOLS / "ndrun", "--list-devices"], env={**os.environ, **settings}
        ).partition(b"target: ")[2]
        for settings in ({}, posing(pose))
    )
    for width in (16, 32, 64):
        mode = f"shaderRoundingModeRTEFloat{width}".encode()
        assert mode in plain
        assert mode in posed
    # `desktop` would ask for it in f64 and not in f32.
    assert pose != "tied-floats" or b"shaderDenormPreserve" not in posed


@pytest.mark.parametrize(
    ("target", "pose", "feature"),
    [
        ("desktop+fusedMultiplyAdd", "split-fma", "fusedMultiplyAdd"),
        ("desktop", "no-nans", "shaderSignedZeroInfNanPreserveFloat32"),
    ],
)
def test_a_module_is_refused_by_what_it_relies_on(python, tmp_path, target, pose, feature):
    x = nd.ones(3, nd.float32)
    nd.jit(nd.sin, target=target).lower(x).save(tmp_path / "sin.ndm")
    script = f"""
        try:
            nd.load(r"{tmp_path}/sin.ndm")(nd.ones(3, nd.float32))
        except RuntimeError as error:
            print(error)
    """
    assert f"{feature}," in python(script, **posing(pose))
