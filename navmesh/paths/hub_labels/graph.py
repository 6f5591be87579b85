"""The corners that a shortest path can turn at, and the straight lines between them that it can follow."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL
from navmesh.geometry.plane import cross, dot, norm
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.visibility import LEEWAY, Visibility, look_round
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints

# A corner's rays: its place, the unit directions of its two walls, and the direction midway between the walls.
# The last is zero where bearings cannot tell the corner's sides apart: at a thin wall, or amid a spiral.
PLACE, _FIRST_WALL, _LAST_WALL, INWARD = range(4)


class Corners(Bundle):
    """The wall vertices that stick out into the ground."""

    of_mesh_corner: Ints = column(np.int32)  # NONE for any other vertex
    triangle: Ints = column(np.int32)
    rays: Floats = column(np.complex128, 4)


class Graph(Bundle):
    """Corner c's edges are those from first_edge[c] to first_edge[c + 1]."""

    first_edge: Ints = column(np.int64)
    target: Ints = column(np.int32)
    length: Floats = column(np.float64)
    done: int = scalar(int)


def find_corners(base: Mesh) -> Corners:
    """Returns the wall vertices of an unedited mesh that a shortest path can turn at."""
    xy = base.xy.reshape(-1, 3)
    ahead, behind = (np.roll(xy, -1, 1) - xy).ravel(), (np.roll(xy, 1, 1) - xy).ravel()
    angle = np.bincount(base.vertex, np.abs(np.angle(behind * ahead.conj())), len(ahead))
    # A fan begins at the corner whose own edge is a wall, and ends at the one whose previous edge is.
    first = np.flatnonzero(base.twin == WALL)
    last = np.flatnonzero(np.roll(base.twin.reshape(-1, 3), 1, 1).ravel() == WALL)
    last = last[np.argsort(base.vertex[last])]
    a, b, angle = ahead[first], behind[last], angle[first]
    # A sum of angles is too rough to tell a straight wall from one that barely bends.
    sticks_out = (angle > 1.5 * math.pi) | ((angle > math.pi / 2) & (a.real * b.imag < a.imag * b.real))
    b = np.where(angle > 2 * math.pi, a, b)  # at the middle of a spiral, a path may turn from any side
    numbers = np.full(len(ahead), NONE)
    numbers[first[sticks_out]] = np.arange(np.count_nonzero(sticks_out))
    a, b = a / np.abs(a), b / np.abs(b)
    inward = np.where(angle < 2 * math.pi - 100 * LEEWAY, -a * np.exp(0.5j * angle), 0)
    rays = np.column_stack([base.xy[first], a, b, inward])
    return Corners(
        of_mesh_corner=numbers[base.vertex], triangle=first[sticks_out] // 3, rays=rays[sticks_out]
    )


class GraphBuilder:
    """Joins corners a few at a time, so that the caller can show progress."""

    def __init__(self, base: Mesh, corners: Corners) -> None:
        self.graph = Graph(first_edge=np.zeros(len(corners.triangle) + 1))
        self._base, self._corners, self._scratch, self._sight = base, corners, Scratch(), Visibility()
        self._scratch.fit(base)
        self._sight.fit(base)

    def join_up_to(self, stop: int) -> None:
        """Lists the edges of the corners before `stop`."""
        graph, count = self.graph, len(self._corners.triangle)
        while graph.done < stop:
            if len(graph.target) < graph.first_edge[graph.done] + count:
                graph.resize(2 * (len(graph.target) + count), "target", "length")
            _join(self._base, EVERYWHERE, self._scratch, self._sight, self._corners, graph, stop)


@subkernel
def is_tangent(corners: Corners, corner: int, ray: complex) -> bool:
    """Returns whether a line through the corner keeps both its walls on one side, as a taut path does."""
    first, second = (
        cross(ray, corners.rays[corner, _FIRST_WALL]),
        cross(ray, corners.rays[corner, _LAST_WALL]),
    )
    leeway = LEEWAY * (abs(ray.real) + abs(ray.imag))
    return (first >= -leeway and second >= -leeway) or (first <= leeway and second <= leeway)


@subkernel
def bearing(corners: Corners, corner: int, ray: complex) -> float:
    """Returns a number that rises with a ray's angle, counter-clockwise from the corner's inside.

    A half turn adds 2.
    """
    along, aside = dot(corners.rays[corner, INWARD], ray), cross(corners.rays[corner, INWARD], ray)
    if along == 0 and aside == 0:
        return 0.0
    share = along / (abs(along) + abs(aside))
    return 1 - share if aside >= 0 else 3 + share


@kernel
def _join(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    corners: Corners,
    graph: Graph,
    stop: int,
) -> None:
    """Lists the edges of each corner before `stop`, as long as there is surely room."""
    while graph.done < stop and graph.first_edge[graph.done] + len(corners.triangle) <= len(graph.target):
        corner, edge = graph.done, graph.first_edge[graph.done]
        eye = corners.rays[corner, PLACE]
        look_round(mesh, filter, scratch, visibility, corners.triangle[corner], eye, True)
        for place in range(visibility.corner_count):
            other = corners.of_mesh_corner[visibility.corners[place]]
            ray = mesh.xy[visibility.corners[place]] - eye
            if (
                other != NONE
                and ray != 0
                and is_tangent(corners, corner, ray)
                and is_tangent(corners, other, ray)
            ):
                graph.target[edge], graph.length[edge] = other, norm(ray)
                edge += 1
        graph.done += 1
        graph.first_edge[graph.done] = edge
