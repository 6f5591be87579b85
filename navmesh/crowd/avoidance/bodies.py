"""Measures an agent's disc against *bodies*, which are the convex parts of obstacles that cut no hole."""

import math

from navmesh.crowd.memory import State
from navmesh.geometry.plane import cross, dot, greater, nearest_on_segment, norm, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records


@hot_subkernel
def bodies_near(state: State, own: Records, reach: float) -> tuple[int, int]:
    """Returns the range of the bodies that may be within `reach` of a disc."""
    span = state.widest_body + own.radius + reach
    return _first_beyond(state, own.xy.real - span), _first_beyond(state, own.xy.real + span)


@hot_subkernel
def _first_beyond(state: State, x: float) -> int:
    """Returns the index of the first body whose centre is at or beyond `x`."""
    low, high = 0, len(state.bodies)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if state.bodies[middle].center.real < x else (low, middle)
    return low


@hot_subkernel
def is_within_reach(body: Records, own: Records, reach: float) -> bool:
    """Returns whether a body is on a disc's floor, and its bounding circle within `reach` of the disc."""
    is_level = body.plane == own.plane and body.bottom < own.top and body.top > own.bottom
    return is_level and norm(body.center - own.xy) <= body.extent + own.radius + reach


@subkernel
def gap_to_body(state: State, body: Records, point: complex) -> tuple[complex, float]:
    """Returns the direction out from a body, and a point's distance from it, which is negative inside."""
    away, is_inside = complex(math.inf, 0.0), body.stop - body.first > 2
    outward = 1 + 0j
    for index in range(body.first, body.stop):
        a = state.hull[index]
        b = state.hull[index + 1 if index + 1 < body.stop else body.first]
        is_inside &= cross(b - a, point - a) >= 0
        offset = point - nearest_on_segment(a, b, point)
        if norm(offset) < norm(away):
            away, outward = offset, unit(b - a) * -1j if a != b else outward
    if is_inside or norm(away) == 0:
        return outward, -norm(away) - body.rounding
    return unit(away), norm(away) - body.rounding


@subkernel
def is_near_body(state: State, own: Records, reach: float) -> bool:
    """Returns whether any body is within `reach` of a disc."""
    first, stop = bodies_near(state, own, reach)
    for index in range(first, stop):
        body = state.bodies[index]
        if is_within_reach(body, own, reach) and gap_to_body(state, body, own.xy)[1] <= own.radius + reach:
            return True
    return False


@hot_subkernel
def tangent_normal(offset: complex, rims: float, side: float) -> complex:
    """Returns the outward normal of the tangent to a disc at `offset`, on its left (1) or its right (-1)."""
    along = math.sqrt(greater(dot(offset, offset) - rims * rims, 0.0))
    return unit(offset * complex(-rims, side * along))


@subkernel
def body_tangent_normal(state: State, body: Records, own: Records, away: complex, side: float) -> complex:
    """Returns the outward normal of the tangent to a whole body, on its left (1) or its right (-1)."""
    best = -away
    for index in range(body.first, body.stop):
        normal = tangent_normal(state.hull[index] - own.xy, body.rounding + own.radius, side)
        if side * cross(away, normal) <= 0 and dot(normal, away) > dot(best, away):
            best = normal
        elif side * cross(away, normal) > 0 and dot(normal, away) > 0:  # touching: past straight back
            best = away
    return best
