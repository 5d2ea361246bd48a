"""The programs of examples/programs, as they stand."""

import numpy as np
from checkout import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from tracing import LARGE

PROGRAMS = ROOT / "examples" / "programs"
RANDOM = np.random.default_rng(0)


def assert_one_pass(ndrun):
    assert (ndrun.stats["dispatches"], ndrun.stats["temporary bytes"]) == (1, 0)


def test_floor_view(ndrun):
    x = RANDOM.normal(0, 9, (37, 70)).astype(np.float32)
    assert_array_equal(ndrun(PROGRAMS / "floor_view.mlir", x), np.floor(x[:, 1:-2].T), strict=True)
    assert_one_pass(ndrun)
    assert ndrun(PROGRAMS / "floor_view.mlir", x[:, :2]).shape == (0, 37)


def test_complex_mul(ndrun):
    a, b = RANDOM.integers(-99, 99, (2, 67, 2)).astype(np.float32).view(np.complex64)[..., 0]
    a[0], b[-1] = complex(np.inf, np.inf), 1
    full, basic = ndrun(PROGRAMS / "complex_mul.mlir", a, b, outputs=2)
    assert_one_pass(ndrun)
    assert full[0] == complex(np.inf, np.inf)
    assert np.isnan(basic[0])
    assert_array_equal([full[1:], basic[1:]], [a[1:] * b[-2::-1]] * 2)


def test_sizes_that_must_agree_are_checked_with_their_location(ndrun):
    a = np.ones(3, np.complex64)
    message = ndrun.error(PROGRAMS / "complex_mul.mlir", a, a[:2])
    assert "complex_mul.mlir:6:" in message
    assert "expects equal sizes along axis 0, but found 3 and 2" in message


def test_odd_constant(ndrun):
    x = np.arange(6, dtype=np.int32).reshape(3, 2)
    table = np.int32([[1, -2, 3], [-4, 0, -1]])
    assert_array_equal(ndrun(PROGRAMS / "odd_constant.mlir", x), x + table.T, strict=True)
    assert_one_pass(ndrun)


def test_row_energy(ndrun):
    x = RANDOM.normal(size=(19, 131)).astype(np.float32)
    for layout in (x, np.asfortranarray(x)):
        assert_allclose(ndrun(PROGRAMS / "row_energy.mlir", layout), (x * x).sum(1), rtol=1e-5)
        assert_one_pass(ndrun)


def test_shift_in_place(ndrun):
    a = np.arange(LARGE, dtype=np.int32)
    assert_array_equal(ndrun(PROGRAMS / "shift_in_place.mlir", a), np.r_[a[0], a[:-1]])


def test_histogram(ndrun, tmp_path):
    x = RANDOM.random(300, np.float32)
    expected = np.bincount((x * 255).astype(np.uint8), minlength=256).astype(np.int32)
    module = tmp_path / "histogram.ndm"
    ndrun.compile(PROGRAMS / "histogram.mlir", module)
    for program in (PROGRAMS / "histogram.mlir", module):
        assert_array_equal(ndrun(program, x), expected, strict=True)
        assert (ndrun.stats["dispatches"], ndrun.schedules) == (3, {"stream", "launch"})
    assert not ndrun(module, x[:0]).any()
