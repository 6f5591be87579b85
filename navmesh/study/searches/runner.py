"""Running any of the search kernels: checking options, timing it and reading its outcome."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from navmesh.kernels import Bundle, compile_now
from navmesh.study.measuring import cpu_seconds
from navmesh.study.searches import classic
from navmesh.study.searches.heuristics import HEURISTICS
from navmesh.study.searches.memory import Memory
from navmesh.study.searches.results import Trace
from navmesh.support import checks
from navmesh.support.arrays import Ints

CLASSIC_SEARCHES = {
    "dfs": classic.depth_first,
    "bfs": classic.breadth_first,
    "iddfs": classic.iterative_deepening,
    "bidirectional_bfs": classic.bidirectional_breadth_first,
    "dijkstra": classic.dijkstra,
    "greedy": classic.greedy,
    "ida_star": classic.ida_star,
    "astar": classic.astar,
}
# Only the searches that forget can use this up: the others expand a node once at most.
_LEAST_DEFAULT_BUDGET = 5_000_000


class Options(NamedTuple):
    """The options of `find_path`, checked."""

    heuristic: int
    node_budget: int
    record: bool


class Runner:
    """Runs searches on one graph, and owns their working memory. Threads take turns at it."""

    def __init__(self, node_count: int, edge_count: int) -> None:
        self._sizes = node_count, edge_count
        self._memory = Memory()
        self._memory.fit(node_count, edge_count)
        self._lock = threading.Lock()

    def __reduce__(self) -> Any:
        return Runner, self._sizes

    def check_options(self, heuristic: str, node_budget: int | None, record: bool) -> Options:
        """Checks the options of `find_path`, and returns them as `run` takes them."""
        if node_budget is None:
            node_budget = max(_LEAST_DEFAULT_BUDGET, self._sizes[0])
        return Options(
            HEURISTICS.index(checks.choice(heuristic, "heuristic", HEURISTICS)),
            checks.integer(node_budget, "node_budget", minimum=1, maximum=2**62),
            checks.flag(record, "record"),
        )

    def run(
        self,
        search: Callable[..., None],
        graph: Bundle,
        ends: tuple[int, int],
        options: Options,
        name_nodes: Callable[[Ints], Ints],
    ) -> tuple[Ints, dict[str, Any]]:
        """Runs a search, and returns the nodes of its path and the fields of a `SearchResult` other than `length`.

        `name_nodes` turns the numbers of nodes into what the caller knows them by, such as (x, y).
        """
        memory, trace = self._memory, None
        compile_now(search)  # or the first search's time would include it

        def search_once() -> float:
            memory.reset()
            memory.start, memory.goal = ends
            began = cpu_seconds()
            search(graph, memory)
            return cpu_seconds() - began

        with self._lock:
            memory.heuristic, memory.budget, record = options
            seconds = search_once()
            while memory.overflowed:
                memory.fit(self._sizes[0], 2 * len(memory.open_nodes))
                seconds = search_once()
            if record:  # the first run counted the events, and the second keeps them
                memory.resize(memory.event_count, "events")
                search_once()
                trace = Trace(memory.events, name_nodes)
                memory.resize(0, "events")
            return name_nodes(np.array(memory.route[: memory.route_size][::-1], np.int64)), {
                "expanded": memory.expanded,
                "peak_nodes": memory.peak_nodes,
                "seconds": seconds,
                "out_of_budget": memory.out_of_budget,
                "reason": _reason(memory),
                "trace": trace,
            }


def _reason(memory: Memory) -> str:
    if memory.out_of_budget:
        return f"the node budget of {memory.budget:,} ran out"
    return "" if memory.route_size else "no way leads from the start to the goal"
