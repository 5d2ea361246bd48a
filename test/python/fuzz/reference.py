"""NumPy, except that it refuses whatever has no single answer, so results compare exactly."""

import functools
import math

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

# The contract bounds their error, so a program uses their results no further.
APPROXIMATE = "exp exp2 expm1 log log2 log10 log1p sin cos tan tanh sinh atan asinh".split()  # noqa: SIM905


ORDER_STATISTICS = ("median", "quantile", "percentile")
PRODUCTS = ("inner", "matmul", "matvec", "vecdot", "vecmat")


class AmbiguousError(Exception):
    """The numerical contract allows several answers, or a difference from NumPy is documented."""


def require(condition):
    if not condition:
        raise AmbiguousError


def kind(dtype):
    return "f" if dtype == BFLOAT16 else dtype.kind


def is_inexact(x):
    return kind(x.dtype) in "fc"


def widen(x):
    return x.astype("c16" if x.dtype.kind == "c" else "f8")


def require_portable(x):
    """Devices may flush subnormals, and NumPy's complex arithmetic ignores Annex G."""
    if x.dtype.kind == "c":
        require(np.isfinite(x).all())
        require_portable(x.real)
        require_portable(x.imag)
    elif is_inexact(x):
        require(not ((x != 0) & (abs(x) < ml_dtypes.finfo(x.dtype).tiny)).any())


def _require_small_integers(x, bound):
    """Sums and products of these are exact in any order."""
    wide = widen(x)
    require((wide == np.round(wide)).all() and np.all(bound(abs(wide)) < 2**23))


def _converted_total(name, x, **options):
    """With `dtype` or `out`. NumPy may round each step to either, so only exact totals count."""
    out = options.get("out")
    wanted = np.dtype(options["dtype"]) if out is None else out.dtype
    function, wide = getattr(np, name), widen(x)
    require(np.can_cast(x.dtype, wanted, "same_kind") and (name != "mean" or kind(wanted) in "fc"))
    if is_inexact(x) or kind(wanted) in "fc":
        bound = np.prod if name == "prod" else np.sum
        _require_small_integers(
            x, lambda sizes: bound(np.maximum(sizes, 1), options["axis"]) * 2**12
        )
        exact = function(wide, axis=options["axis"])
        require(
            np.all(exact * 16 == np.round(exact * 16)) and np.all(exact.astype(wanted) == exact)
        )
    # NumPy's cumsum broadcasts a single element into `out`.
    require(out is None or out.shape == np.shape(function(wide, axis=options["axis"])))
    # docs/python.md: the total must go into `out` as a ufunc's result would.
    require(np.can_cast(np.promote_types(x.dtype, wanted), wanted, "same_kind"))
    return function(x, **options)


def _total(name, x, **options):
    if options.keys() & {"dtype", "out"}:
        return _converted_total(name, x, **options)
    function = getattr(np, name)
    if not is_inexact(x):
        return function(x, **options)
    _require_small_integers(x, lambda sizes: function(np.maximum(sizes, 1), **options))
    return function(widen(x), **options).astype(x.dtype)


def _product(function, *operands):
    """A sum of products, of operands of one type."""
    if not is_inexact(operands[0]):
        return function(*operands)
    wide = [*map(widen, operands)]
    for x in wide:
        _require_small_integers(x, abs)
    require(np.all(function(*(np.maximum(abs(x), 1) for x in wide)) < 2**23))
    return function(*wide).astype(operands[0].dtype)


def _quotient(name, a, b):
    # The sign of a zero sum is open, and this would expose it.
    require(np.all(b != 0) or (name != "divide" and not is_inexact(np.asarray(a))))
    return getattr(np, name)(a, b)


def _extreme(name, *operands, **options):
    """The contract orders -0 below +0."""
    function = getattr(np, name)
    result = np.asarray(function(*operands, **options))
    if kind(result.dtype) != "f":
        return result
    signs = function(*(np.copysign(1.0, widen(np.asarray(x))) for x in operands), **options)
    return np.where(result == 0, np.copysign(0.0, signs).astype(result.dtype), result)


def _comparison(name, *operands):
    try:
        return getattr(np, name)(*operands)
    except OverflowError:
        # docs/python.md: booleans compare with any Python integer.
        require(not any(np.asarray(x).dtype == bool for x in operands))
        raise


def _approximate(name, x):
    wide = getattr(np, name)(widen(x).astype(np.longdouble))
    require_portable(wide.astype("f8" if x.itemsize == 8 else "f4"))
    return wide.astype("f8").astype(x.dtype)


def _at(name, x, key, values):
    """The key is one item, or a tuple of them."""
    values = np.broadcast_to(values, x[key].shape).copy()
    function = getattr(np, name)
    if not is_inexact(x):
        return function.at(x, key, values)
    wide = widen(x)
    if name in ("add", "multiply"):
        bound = np.maximum(abs(wide), 1)
        function.at(bound, key, np.maximum(abs(widen(values)), 1))
        for part in (x, values):
            _require_small_integers(part, lambda _: bound)
    function.at(wide, key, widen(values))
    if name in ("minimum", "maximum"):
        signs = np.copysign(1.0, widen(x))
        function.at(signs, key, np.copysign(1.0, widen(values)))
        wide = np.where(wide == 0, np.copysign(0.0, signs), wide)
    x[...] = wide
    return None


def _order_statistic(name, x, *arguments, **options):
    """Interpolation is exact between these, even in halves; but the sign of a zero is open."""
    _require_small_integers(x, lambda sizes: sizes * 2**17)
    return getattr(np, name)(x, *arguments, **options)


def _carried(value, like=None):
    """A loop or a branch has a row-major copy of each array, whose shape it keeps."""
    if isinstance(value, (tuple, list)):
        return type(value)(map(_carried, value, like or value))
    require(like is None or np.shape(value) == np.shape(like))
    return np.array(value, order="C") if isinstance(value, (np.ndarray, np.generic)) else value


class ControlFlow:
    """What NumPy lacks."""

    def fori_loop(self, lower, upper, body, value):
        value = _carried(value)
        for i in range(lower, upper):
            value = _carried(body(i, value), value)
        return value

    def while_loop(self, test, body, value):
        value = _carried(value)
        while test(value):
            value = _carried(body(value), value)
        return value

    def cond(self, holds, first, second, *operands):
        return (first if holds else second)(*operands)


def stable_order(x, axis, descending=False):
    """NumPy's `argsort`. Descending, NaNs still go last and ties still keep their order."""
    with np.errstate(invalid="ignore"):
        x = x.astype("f4") if x.dtype == BFLOAT16 else x
    if descending:
        x = -x if is_inexact(x) else ~x
    return np.argsort(x, axis, stable=True)


class Reference(ControlFlow):
    bfloat16 = BFLOAT16
    sliding_window_view = staticmethod(np.lib.stride_tricks.sliding_window_view)

    def __init__(self):
        for name in ("add", "multiply", "minimum", "maximum"):
            function = functools.partial(getattr(self, name))
            function.at = functools.partial(_at, name)
            setattr(self, name, function)

    def __getattr__(self, name):
        if name in ("sum", "prod", "cumsum", "cumprod", "mean"):
            return functools.partial(_total, name)
        if name in ("divide", "floor_divide", "remainder", "fmod"):
            return functools.partial(_quotient, name)
        if name in ("min", "max", "minimum", "maximum"):
            return functools.partial(_extreme, name)
        if name in ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal"):
            return functools.partial(_comparison, name)
        if name in ORDER_STATISTICS:
            return functools.partial(_order_statistic, name)
        if name in PRODUCTS:
            return functools.partial(_product, getattr(np, name))
        if name in APPROXIMATE:
            return functools.partial(_approximate, name)
        return getattr(np, name)

    def sign(self, x):
        # ml_dtypes keeps the sign of a zero, and NumPy drops it.
        return np.sign(widen(x)).astype(x.dtype) if x.dtype == BFLOAT16 else np.sign(x)

    def argsort(self, x, axis, descending=False):
        return stable_order(x, axis, descending)

    def sort(self, x, axis, descending=False):
        return np.take_along_axis(x, stable_order(x, axis, descending), axis)

    def lexsort(self, keys, axis):
        return np.lexsort([widen(x) if is_inexact(x) else x for x in keys], axis)

    def partition(self, x, kth, axis):
        """NumPy's may put either of two equal elements, such as -0 and 0, in a place."""
        return self.sort(x, axis)

    def argpartition(self, x, kth, axis):
        return stable_order(x, axis)

    def searchsorted(self, line, values, side):
        pair = (x.astype("f4") if x.dtype == BFLOAT16 else x for x in (line, values))
        return np.searchsorted(*pair, side)

    def unique(self, x, **options):
        """Of equal elements, such as -0 and 0, the first stands for all."""
        _, first, *others = np.unique(widen(x) if x.dtype == BFLOAT16 else x, True, **options)
        return (x.ravel()[first], *others)

    def isin(self, x, known):
        return np.isin(*(widen(x) if is_inexact(x) else x for x in (x, known)))

    def repeat(self, x, count, axis=None):
        require(np.size(x) or np.all(np.asarray(count) >= 0))
        return np.repeat(x, count, axis)

    def power(self, x, exponent):
        result = np.power(x, exponent)
        require(np.size(result) or is_inexact(result) or np.all(np.asarray(exponent) >= 0))
        return result

    def copysign(self, x, sign):
        require(not np.isnan(sign).any())
        return np.copysign(x, sign)

    def astype(self, x, dtype):
        x, dtype = np.asarray(x), np.dtype(dtype)
        if dtype.kind in "iu" and is_inexact(x):
            real, limits = widen(x).real, np.iinfo(dtype)
            require(((real >= limits.min) & (real < limits.max)).all())
        if BFLOAT16 in (dtype, x.dtype):
            # ml_dtypes rounds twice.
            single = x.real.astype("f4")
            require(x.dtype.kind != "c" and ((single == widen(x)) | np.isnan(single)).all())
            x = single
        return x.astype(dtype, order="C")

    def multiply(self, a, b):
        product = np.multiply(a, b)
        if product.dtype.kind == "c":
            for factor in (a, b):
                _require_small_integers(np.asarray(factor), np.square)
        return product

    def einsum(self, subscripts, *operands, **options):
        return _product(functools.partial(np.einsum, subscripts), *operands)

    def convolve(self, a, taps, mode):
        rows = [(a, taps)] if a.ndim == 1 else [(row, taps) for row in a.reshape(-1, a.shape[-1])]
        if is_inexact(a):
            _require_small_integers(taps, np.sum)
            _require_small_integers(a, lambda sizes: sizes * abs(widen(taps)).sum())
            rows = [map(widen, pair) for pair in rows]
        result = np.array([np.convolve(*pair, mode) for pair in rows]).astype(a.dtype)
        length = len(np.convolve(np.zeros(a.shape[-1]), np.zeros(len(taps)), mode))
        return result.reshape(*a.shape[:-1], length)


def _edges(random, count, dtype):
    """Integers beside powers of two and their negatives, small ones, and any others."""
    powers = np.left_shift(1, random.integers(0, 8 * dtype.itemsize, count))
    near = powers * random.choice([-1, 1], count) + random.integers(-1, 2, count)
    others = random.integers(-(2**63), 2**63, count)
    return np.choose(random.integers(4, size=count), [near, near, others % 7 - 3, others])


def data(seed, shape, dtype, edges=False):
    """Mostly small integers; for some seeds, values of every size, or negative zeros."""
    random, dtype, count = np.random.default_rng(seed), np.dtype(dtype), math.prod(shape)
    values = random.integers(0 if dtype.kind in "bu" else -3, 2 if dtype.kind == "b" else 4, count)
    if dtype.kind == "c":
        values = values + 1j * random.integers(-3, 4, count)
    elif edges and dtype.kind in "iu":
        values = _edges(random, count, dtype)
    elif edges and seed % 3 == 1 and dtype.kind == "f":
        values = random.choice([0.0, -0.0, 1, -1, 0.5, -2.5, 1000, np.inf, -np.inf, np.nan], count)
    elif seed % 3 == 0 and dtype.kind in "iu":
        values = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, True)
    elif seed % 3 == 0 and kind(dtype) == "f":
        values = values * random.uniform(0.5, 99, count)
        if count and seed % 2:
            values[random.integers(count, size=3)] = random.choice([np.nan, np.inf, -np.inf], 3)
    if kind(dtype) == "f" and seed % 2:
        values = -values.astype("f8")
    return values.astype(dtype).reshape(shape)
