"""`einsum` and the other products, each against NumPy."""

import functools
import random

import dask.array as da
import numpy as np
import pytest
from oracle import DTYPES, Judge, agree, counting, ramp, sample
from routes import compare_calls, every_route

import ndopt as nd

SIZES = dict(zip("ijklbAB", (3, 4, 5, 2, 2, 3, 2), strict=True))


def operands_for(subscripts, dtype="f4"):
    """Each ellipsis stands for one axis more than the last."""
    terms = subscripts.replace(" ", "").partition("->")[0].split(",")
    terms = [term.replace("...", "AB"[-min(k + 1, 2) :]) for k, term in enumerate(terms)]
    return [sample([SIZES[c] for c in term], dtype, seed) for seed, term in enumerate(terms)]


@pytest.mark.parametrize(
    "subscripts",
    [
        *["ij,jk->ik", "ij,jk->ki", "kj,ji", "bij, bjk -> bik", "i,i", "i,j", "ij,ij->ij", "jA,jk"],
        *["ii", "iji->j", "iii", "iij,jkk->ki", "ij->", "ij->j", "ij,kl->", ",ij", ",", ""],
        *["...ij,...jk", "i...,...->...", "i...j,j...->i...", "...,...", "...ii->...i"],
        *["ij,jk,kl->il", "i,ij,j", "bi,bj,bk->ijk", "ij,jk,kl,lb,bi->", "ij,kl,jk,i"],
    ],
)
def test_einsum(subscripts):
    agree(lambda xp, *xs: xp.einsum(subscripts, *xs), *operands_for(subscripts))


@pytest.mark.parametrize("seed", range(4))
def test_random_subscripts_give_numpys_shapes_and_errors(seed):
    draw = random.Random(seed)

    def term():
        parts = draw.choices(["i", "j", "k", "A", "..."], [3, 3, 2, 1, 1], k=draw.randint(0, 3))
        return "".join(parts)

    def outcome(xp, x, subscripts, shapes):
        try:
            return xp.einsum(subscripts, *(xp.broadcast_to(x, shape) for shape in shapes)).shape
        except ValueError:
            return ValueError

    def case():
        terms = [term() for _ in range(draw.randint(1, 3))]
        ranks = [len(t.replace("...", "." * draw.randint(0, 2))) for t in terms]
        shapes = [draw.choices([1, 2, 3], [1, 9, 1], k=rank) for rank in ranks]
        return ",".join(terms) + draw.choice(["", f"->{term()}"]), shapes

    cases = [case() for _ in range(100)]
    expected = [outcome(np, np.ones(()), *case) for case in cases]
    assert ValueError in expected and len(set(expected)) > 5

    def check(x):
        for case, wanted in zip(cases, expected, strict=True):
            assert outcome(nd, x, *case) == wanted, case

    nd.jit(check).lower(nd.ones(()))


FORMS = {
    "sublists": lambda xp, x: (
        xp.einsum(x, [0, 1], x, [2, 1], [2, 0]),
        xp.einsum(x, [27, 1], x[0], [1]),
        xp.einsum(x, [..., 51], x, (..., 51), [...]),
        xp.einsum(x, [26, 25]),
        xp.einsum(x, [0, 1], []),
    ),
    "other operands": lambda xp, x: xp.einsum(b",ij,j,i", 2, x, [1, 2, 3, 4], ramp(3)),
    "broadcasting": lambda xp, x: (xp.einsum("ij,ij", x, x[:1]), xp.einsum("ij,kj", x[:, :1], x)),
    "empty": lambda xp, x: (xp.einsum("ij,ik", x[:0], x[:0]), xp.einsum("ij,j,j", x[:0], *x[:2])),
    "dtype": lambda xp, x: xp.einsum("ij,kj", x, x > 0, dtype="c16"),
    "out": lambda xp, x: xp.einsum("ij,kj", x, x, out=x[:, :3]),
    "wider out": lambda xp, x: xp.einsum("i->", xp.full(3, 100, "i1"), out=x[0, 0, ...]),
    "orders": lambda xp, x: [
        xp.einsum("ij,kj,kl->il", x, x, x, optimize=optimize)
        for optimize in (False, True, "greedy", ("optimal", 1), ["einsum_path", (0, 2), (0, 1)])
    ],
    "matvec": lambda xp, x: (xp.matvec(x, x), xp.matvec(x[:, None] * 1j, x[0] + 1j)),
    "vecmat": lambda xp, x: (xp.vecmat(x, x.T), xp.vecmat(x[:, 0] * 1j, x[None] + 1j)),
    "inner": lambda xp, x: (xp.inner(x, x[None] * 1j), xp.inner(x[0], x[1]), xp.inner(2, x)),
    "outer": lambda xp, x: (xp.outer(x.T, x[0]), xp.outer(2, [1, 2]), xp.outer(x[:0], x)),
    "kron": lambda xp, x: (xp.kron(x, x.T), xp.kron(x[0], x[None]), xp.kron(x, 2), xp.kron(2, 3)),
    "other outs": lambda xp, x: (
        xp.matvec(x, x[0], out=x[:, 0]),
        xp.vecmat(x[:, 0], x, out=x[1]),
        xp.vecdot(x, x, out=x[:, 1]),
        xp.outer(x[:, 0], x[0], out=x),
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_forms(name):
    agree(FORMS[name], sample((3, 4)))


MISTAKES = [
    (lambda xp, x: xp.einsum("ij"), ValueError, "at least one operand"),
    (lambda xp, x: xp.einsum("ij,jk", x), ValueError, "for 2 operands, but there are 1"),
    (lambda xp, x: xp.einsum("i", x), ValueError, "operand 0 has 2 axes"),
    (lambda xp, x: xp.einsum("ij,i1", x, x), ValueError, "'1' for operand 1"),
    (lambda xp, x: xp.einsum("i..", x), ValueError, "outside their one ellipsis"),
    (lambda xp, x: xp.einsum("ij->i->", x), ValueError, "'-' for the output"),
    (lambda xp, x: xp.einsum("ij->ii", x), ValueError, "'i' more than once"),
    (lambda xp, x: xp.einsum("ij->k", x), ValueError, "'k', but no operand"),
    (lambda xp, x: xp.einsum("...j->j", x), ValueError, "needs an ellipsis"),
    (lambda xp, x: xp.einsum("ii->i", x), ValueError, "'i' have sizes 3 and 4"),
    (lambda xp, x: xp.einsum("ii", x[:1]), ValueError, "'i' have sizes 1 and 4"),
    (lambda xp, x: xp.einsum("ij,jk", x, x), ValueError, "'j' has size 3 in operand 1, but 4"),
    (lambda xp, x: xp.einsum(x, [0, 52]), ValueError, "valid range"),
    (lambda xp, x: xp.einsum(x, [0, "j"]), TypeError, "integer"),
    (lambda xp, x: xp.einsum("ij,ij", x, x, dtype="i8"), TypeError, "operand 0 from float32"),
    (lambda xp, x: xp.einsum("ij->j", x * 1j, out=x[0]), TypeError, "result from complex64"),
    (lambda xp, x: xp.einsum("ij->i", x, out=x[0]), ValueError, "output has shape"),
    (lambda xp, x: xp.einsum("ij,ij,ij", x, x, x, optimize="best"), KeyError, "best"),
    (lambda xp, x: xp.matvec(x[0], x[0]), ValueError, "x1 of matvec has 1 axes"),
    (lambda xp, x: xp.vecmat(x[0], x[0]), ValueError, "x2 of vecmat has 1 axes"),
    (lambda xp, x: xp.matvec(x, x[0, :1]), ValueError, "equal sizes, not 4 and 1"),
    (lambda xp, x: xp.inner(x, x.T), ValueError, "equal sizes, not 4 and 3"),
]


@pytest.mark.parametrize(("function", "error", "message"), MISTAKES)
def test_mistakes(function, error, message):
    agree(function, sample((3, 4)), raises=error)
    with pytest.raises(error, match=message):
        function(nd, nd.asarray(sample((3, 4))))


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "c8"])
def test_types(dtype):
    def every(xp, x, y):
        sums = xp.einsum("ij,kj,k", x, x, y), xp.einsum("ij->i", x), xp.inner(x, y)
        return *sums, xp.matvec(x, y), xp.vecmat(y, x), xp.outer(y, y), xp.kron(y, y != 0)

    agree(every, sample((3, 3), dtype), sample(3, dtype, 1), modes=["jit"])


@pytest.mark.parametrize("dtype", [np.float16, DTYPES[-1]])
def test_halves_are_rounded_once(dtype):
    large, small = nd.full(4096, 512, dtype), nd.full(4096, 2.0**-12, dtype)
    # The first sum is beyond float16, and either has too many terms to count in a half.
    total = nd.einsum("i,i,j,j,", large, large, small, small, small[0])
    assert (total.dtype, float(total)) == (dtype, 64)


def test_rearranging_one_operand_gives_a_view():
    def write_through(xp, x):
        xp.einsum("ijk->kij", x)[0] = -1
        diagonal, same = xp.einsum("iji->ij", x), xp.einsum("...", x)
        x += 1
        return diagonal, same is x

    agree(write_through, ramp(2, 3, 2))


@every_route
def test_later_calls_may_have_other_sizes(route, tmp_path):
    def contract(xp, a, b):
        return xp.einsum("iij,jk", a, b) + xp.kron(b[0], b[0]).sum()

    compare_calls(
        route,
        contract,
        tmp_path,
        (ramp(2, 2, 3), ramp(3, 4)),
        (ramp(3, 3, 5), ramp(5, 2)),
        (ramp(3, 3, 5), ramp(5, 2)[4:]),
        (ramp(2, 3, 5), ramp(5, 2), ValueError),
        (ramp(3, 3, 5), ramp(4, 2), ValueError),
    )


@pytest.mark.parametrize(
    "product",
    [
        functools.partial(nd.einsum, "ij,kj->ki"),
        functools.partial(nd.einsum, "ij,ij->ij"),
        *[nd.inner, nd.kron, nd.matvec, nd.outer, nd.vecmat],
    ],
)
def test_a_product_of_two_stores_nothing_but_its_result(product):
    x = nd.empty((40, 40), nd.float16)
    assert nd.jit(product).lower(x, x).remarks == []


def test_each_shape_gets_its_own_order():
    chain = nd.jit(functools.partial(nd.einsum, "ij,jk,kl->il"))
    wide, tall = nd.ones((2, 300), nd.float32), nd.ones((300, 2), nd.float32)
    # The other order would store 300 by 300 sums.
    for operands in [(wide, tall, wide), (tall, wide, tall)]:
        with nd.profile() as profile:
            assert np.all(np.asarray(chain(*operands)) == 600)
        assert 0 < sum(e.bytes for e in profile.events if e.kind == "kernel") < 300 * 300


def test_two_operands_or_a_given_path_need_one_trace():
    path = ["einsum_path", (1, 2), (0, 1)]
    judge = Judge(
        lambda xp, x: (xp.einsum("ij,kj", x, x), xp.einsum("ij,ij,kj", x, x, x, optimize=path)),
        modes=["jit"],
    )
    with counting() as moved:
        judge(ramp(2, 3))
        judge(ramp(4, 5))
    assert moved["traces"] == 1


def test_numpys_functions_run_on_the_device():
    def through_numpy(xp, x):
        pairs = [np.dot, np.inner, np.kron, np.matvec, np.outer, np.vecdot, np.vecmat]
        results = [function(x, x) for function in pairs] + [np.tensordot(ramp(3), x, axes=1)]
        return [*results, np.einsum("ij,jk", x, x, optimize=True), np.einsum("ij->i", x, out=x[0])]

    agree(through_numpy, ramp(3, 3))
    agree(lambda xp, x, n: np.einsum("ij,", x, n), ramp(3, 3), 2)


def test_numpy_does_what_the_device_cannot():
    host = ramp(3, 3)
    x = nd.asarray(host)
    for function in [
        lambda x: np.matmul(x, x, order="F"),
        lambda x: np.outer(x, host.astype(object)),
        lambda x: np.concatenate([np.ma.masked_equal(host, 1), x]).data,
        lambda x: da.from_array(x, chunks=2).argmax(0).compute(scheduler="sync"),
    ]:
        found = function(x)
        assert type(found) is np.ndarray
        np.testing.assert_array_equal(found, function(host))


@pytest.mark.filterwarnings("error::ndopt.HostFallbackWarning")
def test_a_join_with_a_dask_array_is_lazy_and_ends_on_the_device():
    host = ramp(3, 3)
    joined = np.concatenate([nd.asarray(host), da.from_array(host)])
    assert isinstance(joined, da.Array)
    found = joined.compute(scheduler="sync")
    assert type(found) is nd.Array
    np.testing.assert_array_equal(np.asarray(found), np.concatenate([host, host]))
