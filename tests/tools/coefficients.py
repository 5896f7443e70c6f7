"""Prints src/kernels/math/coefficients.h: the constants and polynomials of the math functions.

Each polynomial interpolates at Chebyshev nodes, which is within a bit of the best possible fit.
Random draws use some of them, so changing one can change a released stream.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

Real = Any  # mpmath has no type annotations
WORKING_BITS = 1600
TWO_OVER_PI_WORDS = 19
STIRLING_ERRORS = 15

OPENING = """\
/* src/kernels/math/coefficients.h: the output of tests/tools/coefficients.py. Do not edit.
 * A constant in several parts is their sum. Errors are absolute, with exact arithmetic. */
#ifndef RF_KERNELS_MATH_COEFFICIENTS_H
#define RF_KERNELS_MATH_COEFFICIENTS_H
#include "kernels/math/bits.h"
"""


@dataclass(frozen=True)
class Format:
    suffix: str
    c_type: str
    fma: str
    literal_suffix: str
    bits: int

    def literal(self, value: Real) -> str:
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.literal_suffix}"


F32 = Format("f32", "float", "rf_fmaf", "f", 24)
F64 = Format("f64", "double", "rf_fma", "", 53)


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def constant(name: str, fmt: Format, value: Real, *part_bits: int) -> str:
    """Defines `value` as one number, or as parts with the given numbers of significant bits."""
    lines = []
    for index, bits in enumerate(part_bits or [fmt.bits], 1):
        part = rounded(value, bits)
        value -= part
        text = fmt.literal(part)
        label = f"RF_{name}{f'_PART{index}' if part_bits else ''}_{fmt.suffix.upper()}"
        lines.append(f"#define {label} {f'({text})' if part < 0 else text}\n")
    return "".join(lines)


def series(term: Callable[[int], Real]) -> Callable[[Real], Real]:
    """The function with these Taylor coefficients; unlike a closed form it is defined at 0."""
    terms = [term(n) for n in range(100)]
    return lambda x: horner(terms[::-1], x)


def horner(highest_first: list[Real], x: Real) -> Real:
    total = mp.mpf(0)
    for coefficient in highest_first:
        total = total * x + coefficient
    return total


def interpolate(function: Callable[[Real], Real], low: Real, high: Real, terms: int) -> list[Real]:
    angles = [mp.pi * (2 * k + 1) / (2 * terms) for k in range(terms)]
    nodes = [(high + low) / 2 + (high - low) / 2 * mp.cos(angle) for angle in angles]
    powers = mp.matrix([[x**n for n in reversed(range(terms))] for x in nodes])
    return list(mp.lu_solve(powers, mp.matrix([function(x) for x in nodes])))


def polynomial(
    name: str,
    fmt: Format,
    meaning: str,
    function: Callable[[Real], Real],
    interval: tuple[Real, Real],
    terms: int,
) -> str:
    fit = [rounded(c, fmt.bits) for c in interpolate(function, *interval, terms)]
    error = max(abs(horner(fit, x) - function(x)) for x in mp.linspace(*interval, 101))
    low, high = (float(end) for end in interval)
    first, *middle, last = (fmt.literal(c) for c in fit)
    return "".join(
        [
            f"/* {meaning}, for t in [{low:.3g}, {high:.3g}]; ",
            f"error 2^{float(mp.log(error, 2)):.1f}. */\n",
            f"RF_INLINE {fmt.c_type} rf_{name}_{fmt.suffix}({fmt.c_type} t) {{\n",
            f"    {fmt.c_type} p = {first};\n",
            *(f"    p = {fmt.fma}(p, t, {c});\n" for c in middle),
            f"    return {fmt.fma}(p, t, {last});\n}}\n",
        ]
    )


def two_over_pi_table() -> str:
    scaled = int(mp.floor(mp.ldexp(2 / mp.pi, 64 * TWO_OVER_PI_WORDS)))
    words = [f"0x{scaled >> 64 * n & (2**64 - 1):016x}," for n in range(TWO_OVER_PI_WORDS, -1, -1)]
    rows = ["    " + " ".join(words[n : n + 4]) + "\n" for n in range(0, len(words), 4)]
    return (
        "/* 2 / pi in binary, highest word first. The point follows the first word. */\n"
        f"RF_TABLE uint64_t rf_two_over_pi_words[] = {{\n{''.join(rows)}}};\n"
    )


def stirling_table() -> str:
    counts = map(mp.mpf, range(1, STIRLING_ERRORS + 1))
    errors = [mp.log(mp.factorial(k) / mp.sqrt(2 * mp.pi * k) / (k / mp.e) ** k) for k in counts]
    words = [f"{float(error).hex()}," for error in errors]
    rows = ["    " + " ".join(words[n : n + 4]) + "\n" for n in range(0, len(words), 4)]
    return (
        "/* log(k!) less Stirling's approximation to it, from k = 1. */\n"
        f"RF_TABLE double rf_stirling_errors[] = {{\n{''.join(rows)}}};\n"
    )


def constants() -> str:
    return "".join(
        [
            constant("LOG2_E", F32, 1 / mp.ln2, 24, 24),
            constant("LOG2_E", F64, 1 / mp.ln2, 53, 53),
            constant("LOG10_E", F32, 1 / mp.ln10, 24, 24),
            constant("LOG10_E", F64, 1 / mp.ln10, 53, 53),
            constant("LN2", F64, +mp.ln2),
            "/* The first part is short, so its product with any exponent is exact. */\n",
            constant("LN2", F32, +mp.ln2, 16, 24),
            constant("LN2", F64, +mp.ln2, 42, 53),
            constant("LOG10_2", F32, mp.log10(2), 16, 24),
            constant("LOG10_2", F64, mp.log10(2), 42, 53),
            constant("SQRT_HALF", F32, mp.sqrt(0.5)),
            constant("SQRT_HALF", F64, mp.sqrt(0.5)),
            constant("TWO_THIRDS", F64, mp.mpf(2) / 3, 53, 53),
            constant("TWO_FIFTHS", F64, mp.mpf(2) / 5, 53, 53),
            constant("TWO_OVER_PI", F64, 2 / mp.pi),
            constant("HALF_PI", F32, mp.pi / 2),
            constant("HALF_PI", F64, mp.pi / 2, 53, 53, 53),
            constant("TAN_PI_EIGHTH", F64, mp.tan(mp.pi / 8)),
        ]
    )


def polynomials() -> list[str]:
    slack = mp.mpf("1.001")  # argument reduction may pick the neighbouring multiple
    half_ln2 = (-mp.ln2 / 2 * slack, mp.ln2 / 2 * slack)
    near_one = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
    ratio_squared = (0, (3 - mp.sqrt(8)) ** 2 * slack)
    eighth_turn = (0, (mp.pi / 4 * slack) ** 2)
    quarter_turn = (0, (mp.pi / 2 * slack) ** 2)
    tangent_squared = (0, mp.tan(mp.pi / 8) ** 2 * slack)

    exp = "(exp(t) - 1 - t) / t^2", series(lambda n: 1 / mp.factorial(n + 2))
    log = "(log(1 + t) - t) / t^2", series(lambda n: mp.mpf(-1) ** (n + 1) / (n + 2))
    atanh3 = "(2 atanh(s) - 2 s) / s^3 at t = s^2", series(lambda n: mp.mpf(2) / (2 * n + 3))
    atanh7 = "2/7 + 2/9 t + 2/11 t^2 + ...", series(lambda n: mp.mpf(2) / (2 * n + 7))
    sin = (
        "(sin(r) - r) / r^3 at t = r^2",
        series(lambda n: (-1) ** (n + 1) / mp.factorial(2 * n + 3)),
    )
    cos = (
        "(cos(r) - 1 + r^2 / 2) / r^4 at t = r^2",
        series(lambda n: (-1) ** n / mp.factorial(2 * n + 4)),
    )
    atan = "(atan(r) - r) / r^3 at t = r^2", series(lambda n: mp.mpf(-1) ** (n + 1) / (2 * n + 3))
    return [
        polynomial("exp_tail", F32, *exp, half_ln2, 6),
        polynomial("exp_tail", F64, *exp, half_ln2, 11),
        polynomial("exp_short_tail", F64, *exp, half_ln2, 6),
        polynomial("log_tail", F32, *log, near_one, 10),
        polynomial("atanh_tail", F64, *atanh3, ratio_squared, 8),
        polynomial("atanh_short_tail", F64, *atanh3, ratio_squared, 4),
        polynomial("atanh_far_tail", F64, *atanh7, ratio_squared, 7),
        polynomial("sin_tail", F32, *sin, eighth_turn, 3),
        polynomial("cos_tail", F32, *cos, eighth_turn, 3),
        polynomial("sin_tail", F64, *sin, eighth_turn, 7),
        polynomial("cos_tail", F64, *cos, eighth_turn, 6),
        polynomial("sin_wide_tail", F64, *sin, quarter_turn, 5),
        polynomial("atan_tail", F64, *atan, tangent_squared, 11),
        polynomial("atan_short_tail", F64, *atan, tangent_squared, 5),
    ]


def header() -> str:
    with mp.workprec(WORKING_BITS):
        tables = [two_over_pi_table(), stirling_table()]
        return "\n".join([OPENING, constants(), *tables, *polynomials()]) + "#endif\n"


if __name__ == "__main__":
    print(header(), end="")
