"""The stream of PCG64 from IR, against NumPy's."""

import numpy as np
import pytest

PROGRAM = """
func.func @main(%state: tensor<4xui64>, %positions: tensor<?x2xui64>, %n: index,
                %steps: tensor<ui64>) -> (tensor<?x2xui64>, tensor<4xui64>) {
  %next = nd.advance %state by %steps : tensor<4xui64>, tensor<ui64>
  %words = nd.random %next [%positions] of %n : tensor<4xui64>, tensor<?x2xui64>
  return %words, %next : tensor<?x2xui64>, tensor<4xui64>
}"""


def state_of(generator):
    numbers = generator.state["state"]
    return np.uint64(
        [numbers[k] >> shift & 2**64 - 1 for k in ("state", "inc") for shift in (0, 64)]
    )


@pytest.mark.parametrize("steps", [0, 2**50 - 12345])
def test_words_at_any_positions(ndrun, steps):
    generator, count = np.random.PCG64(7), 2**20 + 5
    positions = np.uint64([[0, 1], [1022, 1023], [1024, 2**20 - 1], [count - 1, 2**20]])
    words, state = ndrun(
        PROGRAM, state_of(generator), positions, np.int64(count), np.uint64(steps), outputs=2
    )
    assert np.array_equal(state, state_of(generator.advance(steps)))
    assert np.array_equal(words, generator.random_raw(count)[positions])


def test_a_position_far_past_the_count(ndrun):
    arguments = np.uint64([1, 2, 3, 4]), np.uint64([[0, 5000]]), np.int64(9), np.uint64(0)
    assert "a position in a random stream exceeds the count" in ndrun.error(PROGRAM, *arguments)
