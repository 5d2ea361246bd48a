"""PyTorch, eager and under torch.compile."""

import functools
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from ..data import HostArray, Input
from ..workloads import Program, Workload
from . import Contender


def _channels_first(x: Any, mean: Any, scale: Any) -> Any:
    planes = ((x.float() - mean) * scale).permute(0, 3, 1, 2)
    return planes.to(torch.float16, memory_format=torch.contiguous_format)


def _convolve(x: Any, taps: Any) -> Any:
    batch, count = taps.shape
    return F.conv1d(x[None], taps.flip(-1)[:, None], padding=count - 1, groups=batch)[0]


IDIOMS: dict[str, Program] = {
    "copy": lambda x: x.clone(),
    "floor_reversed": lambda x: x.flip(0, 1).floor_(),
    "floor_transposed": lambda x: x.T.floor().contiguous(),
    "hwc_u8_to_chw_f16": _channels_first,
    "softmax_4099": lambda x: torch.softmax(x, -1),
    "layer_norm_4096": lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias),
    "conv1d_c64": _convolve,
}
EAGER_IDIOMS: dict[str, Program] = {
    "floor_transposed": lambda x: torch.floor(x.T, out=x.new_empty(x.shape[::-1])),
}


def _program(workload: Workload) -> Program:
    return IDIOMS.get(workload.name) or functools.partial(workload.program, torch)


class Eager(Contender):
    def __init__(self) -> None:
        self._has_gpu = torch.cuda.is_available()

    def describe(self) -> str:
        return f"{torch.__version__} on {torch.cuda.get_device_name() if self._has_gpu else 'CPU'}"

    def upload(self, source: Input) -> Any:
        block = torch.from_numpy(source.block).to("cuda" if self._has_gpu else "cpu")
        return block.repeat(source.repeats)[: source.size].reshape(source.shape).detach()

    def compile(self, workload: Workload, side: int) -> Program:
        return EAGER_IDIOMS.get(workload.name) or _program(workload)

    def wait(self, result: Any) -> None:
        if self._has_gpu:
            torch.cuda.synchronize()

    def download(self, result: Any, rows: slice | None) -> HostArray:
        if not result.is_contiguous():
            raise ValueError("the result is not row-major")
        return np.asarray((result if rows is None else result[rows]).cpu().numpy())

    def release(self) -> None:
        torch.cuda.empty_cache()


class Compiled(Eager):
    def compile(self, workload: Workload, side: int) -> Program:
        # Dynamo counts all partial functions as one, and stops compiling at this limit.
        torch._dynamo.config.recompile_limit = 64
        compiled: Program = torch.compile(_program(workload), dynamic=False)
        return compiled
