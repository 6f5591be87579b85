"""The sectors round a point.

Walls and cost borders that pass through a point part the ground round it into sectors, and it belongs to them all.
A search sets out from one triangle, which stands for one sector only. Nearly every point has just one.
"""

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.cells import first_piece_near, next_piece_near
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains, surface_of
from navmesh.query.filters import Filter, across, cost_of
from navmesh.query.scratch import Scratch
from navmesh.query.snap import is_among


@hot_subkernel
def list_sectors(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, among: int, past_walls: bool
) -> int:
    """Lists a triangle of each sector in `scratch.sectors`, `triangle` first, and returns how many there are.

    Sectors that are not joined to the first at the point count only with `past_walls`, and at the same height.
    """
    scratch.sectors.triangles[0] = triangle
    a, b, c = mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2]
    if _is_left_of(mesh, a, b, point) and _is_left_of(mesh, b, c, point) and _is_left_of(mesh, c, a, point):
        return 1
    return _add_other_sectors(mesh, filter, scratch, triangle, point, among, past_walls)


@subkernel
def _add_other_sectors(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, among: int, past_walls: bool
) -> int:
    """Does what `list_sectors` does, for a point that touches an edge of its triangle."""
    scratch.sectors.stamp += 1
    count, meets_wall = _add_joined(mesh, filter, scratch, triangle, point, among, 0)
    if not (meets_wall and past_walls):
        return count
    # Nothing in the topology leads through a wall, so ask the index.
    height, reach = height_at(mesh, triangle, point), complex(mesh.touch, mesh.touch)
    surface = surface_of(mesh, triangle)
    leaf = next_leaf(mesh, surface, NONE, point - reach, point + reach)
    while leaf != NONE:
        other = first_piece_near(mesh, leaf_triangle(leaf), point - reach, point + reach)
        while other != NONE:
            if (
                scratch.sectors.seen[other] != scratch.sectors.stamp
                and contains(mesh, other, point)
                and is_among(mesh, filter, scratch, other, among)
                and abs(height_at(mesh, other, point) - height) <= mesh.touch
            ):
                count = _add_joined(mesh, filter, scratch, other, point, among, count)[0]
            other = next_piece_near(mesh, other, point - reach, point + reach)
        leaf = next_leaf(mesh, surface, leaf, point - reach, point + reach)
    return count


@subkernel
def lies_on(mesh: Mesh, edge: int, point: complex) -> bool:
    """Returns whether a point of a half-edge's triangle touches that half-edge."""
    a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
    return not _is_left_of(mesh, a, b, point) and segment_distance(a, b, point) <= 2 * mesh.touch


@hot_subkernel
def _is_left_of(mesh: Mesh, a: complex, b: complex, point: complex) -> bool:
    """Returns whether the point is too far to the left of the line a→b to touch it."""
    return cross(b - a, point - a) > 2 * margin(mesh, b - a)


@subkernel
def margin(mesh: Mesh, direction: complex) -> float:
    """Returns how large a cross product with `direction` can be for a point that touches its line."""
    return mesh.touch * (abs(direction.real) + abs(direction.imag))


@subkernel
def _add_joined(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, among: int, count: int
) -> tuple[int, bool]:
    """Lists, after `count` sectors, the triangle's own and those that one can walk to at the point.

    Returns the new count, and whether a wall or ground that does not count passes through the point.
    """
    sectors, stack, meets_wall = scratch.sectors, scratch.visited.stack, False
    sectors.triangles[count], tried, found = triangle, count, count + 1
    while tried < found:
        triangle, tried = sectors.triangles[tried], tried + 1
        if sectors.seen[triangle] == sectors.stamp:
            continue
        sectors.triangles[count], count = triangle, count + 1
        sectors.seen[triangle], stack[0], size = sectors.stamp, triangle, 1
        while size > 0:
            size -= 1
            for edge in range(3 * stack[size], 3 * stack[size] + 3):
                if not lies_on(mesh, edge, point):
                    continue
                there = triangle_of(mesh.twin[edge])
                if mesh.twin[edge] == WALL:
                    meets_wall = True
                elif sectors.seen[there] == sectors.stamp:
                    continue
                elif cost_of(mesh, filter, there) == cost_of(mesh, filter, triangle):
                    sectors.seen[there], stack[size], size = sectors.stamp, there, size + 1
                elif is_among(mesh, filter, scratch, there, among):
                    sectors.triangles[found], found = there, found + 1
                else:
                    meets_wall = True
    return count, meets_wall


@subkernel
def rate_between(mesh: Mesh, filter: Filter, triangle: int, first: complex, last: complex) -> float:
    """Returns the cost of the ground between two points of a triangle. Along an edge, the cheaper side counts."""
    rate = cost_of(mesh, filter, triangle)
    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = across(mesh, filter, edge, rate)
        if twin != WALL and lies_on(mesh, edge, first) and lies_on(mesh, edge, last):
            rate = cost_of(mesh, filter, triangle_of(twin))
    return rate
