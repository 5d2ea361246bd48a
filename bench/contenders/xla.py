"""JAX, under `jit`."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..data import HostArray, Input
from ..workloads import Program, Workload
from . import Contender

IDIOMS: dict[str, Program] = {
    "softmax_4099": jax.nn.softmax,
    "conv1d_c64": jax.vmap(jnp.convolve),
}


def repeat_block(source: Input, block: Any) -> Any:
    return jnp.tile(block, source.repeats)[: source.size].reshape(source.shape)


def program_of(workload: Workload) -> Program:
    return IDIOMS.get(workload.name) or functools.partial(workload.program, jnp)


class Jax(Contender):
    def __init__(self) -> None:
        self._repeat_block = jax.jit(repeat_block, static_argnums=0)

    def describe(self) -> str:
        return f"{jax.__version__} on {jax.devices()[0].device_kind}"

    def upload(self, source: Input) -> Any:
        return self._repeat_block(source, source.block)

    def compile(self, workload: Workload, side: int) -> Program:
        compiled: Program = jax.jit(program_of(workload))
        return compiled

    def wait(self, result: Any) -> None:
        result.block_until_ready()

    def download(self, result: Any, rows: slice | None) -> HostArray:
        return np.asarray(result if rows is None else result[rows])
