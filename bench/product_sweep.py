"""Seeded random f32 matrix products, beside cuBLAS as PyTorch calls it."""

import contextlib
import dataclasses
import functools
import math
import random
from typing import Any

import numpy as np

from . import clock
from .contenders import OURS, open_contender
from .data import HostArray, Input
from .session import Session
from .worker import WorkerError
from .workloads import Workload

PEER = "torch"
CASES = 60
LARGEST = 8192
CHECKED_COLUMNS = 64
# Of the square root of the inner size, as sums grow. It is too tight for TF32.
TOLERANCE = 1e-5
# One case follows another, so the device stays warm.
BATCH_SECONDS = WARM_UP_SECONDS = 0.01


@dataclasses.dataclass(frozen=True)
class Case:
    rows: int
    inner: int
    columns: int
    # For each operand, whether it is the transpose of a row-major array.
    transposed: tuple[bool, bool]

    def inputs(self) -> list[Input]:
        shapes = (self.rows, self.inner), (self.inner, self.columns)
        return [
            Input(shape[::-1] if self.transposed[k] else shape, "float32", 1, k)
            for k, shape in enumerate(shapes)
        ]

    def program(self, xp: Any, a: Any, b: Any) -> Any:
        return (a.T if self.transposed[0] else a) @ (b.T if self.transposed[1] else b)

    def expected(self, row: int, columns: HostArray) -> HostArray:
        def elements(k: int, i: Any, j: Any) -> HostArray:
            x, index = self.inputs()[k], (j, i) if self.transposed[k] else (i, j)
            return x.at(np.asarray(index[0] * x.shape[1] + index[1])).astype(np.float64)

        inner = np.arange(self.inner)
        return np.asarray(elements(0, row, inner) @ elements(1, inner[:, None], columns))

    def __str__(self) -> str:
        pairs = zip(self.inputs(), self.transposed, strict=True)
        return " @ ".join(f"empty({x.shape}){'.T' * is_transposed}" for x, is_transposed in pairs)


def draw_case(seed: int, number: int, scale: float) -> Case:
    """Sides are even in their logarithm, from 1 up; for odd numbers, from 256 up at full scale."""
    draw = random.Random(f"product {seed} {number}")
    most = LARGEST * scale
    least = most / 32 if number % 2 else 1

    def side() -> int:
        size = least * (most / least) ** draw.random()
        return int(2 ** round(math.log2(size)) if draw.random() < 0.25 else round(size))

    return Case(side(), side(), side(), (draw.random() < 0.3, draw.random() < 0.5))


def measure(contender: str, case: Case) -> dict[str, Any]:
    library = open_contender(contender)
    function = library.compile(Workload("product", case.program, lambda _: [], "float32"), 0)
    call = functools.partial(function, *map(library.upload, case.inputs()))
    result = call()
    columns = np.unique(np.linspace(0, case.columns - 1, CHECKED_COLUMNS).astype(int))

    def error(row: int) -> float:
        found = library.download(result, slice(row, row + 1))[0, columns]
        return float(np.abs(found - case.expected(row, columns)).max() / math.sqrt(case.inner))

    correct = tuple(result.shape) == (case.rows, case.columns) and all(
        error(row) <= TOLERANCE for row in {0, case.rows // 2, case.rows - 1}
    )
    us = clock.microseconds(
        call, library.wait, longest_batch=BATCH_SECONDS, warm_up=WARM_UP_SECONDS
    )
    return {"us": us, "correct": correct}


def run(session: Session) -> None:
    options, records = session.options, session.results.setdefault("product_sweep", [])
    with contextlib.ExitStack() as stack:
        names = [OURS, PEER] if PEER in options.peers else [OURS]
        workers = {name: stack.enter_context(session.worker()) for name in names}
        for number in options.cases or range(CASES):
            case = draw_case(options.seed, number, options.scale)
            contenders: dict[str, dict[str, Any]] = {}
            for name, worker in workers.items():
                try:
                    # The first includes the start of the library.
                    seconds = None if records else options.compile_seconds
                    contenders[name] = worker.call(measure, name, case, seconds=seconds)
                except WorkerError as error:
                    contenders[name] = {"failure": str(error)}
                if not contenders[name].get("correct"):
                    fault = contenders[name].get("failure", "WRONG")
                    session.say(f"product sweep: {name}: {fault}: case {number}, {case}")
            flops = 2 * case.rows * case.inner * case.columns
            records.append(
                {"case": number, "program": str(case), "flops": flops, "contenders": contenders}
            )
            session.save()
