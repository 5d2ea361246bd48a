"""`ndopt.jax` against JAX on the CPU."""

import gc
import re
import subprocess
import sys

import jax
import jax.numpy as jnp
import jax_models
import numpy as np
import pytest
from checkout import ROOT
from doctests import run_examples
from jax import lax
from jax.scipy import special
from jax_models import normal

import ndopt as nd
import ndopt.jax

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_disable_most_optimizations", True)


def assert_close(actual, expected, tolerance=2e-5):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for k, pair in enumerate(zip(*map(jax.tree.leaves, (actual, expected)), strict=True)):
        if jnp.issubdtype(pair[1].dtype, jax.dtypes.prng_key):
            pair = map(jax.random.key_data, pair)
        ours, theirs = map(np.asarray, pair)
        assert (k, ours.dtype, ours.shape) == (k, theirs.dtype, theirs.shape)
        if ours.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, theirs, f"result {k}")
        else:
            wide = (x.astype(np.result_type(x.dtype, "f4")) for x in (ours, theirs))
            np.testing.assert_allclose(*wide, tolerance, tolerance, err_msg=f"result {k}")


def check(function, *args, tolerance=2e-5):
    assert_close(ndopt.jax.compile(function, *args)(*args), jax.jit(function)(*args), tolerance)


def symbolic(text, dtype="float32", **options):
    return jax.ShapeDtypeStruct(jax.export.symbolic_shape(text, **options), dtype)


@pytest.mark.parametrize("dtype", [jnp.int4, jnp.float8_e4m3fn])
def test_small_types_are_moved_cast_and_computed_on(dtype):
    def function(x, y):
        rounded = (y * 4).astype(dtype)
        joined = jnp.pad(jnp.concatenate([x, rounded]).T, 1)[jnp.array([2, 0])]
        total, _ = lax.scan(lambda kept, row: (jnp.maximum(kept * row, row), ()), x[0], x)
        octets = lax.bitcast_convert_type(x, jnp.uint8)
        return joined, total, x.astype(y.dtype) @ y.T, lax.bitcast_convert_type(octets, dtype)

    check(function, np.float32([[1, -2], [3, 0.5], [-1, 5]]).astype(dtype), normal(3, 2))


@pytest.mark.parametrize("name", ["mlp", "cnn", "transformer", "rnn"])
def test_a_model_and_its_gradient_take_any_batch(name):
    apply, parameters, shape = getattr(jax_models, name)()

    def loss(parameters, x):
        y = apply(parameters, x)
        return (y * y).mean(), y

    step = jax.value_and_grad(loss, has_aux=True)
    compiled = ndopt.jax.compile(step, parameters, symbolic(f"b, {str(shape)[1:-1]}"))
    traces = nd.stats()["traces"]
    for batch in (3, 5):
        x = normal(batch, *shape)
        assert_close(compiled(parameters, x), jax.jit(step)(parameters, x))
    assert nd.stats()["traces"] == traces + 1


def test_a_saved_module_takes_any_batch_and_checks_the_rest(tmp_path):
    apply, parameters, _ = jax_models.rnn()
    ndopt.jax.compile(lambda x: apply(parameters, x), symbolic("b, t, 3")).save(tmp_path / "m.ndm")
    module = nd.load(tmp_path / "m.ndm")
    for x in (normal(2, 4, 3), normal(1, 1, 3)):
        assert_close(module(x), apply(parameters, x))
    with pytest.raises(ValueError, match=r"must have shape \(b, t, 3\)"):
        module(normal(2, 4, 5))


X, INDICES = normal(4, 5), np.array([3, -1, 0, 3, 9, -7], np.int32)
INTEGERS = np.array([7, -7, 0, -(2**31), 2**31 - 1, 33, 1, -1], np.int32)
TIES = np.array([[2, np.nan, -1, 2, 0.5], [1, 1, np.inf, -3, 1]], np.float32)


def gathers(x, i):
    return (
        x[i],
        x.at[i, i[::-1]].get(mode="fill"),
        jnp.take_along_axis(x, i[:4, None] % 5, 1),
        jax.vmap(lambda k: lax.dynamic_slice(x, (k, 1), (2, 3)))(i),
        lax.dynamic_slice(x, (i[4], i[1]), (2, 5)),
    )


def scatters(x, i):
    return (
        x.at[i].add(x[:1]),
        x.at[i[1:], 1:3].set(7.0),
        x.at[:, i].max(0.25, mode="clip"),
        jax.vmap(lambda row, k: row.at[k].subtract(2))(x, i[2:]),
        lax.dynamic_update_slice(x, x[:2, :2], (i[0], i[2])),
    )


def layouts(x):
    return (
        lax.pad(x, x[0, 0], [(1, -2, 1), (-1, 2, 2)]),
        jnp.roll(x, 2, 1)[::-2, 1::2].T.ravel(),
        jnp.stack(jnp.unstack(jnp.tile(x, (1, 2)))[:2], 1),
        lax.bitcast_convert_type(lax.bitcast_convert_type(x, jnp.uint16)[..., ::-1], jnp.int32),
    )


def integers(a):
    b = a[::-1]
    shifts = lax.shift_right_logical(a, b), lax.shift_right_arithmetic(a, b), a << b
    counts = lax.population_count(a), lax.clz(a), lax.clz(a.astype("int8")).astype(int)
    return lax.div(a, b), lax.rem(a, b), a // 3, a**5, *shifts, *counts, jnp.bitwise_xor.reduce(a)


def sorts(x):
    order = jnp.arange(10).reshape(2, 5) % 3
    return jnp.argsort(x), lax.top_k(x, 3), lax.sort((order, x), num_keys=2), x.argmax(1)


def totals(x):
    def later(a, b):
        return jnp.maximum(a[0], b[0]), jnp.where(b[0] > a[0], b[1], a[1])

    pairs = lax.reduce((x, -x), (-np.float32(9), np.float32(0)), later, (1,))
    return pairs, lax.cummax(x, 1, reverse=True), x.cumsum(0), lax.cumlogsumexp(x, 1)


def convolutions(x, w):
    def total(x, w):
        options = {"lhs_dilation": (2,), "rhs_dilation": (2,), "feature_group_count": 2}
        y = lax.conv_general_dilated(x, w, (2,), [(2, -1)], **options)
        return (lax.reduce_window(y, 0.0, lax.add, (1, 1, 2), (1, 1, 2), "SAME") ** 2).sum()

    return jax.value_and_grad(total, (0, 1))(x, w)


def windows_that_do_not_fit(x, w):
    def total(x, w):
        y = lax.conv_general_dilated(x, w, (1,), [(0, 0)], lhs_dilation=(2,), rhs_dilation=(3,))
        return y.sum() + pool(x).sum(), y

    def pool(x, start=-np.inf, combine=lax.max):
        return lax.reduce_window(x, start, combine, (1, 1, 4), (1, 1, 1), "VALID")

    gradients = jax.value_and_grad(total, (0, 1), has_aux=True)(x, w)
    return gradients, jax.jvp(pool, (x,), (x,)), pool(x, 1.0, lax.mul)


def loops(x, n):
    halved = jax.vmap(lambda y: lax.while_loop(lambda y: abs(y).max() > 0.2, lambda y: y / 2, y))
    branches = [jnp.negative, jnp.abs, jnp.square]
    counted = lax.fori_loop(0, n, lambda k, y: lax.switch(k, branches, y), x)
    empty = lax.scan(lambda c, y: (c + y, c), x[0], x[:0])
    return halved(x), counted, empty, lax.scan(lambda c, y: (c + y, c), x[0], x, reverse=True)


def floats(x):
    z = lax.complex(x, x[::-1])
    rounded = lax.reduce_precision(x * 1e5, 5, 10), lax.round(jnp.floor(x * 8) / 2)
    return *rounded, jnp.cbrt(x), x**-3, (z * z.conj()).astype("complex64").real


def transforms(x):
    return jnp.fft.irfft(jnp.fft.rfft(x), 5), jnp.fft.ifft(x, axis=0)


def matrices(a):
    square = a[:, :4]
    definite = square @ square.T + jnp.eye(4)
    right = lax.linalg.triangular_solve(definite, a.T, lower=True, transpose_a=True)
    return jnp.linalg.cholesky(jnp.stack([definite, -definite])), right, lax.linalg.lu(a)


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (gathers, (X, INDICES)),
        (scatters, (X, INDICES)),
        (layouts, (X,)),
        (integers, (INTEGERS,)),
        (sorts, (TIES,)),
        (totals, (X,)),
        (convolutions, (normal(2, 32, 7) / 4, normal(6, 16, 3))),
        (windows_that_do_not_fit, (normal(2, 2, 2), normal(16, 2, 3))),
        (loops, (X, 4)),
        (floats, (X,)),
        (matrices, (X,)),
        (transforms, (X,)),
    ],
    ids=lambda item: getattr(item, "__name__", ""),
)
def test_primitives(function, args):
    check(function, *args)


def test_random_numbers_are_those_of_jax():
    def draw(key, seed):
        first, second = jax.random.split(jax.random.fold_in(key, 5))
        return second, jax.random.normal(first, (2, 3)), jax.random.bits(jax.random.PRNGKey(seed))

    check(draw, jax.random.key(7), -3, tolerance=1e-6)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-5), ("float64", 1e-12)])
def test_special_functions(dtype, tolerance):
    def functions(x, p):
        # The ratio shows the relative error in the tail.
        tail = special.erfc(abs(x)) * jnp.exp(x * x)
        return special.erfc(x), tail, special.erfinv(p), special.gammaln(3 * x), special.digamma(x)

    x = np.linspace(-8.9, 9, 64, dtype=dtype)
    p = np.array([*np.tanh(x[8:-8]), 0, 1, -1, 2, 1e-20, np.nan, 0.5, -0.9], dtype)
    with jax.enable_x64(dtype == "float64"):
        check(functions, x, p, tolerance=tolerance)


def test_sizes_are_solved_and_checked():
    def function(x):
        return x[1:].reshape(-1)[::3] + x.shape[0] // 4

    example = symbolic("2 * n + 1, 2", constraints=["n >= 2"])
    compiled = ndopt.jax.compile(function, example)
    assert_close(compiled(normal(9, 2)), function(normal(9, 2)))
    with pytest.raises(ValueError, match="must have n >= 2"):
        compiled(normal(3, 2))
    with pytest.raises(ValueError, match=r"must have shape \(2\*n \+ 1, 2\)"):
        compiled(normal(8, 2))


def test_arguments_unlike_the_examples_are_refused():
    compiled = ndopt.jax.compile(lambda p: p["w"], {"w": X})
    with pytest.raises(TypeError, match=r"argument \[0\]\['w'\] must hold float32, not int32"):
        compiled({"w": X.astype("int32")})
    with pytest.raises(ValueError, match=r"must have shape \(4, 5\)"):
        compiled({"w": X[0]})
    with pytest.raises(TypeError, match="must nest as"):
        compiled([X])
    with pytest.raises(TypeError, match="transform the function first"):
        jax.grad(compiled)({"w": X})


def test_a_missing_primitive_is_named_with_its_line():
    with pytest.raises(NotImplementedError, match=r"primitive igamma, at .*test_jax\.py:\d+"):
        ndopt.jax.compile(jax.jit(lambda x: lax.igamma(x, x)), X)
    with pytest.raises(NotImplementedError, match=r"primitive bessel_i0e, at .*test_jax\.py:\d+"):
        ndopt.jax.compile(lambda x: jnp.i0(x) + 1, X)


def test_an_array_of_jax_is_uploaded_once_and_is_never_a_result():
    x = jnp.asarray(X)
    compiled = ndopt.jax.compile(lambda x: x, x)
    compiled(x)[...] = 0
    before = nd.stats()["bytes_to_device"]
    assert_close(compiled(x), X)
    assert nd.stats()["bytes_to_device"] == before
    identity = id(x)
    del x
    gc.collect()
    assert identity not in ndopt.jax._uploaded


def test_importing_ndopt_imports_no_framework():
    code = "import ndopt, sys; assert not {'jax', 'torch'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs" / "frameworks.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", manual, re.S)[0], {})
    assert (tmp_path / "gradient.ndm").exists()


def test_the_docstring():
    run_examples(ndopt.jax.compile.__doc__)
