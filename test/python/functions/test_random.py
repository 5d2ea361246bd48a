"""`nd.random`: NumPy's own stream where it promises that, and otherwise the right distribution."""

import math
import pickle
import statistics

import numpy as np
import pytest
from doctests import run_examples
from oracle import assert_same, counting, ramp

import ndopt as nd
from ndopt._random import inversion

COUNT = 200_000
# A seeded test of a right generator exceeds this many standard deviations once in a million.
SIGMAS = 5


def assert_follows(draws, cdf):
    """Kolmogorov and Smirnov's test, at the same level."""
    ordered = np.sort(np.asarray(draws).ravel()).astype("f8")
    ranks = (np.arange(len(ordered)) + 0.5) / len(ordered)
    assert abs(cdf(ordered) - ranks).max() * math.sqrt(len(ordered)) < 2.7


def assert_frequencies(outcomes, probabilities):
    expected = np.size(outcomes) * np.asarray(probabilities)
    counts = np.bincount(np.asarray(outcomes).ravel(), minlength=len(expected))
    assert (abs(counts - expected) <= SIGMAS * np.sqrt(expected)).all()


def assert_unrelated(a, b):
    a, b = np.asarray(a), np.asarray(b)
    for power in (1, 2):
        assert abs(np.corrcoef(a**power, b**power)[0, 1]) < SIGMAS / math.sqrt(len(a))


normal_cdf = np.vectorize(statistics.NormalDist().cdf)


@pytest.mark.parametrize("seed", [0, 2**70 + 3, [1, 2], np.random.SeedSequence(5)], ids=str)
def test_random_gives_numpys_stream(seed):
    ours, theirs = nd.random.default_rng(seed), np.random.default_rng(seed)
    for size in (None, 0, 5, 1023, 1024, 1025, (3, 700), 1_100_000, 2):
        assert_same(ours.random(size), np.asarray(theirs.random(size)))


def test_single_precision_keeps_the_spare_half():
    ours, theirs = nd.random.default_rng(1), np.random.default_rng(1)
    for size, dtype in zip([3, 2, 0, 1, 4, 2049, 5, 2048, 1, 3], "fdffffdfff", strict=True):
        assert_same(ours.random(size, dtype), theirs.random(size, dtype))


@pytest.mark.parametrize("count", [2**20 + 2**10 + 1, 2**31 + 5])
def test_far_along_the_stream(count):
    ours, theirs = nd.random.default_rng(2), np.random.default_rng(2)
    theirs.bit_generator.advance(count - 3)
    assert_same(nd.jit(lambda: ours.random(count)[-3:].copy())(), theirs.random(3))
    assert_same(ours.random(2), theirs.random(2))


def test_uniform_gives_numpys_stream():
    ours, theirs = nd.random.default_rng(3), np.random.default_rng(3)
    for arguments in [(), (-2, 6, 9), ([0, 1], [[2], [3]]), (np.float32([1, 2]), 4.5, (3, 2))]:
        # NumPy's build may fuse the product and the sum.
        assert_same(ours.uniform(*arguments), np.asarray(theirs.uniform(*arguments)), 1e-15)


def test_a_generator_continues_numpys():
    theirs = np.random.default_rng(4)
    theirs.random(3, "f4")
    ours = nd.random.default_rng(theirs)
    assert nd.random.default_rng(ours) is ours
    assert_same(pickle.loads(pickle.dumps(ours)).random(4, "f4"), theirs.random(4, "f4"))


def every_draw(rng):
    return [
        rng.random((3, 5)),
        rng.random(7, nd.float32),
        rng.standard_normal((5, 7), nd.float32).T[::-1] * 2,
        rng.normal(1, [2, 3], (4, 2)),
        rng.exponential(2, 9),
        rng.integers(-5, 5, 9),
        rng.permutation(20),
        rng.choice(9, 4, replace=False),
    ]


@pytest.mark.parametrize("target", [None, "portable-shaderFloat64"])
def test_draws_advance_and_depend_on_neither_fusion_nor_the_target(target):
    plain, passed = nd.random.default_rng(5), nd.random.default_rng(5)
    jitted = nd.jit(every_draw, target=target)
    for _ in range(2):
        assert_same(jitted(passed), [*map(np.asarray, every_draw(plain))])


def test_a_captured_generator_advances_with_one_trace():
    rng, theirs = nd.random.default_rng(6), np.random.default_rng(6)
    noisy = nd.jit(lambda x, n: x[:n] + rng.random(n))
    with counting() as moved:
        for count in (5, 5, 3000):
            assert_same(noisy(nd.zeros(3000), count), theirs.random(count))
    assert moved["traces"] == 1


@pytest.mark.parametrize("wrap", [lambda f: f, nd.jit], ids=["plain", "jit"])
def test_each_turn_of_a_loop_draws_afresh(wrap):
    rng, theirs = nd.random.default_rng(6), np.random.default_rng(6)
    walk = wrap(lambda n: nd.fori_loop(0, n, lambda _, x: x + rng.random(2), nd.zeros(2)))
    assert_same(walk(3), sum(theirs.random((3, 2))))
    assert_same(rng.random(2), theirs.random(2))


def test_a_saved_module_advances_the_state_that_it_is_given(tmp_path):
    def draw(state, scale, count):
        rng = nd.random.Generator(state)
        return rng.random(count), rng.normal(0, scale, 3), rng.integers(count, size=2)

    ours, twin = nd.random.default_rng(7), nd.random.default_rng(7)
    nd.jit(draw).lower(ours.state, 1.0, 4).save(tmp_path / "draw.ndm")
    loaded = nd.load(tmp_path / "draw.ndm")
    for arguments in [(2.0, 4), (0.5, 2000)]:
        assert_same(
            loaded(ours.state, *arguments), [*map(np.asarray, draw(twin.state, *arguments))]
        )
    with pytest.raises(ValueError, match="scale < 0"):
        np.asarray(loaded(ours.state, -1.0, 4)[1])


@pytest.mark.parametrize("method", ["random", "standard_normal", "standard_exponential"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_draws_fuse_with_their_consumers(method, dtype):
    rng = nd.random.default_rng(8)
    total = nd.jit(lambda: (getattr(rng, method)((1000, 1000), dtype) ** 2).sum())
    before = nd.stats()["bytes_in_use"]
    with nd.profile() as profile:
        mean = float(total()) / 10**6
    assert mean == pytest.approx({"random": 1 / 3, "standard_normal": 1}.get(method, 2), rel=0.02)
    moved = sum(event.bytes for event in profile.events if event.kind == "kernel")
    assert moved + nd.stats()["bytes_in_use"] - before < 10**6


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_normal_and_exponential_deviates(dtype):
    rng = nd.random.default_rng(9)
    first, second = (rng.standard_normal(COUNT, dtype) for _ in range(2))
    assert first.dtype == dtype
    assert_follows(first, normal_cdf)
    assert_unrelated(first, second)
    for lag in (1, 2, 1024):
        assert_unrelated(first[lag:], first[:-lag])
    assert_unrelated(first, nd.random.default_rng(10).standard_normal(COUNT, dtype))
    assert_follows(rng.standard_exponential(COUNT, dtype), lambda x: -np.expm1(-x))


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-6), ("f8", 4e-15)])
def test_the_inverses_are_accurate_into_the_tails(dtype, tolerance):
    random = np.random.default_rng(0)
    words = random.integers(0, 2**64, 5000, "u8") >> random.integers(0, 64, 5000, "u8")
    words[:2] = 0, 2**64 - 1
    tails = (words >> 1 | 1) / 2.0**63
    both = nd.jit(
        lambda w: [f(w, np.dtype(dtype)) for f in (inversion.normal, inversion.exponential)]
    )
    sizes = -np.vectorize(statistics.NormalDist().inv_cdf)(tails / 2)
    expected = [np.where(words & 1, -sizes, sizes), -np.log(tails)]
    assert_same(both(nd.asarray(words)), [x.astype(dtype) for x in expected], tolerance)


def test_parameters_broadcast():
    rng = nd.random.default_rng(11)
    draws = np.asarray(rng.normal([[0], [10]], nd.asarray([1, 3.0]), (9000, 2, 2)))
    assert_follows((draws - [[0], [10]]) / [1, 3], normal_cdf)
    assert_follows(rng.exponential(np.full(9000, 4)), lambda x: -np.expm1(-x / 4))
    out = nd.zeros((2, 3), nd.float32)
    assert rng.random(dtype=nd.float32, out=out) is out and out.all()
    assert rng.normal().shape == rng.integers(5).shape == rng.choice(5).shape == ()


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8"])
def test_integers(dtype):
    rng, limits = nd.random.default_rng(12), np.iinfo(dtype)
    top = np.asarray(rng.integers(limits.max - 6, limits.max + 1, COUNT, dtype))
    assert top.dtype == dtype
    assert_frequencies((limits.max - top).astype(int), [1 / 7] * 7)
    whole = np.asarray(rng.integers(limits.min, limits.max, COUNT, dtype, endpoint=True))
    assert_frequencies(whole.view("u1"), [1 / 256] * 256)


def test_integers_of_a_wide_range_have_no_bias():
    rng = nd.random.default_rng(13)
    draws = np.asarray(rng.integers(3 * 2**62, size=COUNT, dtype="u8"))
    assert_frequencies((draws % 3).astype(int), [1 / 3] * 3)
    assert_frequencies(rng.integers(2, size=COUNT, dtype=bool), [0.5, 0.5])
    bounded = np.asarray(rng.integers([0, -9], nd.asarray([3, -8]), (999, 2)))
    assert [set(column) for column in bounded.T] == [{0, 1, 2}, {-9}]


def test_every_permutation_is_as_likely():
    rng = nd.random.default_rng(14)
    shuffled = nd.jit(lambda: rng.permutation(3))
    codes = np.array([np.asarray(shuffled()) @ [9, 3, 1] for _ in range(600)])
    assert_frequencies(np.unique(codes, return_inverse=True)[1], [1 / 6] * 6)
    long = np.asarray(rng.permutation(10_000))
    assert (np.sort(long) == np.arange(10_000)).all()
    assert_unrelated(long, np.arange(10_000))


def test_shuffles_move_whole_slices():
    order = np.asarray(nd.random.default_rng(15).permutation(30))
    x = ramp(2, 30)
    assert_same(nd.random.default_rng(15).permutation(x, 1), x[:, order])
    for subject in (nd.asarray(x).T, x.T.copy(), x.T.tolist()):
        nd.random.default_rng(15).shuffle(subject)
        np.testing.assert_array_equal(np.asarray(subject), x.T[order])


def test_choice():
    rng, p = nd.random.default_rng(16), [0.5, 0, 0.125, 0.375]
    items = ramp(2, 4)
    assert_same(
        rng.choice(items, (5, 9), p=p, axis=1),
        np.random.default_rng(16).choice(items, (5, 9), p=p, axis=1),
    )
    assert_frequencies(rng.choice(5, COUNT), [0.2] * 5)
    assert sorted(rng.choice(50, (5, 10), replace=False).ravel().tolist()) == [*range(50)]
    pair = nd.jit(lambda: rng.choice(4, 2, replace=False, p=p))
    pairs = np.array([np.asarray(pair()) for _ in range(600)])
    assert (pairs[:, 0] != pairs[:, 1]).all() and (pairs != 1).all()
    assert_frequencies(pairs[:, 0], p)
    assert rng.choice(0, 0).shape == (0,)


@pytest.mark.parametrize(
    ("error", "draw"),
    [
        (ValueError, lambda rng: rng.random(-1)),
        (TypeError, lambda rng: rng.random(2.5)),
        (TypeError, lambda rng: rng.random(2, "f2")),
        (ValueError, lambda rng: rng.uniform(1, 0)),
        (ValueError, lambda rng: rng.normal(0, [1, -1])),
        (ValueError, lambda rng: rng.normal([0, 1], 1, 3)),
        (ValueError, lambda rng: rng.normal([[0], [1]], 1, 2)),
        (TypeError, lambda rng: rng.normal(1j)),
        (ValueError, lambda rng: rng.exponential(-1)),
        (ValueError, lambda rng: rng.integers(3, 3)),
        (ValueError, lambda rng: rng.integers(0, 257, dtype="u1")),
        (ValueError, lambda rng: rng.integers(-1, 5, dtype="u1")),
        (TypeError, lambda rng: rng.integers(5, dtype="f4")),
        (ValueError, lambda rng: rng.choice(0)),
        (ValueError, lambda rng: rng.choice(3, 4, replace=False)),
        (ValueError, lambda rng: rng.choice(2, p=[0.5, 0.6])),
        (ValueError, lambda rng: rng.choice(2, p=[1.5, -0.5])),
        (ValueError, lambda rng: rng.choice(3, p=[0.5, 0.5])),
        (ValueError, lambda rng: rng.choice(2, 2, replace=False, p=[1, 0])),
        (TypeError, lambda rng: rng.shuffle(3)),
    ],
)
def test_bad_arguments_raise_as_in_numpy_and_draw_nothing(error, draw):
    rng = nd.random.default_rng(17)
    state = np.asarray(rng.state)
    for subject, generator in [(draw, np.random.default_rng(0)), (draw, rng), (nd.jit(draw), rng)]:
        with pytest.raises(error):
            subject(generator)
    assert_same(rng.state, state)


def test_bad_arguments_on_the_device():
    rng, scale = nd.random.default_rng(18), nd.asarray([1.0, -1.0])
    with pytest.raises(ValueError, match="scale < 0"):
        rng.exponential(scale)
    with pytest.raises(ValueError, match="scale < 0"):
        np.asarray(nd.jit(rng.exponential)(scale))
    with pytest.raises(TypeError, match="default_rng"):
        nd.random.Generator(np.random.PCG64(0))
    with pytest.raises(TypeError, match="MT19937"):
        nd.random.default_rng(np.random.MT19937(0))


def test_the_legacy_functions_share_one_generator():
    legacy, rng = nd.random, nd.random.default_rng(19)
    jitted = nd.jit(lambda: legacy.rand(2, 3))
    jitted()
    legacy.seed(19)
    pairs = [
        (jitted(), rng.random((2, 3))),
        (legacy.random_sample(2), rng.random(2)),
        (legacy.uniform(1, 2, 3), rng.uniform(1, 2, 3)),
        (legacy.uniform(1, 0, 3), 1 - rng.random(3)),
        (legacy.randn(2, 2), rng.standard_normal((2, 2))),
        (legacy.standard_normal(2), rng.standard_normal(2)),
        (legacy.normal(1, 2, 3), rng.normal(1, 2, 3)),
        (legacy.exponential(2, 3), rng.exponential(2, 3)),
        (legacy.randint(1, 9, 3), rng.integers(1, 9, 3)),
        (legacy.choice(9, 3), rng.choice(9, 3)),
        (legacy.permutation(9), rng.permutation(9)),
    ]
    legacy.shuffle(x := nd.arange(9))
    for found, expected in [*pairs, (x, rng.permutation(9))]:
        assert_same(found, np.asarray(expected))


def test_an_unseeded_generator_inside_jit_is_reported():
    with pytest.warns(UserWarning, match="default_rng"):
        nd.jit(lambda: nd.random.default_rng().random(2))()


def test_the_docstrings_example():
    text = nd.random.Generator.__doc__
    run_examples(text, {"nd": nd})
