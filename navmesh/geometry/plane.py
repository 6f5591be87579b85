"""Vector arithmetic in the ground plane. A point or a vector is a complex number: x + iy."""

import math

import numpy as np

from navmesh.kernels import subkernel
from navmesh.support.arrays import Floats


def as_complex(points: Floats) -> Floats:
    """Returns the ground part of (..., 2) or (..., 3) points, as a new complex array."""
    return np.array(points[..., :2], np.float64, order="C").view(np.complex128)[..., 0]


def as_rows(points: Floats) -> Floats:
    """Returns complex points as a new array of shape (..., 2)."""
    return np.array(points, np.complex128, order="C")[..., None].view(np.float64)


@subkernel
def cross(u: complex, v: complex) -> float:
    """Returns the cross product, which is positive when v points to the left of u."""
    return u.real * v.imag - u.imag * v.real


@subkernel
def dot(u: complex, v: complex) -> float:
    return u.real * v.real + u.imag * v.imag


@subkernel
def norm(v: complex) -> float:
    """Returns the length of a vector."""
    # abs() guards against overflow, at several times the cost.
    return math.sqrt(v.real * v.real + v.imag * v.imag)


@subkernel
def scaled(v: complex, factor: float) -> complex:
    """Multiplies a vector by a real number, with half the work of a complex product."""
    return complex(v.real * factor, v.imag * factor)


@subkernel
def limited(vector: complex, length: float) -> complex:
    """Returns the vector, shortened to `length` if it is longer."""
    return vector if norm(vector) <= length else scaled(vector, length / norm(vector))


@subkernel
def unit(vector: complex) -> complex:
    """Returns the vector at length 1. Zero stays zero."""
    length = norm(vector)
    return complex(vector.real / length, vector.imag / length) if length > 0 else vector


@subkernel
def lesser(a: float, b: float) -> float:
    """Returns the smaller number, or `b` if `a` is NaN. Each use of `min` takes a tenth of a second to compile."""
    return a if a < b else b


@subkernel
def greater(a: float, b: float) -> float:
    """Returns the larger number, or `b` if `a` is NaN."""
    return a if a > b else b


@subkernel
def clamp(value: float, low: float, high: float) -> float:
    """Returns the number from `low` to `high` that is nearest to `value`. NaN gives `low`."""
    if value > low:
        return value if value < high else high
    return low


@subkernel
def lerp(a: complex, b: complex, fraction: float) -> complex:
    """Returns the point at a fraction of the way from a to b. It is exactly a at 0, and exactly b at 1."""
    if fraction == 1.0:
        return b
    return complex(a.real + (b.real - a.real) * fraction, a.imag + (b.imag - a.imag) * fraction)


@subkernel
def nearest_on_segment(a: complex, b: complex, point: complex) -> complex:
    """Returns the point of the segment ab that is nearest to `point`."""
    return lerp(a, b, clamp(dot(point - a, b - a) / dot(b - a, b - a), 0.0, 1.0))


@subkernel
def segment_distance(a: complex, b: complex, point: complex) -> float:
    """Returns the distance from `point` to the segment ab."""
    return norm(nearest_on_segment(a, b, point) - point)


@subkernel
def crossing_fraction(a: complex, b: complex, origin: complex, direction: complex) -> float:
    """Returns the fraction of a→b at which the line through `origin` crosses it. Parallel lines give inf or NaN."""
    return cross(direction, origin - a) / cross(direction, b - a)


@subkernel
def shortest_way_via(a: complex, b: complex, source: complex, target: complex) -> float:
    """Returns the fraction of a→b at which the shortest way from `source` to `target` touches that line.

    The fraction may be below 0 or above 1.
    """
    along = b - a
    source_off, target_off = abs(cross(along, source - a)), abs(cross(along, target - a))
    share = clamp(source_off / (source_off + target_off), 0.0, 1.0)
    return dot(lerp(source, target, share) - a, along) / dot(along, along)
