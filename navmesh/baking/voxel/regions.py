"""Drops small islands, and splits the other walkable cells into regions.

A *region* is connected, has one area, and neither overlaps nor touches itself when seen from above. So it is a plain
polygon with holes. Regions grow by whole *runs*, which are rows of cells along x, so the cuts between them are
straight.
"""

import numpy as np

from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import EAST, KEPT, NONE, NORTH, SMALL_ISLAND, WEST, Heightfield
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar
from navmesh.support.arrays import Ints

OTHER_TILE = -2  # the region of a walkable cell in the padding; that of an unwalkable cell is NONE


class Regions(Bundle):
    """The runs of a tile, and the regions that they belong to."""

    run_count: int = scalar(int)
    run_of: Ints = column(np.int32)  # by cell
    first_cell: Ints = column(np.int32)  # by run, as are the next three
    first_column: Ints = column(np.int32)
    length: Ints = column(np.int32)
    seen_by: Ints = column(np.int32)  # the seed of the last flood that tried the run

    count: int = scalar(int)
    order: Ints = column(np.int32)  # the runs of region s are order[starts[s] : starts[s + 1]]
    starts: Ints = column(np.int32)
    occupant: Ints = column(np.int32)  # by column, the cell that a region took last


def split_into_regions(field: Heightfield, regions: Regions, grid: Grid) -> None:
    """Sets `field.region` for each cell, and lists each region's runs."""
    columns, regions.run_count, regions.count = field.width * field.depth, 0, 0
    regions.at_least(columns, "occupant")
    regions.at_least(
        field.count + 1, "run_of", "first_cell", "first_column", "length", "seen_by", "order", "starts"
    )
    regions.run_of[: field.count] = regions.occupant[:columns] = NONE
    _find_runs(field, regions)
    _drop_small_islands(field, regions, grid.least_cells)
    _grow_regions(field, regions)


@kernel
def _find_runs(field: Heightfield, regions: Regions) -> None:
    """Joins the tile's own walkable cells into runs of one area."""
    for cell in range(field.count):
        field.region[cell] = OTHER_TILE if field.state[cell] == KEPT else NONE
    for y in range(field.south, field.north):
        for column_index in range(y * field.width + field.west, y * field.width + field.east):
            _extend_runs(field, regions, column_index)


@hot_subkernel
def _extend_runs(field: Heightfield, regions: Regions, column_index: int) -> None:
    """Adds each walkable cell of a column to the run that comes from the west, or starts a run with it."""
    cell = field.lowest[column_index]
    while cell != NONE:
        if field.state[cell] == KEPT:
            west = field.neighbours[cell, WEST]
            run = NONE if west == NONE or field.area[west] != field.area[cell] else regions.run_of[west]
            if run == NONE:
                run = regions.run_count
                regions.run_count += 1
                regions.first_cell[run], regions.first_column[run] = cell, column_index
                regions.length[run], regions.seen_by[run] = 0, NONE
            regions.length[run] += 1
            regions.run_of[cell], field.region[cell] = run, NONE
        cell = field.above[cell]


@kernel
def _drop_small_islands(field: Heightfield, regions: Regions, least_cells: float) -> None:
    """Marks the cells of each island that has fewer than `least_cells`.

    As in Unity, an island that goes on into another tile stays, since its size is not known here.
    """
    for seed in range(regions.run_count):
        found = _small_island(field, regions, seed, least_cells) if regions.seen_by[seed] == NONE else 0
        for index in range(found):
            cell = regions.first_cell[regions.order[index]]
            for _ in range(regions.length[regions.order[index]]):
                field.state[cell] = SMALL_ISLAND
                cell = field.neighbours[cell, EAST]
    for run in range(regions.run_count):
        regions.seen_by[run] = NONE


@hot_subkernel
def _small_island(field: Heightfield, regions: Regions, seed: int, least_cells: float) -> int:
    """Lists the runs of a seed's island and returns their number, or 0 as soon as the island is known to stay."""
    regions.order[0], regions.seen_by[seed] = seed, seed
    done, found, size = 0, 1, 0
    while done < found:
        cell, length = regions.first_cell[regions.order[done]], regions.length[regions.order[done]]
        done, size = done + 1, size + length
        if size >= least_cells:
            return 0
        for _ in range(length):
            for side in range(4):
                other = field.neighbours[cell, side]
                if other != NONE and field.state[other] == KEPT:
                    run = regions.run_of[other]
                    # An earlier flood that left cells standing had found that they stay.
                    if run == NONE or NONE < regions.seen_by[run] < seed:
                        return 0
                    if regions.seen_by[run] == NONE:
                        regions.order[found], regions.seen_by[run] = run, seed
                        found += 1
            cell = field.neighbours[cell, EAST]
    return found


@kernel
def _grow_regions(field: Heightfield, regions: Regions) -> None:
    """Floods a region outward from each run that has none yet."""
    done = found = 0
    for seed in range(regions.run_count):
        first = regions.first_cell[seed]
        if field.state[first] != KEPT or field.region[first] != NONE:
            continue
        regions.starts[regions.count] = found
        found = _take(field, regions, seed, found)
        while done < found:
            found = _take_runs_beside(field, regions, regions.order[done], seed, found)
            done += 1
        regions.count += 1
    regions.starts[regions.count] = found


@hot_subkernel
def _take_runs_beside(field: Heightfield, regions: Regions, own: int, seed: int, found: int) -> int:
    """Adds the runs north and south of `own` that fit the growing region. Returns the new length of `order`."""
    cell = regions.first_cell[own]
    for _ in range(regions.length[own]):
        for turn in range(2):
            other = field.neighbours[cell, NORTH + 2 * turn]
            if other == NONE or field.region[other] != NONE or field.state[other] != KEPT:
                continue
            run = regions.run_of[other]
            if regions.seen_by[run] != seed and field.area[other] == field.area[cell]:
                regions.seen_by[run] = seed
                if _fits(field, regions, run):
                    found = _take(field, regions, run, found)
        cell = field.neighbours[cell, EAST]
    return found


@hot_subkernel
def _take(field: Heightfield, regions: Regions, run: int, found: int) -> int:
    """Adds a run to the growing region, and returns the new length of `order`."""
    cell, first = regions.first_cell[run], regions.first_column[run]
    for column_index in range(first, first + regions.length[run]):
        field.region[cell], regions.occupant[column_index] = regions.count, cell
        cell = field.neighbours[cell, EAST]
    regions.order[found] = run
    return found + 1


@hot_subkernel
def _fits(field: Heightfield, regions: Regions, run: int) -> bool:
    """Tells whether the growing region touches a run only where the two are neighbours."""
    cell, first = regions.first_cell[run], regions.first_column[run]
    last = first + regions.length[run] - 1
    if _holds(field, regions, first - 1) or _holds(field, regions, last + 1):
        return False
    for column_index in range(first, last + 1):
        if _holds(field, regions, column_index):
            return False
        for turn in range(2):
            beside = column_index + (1 - 2 * turn) * field.width
            if _holds(field, regions, beside):
                if regions.occupant[beside] != field.neighbours[cell, NORTH + 2 * turn]:
                    return False
            elif (column_index == first and _holds(field, regions, beside - 1)) or (
                column_index == last and _holds(field, regions, beside + 1)
            ):
                return False
        cell = field.neighbours[cell, EAST]
    return True


@hot_subkernel
def _holds(field: Heightfield, regions: Regions, column_index: int) -> bool:
    """Tells whether the growing region has a cell in this column."""
    return (
        regions.occupant[column_index] != NONE
        and field.region[regions.occupant[column_index]] == regions.count
    )
