"""Derive the constants of the elementwise functions with mpmath, and print them as a module.

python scripts/derive_coefficients.py > onnx_array/_ops/elementwise/coefficients.py
"""

import itertools

from mpmath import mp, mpf

#: A fit may add this relative error to a result with 24 and with 53 bits.
TOLERANCES = {"float32": mpf(2) ** -25, "float64": mpf(2) ** -54}


def even_fit(function, limit, tolerance):
    """The shortest Chebyshev fit P, highest power first, with P(x * x) = function(x) near 0.

    `function` is 1 at 0, and P is made so too, which keeps tiny arguments exact.
    """
    points = mp.linspace(limit / 200, limit, 200)
    for terms in itertools.count(1):
        slope = mp.chebyfit(lambda z: (function(mp.sqrt(z)) - 1) / z, [0, limit**2], terms)
        fit = [*slope, 1]
        if all(abs(mp.polyval(fit, x * x) / function(x) - 1) < tolerance for x in points):
            return fit


def pieces(number, bits, count):
    """Positive floats that add up to `number`, all but the last with at most `bits` bits."""
    for _ in range(count - 1):
        mantissa, exponent = mp.frexp(number)
        piece = mp.ldexp(mp.floor(mp.ldexp(mantissa, bits)), exponent - bits)
        number -= piece
        yield piece
    yield number


def convergents(number):
    """The numerators and denominators of the best fractions for `number`."""
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while True:
        whole = int(mp.floor(number))
        p, q, previous_p, previous_q = whole * p + previous_p, whole * q + previous_q, p, q
        yield p, q
        number = 1 / (number - whole)


def huge_quarter_turn():
    """A multiple of the largest float64 spacing that is very near an odd multiple of pi / 2."""
    spacing = mpf(2) ** 971
    fractions = itertools.takewhile(lambda f: f[1] < 2**53, convergents(spacing / (mp.pi / 2)))
    angle = [q for p, q in fractions if p % 2][-1] * spacing
    return angle, mp.sin(angle), mp.cos(angle)


def show(comment, name, numbers):
    """Print one constant."""
    print(f"\n#: {comment}\n{name} = (")
    for number in numbers:
        print(f"    {float(number)!r},")
    print(")")


def main():
    """Print the module."""
    print('"""Constants written by scripts/derive_coefficients.py. Highest powers come first."""')
    mp.prec = 200
    for name, text, function, limit, dtypes in [
        ("COTH", "x / 2 * coth(x / 2)", lambda x: x / 2 * mp.coth(x / 2), 0.5, TOLERANCES),
        ("SINH", "sinh(x) / x", lambda x: mp.sinh(x) / x, 1, TOLERANCES),
        ("ATAN", "atan(x) / x", lambda x: mp.atan(x) / x, 0.415, ["float64"]),
    ]:
        for dtype in dtypes:
            fit = even_fit(function, mpf(limit), TOLERANCES[dtype])
            show(f"{text} in powers of x * x, for |x| <= {limit}.", f"{name}_{dtype.upper()}", fit)
    show("Pi as a sum. All terms but the last have 26 bits.", "PI_PIECES", pieces(+mp.pi, 26, 5))
    mp.prec = 1500
    comment = "A huge angle whose cosine is nearly zero, its sine, and its cosine."
    show(comment, "HUGE_QUARTER_TURN", huge_quarter_turn())


if __name__ == "__main__":
    main()
