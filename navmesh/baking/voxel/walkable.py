"""The tops of spans become cells, joined where an agent can step from one to the next."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import (
    KEPT,
    LEDGE,
    MARKED,
    NONE,
    NOT_WALKABLE_RANK,
    TOO_STEEP,
    Heightfield,
    span_columns,
    step_x,
    step_y,
)
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.shapes import Volume
from navmesh.kernels import kernel, subkernel


def find_walkable(field: Heightfield, grid: Grid) -> None:
    """Set each cell's state, area and neighbours. Gaps without headroom have been filled already."""
    field.at_least(field.count, "state", "area", "neighbours", "to_wall", "region")
    field.state[: field.count], field.neighbours[: field.count] = LEDGE, NONE
    _classify(field, grid.headroom, grid.climb, grid.steepest_rise)


def mark_volumes(field: Heightfield, grid: Grid, volumes: Sequence[tuple[Volume, int]]) -> None:
    """Give the cells inside each volume its area. The volumes come weakest first."""
    cells, columns = span_columns(field)
    y, x = np.divmod(columns, field.width)
    x = (x + field.first_x + 0.5) * grid.voxel + grid.origin[0]
    y = (y + field.first_y + 0.5) * grid.voxel + grid.origin[1]
    heights, slack = field.top[cells], grid.voxel / 2
    for volume, area in volumes:
        # A barrier takes every cell it enters, so that a thin one cannot slip between their centres.
        outline = shapely.buffer(volume.footprint(), slack * 0.999 if area == NOT_WALKABLE else 0)
        west, south, east, north = outline.bounds
        in_range = (heights >= volume.bottom - slack) & (heights <= volume.top + slack)
        near = np.flatnonzero(in_range & (x >= west) & (x <= east) & (y >= south) & (y <= north))
        shapely.prepare(outline)
        inside = cells[near[shapely.intersects_xy(outline, x[near], y[near])]]
        if area == NOT_WALKABLE:
            field.state[inside] = MARKED
        else:
            field.area[inside] = area


@kernel
def _classify(field: Heightfield, headroom: float, climb: float, steepest_rise: float) -> None:
    for y in range(1, field.depth - 1):
        for x in range(1, field.width - 1):
            place = y * field.width + x
            cell = field.lowest[place]
            while cell != NONE:
                on_ledge = _join(field, cell, place, headroom, climb, steepest_rise)
                field.area[cell] = max(field.rank[cell] >> 1, 1) - 1
                # Whatever stands less than a step above a floor is walked over, however steep its faces.
                if field.top[cell] - field.floor[cell] > climb:
                    field.state[cell] = TOO_STEEP
                elif field.rank[cell] == NOT_WALKABLE_RANK:
                    field.state[cell] = MARKED
                elif not on_ledge:
                    field.state[cell] = KEPT
                cell = field.above[cell]


@subkernel
def _join(
    field: Heightfield, cell: int, place: int, headroom: float, climb: float, steepest_rise: float
) -> bool:
    """Find a cell's neighbours. Return whether it is beside a fall, or on ground that rises too fast."""
    height = lowest = highest = field.top[cell]
    ceiling = math.inf if field.above[cell] == NONE else field.bottom[field.above[cell]]
    beside_fall = False
    for side in range(4):
        # Find the lowest gap in the next column that is tall enough above this cell's height.
        ground, span = NONE, field.lowest[place + step_y(side) * field.width + step_x(side)]
        while span != NONE and field.bottom[span] <= height + headroom:
            ground, span = span, field.above[span]
        there = -math.inf if ground == NONE else field.top[ground]
        if height - there > climb:
            beside_fall = True
        elif there - height <= climb and ceiling > there + headroom:
            field.neighbours[cell, side] = ground
            lowest, highest = min(lowest, there), max(highest, there)
    return beside_fall or highest - lowest > steepest_rise
