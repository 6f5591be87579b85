"""Reads PLY, as text or as binary in either byte order, with faces of any size."""

import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.models.parts import Part, compact, strip_triangles, triangulate_faces
from navmesh.formats.reading import (
    Limit,
    check_limit,
    decode,
    expecting,
    fault,
    floats_or_nan,
    is_coordinate,
    line_of_word,
    quoted,
    read_bytes,
    to_floats,
)
from navmesh.mesh.faces import places_in_runs
from navmesh.support import checks
from navmesh.support.arrays import Ints

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_TYPES |= {np.dtype(code).name: code for code in (*_TYPES.values(), "i8", "u8")}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Property(NamedTuple):
    name: str
    kind: np.dtype[Any]
    count_kind: np.dtype[Any] | None  # for a list


class _Element(NamedTuple):
    """What the header says of one table, such as the vertices or the faces."""

    name: str
    rows: int
    properties: list[_Property]


class _Column(NamedTuple):
    """The values of one property, in all the rows of an element."""

    values: Any  # end to end
    counts: Ints  # in each row
    offsets: Ints  # where in the body each row's values start


class _Body:
    """The bytes after the header. A text body is first turned into float64 numbers."""

    def __init__(self, content: bytes, path: Path) -> None:
        self.content, self.path, self.offset = content, path, 0

    def read(self, element: _Element) -> dict[str, _Column]:
        """Returns the columns of the next element, by name.

        Rows usually have the same layout, so that of the first is tried for all. If it fails, they are walked one by
        one.
        """
        if element.rows == 0 or not element.properties:
            return {}
        self._need(self.offset + element.rows * len(element.properties))
        start = self.offset
        first = np.array([self._walk_row(element)])
        # For each row and property: where its values start, and how many there are.
        table = np.repeat(first, element.rows, axis=0)
        table[:, :, 0] += np.arange(element.rows)[:, None] * (self.offset - start)
        end = start + element.rows * (self.offset - start)
        if end <= len(self.content) and self._lists_match(element, table):
            self.offset = end
        else:
            table = np.array([first[0], *(self._walk_row(element) for _ in range(element.rows - 1))])
        return {
            field.name: _Column(self._gather(field.kind, offsets, counts), counts, offsets)
            for field, (offsets, counts) in zip(element.properties, table.transpose(1, 2, 0), strict=True)
        }

    def _walk_row(self, element: _Element) -> list[tuple[int, int]]:
        """Passes over the next row, and returns the offset and the number of values of each property."""
        row = []
        for field in element.properties:
            count = 1
            if field.count_kind is not None:
                self._need(self.offset + field.count_kind.itemsize)
                count = np.frombuffer(self.content, field.count_kind, 1, self.offset).item()
                self.offset += field.count_kind.itemsize
                if not (count >= 0 and float(count).is_integer()):
                    raise fault(self.path, f"a list of {quoted(field.name)} has the length {count:g}")
            row.append((self.offset, int(count)))
            self.offset += int(count) * field.kind.itemsize
        self._need(self.offset)
        return row

    def _lists_match(self, element: _Element, table: Ints) -> bool:
        """Returns whether every row's lists are as long as the first row's, as `table` guesses."""
        return all(
            (self._gather(kind, offsets - kind.itemsize, np.ones_like(offsets)) == counts).all()
            for (_, _, kind), (offsets, counts) in zip(
                element.properties, table.transpose(1, 2, 0), strict=True
            )
            if kind is not None
        )

    def _gather(self, kind: np.dtype[Any], offsets: Ints, counts: Ints) -> Any:
        """Returns `counts` values from each of `offsets`, end to end. The offsets need not be aligned."""
        at_every_byte = np.ndarray(
            max(len(self.content) - kind.itemsize + 1, 0), kind, self.content, strides=(1,)
        )
        return at_every_byte[np.repeat(offsets, counts) + places_in_runs(counts) * kind.itemsize]

    def _need(self, end: int) -> None:
        """Raises FileFormatError if the body ends before `end`."""
        if end > len(self.content):
            raise fault(self.path, "the file ends early: it is cut short, or a count in its header is wrong")


def read_ply(path: Path) -> list[Part]:
    """Returns the file's mesh, as a list of one part."""
    content = read_bytes(path)
    if b"\0" in content[:8]:  # two or four bytes to a letter, so all of it is text
        content = decode(content, path).encode()
    end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n)", content)
    if not end:
        raise fault(path, "not a PLY file: there is no 'end_header'")
    header = decode(content[: end.start()], path).split("\n")
    is_text, elements = _read_header(header, path)
    content = content[end.end() :]
    text = decode(content, path) if is_text else ""
    words, line_of = text.split(), partial(line_of_word, text, first_line=len(header) + 1 + bool(header[-1]))
    if is_text:
        content = floats_or_nan(words, path, line_of).tobytes()

    with expecting(path, "PLY"):
        body = _Body(content, path)
        tables = {element.name: body.read(element) for element in elements}
        if content[body.offset :].strip(b"" if is_text else b"\0\t\n\r\x1a "):
            raise fault(path, "there is more in the file than its header counts")
        if not (tables.get("face") or tables.get("tristrips")):
            raise fault(path, "there are no faces: turn the point cloud into a mesh first")
        axes = [tables["vertex"][axis] for axis in "xyz"]
        vertices = np.column_stack([axis.values for axis in axes]).astype(np.float64)
        corners, sizes = _faces(tables, len(vertices), path)
        # Only the vertices that faces use must be numbers.
        if len(bad := corners[~is_coordinate(vertices)[corners].all(axis=1)]):
            offsets = [axis.offsets[bad.min()] // 8 for axis in axes if is_text]  # a word is a float64
            to_floats([words[offset] for offset in offsets], path, lambda index: line_of(offsets[index]))
            checks.coordinates(vertices[bad.min()], f"vertex {bad.min()}")
        return [compact(vertices, triangulate_faces(vertices, corners, sizes)[0])]


def _faces(tables: dict[str, dict[str, _Column]], vertex_count: int, path: Path) -> tuple[Ints, Ints]:
    """Returns the corners of all faces end to end, and how many each face has."""
    table = tables.get("face") or tables["tristrips"]
    corners, sizes, _ = table.get("vertex_index") or table["vertex_indices"]
    Limit.TRIANGLES.check(path, len(corners) - 2 * len(sizes))
    if not tables.get("face"):
        corners = strip_triangles(np.insert(corners.astype(np.int64), np.cumsum(sizes), -1)).ravel()
        sizes = np.full(len(corners) // 3, 3)
    Limit.FACE_CORNERS.check(path, int(sizes.max(initial=0)))
    corners, sizes = corners[np.repeat(sizes >= 3, sizes)], sizes[sizes >= 3]
    return checks.indices(corners, "the faces' corners", vertex_count, columns=1).ravel(), sizes


def _read_header(lines: list[str], path: Path) -> tuple[bool, list[_Element]]:
    """Returns whether the body is text, and the elements that it holds."""
    order, elements = None, []
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, rows] if order and re.fullmatch("[0-9]{1,18}", rows):
                check_limit(path, int(rows), 3 * Limit.TRIANGLES.maximum, f"rows of {quoted(name)}")
                elements.append(_Element(name, int(rows), []))
            case ["property", kind, *name] if elements and kind in _TYPES and name:
                elements[-1].properties.append(_Property(" ".join(name), _dtype(kind, order), None))
            case ["property", "list", count, kind, name] if elements and count in _TYPES and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _dtype(kind, order), _dtype(count, order)))
            case ["format" | "element" | "property", *_]:  # any other line is a remark
                raise fault(path, f"{quoted(line)} does not belong here in a PLY header", number)
    return order == "=", elements


def _dtype(name: str, order: str | None) -> np.dtype[Any]:
    return np.dtype(np.float64 if order == "=" else f"{order}{_TYPES[name]}")
