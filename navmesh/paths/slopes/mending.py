"""Holding a path that was found from above to its bound along the ground."""

import math

from navmesh.geometry.plane import greater
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import PathBatch, corner_of, erase_path, ground_cost, stops_before
from navmesh.paths.ends import FOUND, HALTED
from navmesh.paths.memory import PathMemory
from navmesh.paths.slopes.faces import add_portals
from navmesh.paths.slopes.search import find_way
from navmesh.paths.slopes.tracing import add_way
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

# Each is a share of the excess that a method allows.
TOLERANCE = 0.7  # of the curves, which over a whole way are off by far less
_LEFT_TO_PROVE = 0.8  # the rest is for what they are off by
LEFT_TO_FIND = 0.55  # and the rest of this is for straightening the way too
_STRAIGHTENING = 0.08

_LEAST_COARSE_EXCESS = 0.03  # coarse ground seldom proves less
_LEAST_COARSE_FACES, _FACES_A_TRIANGLE = 2000, 12  # under the guess, for coarse ground to save work


@subkernel
def seen_from_above(mesh: Mesh, filter: Filter, batch: PathBatch, cost: float) -> float:
    """The most that a way between the path's ends costs from above, if it costs `cost` along the ground."""
    if not mesh.has_slopes or len(mesh.connections) or batch.is_full:
        return cost
    rise = (
        corner_of(batch, batch.corner_count - 1)[1] - corner_of(batch, stops_before(batch, batch.done)[0])[1]
    )
    cost = greater(cost - filter.climb * greater(rise, 0.0), 0.0)
    return math.sqrt(greater(cost * cost - (filter.cheapest * rise) ** 2, 0.0)) if rise else cost


@subkernel
def mend_for_slopes(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> int:
    """Better the path at hand, unless `memory.bound` proves it. Gives FOUND, or HALTED if there is no room."""
    cost, excess, most = ground_cost(mesh, filter, scratch, batch), memory.stretch - 1, scratch.ends.max_cost
    is_proved = seen_from_above(mesh, filter, batch, cost / memory.stretch) <= memory.bound and cost <= most
    if is_proved or batch.slope_cost <= RELATIVE * cost or batch.is_full:
        return FOUND
    is_coarse = excess >= _LEAST_COARSE_EXCESS and filter.climb == 0 and _has_many_faces(mesh, batch)
    for stage in range(0 if is_coarse else 1, 2):
        search, stretch = (memory.fine, 1 + LEFT_TO_FIND * excess) if stage else (memory.coarse, 1.0)
        limit = limit_for(cost, excess, most)
        found = find_way(
            add_portals,
            None,
            mesh,
            filter,
            scratch,
            memory.heuristic,
            search,
            limit,
            stretch,
            TOLERANCE * excess,
        )
        if search.is_full:
            batch.is_paused = True
            return HALTED
        if found < cost:
            erase_path(batch)
            add_way(mesh, filter, scratch, search.way, batch, slack_for(excess))
            cost = ground_cost(mesh, filter, scratch, batch)
            search.has_stopped = batch.is_full  # the query is asked again, with room for its answer
        if batch.is_full or limit_for(cost, excess, most) <= search.aim.limit:
            break
    return FOUND


@subkernel
def limit_for(cost: float, excess: float, max_cost: float) -> float:
    """What a way must seem to cost at most, to show that a path of this cost is outside its bound."""
    return cost / (1 + _LEFT_TO_PROVE * excess) if cost <= max_cost else max_cost


@subkernel
def slack_for(excess: float) -> float:
    """The factor by which straightening may raise a way's cost."""
    return 1 + _STRAIGHTENING * excess


@subkernel
def _has_many_faces(mesh: Mesh, batch: PathBatch) -> bool:
    faces, first = 0, stops_before(batch, batch.done)[1]
    for step in range(first, batch.step_count):
        polygon = mesh.polygon[mesh.parent[batch.corridor[step]]]
        faces += mesh.detail_stop[polygon] - mesh.detail_start[polygon]
    return faces >= max(_LEAST_COARSE_FACES, _FACES_A_TRIANGLE * (batch.step_count - first))
