"""The height of the ground at a point."""

import math

from navmesh.geometry.plane import cross, norm
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import is_inside, nearest_in_triangle


@subkernel
def weights(a: complex, b: complex, c: complex, point: complex) -> tuple[float, float]:
    """The shares of b and of c in `point`."""
    whole = cross(b - a, c - a)
    if whole <= 0:
        return 0.0, 0.0
    return cross(point - a, c - a) / whole, cross(b - a, point - a) / whole


@subkernel
def height_on(
    corners: tuple[complex, complex, complex], heights: tuple[float, float, float], point: complex
) -> float:
    """The height of the plane through three corners."""
    second, third = weights(corners[0], corners[1], corners[2], point)
    return heights[0] + second * (heights[1] - heights[0]) + third * (heights[2] - heights[0])


@subkernel
def plane_height(mesh: Mesh, triangle: int, point: complex) -> float:
    """The height of the triangle's own plane."""
    if mesh.is_flat:
        return 0.0
    first = 3 * triangle
    corners = mesh.xy[first], mesh.xy[first + 1], mesh.xy[first + 2]
    return height_on(corners, (mesh.height[first], mesh.height[first + 1], mesh.height[first + 2]), point)


@subkernel
def height_at(mesh: Mesh, triangle: int, point: complex) -> float:
    """The height of the detail surface over the triangle, or of its plane if there is none."""
    if mesh.is_flat:
        return 0.0
    base = mesh.parent[triangle]
    polygon = mesh.polygon[base]
    first, stop = mesh.detail_start[polygon], mesh.detail_stop[polygon]
    if first == stop:
        return plane_height(mesh, base, point)
    xy = mesh.detail_xy
    for detail in range(first, stop):
        if is_inside(xy[detail, 0], xy[detail, 1], xy[detail, 2], point):
            return _detail_height(mesh, detail, point)
    # Imported detail has flaws, so the nearest triangle stands in where none covers the point.
    best, best_point = first, complex(math.inf, 0.0)
    for detail in range(first, stop):
        near = nearest_in_triangle(xy[detail, 0], xy[detail, 1], xy[detail, 2], point)
        if norm(near - point) < norm(best_point - point):
            best, best_point = detail, near
    return _detail_height(mesh, best, best_point)


@subkernel
def _detail_height(mesh: Mesh, detail: int, point: complex) -> float:
    xy, heights = mesh.detail_xy, mesh.detail_height
    corners = xy[detail, 0], xy[detail, 1], xy[detail, 2]
    return height_on(corners, (heights[detail, 0], heights[detail, 1], heights[detail, 2]), point)
