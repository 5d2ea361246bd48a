"""Other vendors' devices, as test/Loader poses as them, and what is asked of NVIDIA's CUDA."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from loader import LOADER, UNDER_LOADER

FOLDER = Path(UNDER_LOADER["LD_LIBRARY_PATH"].split(os.pathsep)[0])
WITH_CUDA = {
    "ND_POSE": "cuda",
    "LD_LIBRARY_PATH": os.pathsep.join([str(FOLDER / "cuda"), UNDER_LOADER["LD_LIBRARY_PATH"]]),
}
# Those of one device go together, since each line compiles every kernel anew.
POSES = [
    "split-fma,tied-halves,varying-subgroups,two-heaps,compute-queue",
    "tied-floats,loose-subgroups",
    "no-f64,tied-floats,varying-subgroups,few-registers",
    "scattered-lanes,small-limits,portability",
]


def check(*options, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "ndopt.check", *options],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.stderr == ""
    return done.returncode, done.stdout


def test_check_reports_the_device_and_keeps_to_its_time():
    status, report = check("--seconds=0")
    assert status == 0
    for words in ("driver ", "target ", "GB/s", "0 passed, 0 failed, 14 not run"):
        assert words in report


def test_check_reports_a_missing_driver():
    status, report = check(VK_DRIVER_FILES=os.devnull, VK_ICD_FILENAMES=os.devnull)
    assert status == 1
    assert "no Vulkan driver" in report


def test_check_finds_wrong_answers(python):
    script = """
        import numpy as np
        from ndopt import check
        check._GROUPS = {"functions": lambda: list(check._functions())[:4]}
        exp, sin = nd.exp, nd.sin
        nd.exp, nd.log, nd.sin = lambda x: exp(x) * (1 + 2.0**-20), None, lambda x: sin(x) + 0
        print("status", check._main())
    """
    report = " ".join(python(script))
    assert "1 passed, 3 failed" in report
    assert "FAILED float32 exp(a): " in report
    assert "FAILED float32 log(a): TypeError" in report
    assert "(-0.0,) gave 0.0, not -0.0" in report
    assert report.endswith("status 1")


@pytest.mark.parametrize("pose", POSES)
def test_the_contract_holds(pose):
    status, report = check("--seconds=800", ND_POSE=pose, NDOPT_VALIDATE="1", **UNDER_LOADER)
    assert status == 0, report
    assert f" as {pose}\n" in report
    assert "not run" not in report


@pytest.mark.parametrize("pose", POSES)
def test_random_programs_agree_with_numpy(python, pose):
    first = 1000 + 10 * POSES.index(pose)
    script = f"""
        from fuzz.generator import generate
        print(*(generate(seed, 1 << 14).fault() for seed in range({first}, {first} + 10)))
    """
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "ND_POSE": pose, "NDOPT_VALIDATE": "1"}
    assert python(script, **settings, **UNDER_LOADER) == ["None"] * 10


@pytest.mark.parametrize("pose", POSES)
def test_a_module_for_the_default_target_runs(python, pose, tmp_path):
    script = f"""
        import numpy as np
        x = np.arange(3 * 1500, dtype=np.float32).reshape(3, -1) % 7
        f = nd.jit(lambda x: x / x.sum(1, keepdims=True), target="desktop")
        try:
            f.lower(nd.asarray(x)).save(r"{tmp_path}/f.ndm")
            print(np.array_equal(nd.load(r"{tmp_path}/f.ndm")(x), f.__wrapped__(x)))
        except RuntimeError as error:
            print("maxWorkgroupSize" in str(error), "refused")
    """
    expected = ["True", "refused"] if "small-limits" in pose else ["True"]
    assert python(script, ND_POSE=pose, **UNDER_LOADER) == expected


def test_a_driver_is_probed_once_for_all_processes(python, tmp_path):
    script = "nd.empty(1)\nprint(loader.pipelinesCreated() > 0)"
    assert python(LOADER, script, **UNDER_LOADER) == ["True"]
    assert python(LOADER, script, **UNDER_LOADER) == ["False"]
    assert python(LOADER, script, ND_POSE="split-fma", **UNDER_LOADER) == ["True"]
    for entry in (tmp_path / "cache" / "probes").rglob("*"):
        if entry.is_file():
            entry.write_bytes(entry.read_bytes()[:-1])
    assert python(LOADER, script, **UNDER_LOADER) == ["True"]


# Opens the device, and defines a wait for CUDA's library to be loaded.
OPEN = """
import time
nd.empty(1)
def wait_for_cuda():
    while "libcuda" not in open("/proc/self/maps").read():
        time.sleep(0.01)
"""


@pytest.mark.parametrize(
    ("variable", "expected"),
    [("ND_CUDA_SLOW", ["retained"]), ("ND_CUDA_EXCLUSIVE", [])],
)
def test_exit_waits_for_an_idle_cuda_context_that_locks_nobody_out(python, variable, expected):
    said = python(OPEN, "wait_for_cuda()", **WITH_CUDA, **{variable: "1"})
    assert said == ["started", "asked", *expected, "unloaded"]


@pytest.mark.parametrize("change", [{"NDOPT_KEEP_AWAKE": "0"}, {"ND_POSE": "split-fma"}])
def test_cuda_is_left_alone_if_unwanted_or_of_no_use(python, change):
    assert python(OPEN, "time.sleep(2)", **WITH_CUDA | change) == []


def test_cuda_owns_what_is_lent_except_while_our_work_uses_it(python):
    script = """
        def step(name, value):
            nd.evaluate(nd.asarray(value))
            nd.synchronize()
            print(name, flush=True)

        x, other = nd.arange(100), nd.arange(100)
        first = x.__dlpack__(stream=1)
        step("lent", 0)
        second = x[50:].__dlpack__(stream=1)
        step("again", other + 1)
        step("computed", x[:10] + 1)
        step("read", int(x[3]))
        del first
        step("held", 0)
        del second
        step("returned", x + 1)
    """
    said = python(script, NDOPT_KEEP_AWAKE="0", **WITH_CUDA)
    used = "from-cuda to-cuda"
    assert " ".join(word for word in said if word not in {"started", "retained"}).startswith(
        f"to-cuda lent again {used} computed {used} read held from-cuda returned"
    )


def test_a_forked_child_leaves_cuda_to_its_parent(python, tmp_path):
    script = f"""
        import os, sys, time, warnings
        warnings.simplefilter("ignore")
        log = open(r"{tmp_path}/log", "w+")
        terminal = os.dup(1)
        os.dup2(log.fileno(), 1)
        nd.empty(1)
        while "asked" not in open(log.name).read():
            time.sleep(0.01)
        os.dup2(terminal, 1)
        if os.fork() == 0:
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    """
    said = python(script, ND_CUDA_SLOW="1", **WITH_CUDA)
    assert (said.count("7"), said.count("unloaded")) == (1, 1)


def test_a_long_dispatch_gives_the_same_bits_in_parts(python):
    """Only f64 arithmetic is estimated high enough to be cut, yet quick enough here."""
    script = """
        import numpy as np
        x = np.arange(3001 * 2000.0).reshape(3001, -1)
        def chain(x):
            for _ in range(50):
                x = x * 0.75 + 1
            return x
        f = nd.jit(chain)
        y = f(nd.asarray(x))
        print(np.array_equal(np.asarray(y), chain(x)), loader.partsDispatched())
        f(nd.asarray(x[:1000]))
        print(nd.stats()["pipelines_created"], loader.partsDispatched())
    """
    assert python(LOADER, script, ND_POSE="two-heaps", **UNDER_LOADER) == ["True", "2", "2", "2"]
