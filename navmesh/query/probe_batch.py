"""The small queries, a row at a time, from world coordinates to world coordinates.

A body is three subkernels, each of which takes `(mesh, filter, scratch, memory, ...)`: one places it on the mesh,
one moves it straight until something blocks, and one slides it. Here the body is a point; clearance/ has the disc.
"""

import math
from typing import Any

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space, to_local, to_world, vector_to_local, vector_to_world
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import surface_of
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.probes import Contact, closest_wall, leads_to, off_the_wall, slide, wall_normal
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, SEEN_ISLANDS, Place, nearest, sample, snap
from navmesh.support.arrays import Float64Rows, Floats

# Questions. Each has rows of a point, and then a goal or an offset if it needs one.
SAMPLE, NEAREST, RAY, EDGE, MOVE, ISLAND, REACHABLE = range(7)

# Columns of the answers. A position and a normal take three each. The value is a mask of areas, or an island.
STATUS, VALUE, DISTANCE, POSITION, NORMAL, ANSWER_COLUMNS = 0, 1, 2, 3, 6, 9
OFF_MESH, NO, YES = range(3)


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
    """`reach` is how far a point may be from the mesh, and `island` the one to sample, or NONE."""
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
    """What to snap among, to keep to one island; or to any if it is NONE."""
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
    """The bit of the area beyond the half-edge that was met, or else of the triangle's own."""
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
