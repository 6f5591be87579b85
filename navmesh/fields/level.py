"""A field over level ground: the Python side of its search, repair and reading."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navmesh.fields.memory import NOTHING, UNUSED, Field
from navmesh.fields.nodes import add_goals, add_links
from navmesh.fields.places import Places, Readings, Sources
from navmesh.fields.reading import read_costs, read_field
from navmesh.fields.spreading import spread
from navmesh.fields.tracing import trace_paths
from navmesh.fields.undoing import undo
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints

_FIRST_MARGIN = 256  # it must grow only for a vertex of about so many triangles


class LevelField:
    """The costs to the goals, as far as `max_cost`."""

    def __init__(self, mesh: Mesh, filter: Filter, goals: Places, max_cost: float) -> None:
        self.max_cost, margin = max_cost, _FIRST_MARGIN
        while True:
            self._field = Field(max_cost=max_cost, margin=margin)
            self._field.make_room(mesh.base_count if max_cost == math.inf else 0)
            self._goals, self._links = Sources(), Sources()  # each with its first node
            if self._search(mesh, filter, goals, np.zeros(0, np.int32)):
                break
            margin *= 8
        # Repairs break windows into more and more parts, so a field that has grown much is made afresh.
        self._most_windows = 2 * self._field.window_stock.used + 16 * margin

    def follow(self, mesh: Mesh, filter: Filter, goals: Places, slots: Ints) -> bool:
        """Repairs the field after an edit in which these slots died or were born. False if it must be made afresh."""
        return self._field.window_stock.used <= self._most_windows and self._search(
            mesh, filter, goals, slots
        )

    @property
    def triangles(self) -> Ints:
        """The triangles that hold all the ground within `max_cost`, and some more."""
        return np.flatnonzero(self._field.has_nodes).astype(np.int32)

    def _search(self, mesh: Mesh, filter: Filter, goals: Places, slots: Ints) -> bool:
        """Takes out what an edit has made false, adds new goals and links, and searches.

        Returns False if the margin ran out.
        """
        self.mesh, self.filter, field = mesh, filter, self._field
        firsts = np.unique(np.rec.fromarrays([goals.xy, goals.triangle]), return_index=True)[1]
        goals = goals.rows(firsts)
        gone_goals = self._goals.change_to([goals.owner, goals.triangle, goals.xy])
        gone = np.append(gone_goals, self._links.change_to_connections(mesh.connections))
        field.fit(mesh)
        undo(mesh, filter, field, slots, gone)
        for sources in (self._goals, self._links):
            sources.values[field.nodes["kind"][sources.values] == UNUSED] = NOTHING
        return (
            self._run(add_goals, goals, self._goals.values)
            and self._run(add_links, self._links.values)
            and self._run(spread)
        )

    def _run(self, work: Callable[..., bool], *arguments: Any) -> bool:
        while not (work(self.mesh, self.filter, self._field, *arguments) or self._field.has_run_out):
            self._field.make_room()
        return not self._field.has_run_out

    def read(self, workspace: Workspace, places: Places, count: int) -> Readings:
        """Reads the field at `count` points, which have these places."""
        readings = Readings.blank(count)
        read_field(self.mesh, self.filter, self._field, places, readings)
        return readings

    def nearest_goals(self, workspace: Workspace, places: Places, count: int) -> Ints:
        """Returns the goal that each point's way leads to, or NONE."""
        return self.read(workspace, places, count).goals

    def trace(self, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        """Gives each start of a batch its path."""
        batch.run(trace_paths, mesh, filter, workspace.scratch, self._field)

    def cost_ranges(self, slots: Ints, centers: Floats, radii: Floats) -> tuple[Floats, Floats]:
        """Returns the lowest and highest cost that can occur within a radius of each point, in its triangle."""
        costs, change = np.empty(len(slots)), self.filter.cost[self.mesh.area[slots]] * radii
        read_costs(self.mesh, self.filter, self._field, slots, centers, costs)
        return costs - change, costs + change
