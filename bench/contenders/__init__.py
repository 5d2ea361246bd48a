"""What the benchmark needs of a library. Each is imported only in its own worker processes."""

import abc
import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data import HostArray, Input
from ..workloads import Program, Workload


class Contender(abc.ABC):
    @abc.abstractmethod
    def describe(self) -> str:
        """The version and the device."""

    @abc.abstractmethod
    def upload(self, source: Input) -> Any: ...

    @abc.abstractmethod
    def compile(self, workload: Workload, side: int) -> Program:
        """A function of the inputs that returns a new row-major array."""

    def compile_portable(self, program: Program) -> Program:
        """Likewise, of a program that takes a namespace with NumPy's names first."""
        raise NotImplementedError

    def sample(self, result: Any, part: slice) -> HostArray:
        """A part of the flattened result."""
        return self.download(result.reshape(-1), part)

    @abc.abstractmethod
    def wait(self, result: Any) -> None: ...

    @abc.abstractmethod
    def download(self, result: Any, rows: slice | None) -> HostArray: ...

    def release(self) -> None:  # noqa: B027
        """Gives cached device memory back, if the library can."""


@dataclass(frozen=True)
class Entry:
    package: str
    module: str
    class_name: str
    # How many processes share the rows, to compile them side by side.
    processes: int = 1
    # Its kernels were compiled elsewhere, and may hang the device, so it runs after all else.
    precompiled: bool = False


OURS = "ndopt"
ENTRIES = {
    OURS: Entry("ndopt", "ours", "Ndopt"),
    "torch": Entry("torch", "pytorch", "Eager"),
    "torch.compile": Entry("torch", "pytorch", "Compiled", processes=6),
    "jax": Entry("jax", "xla", "Jax"),
    "cupy": Entry("cupy", "cuda", "CuPy", processes=3),
    "iree": Entry("iree", "vulkan", "Iree", precompiled=True),
}
PEERS = [name for name in ENTRIES if name != OURS]
# How IREE's workers learn where its modules are.
IREE_FOLDER_VARIABLE = "BENCH_IREE_MODULES"


def iree_module(folder: Path, workload: Workload, side: int) -> Path:
    return folder / f"{workload.name}-{side}.vmfb"


@functools.cache
def open_contender(name: str) -> Contender:
    entry = ENTRIES[name]
    module = importlib.import_module(f".{entry.module}", __name__)
    create: Callable[[], Contender] = getattr(module, entry.class_name)
    return create()
