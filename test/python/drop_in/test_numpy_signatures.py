"""Whatever has a name of NumPy's takes NumPy's parameters, by their names and at their places."""

import inspect

import numpy as np
import pytest

import ndopt as nd

OWNERS = {
    "": (nd, np),
    "fft.": (nd.fft, np.fft),
    "linalg.": (nd.linalg, np.linalg),
    "random.": (nd.random, np.random),
    "stride_tricks.": (nd.lib.stride_tricks, np.lib.stride_tricks),
    "ndarray.": (nd.Array, np.ndarray),
}
# Left out on purpose, and listed in docs/numpy.md.
ABSENT_PARAMETERS = {"signature"}
ABSENT_ATTRIBUTES = {"ctypes", "data", "getfield", "resize", "setfield"}
# What NumPy itself has since removed.
REMOVED_PARAMETERS = {
    "corrcoef": {"bias", "ddof"},
    "reshape": {"newshape"},
    "save": {"fix_imports"},
    **{
        f"{nan}{name}": {"interpolation"}
        for nan in ("", "nan")
        for name in ("percentile", "quantile")
    },
}
REMOVED_ATTRIBUTES = {"itemset", "newbyteorder", "ptp", "tostring"}
# The first release gave these places other names. NumPy's serve as keywords, and `angle` takes a
# boolean for `deg`.
OTHER_NAMES = {
    "angle": {"deg": "out"},
    "clip": {"a_min": "min", "a_max": "max"},
    "load": {"file": "path"},
}


def parameters(function):
    return [*inspect.signature(function).parameters.values()]


def pairs():
    for prefix, (ours, theirs) in OWNERS.items():
        for name in dir(ours):
            pair = getattr(ours, name), getattr(theirs, name, None)
            if name[0] != "_" and callable(pair[1]) and pair[0] is not pair[1]:
                yield prefix + name, *pair


def differences(name, own, known):
    left_out = ABSENT_PARAMETERS | REMOVED_PARAMETERS.get(name, set())
    known = [p for p in known if p.name not in left_out]
    keywords = {p.name for p in own if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    places = [p.name for p in own if p.kind <= p.POSITIONAL_OR_KEYWORD]
    kinds = {p.kind for p in own}
    for place, p in enumerate(known):
        is_named = p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
        if is_named and p.name not in keywords and p.VAR_KEYWORD not in kinds:
            yield f"{name} lacks {p.name}="
        if p.kind > p.POSITIONAL_OR_KEYWORD:
            continue
        if place >= len(places):
            if p.VAR_POSITIONAL not in kinds:
                yield f"{name} does not take {p.name} by position"
        elif is_named and places[place] != OTHER_NAMES.get(name, {}).get(p.name, p.name):
            yield f"{name} has {places[place]} in the place of {p.name}"


def test_the_parameters_are_numpys():
    found, compared = [], 0
    for name, ours, theirs in pairs():
        try:
            known = parameters(theirs)
        except ValueError:
            # Before NumPy 2.4, what is written in C has no signature.
            continue
        if name != "random.Generator":
            found += differences(name, parameters(ours), known)
            compared += 1
    assert found == []
    assert compared > 200


def test_a_difference_would_be_found():
    own, known = parameters(lambda x, /, b, *, c: 0), parameters(lambda a, b, c, *, d: 0)
    assert [*differences("f", own, known)] == [
        "f lacks a=",
        "f has x in the place of a",
        "f does not take c by position",
        "f lacks d=",
    ]


def test_an_array_has_numpys_attributes():
    absent = {name for name in dir(np.ndarray) if name[0] != "_" and not hasattr(nd.Array, name)}
    assert absent - REMOVED_ATTRIBUTES == ABSENT_ATTRIBUTES


@pytest.mark.parametrize("name", ["add", "divmod", "matmul", "vecdot"])
def test_an_unknown_option_is_refused(name):
    with pytest.raises(TypeError, match="nonsense"):
        getattr(nd, name)([1], [2], nonsense=1)
