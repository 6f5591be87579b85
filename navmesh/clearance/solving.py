"""Answering a batch for a radius: place the ends, search as for a point, then widen."""

from collections.abc import Callable
from functools import cache

import numpy as np

from navmesh.clearance.discs import Band
from navmesh.clearance.ends import place_ends
from navmesh.clearance.free_point import Room
from navmesh.clearance.nearby import Nearby
from navmesh.clearance.sizing import sized_mesh
from navmesh.clearance.widening import widen_paths
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.path_batch import PathBatch
from navmesh.query.workspace import Workspace
from navmesh.search.methods import point_solver


class _Memory:
    """One thread's working memory for radius queries."""

    def __init__(self) -> None:
        self.workspace = Workspace()  # apart from the thread's own, as sized meshes have more slots
        self.nearby, self.room, self.band = Nearby(), Room(), Band()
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
        sized, cut, cuts = sized_mesh(mesh, filter)
        memory = workspace.extra(_Memory)
        scratch, band, thin = memory.workspace.scratch, memory.band, memory.thin_batch(len(batch.ends))
        scratch.fit(sized)
        memory.nearby.fit(cut)
        shared = mesh, cut, sized, cuts, filter, scratch, memory.nearby
        place_ends(*shared, memory.room, thin, batch)
        search(sized, filter, memory.workspace, thin)

        def widen(_: PathBatch) -> None:
            band.fit(cut)
            widen_paths(*shared, band, thin, batch)

        batch.run(widen)

    return solve
