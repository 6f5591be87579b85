"""Running a batch of any query: in chunks, on the calling thread and on lasting helper threads.

A query is a kernel that answers a range of rows and gives each a status, so a bad row never fails the others.
A single call is a batch of one row, in memory that its thread keeps.
"""

import contextlib
import itertools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from navmesh.mesh.pool import Mesh
from navmesh.query.workspace import Workspace

_Answer = TypeVar("_Answer")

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
    """Call `answer(workspace, first, stop)` for equal chunks of `count` rows, and list what it returns.

    `chunk_sizes` gives the fewest rows that are worth a thread, and the most that may delay Ctrl-C. There is always
    one chunk at least. The caller's lock covers the helpers too.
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
    """Call `task(worker, turn)` once for each turn, on up to `workers` threads. The calling thread is worker 0."""
    next_turn, helping = itertools.count(), list[Future[None]]()

    def work(worker: int) -> None:
        try:
            while (turn := next(next_turn)) < turns:
                task(worker, turn)
        except BaseException:
            for _ in range(turns):  # leave the others nothing to start
                next(next_turn)
            raise

    try:
        with contextlib.suppress(RuntimeError):  # no thread can start, as at exit; this one does it all
            for worker in range(1, workers):
                helping.append(_threads.submit(work, worker))
        work(0)
    finally:
        _finish(helping)


def _finish(helping: list[Future[None]]) -> None:
    """Helpers read what the caller has locked, so not even Ctrl-C may leave one running."""
    interruption = None
    while True:
        try:
            wait([future for future in helping if not future.cancel()])
            break
        except BaseException as error:
            interruption = error
    if interruption:
        raise interruption
    for future in helping:
        if not future.cancelled():
            future.result()


def _renew_threads() -> None:
    global _threads
    _threads = ThreadPoolExecutor(_MOST_HELPERS, "navmesh")  # each starts when it is first needed


_threads: ThreadPoolExecutor
_renew_threads()
if hasattr(os, "register_at_fork"):
    # A fork copies no threads, and Python warns if there are any.
    os.register_at_fork(
        before=lambda: _threads.shutdown(), after_in_parent=_renew_threads, after_in_child=_renew_threads
    )
