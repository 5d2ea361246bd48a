"""Unrolled loops: steps share their launch arithmetic, and keep their own lines and faults."""

import collections
import functools
import inspect
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from oracle import assert_same, ramp
from routes import prepare

import ndopt as nd

compiled_routes = pytest.mark.parametrize("route", ["jit", "saved"])


def line_of(function, offset):
    return f"{__file__}:{inspect.getsourcelines(function)[1] + offset}"


def relax(steps, u):
    u = u.copy()
    for _ in range(steps):
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) * 0.25
    return u


def eliminate(steps, a):
    """Each step has other sizes and offsets."""
    a = a.copy()
    for k in range(steps):
        a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :]
    return a


@compiled_routes
@pytest.mark.parametrize(("program", "dtype"), [(relax, np.float32), (eliminate, np.int32)])
def test_steps_agree_with_numpy(route, program, dtype, tmp_path):
    x = np.random.default_rng(0).integers(0, 100, (40, 44)).astype(dtype)
    function = prepare(route, functools.partial(program, 30), tmp_path, nd.asarray(x))
    assert_same(function(nd.asarray(x)), program(30, x))


@pytest.mark.parametrize("program", [relax, eliminate])
def test_more_steps_need_no_more_launchers(program):
    def count(steps):
        lowered = nd.jit(functools.partial(program, steps)).lower(nd.ones((40, 44), nd.float32))
        plan = lowered.ir("plan")
        return plan.count("nd.dispatch"), plan.count("nd.call_launcher")

    (dispatches, calls), (later_dispatches, later_calls) = count(10), count(30)
    assert later_dispatches == dispatches
    assert later_calls >= calls + 20


def test_a_repeated_step_adds_only_the_ops_that_touch_elements():
    def count(steps):
        traced = nd.jit(functools.partial(relax, steps)).lower(nd.ones((8, 8), nd.float32)).mlir
        return collections.Counter(re.findall(r"^ *(?:%\d+ = )?nd\.(\w+)", traced, re.MULTILINE))

    assert count(4) - count(3) == {"load": 1, "slice": 4, "add": 3, "mul": 1, "store": 1}


def equal_views(xp, x):
    y = x + 0
    first, second = y[1:], y[1:]
    assert first is not second
    before = first * 2
    y += 1
    second[::2] = -1
    y[1:][::2] *= 3
    return before, first * 2, y[1:] * 2, y


def equal_numbers(xp, x):
    return [x * number for number in (0.0, -0.0, 1, 1.0, True, 1 + 0j, complex(1, -0.0))]


def one_number_in_many_shapes(xp, x):
    return [view + 1 for view in (x, x[1:], x[:1], x[:1] + x, x.T, x.sum(0), x.astype("i1"))]


@pytest.mark.parametrize("program", [equal_views, equal_numbers, one_number_in_many_shapes])
def test_what_a_trace_remembers_does_not_show(program):
    jitted = nd.jit(functools.partial(program, nd))
    for shape in [(4, 3), (6, 5), (2, 1)]:
        x = ramp(*shape, dtype=np.int32)
        for got, want in zip(jitted(nd.asarray(x)), program(np, x), strict=True):
            assert_same(got, want)


@pytest.mark.parametrize("key", [1.0, slice(1.0, None), (0, 1.0), slice(..., None)])
def test_a_key_is_not_taken_for_an_equal_one(key):
    x = nd.ones((3, 3, 3))
    assert [x[1].shape, x[1:].shape, x[0, 1].shape] == [(3, 3), (2, 3, 3), (3,)]
    assert x[True].shape == (1, 3, 3, 3)
    with pytest.raises((IndexError, TypeError)):
        x[key]


def two_sums(x, y):
    first = x.sum(axis=1)
    second = y.sum(axis=1)
    return first, second


@compiled_routes
def test_calls_of_one_launcher_keep_their_lines_and_bytes(route, tmp_path):
    x, y = nd.ones((10, 20), nd.float32), nd.ones((30, 50), nd.float32)
    assert nd.jit(two_sums).lower(x, y).ir("plan").count("nd.call_launcher @launch0(") == 2
    function = prepare(route, two_sums, tmp_path, x, y)
    with nd.profile() as profile:
        function(x, y)
    first, second = (event for event in profile.events if event.kind == "kernel")
    assert (first.bytes, second.bytes) == (4 * 10 * 21, 4 * 30 * 51)
    assert line_of(two_sums, 1) in set(first.lines) - set(second.lines)
    assert line_of(two_sums, 2) in set(second.lines) - set(first.lines)


def two_gathers(x, i, j):
    first = x[i]
    second = x[j]
    return first, second


@compiled_routes
@pytest.mark.parametrize("rank", [1, 2])
@pytest.mark.parametrize(("i", "j", "line"), [(9, 0, 1), (0, 9, 2)])
def test_calls_of_one_launcher_keep_their_faults(route, rank, i, j, line, tmp_path):
    arguments = nd.asarray(ramp(3)), nd.full((4,) * rank, i), nd.full((5,) * rank, j)
    results = prepare(route, two_gathers, tmp_path, *arguments)(*arguments)
    with pytest.raises(IndexError) as caught:
        np.asarray(results[line - 1])
    assert str(caught.value).startswith(f"{line_of(two_gathers, line)}: index out of bounds: 9")


SHORT_OF_MEMORY = """
import functools, re, resource, sys
import numpy as np
import ndopt as nd
from test_long_programs import relax

x = np.ones((8, 8), np.float32)
u, short = nd.asarray(x), nd.jit(functools.partial(relax, 2))
np.asarray(short(u))
long = nd.jit(functools.partial(relax, 3000))
lowered = long.lower(u) if sys.argv[1] == "compiling" else None
with open("/proc/self/status") as status:
    used = int(re.search(r"VmData:\\s*(\\d+)", status.read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (int(sys.argv[2]) << 20), resource.RLIM_INFINITY))
try:
    print(lowered.dispatches if lowered else long.lower(u))
except MemoryError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_DATA, (resource.RLIM_INFINITY,) * 2)
assert np.array_equal(nd.jit(functools.partial(relax, 3))(u), relax(3, x))
"""


@pytest.mark.parametrize(
    ("stage", "megabytes"), [("tracing", 4), ("compiling", 4), ("compiling", 64)]
)
def test_running_out_of_memory_is_an_error(stage, megabytes):
    done = subprocess.run(
        [sys.executable, "-c", SHORT_OF_MEMORY, stage, str(megabytes)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "out of memory while compiling" in done.stdout
