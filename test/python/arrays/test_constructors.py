"""Arrays come from functions, never from calling their class."""

import pytest

import ndopt as nd


@pytest.mark.parametrize("make", [nd.Array, nd.jit(nd.Array)], ids=["eager", "jit"])
def test_the_array_class_points_to_asarray(make):
    for argument in nd.ones(3), 1.5:
        with pytest.raises(TypeError, match=r"use nd\.asarray"):
            make(argument)
