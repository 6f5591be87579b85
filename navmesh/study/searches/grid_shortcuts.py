"""The grid's best cases.

Jump Point Search (Harabor and Grastien, 2011) finds A*'s length with far fewer nodes on the open list.
Theta* (Nash, Daniel, Koenig and Felner, 2007) finds paths at any angle.
"""

from navmesh.kernels import kernel, subkernel
from navmesh.study.searches.grid_astar import Grid, can_step
from navmesh.study.searches.heuristics import EUCLIDEAN, OCTILE, estimate
from navmesh.study.searches.memory import (
    NONE,
    Memory,
    close_node,
    improves,
    is_closed,
    open_node,
    pop,
    push,
)


@kernel
def jump_point_search(grid: Grid, memory: Memory) -> None:
    cell = memory.start
    open_node(memory, cell, NONE, 0.0)
    while cell != NONE and close_node(memory, cell):
        for move in range(len(grid.moves)):
            dx, dy = grid.moves[move, 0], grid.moves[move, 1]
            if _is_pruned(grid, cell, memory.nodes[cell].parent, dx, dy):
                continue
            landing = _jump(grid, cell, dx, dy * grid.width, memory.goal)
            if landing != NONE:
                _relax(grid, memory, cell, landing, OCTILE)
        cell = pop(memory)


@kernel
def theta_star(grid: Grid, memory: Memory) -> None:
    cell = memory.start
    open_node(memory, cell, NONE, 0.0)
    while cell != NONE and close_node(memory, cell):
        parent = memory.nodes[cell].parent
        for move in range(len(grid.moves)):
            across, along = grid.moves[move, 0], grid.moves[move, 1] * grid.width
            neighbour = cell + across + along
            if is_closed(memory, neighbour) or not can_step(grid, cell, across, along):
                continue
            if parent == NONE:
                _relax(grid, memory, cell, neighbour, EUCLIDEAN)
            elif improves(memory, neighbour, _cost_via(grid, memory, parent, neighbour, EUCLIDEAN)):
                source = parent if _in_sight(grid, parent, neighbour) else cell
                _relax(grid, memory, source, neighbour, EUCLIDEAN)
        cell = pop(memory)


@subkernel
def _is_pruned(grid: Grid, cell: int, parent: int, dx: int, dy: int) -> bool:
    """Whether a way that is no longer leads in direction (dx, dy) without passing through `cell`."""
    if parent == NONE:
        return False
    x, y = _offset(grid, parent, cell)
    came_x, came_y = int(x > 0) - int(x < 0), int(y > 0) - int(y < 0)
    if dx * came_x < 0 or dy * came_y < 0:
        return True
    # A turn to the side is needed only round the end of a wall.
    side = (dx if came_x == 0 else 0) + (dy * grid.width if came_y == 0 else 0)
    return side != 0 and not _wall_ends(grid, cell, came_x + came_y * grid.width, side)


@subkernel
def _jump(grid: Grid, cell: int, across: int, along: int, goal: int) -> int:
    """The next cell in a direction where a shortest path may turn, or NONE."""
    if across == 0 or along == 0:
        return _jump_straight(grid, cell, across + along, goal)
    while can_step(grid, cell, across, along):
        cell += across + along
        if (
            cell == goal
            or _jump_straight(grid, cell, across, goal) != NONE
            or _jump_straight(grid, cell, along, goal) != NONE
        ):
            return cell
    return NONE


@subkernel
def _jump_straight(grid: Grid, cell: int, step: int, goal: int) -> int:
    side = grid.width if abs(step) == 1 else 1
    while grid.free[cell + step]:
        cell += step
        if cell == goal or _wall_ends(grid, cell, step, side) or _wall_ends(grid, cell, step, -side):
            return cell
    return NONE


@subkernel
def _wall_ends(grid: Grid, cell: int, step: int, side: int) -> bool:
    return grid.free[cell + side] and not grid.free[cell + side - step]


@subkernel
def _in_sight(grid: Grid, cell: int, target: int) -> bool:
    """Whether the line between two centres touches only free cells."""
    x, y = _offset(grid, cell, target)
    across, along = 1 if x > 0 else -1, grid.width if y > 0 else -grid.width
    lead = abs(x) - abs(y)  # above 0 when the line leaves the cell sideways, and 0 at a corner
    while cell != target:
        step_across, step_along = across if lead >= 0 else 0, along if lead <= 0 else 0
        if not can_step(grid, cell, step_across, step_along):
            return False
        cell += step_across + step_along
        lead += (2 * abs(x) if step_along else 0) - (2 * abs(y) if step_across else 0)
    return True


@subkernel
def _relax(grid: Grid, memory: Memory, source: int, cell: int, metric: int) -> None:
    cost = _cost_via(grid, memory, source, cell, metric)
    if improves(memory, cell, cost):
        open_node(memory, cell, source, cost)
        x, y = _offset(grid, cell, memory.goal)
        push(memory, cell, cost + estimate(memory.heuristic, float(x), float(y)))


@subkernel
def _cost_via(grid: Grid, memory: Memory, source: int, cell: int, metric: int) -> float:
    x, y = _offset(grid, source, cell)
    return memory.nodes[source].cost + estimate(metric, float(x), float(y))


@subkernel
def _offset(grid: Grid, source: int, target: int) -> tuple[int, int]:
    rows = target // grid.width - source // grid.width
    return target - source - rows * grid.width, rows
