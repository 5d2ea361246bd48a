#!/usr/bin/env python3
"""Measures each function's worst error on a device, or its speed, as a Markdown table.

NDOPT_BIN names the folder that holds ndrun. Other arguments, such as --device, go to ndrun.
The exit status is 1 if an error exceeds the contract of docs/numerics.md.
"""

import argparse
import functools
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test" / "Execution"))

import elementwise  # noqa: E402
import ulps  # noqa: E402
from elementwise import Array, Program  # noqa: E402

NDRUN = Path(os.environ.get("NDOPT_BIN", ROOT / "build" / "bin")) / "ndrun"
EXACT = ulps.named("sqrt fmod remainder floor_divide") | {"div": np.divide}
FUNCTIONS = sorted({*EXACT, *ulps.UNARY, *ulps.BINARY, *ulps.COMPLEX_UNARY, *ulps.COMPLEX_BINARY})
TWO_OPERANDS = {*ulps.BINARY, *ulps.COMPLEX_BINARY, "fmod", "remainder", "floor_divide"}
CHUNK = 1 << 16


def ndrun(program: str, inputs: Sequence[Array], flags: Sequence[str]) -> tuple[Array, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.mlir").write_text(program, encoding="utf-8")
        paths = [folder / f"{i}.npy" for i in range(len(inputs))]
        for path, x in zip(paths, inputs, strict=True):
            np.save(path, x)
        command = [NDRUN, folder / "program.mlir", *paths, "-o", folder / "out.npy", *flags]
        report = subprocess.run(
            list(map(str, command)), check=True, stdout=subprocess.PIPE, encoding="utf-8"
        )
        return np.load(folder / "out.npy"), report.stdout


def apply(name: str, inputs: Sequence[Array], flags: Sequence[str]) -> tuple[Array, str]:
    dtype = inputs[0].real.dtype if name in ("abs", "angle") else inputs[0].dtype
    program = Program(*(x.dtype for x in inputs))
    result, report = ndrun(
        program.text([program.op(name, range(len(inputs)), dtype)]), inputs, flags
    )
    return result.view(dtype), report


@functools.lru_cache(maxsize=1)
def inputs_for(dtype: np.dtype[Any], arity: int, count: int) -> Any:
    if dtype.kind == "c":
        return ulps.complex_inputs(dtype, arity, count // 32)
    return ulps.real_inputs(dtype, arity, count if dtype.itemsize > 2 else count // 8)


def worst_error(
    case: tuple[np.dtype[Any], int, str], count: int, flushes: bool, flags: list[str]
) -> float:
    dtype, arity, name = case
    np.seterr(all="ignore")
    inputs = inputs_for(dtype, arity, count)
    result, _ = apply(name, inputs, flags)
    worst, where = 0.0, []
    for start in range(0, len(result), CHUNK):
        got, *x = (array[start : start + CHUNK] for array in (result, *inputs))
        if name in EXACT and dtype.kind != "c":
            want = EXACT[name](*x)
            error = np.where(elementwise.differs(got, want), np.inf, 0)
            error[elementwise.excused([*x, want]) & flushes] = 0
        else:
            error = ulps.errors(name, got, ulps.reference(name, x), x, flushes)
        if error.max() > worst:
            worst, where = error.max(), [array[error.argmax()] for array in x]
    print(f"{name} {dtype}: {worst:.2f} at", *where, file=sys.stderr, flush=True)
    return worst


def bound(dtype: np.dtype[Any], name: str) -> float:
    return 0 if name in EXACT and dtype.kind != "c" else ulps.bound(dtype)


def accuracy(only: list[str], count: int, jobs: int, flags: list[str]) -> bool:
    real = (*EXACT, *ulps.UNARY, *ulps.BINARY)
    names = dict.fromkeys(elementwise.FLOATS, real)
    names |= dict.fromkeys(elementwise.COMPLEXES, (*ulps.COMPLEX_UNARY, *ulps.COMPLEX_BINARY))
    cases = [
        (dtype, arity, name)
        for dtype in sorted(names, key=lambda dtype: -dtype.itemsize)
        for arity in (2, 1)
        for name in names[dtype]
        if arity == 1 + (name in TWO_OPERANDS) and (not only or name in only)
    ]
    program, probe = elementwise.subnormal_probe()
    flushes = bool(ndrun(program, [probe], flags)[0][0] == 0)
    measure = functools.partial(worst_error, count=count, flushes=flushes, flags=flags)
    with ProcessPoolExecutor(jobs) as pool:
        worst = {
            (dtype, name): error
            for (dtype, _, name), error in zip(cases, pool.map(measure, cases), strict=True)
        }

    print("| Function |", " | ".join(map(str, names)), "|")
    print("|---" * (len(names) + 1) + "|")
    for name in sorted({name for _, name in worst}):
        errors = (worst.get((dtype, name)) for dtype in names)
        cells = ("" if e is None else f"{e:.2f}" if e else "exact" for e in errors)
        print(f"| {name} |", " | ".join(cells), "|")
    return all(error <= bound(*case) for case, error in worst.items())


def speed(only: list[str], count: int, flags: list[str]) -> None:
    rng = np.random.default_rng(0)
    x, y = (rng.random(count, np.float32) for _ in range(2))
    print("| Function | Share of a copy's bandwidth |\n|---|---|")
    for name in only or sorted([*EXACT, *ulps.UNARY, *ulps.BINARY]):
        inputs = [x, y] if name in TWO_OPERANDS else [x + 1] if name == "acosh" else [x]
        _, report = apply(name, inputs, ["--benchmark", *flags])
        print(f"| {name} |", *re.findall(r"[\d.]+%", report), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--speed", action="store_true", help="time the f32 functions instead")
    parser.add_argument("--log2-count", type=int, help="of the inputs; 24, or 26 with --speed")
    parser.add_argument("--only", nargs="+", default=[], choices=FUNCTIONS, metavar="FUNCTION")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options, flags = parser.parse_known_args()
    if options.speed:
        speed(options.only, 1 << (options.log2_count or 26), flags)
    elif not accuracy(options.only, 1 << (options.log2_count or 24), options.jobs, flags):
        sys.exit("some errors exceed the contract")


if __name__ == "__main__":
    main()
