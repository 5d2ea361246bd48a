"""Checks Fourier transforms of every length up to 4200, and of a sample up to 2^26.

    python -m bench.fft_lengths --workers 16

Every length gets a `complex64` transform, and some get another kind too. The error, against a
wider type, must be within twice NumPy's in the same precision. The exit status is 1 if one is not.
"""

import argparse
import concurrent.futures
import multiprocessing
import os
import sys
from typing import Any, NamedTuple

import numpy as np

import ndopt as nd

from .data import HostArray

KINDS = [(name, part) for part in ("float32", "float64") for name in "fft ifft rfft irfft".split()]  # noqa: SIM905
# Powers of each small prime, mixed and prime lengths, and both sides of what fits on chip.
SAMPLE = [
    *(2**k for k in range(13, 27)),
    *(3**9, 3**15, 5**8, 7**7, 11**4, 13**5, 31**3, 44_100, 48_000, 10**6, 10**7, 3 * 2**24),
    *(5119, 5121, 5123, 6007, 8191, 10_000, 11_520, 12_288, 65_537, 37 * 4096, 1_000_003),
    *(2 * 1_000_003, 2**24 + 43),
]
# Beyond these, NumPy takes too long in `longdouble`, or to transform a row twice.
LONGEST_DOUBLE = 2**20
LONGEST_COMPARED = 2**24
# In epsilons: what stands for NumPy's error there, and the least that it counts for.
USUAL_ERROR = 2.0
LEAST_ERROR = 0.25


class Case(NamedTuple):
    name: str
    part: str
    length: int


class Outcome(NamedTuple):
    case: Case
    # Root mean squares, in epsilons of the result's.
    error: float
    numpys_error: float

    @property
    def ratio(self) -> float:
        return self.error / max(self.numpys_error, LEAST_ERROR)

    def __str__(self) -> str:
        errors = f"{self.error:.2f} eps, NumPy {self.numpys_error:.2f}"
        return f"{' '.join(map(str, self.case))}: {errors}, ratio {self.ratio:.2f}"


def make_input(case: Case) -> HostArray:
    """Enough rows for the error to be an average."""
    count = case.length // 2 + 1 if case.name == "irfft" else case.length
    shape = (max(1, 8192 // case.length), count if case.name == "rfft" else 2 * count)
    parts: HostArray = np.random.default_rng(case.length).random(shape, np.dtype(case.part)) - 0.5
    return parts if case.name == "rfft" else parts.view(np.result_type(parts, 1j))


def measure(case: Case, xp: Any = nd) -> Outcome:
    x = make_input(case)
    # Where NumPy does not scale, it computes singles in doubles.
    norm = "backward" if case.name.startswith("i") else "forward"

    def run(xp: Any, x: HostArray) -> HostArray:
        return np.asarray(getattr(xp.fft, case.name)(x, case.length, norm=norm))

    wide = np.float64 if case.part == "float32" else np.longdouble
    exact = run(np, x.astype(np.result_type(x, wide)))
    unit = np.linalg.norm(exact) * np.finfo(case.part).eps

    def find_error(xp: Any) -> float:
        return float(np.linalg.norm(run(xp, x) - exact) / unit)

    numpys_error = find_error(np) if case.length <= LONGEST_COMPARED else USUAL_ERROR
    return Outcome(case, find_error(xp), numpys_error)


def measure_all(cases: list[Case]) -> list[Outcome]:
    return [*map(measure, cases)]


def list_tasks(every: int, longest: int, others: int) -> list[list[Case]]:
    """The slowest first. Neighbouring lengths stay together, since many share their pipelines."""

    def cases(length: int, turn: int | None) -> list[Case]:
        kinds = [KINDS[0]] + ([] if turn is None else [KINDS[1 + turn % (len(KINDS) - 1)]])
        return [Case(*kind, length) for kind in kinds if kind[1] == "float32" or is_short(length)]

    def is_short(length: int) -> bool:
        return length <= LONGEST_DOUBLE

    sample = sorted((n for n in SAMPLE if every < n <= longest), reverse=True)
    tasks = [[case] for turn, n in enumerate(sample) for case in cases(n, turn)]
    for first in reversed(range(1, every + 1, 32)):
        lengths = range(first, min(first + 32, every + 1))
        tasks.append([c for n in lengths for c in cases(n, None if n % others else n // others)])
    return tasks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--every", type=int, default=4200, help="check every length up to this")
    parser.add_argument("--longest", type=int, default=2**26, help="and the sample up to this")
    parser.add_argument(
        "--others", type=int, default=9, help="one length in so many gets two kinds"
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if options.others < 1 or options.workers < 1:
        parser.error("--others and --workers must be at least 1")
    # Each worker would hold a CUDA context, and nothing is timed.
    os.environ["NDOPT_KEEP_AWAKE"] = "0"
    outcomes: list[Outcome] = []
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(options.workers, context) as pool:
        tasks = list_tasks(options.every, options.longest, options.others)
        for done in concurrent.futures.as_completed(pool.submit(measure_all, t) for t in tasks):
            outcomes += done.result()
            for outcome in done.result():
                if not outcome.ratio <= 2:
                    print("too inexact:", outcome, flush=True)
    for kind in KINDS:
        if found := [outcome for outcome in outcomes if outcome.case[:2] == kind]:
            median = np.median([outcome.ratio for outcome in found])
            worst = max(found, key=lambda outcome: outcome.ratio)
            print(f"{len(found)} lengths, median ratio {median:.2f}; the worst is {worst}")
    return int(not all(outcome.ratio <= 2 for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
