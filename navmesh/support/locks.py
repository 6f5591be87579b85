"""A lock that survives a fork."""

import os
import threading


class ProcessLock:
    """Call it for this process's lock. A forked child gets its own, or it might wait for its parent's thread."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __call__(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())
