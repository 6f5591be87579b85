"""Unity's binary container: a header, a description of each type, then the objects."""

import struct
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import fault
from navmesh.formats.unity.data import CLASS_ID, OTHER_ASSET, AssetData, Link

_OLDEST, _NEWEST = 14, 22
_SCRIPT_CLASS_ID = 114
_OLD_SETTINGS = ("tileSize", "walkableHeight", "walkableRadius", "walkableClimb", "cellSize")
_SETTINGS = (
    *("agentRadius", "agentHeight", "agentSlope", "agentClimb", "ledgeDropHeight", "maxJumpAcrossDistance"),
    *("minRegionArea", "manualCellSize", "cellSize", "manualTileSize", "tileSize", "accuratePlacement"),
)


class _Layout(NamedTuple):
    """What a type's description says of its fields."""

    class_id: int
    names: set[bytes]
    preamble: int  # bytes before m_Name


class _Cursor:
    def __init__(self, content: bytes, path: Path, place: int = 0) -> None:
        self.content, self.path, self.place = content, path, place

    def take(self, size: int) -> bytes:
        if size < 0 or self.place + size > len(self.content):
            raise fault(self.path, "the Unity asset is cut short or damaged")
        self.place += size
        return self.content[self.place - size : self.place]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def count(self) -> int:
        return self.unpack("I")[0]

    def align(self) -> None:
        self.place += -self.place % 4

    def items(self, size: int) -> bytes:
        """A list of items of `size` bytes each."""
        content = self.take(self.count() * size)
        self.align()
        return content


def read_objects(content: bytes, path: Path) -> dict[int, AssetData]:
    """Each NavMeshData, by its id."""
    version, data_start, cursor = _read_header(content, path)
    cursor.place = content.index(b"\0", cursor.place) + 1  # Unity's version
    _platform, has_type_trees = cursor.unpack("i?")
    if not has_type_trees:
        raise fault(path, "this file is from a built game: open the NavMesh.asset in the Unity project")
    layouts = [_read_layout(cursor, version) for _ in range(cursor.count())]
    objects, total = {}, 0
    for _ in range(cursor.count()):
        cursor.align()
        identity, start, size, kind = cursor.unpack("qqII" if version >= 22 else "qIII")
        cursor.take({14: 4, 15: 5, 16: 3}.get(version, 0))
        # Older containers give an object's class, and newer ones its place among the types.
        layout = layouts[kind] if version >= 16 else {layout.class_id: layout for layout in layouts}[kind]
        if (total := total + size) > len(content):
            raise fault(path, "the Unity asset is cut short or damaged")
        if layout.class_id == CLASS_ID:
            body = _Cursor(content, path, data_start + start).take(size)
            objects[identity] = _read_data(_Cursor(body, path, layout.preamble), layout.names)
    if not objects:
        raise fault(path, OTHER_ASSET)
    return objects


def _read_header(content: bytes, path: Path) -> tuple[int, int, _Cursor]:
    if content.startswith(b"UnityFS"):
        raise fault(path, "asset bundles cannot be read: open the NavMesh.asset in the Unity project")
    version, data_start, big_endian = struct.unpack_from(">II?", content.ljust(20, b"\0"), 8)
    if not 0 < version < 100:
        raise fault(path, "not a Unity asset")
    if version < _OLDEST:
        raise fault(path, "the asset is from before Unity 5: bake it again in a newer Unity")
    if version > _NEWEST or big_endian:
        raise fault(path, f"Unity's container version {version} cannot be read: export the navmesh as OBJ")
    if version < 22:
        return version, data_start, _Cursor(content, path, 20)
    return version, struct.unpack_from(">Q", content, 32)[0], _Cursor(content, path, 48)


def _read_layout(cursor: _Cursor, version: int) -> _Layout:
    (class_id,) = cursor.unpack("i")
    cursor.take(3 if version >= 17 else int(version == 16))
    cursor.take(32 if class_id == _SCRIPT_CLASS_ID or class_id < 0 else 16)
    node_count, names_size = cursor.unpack("II")
    node = struct.Struct("<2xB9xi" + ("16x" if version >= 19 else "8x"))
    sizes = [size for depth, size in node.iter_unpack(cursor.take(node_count * node.size)) if depth == 1]
    names = set(cursor.take(names_size).split(b"\0"))
    if version >= 21:
        cursor.take(4 * cursor.count())
    return _Layout(class_id, names, sum(sizes[: [*sizes, -1].index(-1)]))


def _read_data(cursor: _Cursor, names: set[bytes]) -> AssetData:
    cursor.items(1)  # m_Name
    tiles = []
    for _ in range(cursor.count()):
        tiles.append(cursor.items(1))
        cursor.take(16 * (b"m_Hash" in names))
    if b"m_NavMeshParams" in names:
        settings = dict(zip(_OLD_SETTINGS, cursor.unpack("5f"), strict=True))
    else:
        settings = dict(zip(_SETTINGS, cursor.unpack("4x7f?3xf?3xi?3x"), strict=True))
        cursor.take(8 * (b"maxJobWorkers" in names) + 4 * (b"debug" in names))
    # A terrain reference grew a matrix in the version that renamed this setting.
    cursor.items(80 if b"buildHeightMesh" in names else 24)
    for _ in range(cursor.count()):  # height meshes: vertices, indices, bounds and a tree
        cursor.items(12), cursor.items(4), cursor.take(24), cursor.items(32)
    links = [Link(row[:3], row[3:6], *row[6:]) for row in struct.iter_unpack("<6f4xHBB", cursor.items(32))]
    if b"m_SourceBounds" not in names:
        return AssetData(tiles, settings, links)
    return AssetData(tiles, settings, links, cursor.unpack("24x4f"), cursor.unpack("3f"))
