#!/usr/bin/env python3
"""Derives the maths library's constants and polynomials, and rewrites Coefficients.h."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp  # type: ignore[import-untyped]

HEADER = Path(__file__).parents[1] / "lib/Conversion/ScalarLowering/Maths/Coefficients.h"
PRECISIONS = {"F32": 24, "F64": 53}
Function = Callable[[mp.mpf], mp.mpf]


@dataclass
class Fit:
    """The shortest polynomial whose weighted error is `margin` bits below the precision."""

    name: str
    comment: str
    function: Function
    weight: Function
    low: float
    high: float | tuple[float, float]
    margin: int = 2


def odd(name: str, f: Function, limit: float) -> Fit:
    return Fit(
        name,
        f"{name.lower()}(x) = x + x^3 P(x^2) for |x| <= {limit}",
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        0,
        limit**2,
    )


FITS = [
    Fit(
        "Exp",
        "exp(x) = 1 + x + x^2 P(x) for |x| <= 0.347",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / abs(mp.expm1(x)),
        -0.347,
        0.347,
    ),
    Fit(
        "Log",
        "log(1 + x) = x + x^2 P(x) for -0.293 <= x <= 0.415",
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / abs(mp.log1p(x)),
        -0.293,
        0.415,
    ),
    Fit(
        "Atanh",
        "2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2) for |x| <= 0.172, precisely enough for pow",
        lambda z: ((2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z - mp.mpf(2) / 3) / z,
        lambda z: z**2 / 2,
        0,
        0.172**2,
        margin=11,
    ),
    odd("Sin", mp.sin, 0.83),
    Fit(
        "Cos",
        "cos(x) = 1 - x^2 / 2 + x^4 P(x^2) for |x| <= 0.83",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
        0,
        0.83**2,
    ),
    odd("Asin", mp.asin, 0.5),
    odd("Atan", mp.atan, 1),
    odd("Sinh", mp.sinh, 1),
    odd("Tanh", mp.tanh, 0.625),
    Fit(
        "Erf",
        "erf(x) = x + x P(x^2) for |x| <= 1",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        0,
        1,
    ),
    Fit(
        "LogErfc",
        "erfc(1 + x) = exp(P(x)) for x up to 3 in f32 and 5 in f64, where erf rounds to 1",
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x) + mp.erfc(1) * mp.exp(-6 * x),
        0,
        (3, 5),
    ),
]


def rounded(value: mp.mpf, bits: int) -> mp.mpf:
    with mp.workprec(bits):
        return +value


def parts(value: mp.mpf, *widths: int) -> list[mp.mpf]:
    """Numbers of these widths, each the nearest to what the earlier ones leave."""
    result: list[mp.mpf] = []
    for bits in widths:
        result.append(rounded(value - sum(result), bits))
    return result


def peaks(errors: list[mp.mpf], count: int) -> list[int]:
    """Where `count` successive runs of one sign have their largest errors."""
    runs = itertools.groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    found = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(found) > count:
        found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
    return found


def minimax(fit: Fit, high: float, bound: mp.mpf) -> list[mp.mpf]:
    """Remez's exchange on a grid of Chebyshev nodes, for more and more terms."""
    size = 400
    nodes = (mp.sin(mp.pi * (i + 0.5) / (2 * size)) ** 2 for i in range(size))
    grid = [fit.low + (high - fit.low) * node for node in nodes]
    values = [fit.function(x) for x in grid]
    weights = [fit.weight(x) for x in grid]
    terms = 1
    while True:
        terms += 1
        points = [int((i + 0.7) * size / (terms + 1.4)) for i in range(terms + 1)]
        for _ in range(12):
            rows = [
                [grid[i] ** k for k in range(terms)] + [(-1) ** row / weights[i]]
                for row, i in enumerate(points)
            ]
            *coefficients, level = mp.lu_solve(rows, [values[i] for i in points])
            if abs(level) > bound:
                break
            errors = [
                (mp.polyval(coefficients[::-1], x) - value) * weight
                for x, value, weight in zip(grid, values, weights, strict=True)
            ]
            if max(map(abs, errors)) < min(bound, 1.05 * abs(level)):
                return list(coefficients)
            points = peaks(errors, terms + 1)


def array(kind: str, name: str, items: list[str]) -> str:
    lines = "".join(f"    {item},\n" for item in items)
    return f"inline constexpr std::array<{kind}, {len(items)}> k{name} = {{\n{lines}}};\n"


def table(name: str, comment: str, numbers: Callable[[int], list[mp.mpf]]) -> str:
    text = f"/// {comment}.\n"
    for suffix, bits in PRECISIONS.items():
        text += array("double", name + suffix, [float(x).hex() for x in numbers(bits)])
    return text + f"inline constexpr Table k{name} = {{k{name}F32, k{name}F64}};\n"


def fitted(fit: Fit) -> str:
    def coefficients(bits: int) -> list[mp.mpf]:
        high = fit.high[bits > 24] if isinstance(fit.high, tuple) else fit.high
        return [rounded(c, bits) for c in minimax(fit, high, mp.ldexp(1, -bits - fit.margin))]

    return table(fit.name, fit.comment, coefficients)


def sections() -> Iterator[str]:
    yield from map(fitted, FITS)
    yield table(
        "Ln2",
        "ln 2 in two parts; the first times any exponent is exact",
        lambda bits: parts(mp.ln2, 15 if bits == 24 else 41, bits),
    )
    yield table("Log10E", "1 / ln 10 in two parts", lambda bits: parts(1 / mp.ln10, bits, bits))
    yield table("TwoThirds", "2 / 3 in two parts", lambda bits: parts(mp.mpf(2) / 3, bits, bits))
    yield table("HalfPi", "pi / 2 in three parts", lambda bits: parts(mp.pi / 2, bits, bits, bits))
    words = 37
    with mp.workprec(32 * words + 64):
        digits = int(mp.ldexp(2 / mp.pi, 32 * words))
    items = [f"0x{digits >> 32 * i & 0xFFFFFFFF:08x}" for i in reversed(range(words))]
    yield "/// The binary digits of 2 / pi after the point.\n" + array(
        "uint32_t", "TwoOverPi", items
    )


def main() -> None:
    mp.mp.prec = 256
    guard = "ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COEFFICIENTS_H"
    text = [
        "// Written by scripts/derive_coefficients.py.\n",
        f"#ifndef {guard}\n#define {guard}\n",
        '#include "Floats.h"\n\n#include <array>\n\nnamespace mlir::nd::scalar {\n',
        "// clang-format off",
        *sections(),
        "// clang-format on\n",
        f"}} // namespace mlir::nd::scalar\n\n#endif // {guard}\n",
    ]
    HEADER.write_text("\n".join(text), encoding="utf-8")


if __name__ == "__main__":
    main()
