"""The .navmesh container: a JSON header and named arrays, under a checksum. Saved crowds use it too."""

import json
import math
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats.documents import parse_json
from navmesh.formats.reading import Limit, expecting, fault, quoted, read_bytes
from navmesh.formats.writing import write_atomically
from navmesh.support import checks

MAGIC = b"NAVMESH\0"
VERSION = 2  # the one that is written, and the newest that can be read
_PREFIX = struct.Struct("<8sIIQ")  # magic, version, size of the header, size of the file
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 8
_TYPES = ("|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8")


def write_container(path: Path, content: Any, arrays: Mapping[str, Any]) -> None:
    """Saves `content`, which JSON must be able to hold, and arrays of plain numbers, atomically."""
    chunks = packed(content, arrays)
    Limit.FILE_BYTES.check(path, sum(map(len, chunks)))  # or it could not be loaded again
    write_atomically(path, chunks)


def packed(content: Any, arrays: Mapping[str, Any]) -> list[bytes]:
    """Returns the bytes of a container, in chunks."""
    table, chunks, offset = {}, [], 0
    for name, array in arrays.items():
        array = np.asarray(array, array.dtype.newbyteorder("<"))
        kind = checks.choice(array.dtype.str, f"the type of {name}", _TYPES)
        table[name] = {"type": kind, "shape": array.shape, "offset": offset}
        chunks += [array.tobytes(), bytes(-array.nbytes % _ALIGNMENT)]
        offset += array.nbytes + len(chunks[-1])
    header = json.dumps(
        {"content": content, "arrays": table}, allow_nan=False, separators=(",", ":")
    ).encode()
    header += b" " * (-len(header) % _ALIGNMENT)
    size = _PREFIX.size + len(header) + offset + _CHECKSUM.size
    chunks = [_PREFIX.pack(MAGIC, VERSION, len(header), size), header, *chunks]
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    return [*chunks, _CHECKSUM.pack(checksum)]


def read_container(path: Path) -> tuple[Any, dict[str, Any]]:
    """Returns a file's content, and its arrays as writable copies. What they hold is not validated yet."""
    return unpacked(read_bytes(path), path)


def unpacked(data: bytes, path: Path) -> tuple[Any, dict[str, Any]]:
    """Returns the content and the arrays in the bytes of a container. `path` is for messages."""
    file = memoryview(data)
    header_end = _PREFIX.size + _check_envelope(file, path)
    with expecting(path, ".navmesh data"):
        header = parse_json(str(file[_PREFIX.size : header_end], "utf-8"), path)
        body = file[header_end : -_CHECKSUM.size]
        arrays, end = {}, 0
        for name, entry in header["arrays"].items():
            kind = np.dtype(checks.choice(entry["type"], f"the type of {quoted(name)}", _TYPES))
            shape = [
                checks.integer(side, f"the shape of {quoted(name)}", minimum=0, maximum=2**31)
                for side in entry["shape"][:8]
            ]
            start = checks.integer(entry["offset"], f"the offset of {quoted(name)}", minimum=end)
            end = start + math.prod(shape) * kind.itemsize
            if end > len(body):
                raise fault(path, f"the array {quoted(name)} reaches past the end of the file")
            stored = np.frombuffer(body[start:end], np.uint8 if kind.kind == "b" else kind).reshape(shape)
            arrays[name] = stored.astype(kind.newbyteorder("="))
        return header["content"], arrays


def _check_envelope(file: memoryview, path: Path) -> int:
    """Checks the magic, the version, the size and the checksum, and returns the size of the header."""
    if not MAGIC.startswith(file[: len(MAGIC)]):
        raise fault(path, "not a .navmesh file saved by this library")
    if len(file) < _PREFIX.size + _CHECKSUM.size:
        raise fault(path, "the file is truncated")
    _, version, header_size, size = _PREFIX.unpack_from(file)
    if version > VERSION:
        raise fault(
            path, f"its format version, {version}, is newer than {VERSION}: upgrade navmesh to open it"
        )
    if len(file) != size:
        cause = "truncated" if len(file) < size else "damaged"
        raise fault(path, f"the file is {cause}: it has {len(file):,} bytes, and should have {size:,}")
    if version < 1 or _CHECKSUM.unpack(file[-_CHECKSUM.size :])[0] != zlib.crc32(file[: -_CHECKSUM.size]):
        raise fault(path, "the checksum is wrong: the file was damaged or altered after it was saved")
    return header_size
