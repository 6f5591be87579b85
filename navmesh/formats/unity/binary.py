"""The NavMeshData objects of a binary asset."""

import struct
from pathlib import Path

import numpy as np

from navmesh.formats.reading import fault
from navmesh.formats.unity.container import Container, Cursor, StoredType
from navmesh.formats.unity.data import CLASS_ID, OTHER_ASSET, AssetData, HeightMesh, Link

_OLD_SETTINGS = ("tileSize", "walkableHeight", "walkableRadius", "walkableClimb", "cellSize")
_SETTINGS = (
    "agentTypeID",
    *("agentRadius", "agentHeight", "agentSlope", "agentClimb", "ledgeDropHeight", "maxJumpAcrossDistance"),
    *("minRegionArea", "manualCellSize", "cellSize", "manualTileSize", "tileSize", "accuratePlacement"),
)


def read_objects(content: bytes, path: Path) -> dict[int, AssetData]:
    """Each NavMeshData, by its id."""
    objects = {
        identity: _read_data(Cursor(body, path, _preamble(stored)), set(stored.names.split(b"\0")))
        for identity, (stored, body) in Container(content, path).objects.items()
        if stored.class_id == CLASS_ID
    }
    if not objects:
        raise fault(path, OTHER_ASSET)
    return objects


def _preamble(stored: StoredType) -> int:
    """The bytes before m_Name, which is the first field whose size varies."""
    sizes = [node.size for node in stored.nodes if node.depth == 1]
    return sum(sizes[: [*sizes, -1].index(-1)])


def _read_data(cursor: Cursor, names: set[bytes]) -> AssetData:
    cursor.items(1)  # m_Name
    tiles = []
    for _ in range(cursor.count()):
        tiles.append(cursor.items(1))
        cursor.take(16 * (b"m_Hash" in names))
    if b"m_NavMeshParams" in names:
        settings = dict(zip(_OLD_SETTINGS, cursor.unpack("5f"), strict=True))
    else:
        settings = dict(zip(_SETTINGS, cursor.unpack("i7f?3xf?3xi?3x"), strict=True))
        cursor.take(8 * (b"maxJobWorkers" in names) + 4 * (b"debug" in names))
    # A terrain reference grew a matrix in the version that renamed this setting.
    has_heightmaps = bool(cursor.items(80 if b"buildHeightMesh" in names else 24))
    height_meshes = [_read_height_mesh(cursor) for _ in range(cursor.count())]
    links = [Link(row[:3], row[3:6], *row[6:]) for row in struct.iter_unpack("<6f4xHBB", cursor.items(32))]
    data = AssetData(tiles, settings, links, height_meshes, has_heightmaps)
    if b"m_SourceBounds" not in names:
        return data
    return data._replace(rotation=cursor.unpack("24x4f"), position=cursor.unpack("3f"))


def _read_height_mesh(cursor: Cursor) -> HeightMesh:
    mesh = HeightMesh(np.frombuffer(cursor.items(12), "<f4"), np.frombuffer(cursor.items(4), "<i4"))
    cursor.take(24), cursor.items(32)  # its bounds and its tree
    return mesh
