"""The results as Markdown."""

import statistics
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from . import product_sweep, program_report, summary
from .catalogue import ROWS, SECTION_ROWS, TIMED_SECTIONS
from .contenders import OURS
from .summary import BEST_PEER, Results
from .sweep_cases import LARGE
from .workloads import COPY, WORKLOADS

WORST_CASES = 12
# The geometric mean and the worst of time over limit; the H200's faster memory is harder to fill.
RATIO_TARGETS = {"H100": ("1.02", "1.03"), "H200": ("1.06", "1.20")}


def _table(header: list[str], lines: Iterable[list[Any]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _number(value: float | None, digits: int = 0) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _time(row: dict[str, Any], name: str) -> str:
    record, times = row["contenders"].get(name, {}), summary.times(row)
    if name not in times:
        return "wrong" if "us" in record else "-"
    text = _number(times[name], int(times[name] < 100))
    return f"**{text}**" if times[name] == min(times.values()) else text


def _against_best_peer(results: Results) -> dict[str, float]:
    rows = {name: summary.times(row) for name, row in results["rows"].items() if name != COPY.name}
    return {name: t[OURS] / t[BEST_PEER] for name, t in rows.items() if {OURS, BEST_PEER} <= {*t}}


def _ours(results: Results) -> dict[str, dict[str, Any]]:
    records = {name: row["contenders"][OURS] for name, row in results["rows"].items()}
    return {name: r for name, r in records.items() if name != COPY.name and "dispatches" in r}


def _times_table(results: Results) -> str:
    names = summary.contenders(results)
    ratios, against = summary.ratios(results, OURS), _against_best_peer(results)
    return _table(
        ["Microseconds", "Limit", *names, "Ours / limit", "Ours / best peer"],
        (
            [
                name,
                _number(summary.limit(results, row)),
                *(_time(row, contender) for contender in names),
                _number(ratios.get(name), 2),
                _number(against.get(name), 2),
            ]
            for name, row in results["rows"].items()
        ),
    )


def _ratios_table(results: Results) -> str:
    names = [*summary.contenders(results), BEST_PEER]
    columns = {name: [*r.values()] for name in names if (r := summary.ratios(results, name))}
    device = results["versions"].get(OURS, "")
    mean, worst = next((t for card, t in RATIO_TARGETS.items() if card in device), ("-", "-"))
    return _table(
        ["Time / limit", *columns, "Our target"],
        [
            [
                "Geometric mean",
                *(f"{statistics.geometric_mean(c):.2f}" for c in columns.values()),
                mean,
            ],
            ["Worst row", *(f"{max(c):.2f}" for c in columns.values()), worst],
            ["Rows", *map(len, columns.values()), ""],
        ],
    )


def _costs_table(results: Results) -> str:
    return _table(
        ["ndopt", "Dispatches", "Peak memory / arrays", "First call, ms", "Kernels for a new size"],
        (
            [
                name,
                r["dispatches"],
                _number(r["peak_bytes"] / r["array_bytes"], 3),
                _number(r["first_call_ms"]),
                r["kernels_for_new_size"],
            ]
            for name, r in _ours(results).items()
        ),
    )


def _targets_table(results: Results, section: str) -> str:
    rows = results.get(section, {})
    names = summary.contenders(results, section)

    def line(name: str, row: dict[str, Any]) -> list[Any]:
        ours, us = row["contenders"][OURS], summary.times(row).get(OURS)
        # Peers have no counterpart to the option.
        peer = summary.times(rows.get(name.removesuffix("_fastmath"), row)).get(BEST_PEER)
        return [
            name,
            *(_time(row, contender) for contender in names),
            _number(us / peer if us and peer else None, 2),
            _number(ROWS[name].target_us),
            ours.get("dispatches", "-"),
            _number(ours["temporary_bytes"] / 2**20 if "temporary_bytes" in ours else None),
            _number(ours.get("first_call_ms")),
        ]

    costs = ["Dispatches", "Temporaries, MiB", "First call, ms"]
    header = [f"{section.title()}, µs", *names, "Ours / best peer", "Target on an H100", *costs]
    return _table(header, (line(name, row) for name, row in rows.items()))


def _compared_products(results: Results) -> list[tuple[float, dict[str, Any]]]:
    """Each case with our speed as a percentage of the peer's, worst first."""
    cases = [
        (100 * times[BEST_PEER] / times[OURS], case)
        for case in results.get("product_sweep", [])
        if {OURS, BEST_PEER} <= (times := summary.times(case)).keys()
    ]
    return sorted(cases, key=lambda pair: pair[0])


def _product_sweep_table(results: Results) -> str:
    names = [OURS, product_sweep.PEER]
    return _table(
        [
            "Worst of the random products",
            "Share of cuBLAS",
            *(f"{n}, µs" for n in names),
            "Program",
        ],
        (
            [c["case"], f"{percent:.0f}%", *(_time(c, name) for name in names), f"`{c['program']}`"]
            for percent, c in _compared_products(results)[:WORST_CASES]
        ),
    )


def _large_cases(results: Results) -> list[tuple[float, dict[str, Any]]]:
    """Each with the percentage of the limit that it reaches, worst first."""
    cases = [
        (100 * least / case["us"], case)
        for case in results.get("sweep", [])
        if case.get("correct") and case["bytes"] > LARGE and (least := summary.limit(results, case))
    ]
    return sorted(cases, key=lambda pair: pair[0])


def _targets(results: Results) -> Iterator[list[str]]:
    ours = _ours(results)
    if against := _against_best_peer(results):
        row = max(against, key=against.__getitem__)
        yield [f"Worst row against the best peer ({row})", f"{against[row]:.2f}", "1.03"]
    for row, target in {"conv1d_c64": "15", "tiny_call": "10"}.items():
        if row in ours:
            yield [f"{row}, µs", f"{ours[row]['us']:.1f}", target]
            if "sustained_us" in ours[row]:
                yield [f"{row} in batches of 1000, µs", f"{ours[row]['sustained_us']:.1f}", "-"]
    if {"conv1d_c64", "conv1d_c64_basic"} <= {*ours}:
        ratio = ours["conv1d_c64"]["us"] / ours["conv1d_c64_basic"]["us"]
        yield ["conv1d_c64 against `range(basic)`", f"{ratio:.2f}", "1.03"]
    if ours:
        median = statistics.median(r["first_call_ms"] for r in ours.values())
        yield ["First call with empty caches, median, ms", f"{median:.0f}", "40"]
        kernels = sum(r["kernels_for_new_size"] for r in ours.values())
        yield ["Kernels compiled for new sizes", str(kernels), "0"]
    if large := [r for row, r in ours.items() if WORKLOADS[row].bandwidth_bound]:
        peak = max(r["peak_bytes"] / r["array_bytes"] for r in large)
        yield ["Peak memory over inputs and outputs, worst row", f"{peak:.3f}", "1.01"]
    for r in results.get("bursts", []):
        if "burst_us" in r:
            title = f"First 20 ms of {r['row']} after {r['pause_seconds']:g} s idle"
            ratio = max(r["burst_us"]) / r["steady_us"]
            yield [f"{title}, over steady, worst of {len(r['burst_us'])}", f"{ratio:.2f}", "1.05"]
    if cases := _large_cases(results):
        tenth, median = np.percentile([percent for percent, _ in cases], [10, 50])
        title = f"Sweep, {len(cases)} cases above 256 MiB, share of the limit"
        yield [f"{title}: tenth percentile", f"{tenth:.0f}%", "85%"]
        yield [f"{title}: median", f"{median:.0f}%", "-"]
    # The time of a small product is mostly that of calling it.
    for kind, least, target in [("random f32 products", 0, "85%"), ("above a GFLOP", 1e9, "-")]:
        if shares := [share for share, c in _compared_products(results) if c["flops"] > least]:
            title = f"Speed against cuBLAS, geometric mean of {len(shares)} {kind}"
            yield [title, f"{statistics.geometric_mean(shares):.0f}%", target]


def _sweep_table(results: Results) -> str:
    return _table(
        ["Worst of the sweep", "Share of the limit", "MiB", "µs", "Program"],
        (
            [c["case"], f"{percent:.0f}%", c["bytes"] >> 20, _number(c["us"]), f"`{c['program']}`"]
            for percent, c in _large_cases(results)[:WORST_CASES]
        ),
    )


def _transfers_table(results: Results) -> str:
    return _table(
        ["Transfer, KiB", "To the device, GB/s", "To the host, GB/s"],
        (
            [r["bytes"] >> 10, _number(r.get("to_device"), 1), _number(r.get("to_host"), 1)]
            for r in results.get("transfers", [])
        ),
    )


def _compile_table(results: Results) -> str:
    return _table(
        ["Program", "Operations", "First call, ms", "Of which tracing", "µs per operation"],
        (
            [
                r["program"],
                r["operations"],
                _number(r["first_call_ms"]),
                _number(r["tracing_ms"]),
                _number(r["first_call_ms"] * 1e3 / r["operations"]),
            ]
            for r in results.get("compile", [])
            if "failure" not in r
        ),
    )


def faults(results: Results) -> list[str]:
    """Where ndopt failed or was wrong."""
    rows = {name: row for s in SECTION_ROWS for name, row in results.get(s, {}).items()}
    rows |= {f"product {r['case']}, `{r['program']}`": r for r in results.get("product_sweep", [])}
    rows |= {f"program {r['case']}, `{r['program']}`": r for r in results.get("program_sweep", [])}
    records = {name: row["contenders"][OURS] for name, row in rows.items()}
    records |= {f"sweep case {r['case']}, `{r['program']}`": r for r in results.get("sweep", [])}
    records |= {f"burst of {r['row']}": r for r in results.get("bursts", [])}
    records |= {f"transfer of {r['bytes']} bytes": r for r in results.get("transfers", [])}
    records |= {f"{r['program']} of {r['operations']}": r for r in results.get("compile", [])}
    return [
        f"{name}: {record.get('failure', 'wrong answer')}"
        for name, record in records.items()
        if "failure" in record or not record.get("correct", True)
    ]


def markdown(results: Results) -> str:
    facts = [
        f"`{results['command']}`",
        *(f"{n} {v}" for n, v in sorted(results["versions"].items())),
    ]
    if rate := summary.bandwidth(results):
        facts.append(f"The limit is the fastest copy: {rate / 1e3:.0f} GB/s")
    facts += [f"**Fault** in {fault}" for fault in faults(results)]
    tables = [
        _times_table(results),
        _ratios_table(results) if summary.ratios(results, OURS) else "",
        _table(["Other targets", "ndopt", "Target"], _targets(results)),
        _costs_table(results),
        *(_targets_table(results, section) for section in TIMED_SECTIONS),
        _table(program_report.DISTRIBUTION, program_report.distribution(results)),
        _table(program_report.WORST, program_report.worst(results)),
        _sweep_table(results),
        _product_sweep_table(results),
        _transfers_table(results),
        _compile_table(results),
    ]
    filled = [table for table in tables if table.count("\n") > 1]
    return "\n\n".join(["\n".join(f"- {fact}" for fact in facts), *filled]) + "\n"
