"""Lets NumPy's keywords name the arrays that the Array API passes only by position."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from .._tracing.operation import Operation

# By NumPy's names for the leading parameters: the functions that have them.
_FUNCTIONS = {
    ("a",): """
        all any argmax argmin argpartition argsort asarray clip copy count_nonzero cumprod cumsum
        diagonal diff expand_dims flatnonzero full_like histogram max mean median min moveaxis
        nonzero ones_like partition percentile prod quantile ravel repeat roll round sort squeeze
        std sum swapaxes take transpose var zeros_like
    """,
    ("a", "b"): "tensordot",
    ("A",): "tile",
    ("ar",): "unique",
    ("arr",): "take_along_axis",
    ("array",): "broadcast_to pad",
    ("arrays",): "stack",
    ("dtype",): "finfo",
    ("int_type",): "iinfo",
    ("m",): "flip tril triu",
    ("object",): "array",
    ("val",): "imag real",
    ("x",): "unique_all unique_counts unique_inverse unique_values",
    ("z",): "angle",
}


def accept(function: Any, *keywords: str) -> None:
    """Renames the positional-only parameters in the code, since a wrapper would slow every call.

    The signature stays the Array API's.
    """
    plain = inspect.unwrap(function)
    plain.__signature__ = inspect.signature(plain)
    code = plain.__code__
    own = code.co_varnames[: code.co_posonlyargcount]
    # A variable that has the name already gets the parameter's in exchange.
    swaps = dict(zip((*own, *keywords), (*keywords, *own), strict=True))

    def swapped(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(swaps.get(name, name) for name in names)

    plain.__code__ = code.replace(
        co_posonlyargcount=0,
        co_varnames=swapped(code.co_varnames),
        co_cellvars=swapped(code.co_cellvars),
    )
    if isinstance(function, Operation):
        function._roles.update(zip(keywords, function._positional_roles, strict=False))


def accept_all(namespace: Mapping[str, Any]) -> None:
    for keywords, names in _FUNCTIONS.items():
        for name in names.split():
            accept(namespace[name], *keywords)
