"""Answering a batch for a radius: place the ends, search as for a point, then widen."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from navmesh.clearance.discs import TangentPath
from navmesh.clearance.ends import place_ends, place_starts
from navmesh.clearance.free_point import FreePoint
from navmesh.clearance.nearby import Nearby
from navmesh.clearance.sizing import Sized, sized_mesh
from navmesh.clearance.widening import widen_paths
from navmesh.geometry.plane import as_complex
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.path_batch import NO_WAY, OUTCOME, START_OFF_MESH, PathBatch
from navmesh.query.workspace import Workspace
from navmesh.search.methods import Solver, point_solver
from navmesh.support.arrays import Floats, Ints


class _Memory:
    """One thread's working memory for radius queries."""

    def __init__(self) -> None:
        self.workspace = Workspace()  # apart from the thread's own, as sized meshes have more slots
        self.nearby, self.free, self.tangents = Nearby(), FreePoint(), TangentPath()
        self.thin = self.workspace.single

    def thin_batch(self, count: int) -> PathBatch:
        if len(self.thin.start_triangles) != count:
            self.thin.ends, self.thin.summary = np.zeros((2, count, 6))
            self.thin.start_triangles, self.thin.goal_triangles = np.zeros((2, count), np.int32)
        return self.thin


@cache
def clearance_solver(method: str) -> Callable[[Mesh, Filter, Workspace, PathBatch], None]:
    """The solver for a filter with a radius."""
    search = point_solver(method, None)

    def solve(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        if len(batch.ends) == 0 or mesh.base_count == 0:
            search(mesh, filter, workspace, batch)
            return
        solve_wide(place_ends, search, mesh, filter, workspace, batch)

    return solve


def solve_wide(
    place: Callable[..., None],
    search: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
) -> None:
    """`place` is `place_ends` or `place_starts`, and `search` answers for a point on the sized mesh."""
    sized, memory, shared = _ready(mesh, filter, workspace)
    thin = memory.thin_batch(len(batch.ends))
    place(*shared, memory.free, thin, batch)
    search(sized.mesh, filter, memory.workspace, thin)
    outcomes = batch.summary[:, OUTCOME]
    outcomes[(thin.summary[:, OUTCOME] == NO_WAY) & (outcomes < START_OFF_MESH)] = NO_WAY

    def widen(_: PathBatch) -> None:
        memory.tangents.fit(sized.cut)
        widen_paths(*shared, memory.tangents, thin, batch)

    batch.run(widen)


def free_places(
    mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats, reach: float
) -> tuple[Mesh, Ints, Floats]:
    """The sized mesh, and for each point its triangle there, negative if it has no room, and its place."""
    sized, memory, shared = _ready(mesh, filter, workspace)
    thin = memory.thin_batch(len(points))
    place_starts(*shared, memory.free, thin, PathBatch.of(np.tile(points, 2), reach))
    return sized.mesh, thin.start_triangles.copy(), as_complex(thin.ends)


def _ready(mesh: Mesh, filter: Filter, workspace: Workspace) -> tuple[Sized, _Memory, tuple[Any, ...]]:
    sized, memory = sized_mesh(mesh, filter), workspace.extra(_Memory)
    memory.workspace.scratch.fit(sized.mesh)
    memory.nearby.fit(sized.cut)
    return (
        sized,
        memory,
        (mesh, sized.cut, sized.mesh, sized.cuts, filter, memory.workspace.scratch, memory.nearby),
    )
