import numpy as np
import pytest
from hypothesis import example, given, strategies as st
from hypothesis.extra import numpy as hnp
from oracle import Judge, agree, counting, examples, ramp

import ndopt as nd

shapes = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)
bounds = st.none() | st.integers(-7, 7) | st.sampled_from([-(2**63), 2**63, 10**30])
wild_keys = st.lists(
    st.integers(-6, 6) | st.builds(slice, bounds, bounds, bounds) | st.sampled_from([None, ...]),
    max_size=4,
).map(tuple)


@examples(300)
@given(shapes, wild_keys)
@example((0, 0), (0, slice(None, None, 0)))
@example((0, 0), (slice(None, None, 0), 0))
def test_any_basic_key_gives_numpys_view_or_error(shape, key):
    agree(lambda xp, x: x[key], ramp(*shape), may_raise=(IndexError, ValueError))


@examples(40)
@given(st.data())
def test_kernels_read_through_views(data):
    shape = data.draw(shapes)
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    agree(lambda xp, x: x[key] + 1, ramp(*shape))


@examples(40)
@given(st.data())
def test_assignment_writes_only_the_view(data):
    x = ramp(*data.draw(shapes))
    key = data.draw(hnp.basic_indices(x.shape, allow_newaxis=True))
    target = x[key].shape
    shape = data.draw(hnp.broadcastable_shapes(target, max_dims=len(target) + 1, max_side=2))

    def assign(xp, x, value):
        x[key] = value

    agree(assign, x, -ramp(*shape), may_raise=(ValueError,))


@examples(40)
@given(st.data())
def test_overlapping_updates_act_as_if_copied_first(data):
    size, length = 40, data.draw(st.integers(0, 13))

    def draw_key():
        step = data.draw(st.sampled_from([-3, -1, 1, 2]))
        first = data.draw(st.integers(0, size - length * abs(step)))
        return lambda x: x[first : first + length * abs(step)][::step]

    source, target = draw_key(), draw_key()

    def update(xp, x):
        view = target(x)
        view += source(x)
        # NumPy's own assignment misses some overlaps of unequal steps.
        source(x)[...] = view.copy() if xp is np else view

    agree(update, ramp(size))


@examples(40)
@given(st.data())
def test_index_arrays_mix_with_basic_items(data):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=4, max_side=4))
    common = data.draw(hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3))
    items = []
    for size in shape:
        positions = st.integers(-size, size - 1)
        arrays = hnp.arrays("i4", st.sampled_from([common, common[1:], (1,)]), elements=positions)
        items += data.draw(st.sampled_from([[], [], [None]]))
        items.append(data.draw(arrays | positions | st.slices(size)))
    arrays = [item for item in items if isinstance(item, np.ndarray)]

    def pick(xp, x, *arrays):
        given = iter(arrays)
        return x[tuple(next(given) if isinstance(item, np.ndarray) else item for item in items)]

    agree(pick, ramp(*shape), *arrays)


KEYS = [
    [2, 0, 0],
    [],
    ([0, 1], ..., [1, 2]),
    (slice(None), [0, 1], ..., [1, 2]),
    (0, slice(None), [1, 2]),
    np.array([True, False, True]),
    (slice(None), ramp(4, 5) % 3 == 0),
    True,
    (0, False),
    np.int8(1),
]
BAD_KEYS = [
    ([3], IndexError),
    (np.array([True, False]), IndexError),
    (([0, 1], [0, 1, 2]), IndexError),
    (1.0, IndexError),
    ("a", IndexError),
    (slice(1.5), TypeError),
]


@pytest.mark.parametrize("key", KEYS, ids=repr)
def test_keys_known_on_the_host(key):
    agree(lambda xp, x: x[key], ramp(3, 4, 5))


@pytest.mark.parametrize(("key", "error"), BAD_KEYS, ids=repr)
def test_bad_keys(key, error):
    agree(lambda xp, x: x[key], ramp(3, 4, 5), raises=error)
    agree(lambda xp, x: x.__setitem__(key, 1), ramp(3, 4, 5), raises=error)


def test_one_element_is_a_snapshot_but_an_ellipsis_gives_a_view():
    def swap(xp, x):
        x[0], x[1] = x[1], x[0]
        x[2, ...][...] = 9
        x[3] += 5

    agree(swap, ramp(4))


def test_boolean_masks():
    def fill(xp, x, row):
        x[x % 3 == 0] = -1
        x[x[:, 0] > 0] = row
        x[x[:, 1] < 0, 1:] = 7.9

    agree(fill, ramp(4, 3), -ramp(3))
    agree(lambda xp, x: x[x > 4], ramp(4, 3))


def test_updates_through_a_mask():
    def update(xp, x, y, row):
        x[x > 4] += 1
        mask = y[:, 0] < 0
        x[mask] *= row
        x[mask, 1:] = -y[mask, 1:]
        y[mask] = 20 - x[mask] * y[mask]

    judge = Judge(update)
    judge(ramp(4, 3), 5 - ramp(4, 3), ramp(3))
    judge(ramp(5, 2), ramp(5, 2), ramp(2))

    def halve(xp, x):
        x[x > 4] /= 2

    agree(halve, ramp(9), raises=TypeError)
    agree(halve, ramp(9, dtype="f4"))
    assert nd.jit(lambda x: halve(nd, x)).lower(ramp(9, dtype="f4")).dispatches == 1


@pytest.mark.parametrize("key", [*KEYS, np.uint8([2, 2]), [[-1], [0]]], ids=repr)
def test_assignment_through_keys_known_on_the_host(key):
    def assign(xp, x, y):
        x[key] += 100
        y[key] = -x[key]
        x[key] = x[::-1, ::-1][key]

    agree(assign, ramp(3, 4, 5), ramp(3, 4, 5, dtype="f4"))


def test_the_last_of_repeated_indices_wins_and_nothing_else_changes():
    def assign(xp, x, index, values):
        x[1:, index] = values

    judge = Judge(assign, modes=["eager"])
    index = np.arange(300) * 7 % 50 - 60
    for values in (ramp(2, 300), ramp(300), 3.5):
        judge(ramp(3, 70), index, values)
    judge(ramp(3, 70), index, ramp(299), raises=ValueError)
    judge(ramp(3, 59), index, 0, raises=IndexError)
    judge(ramp(3, 0), index[:0], 0)
    for key in ([0], []):
        with pytest.raises(ValueError, match="read-only"):
            nd.broadcast_to(nd.ones(1), (3,))[key] = 0


@pytest.mark.parametrize(
    ("value", "error"),
    [
        *((value, ()) for value in (3.7, True, [1, 2, 3], np.int64(7))),
        *[([[1, 2, 3]], ValueError), ([1, 2], ValueError), (300, OverflowError), (1j, TypeError)],
    ],
)
def test_assigned_values_convert_as_in_numpy(value, error):
    def assign(xp, x):
        x[1] = value

    agree(assign, ramp(2, 3, dtype="i1"), raises=error)


def test_an_augmented_assignment_is_one_dispatch():
    def bump(x):
        x[1:] += 1

    x = nd.asarray(ramp(9))
    for function in (bump, nd.jit(bump)):
        with counting() as moved:
            function(x)
        assert moved["dispatches"] == 1


def test_numbers_as_indices_need_no_new_trace():
    traces = []

    def pick(xp, x, i, step):
        traces.extend([i] if xp is nd else [])
        return x[i, i + 1 :: step] * 2

    judge = Judge(pick, modes=["jit"])
    for i, step in [(0, 1), (2, 3), (-1, -2), (3, 1)]:
        judge(ramp(4, 9), i, step)
    assert len(traces) == 1
    judge(ramp(4, 9), 4, 1, raises=IndexError)
    judge(ramp(4, 9), 1, 0, raises=ValueError)


def test_take():
    x, index = ramp(3, 4, 5), np.array([[2, -1], [0, 1]])
    agree(lambda xp, x, i: [xp.take(x, i, axis) for axis in (None, 0, -1)], x, index)
    agree(lambda xp, x: x.take(2, axis=1), x)
    agree(lambda xp, x: xp.take(x, [3], axis=0), x, raises=IndexError)
    agree(lambda xp, x, i: xp.take_along_axis(x, i[None], axis=1), x[:, :, :2], index)
    agree(lambda xp, x, i: xp.take_along_axis(x, i, axis=1), x, index, raises=ValueError)
