"""A field over level ground."""

import numpy as np

from navmesh.fields.building import build_field
from navmesh.fields.reading import Places, Readings, read_costs, read_field
from navmesh.fields.tracing import trace_paths
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import PathBatch
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints


class LevelField:
    """The costs to the goals, as far as `max_cost`."""

    def __init__(self, mesh: Mesh, filter: Filter, goals: Places, max_cost: float) -> None:
        self.mesh, self.filter, self.max_cost = mesh, filter, max_cost
        self._field = build_field(mesh, filter, goals, max_cost)

    @property
    def triangles(self) -> Ints:
        """Those that hold all the ground within `max_cost`."""
        return self._field.triangles

    def read(self, workspace: Workspace, places: Places, count: int) -> Readings:
        """The cost and the heading at `count` points, which have these places."""
        return read_field(self.mesh, self.filter, self._field, places, count)[0]

    def nearest_goals(self, places: Places, count: int) -> Ints:
        """The goal that each point's way leads to, or NONE."""
        return read_field(self.mesh, self.filter, self._field, places, count)[1]

    def trace(self, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        """Give each start of a batch its path."""
        batch.run(trace_paths, mesh, filter, workspace.scratch, self._field)

    def cost_ranges(self, slots: Ints, centers: Floats, radii: Floats) -> tuple[Floats, Floats]:
        """Bounds on the costs within a radius of a point, in its triangle."""
        costs, change = np.empty(len(slots)), self.filter.cost[self.mesh.area[slots]] * radii
        read_costs(self.mesh, self.filter, self._field, slots, centers, costs)
        return costs - change, costs + change
