import collections
import gc
import math
import weakref

import numpy as np
import pytest
from oracle import Judge, agree, assert_same, counting, ramp, sample

import ndopt as nd


class Counted(Judge):
    """Also counts how often the function is traced."""

    def __init__(self, function, **options):
        self.traces = 0

        def counted(xp, *arguments):
            self.traces += xp is nd
            return function(xp, *arguments)

        super().__init__(counted, modes=["jit"], **options)


def test_library_functions_hold_for_any_size():
    def function(xp, x):
        y = (x - x.mean(-1, keepdims=True)).reshape(-1) + xp.ones_like(x).ravel()
        return xp.convolve(xp.roll(y, 3), x[0]), xp.tile(x, 2), xp.tril(x), xp.pad(x, 1, "edge")

    judge = Counted(function, rtol=1e-5)
    for shape in [(3, 4), (7, 2), (2, 9)]:
        judge(sample(shape))
    assert judge.traces == 1


def test_reading_a_shape_traces_again_but_compiles_nothing():
    judge = Counted(
        lambda xp, x: x[: len(x) // 2] / x.size + xp.arange(x.shape[0] // 2, dtype="f4")
    )
    judge(sample(1000))
    with counting() as moved:
        for size in (1016, 2000, 1000):
            judge(sample(size))
    assert judge.traces == 3
    assert moved["kernels_compiled"] == moved["pipelines_created"] == 0


def test_broadcasting_follows_each_call():
    judge = Judge(lambda xp, x, y: x[1:] + y)
    for n, m in [(5, 4), (2, 4), (5, 1), (5, 3), (2, 1), (1, 0), (2, 0), (5, 4)]:
        judge(ramp(n), ramp(m), raises=ValueError if (n, m) == (5, 3) else ())


def test_assignment_to_an_intermediate_checks_shapes_at_each_call():
    def function(xp, x, y):
        z = x + 1
        z[...] = y[1:]
        w = x * 2
        w += y[1:]
        return z, w

    judge = Judge(function)
    for n, m in [(4, 5), (4, 2), (4, 4), (3, 4)]:
        judge(ramp(n), ramp(m), raises=ValueError if (n, m) == (4, 4) else ())


def test_an_unused_index_is_still_checked():
    judge = Judge(lambda xp, x: (x[5], x + 1)[1])
    judge(ramp(7))
    judge(ramp(3), raises=IndexError)


def test_layouts_of_arguments():
    double = nd.jit(lambda x: x * 2)
    x = ramp(6, 6)
    for view in [lambda x: x, lambda x: x.T, lambda x: x[::-2, 1:], lambda x: x[:1]]:
        assert_same(double(view(nd.asarray(x))), view(x) * 2)
    assert_same(double(nd.broadcast_to(nd.asarray(x[0]), (3, 6))), np.tile(x[0] * 2, (3, 1)))


def test_arguments_may_alias():
    def function(a, b):
        before = b + 0
        a += b
        return before, b + 0

    jitted = nd.jit(function)
    for views in [lambda x: (x, x), lambda x: (x[1:], x[:-1]), lambda x: (x[:20], x[20:])]:
        expected, x = ramp(40), nd.asarray(ramp(40))
        assert_same(jitted(*views(x)), function(*views(expected)))
        assert_same(x, expected)


def test_arithmetic_on_numbers_is_pythons():
    def function(xp, x, rate, n):
        assert isinstance(rate, float)
        return x * (1 - rate**n) / np.sqrt(np.float32(2) * n) + n // 2, rate * 2

    judge = Counted(function)
    for rate, n in [(0.9, 3), (0.5, 10), (0.1, 1)]:
        judge(sample(5), rate, n)
    assert judge.traces == 1


def test_errors_and_types_of_numbers_follow_each_call():
    judge = Judge(lambda xp, x, a, b: x * a**b)
    for a, b in [(2, 2), (2, -1), (0, -1), (3, 2)]:
        judge(ramp(3), a, b, raises=ZeroDivisionError if a == 0 else ())


def test_a_branch_on_a_number_traces_once_for_each_way():
    judge = Counted(lambda xp, x, gain: x * gain if gain > 0 else -x)
    for gain in (1.5, 2.5, -1.0, 3.5, -2.0):
        judge(sample(5), gain)
    assert judge.traces == 2


def test_numbers_as_counts_axes_and_sizes():
    def function(xp, x, n, axis, scale):
        for _ in range(n):
            x = x + xp.ones((n, 1), "i4")[0]
        return x.sum(axis) * math.sqrt(scale), [0] * n

    judge = Judge(function)
    for arguments in [(2, 0, 4.0), (1, 1, 0.0), (2, 0, -0.0)]:
        judge(ramp(2, 3), *arguments)
    judge(ramp(2, 3), 2, 2, 1.0, raises=np.exceptions.AxisError)


def test_static_arguments():
    @nd.jit(static_argnames="shift")
    def function(x, shift, mode="add"):
        assert type(shift[0]) in (int, float)
        return x + shift[0] if mode == "add" else x - shift[0]

    x = ramp(3)
    assert_same(function(x, (1,)), x + 1)
    assert_same(function(x, shift=(1.0,)), x + 1.0)
    assert_same(function(x, (2,), "sub"), x - 2)
    with pytest.raises(TypeError, match="declared static"):
        function(x, x)
    with pytest.raises(TypeError, match="hashable"):
        function(x, (1,), {1})
    with pytest.raises(ValueError, match="no argument 'other'"):
        nd.jit(lambda x: x, static_argnames="other")


def test_nested_arguments_and_results():
    Pair = collections.namedtuple("Pair", "low high")

    @nd.jit
    def function(tree, *, pair):
        total = tree["a"][0] + pair.high
        return {"same": tree["a"][0], "pair": Pair(total, total), "rest": [None, "text", pair.low]}

    x = nd.asarray(ramp(3))
    for low in (1, 2):
        result = function({"a": [x]}, pair=Pair(low, x))
        assert result["same"] is x
        assert result["pair"].low is result["pair"].high
        assert_same(result["pair"].low, ramp(3) * 2)
        assert result["rest"] == [None, "text", low]


def test_captured_arrays_are_live_and_constants_are_fresh():
    state, table = nd.zeros(3, nd.int32), ramp(3)

    @nd.jit
    def step(x):
        state[1:] += x[1:]
        fresh = nd.asarray(table)
        fresh += state * 2
        return fresh

    x = nd.ones(3, nd.int32)
    assert_same(step(x), np.int32([0, 3, 4]))
    state[0] = 5
    assert_same(step(x), np.int32([10, 5, 6]))
    with pytest.raises(TypeError, match="pass an array"):
        nd.jit(lambda x: np.add(x, 1, out=table))(x)


def test_functions_and_methods_nest_into_one_dispatch():
    class Layer:
        bias = 2

        @nd.jit
        def apply(self, x):
            return inner(x) + self.bias

    inner = nd.jit(lambda x: x * x)
    with counting() as moved:
        assert_same(Layer().apply(nd.asarray(ramp(5))), ramp(5) ** 2 + 2)
    assert moved["dispatches"] == 1


@pytest.mark.parametrize("use", [bool, float, np.asarray, lambda x: x.item(), range])
def test_looking_at_traced_elements_says_what_to_do(use):
    with pytest.raises(TypeError, match=r"nd\.where, or return the array"):
        nd.jit(lambda x: use(x.sum()))(nd.arange(3))
    captured = nd.asarray(3)
    with pytest.raises(TypeError, match=r"nd\.where, or return the array"):
        nd.jit(lambda: use(captured))()


def test_a_tracer_cannot_outlive_its_trace():
    kept = []
    nd.jit(lambda x, n: kept.extend([x, n]))(nd.arange(3), 2)
    for use in [lambda x: x + 1, nd.jit(lambda x: x), lambda x: nd.jit(lambda y: y + x)(1)]:
        for item in kept:
            with pytest.raises(TypeError, match="instead of keeping it"):
                use(item)


def test_a_failed_trace_leaves_eager_mode():
    with pytest.raises(ZeroDivisionError):
        nd.jit(lambda: 1 / 0)()
    agree(lambda xp: xp.ones(2).tolist(), modes=["eager"])


def test_the_cache_is_bounded_and_goes_with_its_function():
    class Key:
        pass

    function, first = nd.jit(lambda key: None), Key()
    function(first)
    first = weakref.ref(first)
    for _ in range(256):
        function(last := Key())
    assert first() is None
    last = weakref.ref(last)
    del function
    gc.collect()
    assert last() is None


def test_options_reach_the_compiler(monkeypatch):
    def text(stage, **options):
        return nd.jit(lambda z: nd.exp(z.real) * z, **options).lower(sample(9, "c8")).ir(stage)

    assert "range(basic)" in text("nd", complex_range="basic")
    assert len(text("spirv", fastmath=True)) < len(text("spirv"))
    assert text("gpu", leftover="shift") != text("gpu")
    shifted, portable = text("gpu", leftover="shift"), text("plan", target="portable")
    monkeypatch.setenv("NDOPT_LEFTOVER", "shift")
    assert text("gpu") == shifted
    monkeypatch.setenv("NDOPT_TARGET", "portable")
    assert text("plan", leftover="peel") == portable
    with pytest.raises(ValueError, match="shaderFloat128"):
        nd.jit(lambda x: x + 1, target="baseline+shaderFloat128")(np.ones(3))
    with pytest.raises(ValueError, match="leftover must be"):
        text("nd", leftover="pad")
