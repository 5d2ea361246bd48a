"""What shares a kernel, what takes a temporary, and that neither changes an answer."""

import os

import numpy as np
import pytest
from random_programs import Generator
from tracing import Program

RANDOM = np.random.default_rng(0)
MATRIX = RANDOM.normal(size=(13, 67)).astype(np.float32)
INTEGERS = RANDOM.integers(-99, 99, (50, 60), np.int32)


def spread(row, axis, like):
    return row.expand_dims(axis).broadcast(like.dims())


@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_and_argmax(ndrun, axis):
    p = Program()
    x = p.tensor(MATRIX)
    e = (x - spread(x.reduce("max", axis), axis, x)).apply("exp")
    softmax = e.apply("div", spread(e.reduce("add", axis), axis, x))
    assert p.check(ndrun, softmax, x.reduce("argmax", axis), rtol=1e-5) == (1, 0)


def test_layer_norm(ndrun):
    p = Program()
    x, gain = p.tensor(MATRIX), p.tensor(MATRIX[0])
    centred = x - spread(x.reduce("add", 1).apply("div", 67.0), 1, x)
    deviation = (centred * centred).reduce("add", 1).apply("div", 67.0).apply("sqrt")
    result = centred.apply("div", spread(deviation, 1, x)) * gain.broadcast(x.dims())
    assert p.check(ndrun, result, rtol=1e-5) == (1, 0)


def test_convolution(ndrun):
    p = Program()
    x, taps = p.tensor(INTEGERS[:3]), p.tensor(INTEGERS[3:6, :9])
    windows = x.pad(0, [0, 8], [0, 8]).window(1, taps.dims()[1])
    result = (windows * spread(taps[:, ::-1], 1, windows)).reduce("add", 2)
    assert p.check(ndrun, result) == (1, 0)


def test_chained_stencils_reuse_two_temporaries(ndrun):
    p = Program()
    u = p.tensor(INTEGERS)
    for _ in range(20):
        u = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - u[1:-1, 1:-1]
    dispatches, temporary = p.check(ndrun, u)
    assert dispatches == 20
    assert temporary <= 3 * INTEGERS.nbytes


def test_more_operands_than_a_kernel_takes(ndrun):
    p = Program(static=True)
    x = p.tensor(INTEGERS.reshape(150, 20))
    total = x[0]
    for row in range(1, 150):
        total = total + x[row]
    assert p.check(ndrun, total)[0] == 2


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("kind", ["elementwise", "scan", "reduce", "joined"])
def test_a_part_of_a_result_is_also_flattened(ndrun, kind, static):
    """The part lies in strided memory, where the flat view cannot read it."""
    p = Program(static)
    x = p.tensor(INTEGERS[:6, :4])
    part = {
        "elementwise": lambda: x * 2,
        "scan": lambda: x.scan("add", 1),
        "reduce": lambda: x.window(1, 2).reduce("add", 2),
        "joined": lambda: p.concat([x * 2, x * 3], 1),
    }[kind]()
    p.check(ndrun, p.concat([part, x], 1), part.reshape(-1) + 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("NDOPT_TEST_SEEDS", "12"))))
def test_random_programs(ndrun, seed):
    generator = Generator(seed)
    generator.program.check(ndrun, *generator.run(steps=8))


def test_jacobi_step_and_its_error_share_a_pass(ndrun):
    p = Program()
    u = p.view(INTEGERS)
    old = u.load()
    new = old[2:, 1:-1] + old[:-2, 1:-1] + old[1:-1, 2:] + old[1:-1, :-2]
    error = (new - old[1:-1, 1:-1]).apply("abs").reduce("max", 0, 1)
    u[1:-1, 1:-1].store(new)
    assert p.check(ndrun, error)[0] == 2


def test_widened_integers_keep_their_sign_beside_constants(ndrun):
    p = Program()
    wide = p.tensor(INTEGERS).cast(np.int64)
    p.check(ndrun, wide.apply("less", 0), wide.apply("greater", 2), wide.apply("minimum", 2))
