"""A layered grid, which has a node for each floor over each cell, and the searches on it.

Games use such a grid where floors lie over one another. A node's neighbours cannot be found by arithmetic, so it lists
them. A* follows the heights and the costs of the ground. Jump Point Search and Theta* need every step in one direction
to cost the same, so they see the grid from above. `jump_points.py` and `any_angle.py` explain those two.
"""

import math

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, kernel, subkernel
from navmesh.study.searches.heuristics import DIAGONAL, estimate
from navmesh.study.searches.jump_points import every_cell, last_heading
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
from navmesh.study.searches.results import GridPath, polyline_length
from navmesh.study.searches.runner import Runner
from navmesh.support.arrays import Floats, Ints


class Layers(Bundle):
    """The nodes of a layered grid, in order of y and then of x."""

    cells: Ints = column(np.int32, 2)
    heights: Floats = column(np.float32)  # in cells
    costs: Floats = column(np.float32)  # of a unit of distance; at least 1
    neighbours: Ints = column(np.int32, 8)  # or NONE; in the directions of `grid_astar.MOVES`
    jumps: Ints = column(np.int32, 4)  # the next jump point in each straight direction, or NONE


class LayeredSearch:
    """Searches from node to node of a layered grid.

    `sides` has each node's neighbour in the four straight directions, or NONE. A diagonal step is allowed where both
    ways round its corner lead to the same node.
    """

    def __init__(self, cells: Ints, heights: Floats, sides: Ints, costs: Floats | None = None) -> None:
        padded = np.vstack([sides, np.full(4, NONE)])  # so that a step from NONE leads to NONE
        first, second = np.arange(4), np.roll(np.arange(4), -1)
        one_way, other_way = padded[sides, second], padded[sides[:, second], first]
        self._layers = Layers(
            cells=cells,
            heights=heights,
            costs=np.ones(len(cells)) if costs is None else costs,
            neighbours=np.hstack([sides, np.where(one_way == other_way, one_way, NONE)]),
        )
        self._runner = Runner(len(cells), 8 * len(cells))

    def find_path(
        self, start: int, goal: int, *, algorithm: str = "astar", heuristic: str = "octile"
    ) -> GridPath:
        """Finds a path. Its length is in cells, seen from above.

        `algorithm` is "astar", "jps_plus", "straightened_jps_plus" or "theta_star".
        """
        layers = self._layers
        if algorithm.endswith("jps_plus") and not len(layers.jumps):
            layers.renew(len(layers.cells), "jumps")
            _measure_jumps(layers)
        search = {
            "astar": _astar,
            "jps_plus": _jump_point_search,
            "straightened_jps_plus": _straightened_jump_point_search,
            "theta_star": _theta_star,
        }[algorithm]
        options = self._runner.check_options(heuristic, None, False)
        cells, outcome = self._runner.run(search, layers, (start, goal), options, layers.cells.__getitem__)
        cells = every_cell(cells) if algorithm == "jps_plus" else cells
        return GridPath(cells=cells, length=polyline_length(cells), **outcome)


@kernel
def _astar(layers: Layers, memory: Memory) -> None:
    """Runs A*. A step costs its length along the ground, times the mean cost of its two nodes."""
    node = memory.start
    open_node(memory, node, NONE, 0.0)
    while node != NONE and close_node(memory, node):
        for move in range(8):
            neighbour = layers.neighbours[node, move]
            if neighbour == NONE or is_closed(memory, neighbour):
                continue
            length, rise = (
                1.0 if move < 4 else DIAGONAL,
                float(layers.heights[neighbour] - layers.heights[node]),
            )
            if rise:
                length = math.sqrt(length * length + rise * rise)
            price = length * float(layers.costs[node] + layers.costs[neighbour]) / 2
            _offer(layers, memory, node, neighbour, memory.nodes[node].cost + price)
        node = pop(memory)


@kernel
def _theta_star(layers: Layers, memory: Memory) -> None:
    node = memory.start
    open_node(memory, node, NONE, 0.0)
    while node != NONE and close_node(memory, node):
        parent = node if node == memory.start else memory.nodes[node].parent
        for move in range(8):
            neighbour = layers.neighbours[node, move]
            if neighbour == NONE or is_closed(memory, neighbour):
                continue
            if improves(memory, neighbour, _cost_via(layers, memory, parent, neighbour)):
                source = parent if _in_sight(layers, neighbour, parent) else node
                _offer(layers, memory, source, neighbour, _cost_via(layers, memory, source, neighbour))
        node = pop(memory)


@kernel
def _jump_point_search(layers: Layers, memory: Memory) -> None:
    _search_jump_points(layers, memory)


@kernel
def _straightened_jump_point_search(layers: Layers, memory: Memory) -> None:
    """Runs JPS+, and then leaves out each turn of its path that a straight line can pass by."""
    _search_jump_points(layers, memory)
    if memory.route_size < 2:
        return
    corner, last, count = memory.start, memory.start, 0
    for index in range(memory.route_size - 2, -1, -1):
        jump_point = memory.route[index]
        bend = _end_of_diagonal(layers, last, jump_point)
        for leg in range(2):
            turn = jump_point if leg else bend
            if not _in_sight(layers, turn, corner):
                corner = memory.waiting[count] = last
                count += 1
            last = turn
    replace_route(memory, count)


@subkernel
def _end_of_diagonal(layers: Layers, node: int, target: int) -> int:
    """Returns the node where a jump's diagonal steps end and its straight ones begin."""
    dx, dy = _offset(layers, node, target)
    for _ in range(min(abs(dx), abs(dy))):
        node = layers.neighbours[node, _diagonal_toward(dx, dy)]
    return node


@hot_subkernel
def _diagonal_toward(dx: int, dy: int) -> int:
    if dy > 0:
        return 4 if dx > 0 else 5
    return 7 if dx > 0 else 6


@subkernel
def _search_jump_points(layers: Layers, memory: Memory) -> None:
    for direction in range(4):  # the table of jumps does not know the goal
        node = memory.goal
        while node != NONE:
            memory.leads_to_goal[node] = memory.stamp
            node = layers.neighbours[node, direction]
    node = memory.start
    open_node(memory, node, NONE, 0.0)
    while node != NONE and close_node(memory, node):
        parent, cost = memory.nodes[node].parent, memory.nodes[node].cost
        if parent == NONE:
            for direction in range(4):
                _jump(layers, memory, node, node, cost, direction)
                _scan_diagonal(layers, memory, node, direction)
        else:
            dx, dy = _offset(layers, parent, node)
            heading = last_heading(dx, dy)
            _jump(layers, memory, node, node, cost, heading)
            for side, diagonal in (((heading + 1) & 3, heading), ((heading + 3) & 3, (heading + 3) & 3)):
                if _wall_ends(layers, node, heading, side, diagonal):
                    _jump(layers, memory, node, node, cost, side)
                    _scan_diagonal(layers, memory, node, diagonal)
        node = pop(memory)


@subkernel
def _scan_diagonal(layers: Layers, memory: Memory, source: int, diagonal: int) -> None:
    node, cost = layers.neighbours[source, 4 + diagonal], memory.nodes[source].cost + DIAGONAL
    while node != NONE:
        _jump(layers, memory, source, node, cost, diagonal)
        _jump(layers, memory, source, node, cost, (diagonal + 1) & 3)
        node, cost = layers.neighbours[node, 4 + diagonal], cost + DIAGONAL


@hot_subkernel
def _jump(layers: Layers, memory: Memory, source: int, node: int, cost: float, direction: int) -> None:
    """Opens the next jump point in a direction from `node`, or the goal if a straight line leads there."""
    landing = memory.goal if memory.leads_to_goal[node] == memory.stamp else layers.jumps[node, direction]
    if landing != NONE:
        dx, dy = _offset(layers, node, landing)
        _offer(layers, memory, source, landing, cost + abs(dx) + abs(dy))


@kernel
def _measure_jumps(layers: Layers) -> None:
    count = len(layers.cells)
    for heading in range(4):
        left, right = (heading + 1) & 3, (heading + 3) & 3
        for index in range(count):
            node = count - 1 - index if heading < 2 else index  # the node ahead is measured first
            ahead = layers.neighbours[node, heading]
            if ahead != NONE and not (
                _wall_ends(layers, ahead, heading, left, heading)
                or _wall_ends(layers, ahead, heading, right, right)
            ):
                ahead = layers.jumps[ahead, heading]
            layers.jumps[node, heading] = ahead


@hot_subkernel
def _wall_ends(layers: Layers, node: int, heading: int, side: int, diagonal: int) -> bool:
    """Says whether a node has a neighbour on one side that the node behind it cannot reach diagonally."""
    behind = layers.neighbours[node, (heading + 2) & 3]
    return layers.neighbours[node, side] != NONE and layers.neighbours[behind, 4 + diagonal] == NONE


@subkernel
def _in_sight(layers: Layers, node: int, target: int) -> bool:
    """Says whether steps that follow the straight line from one node lead to another."""
    dx, dy = _offset(layers, node, target)
    across, along = 0 if dx > 0 else 2, 1 if dy > 0 else 3
    diagonal = _diagonal_toward(dx, dy)
    lead = abs(dx) - abs(dy)  # above 0 when the line leaves the cell sideways, and 0 at a corner
    steps = abs(dx) + abs(dy)
    while steps > 0 and node != NONE:
        if lead > 0:
            node, lead, steps = layers.neighbours[node, across], lead - 2 * abs(dy), steps - 1
        elif lead < 0:
            node, lead, steps = layers.neighbours[node, along], lead + 2 * abs(dx), steps - 1
        else:
            node, lead, steps = layers.neighbours[node, diagonal], 2 * (abs(dx) - abs(dy)), steps - 2
    return node == target


@hot_subkernel
def _offer(layers: Layers, memory: Memory, source: int, node: int, cost: float) -> None:
    """Opens a node with `source` as its parent, if `cost` is its best so far."""
    if improves(memory, node, cost):
        open_node(memory, node, source, cost)
        dx, dy = _offset(layers, node, memory.goal)
        push(memory, node, cost + estimate(memory.heuristic, float(dx), float(dy)))


@hot_subkernel
def _cost_via(layers: Layers, memory: Memory, source: int, node: int) -> float:
    dx, dy = _offset(layers, source, node)
    return memory.nodes[source].cost + math.sqrt(float(dx * dx + dy * dy))


@hot_subkernel
def _offset(layers: Layers, source: int, target: int) -> tuple[int, int]:
    cells = layers.cells
    return int(cells[target, 0]) - int(cells[source, 0]), int(cells[target, 1]) - int(cells[source, 1])
