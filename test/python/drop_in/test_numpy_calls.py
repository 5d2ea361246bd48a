"""NumPy's names beyond the Array API, and its further parameters, each against NumPy."""

import re
import warnings

import numpy as np
import pytest
from numpy_calls import ARRAYS, DIRECT, DISPATCHED, REFUSED, UNTRACED
from oracle import assert_same

import ndopt as nd

pytestmark = pytest.mark.filterwarnings("error::ndopt.HostFallbackWarning")


def rows(table):
    return table.strip().splitlines()


def arrays_for(call, convert):
    return {name: convert(x) for name, x in ARRAYS.items() if re.search(rf"\b{name}\b", call)}


def evaluate(call, xp, arrays):
    return eval(call, {"xp": xp, **arrays})


def check(call, run):
    """Compares the results, and what became of the arrays."""
    on_host, on_device = arrays_for(call, np.array), arrays_for(call, nd.asarray)
    with warnings.catch_warnings(action="ignore"):
        expected = evaluate(call, np, on_host)
    rtol = 1e-6 if "f" in on_host or "f4" in call else 1e-13
    assert_same(run(on_device), expected, rtol)
    assert_same([*on_device.values()], [*on_host.values()], rtol)


@pytest.mark.parametrize("call", rows(DISPATCHED) + rows(DIRECT) + rows(UNTRACED))
def test_a_call_gives_what_numpy_does(call):
    check(call, lambda arrays: evaluate(call, nd, arrays))


def test_parameters_that_only_later_numpys_have():
    framed = nd.pad(nd.ones((1, 2)), {0: 1, -1: (2, 0)})
    assert framed.tolist() == [[0, 0, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0]]
    assert [nd.trim_zeros(framed, axis=k).shape for k in (None, 0, -1)] == [(1, 2), (1, 4), (3, 2)]
    assert nd.trim_zeros(framed, "b").shape == (2, 4)
    assert nd.partition([1.0, 3.0, 2.0], 0, descending=True)[0] == 3
    with pytest.raises(ValueError, match="ndmax is 1"):
        nd.array([[1]], ndmax=1)


def assert_same_types(actual, expected):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            assert_same_types(*pair)
    elif isinstance(expected, (np.ndarray, np.generic)):
        assert isinstance(actual, nd.Array)
        assert (actual.dtype, actual.ndim) == (expected.dtype, expected.ndim)


@pytest.mark.parametrize("call", rows(DISPATCHED) + rows(DIRECT))
def test_a_call_is_traced_through_numpys_own_function(call):
    xp = np if call in rows(DISPATCHED) else nd
    with warnings.catch_warnings(action="ignore"):
        expected = evaluate(call, np, arrays_for(call, np.array))

    @nd.jit
    def traced(arrays):
        assert_same_types(evaluate(call, xp, arrays), expected)

    # Its kernels would be the same again, so they are not compiled.
    traced.lower(arrays_for(call, nd.asarray))


@pytest.mark.parametrize("call", REFUSED)
def test_a_call_is_refused_as_numpy_refuses_it(call):
    for xp in (np, nd):
        with pytest.raises(REFUSED[call]):
            evaluate(call, xp, arrays_for(call, xp.array))


@pytest.mark.parametrize(
    "call",
    [
        "xp.sum(axis=0, a=m), xp.sum(a=[[1.0, 2.0]], axis=0)",
        "xp.tensordot(b=m.T, a=m, axes=1)",
        "xp.stack(arrays=[v, v]), xp.flip(m=m), xp.array(object=v), xp.real(val=v)",
        "xp.clip(a_max=2.0, a=v, a_min=1.0)",
    ],
)
def test_numpys_keywords_serve_with_and_without_jit(call):
    for wrap in (lambda function: function, nd.jit):
        check(call, wrap(lambda arrays: evaluate(call, nd, arrays)))
