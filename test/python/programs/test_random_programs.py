"""A seeded sample of random whole programs. fuzz/campaign.py runs many more."""

import dataclasses

import pytest
from fuzz.aliasing import generate_aliasing
from fuzz.call_generator import generate_calls
from fuzz.formulas import generate_formulas
from fuzz.generator import generate
from fuzz.program import Line, Program

import ndopt as nd


def generate_plain(seed):
    return generate(seed).without_jit()


COUNTS = {
    generate: 100,
    generate_formulas: 30,
    generate_calls: 40,
    generate_plain: 10,
    generate_aliasing: 10,
}


@pytest.mark.parametrize(
    ("write", "seed"), [(write, seed) for write, count in COUNTS.items() for seed in range(count)]
)
def test_agrees_with_numpy(write, seed):
    program = write(seed)
    if program.fault():
        program = program.shrunk()
        pytest.fail(f"{program.fault()}\n{program.source()}")


def test_a_wrong_answer_is_found_and_shrunk(monkeypatch):
    steps = {"v1": "xp.add(v0, v0)", "v2": "xp.negative(v1)", "v3": "v2[::-1]"}
    setup = (Line("v0", "xp.asarray(data(1, (40,), xp.int32))"),)
    program = Program(setup, tuple(Line(*step) for step in steps.items()), ("v3",), {})
    assert program.fault() is None
    monkeypatch.setattr(nd, "negative", nd.positive)
    assert dataclasses.replace(program, route="eager").fault().startswith("value: v3")
    shrunk = program.shrunk()
    assert [line.expression for line in shrunk.body] == ["xp.negative(v1)"]
    assert shrunk.setup == (Line("v1", "xp.asarray(data(1, (3,), xp.int32))"),)


@pytest.mark.parametrize(
    ("name", "wrong", "resize", "sort"),
    [
        ("negative", lambda x: 0 - x, None, "value"),
        ("exp", lambda x, exp=nd.exp: exp(x) * (1 + 2.0**-20), None, "value"),
        ("argmax", lambda x, argmax=nd.argmax: argmax(nd.pad(x, (0, 1))), (40, 0), "accepted"),
    ],
)
def test_signs_of_zeros_last_places_and_refusals_are_compared(
    monkeypatch, name, wrong, resize, sort
):
    setup = (Line("v0", "xp.asarray(data(2, (40,), xp.float32))"),)
    program = Program(setup, (Line("v1", f"xp.{name}(v0)"),), ("v1",), {}, "jit", resize)
    assert program.fault() is None
    monkeypatch.setattr(nd, name, wrong)
    assert program.fault().startswith(sort)
