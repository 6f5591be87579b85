"""Reads and writes Wavefront OBJ. Materials count only by name, so the .mtl file is never needed."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from navmesh.formats.models.parts import Part, compact, triangulate_faces
from navmesh.formats.reading import (
    Limit,
    fault,
    floats_or_nan,
    is_coordinate,
    quoted,
    read_text,
    to_floats,
    to_integers,
    warn,
)
from navmesh.support.arrays import Floats, Ints
from navmesh.support.words import counted

# The statements that add no surface.
_NO_SURFACE = (
    "vt vn vp vc vw l p s t mg mtllib maplib usemap lod bevel c_interp d_interp shadow_obj trace_obj ctech "
    "stech cstype deg bmat step curv curv2 parm trim hole scrv sp end con csh "
    "newmtl ka kd ks ke ns ni d tr tf illum"
)
_SKIPPED = frozenset(_NO_SURFACE.split())
_NAMING = frozenset(("o", "g", "usemtl", "mtllib", "maplib", "usemap"))
_KEYWORDS = _SKIPPED | _NAMING | {"v", "f", "fo"}
_KEYWORD = re.compile(r"[a-z_]{2}\w*|[a-z]", re.ASCII)
_FACE_EXTRAS = re.compile(r"/\S*")


class _Reader:
    """Collects the statements of a file as words. `finish` then converts them all at once, which is quicker."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.coordinates: list[str] = []
        self.vertex_lines: list[int] = []
        self.corners: list[str] = []
        self.faces: list[tuple[int, int, int, int]] = []  # line, size, vertices before it, part
        self.parts: dict[tuple[str, ...], int] = {(): 0}
        self.names = {"o": "", "g": "", "usemtl": ""}
        self.part = 0
        self.groups: dict[int, str] = {}  # by part
        self.unknown: list[tuple[int, str]] = []  # line and keyword

    def take(self, number: int, keyword: str, rest: str) -> None:
        """Takes one statement, which is on the line `number`."""
        if keyword == "v":
            self._vertex(number, rest.partition("#")[0].split())
        elif keyword in ("f", "fo"):
            self._face(number, _FACE_EXTRAS.sub("", rest.partition("#")[0]).split())
        elif keyword in self.names:
            self._name(keyword, rest)
        elif keyword == "call":
            raise fault(self.path, "'call' draws in another file, which is not read: export one file", number)
        elif keyword == "surf":
            raise fault(self.path, "free-form surfaces cannot be read: export the model as polygons", number)
        elif keyword not in _SKIPPED:
            if not _KEYWORD.fullmatch(keyword):
                # Skipping a damaged vertex would shift every index after it.
                raise fault(self.path, f"{quoted(keyword)} is not an OBJ statement", number)
            self.unknown.append((number, keyword))

    def _vertex(self, number: int, words: list[str]) -> None:
        # A bad vertex keeps its place, and is an error only if a face uses it.
        self.coordinates += words[:3] if len(words) >= 3 else ("", "", "")
        self.vertex_lines.append(number)

    def _face(self, number: int, words: list[str]) -> None:
        if len(words) < 3:
            return
        if len(words) > Limit.FACE_CORNERS.maximum:
            cause = f"a face may have {Limit.FACE_CORNERS.maximum} corners, not {len(words)}"
            raise fault(self.path, cause, number)
        self.corners += words
        self.faces.append((number, len(words), len(self.vertex_lines), self.part))
        Limit.TRIANGLES.check(self.path, len(self.corners) - 2 * len(self.faces))

    def _name(self, keyword: str, rest: str) -> None:
        """Takes the name of an object, a group or a material, and picks the part that later faces go to."""
        if keyword == "o":
            self.names["g"] = ""
        # 3ds Max names materials like "Material #25".
        self.names[keyword] = re.split(r"(?:^|\s)#(?!\d)", rest)[0].strip()
        names = (*self.names.values(), *self.names["g"].split())
        self.part = self.parts.setdefault(tuple(dict.fromkeys(filter(None, names))), len(self.parts))
        self.groups[self.part] = self.names["g"]
        Limit.OBJECTS.check(self.path, len(self.parts))

    def finish(self) -> list[Part]:
        """Returns the parts that have faces."""
        if not self.faces:
            return []
        for line, keyword in self.unknown[:1]:
            skipped = counted(len(self.unknown), "line")
            warn(
                self.path,
                f"skipped {skipped} that OBJ has no statement for: {quoted(keyword)} on line {line}",
            )
        lines, sizes, seen, parts = np.array(self.faces).T
        corners = self._indices(np.repeat(lines, sizes), np.repeat(seen, sizes))
        vertices = self._vertices(corners)
        triangles, owners = triangulate_faces(vertices, corners, sizes)
        order = np.argsort(parts[owners], kind="stable")
        groups = np.split(triangles[order], np.cumsum(np.bincount(parts[owners]))[:-1])
        return [
            compact(vertices, rows, names)
            for names, rows in zip(self.parts, groups, strict=False)
            if len(rows)
        ]

    def _vertices(self, used: Ints) -> Floats:
        """Returns all the vertices. Only those that faces use must be numbers."""
        words, lines = self.coordinates, self.vertex_lines
        vertices = floats_or_nan(words, self.path, lambda index: lines[index // 3]).reshape(-1, 3)
        if len(bad := used[~is_coordinate(vertices)[used].all(axis=1)]):
            first = int(bad.min())
            if not words[3 * first]:
                raise fault(self.path, "a vertex needs three numbers with spaces between them", lines[first])
            to_floats(words[3 * first : 3 * first + 3], self.path, lambda _: lines[first])  # names the word
        return vertices

    def _indices(self, lines: Ints, seen: Ints) -> Ints:
        """Returns each corner's vertex, from 0. A negative index counts back from the `seen` ones before it."""
        written = to_integers(self.corners, self.path, lambda index: lines[index])
        indices = np.where(written < 0, seen + written, written - 1)
        count = len(self.vertex_lines)
        for index in np.flatnonzero((indices < 0) | (indices >= count))[:1]:
            cause = f"there is no vertex {written[index]}: the file has {count}, counted from 1"
            raise fault(self.path, cause, lines[index])
        return indices


def read_obj(path: Path) -> list[Part]:
    """Returns one part for each combination of object, group and material."""
    return _read(path).finish()


def read_groups(path: Path) -> dict[str, list[Part]]:
    """Returns the parts of `read_obj` by the name of their group, which is "" for those in none."""
    reader = _read(path)
    groups: dict[str, list[Part]] = {}
    for part in reader.finish():
        groups.setdefault(reader.groups.get(reader.parts[part.names], ""), []).append(part)
    return groups


def _read(path: Path) -> _Reader:
    reader = _Reader(path)
    for number, keyword, rest in _statements(read_text(path)):
        reader.take(number, keyword, rest)
    return reader


def obj_text(vertices: Floats, groups: dict[str, Ints]) -> str:
    """Returns an OBJ file with an object and a material of the same name for each group of triangles."""
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in vertices.tolist()]
    for name, triangles in groups.items():
        lines += [f"o {name}", f"usemtl {name}"]
        lines += [f"f {a} {b} {c}" for a, b, c in (triangles + 1).tolist()]
    return "\n".join([*lines, ""])


def _statements(text: str) -> Iterator[tuple[int, str, str]]:
    """Yields the line number, the keyword and the rest of each statement. Continued lines are joined."""
    pending: list[str] = []
    lines = [*text.split("\n"), ""]
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if line.endswith("\\") and _continues(pending[0] if pending else line, line, lines[number]):
            pending.append(line[:-1])
            continue
        if pending:
            number, line, pending = number - len(pending), " ".join([*pending, line]), []
        if line and line[0] != "#":
            keyword, *rest = line.split(None, 1)
            yield number, keyword.lower(), rest[0] if rest else ""


def _continues(first: str, line: str, following: str) -> bool:
    """Returns whether a final backslash joins two lines. A comment or a name may end in one by chance."""
    keyword, next_keyword = ("".join(text.lower().split()[:1]) for text in (first, following))
    return "#" not in line and not (keyword in _NAMING and next_keyword in _KEYWORDS)
