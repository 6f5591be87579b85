"""Reads STL, binary and text."""

import re
from pathlib import Path

import numpy as np

from navmesh.formats.models.parts import Part
from navmesh.formats.reading import (
    Limit,
    decode,
    expecting,
    fault,
    quoted,
    read_bytes,
    to_floats,
    warn,
)
from navmesh.support import checks

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(path: Path) -> list[Part]:
    """Returns one part for each solid. Winding says which way a facet faces, and stored normals are ignored."""
    content = read_bytes(path)
    count = int.from_bytes(content[80:_HEADER_BYTES], "little")
    spare_bytes = len(content) - _HEADER_BYTES - count * _FACET.itemsize
    # Binary files may start with "solid" too, so their size is the better sign.
    if spare_bytes != 0:
        if b"\0" not in (unpadded := content.rstrip(b"\0")):
            return _read_text(decode(unpadded, path), path)
        if b"endloop" in content[:4096].translate(None, b"\0 ").lower():  # text in UTF-16 has zero bytes too
            return _read_text(decode(content, path), path)
    if spare_bytes < 0:
        raise fault(
            path, f"the header counts {count:,} facets, which does not fit the file's size: is it cut short?"
        )
    if count == 0:  # a writer that streams its facets cannot go back to count them
        count = spare_bytes // _FACET.itemsize
    elif spare_bytes >= _FACET.itemsize and len(set(content[-spare_bytes:].strip())) > 1:
        warn(
            path, f"the header counts {count:,} facets, and the {spare_bytes:,} bytes after them are ignored"
        )
    Limit.TRIANGLES.check(path, count)
    with expecting(path, "STL"):
        corners = np.frombuffer(content, _FACET, count, _HEADER_BYTES)["corners"].reshape(-1, 3)
        return [Part(checks.coordinates(corners, "the vertices"), np.arange(3 * count).reshape(-1, 3))]


def _read_text(text: str, path: Path) -> list[Part]:
    """Returns the solids of a text file. Loops of under three vertices are dropped."""
    words: list[str] = []
    vertex_lines: list[int] = []
    solids = [("", 0)]  # name and first vertex
    loop_start, keyword = 0, "endsolid"
    for number, line in enumerate(text.split("\n"), 1):
        if not (fields := line.split()) or fields[0].startswith(("#", "//", ";")):
            continue
        keyword = fields[0].lower()
        if keyword == "end":  # some writers spell "end loop" and "end solid"
            keyword = "".join(fields[:2]).lower()
        if keyword == "vertex" and len(fields) == 4:
            words += fields[1:]
            vertex_lines.append(number)
        elif keyword in ("endloop", "solid", "endsolid"):
            if len(vertex_lines) - loop_start > (3 if keyword == "endloop" else 0):
                raise fault(path, "a facet needs three vertices, then 'endloop'", number)
            if len(vertex_lines) - loop_start < 3:  # a line or a point
                del vertex_lines[loop_start:], words[3 * loop_start :]
            loop_start = len(vertex_lines)
            Limit.TRIANGLES.check(path, len(vertex_lines) // 3)
            if keyword == "solid":
                solids.append((re.sub(r"^\s*\S+", "", line).strip(), len(vertex_lines)))
        elif keyword not in ("facet", "outer", "endfacet", "color"):
            raise fault(path, f"{quoted(line.strip())} is not an STL statement", number)
    if keyword != "endsolid":
        raise fault(path, "'endsolid' is missing: the file is cut short", text.rstrip().count("\n") + 1)
    vertices = to_floats(words, path, lambda index: vertex_lines[index // 3]).reshape(-1, 3)
    blocks = np.split(vertices, [first for _, first in solids[1:]])
    return [
        Part(block, np.arange(len(block)).reshape(-1, 3), (name,) if name else ())
        for (name, _), block in zip(solids, blocks, strict=True)
    ]
