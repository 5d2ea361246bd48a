"""0-d arrays stand for NumPy's scalars, and stand-ins for numbers behave as numbers do."""

import math

import numpy as np
import pytest
from oracle import agree, assert_same, counting, ramp, sample
from routes import compare_calls, every_route

import ndopt as nd


def bump_row(xp, x):
    x = x * 1
    row = x[xp.argmax(x[:, 0])]
    row += 10
    return x


def write_part_and_read_again(xp, x):
    x = x * 1
    column = x[:, xp.argmin(x[0]) - 1]
    column[1:] = -1
    x[0] *= 3
    x[x[:, 0].argmax(), x[0].argmax()] += 1
    return x, column + 0


@every_route
@pytest.mark.parametrize("function", [bump_row, write_part_and_read_again])
def test_a_0d_index_gives_a_view(function, route, tmp_path):
    compare_calls(route, function, tmp_path, (ramp(3, 4),), (ramp(5, 2) % 3 - 1,))


def test_a_0d_index_out_of_range_writes_nothing():
    def assign(x, index):
        x[index] = 1

    x = nd.zeros((3, 2))
    with pytest.raises(IndexError):
        assign(x, nd.asarray(3))
    assert not x.any()
    with pytest.raises(IndexError):
        nd.jit(assign)(x, nd.asarray(3))
        np.asarray(x)


COUNTS = {
    "roll": lambda xp, x, n: xp.roll(x, (-x.argmax(), n), (0, 1)),
    "repeat": lambda xp, x, n: xp.repeat(x, n, n - 1),
    "tile": lambda xp, x, n: xp.tile(x, (n, 1)),
    "axis": lambda xp, x, n: (x.sum(n - 1), x.cumsum(n - 2), xp.expand_dims(x, n)),
    "creation": lambda xp, x, n: (xp.zeros((n, 1)), xp.arange(n), xp.eye(n), xp.linspace(0, 1, n)),
    "pad": lambda xp, x, n: xp.pad(x, n, constant_values=x.max()),
    "diff": lambda xp, x, n: (xp.diff(x, n), xp.round(x / 7, n), xp.tril(x, n), x[:n]),
}


@pytest.mark.parametrize("name", COUNTS)
def test_a_0d_array_is_a_count(name):
    agree(COUNTS[name], ramp(3, 4), np.array(2), modes=["eager"])


def test_shifts_and_padding_may_come_from_elements_under_jit():
    agree(
        lambda xp, x: (xp.roll(x, -x.argmax()), xp.pad(x, 1, constant_values=x.max())),
        sample((3, 4)),
    )


def test_rounding_a_0d_array():
    agree(lambda xp, x: round(x[0], 2), np.float64([2.567]))
    for x in (np.float32([-2.5]), np.int64([2**60 + 1])):
        element = nd.asarray(x)[0]
        for function in (round, math.floor, math.ceil, math.trunc):
            assert function(element) == function(x.item())


def test_a_0d_array_has_an_axis_where_numpy_lets_it():
    names = ["sum", "prod", "max", "any", "argmax", "cumsum", "squeeze"]
    agree(lambda xp, x: [getattr(xp, name)(x, axis=-1) for name in names], np.array(2.0))
    agree(lambda xp, x: (xp.repeat(x, 2, 0), xp.take(x, [0], -1)), np.array(2.0))
    agree(lambda xp, x: xp.sum(x, 1), np.array(2.0), raises=np.exceptions.AxisError)


def test_numpys_functions_take_a_number_argument():
    def function(xp, x, n):
        return x * np.isclose(n, 2) + np.clip(n, 0, 1) + np.round(n / 3, 1) + np.ones(3)[0] * n

    for n in (2, 2.5, np.float32(2)):
        agree(function, sample(3), n)


DECODERS = {
    "row": lambda c, x, p: c[p] * c.shape[1],
    "flattened": lambda c, x, p: (c.__setitem__(slice(p, p + 1), x), c[:p].T.reshape(-1) + 1)[1],
    "width": lambda c, x, p: (k := c[: p + 1]).reshape(k.shape[0], 1, -1) / k.shape[-1],
    "mean": lambda c, x, p: (k := c[: p + 1]).sum(0) / k.shape[0],
    "view": lambda c, x, p: c[1 : p + 1].T,
    "reshaped row": lambda c, x, p: (c[p].reshape(2, 2).__setitem__(0, 5), c * 1)[1],
}


@pytest.mark.parametrize("is_captured", [False, True])
@pytest.mark.parametrize("name", DECODERS)
def test_a_moving_position_traces_once(name, is_captured):
    step, expected = DECODERS[name], sample((9, 4))
    cache = nd.asarray(expected)
    jitted = nd.jit(lambda c, x, p: step(cache if is_captured else c, x, p))
    with counting() as moved:
        for p in range(2, 8):
            x = sample((1, 4), seed=p)
            assert_same(jitted(cache, x, p), step(expected, x, p))
    assert moved["traces"] == 1
    assert_same(cache, expected)


def test_a_decoder_that_keeps_its_own_position_traces_once():
    class Decoder:
        def __init__(self):
            self.cache, self.position = nd.zeros((6, 2), nd.int32), 0

        @nd.jit
        def step(self, x):
            self.cache[self.position] = x
            self.position += 1
            return self.cache[: self.position].sum(0)

    decoder = Decoder()
    with counting() as moved:
        totals = [decoder.step(ramp(2))[1].item() for _ in range(6)]
    assert (totals, moved["traces"]) == ([1, 2, 3, 4, 5, 6], 1)


def test_a_size_that_depends_on_a_number_is_right_when_it_is_used():
    function = nd.jit(lambda x, n: (x[:n].sum() / (x[:n] * 2).shape[0], x[n:].shape, len(x[:n])))
    for n in (1, 2, 4):
        assert_same(function(ramp(5), n), (np.float64((n - 1) / 2), (5 - n,), n))


def test_a_thousand_chained_views():
    def function(xp, x):
        view = x
        for _ in range(1000):
            view = view[1:]
        view += 1
        return view * 2

    agree(function, ramp(1003))
