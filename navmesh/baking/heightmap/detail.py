"""Makes the detail of a heightmap's search triangles: the halves of its cells, clipped to each triangle.

It is cut twice, first only to count it, so that the millions of triangles go straight into one array.
"""

import math
from typing import Annotated

import numpy as np

from navmesh.baking.heightmap.ground import Ground, ground_height, has_rising_diagonal
from navmesh.geometry.plane import as_complex, clamp, cross, greater, lerp, lesser, norm
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.heights import height_on
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import ArrayOf, Floats, Int64s, Ints

_Corners = tuple[complex, complex, complex]
_RING = 24  # each clip may double a ring that rounding has made other than convex


class Clipper(Bundle):
    """The working memory and the result of cutting detail."""

    # Two rings, which take turns as the input and the output of a clip.
    points: Floats = column(np.complex128, 2)
    # What the edge from each point lies on: 0 to 2 are the sides of the half, and 3 to 5 those of the triangle.
    lines: Ints = column(np.int64, 2)
    corners: Floats = column(np.float64, 3, 3)  # the detail; it is only counted while this is empty
    count: int = scalar(int)
    is_planar: bool = scalar(bool)  # all that was cut for the triangle at hand lies in its plane


def count_detail(ground: Ground, triangles: Floats) -> Ints:
    """Returns how many detail triangles each of (n, 3, 2) search triangles needs. One on planar ground needs none."""
    counts = np.ones(len(triangles), np.int64)
    _cut_triangles(ground, _clipper(0), as_complex(triangles), counts)
    return counts


def cut_detail(ground: Ground, triangles: Floats, counts: Ints) -> Detail:
    """Returns the detail that `count_detail` counted. Each search triangle is a polygon of its own."""
    clipper = _clipper(int(counts.sum()))
    _cut_triangles(ground, clipper, as_complex(triangles), counts)
    return Detail(clipper.corners, np.repeat(np.arange(len(counts), dtype=np.int32), counts))


def _clipper(room: int) -> Clipper:
    rings = (_RING, 2)
    return Clipper(
        points=np.zeros(rings, complex), lines=np.zeros(rings, np.int64), corners=np.empty((room, 3, 3))
    )


@kernel
def _cut_triangles(
    ground: Ground, clipper: Clipper, triangles: Annotated[Floats, ArrayOf(np.complex128, 2)], counts: Int64s
) -> None:
    """Cuts the detail of each triangle whose count is not 0. If the clipper has no room, it only counts."""
    for index in range(len(triangles)):
        if counts[index] > 0:
            before, clipper.is_planar = clipper.count, True
            _cut_triangle(ground, clipper, (triangles[index, 0], triangles[index, 1], triangles[index, 2]))
            if len(clipper.corners) == 0:
                counts[index] = 0 if clipper.is_planar else clipper.count - before


@subkernel
def _cut_triangle(ground: Ground, clipper: Clipper, clip: _Corners) -> None:
    """Clips both halves of each open cell under one search triangle, `clip`."""
    a, b, c = clip
    plane = ground_height(ground, a), ground_height(ground, b), ground_height(ground, c)
    low, high = lesser(a.imag, lesser(b.imag, c.imag)), greater(a.imag, greater(b.imag, c.imag))
    for y in range(int(greater(low, 0.0)), math.ceil(lesser(high, ground.rows))):
        left, right = _span(clip, y)
        for x in range(int(greater(left, 0.0)), math.ceil(lesser(right, ground.columns))):
            if ground.is_open[y * ground.columns + x]:
                p, q, r, s = complex(x, y), complex(x + 1, y), complex(x + 1, y + 1), complex(x, y + 1)
                for half in (
                    ((p, q, r), (p, r, s)) if has_rising_diagonal(ground, x, y) else ((p, q, s), (q, r, s))
                ):
                    _add_ring(ground, clipper, _clip_half(clipper, half, clip, ground.touch), clip, plane)


@subkernel
def _span(triangle: _Corners, y: int) -> tuple[float, float]:
    """Returns the least and the greatest x of a triangle within a row of cells."""
    left, right = math.inf, -math.inf
    for side in range(3):
        a, b = triangle[side], triangle[(side + 1) % 3]
        if a.imag != b.imag and lesser(a.imag, b.imag) <= y + 1 and greater(a.imag, b.imag) >= y:
            for level in (y, y + 1):
                x = lerp(a, b, clamp((level - a.imag) / (b.imag - a.imag), 0.0, 1.0)).real
                left, right = lesser(x, left), greater(x, right)
    return (left, right) if left <= right else (0.0, 0.0)


@subkernel
def _clip_half(clipper: Clipper, half: _Corners, clip: _Corners, touch: float) -> int:
    """Clips half a cell into the second ring, by Sutherland and Hodgman's method, and returns the ring's size."""
    points, lines, size = clipper.points, clipper.lines, 3
    for corner in range(3):
        points[corner, 0], lines[corner, 0] = half[corner], corner
    for side in range(3):
        a, b = _in_order(clip[side], clip[(side + 1) % 3])
        inward = (1.0 if a == clip[side] else -1.0) / norm(b - a)
        old, new, kept = side % 2, 1 - side % 2, 0
        for index in range(size):
            point, line = points[index, old], lines[index, old]
            here = cross(b - a, point - a) * inward
            ahead = cross(b - a, points[index + 1 if index + 1 < size else 0, old] - a) * inward
            if here >= -touch:
                points[kept, new], lines[kept, new] = point, 3 + side if here <= touch < -ahead else line
                kept += 1
            if lesser(here, ahead) < -touch and greater(here, ahead) > touch:
                if line < 3:
                    points[kept, new] = _crossing(half[line], half[(line + 1) % 3], a, b, touch)
                else:
                    points[kept, new] = clip[side] if (line + 1) % 3 == side else clip[(side + 1) % 3]
                lines[kept, new] = 3 + side if here > 0 else line
                kept += 1
        size = kept
    return size


@subkernel
def _in_order(a: complex, b: complex) -> tuple[complex, complex]:
    """Returns an edge's ends in an order that both of its triangles agree on, so that they round alike."""
    return (a, b) if a.real < b.real or (a.real == b.real and a.imag < b.imag) else (b, a)


@subkernel
def _crossing(start: complex, end: complex, a: complex, b: complex, touch: float) -> complex:
    """Returns the point where the line through `a` and `b` crosses the side of a half."""
    start, end = _in_order(start, end)
    before, after = cross(b - a, start - a), cross(b - a, end - a)
    point = lerp(start, end, before / (before - after))
    return a if norm(point - a) <= touch else b if norm(point - b) <= touch else point


@subkernel
def _add_ring(
    ground: Ground, clipper: Clipper, size: int, clip: _Corners, plane: tuple[float, float, float]
) -> None:
    """Adds the clipped ring as a fan of triangles, except those with no width."""
    for index in range(1, size - 1):
        corners = clipper.points[0, 1], clipper.points[index, 1], clipper.points[index + 1, 1]
        doubled_area = cross(corners[1] - corners[0], corners[2] - corners[0])
        if doubled_area < 1 and doubled_area <= ground.touch / 4 * _perimeter(corners):
            continue
        for corner in range(3):
            point = corners[corner]
            if len(clipper.corners):
                clipper.corners[clipper.count, corner, 0] = point.real
                clipper.corners[clipper.count, corner, 1] = point.imag
                clipper.corners[clipper.count, corner, 2] = ground_height(ground, point)
            elif clipper.is_planar:
                rise = ground_height(ground, point) - height_on(clip, plane, point)
                clipper.is_planar = abs(rise) <= ground.flatness
        clipper.count += 1


@subkernel
def _perimeter(corners: _Corners) -> float:
    return norm(corners[1] - corners[0]) + norm(corners[2] - corners[1]) + norm(corners[0] - corners[2])
