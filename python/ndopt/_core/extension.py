"""Tells the extension module which of the package's classes and functions to use."""

from __future__ import annotations

import os

import numpy as np

from .. import _native
from . import errors, trees
from .array import Array
from .host import wrap_operand

# What the names of the package's own files begin with.
PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep

_native.register(
    array=Array,
    numpy_array=np.ndarray,
    numpy_scalar=np.generic,
    numpy_bool=np.bool_,
    numpy_dtype=np.dtype,
    deferred=trees.Deferred,
    wrap_operand=wrap_operand,
    kind_of=trees.kind_of_instance,
    open_container=trees.open_container,
    key_of=trees.key_of,
    translate=errors.translate,
    folder=PACKAGE,
)
