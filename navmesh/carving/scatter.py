"""The outline of many points that are each grown to the same convex shape, such as a lidar scan's.

Joining so many polygons is slow, and carving joins them anyway. It is enough to tell it which segments to skip.
"""

import numpy as np
import shapely

from navmesh.geometry.plane import as_rows, dot
from navmesh.kernels import kernel
from navmesh.mesh.box_tree import hilbert_order
from navmesh.support.arrays import Complexes, Flags, Floats, Int64s


def outline_points(points: Floats, ring: Floats, merge: float) -> tuple[Floats, int]:
    """The segments of a ring about 0, put round each complex point; and how many come before those that are hidden."""
    points = points[hilbert_order(as_rows(points))]
    start, along = ring[:, 0], ring[:, 1] - ring[:, 0]
    inradius = (abs((start.conj() * along).imag) / abs(along)).min() - 16 * merge
    marks = np.asarray(shapely.points(as_rows(points)))
    own, other = shapely.STRtree(marks).query(marks, "dwithin", 2 * inradius).astype(np.int64)
    is_hidden = np.zeros(len(points) * len(ring), bool)
    _hide(points, own, other, ring.ravel(), inradius, is_hidden)
    segments = (points[:, None, None] + ring).reshape(-1, 2)
    return np.concatenate([segments[~is_hidden], segments[is_hidden]]), int((~is_hidden).sum())


@kernel
def _hide(
    points: Complexes, own: Int64s, other: Int64s, ends: Complexes, inradius: float, is_hidden: Flags
) -> None:
    count = len(ends) // 2
    for pair in range(len(own)):
        offset = points[own[pair]] - points[other[pair]]
        for index in range(count):
            a, b = ends[2 * index] + offset, ends[2 * index + 1] + offset
            is_hidden[own[pair] * count + index] |= (dot(a, a) < inradius**2) & (dot(b, b) < inradius**2)
