"""Gives each polygon the detail triangles that hold its true heights. Detour allows 255 of them, and 255 vertices."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from navmesh.formats.polygon_tiles.decoding import MAX_CORNERS
from navmesh.formats.polygon_tiles.merging import DETAIL_BUDGET, Polygons
from navmesh.geometry.clipping import fan_out
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.plane import as_complex
from navmesh.mesh.faces import Faces, doubled_areas, first_corners, next_corners, tile_from_faces
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.mesh.views import heights_on_planes
from navmesh.mesh.welding import distinct_rows
from navmesh.support.arrays import Bools, Floats, Ints, spans

_DETOUR_MAX_DETAIL = 255
_MAX_HALVINGS = 16
_SLIVER = 1e-9  # of a polygon's area


def with_detail_spread(tile: TileData) -> TileData:
    """Returns the tile with each polygon that has too much detail divided.

    The triangles of such a polygon become polygons of their own, and are halved until the detail of each fits.
    """
    counts = np.bincount(tile.detail.polygons, minlength=tile.polygons.max() + 1)
    stands_alone = is_crowded = counts[tile.polygons] > DETAIL_BUDGET
    if not is_crowded.any():
        return tile
    for _ in range(_MAX_HALVINGS):
        tile, origins = _halved(tile, is_crowded)
        stands_alone = stands_alone[origins]
        alone = np.flatnonzero(stands_alone)
        parts, owners = _clipped(
            tile.detail, tile.polygons[alone], tile.corners[alone], doubled_areas(tile.corners[alone])
        )
        is_crowded = np.bincount(alone[owners], minlength=len(origins)) > DETAIL_BUDGET
        if not is_crowded.any():
            break
    polygons, kept = tile.polygons.copy(), counts[tile.detail.polygons] <= DETAIL_BUDGET
    polygons[alone] = len(counts) + np.arange(len(alone))
    detail = Detail(
        np.concatenate([tile.detail.corners[kept], parts]),
        np.concatenate([tile.detail.polygons[kept], len(counts) + owners]),
    )
    return replace(tile, polygons=polygons, detail=detail)


def detail_over(
    tile: TileData, polygons: Polygons, most: int = _DETOUR_MAX_DETAIL
) -> tuple[Floats, Ints, int]:
    """Returns the detail triangles of merged polygons, the polygon of each, and how many polygons lost theirs.

    The triangles are in order of polygon. A polygon that has no detail, or more than `most` triangles or vertices of
    it, gets its own coarse triangles instead.
    """
    rings = np.where(polygons.rings == WALL, polygons.rings[:, :1], polygons.rings)
    # A polygon takes a share of the detail of each source polygon that its triangles came from.
    shares, _, share_of = distinct_rows(np.column_stack([polygons.of_triangle, tile.polygons]))
    targets, sources = shares.astype(np.int64).T
    outlines = tile.corners.reshape(-1, 3)[rings[targets]]
    areas = np.bincount(share_of, doubled_areas(tile.corners))
    corners, owners = _clipped(tile.detail, sources, outlines, areas)
    has_no_detail, owners = (np.bincount(owners, minlength=len(shares)) == 0)[share_of], targets[owners]
    counts = np.bincount(np.concatenate([owners, polygons.of_triangle[has_no_detail]]))
    is_too_fine = counts > most
    for polygon in np.flatnonzero(~is_too_fine & (3 * counts + MAX_CORNERS > most)).tolist():
        points = corners[slice(*np.searchsorted(owners, (polygon, polygon + 1)))].astype(np.float32)
        is_too_fine[polygon] = len(np.unique(points.reshape(-1, 3), axis=0)) + MAX_CORNERS > most
    kept, stays_coarse = ~is_too_fine[owners], has_no_detail | is_too_fine[polygons.of_triangle]
    corners = np.concatenate([corners[kept], tile.corners[stays_coarse]])
    owners = np.concatenate([owners[kept], polygons.of_triangle[stays_coarse]])
    order = np.argsort(owners, kind="stable")
    return corners[order], owners[order], int(is_too_fine.sum())


def _clipped(detail: Detail, sources: Ints, outlines: Floats, areas: Floats) -> tuple[Floats, Ints]:
    """Clips the detail of each source polygon to a convex (k, 3) outline.

    It returns the triangles and, in rising order, the outline of each. `areas` is twice the area that each outline
    shares with its source.
    """
    firsts = np.searchsorted(detail.polygons, sources)
    counts = np.searchsorted(detail.polygons, sources, "right") - firsts
    corners, owners = detail.corners[spans(firsts, counts)], np.repeat(np.arange(len(sources)), counts)
    if len(owners) == 0:
        return corners, owners
    shapes: Any = shapely.polygons(outlines[..., :2])
    covered = np.bincount(owners, doubled_areas(corners), len(sources))
    is_whole = np.isclose(covered, areas, rtol=1e-4, atol=0)[owners]
    # Clipping is slow, and a terrain has many triangles, so only those that cross their outline are clipped.
    is_cut = ~is_whole
    is_inside, is_outside = _inside_and_outside(
        as_complex(corners[is_cut]), as_complex(outlines)[owners[is_cut]]
    )
    is_whole[is_cut] = is_inside
    is_cut[is_cut] = ~is_inside & ~is_outside

    planes, cut_owners = corners[is_cut], owners[is_cut]
    parts, pairs = fan_out(shapely.intersection(shapes[cut_owners], shapely.polygons(planes[..., :2])))
    heights = heights_on_planes(as_complex(planes[pairs]), planes[pairs, :, 2], as_complex(parts))
    is_solid = doubled_areas(parts) > _SLIVER * areas[cut_owners[pairs]]
    corners = np.concatenate([corners[is_whole], np.dstack([parts, heights])[is_solid]])
    owners = np.concatenate([owners[is_whole], cut_owners[pairs[is_solid]]])
    order = np.argsort(owners, kind="stable")
    return corners[order], owners[order]


def _inside_and_outside(triangles: Floats, outlines: Floats) -> tuple[Bools, Bools]:
    """Returns which triangles are wholly inside their convex outlines, and which wholly beyond one of the sides.

    Both are rows of complex points that run counter-clockwise. An outline may repeat a point.
    """
    is_inside, is_outside = np.ones(len(triangles), bool), np.zeros(len(triangles), bool)
    for start, end in zip(outlines.T, np.roll(outlines, -1, axis=1).T, strict=True):
        a, b, c = ((triangles.T - start) * np.conj(end - start)).imag
        is_inside &= (a >= 0) & (b >= 0) & (c >= 0)
        is_outside |= (a <= 0) & (b <= 0) & (c <= 0) & (start != end)
    return is_inside & ~is_outside, is_outside


def _halved(tile: TileData, chosen: Bools) -> tuple[TileData, Ints]:
    """Cuts the longest edge of each chosen triangle in two, on both sides. Also returns each triangle's origin."""
    points, twins = tile.corners.reshape(-1, 3), tile.twins
    heads = points[next_corners(np.full(len(chosen), 3))]
    longest = np.hypot(*(heads - points)[:, :2].T).reshape(-1, 3).argmax(axis=1)
    is_cut = (chosen[:, None] & (longest[:, None] == np.arange(3))).ravel()
    is_cut |= (twins != WALL) & is_cut[twins]

    edges, is_middle = np.nonzero(np.column_stack([np.ones_like(is_cut), is_cut]))
    corners = np.where(is_middle[:, None], (points + heads)[edges] / 2, points[edges])
    # The first half of an edge lies against the second half of its twin.
    across = first_corners(1 + is_cut)[twins[edges]] + is_cut[edges] - is_middle
    across[twins[edges] == WALL] = WALL
    cut = tile_from_faces(Faces(corners, np.bincount(edges // 3), across, tile.areas))
    return replace(cut, polygons=tile.polygons[cut.polygons], detail=tile.detail), cut.polygons
