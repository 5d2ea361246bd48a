"""Whole programs that nobody tuned for, beside the peers that compile."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from . import clock
from .contenders import OURS, open_contender
from .data import HostArray
from .program_cases import Case, draw_case
from .session import Session
from .summary import BEST_PEER
from .worker import Worker, WorkerError

CASES = 200
# ndopt without `jit`.
PLAIN = "plain"
# How many processes compile each contender's programs, side by side.
PROCESSES = {OURS: 2, PLAIN: 1, "torch.compile": 9, "jax": 4}
SAMPLES = 509
# A part stands for its program if it keeps this much of our time over the best peer's.
SHRUNK_SHARE = 0.8
# Peers keep halves in f32, so maxima that tie for us may not for them.
TOLERANCE, LEAST_AGREEMENT = 0.03, 0.5
BATCH_SECONDS, WARM_UP_SECONDS = 0.004, 0.004


def _library(contender: str) -> Any:
    return open_contender(OURS if contender == PLAIN else contender)


@functools.cache
def _compile(contender: str, case: Case) -> Callable[..., Any]:
    if contender == PLAIN:
        from .contenders.ours import without_jit

        return without_jit(case.function())
    compiled: Callable[..., Any] = _library(contender).compile_portable(case.function())
    return compiled


def _bind(contender: str, case: Case) -> Callable[[], Any]:
    inputs = map(_library(contender).upload, case.inputs)
    return functools.partial(_compile(contender, case), *inputs)


def prepare(contender: str, case: Case) -> dict[str, Any]:
    """Compiles, and samples the result."""
    library, call = _library(contender), _bind(contender, case)
    start = time.perf_counter()
    result = call()
    library.wait(result)
    first_call = time.perf_counter() - start
    sample = library.sample(result, slice(None, None, math.prod(case.shape) // SAMPLES | 1))
    record = {"first_call_ms": first_call * 1e3, "result_bytes": result.nbytes, "sample": sample}
    del result, call
    library.release()
    return record


def measure(contender: str, case: Case) -> dict[str, Any]:
    library, call = _library(contender), _bind(contender, case)
    record: dict[str, Any] = {
        "us": clock.microseconds(
            call, library.wait, longest_batch=BATCH_SECONDS, warm_up=WARM_UP_SECONDS
        )
    }
    if contender == OURS:
        import ndopt as nd

        with nd.profile() as profile:
            library.wait(call())
        kernels = (event for event in profile.events if event.kind == "kernel")
        record["kernels"] = [[k.name.split("_")[0], k.seconds * 1e6] for k in kernels]
    del call
    library.release()
    return record


def agrees(found: HostArray, expected: HostArray) -> bool:
    """Nearly all of two samples of a result, or half of two samples of indices."""
    if found.shape != expected.shape:
        return False
    if found.dtype == np.int64:
        return bool(np.mean(found == expected) >= LEAST_AGREEMENT)
    found, expected = found.astype(np.complex128), expected.astype(np.complex128)
    close = np.isclose(found, expected, rtol=0, atol=TOLERANCE * np.abs(expected).max())
    return bool(close.mean() >= 0.99)


def judge(records: dict[str, dict[str, Any]]) -> None:
    """Right is what agrees with another library, or failing any, with our plain operations.

    If three libraries give three answers, rounding decides the result, and nobody is judged.
    """
    samples = {name: record.pop("sample") for name, record in records.items() if "sample" in record}
    peers = samples.keys() - {OURS, PLAIN}
    verdicts = {}
    for name, sample in samples.items():
        others = (peers if peers and name in (OURS, PLAIN) else samples.keys()) - {name}
        verdicts[name] = any(agrees(sample, samples[other]) for other in others)
    if len(peers) < 2 or any(verdicts.values()):
        for name, verdict in verdicts.items():
            records[name]["correct"] = verdict


def times(record: dict[str, Any]) -> dict[str, float]:
    """Of the contenders that were right, and of the best peer among them."""
    found = {n: r["us"] for n, r in record["contenders"].items() if r.get("correct") and "us" in r}
    peers = [us for name, us in found.items() if name not in (OURS, PLAIN)]
    return found | ({BEST_PEER: min(peers)} if peers else {})


def lag(record: dict[str, Any]) -> float:
    """Our time over the best peer's, or 0 if either is missing."""
    found = times(record)
    return found.get(OURS, 0) / found.get(BEST_PEER, math.inf)


def _compare(session: Session, cases: dict[int, Case], *ours: str) -> Iterator[dict[str, Any]]:
    """A record for each case that all had time to compile."""
    options = session.options
    names = [name for name in PROCESSES if name in (*ours, *options.peers)]
    records: dict[int, dict[str, dict[str, Any]]] = {n: {} for n in cases}
    holders: dict[tuple[str, int], Worker] = {}
    waiting = {name: iter(cases) for name in names}
    deadline = time.monotonic() + options.compile_seconds

    def ask(worker: Worker, function: Any, name: str, number: int, seconds: float) -> None:
        record = records[number].setdefault(name, {})
        try:
            record |= worker.call(function, name, cases[number], seconds=seconds)
        except WorkerError as error:
            record["failure"] = str(error)

    def compile_some(name: str, worker: Worker) -> None:
        for number in waiting[name]:
            if time.monotonic() < deadline:
                holders[name, number] = worker
                ask(worker, prepare, name, number, 2 * options.step_seconds)

    with contextlib.ExitStack() as stack:
        team = [name for name in names for _ in range(min(PROCESSES[name], len(cases)))]
        workers = [stack.enter_context(session.worker()) for _ in team]
        with ThreadPoolExecutor(len(team)) as pool:
            list(pool.map(compile_some, team, workers))
        compiled = [number for number in cases if len(records[number]) == len(names)]
        session.say(f"program sweep: all had time to compile {len(compiled)} of {len(cases)}")
        for number in compiled:
            judge(records[number])
            for name, record in records[number].items():
                if "failure" not in record:
                    ask(holders[name, number], measure, name, number, options.step_seconds)
            moved = sum(x.nbytes for x in cases[number].inputs)
            yield {
                "case": number,
                "program": str(cases[number]),
                "bytes": moved + records[number][OURS].get("result_bytes", 0),
                "contenders": records[number],
            }


def _shrink(session: Session, cases: dict[int, Case], records: list[dict[str, Any]]) -> None:
    """Gives each of the worst records the shortest part that lags nearly as far, if one does."""
    worst = sorted(records, key=lag, reverse=True)[: session.options.shrink]
    parts = [(whole, part) for whole in worst for part in cases[whole["case"]].parts()]
    if not parts or not session.options.peers:
        return
    for record in _compare(session, {n: part for n, (_, part) in enumerate(parts)}, OURS):
        whole = parts[record["case"]][0]
        if lag(record) >= SHRUNK_SHARE * lag(whole) > 0:
            whole.setdefault("shrunk", record)
            session.save()


def run(session: Session) -> None:
    options, records = session.options, session.results.setdefault("program_sweep", [])
    cases = {n: draw_case(options.seed, n, options.scale) for n in options.cases or range(CASES)}
    for record in _compare(session, cases, OURS, PLAIN):
        records.append(record)
        session.save()
    _shrink(session, cases, records)
