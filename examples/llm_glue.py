"""Between a transformer's matrix products: int4 weights, RMS norm, rotation, softmax, argmax."""

import numpy as np

import ndopt as nd


@nd.jit
def llm_glue(packed: nd.Array, scale: nd.Array, rot: nd.Array) -> tuple[nd.Array, nd.Array]:
    q = nd.stack([packed & 15, packed >> 4], -1).reshape(len(packed), -1)
    x = (q.astype(nd.float32) - 8) * scale.astype(nd.float32)[:, None]
    x = x / nd.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)
    x = (x.view(nd.complex64) * rot).view(nd.float32)
    e = nd.exp(x - x.max(-1, keepdims=True))
    return (e / e.sum(-1, keepdims=True)).astype(nd.float16), x.argmax(-1)


def inputs(tokens: int = 12, width: int = 256) -> tuple[nd.Array, nd.Array, nd.Array]:
    random = np.random.default_rng(0)
    packed = random.integers(0, 256, (tokens, width // 2), np.uint8)
    scale = random.uniform(0.5, 2, tokens).astype(np.float16)
    angles = np.outer(np.arange(1, tokens + 1), 1e4 ** -np.linspace(0, 1, width // 2))
    return nd.asarray(packed), nd.asarray(scale), nd.asarray(np.exp(1j * angles), nd.complex64)


if __name__ == "__main__":
    print(*llm_glue(*inputs()), sep="\n")
