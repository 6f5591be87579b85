"""The live triangles at one moment, in the numbering that users see."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.mesh.pool import Mesh
from navmesh.mesh.slots import PAGE_BITS
from navmesh.mesh.tile_pool import PlacedTile, TilePool
from navmesh.support.arrays import Bools, Ints, spans


class Page(NamedTuple):
    """A copy of some slots in a row."""

    alive: Bools
    parent: Ints
    source: Ints  # of each base triangle


class Numbering:
    """Live triangles counted from 0: the tiles' whole triangles first, then the others in their sources' order.

    It depends on the tiles and shapes in place, not on how slots were handed out, and it outlives later edits.
    """

    def __init__(self, pages: tuple[Page, ...], tiles: tuple[PlacedTile, ...]) -> None:
        self._pages, self.tiles = pages, tiles

    @staticmethod
    def of(mesh: Mesh, tiles: tuple[PlacedTile, ...]) -> "Numbering":
        """One that holds only while the mesh stays as it is."""
        return Numbering((Page(mesh.alive, mesh.parent, mesh.source),), tiles)

    def updated(self, pool: TilePool, tiles: tuple[PlacedTile, ...]) -> "Numbering":
        """The numbering after an edit. It copies only the pages that the edit changed."""
        mesh, is_changed = pool.mesh, pool.slots.is_page_changed
        if mesh is pool.base:
            return Numbering.of(mesh, tiles)
        changed = is_changed.nonzero()[0].tolist()
        if not changed and tiles is self.tiles:
            return self
        pages = [*self._pages, *self._pages[:1] * (len(is_changed) - len(self._pages))]
        for number in changed:
            rows = slice(number << PAGE_BITS, (number + 1) << PAGE_BITS)
            pages[number] = Page(mesh.alive[rows].copy(), mesh.parent[rows].copy(), mesh.source[rows].copy())
        is_changed[:] = False
        return Numbering(tuple(pages), tiles)

    @cached_property
    def slots(self) -> Ints:
        """The slot of each triangle."""
        alive, parent, source = self._whole
        firsts, stops = np.array([(tile.first, tile.slots.stop) for tile in self.tiles], int).reshape(-1, 2).T
        sources, rank = spans(firsts, stops - firsts), np.full(len(alive), NONE)
        rank[sources] = np.arange(len(sources))
        others = np.flatnonzero(alive & (rank == NONE))
        others = others[np.lexsort((parent[others], rank[source[parent[others]]]))]
        return np.concatenate([sources[alive[sources]], others])

    @cached_property
    def ids(self) -> Ints:
        """The number of the triangle in each slot, or NONE."""
        ids = np.full(len(self._whole.alive), NONE, np.int32)
        ids[self.slots] = np.arange(len(self.slots))
        return ids

    def origin_of(self, slot: int) -> tuple[PlacedTile, int]:
        """The tile that a live or base triangle comes from, and which of that tile's own triangles."""
        source = self._read("source", self._read("parent", slot))
        firsts, tiles = self._by_slot
        tile = tiles[int(firsts.searchsorted(source, "right")) - 1]
        return tile, source - tile.first

    def _read(self, column: str, slot: int) -> int:
        number = slot >> PAGE_BITS if len(self._pages) > 1 else 0
        return int(getattr(self._pages[number], column)[slot - (number << PAGE_BITS)])

    @cached_property
    def _by_slot(self) -> tuple[Ints, list[PlacedTile]]:
        tiles = sorted(self.tiles, key=lambda tile: tile.first)
        return np.array([tile.first for tile in tiles]), tiles

    @cached_property
    def _whole(self) -> Page:
        return (
            self._pages[0]
            if len(self._pages) == 1
            else Page(*map(np.concatenate, zip(*self._pages, strict=True)))
        )
