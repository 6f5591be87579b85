"""Reads the NavMeshData objects of an asset, binary or text, as plain records. Their tiles stay bytes."""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.documents import parse_yaml
from navmesh.formats.reading import decode, expecting, fault, read_bytes
from navmesh.formats.unity.container import Container, Cursor, StoredType, is_binary
from navmesh.formats.unity.documents import split_documents
from navmesh.geometry.areas import DEFAULT_AREA_COSTS
from navmesh.geometry.poses import Pose

CLASS_ID = 238  # of NavMeshData
LINK_KINDS = ("manual", "drop", "jump")
_OLD_SETTINGS = ("tileSize", "walkableHeight", "walkableRadius", "walkableClimb", "cellSize")
_SETTINGS = (
    "agentTypeID",
    *("agentRadius", "agentHeight", "agentSlope", "agentClimb", "ledgeDropHeight", "maxJumpAcrossDistance"),
    *("minRegionArea", "manualCellSize", "cellSize", "manualTileSize", "tileSize", "accuratePlacement"),
)


class Origin(NamedTuple):
    """What a mesh remembers of the asset or the scene that it came from, so that it can be saved back there.

    Stored pickles name this class, so it must stay in this module.
    """

    agent_type: int
    pose: Pose  # of the surface that its tiles belong to
    scene_parts: list[Any]  # the links and obstacles that are the scene's, and so have no place in an asset
    area_costs: Mapping[int, float] = dict(enumerate(DEFAULT_AREA_COSTS))  # the project's


class Link(NamedTuple):
    """A generated link, as an asset stores it."""

    start: Any
    end: Any
    kind: int  # its index in LINK_KINDS
    area: int
    direction: int  # 0 is one way


class HeightMesh(NamedTuple):
    """The level's own floor faces, which give true heights."""

    coordinates: Any  # three for each vertex
    indices: Any  # three for each triangle


class AssetData(NamedTuple):
    """One bake, in its local space."""

    tiles: list[bytes]
    settings: dict[str, float]  # under Unity's own names
    links: list[Link]
    height_meshes: list[HeightMesh]
    has_heightmaps: bool  # it takes true heights from terrains, which are other files
    rotation: Any = (0, 0, 0, 1)
    position: Any = (0, 0, 0)


def read_objects(path: Path) -> dict[int, AssetData]:
    """Returns each NavMeshData in an asset, by its file id. Raises FileFormatError if there is none."""
    content = read_bytes(path)
    with expecting(path, "Unity NavMesh data"):
        objects = (
            _binary_objects(content, path)
            if is_binary(content)
            else _text_objects(decode(content, path), path)
        )
    if not objects:
        raise fault(
            path,
            "this Unity asset holds no NavMeshData: open the one that a bake writes, such as NavMesh.asset",
        )
    return objects


def _binary_objects(content: bytes, path: Path) -> dict[int, AssetData]:
    return {
        file_id: _read_binary_data(Cursor(body, path, _name_offset(stored)), set(stored.names.split(b"\0")))
        for file_id, (stored, body) in Container(content, path).objects.items()
        if stored.class_id == CLASS_ID
    }


def _name_offset(stored: StoredType) -> int:
    """Returns the offset of m_Name, which is the first field whose size varies."""
    sizes = [node.size for node in stored.nodes if node.depth == 1]
    return sum(sizes[: [*sizes, -1].index(-1)])


def _read_binary_data(cursor: Cursor, names: set[bytes]) -> AssetData:
    """Reads a NavMeshData from its m_Name on. `names`, those of its type's fields, tell its version."""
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
    cursor.take(24)  # its bounds
    cursor.items(32)  # its tree
    return mesh


def _text_objects(text: str, path: Path) -> dict[int, AssetData]:
    # Blank lines in front keep the line numbers in messages true.
    return {
        document.file_id: _read_text_data(parse_yaml("\n" * document.line + document.body, path))
        for document in split_documents(text, path)
        if document.class_id == CLASS_ID
    }


def _read_text_data(fields: Any) -> AssetData:
    """Returns the NavMeshData in the parsed fields of a text asset."""
    tiles = [bytes.fromhex(tile["m_MeshData"]) for tile in fields["m_NavMeshTiles"]]
    written = fields.get("m_NavMeshParams") or fields["m_NavMeshBuildSettings"]
    settings = {name: float(value) for name, value in written.items() if name != "debug"}
    if fields["m_OffMeshLinks"] == "":
        raise ValueError("the file is cut short")
    links = [
        Link(
            _vector(link["m_Start"]),
            _vector(link["m_End"]),
            *(int(link[name]) for name in ("m_LinkType", "m_Area", "m_LinkDirection")),
        )
        for link in fields["m_OffMeshLinks"]
    ]
    height_meshes = [
        HeightMesh(
            [_vector(vertex) for vertex in mesh["m_Vertices"]],
            np.frombuffer(bytes.fromhex(mesh["m_Indices"]), "<i4"),
        )
        for mesh in fields.get("m_HeightMeshes", ())
    ]
    data = AssetData(tiles, settings, links, height_meshes, bool(fields.get("m_Heightmaps")))
    if "m_SourceBounds" not in fields and "m_Position" not in fields:
        return data
    return data._replace(
        rotation=_vector(fields["m_Rotation"], "xyzw"), position=_vector(fields["m_Position"])
    )


def _vector(fields: Any, axes: str = "xyz") -> tuple[float, ...]:
    return tuple(float(fields[axis]) for axis in axes)
