"""The edits that make up one commit, while they are still being asked for."""

from typing import Any

from navmesh.mesh.box_tree import BoxIndex
from navmesh.world.states import Globals, State


class Draft:
    def __init__(self, shared: Globals) -> None:
        self.shared = shared
        self.states: dict[int, State | None] = {}  # by key; None removes
        self.handles: dict[int, Any] = {}
        self.area_names: dict[int, str] = {}
        self.grounded: list[int] = []  # links that must find ground, once the ground has changed
        self.moves_ground = False
        self.starts_afresh = False  # it is quicker to build the pool anew than to change it
        self.is_edit = True  # False for what changes no answer, and so no version
        self._fixed_tiles: BoxIndex | None = None

    @property
    def fixed_tiles(self) -> BoxIndex:
        """The keys of those that it adds. It may hold more."""
        self._fixed_tiles = self._fixed_tiles or BoxIndex()
        return self._fixed_tiles

    def copy(self) -> "Draft":
        twin = Draft(self.shared)
        vars(twin).update(vars(self))
        twin.states, twin.handles = dict(self.states), dict(self.handles)
        twin.area_names, twin.grounded = dict(self.area_names), list(self.grounded)
        return twin
