"""Runs a batch of any query in chunks, on the calling thread and on lasting helper threads.

A query is a kernel that answers a range of rows and gives each a status, so a bad row never fails the others. A single
call is a batch of one row, in memory that its thread keeps.
"""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import methodcaller
from queue import SimpleQueue
from typing import TypeVar

from navmesh.mesh.mesh import Mesh
from navmesh.query.workspace import Workspace

_Answer = TypeVar("_Answer")

_ACQUIRE = methodcaller("acquire")
_MOST_HELPERS = 255
_CHUNKS_A_WORKER = 16  # so that the threads finish together


class _Helpers(list[Workspace]):
    """The workspaces of one thread's helpers, kept warm between calls."""


def run_batch(
    answer: Callable[[Workspace, int, int], _Answer],
    count: int,
    mesh: Mesh,
    workspace: Workspace,
    workers: int,
    chunk_sizes: tuple[int, int],
) -> list[_Answer]:
    """Calls `answer(workspace, first, stop)` for equal chunks of `count` rows, and lists what it returns.

    `chunk_sizes` gives the fewest rows that are worth a thread, and the most that may delay Ctrl-C. There is always one
    chunk at least. The caller's lock covers the helpers too.
    """
    fewest, most = chunk_sizes
    size = most if workers == 1 else min(max(count // (workers * _CHUNKS_A_WORKER) + 1, fewest), most)
    if count <= size:
        return [answer(workspace, 0, count)]
    firsts, answers = range(0, count, size), {}
    workers, helpers = min(workers, len(firsts), _MOST_HELPERS + 1), workspace.extra(_Helpers)
    helpers += [Workspace() for _ in range(workers - 1 - len(helpers))]

    def take_chunk(worker: int, chunk: int) -> None:
        own = helpers[worker - 1] if worker else workspace
        own.fit(mesh)
        answers[chunk] = answer(own, firsts[chunk], min(firsts[chunk] + size, count))

    share(take_chunk, len(firsts), workers)
    return [answers[chunk] for chunk in range(len(firsts))]


def share(task: Callable[[int, int], object], turns: int, workers: int) -> None:
    """Calls `task(worker, turn)` once for each turn, on up to `workers` threads. The calling thread is worker 0."""
    waiting, errors = iter(range(turns)), list[BaseException]()
    busy = [threading.RLock() for _ in range(workers - 1)]

    def help_out(worker: int) -> None:
        if busy[worker - 1].acquire(blocking=False):  # or else it has come too late
            try:
                for turn in waiting:
                    task(worker, turn)
            except BaseException as error:
                errors.append(error)
                deque(waiting, 0)
            finally:
                busy[worker - 1].release()

    try:
        with contextlib.suppress(RuntimeError):  # no thread can start, as at exit; this one does it all
            for worker in range(1, workers):
                _threads.submit(partial(help_out, worker))
        for turn in waiting:
            task(0, turn)
    finally:
        # Helpers read what the caller has locked, so not even Ctrl-C may leave one running.
        while True:
            try:
                deque(chain(waiting, map(_ACQUIRE, busy)), 0)
                break
            except BaseException as error:
                errors.insert(0, error)
        if errors:
            raise errors[0]


class _Threads:
    """The helper threads, each of which starts when it is first needed.

    Ctrl-C can leave a ThreadPoolExecutor locked, and this takes no lock.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._started: list[threading.Thread] = []
        self._idle: list[None] = []

    def submit(self, job: Callable[[], None]) -> None:
        try:
            self._idle.pop()
        except IndexError:
            if len(self._started) < _MOST_HELPERS:
                thread = threading.Thread(target=self._serve, name="navmesh", daemon=True)
                thread.start()
                self._started.append(thread)
        self._jobs.put(job)

    def stop(self) -> None:
        self._jobs.put(None)
        for thread in self._started:
            thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # it holds a mesh
            self._idle.append(None)
        self._jobs.put(None)  # for the next thread


def _renew_threads() -> None:
    global _threads
    _threads = _Threads()


_threads = _Threads()
if hasattr(os, "register_at_fork"):
    # A fork copies no threads, and Python warns if there are any.
    os.register_at_fork(
        before=lambda: _threads.stop(), after_in_parent=_renew_threads, after_in_child=_renew_threads
    )
