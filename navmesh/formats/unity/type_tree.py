"""Reads any object of a binary container by its type tree, which is the stored description of its fields.

The result is shaped like the same object's YAML, except that numbers are numbers and blobs are bytes.
"""

import struct
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import Limit
from navmesh.formats.unity.container import Cursor, StoredType

# Names that Unity keeps in one table for all files, by their offset in it. Only those in use are listed.
COMMON_NAMES = {
    76: "bool", 81: "char", 106: "data", 117: "double", 155: "first", 161: "float", 222: "int", 231: "long long",
    349: "m_Enabled", 374: "m_GameObject", 427: "m_Name", 452: "m_PrefabInternal", 469: "m_PrefabParentObject",
    490: "m_Script", 499: "m_StaticEditorFlags", 778: "second", 789: "short", 795: "size", 800: "SInt16",
    807: "SInt32", 814: "SInt64", 821: "SInt8", 840: "string", 894: "TypelessData", 907: "UInt16", 914: "UInt32",
    921: "UInt64", 928: "UInt8", 934: "unsigned int", 947: "unsigned long long", 966: "unsigned short",
    1093: "m_CorrespondingSourceObject", 1121: "m_PrefabInstance",
    0: "AABB", 49: "Array", 55: "Base", 434: "m_ObjectHideFlags", 633: "PPtr<Object>", 646: "PPtr<Prefab>",
    741: "Quaternionf", 981: "vector", 997: "Vector3f", 1138: "m_PrefabAsset",
}  # fmt: skip
IS_COMMON = 0x80000000
_IS_PADDED = 0x4000
_FLOATS = {"float": "f", "double": "d"}
_INTEGERS = {1: "b", 2: "h", 4: "i", 8: "q"}  # by size


class _Field(NamedTuple):
    name: str
    type_name: str
    size: int
    is_array: bool
    is_padded: bool
    children: list["_Field"]


def read_fields(stored: StoredType, body: bytes, guids: list[str], path: Path) -> dict[str, Any]:
    """Returns the fields of one object. `guids` are those of the container's external files."""
    return _Reader(Cursor(body, path), guids).read(_tree_of(stored, path))


def field_names(stored: StoredType) -> set[str]:
    """Returns the names of a type's top-level fields."""
    return {_name_at(node.name, stored.names) for node in stored.nodes if node.depth == 1}


def _tree_of(stored: StoredType, path: Path) -> _Field:
    """Returns the root field of a type. The file lists its fields depth first, each with its depth."""
    parents: list[_Field] = []
    for node in stored.nodes:
        Limit.NESTING.check(path, node.depth)
        name, type_name = (_name_at(offset, stored.names) for offset in (node.name, node.type_name))
        field = _Field(name, type_name, node.size, node.is_array, bool(node.flags & _IS_PADDED), [])
        if node.depth:
            parents[node.depth - 1].children.append(field)
        parents[node.depth :] = [field]
    return parents[0]


def _name_at(offset: int, names: bytes) -> str:
    if offset & IS_COMMON:
        return COMMON_NAMES.get(offset - IS_COMMON, str(offset))
    return names[offset : names.index(b"\0", offset)].decode(errors="replace")


class _Reader:
    """Reads the values of one object from its bytes, field by field."""

    def __init__(self, cursor: Cursor, guids: list[str]) -> None:
        self._cursor, self._guids = cursor, guids
        self._values_left = 4 * len(cursor.content) + 1000  # fields that take no bytes could go on for ever

    def read(self, field: _Field) -> Any:
        """Reads one field: an array, a number, a string or a list that wraps an array, or a group of fields."""
        self._values_left -= 1
        if self._values_left < 0:
            raise ValueError("an object's type does not fit its bytes")
        if field.is_array:
            value = self._array(field.children[1])
        elif not field.children:
            value = self._number(field)
        elif field.children[0].is_array:
            value = self.read(field.children[0])
            value = value.decode(errors="replace") if field.type_name == "string" else value
        else:
            value = self._record({child.name: self.read(child) for child in field.children})
        if field.is_padded:
            self._cursor.align()
        return value

    def _array(self, item: _Field) -> Any:
        """Reads an array. One of plain integers stays packed bytes, as it does in a text file."""
        count = self._cursor.count()
        if item.children or item.type_name in _FLOATS:
            return [self.read(item) for _ in range(count)]
        return self._cursor.take(count * item.size)

    def _number(self, field: _Field) -> Any:
        content = self._cursor.take(field.size)
        if field.size not in _INTEGERS:
            return None
        code = _FLOATS.get(field.type_name) or _INTEGERS[field.size]
        is_unsigned = field.type_name.lower().startswith("u")
        return struct.unpack("<" + (code.upper() if is_unsigned else code), content)[0]

    def _record(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Returns a group of fields. A reference is given the names that it has in a text file."""
        if "m_PathID" not in fields:
            return fields
        file = fields["m_FileID"]
        return {"fileID": fields["m_PathID"], **({"guid": self._guids[file - 1]} if file else {})}
