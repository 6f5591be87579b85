"""What a search gives back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from navmesh.study.searches.memory import CLOSED, NODE, OPENED
from navmesh.support.arrays import Floats, Ints


class Step(NamedTuple):
    """The state of a search after it has expanded one node. Nodes are (x, y) cells, or the ids of triangles.

    Attributes:
        current: The node that was expanded.
        open: The nodes that have been reached, and wait to be expanded.
        closed: The nodes that have been expanded.
    """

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
    """The outcome of a search, and what it cost. It is true if a path was found.

    Attributes:
        length: The length of the path, or inf if none was found.
        expanded: How many nodes were taken from the open list.
        peak_nodes: The most nodes that were remembered at once.
        seconds: The CPU time in the search itself.
        out_of_budget: Whether the search gave up, so that a path may still exist.
        reason: Why no path was found, in words.
        trace: With `record=True`, a `Step` for each node expanded.
    """

    length: float
    expanded: int = 0
    peak_nodes: int = 0
    seconds: float = 0.0
    out_of_budget: bool = False
    reason: str = ""
    trace: Trace | None = field(default=None, repr=False)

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
    """A path on a grid. Its length is in cells, between their centres.

    Attributes:
        cells: Rows of (x, y), both ends included. A path at any angle has only the cells where it turns.
    """

    cells: Ints = field(repr=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrianglePath(SearchResult):
    """A chain of triangles. Its length is in world units, between their centres in the ground plane.

    Attributes:
        triangles: Their ids, as in `calculate_triangulation()`.
        centers: Their centres, in the mesh's axes.
    """

    triangles: Ints = field(repr=False)
    centers: Floats = field(repr=False)


def polyline_length(points: Floats) -> float:
    """Returns the length of the line through some points. With no points there is no path, so it is inf."""
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum()) if len(points) else math.inf
