"""Wraps one NavMeshData in a binary asset, laid out as Unity 2019.4 does. Later versions read that layout too.

Most of this module is the *type tree*: the description of the object's fields that each asset carries.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from navmesh.formats.unity.data import CLASS_ID
from navmesh.formats.unity.type_tree import COMMON_NAMES, IS_COMMON

_CONTAINER_VERSION = 21
_UNITY_VERSION = b"2019.4.14f1\0"
_ANY_PLATFORM = -2
_TYPE_HASH = bytes.fromhex("920c4c6d858712ce4180191126a65add")
_HEADER_SIZE = 20
_SIZES = {"char": 1, "UInt8": 1, "UInt16": 2, "int": 4, "unsigned int": 4, "float": 4, "SInt64": 8}
# A field's flags. It also has those of the field that holds it, apart from the last two.
_HIDDEN, _READ_ONLY, _TEXT, _ON_ONE_LINE, _ID = 0x1, 0x10, 0x80000, 0x200000, 0x800001
_PADDED, _HOLDS_PADDED = 0x4000, 0x8000


class _Field(NamedTuple):
    """A node of the type tree."""

    type_name: str
    name: str
    children: tuple["_Field", ...] = ()
    flags: int = 0
    version: int = 1

    @property
    def size(self) -> int:
        """The field's size in bytes, or -1 if that varies."""
        sizes = [child.size for child in self.children]
        return -1 if self.type_name == "Array" or -1 in sizes else sum(sizes) or _SIZES[self.type_name]

    @property
    def holds_padded(self) -> bool:
        return any(child.flags & _PADDED or child.holds_padded for child in self.children)


def _fields(type_name: str, names: str, flags: int = 0) -> tuple[_Field, ...]:
    """Returns a field of this type for each of the names, which spaces separate."""
    inner = {"Vector3f": "x y z", "Quaternionf": "x y z w"}.get(type_name)
    children = _fields("float", inner) if inner else ()
    return tuple(
        _Field(type_name, name, children, flags | _ON_ONE_LINE * bool(inner)) for name in names.split()
    )


def _list(name: str, item_type: str, *children: _Field, flags: int = 0, type_name: str = "vector") -> _Field:
    item = _Field(item_type, "data", children) if children else _fields(item_type, "data")[0]
    return _Field(type_name, name, (_Field("Array", "Array", (_Field("int", "size"), item), _PADDED),), flags)


def _reference(target: str, name: str, flags: int = _HIDDEN) -> _Field:
    return _Field(
        f"PPtr<{target}>", name, _fields("int", "m_FileID", _ID) + _fields("SInt64", "m_PathID", _ID), flags
    )


def _box(name: str) -> _Field:
    return _Field("AABB", name, _fields("Vector3f", "m_Center m_Extent"))


_SETTINGS = (
    *_fields("int", "agentTypeID"),
    *_fields("float", "agentRadius agentHeight agentSlope agentClimb ledgeDropHeight maxJumpAcrossDistance"),
    *_fields("float", "minRegionArea"),
    *_fields("int", "manualCellSize"),
    *_fields("float", "cellSize"),
    *_fields("int", "manualTileSize tileSize accuratePlacement"),
    _Field("NavMeshBuildDebugSettings", "debug", _fields("UInt8", "m_Flags", _PADDED)),
)
_TILE = (
    _list("m_MeshData", "UInt8"),
    _Field("Hash128", "m_Hash", tuple(_Field("UInt8", f"bytes[{place}]") for place in range(16))),
)
_HEIGHTMAP = (*_fields("Vector3f", "position"), _reference("Object", "terrainData", 0))
_HEIGHT_MESH = (
    _list("m_Vertices", "Vector3f"),
    _list("m_Indices", "int"),
    _box("m_Bounds"),
    _list("m_Nodes", "HeightMeshBVNode", *_fields("Vector3f", "min max"), *_fields("int", "i n")),
)
_LINK = (
    *_fields("Vector3f", "m_Start m_End"),
    *_fields("float", "m_Radius"),
    *_fields("UInt16", "m_LinkType"),
    *_fields("UInt8", "m_Area m_LinkDirection"),
)
_DATA = (
    *_fields("unsigned int", "m_ObjectHideFlags", _HIDDEN),
    _reference("EditorExtension", "m_CorrespondingSourceObject"),
    _reference("PrefabInstance", "m_PrefabInstance"),
    _reference("Prefab", "m_PrefabAsset"),
    _list("m_Name", "char", flags=_HIDDEN | _TEXT, type_name="string"),
    _list("m_NavMeshTiles", "NavMeshTileData", *_TILE, flags=_HIDDEN | _READ_ONLY),
    _Field("NavMeshBuildSettings", "m_NavMeshBuildSettings", _SETTINGS, _READ_ONLY, version=2),
    _list("m_Heightmaps", "HeightmapData", *_HEIGHTMAP, flags=_READ_ONLY),
    _list("m_HeightMeshes", "HeightMeshData", *_HEIGHT_MESH, flags=_READ_ONLY),
    _list("m_OffMeshLinks", "AutoOffMeshLinkData", *_LINK, flags=_READ_ONLY),
    _box("m_SourceBounds"),
    *_fields("Quaternionf", "m_Rotation"),
    *_fields("Vector3f", "m_Position"),
    *_fields("int", "m_AgentTypeID"),
)


def asset_bytes(body: bytes, file_id: int) -> list[bytes]:
    """Returns the file's bytes in chunks. `body` is the object's fields, and scenes know it by `file_id`."""
    types = struct.pack("<i?ii?h", _ANY_PLATFORM, True, 1, CLASS_ID, False, -1) + _TYPE_HASH + _type_tree()
    # The type needs no other; there is one object.
    metadata = _UNITY_VERSION + types + struct.pack("<ii", 0, 1)
    metadata += bytes(-len(metadata) % 4) + struct.pack("<qIIi", file_id, 0, len(body), 0)
    metadata += bytes(13)  # no scripts, other files, referred types or user's note
    start = _HEADER_SIZE + len(metadata)
    start += -start % 16
    header = struct.pack(">4I4x", len(metadata), start + len(body), _CONTAINER_VERSION, start)
    return [(header + metadata).ljust(start, b"\0"), body]


def _type_tree() -> bytes:
    """Returns the stored type tree: its nodes, depth first, and a table of the names that are not common ones."""
    offsets, table, nodes = {name: offset | IS_COMMON for offset, name in COMMON_NAMES.items()}, b"", []
    root = _Field("NavMeshData", "Base", _DATA, version=2)
    for index, (field, depth, flags) in enumerate(_walk(root, 0, 0)):
        for name in (field.type_name, field.name):
            if name not in offsets:
                offsets[name], table = len(table), table + name.encode() + b"\0"
        names, is_array = (offsets[field.type_name], offsets[field.name]), field.type_name == "Array"
        nodes.append(
            struct.pack("<HB?IIiiI8x", field.version, depth, is_array, *names, field.size, index, flags)
        )
    return b"".join([struct.pack("<ii", len(nodes), len(table)), *nodes, table])


def _walk(field: _Field, depth: int, inherited: int) -> Iterator[tuple[_Field, int, int]]:
    """Yields a field and all under it, each with its depth and its flags."""
    flags = inherited | field.flags
    yield field, depth, flags | _HOLDS_PADDED * field.holds_padded
    for child in field.children:
        yield from _walk(child, depth + 1, flags & ~_PADDED)
