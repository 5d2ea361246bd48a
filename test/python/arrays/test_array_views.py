import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as hnp
from numpy.lib.stride_tricks import sliding_window_view
from oracle import Judge, agree, assert_same, examples, ramp, sample

import ndopt as nd


def windows(xp, *arguments):
    return (nd.sliding_window_view if xp is nd else sliding_window_view)(*arguments)


def draw_view(data, x):
    """A function of a namespace and an array shaped like `x`."""
    kind = data.draw(st.sampled_from(["slice", "permute", "reshape", "flip", "expand", "squeeze"]))
    if kind == "slice":
        key = data.draw(st.tuples(*map(st.slices, x.shape)))
        return lambda xp, x: x[(*key, ...)]
    if kind == "permute":
        axes = data.draw(st.permutations(range(x.ndim)))
        return lambda xp, x: xp.permute_dims(x, axes)
    if kind == "reshape":
        rows = data.draw(st.sampled_from([n for n in (1, 2, 3, 4, 6) if x.size % n == 0]))
        shape = data.draw(st.sampled_from([(-1,), (rows, -1), (-1, rows)]))
        return lambda xp, x: x.reshape(shape)
    if kind == "flip":
        axes = data.draw(hnp.valid_tuple_axes(x.ndim))
        return lambda xp, x: xp.asarray(xp.flip(x, axes))
    if kind == "expand":
        axis = data.draw(st.integers(-x.ndim - 1, x.ndim))
        return lambda xp, x: xp.expand_dims(x, axis)
    return lambda xp, x: xp.squeeze(x)


def draw_chain(data, x):
    steps = []
    for _ in range(data.draw(st.integers(1, 4))):
        steps.append(draw_view(data, x))
        x = steps[-1](np, x)

    def chain(xp, x):
        for step in steps:
            x = step(xp, x)
        return x

    return chain


@examples(100)
@given(st.data())
def test_chains_of_views_have_numpys_elements_and_strides(data):
    x = ramp(4, 3, 6)
    chain = draw_chain(data, x)
    expected, actual = chain(np, x), chain(nd, nd.asarray(x))
    assert_same(actual, expected)
    if np.shares_memory(expected, x):
        moving = np.array(expected.shape) > 1
        assert np.array_equal(np.array(actual.strides)[moving], np.array(expected.strides)[moving])


@examples(25)
@given(st.data(), st.booleans())
def test_writes_reach_the_base_exactly_when_they_do_in_numpy(data, is_intermediate):
    chain = draw_chain(data, ramp(4, 3, 6))

    def write(xp, x):
        base = x + 1 if is_intermediate else x
        view = chain(xp, base)
        view *= -1
        return base + 0, view + 0

    agree(write, ramp(4, 3, 6))


def test_whether_a_reshape_is_a_view_follows_each_calls_sizes():
    def write(xp, x):
        x[:, :4].reshape(-1)[...] = 0

    judge = Judge(write)
    for columns in (4, 5, 4, 3):
        judge(ramp(3, columns))


def test_a_returned_view_of_an_argument_stays_a_view():
    tail = nd.jit(lambda x: x[::-1, 1:].T)
    for shape in [(3, 4), (5, 2)]:
        expected = ramp(*shape)
        x = nd.asarray(expected)
        tail(x[1:])[0] = -1
        expected[1:][::-1, 1:].T[0] = -1
        assert_same(x, expected)


VIEWS = {
    "T": lambda xp, x: (x.T, x.mT, x.transpose(1, 0, 2), x.transpose((2, 0, 1)), x.swapaxes(0, -1)),
    "moveaxis": lambda xp, x: (xp.moveaxis(x, 0, -1), xp.moveaxis(x, (0, 1), (2, 0))),
    "expand_dims": lambda xp, x: xp.expand_dims(x, axis=(4, 0)),
    "squeeze": lambda xp, x: xp.squeeze(x[:1, :, :1], axis=(0, 2)),
    "unstack": lambda xp, x: xp.unstack(x, axis=1),
    "iteration": lambda xp, x: [*x, len(x)],
    "broadcast": lambda xp, x: (
        xp.broadcast_to(x[0], (2, 3, 4)),
        *xp.broadcast_arrays(x[:, :1], x),
    ),
    "diagonal": lambda xp, x: (x.diagonal(), xp.diagonal(x, -1, 2, 1), x.diagonal(9)),
    "windows": lambda xp, x: (windows(xp, x, 2, 1), windows(xp, x, (1, 2, 3))),
    "ravel": lambda xp, x: (x.ravel(), x.T.ravel(), x.flatten()),
    "view": lambda xp, x: (x.view("u1"), x.view(xp.int64), x[::-1].view("f4"), x.view()),
    "parts of reals": lambda xp, x: (x.real, x.imag),
    "bad axis": lambda xp, x: xp.flip(x, 3),
    "repeated axis": lambda xp, x: x.transpose(0, 0, 1),
    "missing axis": lambda xp, x: x.transpose(0, 1),
    "bad squeeze": lambda xp, x: xp.squeeze(x, 0),
    "bad reshape": lambda xp, x: x.reshape(5, -1),
    "needs a copy": lambda xp, x: xp.reshape(x.T, -1, copy=False),
    "bad broadcast": lambda xp, x: xp.broadcast_to(x, (3, 4)),
    "long window": lambda xp, x: windows(xp, x, 5, 2),
    "strided bytes": lambda xp, x: x[..., ::2].view("u1"),
}
VIEWS_ERRORS = {
    "bad axis": ValueError,
    "repeated axis": ValueError,
    "missing axis": ValueError,
    "bad squeeze": ValueError,
    "bad reshape": ValueError,
    "needs a copy": ValueError,
    "bad broadcast": ValueError,
    "long window": ValueError,
    "strided bytes": ValueError,
}


@pytest.mark.parametrize("name", VIEWS)
def test_view_functions(name):
    agree(VIEWS[name], ramp(2, 3, 4), raises=VIEWS_ERRORS.get(name, ()))


def test_complex_parts_can_be_written():
    def write(xp, z):
        z.imag = z.real[::-1]
        z.real[1:] += 1
        w = z * 2
        w.imag[0] = 9
        return w

    agree(write, sample(7, "c8"))


@pytest.mark.parametrize(
    "view",
    [lambda xp, x: xp.broadcast_to(x, (2, 2)), lambda xp, x: windows(xp, x, 1, 0), np.diagonal],
)
def test_read_only_views_refuse_writes(view):
    def write(xp, x):
        (x.diagonal() if view is np.diagonal else view(xp, x))[...] = 0

    agree(write, ramp(2, 2), raises=ValueError)


def test_misaligned_views_can_be_read():
    data = ramp(13, dtype="u1")
    assert_same(nd.asarray(data)[1:].view("i4") + 1, data[1:].view("i4") + 1)


def test_numpys_highest_rank():
    x = ramp(*[1] * 30, 3, *[1] * 32, 2)
    agree(lambda xp, x: (x.T + 1).sum(0), x)
