"""Files that earlier releases wrote still run. Add to Inputs/frozen; never regenerate it."""

from pathlib import Path

import numpy as np
import pytest

FROZEN = Path(__file__).parent / "Inputs" / "frozen"
MODULE = FROZEN / "v1.ndm"


@pytest.fixture(params=["v1.ndm", "v1.mlirbc"])
def path(request):
    if request.param.endswith(".ndm"):
        request.getfixturevalue("on_vulkan")
    return FROZEN / request.param


@pytest.mark.parametrize("shape", [(0, 3), (37, 5), (2, 40001)])
def test_reduction(ndrun, path, shape):
    x = np.random.default_rng(0).integers(-3, 4, shape).astype(np.float32)
    assert np.array_equal(ndrun(path, x, flags=["--entry=energy"]), (x * x).sum(axis=1))


@pytest.mark.parametrize("size", [1, 1027])
def test_overlapping_store(ndrun, path, size):
    a = np.arange(size, dtype=np.int32)
    assert np.array_equal(ndrun(path, a, flags=["--entry=shift"]), np.r_[a[:1], a[:-1]])


def test_constant_scalar_and_fault(ndrun, path):
    indices, factor, flags = np.int32([2, 0, -2, 1, 2]), np.float64(2), ["--entry=look_up"]
    assert ndrun(path, indices, factor, flags=flags).tolist() == [5, 1, 3, 3, 5]
    assert "v1.mlir:20:" in ndrun.error(path, indices + 1, factor, flags=flags)


@pytest.mark.parametrize("shape", [(37, 45, 47), (19, 3, 1201)])
def test_stored_kernels_read_the_box_that_this_runtime_chooses(ndrun, on_vulkan, shape):
    i, j, k = shape
    random = np.random.default_rng(0)
    x, y = (random.integers(-9999, 9999, sizes, np.int16) for sizes in [(i, k, j), (k, j, i)])
    assert np.array_equal(ndrun(FROZEN / "v1-box.ndm", x, y), x.mT - y[:, ::-1].T)


def test_fallbacks(ndrun, on_vulkan):
    path, x = FROZEN / "v2-fallbacks.ndm", np.array([3e-160, -0.0, 1.1, np.inf])
    assert np.array_equal(ndrun(path, x), x * x)
    described = ndrun.tool("ndcompile", "--describe", path).stdout
    assert described.endswith("emulates float64; features: none\n")


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize("size", [1, 4, 1027])
def test_functions_that_fall_back_on_others(ndrun, on_vulkan, negate, size):
    # Saved from Python: `y = x * n; return -y if negate else y`.
    path, x = FROZEN / "v2-saved.ndm", np.arange(size, dtype=np.int32)
    assert np.array_equal(ndrun(path, x, np.int64(3), np.bool_(negate)), x * (-3 if negate else 3))
    assert "scaled.py:3" in ndrun.error(path, x, np.int64(2**31), np.bool_(negate))


def test_loops_and_read_backs(ndrun, on_vulkan):
    path, x = FROZEN / "v2-loops.ndm", np.arange(1027, dtype=np.int32)
    for turns in (0, 5):
        assert np.array_equal(ndrun(path, x, np.int64(turns), flags=["--entry=double"]), x << turns)
    assert ndrun(path, np.int32(-3), np.int64(100), flags=["--entry=square"]) == 6561


def test_both_flavours(ndrun):
    x = np.arange(5, dtype=np.int32)
    assert np.array_equal(ndrun(FROZEN / "v2-flavours.ndm", x), x * x)


def test_bytecode_of_ops_that_depend_on_data(ndrun):
    def run(entry, *inputs, **options):
        return ndrun(FROZEN / "v2.mlirbc", *inputs, flags=[f"--entry={entry}"], **options)

    x, zeros = np.int32([2, 0, 2, 1]), np.zeros(3, np.int32)
    assert np.array_equal(run("rank", x, outputs=2), [[1, 3, 0, 2], [4, 1, 4, 2]])
    assert run("tally", zeros, x, x + 1, np.int64(5)).tolist() == [5, 10, 30]
    assert run("select", zeros, x, x > 0).tolist() == [2, 2, 1]
    generator = np.random.PCG64()
    generator.state |= {"state": {"state": 5, "inc": 7}}
    words = run("draw", np.uint64([5, 0, 7, 0]), np.uint64(3), np.int64(4))
    assert np.array_equal(words, generator.random_raw(7)[3:])


def test_describe(ndrun):
    lines = ndrun.tool("ndcompile", "--describe", MODULE).stdout.splitlines()
    assert lines[:5] == [
        "target: portable",
        "required features: shaderFloat64",
        "function energy",
        "  argument 0: float32 view, shape (?, ?), strides (?, ?), read, global",
        "  result 0: float32 tensor, shape (?,), row-major",
    ]
    assert "  argument 1: float64 scalar" in lines
    assert any(line.startswith("kernel ") for line in lines)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:8] + b"\x63" + data[9:], "format version 99, newer"),
        (lambda data: data[:-1], "damaged: expected"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged: its checksum"),
    ],
)
def test_newer_or_damaged_module_is_refused(ndrun, tmp_path, change, message):
    path = tmp_path / "changed.ndm"
    path.write_bytes(change(MODULE.read_bytes()))
    described = ndrun.tool("ndcompile", "--describe", path)
    assert described.returncode == 1
    for error in (ndrun.error(path), described.stderr):
        assert "changed.ndm" in error
        assert message in error
