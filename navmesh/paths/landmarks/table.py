"""A table of landmarks' distances, and how a point of the live mesh is found in the mesh that it was measured on."""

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


class UncarvedMesh(NamedTuple):
    """A mesh without its obstacles, on which landmarks are measured."""

    mesh: Mesh
    sources: Ints | None  # by slot: the pool's source that it is part of. None if it is the pool's own base


class Landmarks(Bundle):
    """A table of distances from the landmarks, and the mesh that it was measured on.

    Its costs are in lengths on the cheapest ground.
    """

    distances: Ints = column(np.int16, LANDMARKS)  # by vertex, in steps of `unit`
    unit: float = scalar(float)
    number: int = scalar(int)  # no two tables have the same
    tolerance: float = scalar(float)  # the share by which they may fall short of the true costs
    rate: Floats = column(np.float64)  # by area
    # That it knows, by key, from source to source, with the toll for a length.
    links: Records = column(CONNECTION)

    uncarved: Mesh = part(Mesh)  # it has only `xy`, `twin`, `area`, and in `vertex` each corner's row
    is_base: bool = scalar(bool)  # the ground's slots are those of the pool's base
    # These three are empty if that holds for good.
    sources: Ints = column(np.int32)
    piece_of: Ints = column(np.int32)  # by source: one of its triangles
    # Where `locate` last ended. Threads may race to write, since any hint will do.
    hints: Ints = column(np.int32)


def number_vertices(mesh: Mesh) -> tuple[Ints, Ints]:
    """Numbers the live vertices. Returns the number of each corner's vertex, and one corner for each number."""
    is_first = (mesh.vertex == np.arange(len(mesh.vertex))) & mesh.alive.repeat(3)
    return (np.cumsum(is_first, dtype=np.int32) - 1)[mesh.vertex], np.flatnonzero(is_first)


def farthest_corners(xy: Floats, corners: Ints, islands: Ints, nearest: Floats | None) -> Ints:
    """Returns each island's next landmark, which is the corner farthest from its `nearest` landmark so far.

    The first is the corner farthest from the mesh's middle.
    """
    remoteness = np.abs(xy[corners] - xy[corners].mean()) if nearest is None else nearest
    most = np.zeros(islands.max() + 1)
    np.maximum.at(most, islands, remoteness)
    rows = np.flatnonzero(remoteness == most[islands])
    return corners[rows[np.unique(islands[rows], return_index=True)[1]]]


@hot_subkernel
def locate(mesh: Mesh, landmarks: Landmarks, triangle: int, point: complex) -> int:
    """Returns the triangle of the landmarks' mesh that holds a point of a live one, or NONE if rounding hides it."""
    if landmarks.is_base:
        return mesh.parent[triangle]
    return _walk_to(mesh, landmarks, triangle, point)


@subkernel
def _walk_to(mesh: Mesh, landmarks: Landmarks, triangle: int, point: complex) -> int:
    """Does what `locate` does, by a straight walk from another piece of the same source triangle.

    A source is convex, so that walk stays on its floor.
    """
    uncarved, source = landmarks.uncarved, mesh.source[mesh.parent[triangle]]
    place = triangle & (len(landmarks.hints) - 1)
    here = landmarks.hints[place]
    if landmarks.sources[here] != source:
        here = landmarks.piece_of[source]
    if here == NONE or contains_exactly(uncarved, here, point):
        return here
    start, target = middle_of(uncarved, here), lerp(point, middle_of(mesh, triangle), _INWARD)
    for _ in range(len(uncarved.area)):
        if contains(uncarved, here, point):
            landmarks.hints[place] = here
            return here
        leaving = NONE
        for edge in range(3 * here, 3 * here + 3):
            a, b = uncarved.xy[edge], uncarved.xy[next_edge(edge)]
            if cross(target - start, a - start) <= 0 < cross(target - start, b - start):
                leaving = edge
        if leaving == NONE or uncarved.twin[leaving] == WALL:
            break
        here = triangle_of(uncarved.twin[leaving])
        if landmarks.sources[here] != source:
            break
    return NONE
