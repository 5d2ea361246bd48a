"""Compiles JAX functions for our devices. See docs/frameworks.md."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ._core.array import Array
from ._jax import control, keys, layout, pointwise, reductions, sizes  # noqa: F401
from ._jax.interpreter import element_type, is_key, key_from_words, require_rules, run
from ._ops import copies
from ._programs.jit import jit
from ._programs.modules import Lowered, holds_number
from ._tracing.operands import lift

__all__ = ["Compiled", "compile"]

# JAX's arrays never change, so each is uploaded once. By `id`, for as long as the array lives.
_uploaded: dict[int, Array] = {}


class Compiled:
    """What `compile` returns. Call it as the function itself."""

    def __init__(self, function: Callable[..., Any], examples: Any, options: Any) -> None:
        examples = jax.tree.map(_as_example, examples)
        jaxpr, results = jax.make_jaxpr(function, return_shape=True)(*examples)
        require_rules(jaxpr.jaxpr)
        paths, self._arguments = jax.tree.flatten_with_path(examples)
        self._names = [f"argument {jax.tree_util.keystr(path)}" for path, _ in paths]
        self._results = jax.tree.structure(results)
        self._inputs, self._outputs = jaxpr.in_avals, jaxpr.out_avals
        self._shapes = [aval.shape + (2,) * is_key(aval.dtype) for aval in self._inputs]
        self._types = [
            np.dtype(np.uint32) if is_key(aval.dtype) else element_type(aval.dtype)
            for aval in self._inputs
        ]
        shapes, inputs, outputs = self._shapes, self._inputs, self._outputs

        def flat(*arrays: Array) -> tuple[Array, ...]:
            variables = sizes.solve(shapes, [x._dims for x in arrays])
            arguments = [
                key_from_words(x) if is_key(aval.dtype) else lift(x)
                for x, aval in zip(arrays, inputs, strict=True)
            ]
            return tuple(
                keys.words_of_key(x) if is_key(aval.dtype) else copies.copy(x)
                for x, aval in zip(run(jaxpr, arguments, variables), outputs, strict=True)
            )

        flat.__name__ = flat.__qualname__ = getattr(function, "__name__", "function")
        self._flat = jit(flat, **options)

    def __call__(self, *args: Any) -> Any:
        results = [
            jax.random.wrap_key_data(np.asarray(x), impl="threefry2x32")
            if is_key(aval.dtype)
            else x
            for x, aval in zip(self._flat(*self._flatten(args)), self._outputs, strict=True)
        ]
        return jax.tree.unflatten(self._results, results)

    def lower(self, *args: Any) -> Lowered:
        """The program for these arguments, or for any like the examples, to inspect or save."""
        if args:
            return self._flat.lower(*self._flatten(args))
        return self._flat.lower(*map(np.zeros, sizes.stand_ins(self._shapes), self._types))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a module for `nd.load` and `ndrun`, which need no JAX.

        It takes the leaves of the arguments and returns those of the result, in JAX's order.
        A random key is its two `uint32` words.
        """
        self.lower().save(path)

    def _flatten(self, args: tuple[Any, ...]) -> list[Any]:
        leaves, structure = jax.tree.flatten(args)
        if structure != self._arguments:
            raise TypeError(f"the arguments must nest as {self._arguments}, not as {structure}")
        return [*map(_as_argument, leaves, self._types, self._shapes, self._names)]


def _as_example(x: Any) -> Any:
    if isinstance(x, Array):
        return jax.ShapeDtypeStruct(x.shape, jax.dtypes.canonicalize_dtype(x.dtype))
    return x


def _upload(x: Any) -> Array:
    if id(x) not in _uploaded:
        host = np.asarray(jax.random.key_data(x) if is_key(x.dtype) else x)
        _uploaded[id(x)] = copies.asarray(host)
        weakref.finalize(x, _uploaded.pop, id(x), None)
    return _uploaded[id(x)]


def _as_argument(x: Any, dtype: np.dtype[Any], shape: tuple[Any, ...], name: str) -> Any:
    if isinstance(x, jax.core.Tracer):
        raise TypeError(f"{name} is traced by JAX; transform the function first, then compile it")
    if isinstance(x, jax.Array):
        x = _upload(x)
    elif type(x) in (bool, int, float, complex) and holds_number(dtype, x):
        x = np.asarray(x, dtype)
    elif not isinstance(x, Array):
        x = np.asarray(x)
    if x.dtype != dtype:
        if jax.dtypes.canonicalize_dtype(x.dtype) != dtype:
            raise TypeError(f"{name} must hold {dtype}, not {x.dtype}")
        x = x.astype(dtype)
    if x.ndim != len(shape):
        raise ValueError(f"{name} must have shape {shape}, not {x.shape}")
    return x


def compile(function: Callable[..., Any], /, *examples: Any, **options: Any) -> Compiled:
    """Compiles a JAX function for arguments of the shapes and types that `examples` have.

    An example is an array, a number or a `jax.ShapeDtypeStruct`, or a pytree of them. Sizes from
    `jax.export.symbolic_shape` may differ from call to call. `options` are those of `nd.jit`.

    The result takes JAX's, NumPy's and our arrays, and returns ours. Only random keys come back
    as JAX's. A primitive that has no translation raises `NotImplementedError`.

    >>> import jax, ndopt.jax
    >>> batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b"), "float32")
    >>> gradient = ndopt.jax.compile(jax.grad(lambda x: (x * x).sum()), batch)
    >>> gradient(jax.numpy.arange(3.0))
    Array([0., 2., 4.], dtype=float32)
    """
    if {"static_argnums", "static_argnames"} & {*options}:
        raise TypeError("compile has no static arguments; bind them with functools.partial")
    return Compiled(function, examples, options)
