"""Holding a crowd and its meshes still for a `with` block."""

from collections.abc import Callable
from typing import Any

from navmesh.crowd.roster import Roster
from navmesh.errors import NavMeshError
from navmesh.support.interrupts import WatchedExit
from navmesh.support.locks import Held


class Holding:
    """However the block ends, the locks are free afterwards, and the roster knows whether it was interrupted."""

    __slots__ = ("_begin", "_error", "_held", "_roster", "watch")

    def __init__(self, roster: Roster, begin: Callable[[], Any]) -> None:
        self._roster, self._begin, self._held = roster, begin, Held()
        self._error: type[BaseException] | None = BaseException
        self.watch: Any = None

    def __enter__(self) -> Any:
        self._held.take([self._roster.lock])
        for world in self._roster.worlds:
            world.begin_reading(world.workspaces.mine(), self._held)
        return self._begin()

    __exit__: Any = WatchedExit()

    def finish(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            self._error = error
        finally:
            self.close()

    def close(self, _: object = None) -> None:
        if self._error and not issubclass(self._error, NavMeshError):
            self._roster.was_interrupted = True
        self._held.release()
        self.watch = None
