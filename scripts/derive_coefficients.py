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


def digits(number, bits, count):
    """The first digits of `number`, which is below 1, in base 2 ** `bits`."""
    return [int(mp.ldexp(number, bits * place)) % 2**bits for place in range(1, count + 1)]


def pair(number):
    """The nearest float and what it lacks."""
    return float(number), float(number - float(number))


def show(comment, name, entries):
    """Print one constant."""
    print(f"\n#: {comment}\n{name} = (")
    for entry in entries:
        print(f"    {entry if isinstance(entry, (int, tuple)) else float(entry)!r},")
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
    show("Pi as a sum of two floats.", "PI", pair(+mp.pi))
    show("log(2) as a sum of two floats.", "LOG_2", pair(mp.log(2)))
    for name, function, steps in [("log", mp.log, range(11, 24)), ("atan", mp.atan, range(17))]:
        comment = f"{name}(n / 16) for n from {steps[0]} to {steps[-1]}, as sums of two floats."
        show(comment, f"{name.upper()}_TABLE", [pair(function(mpf(n) / 16)) for n in steps])
    mp.prec = 1500
    show("The digits of log(2) in base 2 ** 24.", "LOG_2_DIGITS", digits(mp.log(2), 24, 8))
    show("The digits of 1 / pi in base 2 ** 26.", "INVERSE_PI_DIGITS", digits(1 / mp.pi, 26, 45))


if __name__ == "__main__":
    main()
