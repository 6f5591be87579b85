"""Jump Point Search, which finds A*'s length on an 8-way grid with far fewer nodes on the open list.

Of all the equally short ways between two cells, it follows only the one that takes its diagonal steps first. Such a way
leaves a straight line only where a wall beside it ends, and those cells are the *jump points*. The idea is Harabor and
Grastien's, and so are the three improvements here: scans read 64 cells at a time, the cells of a diagonal never go on
the open list, and JPS+ looks up beforehand how far each diagonal can be skipped.
"""

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, subkernel
from navmesh.study.searches.grid_astar import Grid, can_step, step_of
from navmesh.study.searches.heuristics import DIAGONAL, estimate
from navmesh.study.searches.memory import NONE, Memory, close_node, improves, open_node, pop, push
from navmesh.study.searches.stops import Stops, bit_of, pack_stops, set_stop, steps_to_stop
from navmesh.support.arrays import Int64s, Ints

_LONGEST_SKIP = 255


class JumpPoints(Bundle):
    """What Jump Point Search knows of a grid."""

    stops: Stops = part(Stops)  # the blocked cells and the jump points
    # For JPS+ only: the steps along each diagonal to its end, or to a cell from which a scan finds a jump point.
    skips: Ints = column(np.uint8, 4)


def find_jump_points(grid: Grid, *, with_skips: bool) -> JumpPoints:
    """Marks the jump points of a grid, and for JPS+ measures its diagonals too."""
    free, flags = grid.free, []
    for step, side in ((1, grid.width), (grid.width, 1), (-1, grid.width), (-grid.width, 1)):
        past_wall = free & ~np.roll(free, step)
        flags.append(~free | np.roll(past_wall, side) | np.roll(past_wall, -side))
    jumps = JumpPoints(stops=pack_stops(grid, flags))
    if with_skips:
        jumps.renew(len(free), "skips")
        _measure_skips(jumps)
    return jumps


@kernel
def mend_jump_points(stops: Stops, changed: Int64s) -> None:
    """Marks the jump points again round cells that have been opened or blocked."""
    grid = stops.grid
    for middle in changed:
        for around in range(9):
            cell = middle + around % 3 - 1 + (around // 3 - 1) * grid.width
            for direction in range(4):
                is_stop = (
                    not grid.free[cell]
                    or _wall_ends(grid, cell, direction, (direction + 1) & 3)
                    or _wall_ends(grid, cell, direction, (direction + 3) & 3)
                )
                set_stop(stops, bit_of(stops, cell % grid.width, cell // grid.width, direction), is_stop)


@kernel
def jump_point_search(jumps: JumpPoints, memory: Memory) -> None:
    search_jump_points(jumps, memory)


@subkernel
def search_jump_points(jumps: JumpPoints, memory: Memory) -> None:
    """Runs A* over jump points. From its parent, a node is reached by diagonal steps and then straight ones."""
    grid = jumps.stops.grid
    goal = memory.goal % grid.width, memory.goal // grid.width
    cell = memory.start
    open_node(memory, cell, NONE, 0.0)
    while cell != NONE and close_node(memory, cell):
        x, y, parent = cell % grid.width, cell // grid.width, memory.nodes[cell].parent
        if parent == NONE:
            for direction in range(4):
                _scan_straight(jumps.stops, memory, cell, x, y, 0.0, direction, goal)
                _scan_diagonal(jumps, memory, cell, x, y, direction, goal)
        else:
            heading, cost = (
                last_heading(x - parent % grid.width, y - parent // grid.width),
                memory.nodes[cell].cost,
            )
            _scan_straight(jumps.stops, memory, cell, x, y, cost, heading, goal)
            for side, diagonal in (((heading + 1) & 3, heading), ((heading + 3) & 3, (heading + 3) & 3)):
                if _wall_ends(grid, cell, heading, side):
                    _scan_straight(jumps.stops, memory, cell, x, y, cost, side, goal)
                    _scan_diagonal(jumps, memory, cell, x, y, diagonal, goal)
        cell = pop(memory)


@hot_subkernel
def last_heading(dx: int, dy: int) -> int:
    """Returns the direction of the straight steps that end a jump by this offset."""
    if abs(dx) > abs(dy):
        return 0 if dx > 0 else 2
    return 1 if dy > 0 else 3


def every_cell(jump_points: Ints) -> Ints:
    """Returns all the cells of a path, given its jump points as rows of (x, y)."""
    jumps = np.diff(jump_points, axis=0)
    diagonals = np.sign(jumps) * np.abs(jumps).min(axis=1, keepdims=True)
    legs = np.stack([diagonals, jumps - diagonals], axis=1).reshape(-1, 2)
    steps = np.repeat(np.sign(legs), np.abs(legs).max(axis=1), axis=0)
    return np.cumsum(np.concatenate([jump_points[:1], steps]), axis=0)


@hot_subkernel
def _scan_straight(
    stops: Stops,
    memory: Memory,
    source: int,
    x: int,
    y: int,
    cost: float,
    direction: int,
    goal: tuple[int, int],
) -> None:
    """Opens the next jump point in a direction from (x, y), or the goal if that comes first."""
    dx, dy = stops.grid.moves[direction, 0], stops.grid.moves[direction, 1]
    steps = steps_to_stop(stops, x, y, direction)
    if (goal[0] - x) * dy == (goal[1] - y) * dx:
        to_goal = (goal[0] - x) * dx + (goal[1] - y) * dy
        if 0 < to_goal < steps:
            steps = to_goal
    x, y = x + steps * dx, y + steps * dy
    cell = y * stops.grid.width + x
    if stops.grid.free[cell] and improves(memory, cell, cost + steps):
        open_node(memory, cell, source, cost + steps)
        push(memory, cell, cost + steps + estimate(memory.heuristic, float(goal[0] - x), float(goal[1] - y)))


@subkernel
def _scan_diagonal(
    jumps: JumpPoints, memory: Memory, source: int, x: int, y: int, diagonal: int, goal: tuple[int, int]
) -> None:
    """Follows a diagonal to its end, and scans from its cells in the two directions that it lies between."""
    grid = jumps.stops.grid
    dx, dy = grid.moves[4 + diagonal, 0], grid.moves[4 + diagonal, 1]
    cell, cost = source, memory.nodes[source].cost
    while can_step(grid, cell, dx, dy * grid.width):
        steps = 1
        if len(jumps.skips):
            steps = int(jumps.skips[cell, diagonal])
            to_goal = min((goal[0] - x) * dx, (goal[1] - y) * dy)  # to its row or its column
            if 0 < to_goal < steps:
                steps = to_goal
        x, y, cost = x + steps * dx, y + steps * dy, cost + steps * DIAGONAL
        cell = y * grid.width + x
        if cell == memory.goal:
            if improves(memory, cell, cost):
                open_node(memory, cell, source, cost)
                push(memory, cell, cost)
            return
        _scan_straight(jumps.stops, memory, source, x, y, cost, diagonal, goal)
        _scan_straight(jumps.stops, memory, source, x, y, cost, (diagonal + 1) & 3, goal)


@hot_subkernel
def _wall_ends(grid: Grid, cell: int, heading: int, side: int) -> bool:
    """Says whether a walker who has just stepped into `cell` has passed the end of a wall on that side."""
    beside = cell + step_of(grid, side)
    return grid.free[beside] and not grid.free[beside - step_of(grid, heading)]


@kernel
def _measure_skips(jumps: JumpPoints) -> None:
    stops, grid = jumps.stops, jumps.stops.grid
    for diagonal in range(4):
        dx, dy = grid.moves[4 + diagonal, 0], grid.moves[4 + diagonal, 1]
        for row in range(1, stops.height - 1):
            y = row if dy < 0 else stops.height - 1 - row  # the next cell of a diagonal is measured first
            for x in range(1, grid.width - 1):
                cell = y * grid.width + x
                if not (grid.free[cell] and can_step(grid, cell, dx, dy * grid.width)):
                    continue
                if _finds_jump_point(stops, x + dx, y + dy, diagonal) or _finds_jump_point(
                    stops, x + dx, y + dy, (diagonal + 1) & 3
                ):
                    jumps.skips[cell, diagonal] = 1
                else:
                    onward = int(jumps.skips[cell + dx + dy * grid.width, diagonal])
                    jumps.skips[cell, diagonal] = min(onward + 1, _LONGEST_SKIP)


@hot_subkernel
def _finds_jump_point(stops: Stops, x: int, y: int, direction: int) -> bool:
    grid = stops.grid
    return grid.free[y * grid.width + x + steps_to_stop(stops, x, y, direction) * step_of(grid, direction)]
