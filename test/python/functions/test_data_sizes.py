"""Results whose sizes depend on the elements of arrays."""

import functools

import numpy as np
import pytest
from oracle import DTYPES, Judge, agree, assert_same, counting, ramp, sample
from routes import compare_calls, every_route

import ndopt as nd


def chance(shape, probability=0.5, seed=0):
    return np.random.default_rng(seed).random(shape) < probability


def select(xp, x, mask):
    return x[mask]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_mask_selects_elements_of_any_type(dtype):
    agree(select, sample(5001, dtype), chance(5001), modes=["eager"])


@pytest.mark.parametrize("target", [None, "portable"])
def test_masks_of_any_length_and_density(target):
    jitted = nd.jit(functools.partial(select, nd), target=target)
    # A tile has 2,048 elements, and a block 128 tiles.
    for size in (2, 0, 2047, 2048, 2049, 2048 * 128, 2048 * 257 + 3):
        for probability in (0, 0.01, 0.6, 1):
            x, mask = ramp(size), chance(size, probability)
            assert_same(jitted(nd.asarray(x), nd.asarray(mask)), x[mask])


def test_selected_elements_keep_row_major_order_in_any_layout():
    def through_views(xp, x, mask):
        return x.T[::-1, 1:][mask[:, ::-1].T[:, :-1]], x[mask[:, 0]], x[:, mask[0]], x[mask, None]

    agree(through_views, ramp(70, 53), chance((70, 53)))


def test_masks_among_other_items():
    def mixed(xp, x, mask, index):
        return x[1:, mask], x[index, mask[:, 0]], x[mask[0, 0]], x[0, ~mask[0, 0]]

    mask = np.array([[True, False, True], [False, False, True], [True, True, False]])
    agree(mixed, ramp(4, 3, 3), mask, np.array([3, 0]))
    agree(select, ramp(4), chance(5), raises=IndexError)


def test_assignment_of_as_many_values_as_a_mask_selects():
    def assign(xp, x, y, values):
        x[x % 3 == 0] = values
        y[:, y[0] > 1] = values[:2, None]
        x[x > 6] = x[x > 6][::-1]

    judge = Judge(assign)
    judge(ramp(3, 4), ramp(2, 4), -ramp(4))
    judge(ramp(3, 4), ramp(2, 4), -ramp(5), raises=ValueError)


def change_the_mask(xp, x, mask):
    selected = x[mask]
    mask[:2] = ~mask[:2]
    x[mask] = selected


def change_the_source(xp, x, mask):
    selected = x[mask]
    x += 1
    selected *= 2
    part = selected[1:]
    selected += 5
    selected[0] = -1
    return selected, part + 0


@pytest.mark.parametrize(
    "use",
    [
        lambda xp, x, mask: (x[mask].sum(), xp.mean(x[mask]), x[mask].max()),
        lambda xp, x, mask: x[mask] * 2 + x[~mask],
        lambda xp, x, mask: x[:3] + x[mask],
        lambda xp, x, mask: x[mask] == 1,
        lambda xp, x, mask: xp.concat([x[mask], x]).reshape(3, -1),
        lambda xp, x, mask: (y := x[mask])[y > 1],
        lambda xp, x, mask: xp.zeros(x[mask].shape) + x[mask].size,
        lambda xp, x, mask: x[:3].__setitem__(..., x[mask]),
        change_the_mask,
        change_the_source,
        lambda xp, x, mask: xp.diff(x[mask]) + x[:2],
        lambda xp, x, mask: xp.concat([x[mask], x[~mask]]) - x,
        lambda xp, x, mask: x[mask][:4] + x[:3],
        lambda xp, x, mask: xp.stack([x[mask], x[:3]]),
        lambda xp, x, mask: xp.add(x[:2], 1, out=x[mask][1:]),
        lambda xp, x, mask: x[:2][xp.diff(x[mask]) > 0],
        lambda xp, x, mask: xp.einsum("i,i,i", x[mask], x[:3], x[mask]),
        lambda xp, x, mask: xp.convolve(x[mask], x, "valid"),
    ],
)
def test_later_sizes_follow(use):
    agree(use, ramp(6), ramp(6) % 2 == 1)


@pytest.mark.parametrize(
    "meet",
    [
        lambda xp, a, b: a + b,
        lambda xp, a, b: xp.where(a > 1, a, b),
        lambda xp, a, b: a[:, None] * b[None] + b[:, None] * a[None],
    ],
)
def test_a_size_that_has_met_a_known_one_is_known(meet):
    def scaled(xp, x, y):
        return y * meet(xp, x[x > 2], y).size

    agree(scaled, ramp(6), ramp(3), modes=["jit"])


@every_route
def test_such_a_size_takes_pythons_arithmetic(route, tmp_path):
    def describe(xp, x, n):
        kept = x[x > 2]
        count = kept.size
        return kept[count // 2], kept[: count - n], x / (2 * count - 1), x + count, x * (count > 3)

    calls = [(ramp(size, dtype="i1"), 1) for size in (6, 9)]
    too_many = np.full(128, 3, "i1"), 1, OverflowError
    compare_calls(route, describe, tmp_path, *calls, too_many)


def test_sizes_that_turn_out_to_differ_are_refused():
    for meet in (
        lambda xp, a, b: a[1:] + b,
        lambda xp, a, b: xp.stack([a, b]),
        lambda xp, a, b: xp.lexsort([a, b]),
        lambda xp, a, b: xp.add(b, 1, out=a),
    ):
        agree(lambda xp, x, f=meet: f(xp, x[x > 2], x), ramp(6), raises=ValueError, modes=["jit"])


def test_nothing_is_selected_from_an_empty_array():
    def select_rows(xp, x):
        x[xp.nonzero(x)] = 1
        return x[x[:, 0] > 0], x[xp.nonzero(x)], *xp.unique(x, return_counts=True, axis=0)

    agree(select_rows, ramp(0, 3))


def test_selections_inside_and_across_loops():
    def thin(xp, x):
        kept = x[x > 2]

        def turn(i, total):
            kept[0] += 1
            xp.add.at(x, xp.nonzero(x % 3 == i)[0], 1)
            return total + kept.sum() + x[x > 4].sum()

        total = xp.zeros((), int)
        if xp is nd:
            return nd.fori_loop(0, 3, turn, total), kept
        return functools.reduce(lambda total, i: turn(i, total), range(3), total), kept

    agree(thin, ramp(9), modes=["jit"])


def test_a_selection_that_a_loop_reads_first_is_counted_before_it():
    def function(x):
        kept = x[x > 2]
        return nd.fori_loop(0, 50, lambda i, y: y + kept[1:].size, x), kept[1:] * kept.size

    x = nd.asarray(ramp(6))
    with counting() as moved:
        found = nd.jit(function)(x)
    assert moved["bytes_to_host"] <= 8
    assert_same(found, (ramp(6) + 100, ramp(6)[4:] * 3))


@pytest.mark.parametrize("look", [len, lambda y: int(y.shape[0]), lambda y: len(nd.sort(y)[1:])])
def test_python_cannot_see_such_a_size_while_tracing(look):
    with pytest.raises(TypeError, match="no one value"):
        nd.jit(lambda x: x + look(x[x > 1]))(nd.arange(4))


def test_one_mask_is_counted_once_and_only_its_count_leaves_the_device():
    def pairs(x, y):
        mask = x > 0
        return x[mask], y[mask]

    x = nd.asarray(sample(3000))
    assert nd.jit(pairs).lower(x, x).mlir.count("nd.read_back") == 1
    with counting() as moved:
        pairs(x, x)
    assert moved["bytes_to_host"] <= 16
    assert moved["bytes_to_device"] == 0


@every_route
def test_each_call_has_sizes_of_its_own(route, tmp_path):
    def summarize(xp, x, limit):
        kept = x[x > limit]
        return kept, xp.nonzero(x)[0], xp.bincount(kept), xp.unique(x), xp.repeat(kept, kept)

    calls = [(abs(sample(size, "i4")), limit) for size, limit in [(9, 1), (300, 2), (9, 7), (0, 0)]]
    compare_calls(route, summarize, tmp_path, *calls)


def test_nonzero():
    judge = Judge(lambda xp, x: (*xp.nonzero(x), xp.flatnonzero(x.T), *x.nonzero()))
    judge(np.array([0, -0.0, np.nan, 2]))
    for shape in [(3, 50, 4), (3, 0, 4)]:
        judge(sample(shape, "i1"))
    judge(np.array(1), raises=ValueError)


def test_compress():
    judge = Judge(lambda xp, condition, x, axis: xp.compress(condition, x, axis))
    judge(np.array([0, 2, 1]), ramp(3), 0)
    for axis in (None, 0, -1):
        judge(np.array([True, False, True]), ramp(3, 4), axis)
    judge(np.array([True, False, True, False]), ramp(3), 0)
    judge(chance((3, 1)), ramp(3), 0, raises=ValueError)
    agree(lambda xp, x: x.compress([False, True], axis=1), ramp(3, 4))
    with pytest.raises(IndexError, match="3 for an axis with size 3"):
        np.asarray(nd.compress([0, 0, 0, 1], ramp(3)))


def test_repeat_with_counts():
    judge = Judge(lambda xp, x, counts, axis: xp.repeat(x, counts, axis))
    judge(ramp(3, 5), np.array([0, 3, 0, 0, 2000]), 1)
    judge(ramp(3, 5), np.zeros(5, int), 1)
    judge(ramp(3, 5), np.array([2], "u1"), 0)
    Judge(lambda xp, x, counts: xp.repeat(x, counts, 0))(ramp(0), np.zeros(0, int))
    judge(ramp(2, 2), np.array(3), None)
    judge(ramp(3, 5), np.array([1, -1, 2, 0, 0]), 1, raises=ValueError)
    judge(ramp(3, 5), np.array([1, 2]), 1, raises=ValueError)
    judge(ramp(3, 5), np.ones(5), 1, raises=TypeError)
    agree(lambda xp, x: [x.repeat([2, 0, 1], 0), x.repeat([2]), x[:0].repeat([], 0)], ramp(3, 2))


def test_bincount():
    judge = Judge(lambda xp, x, minlength: xp.bincount(x, minlength=minlength))
    for minlength in (0, 9):
        judge(np.array([1, 3, 1]), minlength)
        judge(np.array([], int), minlength)
    judge(np.array([255, 0], "u1"), 0)
    judge(np.array([127, 0], "i1"), 0)
    judge(chance(50), 0)
    judge(ramp(30_000) ** 2 % 9001, 0)
    judge(np.array([1, -1]), 0, raises=ValueError)
    judge(np.array([1]), -1, raises=ValueError)
    judge(ramp(2, 2), 0, raises=ValueError)
    judge(np.ones(2), 0, raises=TypeError)
    weighted = Judge(lambda xp, x, weights: xp.bincount(x, weights))
    weighted(ramp(500) % 7, sample(500, "f2"))
    weighted(ramp(500) % 7, sample(499, "f2"), raises=ValueError)


@pytest.mark.parametrize("last", [3, 1023, 1024, -1])
def test_a_long_bincount_looks_for_the_maximum_only_if_it_must(last):
    x = ramp(1 << 20, dtype="i2") & 63
    x[-1] = last
    raises = ValueError if last < 0 else ()
    agree(lambda xp, x: xp.bincount(x, minlength=100), x, raises=raises)


def test_counts_meet_arrays_of_the_size_that_they_turn_out_to_have():
    def means(xp, labels, x):
        sums = xp.zeros((4, 2))
        xp.add.at(sums, labels, x)
        return sums / xp.bincount(labels)[:, None], sums / xp.bincount(labels, None, 4)[:, None]

    agree(means, ramp(16) % 4, sample((16, 2), "f8"))


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "f8"])
def test_histogram_of_equal_bins(dtype):
    # Many lie on an edge, or next to one.
    x = (np.arange(2000) % 301 / (10 if dtype[0] == "f" else 3)).astype(dtype)

    def histograms(xp, x, bins):
        return [*xp.histogram(x, bins), *xp.histogram(x.reshape(-1, 2), bins, (1, 22.0))]

    judge = Judge(histograms, modes=["jit"])
    for bins in (30, 7):
        judge(x, bins)
    judge(x[:0], 4)
    judge(np.full(4, 3, dtype), 4)


def test_histogram_options():
    x, weights = np.array([-1, 0, 0.5, 1, 2, 2, 4, 5, np.nan, np.inf]), ramp(10)
    edges = np.array([0, 1, 1, 2, 4])
    agree(lambda xp, x, edges, w: xp.histogram(x, edges, weights=w), x, edges, weights)
    agree(lambda xp, x, w: xp.histogram(x, 4, (0, 4), weights=w / 2), x, weights)
    agree(lambda xp, x: xp.histogram(x, [0, 1, 4], density=True), x, rtol=1e-15)
    agree(lambda xp, x: xp.histogram(x), x, raises=ValueError)
    for cramped in ([1e8, 1e8], [-3e38, 3e38]):
        agree(lambda xp, x: xp.histogram(x, 2), np.float32(cramped), raises=ValueError)
    agree(lambda xp, x: xp.histogram(x, 3, (2, 1)), x, raises=ValueError)
    agree(lambda xp, x: xp.histogram(x, 0, (1, 2)), x, raises=ValueError)
    agree(lambda xp, x, edges: xp.histogram(x, edges[::-1]), x, edges, raises=ValueError)
    agree(lambda xp, x, w: xp.histogram(x, 2, (0, 1), weights=w[1:]), x, weights, raises=ValueError)


def everything_unique(xp, x, axis=None):
    return xp.unique(x, True, True, True, axis)


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "c16"])
def test_unique(dtype):
    judge = Judge(everything_unique, modes=["eager"])
    for shape in [(7, 90), (0, 3)]:
        judge(sample(shape, dtype))


def test_unique_of_one_element():
    agree(everything_unique, np.array(5))


def test_nans_are_one_element_for_unique_but_many_for_the_standard():
    def both(xp, x):
        counted, inverted = xp.unique_counts(x), xp.unique_inverse(x)
        return [*everything_unique(xp, x), *xp.unique_all(x), counted.counts, inverted.values]

    x = np.array([np.nan, 1, -0.0, np.nan, 0, np.inf, 1], "f4")
    agree(both, x)
    assert_same(nd.unique_values(x), np.unique(x, equal_nan=False))


@pytest.mark.parametrize("axis", [0, -1])
def test_unique_along_an_axis(axis):
    agree(lambda xp, x: everything_unique(xp, x, axis), ramp(4, 3) ** 2 % 3 * (ramp(4, 1) % 2))


@pytest.mark.parametrize(("dtype", "least"), [("i1", -128), ("i4", -70), ("u8", 2**64 - 300)])
def test_many_integers_of_a_narrow_range_need_no_sort(dtype, least):
    x = (ramp(1 << 16, dtype="u8") ** 2 % 251).astype(dtype) + np.array(least, dtype)
    with nd.profile() as profile:
        agree(lambda xp, x: [xp.unique(x), *xp.unique_counts(x)], x, modes=["eager"])
    names = {event.name.split("_")[0] for event in profile.events if event.kind == "kernel"}
    assert "scatter" in names
    assert not names & {"radix", "bitonic"}


def test_isin():
    judge = Judge(lambda xp, x, known: [xp.isin(x, known), xp.isin(x, known, invert=True)])
    judge(ramp(4, 5), np.array([[19, 3], [3, -1]], "i4"))
    judge(ramp(4, 5), np.array([], "i4"))
    judge(np.array([np.nan, 0, 1.5, 9]), np.array([np.nan, -0.0, 1.5], "f4"))
    judge(np.array([-1, 255, 511, 3]), np.array([255, 3], "u1"))
    assert nd.isin(np.array([-1, 2**62 + 1]), np.array([2**64 - 1, 2**62], "u8")).sum() == 0
