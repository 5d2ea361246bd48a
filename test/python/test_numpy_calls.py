"""NumPy's names beyond the Array API, and its further parameters, each against NumPy."""

import inspect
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


def positional_names(function):
    parameters = inspect.signature(function).parameters.values()
    return [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def test_a_position_means_what_it_does_to_numpy():
    """Or else `np.f(x, 1)` would give another answer for our arrays."""
    differing = []
    for name in sorted(set(nd.__all__) & set(dir(np))):
        ours, theirs = getattr(nd, name), getattr(np, name)
        if inspect.isfunction(getattr(theirs, "_implementation", theirs)) and ours is not theirs:
            pairs = zip(positional_names(ours), positional_names(theirs), strict=False)
            if any(a.name != b.name and a.kind != a.POSITIONAL_ONLY for a, b in pairs):
                differing.append(name)
    # The table has `angle(z, True)`. The others differ only in spelling.
    assert differing == ["angle", "clip", "load"]


def test_an_array_that_numpy_takes_by_keyword_can_be_passed_so():
    refused = []
    for name in sorted(set(nd.__all__) & set(dir(np))):
        ours, theirs = getattr(nd, name), getattr(np, name)
        if inspect.isfunction(getattr(theirs, "_implementation", theirs)) and ours is not theirs:
            code = inspect.unwrap(ours).__code__
            pairs = zip(positional_names(ours), positional_names(theirs), strict=False)
            for k, (own, known) in enumerate(pairs):
                if own.kind == own.POSITIONAL_ONLY != known.kind:
                    is_taken = k >= code.co_posonlyargcount and code.co_varnames[k] == known.name
                    refused += [] if is_taken else [name]
    assert refused == []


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
