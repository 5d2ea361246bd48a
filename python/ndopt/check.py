"""Tries the numerical contract on a device, measures a copy, and prints a report for a bug."""

from __future__ import annotations

import argparse
import functools
import os
import platform
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

import ndopt as nd

from . import _native

__all__: list[str] = []

_Host: TypeAlias = np.ndarray[Any, Any]

# No trial starts later than this, so that the whole takes under a minute on a slow compiler too.
_SECONDS = 45
_COUNT = 4096
_COPY_BYTES = 1 << 30


@dataclass(frozen=True)
class _Trial:
    """A formula in `xp` and the operands `a`, `b` and `c`, which NumPy and the device evaluate."""

    formula: str
    operands: tuple[_Host, ...]
    # The error allowed, against a wider type; 0 asks for NumPy's bits.
    ulps: int = 0
    # Whether the contract lets f32 subnormals count as zero here.
    may_flush: bool = False

    def __str__(self) -> str:
        return f"{self.operands[0].dtype} {self.formula.replace('xp.', '')}"

    def evaluate(self, xp: Any, *operands: Any) -> Any:
        return eval(self.formula, {"xp": xp, **dict(zip("abc", operands, strict=False))})

    def run(self, device: nd.Device) -> str | None:
        """Describes the first wrong element, if there is one."""
        function = nd.jit(functools.partial(self.evaluate, nd))
        found = np.asarray(function(*(nd.asarray(x, device=device) for x in self.operands)))
        expected = np.asarray(self.evaluate(np, *self.operands))
        if (found.dtype, found.shape) != (expected.dtype, expected.shape):
            return f"gave {found.dtype}{found.shape}, not {expected.dtype}{expected.shape}"
        wrong = np.flatnonzero(~self._agrees(found, expected))
        if wrong.size == 0:
            return None
        at = wrong[0]
        given = [x.flat[at].item() for x in self.operands if x.shape == found.shape == (x.size,)]
        return (
            f"{wrong.size} of {found.size} wrong; {tuple(given) or f'element {at}'} gave "
            f"{found.flat[at].item()!r}, not {expected.flat[at].item()!r}"
        )

    def _agrees(self, found: _Host, expected: _Host) -> _Host:
        agrees: _Host = np.asarray(found == expected)
        if found.dtype.kind != "f":
            return agrees
        agrees &= np.signbit(found) == np.signbit(expected)
        agrees |= np.isnan(found) & np.isnan(expected)
        if self.ulps:
            exact = self.evaluate(np, *(x.astype(np.longdouble) for x in self.operands))
            limits = np.finfo(found.dtype)
            ulp = np.spacing(np.minimum(abs(expected), np.nextafter(limits.max, 0)))
            agrees |= (abs(found - exact) <= self.ulps * ulp) & (found != expected)
        if self.may_flush and found.dtype == np.float32:
            for x in (expected, *self.operands):
                agrees |= (x != 0) & (abs(x) < np.finfo(np.float32).smallest_normal)
        return agrees


def _any_bits(dtype: str, seed: int) -> _Host:
    size = _COUNT * np.dtype(dtype).itemsize
    return np.random.default_rng(seed).integers(0, 256, size, np.uint8).view(dtype)


def _float_pairs(dtype: str) -> tuple[_Host, _Host]:
    """Every pair of special values, then any bits, then everyday values."""
    limits = np.finfo(dtype)
    tiny = [limits.smallest_subnormal, limits.smallest_normal]
    edges = np.array([0, *tiny, 1, 2.5, 3, limits.max, np.inf], dtype)
    special = np.array([*edges, *-edges, np.nan], dtype)
    a, b = (
        np.concatenate([grid.ravel(), _any_bits(dtype, seed), everyday.astype(dtype)])
        for seed, grid in enumerate(np.meshgrid(special, special))
        for everyday in [np.random.default_rng(seed).uniform(-30, 30, _COUNT)]
    )
    # What becomes of a signalling NaN is left open.
    return np.where(np.isnan(a), special[-1], a), np.where(np.isnan(b), special[-1], b)


def _integer_pairs(dtype: str) -> tuple[_Host, _Host]:
    limits = np.iinfo(dtype)
    special = np.array([0, 1, 7, limits.min, limits.max, limits.max - 1], dtype)
    a, b = (grid.ravel() for grid in np.meshgrid(np.r_[special, ~special], special))
    shifts = (np.arange(_COUNT) % limits.bits).astype(dtype)
    return np.r_[a, _any_bits(dtype, 0)], np.r_[b, _any_bits(dtype, 1) >> shifts]


def _whole(dtype: str, *shape: int) -> _Host:
    """Small whole numbers, whose sums and products are exact in any order."""
    real, imag = np.random.default_rng(shape).integers(1, 9, (2, *shape))
    return np.asarray(real + 1j * imag if dtype[0] == "c" else real).astype(dtype)


def _exact_floats() -> Iterator[_Trial]:
    for dtype in ("float32", "float64", "float16"):
        a, b = _float_pairs(dtype)
        for formula in ("a + b", "a * b", "a / b", "xp.fmod(a, b)"):
            yield _Trial(formula, (a, b), may_flush=True)
        yield _Trial("a == b", (a, b))
        yield _Trial("xp.sqrt(a)", (a,))
        yield _Trial("xp.ceil(a)", (a,))
        # Contracted, it would give the product's rounding error in place of zero.
        a, b = a[-_COUNT:], b[-_COUNT:]
        yield _Trial("a * b - c", (a, b, a * b))
    yield _Trial("a * xp.conj(b)", (_whole("complex128", 1, 999), _whole("complex128", 999)))


def _schedules() -> Iterator[_Trial]:
    rows = _whole("float32", 37, 1201)
    yield _Trial("a[::-1, 1:] + a[:, :-1]", (_whole("uint8", 37, 1201),))
    yield _Trial("a.T + 1", (_whole("float16", 131, 257),))
    yield _Trial("xp.sum(a, 1)", (rows,))
    yield _Trial("xp.sum(a, 0)", (rows,))
    yield _Trial("xp.sum(a)", (_whole("float32", 1 << 20),))
    yield _Trial("xp.argmax(a, 1)", (_any_bits("int32", 0).reshape(4, -1),))
    yield _Trial("a / xp.sum(a, 1, keepdims=True)", (_whole("float32", 5, 9001),))
    yield _Trial("xp.cumsum(a, 1)", (rows,))
    yield _Trial("xp.sort(a)", (rows,))
    yield _Trial("xp.argsort(a, stable=True)", (_whole("float32", 50_000),))
    yield _Trial("a[a > 0]", (_whole("float32", 300_000),))
    yield _Trial("xp.bincount(abs(a))", (_whole("int32", 50_000),))
    yield _Trial("xp.bincount(abs(a), b)", (_whole("int32", 50_000), _whole("float32", 50_000)))
    yield _Trial("xp.convolve(a, b)", (_whole("complex64", 1500), _whole("complex64", 33)))


def _integers_and_casts() -> Iterator[_Trial]:
    for dtype in ("int8", "int32", "int64", "uint64"):
        for formula in ("a * b - (a >> 3)", "a // b"):
            yield _Trial(formula, _integer_pairs(dtype))
    yield _Trial("a.astype(xp.float32)", _integer_pairs("int64")[:1])
    for source, target in ((64, 32), (64, 16), (32, 64), (32, 16), (16, 32)):
        yield _Trial(f"a.astype(xp.float{target})", _float_pairs(f"float{source}")[:1])


def _functions() -> Iterator[_Trial]:
    for dtype, ulps in (("float32", 4), ("float64", 4), ("float16", 1)):
        a, b = _float_pairs(dtype)
        for name in ("exp", "log", "sin", "tanh"):
            yield _Trial(f"xp.{name}(a)", (a,), ulps, may_flush=True)
        yield _Trial("xp.pow(a, b)", (a, b), ulps, may_flush=True)


_GROUPS: dict[str, Callable[[], Iterator[_Trial]]] = {
    "exact floats": _exact_floats,
    "schedules": _schedules,
    "integers, casts": _integers_and_casts,
    "functions": _functions,
}


def _say(subject: str, text: object) -> None:
    print(f"{subject:<17}{text}", flush=True)


def _describe(device: nd.Device) -> None:
    _say("ndopt", f"{nd.__version__}, NumPy {np.__version__}, Python {platform.python_version()}")
    _say("system", platform.platform())
    for name, value in sorted(os.environ.items()):
        if name.startswith("NDOPT_") and name != "NDOPT_CACHE_DIR":
            _say("environment", f"{name}={value}")
    _say("device", f"{device.index}: {device.name}")
    for subject, fact in _native.describe_device(device).items():
        _say(subject, fact)


def _measure_copy(device: nd.Device) -> str:
    """The best rate in half a second, on random bits, since drivers may compress memory."""
    memory = int(_native.describe_device(device)["memory, MiB"]) << 20
    block = nd.asarray(np.random.default_rng(0).integers(0, 1 << 32, 1 << 18, "u4"), device=device)
    rows = max(min(_COPY_BYTES, memory // 16) // block.nbytes, 1)
    while True:
        try:
            source = nd.copy(nd.broadcast_to(block, (rows, block.size)))
            nd.evaluate(nd.copy(source))
            break
        except MemoryError:
            rows //= 2
            if rows == 0:
                raise

    def seconds(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            nd.evaluate(nd.copy(source))
        nd.synchronize()
        return (time.perf_counter() - start) / calls

    nd.synchronize()
    best, deadline = seconds(1), time.monotonic() + 0.5
    while time.monotonic() < deadline:
        best = min(best, seconds(max(int(0.02 / best), 1)))
    return f"{2 * source.nbytes / best / 1e9:.1f} GB/s read and written, on {rows} MiB"


def _try_group(name: str, device: nd.Device, deadline: float) -> tuple[int, int]:
    """Gives how many trials failed, and how many there was no time for."""
    passed, left, failures = 0, 0, []
    for trial in _GROUPS[name]():
        if time.monotonic() > deadline:
            left += 1
            continue
        try:
            failure = trial.run(device)
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
        passed += failure is None
        failures += [f"{trial}: {failure}"] if failure else []
    _say(name, f"{passed} passed, {len(failures)} failed" + f", {left} not run" * (left > 0))
    for failure in failures:
        _say("  FAILED", failure)
    return len(failures), left


def _main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ndopt.check", description=__doc__)
    parser.epilog = "NDOPT_DEVICE chooses the device. The exit status is 1 if anything failed."
    parser.add_argument(
        "--seconds", type=float, default=_SECONDS, help="after which no further trial starts"
    )
    start = time.monotonic()
    deadline = start + parser.parse_args().seconds
    try:
        device = nd.empty(1, nd.uint8).device
    except (RuntimeError, ValueError, MemoryError) as error:
        _say("ndopt", f"{nd.__version__} on {platform.platform()}")
        _say("FAILED", error)
        return 1
    _describe(device)
    failed = left = 0
    try:
        _say("copy", _measure_copy(device))
    except (RuntimeError, MemoryError) as error:
        _say("copy", f"FAILED: {error}")
        failed += 1
    with np.errstate(all="ignore"):
        for name in _GROUPS:
            counts = _try_group(name, device, deadline)
            failed, left = failed + counts[0], left + counts[1]
    verdict = f"{failed} FAILED" if failed else "nothing failed"
    hint = f"; {left} not run, which --seconds can change" * (left > 0)
    _say("result", f"{verdict}, in {time.monotonic() - start:.0f} s{hint}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(_main())
