"""Tools for code that Ctrl-C or a MemoryError may stop at any call."""

import weakref
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import starmap
from operator import call
from typing import Any

Call = tuple[Any, ...]  # a function that is written in C, such as setattr or setitem, and then its arguments


def atomically(calls: Iterable[Call]) -> None:
    """Makes all the calls or none. Python handles a signal only while it runs Python code, and here it runs none."""
    deque(starmap(call, list(calls)), 0)


class WatchedExit:
    """An `__exit__` method for a context manager that must be closed even if Ctrl-C stops `__exit__` from running.

    A class sets `__exit__ = WatchedExit()` and defines two methods: `finish`, which does the usual work of
    `__exit__`, and `close`, which releases what it holds.

    Ctrl-C can strike as `__exit__` begins, before any `try`. So the `with` statement gets a callable that nothing
    else holds, not even a traceback, and a weak reference calls `close` when the statement lets go of that callable.
    """

    def __get__(self, block: Any, kind: Any) -> Any:
        if block is None:
            return kind.finish
        finish = partial(kind.finish, block)
        block.watch = weakref.ref(finish, block.close)
        return finish
