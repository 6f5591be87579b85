"""The sides of a point.

Walls and cost borders that pass through a point part the ground round it into sides, and it belongs to them all.
A search sets out from one triangle, which stands for one side only. Nearly every point has just one.
"""

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import contains, surface_of
from navmesh.query.filter import ANY_COST, Filter, cost_of
from navmesh.query.ray import step_over
from navmesh.query.scratch import Scratch
from navmesh.query.snap import is_among


@hot_subkernel
def list_sectors(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, among: int, past_walls: bool
) -> int:
    """Put a triangle of each side in the scratch's `sides`, `triangle` first, and return how many there are.

    Sides that are not joined to the first at the point count only with `past_walls`, and at the same height.
    """
    scratch.sectors.triangles[0] = triangle
    a, b, c = mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2]
    if _is_left_of(mesh, a, b, point) and _is_left_of(mesh, b, c, point) and _is_left_of(mesh, c, a, point):
        return 1
    return _add_other_sides(mesh, filter, scratch, triangle, point, among, past_walls)


@subkernel
def _add_other_sides(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, among: int, past_walls: bool
) -> int:
    scratch.sectors.stamp += 1
    count = 1
    if not _mark_side(mesh, filter, scratch, triangle, point):
        return count
    # Nothing in the topology leads through a wall, so ask the index.
    height, reach = height_at(mesh, triangle, point), complex(mesh.touch, mesh.touch)
    surface = surface_of(mesh, triangle)
    leaf = next_leaf(mesh, surface, NONE, point - reach, point + reach)
    while leaf != NONE:
        other = mesh.first_piece[leaf_triangle(leaf)]
        while other != NONE:
            if (
                scratch.sectors.seen[other] != scratch.sectors.stamp
                and contains(mesh, other, point)
                and is_among(mesh, filter, scratch, other, among)
            ):
                scratch.trail.size = 0
                is_beside = past_walls and abs(height_at(mesh, other, point) - height) <= mesh.touch
                if is_beside or step_over(mesh, filter, scratch, triangle, other, point, ANY_COST):
                    _mark_side(mesh, filter, scratch, other, point)
                    scratch.sectors.triangles[count] = other
                    count += 1
            other = mesh.next_piece[other]
        leaf = next_leaf(mesh, surface, leaf, point - reach, point + reach)
    return count


@subkernel
def lies_on(mesh: Mesh, edge: int, point: complex) -> bool:
    a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
    return not _is_left_of(mesh, a, b, point) and segment_distance(a, b, point) <= 2 * mesh.touch


@hot_subkernel
def _is_left_of(mesh: Mesh, a: complex, b: complex, point: complex) -> bool:
    """Whether the point is too far to the left of the line a→b to touch it."""
    return cross(b - a, point - a) > 2 * margin(mesh, b - a)


@subkernel
def margin(mesh: Mesh, direction: complex) -> float:
    """How large a cross product with `direction` can be for a point that touches its line."""
    return mesh.touch * (abs(direction.real) + abs(direction.imag))


@subkernel
def _mark_side(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex) -> bool:
    """Flood the triangle's side of the point. False if it goes all the way round, and so is the only one."""
    rate, is_bounded = cost_of(mesh, filter, triangle), False
    scratch.sectors.seen[triangle] = scratch.sectors.stamp
    scratch.visited.stack[0], size = triangle, 1
    while size > 0:
        size -= 1
        first = 3 * scratch.visited.stack[size]
        for edge in range(first, first + 3):
            if not lies_on(mesh, edge, point):
                continue
            twin = mesh.twin[edge]
            if twin == WALL or cost_of(mesh, filter, triangle_of(twin)) != rate:
                is_bounded = True
            elif scratch.sectors.seen[triangle_of(twin)] != scratch.sectors.stamp:
                scratch.sectors.seen[triangle_of(twin)] = scratch.sectors.stamp
                scratch.visited.stack[size] = triangle_of(twin)
                size += 1
    return is_bounded
