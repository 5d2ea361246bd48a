"""Calls a function plainly, under `jit`, or saved and loaded."""

import functools
import warnings

import numpy as np
import pytest
from oracle import assert_same

import ndopt as nd

ROUTES = ["plain", "jit", "saved"]
every_route = pytest.mark.parametrize("route", ROUTES)


def on_device(arguments):
    return [nd.asarray(x) if isinstance(x, np.ndarray) else x for x in arguments]


def prepare(route, function, folder, *example):
    """A saved module is traced for `example`."""
    if route != "saved":
        return nd.jit(function) if route == "jit" else function
    nd.jit(function).lower(*example).save(folder / "f.ndm")
    return nd.load(folder / "f.ndm")


def compare_calls(route, function, folder, *calls, rtol=0):
    """`function` takes a namespace first. A call may end with the error that it must raise."""
    subject = prepare(route, functools.partial(function, nd), folder, *on_device(calls[0]))
    for *arguments, last in calls:
        if isinstance(last, type):
            with pytest.raises(last):
                function(np, *arguments)
            with pytest.raises(last):
                np.asarray(subject(*on_device(arguments)))
            continue
        with warnings.catch_warnings(action="ignore"):
            expected = function(np, *arguments, last)
        assert_same(subject(*on_device([*arguments, last])), expected, rtol)
