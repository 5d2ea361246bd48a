"""NumPy's views and NumPy's answers, compiled for any Vulkan GPU.

An Array API namespace, with `jit` to fuse whole functions. See docs/python.md.
"""

import typing as _typing
from math import e, inf, nan, pi

from numpy import (
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

from . import _native, _pickles, linalg, random
from ._core import dtypes as _dtypes
from ._core.array import Array
from ._core.devices import devices, stats, synchronize
from ._core.errors import HostFallbackWarning
from ._core.profile import Profile, profile
from ._interop.dlpack import from_dlpack
from ._interop.protocols import API_VERSIONS as _API_VERSIONS
from ._native import Device
from ._ops import methods as _methods  # noqa: F401
from ._ops import operators as _operators  # noqa: F401
from ._ops.copies import array, asarray, astype, copy
from ._ops.creation import (
    arange,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros,
    zeros_like,
)
from ._ops.cumulative import cumprod, cumsum, cumulative_prod, cumulative_sum, diff
from ._ops.einsum import einsum
from ._ops.elementwise import (
    abs,
    acos,
    acosh,
    add,
    angle,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    ceil,
    clip,
    conj,
    copysign,
    cos,
    cosh,
    divide,
    equal,
    erf,
    exp,
    exp2,
    expm1,
    floor,
    floor_divide,
    fmod,
    greater,
    greater_equal,
    hypot,
    isfinite,
    isinf,
    isnan,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    negative,
    nextafter,
    not_equal,
    positive,
    pow,
    reciprocal,
    remainder,
    rint,
    round,
    sign,
    signbit,
    sin,
    sinh,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    trunc,
    where,
)
from ._ops.gathers import compress, take, take_along_axis
from ._ops.histograms import bincount, histogram
from ._ops.inspection import __array_namespace_info__, can_cast, finfo, iinfo, isdtype, result_type
from ._ops.manipulation import concat, pad, roll, stack, tile
from ._ops.masks import flatnonzero, nonzero
from ._ops.products import (
    convolve,
    dot,
    inner,
    kron,
    matmul,
    matvec,
    outer,
    tensordot,
    vecdot,
    vecmat,
)
from ._ops.quantiles import median, percentile, quantile
from ._ops.reductions import all, any, argmax, argmin, count_nonzero, max, min, prod, sum
from ._ops.repeats import repeat
from ._ops.scatters import put_along_axis
from ._ops.sets import isin, unique, unique_all, unique_counts, unique_inverse, unique_values
from ._ops.sorting import argpartition, argsort, lexsort, partition, searchsorted, sort
from ._ops.statistics import mean, std, var
from ._ops.views import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    diagonal,
    expand_dims,
    flip,
    imag,
    matrix_transpose,
    moveaxis,
    permute_dims,
    ravel,
    real,
    reshape,
    sliding_window_view,
    squeeze,
    swapaxes,
    unstack,
)
from ._programs.control import cond, fori_loop, while_loop
from ._programs.jit import Jitted, jit
from ._programs.kernels import Kernel, launch
from ._programs.modules import Lowered, load

__version__ = _native.VERSION
__array_api_version__ = _API_VERSIONS[-1]

newaxis = None

# NumPy's names for the same functions.
absolute = abs
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
concatenate = concat
conjugate = conj
invert = bitwise_invert
left_shift = bitwise_left_shift
mod = remainder
power = pow
right_shift = bitwise_right_shift
transpose = permute_dims
true_divide = divide

if _typing.TYPE_CHECKING:
    from ml_dtypes import bfloat16
else:

    def __getattr__(name):
        if name == "bfloat16":
            return _dtypes.named(name).type
        raise AttributeError(f"module 'ndopt' has no attribute {name!r}")


_pickles.publish(globals())

__all__ = [
    "Array",
    "Device",
    "HostFallbackWarning",
    "Jitted",
    "Kernel",
    "Lowered",
    "Profile",
    "__array_namespace_info__",
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "all",
    "angle",
    "any",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "array",
    "asarray",
    "asin",
    "asinh",
    "astype",
    "atan",
    "atan2",
    "atanh",
    "bfloat16",
    "bincount",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "bool",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "ceil",
    "clip",
    "complex64",
    "complex128",
    "compress",
    "concat",
    "concatenate",
    "cond",
    "conj",
    "conjugate",
    "convolve",
    "copy",
    "copysign",
    "cos",
    "cosh",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "devices",
    "diagonal",
    "diff",
    "divide",
    "dot",
    "e",
    "einsum",
    "empty",
    "empty_like",
    "equal",
    "erf",
    "exp",
    "exp2",
    "expand_dims",
    "expm1",
    "eye",
    "finfo",
    "flatnonzero",
    "flip",
    "float16",
    "float32",
    "float64",
    "floor",
    "floor_divide",
    "fmod",
    "fori_loop",
    "from_dlpack",
    "full",
    "full_like",
    "greater",
    "greater_equal",
    "histogram",
    "hypot",
    "iinfo",
    "imag",
    "inf",
    "inner",
    "int8",
    "int16",
    "int32",
    "int64",
    "invert",
    "isdtype",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "jit",
    "kron",
    "launch",
    "left_shift",
    "less",
    "less_equal",
    "lexsort",
    "linalg",
    "linspace",
    "load",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "matmul",
    "matrix_transpose",
    "matvec",
    "max",
    "maximum",
    "mean",
    "median",
    "meshgrid",
    "min",
    "minimum",
    "mod",
    "moveaxis",
    "multiply",
    "nan",
    "negative",
    "newaxis",
    "nextafter",
    "nonzero",
    "not_equal",
    "ones",
    "ones_like",
    "outer",
    "pad",
    "partition",
    "percentile",
    "permute_dims",
    "pi",
    "positive",
    "pow",
    "power",
    "prod",
    "profile",
    "put_along_axis",
    "quantile",
    "random",
    "ravel",
    "real",
    "reciprocal",
    "remainder",
    "repeat",
    "reshape",
    "result_type",
    "right_shift",
    "rint",
    "roll",
    "round",
    "searchsorted",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sliding_window_view",
    "sort",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "stats",
    "std",
    "subtract",
    "sum",
    "swapaxes",
    "synchronize",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tensordot",
    "tile",
    "transpose",
    "tril",
    "triu",
    "true_divide",
    "trunc",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "var",
    "vecdot",
    "vecmat",
    "where",
    "while_loop",
    "zeros",
    "zeros_like",
]
