"""The heat equation: Jacobi steps in place, until they converge."""

import ndopt as nd


@nd.jit
def step(u: nd.Array) -> nd.Array:
    new = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    err = nd.abs(new - u[1:-1, 1:-1]).max()
    u[1:-1, 1:-1] = new
    u[:, 0] = u[:, 1]  # The left wall is insulated.
    return err


def jacobi(u: nd.Array, tol: float = 1e-3, steps: int = 5000) -> int:
    # The test needs a value from the device, so the loop stays outside `jit`.
    for i in range(steps):
        if step(u) < tol:
            return i
    return steps


def inputs() -> tuple[nd.Array]:
    """A cold plate with one hot edge."""
    u = nd.zeros((33, 47), nd.float32)
    u[0] = 1
    return (u,)


if __name__ == "__main__":
    (plate,) = inputs()
    print(f"converged after {jacobi(plate)} steps; the mean temperature is {plate.mean():.3f}")
