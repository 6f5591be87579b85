"""Placing tiles in a pool of triangle slots, taking them out, and making room."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.geometry.plane import as_rows
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.box_tree import BoxIndex, Extent, extent_of
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.index import TileTree, build_tree
from navmesh.mesh.islands import Islands, mend_islands
from navmesh.mesh.layout import FIXED, Layout
from navmesh.mesh.mesh import CORNER_COLUMNS, SLOT_COLUMNS, SLOT_LINK_COLUMNS, Cells, Mesh
from navmesh.mesh.ranges import Ranges
from navmesh.mesh.seams import Seams, find_seams, join_seams
from navmesh.mesh.slots import SlotPool, note_changes
from navmesh.mesh.views import corner_heights
from navmesh.support.arrays import Floats, Ints

MAX_SLOTS = 2**26
_LEAST_SPARE = 512
_BASE_COLUMNS = ("source", "polygon", "indexed", "detail_start", "detail_stop")
_UNCUT_COLUMNS = ("twin", "alive", "first_piece", "next_piece")  # all that a tiled base mesh has of its own


class PlacedTile(NamedTuple):
    """A tile in a pool, and the ranges of the pool's arrays that it takes."""

    built: BuiltTile
    pose: Pose  # on its surface; it is upright
    surface: int
    number: int  # in the layout
    first: int  # slot
    first_detail: int
    bounds: Floats  # on its surface

    @property
    def slots(self) -> slice:
        return slice(self.first, self.first + self.built.mesh.base_count)


class TilePool:
    """Owns `mesh`, and `base`, which is the same without cuts.

    A pool that begins with a tile shares that tile's arrays, and copies them only as edits need: `mesh` for the
    first cut or link, and `base` when tiles first come or go.
    """

    def __init__(self, first: BuiltTile | None, is_flat: bool, step_reach: float) -> None:
        self.base = self.mesh = first.mesh.shallow_copy() if first else Mesh(is_flat=is_flat)
        self.base.step_reach = step_reach
        self.layout = self.base.layout = Layout(
            is_plain=True,
            poses=np.eye(3, 4)[None],
            only_tile=[0 if first else NONE],
            surface_of=[FIXED],
            seniority=[0],
        )
        self.slots = SlotPool(
            area_size=np.bincount(self.base.area, minlength=AREA_COUNT),
            islands=Islands(size=np.bincount(self.base.island), stamp=1),
        )
        self.placed: dict[int, PlacedTile] = {}  # by number
        self.fixed_count = 0
        self._seams, self._fixed_tiles = Seams(), BoxIndex(self.layout.fixed_tiles)
        self._numbers, self._slot_ranges = Ranges(1 if first else 0), Ranges(self.base.base_count)
        self._box_ranges, self._detail_ranges = Ranges(len(self.base.boxes)), Ranges(len(self.base.detail_xy))
        self._single_slots = self._sloping_tiles = 0
        self._fixed_heights: Counter[tuple[float, ...]] = Counter()  # the tiles' lowest and highest
        if first:
            self.layout.tile_of, self.layout.tiles = first.mesh.layout.tile_of, first.mesh.layout.tiles.copy()
            self.placed[0], self.fixed_count = PlacedTile(first, IDENTITY, FIXED, 0, 0, 0, first.bounds), 1
            self._count_slopes(self.placed[0], 1)

    def reserve(self, count: int) -> None:
        """Makes `mesh` safe to write to, with at least `count` free single slots."""
        if self.mesh is not self.base and count <= self.slots.free_count:
            return
        extra = max(2 * count, self._single_slots, _LEAST_SPARE)
        first = self._slot_ranges.take(extra)
        self._grow()
        self._single_slots += extra
        self.slots.free[self.slots.free_count :][:extra] = np.arange(first + extra - 1, first - 1, -1)
        self.slots.free_count += extra

    def add(self, built: BuiltTile, pose: Pose, surface: int) -> PlacedTile:
        """Copies a tile into the pool. `join` must follow."""
        self.allow_tiles()
        own, bounds = built.mesh, pose.bounds(built.bounds)
        first, first_detail = (
            self._slot_ranges.take(own.base_count),
            self._detail_ranges.take(len(own.detail_xy)),
        )
        first_node, number = self._box_ranges.take(len(own.boxes)), self._numbers.take(1)
        self._grow()
        placed = self.placed[number] = PlacedTile(built, pose, surface, number, first, first_detail, bounds)
        weld = Tolerances.of(bounds[:, :2]).weld
        self.layout.surface_of[number] = surface
        self._copy_topology(placed)
        self._copy_geometry(placed, first_node, weld)
        if surface == FIXED:
            self._fixed_tiles.put(number, extent_of(bounds, weld))
        self._count(placed, 1)
        return placed

    def join(self, placed: PlacedTile) -> Ints:
        """Joins a new tile to its neighbours. Returns the base triangles that came, went or moved for that."""
        needed = find_seams(self.base, self.mesh, self.slots, self._seams, placed.number, False)
        return self._join_seams(needed)

    def remove(self, placed: PlacedTile) -> Ints:
        """Takes a tile out. Returns the other tiles' base triangles that came, went or moved for that."""
        self.allow_tiles()
        self._fixed_tiles.drop(placed.number)
        needed = find_seams(self.base, self.mesh, self.slots, self._seams, placed.number, True)
        changed = self._join_seams(needed)
        own, record = placed.built.mesh, self.layout.tiles[placed.number]
        self._slot_ranges.give_back(placed.first, own.base_count)
        self._detail_ranges.give_back(placed.first_detail, len(own.detail_xy))
        self._box_ranges.give_back(int(record["first_node"]), len(own.boxes))
        self._numbers.give_back(placed.number, 1)
        self.mesh.outlet[placed.slots] = NONE
        del self.placed[placed.number]
        self._count(placed, -1)
        return changed

    def fixed_tiles_near(self, extent: Extent) -> list[int]:
        """Returns the numbers of the fixed tiles that may meet a box."""
        return list(self.placed) if self.base.is_as_built else self._fixed_tiles.near(extent)

    def mend(self, may_split: bool) -> None:
        """Brings the vertices and islands up to date after a change of the triangles."""
        if self.slots.islands.seed_count:
            mend_islands(self.mesh, self.slots.islands, may_split)

    def rename_islands(self, slots: Ints, ids: Ints) -> None:
        """Gives all the live triangles other ids."""
        self.reserve(0)
        islands = self.slots.islands
        self.mesh.island[slots], islands.lowest_free = ids, 0
        islands.size[:] = np.bincount(ids, minlength=len(islands.size))

    def share_columns(self) -> None:
        """Lets a tiled `base` see the arrays and numbers that `mesh` was just given."""
        for name, value in self.mesh.__getstate__().items():
            if name not in (*_UNCUT_COLUMNS, "connections", "cells"):
                setattr(self.base, name, value)

    def allow_tiles(self) -> None:
        """Stops sharing the first tile's arrays."""
        if not self.base.is_as_built:
            return
        self.reserve(0)
        mesh, built = self.mesh, self.base
        self.base = mesh.base = built.shallow_copy()
        self.base.is_as_built = False
        mesh.boxes, mesh.detail_xy, mesh.detail_height = (
            array.copy() for array in (mesh.boxes, mesh.detail_xy, mesh.detail_height)
        )
        self._seams.tile_twin = built.twin
        self._resize(len(mesh.alive))
        if self.placed:
            self._fixed_tiles.put(0, extent_of(self.placed[0].bounds, self.layout.tiles["weld"][0]))

    def _count(self, placed: PlacedTile, change: int) -> None:
        self.mesh.base_count = self.base.base_count = (
            self.mesh.base_count + change * placed.built.mesh.base_count
        )
        only = placed.number if change > 0 else NONE
        if placed.surface == FIXED:
            self.fixed_count += change
            only = NONE
        self.layout.only_tile[placed.surface] = only
        self._count_slopes(placed, change)

    def _count_slopes(self, placed: PlacedTile, change: int) -> None:
        """Counts a tile in or out of `has_slopes`. Level tiles make level ground only if no seam can have a step."""
        self._sloping_tiles += change * placed.built.mesh.has_slopes
        if placed.surface == FIXED:
            heights = tuple(placed.bounds[:, 2].tolist())
            self._fixed_heights[heights] += change
            if not self._fixed_heights[heights]:
                del self._fixed_heights[heights]
        self.mesh.has_slopes = self.base.has_slopes = self._sloping_tiles > 0 or len(self._fixed_heights) > 1

    def _join_seams(self, needed: int) -> Ints:
        seams = self._seams
        if needed == 0:
            return seams.touched[:0]
        self.reserve(needed)
        if len(seams.points) < 3 * needed:
            seams.renew(6 * needed, "points")
        join_seams(self.base, self.mesh, self.slots, seams)
        return seams.touched[: seams.touched_count].copy()

    def _copy_topology(self, placed: PlacedTile) -> None:
        mesh, base, own, first, slots = self.mesh, self.base, placed.built.mesh, placed.first, placed.slots
        edges = slice(3 * slots.start, 3 * slots.stop)
        twins = np.where(own.twin == WALL, WALL, own.twin + 3 * first)
        mesh.twin[edges] = base.twin[edges] = self._seams.tile_twin[edges] = twins
        mesh.vertex[edges], mesh.on_wall[edges] = own.vertex + 3 * first, own.on_wall
        mesh.alive[slots] = base.alive[slots] = True
        mesh.first_piece[slots] = base.first_piece[slots] = mesh.parent[slots] = mesh.source[slots] = (
            own.parent + first
        )
        mesh.next_piece[slots] = mesh.island[slots] = NONE
        mesh.island[first + placed.built.island_seeds] = 0
        mesh.outlet[slots] = np.where(own.outlet == NONE, NONE, own.outlet + first)
        mesh.generation[slots] += 1
        mesh.pins[slots], self._seams.is_pinned[slots], self.layout.tile_of[slots] = 0, False, placed.number
        mesh.area[slots], mesh.polygon[slots], mesh.indexed[slots] = (
            own.area,
            own.polygon + first,
            own.indexed + first,
        )
        self.slots.area_size += np.bincount(own.area, minlength=AREA_COUNT)
        note_changes(self.slots, first, slots.stop)

    def _copy_geometry(self, placed: PlacedTile, first_node: int, weld: float) -> None:
        mesh, own, first, matrix = self.mesh, placed.built.mesh, placed.first, placed.pose.matrix
        turn, (x, y, lift) = complex(matrix[0, 0], matrix[1, 0]), placed.pose.position
        edges = slice(3 * first, 3 * placed.slots.stop)
        mesh.xy[edges], mesh.height[edges] = own.xy * turn + complex(x, y), corner_heights(own) + lift
        details = slice(placed.first_detail, placed.first_detail + len(own.detail_xy))
        mesh.detail_xy[details] = own.detail_xy * turn + complex(x, y)
        mesh.detail_height[details] = own.detail_height + lift
        polygons = slice(first, first + len(own.detail_start))
        mesh.detail_start[polygons] = own.detail_start + placed.first_detail
        mesh.detail_stop[polygons] = own.detail_stop + placed.first_detail
        if turn == 1:
            tree = TileTree(own.boxes, *own.layout.tiles[0].tolist()[-5:])
            tree = tree._replace(low=tree.low + complex(x, y), high=tree.high + complex(x, y))
        else:
            tree = build_tree(as_rows(mesh.xy[edges].reshape(-1, 3)[own.indexed]))
        mesh.boxes[first_node : first_node + tree.node_count] = tree.nodes
        self.layout.tiles[placed.number] = (weld, first, own.base_count, first_node, *tree[1:])

    def _grow(self) -> None:
        """Makes the arrays reach as far as the ranges that were handed out."""
        mesh, wanted = self.mesh, self._slot_ranges.stop
        if wanted > MAX_SLOTS:
            raise InvalidInputError(f"a mesh holds at most {MAX_SLOTS:,} triangles; remove some tiles first")
        if mesh is self.base or wanted > len(mesh.alive):
            self._resize(wanted if self.base.is_as_built else max(wanted, 3 * len(mesh.alive) // 2))
        for bundle, ranges, names in (
            (self.mesh, self._box_ranges, ("boxes",)),
            (self.mesh, self._detail_ranges, ("detail_xy", "detail_height")),
            (self.layout, self._numbers, ("tiles", "surface_of")),
        ):
            if ranges.stop > len(getattr(bundle, names[0])):
                bundle.resize(3 * ranges.stop // 2, *names)
                self.share_columns()

    def _resize(self, slots: int) -> None:
        old = len(self.mesh.alive)
        if self.mesh is self.base:
            self.mesh = self.base.shallow_copy()
            self.mesh.base, self.mesh.cells = self.base, Cells()
        mesh = self.mesh
        mesh.resize(3 * slots, *CORNER_COLUMNS)
        mesh.resize(slots, *SLOT_COLUMNS)
        mesh.resize(slots, *SLOT_LINK_COLUMNS, fill=NONE)
        mesh.twin[3 * old :] = WALL
        mesh.cells.resize(slots, "root", "cell_of", fill=NONE)
        self.slots.fit(slots)
        if not self.base.is_as_built:
            mesh.resize(slots, *_BASE_COLUMNS)
            mesh.resize(slots, "next_split", fill=NONE)
            self.base.resize(3 * slots, "twin", fill=WALL)
            self.base.resize(slots, "alive")
            self.base.resize(slots, "first_piece", "next_piece", fill=NONE)
            self.layout.resize(slots, "tile_of")
            self._seams.fit(slots)
            self.share_columns()
