"""Choosing the solver for a method, and sharing a batch among threads."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.path_batch import PathBatch
from navmesh.query.workspace import Workspace
from navmesh.search.methods import Solver, point_solver
from navmesh.support.arrays import Floats

# Python gets a turn between batches, so that Ctrl-C works and threads share the load evenly.
_LARGEST_BATCH = 1024
_BATCHES_A_WORKER = 16


class _Crew(list[Workspace]):
    """The workspaces of one thread's workers, kept warm between calls."""


def solver_for(method: str, filter: Filter, prepared: Any) -> Solver:
    """`prepared` is what `prepare()` made for the mesh as it stands, or None."""
    if filter.radius > 0:
        from navmesh.clearance import clearance_solver

        return clearance_solver(method)
    return point_solver(method, prepared)


def solve_all(
    solve: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    ends: Floats,
    snap_distance: float,
    workers: int,
) -> list[PathBatch]:
    """Answer (n, 6) queries in batches of equal size. The caller's lock covers the workers too."""
    size = (
        _LARGEST_BATCH
        if workers == 1
        else min(_LARGEST_BATCH, len(ends) // (workers * _BATCHES_A_WORKER) + 1)
    )
    batches = [
        PathBatch.of(ends[first : first + size], snap_distance) for first in range(0, len(ends) or 1, size)
    ]
    turns = itertools.count()

    def work(own: Workspace) -> None:
        own.fit(mesh)
        try:
            while (turn := next(turns)) < len(batches):
                solve(mesh, filter, own, batches[turn])
        finally:
            for _ in batches:  # after an error or Ctrl-C, leave the others nothing to start
                next(turns)

    crew, helpers = workspace.extra(_Crew), min(workers, len(batches)) - 1
    crew += [Workspace() for _ in range(helpers - len(crew))]
    if helpers == 0:
        work(workspace)
        return batches
    with ThreadPoolExecutor(helpers) as pool:
        running = [pool.submit(work, own) for own in crew[:helpers]]
        work(workspace)
    for future in running:
        future.result()
    return batches
