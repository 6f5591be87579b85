"""Outlines lose their stair steps, by Douglas and Peucker's method.

A chord stands for the edges between two kept vertices. It is split while it strays too far from them, comes
too near a wall, or sweeps over another vertex. The last rule keeps the rings of a sheet from crossing.
"""

import math

import numpy as np

from navmesh.baking.voxel.contours import Outlines
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import NEAR_EDGE, NONE, Field, step_x, step_y
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Ints

OUTLINE_ERROR = 1.3  # voxels; enough to straighten a wall at any angle


class _Limits(Bundle):
    clearance: float = scalar(float)  # voxels, from the centre of a blocked column
    height_error: float = scalar(float)
    vertex_sheet: Ints = column(np.int32)  # by grid corner, the last sheet that kept a vertex there


def simplify(field: Field, outlines: Outlines, grid: Grid) -> None:
    """Set `outlines.kept` and `outlines.next_kept`."""
    limits = _Limits(
        # The mesh keeps the radius less one voxel from a wall, wherever in its column the wall stands.
        clearance=grid.radius - 1 + math.sqrt(0.5),
        height_error=max(grid.climb, 2 * grid.voxel),
        vertex_sheet=np.full(field.width * (field.depth + 1) + 1, NONE, np.int32),
    )
    _refine(field, outlines, limits)


@kernel
def _refine(field: Field, outlines: Outlines, limits: _Limits) -> None:
    settled = False
    while not settled:
        settled = True
        for sheet in range(len(outlines.starts) - 1):
            for start in range(outlines.starts[sheet], outlines.starts[sheet + 1]):
                if outlines.kept[start]:
                    limits.vertex_sheet[outlines.y[start] * field.width + outlines.x[start]] = sheet
                    end = outlines.following[start]
                    while not outlines.kept[end]:
                        end = outlines.following[end]
                    outlines.next_kept[start] = end
            for start in range(outlines.starts[sheet], outlines.starts[sheet + 1]):
                # A vertex kept in this round waits for the next, when its chord is known.
                if outlines.kept[start] and outlines.next_kept[start] != NONE:
                    split = _where_to_split(field, outlines, limits, start)
                    if split != NONE:
                        _keep(field, outlines, split)
                        settled = False


@subkernel
def _keep(field: Field, outlines: Outlines, vertex: int) -> None:
    """Keep a vertex, in the sheet across the edge too."""
    outlines.kept[vertex], outlines.next_kept[vertex] = True, NONE
    if outlines.across[vertex] >= 0:
        side = outlines.side[vertex]
        mate = outlines.following[outlines.edge_at[field.neighbours[outlines.cell[vertex], side], side ^ 2]]
        outlines.kept[mate], outlines.next_kept[mate] = True, NONE


@subkernel
def _where_to_split(field: Field, outlines: Outlines, limits: _Limits, start: int) -> int:
    """The vertex at which a chord must be split, or NONE. Offsets are scaled by the chord's length."""
    end = outlines.next_kept[start]
    dx, dy = outlines.x[end] - outlines.x[start], outlines.y[end] - outlines.y[start]
    square, rise = dx * dx + dy * dy, outlines.height[end] - outlines.height[start]
    farthest = steepest = NONE
    worst, left, right, worst_height, overshoots = 0, 0, 0, limits.height_error, False
    vertex = outlines.following[start]
    while vertex != end:
        x, y = outlines.x[vertex] - outlines.x[start], outlines.y[vertex] - outlines.y[start]
        along, aside = dx * x + dy * y, dx * y - dy * x
        beyond = max(max(-along, along - square), 0)
        left, right, overshoots = max(left, aside), min(right, aside), overshoots or beyond > 0
        if aside * aside + beyond * beyond > worst:
            farthest, worst = vertex, aside * aside + beyond * beyond
        off_height = abs(outlines.height[vertex] - outlines.height[start] - rise * along / square)
        if off_height > worst_height:
            steepest, worst_height = vertex, off_height
        vertex = outlines.following[vertex]
    if farthest != NONE and (
        worst > OUTLINE_ERROR * OUTLINE_ERROR * square
        or overshoots
        or outlines.next_kept[end] == start
        or _is_unsafe(field, outlines, limits, start, left, right)
    ):
        return farthest
    # Walls also follow the ground up and down, roughly. In the open, more vertices would only bend paths.
    return steepest if outlines.across[start] == NONE else NONE


@subkernel
def _is_unsafe(field: Field, outlines: Outlines, limits: _Limits, start: int, left: int, right: int) -> bool:
    """Whether a chord nears a wall, or a kept vertex lies in the band between it and its edges."""
    end, sheet = outlines.next_kept[start], field.sheet[outlines.cell[start]]
    dx, dy = outlines.x[end] - outlines.x[start], outlines.y[end] - outlines.y[start]
    square, edge = dx * dx + dy * dy, start
    while edge != end:
        x, y = outlines.x[edge] - outlines.x[start], outlines.y[edge] - outlines.y[start]
        for near in range(9):
            across_x, across_y = near % 3 - 1, near // 3 - 1
            corner = (outlines.y[edge] + across_y) * field.width + outlines.x[edge] + across_x
            if limits.vertex_sheet[corner] == sheet:
                px, py = x + across_x, y + across_y
                if 0 < dx * px + dy * py < square and right <= dx * py - dy * px <= left:
                    return True
        side = outlines.side[edge]
        outside = field.neighbours[outlines.cell[edge], side]
        if outside != NONE and field.state[outside] == NEAR_EDGE:
            wall_x = x + (step_x(side) - step_y(side)) / 2 + field.to_wall[outside, 0]
            wall_y = y + (step_y(side) + step_x(side)) / 2 + field.to_wall[outside, 1]
            share = min(max((dx * wall_x + dy * wall_y) / square, 0.0), 1.0)
            gap_x, gap_y = wall_x - share * dx, wall_y - share * dy
            if math.sqrt(gap_x * gap_x + gap_y * gap_y) < limits.clearance:
                return True
        edge = outlines.following[edge]
    return False
