"""Cuts a Detour file into its tiles and their arrays. Detour itself checks no count, so each is checked here."""

from pathlib import Path

import numpy as np

from navmesh.formats.detour import layout
from navmesh.formats.detour.layout import TILE_HEADER, TILE_MAGIC, StoredTile
from navmesh.formats.polygon_tiles.decoding import require
from navmesh.formats.reading import fault

_PORTABLE = "have recast4j write it with ByteOrder.LITTLE_ENDIAN and cCompatibility on"
_REFUSED = {
    b"TEST": "this is a Detour tile cache, which holds height layers and no mesh: build its tiles, and save those",
    b"TSET": "this is a big-endian Detour tile cache, which holds height layers and no mesh",
    b"PAMM": "this is a TrinityCore movement map (.mmtile), which cannot be read",
    **dict.fromkeys((b"MSET", b"DNAV"), f"this Detour file is big-endian, which cannot be read: {_PORTABLE}"),
}
_RECAST4J_VERSIONS = range(0x8801, 0x8900)


def parse(content: bytes, path: Path) -> tuple[list[StoredTile], bool]:
    """Returns the tiles of a tile set or of one bare tile, and whether the file has habitat-sim's header."""
    magic, version = bytes(content[:4]), int.from_bytes(content[4:8], "little")
    if magic in _REFUSED:
        raise fault(path, _REFUSED[magic])
    if magic not in (layout.SET_MAGIC, TILE_MAGIC):
        hint = "If it belongs to a .gltf file, open that"
        raise fault(path, f"this is not a Detour tile set, which starts with TESM. {hint}")
    if version in _RECAST4J_VERSIONS:
        raise fault(path, f"this is recast4j's own layout, which cannot be read: {_PORTABLE}")
    if magic == TILE_MAGIC:
        return [_tile(memoryview(content), (12, 16))], False
    if len(content) < layout.SET_HEADER.size:
        raise fault(path, "the file is cut short inside its header")
    if version not in (layout.SET_VERSION, layout.HABITAT_VERSION):
        raise fault(path, f"this Detour tile set has version {version}, and only 1 and 2 can be read")
    is_habitat = version == layout.HABITAT_VERSION
    start = layout.SET_HEADER.size + is_habitat * layout.HABITAT_SETTINGS_BYTES
    return _tiles(memoryview(content)[start:], layout.SET_HEADER.unpack_from(content)[2], path), is_habitat


def _tiles(body: memoryview, count: int, path: Path) -> list[StoredTile]:
    """Returns the tiles that follow a set's header. Each has a record with its reference and its size before it."""
    # Nothing states the width of references, but a tile follows its record at once.
    is_wide = body[layout.WIDE_RECORD.size :][:4] == TILE_MAGIC
    record, tiles = layout.WIDE_RECORD if is_wide else layout.RECORD, list[StoredTile]()
    while len(tiles) < count:
        if len(body) < record.size:
            raise fault(path, f"the header counts {count:,} tiles, but the file ends after {len(tiles):,}")
        reference, size = record.unpack_from(body)
        if reference == 0 or size == 0:  # Detour's own mark for the end
            body = body[record.size :]
            break
        if not 0 < size <= len(body) - record.size:
            cause = f"tile {len(tiles) + 1} claims {size:,} bytes, and {len(body) - record.size:,} are left"
            raise fault(path, f"{cause}: the file is cut short or damaged")
        tiles.append(_tile(body[record.size :][:size], (16 if is_wide else 12,)))
        body = body[record.size + size :]
    if body[record.size :][:4] == TILE_MAGIC or body[:4] == TILE_MAGIC:
        raise fault(
            path, f"the file is damaged: its list of tiles ends after {len(tiles):,}, but more follow"
        )
    require(len({tuple(tile.header["cell"]) for tile in tiles}) == len(tiles), "has the place of another")
    return tiles


def _tile(content: memoryview, slot_sizes: tuple[int, ...]) -> StoredTile:
    """Returns one tile's arrays. Of `slot_sizes`, the one with which the counts add up to its size is used."""
    require(len(content) >= TILE_HEADER.itemsize, "is cut short")
    header = np.frombuffer(content, TILE_HEADER, 1)[0]
    require(header["magic"] == TILE_MAGIC, "does not start as Detour's do")
    require(header["version"] == layout.TILE_VERSION, f"has version {header['version']}, and not 7")
    counts = {name: int(header[name]) for name in StoredTile._fields[1:]}
    require(min(counts.values()) >= 0, "has a count below zero")
    for types in map(layout.section_types, slot_sizes):
        sizes = [TILE_HEADER.itemsize, *(counts[name] * types[name].itemsize for name in counts)]
        if sum(sizes) == len(content):
            break
    else:
        raise ValueError(f"a tile has {len(content):,} bytes, but its counts add up to {sum(sizes):,}")
    arrays = [
        np.frombuffer(content, types[name], counts[name], start)
        for name, start in zip(counts, np.cumsum(sizes).tolist(), strict=False)
    ]
    tile, ground = StoredTile(header, *arrays), counts["patches"]
    is_link = tile.polygons["area_and_type"] >> layout.AREA_BITS != 0
    require(
        ground + len(tile.links) == len(is_link) and not is_link[:ground].any() and is_link[ground:].all(),
        "has polygons that do not match its counts of ground and off-mesh connections",
    )
    owners = tile.links["polygon"]
    require(((owners >= ground) & (owners < len(is_link))).all(), "has a damaged off-mesh connection")
    return tile
