"""Chooses the solver for a query's method and filter, and runs it over many queries."""

from functools import partial
from typing import Any, Literal, get_args

from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch
from navmesh.paths.find import POINT_SOLVERS, Solver
from navmesh.query.filters import Filter
from navmesh.query.runner import run_batch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats

Method = Literal["astar", "unity", "shortest"]
METHODS: tuple[Method, ...] = get_args(Method)
_CHUNK_SIZES = 1, 1024


def solver_for(method: str, filter: Filter, prepared: Any) -> Solver:
    """Returns the function that answers a batch by this method. `prepared` is the mesh's hub labels, or None."""
    if filter.clearance > 0:
        from navmesh.paths.clearance import solve_for_disc

        return partial(solve_for_disc, method)
    if method == "shortest" and prepared is not None:
        return partial(_solve_prepared, prepared)
    return POINT_SOLVERS[method]


def solve_all(
    solve: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    ends: Floats,
    limits: tuple[float, float],
    workers: int,
) -> list[PathBatch]:
    """Answers an (n, 6) array of queries, in batches of equal size, and returns the batches.

    `limits` are the snap distance and the most that a path may cost.
    """

    def answer(own: Workspace, first: int, stop: int) -> PathBatch:
        batch = PathBatch.of(ends[first:stop], *limits)
        solve(mesh, filter, own, batch)
        return batch

    return run_batch(answer, len(ends), mesh, workspace, workers, _CHUNK_SIZES)


def _solve_prepared(
    prepared: Any, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch
) -> None:
    """Answers a batch from hub labels where they apply, and else by the exact search."""
    if mesh.has_slopes or not prepared.answer(mesh, filter, workspace, batch):
        POINT_SOLVERS["shortest"](mesh, filter, workspace, batch)
