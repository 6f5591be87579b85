"""Vector arithmetic in the ground plane. A point or a vector is a complex number: x + iy."""

import math

import numpy as np

from navmesh.kernels import subkernel
from navmesh.support.arrays import Floats


def as_complex(points: Floats) -> Floats:
    """The ground part of (..., 2) or (..., 3) points, as a new complex array."""
    return np.array(points[..., :2], np.float64, order="C").view(np.complex128)[..., 0]


def as_rows(points: Floats) -> Floats:
    """Complex points as (..., 2)."""
    return np.array(points, np.complex128, order="C")[..., None].view(np.float64)


@subkernel
def cross(u: complex, v: complex) -> float:
    """Positive when v points to the left of u."""
    return u.real * v.imag - u.imag * v.real


@subkernel
def dot(u: complex, v: complex) -> float:
    return u.real * v.real + u.imag * v.imag


@subkernel
def norm(v: complex) -> float:
    # abs() guards against overflow, at several times the cost.
    return math.sqrt(v.real * v.real + v.imag * v.imag)


@subkernel
def scaled(v: complex, factor: float) -> complex:
    return complex(v.real * factor, v.imag * factor)


@subkernel
def limited(vector: complex, length: float) -> complex:
    return vector if norm(vector) <= length else scaled(vector, length / norm(vector))


@subkernel
def unit(vector: complex) -> complex:
    """Zero stays zero."""
    length = norm(vector)
    return complex(vector.real / length, vector.imag / length) if length > 0 else vector


@subkernel
def lesser(a: float, b: float) -> float:
    """`b` if `a` is NaN. The built-in min and max each take a tenth of a second to compile."""
    return a if a < b else b


@subkernel
def greater(a: float, b: float) -> float:
    return a if a > b else b


@subkernel
def clamp(value: float, low: float, high: float) -> float:
    """NaN gives `low`."""
    if value > low:
        return value if value < high else high
    return low


@subkernel
def lerp(a: complex, b: complex, fraction: float) -> complex:
    """Exactly a at 0 and exactly b at 1."""
    if fraction == 1.0:
        return b
    return complex(a.real + (b.real - a.real) * fraction, a.imag + (b.imag - a.imag) * fraction)


@subkernel
def nearest_on_segment(a: complex, b: complex, point: complex) -> complex:
    return lerp(a, b, clamp(dot(point - a, b - a) / dot(b - a, b - a), 0.0, 1.0))


@subkernel
def segment_distance(a: complex, b: complex, point: complex) -> float:
    return norm(nearest_on_segment(a, b, point) - point)


@subkernel
def crossing_fraction(a: complex, b: complex, origin: complex, direction: complex) -> float:
    """How far along a→b the line through `origin` crosses it. Not finite if they are parallel."""
    return cross(direction, origin - a) / cross(direction, b - a)


@subkernel
def shortest_way_via(a: complex, b: complex, source: complex, target: complex) -> float:
    """How far along the line a→b the shortest way from `source` to `target` touches it. Not clamped."""
    along = b - a
    source_off, target_off = abs(cross(along, source - a)), abs(cross(along, target - a))
    share = clamp(source_off / (source_off + target_off), 0.0, 1.0)
    return dot(lerp(source, target, share) - a, along) / dot(along, along)
