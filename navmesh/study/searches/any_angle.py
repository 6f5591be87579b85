"""Searches whose paths run at any angle between the centres of cells.

Theta* (Nash, Daniel, Koenig and Felner) is A* in which a node takes its parent's parent whenever it can see it. Over
every cell, that is slow. So Uras and Koenig run it over *subgoals* alone, which are the cells at the outer corners of
walls. Each is joined beforehand to the subgoals that it reaches with no detour and with no other subgoal on the way.

Quicker still, and a little longer, is a path from Jump Point Search that is straightened afterwards.
"""

import math

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, subkernel
from navmesh.study.searches.grid_astar import Grid, can_step, step_of
from navmesh.study.searches.heuristics import estimate
from navmesh.study.searches.jump_points import JumpPoints, find_jump_points, search_jump_points
from navmesh.study.searches.memory import (
    NONE,
    Memory,
    close_node,
    improves,
    is_closed,
    open_node,
    pop,
    push,
    replace_route,
)
from navmesh.study.searches.stops import (
    MINUS_X,
    MINUS_Y,
    PLUS_X,
    PLUS_Y,
    Stops,
    bit_of,
    has_stop,
    pack_stops,
    steps_to_stop,
)
from navmesh.support.arrays import Bools, Ints

_USUAL_EDGES = 16  # of a subgoal; a first guess at the room that they need


class Subgoals(Bundle):
    """The graph of a grid's subgoals."""

    walls: Stops = part(Stops)  # the blocked cells
    stops: Stops = part(Stops)  # the blocked cells and the subgoals
    is_subgoal: Bools = column(np.bool_)
    first_edges: Ints = column(np.int32)  # by cell; its edges end where the next cell's begin
    targets: Ints = column(np.int32)


class JumpsAndWalls(Bundle):
    """The tables of JPS+, and those for the lines of sight that straighten its paths."""

    jumps: JumpPoints = part(JumpPoints)
    walls: Stops = part(Stops)


def find_jumps_and_walls(grid: Grid) -> JumpsAndWalls:
    """Measures a grid for `straightened_jump_point_search`."""
    return JumpsAndWalls(jumps=find_jump_points(grid, with_skips=True), walls=find_walls(grid))


def find_walls(grid: Grid) -> Stops:
    """Packs the blocked cells of a grid, for lines of sight."""
    return pack_stops(grid, [~grid.free] * 4)


def find_subgoals(grid: Grid) -> Subgoals:
    """Finds the subgoals of a grid, and joins them."""
    free, is_subgoal = grid.free, np.zeros_like(grid.free)
    for across, along in grid.moves[4:] * (1, grid.width):
        is_subgoal |= free & np.roll(free, across) & np.roll(free, along) & ~np.roll(free, across + along)
    graph = Subgoals(
        walls=find_walls(grid), stops=pack_stops(grid, [~free | is_subgoal] * 4), is_subgoal=is_subgoal
    )
    graph.renew(len(free) + 1, "first_edges")
    graph.renew(_USUAL_EDGES * int(is_subgoal.sum()), "targets")
    while (edges := _join_subgoals(graph)) > len(graph.targets):
        graph.renew(edges, "targets")
    graph.resize(edges, "targets")
    return graph


@kernel
def theta_star(walls: Stops, memory: Memory) -> None:
    """Runs Theta* over every cell."""
    grid = walls.grid
    cell = memory.start
    open_node(memory, cell, NONE, 0.0)
    while cell != NONE and close_node(memory, cell):
        here, behind = _place(grid, cell), _place(grid, max(memory.nodes[cell].parent, 0))
        for move in range(len(grid.moves)):
            dx, dy = grid.moves[move, 0], grid.moves[move, 1]
            if can_step(grid, cell, dx, dy * grid.width):
                _relax(walls, memory, cell, behind, here, (here[0] + dx, here[1] + dy))
        cell = pop(memory)


@kernel
def subgoal_theta_star(graph: Subgoals, memory: Memory) -> None:
    """Runs Theta* over the subgoals, with the start and the goal joined to those round them."""
    walls, grid = graph.walls, graph.walls.grid
    start, goal = _place(grid, memory.start), _place(grid, memory.goal)
    open_node(memory, memory.start, NONE, 0.0)
    if not close_node(memory, memory.start):
        return
    if _in_sight(walls, start, goal):
        _relax(walls, memory, memory.start, start, start, goal)
    else:
        found = memory.route  # it is not needed until the search ends
        for index in range(_list_neighbours(graph, memory.goal, found, 0)):
            memory.leads_to_goal[found[index]] = memory.stamp
        for index in range(_list_neighbours(graph, memory.start, found, 0)):
            _relax(walls, memory, memory.start, start, start, _place(grid, found[index]))
    cell = pop(memory)
    while cell != NONE and close_node(memory, cell):
        here, behind = _place(grid, cell), _place(grid, memory.nodes[cell].parent)
        if memory.leads_to_goal[cell] == memory.stamp:
            _relax(walls, memory, cell, behind, here, goal)
        for edge in range(graph.first_edges[cell], graph.first_edges[cell + 1]):
            if not is_closed(memory, graph.targets[edge]):
                _relax(walls, memory, cell, behind, here, _place(grid, graph.targets[edge]))
        cell = pop(memory)


@kernel
def straightened_jump_point_search(tables: JumpsAndWalls, memory: Memory) -> None:
    """Runs JPS+, and then leaves out each turn of its path that a straight line can pass by."""
    search_jump_points(tables.jumps, memory)
    if memory.route_size < 2:
        return
    grid, count = tables.walls.grid, 0
    corner = last = _place(grid, memory.start)
    for index in range(memory.route_size - 2, -1, -1):
        x, y = _place(grid, memory.route[index])
        dx, dy = x - last[0], y - last[1]
        diagonal = min(abs(dx), abs(dy))
        bend = last[0] + (diagonal if dx > 0 else -diagonal), last[1] + (diagonal if dy > 0 else -diagonal)
        for turn in (bend, (x, y)):
            if not _in_sight(tables.walls, turn, corner):
                corner, memory.waiting[count] = last, last[1] * grid.width + last[0]
                count += 1
            last = turn
    replace_route(memory, count)


@hot_subkernel
def _relax(
    walls: Stops,
    memory: Memory,
    cell: int,
    behind: tuple[int, int],
    here: tuple[int, int],
    there: tuple[int, int],
) -> None:
    """Offers `there` a way from the parent of `cell`, which is at `behind`, or failing that from `cell`, at `here`."""
    target, source = there[1] * walls.grid.width + there[0], memory.nodes[cell].parent
    if is_closed(memory, target):
        return
    cost = 0.0
    if source != NONE:
        cost = memory.nodes[source].cost + _distance(behind, there)
        if not improves(memory, target, cost):
            return
    if source == NONE or not _in_sight(walls, there, behind):
        source, cost = cell, memory.nodes[cell].cost + _distance(here, there)
    if improves(memory, target, cost):
        open_node(memory, target, source, cost)
        x, y = _place(walls.grid, memory.goal)
        push(memory, target, cost + estimate(memory.heuristic, float(x - there[0]), float(y - there[1])))


@subkernel
def _in_sight(walls: Stops, start: tuple[int, int], end: tuple[int, int]) -> bool:
    """Says whether the line between two centres touches only free cells.

    A line that is wider than it is tall touches one run of cells in each row, and each run is read at once.
    A taller line is read by columns.
    """
    dx, dy = end[0] - start[0], end[1] - start[1]
    if abs(dx) >= abs(dy):
        direction, long, short = PLUS_X if dx > 0 else MINUS_X, abs(dx), abs(dy)
        next_row = walls.grid.width if (dx > 0) == (dy > 0) else -walls.grid.width
    else:
        direction, long, short = PLUS_Y if dy > 0 else MINUS_Y, abs(dy), abs(dx)
        next_row = walls.height if (dx > 0) == (dy > 0) else -walls.height
    row, first = bit_of(walls, start[0], start[1], direction), 0
    if short:
        # The line leaves a row `last + rest / (2 × short)` cells on, counted from the near side of its first cell.
        last, rest = (long + short) // (2 * short), (long + short) % (2 * short)
        run, run_rest = long // short, 2 * (long % short)
        for _ in range(short):
            if has_stop(walls, row + first, row + last):
                return False
            row, first = row + next_row, last - (rest == 0)  # through a corner, it touches both cells
            carry = rest + run_rest >= 2 * short
            last, rest = last + run + carry, rest + run_rest - 2 * short * carry
    return not has_stop(walls, row + first, row + long)


@kernel
def _join_subgoals(graph: Subgoals) -> int:
    """Lists each subgoal's edges as far as they fit, and returns how many there are."""
    edges = 0
    for cell in range(len(graph.is_subgoal)):
        if graph.is_subgoal[cell]:
            edges = _list_neighbours(graph, cell, graph.targets, edges)
        graph.first_edges[cell + 1] = edges
    return edges


@subkernel
def _list_neighbours(graph: Subgoals, origin: int, found: Ints, count: int) -> int:
    """Appends to the first `count` of `found` the subgoals that a cell reaches directly, and returns the new count."""
    stops, grid = graph.stops, graph.stops.grid
    origin_x, origin_y = _place(grid, origin)
    for direction in range(4):
        end = origin + steps_to_stop(stops, origin_x, origin_y, direction) * step_of(grid, direction)
        count = _append_subgoal(graph, end, found, count)
    for diagonal in range(4):
        dx, dy = grid.moves[4 + diagonal, 0], grid.moves[4 + diagonal, 1]
        for direction in (diagonal, (diagonal + 1) & 3):
            # Each scan from the diagonal may reach no further than the last, or something lies on the way.
            cell, x, y = origin, origin_x, origin_y
            reach = steps_to_stop(stops, x, y, direction)
            while can_step(grid, cell, dx, dy * grid.width):
                cell, x, y = cell + dx + dy * grid.width, x + dx, y + dy
                if graph.is_subgoal[cell]:
                    if direction == diagonal:  # once for the two directions
                        count = _append_subgoal(graph, cell, found, count)
                    break
                steps = steps_to_stop(stops, x, y, direction)
                if steps < reach:
                    reach = steps
                    count = _append_subgoal(graph, cell + steps * step_of(grid, direction), found, count)
    return count


@hot_subkernel
def _append_subgoal(graph: Subgoals, cell: int, found: Ints, count: int) -> int:
    if not graph.is_subgoal[cell]:
        return count
    if count < len(found):
        found[count] = cell
    return count + 1


@hot_subkernel
def _place(grid: Grid, cell: int) -> tuple[int, int]:
    y = int(cell) // grid.width
    return int(cell) - y * grid.width, y


@hot_subkernel
def _distance(start: tuple[int, int], end: tuple[int, int]) -> float:
    return math.sqrt(float((end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2))
