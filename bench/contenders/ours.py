"""ndopt, under `jit` and the default numerical contract."""

import functools
from typing import Any

import numpy as np

import ndopt as nd

from ..data import HostArray, Input
from ..workloads import Program, Workload
from . import Contender


@nd.jit
def _fill(rows: nd.Array, rest: nd.Array, block: nd.Array, start: nd.Array) -> None:
    rows[...] = block
    rest[...] = start


def without_jit(program: Program) -> Program:
    """Each call's result is evaluated, since work whose result is dropped would never run."""

    def call(*inputs: nd.Array) -> Any:
        result = program(nd, *inputs)
        nd.evaluate(result)
        return result

    return call


class Ndopt(Contender):
    def describe(self) -> str:
        return f"{nd.__version__} on {nd.empty(1).device.name}"

    def upload(self, source: Input) -> nd.Array:
        block = nd.asarray(source.block)
        if source.repeats == 1:
            return block.reshape(source.shape)
        # Filled in place, so that the peak of memory is the workload's own.
        flat = nd.empty(source.size, source.dtype)
        whole = (source.repeats - 1) * block.size
        _fill(flat[:whole].reshape(-1, block.size), flat[whole:], block, block[: flat.size - whole])
        return flat.reshape(source.shape)

    def compile(self, workload: Workload, side: int) -> Program:
        if workload.plain:
            return without_jit(workload.program)
        return nd.jit(
            functools.partial(workload.program, nd),
            complex_range=workload.complex_range,
            fastmath=workload.fastmath,
        )

    def compile_portable(self, program: Program) -> Program:
        return nd.jit(functools.partial(program, nd))

    def wait(self, result: Any) -> None:
        nd.synchronize()

    def release(self) -> None:
        nd.release_memory()

    def download(self, result: Any, rows: slice | None) -> HostArray:
        return np.asarray(result if rows is None else result[rows])
