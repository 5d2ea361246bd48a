"""Small models as JAX's users write them. Each gives a function, its parameters and an input."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32) / 2


def mlp():
    def apply(layers, x):
        for w, b in layers:
            x = jax.nn.gelu(x @ w + b)
        return jax.nn.log_softmax(x)

    return apply, [(normal(6, 8), normal(8)), (normal(8, 4), normal(4))], (6,)


def cnn():
    def apply(p, x):
        layout = ("NHWC", "HWIO", "NHWC")
        x = lax.conv_general_dilated(x, p["first"], (1, 1), "SAME", dimension_numbers=layout)
        x = lax.reduce_window(jax.nn.relu(x), -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        x = lax.conv_general_dilated(x, p["second"], (2, 2), "VALID", dimension_numbers=layout)
        return x.reshape(x.shape[0], -1) @ p["head"]

    p = {"first": normal(3, 3, 2, 4), "second": normal(2, 2, 4, 3), "head": normal(12, 5)}
    return apply, p, (8, 8, 2)


def transformer():
    """Three new tokens, at position `at` of a cache of eight."""

    def rotate(x, positions):
        angles = positions[:, None, None] * 100.0 ** (-jnp.arange(2) / 2)
        a, b = jnp.split(x, 2, -1)
        cos, sin = jnp.cos(angles), jnp.sin(angles)
        return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    def apply(p, x):
        at = p["at"].astype(int)
        positions = at + jnp.arange(3)
        h = x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6)
        q, k, v = jnp.einsum("btd,nhde->nbthe", h, p["qkv"])
        keys, values = (
            lax.dynamic_update_slice_in_dim(
                jnp.broadcast_to(old, (x.shape[0], 8, 2, 4)), new, at, 1
            )
            for old, new in zip(p["cache"], (rotate(k, positions), v), strict=True)
        )
        scores = jnp.einsum("bthe,bshe->bhts", rotate(q, positions), keys) / 2
        weights = jax.nn.softmax(jnp.where(jnp.arange(8) <= positions[:, None], scores, -jnp.inf))
        x += jnp.einsum("bhts,bshe->bthe", weights, values).reshape(x.shape)
        return x + jax.nn.silu(x @ p["out"])

    p = {"qkv": normal(3, 2, 8, 4), "cache": normal(2, 8, 2, 4), "out": normal(8, 8)}
    return apply, {**p, "at": np.float32(2)}, (3, 8)


def rnn():
    def apply(p, x):
        def step(h, row):
            h = jnp.tanh(row @ p["input"] + h @ p["state"])
            return h, h.sum(-1)

        return lax.scan(step, jnp.zeros((x.shape[0], 4)), x.swapaxes(0, 1))[1].T

    return apply, {"input": normal(3, 4), "state": normal(4, 4)}, (5, 3)
