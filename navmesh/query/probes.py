"""Small questions: the nearest ground, rays, the nearest wall, sliding, and reachability."""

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
)
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import clamped_into, surface_of
from navmesh.query.filter import ANY_COST, Filter, across
from navmesh.query.heap import pop, push
from navmesh.query.ray import trace
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, SEEN_ISLANDS, SEEN_TRIANGLES, Place, snap, snap_on
from navmesh.support.arrays import (
    Complexes,
    Float64s,
    Int64s,
)

Contact = tuple[int, complex, float, int]  # a place, and the half-edge that was met or NONE


@kernel
def sample(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, island: int
) -> Place:
    """Snap a point to one island, or to any if `island` is NONE."""
    if island != NONE:
        scratch.visited.stamp += 1
        scratch.visited.islands[island] = scratch.visited.stamp
    return snap(mesh, filter, scratch, point, height, reach, ANYWHERE if island == NONE else SEEN_ISLANDS)


@kernel
def cast_ray(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> Contact:
    triangle, wall, point = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    return triangle, point, height_at(mesh, triangle, point), wall


@kernel
def closest_wall(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex) -> Contact:
    """Spread over the floor, nearest edge first, until an edge is a wall."""
    scratch.visited.stamp += 1
    scratch.heap.size = 0
    while True:
        if scratch.visited.triangles[triangle] != scratch.visited.stamp:
            scratch.visited.triangles[triangle] = scratch.visited.stamp
            for edge in range(3 * triangle, 3 * triangle + 3):
                push(scratch.heap, edge, segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], point))
        edge = pop(scratch.heap)
        if across(mesh, filter, edge, ANY_COST) == WALL or scratch.heap.size == 0:
            near = nearest_on_segment(mesh.xy[edge], mesh.xy[next_edge(edge)], point)
            return triangle_of(edge), near, height_at(mesh, triangle_of(edge), near), edge
        triangle = triangle_of(mesh.twin[edge])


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


@kernel
def move(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, offset: complex
) -> Place:
    triangle, point = slide(mesh, filter, scratch, triangle, point, offset)
    if list_sectors(mesh, filter, scratch, triangle, point, ANYWHERE, True) > 1:
        point = _just_inside(mesh, triangle, point)  # or the next move might start on a thin wall's far side
    return triangle, point, height_at(mesh, triangle, point)


@subkernel
def _just_inside(mesh: Mesh, triangle: int, point: complex) -> complex:
    a, b, c = mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2]
    inradius = cross(b - a, c - a) / (norm(b - a) + norm(c - b) + norm(a - c))
    return lerp(point, scaled(a + b + c, 1 / 3), 16 * mesh.touch / greater(inradius, 16 * mesh.touch))


@kernel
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
    """Whether a path leads from any side of one place to any side of another."""
    for side in range(list_sectors(mesh, filter, scratch, first, start, ANYWHERE, True)):
        if _leads_from(mesh, filter, scratch, int(scratch.sectors.triangles[side]), last, goal, goal_height):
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


def wall_normal(mesh: Mesh, edge: int) -> complex:
    """The unit vector from a half-edge into its own triangle."""
    along = complex(mesh.xy[edge - 2 if edge % 3 == 2 else edge + 1] - mesh.xy[edge])
    return 1j * along / math.hypot(along.real, along.imag)
