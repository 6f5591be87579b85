"""Makes the detail: finer triangles that follow the ground, for each coarse triangle that does not lie on it.

A coarse triangle starts as a Delaunay `Patch` of one triangle. The point of the ground that is farthest off the patch
is inserted, again and again, until none is too far. The edges come first, and are sampled in a way that gives the
same points from either side, so that neighbours meet without cracks.
"""

import math

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import EAST, NONE, SOUTH, Heightfield, corner_height
from navmesh.baking.voxel.regions import Regions
from navmesh.baking.voxel.triangles import Triangles
from navmesh.geometry.halfedges import previous_edge, triangle_of
from navmesh.geometry.patch import Patch, begin, insert_point, split_rim
from navmesh.geometry.plane import cross, greater, lesser
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Bools, Floats, Ints

_STRIDE = 2  # voxels between the samples within a triangle
_MARGIN = 2  # how far outside its region a simplified contour can need heights
_MERGE = 1e-6  # voxels; samples are much farther apart, so the patch never merges two


class Sampling(Bundle):
    """The input, the working memory and the output of `add_detail`."""

    coarse: Floats = column(np.float64, 3, 3)
    region_of: Ints = column(np.int32)  # by coarse triangle
    max_error: float = scalar(float)  # how far the detail may be above or below the ground

    width: int = scalar(int)  # of a row of `ground`
    ground: Floats = column(np.float64)  # the current region's height at each grid corner, with a margin
    profile: Floats = column(np.float64)  # heights along the current edge
    is_bend: Bools = column(np.bool_)  # which of those become vertices
    patch: Patch = part(Patch)
    heights: Floats = column(np.float64)  # by point of the patch
    is_unchecked: Bools = column(np.bool_)  # by triangle of the patch

    count: int = scalar(int)
    corners: Floats = column(np.float64, 3, 3)
    polygons: Ints = column(np.int32)  # the coarse triangle that each belongs to


def add_detail(
    field: Heightfield,
    regions: Regions,
    contours: Contours,
    triangles: Triangles,
    sampling: Sampling,
    grid: Grid,
) -> Detail:
    """Returns the detail of a tile's triangles. Its corners are a view of `sampling`."""
    width, depth, patch = field.width + 2 * _MARGIN + 2, field.depth + 2 * _MARGIN + 2, sampling.patch
    sampling.coarse, sampling.region_of = triangles.corners, triangles.regions
    sampling.max_error, sampling.width, sampling.count = grid.height_error, width, 0
    sampling.at_least(width * depth, "ground")
    sampling.at_least(width + depth, "profile", "is_bend")
    sampling.at_least(2 * len(triangles.corners) + 512, "corners", "polygons")
    sampling.ground[: width * depth] = 0
    most_points = width * depth // _STRIDE**2 + 4 * (width + depth)
    if len(patch.points) < most_points:
        patch.make_room(most_points)
    patch.merge = _MERGE
    sampling.at_least(2 * most_points, "heights", "is_unchecked")
    done = 0
    while (done := _refine_all(field, regions, contours, sampling, patch, done)) < len(triangles.corners):
        sampling.resize(2 * (sampling.count + patch.triangle_count), "corners", "polygons")
    return Detail(sampling.corners[: sampling.count], sampling.polygons[: sampling.count].copy())


@kernel
def _refine_all(
    field: Heightfield, regions: Regions, contours: Contours, sampling: Sampling, patch: Patch, start: int
) -> int:
    """Makes the detail of each coarse triangle from `start` on. Returns the one at which the room ran out, if any."""
    region, is_level = NONE, False
    for polygon in range(start, len(sampling.coarse)):
        if sampling.region_of[polygon] != region:
            region = sampling.region_of[polygon]
            is_level = _is_level(field, regions, contours, region, sampling.max_error)
            if not is_level:
                _lay_out_ground(field, regions, contours, sampling, region)
        if is_level:
            continue
        _refine(sampling, patch, polygon)
        if patch.triangle_count == 1:
            continue
        if sampling.count + patch.triangle_count > len(sampling.polygons):
            return polygon
        for edge in range(3 * patch.triangle_count):
            triangle, corner, point = sampling.count + edge // 3, edge % 3, patch.origin[edge]
            sampling.corners[triangle, corner, 0] = patch.points[point].real
            sampling.corners[triangle, corner, 1] = patch.points[point].imag
            sampling.corners[triangle, corner, 2] = sampling.heights[point]
            sampling.polygons[triangle] = polygon
        sampling.count += patch.triangle_count
    return len(sampling.coarse)


@hot_subkernel
def _is_level(field: Heightfield, regions: Regions, contours: Contours, region: int, error: float) -> bool:
    """Tells whether all of a region's heights are within the error of each other, so that it needs no detail."""
    low, high = math.inf, -math.inf
    for vertex in range(contours.starts[region], contours.starts[region + 1]):
        low, high = lesser(low, contours.height[vertex]), greater(high, contours.height[vertex])
    for index in range(regions.starts[region], regions.starts[region + 1]):
        if high - low > error:
            break
        cell = regions.first_cell[regions.order[index]]
        for _ in range(regions.length[regions.order[index]]):
            low, high = lesser(low, field.top[cell]), greater(high, field.top[cell])
            cell = field.neighbours[cell, EAST]
    return high - low <= error


@subkernel
def _corner(sampling: Sampling, x: int, y: int) -> int:
    """Returns the index in `sampling.ground` of a corner of the grid."""
    return (y + _MARGIN) * sampling.width + x + _MARGIN


@hot_subkernel
def _lay_out_ground(
    field: Heightfield, regions: Regions, contours: Contours, sampling: Sampling, region: int
) -> None:
    """Fills `sampling.ground` with the heights of one region, and of a margin round it."""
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
    for index in range(regions.starts[region], regions.starts[region + 1]):
        run = regions.order[index]
        cell = regions.first_cell[run]
        first = _corner(
            sampling, regions.first_column[run] % field.width, regions.first_column[run] // field.width
        )
        for corner in range(first, first + regions.length[run]):
            sampling.ground[corner] = corner_height(field, cell, SOUTH)
            cell = field.neighbours[cell, EAST]


@subkernel
def _refine(sampling: Sampling, patch: Patch, polygon: int) -> None:
    """Leaves the detail of one coarse triangle in the patch."""
    coarse = sampling.coarse[polygon]
    begin(
        patch,
        complex(coarse[0, 0], coarse[0, 1]),
        complex(coarse[1, 0], coarse[1, 1]),
        complex(coarse[2, 0], coarse[2, 1]),
    )
    for corner in range(3):
        sampling.heights[corner] = coarse[corner, 2]
    for side in range(3):
        _refine_side(sampling, patch, side)
    for triangle in range(patch.triangle_count):
        sampling.is_unchecked[triangle] = True
    is_settled = False
    while not is_settled:
        is_settled = True
        for triangle in range(patch.triangle_count):
            if sampling.is_unchecked[triangle]:
                sampling.is_unchecked[triangle] = False
                is_settled &= not _insert_worst(sampling, patch, triangle)


@subkernel
def _refine_side(sampling: Sampling, patch: Patch, side: int) -> None:
    """Splits one side of the coarse triangle wherever the ground under it bends."""
    start, end = patch.points[side], patch.points[(side + 1) % 3]
    # The neighbour has this side the other way round. Both measure from the same end, and so round alike.
    is_forward = start.real < end.real or (start.real == end.real and start.imag < end.imag)
    origin, along = (start, end - start) if is_forward else (end, start - end)
    steps = math.floor(max(abs(along.real), abs(along.imag)))
    for step in range(steps + 1):
        sampling.profile[step] = _ground_at(sampling, _point_along(origin, along, step, steps))
        sampling.is_bend[step] = step == steps
    _find_bends(sampling, steps)
    edge = 0
    while patch.twin[edge] != -1 - side:
        edge += 1
    for walked in range(1, steps):
        step = walked if is_forward else steps - walked
        if sampling.is_bend[step]:
            sampling.heights[patch.point_count] = sampling.profile[step]
            edge = split_rim(patch, edge, _point_along(origin, along, step, steps))


@hot_subkernel
def _point_along(origin: complex, along: complex, step: int, steps: int) -> complex:
    return origin + complex(along.real * step / steps, along.imag * step / steps)


@hot_subkernel
def _ground_at(sampling: Sampling, point: complex) -> float:
    """Returns the height of the ground, interpolated between the four nearest corners of the grid."""
    x, y = math.floor(point.real), math.floor(point.imag)
    ground, corner = sampling.ground, _corner(sampling, x, y)
    east, north, above = point.real - x, point.imag - y, corner + sampling.width
    near = ground[corner] + east * (ground[corner + 1] - ground[corner])
    return near + north * (ground[above] + east * (ground[above + 1] - ground[above]) - near)


@subkernel
def _find_bends(sampling: Sampling, steps: int) -> None:
    """Marks the steps of the profile that must be vertices, by Douglas and Peucker's method."""
    profile, start = sampling.profile, 0
    while start < steps:
        end = start + 1
        while not sampling.is_bend[end]:
            end += 1
        slope, worst, worst_error = (profile[end] - profile[start]) / (end - start), NONE, sampling.max_error
        for step in range(start + 1, end):
            error = abs(profile[step] - profile[start] - slope * (step - start))
            if error > worst_error:
                worst, worst_error = step, error
        if worst == NONE:
            start = end
        else:
            sampling.is_bend[worst] = True


@hot_subkernel
def _insert_worst(sampling: Sampling, patch: Patch, triangle: int) -> bool:
    """Inserts the sample that is farthest off a triangle, if any is too far, and tells whether it did."""
    i, j, k = patch.origin[3 * triangle], patch.origin[3 * triangle + 1], patch.origin[3 * triangle + 2]
    a, b, c, heights = patch.points[i], patch.points[j], patch.points[k], sampling.heights
    (first_x, stop_x), (first_y, stop_y) = _samples(a.real, b.real, c.real), _samples(a.imag, b.imag, c.imag)
    whole, worst, worst_error = cross(b - a, c - a), 0j, sampling.max_error
    for y in range(first_y, stop_y, _STRIDE):
        for x in range(first_x, stop_x, _STRIDE):
            point = complex(x, y)
            of_a, of_b = cross(c - b, point - b), cross(a - c, point - c)
            of_c = whole - of_a - of_b
            if lesser(lesser(of_a, of_b), of_c) < -1e-9:
                continue
            height = (of_a * heights[i] + of_b * heights[j] + of_c * heights[k]) / whole
            error = abs(sampling.ground[_corner(sampling, x, y)] - height)
            if error > worst_error and _is_off_the_rim(patch, point):
                worst, worst_error = point, error
    new = patch.point_count
    if worst_error == sampling.max_error or insert_point(patch, worst, triangle) != new:
        return False
    heights[new] = _ground_at(sampling, worst)
    _uncheck_fan(sampling, patch, new)
    return True


@subkernel
def _samples(a: float, b: float, c: float) -> tuple[int, int]:
    """Returns the start and the stop of the samples along one axis of a triangle with these coordinates."""
    return _STRIDE * math.ceil(lesser(lesser(a, b), c) / _STRIDE), math.floor(greater(greater(a, b), c)) + 1


@hot_subkernel
def _is_off_the_rim(patch: Patch, point: complex) -> bool:
    """Tells whether a point is strictly inside the coarse triangle, whose sides must not change again."""
    a, b, c = patch.points[0], patch.points[1], patch.points[2]
    return cross(b - a, point - a) > 0 and cross(c - b, point - b) > 0 and cross(a - c, point - c) > 0


@subkernel
def _uncheck_fan(sampling: Sampling, patch: Patch, point: int) -> None:
    """Marks the triangles round a new inner point, which are those that its insertion changed."""
    edge = first = patch.leaving[point]
    while True:
        sampling.is_unchecked[triangle_of(edge)] = True
        edge = patch.twin[previous_edge(edge)]
        if edge == first:
            return
