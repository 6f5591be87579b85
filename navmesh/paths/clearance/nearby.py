"""Lists the triangles and walls near a segment, on its own floor."""

import numpy as np

from navmesh.geometry.halfedges import WALL, next_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, nearest_on_segment, norm, scaled, segment_distance
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Ints


class Nearby(Bundle):
    """The triangles and walls that have been listed since `forget`."""

    stamp: int = scalar(int)
    seen: Ints = column(np.int64)
    triangles: Ints = column(np.int32)
    count: int = scalar(int)
    walls: Ints = column(np.int32)
    wall_count: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        if len(self.seen) < len(mesh.alive):
            self.seen = np.zeros(len(mesh.alive), np.int64)
            self.triangles = np.empty(len(mesh.alive), np.int32)
            self.walls = np.empty(len(mesh.twin), np.int32)


@subkernel
def forget(nearby: Nearby) -> None:
    nearby.stamp += 1
    nearby.count = nearby.wall_count = 0


@hot_subkernel
def include(nearby: Nearby, triangle: int) -> None:
    """Lists a triangle, unless it is listed."""
    if nearby.seen[triangle] != nearby.stamp:
        nearby.seen[triangle] = nearby.stamp
        nearby.triangles[nearby.count] = triangle
        nearby.count += 1


@subkernel
def spread(mesh: Mesh, nearby: Nearby, start: complex, end: complex, reach: float, outward: bool) -> None:
    """Lists all within `reach` of a segment, and a few beyond, by a flood from the triangles that are listed already.

    With `outward` it only moves away from the segment. That finds all that is in sight of it, and cannot wind up a ramp
    to the floor above.
    """
    length = norm(end - start)
    turn = scaled(end - start, 1 / length).conjugate() if length > 0 else 1 + 0j
    done = 0
    while done < nearby.count:
        first = 3 * nearby.triangles[done]
        done += 1
        for edge in range(first, first + 3):
            twin = mesh.twin[edge]
            if twin != WALL and nearby.seen[triangle_of(twin)] == nearby.stamp:
                continue
            a, b = (mesh.xy[edge] - start) * turn, (mesh.xy[next_edge(edge)] - start) * turn
            if not _is_near(a, b, length, reach, 4 * mesh.touch if outward else reach):
                continue
            if twin == WALL:
                nearby.walls[nearby.wall_count] = edge
                nearby.wall_count += 1
            else:
                include(nearby, triangle_of(twin))


@subkernel
def look_around(mesh: Mesh, nearby: Nearby, triangle: int, point: complex, reach: float) -> None:
    """Lists what is near a point in `triangle`."""
    forget(nearby)
    include(nearby, triangle)
    spread(mesh, nearby, point, point, reach, True)


@subkernel
def wall_distance(mesh: Mesh, edge: int, point: complex) -> float:
    return segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], point)


@subkernel
def is_clear(mesh: Mesh, nearby: Nearby, point: complex, distance: float) -> bool:
    """Returns whether the listed walls are all about `distance` from the point, or farther."""
    index = 0
    while index < nearby.wall_count and not is_within(mesh, nearby.walls[index], point, distance):
        index += 1
    return index == nearby.wall_count


@subkernel
def is_within(mesh: Mesh, edge: int, point: complex, distance: float) -> bool:
    """Returns whether an edge is clearly nearer than `distance` to a point."""
    away = point - nearest_on_segment(mesh.xy[edge], mesh.xy[next_edge(edge)], point)
    distance -= 4 * mesh.touch
    return dot(away, away) < distance * abs(distance)


@subkernel
def has_room(mesh: Mesh, nearby: Nearby, triangle: int, point: complex, radius: float) -> bool:
    """Returns whether a point in `triangle` is at least the radius from every wall."""
    look_around(mesh, nearby, triangle, point, radius)
    return is_clear(mesh, nearby, point, radius)


@hot_subkernel
def _is_near(a: complex, b: complex, length: float, reach: float, behind: float) -> bool:
    """Returns whether the x axis from 0 to `length` may be within `reach` of a→b, and at most `behind` to its right."""
    if (
        ((a.imag > reach) & (b.imag > reach))
        | ((a.imag < -reach) & (b.imag < -reach))
        | ((a.real < -reach) & (b.real < -reach))
        | ((a.real > length + reach) & (b.real > length + reach))
    ):
        return False
    along = b - a
    from_a = cross(along, complex(clamp(a.real, 0.0, length), 0.0) - a)
    from_b = cross(along, complex(clamp(b.real, 0.0, length), 0.0) - a)
    low, high = (from_a, from_b) if from_a < from_b else (from_b, from_a)
    if low > 0:
        return low * low <= reach * reach * dot(along, along)
    return high >= 0 or high * high <= behind * behind * dot(along, along)
