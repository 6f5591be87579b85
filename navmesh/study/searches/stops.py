"""Scanning along a row or a column of a grid, 64 cells at a time.

A *stop* is a cell where a scan ends: a blocked cell, or one that the search wants to look at. Each of the four
directions has its own bit for every cell, in the order in which a scan meets them. So the next stop is always the
next bit that is set, and the grid's blocked frame ends every scan.
"""

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar
from navmesh.kernels.vectors import lowest_bit
from navmesh.study.searches.grid_astar import Grid
from navmesh.support.arrays import Bools, Ints

# The straight directions, as rows of `Grid.moves`. Diagonal 4 + d lies between d and the one after it.
PLUS_X, PLUS_Y, MINUS_X, MINUS_Y = range(4)


class Stops(Bundle):
    """A grid, and the cells of it where a scan in each direction ends."""

    grid: Grid = part(Grid)
    height: int = scalar(int)  # frame included
    words: Ints = column(np.int64)


def pack_stops(grid: Grid, stops: list[Bools]) -> Stops:
    """Packs a flag for each cell, in each of the four directions, into bits."""
    plus_x, plus_y, minus_x, minus_y = (flags.reshape(-1, grid.width) for flags in stops)
    padding = np.ones(64 - 4 * len(grid.free) % 64, bool)
    flags = np.concatenate([plus_x, plus_y.T, minus_x[::-1, ::-1], minus_y.T[::-1, ::-1], padding], axis=None)
    return Stops(grid=grid, height=len(plus_x), words=np.packbits(flags, bitorder="little").view("<i8"))


@hot_subkernel
def bit_of(stops: Stops, x: int, y: int, direction: int) -> int:
    """Returns the number of the bit that stands for a cell in a direction."""
    cells = len(stops.grid.free)
    place = x * stops.height + y if direction & 1 else y * stops.grid.width + x
    return int(direction * cells + (place if direction < MINUS_X else cells - 1 - place))


@hot_subkernel
def set_stop(stops: Stops, bit: int, is_stop: bool) -> None:
    mask = np.int64(1) << (bit & 63)
    word = stops.words[bit >> 6]
    stops.words[bit >> 6] = word | mask if is_stop else word & ~mask


@hot_subkernel
def steps_to_stop(stops: Stops, x: int, y: int, direction: int) -> int:
    """Returns how many steps lead from a cell to the next stop, which is at least 1."""
    here = bit_of(stops, x, y, direction)
    bit = here + 1
    word = int(stops.words[bit >> 6]) >> (bit & 63)
    while word == 0:
        bit = (bit | 63) + 1
        word = int(stops.words[bit >> 6])
    return bit + lowest_bit(word) - here


@hot_subkernel
def has_stop(stops: Stops, first: int, last: int) -> bool:
    """Says whether any bit from `first` to `last` is set."""
    first = int(first)  # run as Python, NumPy would narrow the word that it shifts
    while first <= last:
        word = int(stops.words[first >> 6]) >> (first & 63)
        if word != 0:
            return first + lowest_bit(word) <= last
        first = (first | 63) + 1
    return False
