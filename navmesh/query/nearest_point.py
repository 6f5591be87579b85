"""Finds the point of the ground over one triangle that is nearest, in 3D, to a given point."""

import math

from navmesh.geometry.plane import clamp, cross, dot, greater, lerp, lesser, scaled
from navmesh.kernels import subkernel
from navmesh.mesh.heights import height_at, height_on
from navmesh.mesh.mesh import Mesh

_Corners = tuple[complex, complex, complex]
_Heights = tuple[float, float, float]
Nearest = tuple[complex, float, float]  # a point, its height, and its distance squared


@subkernel
def nearest_over(
    mesh: Mesh, triangle: int, point: complex, height: float, near: complex, limit: float
) -> Nearest:
    """Returns the point of a triangle's ground that is nearest in space, given `near`, the nearest from above.

    The answer may be wrong where it is farther than `limit`.
    """
    ground = height_at(mesh, triangle, near)
    plumb = near, ground, dot(near - point, near - point) + (ground - height) * (ground - height)
    if mesh.is_flat or abs(ground - height) <= mesh.touch >= abs(near.real - point.real) + abs(
        near.imag - point.imag
    ):
        return plumb
    first, polygon = 3 * triangle, mesh.polygon[mesh.parent[triangle]]
    outline = mesh.xy[first], mesh.xy[first + 1], mesh.xy[first + 2]
    # Only a real gain counts, so that rounding does not move a point off the plumb line on level ground.
    best = bound = near, ground, lesser(plumb[2] * (1 - 1e-12), limit * limit)
    if mesh.detail_start[polygon] == mesh.detail_stop[polygon]:
        heights = mesh.height[first], mesh.height[first + 1], mesh.height[first + 2]
        best = _nearer_on_facet(outline, heights, outline, point, height, best)
    for detail in range(mesh.detail_start[polygon], mesh.detail_stop[polygon]):
        corners = mesh.detail_xy[detail, 0], mesh.detail_xy[detail, 1], mesh.detail_xy[detail, 2]
        heights = mesh.detail_height[detail, 0], mesh.detail_height[detail, 1], mesh.detail_height[detail, 2]
        x = _gap(point.real, (corners[0].real, corners[1].real, corners[2].real))
        y = _gap(point.imag, (corners[0].imag, corners[1].imag, corners[2].imag))
        rise = _gap(height, heights)
        if x * x + y * y + rise * rise < best[2]:
            best = _nearer_on_facet(corners, heights, outline, point, height, best)
    return best if best[2] < bound[2] else plumb


@subkernel
def _gap(value: float, among: _Heights) -> float:
    """Returns how far a value lies outside the range of three others."""
    low, high = lesser(among[0], lesser(among[1], among[2])), greater(among[0], greater(among[1], among[2]))
    return value - clamp(value, low, high)


@subkernel
def _nearer_on_facet(
    facet: _Corners, heights: _Heights, outline: _Corners, point: complex, height: float, best: Nearest
) -> Nearest:
    """Returns the nearest point of the part of a flat facet that lies within `outline`, if it is nearer than `best`.

    That part is convex. Its nearest point is the foot of the perpendicular, or else on a side of either triangle.
    """
    a, b, c = facet
    twice_area = cross(b - a, c - a)
    if twice_area > 0:
        slope = scaled(
            1j * (scaled(b - a, heights[2] - heights[0]) - scaled(c - a, heights[1] - heights[0])),
            1 / twice_area,
        )
        above = height - heights[0] - dot(slope, point - a)
        drop = above / (1 + dot(slope, slope))
        if above * drop >= best[2]:
            return best
        foot = point + scaled(slope, drop)
        if _clipped(foot, foot, facet)[1] > 0 and _clipped(foot, foot, outline)[1] > 0:
            return foot, height - drop, above * drop
    for side in range(3):
        following = side + 1 if side < 2 else 0
        start, end = (facet[side], heights[side]), (facet[following], heights[following])
        low, high = _clipped(start[0], end[0], outline)
        if low <= high:
            best = _nearer_on_segment(start, end, low, high, point, height, best)
        low, high = _clipped(outline[side], outline[following], facet)
        if low <= high and twice_area > 0:
            start = _on_facet(facet, heights, lerp(outline[side], outline[following], low))
            end = _on_facet(facet, heights, lerp(outline[side], outline[following], high))
            best = _nearer_on_segment(start, end, 0.0, 1.0, point, height, best)
    return best


@subkernel
def _on_facet(facet: _Corners, heights: _Heights, point: complex) -> tuple[complex, float]:
    """Returns a point with the facet's height there."""
    height = height_on(facet, heights, point)
    return point, height - _gap(height, heights)  # a sliver's plane is not to be trusted


@subkernel
def _clipped(start: complex, end: complex, triangle: _Corners) -> tuple[float, float]:
    """Returns the fractions between which a segment is in a counter-clockwise triangle.

    The first is the greater if it misses.
    """
    low, high = 0.0, 1.0
    a, b, c = triangle
    for _ in range(3):
        first, last = cross(b - a, start - a), cross(b - a, end - a)
        if first < 0 and last < 0:
            return math.inf, -math.inf
        if first < 0:
            low = greater(first / (first - last), low)
        elif last < 0:
            high = lesser(first / (first - last), high)
        a, b, c = b, c, a
    return low, high


@subkernel
def _nearer_on_segment(
    start: tuple[complex, float],
    end: tuple[complex, float],
    low: float,
    high: float,
    point: complex,
    height: float,
    best: Nearest,
) -> Nearest:
    """Returns the nearest point of a segment in space between two fractions, if it is nearer than `best`."""
    along, rise = end[0] - start[0], end[1] - start[1]
    toward = dot(point - start[0], along) + (height - start[1]) * rise
    fraction = clamp(toward / (dot(along, along) + rise * rise), low, high)
    near, ground = lerp(start[0], end[0], fraction), start[1] + fraction * rise
    square = dot(near - point, near - point) + (ground - height) * (ground - height)
    return (near, ground, square) if square < best[2] else best
