"""Element types, which are NumPy's own dtypes, and NumPy's rules for mixing them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _native

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = DType | type | str
# A Python int, float or complex is weak: it takes the precision of the arrays that it meets.
Kind: TypeAlias = DType | type

BOOL = np.dtype(np.bool_)
INT64 = np.dtype(np.int64)
FLOAT16 = np.dtype(np.float16)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
_OF_ML_DTYPES = ("bfloat16", *_native.STORAGE_NAMES)


@functools.cache
def named(name: str) -> DType:
    if name in _OF_ML_DTYPES:
        import ml_dtypes  # Slow, and seldom needed.

        dtype: DType = np.dtype(getattr(ml_dtypes, name))
        return dtype
    return np.dtype(name)


@functools.cache
def name_of(dtype: DType) -> str:
    if dtype.name not in (*_native.TYPE_NAMES, *_native.STORAGE_NAMES):
        raise TypeError(
            f"arrays cannot hold {dtype}, only {', '.join(_native.TYPE_NAMES)} "
            "and the small types of ml_dtypes"
        )
    return dtype.name


def as_dtype(dtype: DTypeLike) -> DType:
    is_name = isinstance(dtype, str) and dtype in _OF_ML_DTYPES
    return named(dtype if is_name else name_of(np.dtype(dtype)))


@functools.lru_cache(maxsize=1024, typed=True)
def is_storage(kind: Kind) -> bool:
    """Whether it is one of the small types of `ml_dtypes`, which are only moved and converted."""
    return isinstance(kind, np.dtype) and kind.name in _native.STORAGE_NAMES


def unpacked(dtype: DType) -> DType:
    """A type to compute in that has all its values: itself, unless it is a storage type."""
    if not is_storage(dtype):
        return dtype
    return FLOAT32 if "float" in dtype.name else np.dtype(dtype.name[:-1] + "8")


def require_computable(kind: Kind) -> None:
    if isinstance(kind, np.dtype) and is_storage(kind):
        raise TypeError(
            f"{kind} can only be stored, moved and converted; to compute with it, cast it first, "
            f"as with x.astype(nd.{unpacked(kind)})"
        )


def is_bfloat16(kind: Kind) -> bool:
    return isinstance(kind, np.dtype) and name_of(kind) == "bfloat16"


def is_integer(dtype: DType) -> bool:
    require_computable(dtype)
    return dtype.kind in "iu"


def is_inexact(dtype: DType) -> bool:
    require_computable(dtype)
    return dtype.kind not in "biu"


def widened(dtype: DType) -> DType:
    """The type in which halves do arithmetic of several steps."""
    return FLOAT32 if is_inexact(dtype) and dtype.itemsize == 2 else dtype


def part_of(dtype: DType) -> DType:
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def kind_of_number(number: object) -> Kind:
    if type(number) in (int, float, complex):
        return type(number)
    if isinstance(number, np.generic):
        return as_dtype(number.dtype)
    if isinstance(number, bool):
        return BOOL
    return next(weak for weak in (int, float, complex) if isinstance(number, weak))


def fits(number: int, dtype: DType) -> bool:
    return bool(np.iinfo(dtype).min <= number <= np.iinfo(dtype).max)


def _without_bfloat16(kinds: Sequence[Kind]) -> tuple[list[Kind], DType]:
    """Lets bfloat16 promote as float16 does; also gives what float16 then stands for."""
    for kind in kinds:
        require_computable(kind)
    if not any(map(is_bfloat16, kinds)):
        return list(kinds), FLOAT16
    both_halves = any(kind is FLOAT16 for kind in kinds)
    substituted = [FLOAT16 if is_bfloat16(kind) else kind for kind in kinds]
    return substituted, FLOAT32 if both_halves else named("bfloat16")


# With `typed`, because a dtype equals the Python type that it is made from.
@functools.lru_cache(maxsize=1024, typed=True)
def promote(*kinds: Kind) -> DType:
    """A storage type mixes only with itself, with booleans and with numbers of its kind."""
    for stored in kinds:
        if isinstance(stored, np.dtype) and is_storage(stored):
            numbers = (int, float) if unpacked(stored) == FLOAT32 else (int,)
            if all(k in ((stored, BOOL) if isinstance(k, np.dtype) else numbers) for k in kinds):
                return stored
    substituted, half = _without_bfloat16(kinds)
    result = np.result_type(*(k if isinstance(k, np.dtype) else k(0) for k in substituted))
    return half if result == FLOAT16 else as_dtype(result)


@functools.lru_cache(maxsize=1024, typed=True)
def resolve(ufunc: np.ufunc, *kinds: Kind) -> tuple[DType, ...]:
    """The types of the operands, then of the result, of the loop that NumPy would run."""
    if not any(isinstance(kind, np.dtype) for kind in kinds):
        kinds = (promote(*kinds),) * len(kinds)
    substituted, half = _without_bfloat16(kinds)
    loop = ufunc.resolve_dtypes((*substituted, None))
    return tuple(half if dtype == FLOAT16 else as_dtype(dtype) for dtype in loop)


def can_cast(source: DType, target: DType, casting: Any = "safe") -> bool:
    if is_storage(source) or is_storage(target):
        return np.can_cast(source, target, casting)
    if casting == "safe":
        return promote(source, target) == target
    first, second = _without_bfloat16([source, target])[0]
    return np.can_cast(first, second, casting)
