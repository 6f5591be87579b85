"""Parses Unity's binary container: a header, a description of each type, the objects, and the files they refer to."""

import struct
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import fault

_OLDEST, _NEWEST = 14, 22
_SCRIPT_CLASS_ID = 114
_DAMAGED = "the Unity asset is cut short or damaged"


class Cursor:
    """Reads little-endian values from bytes in order, and raises FileFormatError at their end."""

    def __init__(self, content: bytes, path: Path, offset: int = 0) -> None:
        self.content, self.path, self.offset = content, path, offset

    def take(self, size: int) -> bytes:
        """Reads `size` bytes."""
        if size < 0 or self.offset + size > len(self.content):
            raise fault(self.path, _DAMAGED)
        self.offset += size
        return self.content[self.offset - size : self.offset]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Reads the values of a `struct` format."""
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def count(self) -> int:
        """Reads the length of an array."""
        return self.unpack("I")[0]

    def align(self) -> None:
        """Skips to the next multiple of four bytes."""
        self.offset += -self.offset % 4

    def items(self, size: int) -> bytes:
        """Reads an array whose items have `size` bytes each, and returns all their bytes."""
        content = self.take(self.count() * size)
        self.align()
        return content

    def skip_text(self) -> None:
        """Skips a string that ends in a zero byte."""
        self.offset = self.content.index(b"\0", self.offset) + 1


class TypeNode(NamedTuple):
    """One field in the description of a type. Its two names are offsets into a table of names."""

    depth: int
    is_array: bool
    type_name: int
    name: int
    size: int  # -1 if it varies
    flags: int


class StoredType(NamedTuple):
    """The description of one type: its fields, depth first, and its table of names."""

    class_id: int
    is_stripped: bool
    nodes: list[TypeNode]
    names: bytes


class Container:
    """A parsed binary file. `objects` has each object's type and bytes, by its file id."""

    def __init__(self, content: bytes, path: Path) -> None:
        version, data_start, cursor = _read_header(content, path)
        cursor.skip_text()  # Unity's version
        _platform, has_type_trees = cursor.unpack("i?")
        if not has_type_trees:
            raise fault(path, "this file is from a built game: open the NavMesh.asset in the Unity project")
        types = [_read_type(cursor, version) for _ in range(cursor.count())]
        # Older containers give an object's class, and newer ones its index among the types.
        by_key = dict(enumerate(types)) if version >= 16 else {each.class_id: each for each in types}
        self.objects: dict[int, tuple[StoredType, bytes]] = {}
        total = 0
        for _ in range(cursor.count()):
            cursor.align()
            file_id, start, size, key = cursor.unpack("qqIi" if version >= 22 else "qIIi")
            cursor.take({14: 4, 15: 5, 16: 3}.get(version, 0))
            if (total := total + size) > len(content):
                raise fault(path, _DAMAGED)
            self.objects[file_id] = by_key[key], Cursor(content, path, data_start + start).take(size)
        self._after_objects = cursor

    def external_guids(self) -> list[str]:
        """Returns the GUIDs of the other files, which references count from 1."""
        cursor = Cursor(self._after_objects.content, self._after_objects.path, self._after_objects.offset)
        for _ in range(cursor.count()):  # the scripts in use
            cursor.take(4)
            cursor.align()
            cursor.take(8)
        guids = []
        for _ in range(cursor.count()):
            cursor.skip_text()
            guids.append(cursor.take(20)[15::-1].hex()[::-1])  # each byte has its low digit first
            cursor.skip_text()
        return guids


def is_binary(content: bytes) -> bool:
    """Returns whether a Unity file is binary. Its header then has zero bytes, but so has text in UTF-16."""
    head = content[:64]
    return b"\0" in head and b"%YAML" not in head.replace(b"\0", b"")


def _read_header(content: bytes, path: Path) -> tuple[int, int, Cursor]:
    """Returns the container's version, the offset of its objects, and a cursor at what follows the header."""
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
        return version, data_start, Cursor(content, path, 20)
    return version, struct.unpack_from(">Q", content, 32)[0], Cursor(content, path, 48)


def _read_type(cursor: Cursor, version: int) -> StoredType:
    (class_id,) = cursor.unpack("i")
    is_stripped = any(cursor.take(3 if version >= 17 else int(version == 16))[:1])
    cursor.take(32 if class_id == _SCRIPT_CLASS_ID or class_id < 0 else 16)
    node_count, names_size = cursor.unpack("II")
    node = struct.Struct("<2xB?IIi4xi" + ("8x" if version >= 19 else ""))
    nodes = list(map(TypeNode._make, node.iter_unpack(cursor.take(node_count * node.size))))
    names = cursor.take(names_size)
    if version >= 21:
        cursor.take(4 * cursor.count())
    return StoredType(class_id, is_stripped, nodes, names)
