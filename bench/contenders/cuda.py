"""CuPy, unfused."""

import functools
import os
from typing import Any

import cupy
import numpy as np

from ..data import HostArray, Input
from ..workloads import Program, Workload
from . import Contender


def _channels_first(x: Any, mean: Any, scale: Any) -> Any:
    return ((x - mean) * scale).transpose(0, 3, 1, 2).astype(cupy.float16, order="C")


def _out_like(x: Any) -> Any:
    """Left to itself, a ufunc may lay its result out like its operands."""
    return cupy.empty(x.shape, x.dtype)


IDIOMS: dict[str, Program] = {
    "argsort_f32": cupy.argsort,
    "normal": lambda x: cupy.random.standard_normal(len(x) ** 2, cupy.float32),
    "hwc_u8_to_chw_f16": _channels_first,
    "floor_transposed": lambda x: cupy.floor(x.T, out=_out_like(x.T)),
    "add_transposed_odd_f16": lambda x, y: cupy.add(x, y.T, out=_out_like(x)),
    "cmul_conj_transposed": lambda x, y: cupy.multiply(x, cupy.conj(y.T), out=_out_like(x)),
}


class CuPy(Contender):
    def describe(self) -> str:
        name = os.fsdecode(cupy.cuda.runtime.getDeviceProperties(0)["name"])
        return f"{cupy.__version__} on {name}"

    def upload(self, source: Input) -> Any:
        blocks = cupy.tile(cupy.asarray(source.block), source.repeats)
        return blocks[: source.size].reshape(source.shape)

    def compile(self, workload: Workload, side: int) -> Program:
        if workload.name == "conv1d_c64":
            raise NotImplementedError("CuPy has no direct convolution of a batch")
        return IDIOMS.get(workload.name) or functools.partial(workload.program, cupy)

    def wait(self, result: Any) -> None:
        cupy.cuda.runtime.deviceSynchronize()

    def download(self, result: Any, rows: slice | None) -> HostArray:
        if not result.flags.c_contiguous:
            raise ValueError("the result is not row-major")
        return np.asarray(cupy.asnumpy(result if rows is None else result[rows]))

    def release(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()
