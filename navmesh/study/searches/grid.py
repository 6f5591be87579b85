"""Searching a grid of cells."""

import math
from typing import Any

import numpy as np

from navmesh.api.arguments import passable_cells
from navmesh.errors import InvalidInputError
from navmesh.study.searches.classic import Graph, build_graph
from navmesh.study.searches.grid_astar import Grid, grid_astar
from navmesh.study.searches.grid_shortcuts import jump_point_search, theta_star
from navmesh.study.searches.heuristics import DIAGONAL
from navmesh.study.searches.results import GridPath, polyline_length
from navmesh.study.searches.runner import CLASSIC_SEARCHES, Runner
from navmesh.support import checks
from navmesh.support.arrays import Ints, PointLike

_MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
_GRID_SEARCHES = {"jps": jump_point_search, "theta_star": theta_star}
_SEARCHES = CLASSIC_SEARCHES | _GRID_SEARCHES


class GridSearch:
    """Compiled searches on the boolean grid `passable[y, x]`, which is copied.

    Cells are (x, y). A step costs 1, or √2 on a diagonal, and never cuts a corner. `connectivity` is 4 or 8.

    >>> GridSearch([[1, 1, 1], [1, 0, 1]]).find_path((0, 1), (2, 1)).length
    4.0
    """

    def __init__(self, passable: Any, connectivity: int = 8) -> None:
        moves = _MOVES[: checks.choice(connectivity, "connectivity", (4, 8))]
        framed = np.pad(passable_cells(passable), 1)
        self._size = np.array(framed.shape[::-1]) - 2
        if not self._size.all():
            raise InvalidInputError("passable has no cells")
        self._grid = Grid(
            free=framed.ravel(),
            width=framed.shape[1],
            moves=moves,
            move_costs=np.where(moves.all(axis=1), DIAGONAL, 1.0),
        )
        self._graph: Graph | None = None
        self._runner = Runner(framed.size, len(moves) * framed.size)

    def find_path(
        self,
        start: PointLike,
        goal: PointLike,
        *,
        algorithm: str = "astar",
        heuristic: str = "octile",
        node_budget: int | None = None,
        record: bool = False,
    ) -> GridPath:
        """Search from one cell to another.

        `algorithm` is "dfs", "bfs", "iddfs", "bidirectional_bfs", "dijkstra", "greedy", "ida_star", "astar",
        "jps" (Jump Point Search) or "theta_star". `heuristic` is "manhattan", "octile" or "euclidean"; the
        last suits Theta*. The search gives up after `node_budget` expansions: by default five million, or the
        number of cells if that is more. With `record`, the result has a `trace` of the open and closed lists.
        """
        algorithm = checks.choice(algorithm, "algorithm", _SEARCHES)
        if algorithm == "jps" and len(self._grid.moves) != 8:
            raise InvalidInputError("algorithm 'jps' needs connectivity=8")
        options = self._runner.check_options(heuristic, node_budget, record)
        ends = self._node(start, "start"), self._node(goal, "goal")
        for name, node in zip(("start", "goal"), ends, strict=True):
            if not self._grid.free[node]:
                return GridPath(cells=np.zeros((0, 2), int), length=math.inf, reason=f"the {name} is blocked")
        search = grid_astar if (algorithm, heuristic) == ("astar", "octile") else _SEARCHES[algorithm]
        graph = self._as_graph() if search in CLASSIC_SEARCHES.values() else self._grid
        cells, outcome = self._runner.run(search, graph, ends, options, self._cells)
        if algorithm == "jps":
            cells = _every_cell(cells)
        return GridPath(cells=cells, length=polyline_length(cells), **outcome)

    def set_passable(self, cells: PointLike, passable: bool) -> None:
        """Open or block one (x, y) cell, or rows of them."""
        passable = checks.flag(passable, "passable")
        self._grid.free[self._nodes(checks.points(cells, "cells", 2), "cells")] = passable
        self._graph = None

    def _node(self, cell: PointLike, name: str) -> int:
        return int(self._nodes(checks.point(cell, name, 2)[None], name)[0])

    def _nodes(self, cells: Any, name: str) -> Ints:
        wrong = (cells < 0) | (cells >= self._size) | (cells != np.floor(cells))
        if wrong.any():
            (x, y), (width, height) = cells[wrong.any(axis=1)][0], self._size
            raise InvalidInputError(
                f"{name} must be (x, y) in whole numbers, from (0, 0) to ({width - 1}, {height - 1}), "
                f"not ({x:g}, {y:g})"
            )
        return (cells.astype(np.int64) + 1) @ (1, self._grid.width)

    def _cells(self, nodes: Ints) -> Ints:
        return np.stack(np.divmod(nodes, self._grid.width)[::-1], axis=-1) - 1

    def _as_graph(self) -> Graph:
        if self._graph is None:
            grid = self._grid
            cells = np.flatnonzero(grid.free)[:, None]
            across, along = cells + grid.moves[:, 0], cells + grid.moves[:, 1] * grid.width
            targets = across + along - cells
            rows, moves = np.nonzero(grid.free[targets] & grid.free[across] & grid.free[along])
            places = self._cells(np.arange(len(grid.free)))
            self._graph = build_graph(places, cells[rows, 0], targets[rows, moves], grid.move_costs[moves])
        return self._graph


def _every_cell(jump_points: Ints) -> Ints:
    jumps = np.diff(jump_points, axis=0)
    steps = np.repeat(np.sign(jumps), np.abs(jumps).max(axis=1), axis=0)
    return np.cumsum(np.concatenate([jump_points[:1], steps]), axis=0)
