"""Keeps one world's tables of landmarks, and measures them a little at a time.

No answer depends on how much has been measured, so the work can wait until it pays. Searches report the work that they
have done, and measuring then gets a few times as much. No query waits for more than a few milliseconds of that.
"""

import weakref
from collections.abc import Callable, Mapping

import numpy as np

from navmesh.geometry.areas import AREA_COUNT
from navmesh.mesh.box_tree import Extent, extent_of
from navmesh.mesh.layout import FIXED
from navmesh.mesh.mesh import CONNECTION, Mesh
from navmesh.mesh.tile_pool import PlacedTile, TilePool
from navmesh.paths.landmarks.measuring import SLICE, Steps, measure_landmarks
from navmesh.paths.landmarks.table import Landmarks, UncarvedMesh
from navmesh.paths.landmarks.tile import TileLandmarks
from navmesh.query.filters import Filter
from navmesh.support.arrays import Floats, Records
from navmesh.support.locks import ProcessLock

# Work is counted in steps from one triangle to the next.
# How many times as much work goes to measuring as searches have done, and the most slices that one query waits for.
_FIRST_MEASURING, _REMEASURING = (4, 12), (0.5, 1)
_FIRST_WORK, _WORK_A_TRIANGLE = 200_000, 8  # before any is measured, as the ground may change again
_MOSTLY = 0.707  # of the ground. No level drawn on a grid has just that share, so rounding never decides
_RIM = 1e-3  # of a tile's width
_TABLES_KEPT, _COSTS_WATCHED = 2, 64  # of those for unequal costs

NO_LANDMARKS, NO_TILE_LANDMARKS = Landmarks(), TileLandmarks()


class _Table:
    """The landmarks for one set of costs, as far as they have been measured."""

    def __init__(self, patience: float) -> None:
        self.landmarks = self.newest = NO_LANDMARKS  # those in use, and those being measured
        self.steps: Steps[None] | None = None
        self.is_whole = self.was_whole = False
        self.patience, self.credit = patience, -patience
        self.tiles: dict[int, PlacedTile] = {}  # that it is measured on, by their first slots
        self.has_own_ground = True  # the steps no longer read the pool's

    def outlasts(self, pool: TilePool) -> bool:
        """Returns whether the table still holds: fixed tiles have only gone, or have come back to their old slots."""
        if not (self.has_own_ground and len(self.newest.sources)):
            return False
        gone = dict(self.tiles)
        for tile in pool.placed.values():
            old = gone.pop(tile.first, None)
            if old is not tile and not (old and _is_same(old, tile)):
                return False
        # One that overlapped another may have kept that one from a seam.
        return not any(
            tile.surface != FIXED or pool.fixed_tiles_near(_inside(tile)) for tile in gone.values()
        )


class LandmarkStore:
    """A world's landmarks, by costs. The world changes it while no query runs, and queries measure under its lock.

    `covered_links` has the connections of the links that obstacles close, and the world keeps it up to date. The tables
    know those too, or each would weaken the bounds once its obstacle moved on.
    """

    def __init__(self, covered_links: Mapping[int, Records]) -> None:
        self._covered_links = covered_links
        self.version = 0  # it rises with every change
        self.tile_landmarks = NO_TILE_LANDMARKS
        self._placed: dict[int, PlacedTile] = {}
        self._sizes: Floats | None = None  # of those tiles' ground, by area
        self._paint: Callable[[], Steps[UncarvedMesh]] | None = None
        self._tables: dict[bytes, _Table] = {}  # by costs; the key of ground of one cost is empty
        self._lock = ProcessLock()

    def attach(self, mesh: Mesh) -> None:
        """Makes these the landmarks of a live mesh, and of the clearance meshes that are made from it."""
        mesh.landmark_store, self._mesh = (
            self,
            weakref.ref(mesh),
        )  # the copies are kept until the mesh is gone

    def change_tiles(self, pool: TilePool) -> None:
        """Forgets the tables that no longer hold. A tile's own landmarks serve while it is the only fixed one."""
        tables, self._tables = self._tables, {}
        for key, table in tables.items():
            if table.outlasts(pool):
                table.landmarks.is_base = table.newest.is_base = False
                self._tables[key] = table
            elif table.steps:  # the ground changes sooner than it can be measured
                self._tables[key] = _Table(2 * table.patience)
        self._placed, self._sizes, self.tile_landmarks = pool.placed, None, NO_TILE_LANDMARKS
        for tile in pool.placed.values() if pool.fixed_count == 1 else ():
            if tile.surface == FIXED and tile.built.landmarks:
                self.tile_landmarks = tile.built.landmarks.shallow_copy()
                self.tile_landmarks.first = tile.first
        self.version += 1

    def change_paint(self, paint: Callable[[], Steps[UncarvedMesh]] | None) -> None:
        """Forgets what was measured over unequal costs. `paint` builds the ground, unless the base will do."""
        self._tables = {key: table for key, table in self._tables.items() if not key}
        self._paint = paint
        self.version += 1

    def landmarks_for(self, filter: Filter) -> Landmarks:
        """Returns the best table for a filter. One that was measured over ground of one cost bounds any costs."""
        for key in (_key_of(filter), b""):
            if (table := self._tables.get(key)) and table.landmarks is not NO_LANDMARKS:
                return table.landmarks
        return NO_LANDMARKS

    def is_mostly_cheap(self, filter: Filter) -> bool:
        """Returns whether most of the tiles' ground that the filter allows is of its least cost."""
        if self._sizes is None:
            self._sizes = sum(
                (tile.built.sizes_by_area for tile in self._placed.values()), np.zeros(AREA_COUNT)
            )
        return bool(
            self._sizes @ (filter.cost == filter.cheapest) > _MOSTLY * (self._sizes @ (filter.cost < np.inf))
        )

    def is_measured(self, filter: Filter) -> bool:
        """Returns whether the filter's table has all its landmarks."""
        return (table := self._tables.get(_key_of(filter))) is not None and table.is_whole

    def measure_some(self, filter: Filter, work: float, has_new_links: bool) -> None:
        """Measures in proportion to `work`, which searches with this filter have done since they last reported."""
        lock = self._lock()
        if lock.locked():  # another thread is at it
            return
        with lock:
            table = self._table_for(filter)
            if table.is_whole and has_new_links:
                table.patience *= 2  # links may change all the time
                table.is_whole, table.credit = False, -table.patience
            # A whole table that only misses some links is still of use, so its successor is in no hurry.
            eagerness, most_slices = _REMEASURING if table.was_whole else _FIRST_MEASURING
            table.credit = min(table.credit + work, most_slices * SLICE / eagerness)
            while table.credit > 0 and not table.is_whole:
                table.credit -= SLICE / eagerness
                self._advance(table, filter)

    def measure_all(self, filter: Filter) -> None:
        """Measures what is left of the filter's table."""
        with self._lock():
            table = self._table_for(filter)
            while not table.is_whole:
                self._advance(table, filter)

    def _table_for(self, filter: Filter) -> _Table:
        """Returns the table for the filter's costs, which is new if there was none."""
        key, tables = _key_of(filter), dict(self._tables)
        table = tables.pop(key, None) or _Table(_FIRST_WORK + _WORK_A_TRIANGLE * self._live.base_count)
        idle = [other for other, each in tables.items() if other and not (each.steps or each.is_whole)]
        if len(idle) >= _COSTS_WATCHED:
            del tables[idle[0]]
        self._tables = tables | {key: table}  # the one that was last of use comes last
        return table

    def _advance(self, table: _Table, filter: Filter) -> None:
        """Does one slice of a table's measuring."""
        # An interruption ends the steps, so they are put back only once this one is over.
        steps, table.steps = table.steps, None
        if steps is None:
            self._make_room(filter)
            table.tiles, table.has_own_ground = {tile.first: tile for tile in self._placed.values()}, False
            links = np.concatenate([self._live.connections, *self._covered_links.values()], dtype=CONNECTION)
            steps = measure_landmarks(self._live, links, filter, None if filter.is_uniform else self._paint)
        try:
            landmarks = next(steps)
        except StopIteration:
            table.landmarks, table.is_whole, table.was_whole = table.newest, True, True
            self.version += 1
            return
        table.steps, table.newest = steps, landmarks or table.newest
        table.has_own_ground |= landmarks is not None
        if landmarks and not table.was_whole:  # a whole table that misses some links beats part of a new one
            table.landmarks = landmarks
            self.version += 1

    def _make_room(self, filter: Filter) -> None:
        """Drops the table that was used longest ago, if too many are kept for unequal costs."""
        own = _key_of(filter)
        begun = [
            key
            for key, each in self._tables.items()
            if key not in (b"", own) and (each.steps or each.is_whole)
        ]
        if own and len(begun) >= _TABLES_KEPT:
            self._tables = {key: each for key, each in self._tables.items() if key != begun[0]}
            self.version += 1

    @property
    def _live(self) -> Mesh:
        mesh = self._mesh()
        assert mesh is not None  # its world is being read
        return mesh


def _key_of(filter: Filter) -> bytes:
    return b"" if filter.is_uniform else (filter.cost / filter.cheapest).tobytes()


def _is_same(old: PlacedTile, new: PlacedTile) -> bool:
    """Returns whether two placings are of the same fixed tile in the same pose."""
    return old.built is new.built and old.pose == new.pose and old.surface == new.surface == FIXED


def _inside(tile: PlacedTile) -> Extent:
    """Returns the ground under a tile, without the rim where it meets its neighbours."""
    return extent_of(tile.bounds, -_RIM * float((tile.bounds[1, :2] - tile.bounds[0, :2]).min()))
