"""The costs of reaching every vertex from a few far-flung landmarks, which bound the cost between any two places.

If a is 90 from a landmark and b is 20 from it, a is at least 70 from b. Unlike the straight line, that knows about
walls, roads and links. The costs are measured on the ground without its obstacles, and with every link two-way. Ways
only get dearer from there, so the bounds are true whatever is carved, and however wide the walker is.
"""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, lerp
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.kernels.vectors import LANES
from navmesh.mesh.mesh import CONNECTION, Mesh
from navmesh.mesh.topology import contains, contains_exactly, middle_of
from navmesh.support.arrays import Floats, Ints, Records

LANDMARKS = LANES
LARGEST = 32000  # in a table of 16-bit distances. Capping them keeps their differences true bounds
_INWARD = 1e-3  # of the way to a triangle's middle


class Ground(NamedTuple):
    """A mesh without obstacles."""

    mesh: Mesh
    sources: Ints | None  # by slot: the pool's source that it is part of. None if it is the pool's own base


class Landmarks(Bundle):
    """A table and the ground that it was measured on. Its costs are in lengths on the cheapest ground."""

    distances: Ints = column(np.int16, LANDMARKS)  # by vertex, in steps of `unit`
    unit: float = scalar(float)
    number: int = scalar(int)  # no two tables have the same
    tolerance: float = scalar(float)  # the share by which they may fall short of the true costs
    rate: Floats = column(np.float64)  # by area
    # That it knows, by key, from source to source, with the toll for a length.
    links: Records = column(CONNECTION)

    ground: Mesh = part(Mesh)  # it has only `xy`, `twin`, `area`, and in `vertex` each corner's row
    is_base: bool = scalar(bool)  # the ground's slots are those of the pool's base
    # These three are empty if that holds for good.
    sources: Ints = column(np.int32)
    piece_of: Ints = column(np.int32)  # by source: one of its triangles
    # Where `locate` last ended. Threads may race to write, since any hint will do.
    hints: Ints = column(np.int32)


def number_vertices(mesh: Mesh) -> tuple[Ints, Ints]:
    """Give each live vertex a row. Returns the row of each corner, and one corner for each row."""
    is_first = (mesh.vertex == np.arange(len(mesh.vertex))) & mesh.alive.repeat(3)
    return (np.cumsum(is_first, dtype=np.int32) - 1)[mesh.vertex], np.flatnonzero(is_first)


def farthest_corners(xy: Floats, corners: Ints, islands: Ints, nearest: Floats | None) -> Ints:
    """Of each island's corners, the one farthest from its `nearest` landmark, or at first from the mesh's middle."""
    remoteness = np.abs(xy[corners] - xy[corners].mean()) if nearest is None else nearest
    most = np.zeros(islands.max() + 1)
    np.maximum.at(most, islands, remoteness)
    rows = np.flatnonzero(remoteness == most[islands])
    return corners[rows[np.unique(islands[rows], return_index=True)[1]]]


@hot_subkernel
def locate(mesh: Mesh, landmarks: Landmarks, triangle: int, point: complex) -> int:
    """The triangle of the landmarks' ground that holds a point of a live triangle, or NONE if rounding hides it."""
    if landmarks.is_base:
        return mesh.parent[triangle]
    return _walk_to(mesh, landmarks, triangle, point)


@subkernel
def _walk_to(mesh: Mesh, landmarks: Landmarks, triangle: int, point: complex) -> int:
    """A source is convex, so a straight walk from any piece of it stays on its floor."""
    ground, source = landmarks.ground, mesh.source[mesh.parent[triangle]]
    place = triangle & (len(landmarks.hints) - 1)
    here = landmarks.hints[place]
    if landmarks.sources[here] != source:
        here = landmarks.piece_of[source]
    if here == NONE or contains_exactly(ground, here, point):
        return here
    start, target = middle_of(ground, here), lerp(point, middle_of(mesh, triangle), _INWARD)
    for _ in range(len(ground.area)):
        if contains(ground, here, point):
            landmarks.hints[place] = here
            return here
        leaving = NONE
        for edge in range(3 * here, 3 * here + 3):
            a, b = ground.xy[edge], ground.xy[next_edge(edge)]
            if cross(target - start, a - start) <= 0 < cross(target - start, b - start):
                leaving = edge
        if leaving == NONE or ground.twin[leaving] == WALL:
            break
        here = triangle_of(ground.twin[leaving])
        if landmarks.sources[here] != source:
            break
    return NONE
