"""Operations outside `jit` are recorded and fused, and nothing but the counters shows it."""

import copy
import inspect
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from doctests import run_examples
from fuzz.plain import running
from oracle import assert_same, counting, ramp, sample

import ndopt as nd
from ndopt._tracing import deferral

LARGE = (512, deferral.LARGE // 512)


@pytest.fixture(autouse=True)
def deferred():
    with running("deferred"):
        yield


@pytest.fixture
def fused(deferred):
    """Arrays of any size are treated as large ones are."""
    with running("fused"):
        yield


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def softmax(xp, x):
    e = xp.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def plans(profile):
    return [event.name for event in profile.events if event.note == "to a plan"]


# What is fused.


@pytest.mark.parametrize(
    "function", [lambda xp, x: 0.5 * x * (1 + xp.tanh(x + 0.04 * x * x)), softmax]
)
def test_a_large_expression_is_one_kernel_and_stores_only_its_result(function):
    host = noise(*LARGE)
    x = nd.asarray(host)
    with counting() as moved:
        y = function(nd, x)
    assert (moved["dispatches"], moved["bytes_in_use"]) == (1, host.nbytes)
    assert_same(y, function(np, host), rtol=1e-5)


VIEWS = {
    "transposed": lambda t: t.T,
    "reversed": lambda t: t[::-1, None],
    "margins": lambda t: t[1:, 2:-1],
    "steps": lambda t: t[::2, -2::-3],
    "column": lambda t: t[:, 1],
    "reshaped": lambda t: t.reshape(3, 1, -1),
    "parts": lambda t: (t * 1j).imag.T - (t + 1j).real.T,
}
STORED_VIEWS = {
    "far row": lambda t: t[7],
    "diagonal": lambda t: t.diagonal(),
    "bits": lambda t: t.view("i2"),
    "across rows": lambda t: t.reshape(-1)[3:20],
}


@pytest.mark.parametrize("name", VIEWS | STORED_VIEWS)
def test_views_of_intermediates(name, fused):
    view = (VIEWS | STORED_VIEWS)[name]
    for shape in [(9, 8), (12, 14)]:
        host = sample(shape)
        x = nd.asarray(host)
        with counting() as moved:
            y = view(x * 3) + 1
        assert_same(y, view(host * 3) + 1)
        assert moved["dispatches"] == (1 if name in VIEWS else 2)


def test_work_that_nobody_can_see_never_runs():
    x = nd.asarray(ramp(5))
    with counting() as moved:
        for _ in range(1000):
            y = x * 2
            y += 1
        del y
    assert moved["dispatches"] == 0


def test_evaluate_queues_work_and_a_jitted_call_needs_no_help():
    x, double = nd.asarray(ramp(5)), nd.jit(lambda x: x * 2)
    for queue, count in [(lambda y: None, 0), (lambda y: nd.evaluate(1, {"y": [y[1:]]}), 1)]:
        with counting() as moved:
            queue(x + 1)
        assert moved["dispatches"] == count
    with counting() as moved:
        double(x + 1)
    assert moved["dispatches"] == 2


def test_the_example_of_evaluate():
    run_examples(nd.evaluate.__doc__, {"nd": nd})


def test_a_profile_names_the_lines_that_were_fused(fused):
    x = nd.asarray(sample((4, 40)))
    with nd.profile() as profile:
        y = softmax(nd, x)
    (kernel,) = [event for event in profile.events if event.kind == "kernel"]
    first = inspect.getsourcelines(softmax)[1]
    assert kernel.lines == (f"{__file__}:{first + 1}", f"{__file__}:{first + 2}")
    assert (kernel.note, kernel.bytes) == ("max, __sub__, exp, sum, ...", 2 * y.nbytes)


# What is compiled.


def oscillate(x, v, steps):
    for step in range(steps):
        v = v - 0.01 * x
        x = x + (0.01 + step * 1e-6) * v
    return x, v


def oscillate_in_place(x, v, steps):
    for _ in range(steps):
        v -= 0.01 * x
        x += 0.01 * v
        x[1:-1] = (x[2:] + x[:-2] + x[1:-1] * 98) * 0.01
    return x, v


@pytest.mark.parametrize(("loop", "most_per_step"), [(oscillate, 0.2), (oscillate_in_place, 5)])
def test_a_loop_is_compiled_once_whatever_its_length_and_sizes(loop, most_per_step):
    def run(size, steps):
        host = [noise(size), noise(size)[::-1].copy()]
        found = loop(*map(nd.asarray, host), steps)
        assert_same(found, loop(*host, steps))

    run(50, 300)
    with counting() as moved, nd.profile() as profile:
        run(70, 2000)
    assert plans(profile) == []
    assert moved["dispatches"] <= most_per_step * 2000


def test_a_body_that_is_longer_than_the_record_is_cut_at_the_same_places():
    def run(x, turns):
        for k in [*np.random.default_rng(1).integers(0, 3, 300)] * turns:
            x = x + 3 if k == 0 else x ^ 5 if k == 1 else -x
        return x

    x = nd.asarray(ramp(4))
    nd.evaluate(x + 3, x ^ 5, -x)
    with nd.profile() as profile:
        y = run(x, 40)
    assert 0 < len(plans(profile)) <= 4
    assert_same(y, run(ramp(4), 40))


def test_a_view_that_moves_and_shrinks_is_compiled_once(fused):
    def eliminate(a, steps):
        for k in steps:
            a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :] + k

    host = ramp(12, 12)
    a = nd.asarray(host)
    eliminate(a, range(2))
    with nd.profile() as profile:
        eliminate(a, range(2, 10))
    assert plans(profile) == []
    eliminate(host, range(10))
    assert_same(a, host)


def test_small_code_that_runs_once_uses_only_the_kernels_of_single_operations():
    def chain(x, order):
        for k in order:
            x = [x + 3, x * x, x ^ 5][k]
        return x

    x = nd.asarray(ramp(9))
    for k in range(3):
        nd.evaluate(chain(x, [k]))
    order = np.random.default_rng(0).integers(0, 3, 700)
    with nd.profile() as profile:
        y = chain(x, order)
    assert [event for event in profile.events if event.kind == "compilation"] == []
    assert_same(y, chain(ramp(9), order))


# The same bits.


@pytest.mark.parametrize("shape", [(7, 300), LARGE])
def test_bits_depend_neither_on_how_often_code_has_run_nor_on_what_came_before(shape):
    # Still deferred in the first turn, and in memory after that.
    x = nd.asarray(noise(*shape)) * 3
    results = []
    for _ in range(40 if shape != LARGE else 4):
        named = x * x
        results.append([named.sum(-1), softmax(nd, x), nd.sqrt(abs(x) / 3 + 1) * x - x])
        for _ in range(len(results) * 67 % 250):
            results[-1][-1] *= 1
    assert len({b"".join(np.asarray(y).tobytes() for y in turn) for turn in results}) == 1


# Writes.


WRITES = {
    "in place": lambda x: x.__iadd__(1),
    "through a view": lambda x: x[::-1].T[1:].fill(5),
    "out": lambda x: nd.negative(x, out=x),
    "from the host": lambda x: x.__setitem__(..., np.ones((3, 4), "i4")),
    "scatter": lambda x: x.__setitem__(nd.asarray([2, 0]), 9),
    "mask": lambda x: x.__setitem__(x > 4, 9),
    "jit": nd.jit(lambda x: x.fill(8)),
    "captured": lambda x: nd.jit(lambda: x.fill(8))(),
    "thread": lambda x: ThreadPoolExecutor(1).submit(x.fill, 8).result(),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_source_may_change_after_an_operation_is_recorded(write, is_stored, fused):
    def run():
        x = nd.asarray(ramp(3, 4)) + 1
        nd.evaluate(x if is_stored else None)
        before = x[1:] * 2
        write(x)
        return [np.asarray(y) for y in (x[1:] * 2, before, x)]

    after, before, x = run()
    np.testing.assert_array_equal(before, (ramp(3, 4)[1:] + 1) * 2)
    np.testing.assert_array_equal(after, x[1:] * 2)
    with running("at once"):
        np.testing.assert_array_equal(x, run()[-1])


def test_a_numpy_operand_may_change_after_the_operation():
    host = ramp(4)
    y = (nd.asarray(host) + 1) * host
    host[:] = 0
    assert y.tolist() == [0, 2, 6, 12]


def test_a_saved_module_reads_writes_and_captures_deferred_arrays(tmp_path):
    def function(x):
        x += offset

    offset = nd.asarray(ramp(3)) * 10
    nd.jit(function).lower(nd.empty(3, nd.int32)).save(tmp_path / "f.ndm")
    x = nd.asarray(ramp(3)) + 1
    before = -x
    nd.load(tmp_path / "f.ndm")(x)
    assert (before.tolist(), x.tolist()) == ([-1, -2, -3], [1, 12, 23])


@pytest.mark.parametrize(
    "read",
    [np.from_dlpack, np.asarray, copy.copy, lambda x: pickle.loads(pickle.dumps(x)), nd.jit(abs)],
)
def test_every_way_out_sees_earlier_writes_and_no_later_ones(read):
    x = nd.asarray(ramp(4)) * 2
    x[1:] += 1
    found = read(x)
    x += 100
    assert found.tolist() == [0, 3, 5, 7]


# Errors.


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda x: x + x[1:], ValueError),
        (lambda x: x.__iadd__(x[1:]), ValueError),
        (lambda x: x + 300, OverflowError),
        (lambda x: x ** (-1), ValueError),
        (lambda x: x.__iadd__(0.5), TypeError),
        (lambda x: nd.broadcast_to(x, 4).__iadd__(1), ValueError),
        (lambda x: nd.full(-1, 2), ValueError),
    ],
)
def test_a_mistake_is_raised_by_its_own_line_and_loses_no_work(mistake, error):
    x = nd.asarray(ramp(4, dtype="i1"))
    # These leave programs that the mistakes then find.
    nd.evaluate(x + x, x + 3, x**5, nd.full(2, 2), (+x).__iadd__(x))
    x += 1
    y = x * 2
    with pytest.raises(error):
        mistake(y)
    y += x
    assert (x.tolist(), y.tolist()) == ([1, 2, 3, 4], [3, 6, 9, 12])


@pytest.mark.parametrize("index", [1, 7])
def test_a_late_fault_spoils_only_what_depends_on_it(index, fused):
    x = nd.asarray(ramp(3))
    picked = x[nd.asarray([0, index, 2])]
    shared = x * 2
    dependent, independent = shared + picked, shared + 1
    del shared
    x += 1
    assert (independent.tolist(), x.tolist()) == ([1, 3, 5], [1, 2, 3])
    if index == 1:
        assert dependent.tolist() == [0, 3, 6]
        return
    with pytest.raises(IndexError, match="7 for an axis with size 3"):
        nd.synchronize()
    with pytest.raises(IndexError, match=r"test_deferral\.py:\d+: index out of bounds: 7"):
        dependent.tolist()


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_work_that_is_interrupted_is_done_exactly_once(error, fused, monkeypatch):
    def interrupt(*_):
        monkeypatch.undo()
        raise error

    x = nd.asarray(ramp(4, dtype="u2"))
    x[1:] += 1
    x += (x * 2) ^ 1 if error is MemoryError else (x * 2) | 1
    monkeypatch.setattr(deferral.Recipe, "apply", interrupt)
    if error is KeyboardInterrupt:
        with pytest.raises(KeyboardInterrupt):
            nd.evaluate(x)
    assert x.tolist() == [1, 7, 10, 13]
    assert deferral.Recipe.apply is not interrupt


# Threads.


def test_threads_share_deferred_arrays():
    total, weights, lock = nd.zeros(8, nd.int32), nd.asarray(ramp(8)) * 2, threading.Lock()

    def work(n):
        nonlocal total
        own = weights + n
        for step in range(150):
            own = own * 3 - weights
            with lock:
                total += weights
            if step % 50 == n:
                nd.synchronize()
        return own

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(work, range(6)))
    finally:
        sys.setswitchinterval(interval)
    for n, own in enumerate(found):
        expected = ramp(8) * 2 + n
        for _ in range(150):
            expected = expected * 3 - ramp(8) * 2
        assert_same(own, expected)
    assert_same(total, ramp(8) * 2 * 900)


def test_a_thread_waits_for_work_that_another_is_queueing(fused, monkeypatch):
    apply, is_tracing, seen = deferral.Recipe.apply, threading.Event(), []

    def slowly(*arguments):
        is_tracing.set()
        reader.join(0.05)
        return apply(*arguments)

    y = (nd.asarray(ramp(3, dtype="u8")) << 2) | 1
    reader = threading.Thread(target=lambda: is_tracing.wait(60) and seen.append(y.tolist()))
    monkeypatch.setattr(deferral.Recipe, "apply", slowly)
    reader.start()
    nd.evaluate(y)
    reader.join()
    assert seen == [[1, 5, 9]]


# Memory, and the variable.


def test_memory_stays_bounded_and_running_out_of_it_loses_nothing(python):
    script = """
        import numpy as np
        MIB = 1 << 20
        chunk = np.ones(MIB, np.float32)
        total = nd.zeros(MIB, nd.float32)
        for _ in range(100):
            total = total + nd.asarray(chunk) * 2
        print(total[0], nd.stats()["peak_bytes_in_use"] <= 32 * MIB)

        parts = [nd.asarray(chunk) for _ in range(20)]
        for k in range(20):
            parts[k] = parts[k] * 2
        print(parts[0][0], nd.stats()["peak_bytes_in_use"] <= 112 * MIB)

        parts += [parts[0] * k for k in range(20)]
        total += 1
        try:
            nd.synchronize()
        except MemoryError:
            del parts[:-2]
            print(parts[-1][0], total[0])
    """
    found = python(script, NDOPT_MEMORY_LIMIT=str(144 << 20))
    assert found == ["200.0", "True", "2.0", "True", "38.0", "201.0"]


def test_the_record_stays_short():
    x = nd.asarray(ramp(4))
    number = float(np.pi) + 1
    references = sys.getrefcount(number)
    for _ in range(10_000):
        x = x + (x > number)
    assert sys.getrefcount(number) - references < 300
    assert x.tolist() == [0, 1, 2, 3]


def test_a_variable_turns_deferral_off(python, monkeypatch):
    script = "nd.asarray([1]) + 1; print(nd.stats()['dispatches'])"
    assert [python(script, NDOPT_DEFER=setting) for setting in "01"] == [["1"], ["0"]]
    with monkeypatch.context() as patch:
        patch.setenv("NDOPT_DEFER", "no")
        with pytest.raises(ValueError, match="NDOPT_DEFER must be 0 or 1, but is 'no'"):
            deferral.configure()
