"""Fusion never changes an elementwise result."""

import numpy as np
import pytest
from elementwise import COMPLEXES, FLOATS, Program, assert_none, differs, moderate, special

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ARITY = dict.fromkeys(["add", "sub", "mul", "div"], 2)
ARITY |= dict.fromkeys(["negative", "square", "sqrt", "exp", "tanh", "round"], 1)
WIDTH, DEPTH = 4, 4


@pytest.mark.parametrize("dtype", [*FLOATS, COMPLEXES[0]], ids=str)
def test_random_expressions(ndrun, dtype):
    """Layers of random ops: all in one kernel, and then a run for each."""
    rng = np.random.default_rng(dtype.num)
    # An odd length, so that some elements are left over from the vectors.
    inputs = [
        rng.permutation(np.concatenate([special(dtype), moderate(rng, dtype, 1001, 3)]))
        for _ in range(WIDTH)
    ]
    fused = Program(*[dtype] * WIDTH)
    values, arrays = list(range(WIDTH)), inputs
    for _ in range(DEPTH):
        constant = moderate(rng, dtype, 1, 2)[0]
        values.append(fused.constant(constant))
        layer = Program(*[dtype] * (WIDTH + 1))
        names = ["mul", "add", *rng.choice(list(ARITY), WIDTH - 2)]
        ops = [
            (name, [first, rng.integers(WIDTH + 1)][: ARITY[name]])
            for name, first in zip(names, rng.permutation(WIDTH), strict=True)
        ]
        values = [fused.op(name, [values[i] for i in picked], dtype) for name, picked in ops]
        text = layer.text([layer.op(name, picked, dtype) for name, picked in ops])
        arrays = ndrun(text, *arrays, np.full_like(arrays[0], constant), outputs=WIDTH)

    for got, want in zip(ndrun(fused.text(values), *inputs, outputs=WIDTH), arrays, strict=True):
        assert np.isfinite(want).any()
        assert_none(differs(got, want), fused.text(values), inputs, got, want)


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
def test_constants_give_the_same_bits_as_arguments(ndrun, dtype):
    numbers = np.abs(moderate(np.random.default_rng(0), dtype, 8, 2))
    program = Program(dtype)
    operands = [0, *map(program.constant, numbers)]
    results = [program.op(name, [x], dtype) for name in ("tan", "log1p", "sinh") for x in operands]
    arrays = ndrun(program.text(results), numbers, outputs=len(results))
    for of_argument, *of_constants in np.reshape(arrays, (3, len(operands), len(numbers))):
        assert np.array_equal(of_argument, np.array(of_constants)[:, 0])
