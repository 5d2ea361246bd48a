"""Continues a text with SmolLM2-135M, or another language model of Llama's form.

pip install huggingface_hub safetensors "tokenizers>=1"
python examples/decoder.py "The capital of France is" --tokens 50
"""

import argparse
import functools
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ndopt as nd


class Layer(NamedTuple):
    attention_gain: Any
    query: Any
    key: Any
    value: Any
    output: Any
    mlp_gain: Any
    gate: Any
    up: Any
    down: Any
    # The cache, of shape (key heads, positions, width of a head).
    keys: Any
    values: Any


class Model(NamedTuple):
    embedding: Any
    layers: Sequence[Layer]
    gain: Any
    unembedding: Any
    # The cosines and the sines, of shape (2, positions, half the width of a head).
    rotation: Any
    epsilon: float


# The model. `xp` is ndopt, or any other namespace of arrays.


def normalize(xp: Any, x: Any, gain: Any, epsilon: float) -> Any:
    wide = x.astype(xp.float32)
    return (wide / xp.sqrt((wide * wide).mean(-1, keepdims=True) + epsilon)).astype(x.dtype) * gain


def rotate(xp: Any, x: Any, rotation: Any) -> Any:
    half, cos, sin = x.shape[-1] // 2, rotation[0], rotation[1]
    a, b = x[..., :half], x[..., half:]
    return xp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)


def attend(xp: Any, layer: Layer, x: Any, rotation: Any, start: int) -> Any:
    (groups, _, width), count = layer.keys.shape, len(x)
    stop = start + count

    def heads(weight: Any) -> Any:
        """Of shape (key heads, heads that share each, tokens, width)."""
        return (x @ weight.T).reshape(count, groups, -1, width).transpose(1, 2, 0, 3)

    layer.keys[:, start:stop] = rotate(xp, heads(layer.key), rotation)[:, 0]
    layer.values[:, start:stop] = heads(layer.value)[:, 0]
    queries = rotate(xp, heads(layer.query), rotation) * width**-0.5
    scores = (queries @ layer.keys[:, None, :stop].swapaxes(-1, -2)).astype(xp.float32)
    if count > 1:
        scores = xp.where(xp.arange(stop) <= xp.arange(count)[:, None] + start, scores, -xp.inf)
    weights = xp.exp(scores - scores.max(-1, keepdims=True))
    weights = (weights / weights.sum(-1, keepdims=True)).astype(x.dtype)
    mixed = weights @ layer.values[:, None, :stop]
    return mixed.transpose(2, 0, 1, 3).reshape(count, -1) @ layer.output.T


def forward(xp: Any, model: Model, tokens: Any, start: int) -> Any:
    """Adds tokens to the cache from position `start` on, and gives the logits of the next."""
    x, rotation = model.embedding[tokens], model.rotation[:, start : start + len(tokens)]
    for layer in model.layers:
        h = normalize(xp, x, layer.attention_gain, model.epsilon)
        x = x + attend(xp, layer, h, rotation, start)
        h = normalize(xp, x, layer.mlp_gain, model.epsilon)
        gate = h @ layer.gate.T
        x = x + (gate / (1 + xp.exp(-gate)) * (h @ layer.up.T)) @ layer.down.T
    return model.unembedding @ normalize(xp, x[-1], model.gain, model.epsilon)


@nd.jit
def next_token(model: Model, tokens: nd.Array, start: int) -> Any:
    """`start` is a run-time argument, so this is traced for the prompt and then once more."""
    return forward(nd, model, tokens, start).argmax(keepdims=True)


def generate(model: Model, prompt: Sequence[int]) -> Iterator[int]:
    """The likeliest token each time, until the cache is full."""
    tokens, start = nd.asarray(prompt), 0
    while start + len(tokens) <= model.rotation.shape[1]:
        tokens, start = next_token(model, tokens, start), start + len(tokens)
        yield tokens.item()


# Loading it from the files of Hugging Face's Transformers.

_WEIGHTS = (
    *("input_layernorm", *(f"self_attn.{name}_proj" for name in "qkvo")),
    *("post_attention_layernorm", *(f"mlp.{name}_proj" for name in ("gate", "up", "down"))),
)


def build(config: Mapping[str, Any], tensors: Mapping[str, Any], dtype: Any, length: int) -> Model:
    """Uploads the weights, and makes a cache for `length` tokens."""
    unsupported = ("attention_bias", "mlp_bias", "rope_scaling", "rope_interleaved")
    is_llama = (config.get("model_type"), config.get("hidden_act")) == ("llama", "silu")
    if not is_llama or "rope_theta" not in config or any(map(config.get, unsupported)):
        raise ValueError(f"needs a Llama with rope_theta, and without {', '.join(unsupported)}")

    @functools.cache
    def weight(name: str) -> nd.Array:
        return nd.asarray(tensors[f"{name}.weight"], dtype)

    width = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    cache = (config["num_key_value_heads"], length, width)
    angles = np.outer(np.arange(length), config["rope_theta"] ** (-np.arange(0, width, 2) / width))
    layers = [
        Layer._make(
            [weight(f"model.layers.{k}.{name}") for name in _WEIGHTS]
            + [nd.empty(cache, dtype), nd.empty(cache, dtype)]
        )
        for k in range(config["num_hidden_layers"])
    ]
    return Model(
        weight("model.embed_tokens"),
        layers,
        weight("model.norm"),
        weight("model.embed_tokens" if config.get("tie_word_embeddings") else "lm_head"),
        nd.asarray(np.stack([np.cos(angles), np.sin(angles)]), dtype),
        config["rms_norm_eps"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("prompt", nargs="?", default="The capital of France is")
    add("--model", default="HuggingFaceTB/SmolLM2-135M", help="a folder, or a name on the hub")
    add("--dtype", choices=["bfloat16", "float16"], default="bfloat16")
    add("--tokens", type=int, default=100, help="the most to generate")
    options = parser.parse_args()
    dtype = getattr(nd, options.dtype)

    import ml_dtypes  # noqa: F401  It lets safetensors read bfloat16.
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    def find(name: str) -> str:
        if Path(options.model).is_dir():
            return str(Path(options.model, name).resolve(strict=True))
        from huggingface_hub import hf_hub_download

        return str(hf_hub_download(options.model, name))

    config = json.loads(Path(find("config.json")).read_bytes())
    tokenizer = Tokenizer.from_file(find("tokenizer.json")).compile()
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or options.tokens < 1:
        parser.error("needs a prompt, and at least one token to generate")
    length = len(prompt) + options.tokens - 1
    model = build(config, load_file(find("model.safetensors")), dtype, length)

    tokens, times = [], []
    for token in generate(model, prompt):
        tokens.append(token)
        times.append(time.perf_counter())
        if token in np.ravel(config.get("eos_token_id")):
            break
    print(tokenizer.decode(prompt + tokens))
    # The first two calls compile.
    if len(times) > 2:
        print(f"{(len(times) - 2) / (times[-1] - times[1]):.1f} tokens a second")


if __name__ == "__main__":
    main()
