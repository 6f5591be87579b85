"""Exact tests of which side of a line a point is on, and of whether it is on a circle (after Shewchuk, 1997).

Each test tries plain floats first. If rounding could have changed the sign, it works the sum out again as an
*expansion*: a list of floats whose bits do not overlap. The caller gives the memory for that list, as `terms`.
"""

from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Floats

TERMS = 12  # floats of working memory
CIRCLE_TERMS = TERMS + 4 * TERMS * 8
_ROUNDING = 4e-16  # bounds the error of the quick estimate, as a share of its two products
_CIRCLE_ROUNDING = 2e-15
_SPLITTER = 2.0**27 + 1


@hot_subkernel
def orientation(a: complex, b: complex, c: complex, terms: Floats) -> float:
    """Returns a positive number if c is to the left of a→b, and zero only if it is exactly on that line."""
    left, right = (b.real - a.real) * (c.imag - a.imag), (b.imag - a.imag) * (c.real - a.real)
    if abs(left - right) >= _ROUNDING * (abs(left) + abs(right)):
        return left - right
    return _exact_orientation(a, b, c, terms)


@subkernel
def is_on_circle(a: complex, b: complex, c: complex, d: complex, terms: Floats) -> bool:
    """Tells whether one circle, or one line, passes exactly through all four points."""
    p, q, r, estimate, size = a - d, b - d, c - d, 0.0, 0.0
    for _ in range(3):
        square, left, right = p.real * p.real + p.imag * p.imag, q.real * r.imag, q.imag * r.real
        estimate, size = estimate + square * (left - right), size + square * (abs(left) + abs(right))
        p, q, r = q, r, p
    return abs(estimate) <= _CIRCLE_ROUNDING * size and _is_exactly_on_circle(a, b, c, d, terms)


@subkernel
def _is_exactly_on_circle(a: complex, b: complex, c: complex, d: complex, terms: Floats) -> bool:
    """Tells whether the in-circle determinant is exactly zero.

    It is the sum of each point's squared length times the orientation of the other three, with alternating signs.
    """
    total, count, sign = terms[TERMS:], 0, 1.0
    for _ in range(4):
        for index in range(_orientation_terms(b, c, d, terms)):
            for coordinate in (a.real, a.imag):
                rounded, error = _product(sign * terms[index], coordinate)
                count = _add_product(
                    total, _add_product(total, count, error, coordinate), rounded, coordinate
                )
        a, b, c, d, sign = b, c, d, a, -sign
    return count == 0


@subkernel
def _exact_orientation(a: complex, b: complex, c: complex, terms: Floats) -> float:
    count = _orientation_terms(a, b, c, terms)
    return terms[count - 1] if count else 0.0


@subkernel
def _orientation_terms(a: complex, b: complex, c: complex, terms: Floats) -> int:
    """Writes the orientation determinant as an expansion, with its largest term last, and returns its length."""
    count = 0
    for _ in range(3):
        count = _add_product(terms, _add_product(terms, count, a.real, b.imag), -a.imag, b.real)
        a, b, c = b, c, a
    return count


@subkernel
def _add_product(terms: Floats, count: int, x: float, y: float) -> int:
    rounded, error = _product(x, y)
    return _add(terms, _add(terms, count, error), rounded)


@subkernel
def _product(x: float, y: float) -> tuple[float, float]:
    """Returns the rounded product, and what the rounding lost."""
    (x_high, x_low), (y_high, y_low), rounded = _halves(x), _halves(y), x * y
    return rounded, x_low * y_low - (rounded - x_high * y_high - x_low * y_high - x_high * y_low)


@subkernel
def _halves(value: float) -> tuple[float, float]:
    """Splits a float into two of 26 bits each, whose products are exact."""
    large = _SPLITTER * value
    high = large - (large - value)
    return high, value - high


@subkernel
def _add(terms: Floats, count: int, value: float) -> int:
    """Adds a float to an expansion of `count` terms, and returns its new length. No term is zero."""
    if value == 0:
        return count
    kept = 0
    for index in range(count):
        total = value + terms[index]
        taken = total - value
        terms[kept], value = (value - (total - taken)) + (terms[index] - taken), total
        kept += terms[kept] != 0
    terms[kept] = value
    return kept + (value != 0)
