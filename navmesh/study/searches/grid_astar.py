"""A* made for grids. It keeps no lists of neighbours, so there is nothing to build or to mend."""

import numpy as np

from navmesh.arrays import Bools, Floats, Ints
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.study.searches.heuristics import estimate
from navmesh.study.searches.memory import NONE, Memory, close_node, improves, open_node, pop, push


class Grid(Bundle):
    """Cells row by row, inside a frame of blocked ones that spares every bounds check."""

    free: Bools = column(np.bool_)
    width: int = scalar(int)  # frame included
    moves: Ints = column(np.int64, 2)  # (dx, dy)
    move_costs: Floats = column(np.float64)


@kernel
def grid_astar(grid: Grid, memory: Memory) -> None:
    width = grid.width
    goal_x, goal_y = memory.goal % width, memory.goal // width
    cell = memory.start
    open_node(memory, cell, NONE, 0.0)
    while cell != NONE and close_node(memory, cell):
        row = cell // width
        x, y, cost_here = cell - row * width - goal_x, row - goal_y, memory.nodes[cell].cost
        for move in range(len(grid.moves)):
            dx, dy = grid.moves[move, 0], grid.moves[move, 1]
            neighbour, cost = cell + dx + dy * width, cost_here + grid.move_costs[move]
            if improves(memory, neighbour, cost) and can_step(grid, cell, dx, dy * width):
                open_node(memory, neighbour, cell, cost)
                push(memory, neighbour, cost + estimate(memory.heuristic, float(x + dx), float(y + dy)))
        cell = pop(memory)


@subkernel
def can_step(grid: Grid, cell: int, across: int, along: int) -> bool:
    """Whether a step by these two offsets, either of which may be 0, is free and cuts no corner."""
    return grid.free[cell + across + along] & grid.free[cell + across] & grid.free[cell + along]
