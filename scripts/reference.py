#!/usr/bin/env python3
"""Prints docs/dialect.md or docs/passes.md, from the TableGen files."""

import argparse
import json
import shutil
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

INCLUDE = Path(__file__).resolve().parent.parent / "include"
FAMILIES = {
    "ViewOps": "Views",
    "MemoryOps": "Memory",
    "ScatterOps": "Scattering",
    "CreationOps": "Making tensors",
    "ReduceOps": "Reductions",
    "SortOps": "Sorting",
    "RandomOps": "Random numbers",
    "FftOps": "Fourier transforms",
    "ElementwiseOps": "Elementwise ops",
    "ControlOps": "Reading back",
    "LaunchOps": "Hand-written kernels",
    "GroupOps": "Groups (internal)",
    "KernelOps": "Kernels (internal)",
    "PlanOps": "Plans (internal)",
    "DeviceOps": "Device code (internal)",
}
STAGES = {
    "Conversion/UpstreamToND": "Import",
    "Dialect/ND/Transforms/Passes": "Fusion",
    "Conversion/NDToGPU": "Schedules",
    "Conversion/LaunchToGPU": "Hand-written kernels",
    "Conversion/ScalarLowering": "Scalar code",
    "Conversion/GPUToSPIRV": "SPIR-V",
}
PIPELINES = """\
Passes are grouped by stage, from first to last. The pipelines `--nd-to-kernels`, `--nd-to-plan`,
`--nd-to-gpu` and `--nd-to-spirv` run them from fusion up to that stage, and take the options
`target`, `leftover`, `fastmath` and `remarks`. In C++, `nd/Pipelines/Pipelines.h` builds the same
pipelines, and each stage's header declares its passes. Those marked internal may change or go in
any release.
"""
PREFACE = """\
The type after an op's colon is its operand's; result types are inferred. Shapes that must be equal
may mix static and dynamic sizes. The verifier refuses a rule that the types show to be broken, and
the rest are checked at launch. Ops marked internal appear between passes, and may change in any
release. See also [views and memory](views.md) and [constants](constants.md).
"""
ELEMENTWISE = """\
These take tensors of equal shapes and element types, or scalars. `fastmath` allows contraction and
the device's approximate instructions; `range(basic)` selects the textbook complex formulas.

```mlir
func.func @example(%a: tensor<?xf32>, %b: tensor<?xf32>, %z: tensor<4xcomplex<f32>>) {
  %sine = nd.sin %a fastmath : tensor<?xf32>
  %below = nd.less %sine, %b : tensor<?xf32>
  %least = nd.where %below, %sine, %b : tensor<?xf32>
  %square = nd.mul %z, %z range(basic) : tensor<4xcomplex<f32>>
  return
}
```
"""


def read_file(name: str, tblgen: Path) -> list[Record]:
    """Everything that a file defines or includes, by line number."""
    includes = [f"-I{INCLUDE}", f"-I{tblgen.resolve().parent.parent / 'include'}"]
    dump = subprocess.check_output([tblgen, "--dump-json", *includes, INCLUDE / f"nd/{name}.td"])
    records = [record for key, record in json.loads(dump).items() if not key.startswith("!")]
    return sorted(records, key=lambda record: int(record["!locs"][0].rpartition(":")[2]))


def read_records(family: str, tblgen: Path) -> list[Record]:
    records = read_file(f"Dialect/ND/IR/{family}", tblgen)
    return [record for record in records if record["!name"].startswith("ND_")]


def prose(record: Record) -> str:
    return textwrap.dedent(record["description"]).strip() + "\n"


def section(title: str, record: Record) -> Iterator[str]:
    summary = record["summary"]
    yield f"### `{title}`\n"
    yield f"{summary[0].upper()}{summary[1:]}.\n"
    yield prose(record)


def elementwise_table(ops: list[Record]) -> Iterator[str]:
    yield "| Op | Operands | Takes | Gives |\n|---|---|---|---|"
    for op in ops:
        operands = ", ".join(name for _, name in op["arguments"]["args"])
        takes = op["description"].removeprefix("Takes scalars or tensors of ").removesuffix(".")
        yield f"| `nd.{op['opName']}` | {operands} | {takes} | {op['summary']} |"
    yield ""


def dialect(tblgen: Path) -> Iterator[str]:
    base = {record["!name"]: record for record in read_records("NDBase", tblgen)}
    yield "# The `nd` dialect\n"
    yield prose(base["ND_Dialect"])
    yield PREFACE
    yield "## Types\n"
    yield f"An element is a {base['ND_Element']['summary']}. `i32` is signed and `ui32` unsigned.\n"
    yield from section("!nd.view", base["ND_ViewType"])
    for family, title in FAMILIES.items():
        ops = [record for record in read_records(family, tblgen) if "opName" in record]
        brief = [op for op in ops if op["description"].startswith("Takes scalars")]
        yield f"## {title}\n"
        if brief:
            yield ELEMENTWISE
            yield from elementwise_table(brief)
        for op in ops:
            if not brief and "```mlir" not in op["description"]:
                raise SystemExit(f"error: the description of nd.{op['opName']} has no example")
            if op not in brief:
                yield from section(f"nd.{op['opName']}", op)


def passes(tblgen: Path) -> Iterator[str]:
    yield "# Passes\n"
    yield PIPELINES
    for name, title in STAGES.items():
        records = {record["!name"]: record for record in read_file(name, tblgen)}
        listed = [record for record in records.values() if "PassBase" in record["!superclasses"]]
        is_internal = all(record["summary"].endswith("(internal)") for record in listed)
        yield f"## {title} ({'internal' if is_internal else f'`nd/{name}.h`'})\n"
        for record in listed:
            yield from filter(str.strip, section(f"--{record['argument']}", record))
            options = [records[option["def"]] for option in record["options"]]
            yield from (f"- `{option['argument']}`: {option['description']}." for option in options)
            if options:
                yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tblgen", default="llvm-tblgen-22", help="the tool of MLIR's LLVM")
    pages = {"dialect": dialect, "passes": passes}
    parser.add_argument("page", choices=pages)
    arguments = parser.parse_args()
    name, page = arguments.tblgen, arguments.page
    tblgen = shutil.which(name)
    if not tblgen:
        parser.error(f"cannot find {name}")
    print(f"<!-- Generated: scripts/reference.py {page} > docs/{page}.md -->\n")
    print("\n".join(pages[page](Path(tblgen))), end="")


if __name__ == "__main__":
    main()
