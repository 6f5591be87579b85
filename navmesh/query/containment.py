"""Whether points are on the mesh, with no snapping sideways."""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.layout import FIXED, to_local
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.probe_batch import ANSWER_COLUMNS, DISTANCE, EDGE, answer_for_point
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, ground_under
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Bools, Flags, Float64Rows, Floats

_LEAST_ROOM = 0.99  # of a clearance: a path's corners keep that far from walls


def are_on_mesh(mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats) -> Bools:
    """Which world points lie on allowed ground, and have room there for the filter's clearance."""
    is_on = np.zeros(len(points), bool)
    _mark_over_ground(mesh, filter, workspace.scratch, points, is_on)
    if filter.clearance > 0:
        is_on[is_on] = has_room(mesh, filter, workspace, points[is_on])
    return is_on


def has_room(mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats) -> Bools:
    """Which points on the mesh keep the filter's clearance from every wall. A body may overhang masked ground."""
    answers = np.empty((len(points), ANSWER_COLUMNS))
    answer_for_point(mesh, EVERYWHERE, workspace.scratch, EDGE, mesh.step_reach, NONE, points, answers)
    return answers[:, DISTANCE] >= _LEAST_ROOM * filter.clearance


@kernel
def _mark_over_ground(
    mesh: Mesh, filter: Filter, scratch: Scratch, points: Float64Rows, is_on: Flags
) -> None:
    """Mark the world points that have allowed ground within a step, straight under or over them."""
    layout, reach = mesh.layout, mesh.step_reach
    span = (reach + mesh.touch) * (1 + 1j)
    for row in range(len(points)):
        point, surface = complex(points[row, 0], points[row, 1]), NONE
        while not is_on[row]:
            if layout.is_plain:
                surface = FIXED if surface == NONE and mesh.base_count > 0 else NONE
            else:
                surface = next_item(layout.surfaces, surface, point - span, point + span)
            if surface == NONE:
                break
            local, level = to_local(layout, surface, point, points[row, 2])
            is_on[row] = (
                ground_under(mesh, filter, scratch, surface, local, level, reach, ANYWHERE)[0] != NONE
            )
