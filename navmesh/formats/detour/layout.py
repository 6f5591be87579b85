"""The records of a Detour tile set. docs/detour.md describes the files."""

import struct
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.polygon_tiles.encoding import TREE_NODE

SET_MAGIC, TILE_MAGIC = b"TESM", b"VAND"
SET_VERSION, HABITAT_VERSION, TILE_VERSION = 1, 2, 7
SET_HEADER = struct.Struct("<4sii3f2fii")  # magic, version, tiles, origin, a tile's extent, two capacities
HABITAT_SETTINGS_BYTES = 56
RECORD, WIDE_RECORD = struct.Struct("<Ii"), struct.Struct("<Qi4x")  # a tile's reference and size

AREA_BITS = 6
LINK_TYPE = 1  # in the two bits above a polygon's area
SEAM_SLACK = 0.01  # how far apart Detour lets the two sides of a seam be, in any unit

_VECTOR = np.dtype(("<f4", 3))
TILE_HEADER = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<i4"),
        ("cell", "<i4", 3),  # column, row, layer
        ("user_id", "<u4"),
        *((count, "<i4") for count in ("polygons", "vertices", "slots", "patches", "detail_vertices")),
        *((count, "<i4") for count in ("triangles", "tree", "links", "first_link")),
        *((length, "<f4") for length in ("height", "radius", "climb")),
        ("box", "<f4", (2, 3)),
        ("tree_scale", "<f4"),
    ]
)
POLYGON = np.dtype(
    [
        ("first_slot", "<u4"),
        ("corners", "<u2", 6),
        ("neighbours", "<u2", 6),
        ("flags", "<u2"),
        ("size", "u1"),
        ("area_and_type", "u1"),
    ]
)
PATCH = np.dtype(
    [
        ("first_vertex", "<u4"),
        ("first_triangle", "<u4"),
        ("vertices", "u1"),
        ("triangles", "u1"),
        ("padding", "<u2"),
    ]
)
LINK = np.dtype(
    [
        ("ends", "<f4", (2, 3)),
        ("radius", "<f4"),
        ("polygon", "<u2"),
        ("is_two_way", "u1"),
        ("side", "u1"),
        ("user_id", "<u4"),
    ]
)


class StoredTile(NamedTuple):
    """A tile's header, then its arrays in the file's order. The header counts each under the same name."""

    header: Any
    vertices: Any
    polygons: Any  # the ground, then one for each link
    slots: Any  # room for the links between polygons (dtLink), which Detour fills in as it loads the tile
    patches: Any  # each ground polygon's range of detail vertices and triangles (dtPolyDetail)
    detail_vertices: Any
    triangles: Any  # of the detail
    tree: Any  # of bounding volumes
    links: Any  # off-mesh connections


def section_types(slot_bytes: int = 12) -> dict[str, np.dtype[Any]]:
    """Returns the type of each array of a tile. A slot has 16 bytes where references have 64 bits."""
    slot, triangle = np.dtype(("u1", slot_bytes)), np.dtype(("u1", 4))
    types = (_VECTOR, POLYGON, slot, PATCH, _VECTOR, triangle, TREE_NODE, LINK)
    return dict(zip(StoredTile._fields[1:], types, strict=True))
