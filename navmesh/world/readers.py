"""Keeping queries and edits apart.

A query holds only its own thread's lock, which costs next to nothing. An edit takes every thread's.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from navmesh.query.workspace import Workspace


class Workspaces:
    """Never ask for `exclusive` while holding a workspace's lock: two such threads would wait for ever."""

    def __init__(self) -> None:
        self._reset()
        _ALL.add(self)

    def mine(self) -> Workspace:
        try:
            workspace = self._local.workspace
        except AttributeError:
            workspace = self._local.workspace = Workspace()
            with self._gate:
                self._everyones.add(workspace)
        # Locks are not fair, so a busy reader would starve an edit unless it stood aside.
        if self._edit_is_waiting and not workspace.lock._is_owned():
            with self._gate:
                pass
        return workspace

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._gate, ExitStack() as locks:
            self._edit_is_waiting = True
            try:
                for workspace in list(self._everyones):
                    locks.enter_context(workspace.lock)
            finally:
                self._edit_is_waiting = False
            yield

    def _reset(self) -> None:
        self._local = threading.local()
        self._gate = threading.RLock()
        self._everyones: weakref.WeakSet[Workspace] = weakref.WeakSet()
        self._edit_is_waiting = False


_ALL: "weakref.WeakSet[Workspaces]" = weakref.WeakSet()


def _forget_other_threads() -> None:
    # A forked child has none of the threads that may have held these locks.
    for workspaces in _ALL:
        workspaces._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
