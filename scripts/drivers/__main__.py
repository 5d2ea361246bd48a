"""Compiles the workloads and some random programs with Mesa's drivers for GPUs that are not here.

    PYTHONPATH=build/python .venv/bin/python scripts/drivers

Nothing executes. For each chip it reports what failed to compile, and the registers and spills of
each program's worst kernel, in that driver's units. The exit status is 1 if anything failed.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mesa import CHIPS, HERE, Chip, Mesa

ROOT = HERE.parents[1]
sys.path.append(str(ROOT))

from bench.workloads import WORKLOADS  # noqa: E402

SECONDS_PER_PROGRAM = 60
# A thread keeps more of a longer row in registers, until the row is read twice.
LONG_ROWS = [
    f"{row}:{length}"
    for row in ("softmax_4099", "layer_norm_4096")
    for length in (6000, 8192, 12000, 16384, 50000)
]
ROWS = [*WORKLOADS, *LONG_ROWS]


@dataclass
class Outcome:
    program: str
    # The statistics of each pipeline.
    kernels: list[dict[str, int]] = field(default_factory=list)
    failure: str | None = None

    def most(self, statistic: str) -> int:
        return max((kernel[statistic] for kernel in self.kernels), default=0)


def run_worker(mesa: Mesa, chip: Chip, target: str, programs: list[str]) -> tuple[str, str | None]:
    """Its output, and how it died if it did."""
    python, environment = mesa.python(chip)
    environment["PYTHONPATH"] = os.pathsep.join([*sys.path, str(ROOT / "test/python")])
    command = [*python, str(HERE / "worker.py"), target + chip.change, *programs]
    seconds = SECONDS_PER_PROGRAM * len(programs)
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired as late:
        return (late.stdout or b"").decode(), "no answer"
    last_words = " ".join(done.stderr.decode(errors="replace").splitlines()[-2:])
    return (
        done.stdout.decode(),
        f"status {done.returncode}: {last_words}" if done.returncode else None,
    )


def compile_all(
    mesa: Mesa, chip: Chip, target: str, programs: list[str]
) -> tuple[str, list[Outcome]]:
    """A crash costs one program, and the rest go to a new process."""
    device = ""
    outcomes: list[Outcome] = []
    while len(outcomes) < len(programs):
        output, death = run_worker(mesa, chip, target, programs[len(outcomes) :])
        # It takes the probes' kernels.
        opening = current = Outcome("opening the device")
        for line in output.splitlines():
            match line.split("\t"):
                case ["device", text]:
                    device = text
                case ["program", program]:
                    outcomes.append(current := Outcome(program))
                case ["pipeline"]:
                    current.kernels.append({})
                case ["statistic", name, value]:
                    current.kernels[-1][name] = int(value)
                case ["failure", text]:
                    current.failure = text
        current.failure = death or current.failure
        if current is opening:
            return device, [*outcomes, opening]
    return device, outcomes


def report(chip: Chip, outcomes: list[Outcome], verbose: bool) -> Iterator[str]:
    yield f"  {'':26}{'kernels':>8}{'registers':>10}{'spills':>8}"
    for o in outcomes:
        name = f"seed {o.program}" if o.program.isdigit() else o.program
        if o.failure:
            yield f"  {name:26}FAILED: {o.failure}"
        elif verbose or o.program in ROWS or o.most(chip.spills):
            yield f"  {name:26}{len(o.kernels):8}{o.most(chip.registers):10}{o.most(chip.spills):8}"
        if verbose:
            yield from (f"    {kernel}" for kernel in o.kernels)
    for title, group in {
        "workloads": [o for o in outcomes if o.program in ROWS],
        "random programs": [o for o in outcomes if o.program.isdigit()],
    }.items():
        kernels = sum(len(o.kernels) for o in group)
        failed = sum(o.failure is not None for o in group)
        spilling = sum(o.most(chip.spills) > 0 for o in group)
        yield f"  {len(group)} {title}, {kernels} kernels: {failed} failed, {spilling} spill"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/drivers", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--chips", nargs="+", choices=CHIPS, default=list(CHIPS))
    add("--only", nargs="*", choices=ROWS, default=ROWS, metavar="ROW")
    add("--random", type=int, default=30, metavar="N", help="how many random programs")
    add("--target", default="device", help="of the workloads; by default the device's own")
    add("--verbose", action="store_true", help="every statistic of every kernel")
    add("--folder", type=Path, default=ROOT / "build/mesa", help="to download Mesa into, once")
    add("--mirror", help="of Debian; by default apt's own")
    options = parser.parse_args()
    mesa = Mesa(options.folder)
    mesa.fetch(options.mirror)
    mesa.build()
    programs, failed = [*options.only, *map(str, range(options.random))], False
    for name in options.chips:
        device, outcomes = compile_all(mesa, CHIPS[name], options.target, programs)
        print(
            f"{name}: {device}",
            *report(CHIPS[name], outcomes, options.verbose),
            sep="\n",
            flush=True,
        )
        spills = CHIPS[name].spills
        failed |= any(o.failure or (o.program in ROWS and o.most(spills)) for o in outcomes)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
