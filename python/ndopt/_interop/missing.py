"""What to say about a name that the package lacks."""

from __future__ import annotations

from types import ModuleType

import numpy as np

_INSTEAD = {
    "asmatrix": "nd.atleast_2d and the operator @",
    "matrix": "nd.asarray and the operator @",
    "ma": "NaN with nd.nanmean and the like, or where=",
    "histogram2d": "nd.digitize and nd.add.at",
    "histogramdd": "nd.digitize and nd.add.at",
    "piecewise": "nd.select",
    "apply_over_axes": "a tuple of axes and keepdims=True",
    "genfromtxt": "nd.asarray(numpy.genfromtxt(...))",
    "memmap": "nd.asarray of a slice of a numpy.memmap",
}


def lacks(package: str, name: str, theirs: ModuleType = np) -> AttributeError:
    """Python itself suggests similar names."""
    message = f"module {package!r} has no attribute {name!r}"
    if name.startswith("_"):
        return AttributeError(message)
    own = f"{theirs.__name__}.{name}"
    if name in _INSTEAD:
        return AttributeError(f"{message}; use {_INSTEAD[name]}, or {own} on the host")
    if name in dir(theirs):
        return AttributeError(
            f"{message}; use {own}, which runs on the host, and nd.asarray to bring a result back"
        )
    return AttributeError(message)
