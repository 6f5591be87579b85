"""Traces the contour of each region, one cell edge at a time, with the region on the left.

A *junction* is a vertex at which what lies across the contour changes. Junctions are marked as kept, so that
`simplify` leaves them where the two sides both expect them.
"""

import numpy as np

from navmesh.baking.voxel.heightfield import (
    EAST,
    KEPT,
    NONE,
    NORTH,
    SOUTH,
    WEST,
    Heightfield,
    corner_height,
    step_x,
    step_y,
)
from navmesh.baking.voxel.regions import OTHER_TILE, Regions
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Bools, Floats, Ints


class Contours(Bundle):
    """A tile's contours: edges one voxel long, ring after ring. An edge shares its number with its first vertex."""

    count: int = scalar(int)
    starts: Ints = column(np.int32)  # the edges of region s are those from starts[s] to starts[s + 1]
    edge_at: Ints = column(np.int32, 4)  # by cell and side

    x: Ints = column(np.int32)
    y: Ints = column(np.int32)
    height: Floats = column(np.float64)
    cell: Ints = column(np.int32)
    side: Ints = column(np.int32)
    across: Ints = column(np.int32)  # a region, OTHER_TILE, or NONE for a wall
    following: Ints = column(np.int32)
    kept: Bools = column(np.bool_)  # whether the vertex stays in the simplified contour
    next_kept: Ints = column(np.int32)

    # A passage is an unbroken stretch of a tile seam. Both tiles know it by where it begins.
    passage_start: Ints = column(np.int64)
    passage_height: Floats = column(np.float64)


def trace(field: Heightfield, regions: Regions, contours: Contours) -> None:
    """Fills `contours` with the rings of every region, and marks their junctions as kept."""
    # A run has two ends, and each of its cells two more sides.
    contours.at_least(
        2 * (field.count + regions.run_count),
        *("x", "y", "height", "cell", "side", "across", "following", "kept", "next_kept"),
        *("passage_start", "passage_height"),
    )
    contours.at_least(field.count, "edge_at")
    contours.count, contours.starts = 0, np.zeros(regions.count + 1, np.int32)
    contours.edge_at[: field.count] = NONE
    _trace_regions(field, regions, contours)


@kernel
def _trace_regions(field: Heightfield, regions: Regions, contours: Contours) -> None:
    for region in range(regions.count):
        for index in range(regions.starts[region], regions.starts[region + 1]):
            # Every ring has an edge that faces west, and only the first cell of a run can have one.
            run = regions.order[index]
            cell, first = regions.first_cell[run], contours.count
            if contours.edge_at[cell, WEST] == NONE:
                _follow_ring(field, contours, cell, regions.first_column[run])
                _keep_junctions(field, contours, first)
        contours.starts[region + 1] = contours.count


@subkernel
def _across(field: Heightfield, cell: int, side: int) -> int:
    """Returns the region across one side of a cell, OTHER_TILE, or NONE for a wall."""
    other = field.neighbours[cell, side]
    return NONE if other == NONE else field.region[other]


@subkernel
def _follow_ring(field: Heightfield, contours: Contours, cell: int, first_column: int) -> None:
    """Adds the edges of the ring that runs along the west side of a cell, which is in `first_column`."""
    region, side, first = field.region[cell], WEST, contours.count
    x, y = first_column % field.width, first_column // field.width + 1
    while contours.edge_at[cell, side] == NONE:
        edge, onward = contours.count, (side + 1) & 3
        contours.count += 1
        contours.edge_at[cell, side] = edge
        contours.x[edge], contours.y[edge], contours.height[edge] = x, y, corner_height(field, cell, side)
        contours.cell[edge], contours.side[edge] = cell, side
        contours.across[edge], contours.following[edge] = _across(field, cell, side), edge + 1
        x, y = x + step_x(onward), y + step_y(onward)
        if _across(field, cell, onward) != region:
            side = onward
        else:
            cell = field.neighbours[cell, onward]
            if _across(field, cell, side) == region:
                cell, side = field.neighbours[cell, side], (side + 3) & 3
    contours.following[contours.count - 1] = first


@subkernel
def _keep_junctions(field: Heightfield, contours: Contours, first: int) -> None:
    """Keeps the junctions of the ring that was just traced, or its two extreme vertices if it has none."""
    least = most = first
    before, has_junction = contours.count - 1, False
    for edge in range(first, contours.count):
        junction = contours.across[edge] != contours.across[before]
        if contours.across[edge] == OTHER_TILE:
            cell, side = contours.cell[edge], contours.side[edge]
            if side != contours.side[before] or not _passage_goes_on(field, cell, side, (side + 3) & 3):
                junction = True
            if junction:
                _find_passage_start(field, contours, edge)
        contours.kept[edge] = junction
        has_junction |= junction
        if _sort_key(field, contours, edge) < _sort_key(field, contours, least):
            least = edge
        if _sort_key(field, contours, edge) > _sort_key(field, contours, most):
            most = edge
        before = edge
    if not has_junction:
        contours.kept[least] = contours.kept[most] = True


@subkernel
def _sort_key(field: Heightfield, contours: Contours, edge: int) -> int:
    """Returns a number that orders vertices by x, and then by y."""
    return contours.x[edge] * (field.depth + 1) + contours.y[edge]


@subkernel
def _passage_goes_on(field: Heightfield, cell: int, side: int, along: int) -> bool:
    """Tells whether the passage at one side of a cell includes the next cell in the direction `along`."""
    inner, outer = field.neighbours[cell, along], field.neighbours[field.neighbours[cell, side], along]
    if inner == NONE or outer == NONE:
        return False
    return field.region[inner] >= 0 and field.state[outer] == KEPT and field.neighbours[inner, side] == outer


@subkernel
def _find_passage_start(field: Heightfield, contours: Contours, edge: int) -> None:
    """Records where the passage at an edge begins, and its height there. The next tile finds the same two numbers."""
    cell, side = contours.cell[edge], contours.side[edge]
    if side & 1:
        back, start = WEST, field.first_x + contours.x[edge] - (side == NORTH)
    else:
        back, start = SOUTH, field.first_y + contours.y[edge] - (side != EAST)
    while _passage_goes_on(field, cell, side, back):
        cell, start = field.neighbours[cell, back], start - 1
    contours.passage_start[edge] = start
    contours.passage_height[edge] = field.top[cell] + field.top[field.neighbours[cell, side]]
