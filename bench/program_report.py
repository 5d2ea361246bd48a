"""The tables of the random whole programs, as rows of cells."""

import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import summary
from .contenders import OURS
from .program_sweep import PROCESSES, lag, times
from .summary import BEST_PEER, Results

WORST_CASES = 8
DISTRIBUTION = ["Random programs, ndopt's time over", "Programs", "Geometric mean"]
DISTRIBUTION += ["Median", "90th percentile", "Worst", "Above 1.5"]
WORST = ["Worst random programs", "Ours / best peer", "µs", "Slowest kernel", "Program"]
WORST += ["Shrunk"]


def _ratios(results: Results, against: str) -> list[tuple[float, dict[str, Any]]]:
    """The worst first."""
    found = []
    for case in results.get("program_sweep", []):
        taken: dict[str, Any] = {**times(case), "limit": summary.limit(results, case)}
        if OURS in taken and taken.get(against):
            found.append((taken[OURS] / taken[against], case))
    return sorted(found, key=lambda pair: -pair[0])


def distribution(results: Results) -> Iterator[list[Any]]:
    for against in (BEST_PEER, *(name for name in PROCESSES if name != OURS), "limit"):
        if ratios := [ratio for ratio, _ in _ratios(results, against)]:
            figures = statistics.geometric_mean(ratios), *np.percentile(ratios, [50, 90, 100])
            slow = sum(ratio > 1.5 for ratio in ratios)
            yield [against, len(ratios), *(f"{figure:.2f}" for figure in figures), slow]


def worst(results: Results) -> Iterator[list[Any]]:
    for ratio, case in _ratios(results, BEST_PEER)[:WORST_CASES]:
        ours = case["contenders"][OURS]
        schedule, us = max(ours["kernels"], key=lambda kernel: kernel[1])
        slowest = f"{schedule}, {us:.0f} µs, of {len(ours['kernels'])}"
        part = case.get("shrunk")
        programs = f"`{case['program']}`", f"{lag(part):.2f}: `{part['program']}`" if part else "-"
        yield [case["case"], f"{ratio:.2f}", f"{ours['us']:.0f}", slowest, *programs]
