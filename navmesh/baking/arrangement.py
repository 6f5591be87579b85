"""Triangulates an *arrangement*: the regions that a set of outlines divides the plane into.

A builder decides what each region is by testing one point inside it, and `flat_tile` keeps the walkable ones.
"""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.bounds import Bounds
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.triangulate import triangulate
from navmesh.mesh.index import hilbert_order
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.welding import lowest_connected
from navmesh.support.arrays import Bools, Floats, Ints


class Arrangement(NamedTuple):
    """Triangles over all the outlines. Those of one region join without crossing an outline."""

    corners: Floats  # (n, 3, 2)
    twins: Ints  # (3 * n,)
    on_outline: Bools  # (3 * n,)
    region: Ints  # (n,)
    inner_points: Floats  # (regions, 2), each well inside its region


def triangulate_outlines(segments: Floats, steiner_points: Floats | None = None) -> Arrangement:
    """Triangulates (n, 2, 2) segments, which meet only at their ends, and any points that are on none of them."""
    least, most = segments.min(axis=(0, 1)), segments.max(axis=(0, 1))
    low, high = least - (most - least).max(), most + (most - least).max()
    # A wide frame makes the outside one fat region, not many slivers whose side is in doubt.
    frame = [low, (high[0], low[1]), high, (low[0], high[1])]
    loose = frame if steiner_points is None else np.vstack([frame, steiner_points])
    packed, index = np.unique(
        np.vstack([segments.reshape(-1, 2), loose]).view(np.complex128), return_inverse=True
    )
    points = packed.view(np.float64).reshape(-1, 2)
    ends = index.ravel()[: 2 * len(segments)].reshape(-1, 2).astype(np.int64)
    triangles = triangulate(points, ends).astype(np.int64)
    # This order keeps neighbours together in memory.
    triangles = triangles[hilbert_order(np.clip(points[triangles].mean(axis=1), least, most))]

    edges = _edge_keys(triangles.ravel(), np.roll(triangles, -1, axis=1).ravel(), len(points))
    order = np.argsort(edges)
    paired = np.flatnonzero(edges[order[1:]] == edges[order[:-1]])
    twins = np.full(len(edges), WALL)
    twins[order[paired]], twins[order[paired + 1]] = order[paired + 1], order[paired]
    on_outline = np.isin(edges, _edge_keys(ends[:, 0], ends[:, 1], len(points)))

    inner = np.flatnonzero(~on_outline & (twins > np.arange(len(twins))))
    lowest = lowest_connected(len(triangles), inner // 3, twins[inner] // 3)
    _, region = np.unique(lowest, return_inverse=True)
    corners = points[triangles]
    by_thickness = np.argsort(-_thickness(corners))
    fattest = by_thickness[np.unique(region[by_thickness], return_index=True)[1]]
    return Arrangement(corners, twins, on_outline, region, corners[fattest].mean(axis=1))


def triangulate_outlines_within(
    segments: Floats, bounds: Bounds | None, slack: float
) -> tuple[Arrangement, Bools]:
    """Triangulates segments that are cut at a box, and also tells which regions are inside the box.

    Ends within `slack` of a side go onto it. A crossing depends only on its segment, so boxes that touch agree on it.
    """
    if bounds is None:
        regions = triangulate_outlines(segments)
        return regions, np.ones(len(regions.inner_points), bool)
    least, most = segments.min(axis=(0, 1)), segments.max(axis=(0, 1))
    box = np.clip([bounds.low[:2], bounds.high[:2]], 2 * least - most, 2 * most - least)
    if (box[1] - box[0] <= 2 * slack).any():
        raise bounds.no_ground()
    segments = _clipped(_snapped(segments, box, slack), box, slack)
    points = np.concatenate([segments.reshape(-1, 2), box, np.column_stack([box[:, 0], box[::-1, 1]])])
    parts = [segments]
    for axis in (0, 1):
        for side in box[:, axis]:
            row = np.unique(points[points[:, axis] == side], axis=0)
            parts[0] = parts[0][(parts[0][..., axis] != side).any(axis=1)]
            parts.append(np.stack([row[:-1], row[1:]], axis=1))
    regions = triangulate_outlines(np.concatenate(parts))
    return regions, ((regions.inner_points > box[0]) & (regions.inner_points < box[1])).all(axis=1)


def _snapped(points: Floats, box: Floats, slack: float) -> Floats:
    """Returns the points, with those within `slack` of a side of the box moved onto it."""
    for side in box:
        points = np.where(np.abs(points - side) <= slack, side, points)
    return points


def _clipped(segments: Floats, box: Floats, slack: float) -> Floats:
    """Returns the parts of the segments that are in a box, by Liang and Barsky's method."""
    ordered = np.sort(np.ascontiguousarray(segments).view(np.complex128), axis=1).view(np.float64)
    starts, steps = ordered[:, 0], ordered[:, 1] - ordered[:, 0]
    with np.errstate(all="ignore"):
        fractions = np.sort((box[:, None] - starts) / steps, axis=0)
    is_between = (starts >= box[0]) & (starts <= box[1])
    enter = np.where(steps == 0, np.where(is_between, 0, 1), fractions[0]).max(axis=1, initial=0)
    leave = np.where(steps == 0, 1, fractions[1]).min(axis=1, initial=1)
    fractions = np.column_stack([enter, leave])[enter < leave, :, None]
    ordered, starts, steps = (each[enter < leave] for each in (ordered, starts, steps))
    cut = np.where(np.isin(fractions, (0, 1)), ordered, starts[:, None] + fractions * steps[:, None])
    cut = _snapped(cut, box, slack)
    return np.unique(cut[(cut[:, 0] != cut[:, 1]).any(axis=1)], axis=0)


def flat_tile(regions: Arrangement, walkable: Bools, areas: Ints) -> TileData:
    """Returns a tile of the walkable regions' triangles, at height 0. `walkable` and `areas` are by region."""
    kept = walkable[regions.region]
    new_edge = np.append(np.where(np.repeat(kept, 3), np.cumsum(np.repeat(kept, 3)) - 1, WALL), WALL)
    corners = np.zeros((kept.sum(), 3, 3))
    corners[..., :2] = regions.corners[kept]
    return TileData(
        corners=corners,
        twins=new_edge[regions.twins.reshape(-1, 3)[kept].ravel()].astype(np.int32),
        areas=areas[regions.region[kept]].astype(np.uint8),
        polygons=np.arange(len(corners), dtype=np.int32),
    )


def _edge_keys(a: Ints, b: Ints, point_count: int) -> Ints:
    return np.minimum(a, b) * point_count + np.maximum(a, b)


def _thickness(corners: Floats) -> Floats:
    """Returns the height of each triangle over its longest side."""
    sides = np.roll(corners, -1, axis=1) - corners
    twice_area = sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]
    return twice_area / np.linalg.norm(sides, axis=2).max(axis=1)
