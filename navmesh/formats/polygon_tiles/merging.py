"""Triangles merged into the convex polygons that Detour searches."""

from typing import NamedTuple

import numpy as np

from navmesh.formats.polygon_tiles.decoding import MOST_CORNERS
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import cross, next_corners
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Ints

COMFORTABLE_DETAIL = 225  # triangles in a polygon. Detour holds 255, and clipping adds some.


class Polygons(NamedTuple):
    rings: Ints  # (n, 6) the half-edges round each, counter-clockwise, then WALL
    of_triangle: Ints


def merge_triangles(tile: TileData) -> Polygons:
    """Merge across the longest edges first, while polygons stay strictly convex and small enough."""
    count, twins, points = len(tile.corners), tile.twins, tile.corners.reshape(-1, 3)
    following = next_corners(np.full(count, 3))
    preceding, sides = following[following], points[following] - points
    owners, sizes, is_rim = np.arange(count), np.full(count, 3), np.ones(3 * count, bool)

    edges = np.flatnonzero(twins > np.arange(3 * count))
    here, there = edges // 3, twins[edges] // 3
    details = np.maximum(
        np.bincount(tile.detail.polygons, minlength=tile.polygons.max() + 1)[tile.polygons], 1
    )
    is_smooth = (points[edges] == points[following[twins[edges]]]).all(axis=1)
    is_smooth &= (points[following[edges]] == points[twins[edges]]).all(axis=1)
    edges = edges[is_smooth & (tile.areas[here] == tile.areas[there])]
    # Among equal lengths a scrambled order keeps the number of rounds small.
    edges = edges[np.lexsort((edges * 2654435761 % 2**32, -np.hypot(*sides[edges, :2].T)))]

    while len(edges):
        across = twins[edges]
        kept, lost = owners[edges // 3], owners[across // 3]
        share_detail = tile.polygons[edges // 3] == tile.polygons[across // 3]
        together = details[kept] + details[lost] - share_detail * np.minimum(details[kept], details[lost])
        fits = (kept != lost) & (sizes[kept] + sizes[lost] - 2 <= MOST_CORNERS)
        fits &= share_detail | (together <= COMFORTABLE_DETAIL)
        for one, other in ((edges, across), (across, edges)):
            fits &= cross(sides[preceding[one]], sides[following[other]]) > 0
        edges, kept, lost, together = (each[fits] for each in (edges, kept, lost, together))
        # In each round, an edge goes if it is the first choice of both its polygons.
        ranks, choice = np.arange(len(edges)), np.full(count, len(edges))
        np.minimum.at(choice, np.concatenate([kept, lost]), np.tile(ranks, 2))
        goes = (choice[kept] == ranks) & (choice[lost] == ranks)
        for one, other in ((edges[goes], twins[edges[goes]]), (twins[edges[goes]], edges[goes])):
            before, after = preceding[one], following[other]
            following[before], preceding[after], is_rim[one] = after, before, False
        sizes[kept[goes]] += sizes[lost[goes]] - 2
        details[kept[goes]] = together[goes]
        renamed = np.arange(count)
        renamed[lost[goes]] = kept[goes]
        owners, edges = renamed[owners], edges[~goes]

    rim = np.flatnonzero(is_rim)
    roots, firsts = np.unique(owners[rim // 3], return_index=True)
    rings = [rim[firsts]]
    for _ in range(MOST_CORNERS - 1):
        rings.append(following[rings[-1]])
    is_corner = np.arange(MOST_CORNERS) < sizes[roots, None]
    return Polygons(np.where(is_corner, np.column_stack(rings), WALL), np.searchsorted(roots, owners))
