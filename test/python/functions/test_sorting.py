"""The sort family against NumPy. Sorted elements are compared bit for bit."""

import functools

import ml_dtypes
import numpy as np
import pytest
from fuzz.reference import stable_order
from oracle import DTYPES, Judge, agree, assert_same, counting, ramp, sample
from routes import compare_calls, every_route

import ndopt as nd
from ndopt._ops.sorting import sort_with_positions


def awkward(shape, dtype, seed=0):
    """Any bits at all, with many ties, and among floats zeros and NaNs of both signs."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return random.integers(0, 2, shape).astype(bool)
    if dtype.kind == "c":
        return awkward((*shape, 2), np.finfo(dtype).dtype, seed).view(dtype)[..., 0]
    unsigned, top = np.dtype(f"u{dtype.itemsize}"), 1 << (8 * dtype.itemsize - 1)
    special = [0, 1, top - 1, top - 2]
    if dtype.kind not in "iu":
        infinity = int(np.array(np.inf, dtype).view(unsigned))
        special += [infinity - 1, infinity, infinity + 1]
    special = np.array([*special, *(bits + top for bits in special)], unsigned)
    bits = random.integers(0, 2 * top, shape, unsigned)
    return np.where(random.random(shape) < 0.3, random.choice(special, shape), bits).view(dtype)


def assert_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    as_bytes = [np.ascontiguousarray(x).view("u1") for x in (actual, expected)]
    np.testing.assert_array_equal(*as_bytes)


@functools.cache
def sorter(results, axis, descending, target):
    def program(x):
        if results == "sort argsort":
            return sort_with_positions(x, axis % x.ndim, descending)
        return [getattr(nd, results)(x, axis, descending=descending)]

    return nd.jit(program, target=target)


def check(x, results="sort argsort", axis=-1, descending=False, target=None, view=lambda x: x):
    """Gives the schedules that ran."""
    on_device, x = view(nd.asarray(x)), view(x)
    with nd.profile() as profile:
        found = sorter(results, axis, descending, target)(on_device)
    order = stable_order(x, axis, descending)
    for name, actual in zip(results.split(), found, strict=True):
        assert_bits(actual, order if name == "argsort" else np.take_along_axis(x, order, axis))
    return {event.name.split("_")[0] for event in profile.events if event.kind == "kernel"}


@pytest.mark.parametrize(("number", "dtype"), list(enumerate(DTYPES)), ids=str)
def test_every_type(number, dtype):
    """Each kernel is slow to compile on lavapipe, so they take the directions in turn."""
    short, descending = awkward((5, 300), dtype), number % 2 == 0
    assert check(short, "sort", descending=descending) == {"bitonic"}
    assert check(short, "argsort", descending=not descending) == {"bitonic"}
    assert check(awkward((9001,), dtype), descending=not descending) == {"radix"}


@pytest.mark.parametrize(("results", "target"), [("sort", None), ("argsort", "portable")])
def test_both_sides_of_each_threshold(results, target):
    for length in (2, 16, 17, 1024, 2048):
        x = awkward((4100 // length + 1, length), "f4", length)
        assert check(x, results, target=target) == {"bitonic"}
    for length in (2049, 4096):
        check(awkward((2, length), "f4"), results, target=target)
    for length in (4097, 7680, 7681):
        assert check(awkward((3, length), "f4"), results, target=target) == {"radix"}


@pytest.mark.parametrize(
    ("dtype", "target"), [("u1", "portable"), ("f2", None), ("f8", None), ("c16", "portable")]
)
def test_both_results_of_narrow_and_wide_elements(dtype, target):
    assert check(awkward((3, 700), dtype), descending=True, target=target) == {"bitonic"}
    assert check(awkward((2, 4500), dtype), target=target) == {"radix"}


def test_a_row_of_several_blocks_of_tiles():
    assert check(awkward((2, 1_100_003), "f4"), "argsort") == {"radix"}


@pytest.mark.parametrize("values", [lambda i: i, lambda i: -i, lambda i: i % 3, lambda i: i * 0])
def test_tiles_with_one_digit(values):
    check(values(ramp(70_000)))


@pytest.mark.parametrize(
    ("view", "axis"),
    [(lambda x: x, 0), (lambda x: x.T, 2), (lambda x: x.T, 0), (lambda x: x[::-1, 1:, ::-2], 1)],
)
def test_any_axis_of_any_view(view, axis):
    check(awkward((7, 40, 21), "f4"), axis=axis, view=view)


def test_long_columns():
    x = awkward((5000, 2, 3), "f4")
    assert check(x, axis=0, view=lambda x: x[::-1, :, 1:]) == {"radix"}


@pytest.mark.parametrize("shape", [(0,), (1,), (3, 0), (0, 3), (0, 5000), (4, 1)])
def test_empty_and_single(shape):
    check(sample(shape))


def test_a_broadcast_row_keeps_its_order():
    agree(lambda xp, x: xp.argsort(xp.broadcast_to(x, (3, 50)), stable=True), sample((3, 1)))
    agree(lambda xp, x: xp.sort(xp.full_like(x, 2)), sample(9))


def test_any_byte_but_zero_is_true():
    flags = nd.asarray(np.uint8([4, 0, 255, 1, 0])).view(bool)
    assert nd.argsort(flags).tolist() == [1, 4, 0, 2, 3]


@pytest.mark.parametrize("length", [100, 5000])
def test_producers_and_consumers_share_the_kernel(length):
    def program(xp, x, y):
        key = abs(x) * 2 + y[0]
        return xp.sort(key) - y, xp.take_along_axis(y, xp.argsort(key, stable=True), -1)

    x, y = sample((3, length)), sample((3, length), seed=1)
    agree(program, x, y)
    kernels = nd.jit(functools.partial(program, nd)).lower(*map(nd.asarray, (x, y))).ir("kernels")
    assert kernels.count("nd.kernel") == 2


@pytest.mark.parametrize(
    ("length", "dtype"), [(700, "f4"), (700, "c8"), (9000, "f4"), (9000, "u1")]
)
def test_in_place(length, dtype):
    x = awkward((3, length), dtype)
    on_device = nd.asarray(x)
    nd.jit(lambda x: x.sort())(on_device)
    assert_bits(on_device, np.sort(x, stable=True))


def test_arguments_and_methods():
    x = np.random.default_rng(0).permutation(24).reshape(2, 3, 4)
    agree(lambda xp, x: (xp.sort(x, None), x.argsort(0, "stable"), xp.argsort(x[0, 0, 0])), x)
    agree(lambda xp, x: x[:, ::-1].sort(1), x)
    agree(lambda xp, x: xp.sort(x, 3), x, raises=np.exceptions.AxisError)
    agree(lambda xp, x: xp.sort(x[0, 0, 0]), x, raises=np.exceptions.AxisError)
    agree(lambda xp, x: xp.sort(x, kind="bubble"), x, raises=ValueError)
    agree(lambda xp, x: xp.sort(x, order="name"), x, raises=ValueError)
    assert_same(np.argsort(nd.asarray(x), 1, "merge"), np.argsort(x, 1))


@every_route
def test_other_sizes_by_every_route(route, tmp_path):
    def program(xp, x):
        return xp.sort(x), xp.searchsorted(xp.sort(x[0]), x), xp.median(x, 1)

    compare_calls(route, program, tmp_path, *([sample(s, "i2")] for s in [(3, 9), (2, 4500)]))


def test_a_new_size_compiles_nothing():
    for first, second in [((9, 600), (40, 1000)), ((2, 5000), (3, 20000))]:
        nd.sort(nd.asarray(sample(first)))
        with counting() as moved:
            nd.sort(nd.asarray(sample(second)))
        assert moved["kernels_compiled"] == moved["pipelines_created"] == 0


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_searchsorted_has_the_same_order(dtype):
    line, values = awkward((500,), dtype), awkward((3, 200), dtype, 1)
    line = line[stable_order(line, 0)]
    search = nd.jit(lambda a, v: [nd.searchsorted(a, v, side) for side in ("left", "right")])
    found = search(nd.asarray(line), nd.asarray(values))
    if dtype == ml_dtypes.bfloat16:
        line, values = line.astype("f4"), values.astype("f4")
    assert_same(found, [np.searchsorted(line, values, s) for s in ("left", "right")])


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_at_every_place(side):
    judge = Judge(lambda xp, a, v: xp.searchsorted(a, v, side))
    for length in (0, 1, 2, 3, 4, 7, 8, 9, 1000):
        judge(ramp(length) * 2, ramp(2 * length + 2) - 1)


def test_searchsorted_arguments():
    x = sample(30)
    agree(lambda xp, a, v: xp.searchsorted(a, v, sorter=xp.argsort(a)), x, sample((2, 5), "i8"))
    agree(lambda xp, a: (a.searchsorted(0.1), a[::-1][::-2].searchsorted([1, -1])), np.sort(x))
    agree(lambda xp, a: xp.searchsorted(a, 300), np.uint8([1, 200]))
    agree(lambda xp, a: xp.searchsorted(a, a[:0]), x)
    agree(lambda xp, a: xp.searchsorted(a, 0, "middle"), x, raises=ValueError)
    agree(lambda xp, a: xp.searchsorted(a[None], 0), x, raises=ValueError)
    agree(lambda xp, a: xp.searchsorted(a, 0, sorter=xp.arange(3)), x, raises=ValueError)
    agree(lambda xp, a: xp.searchsorted(a, 0, sorter=a), x, raises=TypeError)


def test_a_search_computes_only_what_it_visits():
    search = nd.jit(lambda v: nd.searchsorted(nd.arange(2**40) * 3, v + 1) * 2)
    values = nd.asarray([-5, 7, 3 * 2**39, 2**62])
    assert search(values).tolist() == [0, 6, 2**40 + 2, 2**41]
    assert search.lower(values).dispatches == 1


def test_lexsort():
    keys = sample((3, 4, 50), "i4")
    agree(lambda xp, k: (xp.lexsort(k), xp.lexsort(k, 0), xp.lexsort(k[:1, 0])), keys)
    agree(lambda xp, a, b: xp.lexsort((a, b)), awkward((5000,), "f4"), sample(5000, "?"))
    agree(lambda xp, a, b: xp.lexsort((a, b)), sample(3), sample(4), raises=ValueError)
    agree(lambda xp: xp.lexsort(()), raises=TypeError)


@pytest.mark.parametrize("kth", [0, -1, 7, (2, 11)])
def test_partitions(kth):
    x = sample((12, 12))
    on_device, middle = nd.asarray(x), np.sort(x, 0)[np.reshape(kth, -1)]
    by_positions = nd.take_along_axis(on_device, nd.argpartition(on_device, kth, 0), 0)
    copy = nd.partition(on_device, kth, 0)
    on_device.partition(kth, 0)
    for found in map(np.asarray, (by_positions, copy, on_device)):
        np.testing.assert_array_equal(np.sort(found, 0), np.sort(x, 0))
        for k, pivot in zip(np.reshape(kth, -1), middle, strict=True):
            assert (found[k] == pivot).all()
            assert (found[:k] <= pivot).all() and (found[k:] >= pivot).all()


def test_kth_is_checked_at_each_call():
    judge = Judge(lambda xp, x, kth: xp.partition(x, kth)[kth])
    judge(sample(5), 4)
    judge(sample(5), -5)
    for length, kth in [(5, 5), (5, -6), (3, 4)]:
        judge(sample(length), kth, raises=ValueError)


def test_an_empty_array_takes_any_kth():
    judge = Judge(lambda xp, x: xp.argpartition(x, 7))
    judge(sample((0, 3)))
    judge(sample((2, 0)))
    judge(sample((2, 3)), raises=ValueError)


@pytest.mark.parametrize("dtype", ["?", "i1", "f2", "f4", "c8"])
def test_median_of_each_kind(dtype):
    judge = Judge(lambda xp, x: xp.median(x, 1))
    for length in (0, 1, 6, 7):
        judge(sample((3, length), dtype))


@pytest.mark.parametrize("axis", [None, 0, (2, 0), ()])
def test_median_and_quantile_along_axes(axis):
    x = sample((3, 4, 5), "f8")
    x[1, 2, 3] = np.nan if axis is not None else 0
    agree(lambda xp, x: (xp.median(x, axis), xp.median(x, axis, keepdims=True)), x)
    agree(lambda xp, x: xp.quantile(x, [[0.25], [0.6]], axis, keepdims=True), x)


@pytest.mark.parametrize(
    "method",
    [
        *["linear", "lower", "higher", "midpoint", "nearest", "hazen", "weibull", "inverted_cdf"],
        *["averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf"],
        *["median_unbiased", "normal_unbiased"],
    ],
)
def test_quantile_methods(method):
    judge = Judge(lambda xp, x, q: xp.quantile(x, q, 1, method=method), 1e-14, modes=["jit"])
    for length in (8, 13):
        judge(np.random.default_rng(0).normal(size=(2, length)), np.linspace(0, 1, 33))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_the_types_of_quantiles(dtype):
    x = sample(9, dtype)
    agree(lambda xp, x: [xp.quantile(x, q) for q in (0.3, 1, np.float32(0.5), [0.1])], x, rtol=1e-6)
    agree(lambda xp, x: (xp.percentile(x, 30), xp.percentile(x, [5, 100])), x, rtol=1e-6)


@pytest.mark.parametrize(("method", "count"), [("lower", 11), ("inverted_cdf", 10)])
def test_single_precision_shares_pick_numpys_elements(method, count):
    shares = np.arange(11, dtype="f4") / 10
    agree(lambda xp, x, q: xp.quantile(x, q, method=method), sample(count), shares, modes=["jit"])


def test_a_share_from_a_loops_counter_keeps_the_precision():
    x = sample(9)
    found = nd.fori_loop(0, 2, lambda i, y: y - nd.quantile(y, i / 4), x)
    assert_same(found, x - np.quantile(x, 0.25), 1e-6)


@every_route
def test_a_quantile_that_changes(route, tmp_path):
    def both(xp, x, q):
        return xp.quantile(x, q), xp.percentile(x, q)

    x = sample(11, "f8")
    compare_calls(route, both, tmp_path, (x, 0.25), (x, 0.9))


def test_bad_quantiles():
    x = sample(5)
    for q in (-0.1, 1.5, np.nan, [0.5, 2]):
        agree(lambda xp, x, q=q: xp.quantile(x, q), x, raises=ValueError)
    agree(lambda xp, x: xp.quantile(x, 0.5, method="best"), x, raises=ValueError)
    agree(lambda xp, x: xp.quantile(x, 0.5), sample(5, "c8"), raises=TypeError)
    agree(lambda xp, x: xp.quantile(x, 0.5), sample(0), raises=IndexError)
    with pytest.raises(ValueError, match="range"):
        nd.quantile(x, nd.asarray([2.0]))
    with pytest.raises(ValueError, match=r"q must be in the range \[0, 1\]"):
        np.asarray(nd.jit(nd.quantile)(nd.asarray(x), nd.asarray([2.0])))
