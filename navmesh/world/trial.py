"""A private copy of a world's ground, on which shapes can be tried without anybody seeing them."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from navmesh.mesh.mesh import Mesh
from navmesh.query.workspace import Workspace
from navmesh.world.live import LiveWorld
from navmesh.world.states import Change, ShapeState, SurfaceState, TileState
from navmesh.world.world import World

_FIRST_KEY = 2**30  # after any of the world's own


class TrialWorld:
    """A copy of a world's ground, which follows it at the cost of what has changed. Use it while reading the world."""

    live: LiveWorld

    def __init__(self, world: World) -> None:
        self._world, self.workspace = world, Workspace()
        self._states: dict[int, Any] = {}
        self._keys: dict[Hashable, int] = {}
        self._keys_used = _FIRST_KEY

    def with_shapes(self, shapes: Mapping[Hashable, ShapeState], shut: Collection[int] = ()) -> Mesh:
        """Returns the mesh with these shapes added, and these links shut.

        A shape that has the name of one in the last call is taken to be the same.
        """
        world, before, kept = self._world, self._states, self._keys
        self._keys = {name: kept.get(name) or self._new_key() for name in shapes}
        states = world.states | {key: before.get(key, shapes[name]) for name, key in self._keys.items()}
        states |= {key: states[key]._replace(active=False) for key in shut}
        changed = {
            key: states.get(key)
            for key in states.keys() | before.keys()
            if states.get(key) is not before.get(key)
        }
        self._states = {}  # if the change is interrupted, the next one starts afresh
        if not before or any(_changes_tiles(state, before.get(key)) for key, state in changed.items()):
            self.live = LiveWorld(world.settings, world.by_kind(states, {}))
        else:
            self.live.apply(world.by_kind(changed, before), world.settings, Change())
        self._states, mesh = states, self.live.pool.mesh
        mesh.version = self._new_key()
        self.workspace.fit(mesh)
        return mesh

    def _new_key(self) -> int:
        self._keys_used += 1
        return self._keys_used


def _changes_tiles(new: Any, old: Any) -> bool:
    if isinstance(new or old, SurfaceState):
        return not (new and old and new.active == old.active)
    return isinstance(new or old, TileState)
