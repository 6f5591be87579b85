"""Carries a mesh's own .navmesh file inside its OBJ or GLB export, where other programs ignore it.

Triangles alone lose links, thin walls, shapes and the agent's size. A checksum of the rest of the file shows whether
the copy still matches the triangles.
"""

import base64
import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.documents import parse_json
from navmesh.formats.kinds import EXPORT_MARK, MIRRORED_MARK
from navmesh.formats.models.gltf import GLB_HEADER, split_glb
from navmesh.formats.native.container import packed, unpacked
from navmesh.formats.native.content import decoded, encoded
from navmesh.formats.reading import Limit, decode, expecting, read_bytes
from navmesh.world.saved import SavedWorld

_OBJ_PREFIX = "#navmesh "
_LINE_LENGTH = 240  # some readers of OBJ have a line buffer of 256 bytes


class Embedded(NamedTuple):
    """The mesh that was found inside an export."""

    saved: SavedWorld
    is_current: bool  # the file's triangles are still those that were written


def obj_with(obj: bytes, saved: SavedWorld) -> bytes:
    """Returns the OBJ file with the mesh in comments at its end."""
    text = _as_text(saved, _obj_checksum(obj.decode()))
    lines = (
        f"{_OBJ_PREFIX}{text[start : start + _LINE_LENGTH]}\n" for start in range(0, len(text), _LINE_LENGTH)
    )
    return f"# {_mark(saved)}\n".encode() + obj + "".join(lines).encode()


def glb_with(glb: bytes, saved: SavedWorld) -> bytes:
    """Returns the GLB file with the mesh in `asset.extras`, which editors drop when they save it again."""
    head, binary = split_glb(glb, Path())
    document = json.loads(head)
    del document["asset"]
    extras = {"navmesh": _as_text(saved, _glb_checksum(document, binary))}
    asset = {"version": "2.0", "generator": _mark(saved), "extras": extras}
    text = json.dumps({"asset": asset, **document}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    _, _, _, old_text_size, _ = GLB_HEADER.unpack_from(glb)
    body = text + glb[GLB_HEADER.size + old_text_size :]
    return GLB_HEADER.pack(b"glTF", 2, GLB_HEADER.size + len(body), len(text), b"JSON") + body


def read_embedded(path: Path) -> Embedded | None:
    """Returns the mesh inside a file for which `is_export` holds, or None if it has been taken out."""
    content = read_bytes(path)
    with expecting(path, "exported navmesh"):
        if content.startswith(b"glTF"):
            head, binary = split_glb(content, path)
            document = parse_json(decode(head, path), path)
            text = document.pop("asset").get("extras", {}).get("navmesh")
            checksum = _glb_checksum(document, binary)
        else:
            obj = decode(content, path)
            lines = map(str.split, obj.split("\n"))
            text = "".join(words[-1] for words in lines if words[:1] == [_OBJ_PREFIX.strip()])
            checksum = _obj_checksum(obj)
        if not text:
            return None
        unpacker = zlib.decompressobj()
        file = unpacker.decompress(base64.b64decode(text), Limit.UNPACKED_BYTES.maximum)
        if not unpacker.eof:
            raise ValueError(
                "the mesh inside it is cut short or too large. baked=True opens its triangles alone"
            )
        fields, arrays = unpacked(file, path)
        return Embedded(decoded(fields, arrays), fields["export_checksum"] == checksum)


def _mark(saved: SavedWorld) -> str:
    """Returns the words near the start of an export that `is_export` looks for."""
    return MIRRORED_MARK if saved.is_mirrored and saved.data.frame.up else EXPORT_MARK


def _as_text(saved: SavedWorld, checksum: int) -> str:
    """Returns the mesh's .navmesh file in compressed Base64, with the export's checksum in its header."""
    fields, arrays = encoded(replace(saved, prepared=None))
    file = b"".join(packed({**fields, "export_checksum": checksum}, arrays))
    return base64.b64encode(zlib.compress(file, 1)).decode()


def _obj_checksum(text: str) -> int:
    """Returns a checksum that ignores comments and white space, which an editor or Git may change."""
    statements = (line.partition("#")[0] for line in text.split("\n"))
    return zlib.crc32(" ".join(" ".join(statements).split()).encode())


def _glb_checksum(document: Any, binary: bytes | None) -> int:
    return zlib.crc32(binary or b"", zlib.crc32(json.dumps(document, sort_keys=True).encode()))
