"""A seeded sample of random whole programs. fuzz/campaign.py runs many more."""

import dataclasses

import pytest
from fuzz.generator import generate
from fuzz.program import Line, Program

import ndopt as nd


@pytest.mark.parametrize("seed", range(100))
def test_agrees_with_numpy(seed):
    program = generate(seed)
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
