"""Products whose rows are reduced, and perhaps multiplied again, without being stored."""

import numpy as np
import pytest
from schedules import BFLOAT16, check, require_units, run, sample, widen, without_units

TOLERANCES = {"float16": 4e-3, "bfloat16": 4e-2, "float32": 1e-5, "float64": 1e-14}


def normal(shape, dtype, seed=0):
    return np.random.default_rng([*shape, seed]).normal(size=shape).astype(dtype)


def softmax(xp, x):
    e = xp.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def score(q, k):
    return q @ k.swapaxes(-1, -2) * 0.125


def attention(xp, q, k, v):
    return softmax(xp, score(q, k)) @ v


def causal(xp, q, k, v):
    is_past = xp.arange(k.shape[-2]) <= xp.arange(q.shape[-2])[:, None]
    return softmax(xp, xp.where(is_past, score(q, k), -np.inf)) @ v


def biased(xp, q, k, v, bias):
    return softmax(xp, score(q, k) + bias) @ v


def heads(dtype, batch=(21,), queries=99, keys=75, terms=12, lanes=20):
    sizes = (queries, terms), (keys, terms), (keys, lanes)
    return [normal((*batch, *size), dtype, seed) for seed, size in enumerate(sizes)]


def check_close(schedules, function, *arrays, **options):
    result, ran = run(function, *arrays, **options)
    assert ran == schedules.split()
    assert result.dtype == arrays[0].dtype
    expected = function(np, *map(widen, arrays))
    np.testing.assert_allclose(widen(result), expected, atol=TOLERANCES[result.dtype.name], rtol=0)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_attention_is_one_dispatch(dtype):
    check_close("chain", attention, *heads(dtype), target=without_units())


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("dtype", ["f2", BFLOAT16])
def test_attention_in_matrix_units(dtype, fastmath):
    require_units(dtype)
    check_close("units", attention, *heads(dtype), fastmath=fastmath)


@pytest.mark.parametrize(("terms", "lanes"), [(64, 64), (1, 65), (128, 3)])
def test_widths(terms, lanes):
    check_close("chain", attention, *heads("f4", terms=terms, lanes=lanes))


def test_wide_rows_in_matrix_units():
    require_units("f2")
    check_close("units", attention, *heads("f2", terms=8, lanes=72))


@pytest.mark.parametrize(
    ("schedule", "dtype", "fastmath"),
    [("chain", "f4", False), ("chain", "f2", True), ("units", "f2", False)],
)
def test_masks(schedule, dtype, fastmath):
    if schedule == "units":
        require_units(dtype)
    options = {"fastmath": fastmath} | ({"target": without_units()} if schedule == "chain" else {})
    check_close(schedule, causal, *heads(dtype), **options)
    # The first steps of every row are masked whole.
    bias = normal((99, 75), dtype)
    bias[:, :70] = -np.inf
    check_close(schedule, biased, *heads(dtype), bias, **options)


@pytest.mark.parametrize(("schedule", "dtype"), [("chain", "f4"), ("units", "f2")])
def test_late_scores_may_dwarf_the_first(schedule, dtype):
    if schedule == "units":
        require_units(dtype)
    bias = np.zeros((99, 75), dtype)
    bias[:, :64] = -np.arange(99)[:, None] * 1.5
    check_close(schedule, biased, *heads(dtype), bias, fastmath=True)


def test_fastmath_keeps_a_maximum_that_is_used():
    def with_top(xp, q, k, v):
        top = (scores := score(q, k)).max(-1, keepdims=True)
        return (e := xp.exp(scores - top)) / e.sum(-1, keepdims=True) @ v + top

    check_close("chain", with_top, *heads("f4"), fastmath=True)


def test_a_row_that_is_masked_whole_is_nan_alone():
    bias = np.zeros((99, 75), "f4")
    bias[7] = -np.inf
    with np.errstate(invalid="ignore"):
        check_close("chain", biased, *heads("f4"), bias)


def test_values_that_are_the_same_in_every_lane():
    def of_ones(xp, q, k):
        return softmax(xp, score(q, k)) @ xp.ones((75, 20), "f4")

    np.testing.assert_allclose(run(of_ones, *heads("f4")[:2])[0], 1, atol=TOLERANCES["float32"])


def test_a_numpy_scalar_makes_the_second_product_wider():
    def scaled(xp, q, k, v):
        return (softmax(xp, q @ k.swapaxes(-1, -2) / np.sqrt(64)) @ v).astype(v.dtype)

    check_close("chain", scaled, *heads("f4"))


def test_fastmath_guesses_no_maximum_of_halves():
    def rounded(xp, q, k, v, bias):
        return softmax(xp, (score(q, k) + bias).astype(v.dtype)) @ v

    q, k, v = heads("f4")
    bias = np.where(np.arange(75) < 64, -80, 0).astype("f4")
    arrays = q, k, v.astype(BFLOAT16), bias
    result, ran = run(rounded, *arrays, fastmath=True, target=without_units())
    assert ran == ["chain"]
    expected = rounded(np, *map(widen, arrays))
    np.testing.assert_allclose(widen(result), expected, atol=TOLERANCES["bfloat16"])


def test_grouped_heads():
    q, k, v = heads("f4", (7, 3))
    check_close("chain", attention, q, k[:, :1], v[:, :1])


def test_views():
    def tokens_first(xp, q, k, v):
        return attention(xp, *(x.swapaxes(0, 1)[:, ::-1, 1:] for x in (q, k, v))).swapaxes(0, 1)

    check_close("chain", tokens_first, *(x.swapaxes(0, 1).copy() for x in heads("f4")))


def test_the_portable_target():
    check_close("chain", attention, *heads("f4"), target="portable")


@pytest.mark.parametrize(
    "sizes",
    [{"terms": 129}, {"lanes": 129}, {"keys": 63}, {"batch": (20,)}, {"queries": 1, "keys": 900}],
)
def test_other_sizes_store_the_scores(sizes):
    arrays = heads("f4", **sizes)
    result, ran = run(attention, *arrays)
    assert len(ran) >= 3 and "chain" not in ran
    np.testing.assert_allclose(
        result, attention(np, *map(widen, arrays)), atol=TOLERANCES["float32"]
    )


ROWS = {
    "nearest": lambda xp, x, c: ((c * c).sum(-1) - 2 * x @ c.T).argmin(-1),
    "distances": lambda xp, x, c: xp.square(x[:, None] - c).sum(-1).min(-1),
    "siblings": lambda xp, x, c: (s := x @ c.T).max(-1) - s.sum(-1) * x[:, 0],
    "above_mean": lambda xp, x, c: ((s := x @ c.T) * 70 > s.sum(-1, keepdims=True)).sum(-1),
    "by_columns": lambda xp, x, c: (c @ x.T).argmax(0),
}


@pytest.mark.parametrize("name", ROWS)
def test_rows_of_a_product(name):
    x, c = sample((2100, 19), "f4"), sample((70, 19), "f4")
    result, ran = run(ROWS[name], x, c)
    assert ran[-1] == "chain" and "contraction" not in ran
    np.testing.assert_array_equal(result, ROWS[name](np, x, c))


@pytest.mark.parametrize("name", ["sort", "cumsum"])
def test_rows_that_are_sorted_or_scanned_are_stored(name):
    def function(xp, x, c):
        return getattr(xp, name)(x @ c.T, axis=-1) @ c

    x, c = sample((2100, 19), "f4"), sample((70, 19), "f4")
    result, ran = run(function, x, c)
    assert "chain" not in ran
    np.testing.assert_array_equal(result, function(np, x, c))


def test_scores_that_are_returned_are_stored():
    x, c = sample((2100, 19), "f4"), sample((70, 19), "f4")
    check("contraction reduce", lambda xp, x, c: (s := x @ c.T) - s.max(-1, keepdims=True), x, c)


def test_an_operand_may_take_the_result():
    def in_place(xp, q, k, v):
        v[...] = attention(xp, q, k, v)
        return v

    arrays = heads("f4", keys=99)
    result, _ = run(in_place, *arrays)
    np.testing.assert_allclose(
        result, attention(np, *map(widen, arrays)), atol=TOLERANCES["float32"]
    )
