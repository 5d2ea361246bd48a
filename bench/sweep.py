"""ndopt alone, on programs that nobody tuned for."""

import functools
import math
from typing import Any

import numpy as np

from . import clock
from .contenders import OURS, open_contender
from .session import Session
from .sweep_cases import Case, draw_case, program
from .worker import WorkerError

CASES = 150
CHECKED_RUN = 1 << 14
# Many cases must be timed, so the slow ones get fewer calls.
BATCH_SECONDS = 0.02


def measure(case: Case) -> dict[str, Any]:
    import ndopt as nd

    library = open_contender(OURS)
    views = [x.view(library.upload(x.source)) for x in case.operands]
    call = functools.partial(nd.jit(program), *views)
    before = nd.stats()["dispatches"]
    flat = call().reshape(-1)
    dispatches = nd.stats()["dispatches"] - before

    size = math.prod(case.shape)
    run = min(size, CHECKED_RUN)
    correct = all(
        np.array_equal(np.asarray(flat[start : start + run]), case.expected(start, start + run))
        for start in (0, (size - run) // 2, size - run)
    )
    del flat
    us = clock.microseconds(call, library.wait, longest_batch=BATCH_SECONDS)
    return {"us": us, "correct": correct, "dispatches": dispatches}


def run(session: Session) -> None:
    options, records = session.options, session.results.setdefault("sweep", [])
    cases = options.cases or range(CASES)
    with session.worker() as worker:
        for number in cases:
            case = draw_case(options.seed, number, options.scale)
            record = {"case": number, "program": str(case), "bytes": case.bytes_moved()}
            try:
                record |= worker.call(measure, case)
            except WorkerError as error:
                record["failure"] = str(error)
            records.append(record)
            session.save()
            if not record.get("correct"):
                session.say(f"sweep: {record.get('failure', 'WRONG')}: case {number}, {case}")
            if len(records) % 25 == 0:
                session.say(f"sweep: {len(records)} of {len(cases)}")
