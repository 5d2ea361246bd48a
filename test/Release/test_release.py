"""What release 0.1 offered to Python still works. Nothing in Inputs/0.1 is ever edited."""

import hashlib
import inspect
import re
import subprocess
import sys
from inspect import Parameter
from pathlib import Path

import numpy as np
import pytest
from checkout import ROOT

import ndopt as nd

RELEASE = Path(__file__).parent / "Inputs" / "0.1"
DIGESTS = dict(line.split()[::-1] for line in (RELEASE / "files.sha256").read_text().splitlines())
WIDER_KINDS = {kind: {kind} for kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)} | {
    kind: {kind, Parameter.POSITIONAL_OR_KEYWORD}
    for kind in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
}


def released(name):
    """Only the files that have changed since the release have a copy."""
    return RELEASE / name if (RELEASE / name).exists() else ROOT / name


def test_examples_and_frozen_files_are_the_releases_own():
    changed = [
        name
        for name, digest in DIGESTS.items()
        if hashlib.sha256(released(name).read_bytes()).hexdigest() != digest
    ]
    assert not changed, f"before changing an example, copy it to the same path under {RELEASE}"


def test_the_dask_example():
    # test_workloads.py runs the others, which have not changed, against NumPy.
    assert [path.name for path in RELEASE.glob("examples/*.py")] == ["dask_cluster.py"]
    command = [sys.executable, released("examples/dask_cluster.py")]
    assert subprocess.check_output(command, text=True, timeout=300).startswith("1000 norms match")


def test_a_module_loads():
    energy = nd.load(released("test/Execution/Inputs/frozen/v1.ndm"), entry="energy")
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    assert np.array_equal(energy(x[::-1]), (x * x).sum(axis=1)[::-1])


def read_names(path):
    """Each listed name, with the text of its parameters or None."""
    found = {}
    for line in path.read_text().splitlines():
        call = re.fullmatch(r"(.*?\w)\((?!\)[.[])(.*)\)", line)
        found[call[1] if call else line] = call and call[2]
    return found


def parse_parameters(text):
    return dict(inspect.signature(eval(f"lambda {text}: None")).parameters)


def takes_the_same_calls(old, new):
    """Parameters may be added, and gain a name or a default. None may move or change its own."""
    unmatched = parse_parameters(new)
    today = list(unmatched.values())
    for position, before in enumerate(parse_parameters(old).values()):
        if before.kind in (before.KEYWORD_ONLY, before.VAR_KEYWORD):
            after = unmatched.get(before.name)
        else:
            after = today[position] if position < len(today) else None
        if after is None or after.kind not in WIDER_KINDS[before.kind]:
            return False
        if before.kind == before.POSITIONAL_OR_KEYWORD and after.name != before.name:
            return False
        if before.default is not before.empty and after.default != before.default:
            return False
        unmatched.pop(after.name)
    return all(
        added.default is not added.empty or added.kind in (added.VAR_POSITIONAL, added.VAR_KEYWORD)
        for added in unmatched.values()
    )


def test_every_name_takes_the_calls_that_it_took():
    # test_public_names.py holds today's list to the package.
    old = read_names(RELEASE / "public_names.txt")
    new = read_names(ROOT / "test" / "python" / "public_names.txt")
    assert old.keys() - new.keys() == set()
    broken = {
        name: f"({text}) became ({new[name]})"
        for name, text in old.items()
        if text not in (None, new[name]) and not takes_the_same_calls(text, new[name])
    }
    assert broken == {}


@pytest.mark.parametrize(
    "new",
    ["x, /", "x, /, out=None, axis=0", "x, /, axis=1", "x, /, *, axis=0", "x, /, axis=0, *, k"],
)
def test_a_broken_signature_is_noticed(new):
    assert not takes_the_same_calls("x, /, axis=0", new)
