"""Finds the ground that the clearance mesh must hold for a query, so that a short first query is quick.

Every way that costs no more than a path lies in an ellipse round its two ends. Once the walled mesh holds all the
ground there that joins the start, and a margin round it, the rest of the level cannot change the answer.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import WALL, triangle_of
from navmesh.geometry.plane import greater, lesser, norm, segment_distance
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, surface_of
from navmesh.paths.batch import COMPLETE, COST, NO_ROOM_AT_START, OUTCOME, PathBatch
from navmesh.paths.clearance.pieces import Cuts
from navmesh.paths.clearance.repairing import Repair, begin, list_triangle
from navmesh.paths.ends import FOUND, answer_queries
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

_MARGIN = 7  # radii: a link's end moves up to four, and gaps are sure three from the frontier
_LIKELY = 1.3  # times the straight distance, that is tried first
_WIDENING = 2.0  # of an ellipse in which no way was found

_ELLIPSE = np.dtype(
    [
        ("start", np.complex128),
        ("goal", np.complex128),
        ("length", np.float64),  # of the ways that it holds. It is 0 where an end is off the mesh
    ]
)


class Reach(Bundle):
    """The ground that each query of a batch may need."""

    ellipses: Records = column(_ELLIPSE)  # by query
    farthest: float = scalar(float)  # between the ends of any


@kernel
def list_round_ends(
    mesh: Mesh, cuts: Cuts, filter: Filter, scratch: Scratch, repair: Repair, reach: Reach, batch: PathBatch
) -> None:
    """Begins a repair with the ground that a batch's queries are likely to need."""
    begin(repair)
    batch.done, reach.farthest = 0, 0.0
    for query in range(len(batch.ends)):
        reach.ellipses[query].length = 0.0
    answer_queries(_note_ends, mesh, filter, scratch, (cuts, repair, reach), batch)
    _list_within(mesh, cuts, repair, reach, len(batch.ends))


@subkernel
def _note_ends(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: tuple[Cuts, Repair, Reach], batch: PathBatch
) -> int:
    """Notes the ellipse that the query at hand is likely to need, and lists the triangles of its ends."""
    (cuts, repair, reach), ends = memory, scratch.ends
    ellipse, distance = reach.ellipses[batch.done], norm(ends.goal - ends.start)
    ellipse.start, ellipse.goal = ends.start, ends.goal
    ellipse.length = _LIKELY * distance + 3 * _MARGIN * filter.clearance
    reach.farthest = greater(distance, reach.farthest)
    for triangle in (ends.start_triangle, ends.goal_triangle):
        if not cuts.is_held[triangle]:
            list_triangle(repair, triangle)
    return FOUND


@kernel
def list_missing(
    mesh: Mesh,
    cuts: Cuts,
    filter: Filter,
    repair: Repair,
    reach: Reach,
    point_batch: PathBatch,
    batch: PathBatch,
) -> None:
    """Begins a repair with the ground that could change a batch's answers. They stand if it lists none."""
    begin(repair)
    margins, is_open_ended = 2 * _MARGIN * filter.clearance, False
    for query in range(len(batch.ends)):
        ellipse, outcome = reach.ellipses[query], batch.summary[query, OUTCOME]
        distance = norm(ellipse.goal - ellipse.start)
        if outcome == COMPLETE:
            moves = norm(complex(point_batch.ends[query, 0], point_batch.ends[query, 1]) - ellipse.start)
            moves += norm(complex(point_batch.ends[query, 3], point_batch.ends[query, 4]) - ellipse.goal)
            length = batch.summary[query, COST] / filter.cheapest + 3 * moves
            ellipse.length = greater(length, distance + 2 * moves) + margins
            if _least_by_shortcut(mesh, filter, ellipse) < length + margins:
                ellipse.length = math.inf
        elif outcome == NO_ROOM_AT_START and batch.snap_distance < math.inf:
            ellipse.length = distance + 2 * batch.snap_distance + margins
        else:
            is_open_ended |= ellipse.length > 0
    _list_within(mesh, cuts, repair, reach, len(batch.ends))
    # Any ground may hold the way to a goal that has not been reached.
    while is_open_ended and repair.count == 0 and repair.frontier_size > 0:
        for query in range(len(batch.ends)):
            reach.ellipses[query].length *= 1 if batch.summary[query, OUTCOME] == COMPLETE else _WIDENING
        _list_within(mesh, cuts, repair, reach, len(batch.ends))


@subkernel
def _least_by_shortcut(mesh: Mesh, filter: Filter, ellipse: Records) -> float:
    """Returns a lower bound on the walks of a way that takes a link which may cost less than it advances."""
    to_entry = from_exit = math.inf
    for index in range(len(mesh.connections)):
        link = mesh.connections[index]
        rate = filter.cost[link.area] if link.cost_modifier < 0 else link.cost_modifier
        if rate < filter.cheapest or surface_of(mesh, link.triangle) != surface_of(mesh, link.landing):
            to_entry = lesser(segment_distance(link.first, link.last, ellipse.start), to_entry)
            from_exit = lesser(segment_distance(link.first, link.last, ellipse.goal - link.offset), from_exit)
    return to_entry + from_exit


@subkernel
def _list_within(mesh: Mesh, cuts: Cuts, repair: Repair, reach: Reach, count: int) -> None:
    """Floods from the listed triangles and the frontier over all that is not held, in the first `count` ellipses."""
    _prune_frontier(mesh, cuts, repair)
    for place in range(repair.frontier_size):
        if _is_within(mesh, reach, count, repair.frontier[place]):
            list_triangle(repair, repair.frontier[place])
    done = 0
    while done < repair.count:
        triangle, done = repair.listed[done], done + 1
        for edge in range(3 * triangle, 3 * triangle + 3):
            other = triangle if mesh.twin[edge] == WALL else triangle_of(mesh.twin[edge])
            if _is_unlisted(cuts, repair, other) and _is_within(mesh, reach, count, other):
                list_triangle(repair, other)


@subkernel
def _is_within(mesh: Mesh, reach: Reach, count: int, triangle: int) -> bool:
    """Returns whether a triangle may reach into any of the first `count` ellipses."""
    for query in range(count):
        ellipse = reach.ellipses[query]
        way = norm(clamped_into(mesh, triangle, ellipse.start) - ellipse.start)
        if way + norm(clamped_into(mesh, triangle, ellipse.goal) - ellipse.goal) < ellipse.length:
            return True
    return False


@kernel
def list_beyond_frontier(mesh: Mesh, cuts: Cuts, repair: Repair, count: int) -> None:
    """Begins a repair with about so many more triangles."""
    begin(repair)
    _prune_frontier(mesh, cuts, repair)
    done = place = 0
    while repair.count < count and (done < repair.count or place < repair.frontier_size):
        if done == repair.count:
            list_triangle(repair, repair.frontier[place])
            place += 1
            continue
        triangle, done = repair.listed[done], done + 1
        for edge in range(3 * triangle, 3 * triangle + 3):
            if mesh.twin[edge] != WALL and _is_unlisted(cuts, repair, triangle_of(mesh.twin[edge])):
                list_triangle(repair, triangle_of(mesh.twin[edge]))


@kernel
def list_all(mesh: Mesh, cuts: Cuts, repair: Repair) -> None:
    """Begins a repair with all that is not held."""
    begin(repair)
    for triangle in range(len(mesh.alive)):
        if mesh.alive[triangle] and not cuts.is_held[triangle]:
            list_triangle(repair, triangle)


@subkernel
def _is_unlisted(cuts: Cuts, repair: Repair, triangle: int) -> bool:
    return not cuts.is_held[triangle] and repair.listed_at[triangle] != repair.stamp


@subkernel
def _prune_frontier(mesh: Mesh, cuts: Cuts, repair: Repair) -> None:
    """Drops the triangles that have died or are now held from the frontier."""
    size, repair.frontier_size = repair.frontier_size, 0
    for place in range(size):
        triangle = repair.frontier[place]
        repair.is_in_frontier[triangle] = mesh.alive[triangle] and not cuts.is_held[triangle]
        if repair.is_in_frontier[triangle]:
            repair.frontier[repair.frontier_size] = triangle
            repair.frontier_size += 1
