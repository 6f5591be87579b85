"""Unity's tiles, and how they join into one TileData in the asset's local space."""

import struct

import numpy as np

from navmesh.formats.polygon_tiles import Y_UP, PolygonTile, joined, polygon_tile, require, rounding_of
from navmesh.geometry.areas import AREA_COUNT
from navmesh.mesh.stitching import SeamTolerance
from navmesh.mesh.tile_data import AgentSize, TileData

UNITY_FRAME = Y_UP
_HEADER = struct.Struct("<4si12x6I28x")
_VERSION = 16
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


def join_tiles(contents: list[bytes], agent: AgentSize) -> TileData:
    """One surface whose `polygons` are Unity's own. Raises ValueError for a damaged tile."""
    tiles = [_read_tile(content) for content in contents if count_polygons(content)]
    # Corners lie on the voxel grid, so any nearer than this differ only by float32 rounding.
    sideways = max(agent.voxel_size / 100, rounding_of(tiles))
    # Polygons follow the ground loosely, so a seam's two sides can differ by more than a step. Floors are
    # at least an agent's height apart, which leaves room for that. Failing it, one level end is enough.
    tolerances = (
        SeamTolerance(sideways, max(0.75 * agent.height, agent.step_height)),
        SeamTolerance(sideways, 10 * agent.height, agent.step_height + agent.voxel_size),
    )
    return joined(tiles, tolerances)[0]


def count_polygons(content: bytes) -> int:
    """The number of polygons that a tile says it has."""
    if not content:
        return 0
    magic, version, polygon_count, *_ = _HEADER.unpack_from(content)
    if magic != b"VAND" or version != _VERSION:
        raise ValueError(f"a tile is damaged, or its version ({version}) is not {_VERSION}")
    return polygon_count


def _read_tile(content: bytes) -> PolygonTile:
    _, _, polygon_count, vertex_count, *counts = _HEADER.unpack_from(content)
    kinds = (_VECTOR, _POLYGON, _PATCH, _VECTOR, _DETAIL_TRIANGLE, _TREE_NODE)
    arrays, place = [], _HEADER.size
    for kind, count in zip(kinds, (vertex_count, polygon_count, *counts), strict=True):
        require(place + count * kind.itemsize <= len(content), "is cut short")
        arrays.append(np.frombuffer(content, kind, count, place))
        place += count * kind.itemsize
    require(place == len(content), "is longer than its counts say")
    vertices, polygons, patches, detail_vertices, triangles, _ = arrays
    require((polygons["area"] < AREA_COUNT).all(), "has a damaged polygon")
    return polygon_tile(vertices, polygons, polygons["area"], patches, detail_vertices, triangles)
