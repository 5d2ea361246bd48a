"""Compiles the rows for IREE's Vulkan back end, for `python -m bench --iree-modules FOLDER`.

This step needs jax, whose programs it takes, and iree-base-compiler, but no GPU. Running the
modules needs only iree-base-runtime of the same version.
"""

import argparse
import re
from pathlib import Path

import jax
from iree.compiler import CompilerToolError, compile_str

from .contenders import iree_module
from .contenders.xla import program_of
from .workloads import COPY, SIDE, WORKLOADS, Workload


def compile_row(workload: Workload, side: int, target: str) -> bytes:
    inputs = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in workload.inputs(side)]
    text = jax.jit(program_of(workload)).lower(*inputs).as_text()
    # IREE has no pool for results, and allocating one takes far longer than its kernel.
    storage = "%storage: !hal.buffer {iree.abi.output = 0 : index}"
    module: bytes = compile_str(
        re.sub(r"(@main\(.*?)\) ->", rf"\1, {storage}) ->", text, count=1),
        input_type="stablehlo",
        target_backends=["vulkan-spirv"],
        extra_args=[f"--iree-vulkan-target={target}", "--iree-opt-level=O3"],
    )
    return module


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.iree_modules", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", default="ampere", help="IREE's name for the GPU's family")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS, metavar="ROW")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    side = round(SIDE * options.scale)
    for workload in map(WORKLOADS.__getitem__, options.only):
        # IREE's copy is its input.
        if workload is COPY or not workload.for_peers:
            continue
        try:
            module = compile_row(workload, side, options.target)
        except CompilerToolError as error:
            cause = next((line for line in str(error).splitlines() if "error:" in line), "crashed")
            print(f"{workload.name}: {cause[:200]}", flush=True)
        else:
            iree_module(options.folder, workload, side).write_bytes(module)
            print(f"{workload.name}: compiled", flush=True)


if __name__ == "__main__":
    main()
