"""Parses an FBX file, binary or text, into a tree of records. Most of it is not geometry, so values are read lazily."""

import re
import struct
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.reading import Limit, decode, fault

_BINARY_MARK = b"Kaydara FBX Binary"
_HEADER_SIZE = 27
_WIDE_OFFSETS = 7500  # the version from which a record's sizes take 64 bits
_NUMBERS = {"Y": "<h", "C": "<B", "B": "<B", "Z": "<b", "I": "<i", "L": "<q", "F": "<f", "D": "<d"}
_ARRAYS = {"b": "u1", "c": "u1", "i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}
_TOKEN = re.compile(
    r'(?P<numbers>[-+.\d][^\s,{}]*+(?:\s*+,\s*+[-+.\d][^\s,{}]*+)*+)|"(?P<text>[^"]*+)"|(?P<name>[\w|]++):'
    r"|(?P<open>\{)|(?P<close>\})|;[^\n]*+|\*\d++|(?P<word>\w++)"
)


class Record:
    """A name, some values, and further records."""

    name: str

    @property
    def values(self) -> list[Any]:
        raise NotImplementedError

    @property
    def children(self) -> list["Record"]:
        raise NotImplementedError

    def array(self) -> Any:
        """Returns the record's numbers. Version 7 has them in one array, and version 6 has a value for each."""
        raise NotImplementedError

    def all(self, *names: str) -> list["Record"]:
        """Returns the records that a chain of names leads down to."""
        found = [self]
        for name in names:
            found = [child for record in found for child in record.children if child.name == name]
        return found


def read_records(content: bytes, path: Path) -> Record:
    """Returns a nameless record whose children are the file's top records."""
    if content.startswith(_BINARY_MARK):
        (version,) = struct.unpack_from("<I", content, _HEADER_SIZE - 4)
        heading = struct.Struct("<QQQB" if version >= _WIDE_OFFSETS else "<IIIB")
        return _BinaryRecord(
            "", memoryview(content), heading, _Offsets(_HEADER_SIZE, _HEADER_SIZE, len(content))
        )
    if b"FBXHeaderExtension:" not in content[:4096].replace(b"\0", b""):
        raise fault(path, "this is not an FBX file")
    return _parse_text(decode(content, path))


class _Offsets(NamedTuple):
    """Where the parts of a binary record lie in the file."""

    values: int
    children: int
    end: int


class _BinaryRecord(Record):
    def __init__(self, name: str, content: memoryview, heading: struct.Struct, offsets: _Offsets) -> None:
        self.name, self._content, self._heading, self._offsets = name, content, heading, offsets

    @property
    def _stored_values(self) -> memoryview:
        return self._content[self._offsets.values : self._offsets.children]

    @cached_property
    def values(self) -> list[Any]:  # type: ignore[override]
        return list(_binary_values(self._stored_values))

    @cached_property
    def children(self) -> list[Record]:  # type: ignore[override]
        content, heading = self._content, self._heading
        offset, stop = self._offsets.children, self._offsets.end
        children: list[Record] = []
        while offset < stop:
            end, _, size, name_size = heading.unpack_from(content, offset)
            if end == 0:
                break
            start = offset + heading.size + name_size
            if not start + size <= end <= stop:
                raise ValueError("the file is cut short or damaged")
            name = str(content[start - name_size : start], "latin-1")
            children.append(_BinaryRecord(name, content, heading, _Offsets(start, start + size, end)))
            offset = end
        return children

    def array(self) -> Any:
        stored = self._stored_values
        if len(stored) and (code := _NUMBERS.get(chr(stored[0]))):
            return np.frombuffer(stored, [("code", "u1"), ("value", code)])["value"]
        return next(_binary_values(stored), np.zeros(0))


def _binary_values(stored: memoryview) -> Iterator[Any]:
    """Yields the numbers, strings and arrays of a record. Each is stored after a letter for its type."""
    offset = 0
    while offset < len(stored):
        code, offset = chr(stored[offset]), offset + 1
        if code in _NUMBERS:
            yield struct.unpack_from(_NUMBERS[code], stored, offset)[0]
            offset += struct.calcsize(_NUMBERS[code])
        elif code in "SR":
            (size,) = struct.unpack_from("<I", stored, offset)
            offset += 4 + size
            yield str(stored[offset - size : offset], "utf-8", "replace")
        elif code in _ARRAYS:
            count, is_packed, size = struct.unpack_from("<III", stored, offset)
            offset, kind = offset + 12 + size, np.dtype(_ARRAYS[code])
            if count * kind.itemsize > Limit.UNPACKED_BYTES.maximum:
                raise ValueError(f"an array is past the limit of {Limit.UNPACKED_BYTES.maximum:,} bytes")
            items: Any = stored[offset - size : offset]
            if is_packed:
                items = zlib.decompressobj().decompress(items, count * kind.itemsize + 1)
            yield np.frombuffer(items, kind, count)
        else:
            raise ValueError("the file is damaged")


class _TextRecord(Record):
    children: list[Record] = []  # noqa: RUF012 (it only replaces the property)

    def __init__(self, name: str) -> None:
        self.name, self.children, self.tokens = name, [], list[re.Match[str]]()

    @cached_property
    def values(self) -> list[Any]:  # type: ignore[override]
        values: list[Any] = []
        for token in self.tokens:
            if token["numbers"]:
                words = map(str.strip, token["numbers"].split(","))
                values += [int(word) if word.lstrip("-").isdigit() else float(word) for word in words]
            else:
                values.append(token["word"] or token["text"])
        return values

    def array(self) -> Any:
        holder: Any = self.children[0] if self.children else self
        return np.array([word for token in holder.tokens for word in token[0].split(",")], float)


def _parse_text(text: str) -> Record:
    latest = _TextRecord("")
    open_records = [latest]
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "name":
            open_records[-1].children.append(latest := _TextRecord(token["name"]))
        elif token.lastgroup == "open":
            open_records.append(latest)
        elif token.lastgroup == "close":
            open_records.pop()
        elif token.lastgroup:
            latest.tokens.append(token)
    if len(open_records) != 1:
        raise ValueError("the file is cut short or damaged")
    return open_records[0]
