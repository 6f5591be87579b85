"""Answering a batch for a radius: place the ends, search as for a point, then widen."""

from collections.abc import Callable
from functools import cache

import numpy as np

from navmesh.kernels import entry_point
from navmesh.mesh.arrays import Mesh
from navmesh.query.batch import Batch
from navmesh.query.clearance.cutting import Cuts
from navmesh.query.clearance.ends import place_ends
from navmesh.query.clearance.nearby import Nearby
from navmesh.query.clearance.posts import Band
from navmesh.query.clearance.room import Room
from navmesh.query.clearance.sizing import sized_mesh
from navmesh.query.clearance.widening import widen_paths
from navmesh.query.routing import solver_for
from navmesh.query.rules import Rules
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace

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
    search = solver_for(method, Rules(), None)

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
