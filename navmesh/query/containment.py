"""Questions about the ground straight under or over points, with no snapping sideways."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.layout import to_local
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.probes import ANSWER_COLUMNS, DISTANCE, EDGE, answer_for_point
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, ground_under, next_surface
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Bools, Complexes, Flags, Float64Rows, Float64s, Floats, Int32s, Ints

_LEAST_ROOM = 0.99  # of a clearance: a path's corners keep that far from walls

_UPRIGHT = 1 - 1e-12


def are_on_mesh(mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats) -> Bools:
    """Returns which world points lie on allowed ground, and have room there for the filter's clearance."""
    is_on = np.zeros(len(points), bool)
    _mark_over_ground(mesh, filter, workspace.scratch, points, is_on)
    if filter.clearance > 0:
        is_on[is_on] = has_room(mesh, filter, workspace, points[is_on])
    return is_on


def has_room(mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats) -> Bools:
    """Returns which points on the mesh keep the filter's clearance from every wall.

    A body may overhang masked ground.
    """
    answers = np.empty((len(points), ANSWER_COLUMNS))
    answer_for_point(mesh, EVERYWHERE, workspace.scratch, EDGE, mesh.step_reach, NONE, points, answers)
    return answers[:, DISTANCE] >= _LEAST_ROOM * filter.clearance


@kernel
def _mark_over_ground(
    mesh: Mesh, filter: Filter, scratch: Scratch, points: Float64Rows, is_on: Flags
) -> None:
    """Marks the world points that have allowed ground within a step, straight under or over them."""
    layout, reach = mesh.layout, mesh.step_reach
    span = (reach + mesh.touch) * (1 + 1j)
    for row in range(len(points)):
        point, surface = complex(points[row, 0], points[row, 1]), NONE
        while not is_on[row]:
            surface = next_surface(mesh, surface, point, span)
            if surface == NONE:
                break
            local, level = to_local(layout, surface, point, points[row, 2])
            is_on[row] = (
                ground_under(mesh, filter, scratch, surface, local, level, reach, ANYWHERE)[0] != NONE
            )


def highest_ground(mesh: Mesh, scratch: Scratch, points: Floats) -> tuple[Ints, Floats]:
    """Returns the slot and the height at each complex world point; NONE and NaN where there is no upright surface."""
    slots, heights = np.full(len(points), NONE, np.int32), np.full(len(points), np.nan)
    _plumb_points(mesh, EVERYWHERE, scratch, points, slots, heights)
    return slots, heights


@kernel
def _plumb_points(
    mesh: Mesh, filter: Filter, scratch: Scratch, points: Complexes, slots: Int32s, heights: Float64s
) -> None:
    layout, span = mesh.layout, mesh.touch * (1 + 1j)
    for row in range(len(points)):
        point, surface = points[row], NONE
        while True:
            surface = next_surface(mesh, surface, point, span)
            if surface == NONE:
                break
            if layout.poses[surface, 2, 2] >= _UPRIGHT:
                local, zero = to_local(layout, surface, point, 0.0)
                slot, height = ground_under(
                    mesh, filter, scratch, surface, local, math.inf, math.inf, ANYWHERE
                )
                if slot != NONE and not heights[row] >= height - zero:
                    slots[row], heights[row] = slot, height - zero
