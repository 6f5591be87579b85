"""A ray in space, the row that records its hit, and the arithmetic of vectors, which are tuples (x, y, height)."""

import math
from typing import NamedTuple

from navmesh.geometry.plane import lesser
from navmesh.kernels import hot_subkernel
from navmesh.support.arrays import Floats

Vector = tuple[float, float, float]

# Columns of a ray's answer. The fraction is of the way to the goal, and inf while nothing is met.
FRACTION, NORMAL, ANSWER_COLUMNS = 0, 1, 4

_TOUCH = 1e-6  # of the ray's length or the level's, whichever is less: what float32 files lose
_ROUNDING = 1e-13  # of a coordinate


class Ray(NamedTuple):
    """A line of sight, with the tolerances at its ends."""

    start: Vector
    along: Vector  # to the goal
    touch: float  # an end that is this near a face lies on it
    end_fraction: float  # this much of each end is still at the face that it lies on


@hot_subkernel
def ray_of(first: Floats, last: Floats, level_size: float) -> Ray:
    """Returns the ray between two points. It is lifted a hair, so that along a floor it clears the seams."""
    start, along = (
        (first[0], first[1], first[2]),
        (last[0] - first[0], last[1] - first[1], last[2] - first[2]),
    )
    touch = _TOUCH * lesser(length(along), level_size) + _ROUNDING * length(start)
    end_fraction = 16 * touch / length(along) if length(along) > 32 * touch else 0.5
    return Ray((start[0], start[1], start[2] + touch / 4), along, touch, end_fraction)


@hot_subkernel
def record_hit(answer: Floats, fraction: float, normal: Vector) -> None:
    """Writes a hit into a ray's answer, with its normal if the answer has room for one."""
    answer[FRACTION] = fraction
    if len(answer) > NORMAL:
        answer[NORMAL], answer[NORMAL + 1], answer[NORMAL + 2] = normal


@hot_subkernel
def is_settled(answer: Floats) -> bool:
    """Tells whether the search may stop. An answer with no room for a normal asks only if there is any hit."""
    return len(answer) == NORMAL and answer[FRACTION] <= 1


@hot_subkernel
def minus(u: Vector, v: Vector) -> Vector:
    return u[0] - v[0], u[1] - v[1], u[2] - v[2]


@hot_subkernel
def times(v: Vector, factor: float) -> Vector:
    return v[0] * factor, v[1] * factor, v[2] * factor


@hot_subkernel
def dot(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@hot_subkernel
def cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


@hot_subkernel
def length(v: Vector) -> float:
    return math.sqrt(dot(v, v))
