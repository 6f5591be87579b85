"""The clearance mesh for one radius, in which the narrow gaps are walled up. Threads share a store of them.

It holds only the ground that queries have needed (reach.py), and is repaired where edits touch that (repairing.py).
"""

import weakref
from collections import deque
from operator import attrgetter
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.mesh.mesh import (
    COMMITS_KEPT,
    CORNER_COLUMNS,
    SLOT_COLUMNS,
    SLOT_LINK_COLUMNS,
    Cells,
    Mesh,
    changed_since,
)
from navmesh.paths.clearance import repairing
from navmesh.paths.clearance.cutting import Progress, cut_gaps
from navmesh.paths.clearance.links import Links
from navmesh.paths.clearance.pieces import Cuts
from navmesh.paths.clearance.reach import list_all, list_beyond_frontier
from navmesh.paths.clearance.repairing import Repair
from navmesh.query.filters import Filter
from navmesh.support.locks import ProcessLock

MOST_BYTES = 200_000_000  # that the walled meshes of one mesh reserve
LEAST_KEPT = 3  # of the newest, whatever their size
_BYTES_A_SLOT = 260
_MOST_HEADROOM = 2**15  # slots that the real mesh may gain before its walled meshes start afresh
_LEAST_GROWTH = 512  # triangles that are worth a repair

_OWN = {*CORNER_COLUMNS, *SLOT_COLUMNS, *SLOT_LINK_COLUMNS, "cells", "connections", "version"}
_SHARED = [name for name in Mesh._fields if name not in _OWN]
_numbers_of = attrgetter(*(name for name in _SHARED if name not in vars(Mesh())))
_arrays_of = attrgetter(*(name for name in _SHARED if name in vars(Mesh())))
_OF_THE_WALLS = "twin", "vertex", "on_wall"  # the cut mesh and the walled one share their other columns


class ClearanceMesh:
    """Two meshes of the same pieces. Only a whole one may be read without its lock, since that no longer grows."""

    walled: Mesh  # narrow gaps and forbidden ground are walled off
    cut: Mesh  # only real walls are

    def __init__(self, real: Mesh) -> None:
        self.lock, self.is_whole = ProcessLock(), False
        self.version = real.version  # that it has followed; NONE while it changes, and if that is interrupted
        self.cuts, self.repair, self._links = Cuts(), Repair(), Links()
        self._debt, self._shared = 0, tuple[Any, ...]()
        reals = len(real.alive) + min(len(real.alive) + 2048, _MOST_HEADROOM)
        self.walled, self.cut = Mesh(cells=Cells(), version=1), Mesh()
        self.walled.history = deque(maxlen=COMMITS_KEPT)
        self._share(real)
        self.cuts.slot_count, self.repair.islands.stamp = reals, 1
        self.cuts.renew(reals, "is_held", "first_piece", "leader", "next_in_ring")
        self.repair.renew(reals, "listed", "listed_at", "changed_at", "stirred_at")
        self.repair.renew(reals, "frontier", "is_in_frontier", "beside")
        self.repair.gaps.renew(3 * reals, "kind", "surveyed_at")
        self._resize(reals + len(real.alive) // 4 + 256)
        self.repair.nearby.fit(self.cut)

    def follow(self, real: Mesh, filter: Filter) -> bool:
        """Catches up with the real mesh's edits. Returns False if it cannot."""
        slots = None if self.version == NONE else changed_since(real, self.version)
        if slots is None or real.touch != self.walled.touch or len(real.alive) > len(self.cuts.is_held):
            return False
        self.version = NONE
        self._share(real)
        repairing.list_changed(real, self.cuts, self.repair, slots)
        self.cut_listed(real, filter, has_moved=not real.layout.is_plain)
        return True

    def hold_all(self, real: Mesh, filter: Filter) -> None:
        """Cuts all the ground that is not held yet."""
        list_all(real, self.cuts, self.repair)
        self.cut_listed(real, filter)
        self.is_whole = self.repair.is_whole = True

    def grow_by(self, real: Mesh, filter: Filter, count: int) -> None:
        """Cuts so many more triangles, now or together with those of later calls."""
        self._debt += count
        if self._debt >= _LEAST_GROWTH:
            list_beyond_frontier(real, self.cuts, self.repair, self._debt)
            self._debt = 0
            if self.repair.count:
                self.cut_listed(real, filter)
            else:
                self.hold_all(real, filter)

    def cut_listed(self, real: Mesh, filter: Filter, has_moved: bool = False) -> None:
        """Cuts the triangles that a repair has listed, and updates the links.

        `has_moved` says that surfaces may have moved.
        """
        mesh, repair, self.version = self.walled, self.repair, NONE
        while True:
            strays = self._cut(real, filter) if repair.count else 0
            has_new_links = self._links.follow(real, self.cut, mesh, self.cuts, filter, repair, has_moved)
            if repair.count or has_new_links:
                mesh.history.append((mesh.version, repair.touched[: repair.touched_count].copy()))
                mesh.version += 1
            if not strays:
                break
            repairing.list_changed(real, self.cuts, repair, repair.listed[: repair.count + strays].copy())
        self.version = real.version

    def _cut(self, real: Mesh, filter: Filter) -> int:
        """Cuts the listed triangles. Returns how many more should have been listed; they follow those that were."""
        cuts, repair, gaps = self.cuts, self.repair, self.repair.gaps
        repairing.copy_listed(real, self.cut, self.walled, cuts, filter, repair)
        gaps.at_least(repair.count, "found")
        repairing.survey_listed(real, cuts, filter, repair)
        if gaps.count > len(gaps.found):
            gaps.at_least(gaps.count, "found")
            repairing.survey_listed(real, cuts, filter, repair)
        # The order of slots depends on past edits, and that of the cuts must not.
        found, progress = gaps.found[: gaps.count], Progress()
        order = np.lexsort((found["end"], found["start"]))
        while not cut_gaps(self.cut, cuts, filter, repair, order, progress):
            self._resize(3 * len(self.cut.alive) - 2 * len(cuts.is_held))
        repairing.wall_up(real, self.cut, self.walled, cuts, filter, repair)
        return progress.strays

    def _share(self, real: Mesh) -> None:
        """Gives both meshes the real mesh's arrays of tiles, surfaces and heights."""
        shared = (
            *map(id, _arrays_of(real)),
            *_numbers_of(real),
        )  # it holds the arrays, so their ids stay theirs
        if shared != self._shared:
            for name in _SHARED:
                setattr(self.walled, name, getattr(real, name))
                setattr(self.cut, name, getattr(real, name))
            self._shared = shared
        self.walled.landmark_store, self.walled.base = real.landmark_store, real.base

    def _resize(self, slots: int) -> None:
        mesh, cut, repair = self.walled, self.cut, self.repair
        mesh.resize(3 * slots, *(name for name in CORNER_COLUMNS if name != "height" or not mesh.is_flat))
        mesh.resize(slots, *SLOT_COLUMNS, "next_piece", "first_connection", "outlet")
        mesh.resize(slots, "first_piece", fill=NONE)
        cut.resize(3 * slots, *_OF_THE_WALLS)
        for name in _OWN.difference(_OF_THE_WALLS):
            setattr(cut, name, getattr(mesh, name))
        self.cuts.resize(slots, "origin", "previous_piece", "free")
        self.cuts.resize(3 * slots, "is_closed", "kind")
        repair.resize(slots, "touched", "touched_at")
        repair.rims.resize(slots, "stops")
        repair.rims.resize(3 * slots, "triangles")
        repair.islands.fit(slots)


_Key = tuple[float, bytes]  # a clearance, and the areas that a mask forbids
_stores: "weakref.WeakKeyDictionary[Mesh, dict[_Key, ClearanceMesh]]" = weakref.WeakKeyDictionary()
_lock = ProcessLock()


def clearance_mesh_for(mesh: Mesh, filter: Filter) -> ClearanceMesh:
    """Returns the clearance mesh for the filter's radius and mask, up to date as far as it has been made."""
    key = filter.clearance, np.isinf(filter.cost).tobytes() if filter.is_masked else b""
    if (clearance_mesh := _stores.get(mesh, {}).get(key)) and clearance_mesh.version == mesh.version:
        return clearance_mesh
    with _lock():
        if mesh not in _stores:  # the first edit makes a new mesh, and the old one becomes its base
            _stores[mesh] = _stores.pop(mesh.base, {}) if mesh.base else {}
        store = _stores[mesh]
        if clearance_mesh := store.pop(key, None):
            with clearance_mesh.lock():
                clearance_mesh = (
                    clearance_mesh
                    if clearance_mesh.version == mesh.version or clearance_mesh.follow(mesh, filter)
                    else None
                )
        store[key] = clearance_mesh = clearance_mesh or ClearanceMesh(mesh)
        while (
            len(store) > LEAST_KEPT
            and _BYTES_A_SLOT * sum(len(each.cut.alive) for each in store.values()) > MOST_BYTES
        ):
            del store[next(iter(store))]
        return clearance_mesh


def kept_meshes(mesh: Mesh) -> list[Mesh]:
    """Returns the meshes that are kept for a mesh's clearances, so that their memory can be measured."""
    return [view for each in _stores.get(mesh, {}).values() for view in (each.walled, each.cut)]


def whole_clearance_mesh(mesh: Mesh, filter: Filter) -> ClearanceMesh:
    """Returns the clearance mesh for the filter's radius and mask, with all the ground cut."""
    while not (clearance_mesh := clearance_mesh_for(mesh, filter)).is_whole:
        with clearance_mesh.lock():
            if clearance_mesh.version == mesh.version and not clearance_mesh.is_whole:
                clearance_mesh.hold_all(mesh, filter)
    return clearance_mesh
