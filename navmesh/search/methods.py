"""The solver for each method."""

from collections.abc import Callable
from typing import Any

from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.path_batch import PathBatch
from navmesh.query.workspace import Workspace
from navmesh.search.approximate import solve_astar, solve_unity

METHODS = ("astar", "unity", "shortest")
Solver = Callable[[Mesh, Filter, Workspace, PathBatch], None]


def point_solver(method: str, prepared: Any) -> Solver:
    """The solver for an agent no wider than the mesh's own. `prepared` is what `prepare()` made, or None."""
    if method == "shortest":
        from navmesh.search.shortest import shortest_solver

        return shortest_solver(prepared)
    return solve_astar if method == "astar" else solve_unity
