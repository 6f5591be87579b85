"""The small queries: samples, rays, the nearest wall, moves, islands and reachability.

They are answered a row at a time, from world coordinates to world coordinates. A body is three subkernels, each of
which takes `(mesh, filter, scratch, memory, ...)`: one places it on the mesh, one moves it straight until something
blocks, and one slides it. Here the body is a point; paths/clearance/probes.py has the disc.
"""

import math
from typing import Any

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
from navmesh.mesh.layout import distance_in_space, to_local, to_world, vector_to_local, vector_to_world
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, surface_of
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.heap import pop, push
from navmesh.query.ray import trace
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, SEEN_ISLANDS, SEEN_TRIANGLES, Place, nearest, sample, snap, snap_on
from navmesh.support.arrays import (
    Complexes,
    Float64Rows,
    Float64s,
    Floats,
    Int64s,
)

# Questions. Each has rows of a point, and then a goal or an offset if it needs one.
SAMPLE, NEAREST, RAY, EDGE, MOVE, ISLAND, REACHABLE = range(7)

# Columns of the answers. A position and a normal take three each. The value is a mask of areas, or an island.
STATUS, VALUE, DISTANCE, POSITION, NORMAL, ANSWER_COLUMNS = 0, 1, 2, 3, 6, 9
OFF_MESH, NO, YES = range(3)

# Where a body stopped: its triangle and point, then the half-edge that it met and the normal there, or NONE and 0.
Contact = tuple[int, complex, int, complex]


@kernel
def answer_for_point(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    question: int,
    reach: float,
    island: int,
    rows: Float64Rows,
    answers: Float64Rows,
) -> None:
    """Answers one question for each row, for a body of no width."""
    body = place_point, _cast_point, _slide_point
    answer_probes(body, mesh, filter, scratch, None, question, reach, island, rows, answers)


@subkernel
def answer_probes(
    body: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: Any,
    question: int,
    reach: float,
    island: int,
    rows: Floats,
    answers: Floats,
) -> None:
    """Answers one question for each row, for the given body.

    `reach` is how far a point may be from the mesh, and `island` is the one to sample, or NONE.
    """
    place, cast, move = body
    layout = mesh.layout
    for row in range(len(rows)):
        origin = complex(rows[row, 0], rows[row, 1]), rows[row, 2]
        triangle, point, height = place(mesh, filter, scratch, memory, origin, reach, question, island)
        if triangle == NONE and question == MOVE:
            triangle, point, height = place(mesh, filter, scratch, memory, origin, math.inf, SAMPLE, NONE)
        if triangle == NONE:
            _write_miss(answers, row)
            continue
        surface, wall, normal, is_yes = surface_of(mesh, triangle), NONE, 0j, True
        if question not in (SAMPLE, NEAREST):
            origin = to_world(layout, surface, point, height)
        if question == RAY:
            goal = to_local(layout, surface, complex(rows[row, 3], rows[row, 4]), rows[row, 5])[0]
            triangle, point, wall, normal = cast(mesh, filter, scratch, memory, triangle, point, goal)
            is_yes = wall != NONE
        elif question == EDGE:
            triangle, point, wall, normal = closest_wall(mesh, filter, scratch, triangle, point)
        elif question == MOVE:
            offset = vector_to_local(layout, surface, complex(rows[row, 3], rows[row, 4]), rows[row, 5])[0]
            triangle, point = move(mesh, filter, scratch, memory, triangle, point, offset)
        elif question == REACHABLE:
            wanted = complex(rows[row, 3], rows[row, 4]), rows[row, 5]
            last, goal, level = place(mesh, filter, scratch, memory, wanted, reach, question, NONE)
            is_yes = last != NONE and leads_to(mesh, filter, scratch, triangle, point, last, goal, level)
        if question in (RAY, EDGE, MOVE):
            height = height_at(mesh, triangle, point)
        position = to_world(layout, surface, point, height)
        answers[row, STATUS], answers[row, DISTANCE] = (
            YES if is_yes else NO,
            distance_in_space(origin, position),
        )
        answers[row, VALUE] = mesh.island[triangle] if question == ISLAND else _mask_met(mesh, triangle, wall)
        _write_vector(answers, row, POSITION, position)
        _write_vector(answers, row, NORMAL, vector_to_world(layout, surface, normal + 0j, 0.0))


@subkernel
def mark_island(scratch: Scratch, island: int) -> int:
    """Marks one island, and returns the `among` that keeps snapping to it. With NONE, it returns ANYWHERE."""
    if island == NONE:
        return ANYWHERE
    scratch.visited.stamp += 1
    scratch.visited.islands[island] = scratch.visited.stamp
    return SEEN_ISLANDS


@subkernel
def place_point(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    _: None,
    given: tuple[complex, float],
    reach: float,
    question: int,
    island: int,
) -> Place:
    """Puts a given point on the mesh, in the way that the question asks for."""
    among = mark_island(scratch, island)
    if question == NEAREST:
        return nearest(mesh, filter, scratch, given[0], given[1], reach, among)
    if question == SAMPLE:
        return sample(mesh, filter, scratch, given[0], given[1], reach, among)
    return snap(mesh, filter, scratch, given[0], given[1], reach, among)


@subkernel
def _cast_point(
    mesh: Mesh, filter: Filter, scratch: Scratch, _: None, triangle: int, start: complex, end: complex
) -> Contact:
    triangle, wall, point = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    return triangle, point, wall, 0j if wall == NONE else wall_normal(mesh, wall)


@subkernel
def _slide_point(
    mesh: Mesh, filter: Filter, scratch: Scratch, _: None, triangle: int, point: complex, offset: complex
) -> tuple[int, complex]:
    triangle, point = slide(mesh, filter, scratch, triangle, point, offset)
    return triangle, off_the_wall(mesh, filter, scratch, triangle, point)


@subkernel
def _mask_met(mesh: Mesh, triangle: int, wall: int) -> int:
    """Returns the bit of the area beyond the half-edge that was met, or else of the triangle's own."""
    if wall != NONE and mesh.twin[wall] == WALL:
        return 0
    return 1 << int(mesh.area[triangle if wall == NONE else triangle_of(mesh.twin[wall])])


@subkernel
def _write_miss(answers: Floats, row: int) -> None:
    answers[row, STATUS], answers[row, VALUE], answers[row, DISTANCE] = OFF_MESH, 0, math.inf
    _write_vector(answers, row, POSITION, (complex(math.nan, math.nan), math.nan))
    _write_vector(answers, row, NORMAL, (0j, 0.0))


@subkernel
def _write_vector(answers: Floats, row: int, column: int, vector: tuple[complex, float]) -> None:
    answers[row, column], answers[row, column + 1] = vector[0].real, vector[0].imag
    answers[row, column + 2] = vector[1]


@kernel
def cast_ray(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> tuple[int, complex, float, int]:
    """Casts a ray. Returns the last triangle, the point reached, its height, and the half-edge that was met or NONE."""
    triangle, wall, point = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    return triangle, point, height_at(mesh, triangle, point), wall


@subkernel
def closest_wall(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex) -> Contact:
    """Returns the nearest place where the body touches a wall, or its centre reaches forbidden ground.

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
    """Moves a point by `offset`, and returns its triangle and place.

    What a wall blocks goes on along the wall, while that still leads the wanted way.
    """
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
    """Returns the point, or one just inside the triangle if it might be taken for the far side of a thin wall."""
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
    """Returns whether a path leads from any sector of one place to any sector of another."""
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
    """Writes the height of the ground at each point, in its triangle."""
    for index in range(len(points)):
        heights[index] = height_at(mesh, triangles[index], points[index])


@subkernel
def wall_normal(mesh: Mesh, edge: int) -> complex:
    """Returns the unit vector from a half-edge into its own triangle."""
    along = mesh.xy[next_edge(edge)] - mesh.xy[edge]
    return unit(complex(-along.imag, along.real))
