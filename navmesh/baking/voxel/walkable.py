"""The tops of spans become cells, joined where an agent can step from one to the next."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from navmesh.baking.voxel.grid import SNAP, Grid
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
from navmesh.geometry.plane import greater, lesser
from navmesh.geometry.shapes import Volume
from navmesh.kernels import hot_subkernel, kernel


def find_walkable(field: Heightfield, grid: Grid) -> None:
    """Set each cell's state, area and neighbours. Gaps without headroom have been filled already."""
    field.at_least(field.count, "state", "area", "neighbours", "to_wall", "region")
    field.state[: field.count], field.neighbours[: field.count] = LEDGE, NONE
    field.at_least(field.count, "level")
    field.level[: field.count], climb = field.top[: field.count], grid.climb
    if grid.unity_bottom is not None:
        unit = grid.voxel / 2
        field.level[: field.count] = (
            np.ceil((field.top[: field.count] - grid.unity_bottom) / unit - SNAP) * unit
        )
        climb = grid.steepest_rise
    _classify(field, grid.headroom, climb, grid.steepest_rise)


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
            if grid.rounds_as_unity:  # there, no link starts inside a volume
                field.rank[inside] &= ~np.uint8(1)


@kernel
def _classify(field: Heightfield, headroom: float, climb: float, steepest_rise: float) -> None:
    for y in range(1, field.depth - 1):
        for place in range(y * field.width + 1, (y + 1) * field.width - 1):
            _classify_column(field, place, headroom, climb, steepest_rise)


@hot_subkernel
def _classify_column(
    field: Heightfield, place: int, headroom: float, climb: float, steepest_rise: float
) -> None:
    cell = field.lowest[place]
    while cell != NONE:
        height, rank, above = field.top[cell], field.rank[cell], field.above[cell]
        ceiling = math.inf if above == NONE else field.bottom[above]
        lowest = highest = level = field.level[cell]
        is_beside_fall = False
        for side in range(4):
            ground = _ground_beside(
                field, place + step_y(side) * field.width + step_x(side), height + headroom
            )
            there = -math.inf if ground == NONE else field.level[ground]
            if level - there > climb:
                is_beside_fall = True
            elif there - level <= climb and ceiling > field.top[ground] + headroom:
                field.neighbours[cell, side] = ground
                lowest, highest = lesser(lowest, there), greater(highest, there)
        field.area[cell] = max(rank >> 1, 1) - 1
        # Whatever stands less than a step above a floor is walked over, however steep its faces.
        if height - field.floor[cell] > climb:
            field.state[cell] = TOO_STEEP
        elif rank == NOT_WALKABLE_RANK:
            field.state[cell] = MARKED
        elif not (is_beside_fall or highest - lowest > steepest_rise):
            field.state[cell] = KEPT
        cell = above


@hot_subkernel
def _ground_beside(field: Heightfield, place: int, head: float) -> int:
    """The span under the lowest gap in a column that reaches above `head`."""
    ground, span = NONE, field.lowest[place]
    while span != NONE and field.bottom[span] <= head:
        ground, span = span, field.above[span]
    return ground
