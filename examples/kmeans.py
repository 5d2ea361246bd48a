"""Lloyd's k-means: one jitted function that loops until no point changes its cluster."""

import numpy as np

import ndopt as nd

State = tuple[nd.Array, nd.Array, nd.Array, int]


@nd.jit
def kmeans(points: nd.Array, centers: nd.Array, most_steps: int = 100) -> State:
    """Gives the centers, each point's cluster, whether any still moved, and the steps taken."""
    clusters = nd.arange(len(centers))

    def step(state: State) -> State:
        centers, labels, _, steps = state
        nearest = nd.argmin(nd.square(points[:, None] - centers).sum(axis=-1), axis=1)
        members = nd.astype(clusters[:, None] == nearest, points.dtype)
        counts = members.sum(axis=1, keepdims=True)
        # A cluster without points stays where it is.
        centers = nd.where(counts > 0, members @ points / counts, centers)
        return centers, nearest, nd.any(nearest != labels), steps + 1

    unassigned = nd.full_like(points[:, 0], -1, dtype=nd.int64)
    start = centers, unassigned, nd.asarray(True), 0
    return nd.while_loop(lambda state: state[2] & (state[3] < most_steps), step, start)


def inputs() -> tuple[nd.Array, nd.Array]:
    """Points around five places, and the first few as the centers to start from."""
    random = np.random.default_rng(0)
    places = random.uniform(-10, 10, (5, 3))
    points = nd.asarray(random.choice(places, 2000) + random.normal(size=(2000, 3)), nd.float32)
    return points, points[:5]


if __name__ == "__main__":
    centers, _, _, steps = kmeans(*inputs())
    print(f"after {steps} steps, the centers are\n{centers}")
