"""Assignment through index arrays, and `ufunc.at`."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as hnp
from oracle import DTYPES, Judge, agree, assert_same, counting, examples, ramp, sample
from routes import compare_calls, every_route

import ndopt as nd

TARGETS = pytest.mark.parametrize("target", [None, "portable"])


def indices(count, size, seed=0, dtype="i8"):
    return np.random.default_rng(seed).integers(-size, size, count).astype(dtype)


def assign(xp, x, index, values):
    x[index] = values


def at(name):
    return lambda xp, x, index, values: getattr(xp, name).at(x, index, values)


def on_device(function, x, *others, target=None):
    """What becomes of `x`."""
    x = nd.asarray(x)
    nd.jit(functools.partial(function, nd), target=target)(x, *map(nd.asarray, others))
    return np.asarray(x)


def on_host(function, x, *others):
    x = x.copy()
    with np.errstate(all="ignore"):
        function(np, x, *others)
    return x


def schedules(function, *arguments):
    with nd.profile() as profile:
        function(*arguments)
    return [event.name.split("_")[0] for event in profile.events if event.kind == "kernel"]


# Few updates of a large array go through a hashed table, and the others through a dense one.
SIZES = [(50, 700), (100_000, 3000)]


def crowded(count, size):
    """Indices all over the array, most of which repeat."""
    return np.random.default_rng(1).choice(indices(count // 4, size), count)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_the_last_of_repeated_indices_wins(dtype):
    judge = Judge(assign, modes=["jit"])
    for size, count in SIZES:
        judge(sample(size, dtype), crowded(count, size), sample(count, dtype, 1))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", ["add", "minimum", "maximum"])
def test_at_combines_every_update(name, dtype):
    if name != "add" and dtype.kind == "c":
        with pytest.raises(TypeError, match="no order"):
            at(name)(nd, nd.zeros(3, dtype), [0], 1)
        return
    judge = Judge(at(name), modes=["jit"])
    for size, count in SIZES:
        judge(sample(size, dtype), crowded(count, size), sample(count, dtype, 1))


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f8", "c8"])
def test_multiply_at(dtype):
    judge = Judge(at("multiply"), modes=["eager"])
    choices = {"b": [1] * 30 + [0], "i": [1, -1, 3, 5], "u": [1, 3, 7], "c": [1, 1j, -1]}
    random = np.random.default_rng(0)
    for size, count in [(7, 0), (7, 1), (9, 40), (2, 2500)]:
        factors = random.choice(choices.get(np.dtype(dtype).kind, [1, -1]), count).astype(dtype)
        factors[:3] += factors[:3]
        judge(sample(size, dtype), indices(count, size), factors)


def test_multiply_at_counts_its_factors_in_every_call():
    scale = nd.jit(lambda x, places, factors: nd.multiply.at(x, places, factors))
    x, places = nd.ones(3), nd.asarray([0, 1, 1])
    scale(x, places, nd.ones(3))
    with pytest.raises(ValueError, match=r"4.*3"):
        scale(x, places, nd.ones(4))


def test_multiply_at_takes_any_key():
    def scale(xp, x, rows, columns, factors):
        xp.multiply.at(x, (rows, slice(None, None, -2), columns), factors)

    agree(scale, ramp(3, 5, 4), indices((6, 1), 3), indices(2, 4, 1), ramp(3) - 4)


@TARGETS
@pytest.mark.parametrize("dtype", ["i8", "u8"])
@pytest.mark.parametrize("name", ["add", "minimum", "maximum"])
def test_both_words_of_wide_integers_count(name, dtype, target):
    random = np.random.default_rng(0)
    high, low = random.integers(-2, 2, 900), random.integers(0, 2**32, 900)
    values = (high << 32 | low).astype(dtype)
    arguments = values[:60], indices(900, 60), values
    expected = on_host(at(name), *arguments)
    np.testing.assert_array_equal(on_device(at(name), *arguments, target=target), expected)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("name", ["add", "minimum", "maximum"])
def test_infinities_nans_and_zeros(name, dtype):
    special = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, -np.nan], dtype)
    old, first, second = (grid.ravel() for grid in np.meshgrid(special, special, special))
    with np.errstate(all="ignore"):
        function = getattr(np, name)
        expected = function(function(old, first), second)
        if name != "add":
            signs = function.reduce(np.copysign(1, [old, first, second]))
            expected = np.where(expected == 0, np.copysign(0, signs), expected).astype(dtype)
    for spacing in (1, 50):
        x = np.repeat(old, spacing)
        index = np.tile(np.arange(len(old)) * spacing, 2)
        found = on_device(at(name), x, index, np.concatenate([first, second]))
        np.testing.assert_array_equal(found[::spacing], expected)
        is_zero = expected == 0
        assert (np.signbit(found[::spacing]) == np.signbit(expected))[is_zero].all()
        found[::spacing] = old
        assert found.tobytes() == x.tobytes()


def exact_sums(x, index, values):
    sums = [Fraction(float(old)) for old in x]
    for position, value in zip(index, values, strict=True):
        sums[position] += Fraction(float(value))
    return sums


def nearest(exact, dtype):
    """Rounding through float64 could round twice."""
    guess = dtype.type(float(exact))
    near = [
        guess,
        np.nextafter(guess, dtype.type(np.inf)),
        np.nextafter(guess, dtype.type(-np.inf)),
    ]
    return min(near, key=lambda x: (abs(Fraction(float(x)) - exact), x.tobytes()[0] & 1))


def of_any_size(random, count, dtype, exponents):
    return np.ldexp(random.uniform(-1, 1, count), random.integers(*exponents, count)).astype(dtype)


@TARGETS
@pytest.mark.parametrize("dtype", [np.dtype("f4"), np.dtype("f8")], ids=str)
def test_sums_into_few_elements_are_exact_until_rounded(dtype, target):
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    least = limits.minexp - limits.nmant
    for exponents in [(-3, 3), (least, least + 40), (least, limits.maxexp - 12)]:
        x, values = (of_any_size(random, count, dtype, exponents) for count in (40, 2000))
        index = indices(2000, 40)
        # Most of these cancel.
        index, values = np.r_[index, index[:1900]], np.r_[values, -values[:1900]]
        expected = [nearest(exact, dtype) for exact in exact_sums(x, index, values)]
        found = on_device(at("add"), x, index, values, target=target)
        assert found.tobytes() == np.array(expected).tobytes()


@pytest.mark.parametrize("dtype", [np.dtype("f4"), np.dtype("f8")], ids=str)
def test_sums_round_to_even_and_overflow_only_at_the_end(dtype):
    half, most, tiny = (getattr(np.finfo(dtype), name) for name in ("epsneg", "max", "tiny"))
    rows = np.array(
        [
            [1, half, 0, 1],
            [1, half, tiny, 1 + 2 * half],
            [1 + 2 * half, half, 0, 1 + 4 * half],
            [-1, -half, tiny, -1],
            [-most, most, most, most],
            [most, most, 0, np.inf],
            [0, -most, -most, -np.inf],
        ],
        dtype,
    )
    found = on_device(at("add"), rows[:, 0], np.arange(14) // 2, rows[:, 1:3].ravel())
    np.testing.assert_array_equal(found, rows[:, 3])


@TARGETS
@pytest.mark.parametrize("dtype", [np.dtype("f4"), np.dtype("f8")], ids=str)
@pytest.mark.parametrize("size", [8000, 60_000])
def test_each_of_many_sums_has_a_scale_of_its_own(size, dtype, target):
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    index = crowded(3000, size) % size
    scales = random.integers(limits.minexp + 70, limits.maxexp - 10, size)
    x = np.ldexp(of_any_size(random, size, dtype, (-70, 5)), scales).astype(dtype)
    values = np.ldexp(of_any_size(random, 3000, dtype, (-70, 1)), scales[index]).astype(dtype)
    found = on_device(at("add"), x, index, values, target=target)
    greatest = on_host(at("maximum"), abs(x), index, abs(values))
    exact = exact_sums(x, index, values)
    for k in set(index.tolist()):
        allowed = float(np.spacing(abs(found[k]))) / 2 + float(np.spacing(greatest[k])) / 16
        assert abs(Fraction(float(found[k])) - exact[k]) <= allowed
    order = random.permutation(3000)
    assert on_device(at("add"), x, index[order], values[order]).tobytes() == found.tobytes()


def test_a_long_sum_loses_no_small_terms():
    values = np.full(200_000, 0.1, "f4")
    values[0] = 2**24
    found = on_device(at("add"), np.zeros(3, "f4"), np.ones(len(values), "i4"), values)
    assert found.tolist() == [0, np.float32(math.fsum(values.tolist())), 0]


@TARGETS
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8"])
def test_many_integers_for_few_elements_are_first_added_in_local_memory(dtype, target):
    random = np.random.default_rng(0)
    for size, count in [(5, 20_001), (4096, 70_000), (4097, 70_000)]:
        values = random.integers(-(2**40), 2**40, count) >> random.integers(0, 50, count)
        arguments = sample(size, dtype), indices(count, size, dtype="i2"), values.astype(dtype)
        expected = on_host(at("add"), *arguments)
        np.testing.assert_array_equal(on_device(at("add"), *arguments, target=target), expected)
    plan = nd.jit(functools.partial(at("add"), nd)).lower(*arguments).ir("plan")
    assert "scatter {tallies = true}" in plan


@examples(25)
@given(st.data())
def test_index_arrays_mix_with_basic_items(data):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=3, max_side=4))
    common = data.draw(hnp.array_shapes(min_dims=1, max_dims=2, min_side=0, max_side=3))
    items = []
    for size in shape:
        positions = st.integers(-size, size - 1)
        arrays = hnp.arrays("i4", st.sampled_from([common, common[-1:], (1,)]), elements=positions)
        items += data.draw(st.sampled_from([[], [], [None]]))
        items.append(data.draw(arrays | arrays | positions | st.slices(size)))
    arrays = [item for item in items if isinstance(item, np.ndarray)]
    picked = ramp(*shape)[tuple(items)].shape
    values = -ramp(*picked[data.draw(st.integers(0, len(picked))) :])
    adds = data.draw(st.booleans())

    def write(xp, x, values, *arrays):
        given = iter(arrays)
        key = tuple(next(given) if isinstance(item, np.ndarray) else item for item in items)
        if adds:
            # NumPy's `at` misreads values that it must broadcast.
            xp.add.at(x, key, xp.broadcast_to(values, picked).copy() if xp is np else values)
        else:
            x[key] = values

    agree(write, ramp(*shape), values, *arrays, modes=["jit"])


@pytest.mark.parametrize("write", [assign, at("add"), at("maximum")], ids=["=", "add", "maximum"])
def test_only_the_view_is_written(write):
    def through_views(xp, x, index, values):
        write(xp, x[::-2, 1:-1:3].T, index[::-1].T, xp.broadcast_to(values, (4, 9, 5)).copy())

    agree(through_views, sample((9, 14), "f2"), indices((9, 4), 4), sample((9, 5), "f2", 1))


def test_long_rows_find_their_last_index_once():
    judge = Judge(assign)
    judge(sample((50, 300)), indices(400, 50, dtype="i1"), sample((400, 300), seed=1))
    judge(sample((9, 8, 300)), (indices((30, 1), 9), indices(9, 8)), sample((9, 300), seed=1))
    x, index = nd.zeros((50, 300)), nd.full(400, 50)
    nd.jit(functools.partial(assign, nd))(x, index, nd.ones((400, 300)))
    with pytest.raises(IndexError, match="50 for an axis with size 50"):
        np.asarray(x)


def test_sources_may_overlap_the_destination():
    def shuffle(xp, x, y, index):
        x[index] = x[::-1].copy() if xp is np else x[::-1]
        y[y.copy() if xp is np else y] = x
        xp.add.at(x, index, x.copy() if xp is np else x)
        xp.maximum.at(y, index, y[index[::-1]] + 1)

    agree(shuffle, ramp(900) * 3 % 900, ramp(900) * 7 % 899, indices(900, 900))

    def move(x, y, index):
        x[index] = y

    index, jitted = indices(900, 900), nd.jit(move)
    for function in (move, jitted, jitted):
        x = nd.arange(900)
        function(x, x, nd.asarray(index))
        assert_same(x, on_host(assign, np.arange(900), index, np.arange(900)))


def test_a_scatter_keeps_its_place_among_loads_and_stores():
    def steps(xp, x, index):
        before = x * 2
        x[index] = 7
        between = x + before
        x[1:] += 1
        total = xp.zeros_like(x)
        xp.add.at(total, index, between[index])
        return before, between, total, total + x

    agree(steps, ramp(30), indices(50, 30))


def test_producers_are_computed_inside_the_scatter():
    @nd.jit
    def accumulate(sums, x, y):
        nd.add.at(sums, (x * 8).astype(nd.int32) % 5, (x * y + 1).astype(nd.int32))

    x = nd.asarray(abs(sample(300)))
    assert schedules(accumulate, nd.zeros(5, nd.int32), x, x) == ["scatter"]


def test_a_few_updates_cost_nothing_in_the_size_of_the_array():
    x, index, values = nd.zeros(1 << 22, "f4"), nd.asarray([5, -1, 5]), nd.ones(3, "f4")
    nd.synchronize()
    with counting() as moved:
        x[index] = values
        nd.add.at(x, index, values)
    assert moved["bytes_reserved"] < x.nbytes // 2
    assert moved["bytes_to_host"] <= 16
    assert moved["bytes_to_device"] == 0
    assert (x[5].item(), x[-1].item(), x.sum().item()) == (3, 2, 5)


@pytest.mark.parametrize("bad", [np.int8(-11), np.int64(10), np.uint64(2**64 - 1), np.int64(2**61)])
@pytest.mark.parametrize("write", [assign, at("add"), at("multiply")], ids=["=", "add", "mul"])
def test_an_index_out_of_range_raises_and_writes_nothing_outside(write, bad):
    whole, index = nd.zeros(30, "f4"), nd.asarray(np.array([3, bad], bad.dtype))
    nd.jit(functools.partial(write, nd))(whole[10:20], index, nd.ones(2, "f4"))
    with pytest.raises(IndexError, match=f"{bad} for an axis with size 10"):
        np.asarray(whole[10:20])
    assert not np.asarray(whole[:10]).any()
    assert not np.asarray(whole[20:]).any()


def test_a_plain_assignment_checks_its_indices_before_it_writes():
    x = nd.zeros(4)
    with pytest.raises(IndexError, match="index 4 is out of bounds"):
        x[nd.asarray([0, 4])] = 1
    with pytest.raises(IndexError, match="index -5 is out of bounds"):
        nd.add.at(x, [0, -5], 1)
    assert_same(x, np.zeros(4))


def test_at_takes_any_key_and_converts_its_values():
    def update(xp, x, y, mask):
        xp.add.at(x, slice(1, None), 2)
        xp.add.at(x, (1, 2), np.int64(-7))
        xp.add.at(x, mask, 1)
        xp.maximum.at(x, [0, 0], np.int64(-5))
        xp.minimum.at(y, ([0, 0], [1, 1]), [2, -3])
        np.add.at(y, [2, 2], 0.5)

    agree(update, ramp(3, 4, dtype="u1"), ramp(3, 4, dtype="f4"), ramp(3, 4) % 3 == 0)
    with pytest.raises(TypeError, match="cannot cast"):
        nd.add.at(nd.zeros(3, int), [0], 0.5)
    with pytest.raises(TypeError, match="array on a device"):
        nd.add.at(np.zeros(3), [0], 1)
    with pytest.raises(ValueError, match="could not broadcast"):
        nd.add.at(nd.zeros(3), [0, 1], [1, 2, 3])


def test_put_along_axis():
    def put(xp, x, index, values, axis):
        xp.put_along_axis(x.T, index, values, axis)

    judge = Judge(put)
    judge(ramp(3, 4), indices((4, 7), 3), -ramp(4, 7), 1)
    judge(ramp(3, 4), indices((6, 1), 4), -ramp(6, 3), 0)
    judge(ramp(3, 4), indices((4, 2), 3), 9, -1)
    judge(ramp(3, 4), indices(4, 3), 9, 0, raises=ValueError)
    judge(ramp(3, 4), np.ones((4, 1)), 9, 0, raises=IndexError)
    x = nd.asarray(ramp(2, 3))
    np.put_along_axis(x.T, np.array([1, 1, -1]), np.array([7, 8, 9]), None)
    assert x.tolist() == [[0, 1, 2], [8, 4, 9]]


@every_route
def test_other_sizes(route, tmp_path):
    def segments(xp, labels, x, count):
        sums, last = xp.zeros((count, 3), x.dtype), xp.zeros(count, x.dtype)
        xp.add.at(sums, labels, x)
        last[labels] = x[:, 0]
        return sums, last

    calls = [(indices(n, count), sample((n, 3)), count) for n, count in [(9, 4), (500, 7), (0, 2)]]
    compare_calls(route, segments, tmp_path, *calls)
