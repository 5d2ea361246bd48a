#!/usr/bin/env python3
"""Prints docs/dialect.md, from the dialect's TableGen files."""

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
    "CreationOps": "Making tensors",
    "ReduceOps": "Reductions",
    "ElementwiseOps": "Elementwise ops",
    "KernelOps": "Kernels (internal)",
    "PlanOps": "Plans (internal)",
    "DeviceOps": "Device code (internal)",
}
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


def read_records(family: str, tblgen: Path) -> list[Record]:
    """The family's definitions, in the order of its file."""
    source = INCLUDE / "nd/Dialect/ND/IR" / f"{family}.td"
    includes = [f"-I{INCLUDE}", f"-I{tblgen.resolve().parent.parent / 'include'}"]
    records = json.loads(subprocess.check_output([tblgen, "--dump-json", *includes, source]))
    ours = [record for name, record in records.items() if name.startswith("ND_")]
    return sorted(ours, key=lambda record: int(record["!locs"][0].rpartition(":")[2]))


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


def reference(tblgen: Path) -> Iterator[str]:
    base = {record["!name"]: record for record in read_records("NDBase", tblgen)}
    yield "<!-- Generated: scripts/dialect_reference.py > docs/dialect.md -->\n"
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tblgen", default="llvm-tblgen-22", help="the tool of MLIR's LLVM")
    name = parser.parse_args().tblgen
    tblgen = shutil.which(name)
    if not tblgen:
        parser.error(f"cannot find {name}")
    print("\n".join(reference(Path(tblgen))), end="")


if __name__ == "__main__":
    main()
