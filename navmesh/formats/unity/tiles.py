"""Unity's tiles, and how they join into one TileData in the asset's local space."""

import dataclasses
import struct
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import (
    Faces,
    doubled_areas,
    first_corners,
    next_corners,
    places_in_runs,
    tile_from_faces,
    twins_from_neighbours,
)
from navmesh.mesh.stitching import SeamTolerance, ground_ids, stitch
from navmesh.mesh.tile_data import AgentSize, Detail, TileData
from navmesh.mesh.welding import weld
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints

UNITY_FRAME = Frame("y")
_HEADER = struct.Struct("<4si12x6I28x")
_VERSION = 16
_ON_SEAM = 0x8000
_VECTOR = np.dtype(("<f4", 3))
_POLYGON = np.dtype(
    [
        ("corners", "<u2", 6),
        ("neighbours", "<u2", 6),
        ("mask", "<u4"),
        ("size", "u1"),
        ("area", "u1"),
        ("spare", "<u2"),
    ]
)
_PATCH = np.dtype(
    [("first_vertex", "<u4"), ("first_triangle", "<u4"), ("vertices", "<u2"), ("triangles", "<u2")]
)
_DETAIL_TRIANGLE = np.dtype(("<u2", 4))
_TREE_NODE = np.dtype(("u1", 16))


class _Tile(NamedTuple):
    faces: Faces
    on_seam: Bools  # for each edge
    detail: Detail


def join_tiles(contents: list[bytes], agent: AgentSize) -> TileData:
    """One surface whose `polygons` are Unity's own. Raises ValueError for a damaged tile."""
    tiles = [_read_tile(content) for content in contents if count_polygons(content)]
    edge_starts = first_corners(np.array([len(tile.on_seam) for tile in tiles]))
    face_starts = first_corners(np.array([len(tile.faces.sizes) for tile in tiles]))
    shifted = [
        tile.faces._replace(twins=np.where(tile.faces.twins == WALL, WALL, tile.faces.twins + start))
        for tile, start in zip(tiles, edge_starts, strict=True)
    ]
    faces = Faces(*map(np.concatenate, zip(*shifted, strict=True)))
    on_seam = np.concatenate([tile.on_seam for tile in tiles])
    corners = np.concatenate([tile.detail.corners for tile in tiles])
    owners = np.concatenate(
        [tile.detail.polygons + start for tile, start in zip(tiles, face_starts, strict=True)]
    )

    walkable = faces.areas != NOT_WALKABLE
    surface = tile_from_faces(_join_seams(faces.only(walkable), on_seam[walkable[faces.owners()]], agent))
    corners, owners = corners[walkable[owners]], (np.cumsum(walkable) - 1)[owners[walkable[owners]]]
    kept = np.isin(owners, surface.polygons)
    return dataclasses.replace(surface, detail=Detail(corners[kept], owners[kept].astype(np.int32)))


def count_polygons(content: bytes) -> int:
    """The number of polygons that a tile says it has."""
    if not content:
        return 0
    magic, version, polygon_count, *_ = _HEADER.unpack_from(content)
    if magic != b"VAND" or version != _VERSION:
        raise ValueError(f"a tile is damaged, or its version ({version}) is not {_VERSION}")
    return polygon_count


def _join_seams(faces: Faces, on_seam: Bools, agent: AgentSize) -> Faces:
    """Pair the marked edges of neighbouring tiles, which the asset leaves unconnected."""
    # Corners lie on the voxel grid, so any nearer than this differ only by float32 rounding.
    sideways = max(
        agent.voxel_size / 100, 2 * float(np.spacing(np.float32(np.abs(faces.points[:, :2]).max())))
    )
    faces = faces._replace(points=weld(faces.points, SeamTolerance(sideways, np.inf)))
    # Polygons follow the ground loosely, so a seam's two sides can differ by more than a step. Floors are
    # at least an agent's height apart, which leaves room for that. Failing it, one level end is enough.
    step = agent.step_height + agent.voxel_size
    for reach in (
        SeamTolerance(sideways, max(0.75 * agent.height, agent.step_height)),
        SeamTolerance(sideways, 10 * agent.height, step),
    ):
        faces, origins = stitch(faces, reach, on_seam)
        on_seam = on_seam[origins]
    return faces


def _read_tile(content: bytes) -> _Tile:
    _, _, polygon_count, vertex_count, *counts = _HEADER.unpack_from(content)
    kinds = (_VECTOR, _POLYGON, _PATCH, _VECTOR, _DETAIL_TRIANGLE, _TREE_NODE)
    arrays, place = [], _HEADER.size
    for kind, count in zip(kinds, (vertex_count, polygon_count, *counts), strict=True):
        _require(place + count * kind.itemsize <= len(content), "is cut short")
        arrays.append(np.frombuffer(content, kind, count, place))
        place += count * kind.itemsize
    _require(place == len(content), "is longer than its counts say")
    vertices, polygons, patches, detail_vertices, detail_triangles, _ = arrays
    vertices = UNITY_FRAME.inward(
        checks.coordinates(np.concatenate([vertices, detail_vertices]), "a tile's vertex")
    )
    sizes, areas = polygons["size"].astype(np.int64), polygons["area"].astype(np.int32)
    _require(((sizes >= 3) & (sizes <= 6) & (areas < AREA_COUNT)).all(), "has a damaged polygon")

    # Unity's polygons run clockwise in the inner frame, so they are read backwards.
    owners = np.repeat(np.arange(polygon_count), sizes)
    backwards = sizes[owners] - 1 - places_in_runs(sizes)
    vertex_ids = polygons["corners"][owners, backwards].astype(np.int64)
    across = polygons["neighbours"][owners, backwards[next_corners(sizes)]].astype(np.int64)
    _require((vertex_ids < vertex_count).all(), "names a vertex that it does not have")
    points = vertices[vertex_ids]
    twins = twins_from_neighbours(ground_ids(points), sizes, np.where(across < _ON_SEAM, across - 1, WALL))
    detail = _read_detail(vertices, vertex_count, polygons, patches, detail_triangles)
    return _Tile(Faces(points, sizes, twins, areas), across >= _ON_SEAM, detail)


def _read_detail(vertices: Floats, first_detail: int, polygons: Any, patches: Any, triangles: Ints) -> Detail:
    counts = patches["triangles"].astype(np.int64)
    _require(len(patches) == len(polygons) and counts.sum() <= len(triangles), "has damaged detail records")
    owners = np.repeat(np.arange(len(patches)), counts)
    local = triangles[patches["first_triangle"][owners] + places_in_runs(counts), :3].astype(np.int64)
    extra = local - polygons["size"][owners, None]
    _require((extra < patches["vertices"][owners, None]).all(), "names a detail vertex that it does not have")
    own_corners = polygons["corners"][owners[:, None], np.minimum(local, 5)]
    corners = vertices[
        np.where(extra < 0, own_corners, extra + patches["first_vertex"][owners, None] + first_detail)
    ]
    sizes = doubled_areas(corners)
    corners[sizes < 0] = corners[sizes < 0][:, ::-1]
    return Detail(corners[sizes != 0], owners[sizes != 0])


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(f"a tile {otherwise}")
