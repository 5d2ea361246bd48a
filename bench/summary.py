"""Figures derived from the results, for the table and the chart."""

from typing import Any, TypeAlias

from .contenders import ENTRIES, OURS
from .workloads import COPY

Results: TypeAlias = dict[str, Any]

BEST_PEER = "best peer"
# Those that set the limit. Where arrays are values, a compiler may return its input as the copy.
COPIERS = (OURS, "torch", "cupy")


def contenders(results: Results, section: str = "rows") -> list[str]:
    rows = results.get(section, {}).values()
    return [name for name in ENTRIES if any(name in row["contenders"] for row in rows)]


def times(row: dict[str, Any]) -> dict[str, float]:
    """Microseconds, of those whose answer is right."""
    found = {name: r["us"] for name, r in row["contenders"].items() if r.get("correct")}
    if peers := [us for name, us in found.items() if name != OURS]:
        found[BEST_PEER] = min(peers)
    return found


def bandwidth(results: Results) -> float | None:
    """Bytes read and written per microsecond, in the fastest copy."""
    row = results["rows"].get(COPY.name)
    copies = [us for name, us in times(row).items() if name in COPIERS] if row else []
    return row["bytes"] / min(copies) if copies and row["bytes"] else None


def limit(results: Results, record: dict[str, Any]) -> float | None:
    rate = bandwidth(results)
    return record["bytes"] / rate if rate and record["bytes"] else None


def ratios(results: Results, contender: str) -> dict[str, float]:
    """Time over limit, on each row that has both."""
    return {
        name: times(row)[contender] / least
        for name, row in results["rows"].items()
        if name != COPY.name and contender in times(row) and (least := limit(results, row))
    }
