"""PLY, text and binary in either byte order, with faces of any size."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats import limits
from navmesh.formats.reading import (
    decode,
    expecting,
    fault,
    line_of_word,
    quoted,
    read_bytes,
    to_floats,
    wide_encoding,
)
from navmesh.formats.scenes.parts import Part, triangulate_faces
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
    name: str
    rows: int
    properties: list[_Property]


class _Body:
    """The bytes after the header. A text body is first turned into float64 numbers."""

    def __init__(self, content: bytes, path: Path) -> None:
        self.content, self.path, self.place = content, path, 0

    def read(self, element: _Element) -> dict[str, tuple[Any, Ints]]:
        """For each property, its values end to end and how many each row has."""
        if element.rows == 0 or not element.properties:
            return {}
        self._need(self.place + element.rows * len(element.properties))
        start = self.place
        first = np.array([self._walk_row(element)])
        table = np.repeat(first, element.rows, axis=0)
        table[:, :, 0] += np.arange(element.rows)[:, None] * (self.place - start)
        end = start + element.rows * (self.place - start)
        if end <= len(self.content) and self._lists_match(element, table):
            self.place = end
        else:
            table = np.array([first[0], *(self._walk_row(element) for _ in range(element.rows - 1))])
        return {
            field.name: (self._gather(field.kind, places, counts), counts)
            for field, (places, counts) in zip(element.properties, table.transpose(1, 2, 0), strict=True)
        }

    def _walk_row(self, element: _Element) -> list[tuple[int, int]]:
        """The place and the number of values of each property in the next row."""
        row = []
        for field in element.properties:
            count = 1
            if field.count_kind is not None:
                self._need(self.place + field.count_kind.itemsize)
                count = np.frombuffer(self.content, field.count_kind, 1, self.place).item()
                self.place += field.count_kind.itemsize
                if count < 0 or count != int(count):
                    raise fault(self.path, f"a list of {quoted(field.name)} has the length {count:g}")
            row.append((self.place, int(count)))
            self.place += int(count) * field.kind.itemsize
        self._need(self.place)
        return row

    def _lists_match(self, element: _Element, table: Ints) -> bool:
        """Whether every row's lists are as long as the first row's, as `table` guesses."""
        return all(
            (self._gather(kind, places - kind.itemsize, np.ones_like(places)) == counts).all()
            for (_, _, kind), (places, counts) in zip(
                element.properties, table.transpose(1, 2, 0), strict=True
            )
            if kind is not None
        )

    def _gather(self, kind: np.dtype[Any], places: Ints, counts: Ints) -> Any:
        at_every_byte = np.ndarray(
            max(len(self.content) - kind.itemsize + 1, 0), kind, self.content, strides=(1,)
        )
        return at_every_byte[np.repeat(places, counts) + places_in_runs(counts) * kind.itemsize]

    def _need(self, end: int) -> None:
        if end > len(self.content):
            raise fault(self.path, "the file ends early: it is cut short, or a count in its header is wrong")


def read_ply(path: Path) -> list[Part]:
    """The file's one mesh."""
    content = read_bytes(path)
    if wide_encoding(content):
        content = decode(content, path).encode()
    end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n)", content)
    if not end:
        raise fault(path, "not a PLY file: there is no 'end_header'")
    header = decode(content[: end.start()], path).split("\n")
    is_text, elements = _read_header(header, path)
    content = content[end.end() :]
    if is_text:
        text, first_line = decode(content, path), len(header) + 1 + bool(header[-1])
        content = to_floats(text.split(), path, lambda index: line_of_word(text, index, first_line)).tobytes()

    with expecting(path, "PLY"):
        body = _Body(content, path)
        tables = {element.name: body.read(element) for element in elements}
        if content[body.place :].strip():
            raise fault(path, "there is more in the file than its header counts")
        if not tables.get("face"):
            raise fault(path, "there are no faces: turn a point cloud or triangle strips into a mesh first")
        vertices = checks.coordinates(
            np.column_stack([tables["vertex"][axis][0] for axis in "xyz"]), "the vertices"
        )
        corners, sizes = tables["face"].get("vertex_index") or tables["face"]["vertex_indices"]
        limits.check(path, int(sizes.max()), limits.FACE_CORNERS, "corners in one face")
        limits.check(path, len(corners) - 2 * len(sizes), limits.TRIANGLES, "triangles")
        corners = checks.indices(corners, "the faces' corners", len(vertices), columns=1).ravel()
        return [Part(vertices, triangulate_faces(vertices, corners, sizes)[0])]


def _read_header(lines: list[str], path: Path) -> tuple[bool, list[_Element]]:
    order, elements = None, []
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case [] | ["ply"] | ["comment" | "obj_info", *_]:
                pass
            case ["format", name, _] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, rows] if order and re.fullmatch("[0-9]{1,18}", rows):
                limits.check(path, int(rows), 3 * limits.TRIANGLES, f"rows of {quoted(name)}")
                elements.append(_Element(name, int(rows), []))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _dtype(kind, order), None))
            case ["property", "list", count, kind, name] if elements and count in _TYPES and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _dtype(kind, order), _dtype(count, order)))
            case _:
                raise fault(path, f"{quoted(line)} does not belong here in a PLY header", number)
    return order == "=", elements


def _dtype(name: str, order: str | None) -> np.dtype[Any]:
    return np.dtype(np.float64 if order == "=" else f"{order}{_TYPES[name]}")
