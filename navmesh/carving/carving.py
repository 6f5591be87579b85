"""The cuts that lie on a pool, and the work of changing them. It knows nothing of threads or handles."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from navmesh.carving.carver import Carver
from navmesh.carving.cuts import Cut, CutKey
from navmesh.carving.overlay import clear_triangles, fill_triangles
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.tile_pool import TilePool


class CarvingPlan(NamedTuple):
    bases: Collection[int]  # the base triangles whose pieces it replaces
    commit: Callable[[], None]  # no query may run meanwhile, and the pool must be mended afterwards


class Carving:
    def __init__(self, pool: TilePool, merge: float, volume_areas: int) -> None:
        self.cuts: dict[CutKey, Cut] = {}
        self._pool = pool
        self._shapes_of: dict[int, tuple[CutKey, ...]] = {}
        self.configure(merge, volume_areas)

    def configure(self, merge: float, volume_areas: int) -> None:
        """Every cut must be made again after a change."""
        self._carver = Carver(merge, ~volume_areas)

    def cuts_on(self, bases: Iterable[int]) -> set[CutKey]:
        return {key for base in bases for key in self._shapes_of.get(base, ())}

    def plan(self, changes: Mapping[CutKey, Cut | None], also: Iterable[int] = ()) -> CarvingPlan:
        """Work out, aside, the pieces after cuts are added, moved or (None) removed.

        `also` names base triangles that a seam has replaced, which came back uncut. Any cut that lay on a base
        triangle that is gone must be among the changes.
        """
        pool, base = self._pool, self._pool.base
        lists: dict[int, tuple[CutKey, ...]] = {}
        shapes_of = ChainMap(lists, self._shapes_of)
        for key, cut in changes.items():
            for triangle in self.cuts[key].triangles if key in self.cuts else ():
                lists[triangle] = tuple(other for other in shapes_of[triangle] if other != key)
            for triangle in cut.triangles if cut else ():
                lists[triangle] = tuple(sorted((*shapes_of.get(triangle, ()), key)))
        reached = np.array([*lists, *also], np.int64)
        reached = reached[base.alive[reached]]
        twins = base.twin.reshape(-1, 3)[reached]
        redone = {*reached.tolist(), *(twins[twins != WALL] // 3).tolist()}
        cuts: Any = ChainMap(dict(changes), self.cuts)  # type: ignore[misc]
        job = self._carver.cut(base, sorted(redone), shapes_of, cuts)

        def commit() -> None:
            pool.reserve(job.piece_total)
            slots = pool.slots
            clear_triangles(pool.mesh, slots, job)
            slots.free_count -= job.piece_total
            # Rising slots keep each parent's children in order, which the public numbering relies on.
            job.piece_slot[: job.piece_total] = np.sort(slots.free[slots.free_count :][: job.piece_total])
            fill_triangles(pool.mesh, pool.base, slots, job)
            _update(self._shapes_of, lists)
            _update(self.cuts, changes)

        return CarvingPlan(redone, commit)


def _update(table: dict[Any, Any], changes: Mapping[Any, Any]) -> None:
    """Set the values, and remove the keys whose new value is empty."""
    for key, value in changes.items():
        if value:
            table[key] = value
        else:
            table.pop(key, None)
