"""Answering a batch for a radius: place the ends, search as for a point, then widen."""

from collections.abc import Callable
from functools import cache

import numpy as np

from navmesh.clearance.cutting import Cuts
from navmesh.clearance.discs import Band
from navmesh.clearance.ends import place_ends
from navmesh.clearance.free_point import Room
from navmesh.clearance.nearby import Nearby
from navmesh.clearance.sizing import sized_mesh
from navmesh.clearance.widening import widen_paths
from navmesh.kernels import entry_point
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Rules
from navmesh.query.path_batch import Batch
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.search.methods import point_solver

_SHARED = Mesh, Mesh, Mesh, Cuts, Rules, Scratch, Nearby


class _Memory:
    """One thread's working memory for radius queries."""

    def __init__(self) -> None:
        self.workspace = Workspace()  # apart from the thread's own, as sized meshes have more slots
        self.nearby, self.room, self.band = Nearby(), Room(), Band()
        self.thin = self.workspace.single

    def thin_batch(self, count: int) -> Batch:
        if len(self.thin.start_triangles) != count:
            self.thin.ends, self.thin.summary = np.zeros((2, count, 6))
            self.thin.start_triangles = np.zeros(count, np.int32)
        return self.thin


@cache
def clearance_solver(method: str) -> Callable[[Mesh, Rules, Workspace, Batch], None]:
    """The solver for rules with a radius."""
    search = point_solver(method, None)

    def solve(mesh: Mesh, rules: Rules, workspace: Workspace, batch: Batch) -> None:
        if len(batch.ends) == 0:
            return
        sized, cut, cuts = sized_mesh(mesh, rules)
        memory = workspace.extra(_Memory)
        scratch, band, thin = memory.workspace.scratch, memory.band, memory.thin_batch(len(batch.ends))
        scratch.fit(sized)
        memory.nearby.fit(cut)
        shared = mesh, cut, sized, cuts, rules, scratch, memory.nearby
        entry_point(place_ends, *_SHARED, Room, Batch, Batch)(*shared, memory.room, thin, batch)
        thin.snap_distance = 1000 * mesh.touch
        search(sized, rules, memory.workspace, thin)

        def widen(_: Batch) -> None:
            band.fit(cut)
            entry_point(widen_paths, *_SHARED, Band, Batch, Batch)(*shared, band, thin, batch)

        batch.run(widen)

    return solve
