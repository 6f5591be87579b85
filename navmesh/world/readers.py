"""Keeping queries and edits apart.

A query holds only its own thread's lock, which costs next to nothing. An edit takes every thread's.
"""

import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from navmesh.errors import NavMeshError
from navmesh.query.workspace import Workspace
from navmesh.support.interrupts import WatchedExit
from navmesh.support.locks import Held

if TYPE_CHECKING:
    from navmesh.world.world import World


def begin_reading(world: "World", workspace: Workspace, held: Held) -> None:
    """Lock this thread's workspace until `held` is released, and make it and the world ready for queries."""
    held.take([workspace.lock])
    if world.undo:
        world.recover()
    workspace.fit(world.mesh)


class Reading:
    """A `with` block in which a world stands still. However it ends, the lock is free and the workspace sound."""

    def __init__(self, world: "World") -> None:
        self._world, self._workspace, self._held = world, world.workspaces.mine(), Held()
        self._has_ended_well = False
        self.watch: Any = None

    def __enter__(self) -> Workspace:
        begin_reading(self._world, self._workspace, self._held)
        return self._workspace

    __exit__: Any = WatchedExit()

    def finish(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._has_ended_well = kind is None or issubclass(kind, NavMeshError)
        finally:
            self.close()

    def close(self, _: object = None) -> None:
        self._workspace.was_interrupted |= not self._has_ended_well
        self._held.release()
        self.watch = None


class Workspaces:
    """Never call `alone` while holding a workspace's lock: two such threads would wait for ever."""

    def __init__(self) -> None:
        self._reset()
        _ALL.add(self)

    def mine(self) -> Workspace:
        try:
            workspace = self._local.workspace
        except AttributeError:
            workspace = Workspace()
            with self._gate:
                self._locks[weakref.ref(workspace, self._locks.pop)] = workspace.lock
            self._local.workspace = workspace
        # Locks are not fair, so a busy reader would starve an edit unless it stood aside.
        if self._edit_is_waiting and not workspace.lock._is_owned():
            with self._gate:
                pass
        return workspace

    def alone(self, work: Callable[..., None], *arguments: Any) -> None:
        """Call `work` while no query runs."""
        with self._gate:
            held = Held()
            try:
                self._edit_is_waiting = True
                held.take(list(self._locks.values()))
                work(*arguments)
            finally:
                self._edit_is_waiting = False
                held.release()

    def _reset(self) -> None:
        self._local = threading.local()
        self._gate = threading.RLock()
        self._locks: dict[weakref.ref[Workspace], Any] = {}
        self._edit_is_waiting = False


_ALL: "weakref.WeakSet[Workspaces]" = weakref.WeakSet()


def _forget_other_threads() -> None:
    # A forked child has none of the threads that may have held these locks.
    for workspaces in _ALL:
        workspaces._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
