"""Collects limits on a velocity or a displacement as half-planes, and finds the nearest vector that keeps them."""

import math

from navmesh.crowd.memory import Context, HalfPlanes
from navmesh.geometry.halfedges import WALL, next_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    cross,
    dot,
    greater,
    lesser,
    limited,
    nearest_on_segment,
    norm,
    scaled,
    unit,
)
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.topology import is_beyond
from navmesh.query.filters import ANY_COST, across
from navmesh.support.arrays import Records

_PARALLEL = 1e-9
_MARGIN_KEPT = 0.999  # so that a gap which the search finds just wide enough can be walked


@hot_subkernel
def add_limit(limits: HalfPlanes, normal: complex, bound: float) -> None:
    """Adds the limit dot(v, normal) >= bound."""
    limits.normal[limits.count], limits.bound[limits.count] = normal, bound
    limits.count += 1


@subkernel
def nearest_allowed(limits: HalfPlanes, wanted: complex, limit: float) -> complex:
    """Returns the vector nearest to `wanted` that keeps the limits, and is no longer than `limit`.

    This is incremental linear programming. A half-plane at odds with those before it is dropped.
    """
    best, slack = limited(wanted, limit), _PARALLEL * limit
    for index in range(limits.count):
        normal, bound = limits.normal[index], lesser(limits.bound[index], limit)
        if dot(best, normal) >= bound - slack:
            continue
        origin, along = scaled(normal, bound), complex(-normal.imag, normal.real)
        high = math.sqrt(greater(limit * limit - bound * bound, 0.0))
        low = -high
        for earlier in range(index):
            rate = dot(along, limits.normal[earlier])
            lack = limits.bound[earlier] - dot(origin, limits.normal[earlier])
            if rate > _PARALLEL:
                low = greater(low, lack / rate)
            elif rate < -_PARALLEL:
                high = lesser(high, lack / rate)
            elif lack > slack:
                low = math.inf
        if low <= high + slack:
            best = origin + scaled(along, clamp(dot(wanted, along), low, high))
        else:
            limits.bound[index] = -math.inf
    return best


@subkernel
def add_walls(context: Context, agent: Records, reach: float, seconds: float, turn: complex) -> None:
    """Forbids the velocities that would take an agent into a wall within `reach`, or its margin, in so many seconds.

    `turn` takes them from the coordinates of the agent's surface to those that the limits are in.
    """
    add_walls_round(context, agent.triangle, agent.xy, context.margin, reach, seconds, turn)


@subkernel
def add_walls_round(
    context: Context,
    triangle: int,
    point: complex,
    margin: float,
    reach: float,
    seconds: float,
    turn: complex,
) -> None:
    """Does what `add_walls` does for any point of a triangle, and any margin."""
    mesh, visited, limits = context.mesh, context.scratch.visited, context.limits
    margin = _MARGIN_KEPT * margin
    visited.stamp += 1
    visited.triangles[triangle] = visited.stamp
    visited.stack[0] = triangle
    waiting = 1
    while waiting > 0:
        waiting -= 1
        triangle = visited.stack[waiting]
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
            if is_beyond(b, a, point, reach + margin):
                continue
            twin = across(mesh, context.filter, edge, ANY_COST)
            if twin != WALL and visited.triangles[triangle_of(twin)] == visited.stamp:
                continue
            foot = nearest_on_segment(a, b, point)
            if dot(point - foot, point - foot) > (reach + margin) * (reach + margin):
                continue
            if twin != WALL:
                visited.triangles[triangle_of(twin)] = visited.stamp
                visited.stack[waiting] = triangle_of(twin)
                waiting += 1
                continue
            distance = norm(point - foot)
            if margin > 0 and mesh.twin[edge] == WALL and distance > mesh.touch:
                add_limit(limits, unit(point - foot) * turn, lesser(margin - distance, 0.0) / seconds)
            elif foot != a and foot != b and cross(b - a, point - a) >= -mesh.touch * norm(b - a):
                # With no margin, paths touch the ends of walls, so only a wall alongside counts.
                add_limit(limits, unit(b - a) * 1j * turn, -distance / seconds)


@subkernel
def bring_to_front(limits: HalfPlanes, first: int) -> None:
    """Moves the half-planes from `first` on ahead of the others, which keep their order."""
    for index in range(first, limits.count):
        normal, bound = limits.normal[index], limits.bound[index]
        for place in range(index, index - first, -1):
            limits.normal[place] = limits.normal[place - 1]
            limits.bound[place] = limits.bound[place - 1]
        limits.normal[index - first], limits.bound[index - first] = normal, bound
