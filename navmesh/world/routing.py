"""Choosing the solver for a method, and giving it a batch."""

from collections.abc import Callable
from typing import Any

from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.path_batch import PathBatch
from navmesh.query.probe_batch import answer_for_point
from navmesh.query.runner import run_batch
from navmesh.query.workspace import Workspace
from navmesh.search.methods import Solver, point_solver
from navmesh.support.arrays import Floats

_CHUNK_SIZES = 1, 1024


def solver_for(method: str, filter: Filter, prepared: Any) -> Solver:
    """`prepared` is what `prepare()` made for the mesh as it stands, or None."""
    if filter.radius > 0:
        from navmesh.clearance import clearance_solver

        return clearance_solver(method)
    return point_solver(method, prepared)


def prober_for(mesh: Mesh, filter: Filter, workspace: Workspace) -> Callable[..., None]:
    """What answers the small queries for the filter's body. It is called as `answer_for_point` is."""
    if filter.clearance > 0:
        from navmesh.clearance import disc_prober

        return disc_prober(mesh, workspace)
    return answer_for_point


def solve_all(
    solve: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    ends: Floats,
    snap_distance: float,
    workers: int,
) -> list[PathBatch]:
    """Answer (n, 6) queries in batches of equal size."""

    def answer(own: Workspace, first: int, stop: int) -> PathBatch:
        batch = PathBatch.of(ends[first:stop], snap_distance)
        solve(mesh, filter, own, batch)
        return batch

    return run_batch(answer, len(ends), mesh, workspace, workers, _CHUNK_SIZES)
