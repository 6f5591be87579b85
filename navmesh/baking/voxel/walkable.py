"""Decides which cells an agent can stand on, in three steps.

`find_walkable` joins the cells that are one step apart, and rules out steep ones and ledges. `mark_volumes` paints
areas. `erode` then rules out the cells within the agent's radius of a wall or a ledge.
"""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from navmesh.baking.voxel.grid import SNAP, Grid
from navmesh.baking.voxel.heightfield import (
    KEPT,
    LEDGE,
    MARKED,
    NEAR_EDGE,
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
    """Sets each cell's state, area and neighbours. Gaps without headroom have been filled already."""
    field.at_least(field.count, "state", "area", "neighbours", "to_wall", "region", "level")
    field.state[: field.count], field.neighbours[: field.count] = LEDGE, NONE
    field.level[: field.count], climb = field.top[: field.count], grid.climb
    if grid.unity_bottom is not None:
        unit = grid.voxel / 2
        field.level[: field.count] = (
            np.ceil((field.top[: field.count] - grid.unity_bottom) / unit - SNAP) * unit
        )
        climb = grid.steepest_rise
    _classify(field, grid.headroom, climb, grid.steepest_rise)


def mark_volumes(field: Heightfield, grid: Grid, volumes: Sequence[tuple[Volume, int]]) -> None:
    """Gives the cells inside each volume its area. Where volumes overlap, the later one wins."""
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
        for column_index in range(y * field.width + 1, (y + 1) * field.width - 1):
            _classify_column(field, column_index, headroom, climb, steepest_rise)


@hot_subkernel
def _classify_column(
    field: Heightfield, column_index: int, headroom: float, climb: float, steepest_rise: float
) -> None:
    """Finds the neighbours, the area and the state of each cell in a column. Each cell starts as a LEDGE."""
    cell = field.lowest[column_index]
    while cell != NONE:
        height, rank, above = field.top[cell], field.rank[cell], field.above[cell]
        ceiling = math.inf if above == NONE else field.bottom[above]
        lowest = highest = level = field.level[cell]
        is_beside_fall = False
        for side in range(4):
            ground = _ground_beside(
                field, column_index + step_y(side) * field.width + step_x(side), height + headroom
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
def _ground_beside(field: Heightfield, column_index: int, head: float) -> int:
    """Returns the span under the lowest gap in a column that reaches above `head`, or NONE."""
    ground, span = NONE, field.lowest[column_index]
    while span != NONE and field.bottom[span] <= head:
        ground, span = span, field.above[span]
    return ground


def erode(field: Heightfield, grid: Grid) -> None:
    """Marks the cells within the agent's radius of a wall or a ledge as NEAR_EDGE.

    Distance runs between cell centres, along the surface. At Unity's usual three voxels to the radius, this takes the
    very cells that Unity takes. A scene's bake uses Unity's own measure, which is rougher at other sizes.
    """
    _erode(field, grid.erosion, grid.rounds_as_unity)


@kernel
def _erode(field: Heightfield, radius: int, as_unity: bool) -> None:
    for cell in range(field.count):
        if _is_open(field, cell):
            for side in range(4):
                if not _is_open(field, field.neighbours[cell, side]):
                    _clear_half_disc(field, cell, side, radius, as_unity)


@hot_subkernel
def _is_open(field: Heightfield, cell: int) -> bool:
    """Tells whether a cell exists, and passed every test before erosion."""
    return cell != NONE and field.state[cell] <= NEAR_EDGE


@hot_subkernel
def _is_within(away: int, aside: int, radius: int, as_unity: bool) -> bool:
    """Tells whether an offset from a blocked column, in cells, is within the radius."""
    if as_unity:  # it counts from the first open cell, and takes a diagonal step for one and a half
        return 2 * max(away - 1, aside) + min(away - 1, aside) < 2 * radius
    return away * away + aside * aside <= radius * (radius + 1)


@hot_subkernel
def _clear_half_disc(field: Heightfield, start: int, wall_side: int, radius: int, as_unity: bool) -> None:
    """Erodes the cells near one blocked column, by walking away from it, and sideways at each step.

    Where the walk is barred, another wall is nearer to what lies beyond.
    """
    spine, away = start, 1
    while away <= radius and _is_open(field, spine):
        for turn in range(2):
            side = (wall_side + 1 + 2 * turn) & 3
            cell, aside = spine, 0
            while _is_within(away, aside, radius, as_unity) and _is_open(field, cell):
                old_x, old_y = int(field.to_wall[cell, 0]), int(field.to_wall[cell, 1])
                if field.state[cell] == KEPT or away * away + aside * aside < old_x * old_x + old_y * old_y:
                    field.state[cell] = NEAR_EDGE
                    field.to_wall[cell, 0] = away * step_x(wall_side) - aside * step_x(side)
                    field.to_wall[cell, 1] = away * step_y(wall_side) - aside * step_y(side)
                cell, aside = field.neighbours[cell, side], aside + 1
        spine, away = field.neighbours[spine, wall_side ^ 2], away + 1
