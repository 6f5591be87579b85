"""One built surface, and the cuts and links that lie on it. It knows nothing of threads or handles."""

import copy
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from navmesh.carving.carver import Carver
from navmesh.carving.cuts import Cut
from navmesh.carving.overlay import clear_triangles, fill_triangles, new_ledger, pin_all, with_more_slots
from navmesh.carving.slots import Ledger
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.build import ground_bounds
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.pool import CONNECTION, Mesh
from navmesh.mesh.tile_data import LinkSpec
from navmesh.support.arrays import Bools, Ints
from navmesh.world.links import Anchors, anchor, connections_of

Commit = Callable[[], None]  # finishes an edit; it cannot fail, and no query may run meanwhile


class SurfaceData:
    def __init__(self, data: NavMeshData, ground: Mesh) -> None:
        self.data, self.agent = data, data.agent
        self.base = self.mesh = ground  # the first edit makes `mesh` a copy
        self.merge = Tolerances.of(ground_bounds(ground)).merge
        self.bounds = np.column_stack([ground_bounds(ground), [ground.height.min(), ground.height.max()]])
        diagonal = float(np.linalg.norm(self.bounds[1] - self.bounds[0]))
        self.snap_distance = max(
            4 * self.agent.radius, 0 if ground.is_flat else self.agent.height, diagonal / 1000
        )
        self.cuts: dict[int, Cut] = {}
        self.anchors: dict[int, Anchors] = {}
        self._shapes_of: dict[int, tuple[int, ...]] = {}
        self._links: dict[int, LinkSpec] = {}  # the active ones
        self._connections: dict[int, list[tuple[Any, ...]]] = {}
        self._pinned: Ints = np.zeros(0, np.int32)
        self._ledger = new_ledger(ground)
        self._carver = Carver(self.merge, ~data.volume_areas)

    @property
    def present_areas(self) -> Bools:
        return self._ledger.area_size[:AREA_COUNT] > 0

    def copy(self) -> "SurfaceData":
        """A copy that later edits of this one leave alone. Every triangle keeps its slot."""
        twin = copy.copy(self)
        for name in ("cuts", "anchors", "_shapes_of", "_links", "_connections"):
            setattr(twin, name, dict(getattr(self, name)))
        twin._carver = Carver(self.merge, ~self.data.volume_areas)
        if self.mesh is not self.base:
            twin.mesh, twin._ledger = with_more_slots(self.mesh, self._ledger, 0)
        return twin

    def has_island(self, island: int) -> bool:
        return island < len(self._ledger.island_size) and self._ledger.island_size[island] > 0

    def rename_islands(self, slots: Ints, islands: Ints) -> None:
        self.mesh.island[slots] = islands
        self._ledger.island_size[:] = np.bincount(islands, minlength=len(self._ledger.island_size))

    def plan_cuts(self, changes: Mapping[int, Cut | None]) -> Commit:
        """Work out, aside, the pieces after cuts are added, moved or (None) removed."""
        lists: dict[int, tuple[int, ...]] = {}
        shapes_of = ChainMap(lists, self._shapes_of)
        for key, cut in changes.items():
            for triangle in self.cuts[key].triangles if key in self.cuts else ():
                lists[triangle] = tuple(other for other in shapes_of[triangle] if other != key)
            for triangle in cut.triangles if cut else ():
                lists[triangle] = tuple(sorted((*shapes_of.get(triangle, ()), key)))
        twins = self.base.twin.reshape(-1, 3)[list(lists)]
        redone = {*lists, *(twins[twins != WALL] // 3).tolist()}
        cuts: Any = ChainMap(dict(changes), self.cuts)  # type: ignore[misc]
        job = self._carver.cut(self.base, sorted(redone), shapes_of, cuts)
        mesh, ledger = self._with_room(job.piece_total)
        disturbed = [key for key in self._links if not self.anchors[key].near.isdisjoint(redone)]

        def commit() -> None:
            self.mesh, self._ledger = mesh, ledger
            clear_triangles(mesh, ledger, job)
            ledger.free_count -= job.piece_total
            # Rising slots keep each parent's children in order, which the public numbering relies on.
            taken = ledger.free_slots[ledger.free_count : ledger.free_count + job.piece_total]
            ledger.slot_of_piece[: job.piece_total] = np.sort(taken)
            fill_triangles(mesh, self.base, ledger, job)
            _update(self._shapes_of, lists)
            _update(self.cuts, changes)
            if not self.cuts:
                self._restore_islands()
            if disturbed:
                self._attach(disturbed)

        return commit

    def plan_links(self, changes: Mapping[int, LinkSpec | None]) -> Commit:
        """Switch links on or (None) off. One whose end finds no mesh stays off."""
        radius, mesh, ledger = self.agent.radius, *self._with_room(0)
        anchors = {
            key: self.anchors.get(key) or anchor(self.base, link, self.snap_distance, radius)
            for key, link in changes.items()
            if link
        }

        def commit() -> None:
            self.mesh, self._ledger = mesh, ledger
            _update(self.anchors, anchors)
            _update(self._links, {key: link if anchors.get(key) else None for key, link in changes.items()})
            self._attach(list(changes))

        return commit

    def _with_room(self, pieces: int) -> tuple[Mesh, Ledger]:
        if self.mesh is not self.base and pieces <= self._ledger.free_count:
            return self.mesh, self._ledger
        overlay = len(self.mesh.alive) - self.mesh.base_count
        return with_more_slots(self.mesh, self._ledger, max(2 * pieces, overlay, 512))

    def _restore_islands(self) -> None:
        base = self.base.base_count
        if not np.array_equal(self.mesh.island[:base], self.base.island):
            self.rename_islands(np.arange(base), self.base.island)

    def _attach(self, keys: list[int]) -> None:
        """Make the connections of some links anew, and with them the mesh's table."""
        mesh = self.mesh
        for key in keys:
            self._connections.pop(key, None)
            if key in self._links:
                self._connections[key] = connections_of(
                    mesh, key, self._links[key], self.anchors[key], self.agent.radius
                )
        table = np.array(
            [row for key in sorted(self._connections) for row in self._connections[key]], CONNECTION
        )
        order = np.argsort(table["triangle"], kind="stable")
        same = table["triangle"][order[1:]] == table["triangle"][order[:-1]]
        table["next"][order[:-1][same]] = order[1:][same]
        entries, first = np.unique(table["triangle"], return_index=True)
        mesh.first_connection[mesh.connections["triangle"]] = NONE
        mesh.first_connection[entries] = first
        mesh.connections = table
        pin_all(mesh, self._pinned, -1)
        self._pinned = mesh.parent[entries]
        pin_all(mesh, self._pinned, 1)


def _update(table: dict[int, Any], changes: Mapping[int, Any]) -> None:
    """Set the values, and remove the keys whose new value is empty."""
    for key, value in changes.items():
        if value:
            table[key] = value
        else:
            table.pop(key, None)
