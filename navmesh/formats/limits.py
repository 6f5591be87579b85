"""How much a file may hold. Each limit is far above real use, and is checked before the work it bounds."""

from pathlib import Path

from navmesh.errors import FileFormatError

FILE_BYTES = 2 * 2**30
UNPACKED_BYTES = 2**30
NESTING = 100
TRIANGLES = 20_000_000
FACE_CORNERS = 4096
GRID_CELLS = 2**26
HEIGHTMAP_SAMPLES = 5000**2
OBJECTS = 1_000_000


def check(path: Path, count: int, limit: int, what: str) -> None:
    """Refuse a file that holds more than `limit` of `what`."""
    if count > limit:
        shown = f"{count:,}" if count < 10**30 else "too many"
        raise FileFormatError(f"{path}: {shown} {what} is past the limit of {limit:,}")
