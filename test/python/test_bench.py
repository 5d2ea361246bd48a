"""The benchmark's programs, checks and limits, at a small scale. Nothing here looks at a time."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import ndopt as nd

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from bench import checking, report, sweep_cases  # noqa: E402
from bench.contenders.ours import Ndopt  # noqa: E402
from bench.data import PERIOD, Input  # noqa: E402
from bench.worker import Worker, WorkerError  # noqa: E402
from bench.workloads import WORKLOADS  # noqa: E402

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


def test_the_device_and_the_host_repeat_a_block_alike():
    source = Input((5, PERIOD // 2), "float16", 10, 0)
    np.testing.assert_array_equal(np.asarray(Ndopt().upload(source)), source.whole())
    np.testing.assert_array_equal(source.band(1, 7, 9), source.whole()[:, 7:9])


@pytest.mark.parametrize("found", [[1, 2.1], [1, np.nan], [1, np.inf], [1], [[1, 2]]])
def test_wrong_answers_are_noticed(found):
    assert checking.relative_error(np.array(found), np.array([1.0, 2.0])) > 0.01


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
    options = "--scale 0.0078125 --only floor_f32 --cases 0 1 --peers --step-seconds 120"
    options += " --pause-seconds 0.01"
    environment = {**os.environ, "PYTHONPATH": str(Path(nd.__file__).parents[1])}
    command = [sys.executable, "-m", "bench", *options.split(), "--out", tmp_path]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert [len(results[name]) for name in ("rows", "sweep", "transfers", "compile")] == [
        2,
        2,
        3,
        6,
    ]
    assert (tmp_path / "results.md").read_text(encoding="utf-8") == report.markdown(results)

    assert len(results["bursts"][0]["burst_us"]) == 3
    assert "after 0.01 s idle" in report.markdown(results)

    ours = results["rows"]["floor_f32"]["contenders"]["ndopt"]
    assert (ours["temporary_bytes"], ours["kernels_for_new_size"]) == (0, 0)
    ours["correct"] = False
    assert report.faults(results) == ["floor_f32: wrong answer"]
    assert "| wrong |" in report.markdown(results)
