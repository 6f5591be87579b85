"""The steps of the small queries: rays, the nearest wall, sliding, and reachability."""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import (
    cross,
    dot,
    greater,
    lerp,
    nearest_on_segment,
    norm,
    scaled,
    segment_distance,
    unit,
)
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, surface_of
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.heap import pop, push
from navmesh.query.ray import trace
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, SEEN_ISLANDS, SEEN_TRIANGLES, snap_on
from navmesh.support.arrays import (
    Complexes,
    Float64s,
    Int64s,
)

# Where a body stopped: its triangle and point, then the half-edge that it met and the normal there, or NONE and 0.
Contact = tuple[int, complex, int, complex]


@kernel
def cast_ray(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> tuple[int, complex, float, int]:
    """The last triangle, the point reached and its height, and the half-edge that was met or NONE."""
    triangle, wall, point = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    return triangle, point, height_at(mesh, triangle, point), wall


@subkernel
def closest_wall(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex) -> Contact:
    """The nearest place where the body touches a wall, or its centre reaches forbidden ground.

    It spreads over the floor, nearest edge first, until no wall can be nearer.
    """
    visited, heap, start = scratch.visited, scratch.heap, triangle
    visited.stamp += 1
    wall, least, heap.size = 3 * triangle, math.inf, 0
    while True:
        is_first_visit, visited.triangles[triangle] = (
            visited.triangles[triangle] != visited.stamp,
            visited.stamp,
        )
        for edge in range(3 * triangle, 3 * triangle + 3 if is_first_visit else 0):
            twin = mesh.twin[edge]
            is_border = twin != WALL and cost_of(mesh, filter, triangle_of(twin)) == math.inf
            is_new = twin != WALL and visited.triangles[triangle_of(twin)] != visited.stamp
            if not (twin == WALL or is_border or is_new):
                continue
            distance = segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], point)
            if distance - filter.clearance >= least:
                continue
            if twin == WALL:
                wall, least = edge, distance - filter.clearance
            elif is_border and distance < least:
                wall, least = edge, distance
            if is_new:
                push(heap, twin, distance - filter.clearance)
        if heap.size == 0 or heap.priority[0] >= least:
            break
        triangle = triangle_of(pop(heap))
    near = nearest_on_segment(mesh.xy[wall], mesh.xy[next_edge(wall)], point)
    if filter.clearance == 0 or mesh.twin[wall] != WALL:
        return triangle_of(wall), near, wall, wall_normal(mesh, wall)
    normal = unit(point - near)
    near += scaled(normal, filter.clearance)
    return trace(mesh, filter, scratch, start, point, near, ANY_COST)[0], near, wall, normal


@subkernel
def slide(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, offset: complex
) -> tuple[int, complex]:
    """Move by `offset`. What a wall blocks goes on along the wall, while that still leads the wanted way."""
    rest, stalls = offset, 0
    while stalls < 3 and dot(rest, offset) > 0 and norm(rest) > mesh.touch:
        triangle, wall, reached = trace(mesh, filter, scratch, triangle, point, point + rest, ANY_COST)
        stalls = stalls + 1 if norm(reached - point) <= mesh.touch else 0
        rest, point = point + rest - reached, clamped_into(mesh, triangle, reached)
        if wall == NONE:
            break
        along = mesh.xy[next_edge(wall)] - mesh.xy[wall]
        rest = scaled(along, dot(rest, along) / dot(along, along))
    return triangle, point


@subkernel
def off_the_wall(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex) -> complex:
    """The point, or one just inside the triangle if it might be taken for the far side of a thin wall."""
    if list_sectors(mesh, filter, scratch, triangle, point, ANYWHERE, True) == 1:
        return point
    a, b, c = mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2]
    inradius = cross(b - a, c - a) / (norm(b - a) + norm(c - b) + norm(a - c))
    return lerp(point, scaled(a + b + c, 1 / 3), 16 * mesh.touch / greater(inradius, 16 * mesh.touch))


@subkernel
def leads_to(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    first: int,
    start: complex,
    last: int,
    goal: complex,
    goal_height: float,
) -> bool:
    """Whether a path leads from any sector of one place to any sector of another."""
    for sector in range(list_sectors(mesh, filter, scratch, first, start, ANYWHERE, True)):
        if _leads_from(
            mesh, filter, scratch, int(scratch.sectors.triangles[sector]), last, goal, goal_height
        ):
            return True
    return False


@subkernel
def _leads_from(
    mesh: Mesh, filter: Filter, scratch: Scratch, first: int, last: int, goal: complex, goal_height: float
) -> bool:
    surface = surface_of(mesh, last)
    if mesh.island[first] != mesh.island[last]:
        mark_islands(mesh, filter, scratch, first)
        last = snap_on(mesh, filter, scratch, surface, goal, goal_height, 0.0, SEEN_ISLANDS)[0]
        if last == NONE:
            return False
    if not filter.is_masked or mark_triangles(mesh, filter, scratch, first, last):
        return True
    return snap_on(mesh, filter, scratch, surface, goal, goal_height, 0.0, SEEN_TRIANGLES)[0] != NONE


@kernel
def heights_at(mesh: Mesh, triangles: Int64s, points: Complexes, heights: Float64s) -> None:
    for index in range(len(points)):
        heights[index] = height_at(mesh, triangles[index], points[index])


@subkernel
def wall_normal(mesh: Mesh, edge: int) -> complex:
    """The unit vector from a half-edge into its own triangle."""
    along = mesh.xy[next_edge(edge)] - mesh.xy[edge]
    return unit(complex(-along.imag, along.real))
