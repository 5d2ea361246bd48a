"""The table of workloads. Peers first compile side by side; then one thing runs at a time."""

import collections
import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import trial
from .checking import Band, expected_bands
from .contenders import ENTRIES, OURS
from .session import Session
from .worker import Worker, WorkerError
from .workloads import WORKLOADS, Workload


class Team:
    """The workers of one contender, and which of them holds each row."""

    def __init__(self, name: str, session: Session, rows: list[str]) -> None:
        self.name = name
        self.records: dict[str, dict[str, Any]] = {row: {} for row in rows}
        self._session = session
        self._waiting = collections.deque(rows)
        self._holders: dict[str, Worker] = {}
        self._seconds_left = session.options.peer_seconds

    def prepare(self, worker: Worker, deadline: float) -> None:
        """Takes rows until none is left; other threads do the same with their own workers."""

        def call(*request: Any) -> Any:
            return worker.call(*request, seconds=max(0, deadline - time.monotonic()))

        try:
            self._session.results["versions"][self.name] = call(trial.describe, self.name)
        except WorkerError as error:
            self._session.say(f"{self.name} did not start: {error}")
            worker.stop()
            return
        while time.monotonic() < deadline:
            try:
                row = self._waiting.popleft()
            except IndexError:
                break
            self._holders[row] = worker
            if self.name == OURS:
                # A process to each row: its first call and its peak of memory are its own.
                break
            try:
                first_call = call(trial.prepare, self.name, row, self._session.side)
                self.records[row]["first_call_ms"] = first_call
                call(trial.release, self.name)
            except WorkerError as error:
                self.records[row]["failure"] = str(error)
        if self.name != OURS:
            self._session.say(f"a worker of {self.name} is ready")

    def measure(self, row: str, bands: list[Band]) -> dict[str, Any]:
        record, side = self.records[row], self._session.side
        if "failure" in record:
            return record
        if self.name != OURS and (row not in self._holders or self._seconds_left <= 0):
            return {"failure": "did not start, or ran out of time"}
        worker, start = self._holders.get(row) or self._session.worker(), time.monotonic()
        try:
            record |= worker.call(trial.measure, self.name, row, side, bands)
            if self.name == OURS:
                record |= worker.call(trial.inspect_ours, row, side)
            else:
                worker.call(trial.release, self.name)
        except WorkerError as error:
            record["failure"] = str(error)
        if self.name == OURS:
            worker.stop()
        self._seconds_left -= time.monotonic() - start
        return record


def _progress(record: dict[str, Any]) -> str:
    if "us" not in record:
        return f"failed ({record['failure'].splitlines()[0][:100]})"
    return f"{record['us']:.1f}" + ("" if record["correct"] else f" WRONG by {record['error']:.2g}")


def _bytes_moved(workload: Workload, side: int, records: dict[str, Any]) -> int | None:
    if not workload.bandwidth_bound or "array_bytes" not in records[OURS]:
        return None
    written: int = records[OURS]["array_bytes"] - sum(x.nbytes for x in workload.inputs(side))
    return workload.bytes_read(side) + written


def run(session: Session, rows: list[str], peers: list[str]) -> None:
    # Only ndopt has a choice of complex range.
    shared = [row for row in rows if WORKLOADS[row].complex_range == "full"]
    teams = [Team(OURS, session, rows), *(Team(peer, session, shared) for peer in peers)]
    members = [
        (team, session.worker())
        for team in reversed(teams)
        for _ in range(len(rows) if team.name == OURS else ENTRIES[team.name].processes)[
            : len(team.records)
        ]
    ]
    with contextlib.ExitStack() as stack:
        for _, worker in members:
            stack.callback(worker.stop)
        deadline = time.monotonic() + session.options.compile_seconds
        with ThreadPoolExecutor(len(members)) as pool:
            pending = [pool.submit(team.prepare, worker, deadline) for team, worker in members]
            bands = {row: expected_bands(WORKLOADS[row], session.side) for row in rows}
            for future in pending:
                future.result()

        for row in rows:
            records = {t.name: t.measure(row, bands[row]) for t in teams if row in t.records}
            moved = _bytes_moved(WORKLOADS[row], session.side, records)
            session.results["rows"][row] = {"bytes": moved, "contenders": records}
            session.save()
            times = ", ".join(f"{name} {_progress(record)}" for name, record in records.items())
            session.say(f"{row}: {times}")
