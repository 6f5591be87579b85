"""Triangles that do not lie on the ground get finer ones that do.

The point that is farthest off is inserted, again and again: first along the edges, in a way that comes out
the same from either side, then within.
"""

import math

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.delaunay import Patch, add_point, insert, set_triangle
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import EAST, NONE, SOUTH, Heightfield, corner_height
from navmesh.baking.voxel.regions import Regions
from navmesh.baking.voxel.triangles import Triangles
from navmesh.geometry.halfedges import next_edge
from navmesh.geometry.plane import greater, lesser
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Bools, Floats, Ints

_STRIDE = 2  # voxels between the samples within a triangle
_MARGIN = 2  # how far outside its region a simplified contour can need heights


class Sampling(Bundle):
    coarse: Floats = column(np.float64, 3, 3)
    region_of: Ints = column(np.int32)
    error: float = scalar(float)
    width: int = scalar(int)
    ground: Floats = column(np.float64)  # the current region's height at each grid corner, with a margin
    profile: Floats = column(np.float64)  # heights along the current edge
    is_bend: Bools = column(np.bool_)
    patch: Patch = part(Patch)

    count: int = scalar(int)
    corners: Floats = column(np.float64, 3, 3)
    polygons: Ints = column(np.int32)


def add_detail(
    field: Heightfield,
    regions: Regions,
    contours: Contours,
    triangles: Triangles,
    sampling: Sampling,
    grid: Grid,
) -> Detail:
    """The corners are a view of `sampling`."""
    width, depth, patch = field.width + 2 * _MARGIN + 2, field.depth + 2 * _MARGIN + 2, sampling.patch
    sampling.coarse, sampling.region_of = triangles.corners, triangles.regions
    sampling.error, sampling.width, sampling.count = grid.height_error, width, 0
    sampling.at_least(width * depth, "ground")
    sampling.at_least(width + depth, "profile", "is_bend")
    sampling.at_least(2 * len(triangles.corners) + 512, "corners", "polygons")
    sampling.ground[: width * depth] = 0
    patch.fit(width * depth // _STRIDE**2 + 4 * (width + depth))
    done = 0
    while (done := _refine_all(field, regions, contours, sampling, patch, done)) < len(triangles.corners):
        sampling.resize(2 * (sampling.count + patch.count), "corners", "polygons")
    return Detail(sampling.corners[: sampling.count], sampling.polygons[: sampling.count].copy())


@kernel
def _refine_all(
    field: Heightfield, regions: Regions, contours: Contours, sampling: Sampling, patch: Patch, start: int
) -> int:
    """Return the triangle at which the room for results ran out, if it did."""
    region, is_level = NONE, False
    for polygon in range(start, len(sampling.coarse)):
        if sampling.region_of[polygon] != region:
            region = sampling.region_of[polygon]
            is_level = _is_level(field, regions, contours, region, sampling.error)
            if not is_level:
                _lay_out_ground(field, regions, contours, sampling, region)
        if is_level:
            continue
        _refine(sampling, patch, polygon)
        if patch.count == 1:
            continue
        if sampling.count + patch.count > len(sampling.polygons):
            return polygon
        for edge in range(3 * patch.count):
            triangle, corner, point = sampling.count + edge // 3, edge % 3, patch.tail[edge]
            sampling.corners[triangle, corner, 0] = patch.x[point]
            sampling.corners[triangle, corner, 1] = patch.y[point]
            sampling.corners[triangle, corner, 2] = patch.height[point]
            sampling.polygons[triangle] = polygon
        sampling.count += patch.count
    return len(sampling.coarse)


@hot_subkernel
def _is_level(field: Heightfield, regions: Regions, contours: Contours, region: int, error: float) -> bool:
    """Whether all of a region's heights are within the error of each other, so that it needs no detail."""
    low, high = math.inf, -math.inf
    for vertex in range(contours.starts[region], contours.starts[region + 1]):
        low, high = lesser(low, contours.height[vertex]), greater(high, contours.height[vertex])
    for place in range(regions.starts[region], regions.starts[region + 1]):
        if high - low > error:
            break
        cell = regions.first_cell[regions.order[place]]
        for _ in range(regions.length[regions.order[place]]):
            low, high = lesser(low, field.top[cell]), greater(high, field.top[cell])
            cell = field.neighbours[cell, EAST]
    return high - low <= error


@subkernel
def _corner(sampling: Sampling, x: int, y: int) -> int:
    return (y + _MARGIN) * sampling.width + x + _MARGIN


@hot_subkernel
def _lay_out_ground(
    field: Heightfield, regions: Regions, contours: Contours, sampling: Sampling, region: int
) -> None:
    # The contour's heights are spread outward in ever smaller squares, so that the nearest comes last.
    for shrink in range(_MARGIN + 1):
        reach = _MARGIN - shrink
        if reach == 0:
            _lay_out_cells(field, regions, sampling, region)
        for vertex in range(contours.starts[region], contours.starts[region + 1]):
            for y in range(contours.y[vertex] - reach, contours.y[vertex] + reach + 1):
                for x in range(contours.x[vertex] - reach, contours.x[vertex] + reach + 1):
                    sampling.ground[_corner(sampling, x, y)] = contours.height[vertex]


@hot_subkernel
def _lay_out_cells(field: Heightfield, regions: Regions, sampling: Sampling, region: int) -> None:
    for place in range(regions.starts[region], regions.starts[region + 1]):
        run = regions.order[place]
        cell = regions.first_cell[run]
        first = _corner(
            sampling, regions.first_column[run] % field.width, regions.first_column[run] // field.width
        )
        for corner in range(first, first + regions.length[run]):
            sampling.ground[corner] = corner_height(field, cell, SOUTH)
            cell = field.neighbours[cell, EAST]


@subkernel
def _refine(sampling: Sampling, patch: Patch, polygon: int) -> None:
    coarse = sampling.coarse
    patch.point_count, patch.count = 0, 1
    for corner in range(3):
        add_point(patch, coarse[polygon, corner, 0], coarse[polygon, corner, 1], coarse[polygon, corner, 2])
    set_triangle(patch, 0, 0, 1, 2, NONE, NONE, NONE)
    for corner in range(3):
        _refine_edge(sampling, patch, corner, (corner + 1) % 3)
    settled = False
    while not settled:
        settled = True
        for triangle in range(patch.count):
            if patch.changed[triangle]:
                patch.changed[triangle] = False
                settled &= not _insert_worst(sampling, patch, triangle)


@subkernel
def _refine_edge(sampling: Sampling, patch: Patch, start: int, end: int) -> None:
    forward = patch.x[start] < patch.x[end] or (
        patch.x[start] == patch.x[end] and patch.y[start] < patch.y[end]
    )
    a, b = (start, end) if forward else (end, start)
    dx, dy = patch.x[b] - patch.x[a], patch.y[b] - patch.y[a]
    steps = math.floor(max(abs(dx), abs(dy)))
    for step in range(steps + 1):
        sampling.profile[step] = _ground_at(
            sampling, patch.x[a] + dx * step / steps, patch.y[a] + dy * step / steps
        )
        sampling.is_bend[step] = step == steps
    _find_bends(sampling, steps)
    for place in range(1, steps):
        step = place if forward else steps - place
        if sampling.is_bend[step]:
            edge = 0
            while patch.twin[edge] != NONE or patch.tail[next_edge(edge)] != end:
                edge += 1
            x, y = patch.x[a] + dx * step / steps, patch.y[a] + dy * step / steps
            insert(patch, add_point(patch, x, y, sampling.profile[step]), edge, True)


@hot_subkernel
def _ground_at(sampling: Sampling, x: float, y: float) -> float:
    ground, corner = sampling.ground, _corner(sampling, math.floor(x), math.floor(y))
    east, north, above = x - math.floor(x), y - math.floor(y), corner + sampling.width
    near = ground[corner] + east * (ground[corner + 1] - ground[corner])
    return near + north * (ground[above] + east * (ground[above + 1] - ground[above]) - near)


@subkernel
def _find_bends(sampling: Sampling, steps: int) -> None:
    profile, start = sampling.profile, 0
    while start < steps:
        end = start + 1
        while not sampling.is_bend[end]:
            end += 1
        slope, worst, worst_error = (profile[end] - profile[start]) / (end - start), NONE, sampling.error
        for step in range(start + 1, end):
            error = abs(profile[step] - profile[start] - slope * (step - start))
            if error > worst_error:
                worst, worst_error = step, error
        if worst == NONE:
            start = end
        else:
            sampling.is_bend[worst] = True


@hot_subkernel
def _area(patch: Patch, a: int, b: int, x: float, y: float) -> float:
    """Twice the area of the triangle that two points make with (x, y)."""
    return (patch.x[b] - patch.x[a]) * (y - patch.y[a]) - (patch.y[b] - patch.y[a]) * (x - patch.x[a])


@hot_subkernel
def _insert_worst(sampling: Sampling, patch: Patch, triangle: int) -> bool:
    """Insert the sample that is farthest off a triangle, if any is too far."""
    a, b, c = patch.tail[3 * triangle], patch.tail[3 * triangle + 1], patch.tail[3 * triangle + 2]
    whole = _area(patch, a, b, patch.x[c], patch.y[c])
    worst_x, worst_y, worst_error = 0.0, 0.0, sampling.error
    for y in range(_first_sample(patch.y, a, b, c), _last_sample(patch.y, a, b, c) + 1, _STRIDE):
        for x in range(_first_sample(patch.x, a, b, c), _last_sample(patch.x, a, b, c) + 1, _STRIDE):
            px, py = x + 0.0, y + 0.0
            of_a, of_b = _area(patch, b, c, px, py), _area(patch, c, a, px, py)
            of_c = whole - of_a - of_b
            if lesser(lesser(of_a, of_b), of_c) < -1e-9:
                continue
            height = (of_a * patch.height[a] + of_b * patch.height[b] + of_c * patch.height[c]) / whole
            error = abs(sampling.ground[_corner(sampling, x, y)] - height)
            # Points 0, 1 and 2 are the polygon's corners, and its edges are settled.
            if error > worst_error and (
                min(min(_area(patch, 0, 1, px, py), _area(patch, 1, 2, px, py)), _area(patch, 2, 0, px, py))
                > 0
            ):
                worst_x, worst_y, worst_error = px, py, error
    if worst_error == sampling.error:
        return False
    insert(
        patch, add_point(patch, worst_x, worst_y, _ground_at(sampling, worst_x, worst_y)), 3 * triangle, False
    )
    return True


@subkernel
def _first_sample(values: Floats, a: int, b: int, c: int) -> int:
    return _STRIDE * math.ceil(min(min(values[a], values[b]), values[c]) / _STRIDE)


@subkernel
def _last_sample(values: Floats, a: int, b: int, c: int) -> int:
    return math.floor(max(max(values[a], values[b]), values[c]))
