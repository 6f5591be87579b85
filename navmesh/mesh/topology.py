"""Steps between triangles, and what a triangle contains."""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge
from navmesh.geometry.plane import cross, dot, lesser, nearest_on_segment, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.layout import surface_of_base, to_world
from navmesh.mesh.mesh import Mesh


@hot_subkernel
def is_base(mesh: Mesh, triangle: int) -> bool:
    """Returns whether a triangle is a base triangle, and not a piece that carving made."""
    return mesh.parent[triangle] == triangle


@subkernel
def surface_of(mesh: Mesh, triangle: int) -> int:
    return surface_of_base(mesh.layout, mesh.parent[triangle])


@subkernel
def place_in_world(mesh: Mesh, triangle: int, point: complex, height: float) -> tuple[complex, float]:
    """Returns where a point in the coordinates of a triangle's surface is now."""
    return to_world(mesh.layout, surface_of(mesh, triangle), point, height)


@hot_subkernel
def edge_toward(mesh: Mesh, triangle: int, neighbour: int) -> int:
    """Returns the half-edge of `triangle` that it shares with `neighbour`, or NONE."""
    for edge in range(3 * triangle, 3 * triangle + 3):
        if 0 <= mesh.twin[edge] - 3 * neighbour < 3:
            return edge
    return NONE


@hot_subkernel
def middle_of(mesh: Mesh, triangle: int) -> complex:
    return scaled(mesh.xy[3 * triangle] + mesh.xy[3 * triangle + 1] + mesh.xy[3 * triangle + 2], 1 / 3)


@subkernel
def is_beyond(a: complex, b: complex, point: complex, touch: float) -> bool:
    """Returns whether `point` is more than `touch` to the right of the line a→b."""
    side = cross(b - a, point - a)
    return (side < 0) & (side * side > touch * touch * dot(b - a, b - a))


@hot_subkernel
def is_inside(a: complex, b: complex, c: complex, point: complex) -> bool:
    """Returns whether `point` is in a counter-clockwise triangle or on its border, with no tolerance."""
    return lesser(lesser(cross(b - a, point - a), cross(c - b, point - b)), cross(a - c, point - c)) >= 0


@hot_subkernel
def contains_exactly(mesh: Mesh, triangle: int, point: complex) -> bool:
    """Returns whether `point` is in the triangle or on its border, with no tolerance."""
    return is_inside(mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2], point)


@subkernel
def nearest_in_triangle(a: complex, b: complex, c: complex, point: complex) -> complex:
    """Returns the point of a counter-clockwise triangle nearest to `point`, which is itself if it is inside."""
    best, best_distance = point, np.inf
    for _ in range(3):
        if cross(b - a, point - a) < 0:
            candidate = nearest_on_segment(a, b, point)
            if norm(candidate - point) < best_distance:
                best, best_distance = candidate, norm(candidate - point)
        a, b, c = b, c, a
    return best


@subkernel
def clamped_into(mesh: Mesh, triangle: int, point: complex) -> complex:
    first = 3 * triangle
    return nearest_in_triangle(mesh.xy[first], mesh.xy[first + 1], mesh.xy[first + 2], point)


@subkernel
def contains(mesh: Mesh, triangle: int, point: complex) -> bool:
    """Returns whether `point` is in the triangle or touches it."""
    if contains_exactly(mesh, triangle, point):
        return True
    a, b, c = mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2]
    touch = mesh.touch
    if is_beyond(a, b, point, touch) | is_beyond(b, c, point, touch) | is_beyond(c, a, point, touch):
        return False
    # The three bands also overlap far past a sharp tip.
    return norm(nearest_in_triangle(a, b, c, point) - point) <= touch


@subkernel
def label_fan(mesh: Mesh, corner: int) -> None:
    """Gives all the corners round one vertex the same id, and says whether it is on a wall."""
    first = corner
    while mesh.twin[first] != WALL:
        first = next_edge(mesh.twin[first])
        if first == corner:
            break
    on_wall = mesh.twin[first] == WALL
    corner = first
    while corner != WALL:
        mesh.vertex[corner] = first
        mesh.on_wall[corner] = on_wall
        corner = mesh.twin[previous_edge(corner)]
        if corner == first:
            break
