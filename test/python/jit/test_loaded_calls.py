"""A loaded module is called inside `jit`, and saved again with its caller."""

import numpy as np
import pytest
from checkout import ROOT
from oracle import assert_same, counting, ramp, sample
from routes import every_route, prepare

import ndopt as nd

WEIGHTS = sample(5, seed=1)


@pytest.fixture
def reload(tmp_path_factory):
    return lambda function, *example: prepare(
        "saved", function, tmp_path_factory.mktemp("inner"), *example
    )


@every_route
def test_fusion_on_both_sides_of_two_calls(route, reload, tmp_path):
    def inner(x, scale):
        return (x * WEIGHTS * scale).sum(1), x.T + 1

    def outer(x, scale, inner):
        sums, turned = inner(abs(x) - 1, scale)
        return inner(turned.T, scale)[0] - sums

    loaded, x = reload(inner, nd.ones((2, 5), nd.float32), 1.0), sample((7, 5))
    subject = prepare(route, lambda x, s: outer(x, s, loaded), tmp_path, nd.asarray(x), 1.0)
    for scale in (2.0, -0.5):
        assert_same(subject(nd.asarray(x), scale), outer(x, scale, inner))


def test_its_results_are_not_copied(reload):
    loaded, x = reload(lambda x: x.cumsum(), nd.ones(3, nd.int64)), nd.asarray(ramp(9, dtype="i8"))
    function = nd.jit(lambda x: loaded(loaded(x * 2 + 1)))
    with counting() as moved:
        result = function(x)
    assert_same(result, (ramp(9) * 2 + 1).cumsum().cumsum())
    assert moved["dispatches"] == 3


def test_each_layout_finds_its_fallback_and_its_shapes(reload):
    loaded = reload(lambda x, y: (x + y)[1:], *[nd.asarray(ramp(2, 3))] * 2)
    function = nd.jit(lambda x, y: loaded(x, y) * 2)
    x = ramp(4, 6)
    for first, second in (np.s_[:, :], np.s_[:3, :3], np.s_[::-1, :1], np.s_[:1, :1]):
        found = function(nd.asarray(x)[first], nd.asarray(x)[second])
        assert_same(found, (x[first] + x[second])[1:] * 2)
    with pytest.raises(ValueError, match=r"test_loaded_calls\.py"):
        function(nd.asarray(x), nd.asarray(x)[:3])


def test_only_numbers_that_decide_are_pinned(reload):
    def inner(x, count, step, negates):
        return -x[:count] if negates else x[:count] + step

    loaded, x = reload(inner, nd.asarray(ramp(4)), 2, 1, False), ramp(6)
    function = nd.jit(lambda *args: loaded(*args))
    calls = {(3, 1, False): 1, (3, 7, False): 0, (5, 7, False): 1, (5, 7, True): 1}
    for numbers, traces in calls.items():
        with counting() as moved:
            assert_same(function(nd.asarray(x), *numbers), inner(x, *numbers))
        assert moved["traces"] == traces


@every_route
def test_it_writes_its_arguments_in_order(route, reload, tmp_path):
    def shift(a, b):
        a[...] = b + 1

    def outer(x, shift):
        before, own = x * 2, x + 10
        shift(x[1:], x[:-1])
        shift(own[:2], x[2:4])
        return before, own, x + 0

    loaded = reload(shift, nd.asarray(ramp(3)), nd.asarray(ramp(3)))
    x, expected = nd.asarray(ramp(6)), ramp(6)
    assert_same(prepare(route, lambda x: outer(x, loaded), tmp_path, x)(x), outer(expected, shift))
    assert_same(x, expected)


def test_modules_of_the_first_release_with_constants_and_tensors():
    path = ROOT / "test" / "Execution" / "Inputs" / "frozen" / "v1.ndm"
    energy, look_up = (nd.load(path, entry=name) for name in ("energy", "look_up"))
    x, indices = sample((4, 6)), nd.asarray(np.int32([2, 9, -2, 9, 0]))
    function = nd.jit(lambda x, i: (energy(x + 1), look_up(i[::2], 2.0) + 1))
    assert_same(function(x, indices), (((x + 1) ** 2).sum(1), np.array([6.0, 4.0, 2.0])))


def test_its_kernels_still_report_errors(reload):
    loaded = reload(lambda x, i: x[i], nd.asarray(ramp(3)), nd.asarray(ramp(2)))
    with pytest.raises(IndexError, match="out of bounds: 3 "):
        np.asarray(nd.jit(lambda x: loaded(x, x + 1) * 2)(nd.asarray(ramp(3))))


def test_what_cannot_be_passed_or_saved(reload, tmp_path):
    x = nd.ones(3, nd.float32)
    loaded = reload(lambda x, s: x * s, x, 1.0)
    with pytest.raises(TypeError, match=r"argument 0 of f.ndm must be float32, but is bool"):
        nd.jit(lambda x: loaded(x > 0, 1.0))(x)
    with pytest.raises(ValueError, match=r"argument 0 of f.ndm must have shape \(\?,\)"):
        nd.jit(lambda x: loaded(x[None], 1.0))(x)
    with pytest.raises(TypeError, match=r"argument 1 of f.ndm must be a number"):
        nd.jit(lambda x: loaded(x, x.max()))(x)
    doubled = nd.jit(lambda x, s: loaded(x, s * 2))
    assert doubled(x, 2.0).tolist() == [4] * 3
    with pytest.raises(TypeError, match="needs it on the host"):
        doubled.lower(x, 2.0)
    with pytest.raises(ValueError, match=r"must have shape \(3,\)"):
        prepare("saved", lambda x: loaded(x, 2.0), tmp_path, x)(nd.ones(4, nd.float32))
