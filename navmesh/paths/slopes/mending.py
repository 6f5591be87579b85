"""Holding a path that was found from above to its bound along the ground."""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, lesser
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import PathBatch, corner_of, erase_path, ground_cost, stops_before
from navmesh.paths.ends import FOUND, HALTED
from navmesh.paths.memory import PathMemory
from navmesh.paths.slopes.faces import add_faces, add_goal, add_links, drop_goal, face_at
from navmesh.paths.slopes.spreading import add_source, begin, spread
from navmesh.paths.slopes.tracing import add_way, trace_way
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

# Each is a share of the excess that a method allows.
_TOLERANCE = 0.6  # of the curves, which on the whole are off by far less
_LOST_BY_CURVES = 0.25
_LOST_BY_STRAIGHTENING = 0.08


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
    ends, costs, ground, aim = scratch.ends, memory.costs, memory.costs.ground, memory.aim
    cost, excess = ground_cost(mesh, filter, scratch, batch), memory.stretch - 1
    is_proved = (
        seen_from_above(mesh, filter, batch, cost / memory.stretch) <= memory.bound and cost <= ends.max_cost
    )
    if is_proved or batch.slope_cost <= RELATIVE * cost or batch.is_full:
        return FOUND

    aim.tolerance, aim.stretch = (
        _TOLERANCE * excess,
        1 + excess * (1 - _LOST_BY_CURVES - _LOST_BY_STRAIGHTENING),
    )
    aim.limit = cost / aim.stretch if cost <= ends.max_cost else lesser(cost, ends.max_cost)
    aim.start, aim.height = corner_of(batch, stops_before(batch, batch.done)[0])
    aim.shortcut_floor = filter.cheapest * memory.heuristic.shortcut_floor
    aim.least_rate = memory.heuristic.links.least_rate
    add_links(mesh, ground)
    add_faces(mesh, ground, ends.start_triangle)
    aim.face, goal = (
        face_at(mesh, ground, ends.start_triangle, ends.start),
        add_goal(mesh, ground, ends.goal_triangle, ends.goal),
    )
    begin(costs, aim)
    add_source(costs, goal)
    spread(mesh, filter, costs, aim)
    ends.expanded += aim.expanded
    is_full = costs.is_full or ground.is_full
    if aim.is_found and not is_full and trace_way(mesh, filter, costs, memory.way, aim.face, ends.start):
        erase_path(batch)
        add_way(mesh, filter, scratch, memory.way, batch, 1 + _LOST_BY_STRAIGHTENING * excess)
    if goal != NONE:
        drop_goal(ground, goal)
    is_full = is_full or memory.way.is_full
    batch.is_paused = batch.is_paused or is_full
    return HALTED if is_full else FOUND
