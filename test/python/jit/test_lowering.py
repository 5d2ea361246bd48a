"""Inspecting, saving and loading programs."""

import os
import subprocess

import numpy as np
import pytest
from checkout import TOOLS
from oracle import assert_same, counting, ramp, sample

import ndopt as nd


def reload(function, *arguments, folder, **options):
    nd.jit(function, **options).lower(*arguments).save(folder / "p.ndm")
    return nd.load(folder / "p.ndm")


def test_each_stage_can_be_seen_and_nothing_runs():
    def function(x):
        x += 1

    x = nd.zeros(9)
    with counting() as moved:
        program = nd.jit(function).lower(x)
        assert program.dispatches == 1
    assert moved["dispatches"] == 0
    assert "nd.add" in program.mlir
    marks = {
        "kernels": "nd.kernel",
        "plan": "nd.dispatch",
        "gpu": "gpu.func",
        "spirv": "spirv.func",
    }
    for stage, mark in marks.items():
        assert mark in program.ir(stage)
    assert {binary[:4] for binary in program.spirv.values()} == {b"\x03\x02\x23\x07"}
    with pytest.raises(ValueError, match="the stages are"):
        program.ir("llvm")


def test_remarks_name_the_python_line():
    def function(x):
        return x - x.sum(0) - x.sum(1)[:, None]

    remarks = nd.jit(function).lower(sample((4, 5))).remarks
    assert remarks
    assert all(f"{__file__}:{function.__code__.co_firstlineno + 1}: " in text for text in remarks)


def test_a_saved_program_takes_any_size_and_number(tmp_path):
    weights = nd.asarray(np.float32([1, 2]))

    def function(x, gain, n):
        x[0] = 0
        return (x[:n, :2] * weights * (gain + 1) / np.float32(2)).mean(0), x.T

    loaded = reload(function, sample((3, 4)), 0.5, 2, folder=tmp_path)
    expected, x = sample((6, 3)), nd.asarray(sample((6, 3)))
    results = loaded(x, 2.0, 4)
    expected[0] = 0
    assert_same(results, ((expected[:4, :2] * np.float32([1.5, 3])).mean(0), expected.T))
    assert_same(x, expected)
    with pytest.raises(TypeError, match="takes 3 arguments"):
        loaded(x)


def test_a_result_that_is_returned_twice_is_saved_twice(tmp_path):
    loaded = reload(lambda x: [x + 1] * 2, ramp(3), folder=tmp_path)
    assert_same(loaded(ramp(3)), [ramp(3) + 1] * 2)


def test_a_loaded_program_takes_any_layout(tmp_path):
    loaded = reload(lambda x: x + 1, ramp(2, 2), folder=tmp_path)
    assert_same(loaded(nd.asarray(ramp(3, 4)).T), ramp(3, 4).T + 1)
    assert_same(loaded(ramp(3, 4)[::-1]), ramp(3, 4)[::-1] + 1)


def test_ndrun_runs_a_saved_program_and_its_text(tmp_path):
    program = nd.jit(lambda x: x[::-1] * 2).lower(ramp(3))
    program.save(tmp_path / "p.ndm")
    (tmp_path / "p.mlir").write_text(program.mlir)
    np.save(tmp_path / "x.npy", ramp(8))
    for name in ("p.ndm", "p.mlir"):
        command = [TOOLS.resolve() / "ndrun", name, "x.npy", "-o", "y.npy"]
        subprocess.run(command, cwd=tmp_path, check=True)
        assert np.array_equal(np.load(tmp_path / "y.npy"), ramp(8)[::-1] * 2)


def test_a_program_that_read_a_shape_refuses_others(tmp_path):
    loaded = reload(lambda x: x[1:] * len(x), ramp(4), folder=tmp_path)
    assert_same(loaded(ramp(4)), ramp(4)[1:] * 4)
    with pytest.raises(ValueError, match=r"must have shape \(4,\)"):
        loaded(ramp(5))


def test_what_a_module_cannot_hold_is_refused(tmp_path):
    def function(x, axis):
        return x.sum(axis)

    with pytest.raises(TypeError, match="declare it static"):
        reload(function, ramp(2, 3), 1, folder=tmp_path)
    state = nd.zeros(3)
    with pytest.raises(TypeError, match="captured array"):
        reload(lambda x: nd.add(state, x, out=state), ramp(3), folder=tmp_path)
    assert not list(tmp_path.iterdir())
    loaded = reload(function, ramp(2, 3), 1, folder=tmp_path, static_argnums=1)
    assert_same(loaded(ramp(4, 2)), ramp(4, 2).sum(1))


def test_bad_files(tmp_path):
    with pytest.raises(FileNotFoundError):
        nd.load(tmp_path / "absent.ndm")
    with pytest.raises(OSError, match="absent"):
        reload(lambda x: -x, ramp(3), folder=tmp_path / "absent")
    reload(lambda x: -x, ramp(3), folder=tmp_path)
    os.truncate(tmp_path / "p.ndm", 100)
    with pytest.raises(ValueError, match=r"damaged|truncated"):
        nd.load(tmp_path / "p.ndm")


def test_many_terms_of_few_arrays_are_one_kernel():
    def function(x, y):
        terms = [(x + k) * y for k in range(128)]
        while len(terms) > 1:
            terms = [a + b for a, b in zip(terms[::2], terms[1::2], strict=True)]
        return terms[0]

    x, y = ramp(9), ramp(9)[::-1].copy()
    assert nd.jit(function).lower(x, y).dispatches == 1
    assert_same(nd.jit(function)(x, y), function(x, y))
