"""The benchmark's programs, checks and limits, at a small scale. Nothing here looks at a time."""

import json
import os
import subprocess
import sys
import time
import types
from pathlib import Path

import numpy as np
import pytest
from checkout import ROOT

import ndopt as nd
from bench import checking, product_sweep, program_cases, program_sweep, report, sweep_cases
from bench.catalogue import PROGRAMS, ROWS
from bench.contenders.ours import Ndopt
from bench.data import PERIOD, Input
from bench.products import PRODUCTS
from bench.worker import Worker, WorkerError
from bench.workloads import WORKLOADS

SIDE = 128


@pytest.mark.parametrize("row", WORKLOADS)
def test_rows_are_right_and_fused(row, monkeypatch):
    # Small bands, so that they are placed as they are at full size.
    monkeypatch.setattr(checking, "BAND_ELEMENTS", 2000)
    library, workload = Ndopt(), WORKLOADS[row]
    function = library.compile(workload, SIDE)
    inputs = [library.upload(source) for source in workload.inputs(SIDE)]
    result = function(*inputs)
    for band in checking.expected_bands(row, SIDE):
        found = library.download(result, band.rows)
        assert checking.relative_error(found, band.values) <= workload.tolerance
    if row not in ("sum_all", "sum_columns"):
        program = function.lower(*inputs)
        assert program.dispatches == 1
        assert program.remarks == []


@pytest.mark.parametrize("row", [*PRODUCTS, *PROGRAMS])
def test_products_and_programs_are_right(row, monkeypatch):
    monkeypatch.setattr(checking, "BAND_ELEMENTS", 4000)
    library, workload = Ndopt(), ROWS[row]
    result = library.compile(workload, SIDE)(*map(library.upload, workload.inputs(SIDE)))
    for band in checking.expected_bands(row, SIDE):
        assert band.error(library.download(result, band.rows)) <= workload.tolerance


@pytest.mark.parametrize(
    ("found", "is_right"), [([0], True), ([2], True), ([1], False), ([3], False), ([0, 0], False)]
)
def test_an_argmin_may_choose_among_near_ties(found, is_right):
    band = checking.Band(None, np.array([[-1, 0, -1 + 1e-9]]), are_scores=True)
    assert (band.error(np.array(found)) < 1e-6) == is_right


@pytest.mark.parametrize("number", range(12))
def test_random_products_match_their_description(number):
    case = product_sweep.draw_case(0, number, 1 / 128)
    sources = iter(case.inputs())
    described = eval(str(case), {"empty": lambda _: next(sources).whole(float)})
    assert described.shape == (case.rows, case.columns)
    np.testing.assert_allclose(case.expected(case.rows - 1, np.arange(case.columns)), described[-1])


def test_the_device_and_the_host_repeat_a_block_alike():
    source = Input((5, PERIOD // 2), "float16", 10, 0)
    np.testing.assert_array_equal(np.asarray(Ndopt().upload(source)), source.whole())
    np.testing.assert_array_equal(source.band(1, 7, 9), source.whole()[:, 7:9])


@pytest.mark.parametrize("found", [[1, 2.1], [1, np.nan], [1, np.inf], [1], [[1, 2]]])
def test_wrong_answers_are_noticed(found):
    assert checking.relative_error(np.array(found), np.array([1.0, 2.0])) > 0.01


def test_a_wrong_distribution_is_noticed():
    first, second = np.random.default_rng(0).normal(size=(2, 100_000))
    assert checking.distance_of_samples(first, second) < 4
    assert checking.distance_of_samples(first * 1.1, second) > 4


@pytest.mark.parametrize("number", range(60))
def test_sweep_cases_match_their_description(number):
    case = sweep_cases.draw_case(0, number, 1 / 128)
    sources = iter(x.source for x in case.operands)
    described = eval(str(case), {"empty": lambda *_: next(sources).whole()})
    assert described.shape == case.shape
    np.testing.assert_array_equal(case.expected(0, described.size), described.ravel())
    for x in case.operands:
        addresses = np.arange(x.source.size).reshape(x.source.shape) * x.source.block.itemsize
        assert x.touched_bytes() == 32 * np.unique(x.view(addresses) // 32).size


@pytest.mark.parametrize("number", range(12))
def test_random_programs_match_numpy(number):
    case = program_cases.draw_case(0, number, 1 / 64)
    windows = np.lib.stride_tricks.sliding_window_view
    names = types.SimpleNamespace(**vars(np), sliding_window_view=windows)
    # NumPy sums halves as halves along some axes.
    wide = [x.whole("f4" if x.dtype.endswith("float16") else None) for x in case.inputs]
    expected = case.function()(names, *wide)
    assert expected.shape == case.shape
    library = Ndopt()
    found = np.asarray(library.compile_portable(case.function())(*map(library.upload, case.inputs)))
    assert program_sweep.agrees(found, expected)
    assert not program_sweep.agrees(found, 2 * expected + 1)


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [((1, 1, 2), True), ((1, 2, 2), False), ((1, 2), False), ((1, 2, 3), None)],
)
def test_a_program_is_judged_unless_all_three_libraries_differ(answers, verdict):
    names = ["ndopt", "jax", "torch.compile"]
    records = {n: {"sample": np.full(4, float(x))} for n, x in zip(names, answers, strict=False)}
    program_sweep.judge(records)
    assert records["ndopt"].get("correct") is verdict


def test_the_parts_of_random_programs_stand_alone():
    windows = np.lib.stride_tricks.sliding_window_view
    names = types.SimpleNamespace(**vars(np), sliding_window_view=windows)
    cases = [program_cases.draw_case(0, number, 1 / 128) for number in range(12)]
    parts = [(case, part) for case in cases for part in case.parts()]
    assert len(parts) > 12
    for case, part in parts:
        assert len(part.steps) < len(case.steps)
        assert part.function()(names, *(x.whole() for x in part.inputs)).shape == part.shape


def test_a_worker_outlives_errors_crashes_and_hangs():
    with Worker(seconds=60) as worker:
        with pytest.raises(WorkerError, match="ValueError"):
            worker.call(int, "one")
        with pytest.raises(WorkerError, match="died with status 3"):
            worker.call(os._exit, 3)
        with pytest.raises(WorkerError, match="no answer"):
            worker.call(time.sleep, 60, seconds=0.01)
        assert worker.call(int, "1") == 1


def test_one_command_writes_every_section(tmp_path):
    options = "--scale 0.0078125 --only floor_f32 matmul_f32 normal --cases 0 1 --peers"
    options += " --step-seconds 120 --pause-seconds 0.01"
    environment = {**os.environ, "PYTHONPATH": str(Path(nd.__file__).parents[1])}
    command = [sys.executable, "-m", "bench", *options.split(), "--out", tmp_path]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    results = json.loads((tmp_path / "results.json").read_bytes())
    counts = {
        "rows": 2,
        "products": 1,
        "programs": 1,
        "sweep": 2,
        "product_sweep": 2,
        "program_sweep": 2,
        "transfers": 3,
        "compile": 6,
    }
    assert {name: len(results[name]) for name in counts} == counts
    assert (tmp_path / "results.md").read_text(encoding="utf-8") == report.markdown(results)

    assert len(results["bursts"][0]["burst_us"]) == 3
    assert "after 0.01 s idle" in report.markdown(results)

    for case, us in zip(results["product_sweep"], (2, 8), strict=True):
        case["contenders"]["ndopt"]["us"] = us
        case["contenders"]["torch"] = {"us": 2, "correct": True}
    assert "of 2 random f32 products | 50% | 85% |" in report.markdown(results)

    ours = results["rows"]["floor_f32"]["contenders"]["ndopt"]
    assert (ours["temporary_bytes"], ours["kernels_for_new_size"]) == (0, 0)
    ours["correct"] = False
    assert report.faults(results) == ["floor_f32: wrong answer"]
    assert "| wrong |" in report.markdown(results)
