"""Keeping queries and edits apart.

A query holds only its own thread's lock, which costs next to nothing. An edit takes every thread's.
"""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from navmesh.query.workspace import Workspace
from navmesh.support.locks import Held


class Workspaces:
    """The working memory and the lock of each thread that reads a world.

    Never call `alone` while holding a workspace's lock, since two such threads would wait for each other.
    """

    def __init__(self) -> None:
        self._reset()
        _ALL.add(self)

    def mine(self) -> Workspace:
        """Returns this thread's workspace, once any edit that is waiting has had its turn."""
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
        """Calls `work` while no query runs."""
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
