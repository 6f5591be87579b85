"""Builds a mesh's hub labels for `prepare()`, and holds them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch
from navmesh.paths.hub_labels.graph import Corners, GraphBuilder, find_corners
from navmesh.paths.hub_labels.labelling import Labeller
from navmesh.paths.hub_labels.labels import Labels, arrays_of, checked_labels, sorted_labels
from navmesh.paths.hub_labels.lookup import Meeting, look_up
from navmesh.paths.visibility import Visibility
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints, Progress
from navmesh.support.progress import progress_bar

_ROUNDS = 50  # in each half of the work; between rounds Python reports progress and can be interrupted


class Preparation:
    """Hub labels for one unedited mesh. It never changes, so threads share it."""

    def __init__(self, corners: Corners, labels: Labels) -> None:
        self._corners, self._labels = corners, labels

    def answer(self, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> bool:
        """Answers a batch. Returns False if the labels cannot: they know nothing of masks, unequal costs or links."""
        if filter.is_masked or not filter.is_uniform or batch.max_cost < np.inf:
            return False
        if len(mesh.connections) and np.isfinite(filter.cost[mesh.connections["area"]]).any():
            return False
        visibility, meeting = workspace.extra(Visibility), workspace.extra(Meeting)
        visibility.fit(mesh)
        meeting.fit(self._corners)
        batch.run(look_up, mesh, filter, workspace.scratch, visibility, self._corners, self._labels, meeting)
        return batch.done == len(batch.ends)

    def moved_to(self, slots: Ints, slot_count: int) -> "Preparation":
        """Returns the same labels for a pool that holds the mesh's triangles in these slots."""
        numbers = np.full((slot_count, 3), NONE, np.int32)
        numbers[slots] = self._corners.of_mesh_corner.reshape(-1, 3)
        corners = Corners(
            of_mesh_corner=numbers.ravel(), triangle=slots[self._corners.triangle], rays=self._corners.rays
        )
        return Preparation(corners, self._labels)

    def to_arrays(self) -> dict[str, Any]:
        return arrays_of(self._labels)

    @classmethod
    def from_arrays(cls, base: Mesh, arrays: Mapping[str, Any]) -> "Preparation":
        """Returns the inverse of `to_arrays`.

        Raises InvalidInputError unless they are labels of this mesh's corners.
        """
        corners = find_corners(base)
        return cls(corners, checked_labels(corners, arrays))


def prepare(base: Mesh, progress: Progress | bool | None) -> Preparation:
    """Joins the mesh's corners by sight, then label them. Progress counts each corner once in either half."""
    with progress_bar("Preparing", progress) as report:
        corners = find_corners(base)
        count = len(corners.triangle)
        total = 2 * count + 1
        report(0, total)
        builder = GraphBuilder(base, corners)
        for stop in _stops(np.linspace(0, count, _ROUNDS)):
            builder.join_up_to(stop)
            report(stop, total)
        labeller = Labeller(builder.graph)
        # The first hubs take far longer than the last, so they count for more.
        for stop in _stops(np.geomspace(1, count + 1, _ROUNDS) - 1):
            labeller.choose_up_to(stop)
            report(count + int(count * np.log1p(stop) / np.log1p(count)), total)
        arrays = labeller.packed()
        del builder, labeller
        prepared = Preparation(corners, sorted_labels(corners, arrays))
        report(total, total)
        return prepared


def _stops(marks: Floats) -> list[int]:
    return sorted({round(mark) for mark in marks.tolist()} - {0})
