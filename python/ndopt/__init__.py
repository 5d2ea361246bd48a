"""NumPy's views and NumPy's answers, compiled for any Vulkan GPU.

An Array API namespace, with `jit` to fuse whole functions. See docs/python.md.
"""

# What is imported `as` itself is public, to type checkers too.

import importlib as _importlib
import typing as _typing

from . import _native, _pickles, fft as fft, lib as lib, linalg as linalg, random as random
from ._core import dtypes as _dtypes
from ._core.array import Array as Array
from ._core.devices import (
    devices as devices,
    evaluate as evaluate,
    release_memory as release_memory,
    stats as stats,
    synchronize as synchronize,
)
from ._core.errors import HostFallbackWarning as HostFallbackWarning
from ._core.profile import Profile as Profile, profile as profile
from ._interop import (
    missing as _missing,
    neighbours as _neighbours,  # noqa: F401
)
from ._interop.borrowed import *  # noqa: F403
from ._interop.classes import ndarray as ndarray
from ._interop.dlpack import from_dlpack as from_dlpack
from ._interop.hosted import (
    frombuffer as frombuffer,
    fromfile as fromfile,
    fromiter as fromiter,
    loadtxt as loadtxt,
    nditer as nditer,
    roots as roots,
    save as save,
    vectorize as vectorize,
)
from ._interop.protocols import API_VERSIONS as _API_VERSIONS
from ._interop.windows import (
    bartlett as bartlett,
    blackman as blackman,
    hamming as hamming,
    hanning as hanning,
    kaiser as kaiser,
)
from ._linalg.fitting import polyfit as polyfit
from ._loading import load as load
from ._native import Device as Device
from ._ops import operators as _operators, unbuffered as _unbuffered  # noqa: F401
from ._ops.copies import array as array, asarray as asarray, astype as astype, copy as copy
from ._ops.creation import (
    arange as arange,
    empty as empty,
    empty_like as empty_like,
    eye as eye,
    full as full,
    full_like as full_like,
    linspace as linspace,
    meshgrid as meshgrid,
    ones as ones,
    ones_like as ones_like,
    tril as tril,
    triu as triu,
    zeros as zeros,
    zeros_like as zeros_like,
)
from ._ops.cumulative import (
    cumprod as cumprod,
    cumsum as cumsum,
    cumulative_prod as cumulative_prod,
    cumulative_sum as cumulative_sum,
    diff as diff,
)
from ._ops.einsum import einsum as einsum
from ._ops.elementwise import (
    abs as abs,
    acos as acos,
    acosh as acosh,
    add as add,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    bitwise_and as bitwise_and,
    bitwise_invert as bitwise_invert,
    bitwise_left_shift as bitwise_left_shift,
    bitwise_or as bitwise_or,
    bitwise_right_shift as bitwise_right_shift,
    bitwise_xor as bitwise_xor,
    ceil as ceil,
    conj as conj,
    copysign as copysign,
    cos as cos,
    cosh as cosh,
    divide as divide,
    equal as equal,
    erf as erf,
    exp as exp,
    exp2 as exp2,
    expm1 as expm1,
    floor as floor,
    floor_divide as floor_divide,
    fmod as fmod,
    greater as greater,
    greater_equal as greater_equal,
    hypot as hypot,
    isfinite as isfinite,
    isinf as isinf,
    isnan as isnan,
    less as less,
    less_equal as less_equal,
    log as log,
    log1p as log1p,
    log2 as log2,
    log10 as log10,
    logaddexp as logaddexp,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    negative as negative,
    nextafter as nextafter,
    not_equal as not_equal,
    positive as positive,
    pow as pow,
    reciprocal as reciprocal,
    remainder as remainder,
    rint as rint,
    sign as sign,
    signbit as signbit,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    square as square,
    subtract as subtract,
    tan as tan,
    tanh as tanh,
    trunc as trunc,
)
from ._ops.gathers import compress as compress, take as take, take_along_axis as take_along_axis
from ._ops.inspection import (
    __array_namespace_info__ as __array_namespace_info__,
    can_cast as can_cast,
    finfo as finfo,
    iinfo as iinfo,
    isdtype as isdtype,
    result_type as result_type,
)
from ._ops.manipulation import concat as concat, roll as roll, stack as stack, tile as tile
from ._ops.masks import flatnonzero as flatnonzero, nonzero as nonzero
from ._ops.maths import (
    angle as angle,
    cbrt as cbrt,
    clip as clip,
    deg2rad as deg2rad,
    divmod as divmod,
    fabs as fabs,
    fix as fix,
    float_power as float_power,
    fmax as fmax,
    fmin as fmin,
    frexp as frexp,
    heaviside as heaviside,
    isneginf as isneginf,
    isposinf as isposinf,
    ldexp as ldexp,
    logaddexp2 as logaddexp2,
    modf as modf,
    nan_to_num as nan_to_num,
    rad2deg as rad2deg,
    round as round,
    sinc as sinc,
    spacing as spacing,
)
from ._ops.products import (
    convolve as convolve,
    dot as dot,
    inner as inner,
    kron as kron,
    matmul as matmul,
    matvec as matvec,
    outer as outer,
    tensordot as tensordot,
    vecdot as vecdot,
    vecmat as vecmat,
)
from ._ops.reductions import (
    all as all,
    any as any,
    argmax as argmax,
    argmin as argmin,
    count_nonzero as count_nonzero,
    max as max,
    min as min,
    prod as prod,
    sum as sum,
)
from ._ops.scatters import put_along_axis as put_along_axis
from ._ops.shaping import (
    array_split as array_split,
    atleast_1d as atleast_1d,
    atleast_2d as atleast_2d,
    atleast_3d as atleast_3d,
    dsplit as dsplit,
    fliplr as fliplr,
    flipud as flipud,
    hsplit as hsplit,
    rollaxis as rollaxis,
    rot90 as rot90,
    split as split,
    vsplit as vsplit,
)
from ._ops.sorting import (
    argpartition as argpartition,
    argsort as argsort,
    lexsort as lexsort,
    partition as partition,
    searchsorted as searchsorted,
    sort as sort,
)
from ._ops.statistics import mean as mean, std as std, var as var
from ._ops.views import (
    broadcast_arrays as broadcast_arrays,
    broadcast_shapes as broadcast_shapes,
    broadcast_to as broadcast_to,
    diagonal as diagonal,
    expand_dims as expand_dims,
    flip as flip,
    imag as imag,
    matrix_transpose as matrix_transpose,
    moveaxis as moveaxis,
    permute_dims as permute_dims,
    ravel as ravel,
    real as real,
    reshape as reshape,
    sliding_window_view as sliding_window_view,
    squeeze as squeeze,
    swapaxes as swapaxes,
    unstack as unstack,
)
from ._programs.control import cond as cond, fori_loop as fori_loop, while_loop as while_loop
from ._programs.jit import Jitted as Jitted, jit as jit
from ._programs.kernels import Kernel as Kernel, launch as launch
from ._programs.modules import Lowered as Lowered
from ._routines import methods as _methods, ufunc_methods as _ufunc_methods  # noqa: F401
from ._routines.bits import packbits as packbits, unpackbits as unpackbits
from ._routines.calculus import (
    correlate as correlate,
    ediff1d as ediff1d,
    gradient as gradient,
    interp as interp,
    trapezoid as trapezoid,
    unwrap as unwrap,
)
from ._routines.choices import (
    choose as choose,
    copyto as copyto,
    extract as extract,
    place as place,
    put as put,
    putmask as putmask,
    select as select,
    where as where,
)
from ._routines.comparisons import (
    allclose as allclose,
    array_equal as array_equal,
    array_equiv as array_equiv,
    isclose as isclose,
    iscomplex as iscomplex,
    isreal as isreal,
    real_if_close as real_if_close,
)
from ._routines.covariances import average as average, corrcoef as corrcoef, cov as cov, ptp as ptp
from ._routines.grids import (
    argwhere as argwhere,
    c_ as c_,
    fromfunction as fromfunction,
    geomspace as geomspace,
    indices as indices,
    ix_ as ix_,
    logspace as logspace,
    mgrid as mgrid,
    ogrid as ogrid,
    r_ as r_,
    ravel_multi_index as ravel_multi_index,
    unravel_index as unravel_index,
)
from ._routines.histograms import bincount as bincount, digitize as digitize, histogram as histogram
from ._routines.joins import (
    append as append,
    block as block,
    column_stack as column_stack,
    delete as delete,
    dstack as dstack,
    hstack as hstack,
    insert as insert,
    resize as resize,
    trim_zeros as trim_zeros,
    vstack as vstack,
)
from ._routines.layouts import (
    asanyarray as asanyarray,
    asarray_chkfinite as asarray_chkfinite,
    ascontiguousarray as ascontiguousarray,
    asfortranarray as asfortranarray,
    isfortran as isfortran,
    may_share_memory as may_share_memory,
    require as require,
    shares_memory as shares_memory,
)
from ._routines.mapping import apply_along_axis as apply_along_axis
from ._routines.matrices import (
    cross as cross,
    diag as diag,
    diag_indices as diag_indices,
    diag_indices_from as diag_indices_from,
    diagflat as diagflat,
    fill_diagonal as fill_diagonal,
    identity as identity,
    trace as trace,
    tri as tri,
    tril_indices as tril_indices,
    tril_indices_from as tril_indices_from,
    triu_indices as triu_indices,
    triu_indices_from as triu_indices_from,
    vander as vander,
    vdot as vdot,
)
from ._routines.nan_reductions import (
    nanargmax as nanargmax,
    nanargmin as nanargmin,
    nancumprod as nancumprod,
    nancumsum as nancumsum,
    nanmax as nanmax,
    nanmean as nanmean,
    nanmin as nanmin,
    nanprod as nanprod,
    nanstd as nanstd,
    nansum as nansum,
    nanvar as nanvar,
)
from ._routines.padding import pad as pad
from ._routines.polynomials import (
    polyadd as polyadd,
    polyder as polyder,
    polymul as polymul,
    polysub as polysub,
    polyval as polyval,
)
from ._routines.quantiles import (
    median as median,
    nanmedian as nanmedian,
    nanpercentile as nanpercentile,
    nanquantile as nanquantile,
    percentile as percentile,
    quantile as quantile,
)
from ._routines.repeats import repeat as repeat
from ._routines.sets import (
    intersect1d as intersect1d,
    isin as isin,
    setdiff1d as setdiff1d,
    setxor1d as setxor1d,
    union1d as union1d,
    unique as unique,
    unique_all as unique_all,
    unique_counts as unique_counts,
    unique_inverse as unique_inverse,
    unique_values as unique_values,
)

__version__ = _native.VERSION
__array_api_version__ = _API_VERSIONS[-1]

newaxis = None

# NumPy's names for the same functions.
absolute = abs
amax = max
amin = min
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
around = round
bitwise_not = bitwise_invert
concatenate = concat
conjugate = conj
degrees = rad2deg
invert = bitwise_invert
left_shift = bitwise_left_shift
mod = remainder
power = pow
radians = deg2rad
right_shift = bitwise_right_shift
transpose = permute_dims
true_divide = divide

if _typing.TYPE_CHECKING:
    from ml_dtypes import bfloat16 as bfloat16
    from numpy import testing as testing
else:

    def __getattr__(name):
        """These are slow to import."""
        if name == "bfloat16":
            return _dtypes.named(name).type
        if name == "testing":
            return _importlib.import_module("numpy.testing")
        raise _missing.lacks(__name__, name)

    __all__ = sorted(
        {name for name in globals() if not name.startswith("_")}
        | {"__array_namespace_info__", "bfloat16", "testing"}
    )


_pickles.publish(globals())
