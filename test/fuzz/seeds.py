"""Writes folders of seeds for the fuzzers, from the tests' programs and the manual's examples.

seeds.py FOLDER, with ndopt and ndcompile on the path.
"""

import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCHEDULES = ROOT / "test/Pipelines/Inputs/schedules.mlir"
FROZEN = ROOT / "test/Execution/Inputs/frozen"
MARKER = "// -----\n"


def ndopt(source, *flags):
    """Gives what survives: many of the tests' programs are invalid."""
    done = subprocess.run(["ndopt", *flags], input=source, capture_output=True, check=False)
    assert done.returncode in {0, 1}, done.stderr.decode()[-2000:]
    return done.stdout


def programs():
    for path in sorted(ROOT.glob("test/**/*.mlir")) + sorted(ROOT.glob("examples/programs/*")):
        for case in path.read_text("utf-8").split(MARKER):
            yield re.sub(r"^\s*//.*\n", "", case, flags=re.M)
    for page in sorted(ROOT.glob("docs/*.md")):
        yield from re.findall(r"^```mlir\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def stage(sources, *flags):
    """Each function and kernel on its own, so that mutations land in small programs."""
    joined = MARKER.join(sources).encode()
    printed = ndopt(joined, "--split-input-file", "--mlir-print-local-scope", *flags).decode()
    return re.findall(r"^  (?:func\.func|gpu\.module) [^\n]*\{\n.*?^  \}\n", printed, re.M | re.S)


def npy(descr, order, shape, size, version):
    header = f"{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(range(size))


def save(folder, seeds):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, seed in enumerate(dict.fromkeys(seeds)):
        (folder / f"{number:04}").write_bytes(seed.encode() if isinstance(seed, str) else seed)


def main(folder):
    save(
        folder / "npy",
        [
            npy("<f4", False, (2, 3), 24, 1),
            npy(">c16", True, (2, 1, 2), 64, 2),
            npy("|b1", False, (), 1, 3),
            npy("<V2", True, (0, 5), 0, 1),
        ],
    )

    save(folder / "module", [(FROZEN / f"{n}.ndm").read_bytes() for n in ("v1", "v2-loops")])
    for name in ("examples/programs/shift_in_place.mlir", "test/fuzz/Inputs/transpose.mlir"):
        output = folder / "module" / Path(name).stem
        subprocess.run(["ndcompile", ROOT / name, "-o", output], check=True)

    written = list(programs())
    small = stage(written)
    imported = stage(small, "--convert-to-nd")
    formed = stage(imported[::4], "--nd-form-groups")
    merged = stage(formed, "--nd-merge-groups")
    fused = stage(imported, "--nd-to-kernels")
    planned = stage(fused[::8], "--nd-to-plan")
    scheduled = stage([SCHEDULES.read_text("utf-8")], "--nd-to-plan")
    lowered = stage([s for s in scheduled if "gpu.module" in s][:2], "--convert-nd-to-gpu")
    # Whole files whose functions are all among `small` would only be slow.
    whole = [source for source in written if len(source) < 1500]
    texts = whole + small + imported + formed + merged + fused + planned + scheduled + lowered
    save(folder / "text", texts)
    bytecode = [ndopt(text.encode(), "--emit-bytecode") for text in texts[::30]]
    save(folder / "bytecode", [*bytecode, (FROZEN / "v1.mlirbc").read_bytes()])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
