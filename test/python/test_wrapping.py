"""The least integer has no negative. Drivers forget that when they narrow arithmetic."""

import numpy as np
import pytest

import ndopt as nd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NEGATIONS = [
    lambda x: -x,
    abs,
    lambda x: (x ^ x) - x,
    lambda x: x * ~(x ^ x),
    lambda x: x // ~(x ^ x),
    lambda x: ~x + 1,
]
USES = {
    "float32": lambda y: y.astype("float32"),
    "float64": lambda y: y.astype("float64"),
    "int64": lambda y: y.astype("int64"),
    "sign": lambda y: y < 0,
    "shift": lambda y: y >> 1,
}


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
@pytest.mark.parametrize("use", USES)
def test_the_negative_of_the_least_integer_stays_negative(use, dtype):
    # A gather loads each element in its own width. Values used twice would not be narrowed.
    def program(picks, *arrays):
        return [USES[use](negate(x[picks])) for negate, x in zip(NEGATIONS, arrays, strict=True)]

    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.min + 1, -1, 0, 1, limits.max, limits.min], dtype)
    arguments = [np.arange(len(x)), *(x.copy() for _ in NEGATIONS)]
    found = nd.jit(program)(*map(nd.asarray, arguments))
    np.testing.assert_array_equal(found, program(*arguments))


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int32"])
def test_one_negative_alone_in_its_kernel(dtype):
    def program(xp, x):
        picks = (x.astype("int32") * 7 + xp.arange(4096, dtype="int32")) % 8192 - 4096
        return (-xp.take_along_axis(x, picks, axis=1)).astype(dtype)

    x = np.random.default_rng(0).choice(np.int16([-32768, -1, 5]), (3, 4096))
    found = nd.jit(lambda x: program(nd, x))(nd.asarray(x))
    np.testing.assert_array_equal(found, program(np, x))
