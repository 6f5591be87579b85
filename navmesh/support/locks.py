"""Locks that survive a fork, and Ctrl-C."""

import os
import threading
from collections import deque
from collections.abc import Iterable
from functools import partial
from operator import methodcaller
from typing import Any

_ACQUIRE, _RELEASE = methodcaller("acquire"), methodcaller("release")


class ProcessLock:
    """Call it for this process's lock. A forked child gets its own, or it might wait for its parent's thread."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __call__(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


class Held:
    """Some locks, taken and released once. Both steps run in C, where Ctrl-C cannot leave one half done."""

    def __init__(self) -> None:
        self._locks: list[Any] = []
        self.release: Any = partial(deque, map(_RELEASE, self._locks), 0)  # it does nothing the second time

    def take(self, locks: Iterable[Any]) -> None:
        self._locks.extend(filter(_ACQUIRE, locks))
