"""Numbers keep Python's meaning on every route, whatever a module was saved with."""

import numpy as np
import pytest
from oracle import assert_same, ramp
from routes import compare_calls, every_route, prepare

import ndopt as nd

BYTES, FLOATS, WORDS = (
    np.uint8([10, 100, 200]),
    np.float32([1, -3, 0.25]),
    np.uint64([0, 2**64 - 1]),
)

CASES = {
    "comparison": (
        lambda xp, u, n: (u < n, n == u, u >= n - 1),
        [(BYTES, n) for n in (50, 300, -1, 266, 2**62)],
    ),
    "comparison with uint64": (lambda xp, u, n: u > n, [(WORDS, n) for n in (5, -1, 2**63 - 1)]),
    "range": (
        lambda xp, u, n: u + n,
        [(BYTES, 50), (BYTES, 255), (BYTES, 300, OverflowError), (BYTES, -1, OverflowError)],
    ),
    "range of a formula": (
        lambda xp, u, n: u * (n * 2),
        [(BYTES, 1), (BYTES, 127), (BYTES, 128, OverflowError)],
    ),
    "clip": (lambda xp, u, n: xp.clip(u, -n, n), [(BYTES, n) for n in (50, 300, 0)]),
    "negative power": (lambda xp, x, n: x * 2**n, [(FLOATS, n) for n in (1, -1, 70, -70, 0)]),
    "power in a formula": (
        lambda xp, x, n: x.astype("f8") * (3**n % 7 + 10**n),
        [(FLOATS, n) for n in (1, -2, 15)],
    ),
    "zero to a negative power": (
        lambda xp, x, b, n: x * b**n,
        [(FLOATS, 2, 2), (FLOATS, 0, 0), (FLOATS, 0, -1, ZeroDivisionError)],
    ),
    "integers to a negative power": (
        lambda xp, u, n: u**n,
        [(ramp(4), 2), (ramp(4), 5), (ramp(4), -1, ValueError)],
    ),
    "unsigned integers to a negative power": (
        lambda xp, u, n: u**n,
        [(BYTES, 2), (BYTES, -1, OverflowError)],
    ),
    "exact powers": (
        lambda xp, x, a: xp.signbit(x**a) + x**a,
        [(np.float32([0.1, -0.0, 3, -np.inf]), a) for a in (2.0, 0.5, -1.0, 1.0)],
    ),
    "roots of halves": (
        lambda xp, x, a: [xp.where(y == 0, xp.signbit(y), y) for y in (x**a, xp.power(x, a))],
        [(np.float16([0.1, -0.0, 3, -np.inf, -1]), a) for a in (2.0, 0.5)],
    ),
    "floor division": (
        lambda xp, x, a, b: x + (a // b) * 100 + a % b,
        [(ramp(2), 7, 2), (ramp(2), -7, 2), (ramp(2), 7, -2), (ramp(2), 1, 0, ZeroDivisionError)],
    ),
    "float division": (
        lambda xp, x, a: x * (1 / (a - 1)),
        [(FLOATS, 3.0), (FLOATS, 0.5), (FLOATS, 1.0, ZeroDivisionError)],
    ),
    "float overflow": (
        lambda xp, x, a: x * (a**400 * 0),
        [(FLOATS, 1.0), (FLOATS, 10.0, OverflowError)],
    ),
    "shifts": (
        lambda xp, x, n: x + (3 << n) + (-99 >> n),
        [(ramp(2, dtype="i8"), n) for n in (1, 0, 61)] + [(ramp(2, dtype="i8"), -1, ValueError)],
    ),
    "NumPy's scalars wrap": (
        lambda xp, x, t: x + (t + 100),
        [(ramp(2), np.int8(n)) for n in (1, 100)],
    ),
    "index": (
        lambda xp, x, n: x[n - 1] + x[n // 2 : 2 * n].sum(dtype="i4"),
        [(ramp(5), 2), (ramp(5), 0), (ramp(9), 9), (ramp(5), 6, IndexError)],
    ),
    "booleans are real": (
        lambda xp, x, flag, other: x * 2 if flag is True else x + other,
        [(ramp(3), flag, other) for flag in (True, False) for other in (False, True)],
    ),
    "a comparison as a factor": (
        lambda xp, x, n, a: x * (n > 0) + (a < n),
        [(ramp(3), 1, 0.5), (ramp(3), -1, 0.5), (ramp(3), 2, 7.0)],
    ),
}


@every_route
@pytest.mark.parametrize("name", CASES)
def test_numbers(name, route, tmp_path):
    function, calls = CASES[name]
    compare_calls(route, function, tmp_path, *calls)


def test_a_module_refuses_what_it_cannot_compute(tmp_path):
    scale = prepare("saved", lambda x, n: x * 2**n, tmp_path, ramp(3), 1)
    with pytest.raises(TypeError, match="write the base as a float"):
        scale(ramp(3), -1)
    square = prepare("saved", lambda x, n: x * (n * n), tmp_path, FLOATS, 1)
    with pytest.raises(ValueError, match=r"integer in f\.ndm overflows 64 bits"):
        square(FLOATS, 2**40)
    with pytest.raises(TypeError, match=r"argument 1 of f\.ndm is saved as int64"):
        square(FLOATS, 0.5)
    with pytest.raises(TypeError, match="saved as bool, so cannot be 2"):
        prepare("saved", lambda x, flag: x * flag, tmp_path, FLOATS, True)(FLOATS, 2)
    with pytest.raises(TypeError, match="declare it static"):
        prepare("saved", lambda x, n: -x if (n > 0) is True else x, tmp_path, FLOATS, 1)


def test_a_way_that_cannot_be_traced_is_refused_when_it_is_asked_for(tmp_path):
    loaded = prepare("saved", lambda x, flag: x.nothing if flag else -x, tmp_path, ramp(3), False)
    assert_same(loaded(ramp(3), False), -ramp(3))
    with pytest.raises(ValueError, match="not saved for these values of its boolean"):
        loaded(ramp(3), True)


def test_many_booleans_are_operands_of_one_function(tmp_path):
    flags = [True, False] * 4
    loaded = prepare("saved", lambda x, flags: x * nd.asarray(flags), tmp_path, ramp(8), flags)
    assert_same(loaded(ramp(8), *flags[::-1]), ramp(8) * flags[::-1])
