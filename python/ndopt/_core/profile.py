"""Records what the devices and the compiler do."""

from __future__ import annotations

import json
import os
from typing import Any, Literal, NamedTuple

from .. import _native

# The trace's two processes.
_HOST, _DEVICES = 1, 2


class Event(NamedTuple):
    """One kernel, transfer, compilation or trace; docs/profiling.md describes the fields."""

    kind: Literal["kernel", "transfer", "compilation", "trace"]
    name: str
    start: float
    seconds: float
    bytes: int
    lines: tuple[str, ...]
    note: str


class Profile:
    """What `profile` returns. Printing it gives a table, the worst first.

    >>> with nd.profile() as found:
    ...     y = nd.arange(3) * 2
    >>> "kernel" in str(found)
    True
    """

    def __init__(self) -> None:
        self._recorder: _native.Profile | None = None
        self._outcome: tuple[list[tuple[Any, ...]], str] | None = None

    def __enter__(self) -> Profile:
        if self._recorder is not None or self._outcome is not None:
            raise RuntimeError("a profile records once; call nd.profile() for another")
        _native.evaluate_all()
        self._recorder = _native.Profile()
        return self

    def __exit__(self, *exception: object) -> None:
        recorder, self._recorder = self._recorder, None
        assert recorder is not None
        try:
            _native.evaluate_all()
        finally:
            self._outcome = recorder.finish()

    def _finished(self) -> tuple[list[tuple[Any, ...]], str]:
        if self._outcome is None:
            raise RuntimeError("a profile can be read after the end of its `with nd.profile()`")
        return self._outcome

    @property
    def events(self) -> list[Event]:
        """Everything that was recorded, in the order in which it started.

        >>> with nd.profile() as found:
        ...     y = nd.arange(3) * 2
        >>> "kernel" in [event.kind for event in found.events]
        True
        """
        return [Event(*fields) for *fields, _ in self._finished()[0]]

    def __str__(self) -> str:
        return self._finished()[1].removesuffix("\n")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the events to `path`, as the trace-event JSON that Perfetto opens.

        >>> with nd.profile() as found:
        ...     y = nd.arange(3) * 2
        >>> found.save("trace.json")
        """
        records = [
            {"ph": "M", "name": "process_name", "pid": process, "tid": 0, "args": {"name": name}}
            for process, name in ((_HOST, "host"), (_DEVICES, "devices"))
        ]
        for *fields, track in self._finished()[0]:
            records.append(_record(Event(*fields), track))
        _native.write_file(os.fsencode(path), json.dumps({"traceEvents": records}).encode())


def _record(event: Event, track: int) -> dict[str, Any]:
    details: dict[str, Any] = {"lines": event.lines, "note": event.note}
    if event.bytes:
        details["bytes"] = event.bytes
    if event.bytes and event.seconds:
        details["GB/s"] = event.bytes / event.seconds / 1e9
    return {
        "ph": "X",
        "cat": event.kind,
        "name": event.name,
        "ts": event.start * 1e6,
        "dur": event.seconds * 1e6,
        "pid": _DEVICES if event.kind == "kernel" else _HOST,
        "tid": track,
        "args": details,
    }


def profile() -> Profile:
    """Records the kernels, transfers, compilations and traces of a `with` block, on all threads.

    >>> with nd.profile() as found:
    ...     y = nd.arange(3) * 2
    >>> table = str(found)
    """
    return Profile()
