"""Processes that run functions on request, so that a crash or a hang costs one measurement."""

import multiprocessing
import os
import tempfile
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self, TypeVar

R = TypeVar("R")

ENVIRONMENT = {
    # Nothing is compiled already: neither NVIDIA's nor Mesa's driver keeps shaders.
    "__GL_SHADER_DISK_CACHE": "0",
    "MESA_SHADER_CACHE_DISABLE": "true",
    # Workers share the device and the cores.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.4",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


class WorkerError(Exception):
    """The function raised, or its process died or ran out of time."""


def _serve(connection: Connection, cache: str) -> None:
    os.environ.update(ENVIRONMENT, NDOPT_CACHE_DIR=cache, TORCHINDUCTOR_CACHE_DIR=cache)
    while True:
        function, arguments = connection.recv()
        try:
            connection.send((function(*arguments), None))
        except Exception as error:
            connection.send((None, "".join(traceback.format_exception_only(error)).strip()[:600]))


class Worker:
    """Starts, with empty caches, at the first call, and again after it has died."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._running: tuple[BaseProcess, Connection] | None = None
        self._cache = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    def _connect(self) -> Connection:
        if self._running is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._cache.name), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        return self._running[1]

    def call(self, function: Callable[..., R], *arguments: Any, seconds: float | None = None) -> R:
        connection, seconds = self._connect(), self._seconds if seconds is None else seconds
        try:
            connection.send((function, arguments))
            if not connection.poll(max(0, seconds)):
                self.stop()
                raise WorkerError(f"no answer in {seconds:.0f} s")
            result: R
            result, error = connection.recv()
        except (EOFError, OSError):
            raise WorkerError(f"the process died with status {self.stop()}") from None
        if error is not None:
            raise WorkerError(error)
        return result

    def stop(self) -> int | None:
        """Returns once the process has given its device memory back."""
        if self._running is None:
            return None
        (process, connection), self._running = self._running, None
        process.kill()
        process.join()
        connection.close()
        return process.exitcode

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._cache.cleanup()
