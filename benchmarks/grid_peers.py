"""Three 8-way grid A* searches that never cut corners, behind one interface.

Each takes `passable[y, x]` and gives a function from two (x, y) cells to (length, nodes expanded).
"""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.harness import PeerUnavailable
from navmesh.study import GridSearch
from navmesh.study.searches.results import polyline_length
from navmesh.support.arrays import Bools

_FindPath = Callable[[list[int], list[int]], tuple[float, float]]
_STRAIGHT, _DIAGONAL = 5741, 8119  # tcod's costs are whole numbers; these are 1 : √2 to eight digits


def our_astar(passable: Bools) -> _FindPath:
    search = GridSearch(passable)

    def find_path(start: list[int], goal: list[int]) -> tuple[float, float]:
        path = search.find_path(start, goal)
        return path.length, path.expanded

    return find_path


def tcod_astar(passable: Bools) -> _FindPath:
    tcod = _require("tcod.path")
    height, width = passable.shape
    framed, cost = np.pad(passable, 1), passable.astype(np.int8)
    graph = tcod.CustomGraph(passable.shape)
    for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
        graph.add_edge((dy, dx), _STRAIGHT, cost=cost)
    for dy, dx in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        clear = framed[1 + dy : 1 + dy + height, 1:-1] & framed[1:-1, 1 + dx : 1 + dx + width]
        graph.add_edge((dy, dx), _DIAGONAL, cost=cost, condition=clear.astype(np.int8))
    graph.set_heuristic(cardinal=_STRAIGHT, diagonal=_DIAGONAL)
    finder = tcod.Pathfinder(graph)

    def find_path(start: list[int], goal: list[int]) -> tuple[float, float]:
        finder.clear()
        finder.add_root(tuple(start[::-1]))
        cells = finder.path_to(tuple(goal[::-1]))
        return polyline_length(cells) if cells[0].tolist() == start[::-1] else math.inf, math.nan

    return find_path


def pathfinding_astar(passable: Bools) -> _FindPath:
    grid = _require("pathfinding.core.grid").Grid(matrix=passable.astype(int).tolist())
    rule = _require("pathfinding.core.diagonal_movement").DiagonalMovement.only_when_no_obstacle
    finder = _require("pathfinding.finder.a_star").AStarFinder(diagonal_movement=rule)

    def find_path(start: list[int], goal: list[int]) -> tuple[float, float]:
        nodes, expanded = finder.find_path(grid.node(*start), grid.node(*goal), grid)
        return polyline_length(np.array([(node.x, node.y) for node in nodes])), expanded

    return find_path


def _require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise PeerUnavailable(f"get it with `pip install {module.partition('.')[0]}`") from None
