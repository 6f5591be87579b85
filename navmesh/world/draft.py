"""The edits that make up one commit, while they are still being asked for."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from navmesh.mesh.box_tree import BoxIndex
from navmesh.world.states import State, SurfaceState, TileState, WorldSettings

_UNSET: Any = object()


class Draft:
    """New states for some of a world's handles, and new settings, which no query sees yet."""

    moves_ground = False
    starts_afresh = False  # it is quicker to build the pool anew than to change it
    is_edit = True  # False for what changes no answer, and so no version
    _fixed_tiles: BoxIndex | None = None

    def __init__(self, settings: WorldSettings) -> None:
        self.settings, self.editor = settings, threading.get_ident()
        self.states: dict[int, State | None] = {}  # by key; None removes
        self.handles: dict[int, Any] = {}
        self.area_names: dict[int, str] = {}  # to be replaced, not changed
        self.grounded: list[int] = []  # links that must find ground, once the ground has changed
        self._replaced: list[tuple[int, State | None]] = []  # what `states` held before each `put`

    @property
    def fixed_tiles(self) -> BoxIndex:
        """An index of the fixed tiles that the draft adds. It may hold some that were dropped again."""
        self._fixed_tiles = self._fixed_tiles or BoxIndex()
        return self._fixed_tiles

    def put(self, handle: Any, state: State | None, committed: dict[int, State]) -> None:
        """Gives a handle a new state. None removes it, with all that belongs to it."""
        key = handle._key
        drafted = self.states.get(key, _UNSET)
        old = committed.get(key) if drafted is _UNSET else drafted
        if old is state:
            return
        for belonging in list(handle._belongings) if state is None else ():
            self.put(belonging, None, committed)
        self._replaced.append((key, drafted))
        self.handles[key], handle._last, self.states[key] = handle, old or state, state
        if type(old or state) in (SurfaceState, TileState):
            self.moves_ground = True

    def bookmark(self) -> Callable[[], None]:
        """Returns a function that drops the edits made after now."""
        return partial(self._go_back, dict(vars(self)), len(self._replaced), len(self.grounded))

    def _go_back(self, fields: dict[str, Any], puts: int, grounded: int) -> None:
        for key, state in reversed(self._replaced[puts:]):
            if state is _UNSET:
                self.states.pop(key, None)
            else:
                self.states[key] = state
        del self._replaced[puts:], self.grounded[grounded:]
        self.__dict__ = dict(fields)
