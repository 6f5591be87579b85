"""What a search gives back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from navmesh.study.searches.memory import CLOSED, NODE, OPENED
from navmesh.support.arrays import Floats, Ints


class Step(NamedTuple):
    """The state after one node was expanded. Nodes are (x, y) cells, or triangle ids."""

    current: Ints
    open: Ints
    closed: Ints


class Trace(Sequence[Step]):
    """The open and closed lists of a search: one `Step` for each node expanded.

    For "iddfs" and "ida_star", which remember nothing else, the closed list is the way to the node in hand.
    """

    def __init__(self, events: Ints, name_nodes: Callable[[Ints], Ints]) -> None:
        self._events, self._name_nodes = events, name_nodes
        self._starts = np.flatnonzero(events[:, 1] == CLOSED)
        self._ends = np.append(self._starts[1:], len(events))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, step: Any) -> Any:
        if isinstance(step, slice):
            return [self[place] for place in range(len(self))[step]]
        start = self._starts[step]
        # A step takes in the nodes that it opens, but not the backing up that may follow it.
        opened = np.logical_and.accumulate(self._events[start + 1 : self._ends[step], 1] == OPENED).sum()
        newest_first = self._events[start + opened :: -1]
        nodes, latest = np.unique(newest_first[:, 0], return_index=True)
        states, named = newest_first[latest, 1], self._name_nodes(nodes)
        return Step(
            self._name_nodes(self._events[start, 0]), named[states == OPENED], named[states == CLOSED]
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchResult:
    """The outcome of a search, and what it cost. It is true if a path was found."""

    length: float  # inf if no path was found
    expanded: int = 0  # nodes taken from the open list
    peak_nodes: int = 0  # the most nodes that were remembered at once
    seconds: float = 0.0  # of CPU time, in the search itself
    out_of_budget: bool = False
    reason: str = ""  # why no path was found
    trace: Trace | None = field(default=None, repr=False)  # with record=True

    def __bool__(self) -> bool:
        return self.found

    @property
    def found(self) -> bool:
        """Whether a path was found."""
        return math.isfinite(self.length)

    @property
    def peak_memory(self) -> int:
        """The bytes that `peak_nodes` take, each with its cost, its parent and its state."""
        return self.peak_nodes * NODE.itemsize


@dataclass(frozen=True, eq=False, kw_only=True)
class GridPath(SearchResult):
    """A path on a grid. Its length is in cells, between their centres."""

    cells: Ints = field(repr=False)  # (n, 2) as (x, y), both ends included; for Theta*, only where it turns


@dataclass(frozen=True, eq=False, kw_only=True)
class TrianglePath(SearchResult):
    """A chain of triangles. Its length is in world units, between their centres in the ground plane."""

    triangles: Ints = field(repr=False)  # numbered as in `calculate_triangulation()`
    centers: Floats = field(repr=False)  # in the caller's axes


def polyline_length(points: Floats) -> float:
    """The length of the line through some points. With no points there is no path, so it is inf."""
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum()) if len(points) else math.inf
