"""Rules for random keys, which give the very bits that JAX does."""

from __future__ import annotations

import jax

from .._core.array import Array
from .._frontends import threefry
from .._frontends.arrays import with_sign
from .._frontends.threefry import UINT32, halves, joined
from .._ops import manipulation
from .._tracing.operands import lift
from .interpreter import Step, key_from_words, rule


def words_of_key(keys: Array) -> Array:
    return manipulation.stack(halves(keys), -1)


@rule("random_wrap")
def _wrap(step: Step, words: Array) -> Array:
    return key_from_words(words)


@rule("random_unwrap")
def _unwrap(step: Step, keys: Array) -> Array:
    return words_of_key(keys)


@rule("random_clone")
def _clone(step: Step, keys: Array) -> Array:
    return keys


@rule("random_seed")
def _seed(step: Step, seeds: Array) -> Array:
    return with_sign(seeds, "u") if seeds.itemsize == 8 else lift(seeds, UINT32)


@rule("random_fold_in")
def _fold_in(step: Step, keys: Array, data: Array) -> Array:
    return joined(*threefry.mix(*halves(keys), lift(0, UINT32), lift(data, UINT32)))


@rule("random_bits", "random_split")
def _draw(step: Step, keys: Array) -> Array:
    if not jax.config.jax_threefry_partitionable:
        raise step.refusal("with jax_threefry_partitionable turned off")
    high, low = threefry.draw(keys, step.dims(step.param("shape")))
    return joined(high, low) if step.dtype.itemsize == 8 else high ^ low


@rule("threefry2x32")
def _mix(step: Step, key0: Array, key1: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return threefry.mix(key0, key1, a, b)
