"""Casts lines of sight in 2D, by walking each ray across a mesh that has no margin round its walls.

Most of a short ray's time would go to finding its start, so a grid names a triangle near every place. A ray that
keeps clear of every vertex then needs no tolerances. Only a *close call*, which touches a vertex or ends on a wall,
takes the mesh's own slower ray.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, crossing_fraction, dot, lesser, norm
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import ANY_COST, EVERYWHERE, Filter
from navmesh.query.probes import wall_normal
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, snap
from navmesh.sight.rays import FRACTION, NORMAL, record_hit
from navmesh.support.arrays import Float64Rows, Floats, Ints

_CELLS_A_TRIANGLE, _FEWEST_CELLS = 4, 2**14
_CLOSE_CALL = NONE - 1
_MOST_STEPS = 6  # from a cell's triangle toward a point, before the mesh's own index is asked


class StartGrid(Bundle):
    """The triangle nearest the middle of each cell, as the mesh was built. Edits only make the hints less useful."""

    triangles: Ints = column(np.int32)
    low: complex = scalar(complex)
    cell_size: float = scalar(float)
    columns: int = scalar(int)
    rows: int = scalar(int)


def start_grid_of(mesh: Mesh, scratch: Scratch, bounds: Floats) -> StartGrid:
    """Returns a grid over the mesh's `bounds`, with a few cells for each triangle."""
    size, cells = bounds[1] - bounds[0], max(_CELLS_A_TRIANGLE * mesh.base_count, _FEWEST_CELLS)
    cell_size = max(math.sqrt(size.prod() / cells), size.max() / cells)
    columns, rows = np.ceil(size / cell_size).astype(int).tolist()
    grid = StartGrid(low=complex(*bounds[0]), cell_size=cell_size, columns=columns, rows=rows)
    grid.renew(columns * rows, "triangles")
    _fill(mesh, EVERYWHERE, scratch, grid)
    return grid


@kernel
def _fill(mesh: Mesh, filter: Filter, scratch: Scratch, grid: StartGrid) -> None:
    for cell in range(len(grid.triangles)):
        middle = grid.low + complex(cell % grid.columns + 0.5, cell // grid.columns + 0.5) * grid.cell_size
        grid.triangles[cell] = snap(mesh, filter, scratch, middle, 0.0, grid.cell_size, ANYWHERE)[0]


@kernel
def cast_over_floor(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    grid: StartGrid,
    touch: float,
    starts: Float64Rows,
    goals: Float64Rows,
    answers: Float64Rows,
) -> None:
    """Records each ray's first wall. An end within `touch` of the floor is on it."""
    for row in range(len(answers)):
        start, goal = complex(starts[row, 0], starts[row, 1]), complex(goals[row, 0], goals[row, 1])
        triangle = _walk_from_grid(mesh, grid, start, touch)
        wall = _CLOSE_CALL if triangle == NONE else _first_wall(mesh, triangle, start, goal, touch)
        if wall == _CLOSE_CALL:
            _cast_close_call(mesh, filter, scratch, start, goal, touch, answers[row])
        elif len(answers[row]) == NORMAL:  # which wall, and where, is not asked
            answers[row, FRACTION] = math.inf if wall == NONE else 0.0
        elif wall != NONE:
            fraction = crossing_fraction(start, goal, mesh.xy[wall], mesh.xy[next_edge(wall)] - mesh.xy[wall])
            normal = wall_normal(mesh, wall)
            record_hit(answers[row], clamp(fraction, 0.0, 1.0), (normal.real, normal.imag, 0.0))


@subkernel
def _cast_close_call(
    mesh: Mesh, filter: Filter, scratch: Scratch, start: complex, goal: complex, touch: float, answer: Floats
) -> None:
    """Casts by the mesh's own ray, which knows how to graze a corner and follow a wall."""
    triangle, start, _ = snap(mesh, filter, scratch, start, 0.0, touch, ANYWHERE)
    if triangle == NONE:
        record_hit(answer, 0.0, (0.0, 0.0, 0.0))
        return
    _, wall, reached = trace(mesh, filter, scratch, triangle, start, goal, ANY_COST)
    if wall != NONE:
        normal, rest = wall_normal(mesh, wall), goal - reached
        if -dot(rest, normal) > touch or norm(rest) > 100 * touch:
            fraction = clamp(norm(reached - start) / norm(goal - start), 0.0, 1.0)
            record_hit(answer, fraction, (normal.real, normal.imag, 0.0))


@hot_subkernel
def _first_wall(mesh: Mesh, triangle: int, start: complex, goal: complex, touch: float) -> int:
    """Returns the half-edge that blocks a line, NONE, or _CLOSE_CALL if it touches a vertex or ends on a wall."""
    along, first = goal - start, 3 * triangle
    margin = touch * (abs(along.real) + abs(along.imag))
    a, b, c = (
        cross(along, mesh.xy[first] - start),
        cross(along, mesh.xy[first + 1] - start),
        cross(along, mesh.xy[first + 2] - start),
    )
    edge = first + ((b < 0) & (c > 0)) + 2 * ((c < 0) & (a > 0))
    nearest = lesser(lesser(abs(a), abs(b)), abs(c))
    for _ in range(len(mesh.alive)):
        if nearest <= margin:
            break
        side = mesh.xy[next_edge(edge)] - mesh.xy[edge]
        inward, twin = cross(side, goal - mesh.xy[edge]), mesh.twin[edge]
        if (inward >= 0) | (twin == WALL):
            is_close = (inward < 0) & (-inward <= touch * (abs(side.real) + abs(side.imag)))
            return _CLOSE_CALL if is_close else NONE if inward >= 0 else edge
        apex = previous_edge(twin)
        leftward = cross(along, mesh.xy[apex] - start)
        edge, nearest = next_edge(twin) if leftward > 0 else apex, abs(leftward)
    return _CLOSE_CALL


@hot_subkernel
def _walk_from_grid(mesh: Mesh, grid: StartGrid, point: complex, touch: float) -> int:
    """Returns the triangle that holds a point well inside it, or NONE if that is not found quickly."""
    x = int(clamp((point.real - grid.low.real) / grid.cell_size, 0.0, grid.columns - 1.0))
    y = int(clamp((point.imag - grid.low.imag) / grid.cell_size, 0.0, grid.rows - 1.0))
    triangle = grid.triangles[y * grid.columns + x] + 0
    if not (0 <= triangle < len(mesh.alive) and mesh.alive[triangle]):
        return NONE
    for _ in range(_MOST_STEPS):
        beyond = NONE
        for edge in range(3 * triangle, 3 * triangle + 3):
            side = mesh.xy[next_edge(edge)] - mesh.xy[edge]
            if cross(side, point - mesh.xy[edge]) <= touch * (abs(side.real) + abs(side.imag)):
                beyond = edge
        if beyond == NONE:
            return triangle
        if mesh.twin[beyond] == WALL:
            return NONE
        triangle = triangle_of(mesh.twin[beyond])
    return NONE
