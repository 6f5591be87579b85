"""Which ground lies under a footprint and between two heights."""

import math

import numpy as np
import shapely

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import (
    as_rows,
    clamp,
    crossing_fraction,
    greater,
    lerp,
    lesser,
    norm,
    segment_distance,
)
from navmesh.geometry.rings import RUN, box_round, box_runs, encloses, is_apart, next_near
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.heights import height_on
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import nearest_in_triangle
from navmesh.support.arrays import Bools, Floats, Ints

_Corners = tuple[complex, complex, complex]
_Heights = tuple[float, float, float]
_Span = tuple[float, float]  # the lowest and the highest; empty if those are the wrong way round
_SEAM = 1000  # merge distances: the widest crack between detail triangles that is closed


class _Reach(Bundle):
    surface: int = scalar(int)
    segments: Floats = column(np.complex128, 2)
    boxes: Floats = column(np.complex128, 2)
    lowest: float = scalar(float)
    highest: float = scalar(float)
    merge: float = scalar(float)
    found: Ints = column(np.int32)
    is_partial: Bools = column(np.bool_)


def reached_triangles(
    ground: Mesh, surface: int, segments: Floats, heights: _Span, merge: float
) -> tuple[Ints, Bools]:
    """The base triangles with such ground, and whether each also has some under the footprint that is not."""
    reach = _Reach(surface=surface, segments=segments, lowest=heights[0], highest=heights[1], merge=merge)
    reach.resize(len(segments) // RUN + 1, "boxes")
    reach.resize(256, "found", "is_partial")
    while (count := _find_reached(ground, reach)) > len(reach.found):
        reach.resize(count, "found", "is_partial")
    return reach.found[:count], reach.is_partial[:count]


def ground_between(ground: Mesh, triangle: int, heights: _Span, merge: float) -> shapely.Geometry:
    """Where a triangle's ground is between two heights. It is a hair too large, so that it leaves no cracks."""
    details = slice(
        ground.detail_start[ground.polygon[triangle]], ground.detail_stop[ground.polygon[triangle]]
    )
    xy, height = ground.detail_xy[details], ground.detail_height[details]
    if len(xy) == 0:
        xy, height = ground.xy.reshape(-1, 3)[[triangle]], ground.height.reshape(-1, 3)[[triangle]]
    # Each flat piece keeps the hull of its corners in range, and of the points where its edges leave the range.
    points, is_kept = [xy], [(heights[0] <= height) & (height <= heights[1])]
    next_xy, next_height = np.roll(xy, -1, axis=1), np.roll(height, -1, axis=1)
    for level in heights:
        crosses = (height < level) != (next_height < level)
        points.append(xy + (next_xy - xy) * (level - height) / np.where(crosses, next_height - height, 1.0))
        is_kept.append(crosses)
    rows, places = np.nonzero(np.hstack(is_kept))
    corners, pieces = as_rows(np.hstack(points)[rows, places]), np.unique(rows, return_inverse=True)[1]
    hulls, seam = shapely.convex_hull(shapely.multipoints(corners, indices=pieces)), _SEAM * merge
    joined = shapely.union_all(shapely.buffer(hulls, seam, cap_style="square", join_style="bevel"))
    return shapely.buffer(shapely.simplify(joined, 3 * seam), 4 * seam, join_style="mitre")


@kernel
def _find_reached(ground: Mesh, reach: _Reach) -> int:
    box = box_runs(reach.segments, reach.boxes)
    count, leaf = 0, next_leaf(ground, reach.surface, NONE, box[0], box[1])
    while leaf != NONE:
        lowest, highest = _ground_under(ground, reach, leaf_triangle(leaf), box)
        if lowest <= highest and lowest < reach.highest and highest > reach.lowest:
            if count < len(reach.found):
                reach.found[count] = leaf_triangle(leaf)
                reach.is_partial[count] = lowest < reach.lowest or highest > reach.highest
            count += 1
        leaf = next_leaf(ground, reach.surface, leaf, box[0], box[1])
    return count


@subkernel
def _ground_under(ground: Mesh, reach: _Reach, triangle: int, box: tuple[complex, complex]) -> _Span:
    """The heights of a triangle's detail under the footprint, or of its own plane if it has none there."""
    first, xy, height = 3 * triangle, ground.xy, ground.height
    corners = xy[first], xy[first + 1], xy[first + 2]
    own = _plane_under(reach, corners, (height[first], height[first + 1], height[first + 2]))
    if own[0] > own[1] or ground.is_flat:
        return own
    lowest, highest, polygon = math.inf, -math.inf, ground.polygon[triangle]
    for detail in range(ground.detail_start[polygon], ground.detail_stop[polygon]):
        corners = ground.detail_xy[detail, 0], ground.detail_xy[detail, 1], ground.detail_xy[detail, 2]
        if not is_apart(box, box_round(corners, reach.merge)):
            rises = ground.detail_height
            low, high = _plane_under(reach, corners, (rises[detail, 0], rises[detail, 1], rises[detail, 2]))
            lowest, highest = lesser(low, lowest), greater(high, highest)
    return (lowest, highest) if lowest <= highest else own


@subkernel
def _plane_under(reach: _Reach, corners: _Corners, heights: _Heights) -> _Span:
    """The heights of the part of a flat triangle that the footprint covers. They peak at that part's corners."""
    segments, span = reach.segments, (math.inf, -math.inf)
    for corner in range(3):
        if encloses(segments, reach.boxes, 0, len(segments), corners[corner]):
            span = _widened(span, corners, heights, corners[corner])
    box = box_round(corners, 4 * reach.merge)
    index = next_near(reach.boxes, 0, len(segments), box)
    while index < len(segments):
        start, end = segments[index, 0], segments[index, 1]
        point = nearest_in_triangle(corners[0], corners[1], corners[2], start)
        if norm(point - start) <= reach.merge:
            span = _widened(span, corners, heights, point)
        for corner in range(3):
            a, b = corners[corner], corners[(corner + 1) % 3]
            point = lerp(a, b, clamp(crossing_fraction(a, b, start, end - start), 0.0, 1.0))
            if segment_distance(start, end, point) <= reach.merge:
                span = _widened(span, corners, heights, point)
        index = next_near(reach.boxes, index + 1, len(segments), box)
    return span


@subkernel
def _widened(span: _Span, corners: _Corners, heights: _Heights, point: complex) -> _Span:
    height = height_on(corners, heights, point)
    return lesser(height, span[0]), greater(height, span[1])
