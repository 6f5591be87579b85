"""Which side of a line a point is on, without error (after Shewchuk, 1997)."""

from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Floats

TERMS = 12  # floats of working memory
_ROUNDING = 4e-16  # bounds the error of the quick estimate, as a share of its two products
_SPLITTER = 2.0**27 + 1


@hot_subkernel
def orientation(a: complex, b: complex, c: complex, terms: Floats) -> float:
    """Positive if c is to the left of a→b, and zero only if it is exactly on that line."""
    left, right = (b.real - a.real) * (c.imag - a.imag), (b.imag - a.imag) * (c.real - a.real)
    if abs(left - right) >= _ROUNDING * (abs(left) + abs(right)):
        return left - right
    return _exact_orientation(a, b, c, terms)


@subkernel
def _exact_orientation(a: complex, b: complex, c: complex, terms: Floats) -> float:
    """The largest of some floats whose bits do not overlap, and whose sum is the determinant."""
    count = 0
    for _ in range(3):
        count = _add_product(terms, _add_product(terms, count, a.real, b.imag), -a.imag, b.real)
        a, b, c = b, c, a
    while count > 1 and terms[count - 1] == 0:
        count -= 1
    return terms[count - 1]


@subkernel
def _add_product(terms: Floats, count: int, x: float, y: float) -> int:
    (x_high, x_low), (y_high, y_low), product = _halves(x), _halves(y), x * y
    _add(terms, count, x_low * y_low - (product - x_high * y_high - x_low * y_high - x_high * y_low))
    _add(terms, count + 1, product)
    return count + 2


@subkernel
def _halves(value: float) -> tuple[float, float]:
    """Two floats of 26 bits each, so that products of them are exact."""
    large = _SPLITTER * value
    high = large - (large - value)
    return high, value - high


@subkernel
def _add(terms: Floats, count: int, value: float) -> None:
    for index in range(count):
        total = value + terms[index]
        taken = total - value
        terms[index], value = (value - (total - taken)) + (terms[index] - taken), total
    terms[count] = value
