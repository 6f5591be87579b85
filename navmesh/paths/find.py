"""Choosing the solver for a method, and giving it a batch."""

from collections.abc import Callable
from typing import Any, Literal, get_args

from navmesh.mesh.pool import Mesh
from navmesh.paths.approximate import solve_astar, solve_unity
from navmesh.paths.batch import PathBatch
from navmesh.query.filters import Filter
from navmesh.query.runner import run_batch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats

Method = Literal["astar", "unity", "shortest"]
METHODS: tuple[Method, ...] = get_args(Method)
Solver = Callable[[Mesh, Filter, Workspace, PathBatch], None]

_CHUNK_SIZES = 1, 1024


def solver_for(method: str, filter: Filter, prepared: Any) -> Solver:
    """`prepared` is what `prepare()` made for the mesh as it stands, or None."""
    if filter.clearance > 0:
        from navmesh.paths.clearance import clearance_solver

        return clearance_solver(method)
    return point_solver(method, prepared)


def point_solver(method: str, prepared: Any) -> Solver:
    """The solver for an agent no wider than the mesh's own."""
    if method == "shortest":
        from navmesh.paths.shortest import shortest_solver

        return shortest_solver(prepared)
    return solve_astar if method == "astar" else solve_unity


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
