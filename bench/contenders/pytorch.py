"""PyTorch, eager and under torch.compile."""

import functools
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from ..data import HostArray, Input
from ..products import as_model
from ..scatters import BINS
from ..workloads import Program, Workload
from . import Contender, torch_names


def _channels_first(x: Any, mean: Any, scale: Any) -> Any:
    planes = ((x.float() - mean) * scale).permute(0, 3, 1, 2)
    return planes.to(torch.float16, memory_format=torch.contiguous_format)


def _convolve(x: Any, taps: Any) -> Any:
    batch, count = taps.shape
    return F.conv1d(x[None], taps.flip(-1)[:, None], padding=count - 1, groups=batch)[0]


def _conv2d(images: Any, filters: Any) -> Any:
    planes = F.conv2d(images.permute(0, 3, 1, 2), filters.permute(0, 3, 1, 2))
    return planes.permute(0, 2, 3, 1).contiguous()


def _rotate(x: Any, cos: Any, sin: Any) -> Any:
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def _decode(token: Any, *inputs: Any) -> Any:
    model = as_model(inputs)
    x, (cos, sin) = model.embedding[token.long()], model.rotation[:, -1]
    for layer in model.layers:
        groups, _, width = layer.keys.shape
        h = F.rms_norm(x, x.shape[1:], layer.attention_gain, model.epsilon)
        layer.keys[:, -1] = _rotate(F.linear(h, layer.key).view(-1, width), cos, sin)
        layer.values[:, -1] = F.linear(h, layer.value).view(-1, width)
        # The heads that share keys stand where tokens would.
        queries = _rotate(F.linear(h, layer.query).view(1, groups, -1, width), cos, sin)
        mixed = F.scaled_dot_product_attention(queries, layer.keys[None], layer.values[None])
        x = x + F.linear(mixed.reshape(1, -1), layer.output)
        h = F.rms_norm(x, x.shape[1:], layer.mlp_gain, model.epsilon)
        x = x + F.linear(F.silu(F.linear(h, layer.gate)) * F.linear(h, layer.up), layer.down)
    return F.linear(F.rms_norm(x, x.shape[1:], model.gain, model.epsilon), model.unembedding)[0]


IDIOMS: dict[str, Program] = {
    "copy": lambda x: x.clone(),
    "floor_reversed": lambda x: x.flip(0, 1).floor_(),
    "floor_transposed": lambda x: x.T.floor().contiguous(),
    "hwc_u8_to_chw_f16": _channels_first,
    "softmax_4099": lambda x: torch.softmax(x, -1),
    "layer_norm_4096": lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias),
    "conv1d_c64": _convolve,
    "linear_gelu_f16": lambda x, w, s, b: F.gelu(torch.addcmul(b, x @ w.T, s), approximate="tanh"),
    "attention_f16": lambda *qkv: F.scaled_dot_product_attention(*(x[None] for x in qkv))[
        0
    ].contiguous(),
    "conv2d_3x3_f16": _conv2d,
    "decode_1b_f16": _decode,
    # Its results are column-major.
    "cholesky_8192": lambda a: torch.linalg.cholesky(a, upper=True).mT.contiguous(),
    "solve_4096": lambda a, b: torch.linalg.solve(a, b).contiguous(),
    "sort_f32": lambda x: torch.sort(x).values,
    "sort_rows_1000": lambda x: torch.sort(x).values,
    "normal": lambda x: torch.randn(len(x) ** 2, device=x.device),
    "add_at": lambda bins, x: x.new_zeros(BINS).index_add_(0, bins, x),
}
EAGER_IDIOMS: dict[str, Program] = {
    "floor_transposed": lambda x: torch.floor(x.T, out=x.new_empty(x.shape[::-1])),
}


def _program(workload: Workload) -> Program:
    return IDIOMS.get(workload.name) or functools.partial(workload.program, torch)


class Eager(Contender):
    def __init__(self) -> None:
        self._has_gpu = torch.cuda.is_available()
        torch.set_float32_matmul_precision("highest")

    def describe(self) -> str:
        return f"{torch.__version__} on {torch.cuda.get_device_name() if self._has_gpu else 'CPU'}"

    def upload(self, source: Input) -> Any:
        # As bytes, since PyTorch does not know NumPy's bfloat16.
        block = torch.from_numpy(source.block.view(np.uint8)).view(getattr(torch, source.dtype))
        block = block.to("cuda" if self._has_gpu else "cpu")
        return block.repeat(source.repeats)[: source.size].reshape(source.shape).detach()

    def compile(self, workload: Workload, side: int) -> Program:
        return EAGER_IDIOMS.get(workload.name) or _program(workload)

    def wait(self, result: Any) -> None:
        if self._has_gpu:
            torch.cuda.synchronize()

    def download(self, result: Any, rows: slice | None) -> HostArray:
        if not result.is_contiguous():
            raise ValueError("the result is not row-major")
        part = (result if rows is None else result[rows]).cpu()
        return np.asarray((part.float() if part.dtype == torch.bfloat16 else part).numpy())

    def release(self) -> None:
        torch.cuda.empty_cache()


class Compiled(Eager):
    def compile(self, workload: Workload, side: int) -> Program:
        if workload.plain:
            raise NotImplementedError("the row compares plain operations")
        # Dynamo counts all partial functions as one, and stops compiling at this limit.
        torch._dynamo.config.recompile_limit = 64
        compiled: Program = torch.compile(_program(workload), dynamic=False)
        return compiled

    def compile_portable(self, program: Program) -> Program:
        torch._dynamo.config.recompile_limit = 1000
        compiled: Program = torch.compile(
            lambda *inputs: program(torch_names, *inputs).contiguous(), dynamic=False
        )
        return compiled
