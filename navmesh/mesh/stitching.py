"""Joining the open edges of faces that meet without knowing it: unwelded borders, T-junctions and steps."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import Faces, cross, first_corners, next_corners, places_in_runs
from navmesh.mesh.proximity import pairs_near
from navmesh.support.arrays import Bools, Floats, Ints


class SeamTolerance(NamedTuple):
    """How near two edges must be to join."""

    sideways: float  # seen from above
    upward: float  # in height, at both ends of what they share
    at_best: float = math.inf  # in height, at the nearer of those ends


def stitch(faces: Faces, reach: SeamTolerance, candidates: Bools | None = None) -> tuple[Faces, Ints]:
    """Joins walls that face each other, cutting an edge where the one across it ends.

    Only edges marked in `candidates` take part. Ends that should meet must already be equal from above. Also gives, for
    each edge, the edge that it was before the cuts.
    """
    if candidates is None:
        candidates = np.ones(len(faces.twins), bool)
    faces = _pair_equal_edges(faces, candidates, reach)
    edges, points = _find_cuts(faces, np.flatnonzero(candidates & (faces.twins == WALL)), reach)
    faces, origins = _cut(faces, edges, points)
    return _pair_equal_edges(faces, candidates[origins], reach), origins


def ground_ids(points: Floats) -> Ints:
    """Returns a number for each point, which is equal where points are equal from above."""
    packed = np.ascontiguousarray(points[:, :2] + 0.0).view(np.complex128).ravel()
    return np.unique(packed, return_inverse=True)[1]


def _pair_equal_edges(faces: Faces, candidates: Bools, reach: SeamTolerance) -> Faces:
    """Makes twins of walls with the same ends from above. On stacked floors, the nearest in height win."""
    edges = np.flatnonzero(candidates & (faces.twins == WALL))
    tails, heads = faces.points[edges], faces.points[next_corners(faces.sizes)[edges]]
    tail_ids, head_ids = ground_ids(np.concatenate([tails, heads])).reshape(2, -1)
    keys = np.minimum(tail_ids, head_ids) * 2 * len(edges) + np.maximum(tail_ids, head_ids)
    forward, backward = np.flatnonzero(tail_ids < head_ids), np.flatnonzero(tail_ids > head_ids)
    levels = (tails[:, 2] + heads[:, 2]) / 2
    a, b = _near_in_group(keys[forward], levels[forward], keys[backward], levels[backward], reach.upward)
    a, b = forward[a], backward[b]
    least, most = np.sort(np.abs([tails[a, 2] - heads[b, 2], heads[a, 2] - tails[b, 2]]), axis=0)
    near = np.flatnonzero((most <= reach.upward) & (least <= reach.at_best))
    order = near[np.argsort(most[near], kind="stable")]
    a, b = edges[a[order]], edges[b[order]]

    twins = faces.twins.copy()
    uncontested = (np.bincount(a)[a] == 1) & (np.bincount(b)[b] == 1)
    twins[a[uncontested]], twins[b[uncontested]] = b[uncontested], a[uncontested]
    for one, other in zip(a[~uncontested].tolist(), b[~uncontested].tolist(), strict=True):
        if twins[one] == twins[other] == WALL:
            twins[one], twins[other] = other, one
    return faces._replace(twins=twins)


def _near_in_group(
    keys: Ints, levels: Floats, other_keys: Ints, other_levels: Floats, reach: float
) -> tuple[Ints, Ints]:
    """Returns all pairs (i, j) with equal keys, and levels within `reach`."""
    # Complex numbers sort by their real part, then their imaginary part.
    packed = other_keys + 1j * other_levels
    order = np.argsort(packed)
    slack = reach + 4 * np.spacing(np.abs(levels) + reach)
    low = np.searchsorted(packed[order], keys + 1j * (levels - slack), side="left")
    counts = np.searchsorted(packed[order], keys + 1j * (levels + slack), side="right") - low
    return np.repeat(np.arange(len(keys)), counts), order[np.repeat(low, counts) + places_in_runs(counts)]


def _find_cuts(faces: Faces, edges: Ints, reach: SeamTolerance) -> tuple[Ints, Floats]:
    """Finds where one of `edges` ends alongside another. Returns that other edge, and the point on it."""
    tails, heads = faces.points[edges], faces.points[next_corners(faces.sizes)[edges]]
    ends: Any = shapely.points(np.concatenate([tails, heads])[:, :2])
    lines = shapely.linestrings(np.stack([tails, heads], axis=1)[..., :2])
    levels = np.column_stack([tails[:, 2], heads[:, 2]])
    a, near_end = pairs_near(lines, levels, ends, np.tile(levels, (2, 1)), reach.sideways, reach.upward)
    b = np.tile(np.arange(len(edges)), 2)[near_end]
    rows, points = _cuts_in_pairs(tails[a], heads[a], tails[b], heads[b], reach)
    return edges[a[rows]], points


def _cuts_in_pairs(p: Floats, q: Floats, r: Floats, s: Floats, reach: SeamTolerance) -> tuple[Ints, Floats]:
    """Returns the rows where edge rs runs back along edge pq and ends inside it, and those ends at pq's height."""
    along = q - p
    squared = np.maximum((along[:, :2] ** 2).sum(axis=1), np.finfo(float).tiny)
    at_r, at_s = (((end - p) * along)[:, :2].sum(axis=1) / squared for end in (r, s))
    enter, leave = np.maximum(at_s, 0), np.minimum(at_r, 1)
    rows = np.flatnonzero((leave - enter) * np.sqrt(squared) > reach.sideways)
    for share in (enter, leave):
        mine = p[rows] + share[rows, None] * along[rows]
        theirs = s[rows] + ((share - at_s)[rows] / (at_r - at_s)[rows])[:, None] * (r - s)[rows]
        beside = abs(cross(along[rows], theirs - mine)) <= reach.sideways * np.sqrt(squared[rows])
        rows = rows[beside & (abs(theirs - mine)[:, 2] <= reach.upward)]

    shares, points = np.concatenate([at_r[rows], at_s[rows]]), np.concatenate([r[rows], s[rows]])
    rows = np.tile(rows, 2)
    heights = p[rows, 2] + shares * along[rows, 2]
    points[:, 2] = np.where(abs(points[:, 2] - heights) <= reach.sideways, points[:, 2], heights)
    is_end = (points[:, :2] == p[rows, :2]).all(axis=1) | (points[:, :2] == q[rows, :2]).all(axis=1)
    inside = (shares > 0) & (shares < 1) & ~is_end
    return rows[inside], points[inside]


def _cut(faces: Faces, edges: Ints, points: Floats) -> tuple[Faces, Ints]:
    """Adds each point as a corner on its edge, a wall. Also gives the old edge that each edge came from."""
    _, distinct = np.unique(edges + 1j * ground_ids(points), return_index=True)
    count = len(faces.points)
    origins = np.concatenate([np.arange(count), edges[distinct]])
    points = np.concatenate([faces.points, points[distinct]])
    order = np.lexsort((((points - faces.points[origins])[:, :2] ** 2).sum(axis=1), origins))
    moved_to = np.append(first_corners(np.bincount(origins, minlength=count)), WALL)
    sizes = np.bincount(faces.owners()[origins], minlength=len(faces.sizes))
    return Faces(points[order], sizes, moved_to[faces.twins[origins[order]]], faces.areas), origins[order]
