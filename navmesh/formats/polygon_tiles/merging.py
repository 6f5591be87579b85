"""Merges triangles into the convex polygons, of up to six corners, that Detour and Unity search."""

from typing import NamedTuple

import numpy as np

from navmesh.formats.polygon_tiles.decoding import MAX_CORNERS
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import cross, next_corners
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Ints

DETAIL_BUDGET = 225  # triangles in a polygon. Detour holds 255, and clipping adds some.


class Polygons(NamedTuple):
    """The convex polygons that a tile's triangles were merged into."""

    rings: Ints  # (n, 6) the half-edges round each, counter-clockwise, then WALL
    of_triangle: Ints  # the polygon that each triangle went into


def merge_triangles(tile: TileData) -> Polygons:
    """Merges triangles of one area across their longest edges first, while polygons stay convex and small.

    The work goes in rounds over whole arrays. In each round, a polygon merges with at most one neighbour.
    """
    count, twins, points = len(tile.corners), tile.twins, tile.corners.reshape(-1, 3)
    following = next_corners(np.full(count, 3))
    preceding, sides = following[following], points[following] - points
    owners, sizes, is_rim = np.arange(count), np.full(count, 3), np.ones(3 * count, bool)

    edges = np.flatnonzero(twins > np.arange(3 * count))
    here, there = edges // 3, twins[edges] // 3
    detail_counts = np.bincount(tile.detail.polygons, minlength=tile.polygons.max() + 1)[tile.polygons]
    detail_counts = np.maximum(detail_counts, 1)
    # An edge at a step has other heights on its two sides, and must stay.
    is_smooth = (points[edges] == points[following[twins[edges]]]).all(axis=1)
    is_smooth &= (points[following[edges]] == points[twins[edges]]).all(axis=1)
    edges = edges[is_smooth & (tile.areas[here] == tile.areas[there])]
    # Among equal lengths a scrambled order keeps the number of rounds small.
    edges = edges[np.lexsort((edges * 2654435761 % 2**32, -np.hypot(*sides[edges, :2].T)))]

    while len(edges):
        across = twins[edges]
        kept, absorbed = owners[edges // 3], owners[across // 3]
        share_detail = tile.polygons[edges // 3] == tile.polygons[across // 3]
        together = (
            detail_counts[kept]
            + detail_counts[absorbed]
            - share_detail * np.minimum(detail_counts[kept], detail_counts[absorbed])
        )
        fits = (kept != absorbed) & (sizes[kept] + sizes[absorbed] - 2 <= MAX_CORNERS)
        fits &= share_detail | (together <= DETAIL_BUDGET)
        for one, other in ((edges, across), (across, edges)):
            fits &= cross(sides[preceding[one]], sides[following[other]]) > 0
        edges, kept, absorbed, together = (each[fits] for each in (edges, kept, absorbed, together))

        # An edge is removed if it is the first choice of both its polygons.
        ranks, choice = np.arange(len(edges)), np.full(count, len(edges))
        np.minimum.at(choice, np.concatenate([kept, absorbed]), np.tile(ranks, 2))
        is_removed = (choice[kept] == ranks) & (choice[absorbed] == ranks)
        for one, other in (
            (edges[is_removed], twins[edges[is_removed]]),
            (twins[edges[is_removed]], edges[is_removed]),
        ):
            before, after = preceding[one], following[other]
            following[before], preceding[after], is_rim[one] = after, before, False
        sizes[kept[is_removed]] += sizes[absorbed[is_removed]] - 2
        detail_counts[kept[is_removed]] = together[is_removed]
        renamed = np.arange(count)
        renamed[absorbed[is_removed]] = kept[is_removed]
        owners, edges = renamed[owners], edges[~is_removed]

    rim = np.flatnonzero(is_rim)
    roots, firsts = np.unique(owners[rim // 3], return_index=True)
    rings = [rim[firsts]]
    for _ in range(MAX_CORNERS - 1):
        rings.append(following[rings[-1]])
    is_corner = np.arange(MAX_CORNERS) < sizes[roots, None]
    return Polygons(np.where(is_corner, np.column_stack(rings), WALL), np.searchsorted(roots, owners))
