"""The highest ground over or under points of the ground plane, whatever its height."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.layout import FIXED, to_local
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, ground_under
from navmesh.support.arrays import Complexes, Float64s, Floats, Int32s, Ints

_UPRIGHT = 1 - 1e-12


def highest_ground(mesh: Mesh, scratch: Scratch, points: Floats) -> tuple[Ints, Floats]:
    """The slot and the height at each complex world point; NONE and NaN where there is no upright surface."""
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
            if layout.is_plain:
                surface = FIXED if surface == NONE and mesh.base_count > 0 else NONE
            else:
                surface = next_item(layout.surfaces, surface, point - span, point + span)
            if surface == NONE:
                break
            if layout.poses[surface, 2, 2] >= _UPRIGHT:
                local, zero = to_local(layout, surface, point, 0.0)
                slot, height = ground_under(
                    mesh, filter, scratch, surface, local, math.inf, math.inf, ANYWHERE
                )
                if slot != NONE and not heights[row] >= height - zero:
                    slots[row], heights[row] = slot, height - zero
