"""Making one vertex of several that were meant to be the same."""

from typing import Any

import numpy as np
import shapely

from navmesh.mesh.proximity import pairs_near
from navmesh.mesh.stitching import SeamTolerance
from navmesh.support.arrays import Floats, Ints


def weld(points: Floats, reach: SeamTolerance) -> Floats:
    """Gives points within reach one place in the ground plane. Their heights merge only if they are as near."""
    # Where heights do not count, the copies of a corner on all the floors are one, and need not be compared.
    places = points * (1, 1, 0) if reach.upward == np.inf else points
    ground = _merged(places, reach.sideways, reach.upward)[:, :2]
    return np.column_stack([ground, _merged(points, reach.sideways, reach.sideways)[:, 2]])


def _merged(points: Floats, sideways: float, upward: float) -> Floats:
    """Returns for each point the lowest of those that steps of at most these sizes lead to."""
    distinct, _, which = distinct_rows(points)
    spots: Any = shapely.points(distinct[:, :2])
    a, b = pairs_near(spots, distinct[:, 2:], spots, distinct[:, 2:], sideways, upward)
    in_reach = np.abs(distinct[a, 2] - distinct[b, 2]) <= upward
    return distinct[lowest_connected(len(distinct), a[in_reach], b[in_reach])[which]]


def distinct_rows(rows: Floats) -> tuple[Floats, Ints, Ints]:
    """Returns the distinct rows, where each first occurs, and which of them each row is. It beats np.unique."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    which = np.empty(len(rows), np.int64)
    which[order] = np.cumsum(is_new) - 1
    return rows[order[is_new]], order[is_new], which


def lowest_connected(count: int, a: Ints, b: Ints) -> Ints:
    """Returns for each of `count` items the lowest item that the pairs (a, b) connect it to."""
    roots = np.arange(count)
    while (apart := roots[a] != roots[b]).any():
        a, b = roots[a[apart]], roots[b[apart]]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots
