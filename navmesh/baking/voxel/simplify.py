"""Simplifies the contours by Douglas and Peucker's method, so that they lose their stair steps.

A *chord* stands for the edges between two kept vertices. It is split while it strays too far from them, comes too
near a wall, or sweeps over another vertex. The last rule keeps the rings of a region from crossing.
"""

import math

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import NEAR_EDGE, NONE, Heightfield, step_x, step_y
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.support.arrays import Ints

CONTOUR_ERROR = 1.3  # voxels; enough to straighten a wall at any angle


class Limits(Bundle):
    """What a chord must keep to."""

    clearance: float = scalar(float)  # voxels, from the centre of a blocked column
    height_error: float = scalar(float)
    vertex_region: Ints = column(np.int32)  # by grid corner, the last region that kept a vertex there


def simplify(field: Heightfield, contours: Contours, limits: Limits, grid: Grid) -> None:
    """Chooses the vertices to keep, by setting `contours.kept` and `contours.next_kept`."""
    # The mesh keeps the radius less one voxel from a wall, wherever in its column the wall stands.
    limits.clearance, limits.height_error = grid.radius - 1 + math.sqrt(0.5), max(grid.climb, 2 * grid.voxel)
    if grid.rounds_as_unity:  # its outlines may cut a corner by the whole error
        limits.clearance = 0.0
    corners = field.width * (field.depth + 1) + 1
    limits.at_least(corners, "vertex_region")
    limits.vertex_region[:corners] = NONE
    _refine(field, contours, limits)


@kernel
def _refine(field: Heightfield, contours: Contours, limits: Limits) -> None:
    """Splits chords, round after round, until none needs it."""
    settled = False
    while not settled:
        settled = True
        for region in range(len(contours.starts) - 1):
            for start in range(contours.starts[region], contours.starts[region + 1]):
                if contours.kept[start]:
                    limits.vertex_region[contours.y[start] * field.width + contours.x[start]] = region
                    end = contours.following[start]
                    while not contours.kept[end]:
                        end = contours.following[end]
                    contours.next_kept[start] = end
            for start in range(contours.starts[region], contours.starts[region + 1]):
                # A vertex kept in this round waits for the next, when its chord is known.
                if contours.kept[start] and contours.next_kept[start] != NONE:
                    split = _where_to_split(field, contours, limits, start)
                    if split != NONE:
                        _keep(field, contours, split)
                        settled = False


@subkernel
def _keep(field: Heightfield, contours: Contours, vertex: int) -> None:
    """Keeps a vertex, and the same vertex of the region across the edge."""
    contours.kept[vertex], contours.next_kept[vertex] = True, NONE
    if contours.across[vertex] >= 0:
        side = contours.side[vertex]
        mate = contours.following[contours.edge_at[field.neighbours[contours.cell[vertex], side], side ^ 2]]
        contours.kept[mate], contours.next_kept[mate] = True, NONE


@hot_subkernel
def _where_to_split(field: Heightfield, contours: Contours, limits: Limits, start: int) -> int:
    """Returns the vertex at which a chord must be split, or NONE.

    Offsets from the chord are scaled by its length, which keeps them whole numbers.
    """
    end = contours.next_kept[start]
    dx, dy = contours.x[end] - contours.x[start], contours.y[end] - contours.y[start]
    square, rise = dx * dx + dy * dy, contours.height[end] - contours.height[start]
    farthest = steepest = NONE
    worst, left, right, worst_height, overshoots = 0, 0, 0, limits.height_error, False
    vertex = contours.following[start]
    while vertex != end:
        x, y = contours.x[vertex] - contours.x[start], contours.y[vertex] - contours.y[start]
        along, aside = dx * x + dy * y, dx * y - dy * x
        beyond = max(max(-along, along - square), 0)
        left, right, overshoots = max(left, aside), min(right, aside), overshoots or beyond > 0
        if aside * aside + beyond * beyond > worst:
            farthest, worst = vertex, aside * aside + beyond * beyond
        off_height = abs(contours.height[vertex] - contours.height[start] - rise * along / square)
        if off_height > worst_height:
            steepest, worst_height = vertex, off_height
        vertex = contours.following[vertex]
    if farthest != NONE and (
        worst > CONTOUR_ERROR * CONTOUR_ERROR * square
        or overshoots
        or contours.next_kept[end] == start
        or _is_unsafe(field, contours, limits, start, left, right)
    ):
        return farthest
    # Walls also follow the ground up and down, roughly. In the open, more vertices would only bend paths.
    return steepest if contours.across[start] == NONE else NONE


@hot_subkernel
def _is_unsafe(
    field: Heightfield, contours: Contours, limits: Limits, start: int, left: int, right: int
) -> bool:
    """Tells whether a chord nears a wall, or a kept vertex lies in the band between it and its edges.

    `left` and `right` are how far the edges stray to either side, scaled by the chord's length.
    """
    end, region = contours.next_kept[start], field.region[contours.cell[start]]
    dx, dy = contours.x[end] - contours.x[start], contours.y[end] - contours.y[start]
    square, edge = dx * dx + dy * dy, start
    while edge != end:
        x, y = contours.x[edge] - contours.x[start], contours.y[edge] - contours.y[start]
        for near in range(9):
            across_x, across_y = near % 3 - 1, near // 3 - 1
            corner = (contours.y[edge] + across_y) * field.width + contours.x[edge] + across_x
            if limits.vertex_region[corner] == region:
                px, py = x + across_x, y + across_y
                if 0 < dx * px + dy * py < square and right <= dx * py - dy * px <= left:
                    return True
        side = contours.side[edge]
        outside = field.neighbours[contours.cell[edge], side]
        if outside != NONE and field.state[outside] == NEAR_EDGE:
            wall_x = x + (step_x(side) - step_y(side)) / 2 + field.to_wall[outside, 0]
            wall_y = y + (step_y(side) + step_x(side)) / 2 + field.to_wall[outside, 1]
            fraction = min(max((dx * wall_x + dy * wall_y) / square, 0.0), 1.0)
            gap_x, gap_y = wall_x - fraction * dx, wall_y - fraction * dy
            if math.sqrt(gap_x * gap_x + gap_y * gap_y) < limits.clearance:
                return True
        edge = contours.following[edge]
    return False
