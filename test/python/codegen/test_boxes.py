"""Permutations that take the box schedule: ragged ones, and those with a third fast axis."""

import math
import random

import numpy as np
import pytest

import ndopt as nd

DTYPES = ["uint8", "int16", "float32", "complex128"]


def in_boxes(check, *arguments):
    with nd.profile() as profile:
        check(*arguments)
    assert any(event.kind == "kernel" and event.name.startswith("box_") for event in profile.events)


def sample(shape, dtype, seed):
    values = np.random.default_rng(seed).integers(0, 100, (2, *shape))
    return (values[0] + 1j * values[1] if dtype == "complex128" else values[0]).astype(dtype)


def draw_shape(draw, rank):
    """Enough elements for a box, and a last axis long enough to leave sources stranded."""
    shape = [draw.randint(2, 5) if rank > 3 else draw.randint(17, 70) for _ in range(rank - 1)]
    shape.insert(draw.randrange(rank), 70_000 // math.prod(shape) + 1)
    return [*shape[:-1], max(shape[-1], 33)]


def draw_view(draw, shape, dtype, fastest):
    """An array, and a function that slices and permutes it into `shape`."""
    others = [axis for axis in range(len(shape)) if axis != fastest]
    order = [*draw.sample(others, len(others)), fastest]
    lengths, slices = [], []
    for axis in order:
        broadcasts = axis not in (fastest, len(shape) - 1) and draw.random() < 0.15
        size, step = 1 if broadcasts else shape[axis], draw.choice([1, 1, 1, -1, 2])
        spare = draw.choice([0, 0, 1, 3])
        lengths.append(spare + (size - 1) * abs(step) + 1)
        slices.append(slice(spare, None, step) if step > 0 else slice(size - 1, None, step))
    axes = [order.index(axis) for axis in range(len(shape))]
    return sample(lengths, dtype, draw.randrange(99)), lambda x: x[tuple(slices)].transpose(axes)


def weigh(*terms):
    total = terms[0]
    for term in terms[1:]:
        total = total + total - term
    return -total


def check_permuted_sources(rank, count, dtype, target):
    draw = random.Random(f"{rank} {dtype} {target}")
    function = nd.jit(weigh, target=target)
    for _ in range(4):
        shape = draw_shape(draw, rank)
        views = [draw_view(draw, shape, dtype, k) for k in range(count)]
        found = function(*(view(nd.asarray(x)) for x, view in views))
        np.testing.assert_array_equal(found, weigh(*(view(x) for x, view in views)), str(shape))


@pytest.mark.parametrize(
    ("rank", "count", "dtype", "target"),
    [
        *((3, 2, dtype, None) for dtype in DTYPES),
        (3, 2, "uint8", "portable"),
        (4, 3, "int16", "portable"),
        (6, 4, "uint8", None),
    ],
)
def test_sources_that_each_prefer_another_axis(rank, count, dtype, target):
    in_boxes(check_permuted_sources, rank, count, dtype, target)


def check_ragged_destination(dtype):
    def add(out, x):
        out += x

    draw, function = random.Random(dtype), nd.jit(add)
    for shape in (4001, 17), (3, 1201, 19), (9, 8191):
        x, view = draw_view(draw, shape, dtype, len(shape) - 2)
        expected = sample([size + 3 for size in shape], dtype, 0)
        found, inner = nd.asarray(expected), (slice(1, -2),) * len(shape)
        function(found[inner], view(nd.asarray(x)))
        add(expected[inner], view(x))
        np.testing.assert_array_equal(found, expected, str(shape))


@pytest.mark.parametrize("dtype", DTYPES[:3])
def test_stores_stay_inside_a_ragged_destination(dtype):
    in_boxes(check_ragged_destination, dtype)


def check_different_widths():
    def mix(a, b, c):
        return (a.T + b.T * c).astype("int16")

    arrays = [sample((17, 4001), "uint8", 0), sample((17, 4001), "float64", 1)]
    arrays.append(sample((4001, 17), "int32", 2))
    np.testing.assert_array_equal(nd.jit(mix)(*map(nd.asarray, arrays)), mix(*arrays))


def test_sources_of_different_widths():
    in_boxes(check_different_widths)


def check_many_boxes():
    x = np.resize(np.arange(251, dtype="uint8"), (31_001, 33, 35))
    found = nd.jit(lambda x: -x.transpose(0, 2, 1))(nd.asarray(x))
    np.testing.assert_array_equal(found, -x.transpose(0, 2, 1))


def test_a_workgroup_takes_several_boxes_of_a_large_array():
    in_boxes(check_many_boxes)
