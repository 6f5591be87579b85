"""Limits on a velocity or a stride, as half-planes, and the nearest vector that keeps them."""

import math

import numpy as np

from navmesh.crowd.state import State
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
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Filter, across
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Records

_PARALLEL = 1e-9
_MARGIN_KEPT = 0.999  # so that a gap which the search finds just wide enough can be walked


class HalfPlanes(Bundle):
    """Each allows the vectors v with dot(v, normal) >= bound. The most important come first."""

    normal: Floats = column(np.complex128)
    bound: Floats = column(np.float64)
    count: int = scalar(int)

    def fit(self, rows: int) -> None:
        if rows > len(self.bound):
            self.resize(0, "normal", "bound")
            self.resize(2 * rows, "normal", "bound")


@hot_subkernel
def add_plane(planes: HalfPlanes, normal: complex, bound: float) -> None:
    planes.normal[planes.count], planes.bound[planes.count] = normal, bound
    planes.count += 1


@subkernel
def nearest_allowed(planes: HalfPlanes, wanted: complex, limit: float) -> complex:
    """Incremental linear programming within a disc. A half-plane at odds with those before it is dropped."""
    best, slack = limited(wanted, limit), _PARALLEL * limit
    for index in range(planes.count):
        normal, bound = planes.normal[index], lesser(planes.bound[index], limit)
        if dot(best, normal) >= bound - slack:
            continue
        origin, along = scaled(normal, bound), complex(-normal.imag, normal.real)
        high = math.sqrt(greater(limit * limit - bound * bound, 0.0))
        low = -high
        for earlier in range(index):
            rate = dot(along, planes.normal[earlier])
            lack = planes.bound[earlier] - dot(origin, planes.normal[earlier])
            if rate > _PARALLEL:
                low = greater(low, lack / rate)
            elif rate < -_PARALLEL:
                high = lesser(high, lack / rate)
            elif lack > slack:
                low = math.inf
        if low <= high + slack:
            best = origin + scaled(along, clamp(dot(wanted, along), low, high))
        else:
            planes.bound[index] = -math.inf
    return best


@subkernel
def add_walls(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    planes: HalfPlanes,
    agent: Records,
    reach: float,
    seconds: float,
) -> None:
    """Forbid the velocities that would take the agent into a wall within `reach`, or its margin, that soon."""
    point, margin = agent.xy, _MARGIN_KEPT * filter.radius
    scratch.visited.stamp += 1
    scratch.visited.triangles[agent.triangle], scratch.visited.stack[0], waiting = (
        scratch.visited.stamp,
        agent.triangle,
        1,
    )
    while waiting > 0:
        waiting -= 1
        triangle = scratch.visited.stack[waiting]
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
            foot = nearest_on_segment(a, b, point)
            distance = norm(point - foot)
            if distance > reach + margin:
                continue
            twin = across(mesh, filter, edge, ANY_COST)
            if twin != WALL:
                if scratch.visited.triangles[triangle_of(twin)] != scratch.visited.stamp:
                    scratch.visited.triangles[triangle_of(twin)], scratch.visited.stack[waiting] = (
                        scratch.visited.stamp,
                        triangle_of(twin),
                    )
                    waiting += 1
            elif margin > 0 and mesh.twin[edge] == WALL and distance > mesh.touch:
                add_plane(planes, unit(point - foot), lesser(margin - distance, 0.0) / seconds)
            elif foot != a and foot != b and cross(b - a, point - a) >= -mesh.touch * norm(b - a):
                # With no margin, paths touch the ends of walls, so only a wall alongside counts.
                add_plane(planes, unit(b - a) * 1j, -distance / seconds)


@subkernel
def is_within_reach(body: Records, agent: Records, reach: float) -> bool:
    is_level = body.bottom < agent.ground + agent.height and body.top > agent.ground
    return is_level and norm(body.center - agent.xy) <= body.reach + agent.radius + reach


@subkernel
def gap_to_body(state: State, body: Records, agent: Records) -> tuple[complex, float]:
    """The way out from an obstacle, and the gap between it and the agent's rim, negative if they overlap."""
    away, is_inside = complex(math.inf, 0.0), body.stop - body.first > 2
    outward = 1 + 0j
    for index in range(body.first, body.stop):
        a, b = state.hull[index], state.hull[index + 1 if index + 1 < body.stop else body.first]
        is_inside &= cross(b - a, agent.xy - a) >= 0
        offset = agent.xy - nearest_on_segment(a, b, agent.xy)
        if norm(offset) < norm(away):
            away, outward = offset, unit(b - a) * -1j if a != b else outward
    rims = body.rounding + agent.radius
    if is_inside or norm(away) == 0:
        return outward, -norm(away) - rims
    return unit(away), norm(away) - rims
