"""Rays, moves and samples for a disc, which keeps its radius from walls and its centre off forbidden ground."""

import math
from collections.abc import Callable
from typing import Any

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, dot, nearest_on_segment, norm, scaled, unit
from navmesh.kernels import Bundle, kernel, part, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into
from navmesh.paths.clearance.free_point import FreePoint, approach_in_world, capsule_exit, find_free_point
from navmesh.paths.clearance.nearby import Nearby, forget, has_room, include, spread
from navmesh.paths.clearance.pieces import Cuts
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.probes import (
    NEAREST,
    SAMPLE,
    Contact,
    answer_probes,
    mark_island,
    place_point,
    wall_normal,
)
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, Place
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Float64Rows

_GRAZE = 8  # touch distances by which a disc may clip a wall that it runs along


class _Memory(Bundle):
    nearby: Nearby = part(Nearby)
    free: FreePoint = part(FreePoint)
    no_cuts: Cuts = part(Cuts)


def disc_prober(mesh: Mesh, workspace: Workspace) -> Callable[..., None]:
    """Returns a function that does for a disc what `answer_for_point` does for a point."""
    memory = workspace.extra(_Memory)
    memory.nearby.fit(mesh)

    def answer(mesh: Mesh, filter: Filter, scratch: Scratch, *question: Any) -> None:
        _answer_for_disc(mesh, filter, scratch, memory, *question)

    return answer


@kernel
def _answer_for_disc(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: _Memory,
    question: int,
    reach: float,
    island: int,
    rows: Float64Rows,
    answers: Float64Rows,
) -> None:
    answer_probes(
        (_place, _cast, _slide), mesh, filter, scratch, memory, question, reach, island, rows, answers
    )


@subkernel
def _place(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: _Memory,
    given: tuple[complex, float],
    reach: float,
    question: int,
    island: int,
) -> Place:
    """Returns where a disc stands for a given point.

    For a sample that is the nearest place with room, and otherwise it is where a path would start.
    """
    nearby, free, cuts = memory.nearby, memory.free, memory.no_cuts
    triangle, point, height = place_point(mesh, filter, scratch, None, given, reach, question, island)
    if triangle == NONE or has_room(mesh, nearby, triangle, point, filter.clearance):
        return triangle, point, height
    if question in (SAMPLE, NEAREST):
        free.triangle, free.distance = NONE, reach + mesh.touch
        is_among_marked = mark_island(scratch, island) != ANYWHERE
        approach_in_world(mesh, mesh, cuts, filter, scratch, nearby, free, given, is_among_marked)
    else:
        find_free_point(mesh, cuts, filter, scratch, nearby, free, triangle, point, reach + filter.clearance)
    if free.triangle == NONE:
        return NONE, point, height
    return free.triangle, free.point, height_at(mesh, free.triangle, free.point)


@subkernel
def _cast(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: _Memory, triangle: int, start: complex, end: complex
) -> Contact:
    """Moves the disc straight from `start` toward `end`, and returns where it stops."""
    nearby, radius, heading = memory.nearby, filter.clearance, unit(end - start)
    last, wall, end = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    forget(nearby)
    include(nearby, triangle)
    spread(mesh, nearby, start, end, radius, True)
    met, least, backward = NONE, norm(end - start), -heading.conjugate()
    inner = clamp(radius - _GRAZE * mesh.touch, radius / 2, radius)
    for index in range(nearby.wall_count if heading != 0 else 0):
        edge = nearby.walls[index]
        a, b = (mesh.xy[edge] - start) * backward, (mesh.xy[next_edge(edge)] - start) * backward
        if -capsule_exit(a, b, inner) <= norm(end - start) and capsule_exit(-a, -b, inner) > 0:
            entry = clamp(-capsule_exit(a, b, radius), 0.0, math.inf)
            if entry <= least:
                met, least = edge, entry
    if met == NONE:
        return last, end, wall, 0j if wall == NONE else wall_normal(mesh, wall)
    last, _, point = trace(mesh, filter, scratch, triangle, start, start + scaled(heading, least), ANY_COST)
    return last, point, met, unit(point - nearest_on_segment(mesh.xy[met], mesh.xy[next_edge(met)], point))


@subkernel
def _slide(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: _Memory,
    triangle: int,
    point: complex,
    offset: complex,
) -> tuple[int, complex]:
    """Moves the disc by `offset`, along any walls that it meets, and returns its triangle and point."""
    rest, stalls = offset, 0
    while stalls < 3 and dot(rest, offset) > 0 and norm(rest) > mesh.touch:
        triangle, reached, wall, normal = _cast(mesh, filter, scratch, memory, triangle, point, point + rest)
        stalls = stalls + 1 if norm(reached - point) <= _GRAZE * mesh.touch else 0
        rest, point = point + rest - reached, clamped_into(mesh, triangle, reached)
        if wall == NONE:
            break
        rest -= scaled(normal, dot(rest, normal))
    return triangle, point
