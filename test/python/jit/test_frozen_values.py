"""What a trace freezes stays frozen, with one warning if that was probably not meant."""

import random
import types
import warnings

import numpy as np
import pytest
from oracle import assert_same, ramp

import ndopt as nd

SCALE = 2


def scaled(x):
    return x * SCALE


def warnings_of(function, calls=3):
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = [function(ramp(3)).tolist() for _ in range(calls)]
    assert results == results[:1] * calls
    assert all(warning.filename == __file__ for warning in caught)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("function", [scaled, lambda x: sum([scaled(x) for _ in "a"])])
def test_a_rebound_global(function, monkeypatch):
    jitted = nd.jit(function)
    assert warnings_of(jitted) == []
    monkeypatch.setitem(globals(), "SCALE", 3)
    (message,) = warnings_of(jitted)
    assert message.startswith("SCALE has been rebound")
    assert_same(jitted(ramp(3)), ramp(3) * 2)


def test_a_rebound_closure_variable_attribute_or_entry():
    class Model:
        def __call__(self, x):
            return x * self.w

    gain, model, options, table = 1.5, Model(), types.SimpleNamespace(shift=1), {"bias": 1}
    model.w = nd.ones(3)
    jitted = nd.jit(lambda x: model(x) * gain + options.shift + table["bias"])
    assert warnings_of(jitted) == []
    gain = float("1.5")
    model.w *= 2
    assert warnings_of(jitted) == []
    gain, model.w, options.shift, table["bias"] = 2.5, nd.zeros(3), 2, 2
    names = [message.split()[0] for message in warnings_of(jitted)]
    assert sorted(names) == ["gain", "options.shift", "self.w", "table['bias']"]


def test_a_variable_that_the_function_assigns_is_meant_to_change():
    traces = 0

    @nd.jit
    def function(x):
        nonlocal traces
        traces += 1
        return x + 1

    function(ramp(3))
    function(ramp(3, 3))
    assert (warnings_of(function), traces) == ([], 2)


GENERATOR = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda x: x + np.random.rand(3), "np.random"),
        (lambda x: x + GENERATOR.normal(size=3), "np.random generator GENERATOR"),
        (lambda x: x + np.random.default_rng().random(), "np.random.default_rng()"),
        (lambda x: x + random.random(), "Python's random"),
    ],
)
def test_a_random_draw(function, name):
    (message,) = warnings_of(nd.jit(function))
    assert name in message


def test_a_seeded_generator_of_its_own_is_the_same_at_each_call_anyway():
    assert warnings_of(nd.jit(lambda x: x + np.random.default_rng(1).random(3))) == []


def test_a_class_attribute_and_a_variable_of_a_method_in_a_loop():
    class Settings:
        gain = 2

    class Layer:
        def forward(self, x):
            self.rate = rate
            return x * rate * Settings.gain

    def function(x):
        for layer in layers:
            x = layer.forward(x)
        return x

    rate, layers, jitted = 1, [Layer()], nd.jit(function)
    assert warnings_of(jitted) == []
    rate, Settings.gain = 2, 3
    assert sorted(text.split()[0] for text in warnings_of(jitted)) == ["Settings.gain", "rate"]


def test_what_reaches_a_helper_is_followed():
    class Layer:
        def forward(self, x, generator):
            return x * rate + generator.random()

    def run(layer, x, generator):
        return layer.forward(x, generator)

    rate, layer, options = 1, Layer(), {"generator": np.random.default_rng(0)}
    jitted = nd.jit(lambda x: run(layer, x, options.get("generator")))
    (message,) = warnings_of(jitted)
    assert "np.random generator options" in message
    rate = 2
    assert [text.split()[0] for text in warnings_of(jitted)] == ["rate"]
