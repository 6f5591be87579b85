"""Searching a grid of cells."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from navmesh.api.arguments import passable_cells
from navmesh.errors import InvalidInputError
from navmesh.kernels import Bundle
from navmesh.study.searches.any_angle import (
    find_jumps_and_walls,
    find_subgoals,
    find_walls,
    straightened_jump_point_search,
    subgoal_theta_star,
    theta_star,
)
from navmesh.study.searches.classic import Graph, build_graph
from navmesh.study.searches.grid_astar import MOVES, Grid, grid_astar
from navmesh.study.searches.heuristics import DIAGONAL
from navmesh.study.searches.jump_points import (
    every_cell,
    find_jump_points,
    jump_point_search,
    mend_jump_points,
)
from navmesh.study.searches.results import GridPath, polyline_length
from navmesh.study.searches.runner import CLASSIC_SEARCHES, Runner
from navmesh.support import checks
from navmesh.support.arrays import Ints, PointLike

# Each search that is made for grids, with the function that builds the tables that it reads.
_GRID_SEARCHES: dict[str, tuple[Callable[..., None], Callable[[Grid], Bundle]]] = {
    "jps": (jump_point_search, partial(find_jump_points, with_skips=False)),
    "jps_plus": (jump_point_search, partial(find_jump_points, with_skips=True)),
    "straightened_jps_plus": (straightened_jump_point_search, find_jumps_and_walls),
    "theta_star": (theta_star, find_walls),
    "subgoal_theta_star": (subgoal_theta_star, find_subgoals),
}
_NEED_DIAGONALS = ("jps", "jps_plus", "straightened_jps_plus", "subgoal_theta_star")


class GridSearch:
    """Compiled searches on the boolean grid `passable[y, x]`, which is copied.

    Cells are (x, y). A step costs 1, or √2 on a diagonal, and never cuts a corner. `connectivity` is 4 or 8.

    >>> GridSearch([[1, 1, 1], [1, 0, 1]]).find_path((0, 1), (2, 1)).length
    4.0
    """

    def __init__(self, passable: Any, connectivity: int = 8) -> None:
        moves = MOVES[: checks.choice(connectivity, "connectivity", (4, 8))]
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
        self._tables: dict[str, Any] = {}  # by algorithm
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
        """Searches from one cell to another.

        Args:
            algorithm: "dfs", "bfs", "iddfs", "bidirectional_bfs", "dijkstra", "greedy", "ida_star" or "astar";
                "jps" or "jps_plus" for Jump Point Search; or "theta_star", "subgoal_theta_star" or
                "straightened_jps_plus" for a path at any angle. JPS+ and the search over subgoals measure the whole
                grid on their first query, and again after an edit.
            heuristic: "manhattan", "octile" or "euclidean". The last suits Theta*.
            node_budget: The search gives up after this many expansions. By default it is five million, or the
                number of cells if that is more.
            record: Gives the result a `trace` of the open and closed lists.
        """
        algorithm = checks.choice(algorithm, "algorithm", [*CLASSIC_SEARCHES, *_GRID_SEARCHES])
        if algorithm in _NEED_DIAGONALS and len(self._grid.moves) != 8:
            raise InvalidInputError(f"algorithm {algorithm!r} needs connectivity=8")
        options = self._runner.check_options(heuristic, node_budget, record)
        ends = self._node(start, "start"), self._node(goal, "goal")
        for name, node in zip(("start", "goal"), ends, strict=True):
            if not self._grid.free[node]:
                return GridPath(cells=np.zeros((0, 2), int), length=math.inf, reason=f"the {name} is blocked")
        search, graph = self._search_and_graph(algorithm, heuristic)
        cells, outcome = self._runner.run(search, graph, ends, options, self._cells)
        if search is jump_point_search:
            cells = every_cell(cells)
        return GridPath(cells=cells, length=polyline_length(cells), **outcome)

    def set_passable(self, cells: PointLike, passable: bool) -> None:
        """Opens or blocks one (x, y) cell, or rows of them."""
        passable = checks.flag(passable, "passable")
        nodes = self._nodes(checks.points(cells, "cells", 2), "cells")
        jumps, self._tables, self._graph = self._tables.get("jps"), {}, None
        self._grid.free[nodes] = passable
        if jumps is not None:
            mend_jump_points(jumps.stops, nodes)
            self._tables["jps"] = jumps

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _tables={})

    def _search_and_graph(self, algorithm: str, heuristic: str) -> tuple[Callable[..., None], Bundle]:
        """Returns an algorithm's kernel, and the form of the grid that it reads, which is built on first use."""
        if (algorithm, heuristic) == ("astar", "octile"):
            return grid_astar, self._grid
        if algorithm in CLASSIC_SEARCHES:
            return CLASSIC_SEARCHES[algorithm], self._as_graph()
        search, build_tables = _GRID_SEARCHES[algorithm]
        if algorithm not in self._tables:
            self._tables[algorithm] = build_tables(self._grid)
        return search, self._tables[algorithm]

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
