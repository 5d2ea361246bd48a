"""The rows that are written without `jit`, and what each should take on an H100."""

from typing import Any

from .workloads import SIDE, Workload, softmax, square


def gelu(xp: Any, x: Any) -> Any:
    return 0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def jacobi(xp: Any, u: Any) -> Any:
    """Each step leaves out the border."""
    for _ in range(10):
        u = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def small_steps(xp: Any, x: Any, v: Any) -> Any:
    for _ in range(100):
        v = v - 0.01 * x
        x = x + 0.01 * v
    return x


_PLAIN: dict[str, Any] = {"plain": True, "bandwidth_bound": False}
# fmt: off
_ALL = [
    Workload("gelu", gelu, square, "float32", bound=1.5, tolerance=1e-6, target_us=760, plain=True),
    Workload("softmax", softmax, lambda s: [(4 * s * s // SIDE, 4099)], "float32", bound=4,
             tolerance=1e-5, target_us=760, plain=True),
    Workload("jacobi_10", jacobi, lambda s: [(s // 2, s // 2)], "float32", axes=(),
             target_us=1900, **_PLAIN),
    Workload("small_steps", small_steps, lambda s: [(1000,)] * 2, "float32", bound=1, axes=(),
             target_us=400, **_PLAIN),
]
# fmt: on
PLAIN_ROWS = {workload.name: workload for workload in _ALL}
