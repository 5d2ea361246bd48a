"""Types, operators and broadcasting; test/Execution holds each op to its accuracy."""

import itertools
import math
import operator

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as hnp
from oracle import DTYPES, Judge, agree, assert_same, counting, examples, ramp, sample

import ndopt as nd

NUMPY_DTYPES = DTYPES[:-1]
UFUNCS = [
    name
    for name in nd.__all__
    if isinstance(ufunc := getattr(np, name, None), np.ufunc) and ufunc.signature is None
    if getattr(nd, name) is not ufunc
]
ORDERING = {"less", "less_equal", "greater", "greater_equal", "minimum", "maximum"}
ORDERING |= {"fmin", "fmax"}


def result_dtype(function, *operands):
    try:
        with np.errstate(all="ignore"):
            result = function(*operands)
        return [x.dtype for x in result] if isinstance(result, tuple) else result.dtype
    except TypeError:
        return TypeError


@pytest.mark.parametrize("name", UFUNCS)
def test_result_types_are_numpys(name):
    """Tracing alone settles a type, so every combination is cheap to try."""
    ufunc = getattr(np, name)
    arrays = [np.ones(2, dtype) for dtype in NUMPY_DTYPES]

    def check(*tracers):
        numbers = [True, 1, 1.5, 1j, np.float32(1), np.uint8(1)]
        pairs = [*zip(arrays, tracers, strict=True), *zip(numbers, numbers, strict=True)]
        for operands in itertools.product(pairs, repeat=ufunc.nin):
            theirs, ours = zip(*operands, strict=True)
            is_unordered = name in ORDERING and any(map(np.iscomplexobj, theirs))
            expected = TypeError if is_unordered else result_dtype(ufunc, *theirs)
            assert result_dtype(getattr(nd, name), *ours) == expected, theirs

    nd.jit(check).lower(*arrays)


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_each_name_runs_its_own_function(dtype):
    x, y = sample(19, dtype, 1), abs(sample(19, dtype, 2))
    names = {getattr(np, name): name for name in UFUNCS}

    def every(xp, x, y):
        return [
            getattr(xp, name)(*(x, y)[: ufunc.nin])
            for ufunc, name in names.items()
            if result_dtype(ufunc, *[np.ones(1, dtype)] * ufunc.nin) is not TypeError
            if not (name == "reciprocal" and dtype == "i2")
        ]

    agree(every, x, y, rtol=1e-6, modes=["jit"])


@examples(60)
@given(
    st.sampled_from(["add", "sub", "mul", "lt", "eq", "floordiv", "and_", "iadd", "imul"]),
    st.sampled_from(NUMPY_DTYPES),
    st.sampled_from(NUMPY_DTYPES) | st.sampled_from([True, 3, -1, 300, 2**70, 0.1, 2j]),
    hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=2, min_side=0, max_side=3),
    st.booleans(),
)
def test_operators_promote_and_broadcast(name, dtype, other, shapes, swapped):
    first, second = shapes.input_shapes
    operands = [sample(first, dtype), other]
    if isinstance(other, np.dtype):
        operands[1] = sample(second, other, 1)
    if name != "lt" or not any(map(np.iscomplexobj, operands)):
        function = getattr(operator, name)
        errors = (OverflowError, TypeError, ValueError)
        agree(lambda xp, a, b: function(a, b), *operands[:: -1 if swapped else 1], may_raise=errors)


def test_every_operator_and_its_other_forms():
    names = "add sub mul truediv floordiv mod pow and or xor lshift rshift"

    def forms(xp, x, y):
        results = [-x, +x, abs(x), ~x, *divmod(x, y), *divmod(7, y), x <= y, x >= y, x != y, 2 > x]  # noqa: SIM300
        for name in names.split():
            function = getattr(operator, f"__{name}__")
            results += [function(x, y), function(3, y)]
            if name != "truediv":
                results.append(getattr(operator, f"__i{name}__")(x.copy(), y))
        return results

    agree(forms, ramp(5) - 2, ramp(5) + 1, modes=["jit"])


def test_bfloat16_promotes_like_float16():
    x = nd.asarray(sample(5, ml_dtypes.bfloat16))
    others = [2.5, np.int8(1), np.int16(1), np.float16(3), 1j]
    for other, dtype in zip(others, ["bfloat16", "bfloat16", "f4", "f4", "c8"], strict=True):
        assert nd.result_type(x, other) == np.dtype(dtype)
    assert_same(x * 2.5, (np.asarray(x).astype("f4") * 2.5).astype(nd.bfloat16))
    assert nd.sqrt(x).dtype == nd.mean(x).dtype == nd.bfloat16


def test_integers_compare_by_value():
    signed, unsigned = np.int64([-1, 2**63 - 1, 5]), np.uint64([2**64 - 1, 2**63, 5])
    agree(lambda xp, a, b: (a < b, a == b, b <= a, b != a), signed, unsigned, modes=["jit"])
    judge = Judge(lambda xp, x, n: (x < n, n == x, xp.clip(x, -n, n)))
    for n in (3, 300, 2, 2**80):
        judge(ramp(5, dtype="u1"), n)


def test_a_python_integer_must_fit_at_every_call():
    judge = Judge(lambda xp, x, n: x + n)
    for n in (255, 256, -1, 0):
        judge(ramp(5, dtype="u1"), n, raises=() if 0 <= n < 256 else OverflowError)


def test_powers_by_numbers():
    exact = Judge(lambda xp, x, n: x**n)
    for n in (2, 0.5, -1, 1):
        exact(np.float32([0.1, -0.0, 3, 1e-18]), n)
    tiny = np.float32([1e-20])
    for n in (0.5, -1, 1):
        exact(tiny, n)
    # The square is subnormal, which a device may flush, but only as it flushes the product.
    x = nd.asarray(tiny)
    for square in (x**2, nd.jit(lambda x, n: x**n)(x, 2)):
        assert square.item() == (x * x).item()
        assert square.item() in (0, (tiny**2).item())
    for n in (3, 0, -1):
        exact(ramp(5), n, raises=ValueError if n < 0 else ())
    close = Judge(lambda xp, x, n: x**n, rtol=4e-7)
    for n in (2.5, 3.0, 4.0, 7.0, 2.0):
        close(np.float32([0.1, -1.7, 3]), n)


def test_new_numbers_compile_nothing():
    x = nd.asarray(sample(9))
    nd.evaluate(nd.maximum(x * 1.5, 0.25))
    with counting() as moved:
        for number in np.linspace(-1, 1, 7).tolist():
            assert_same(nd.maximum(x * number, number), np.maximum(sample(9) * number, number))
    assert moved["kernels_compiled"] == moved["pipelines_created"] == 0


OTHERS = {
    "where": lambda xp, x: (xp.where(x, x, 7), xp.where(x > 0, 1, 2.5)),
    "clip": lambda xp, x: (x.clip(-1, 1), xp.clip(x, max=x[0]), xp.clip(x, None, None)),
    "round": lambda xp, x: (xp.round(x), (x / 3).round(2), (x * 70).astype("i4").round(-1)),
    "complex": lambda xp, x: (xp.angle(x + 1j), xp.angle(x), xp.round((x + 1j) / 3, 1)),
    "reciprocal": lambda xp, x: xp.reciprocal(xp.astype(x * 2, xp.int8) | 1),
    "lists": lambda xp, x: (x + [1, 2, 3], xp.add([1.5], 2)),  # noqa: RUF005
    "NumPy operands": lambda xp, x: (np.float64(2) * x, ramp(3) - x, np.hypot(x, 2)),
    "out": lambda xp, x: xp.add(x[0], 1, out=x[::-1]),
    "narrowing out": lambda xp, x: xp.multiply(x.astype("f8"), 0.1, x),
    "unsafe out": lambda xp, x: xp.add(x, 1j, out=x),
    "small out": lambda xp, x: xp.add(x, 1, out=x[0]),
    "mismatch": lambda xp, x: x + x.T,
    "text": lambda xp, x: x + "1",
}
OTHERS_ERRORS = {
    "unsafe out": TypeError,
    "small out": ValueError,
    "mismatch": ValueError,
    "text": TypeError,
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_functions_and_operands(name):
    agree(OTHERS[name], sample((4, 3)), rtol=1e-6, raises=OTHERS_ERRORS.get(name, ()))


def test_erf():
    x = sample(9)
    assert_same(nd.erf(x), np.float32([math.erf(value) for value in x]), rtol=1e-6)


def test_arrays_differ_from_other_objects():
    x = nd.asarray([1, 2])
    assert (x == object()) is False
    assert 2 in x
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)


def test_a_squared_boolean_is_a_byte():
    judge = Judge(lambda xp, x, n: (x**2, x**n, xp.power(x, 2)))
    for n in (2, 3):
        judge(np.array([True, False]), n)
    # Early releases of NumPy 2 give a byte for this too.
    assert (nd.asarray([True]) ** 2.0).dtype == nd.float64


def test_nothing_equals_none_or_a_string():
    agree(lambda xp, x: (x == None, None != x, x == "a"), np.zeros((2, 3)))  # noqa: E711, SIM300
