"""A* made for grids and the octile heuristic.

It keeps no lists of neighbours, so there is nothing to build or to mend. Nor does it need a heap. A step
raises f by one of only six amounts, and nodes are expanded in rising order of f, so a plain queue for each
amount stays sorted by itself.
"""

import math

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar
from navmesh.study.searches.heuristics import OCTILE, estimate
from navmesh.study.searches.memory import NONE, QUEUES, Memory, close_node, improves, is_closed, open_node
from navmesh.support.arrays import Bools, Floats, Ints

MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])


class Grid(Bundle):
    """A grid's cells, row by row, inside a frame of blocked ones that spares every bounds check."""

    free: Bools = column(np.bool_)
    width: int = scalar(int)  # frame included
    moves: Ints = column(np.int64, 2)  # the first 4 of MOVES, or all 8
    move_costs: Floats = column(np.float64)


@kernel
def grid_astar(grid: Grid, memory: Memory) -> None:
    """Runs A* with the octile heuristic."""
    width = grid.width
    goal_x, goal_y = memory.goal % width, memory.goal // width
    for queue in range(QUEUES):  # a cell joins each queue once at most
        memory.heads[queue] = memory.tails[queue] = queue * len(grid.free)
    cell = memory.start
    open_node(memory, cell, NONE, 0.0)
    while cell != NONE and close_node(memory, cell):
        row = cell // width
        x, y, cost_here = cell - row * width - goal_x, row - goal_y, memory.nodes[cell].cost
        f_here = cost_here + estimate(OCTILE, float(x), float(y))
        for move in range(len(grid.moves)):
            dx, dy = grid.moves[move, 0], grid.moves[move, 1]
            neighbour, cost = cell + dx + dy * width, cost_here + grid.move_costs[move]
            if improves(memory, neighbour, cost) and can_step(grid, cell, dx, dy * width):
                open_node(memory, neighbour, cell, cost)
                _enqueue(memory, neighbour, cost + estimate(OCTILE, float(x + dx), float(y + dy)), f_here)
        cell = _dequeue(memory)


@hot_subkernel
def step_of(grid: Grid, move: int) -> int:
    """Returns what a move adds to the number of a cell."""
    return grid.moves[move, 0] + grid.moves[move, 1] * grid.width


@hot_subkernel
def can_step(grid: Grid, cell: int, across: int, along: int) -> bool:
    """Says whether a step by these two offsets, either of which may be 0, is free and cuts no corner."""
    return grid.free[cell + across + along] & grid.free[cell + across] & grid.free[cell + along]


@hot_subkernel
def _enqueue(memory: Memory, cell: int, f: float, f_before: float) -> None:
    # The rises 0, 2 − √2, 2√2 − 2, √2, 2 and 2√2 go to the queues 0 to 5.
    queue = int(1.8 * (f - f_before) + 0.6)
    tail = memory.tails[queue]
    memory.open_keys[tail], memory.open_nodes[tail] = f, cell
    memory.tails[queue] = tail + 1


@hot_subkernel
def _dequeue(memory: Memory) -> int:
    """Takes the open cell with the least f from the queues. Returns NONE if there is none."""
    heads, tails = memory.heads, memory.tails
    while tails[0] > 0:  # the newest first, which breaks ties toward the goal
        tails[0] -= 1
        if not is_closed(memory, memory.open_nodes[tails[0]]):
            return memory.open_nodes[tails[0]]
    while True:
        best, least = NONE, math.inf
        for queue in range(1, QUEUES):
            if heads[queue] < tails[queue] and memory.open_keys[heads[queue]] < least:
                best, least = queue, memory.open_keys[heads[queue]]
        if best == NONE:
            return NONE
        cell = memory.open_nodes[heads[best]]
        heads[best] += 1
        if not is_closed(memory, cell):
            return cell
