"""Decodes stored tiles of convex polygons, and joins them into one TileData."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import (
    Faces,
    cross,
    doubled_areas,
    first_corners,
    next_corners,
    places_in_runs,
    tile_from_faces,
    twins_from_neighbours,
)
from navmesh.mesh.stitching import SeamTolerance, ground_ids, stitch
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.mesh.welding import weld
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints

Y_UP = Frame("y")
MAX_CORNERS = 6
PORTAL = 0x8000  # added to what lies across an edge, where that is the tile's border


class PolygonTile(NamedTuple):
    """One decoded tile, in the inner frame."""

    faces: Faces
    on_seam: Bools  # for each edge, whether it lies on the tile's border
    detail: Detail


def polygon_tile(
    vertices: Floats, polygons: Any, areas: Ints, patches: Any, detail_vertices: Floats, triangles: Ints
) -> PolygonTile:
    """Decodes a tile from its stored arrays, which have y up. Raises ValueError if they do not fit together.

    `polygons` have the fields corners, neighbours and size. `patches` give each polygon's share of the detail:
    first_vertex, vertices, first_triangle and triangles.
    """
    points = Y_UP.inward(checks.coordinates(np.concatenate([vertices, detail_vertices]), "a tile's vertex"))
    sizes = polygons["size"].astype(np.int64)
    require(((sizes >= 3) & (sizes <= MAX_CORNERS)).all(), "has a damaged polygon")

    # The polygons run clockwise in the inner frame, so they are read backwards.
    owners = np.repeat(np.arange(len(polygons)), sizes)
    backwards = sizes[owners] - 1 - places_in_runs(sizes)
    vertex_ids = polygons["corners"][owners, backwards].astype(np.int64)
    across = polygons["neighbours"][owners, backwards[next_corners(sizes)]].astype(np.int64)
    require((vertex_ids < len(vertices)).all(), "names a vertex that it does not have")
    require(((across <= len(polygons)) | (across >= PORTAL)).all(), "names a polygon that it does not have")
    corners = points[vertex_ids]
    twins = twins_from_neighbours(ground_ids(corners), sizes, np.where(across < PORTAL, across - 1, WALL))
    detail = _detail(points, len(vertices), polygons, patches, triangles)
    return PolygonTile(Faces(corners, sizes, twins, areas.astype(np.int32)), across >= PORTAL, detail)


def joined(tiles: Sequence[PolygonTile], tolerances: Sequence[SeamTolerance]) -> tuple[TileData, Ints]:
    """Returns the walkable polygons of all tiles as one TileData, and the tile that each triangle came from.

    Edges on the tiles' borders are joined within each of `tolerances` in turn.
    """
    edge_starts = first_corners(np.array([len(tile.on_seam) for tile in tiles]))
    face_counts = np.array([len(tile.faces.sizes) for tile in tiles])
    shifted = [
        tile.faces._replace(twins=np.where(tile.faces.twins == WALL, WALL, tile.faces.twins + start))
        for tile, start in zip(tiles, edge_starts, strict=True)
    ]
    faces = Faces(*map(np.concatenate, zip(*shifted, strict=True)))
    on_seam = np.concatenate([tile.on_seam for tile in tiles])
    detail_corners = np.concatenate([tile.detail.corners for tile in tiles])
    detail_owners = np.concatenate(
        [tile.detail.polygons + start for tile, start in zip(tiles, first_corners(face_counts), strict=True)]
    )

    faces = faces._replace(points=_welded_on_seams(faces, on_seam, tolerances[0].sideways))
    # A polygon with no area still leads from one neighbour to the next, so those must meet without it.
    has_no_area = signed_areas(faces) <= 0
    on_seam |= (faces.twins != WALL) & has_no_area[faces.owners()[faces.twins]]
    kept = (faces.areas != NOT_WALKABLE) & ~has_no_area
    faces, on_seam = faces.only(kept), on_seam[kept[faces.owners()]]
    for tolerance in tolerances if on_seam.any() else ():
        faces, origins = stitch(faces, tolerance, on_seam)
        on_seam = on_seam[origins]

    whole = tile_from_faces(faces)
    detail_corners, detail_owners = (
        detail_corners[kept[detail_owners]],
        (np.cumsum(kept) - 1)[detail_owners[kept[detail_owners]]],
    )
    used = np.isin(detail_owners, whole.polygons)
    source_tiles = np.repeat(np.arange(len(tiles)), face_counts)[kept][whole.polygons]
    return dataclasses.replace(
        whole, detail=Detail(detail_corners[used], detail_owners[used].astype(np.int32))
    ), source_tiles


def rounding_of(tiles: Sequence[PolygonTile]) -> float:
    """Returns how far float32 may have moved two copies of a corner apart."""
    return 2 * float(np.spacing(np.float32(max(np.abs(tile.faces.points[:, :2]).max() for tile in tiles))))


def signed_areas(faces: Faces) -> Floats:
    """Returns the area of each face as seen from above. It is negative for clockwise ones."""
    owners = faces.owners()
    offsets = faces.points - faces.points[first_corners(faces.sizes)[owners]]
    return np.bincount(owners, cross(offsets, offsets[next_corners(faces.sizes)])) / 2


def require(holds: Any, otherwise: str) -> None:
    """Raises ValueError, with `otherwise` to say what is wrong with a tile, unless a condition holds."""
    if not holds:
        raise ValueError(f"a tile {otherwise}")


def _welded_on_seams(faces: Faces, on_seam: Bools, distance: float) -> Floats:
    """Returns the faces' points, with the ends of border edges merged where they are within `distance`."""
    ids, points = ground_ids(faces.points), faces.points.copy()
    ends = np.isin(ids, np.concatenate([ids[on_seam], ids[next_corners(faces.sizes)[on_seam]]]))
    if ends.any():
        points[ends] = weld(points[ends], SeamTolerance(distance, np.inf))
    return points


def _detail(points: Floats, first_detail: int, polygons: Any, patches: Any, triangles: Ints) -> Detail:
    """Returns the detail triangles, counter-clockwise and without flat ones, and the polygon of each.

    A stored triangle numbers its polygon's own corners first, and then that polygon's detail vertices. In `points`,
    the detail vertices start at `first_detail`.
    """
    require(len(patches) == len(polygons), "has damaged detail records")
    counts, firsts = patches["triangles"].astype(np.int64), patches["first_triangle"].astype(np.int64)
    require(
        counts.sum() <= len(triangles) and (firsts + counts <= len(triangles)).all(),
        "has damaged detail records",
    )
    owners = np.repeat(np.arange(len(patches)), counts)
    local = triangles[firsts[owners] + places_in_runs(counts), :3].astype(np.int64)
    extra = local - polygons["size"][owners, None]
    own_corners = polygons["corners"][owners[:, None], np.minimum(local, MAX_CORNERS - 1)]
    ids = np.where(extra < 0, own_corners, extra + patches["first_vertex"][owners, None] + first_detail)
    require(
        (extra < patches["vertices"][owners, None]).all() and (ids < len(points)).all(),
        "names a detail vertex that it does not have",
    )
    corners = points[ids]
    sizes = doubled_areas(corners)
    corners[sizes < 0] = corners[sizes < 0][:, ::-1]
    return Detail(corners[sizes != 0], owners[sizes != 0])
