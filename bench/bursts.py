"""A moment's work after a pause, as real programs do, against the steady rate."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

from . import clock
from .contenders import OURS, open_contender
from .session import Session
from .worker import WorkerError
from .workloads import WORKLOADS

ROW = "floor_f16_slice"
BURST_SECONDS = 0.02
BURSTS = 3


@functools.cache
def _prepare(side: int) -> Callable[[], Any]:
    library, workload = open_contender(OURS), WORKLOADS[ROW]
    inputs = [library.upload(source) for source in workload.inputs(side)]
    return functools.partial(library.compile(workload, side), *inputs)


def steady(side: int) -> tuple[int, float]:
    """How many calls make a burst, and the microseconds of each in batches of as many."""
    call, wait = _prepare(side), open_contender(OURS).wait
    calls = math.ceil(BURST_SECONDS * 1e6 / clock.microseconds(call, wait))
    return calls, clock.microseconds(call, wait, calls)


def burst(side: int, calls: int, pause: float) -> float:
    call, wait = _prepare(side), open_contender(OURS).wait
    time.sleep(pause)
    return clock.batch_seconds(call, wait, calls) / calls * 1e6


def run(session: Session) -> None:
    """No other worker may be alive, since any CUDA context keeps a card's clocks up."""
    side, pause = session.side, session.options.pause_seconds
    record: dict[str, Any] = {"row": ROW, "pause_seconds": pause}
    session.results["bursts"] = [record]
    with session.worker() as worker:
        try:
            calls, record["steady_us"] = worker.call(steady, side)
            seconds = pause + session.options.step_seconds
            record["burst_us"] = [
                worker.call(burst, side, calls, pause, seconds=seconds) for _ in range(BURSTS)
            ]
        except WorkerError as error:
            record["failure"] = str(error)
    session.save()
    session.say(f"bursts: {record}")
