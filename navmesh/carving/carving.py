"""Placing, moving and removing the cuts on a pool of triangles.

No query may run from the first change until `settle` is done. The caller sees to that.
"""

from typing import Annotated

import numpy as np

from navmesh.carving import replacing
from navmesh.carving.carver import Carver
from navmesh.carving.cuts import Cut, Outline, Placement, turn_of
from navmesh.carving.footprints import APART, Footprints, contact, margin_of
from navmesh.carving.slopes import NOWHERE, PARTLY, WHOLLY, Relief, bearing, read_relief
from navmesh.carving.subdivision import (
    Subdivision,
    free_cell,
    free_descendants,
    lay_cut,
    lift_cut,
    mark,
    root_of,
)
from navmesh.geometry.boxes import RUN, box_runs
from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import kernel
from navmesh.mesh.box_tree import Extent, extent_round
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.ranges import Ranges
from navmesh.mesh.tile_pool import TilePool
from navmesh.support.arrays import ArrayOf, Flags, Floats, Int32s, Ints

CutKey = tuple[int, int]  # a shape, and a surface that it cuts
_NO_ROOM = -1


class Carving:
    """The cuts that lie on a pool. Changes to them reach the mesh when `settle` is called."""

    def __init__(self, pool: TilePool, merge: float, volume_areas: int) -> None:
        self.cuts: dict[CutKey, Cut] = {}  # those that reach some ground
        self._pool, self._footprints, self._carver = pool, Footprints(), Carver()
        self._tree = Subdivision(footprints=self._footprints)
        self._work = replacing.Replacement(tree=self._tree, carver=self._carver, slots=pool.slots)
        self._keys: dict[int, CutKey] = {}  # by number
        self._numbers, self._runs = Ranges(), Ranges()
        self._is_ready = False
        self.configure(merge, volume_areas)

    def configure(self, merge: float, volume_areas: int) -> None:
        """Sets the merge distance and the areas that shapes gave. Every cut must be placed again after a change."""
        self._footprints.merge = self._carver.patch.merge = merge
        self._carver.painted_over = ~volume_areas

    def place_cut(self, key: CutKey, outline: Outline, placement: Placement) -> Cut | None:
        """Adds a cut or moves it, and returns it. If it finds no ground, it is removed and None is returned."""
        pool, old = self._pool, self.cuts.get(key)
        number = old.number if old and old.outline is outline else self._take(key, outline, placement.area)
        (x, y, level), (lowest, highest) = placement.center, outline.heights
        center, turn, lift = complex(x, y), turn_of(placement.angle), level - outline.level
        place = number, key[1], outline.segments, outline.middle, turn, center, lowest + lift, highest + lift
        while (reached := _place(pool.base, self._tree, self._carver.relief, *place)) == _NO_ROOM:
            self._make_room()
        cut = self.cuts[key] = Cut(number, outline, extent_round(center, outline.radius))
        if reached:
            return cut
        self.remove_cut(key)
        return None

    def remove_cut(self, key: CutKey) -> None:
        """Removes a cut, if it is there."""
        if cut := self.cuts.pop(key, None):
            first = _lift(self._tree, cut.number)
            self._runs.give_back(first // RUN, -(-len(cut.outline.segments) // RUN))
            self._numbers.give_back(cut.number, 1)
            del self._keys[cut.number]

    def follow_seams(self, bases: Ints) -> list[CutKey]:
        """Follows a change of tiles, which brought `bases` back uncut. Returns the cuts that must be placed again."""
        if not self.cuts:
            return []
        is_lifted = np.zeros(len(self._footprints.cuts), bool)
        while not _follow_seams(
            self._pool.mesh, self._pool.base, self._tree, bases.astype(np.int32), is_lifted
        ):
            self._make_room()
        return [self._keys[number] for number in np.flatnonzero(is_lifted).tolist()]

    def settle(self) -> None:
        """Brings the pieces and the islands up to date with all the cuts that were placed or removed."""
        pool, work = self._pool, self._work
        work.group_count = work.base_count = 0
        while self._is_ready:
            outcome = replacing.replace_stale_cells(pool.mesh, pool.base, work)
            if outcome == replacing.FINISHED:
                return
            if outcome == replacing.NEEDS_SLOTS:
                pool.reserve(self._carver.patch.triangle_count)
            elif outcome == replacing.NEEDS_MEMORY:
                self._carver.make_room()
            else:
                self._make_room()

    def changed_extents(self) -> list[Extent]:
        """Returns boxes that cover the triangles which died or were born in the last `settle`."""
        return self._work.boxes[: self._work.group_count].tolist()

    def changed_bases(self) -> list[int]:
        """Returns the base triangles that the last `settle` worked on."""
        return self._work.base_triangles[: self._work.base_count].tolist()

    def _take(self, key: CutKey, outline: Outline, area: int) -> int:
        """Reserves a record and room for the segments of a new cut, and returns its number."""
        self.remove_cut(key)
        if not self._is_ready:
            self._pool.reserve(0)
            self._tree.cells, self._is_ready = self._pool.mesh.cells, True
            self._make_room()
        footprints, count = self._footprints, len(outline.segments)
        number, first = self._numbers.take(1), RUN * self._runs.take(-(-count // RUN))
        if number == len(footprints.cuts):
            footprints.resize(2 * number + 8, "cuts")
        if self._runs.stop > len(footprints.boxes):
            footprints.resize(2 * self._runs.stop, "boxes")
            footprints.resize(2 * self._runs.stop * RUN, "segments")
        footprints.cuts[number] = 0, 0, 0, 0, key[0], first, first + outline.shown, first + count, area, NONE
        self._keys[number] = key
        return number

    def _make_room(self) -> None:
        if not self._carver.relief.is_full:
            self._tree.make_room()
            self._work.resize(len(self._tree.states) + 1, "leaves", "boxes", "base_triangles")
        self._carver.make_room()


@kernel
def _place(
    base: Mesh,
    tree: Subdivision,
    relief: Relief,
    number: int,
    surface: int,
    outline: Annotated[Floats, ArrayOf(np.complex128, 2)],
    middle: complex,
    turn: complex,
    center: complex,
    lowest: float,
    highest: float,
) -> int:
    """Lays a cut on the base triangles that it reaches, and returns how many those are, or _NO_ROOM."""
    lift_cut(tree, number)
    footprints, cut, is_moved = tree.footprints, tree.footprints.cuts[number], turn != 1 or center != middle
    for index in range(len(outline)):
        for end in range(2):
            point = outline[index, end]
            footprints.segments[cut.first + index, end] = (
                (point - middle) * turn + center if is_moved else point
            )
    cut.low, cut.high = box_runs(footprints.segments, footprints.boxes, cut.first, cut.stop)
    cut.lowest, cut.highest = lowest, highest
    low, high = cut.low - margin_of(footprints) * (1 + 1j), cut.high + margin_of(footprints) * (1 + 1j)
    reached, leaf = 0, next_leaf(base, surface, NONE, low, high)
    while leaf != NONE:
        base_triangle, share = leaf_triangle(leaf), NOWHERE
        corners = base.xy[3 * base_triangle], base.xy[3 * base_triangle + 1], base.xy[3 * base_triangle + 2]
        if contact(footprints, cut, corners)[0] != APART:
            share = WHOLLY
            if not base.is_flat:
                read_relief(base, footprints, cut, base_triangle, relief)
                share = bearing(relief, cut)
        if relief.is_full or tree.free_cell_count == 0:
            return _NO_ROOM
        if share != NOWHERE:
            if not lay_cut(tree, number, root_of(base, tree, base_triangle), share == PARTLY):
                return _NO_ROOM
            reached += 1
        leaf = next_leaf(base, surface, leaf, low, high)
    return reached


@kernel
def _lift(tree: Subdivision, number: int) -> int:
    """Takes a cut off all its cells, and returns where its segments begin."""
    lift_cut(tree, number)
    return tree.footprints.cuts[number].first


@kernel
def _follow_seams(mesh: Mesh, base: Mesh, tree: Subdivision, bases: Int32s, is_lifted: Flags) -> bool:
    """Frees the orphans, noting their cuts, and marks the `bases` that must be joined to carved ground."""
    cells = tree.cells
    while cells.orphan_count > 0:
        cells.orphan_count -= 1
        root = cells.orphans[cells.orphan_count]
        entry = tree.states[root].first_entry
        while entry != NONE:
            is_lifted[tree.entries[entry].cut], entry = True, tree.entries[entry].next_in_cell
        free_descendants(tree, root)
        free_cell(tree, root)
    for index in range(len(bases)):
        for edge in range(3 * bases[index], 3 * bases[index] + 3):
            if base.twin[edge] != WALL and not mesh.alive[triangle_of(base.twin[edge])]:
                if tree.free_cell_count == 0:
                    return False
                mark(tree, root_of(base, tree, bases[index]), 1 << edge % 3)
    return True
