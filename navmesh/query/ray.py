"""Walks a straight line over the mesh.

The walk decides everything from which side of the line each vertex is on, so it cannot contradict itself. A line may
graze walls and pass through vertices, but never between regions that only touch.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    cross,
    crossing_fraction,
    dot,
    greater,
    lerp,
    norm,
    scaled,
    segment_distance,
)
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import is_beyond
from navmesh.query.filters import Filter, across
from navmesh.query.scratch import Scratch


@hot_subkernel
def extend_trail(scratch: Scratch, triangle: int) -> None:
    """Adds a triangle to the trail, if it has room. A step straight back undoes the last step."""
    size = scratch.trail.size
    if size >= 2 and scratch.trail.triangles[size - 2] == triangle:
        scratch.trail.size = size - 1
    elif size < len(scratch.trail.triangles) and (size == 0 or scratch.trail.triangles[size - 1] != triangle):
        scratch.trail.triangles[size] = triangle
        scratch.trail.size = size + 1


@subkernel
def trace(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    triangle: int,
    start: complex,
    end: complex,
    cost_limit: float,
) -> tuple[int, int, complex]:
    """Walks from `start`, in `triangle`, toward `end`, and leaves the triangles passed in the trail.

    Returns the last triangle, the half-edge that blocked the way (or NONE) and the point reached.
    """
    scratch.trail.size = 0
    extend_trail(scratch, triangle)
    length, touch = norm(end - start), mesh.touch
    if length <= touch:
        return triangle, NONE, end
    heading = scaled(end - start, 1 / length)
    edge, is_vertex = _first_exit(mesh, triangle, start, heading)
    for _ in range(len(mesh.twin) + 1):
        a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
        if is_vertex:
            if dot(a - start, heading) >= length - touch:
                return triangle_of(edge), NONE, end
            edge, wall = _turn_toward(mesh, filter, scratch, edge, start, heading, cost_limit)
            if wall != NONE:
                return triangle_of(edge), wall, a
            edge, is_vertex = _exit_from_corner(mesh, edge, start, heading)
        else:
            if not is_beyond(a, b, end, touch):
                return triangle_of(edge), NONE, end
            twin = across(mesh, filter, edge, cost_limit)
            if twin == WALL:
                return (
                    triangle_of(edge),
                    edge,
                    lerp(a, b, clamp(crossing_fraction(a, b, start, heading), 0.0, 1.0)),
                )
            extend_trail(scratch, triangle_of(twin))
            apex = previous_edge(twin)
            side = cross(heading, mesh.xy[apex] - start)
            edge, is_vertex = (next_edge(twin) if side > touch else apex), abs(side) <= touch
    # No line meets a half-edge twice, unless it circles among triangles too flat to have sides. Stay put.
    scratch.trail.size = 0
    extend_trail(scratch, triangle)
    return triangle, 3 * triangle, start


@subkernel
def walk_round(
    mesh: Mesh, filter: Filter, scratch: Scratch, corner: int, target: int, clockwise: bool, cost_limit: float
) -> bool:
    """Extends the trail round the vertex of `corner` as far as the triangle `target`, if nothing blocks."""
    reached = corner
    while triangle_of(reached) != target:
        reached = _rotated(mesh, filter, reached, clockwise, cost_limit)
        if reached == WALL or reached == corner:
            return False
    while corner != reached:
        corner = _rotated(mesh, filter, corner, clockwise, cost_limit)
        extend_trail(scratch, triangle_of(corner))
    return True


@subkernel
def step_over(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    triangle: int,
    target: int,
    point: complex,
    cost_limit: float,
) -> bool:
    """Extends the trail from `triangle` to `target`, both at `point`. Returns False if they are not joined there."""
    if triangle == target:
        return True
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
        if 0 <= mesh.twin[edge] - 3 * target < 3 and segment_distance(a, b, point) <= 2 * mesh.touch:
            extend_trail(scratch, target)
            return True
        if norm(a - point) <= 2 * mesh.touch:
            for way in range(2):
                if walk_round(mesh, filter, scratch, edge, target, way == 0, cost_limit):
                    return True
    return False


@subkernel
def can_see(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    triangle: int,
    start: complex,
    target: int,
    end: complex,
    cost_limit: float,
) -> bool:
    """Returns whether the straight way leads to `end` in `target`, on that very floor.

    If so, the trail holds its triangles.
    """
    last, wall, _ = trace(mesh, filter, scratch, triangle, start, end, cost_limit)
    return wall == NONE and step_over(mesh, filter, scratch, last, target, end, cost_limit)


@hot_subkernel
def leaving_distance(
    mesh: Mesh, triangle: int, start: complex, heading: complex, least: float, most: float
) -> float:
    """Returns how far from its start a line leaves a triangle of its trail, kept between `least` and `most`."""
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b = mesh.xy[edge] - start, mesh.xy[next_edge(edge)] - start
        a_side, b_side = cross(heading, a), cross(heading, b)
        if abs(a_side) <= mesh.touch:
            least = clamp(dot(heading, a), least, most)
        elif a_side < 0 and b_side > mesh.touch:
            least = clamp(dot(heading, lerp(a, b, a_side / (a_side - b_side))), least, most)
    return least


@subkernel
def _rotated(mesh: Mesh, filter: Filter, corner: int, clockwise: bool, cost_limit: float) -> int:
    """Returns the next corner round the same vertex, or WALL."""
    twin = across(mesh, filter, corner if clockwise else previous_edge(corner), cost_limit)
    return next_edge(twin) if clockwise and twin != WALL else twin


@subkernel
def _first_exit(mesh: Mesh, triangle: int, start: complex, heading: complex) -> tuple[int, bool]:
    """Returns where the line leaves the triangle: (half-edge, False) or (corner, True)."""
    best, best_gap, best_along = 3 * triangle, math.inf, -math.inf
    for edge in range(3 * triangle, 3 * triangle + 3):
        side = cross(heading, mesh.xy[edge] - start)
        if side < -mesh.touch and cross(heading, mesh.xy[next_edge(edge)] - start) > mesh.touch:
            return edge, False
        gap, along = greater(abs(side), mesh.touch), dot(heading, mesh.xy[edge] - start)
        if gap < best_gap or (gap == best_gap and along > best_along):
            best, best_gap, best_along = edge, gap, along
    return best, True


@subkernel
def _exit_from_corner(mesh: Mesh, corner: int, start: complex, heading: complex) -> tuple[int, bool]:
    """Returns where a line that enters at `corner` leaves its triangle. The half-edge is NONE if it does not enter."""
    here = mesh.xy[corner]
    right, left = mesh.xy[next_edge(corner)], mesh.xy[previous_edge(corner)]
    right_side, left_side = cross(heading, right - start), cross(heading, left - start)
    if right_side < -mesh.touch and left_side > mesh.touch:
        return next_edge(corner), False
    # Comparing places along the line, not directions, makes every step an advance.
    along = dot(heading, here - start)
    if abs(right_side) <= mesh.touch and dot(heading, right - start) > along:
        return next_edge(corner), True
    if abs(left_side) <= mesh.touch and dot(heading, left - start) > along:
        return previous_edge(corner), True
    return NONE, False


@subkernel
def _turn_toward(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    corner: int,
    start: complex,
    heading: complex,
    cost_limit: float,
) -> tuple[int, int]:
    """Goes round a vertex to the corner that the line enters, or else to the wall best to slide along.

    Returns that corner, and the wall or NONE.
    """
    best, best_wall, best_clockwise, best_slide = corner, corner, True, -math.inf
    for way in range(2):
        reached, clockwise = corner, way == 0
        while _exit_from_corner(mesh, reached, start, heading)[0] == NONE:
            following = _rotated(mesh, filter, reached, clockwise, cost_limit)
            if following == WALL or following == corner:
                away = mesh.xy[next_edge(reached) if clockwise else previous_edge(reached)] - mesh.xy[corner]
                if dot(away, heading) / norm(away) > best_slide:
                    best, best_clockwise, best_slide = reached, clockwise, dot(away, heading) / norm(away)
                    best_wall = reached if clockwise else previous_edge(reached)
                break
            reached = following
        else:
            best, best_wall, best_clockwise = reached, NONE, clockwise
            break
    walk_round(mesh, filter, scratch, corner, triangle_of(best), best_clockwise, cost_limit)
    return best, best_wall
