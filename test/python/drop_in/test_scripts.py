"""`python -m ndopt script.py`."""

import subprocess
import sys
from pathlib import Path

import pytest
from checkout import ROOT

SCRIPT = Path(__file__).with_name("Inputs") / "plain_numpy.py"


def python(*arguments):
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@pytest.fixture(scope="module")
def ours():
    return python("-m", "ndopt", "--profile", SCRIPT, "--", "--profile", "x")


def test_a_script_prints_what_it_does_under_numpy(ours):
    theirs = python(SCRIPT, "--", "--profile", "x")
    assert theirs.returncode == ours.returncode == 3, ours.stderr
    ours, theirs = (
        [line for line in run.stdout.splitlines() if not line.startswith("where:")]
        for run in (ours, theirs)
    )
    assert ours == theirs


def test_what_a_device_can_hold_is_there(ours):
    places = dict(line.split()[1:] for line in ours.stdout.splitlines() if "where:" in line)
    assert places == {
        **dict.fromkeys(["made", "helper", "listed", "window", "drawn"], "ndopt"),
        **dict.fromkeys(["names", "days", "records"], "numpy"),
        "library": "True",
    }


def test_the_profile_has_kernels_and_what_fell_back(ours):
    report, _, fallbacks = ours.stderr.partition("Fell back to the host:\n")
    assert " s in kernels" in report
    assert report.count("HostFallbackWarning") == 4
    counts = {line.split()[-1]: int(line.split()[2]) for line in fallbacks.splitlines()}
    assert counts == {
        "numpy.gcd": 2,
        "numpy.random.shuffle": 1,
        "numpy.ndarray.astype": 2,
        "numpy.ndarray.__mul__": 1,
    }


def test_errors_are_the_scripts_own(tmp_path):
    script = tmp_path / "wrong.py"
    assert "cannot read the file" in python("-m", "ndopt", script).stderr
    script.write_text("import numpy as np\nnp.nonsense\n")
    done = python("-m", "ndopt", script)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1] == f'  File "{script}", line 2, in <module>'
    assert "module 'numpy' has no attribute 'nonsense'" in done.stderr


def test_the_example_gives_numpys_answer():
    example = ROOT / "examples" / "heat.py"
    for command in ([example], ["-m", "ndopt", example]):
        assert python(*command, "16", "3").stdout.startswith("1.562500 degrees")
