"""Triangulating what a set of outlines divides the plane into."""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import WALL
from navmesh.geometry.triangulate import triangulate
from navmesh.mesh.index import hilbert_order
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.welding import lowest_connected
from navmesh.support.arrays import Bools, Floats, Ints


class Regions(NamedTuple):
    """Triangles over all the outlines. Those of one region join without crossing an outline."""

    corners: Floats  # (n, 3, 2)
    twins: Ints  # (3 * n,)
    on_outline: Bools  # (3 * n,)
    region: Ints  # (n,)
    inner_points: Floats  # (regions, 2), each well inside its region


def divide(segments: Floats) -> Regions:
    """Triangulate (n, 2, 2) segments, which meet only at their ends."""
    least, most = segments.min(axis=(0, 1)), segments.max(axis=(0, 1))
    low, high = least - (most - least).max(), most + (most - least).max()
    # A wide frame makes the outside one fat region, not many slivers whose side is in doubt.
    frame = [low, (high[0], low[1]), high, (low[0], high[1])]
    packed, index = np.unique(
        np.vstack([segments.reshape(-1, 2), frame]).view(np.complex128), return_inverse=True
    )
    points, ends = packed.view(np.float64).reshape(-1, 2), index.ravel()[:-4].reshape(-1, 2).astype(np.int64)
    triangles = triangulate(points, ends).astype(np.int64)
    # A fixed first corner and order keep neighbours together in memory, whichever triangulator ran.
    triangles = np.take_along_axis(triangles, (triangles.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    triangles = triangles[np.lexsort(triangles.T)]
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
    return Regions(corners, twins, on_outline, region, corners[fattest].mean(axis=1))


def flat_surface(regions: Regions, walkable: Bools, areas: Ints) -> TileData:
    """The surface of the walkable regions. Both arrays are by region."""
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
    sides = np.roll(corners, -1, axis=1) - corners
    twice_area = sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]
    return twice_area / np.linalg.norm(sides, axis=2).max(axis=1)
