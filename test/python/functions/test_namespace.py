"""Creation, manipulation, reductions and products, each against NumPy."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as hnp
from oracle import DTYPES, Judge, agree, assert_same, examples, ramp, sample

import ndopt as nd

CREATION = {
    "full": lambda xp: (
        xp.zeros(3),
        xp.ones((2, 0), "i1"),
        xp.full([2], 2.7, int),
        xp.full((), 1j),
    ),
    "full of an array": lambda xp: xp.full((2, 3), ramp(3)),
    "like": lambda xp: (
        xp.full_like(ramp(2), 7),
        xp.zeros_like(xp.ones(2), bool),
        xp.ones_like(1.5),
    ),
    "empty": lambda xp: (xp.empty((2, 3), "f2").shape, xp.empty_like(ramp(2)).dtype),
    "arange": lambda xp: (
        xp.arange(5),
        xp.arange(-2),
        xp.arange(9, 2, -3),
        xp.arange(3, dtype="f2"),
    ),
    "float arange": lambda xp: (xp.arange(0.1, 2, 0.3), xp.arange(1, 2, 0.1, "f4"), xp.arange(2.5)),
    "wide arange": lambda xp: (xp.arange(2**62, 2**62 + 3), xp.arange(250, 256, 9, "u1")),
    "linspace": lambda xp: (xp.linspace(0.1, 1, 7), xp.linspace(2, 3, 1), xp.linspace(0, 1, 0)),
    "open linspace": lambda xp: xp.linspace(-9, 9, 5, endpoint=False, dtype=int),
    "array linspace": lambda xp: xp.linspace(np.float32([0, 1]), 3, 5),
    "eye": lambda xp: (xp.eye(3), xp.eye(2, 4, k=1, dtype=bool)),
    "meshgrid": lambda xp: xp.meshgrid(xp.arange(2), xp.arange(3.0), ramp(4)),
    "matrix meshgrid": lambda xp: xp.meshgrid(ramp(2), ramp(3), indexing="ij"),
    "asarray": lambda xp: (xp.asarray([[1, 2.5]]), xp.asarray(True), xp.array(range(3), "u2")),
    "negative size": lambda xp: xp.zeros((2, -1)),
    "shape in an array": lambda xp: xp.ones(np.array([3, 2])),
    "huge size": lambda xp: xp.zeros(2**70),
    "float size": lambda xp: xp.zeros(2.0),
    "zero step": lambda xp: xp.arange(0, 3, 0),
    "ragged": lambda xp: xp.asarray([[1], [2, 3]]),
    "too large": lambda xp: xp.full(2, 300, "i1") if xp is nd else np.int8(300),
}
CREATION_ERRORS = {
    "negative size": ValueError,
    "huge size": ValueError,
    "float size": TypeError,
    "zero step": ZeroDivisionError,
    "ragged": ValueError,
    "too large": OverflowError,
}


@pytest.mark.parametrize("name", CREATION)
def test_creation(name):
    agree(CREATION[name], raises=CREATION_ERRORS.get(name, ()))


MANIPULATION = {
    "concat": lambda xp, x: (xp.concat([x, x[:1] / 2]), xp.concat((x.T, x[0]), axis=None)),
    "stack": lambda xp, x: (xp.stack([x, -x], axis=-1), xp.stack(x), xp.asarray([x[0, 0], 5])),
    "roll": lambda xp, x: (xp.roll(x, 5), xp.roll(x, (-1, 9), (0, 1)), xp.roll(x, 0, 1)),
    "tile": lambda xp, x: (xp.tile(x, 2), xp.tile(x, (2, 1, 0))),
    "repeat": lambda xp, x: (x.repeat(2), xp.repeat(x, 3, axis=0), xp.repeat(x[:3], [2, 0, 1], 0)),
    "triangles": lambda xp, x: (xp.tril(x), xp.triu(x[None], k=1), xp.tril(x[0], -1)),
    "pad": lambda xp, x: (xp.pad(x, 1), xp.pad(x, ((0, 2), (1, 0)), constant_values=7)),
    "pad modes": lambda xp, x: [
        xp.pad(x, (1, 7), m) for m in ("edge", "reflect", "symmetric", "wrap")
    ],
    "diff": lambda xp, x: (xp.diff(x * x, 2), xp.diff(x > 3, axis=0), xp.diff(x, prepend=9)),
    "bad concat": lambda xp, x: xp.concat([x, x[:, 1:]]),
    "bad stack": lambda xp, x: xp.stack([x, x[1:]]),
    "bad pad": lambda xp, x: xp.pad(x, -1),
    "bad repeat": lambda xp, x: xp.repeat(x, -1),
}
MANIPULATION_ERRORS = {
    "bad concat": ValueError,
    "bad stack": ValueError,
    "bad pad": ValueError,
    "bad repeat": ValueError,
}


@pytest.mark.parametrize("name", MANIPULATION)
def test_manipulation(name):
    judge = Judge(MANIPULATION[name])
    judge(ramp(3, 4), raises=MANIPULATION_ERRORS.get(name, ()))
    judge(ramp(5, 2), raises=MANIPULATION_ERRORS.get(name, ()))


REDUCTIONS = ["sum", "prod", "min", "max", "all", "any", "count_nonzero", "mean", "var", "std"]


@examples(50)
@given(st.data(), st.sampled_from([*REDUCTIONS, "argmin", "argmax"]), st.booleans())
def test_reductions_along_any_axes(data, name, keepdims):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4))
    axes = st.integers(-3, 2)
    if name in REDUCTIONS:
        axes |= hnp.valid_tuple_axes(len(shape))
    axis = data.draw(st.none() | axes)

    def reduce(xp, x):
        return xp.asarray(getattr(xp, name)(x, axis=axis, keepdims=keepdims))

    agree(reduce, sample(shape), rtol=1e-6, may_raise=(ValueError,))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f2", "c8"])
def test_types_of_reductions(dtype):
    names = [*REDUCTIONS, "cumsum", "cumprod"]
    names = [name for name in names if dtype != "c8" or name not in ("min", "max")]
    x = sample((3, 5), dtype)
    agree(lambda xp, x: [getattr(xp, n)(x, axis=1) for n in names], x, rtol=2e-3, modes=["jit"])


STATISTICS = {
    "methods": lambda xp, x: (x.sum(), x.max(0), x.argmin(), x.mean(1), x.any(), x.cumsum()),
    "through NumPy": lambda xp, x: (np.sum(x, 0), np.max(x), np.mean(x), np.var(x), np.argmax(x)),
    "dtype": lambda xp, x: (x.sum(dtype="f8"), (x > 0).sum(0, bool), x.mean(dtype="f8")),
    "correction": lambda xp, x: (x.var(0, ddof=1), xp.std(x, correction=1.5), x.var(ddof=99)),
    "initial": lambda xp, x: (
        xp.cumulative_sum(x, axis=0, include_initial=True),
        xp.cumulative_prod(x[0], include_initial=True),
    ),
    "out": lambda xp, x: x[1:].sum(0, out=x[0]),
    "wrong out": lambda xp, x: x.sum(0, out=x[0, 1:]),
    "no axis": lambda xp, x: xp.cumulative_sum(x),
    "matmul": lambda xp, x: (x @ x.T, x[0] @ x.T, x @ x[0], x[0] @ x[1], x.T[None] @ x),
    "vecdot": lambda xp, x: (xp.vecdot(x + 1j, x[0] * 1j), xp.vecdot(x, x, axis=0)),
    "tensordot": lambda xp, x: [xp.tensordot(x, x, axes) for axes in (2, 0, ([0], [0]), (1, 1))],
    "dot": lambda xp, x: (x.dot(x.T), xp.dot(x, x[0]), x[:, 0].dot(x[None]), x.dot(2.0)),
    "bad matmul": lambda xp, x: x @ x[:1],
    "scalar matmul": lambda xp, x: x @ x[0, 0],
}
STATISTICS_ERRORS = {
    "wrong out": ValueError,
    "no axis": ValueError,
    "bad matmul": ValueError,
    "scalar matmul": ValueError,
}


@pytest.mark.parametrize("name", STATISTICS)
def test_statistics_and_products(name):
    agree(STATISTICS[name], sample((4, 7)), rtol=1e-6, raises=STATISTICS_ERRORS.get(name, ()))


def test_halves_accumulate_widely():
    x = nd.full(5000, 30, nd.float16)
    assert x.mean().item() == 30
    assert (x / 30 @ (x / 30)).item() == 5000


def test_an_empty_axis_is_refused_by_a_cached_program_too():
    judge = Judge(lambda xp, x: x.max(1))
    judge(sample((2, 3)))
    judge(sample((2, 0)), raises=ValueError)
    judge(sample((0, 3)))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolve(mode):
    judge = Judge(lambda xp, a, v: xp.convolve(a, v, mode))
    for n, k in [(20, 5), (9, 4), (4, 9), (3, 8), (6, 6), (0, 3), (3, 0)]:
        judge(sample(n), sample(k, seed=1), raises=() if n and k else ValueError)


def test_convolve_in_batches():
    a, v = sample((3, 40), "c8"), sample((3, 7), "c8", 1)
    assert_same(
        nd.convolve(a, v), np.stack([np.convolve(*pair) for pair in zip(a, v, strict=True)])
    )


def test_type_functions():
    for a in DTYPES[:-1]:
        for b in DTYPES[:-1]:
            assert nd.result_type(a, b) == np.result_type(a, b)
            assert nd.can_cast(a, b) == np.can_cast(a, b)
    assert nd.isdtype(nd.bfloat16, ("bool", "real floating"))
    assert not nd.isdtype(nd.uint8, "signed integer")
    assert nd.finfo(nd.complex64).eps == 2.0**-23
    assert nd.finfo(nd.bfloat16).eps == 2.0**-7
    assert nd.iinfo(nd.asarray([1], nd.int8)).min == -128
    assert nd.broadcast_shapes((2, 1), 3) == (2, 3)


def test_inspection():
    info = nd.__array_namespace_info__()
    assert info.default_device() in info.devices()
    assert info.default_dtypes()["real floating"] == nd.float64
    assert list(info.dtypes(kind="unsigned integer")) == ["uint8", "uint16", "uint32", "uint64"]
    assert info.capabilities()["data-dependent shapes"]
