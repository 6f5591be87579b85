"""Numbering the live triangles as users see them, at one moment."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import Bundle, column, kernel, scalar
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.slots import SlotPool
from navmesh.mesh.tile_pool import PlacedTile, TilePool
from navmesh.support.arrays import Bools, Ints, Records, spans

_LEAST_ROWS = 8192
_ROW = np.dtype(
    [
        ("order", np.int64),
        ("slot", np.int32),
        ("parent", np.int32),
        ("source", np.int32),
        ("earlier", np.int32),  # the row before it for the same slot, or NONE
        ("alive", np.bool_),
    ],
    align=True,
)


class _Columns(NamedTuple):
    """What the numbering depends on, by slot."""

    alive: Bools
    parent: Ints
    source: Ints  # of each base triangle; it may end after the last of them
    order: Ints  # of each piece; it is empty if there are none


class _Journal(Bundle):
    """How slots have changed since they were last copied. Rows are only ever added, so each moment is a count."""

    rows: Records = column(_ROW)
    count: int = scalar(int)
    latest: Ints = column(np.int32)  # by slot: its last row, or NONE


class Numbering:
    """Live triangles counted from 0: the tiles' whole triangles first, then the others in their sources' order.

    It depends on the tiles and shapes in place, not on how slots were handed out, and it outlives later edits.
    """

    def __init__(
        self, copied: _Columns, journal: _Journal | None, count: int, tiles: tuple[PlacedTile, ...]
    ) -> None:
        self._copied, self._journal, self._count, self.tiles = copied, journal, count, tiles

    @staticmethod
    def of(mesh: Mesh, tiles: tuple[PlacedTile, ...]) -> "Numbering":
        """Numbers a mesh without cuts. The result holds only while the mesh stays as it is."""
        return Numbering(_Columns(mesh.alive, mesh.parent, mesh.source, mesh.parent[:0]), None, 0, tiles)

    def updated(self, pool: TilePool, tiles: tuple[PlacedTile, ...]) -> "Numbering":
        """Returns the numbering after a commit. It empties the pool's list of changed slots."""
        mesh, slots, journal = pool.mesh, pool.slots, self._journal
        if mesh is pool.base:
            return Numbering.of(mesh, tiles)
        if journal and (count := _record(mesh, slots, journal)) != NONE:
            is_same = count == self._count and tiles is self.tiles
            return self if is_same else Numbering(self._copied, journal, count, tiles)
        slots.is_changed[:], slots.changed_count, slots.reordered_count = False, 0, 0
        copied = _Columns(mesh.alive.copy(), mesh.parent.copy(), mesh.source.copy(), slots.order.copy())
        rows = np.empty(max(len(mesh.alive) // 2, _LEAST_ROWS), _ROW)
        return Numbering(
            copied, _Journal(rows=rows, latest=np.full(len(mesh.alive), NONE, np.int32)), 0, tiles
        )

    @cached_property
    def slots(self) -> Ints:
        """The slot of each triangle."""
        alive, parent, source, order = self._whole
        firsts, stops = np.array([(tile.first, tile.slots.stop) for tile in self.tiles], int).reshape(-1, 2).T
        sources, rank = spans(firsts, stops - firsts), np.full(len(alive), NONE)
        rank[sources] = np.arange(len(sources))
        others = np.flatnonzero(alive & (rank == NONE))
        within = np.where(parent[others] == others, 0, order[others]) if len(order) else others
        others = others[np.lexsort((within, parent[others], rank[source[parent[others]]]))]
        return np.concatenate([sources[alive[sources]], others])

    @cached_property
    def ids(self) -> Ints:
        """The number of the triangle in each slot, or NONE."""
        ids = np.full(len(self._whole.alive), NONE, np.int32)
        ids[self.slots] = np.arange(len(self.slots))
        return ids

    def origin_of(self, slot: int) -> tuple[PlacedTile, int]:
        """Returns the tile that a live or base triangle comes from, and which of that tile's own triangles."""
        source = self._read("source", self._read("parent", slot))
        firsts, tiles = self._by_slot
        tile = tiles[int(firsts.searchsorted(source, "right")) - 1]
        return tile, source - tile.first

    def _read(self, column: str, slot: int) -> int:
        if journal := self._journal:
            row = journal.latest[slot]
            while row >= self._count:
                row = journal.rows["earlier"][row]
            if row != NONE:
                return int(journal.rows[column][row])
        return int(getattr(self._copied, column)[slot])

    @cached_property
    def _by_slot(self) -> tuple[Ints, list[PlacedTile]]:
        tiles = sorted(self.tiles, key=lambda tile: tile.first)
        return np.array([tile.first for tile in tiles]), tiles

    @cached_property
    def _whole(self) -> _Columns:
        if self._journal is None or self._count == 0:
            return self._copied
        rows = self._journal.rows[: self._count]
        is_last = np.ones(len(rows), bool)
        is_last[rows["earlier"][rows["earlier"] != NONE]] = False
        rows, whole = (
            rows[is_last],
            _Columns(*(np.resize(old, len(self._copied.alive)) for old in self._copied)),
        )
        for name, values in whole._asdict().items():
            values[rows["slot"]] = rows[name]
        return whole


@kernel
def _record(mesh: Mesh, slots: SlotPool, journal: _Journal) -> int:
    """Adds a row for each changed or reordered slot. Returns the count of rows, or NONE if they do not fit."""
    count = slots.changed_count + slots.reordered_count
    if journal.count + count > len(journal.rows) or len(journal.latest) != len(mesh.alive):
        return NONE
    for index in range(count):
        is_changed = index < slots.changed_count
        slot = slots.changed[index] if is_changed else slots.reordered[index - slots.changed_count]
        row = journal.rows[journal.count]
        row.slot, row.earlier, row.order = slot, journal.latest[slot], slots.order[slot]
        row.alive, row.parent = mesh.alive[slot], mesh.parent[slot]
        row.source = mesh.source[slot] if slot < len(mesh.source) else NONE
        journal.latest[slot], slots.is_changed[slot] = journal.count, False
        journal.count += 1
    slots.changed_count = slots.reordered_count = 0
    return journal.count
