"""Conjugate gradients: one jitted function that loops until the residual is small."""

import numpy as np

import ndopt as nd

State = tuple[nd.Array, nd.Array, nd.Array, nd.Array, int]


@nd.jit
def solve(
    a: nd.Array, b: nd.Array, tolerance: float = 1e-5, most_steps: int = 1000
) -> tuple[nd.Array, int]:
    """Gives the `x` for which `a @ x == b`, and the steps taken. `a` is positive definite."""
    target = tolerance**2 * (b @ b)

    def goes_on(state: State) -> nd.Array:
        *_, error, steps = state
        return (error > target) & (steps < most_steps)

    def step(state: State) -> State:
        x, residual, direction, error, steps = state
        image = a @ direction
        length = error / (direction @ image)
        x += length * direction
        residual -= length * image
        new_error = residual @ residual
        return x, residual, residual + new_error / error * direction, new_error, steps + 1

    x, *_, steps = nd.while_loop(goes_on, step, (nd.zeros_like(b), b, b, b @ b, 0))
    return x, steps


def inputs() -> tuple[nd.Array, nd.Array]:
    random = np.random.default_rng(0)
    factor = random.normal(size=(200, 200))
    a = factor @ factor.T / 200 + np.eye(200)
    return nd.asarray(a, nd.float32), nd.asarray(random.normal(size=200), nd.float32)


if __name__ == "__main__":
    a, b = inputs()
    x, steps = solve(a, b)
    print(f"after {steps} steps, the largest residual is {abs(a @ x - b).max():.1e}")
