"""Each sheet's outline is followed, one cell edge at a time, with the sheet on the left."""

import numpy as np

from navmesh.baking.voxel.heightfield import (
    EAST,
    KEPT,
    NONE,
    NORTH,
    SOUTH,
    WEST,
    Field,
    corner_height,
    step_x,
    step_y,
)
from navmesh.baking.voxel.regions import OTHER_TILE, Sheets
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Bools, Floats, Ints


class Outlines(Bundle):
    """Edges one voxel long, ring after ring. An edge shares its number with the vertex it starts at."""

    count: int = scalar(int)
    starts: Ints = column(np.int32)  # the edges of sheet s are those from starts[s] to starts[s + 1]
    edge_at: Ints = column(np.int32, 4)  # by cell and side

    x: Ints = column(np.int32)
    y: Ints = column(np.int32)
    height: Floats = column(np.float64)
    cell: Ints = column(np.int32)
    side: Ints = column(np.int32)
    across: Ints = column(np.int32)  # a sheet, OTHER_TILE, or NONE for a wall
    following: Ints = column(np.int32)
    kept: Bools = column(np.bool_)  # whether the vertex stays in the simplified outline
    next_kept: Ints = column(np.int32)

    # A passage is an unbroken stretch of a tile seam. Both tiles know it by where it begins.
    passage_start: Ints = column(np.int64)
    passage_height: Floats = column(np.float64)


def trace(field: Field, sheets: Sheets) -> Outlines:
    """The outlines, with those vertices kept at which something else begins on the far side."""
    # A run has two ends, and each of its cells two more sides.
    room = 2 * (field.count + sheets.run_count)
    whole_numbers = ("x", "y", "cell", "side", "across", "following", "next_kept")
    outlines = Outlines(
        starts=np.zeros(sheets.count + 1, np.int32),
        edge_at=np.full((field.count, 4), NONE, np.int32),
        height=np.empty(room),
        passage_start=np.empty(room, np.int64),
        passage_height=np.empty(room),
        kept=np.zeros(room, np.bool_),
        **{name: np.empty(room, np.int32) for name in whole_numbers},
    )
    _trace_sheets(field, sheets, outlines)
    return outlines


@kernel
def _trace_sheets(field: Field, sheets: Sheets, outlines: Outlines) -> None:
    for sheet in range(sheets.count):
        for place in range(sheets.starts[sheet], sheets.starts[sheet + 1]):
            # Every ring has an edge that faces west, and only the first cell of a run can have one.
            run = sheets.order[place]
            cell, first = sheets.first_cell[run], outlines.count
            if outlines.edge_at[cell, WEST] == NONE:
                _follow_ring(field, outlines, cell, sheets.first_column[run])
                _keep_junctions(field, outlines, first)
        outlines.starts[sheet + 1] = outlines.count


@subkernel
def _across(field: Field, cell: int, side: int) -> int:
    other = field.neighbours[cell, side]
    return NONE if other == NONE else field.sheet[other]


@subkernel
def _follow_ring(field: Field, outlines: Outlines, cell: int, place: int) -> None:
    sheet, side, first = field.sheet[cell], WEST, outlines.count
    x, y = place % field.width, place // field.width + 1
    while outlines.edge_at[cell, side] == NONE:
        edge, onward = outlines.count, (side + 1) & 3
        outlines.count += 1
        outlines.edge_at[cell, side] = edge
        outlines.x[edge], outlines.y[edge], outlines.height[edge] = x, y, corner_height(field, cell, side)
        outlines.cell[edge], outlines.side[edge] = cell, side
        outlines.across[edge], outlines.following[edge] = _across(field, cell, side), edge + 1
        x, y = x + step_x(onward), y + step_y(onward)
        if _across(field, cell, onward) != sheet:
            side = onward
        else:
            cell = field.neighbours[cell, onward]
            if _across(field, cell, side) == sheet:
                cell, side = field.neighbours[cell, side], (side + 3) & 3
    outlines.following[outlines.count - 1] = first


@subkernel
def _keep_junctions(field: Field, outlines: Outlines, first: int) -> None:
    """Keep the junctions of the ring just traced; or its two extreme vertices, if it has none."""
    least = most = first
    before, has_junction = outlines.count - 1, False
    for edge in range(first, outlines.count):
        junction = outlines.across[edge] != outlines.across[before]
        if outlines.across[edge] == OTHER_TILE:
            cell, side = outlines.cell[edge], outlines.side[edge]
            if side != outlines.side[before] or not _passage_goes_on(field, cell, side, (side + 3) & 3):
                junction = True
            if junction:
                _name_passage(field, outlines, edge)
        outlines.kept[edge] = junction
        has_junction |= junction
        if _reading_order(field, outlines, edge) < _reading_order(field, outlines, least):
            least = edge
        if _reading_order(field, outlines, edge) > _reading_order(field, outlines, most):
            most = edge
        before = edge
    if not has_junction:
        outlines.kept[least] = outlines.kept[most] = True


@subkernel
def _reading_order(field: Field, outlines: Outlines, edge: int) -> int:
    return outlines.x[edge] * (field.depth + 1) + outlines.y[edge]


@subkernel
def _passage_goes_on(field: Field, cell: int, side: int, along: int) -> bool:
    inner, outer = field.neighbours[cell, along], field.neighbours[field.neighbours[cell, side], along]
    if inner == NONE or outer == NONE:
        return False
    return field.sheet[inner] >= 0 and field.state[outer] == KEPT and field.neighbours[inner, side] == outer


@subkernel
def _name_passage(field: Field, outlines: Outlines, edge: int) -> None:
    cell, side = outlines.cell[edge], outlines.side[edge]
    if side & 1:
        back, start = WEST, field.first_x + outlines.x[edge] - (side == NORTH)
    else:
        back, start = SOUTH, field.first_y + outlines.y[edge] - (side != EAST)
    while _passage_goes_on(field, cell, side, back):
        cell, start = field.neighbours[cell, back], start - 1
    outlines.passage_start[edge] = start
    outlines.passage_height[edge] = field.top[cell] + field.top[field.neighbours[cell, side]]
