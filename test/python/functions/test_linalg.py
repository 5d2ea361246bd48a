"""`nd.linalg`. Each kernel is slow to compile here, so a stack holds all the kinds of matrix."""

import inspect

import numpy as np
import pytest
from doctests import run_examples
from lapack_checks import (
    adjoint,
    assert_small,
    assorted,
    check_cholesky,
    check_eigh,
    check_qr,
    check_slogdet,
    check_solution,
    check_solve,
    check_svd,
    norms,
    random,
    regular,
    wide,
)
from routes import every_route, prepare

import ndopt as nd
from ndopt import _native
from ndopt._linalg import lu, triangular

LinAlgError = np.linalg.LinAlgError


def on_gpus(*cases):
    """More types and sizes, which lavapipe takes minutes to compile."""
    return [*cases] if _native.describe_device(nd.empty(1).device)["kind"] != "cpu" else []


# Within one block and across several.
SIZES = [("float64", 7), ("complex128", 18)]
SIZES += on_gpus(("float64", 1), ("complex64", 6), ("float32", 37), ("float64", 150))
sizes = pytest.mark.parametrize(("dtype", "size"), SIZES)


def assert_close(found, expected):
    if isinstance(expected, tuple):
        assert getattr(found, "_fields", ()) == getattr(expected, "_fields", ())
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
        return
    assert isinstance(found, nd.Array)
    expected = np.asarray(expected)
    tolerance = 1e-5 if expected.dtype in (np.float32, np.complex64) else 1e-11
    np.testing.assert_allclose(np.asarray(found), expected, tolerance, tolerance, strict=True)


def compare(name, *args, **kwargs):
    expected = getattr(np.linalg, name)(*args, **kwargs)
    assert_close(getattr(nd.linalg, name)(*args, **kwargs), expected)


@sizes
def test_cholesky_reads_one_triangle(dtype, size):
    a = regular(dtype, size, size, is_hermitian=True)
    for upper in (False, True):
        check_cholesky(a / 2 + adjoint(a) / 2, upper)


def test_cholesky_in_strips_and_by_several_workgroups(monkeypatch):
    monkeypatch.setattr(triangular, "_STRIP", 32)
    monkeypatch.setattr(triangular, "_CHOLESKY_THREADS", 32)
    check_cholesky(regular("complex128", 35, 35, is_hermitian=True)[1])


@sizes
def test_solutions_and_determinants(dtype, size):
    a = regular(dtype, size, size)
    # A permutation has zeros where pivots would be, and either sign.
    shuffled = [np.random.default_rng(seed).permutation(a[-1]) for seed in range(6)]
    a = np.concatenate([a, shuffled, [random(dtype, size, size)]])
    check_solve(a)
    check_slogdet(a)


def test_pivots_from_a_tournament_of_three_rounds(monkeypatch):
    monkeypatch.setattr(lu, "_PIVOTING_THREADS", 32)
    a = random("complex128", 2, 67, 67)
    a[1] = np.random.default_rng(0).permutation(np.eye(67))
    check_slogdet(a)


@pytest.mark.parametrize(
    ("dtype", "size", "columns"), [("float32", 3, 2), *on_gpus(("complex128", 4, 3))]
)
def test_large_stacks_are_solved_in_registers(dtype, size, columns):
    a = random(dtype, 300, size, size)
    a[::2, 0, 0] = 0
    with nd.profile() as profile:
        check_solve(a, columns)
    assert sum(e.kind == "kernel" and e.name.startswith("launch") for e in profile.events) == 1
    check_slogdet(a)
    a[299, 1] = a[299, 0]
    with pytest.raises(LinAlgError, match="Singular"):
        check_solve(a, columns)


@pytest.mark.parametrize(("lower", "unit_diagonal"), [(True, True), (False, False)])
def test_triangular_solves_read_one_triangle(lower, unit_diagonal):
    a, b = random("complex128", 13, 18, 18) / 8 + np.eye(18) * 3, random("complex128", 13, 18, 3)
    kept = (np.tril if lower else np.triu)(a, -unit_diagonal)
    given = np.where(kept == 0, np.nan, a)
    x = nd.linalg.solve_triangular(given, b, lower=lower, unit_diagonal=unit_diagonal)
    check_solution(kept + np.eye(18) * unit_diagonal, b, x)


@pytest.mark.parametrize(
    ("dtype", "rows", "columns", "mode"),
    [
        ("float64", 3, 5, "reduced"),
        ("complex128", 18, 18, "reduced"),
        *on_gpus(
            ("complex64", 5, 3, "complete"),
            ("float32", 70, 37, "complete"),
            ("float64", 37, 70, "reduced"),
        ),
    ],
)
def test_qr(dtype, rows, columns, mode):
    check_qr(assorted(dtype, rows, columns), mode)


@pytest.mark.parametrize("mode", ["reduced", "complete", "r", "raw"])
def test_qr_has_numpys_signs(mode):
    compare("qr", random("float64", 5, 3), mode)


@pytest.mark.parametrize(("dtype", "size"), [*SIZES, ("float32", 33)])
def test_eigh(dtype, size):
    a, values = check_eigh(assorted(dtype, size, size))
    if dtype == "float32":
        alone = wide(nd.linalg.eigvalsh(np.triu(a), "U"))
        assert_small((alone - values)[:, None], norms(wide(a)), dtype, size)


@pytest.mark.parametrize(
    ("dtype", "rows", "columns", "full_matrices"),
    [
        ("float64", 3, 5, True),
        ("complex128", 18, 18, False),
        *on_gpus(("complex64", 5, 3, False), ("float32", 37, 37, False), ("float64", 90, 40, True)),
    ],
)
def test_svd(dtype, rows, columns, full_matrices):
    check_svd(assorted(dtype, rows, columns), full_matrices)


@sizes
def test_what_is_not_finite_spoils_only_its_own_matrix(dtype, size):
    size = max(size, 3)
    a = assorted(dtype, size, size)
    a[0, -1, 0] = np.inf
    for results in (nd.linalg.eigh(a), nd.linalg.svd(a, False)):
        for x in map(np.asarray, results):
            assert np.isnan(x[0]).all() and np.isfinite(x[1:]).all()
    a[0, -1, 0] = np.nan
    for function in (nd.linalg.eigh, lambda a: nd.linalg.svd(a, False)):
        with pytest.raises(LinAlgError, match="did not converge"):
            function(a)
    b = regular(a.dtype, size, size, is_hermitian=True)
    b[0, -1, 0] = np.nan
    for x in (nd.linalg.cholesky(b), nd.linalg.solve(b, b[..., :3]), nd.linalg.slogdet(b)[1]):
        assert np.isnan(x[0]).any() and np.isfinite(x[1:]).all()


def test_a_multiple_of_a_row_is_singular_though_the_ratio_is_inexact():
    with pytest.raises(LinAlgError, match="Singular"):
        nd.linalg.inv([[1, 2], [3, 6]])


def guarded(a, b):
    return nd.linalg.solve(a, b) + nd.linalg.cholesky(a + 1)[..., 0]


@every_route
def test_failures_are_raised_on_every_route(route, tmp_path):
    a, b = regular("float64", 3, 3, is_hermitian=True)[:3], np.ones(3)
    function = prepare(route, guarded, tmp_path, nd.asarray(a), nd.asarray(b))
    expected = np.linalg.solve(a, b) + np.linalg.cholesky(a + 1)[..., 0]
    np.testing.assert_allclose(np.asarray(function(nd.asarray(a), nd.asarray(b))), expected, 0.1)
    for bad, message in [(np.diag([1, 1, 0]), "Singular"), (-np.eye(3), "not positive definite")]:
        a[1] = bad
        with pytest.raises(LinAlgError, match=message):
            np.asarray(function(nd.asarray(a), nd.asarray(b)))


def test_loops_and_kernels_are_saved_for_any_device(tmp_path):
    a, b = random("complex128", 18, 18), random("complex128", 18, 3)
    nd.jit(nd.linalg.solve, target="portable").lower(a, b).save(tmp_path / "solve.ndm")
    check_solution(a, b, nd.load(tmp_path / "solve.ndm")(nd.asarray(a), nd.asarray(b)))


def test_arguments_are_not_written():
    a = random("complex128", 18, 18)
    on_device = nd.asarray(a)
    nd.linalg.solve_triangular(on_device, on_device)
    assert np.array_equal(on_device, a)


@pytest.mark.parametrize(
    ("left", "right"),
    [((3, 3), (3,)), ((2, 3, 3), (3,)), ((1, 3, 3), (4, 3, 2)), ((2, 1, 3, 3), (4, 3, 1))],
)
def test_systems_broadcast(left, right):
    compare("solve", random("float64", *left), random("float32", *right, seed=1))


A, TALL = random("float64", 3, 3), random("float64", 5, 3)
DEFICIENT = np.arange(15).reshape(5, 3)
STACK = random("float64", 2, 3, 4)
CALLS = [
    ("inv", [[0, 1], [True, 3]]),
    ("det", np.stack([A, np.ones((3, 3)), np.diag([1e200, 1e200, 1e-300])])),
    ("slogdet", np.stack([A, np.ones((3, 3)), -A])),
    ("pinv", TALL),
    ("pinv", DEFICIENT.astype("float32")),
    ("pinv", TALL, 0.9),
    ("lstsq", TALL, np.arange(5)),
    ("lstsq", DEFICIENT, TALL),
    ("lstsq", TALL.T, A),
    ("matrix_rank", DEFICIENT),
    ("matrix_rank", TALL, [0, 1.5, 9]),
    ("matrix_rank", [0, 2]),
    ("cond", TALL),
    ("cond", np.stack([A, np.ones((3, 3))]), "fro"),
    ("svd", A, True, False, True),
    *(("matrix_power", np.array([[1, 1], [1, 0]]), n) for n in (0, 1, 6, -3)),
    ("tensorsolve", random("float64", 2, 2, 2, 2), A[:2, :2], (0, 2)),
    ("tensorinv", random("float64", 4, 2, 2), 1),
    ("multi_dot", [A[0], TALL.T, TALL, A]),
    ("cross", TALL, A[0]),
    ("outer", A[0], A[1]),
    ("trace", STACK),
    *(("norm", TALL, order) for order in (None, "nuc", 1, -1, 2, -2, np.inf, -np.inf)),
    *(("norm", STACK, order, 1) for order in (0, 3, np.inf)),
    ("norm", STACK, 1, (2, 0), True),
    ("norm", STACK * 1j, None, None, True),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_compositions(call):
    compare(*call)


@pytest.mark.parametrize("shape", [(0, 0), (0, 2, 2), (2, 0, 0), (2, 0), (0, 2)])
def test_empty_matrices_and_stacks(shape):
    a = np.zeros(shape)
    names = ["qr", "svd", "svdvals", "pinv"]
    if shape[-1] == shape[-2]:
        names += ["cholesky", "det", "slogdet", "inv", "eigh", "eigvalsh"]
    for name in names:
        compare(name, a)
    compare("qr", a, "complete")
    if a.ndim == 2:
        compare("lstsq", a, np.zeros(len(a)))


@every_route
def test_the_greatest_of_no_magnitudes_is_zero(route, tmp_path):
    def greatest(x):
        return nd.linalg.vector_norm(x, ord=np.inf) + nd.linalg.norm(x[x > 5], np.inf)

    function = prepare(route, greatest, tmp_path, nd.ones(2))
    for x, expected in [([-2.0, 1], 2), ([], 0), ([-3.0, 6], 12)]:
        assert function(nd.asarray(x)) == expected


def test_a_vector_norm_without_an_order_is_euclids():
    compare("vector_norm", A, ord=None)


@pytest.mark.parametrize("shape", [(5, 3), (18, 18)])
def test_a_nan_leaves_r_triangular(shape):
    a = random("complex128" if shape[0] > 5 else "float64", *shape)
    a[-1, 0] = np.nan
    r = np.asarray(nd.linalg.qr(a, "r"))
    assert np.isnan(r).any() and not np.tril(r, -1).any()


@pytest.mark.parametrize(
    ("error", "call"),
    [
        *((LinAlgError, (name, TALL)) for name in ("cholesky", "det", "eigh", "inv", "slogdet")),
        *((LinAlgError, (name, A[0])) for name in ("qr", "svd", "pinv", "cond")),
        (LinAlgError, ("lstsq", TALL, A)),
        (LinAlgError, ("solve", np.ones((3, 3)), np.ones((3, 0)))),
        (LinAlgError, ("matrix_power", TALL, 2)),
        (LinAlgError, ("cond", np.zeros((0, 0)))),
        (LinAlgError, ("multi_dot", [A, STACK, A])),
        (TypeError, ("inv", A.astype("float16"))),
        (TypeError, ("matrix_power", A, 0.5)),
        (ValueError, ("solve", A, TALL)),
        (ValueError, ("qr", A, "most")),
        (ValueError, ("eigh", A, "X")),
        (ValueError, ("norm", A, 3)),
        (ValueError, ("norm", A[0], "fro")),
        (ValueError, ("norm", STACK, 2)),
        (ValueError, ("cross", STACK, STACK)),
        (ValueError, ("outer", A, A)),
    ],
)
def test_bad_arguments_fail_as_in_numpy(error, call):
    for module in (np.linalg, nd.linalg):
        with pytest.raises(error):
            getattr(module, call[0])(*call[1:])


def test_general_eigenproblems_go_to_the_host():
    with pytest.warns(nd.HostFallbackWarning, match="eig runs on the host") as caught:
        values, vectors = nd.linalg.eig(nd.asarray(A, nd.float32))
    assert caught[0].filename == __file__
    assert values.dtype == vectors.dtype == np.complex64
    np.testing.assert_allclose(A @ wide(vectors), wide(vectors) * wide(values), atol=1e-5)
    with pytest.raises(TypeError, match="on the host"):
        nd.jit(nd.linalg.eigvals)(A)


@pytest.mark.filterwarnings("ignore::ndopt.HostFallbackWarning")
def test_all_of_numpys_names_have_examples_that_run():
    assert set(np.linalg.__all__) <= set(nd.linalg.__all__)
    for name in nd.linalg.__all__:
        function = getattr(nd.linalg, name)
        if "_linalg" in inspect.unwrap(function).__module__ and function is not LinAlgError:
            run_examples(function.__doc__, {"nd": nd})
