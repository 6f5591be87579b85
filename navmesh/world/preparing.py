"""Working out, and restoring from a file, the landmarks and hub labels that `prepare()` adds to a world."""

import weakref
from collections.abc import Mapping
from typing import Any

from navmesh.errors import InvalidInputError
from navmesh.mesh.build import build_mesh
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.views import as_one_tile
from navmesh.support.arrays import Progress
from navmesh.world.live import LiveWorld
from navmesh.world.world import World


class Prepared:
    """Hub labels for all the base triangles in their public order, which does not depend on the pool's slots."""

    def __init__(self, mesh: Mesh, preparation: Any) -> None:
        self.mesh, self.preparation = mesh, preparation
        self._for_pool: weakref.WeakKeyDictionary[LiveWorld, Any] = weakref.WeakKeyDictionary()

    def for_pool(self, live: LiveWorld) -> Any:
        """Returns the labels in the numbering of a pool's slots."""
        base = live.pool.base
        if base.is_as_built:
            return self.preparation
        if live not in self._for_pool:
            slots = Numbering.of(base, live.numbering.tiles).slots
            self._for_pool[live] = self.preparation.moved_to(slots, len(base.alive))
        return self._for_pool[live]


def prepare(world: World, progress: Progress | bool | None) -> None:
    """Works out landmarks and hub labels. Queries go on meanwhile."""
    from navmesh.paths.hub_labels import preparation

    with world.edit_lock:
        _check_not_editing(world)
        measure_landmarks(world)
        if world.settings.prepared is not None or not world.live.placed:
            return
        if not world.mesh.has_slopes:
            mesh = _whole_base(world)
            _keep(world, prepared=Prepared(mesh, preparation.prepare(mesh, progress)))
        elif callable(progress):  # the labels hold distances from above, so there is no more to do
            progress(1, 1)


def restore_prepared(world: World, arrays: Mapping[str, Any]) -> None:
    """Gives a world its saved hub labels. Raises InvalidInputError if the arrays do not fit it."""
    from navmesh.paths.hub_labels.preparation import Preparation

    if not world.live.placed:
        raise InvalidInputError("there are prepared labels, but no ground")
    mesh = _whole_base(world)
    _keep(world, prepared=Prepared(mesh, Preparation.from_arrays(mesh, arrays)))


def measure_landmarks(world: World) -> None:
    """Measures now the landmarks that searches would otherwise measure bit by bit."""
    with world.edit_lock:
        _check_not_editing(world)
        with world.reading():
            world.mesh.landmark_store.measure_all(world.filter_for(None))


def _check_not_editing(world: World) -> None:
    if world.is_editing:
        raise InvalidInputError("prepare() works on what is committed, so call it after the editing() block")
    if world.undo:
        world.recover()


def _keep(world: World, **derived: Any) -> None:
    with world.editing() as draft:
        draft.settings, draft.is_edit = draft.settings._replace(**derived), False


def _whole_base(world: World) -> Mesh:
    base = world.base
    if base.is_as_built:
        return base
    whole = build_mesh(as_one_tile(base, Numbering.of(base, world.live.numbering.tiles).slots), base.is_flat)
    whole.touch = base.touch
    return whole
