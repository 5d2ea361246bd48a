"""JAX, under `jit`."""

import dataclasses
import functools
import types
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..data import HostArray, Input
from ..products import PRODUCTS, as_model
from ..scatters import BINS
from ..workloads import Program, Workload
from . import Contender


class _Cache:
    """Lets the decoder write to an array. The new one is dropped, which only favours JAX."""

    def __init__(self, array: Any) -> None:
        self._array, self.shape = array, array.shape

    def __getitem__(self, key: Any) -> Any:
        return self._array[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._array = self._array.at[key].set(value)


def _decode(token: Any, *inputs: Any) -> Any:
    from examples.decoder import forward

    model = as_model(inputs)
    layers = [x._replace(keys=_Cache(x.keys), values=_Cache(x.values)) for x in model.layers]
    start = model.rotation.shape[1] - 1
    return forward(jnp, model._replace(layers=layers), token.astype(jnp.int32), start)


def _conv2d(images: Any, filters: Any) -> Any:
    layouts = ("NHWC", "OHWI", "NHWC")
    return jax.lax.conv_general_dilated(images, filters, (1, 1), "VALID", dimension_numbers=layouts)


def _sliding_window_view(x: Any, size: int, axis: int) -> Any:
    """JAX has no such view, but fuses these slices."""
    count = x.shape[axis] - size + 1
    return jnp.stack([jax.lax.slice_in_dim(x, k, k + count, axis=axis) for k in range(size)], -1)


IDIOMS: dict[str, Program] = {
    "softmax_4099": jax.nn.softmax,
    "conv1d_c64": jax.vmap(jnp.convolve),
    "conv2d_3x3_f16": _conv2d,
    "decode_1b_f16": _decode,
    "normal": lambda x: jax.random.normal(jax.random.key(0), (len(x) ** 2,), jnp.float32),
    "add_at": lambda bins, x: jnp.zeros(BINS, x.dtype).at[bins].add(x),
    "bincount_256": functools.partial(jnp.bincount, length=256),
}


def repeat_block(source: Input, block: Any) -> Any:
    return jnp.tile(block, source.repeats)[: source.size].reshape(source.shape)


def program_of(workload: Workload) -> Program:
    return IDIOMS.get(workload.name) or functools.partial(workload.program, jnp)


class Jax(Contender):
    def __init__(self) -> None:
        jax.config.update("jax_enable_x64", True)
        self._repeat_block = jax.jit(repeat_block, static_argnums=0)

    def describe(self) -> str:
        return f"{jax.__version__} on {jax.devices()[0].device_kind}"

    def upload(self, source: Input) -> Any:
        # Inputs of one shape then share a compilation.
        return self._repeat_block(dataclasses.replace(source, seed=0), source.block)

    def compile(self, workload: Workload, side: int) -> Program:
        program = program_of(workload)
        if workload.name in PRODUCTS and workload.dtypes in ("float32", "complex64"):
            # By default it would round to TF32.
            program = jax.default_matmul_precision("highest")(program)
        compiled: Program = program if workload.plain else jax.jit(program)
        return compiled

    def compile_portable(self, program: Program) -> Program:
        names = types.SimpleNamespace(**vars(jnp), sliding_window_view=_sliding_window_view)
        exact = jax.default_matmul_precision("highest")
        compiled: Program = jax.jit(exact(functools.partial(program, names)))
        return compiled

    def sample(self, result: Any, part: slice) -> HostArray:
        return np.asarray(jax.jit(lambda x: x.reshape(-1)[part])(result))

    def wait(self, result: Any) -> None:
        result.block_until_ready()

    def download(self, result: Any, rows: slice | None) -> HostArray:
        return np.asarray(result if rows is None else result[rows])
