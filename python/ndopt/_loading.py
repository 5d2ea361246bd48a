"""`load`, which reads both NumPy's files and compiled modules."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from ._interop.hosted import uploaded
from ._native import Device
from ._programs import modules

# How a `.npy` file begins, and a `.npz` file with and without members.
_NUMPY_MAGIC = (b"\x93NUMPY", b"PK\x03\x04", b"PK\x05\x06")


class Archive(dict[str, Any]):
    """The arrays of a `.npz` file, which is already closed, with the members of NumPy's class."""

    @property
    def files(self) -> list[str]:
        return [*self]

    def close(self) -> None:
        pass

    def __enter__(self) -> Archive:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def _is_numpys(path: Any) -> bool:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return True
    # A pipe can be read only once.
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(8).startswith(_NUMPY_MAGIC)


def load(
    path: Any = None,
    mmap_mode: Any = None,
    allow_pickle: bool = False,
    *args: Any,
    file: Any = None,
    entry: str | None = None,
    device: Device | None = None,
    **kwargs: Any,
) -> Any:
    """The array of a `.npy` file, a dict of those in a `.npz`, or a function of a `.ndm` module.

    Arrays go to `device`; but text, records, a lone number and, if `allow_pickle`, objects stay
    NumPy's, and so does the map that `mmap_mode` asks for. `file` is NumPy's name for `path`, and
    `args` and `kwargs` go to `numpy.load`.

    The function is `entry`, or else `main`, or else the only one. It takes arrays and numbers by
    position, and returns None, an array or a tuple of arrays. Under `jit` it becomes part of the
    caller, which is then traced again for each new layout.

    >>> nd.savez("pair.npz", x=nd.arange(3), y=nd.ones(2))
    >>> print(nd.load("pair.npz")["x"])
    [0 1 2]
    """
    if (path is None) == (file is None):
        raise TypeError("load takes one file, as path or as file")
    path = file if path is None else path
    if entry is not None or not _is_numpys(path):
        if unknown := [*map(repr, args), *kwargs]:
            raise TypeError(f"loading a module takes no argument {unknown[0]}")
        return modules.load(path, entry=entry, device=device)
    contents = np.load(path, mmap_mode, allow_pickle, *args, **kwargs)
    if not isinstance(contents, np.lib.npyio.NpzFile):
        return uploaded(contents, device)
    with contents:
        return Archive({name: uploaded(array, device) for name, array in contents.items()})
