"""Arguments that share memory, on the device and on the host."""

import numpy as np
import pytest
from oracle import assert_same, ramp

import ndopt as nd

PAIRS = {
    "same": lambda x: (x, x),
    "transposed": lambda x: (x, x.T),
    "reversed": lambda x: (x[::-1, ::-1], x),
    "shifted": lambda x: (x[1:], x[:-1]),
    "interleaved": lambda x: (x[:, ::2], x[:, 1::2]),
    "halves": lambda x: (x[:, :35], x[:, 35:]),
    "one row": lambda x: (x, x[3]),
    "another type": lambda x: (x, x.view(np.uint16)[:, :70]),
}


def exchange(a, b):
    before = b.copy()
    a += b
    b *= 3
    return before, a.sum(-1)


jitted = nd.jit(exchange)


@pytest.mark.parametrize("place", [nd.asarray, np.array])
@pytest.mark.parametrize("name", PAIRS)
def test_each_argument_sees_writes_to_the_other(name, place):
    expected, x = ramp(70, 70), place(ramp(70, 70))
    assert_same(jitted(*PAIRS[name](x)), exchange(*PAIRS[name](expected)))
    np.testing.assert_array_equal(np.asarray(x), expected)
