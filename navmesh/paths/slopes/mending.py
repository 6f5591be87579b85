"""Holds a path that was found from above to its bound along the ground."""

import math
from collections.abc import Callable
from typing import Any

from navmesh.geometry.plane import greater
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch, corner_of, counts_slopes, erase_path, ground_cost, stops_before
from navmesh.paths.ends import FOUND, HALTED
from navmesh.paths.memory import PathMemory
from navmesh.paths.slopes.faces import add_portals
from navmesh.paths.slopes.search import find_way
from navmesh.paths.slopes.spreading import Opener
from navmesh.paths.slopes.tracing import Way, add_way, has_no_width
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

# Makes a way the path at hand, with so much slack for straightening, and gives its cost.
Writer = Callable[[Any, Mesh, Filter, Scratch, Way, PathBatch, float], float]

# Each is a share of the excess that a method allows.
_TOLERANCE = 0.7  # of the curves, which over a whole way are off by far less
_LEFT_TO_PROVE = 0.8  # the rest is for what they are off by
_LEFT_TO_FIND = 0.55  # and the rest of this is for straightening the way too
_STRAIGHTENING = 0.08

_LEAST_COARSE_EXCESS = 0.03  # coarse ground seldom proves less
_LEAST_COARSE_FACES, _FACES_A_TRIANGLE = 2000, 12  # under the guess, for coarse ground to save work


@subkernel
def seen_from_above(mesh: Mesh, filter: Filter, batch: PathBatch, cost: float) -> float:
    """Returns the most that a way between the path's ends costs from above, if it costs `cost` along the ground."""
    if not counts_slopes(mesh, batch) or len(mesh.connections) or batch.is_full:
        return cost
    rise = (
        corner_of(batch, batch.corner_count - 1)[1] - corner_of(batch, stops_before(batch, batch.done)[0])[1]
    )
    cost = greater(cost - filter.climb * greater(rise, 0.0), 0.0)
    return math.sqrt(greater(cost * cost - (filter.cheapest * rise) ** 2, 0.0)) if rise else cost


@subkernel
def mend_for_slopes(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch, verdict: int
) -> int:
    """Replaces a path that was FOUND from above if slopes put it outside its bound.

    Returns HALTED if there is no room.
    """
    if verdict != FOUND or not counts_slopes(mesh, batch):
        return verdict
    if is_proved(mesh, filter, scratch, memory, batch) or mend(
        add_portals, _write, None, mesh, filter, scratch, memory, batch
    ):
        return FOUND
    batch.is_paused = True
    return HALTED


@subkernel
def is_proved(mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch) -> bool:
    """Returns whether the path at hand, which keeps its bound from above, is known to keep it along the ground."""
    cost = ground_cost(mesh, filter, scratch, batch)
    if batch.slope_cost <= RELATIVE * cost or batch.is_full:
        return True
    return (
        cost <= scratch.ends.max_cost
        and seen_from_above(mesh, filter, batch, cost / memory.stretch) <= memory.bound
    )


@subkernel
def mend(
    opener: Opener,
    write: Writer,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: PathMemory,
    batch: PathBatch,
) -> bool:
    """Proves the path at hand by a search over faces, or has `write` put a better way in its place.

    Returns False if there is no room for that. `extra` is the first argument of `write`, and the third of `opener`.
    """
    cost, excess, most = batch.cost + batch.slope_cost, memory.stretch - 1, scratch.ends.max_cost
    is_coarse = excess >= _LEAST_COARSE_EXCESS and filter.climb == 0 and _has_many_faces(mesh, batch)
    for stage in range(0 if is_coarse else 1, 2):
        search, stretch = (memory.fine, 1 + _LEFT_TO_FIND * excess) if stage else (memory.coarse, 1.0)
        limit = _limit_for(cost, excess, most)
        found = find_way(
            opener,
            extra,
            mesh,
            filter,
            scratch,
            memory.heuristic,
            search,
            limit,
            stretch,
            _TOLERANCE * excess,
        )
        if search.is_full:
            return False
        if found < cost:
            cost = write(extra, mesh, filter, scratch, search.way, batch, 1 + _STRAIGHTENING * excess)
            search.has_stopped = batch.is_full  # the query is asked again, with room for its answer
        if batch.is_full or _limit_for(cost, excess, most) <= search.scope.limit:
            break
    return True


@subkernel
def _write(
    _: Any, mesh: Mesh, filter: Filter, scratch: Scratch, way: Way, batch: PathBatch, slack: float
) -> float:
    """Straightens a point's way over faces, makes it the path at hand, and returns its cost."""
    erase_path(batch)
    add_way(has_no_width, None, mesh, filter, scratch, way, batch, slack)
    return ground_cost(mesh, filter, scratch, batch)


@subkernel
def _limit_for(cost: float, excess: float, max_cost: float) -> float:
    """Returns what a way must seem to cost at most, to show that a path of this cost is outside its bound."""
    return cost / (1 + _LEFT_TO_PROVE * excess) if cost <= max_cost else max_cost


@subkernel
def _has_many_faces(mesh: Mesh, batch: PathBatch) -> bool:
    """Returns whether the path at hand passes so many faces that a search over coarse ground first saves work."""
    faces, first = 0, stops_before(batch, batch.done)[1]
    for step in range(first, batch.step_count):
        polygon = mesh.polygon[mesh.parent[batch.corridor[step]]]
        faces += mesh.detail_stop[polygon] - mesh.detail_start[polygon]
    return faces >= max(_LEAST_COARSE_FACES, _FACES_A_TRIANGLE * (batch.step_count - first))
