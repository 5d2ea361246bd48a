"""Runs ndopt and its peers, and writes results.json, results.md and results.svg."""

import argparse
import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import Any

from . import bursts, compile_time, product_sweep, program_sweep, report, rows, sweep, transfers
from .catalogue import ROWS, SECTION_ROWS, TIMED_SECTIONS
from .contenders import ENTRIES, IREE_FOLDER_VARIABLE, OURS, PEERS
from .session import Session
from .workloads import COPY

SECTIONS = [
    *SECTION_ROWS,
    "bursts",
    "sweep",
    "product-sweep",
    "program-sweep",
    "transfers",
    "compile",
]
SMALLEST_SCALE = 1 / 128


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=Path("build/bench"), help="the folder for the results")
    add("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    add("--only", nargs="+", choices=ROWS, metavar="ROW", help="these rows, products or programs")
    add("--peers", nargs="*", choices=PEERS, help="by default, all that are installed")
    add("--iree-modules", type=Path, help="the folder that `python -m bench.iree_modules` wrote")
    add("--scale", type=float, default=1, help="multiplies the sides of arrays")
    add("--seed", type=int, default=0, help="of the sweeps")
    add("--cases", type=int, nargs="+", metavar="N", help="of the sweeps")
    add("--shrink", type=int, default=8, metavar="N", help="the N worst random programs")
    add("--compile-seconds", type=float, default=75, help="for all peers to compile, side by side")
    add("--peer-seconds", type=float, default=30, help="for one peer's measurements")
    add("--pause-seconds", type=float, default=5, help="before a burst")
    add("--step-seconds", type=float, default=15, help="for one measurement")
    add(
        "--render", type=Path, metavar="JSON", help="only make the table and chart of these results"
    )
    options = parser.parse_args()
    if options.scale < SMALLEST_SCALE:
        parser.error(f"--scale must be at least {SMALLEST_SCALE}")
    if options.peers is None:
        options.peers = [peer for peer in PEERS if importlib.util.find_spec(ENTRIES[peer].package)]
        if options.iree_modules is None and "iree" in options.peers:
            options.peers.remove("iree")
    if "iree" in options.peers and options.iree_modules is None:
        parser.error("the peer iree needs --iree-modules")
    return options


def measure(options: argparse.Namespace) -> dict[str, Any]:
    session = Session(options)
    if options.iree_modules:
        os.environ[IREE_FOLDER_VARIABLE] = str(options.iree_modules)
    chosen = {
        section: [row for row in options.only or names if row in names]
        for section, names in SECTION_ROWS.items()
    }
    chosen["rows"] = list(dict.fromkeys([COPY.name, *chosen["rows"]]))
    last = [peer for peer in options.peers if ENTRIES[peer].precompiled]
    first = [OURS, *(peer for peer in options.peers if peer not in last)]
    if "rows" in options.sections:
        rows.run(session, chosen["rows"], first)
    elif {"sweep", "program-sweep"} & {*options.sections}:
        rows.run(session, [COPY.name], [OURS])
    for name in TIMED_SECTIONS:
        if name in options.sections and chosen[name]:
            rows.run(session, chosen[name], first, name)
    sections = {"bursts": bursts, "sweep": sweep, "product-sweep": product_sweep}
    sections |= {"transfers": transfers, "compile": compile_time, "program-sweep": program_sweep}
    for name, section in sections.items():
        if name in options.sections:
            section.run(session)
    if "rows" in options.sections and last:
        rows.run(session, chosen["rows"], last)
    return session.results


def main() -> int:
    options = parse_options()
    options.out.mkdir(parents=True, exist_ok=True)
    results = json.loads(options.render.read_bytes()) if options.render else measure(options)
    text = report.markdown(results)
    (options.out / "results.md").write_text(text, encoding="utf-8")
    print(text)
    if results["rows"] and importlib.util.find_spec("matplotlib"):
        from . import chart

        chart.draw(results, options.out / "results.svg")
    elif results["rows"]:
        print("The chart needs matplotlib.", file=sys.stderr)
    return 1 if report.faults(results) else 0


if __name__ == "__main__":
    sys.exit(main())
