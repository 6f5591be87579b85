"""Reads terrain sets, which Tiled's files call Wang sets. They say which terrain covers which part of a tile."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import shapely

from navmesh.formats.maps.marks import Description
from navmesh.formats.maps.tiled.document import describe

# A Wang id lists a tile's terrains clockwise from its top edge: edges at even places, corners at odd ones.
# These are the cells that those places cover, in a tile that is cut into 3 × 3, or into 2 × 2 if it has only corners.
_THIRDS = ((1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0))
_QUARTERS = ((1, 0), (1, 1), (0, 1), (0, 0))


class Terrain(NamedTuple):
    """The names and properties of a terrain, and those of its set."""

    own: Description
    of_set: Description


class WangTile(NamedTuple):
    """A tile in one terrain set."""

    wang_id: tuple[int, ...]  # numbers of terrains, from 1; 0 is none
    terrains: list[Terrain]

    def patches(self, *, whole: bool) -> list[tuple[Any, Terrain]]:
        """Returns each terrain's part of the unit square. With `whole`, the commonest takes all of it."""
        edges, corners = self.wang_id[0::2], self.wang_id[1::2]
        if whole:
            side, numbers = 1, {(0, 0): _commonest(self.wang_id)}
        elif not any(edges):
            side, numbers = 2, dict(zip(_QUARTERS, corners, strict=True))
        else:
            side, numbers = 3, dict(zip(_THIRDS, self.wang_id, strict=True)) | {(1, 1): _commonest(edges)}
            if not any(corners) and len(set(edges)) == 1:
                numbers = dict.fromkeys(numbers, edges[0])
        patches = []
        for number in sorted(set(numbers.values()) - {0}):
            boxes = [shapely.box(x, y, x + 1, y + 1) for (x, y), each in numbers.items() if each == number]
            shape = shapely.simplify(shapely.union_all(boxes), 0)
            patches.append(
                (shapely.transform(shape, lambda points: points / side), self.terrains[number - 1])
            )
        return patches


def wang_tiles(tileset: Any, tiles: dict[int, Any]) -> Iterator[tuple[int, WangTile]]:
    """Yields each tile's id and terrains, for each set that it is in, as any version of Tiled writes them."""
    for wang_set in tileset.get("wangsets") or ():
        # Before Tiled 1.5, edges and corners had lists of their own, each numbered from 1.
        edge_colours = wang_set.get("edgecolors", [])
        colours = wang_set.get("colors") or edge_colours + wang_set.get("cornercolors", [])
        terrains = [Terrain(describe(each, "terrain"), describe(wang_set, "terrain")) for each in colours]
        for tile in wang_set.get("wangtiles", ()):
            numbers = _numbers(tile["wangid"])
            numbers[1::2] = [number and number + len(edge_colours) for number in numbers[1::2]]
            yield tile["tileid"], _checked(numbers, terrains)
    # The oldest files have one list of terrains, and give each tile its four corners.
    terrains = [
        Terrain(describe(each, "terrain"), Description([], {}, "")) for each in tileset.get("terrains", ())
    ]
    for tile_id, tile in tiles.items():
        if terrains and (written := tile.get("terrain")):
            words = written.split(",") if isinstance(written, str) else written
            top_left, top_right, low_left, low_right = (0 if word == "" else int(word) + 1 for word in words)
            yield tile_id, _checked([0, top_right, 0, low_right, 0, low_left, 0, top_left], terrains)


def _numbers(wang_id: Any) -> list[int]:
    """Returns the terrain numbers in a Wang id."""
    if isinstance(wang_id, str) and "," not in wang_id:  # four bits each, before Tiled 1.5
        return [int(wang_id, 16) >> 4 * place & 15 for place in range(8)]
    return [int(word) for word in (wang_id.split(",") if isinstance(wang_id, str) else wang_id)]


def _checked(numbers: list[int], terrains: list[Terrain]) -> WangTile:
    if len(numbers) != 8 or not all(0 <= number <= len(terrains) for number in numbers):
        raise ValueError(f"the Wang id {numbers[:9]} does not fit a set of {len(terrains)} terrains")
    return WangTile(tuple(numbers), terrains)


def _commonest(numbers: tuple[int, ...]) -> int:
    """Returns the number other than 0 that occurs most often, or 0 if there is none."""
    return next((number for number, _ in Counter(filter(None, numbers)).most_common(1)), 0)
