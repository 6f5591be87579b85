"""Finding the height and the slope of the ground at a point."""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import cross, norm, scaled
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import is_inside, nearest_in_triangle


@subkernel
def weights(a: complex, b: complex, c: complex, point: complex) -> tuple[float, float]:
    """Returns the barycentric weights of b and of c in `point`."""
    whole = cross(b - a, c - a)
    if whole <= 0:
        return 0.0, 0.0
    return cross(point - a, c - a) / whole, cross(b - a, point - a) / whole


@subkernel
def height_on(
    corners: tuple[complex, complex, complex], heights: tuple[float, float, float], point: complex
) -> float:
    """Returns the height at a point of the plane through three corners."""
    second, third = weights(corners[0], corners[1], corners[2], point)
    return heights[0] + second * (heights[1] - heights[0]) + third * (heights[2] - heights[0])


@subkernel
def plane_height(mesh: Mesh, triangle: int, point: complex) -> float:
    """Returns the height at a point of a triangle's own plane."""
    if mesh.is_flat:
        return 0.0
    first = 3 * triangle
    corners = mesh.xy[first], mesh.xy[first + 1], mesh.xy[first + 2]
    return height_on(corners, (mesh.height[first], mesh.height[first + 1], mesh.height[first + 2]), point)


@subkernel
def height_at(mesh: Mesh, triangle: int, point: complex) -> float:
    """Returns the height of the detail surface over a triangle, or of its plane if there is none."""
    if mesh.is_flat:
        return 0.0
    base = mesh.parent[triangle]
    polygon = mesh.polygon[base]
    if mesh.detail_start[polygon] == mesh.detail_stop[polygon]:
        return plane_height(mesh, base, point)
    return surface_height(mesh, detail_at(mesh, base, point), point)


@subkernel
def detail_at(mesh: Mesh, base: int, point: complex) -> int:
    """Returns the detail triangle over a point of a base triangle, or NONE if its polygon has none."""
    polygon, xy = mesh.polygon[base], mesh.detail_xy
    first, stop = mesh.detail_start[polygon], mesh.detail_stop[polygon]
    for detail in range(first, stop):
        if is_inside(xy[detail, 0], xy[detail, 1], xy[detail, 2], point):
            return detail
    # Imported detail has flaws, so the nearest triangle stands in where none covers the point.
    best, least = NONE, math.inf
    for detail in range(first, stop):
        distance = norm(nearest_in_triangle(xy[detail, 0], xy[detail, 1], xy[detail, 2], point) - point)
        if best == NONE or distance < least:
            best, least = detail, distance
    return best


@subkernel
def surface_height(mesh: Mesh, detail: int, point: complex) -> float:
    """Returns the height of a detail triangle at a point, or at its own point nearest to that."""
    xy, heights = mesh.detail_xy, mesh.detail_height
    a, b, c = xy[detail, 0], xy[detail, 1], xy[detail, 2]
    if not is_inside(a, b, c, point):
        point = nearest_in_triangle(a, b, c, point)
    return height_on((a, b, c), (heights[detail, 0], heights[detail, 1], heights[detail, 2]), point)


@subkernel
def gradient_of(mesh: Mesh, base: int, detail: int) -> complex:
    """Returns the slope of a detail triangle, as a vector that points uphill. With NONE, that of the base triangle."""
    if detail == NONE:
        xy, heights, first = mesh.xy, mesh.height, 3 * base
        side, other = xy[first + 1] - xy[first], xy[first + 2] - xy[first]
        rise, other_rise = heights[first + 1] - heights[first], heights[first + 2] - heights[first]
    else:
        fine, levels = mesh.detail_xy, mesh.detail_height
        side, other = fine[detail, 1] - fine[detail, 0], fine[detail, 2] - fine[detail, 0]
        rise, other_rise = levels[detail, 1] - levels[detail, 0], levels[detail, 2] - levels[detail, 0]
    whole = cross(side, other)
    return 1j * (scaled(side, other_rise / whole) - scaled(other, rise / whole)) if whole > 0 else 0j
