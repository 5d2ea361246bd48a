"""Compares a function of a namespace and its arguments, run by NumPy and by ndopt."""

import contextlib
import functools
import gc
import warnings

import ml_dtypes
import numpy as np
import pytest
from fuzz.comparison import difference
from hypothesis import HealthCheck, settings

import ndopt as nd

DTYPES = [
    np.dtype(t)
    for t in [*"? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split(), ml_dtypes.bfloat16]  # noqa: SIM905
]


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def sample(shape, dtype="f4", seed=0):
    """Small integers and halves, so that sums and products are exact in any order."""
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    values = random.integers(0 if dtype.kind in "bu" else -4, 2 if dtype.kind == "b" else 5, shape)
    if dtype.kind == "c":
        values = values + 1j * random.integers(-4, 5, shape)
    return np.asarray(values if dtype.kind in "biu" else values / 2).astype(dtype)


def ramp(*shape, dtype="i4"):
    return np.arange(np.prod(shape, dtype=int), dtype=dtype).reshape(shape)


def assert_same(actual, expected, rtol=0):
    if isinstance(expected, (tuple, list)):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, rtol)
        return
    if not isinstance(expected, (np.ndarray, np.generic)):
        assert actual == expected
        return
    assert isinstance(actual, nd.Array)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.dtype == ml_dtypes.bfloat16:
        actual, expected = actual.astype("f4"), expected.astype("f4")
    if rtol and actual.dtype.kind in "fc":
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=rtol)
    else:
        np.testing.assert_array_equal(actual, expected)


def _converted(arguments, convert):
    return [convert(x) if isinstance(x, np.ndarray) else x for x in arguments]


class Judge:
    """Calls with different arguments share one jitted function, and so its cached programs."""

    def __init__(self, function, rtol=0, modes=("eager", "jit")):
        self.function = function
        self.rtol = rtol
        eager = functools.partial(function, nd)
        self.subjects = [eager if mode == "eager" else nd.jit(eager) for mode in modes]

    def __call__(self, *arguments, raises=(), may_raise=()):
        """Checks the results, and what became of the arguments.

        With `raises`, both sides must raise that. For generated cases, `may_raise` lists what NumPy
        may refuse them with; ndopt must then raise the same. Any other error fails the test.
        """
        on_host = _converted(arguments, np.array)
        failure, allowed = None, raises or may_raise
        try:
            with warnings.catch_warnings(action="ignore"):
                expected = self.function(np, *on_host)
        except allowed as error:
            failure = raises or tuple(kind for kind in may_raise if isinstance(error, kind))
        assert failure or not raises, f"NumPy does not raise {raises}"
        for subject in self.subjects:
            on_device = _converted(arguments, nd.asarray)
            if failure:
                with pytest.raises(failure):
                    subject(*on_device)
                continue
            assert_same(subject(*on_device), expected, self.rtol)
            for actual, wanted in zip(on_device, on_host, strict=True):
                if isinstance(wanted, np.ndarray):
                    assert_same(actual, wanted, self.rtol)


def agree(function, *arguments, raises=(), may_raise=(), **options):
    Judge(function, **options)(*arguments, raises=raises, may_raise=may_raise)


def assert_same_bits(function, *arguments, **options):
    """For a list of results, compiled as one program. The signs of zeros count too."""
    found = nd.jit(functools.partial(function, nd), **options)(*map(nd.asarray, arguments))
    for number, pair in enumerate(zip(found, function(np, *arguments), strict=True)):
        fault = difference(f"result {number}", *map(np.asarray, pair), 0, has_signed_zeros=True)
        assert fault is None, fault


@contextlib.contextmanager
def counting():
    """Gives a dict that, afterwards, holds how far each counter moved."""
    # Arrays that earlier tests left in cycles would otherwise go at any moment.
    gc.disable()
    try:
        before, moved = nd.stats(), {}
        yield moved
        moved.update({name: count - before[name] for name, count in nd.stats().items()})
    finally:
        gc.enable()
