"""Making one vertex of several that were meant to be the same."""

from typing import Any

import numpy as np
import shapely

from navmesh.mesh.proximity import pairs_near
from navmesh.mesh.stitching import SeamTolerance
from navmesh.support.arrays import Floats, Ints


def weld(points: Floats, reach: SeamTolerance) -> Floats:
    """Points within reach get one place in the ground plane. Their heights merge only if as near as that."""
    distinct, _, which = distinct_rows(points)
    spots: Any = shapely.points(distinct[:, :2])
    levels = distinct[:, 2:]
    a, b = pairs_near(spots, levels, spots, levels, reach.sideways, max(reach.upward, reach.sideways))
    rise = np.abs(distinct[a, 2] - distinct[b, 2])
    in_reach, level = rise <= reach.upward, rise <= reach.sideways
    ground = distinct[lowest_connected(len(distinct), a[in_reach], b[in_reach]), :2]
    heights = distinct[lowest_connected(len(distinct), a[level], b[level]), 2]
    return np.column_stack([ground, heights])[which]


def distinct_rows(rows: Floats) -> tuple[Floats, Ints, Ints]:
    """The distinct rows, where each first occurs, and which of them each row is. Quicker than np.unique."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    which = np.empty(len(rows), np.int64)
    which[order] = np.cumsum(is_new) - 1
    return rows[order[is_new]], order[is_new], which


def lowest_connected(count: int, a: Ints, b: Ints) -> Ints:
    """For each of `count` items, the lowest item that the pairs (a, b) connect it to."""
    roots = np.arange(count)
    while (apart := roots[a] != roots[b]).any():
        a, b = roots[a[apart]], roots[b[apart]]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots
