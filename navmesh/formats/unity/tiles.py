"""The layout of Unity's tiles, and how they join into one TileData in the asset's own coordinates."""

import struct

import numpy as np

from navmesh.formats.polygon_tiles.decoding import (
    Y_UP,
    PolygonTile,
    joined,
    polygon_tile,
    require,
    rounding_of,
)
from navmesh.geometry.areas import AREA_COUNT
from navmesh.mesh.stitching import SeamTolerance
from navmesh.mesh.tile_data import AgentSize, TileData

UNITY_FRAME = Y_UP
# Magic; version, column, row and agent type; the lengths of the six arrays; the box and the tree's scale.
HEADER = struct.Struct("<4s4i6I7f")
MAGIC = b"VAND"
VERSION = 16
_VECTOR = np.dtype(("<f4", 3))
POLYGON = np.dtype(
    [
        ("corners", "<u2", 6),
        ("neighbours", "<u2", 6),
        ("mask", "<u4"),
        ("size", "u1"),
        ("area", "u1"),
        ("spare", "<u2"),
    ]
)
PATCH = np.dtype(
    [("first_vertex", "<u4"), ("first_triangle", "<u4"), ("vertices", "<u2"), ("triangles", "<u2")]
)
_DETAIL_TRIANGLE = np.dtype(("<u2", 4))
_TREE_NODE = np.dtype(("u1", 16))


def join_tiles(contents: list[bytes], agent: AgentSize) -> TileData:
    """Returns one TileData whose `polygons` are Unity's own. Raises ValueError for a damaged tile."""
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
    """Returns the number of polygons that a tile's header declares."""
    if not content:
        return 0
    magic, version, _, _, _, polygon_count, *_ = HEADER.unpack_from(content)
    if magic != MAGIC or version != VERSION:
        raise ValueError(f"a tile is damaged, or its version ({version}) is not {VERSION}")
    return polygon_count


def _read_tile(content: bytes) -> PolygonTile:
    polygon_count, vertex_count, *counts = HEADER.unpack_from(content)[5:11]
    kinds = (_VECTOR, POLYGON, PATCH, _VECTOR, _DETAIL_TRIANGLE, _TREE_NODE)
    arrays, place = [], HEADER.size
    for kind, count in zip(kinds, (vertex_count, polygon_count, *counts), strict=True):
        require(place + count * kind.itemsize <= len(content), "is cut short")
        arrays.append(np.frombuffer(content, kind, count, place))
        place += count * kind.itemsize
    require(place == len(content), "is longer than its counts say")
    vertices, polygons, patches, detail_vertices, triangles, _ = arrays
    require((polygons["area"] < AREA_COUNT).all(), "has a damaged polygon")
    return polygon_tile(vertices, polygons, polygons["area"], patches, detail_vertices, triangles)
