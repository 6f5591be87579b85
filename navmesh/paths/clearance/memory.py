"""One thread's working memory for path queries with a clearance."""

import numpy as np

from navmesh.kernels import Bundle, part
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch
from navmesh.paths.clearance.clearance_mesh import ClearanceMesh
from navmesh.paths.clearance.free_point import FreePoint
from navmesh.paths.clearance.margins import Margins
from navmesh.paths.clearance.nearby import Nearby
from navmesh.paths.clearance.pieces import Cuts
from navmesh.paths.clearance.reach import Reach
from navmesh.paths.clearance.tangent_path import TangentPath
from navmesh.paths.memory import PathMemory
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace


class DiscSearch(Bundle):
    """All that the kernels for a disc's path read and work in."""

    real: Mesh = part(Mesh)
    cut: Mesh = part(Mesh)  # these three are those of the `ClearanceMesh`
    walled: Mesh = part(Mesh)
    cuts: Cuts = part(Cuts)
    filter: Filter = part(Filter)

    scratch: Scratch = part(Scratch)
    memory: PathMemory = part(PathMemory)
    nearby: Nearby = part(Nearby)
    margins: Margins = part(Margins)
    free: FreePoint = part(FreePoint)
    tangents: TangentPath = part(TangentPath)
    point_batch: PathBatch = part(PathBatch)  # the same queries for a point, on the walled mesh
    candidate: PathBatch = part(PathBatch)  # one more way on the walled mesh, which is yet to be widened

    def __init__(self) -> None:
        # Apart from the thread's own workspace, because a walled mesh has more slots than the real one.
        self.workspace, self.reach = Workspace(), Reach()
        super().__init__(
            scratch=self.workspace.scratch,
            memory=self.workspace.extra(PathMemory),
            point_batch=PathBatch.of(np.zeros((1, 6)), 0.0),
            candidate=PathBatch.of(np.zeros((1, 6)), 0.0),
        )
        self.margins.nearby = self.nearby

    def fit(self, real: Mesh, clearance_mesh: ClearanceMesh, filter: Filter, count: int) -> None:
        """Gets ready for `count` queries."""
        self.real, self.filter = real, filter
        self.cut, self.walled, self.cuts = clearance_mesh.cut, clearance_mesh.walled, clearance_mesh.cuts
        self.scratch.fit(self.walled)
        self.nearby.fit(self.cut)
        batch = self.point_batch
        if len(batch.start_triangles) != count:
            batch.ends, batch.summary = np.zeros((2, count, 6))
            batch.start_triangles, batch.goal_triangles = np.zeros((2, count), np.int32)
