"""examples/decoder.py, with a tiny random model, against NumPy without a cache."""

import functools
import runpy

import numpy as np
import pytest
from checkout import ROOT
from oracle import counting

import ndopt as nd

DECODER = runpy.run_path(str(ROOT / "examples" / "decoder.py"))
VOCABULARY, HIDDEN, INNER, HEADS, KEY_HEADS, WIDTH = 50, 24, 40, 6, 2, 4
CONFIG = {
    "model_type": "llama",
    "hidden_act": "silu",
    "hidden_size": HIDDEN,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KEY_HEADS,
    "num_hidden_layers": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100,
}
LAYER = {
    "input_layernorm": (HIDDEN,),
    "self_attn.q_proj": (HIDDEN, HIDDEN),
    "self_attn.k_proj": (KEY_HEADS * WIDTH, HIDDEN),
    "self_attn.v_proj": (KEY_HEADS * WIDTH, HIDDEN),
    "self_attn.o_proj": (HIDDEN, HIDDEN),
    "post_attention_layernorm": (HIDDEN,),
    "mlp.gate_proj": (INNER, HIDDEN),
    "mlp.up_proj": (INNER, HIDDEN),
    "mlp.down_proj": (HIDDEN, INNER),
}
SHAPES = {f"model.layers.{k}.{name}": shape for k in (0, 1) for name, shape in LAYER.items()}
SHAPES |= {"model.embed_tokens": (VOCABULARY, HIDDEN), "lm_head": (VOCABULARY, HIDDEN)}
SHAPES |= {"model.norm": (HIDDEN,)}


def draw_tensors():
    """Multiples of 1/64, which either half holds exactly."""
    random = np.random.default_rng(0)
    return {
        f"{name}.weight": random.integers(*(-24, 25) if shape[1:] else (48, 81), shape) / 64
        for name, shape in SHAPES.items()
    }


TENSORS = draw_tensors()


def expected_logits(tokens):
    """After each token; a head and a position at a time, with rotations as complex products."""

    def linear(x, name):
        return x @ TENSORS[f"{name}.weight"].T

    def norm(x, name):
        return x / np.sqrt(np.mean(x**2, 1, keepdims=True) + 1e-5) * TENSORS[f"{name}.weight"]

    def turned(x):
        turns = np.exp(1j * np.arange(len(x))[:, None] / 100 ** (np.arange(2) / 2))
        return (x[:, :2] + 1j * x[:, 2:]) * turns

    x = TENSORS["model.embed_tokens.weight"][tokens]
    for layer in ("model.layers.0", "model.layers.1"):
        h, mixed = norm(x, f"{layer}.input_layernorm"), np.zeros((len(x), HEADS, WIDTH))
        q, k, v = (linear(h, f"{layer}.self_attn.{n}_proj").reshape(len(x), -1, 4) for n in "qkv")
        for t, head in np.ndindex(len(x), HEADS):
            shared = head * KEY_HEADS // HEADS
            scores = (turned(k[: t + 1, shared]) @ turned(q[:, head])[t].conj()).real / 2
            mixed[t, head] = np.exp(scores) @ v[: t + 1, shared] / np.exp(scores).sum()
        x = x + linear(mixed.reshape(x.shape), f"{layer}.self_attn.o_proj")
        h = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = linear(h, f"{layer}.mlp.gate_proj"), linear(h, f"{layer}.mlp.up_proj")
        x = x + linear(gate * (1 + np.tanh(gate / 2)) / 2 * up, f"{layer}.mlp.down_proj")
    return linear(norm(x, "model.norm"), "lm_head")


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 0.005), ("bfloat16", 0.04)])
def test_logits_with_a_cache_are_those_without(dtype, tolerance):
    tokens = np.array([3, 41, 7, 7, 20, 0, 49, 12])
    expected = expected_logits(tokens)
    model = DECODER["build"](CONFIG, TENSORS, getattr(nd, dtype), len(tokens))
    forward = nd.jit(functools.partial(DECODER["forward"], nd))
    for start, stop in [(0, 3), (3, 6), (6, 7), (7, 8)]:
        logits = forward(model, nd.asarray(tokens[start:stop]), start)
        assert logits.dtype == getattr(nd, dtype)
        error = np.abs(np.asarray(logits, float) - expected[stop - 1]).max()
        assert error < tolerance * np.abs(expected).max()


def test_generating_is_greedy_and_traces_twice():
    prompt, model = [3, 41, 7], DECODER["build"](CONFIG, TENSORS, nd.float16, 8)
    with counting() as moved:
        tokens = list(DECODER["generate"](model, prompt))
    assert tokens == expected_logits(prompt + tokens[:-1])[2:].argmax(1).tolist()
    assert (len(tokens), moved["traces"]) == (6, 2)


def test_another_kind_of_model_is_refused():
    with pytest.raises(ValueError, match="needs a Llama"):
        DECODER["build"](CONFIG | {"attention_bias": True}, TENSORS, nd.float16, 8)
