"""The heightfield: the voxels of one tile, in which each column is a list of solid *spans* from the bottom up.

The top of a span is a *cell*. The later stages record here what became of each cell, and which cells are neighbours.
"""

import numpy as np

from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.support.arrays import Bools, Floats, Ints

NONE = -1

# The sides of a cell, counter-clockwise. `side ^ 2` is the opposite one.
EAST, NORTH, WEST, SOUTH = range(4)

# What became of the top of a span. The first two have passed every test that comes before erosion.
KEPT, NEAR_EDGE, TOO_STEEP, MARKED, LEDGE, SMALL_ISLAND = range(6)

# A face's rank says which of several at one height gives its area. Bit 0 allows links; 0 is no floor at all.
NOT_WALKABLE_RANK = 2 * (AREA_COUNT + 1)


def floor_rank(area: int, generate_links: bool) -> int:
    """Returns the rank of a face that is level enough to stand on."""
    return NOT_WALKABLE_RANK if area == NOT_WALKABLE else 2 * (area + 1) + generate_links


def is_floor(ranks: Ints) -> Bools:
    """Tells which of these ranks belong to faces that can carry mesh."""
    return (ranks > 0) & (ranks != NOT_WALKABLE_RANK)


class Heightfield(Bundle):
    """The spans and cells of a tile.

    Like the other stages' bundles, it serves one tile after another, so its arrays may have rows to spare.
    """

    # The columns, padding included, and where the first lies on the level's grid.
    width: int = scalar(int)
    depth: int = scalar(int)
    first_x: int = scalar(int)
    first_y: int = scalar(int)
    # The tile itself is columns [west, east) by [south, north).
    west: int = scalar(int)
    east: int = scalar(int)
    south: int = scalar(int)
    north: int = scalar(int)
    lowest: Ints = column(np.int32)  # the first span of each column, at y * width + x

    count: int = scalar(int)  # spans in use
    bottom: Floats = column(np.float64)
    top: Floats = column(np.float64)
    floor: Floats = column(np.float64)  # the height of the highest ranked face in the span
    rank: Ints = column(np.uint8)
    above: Ints = column(np.int32)  # the next span in the column

    # A cell is the top of a span, and shares its number.
    level: Floats = column(np.float64)  # its height as steps are measured, which may be rounded
    state: Ints = column(np.uint8)
    area: Ints = column(np.uint8)
    neighbours: Ints = column(np.int32, 4)  # by side: the cell that is one step away
    to_wall: Ints = column(np.int8, 2)  # for NEAR_EDGE cells, the offset to the nearest blocked column
    region: Ints = column(np.int32)


@subkernel
def step_x(side: int) -> int:
    """Returns the change in x, -1, 0 or 1, of a step across this side of a cell."""
    return (1 - side) * (1 - (side & 1))


@subkernel
def step_y(side: int) -> int:
    """Returns the change in y, -1, 0 or 1, of a step across this side of a cell."""
    return (2 - side) * (side & 1)


@hot_subkernel
def corner_height(field: Heightfield, cell: int, side: int) -> float:
    """Returns the mean height of the cells round the corner at which `side` starts, going counter-clockwise."""
    before = (side + 3) & 3
    one, other = field.neighbours[cell, side], field.neighbours[cell, before]
    own = field.top[cell]
    if one == NONE or other == NONE or field.neighbours[one, before] == NONE:
        return own
    # Summed in diagonal pairs, so that all four cells get the very same number.
    return ((own + field.top[field.neighbours[one, before]]) + (field.top[one] + field.top[other])) / 4


def span_columns(field: Heightfield) -> tuple[Ints, Ints]:
    """Returns every span in the field, and the column of each."""
    columns = np.flatnonzero(field.lowest[: field.width * field.depth] != NONE)
    layers = [(field.lowest[columns], columns)]
    while len(layers[-1][0]):
        spans, columns = layers[-1]
        higher = field.above[spans]
        layers.append((higher[higher != NONE], columns[higher != NONE]))
    return np.concatenate([spans for spans, _ in layers]), np.concatenate([columns for _, columns in layers])
