"""Programs that NVIDIA's driver has rewritten wrongly, or crashed on. Lavapipe got them right."""

import numpy as np
import pytest
from fuzz.program import Line, Program
from fuzz.reference import data
from oracle import assert_same_bits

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
    def program(_, picks, *arrays):
        return [USES[use](negate(x[picks])) for negate, x in zip(NEGATIONS, arrays, strict=True)]

    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.min + 1, -1, 0, 1, limits.max, limits.min], dtype)
    assert_same_bits(program, np.arange(len(x)), *(x.copy() for _ in NEGATIONS))


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int32"])
def test_one_negative_alone_in_its_kernel(dtype):
    def program(xp, x):
        picks = (x.astype("int32") * 7 + xp.arange(4096, dtype="int32")) % 8192 - 4096
        return [(-xp.take_along_axis(x, picks, axis=1)).astype(dtype)]

    x = np.random.default_rng(0).choice(np.int16([-32768, -1, 5]), (3, 4096))
    assert_same_bits(program, x)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_a_widened_integer_times_two_to_the_31(dtype):
    def program(_, y, *arrays):
        a, b, c, d, e = (x.astype("int64") for x in arrays)
        shifts = [(a << 31) + y, (c << 30) * 2 > y, (d >> 32 << 31) ^ y]
        return [*shifts, b * 65536 * 32768 + y, e % 2**31 + y]

    arrays = [data(seed, (100,), dtype, edges=True) for seed in range(5)]
    assert_same_bits(program, data(5, (100,), "int64", edges=True), *arrays)


SUBROUTINES = {
    "int64 remainder": ("int64", lambda a: 12 % a),
    "float32 to int64": ("float32", lambda a: a.astype("int64")),
    "float32 to float64": ("float32", lambda a: a.astype("float64")),
    "float32 quotient": ("float32", lambda a: 12 / a),
    "float32 power": ("float32", lambda a: a**a),
    "float64 quotient": ("float64", lambda a: 12 / a),
    "float64 root": ("float64", lambda a: a.__array_namespace__().sqrt(a)),
}


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("name", SUBROUTINES)
def test_an_op_leaves_the_rest_of_its_kernel_alone(name, fastmath):
    dtype, op = SUBROUTINES[name]

    def program(_, a, x, y):
        return [x + x <= 1, abs(abs(y) | 2), (op(a) > 1.5) * (x ^ y)]

    x, y = data(1, (1000,), "int64", edges=True), data(2, (1000,), "int32", edges=True)
    assert_same_bits(
        program, np.resize([1, 2, 5, 7, 11], 1000).astype(dtype), x, y, fastmath=fastmath
    )


@pytest.mark.parametrize("columns", [3, 7])
def test_a_thin_tile_finds_its_rows_beside_a_remainder(columns):
    def program(_, a, b):
        return [a.T % b.T]

    assert_same_bits(
        program, *(data(seed, (24203, columns), "int64", edges=True) for seed in (1, 2))
    )


def test_thin_tile_with_odd_rows_beside_a_gather():
    """Given the device's own 64-bit instructions, an H100 shifted every other row by one."""
    setup = {
        "v0": "xp.asarray(data(533, (24203, 7), xp.complex64)).T",
        "v1": "xp.asarray(data(668, (24203, 14), xp.complex64))[:, ::2].T",
    }
    steps = {
        "v2": "xp.where(xp.astype(v0, xp.bool), v1, v0)",
        "v3": "xp.astype(v0.real, xp.int64)",
        "v4": "(v3 * 7 + xp.arange(24203, dtype=v3.dtype)) % 14 - 7",
        "v5": "xp.take_along_axis(v0.real, v4, axis=0)",
    }
    lines = [tuple(Line(*line) for line in part.items()) for part in (setup, steps)]
    assert Program(*lines, ("v2", "v5"), {"target": "portable"}).fault() is None


def test_the_and_and_the_or_of_one_pair_among_many_booleans():
    # The first is a | ~b and the third a & ~b. The others use up the predicate registers.
    def program(_, a, b):
        false = b.astype("int64") > 32
        return [
            (b < b) == (True ^ ((a < b) == np.False_)),
            (false == np.False_) <= ((b <= False) == np.False_),
            a != (((a.astype("float64") > 0) > False) & (a > (b ^ a))),
            (-(a.astype("int64") % 3) != -2) >= True,
        ]

    assert_same_bits(
        program, *(data(seed, (301,), "bool") for seed in (72, 474)), target="portable"
    )


def test_a_choice_by_the_or_of_a_pair_whose_and_also_chooses():
    def program(xp, x, z):
        a, b = x.astype("bool"), z.astype("bool")
        real = z.real.astype("int64")
        # These use up the predicate registers.
        others = [xp.where(x > bound, real, bound) >> (real & 3) for bound in range(-4, 4)]
        return [xp.where(a | b, xp.where(a, x, -0.0), -0.0), xp.where(b & a, real & 1, 0), *others]

    rng = np.random.default_rng(0)
    x, re, im = rng.integers(-2, 3, (3, 321)).astype("float64")
    assert_same_bits(program, x, (re + 1j * im).astype("complex64"))


SAME_LOW_WORD = {
    "extended": lambda x: x.astype("int32").astype(x.dtype),
    "shifted": lambda x: (x.astype("int64") << 32 >> 32).astype(x.dtype),
    "masked": lambda x: x & 0xFFFFFFFF,
    "raised": lambda x: x + 2**40,
}


@pytest.mark.parametrize("to", ["float32", "float64", "complex64"])
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("name", SAME_LOW_WORD)
def test_two_integers_with_one_low_word_are_converted_apart(name, dtype, to):
    def program(_, x):
        return [x[::3].astype(to), SAME_LOW_WORD[name](x[::3]).astype(to)]

    assert_same_bits(program, data(21, (395,), dtype, edges=True))


LOCATED_TOGETHER = {
    "stack": lambda xp, x, y: [xp.stack([x, y]).argmax(-1)],
    "both_ends": lambda xp, x, y: [x.argmin(-1), x.argmax(-1)],
    "with_its_value": lambda xp, x, y: [x.argmax(-1), x.max(-1), x.min(-1)],
    "in_turn": lambda xp, x, y: [(x * x.argmax(-1, keepdims=True)).argmin(-1)],
    "columns": lambda xp, x, y: [x.T.copy().argmin(0)],
}


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("name", LOCATED_TOGETHER)
def test_several_positions_are_found_at_once(name, dtype):
    """With both known to fit a word, two of 64-bit values crashed the driver's compiler."""
    x, y = (np.random.default_rng(seed).integers(-99, 99, (2, 3000)) for seed in (1, 2))
    assert_same_bits(LOCATED_TOGETHER[name], x.astype(dtype), y.astype(dtype))
