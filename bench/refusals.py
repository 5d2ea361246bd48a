"""Counts the programs that the importer refuses, of those in JAX's own test harnesses.

    python -m bench.refusals FOLDER

It needs jax and absl-py, and no GPU. The programs are exported to FOLDER, unless that exists.
"""

import argparse
import collections
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

TOOLS = Path(os.environ.get("NDOPT_BIN", Path(__file__).parents[1] / "build" / "bin"))
TO_LINALG = (
    "builtin.module(func.func(chlo-legalize-to-stablehlo,stablehlo-legalize-composite-to-call),"
    "stablehlo-legalize-to-linalg)"
)
# Results agree within this many units in the last place, of the largest of them.
ULPS = 64


def export(folder: Path, per_group: int, seed: int) -> None:
    """Writes each program that has a linalg form, with its arguments and JAX's results."""
    import jax
    from jaxlib.mlir.dialects import stablehlo
    from jaxlib.mlir.passmanager import PassManager

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_disable_most_optimizations", True)
    from jax._src.internal_test_util.test_harnesses import all_harnesses

    stablehlo.register_stablehlo_passes()
    groups = collections.defaultdict(list)
    for harness in all_harnesses:
        if harness.filter("cpu"):
            groups[harness.group_name].append(harness)
    choose = random.Random(seed).sample
    chosen = [h for group in groups.values() for h in choose(group, min(per_group, len(group)))]
    folder.mkdir(parents=True)
    for number, harness in enumerate(chosen):
        try:
            arguments = harness.dyn_args_maker(np.random.RandomState(seed))
            function = jax.jit(harness.dyn_fun, keep_unused=True)
            original: Any = function.lower(*arguments).compiler_ir()
            module = original.operation.clone(False)
            with original.context:
                PassManager.parse(TO_LINALG).run(module)
            if re.search(r"\b(stablehlo|chlo)\.\w", text := str(module)):
                continue
            arrays = {
                f"{role}{k}": np.asarray(jax.random.key_data(x) if "key" in str(type(x)) else x)
                for role, tree in (("in", arguments), ("out", function(*arguments)))
                for k, x in enumerate(jax.tree.leaves(tree))
            }
        except Exception:  # JAX or StableHLO cannot lower it.
            continue
        stem = folder / f"{number}_{harness.fullname[:100]}"
        Path(f"{stem}.mlir").write_text(text)
        np.savez(f"{stem}.npz", allow_pickle=False, **arrays)
    print(f"{len(chosen)} harnesses were chosen, from {len(groups)} groups")


def find_error(tool: str, *arguments: str | Path) -> str | None:
    done = subprocess.run([TOOLS / tool, *arguments], capture_output=True, text=True, check=False)
    reason = done.stderr.rpartition("error: ")[2].partition("\n")[0]
    return (reason or f"status {done.returncode}") if done.returncode else None


def agree(ours: Any, theirs: Any) -> bool:
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if ours.dtype.kind in "biu":
        return np.array_equal(ours, theirs)
    dtype = ml_dtypes.bfloat16 if ours.dtype.kind == "V" else ours.dtype
    ours, theirs = (x.view(dtype).astype(complex) for x in (ours, theirs))
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    # Halves are rounded once, from f32.
    unit = float(np.spacing(np.ones((), dtype).real))
    slack = unit * (ULPS if np.dtype(dtype).itemsize > 2 else 4)
    return np.allclose(ours, theirs, 0, slack * largest, equal_nan=True)


def find_difference(program: Path) -> str | None:
    arrays = np.load(program.with_suffix(".npz"))
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.npy") for name in arrays}
        words: list[str | Path] = []
        for name, path in paths.items():
            if name.startswith("in"):
                np.save(path, arrays[name])
            words += [path] if name.startswith("in") else ["-o", path]
        if error := find_error("ndrun", program, *words):
            return error
        outputs = (name for name in paths if name.startswith("out"))
        same = all(agree(np.load(paths[name]), arrays[name]) for name in outputs)
        return None if same else "differs from JAX"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--per-group", type=int, default=5, help="harnesses of each primitive")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--run-every", type=int, default=1, help="0 to run no program")
    options = parser.parse_args()
    if not options.folder.exists():
        export(options.folder, options.per_group, options.seed)
    programs = sorted(options.folder.glob("*.mlir"))
    refused = ran = differ = 0
    for number, program in enumerate(programs):
        problem = find_error("ndopt", program, "--convert-to-nd", "--nd-to-kernels")
        refused += problem is not None
        if not problem and options.run_every and number % options.run_every == 0:
            problem = find_difference(program)
            ran, differ = ran + 1, differ + (problem is not None)
        if problem:
            print(f"{program.stem}: {problem}", flush=True)
    print(f"{len(programs)} have a linalg form, of which {refused} are refused")
    print(f"{ran} were run, of which {differ} differ from JAX")


if __name__ == "__main__":
    main()
