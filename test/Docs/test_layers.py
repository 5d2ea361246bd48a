"""The C++ sources depend one way, as the table of layers in docs/architecture.md says."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

from checkout import ROOT

# A public header that holds one enum and includes nothing of ours.
EXEMPT = Path("Conversion/Leftover.h")


def list_layers():
    """The folders of each row, from the lowest layer up."""
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    table = page.split("| Folder | Job |")[1].split("\n\n")[0]
    return [re.findall(r"`(.+?)`", cell) for cell in re.findall(r"^\| (.+?) \|", table, re.M)]


def list_includes():
    """Pairs of a source and what it includes. Ours are relative to `lib` or to `include/nd`."""
    for top in (ROOT / "lib", ROOT / "include/nd"):
        for source in top.glob("*/**/*"):
            if source.suffix not in {".cpp", ".h", ".td"}:
                continue
            for name in re.findall(r'^#?include "(.+)"', source.read_text(encoding="utf-8"), re.M):
                beside = source.parent / name
                header = beside.relative_to(top) if beside.exists() else name.removeprefix("nd/")
                yield source.relative_to(top), Path(header)


def test_no_layer_includes_a_later_one():
    rows = {Path(name): row for row, names in enumerate(list_layers()) for name in names}

    def row_of(path):
        return next((rows[folder] for folder in path.parents if folder in rows), None)

    includes = list(list_includes())
    assert includes
    assert [source for source, _ in includes if row_of(source) is None] == []
    upward = [
        (source, header)
        for source, header in includes
        if header != EXEMPT and (row_of(header) or 0) > row_of(source)
    ]
    assert upward == []


def test_the_runtime_needs_no_llvm():
    assert [
        (source, header)
        for source, header in list_includes()
        if source.parts[0] in {"Support", "Format", "Runtime"}
        and header.parts[0] in {"llvm", "mlir"}
    ] == []


def test_no_sibling_folders_form_a_cycle():
    needs = defaultdict(set)
    for source, header in list_includes():
        for ours, theirs in zip(source.parents[::-1], header.parents[::-1], strict=False):
            if ours != theirs and ours.parent == theirs.parent and header != EXEMPT:
                needs[ours].add(theirs)
    assert Path("Codegen/Builder") in graphlib.TopologicalSorter(needs).static_order()
