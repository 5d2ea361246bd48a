import inspect
import json
import re
import threading

import numpy as np
import pytest
from oracle import counting, ramp, sample

import ndopt as nd


def normalize(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * 1.0625


def lines_of(function, *offsets):
    return tuple(f"{__file__}:{inspect.getsourcelines(function)[1] + k}" for k in offsets)


def of_kind(profile, kind):
    return [event for event in profile.events if event.kind == kind]


def test_kernels_transfers_compilations_and_traces():
    function, host = nd.jit(normalize), sample((64, 100))
    with counting() as moved, nd.profile() as profile:
        x = nd.asarray(host)
        results = [function(x) for _ in range(3)]
        np.asarray(results[0][:2])
    kernels = of_kind(profile, "kernel")
    assert len(kernels) == moved["dispatches"] == 3
    for kernel in kernels:
        assert (kernel.bytes, kernel.note) == (2 * host.nbytes, "normalize")
        assert kernel.name.startswith("reduce_")
        assert set(lines_of(normalize, 1, 2)) <= set(kernel.lines)
        assert kernel.seconds > 0
    transfers = [(event.name, event.bytes) for event in of_kind(profile, "transfer")]
    assert transfers == [
        ("to device", moved["bytes_to_device"]),
        ("to host", moved["bytes_to_host"]),
    ]
    assert [event.bytes for event in of_kind(profile, "transfer")] == [host.nbytes, 800]
    assert [(e.name, e.note) for e in of_kind(profile, "trace")] == [("normalize", "first call")]
    assert moved["traces"] == 1
    assert {"to a plan", "by the driver"} <= {e.note for e in of_kind(profile, "compilation")}
    starts = [event.start for event in profile.events]
    assert starts == sorted(starts)
    assert starts[0] >= 0


def test_a_plain_operation_names_its_caller_and_counts_only_the_elements_that_it_uses():
    def column(x):
        return x[:, 0] + 1

    x = nd.ones((500, 500), nd.float32)
    with nd.profile() as profile:
        nd.evaluate(column(x))
    (kernel,) = of_kind(profile, "kernel")
    assert (kernel.lines, kernel.bytes, kernel.note) == (lines_of(column, 1), 4000, "__add__")


def test_the_passes_of_one_kernel_count_its_bytes_once():
    x = nd.ones(1 << 21, nd.int32)
    with nd.profile() as profile:
        nd.evaluate(x.max())
    kernels = of_kind(profile, "kernel")
    assert len(kernels) > 1
    assert sum(kernel.bytes for kernel in kernels) == x.nbytes + 4


RETRACES = [
    (lambda x, y: -x, (ramp(3), 0), (sample(3), 0), r"x is float32\[\?\], not int32\[\?\]"),
    (lambda x, y: -x, (ramp(3, 3), 0), (ramp(3, 3).T, 0), r"x is int32\[\?, \?\] with strides"),
    (lambda x, y: x * y, (ramp(3), 1), (ramp(3), 1.0), "y is of type float, not of type int"),
    (lambda x, y: x * y[0], (ramp(3), [1]), (ramp(3), [1, 2]), "y is a list of 2, not a list of 1"),
    (lambda x, y: -x, (ramp(3), True), (ramp(3), None), "y is None, not True"),
    (lambda x, y: x / len(x), (ramp(3), 0), (ramp(4), 0), r"x has shape \(4,\), .*py:\d+ depends"),
    (lambda x, y: x.sum(y), (ramp(3, 3), 0), (ramp(3, 3), 1), r"y is 1, not 0, and .*py:\d+ looks"),
    (lambda x, y: x if y > 0 else -x, (ramp(3), 1), (ramp(3), -1), "number is False, not True"),
    (lambda x, y: x[1:] + y, (ramp(4), ramp(3)), (ramp(2), ramp(3)), "sizes broadcast"),
]


@pytest.mark.parametrize(("function", "first", "second", "reason"), RETRACES)
def test_each_retrace_has_its_reason(function, first, second, reason):
    jitted = nd.jit(function)
    jitted(*first)
    with nd.profile() as profile:
        jitted(*first)
        jitted(*second)
    (trace,) = of_kind(profile, "trace")
    assert re.search(reason, trace.note)


def test_a_retrace_names_the_attribute():
    class Holder:
        mode = "a"

    function, holder = nd.jit(lambda self: len(self.mode)), Holder()
    with nd.profile() as profile:
        function(holder)
        holder.mode = "ab"
        function(holder)
    assert [e.note for e in of_kind(profile, "trace")] == [
        "first call",
        "self.mode is 'ab', not 'a'",
    ]


def test_the_table_has_the_worst_first_and_the_file_is_trace_events(tmp_path):
    with nd.profile() as profile:
        for _ in range(2):
            nd.jit(normalize)(sample((5, 9)))
    header, *rows = str(profile).splitlines()
    assert header.split() == "time/us count bytes GB/s kind name source note".split()  # noqa: SIM905
    times = [float(row.split()[0]) for row in rows]
    assert times == sorted(times, reverse=True)
    assert sum(int(row.split()[1]) for row in rows) == len(profile.events)

    profile.save(tmp_path / "trace.json")
    records = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [record for record in records if record["ph"] == "X"]
    assert [(s["cat"], s["name"]) for s in spans] == [(e.kind, e.name) for e in profile.events]
    assert all(span.keys() >= {"ts", "dur", "pid", "tid"} for span in spans)
    assert all(span["args"]["GB/s"] > 0 for span in spans if span["cat"] == "kernel")
    with pytest.raises(OSError, match="absent"):
        profile.save(tmp_path / "absent" / "trace.json")


def test_profiles_nest_see_every_thread_and_end():
    x = nd.ones(3)
    with nd.profile() as outer:
        for _ in range(300):
            x += 1
        with nd.profile() as inner:
            thread = threading.Thread(target=lambda: nd.evaluate(nd.negative(x)))
            thread.start()
            thread.join()
        with pytest.raises(RuntimeError, match="after the end"):
            str(outer)
    nd.evaluate(nd.negative(x))
    assert [len(of_kind(profile, "kernel")) for profile in (outer, inner)] == [301, 1]


def test_a_size_that_is_computed_on_demand_belongs_to_the_users_line():
    def blank(x):
        return nd.zeros_like(x[1:])

    x = nd.ones(9)
    with nd.profile() as profile:
        nd.jit(blank)(x)
    (kernel,) = of_kind(profile, "kernel")
    assert {line.rpartition(":")[0] for line in kernel.lines} == {__file__}
