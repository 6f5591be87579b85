"""Small islands are dropped, and the rest is split into sheets.

A sheet is connected, has one area, and neither overlaps nor touches itself when seen from above: a plain
polygon with holes. Sheets grow by whole runs of cells along x, so the cuts between them are straight.
"""

import numpy as np

from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import EAST, KEPT, NONE, NORTH, SMALL_ISLAND, WEST, Field
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Ints

OTHER_TILE = -2  # the sheet of a walkable cell in the padding; that of an unwalkable cell is NONE


class Sheets(Bundle):
    run_count: int = scalar(int)
    run_of: Ints = column(np.int32)  # by cell
    first_cell: Ints = column(np.int32)  # by run, as are the next three
    first_column: Ints = column(np.int32)
    length: Ints = column(np.int32)
    seen_by: Ints = column(np.int32)  # the seed of the last flood that tried the run

    count: int = scalar(int)
    order: Ints = column(np.int32)  # the runs of sheet s are order[starts[s] : starts[s + 1]]
    starts: Ints = column(np.int32)
    occupant: Ints = column(np.int32)  # by column, the cell that a sheet took last


def split_into_sheets(field: Field, grid: Grid) -> Sheets:
    """Set `field.sheet`, and list each sheet's runs."""
    field.sheet = np.empty(field.count, np.int32)
    by_run = ("first_cell", "first_column", "length", "seen_by", "order", "starts")
    sheets = Sheets(
        run_of=np.full(field.count, NONE, np.int32),
        occupant=np.full(len(field.lowest), NONE, np.int32),
        **{name: np.empty(field.count + 1, np.int32) for name in by_run},
    )
    _find_runs(field, sheets)
    _drop_small_islands(field, sheets, grid.least_cells)
    _grow_sheets(field, sheets)
    return sheets


@kernel
def _find_runs(field: Field, sheets: Sheets) -> None:
    for cell in range(field.count):
        field.sheet[cell] = OTHER_TILE if field.state[cell] == KEPT else NONE
    for y in range(field.south, field.north):
        for place in range(y * field.width + field.west, y * field.width + field.east):
            cell = field.lowest[place]
            while cell != NONE:
                if field.state[cell] == KEPT:
                    west = field.neighbours[cell, WEST]
                    run = (
                        NONE if west == NONE or field.area[west] != field.area[cell] else sheets.run_of[west]
                    )
                    if run == NONE:
                        run = sheets.run_count
                        sheets.run_count += 1
                        sheets.first_cell[run], sheets.first_column[run] = cell, place
                        sheets.length[run], sheets.seen_by[run] = 0, NONE
                    sheets.length[run] += 1
                    sheets.run_of[cell], field.sheet[cell] = run, NONE
                cell = field.above[cell]


@kernel
def _drop_small_islands(field: Field, sheets: Sheets, least_cells: float) -> None:
    """As in Unity, an island that goes on into another tile stays, since its size is not known here."""
    for seed in range(sheets.run_count):
        if sheets.seen_by[seed] != NONE:
            continue
        sheets.order[0], sheets.seen_by[seed] = seed, sheets.run_count
        done, found, size, leaves_tile = 0, 1, 0, False
        while done < found:
            cell = sheets.first_cell[sheets.order[done]]
            for _ in range(sheets.length[sheets.order[done]]):
                for side in range(4):
                    other = field.neighbours[cell, side]
                    if other != NONE and field.state[other] == KEPT:
                        run = sheets.run_of[other]
                        if run == NONE:
                            leaves_tile = True
                        elif sheets.seen_by[run] == NONE:
                            sheets.order[found], sheets.seen_by[run] = run, sheets.run_count
                            found += 1
                cell, size = field.neighbours[cell, EAST], size + 1
            done += 1
        if size < least_cells and not leaves_tile:
            for place in range(found):
                cell = sheets.first_cell[sheets.order[place]]
                for _ in range(sheets.length[sheets.order[place]]):
                    field.state[cell] = SMALL_ISLAND
                    cell = field.neighbours[cell, EAST]


@kernel
def _grow_sheets(field: Field, sheets: Sheets) -> None:
    done = found = 0
    for seed in range(sheets.run_count):
        first = sheets.first_cell[seed]
        if field.state[first] != KEPT or field.sheet[first] != NONE:
            continue
        sheets.starts[sheets.count] = found
        found = _take(field, sheets, seed, found)
        while done < found:
            cell = sheets.first_cell[sheets.order[done]]
            for _ in range(sheets.length[sheets.order[done]]):
                for turn in range(2):
                    other = field.neighbours[cell, NORTH + 2 * turn]
                    if other == NONE or field.sheet[other] != NONE or field.state[other] != KEPT:
                        continue
                    run = sheets.run_of[other]
                    if sheets.seen_by[run] != seed and field.area[other] == field.area[cell]:
                        sheets.seen_by[run] = seed
                        if _fits(field, sheets, run):
                            found = _take(field, sheets, run, found)
                cell = field.neighbours[cell, EAST]
            done += 1
        sheets.count += 1
    sheets.starts[sheets.count] = found


@subkernel
def _take(field: Field, sheets: Sheets, run: int, found: int) -> int:
    cell, first = sheets.first_cell[run], sheets.first_column[run]
    for place in range(first, first + sheets.length[run]):
        field.sheet[cell], sheets.occupant[place] = sheets.count, cell
        cell = field.neighbours[cell, EAST]
    sheets.order[found] = run
    return found + 1


@subkernel
def _fits(field: Field, sheets: Sheets, run: int) -> bool:
    """Whether the growing sheet touches a run only where the two are neighbours."""
    cell, first = sheets.first_cell[run], sheets.first_column[run]
    last = first + sheets.length[run] - 1
    if _holds(field, sheets, first - 1) or _holds(field, sheets, last + 1):
        return False
    for place in range(first, last + 1):
        if _holds(field, sheets, place):
            return False
        for turn in range(2):
            beside = place + (1 - 2 * turn) * field.width
            if _holds(field, sheets, beside):
                if sheets.occupant[beside] != field.neighbours[cell, NORTH + 2 * turn]:
                    return False
            elif (place == first and _holds(field, sheets, beside - 1)) or (
                place == last and _holds(field, sheets, beside + 1)
            ):
                return False
        cell = field.neighbours[cell, EAST]
    return True


@subkernel
def _holds(field: Field, sheets: Sheets, place: int) -> bool:
    return sheets.occupant[place] != NONE and field.sheet[sheets.occupant[place]] == sheets.count
