"""Runs programs on a device that executes nothing, so that its driver compiles their kernels.

The first argument is the workloads' target, in which `device` stands for the device's own. Each
other is the seed of a random program, or a row of the benchmark, which `:LENGTH` gives another
last axis.
"""

import functools
import sys

from fuzz.generator import generate

import ndopt as nd
from bench.workloads import SIDE, WORKLOADS
from ndopt import _native


def run(program: str, target: str) -> None:
    if program.isdigit():
        # Its values are wrong, of course; a driver's refusal is a RuntimeError.
        fault = generate(int(program), 1 << 16).fault() or ""
        if fault.startswith("RuntimeError"):
            raise RuntimeError(fault)
        return
    row, _, length = program.partition(":")
    workload = WORKLOADS[row]
    function = nd.jit(
        functools.partial(workload.program, nd), complex_range=workload.complex_range, target=target
    )
    sources = workload.inputs(SIDE // 4 if length else SIDE)
    function(*(nd.empty((*x.shape[:-1], int(length or x.shape[-1])), x.dtype) for x in sources))
    nd.synchronize()


def main() -> None:
    target, *programs = sys.argv[1:]
    device = nd.empty(1, nd.uint8).device
    facts = _native.describe_device(device)
    about = f"{device.name}, {facts['driver']}, subgroups of {facts['subgroup size']}"
    print("device", about, sep="\t", flush=True)
    for program in programs:
        print("program", program, sep="\t", flush=True)
        try:
            run(program, target.replace("device", str(facts["target"])))
        except Exception as error:
            print("failure", " ".join(str(error).split()), sep="\t", flush=True)


if __name__ == "__main__":
    main()
