"""Reductions, sorts and transforms of a gather, whose source has no stride along one axis."""

import re

import numpy as np
import pytest
from schedules import check, normalize, run, sample, widen

import ndopt as nd

GATHERED = {
    "rows": lambda x, at: x[at].sum(0, dtype="f4"),
    "flipped_rows": lambda x, at: x[..., ::-1][at].argmax(0),
    "bags": lambda x, at: x[at.reshape(-1, 7)].max(1),
    "pixels": lambda x, at: x[:, at].min(1),
    "channels": lambda x, at: x[..., at[: x.shape[-1]]].min(0),
    "normalized_channels": lambda x, at: normalize(x[..., at[:3]], 0),
}


@pytest.mark.parametrize(
    ("shape", "dtype"), [((90, 37, 4), "f2"), ((5000, 3, 3), "u1"), ((9, 70, 131), "f4")]
)
@pytest.mark.parametrize("name", GATHERED)
def test_columns_of_a_gather(name, shape, dtype):
    x, at = sample(shape, dtype, 99), sample((707,), "i4", 2)
    result, _ = run(lambda xp, x, at: GATHERED[name](x, at), x, at)
    np.testing.assert_array_equal(result, GATHERED[name](x, at))


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("reduced", [0, 1])
@pytest.mark.parametrize("gathered", [0, 1])
def test_lanes_follow_the_rows_of_a_gathered_source(gathered, reduced, is_transposed):
    total = nd.jit(lambda x, at: nd.take(x, at, axis=gathered).sum(reduced))
    x = nd.ones((300, 300), "f4")
    arguments = x.T if is_transposed else x, nd.arange(200)
    with nd.profile() as profile:
        total(*arguments)
    (kernel,) = {event.name for event in profile.events if event.name.startswith("reduce_")}
    plan = total.lower(*arguments).ir("plan")
    by_columns = re.search(rf"gpu.module @{kernel} .*?by_columns = (\w+)", plan, re.DOTALL)[1]
    assert by_columns == ("false" if reduced != is_transposed else "true")


@pytest.mark.parametrize("axis", [0, 1])
def test_columns_of_a_gather_report_an_index_out_of_range(axis):
    x, at = sample((90, 37), "f4"), np.arange(301) % 37
    at[-1] = 95
    with pytest.raises(IndexError, match="95"):
        run(lambda xp, x, at: xp.take(x, at, axis=axis).sum(0), x, at)


@pytest.mark.parametrize("shape", [(5, 0), (0, 0)])
def test_a_gather_from_scaled_empty_rows_reads_nothing(shape):
    def function(xp, x, scales, at):
        return (x * scales + scales.T.sum())[:, at]

    x, scales = np.zeros(shape, "f4"), np.ones((shape[0], 1), "f4")
    result, _ = run(function, x, scales, np.arange(0))
    assert result.shape == shape
    if shape[0]:
        with pytest.raises(IndexError):
            run(function, x, scales, np.arange(3))


UNMOVED = {
    "constant": lambda xp, x: xp.zeros(5, "f4"),
    "one_element": lambda xp, x: x[0, 0][None],
    "broadcast_total": lambda xp, x: xp.broadcast_to(x.sum(), (5,)),
}
USES = {
    "store": lambda xp, y, x: y,
    "sum": lambda xp, y, x: (y * x).sum(0),
    "scan": lambda xp, y, x: y.cumsum(1),
    "sort": lambda xp, y, x: xp.sort(y),
    "product": lambda xp, y, x: y @ x.T,
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("source", UNMOVED)
def test_an_index_is_checked_though_no_read_needs_it(source, use):
    def function(xp, x, at):
        return USES[use](xp, UNMOVED[source](xp, x)[at], x)

    x, at = sample((70, 80), "f4"), np.zeros((70, 80), "i4")
    np.testing.assert_array_equal(run(function, x, at)[0], function(np, x, at))
    at[-1, -1] = 7
    with pytest.raises(IndexError, match="7"):
        run(function, x, at)


def gather(xp, x, at, axis, is_transposed):
    return xp.take(x.T if is_transposed else x, at, axis=axis)


def sample_gather(shape, axis, is_transposed):
    """The arguments for which `gather` has this shape."""
    source = [41 if k == axis else size for k, size in enumerate(shape)]
    x = sample(source[::-1] if is_transposed else source, "f4", 99)
    return x, sample((shape[axis],), "i4", 40)


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("gathered", [0, 1])
@pytest.mark.parametrize("shape", [(90, 37), (7, 301)])
def test_sorted_columns_of_a_gather(shape, gathered, is_transposed):
    def program(xp, x, at):
        return xp.argsort(gather(xp, x, at, gathered, is_transposed), axis=0, stable=True)

    check("bitonic", program, *sample_gather(shape, gathered, is_transposed))


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("gathered", [0, 1])
@pytest.mark.parametrize("shape", [(60, 37), (16384, 9)])
def test_transformed_columns_of_a_gather(shape, gathered, is_transposed):
    def program(xp, x, at):
        return xp.fft.fft(gather(xp, x, at, gathered, is_transposed), axis=0)

    x, at = sample_gather(shape, gathered, is_transposed)
    expected = program(np, widen(x), at)
    assert np.linalg.norm(run(program, x, at)[0] - expected) < 1e-6 * np.linalg.norm(expected)
