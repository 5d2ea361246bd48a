"""Each contender's time over the limit, row by row."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from . import summary
from .contenders import OURS
from .summary import Results

STYLES = {
    OURS: ("o", "#d62728"),
    "torch": ("s", "#e69f00"),
    "torch.compile": ("D", "#0072b2"),
    "jax": ("^", "#009e73"),
    "cupy": ("v", "#8c6bb1"),
    "iree": ("P", "#666666"),
}


def draw(results: Results, path: Path) -> None:
    ratios = {name: summary.ratios(results, name) for name in summary.contenders(results)}
    rows = [row for row in results["rows"] if any(row in found for found in ratios.values())]
    if not rows:
        return
    figure = Figure(figsize=(9, 1.5 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="black", linewidth=0.8)
    for name, found in ratios.items():
        marker, colour = STYLES[name]
        axes.scatter(
            [*found.values()],
            [rows.index(row) for row in found],
            label=name,
            marker=marker,
            edgecolors=colour,
            facecolors=colour if name == OURS else "none",
            zorder=3 if name == OURS else 2,
        )
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Time over the bandwidth limit (lower is better)")
    axes.set_yticks(range(len(rows)), rows)
    axes.invert_yaxis()
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.set_title(f"ndopt {results['versions'].get(OURS, '')}")
    figure.legend(loc="outside lower center", ncols=len(ratios), frameon=False)
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None})
