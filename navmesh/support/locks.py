"""Locks that stay usable after a fork or Ctrl-C."""

import os
import threading
from collections import deque
from collections.abc import Iterable
from functools import partial
from operator import methodcaller
from typing import Any

_ACQUIRE, _RELEASE = methodcaller("acquire"), methodcaller("release")


class ProcessLock:
    """A lock for each process, used as `with lock():`.

    A forked child gets a new lock, because the parent's may be held by a thread that the child does not have.
    """

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __call__(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


class Held:
    """A set of locks that `take` acquires and `release` releases, once.

    Both steps run in C, where Ctrl-C cannot leave one half done.
    """

    def __init__(self) -> None:
        self._locks: list[Any] = []
        self.release: Any = partial(deque, map(_RELEASE, self._locks), 0)  # it does nothing the second time

    def take(self, locks: Iterable[Any]) -> None:
        self._locks.extend(filter(_ACQUIRE, locks))
