"""Triangles that do not lie on the ground get finer ones that do.

The point that is farthest off is inserted, again and again: first along the edges, in a way that comes out
the same from either side, then within.
"""

import math

import numpy as np

from navmesh.baking.voxel.contours import Outlines
from navmesh.baking.voxel.delaunay import Patch, add_point, empty_patch, insert, set_triangle
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import EAST, NONE, SOUTH, Field, corner_height
from navmesh.baking.voxel.regions import Sheets
from navmesh.baking.voxel.triangles import Triangles
from navmesh.geometry.halfedges import next_edge
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Bools, Floats, Ints

_STRIDE = 2  # voxels between the samples within a triangle
_MARGIN = 2  # how far outside its sheet a simplified outline can need heights


class _Survey(Bundle):
    coarse: Floats = column(np.float64, 3, 3)
    sheet_of: Ints = column(np.int32)
    error: float = scalar(float)
    width: int = scalar(int)
    ground: Floats = column(np.float64)  # the current sheet's height at each grid corner, with a margin
    profile: Floats = column(np.float64)  # heights along the current edge
    is_bend: Bools = column(np.bool_)

    count: int = scalar(int)
    corners: Floats = column(np.float64, 3, 3)
    polygons: Ints = column(np.int32)


def add_detail(field: Field, sheets: Sheets, outlines: Outlines, triangles: Triangles, grid: Grid) -> Detail:
    width, depth = field.width + 2 * _MARGIN + 2, field.depth + 2 * _MARGIN + 2
    survey = _Survey(
        coarse=triangles.corners,
        sheet_of=triangles.sheets,
        error=grid.height_error,
        width=width,
        ground=np.zeros(width * depth),
        profile=np.empty(width + depth),
        is_bend=np.empty(width + depth, np.bool_),
    )
    patch = empty_patch(width * depth // _STRIDE**2 + 4 * (width + depth))
    survey.resize(2 * len(triangles.corners) + 512, "corners", "polygons")
    done = 0
    while (done := _refine_all(field, sheets, outlines, survey, patch, done)) < len(triangles.corners):
        survey.resize(2 * (survey.count + patch.count), "corners", "polygons")
    return Detail(survey.corners[: survey.count], survey.polygons[: survey.count].copy())


@kernel
def _refine_all(
    field: Field, sheets: Sheets, outlines: Outlines, survey: _Survey, patch: Patch, start: int
) -> int:
    """Return the triangle at which the room for results ran out, if it did."""
    sheet = NONE
    for polygon in range(start, len(survey.coarse)):
        if survey.sheet_of[polygon] != sheet:
            sheet = survey.sheet_of[polygon]
            _lay_out_ground(field, sheets, outlines, survey, sheet)
        _refine(survey, patch, polygon)
        if patch.count == 1:
            continue
        if survey.count + patch.count > len(survey.polygons):
            return polygon
        for edge in range(3 * patch.count):
            triangle, corner, point = survey.count + edge // 3, edge % 3, patch.tail[edge]
            survey.corners[triangle, corner, 0] = patch.x[point]
            survey.corners[triangle, corner, 1] = patch.y[point]
            survey.corners[triangle, corner, 2] = patch.height[point]
            survey.polygons[triangle] = polygon
        survey.count += patch.count
    return len(survey.coarse)


@subkernel
def _corner(survey: _Survey, x: int, y: int) -> int:
    return (y + _MARGIN) * survey.width + x + _MARGIN


@subkernel
def _lay_out_ground(field: Field, sheets: Sheets, outlines: Outlines, survey: _Survey, sheet: int) -> None:
    # The outline's heights are spread outward in ever smaller squares, so that the nearest comes last.
    for shrink in range(_MARGIN + 1):
        reach = _MARGIN - shrink
        if reach == 0:
            _lay_out_cells(field, sheets, survey, sheet)
        for vertex in range(outlines.starts[sheet], outlines.starts[sheet + 1]):
            for y in range(outlines.y[vertex] - reach, outlines.y[vertex] + reach + 1):
                for x in range(outlines.x[vertex] - reach, outlines.x[vertex] + reach + 1):
                    survey.ground[_corner(survey, x, y)] = outlines.height[vertex]


@subkernel
def _lay_out_cells(field: Field, sheets: Sheets, survey: _Survey, sheet: int) -> None:
    for place in range(sheets.starts[sheet], sheets.starts[sheet + 1]):
        run = sheets.order[place]
        cell = sheets.first_cell[run]
        first = _corner(
            survey, sheets.first_column[run] % field.width, sheets.first_column[run] // field.width
        )
        for corner in range(first, first + sheets.length[run]):
            survey.ground[corner] = corner_height(field, cell, SOUTH)
            cell = field.neighbours[cell, EAST]


@subkernel
def _refine(survey: _Survey, patch: Patch, polygon: int) -> None:
    coarse = survey.coarse
    patch.point_count, patch.count = 0, 1
    for corner in range(3):
        add_point(patch, coarse[polygon, corner, 0], coarse[polygon, corner, 1], coarse[polygon, corner, 2])
    set_triangle(patch, 0, 0, 1, 2, NONE, NONE, NONE)
    for corner in range(3):
        _refine_edge(survey, patch, corner, (corner + 1) % 3)
    settled = False
    while not settled:
        settled = True
        for triangle in range(patch.count):
            if patch.changed[triangle]:
                patch.changed[triangle] = False
                settled &= not _insert_worst(survey, patch, triangle)


@subkernel
def _refine_edge(survey: _Survey, patch: Patch, start: int, end: int) -> None:
    forward = patch.x[start] < patch.x[end] or (
        patch.x[start] == patch.x[end] and patch.y[start] < patch.y[end]
    )
    a, b = (start, end) if forward else (end, start)
    dx, dy = patch.x[b] - patch.x[a], patch.y[b] - patch.y[a]
    steps = math.floor(max(abs(dx), abs(dy)))
    for step in range(steps + 1):
        survey.profile[step] = _ground_at(
            survey, patch.x[a] + dx * step / steps, patch.y[a] + dy * step / steps
        )
        survey.is_bend[step] = step == steps
    _find_bends(survey, steps)
    for place in range(1, steps):
        step = place if forward else steps - place
        if survey.is_bend[step]:
            edge = 0
            while patch.twin[edge] != NONE or patch.tail[next_edge(edge)] != end:
                edge += 1
            x, y = patch.x[a] + dx * step / steps, patch.y[a] + dy * step / steps
            insert(patch, add_point(patch, x, y, survey.profile[step]), edge, True)


@subkernel
def _ground_at(survey: _Survey, x: float, y: float) -> float:
    ground, corner = survey.ground, _corner(survey, math.floor(x), math.floor(y))
    east, north, above = x - math.floor(x), y - math.floor(y), corner + survey.width
    near = ground[corner] + east * (ground[corner + 1] - ground[corner])
    return near + north * (ground[above] + east * (ground[above + 1] - ground[above]) - near)


@subkernel
def _find_bends(survey: _Survey, steps: int) -> None:
    profile, start = survey.profile, 0
    while start < steps:
        end = start + 1
        while not survey.is_bend[end]:
            end += 1
        slope, worst, worst_error = (profile[end] - profile[start]) / (end - start), NONE, survey.error
        for step in range(start + 1, end):
            error = abs(profile[step] - profile[start] - slope * (step - start))
            if error > worst_error:
                worst, worst_error = step, error
        if worst == NONE:
            start = end
        else:
            survey.is_bend[worst] = True


@subkernel
def _area(patch: Patch, a: int, b: int, x: float, y: float) -> float:
    """Twice the area of the triangle that two points make with (x, y)."""
    return (patch.x[b] - patch.x[a]) * (y - patch.y[a]) - (patch.y[b] - patch.y[a]) * (x - patch.x[a])


@subkernel
def _insert_worst(survey: _Survey, patch: Patch, triangle: int) -> bool:
    """Insert the sample that is farthest off a triangle, if any is too far."""
    a, b, c = patch.tail[3 * triangle], patch.tail[3 * triangle + 1], patch.tail[3 * triangle + 2]
    whole = _area(patch, a, b, patch.x[c], patch.y[c])
    worst_x, worst_y, worst_error = 0.0, 0.0, survey.error
    for y in range(_first_sample(patch.y, a, b, c), _last_sample(patch.y, a, b, c) + 1, _STRIDE):
        for x in range(_first_sample(patch.x, a, b, c), _last_sample(patch.x, a, b, c) + 1, _STRIDE):
            px, py = x + 0.0, y + 0.0
            of_a, of_b = _area(patch, b, c, px, py), _area(patch, c, a, px, py)
            of_c = whole - of_a - of_b
            if min(min(of_a, of_b), of_c) < -1e-9:
                continue
            height = (of_a * patch.height[a] + of_b * patch.height[b] + of_c * patch.height[c]) / whole
            error = abs(survey.ground[_corner(survey, x, y)] - height)
            # Points 0, 1 and 2 are the polygon's corners, and its edges are settled.
            if error > worst_error and (
                min(min(_area(patch, 0, 1, px, py), _area(patch, 1, 2, px, py)), _area(patch, 2, 0, px, py))
                > 0
            ):
                worst_x, worst_y, worst_error = px, py, error
    if worst_error == survey.error:
        return False
    insert(
        patch, add_point(patch, worst_x, worst_y, _ground_at(survey, worst_x, worst_y)), 3 * triangle, False
    )
    return True


@subkernel
def _first_sample(values: Floats, a: int, b: int, c: int) -> int:
    return _STRIDE * math.ceil(min(min(values[a], values[b]), values[c]) / _STRIDE)


@subkernel
def _last_sample(values: Floats, a: int, b: int, c: int) -> int:
    return math.floor(max(max(values[a], values[b]), values[c]))
