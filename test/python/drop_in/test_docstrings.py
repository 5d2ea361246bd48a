"""Our versions of NumPy's functions, and the main ones of our own, show true examples."""

import numpy as np
import pytest
from doctests import run_examples

import ndopt as nd


def documented():
    """Once each, whatever other names they have."""
    names = [
        n
        for n in nd.__all__
        if getattr(np, n, getattr(nd, n)) is not getattr(nd, n) and n[0] != "_"
    ]
    members = [getattr(nd, name) for name in names]
    members += [nd.erf, nd.add.reduce, nd.add.accumulate, nd.lib.stride_tricks.as_strided]
    members += [nd.add.reduceat, nd.devices, nd.jit, nd.profile]
    members += [nd.release_memory, nd.stats, nd.synchronize]
    for owner in (nd.Array, nd.fft, nd.random, nd.random.Generator):
        members += [getattr(owner, name) for name in dir(owner) if name[0] != "_"]
    members = [x for x in members if callable(x) or hasattr(x, "__getitem__")]
    return {x.__doc__: getattr(x, "__name__", type(x).__name__) for x in members}


@pytest.mark.parametrize("text", documented(), ids=documented().get)
def test_the_example_runs(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(text, {"nd": nd})
