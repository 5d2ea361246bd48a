"""`fori_loop`, `while_loop` and `cond`, against Python's own loops on NumPy's arrays."""

import collections
import dataclasses
import functools
import runpy
import signal

import numpy as np
import pytest
from checkout import ROOT
from doctests import run_examples
from fuzz.reference import ControlFlow
from oracle import assert_same, counting, ramp, sample
from routes import every_route, on_device, prepare

import ndopt as nd


class NumPy(ControlFlow):
    def __getattr__(self, name):
        return getattr(np, name)


def as_arrays(item):
    return [*map(as_arrays, item)] if isinstance(item, (tuple, list)) else np.asarray(item)


@pytest.fixture
def check(tmp_path):
    """Compares the results, and what became of the arguments, of each call of one function."""

    def compare(function, *calls, route="jit", rtol=0):
        subject = prepare(route, functools.partial(function, nd), tmp_path, *on_device(calls[0]))
        for arguments in calls:
            theirs = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
            ours = on_device(arguments)
            assert_same(subject(*ours), as_arrays(function(NumPy(), *theirs)), rtol)
            assert_same(ours, theirs)

    return compare


def test_a_reshaped_row_is_written_at_the_counter(check):
    def function(xp, x):
        def turn(i, y):
            y[:, i].reshape(2, -1, 5)[:, 1] += i
            return y

        return xp.fori_loop(0, 3, turn, x.copy())

    check(function, (sample((2, 3, 10)),), (sample((2, 4, 15)),))


@every_route
def test_counted_loop_serves_any_count_and_size(check, route):
    def function(xp, x, n):
        return xp.fori_loop(1, n, lambda i, y: y[::-1] * 2 + x * i, x)

    check(function, (sample(5), 4), (sample(1027), 7), (sample(3), 0), route=route)


@every_route
def test_loop_until_a_condition_on_data(check, route):
    def collatz(xp, x):
        def step(state):
            x, steps = state
            return xp.where(x == 1, 1, xp.where(x % 2 == 0, x // 2, 3 * x + 1)), steps + 1

        return xp.while_loop(lambda state: xp.any(state[0] != 1), step, (x, 0))

    check(collatz, (ramp(30) + 1,), (np.ones(2, "i4"),), route=route)


@every_route
def test_one_branch_runs(check, route):
    def function(xp, x, log):
        def note(y):
            log[0] += 1
            return y * 2, y.sum()

        return xp.cond(x[0] > 0, note, lambda y: (-y, y.max()), x)

    x = sample(7) + 3
    check(function, (x, ramp(2)), (-x, ramp(2)), route=route)


@every_route
def test_rows_are_read_and_written_by_the_counter(check, route):
    def function(xp, x, n):
        def step(i, out):
            out[i] = out[i - 1] * 2 + x[n - 1 - i] + x[:i].sum(axis=0, dtype=x.dtype)
            return out

        return xp.fori_loop(0, n, step, xp.zeros_like(x))

    check(function, (ramp(5, 3), 5), (ramp(9, 40), 8), route=route)


def test_the_counter_is_a_size(check):
    def function(xp, x):
        return xp.fori_loop(0, 4, lambda i, y: xp.roll(y, i) + xp.arange(i) @ y[:i], x)

    check(function, (ramp(5, dtype="i8"),))


def test_nested_loops_and_branches(check):
    def function(xp, x):
        def row(i, x):
            def column(j, x):
                x[i, j] += xp.cond((i + j) % 2 == 0, lambda: x[j, i], lambda: x[i].max())
                return x

            return xp.fori_loop(i, 4, column, x)

        y = xp.fori_loop(0, 4, row, x)
        y[0] = -1
        return y, x

    check(function, (ramp(4, 4),))


@pytest.mark.parametrize("size", [7, 300_001])
def test_a_row_is_overwritten_between_its_reductions(check, size):
    def function(xp, x):
        def step(i, state):
            a, b = state
            a += b.max()
            b -= a % 7 + a.min()
            return a + (a * b).sum(dtype=x.dtype), b

        return xp.fori_loop(0, 3, step, (x, x))

    check(function, (sample(size, "i4"),))


def test_chained_products_read_an_array_before_it_is_overwritten(check):
    def function(xp, q, k):
        q, k = xp.cumsum(q, axis=2), xp.cumsum(k, axis=1)
        xp.cond(q[0, 0, 0] < 9, lambda: None, lambda: None)
        scores = q @ k.mT
        doubled = k * 2
        return xp.exp(scores - scores.max(axis=-1, keepdims=True)) @ q, doubled

    check(function, (sample((40, 64, 8)), sample((40, 64, 8), seed=1)), rtol=1e-4)


def test_a_bound_may_come_from_the_device(check):
    def function(xp, x):
        return xp.fori_loop(x[0], xp.argmax(x), lambda i, total: total + x[i], 0)

    check(function, (np.int64([1, 5, 6, 9, 2]),), (np.int64([3, 0, 0]),))


def test_python_numbers_take_the_precision_of_arrays(check):
    def function(xp, x, u):
        def step(i, state):
            total, rate, k, y = state
            return total + x[k], rate / 2, k + 2, y + rate * 0.5**i + (u < i * 200)

        return xp.fori_loop(0, 3, step, (0, 1.0, 0, x))

    check(function, (sample(6), sample(6, "u1")))


def test_booleans_that_kernels_compute_count_as_pythons_do(check):
    def function(xp, x):
        def turn(i, y):
            a, b = i / 2 > 0.7, i / 2 > 1.2
            return y * 3 + ((a + b) + (True - a) - b + -a + (a & b))

        return xp.fori_loop(0, 5, turn, x)

    check(function, (ramp(3),))


def test_jaxs_hint_to_unroll_is_accepted():
    assert nd.fori_loop(0, 4, lambda i, total: total + i, 0, unroll=2) == 6


def test_arrays_from_outside_can_be_written(check):
    def function(xp, x):
        whole, part = x * 2, xp.zeros_like(x)
        before = whole + 1

        def step(i):
            whole[...] += part
            part[i] = whole[0]
            x[i] += before[i]
            return i + 1

        xp.while_loop(lambda i: (i < 4) & (whole[0] < 10), step, 0)
        return whole, part, before

    check(function, (ramp(5) + 1,), (ramp(5) + 3,))


def test_what_a_block_first_needs_serves_after_it(check):
    def function(xp, x, flag):
        y = x + 1
        inner = xp.cond(flag, lambda: y.T[1:].sum(axis=0) * 3, lambda: y.sum(axis=1))
        return inner, y.T[1:] * 3

    check(function, (sample((3, 4)), np.array(True)), (sample((5, 2)), np.array(False)))


def test_a_skipped_store_keeps_a_numpy_argument():
    def clear(x, flag):
        nd.cond(flag, lambda: x.fill(0), lambda: None)

    x = np.ones(5, "f4")
    nd.jit(clear)(x, nd.asarray(False))
    assert x.tolist() == [1] * 5


def test_each_turn_draws_afresh():
    def function(xp, rng):
        def step(i, rows):
            rows[i] = rng.random(3)
            return rows

        return xp.fori_loop(0, 4, step, xp.zeros((4, 3))), rng.random(2)

    ours, theirs = nd.random.default_rng(1), np.random.default_rng(1)
    compiled = nd.jit(functools.partial(function, nd))
    for subject in (compiled, compiled, functools.partial(function, nd)):
        assert_same(subject(ours), function(NumPy(), theirs))


@every_route
def test_a_turn_sorts_selects_and_scatters(check, route):
    def function(xp, x):
        def step(i, y):
            y = xp.sort(-y * 3 % 17)
            y[y[:2] % 5] = y[y > i].sum(dtype=y.dtype) % 11
            return y

        return xp.fori_loop(0, 3, step, x)

    check(function, (ramp(9),), (ramp(5000),), route=route)


def test_no_turn_no_error(check):
    def function(xp, x):
        return xp.fori_loop(0, len(x), lambda i, y: y + x[i], xp.zeros((), x.dtype))

    check(function, (sample(0),), (sample(3),))


def test_containers_are_carried():
    pair = collections.namedtuple("pair", "a b")

    @dataclasses.dataclass
    class Box:
        item: object

    def step(i, state):
        return {"q": Box(state["q"].item + 1), "p": pair(state["p"].a * 2, None)}

    result = nd.fori_loop(0, 3, step, {"p": pair(nd.ones(2), None), "q": Box(np.int8(1))})
    assert (result["p"].a.tolist(), result["p"].b, result["q"].item.item()) == ([8, 8], None, 4)


def test_a_plain_loop_sees_variables_as_they_are():
    def step(i, x):
        return x + addend

    for addend in (1, 5):
        assert nd.fori_loop(0, 2, step, nd.zeros(())).item() == 2 * addend


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: nd.fori_loop(0, 2, lambda i, y: y[1:], x), r"shape \(4,\) before .* \(3,\)"),
        (lambda x: nd.fori_loop(0, 2, lambda i, y: [y[0] / 2], [x]), r"value\[0\] is int32"),
        (lambda x: nd.fori_loop(0, 2, lambda i, y: y[0], (x, x)), "a tuple of 2 before"),
        (lambda x: nd.fori_loop(0, 2, lambda i, y: y, "x"), "arrays and numbers, not a str"),
        (lambda x: nd.fori_loop(0, x, lambda i, y: y, x), r"bound .* has shape \(4,\)"),
        (lambda x: nd.fori_loop(0, x[0] / 2, lambda i, y: y, x), "integer, not float64"),
        (lambda x: nd.fori_loop(0, 2, lambda i, y: y if i else -y, x), "cannot branch"),
        (lambda x: nd.fori_loop(0, 2, lambda i, y: y * len(y[:i]), x), "changes within a call"),
        (lambda x: nd.while_loop(lambda y: y > 0, nd.negative, x), r"condition .* shape \(4,\)"),
        (lambda x: nd.cond(x[0], lambda: x, lambda: x > 0), "int32 .* in one and bool"),
        (
            lambda x, kept=[]: [nd.cond(x[0], lambda: kept.append(-x), lambda: None), kept[0]],
            "outside it",
        ),
    ],
)
def test_mistakes_are_named(function, message):
    with pytest.raises(TypeError, match=message):
        nd.jit(function)(nd.asarray(ramp(4)))


def test_errors_in_later_turns():
    x, u = nd.asarray(ramp(4)), nd.zeros(2, nd.uint8)
    with pytest.raises(IndexError, match=r"test_loops.py:\d+: index 4"):
        nd.fori_loop(0, 5, lambda i, y: y + x[i], x)
    with pytest.raises(OverflowError, match="256 out of bounds for uint8"):
        nd.fori_loop(250, 260, lambda i, y: y + i, u)
    with pytest.raises(ZeroDivisionError):
        nd.fori_loop(0, 3, lambda i, y: y + 6 // (2 - i), x)
    with pytest.raises(ZeroDivisionError):
        nd.fori_loop(0, 3, lambda i, k: k % (2 - i), 5)


def test_a_fault_ends_a_loop_that_waits_and_is_reported_once():
    successors = nd.asarray([1, 2, 7])
    with pytest.raises(IndexError, match="bounds: 7"):
        nd.while_loop(lambda k: k >= 0, lambda k: successors[k], nd.asarray(0))
    nd.synchronize()


def test_a_fault_in_a_counted_loop_reaches_the_reader():
    successors = nd.asarray([*range(1, 200), 999])
    result = nd.fori_loop(0, 300, lambda i, k: successors[k], nd.asarray(0))
    with pytest.raises(IndexError, match="bounds: 999"):
        result.item()


def test_a_call_that_fails_late_is_not_repeated():
    @nd.jit
    def function(x, y):
        x += 1
        return nd.cond(x[0] > 0, lambda: x + y, lambda: x)

    x = nd.zeros(3)
    function(x, x * 0)
    with pytest.raises(ValueError, match="3 and 2"):
        function(x, nd.zeros(2))
    assert x.tolist() == [2, 2, 2]


def test_compile_time_and_memory_do_not_grow_with_the_turns():
    function = nd.jit(lambda x, n: nd.fori_loop(0, n, lambda i, y: y[::-1] + 1, x))
    x = nd.zeros(64, nd.float32)
    function(x, 2)
    with counting() as moved:
        result = function(x, 5000)
    assert (moved["traces"], moved["dispatches"], moved["bytes_to_host"]) == (0, 5001, 0)
    assert moved["bytes_in_use"] == 256
    assert result.tolist() == [5000] * 64
    assert function.lower(x, 10**6).dispatches == 10**6 + 1


def test_integers_on_the_host_need_no_wait():
    def step(state):
        return state[0] + 1, nd.cond(state[0] % 2 == 0, nd.negative, nd.square, state[1])

    x = nd.asarray([2])
    with counting() as moved:
        _, y = nd.while_loop(lambda state: state[0] < 3, step, (0, x))
    assert (moved["bytes_to_host"], y.item()) == (0, -4)


@pytest.mark.parametrize("is_partial", [False, True])
def test_carried_arrays_are_updated_in_place(is_partial):
    def step(i, y):
        y[i if is_partial else ...] += 1
        return y

    lowered = nd.jit(lambda x: nd.fori_loop(0, 3, step, x)).lower(nd.zeros((4, 5)))
    assert lowered.ir("kernels").count("nd.alloc") == 1
    assert lowered.dispatches == 4


@pytest.mark.parametrize(
    "endless",
    [
        lambda x: nd.while_loop(lambda y: True, lambda y: y, x),
        lambda x: nd.while_loop(lambda y: y[0] >= 0, nd.abs, x),
        lambda x: nd.fori_loop(0, 2**62, lambda i, y: nd.abs(y), x),
    ],
)
def test_a_signal_interrupts_an_endless_loop(endless):
    def interrupt(number, frame):
        # Not while it is still being traced.
        if frame.f_code is run.__code__:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    def run():
        function(x)

    function, x = nd.jit(endless), nd.ones(3)
    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            run()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert (x + 1).tolist() == [2, 2, 2]


def test_what_depends_on_data_is_not_counted_or_inlined(tmp_path):
    x = nd.ones(2)
    lowered = nd.jit(lambda x: nd.cond(x[0] > 0, nd.negative, nd.abs, x)).lower(x)
    with pytest.raises(ValueError, match="depend on its data"):
        lowered.dispatches  # noqa: B018
    lowered.save(tmp_path / "f.ndm")
    with pytest.raises(TypeError, match="cannot be called under jit"):
        nd.jit(nd.load(tmp_path / "f.ndm"))(x)


@pytest.mark.parametrize("function", [nd.fori_loop, nd.while_loop, nd.cond])
def test_docstring(function):
    run_examples(function.__doc__, {"nd": nd})


def test_kmeans_reaches_a_fixed_point():
    example = runpy.run_path(str(ROOT / "examples" / "kmeans.py"))
    points, start = example["inputs"]()
    centers, labels, moved, steps = map(np.asarray, example["kmeans"](points, start))
    points = np.asarray(points, "f8")
    assert not moved
    assert 2 < steps < 100
    distances = np.square(points[:, None] - centers).sum(axis=-1)
    np.testing.assert_allclose(distances[range(len(points)), labels], distances.min(1), rtol=1e-5)
    means = [points[labels == k].mean(axis=0) for k in range(len(centers))]
    np.testing.assert_allclose(centers, means, rtol=1e-5, atol=1e-5)


def test_conjugate_gradients_solve():
    example = runpy.run_path(str(ROOT / "examples" / "conjugate_gradient.py"))
    solve, (a, b) = example["solve"], example["inputs"]()
    x, steps = solve(a, b)
    assert 5 < steps < 30
    np.testing.assert_allclose(
        x, np.linalg.solve(*(np.asarray(y, "f8") for y in (a, b))), atol=1e-4
    )
    assert solve(a, b, most_steps=3)[1] == 3
