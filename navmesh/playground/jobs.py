"""The queue between the page's events and the one thread that acts on them."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    """One action that a page has asked for.

    Attributes:
        work: Words for the page to show meanwhile.
        topic: A job replaces the one before it, if that has the same topic and still waits. So a slider or a
            drag never leaves a backlog.
        delay: Seconds to wait for such a replacement.
    """

    run: Callable[[], object]
    work: str | None = None
    topic: str | None = None
    delay: float = 0


class Jobs:
    """A queue of jobs, first in and first out, which any thread may add to."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Job, float]] = []
        self._changed = threading.Condition()

    def put(self, job: Job) -> None:
        with self._changed:
            if job.topic is not None and self._waiting and self._waiting[-1][0].topic == job.topic:
                self._waiting.pop()
            self._waiting.append((job, time.monotonic() + job.delay))
            self._changed.notify()

    def take(self, timeout: float) -> Job | None:
        """Returns the next job, or None if none is due within `timeout` seconds."""
        deadline = time.monotonic() + timeout
        with self._changed:
            while True:
                now = time.monotonic()
                if self._waiting and self._waiting[0][1] <= now:
                    return self._waiting.pop(0)[0]
                if now >= deadline:
                    return None
                self._changed.wait(min(deadline, self._waiting[0][1] if self._waiting else deadline) - now)
