"""The table of workloads. Peers first compile side by side; then one thing runs at a time."""

import collections
import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import trial
from .catalogue import ROWS
from .checking import expected_bands
from .contenders import ENTRIES, OURS
from .session import Session
from .worker import Worker, WorkerError
from .workloads import WORKLOADS, Workload


class Ours:
    """A process to each row, so that its first call and its peak of memory are its own.

    Only the memory-bound workloads make their first calls alone. The rest compile side by side.
    """

    name = OURS

    def __init__(self, session: Session, rows: list[str]) -> None:
        self.rows = rows
        self.workers = [session.worker() for _ in rows]
        self._session = session
        self._early: dict[str, dict[str, Any]] = {row: {} for row in rows}

    def prepare(self, worker: Worker, deadline: float) -> None:
        def call(*request: Any) -> Any:
            return worker.call(*request, seconds=deadline - time.monotonic())

        row = self.rows[self.workers.index(worker)]
        # A worker that fails here gets another try when its row is measured.
        with contextlib.suppress(WorkerError):
            self._session.results["versions"][OURS] = call(trial.describe, OURS)
            if row not in WORKLOADS:
                self._early[row]["first_call_ms"] = call(
                    trial.prepare, OURS, row, self._session.side
                )
                call(trial.release, OURS)

    def measure(self, row: str) -> dict[str, Any]:
        record: dict[str, Any] = {}
        side = self._session.side
        with self.workers[self.rows.index(row)] as worker:
            try:
                record |= worker.call(trial.measure, OURS, row, side, expected_bands(row, side))
                record |= worker.call(trial.inspect_ours, row, side)
            except WorkerError as error:
                record["failure"] = str(error)
        return record | self._early[row]


class Peer:
    """A few processes, each of which measures the rows that it compiled."""

    def __init__(self, name: str, session: Session, rows: list[str]) -> None:
        self.name = name
        self.rows = [row for row in rows if ROWS[row].for_peers]
        self.workers = [session.worker() for _ in self.rows[: ENTRIES[name].processes]]
        self._session = session
        self._records: dict[str, dict[str, Any]] = {row: {} for row in self.rows}
        self._waiting = collections.deque(self.rows)
        self._holders: dict[str, Worker] = {}
        self._seconds_left = session.options.peer_seconds

    def prepare(self, worker: Worker, deadline: float) -> None:
        """Takes rows until none is left; other threads do the same with the other workers."""

        def call(*request: Any) -> Any:
            return worker.call(*request, seconds=deadline - time.monotonic())

        try:
            self._session.results["versions"][self.name] = call(trial.describe, self.name)
        except WorkerError as error:
            self._session.say(f"{self.name} did not start: {error}")
            return
        while time.monotonic() < deadline:
            try:
                row = self._waiting.popleft()
            except IndexError:
                break
            self._holders[row] = worker
            if ENTRIES[self.name].precompiled:
                continue
            try:
                first_call = call(trial.prepare, self.name, row, self._session.side)
                self._records[row]["first_call_ms"] = first_call
                call(trial.release, self.name)
            except WorkerError as error:
                self._records[row]["failure"] = str(error)
                self._session.say(f"{self.name} failed on {row}: {error}")
        self._session.say(f"a worker of {self.name} is ready")

    def measure(self, row: str) -> dict[str, Any]:
        record, side = self._records[row], self._session.side
        if "failure" in record:
            return record
        if row not in self._holders or self._seconds_left <= 0:
            return {"failure": "did not start, or ran out of time"}
        worker, start = self._holders[row], time.monotonic()
        try:
            record |= worker.call(trial.measure, self.name, row, side, expected_bands(row, side))
            worker.call(trial.release, self.name)
        except WorkerError as error:
            record["failure"] = str(error)
            if ENTRIES[self.name].precompiled:
                # Its device may be lost, and a new process has nothing to compile again.
                worker.stop()
        self._seconds_left -= time.monotonic() - start
        return record


def _progress(record: dict[str, Any]) -> str:
    if "us" not in record:
        return f"failed ({record['failure'].splitlines()[0][:200]})"
    return f"{record['us']:.1f}" + ("" if record["correct"] else f" WRONG by {record['error']:.2g}")


def _bytes_moved(workload: Workload, side: int, ours: dict[str, Any]) -> int | None:
    if not workload.bandwidth_bound or "result_bytes" not in ours:
        return None
    return workload.bytes_read(side) + int(ours["result_bytes"])


def run(session: Session, rows: list[str], contenders: list[str], section: str = "rows") -> None:
    teams: list[Ours | Peer] = [
        Ours(session, rows) if name == OURS else Peer(name, session, rows) for name in contenders
    ]
    with contextlib.ExitStack() as stack:
        members = [(t, stack.enter_context(w)) for t in reversed(teams) for w in t.workers]
        deadline = time.monotonic() + session.options.compile_seconds
        with ThreadPoolExecutor(len(members)) as pool:
            pending = [pool.submit(team.prepare, worker, deadline) for team, worker in members]
            # NumPy's answers are cached, and cost no time while the peers compile.
            for row in rows:
                expected_bands(row, session.side)
            for future in pending:
                future.result()

        for row in rows:
            records = {team.name: team.measure(row) for team in teams if row in team.rows}
            entry = session.results.setdefault(section, {}).setdefault(row, {"contenders": {}})
            entry["contenders"] |= records
            entry["bytes"] = _bytes_moved(ROWS[row], session.side, entry["contenders"][OURS])
            session.save()
            times = ", ".join(f"{name} {_progress(record)}" for name, record in records.items())
            session.say(f"{row}: {times}")
