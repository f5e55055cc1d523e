"""Derive the rational approximations in onnx_array/special/_coefficients.py, and write that file.

Each is a least-squares fit of the relative error at Chebyshev points, in 100-digit arithmetic.
Run it from the repository's root: python scripts/fit_special.py
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import mpmath as mp

mp.mp.dps = 100
TARGET = Path("onnx_array/special/_coefficients.py")
HEADER = '''"""Constants, written by scripts/fit_special.py.

A rational approximation is a numerator and a denominator, highest power first.
"""
'''
REWEIGHTINGS = 4
#: Stands for 0 where a formula has only a limit there.
ALMOST_ZERO = mp.mpf(10) ** -25


class Fit(NamedTuple):
    """A function of t on [0, end], and the degrees of its approximation."""

    name: str
    function: Callable[[mp.mpf], mp.mpf]
    end: float
    degrees: tuple[int, int]
    #: The points are spread evenly in t / (t + scale), which suits a long interval.
    scale: float
    #: How much a relative error at t matters.
    weight: Callable[[mp.mpf], mp.mpf] = lambda t: 1


def points(fit: Fit, count: int) -> list[mp.mpf]:
    """Chebyshev points, from 0 to the end."""
    last = fit.end / (mp.mpf(fit.end) + fit.scale)
    spread = [last * mp.sinpi(mp.mpf(i) / (2 * count)) ** 2 for i in range(count + 1)]
    return [max(fit.scale * s / (1 - s), ALMOST_ZERO) for s in spread]


def evaluate(coefficients: list[mp.mpf], t: mp.mpf) -> mp.mpf:
    """A polynomial, lowest power first, at t."""
    return mp.fsum(c * t**k for k, c in enumerate(coefficients))


def solve(fit: Fit) -> tuple[list[float], list[float]]:
    """Minimize p - f * q, weighted by the last q (Sanathanan and Koerner). Exact at t = 0."""
    m, n = fit.degrees
    samples = [(t, fit.function(t), fit.weight(t)) for t in points(fit, 4 * (m + n))]
    p, q = [samples[0][1]], [mp.binomial(n, k) / fit.scale**k for k in range(n + 1)]
    for _ in range(REWEIGHTINGS):
        rows, sides = [], []
        for t, f, weight in samples:
            w = weight / (f * evaluate(q, t))
            powers = [w * t**k for k in range(1, max(m, n) + 1)]
            rows.append(powers[:m] + [-f * power for power in powers[:n]])
            sides.append(w * (f - p[0]))
        solution = list(mp.qr_solve(mp.matrix(rows), mp.matrix(sides))[0])
        p, q = [p[0], *solution[:m]], [1, *solution[m:]]
    return list(map(float, p)), list(map(float, q))


def worst_error(fit: Fit, p: list[float], q: list[float]) -> float:
    """The largest weighted relative error, with the coefficients as they are stored."""
    errors = [
        fit.weight(t) * (evaluate(p, t) / evaluate(q, t) / fit.function(t) - 1)
        for t in points(fit, 301)
    ]
    return float(max(map(abs, errors)))


def erfcx(t: mp.mpf) -> mp.mpf:
    """exp(t ** 2) * erfc(t)."""
    return mp.exp(t * t) * mp.erfc(t)


def erf_exponent(t: mp.mpf) -> mp.mpf:
    """atanh(erf(x)) / x at t = x ** 2."""
    return mp.atanh(mp.erf(mp.sqrt(t))) / mp.sqrt(t)


def erf_sensitivity(t: mp.mpf) -> mp.mpf:
    """The relative change of tanh(u) with that of u, kept from vanishing."""
    u = mp.atanh(mp.erf(mp.sqrt(t)))
    return 2 * u / mp.sinh(2 * u) + 1e-12


def erfcinv_ratio(t: mp.mpf) -> mp.mpf:
    """erfcinv(exp(-s)) / s at t = sqrt(s + 1) - 1."""
    s = t * (t + 2)
    return mp.findroot(lambda x: mp.log(mp.erfc(x)) + s, mp.sqrt(s)) / s


def gammaln_ratio(t: mp.mpf) -> mp.mpf:
    """gammaln(x) / ((x - 1) * (x - 2)) at t = x - 1/2."""
    x = t + 0.5
    return mp.loggamma(x) / ((x - 1) * (x - 2))


def stirling_remainder(t: mp.mpf) -> mp.mpf:
    """x times what Stirling's formula lacks of gammaln(x), at t = 1 / x ** 2."""
    x = 1 / mp.sqrt(t)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_remainder(t: mp.mpf) -> mp.mpf:
    """x * (log(x) - digamma(x)) at t = 1 / x."""
    return (-mp.log(t) - mp.digamma(1 / t)) / t


def atanh_remainder(t: mp.mpf) -> mp.mpf:
    """(atanh(w) - w) / w ** 3 at t = w ** 2."""
    w = mp.sqrt(t)
    return (mp.atanh(w) - w) / w**3


FITS = [
    Fit("ERF", erf_exponent, 36, (8, 8), 8, erf_sensitivity),
    Fit("ERFCX", erfcx, 1e6, (10, 11), 3),
    Fit("ERFCX_FLOAT32", erfcx, 1e6, (4, 5), 3),
    Fit("ERFCINV", erfcinv_ratio, 26.4, (11, 12), 2),
    Fit("GAMMALN", gammaln_ratio, 7.5, (10, 10), 2),
    Fit("STIRLING", stirling_remainder, 1 / 64, (6, 0), 1),
    Fit("DIGAMMA", digamma_remainder, 2, (9, 9), 0.5),
    Fit("ATANH", atanh_remainder, 0.25, (5, 5), 1),
]


def assignment(name: str, comments: list[str], *lists: list[float]) -> str:
    """The source of a tuple of lists."""
    lines = [*[f"#: {comment}" for comment in comments], f"{name} = ("]
    for numbers in lists:
        lines += ["    [", *[f"        {number!r}," for number in numbers], "    ],"]
    return "\n".join([*lines, ")", ""])


def approximation(fit: Fit) -> str:
    """The assignment for one fit."""
    p, q = solve(fit)
    error = f"Relative error {worst_error(fit, p, q):.0e} for t from 0 to {fit.end:g}."
    return assignment(fit.name, [fit.function.__doc__, error], p[::-1], q[::-1])


def quadrature(count: int) -> str:
    """The assignment for a Gauss-Legendre rule."""
    nodes, weights = mp.gauss_quadrature(count, "legendre01")
    comments = ["The nodes and weights of Gauss-Legendre quadrature from 0 to 1."]
    return assignment(
        "GAUSS_LEGENDRE", comments, list(map(float, nodes)), list(map(float, weights))
    )


if __name__ == "__main__":
    TARGET.write_text("\n".join([HEADER, *map(approximation, FITS), quadrature(7)]))
