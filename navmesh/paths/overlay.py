"""A* from exit to exit of the clusters: the quick search over unequal costs.

It finds the cheapest way in their graph exactly, and no two ways there cost quite the same. So true lower bounds speed
it up, and never change its answer.
"""

import math
import weakref

import numpy as np

from navmesh.geometry.halfedges import NONE, triangle_of
from navmesh.geometry.plane import greater, lesser, norm
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.kernels.vectors import LANES
from navmesh.mesh.mesh import Mesh
from navmesh.paths.clusters import (
    UNREACHED,
    Clusters,
    cluster_at,
    cluster_beyond,
    holds,
    point_on,
    row_at,
    steps_to,
)
from navmesh.paths.heuristic import (
    Heuristic,
    allowing_shortcuts,
    bound_for_rows,
    bound_from,
    look_round_goal,
    place,
    rule_out_links,
    tie_breaker,
)
from navmesh.paths.refraction import Leg
from navmesh.paths.walking import segment_cost
from navmesh.query.filters import ANY_COST, Filter, connection_cost, cost_of
from navmesh.query.heap import POPPED, Heap, lift, pop, push
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints, Records

_COSTS_KEPT = 4  # sets of clusters, for each mesh
_STEPS_AN_EXIT = 6  # as work, beside a step from one triangle to the next
_LIKELY = 1.12  # times its bound, that most ways cost less than
_DETOUR = 1.2  # a way in the graph may cost this many times what it does once straightened


class Overlay(Bundle):
    """One thread's memory for the search over clusters."""

    clusters: Clusters = part(Clusters)
    heuristic: Heuristic = part(Heuristic)
    heap: Heap = part(Heap)
    stamp: int = scalar(int)
    paid: Floats = column(np.float64)  # by exit: the cost of the best way there so far
    parent: Ints = column(np.int32)  # and the exit before it on that way
    costs: Floats = column(np.float64)  # by lane: from the place at hand
    goal_costs: Floats = column(np.float64)  # and from the goal

    best: float = scalar(float)
    last: int = scalar(int)  # the last exit that the best way takes
    # The exit of the goal's cluster that it then passes, or NONE if it runs straight.
    meeting: int = scalar(int)
    way: Ints = column(np.int32)  # the exits that are still to be read, last first
    way_size: int = scalar(int)
    is_full: bool = scalar(bool)

    def __init__(self) -> None:
        super().__init__()
        self._kept: weakref.WeakKeyDictionary[Mesh, dict[bytes, Clusters]] = weakref.WeakKeyDictionary()

    def follow(self, mesh: Mesh, filter: Filter) -> None:
        """Switches to the clusters of this mesh and these costs.

        Their memory is claimed by the first search to need it.
        """
        kept, key = self._kept.setdefault(mesh, {}), filter.cost.tobytes() + np.float64(mesh.touch).tobytes()
        self.clusters = kept[key] = kept.pop(key) if key in kept else Clusters(filter=filter)
        if len(kept) > _COSTS_KEPT:
            del kept[next(iter(kept))]

    def grow(self, mesh: Mesh) -> None:
        """Makes room for more clusters, and for searches over them."""
        self.clusters.fit(mesh)
        self.at_least(len(self.clusters.exits) + LANES, "paid", "parent", "costs", "goal_costs", "way")
        self.heap.at_least(len(self.clusters.exits), "priority", "item", "place")
        self.is_full = False


@subkernel
def find_way(mesh: Mesh, filter: Filter, scratch: Scratch, overlay: Overlay) -> bool:
    """Finds a way between the scratch's ends, to be read with `next_leg`. The heuristic must be aimed.

    Returns False if it finds none. There may still be one: it does not look within one cluster, or over the dearest
    ground.
    """
    ends, clusters, heap, heuristic = scratch.ends, overlay.clusters, overlay.heap, overlay.heuristic
    if cost_of(mesh, filter, ends.start_triangle) + cost_of(mesh, filter, ends.goal_triangle) == math.inf:
        return False
    if len(clusters.cluster_of) < len(mesh.alive):
        overlay.is_full = True
        return False
    home = cluster_at(mesh, filter, clusters, ends.start_triangle)
    target = cluster_at(mesh, filter, clusters, ends.goal_triangle)
    overlay.is_full = clusters.is_full
    if home == target or overlay.is_full:
        return False
    if len(heuristic.landmarks.distances):
        look_round_goal(mesh, heuristic, ends.goal_triangle)
    limit = ends.max_cost * _DETOUR
    _costs_from(
        mesh, filter, clusters, clusters.clusters[target], ends.goal_triangle, ends.goal, overlay.goal_costs
    )
    # New links weaken the bounds, but a way that is not far round can take few of them. So look for that first.
    heuristic.saving = 0.0
    likely = _LIKELY * filter.cheapest * bound_from(mesh, heuristic, ends.start_triangle, ends.start, 0.0)
    for cutoff in (lesser(likely, limit) if heuristic.links.saving > 0 else limit, limit):
        rule_out_links(mesh, heuristic, scratch, cutoff / filter.cheapest)
        overlay.stamp += 1
        overlay.best, overlay.last, heap.size = cutoff, NONE, 0
        _costs_from(
            mesh, filter, clusters, clusters.clusters[home], ends.start_triangle, ends.start, overlay.costs
        )
        _offer_exits(mesh, filter, overlay, clusters.clusters[home], 0.0, NONE)
        while heap.size and heap.priority[0] < overlay.best and not overlay.is_full:
            _expand(mesh, filter, scratch, overlay, pop(heap), target)
        if overlay.last != NONE or cutoff == limit:
            break
    index, overlay.way_size = overlay.last, 0
    while index != NONE:
        overlay.way[overlay.way_size], index = index, overlay.parent[index]
        overlay.way_size += 1
    scratch.corridor.connection = NONE
    return overlay.last != NONE and not overlay.is_full


@hot_subkernel
def _expand(mesh: Mesh, filter: Filter, scratch: Scratch, overlay: Overlay, index: int, target: int) -> None:
    """Leaves a cluster by an exit, and offers the exits of the cluster beyond."""
    clusters, ends, costs = overlay.clusters, scratch.ends, overlay.costs
    ends.expanded += 1
    overlay.heuristic.work += _STEPS_AN_EXIT
    exit = clusters.exits[index]
    if _is_turning_back(overlay, exit, overlay.paid[index]):
        return
    if exit.edge == NONE:
        connection = mesh.connections[exit.place]
        triangle, point, toll = (
            connection.landing + 0,
            exit.point + connection.offset,
            connection_cost(filter, connection),
        )
        number = cluster_at(mesh, filter, clusters, triangle)
    else:
        triangle, point, toll, number = NONE, exit.point, 0.0, cluster_beyond(mesh, filter, clusters, exit)
    paid = overlay.paid[index] + toll + _tie_breaker(mesh, filter, exit)
    if number == NONE:
        overlay.is_full = True
        return
    cluster = clusters.clusters[number]
    if exit.edge == NONE:
        _costs_from(mesh, filter, clusters, cluster, triangle, point, costs)
    else:
        row, unit = exit.row + 0, cluster.unit
        for group in range(cluster.stride):
            for lane in range(LANES):
                steps = clusters.table[row + group, lane]
                costs[LANES * group + lane] = steps * unit if steps < UNREACHED else math.inf
    _offer_exits(mesh, filter, overlay, cluster, paid, index)
    if number != target:
        return
    for lane in range(cluster.exit_count):
        total = paid + costs[lane] + overlay.goal_costs[lane]
        if total < overlay.best:
            total += _tie_breaker(mesh, filter, clusters.exits[cluster.first_exit + lane])
        if total < overlay.best:
            overlay.best, overlay.last, overlay.meeting = total, index, cluster.first_exit + lane
    if exit.edge == NONE and can_see(
        mesh, filter, scratch, triangle, point, ends.goal_triangle, ends.goal, ANY_COST
    ):
        total = paid + segment_cost(mesh, filter, scratch, triangle, point, ends.goal)
        if total < overlay.best:
            overlay.best, overlay.last, overlay.meeting = total, index, NONE


@hot_subkernel
def _tie_breaker(mesh: Mesh, filter: Filter, exit: Records) -> float:
    """Returns the tie-breaking cost of an exit.

    The parts of a wide link share their ends, so a link's span counts too.
    """
    place = exit.point
    if exit.edge == NONE:
        place += mesh.connections[exit.place].first + 2 * mesh.connections[exit.place].last
    return filter.cheapest * tie_breaker(mesh, place)


@hot_subkernel
def _is_turning_back(overlay: Overlay, exit: Records, cost: float) -> bool:
    """Returns whether the search has reached an exit's point as cheaply from its other side."""
    return (
        exit.opposite != NONE
        and overlay.clusters.clusters[exit.beyond].searched == overlay.stamp
        and overlay.paid[exit.opposite] < cost
    )


@hot_subkernel
def _offer_exits(
    mesh: Mesh, filter: Filter, overlay: Overlay, cluster: Records, paid: float, parent: int
) -> None:
    """Queues each of a cluster's exits to which `overlay.costs` give a better way."""
    clusters, heap, heuristic = overlay.clusters, overlay.heap, overlay.heuristic
    if cluster.searched != overlay.stamp:
        _enter(mesh, overlay, cluster)
    first, costs, known, unit = cluster.first_exit + 0, overlay.costs, overlay.paid, 1 / filter.cheapest
    for index in range(first, first + cluster.exit_count):
        cost = paid + costs[index - first]
        if cost < known[index]:
            known[index], overlay.parent[index], length = cost, parent, cost * unit
            if _is_turning_back(overlay, clusters.exits[index], cost):
                continue
            straight = allowing_shortcuts(
                heuristic, length + norm(heuristic.goal - clusters.exits[index].point), length
            )
            total = filter.cheapest * greater(
                length + bound_for_rows(heuristic, clusters.bounds, 2 * index), straight
            )
            if heap.place[index] != POPPED:
                lift(heap, heap.place[index], index, total)
            elif total < overlay.best:
                push(heap, index, total)


@subkernel
def _enter(mesh: Mesh, overlay: Overlay, cluster: Records) -> None:
    """Resets a cluster's exits when the search at hand first comes to it."""
    clusters, landmarks = overlay.clusters, overlay.heuristic.landmarks
    for index in range(cluster.first_exit, cluster.first_exit + cluster.exit_count):
        overlay.paid[index], overlay.heap.place[index] = math.inf, POPPED
        if cluster.placed_for != landmarks.number and len(landmarks.distances):
            exit = clusters.exits[index]
            place(mesh, landmarks, clusters.bounds, 2 * index, exit.triangle, exit.point)
    cluster.searched, cluster.placed_for = overlay.stamp, landmarks.number


@subkernel
def _costs_from(
    mesh: Mesh,
    filter: Filter,
    clusters: Clusters,
    cluster: Records,
    triangle: int,
    point: complex,
    costs: Floats,
) -> None:
    """Writes the costs from a point in one of the cluster's triangles to each of its exits."""
    rate = cost_of(mesh, filter, triangle)
    for lane in range(cluster.exit_count):
        exit = clusters.exits[cluster.first_exit + lane]
        costs[lane] = rate * norm(exit.point - point) if exit.triangle == triangle else math.inf
    for edge in range(3 * triangle, 3 * triangle + 3):
        for which in range(3 if clusters.row_of[edge] != 0 else 0):
            row, walk = (
                row_at(clusters, cluster, edge, which),
                rate * norm(point_on(mesh, edge, which) - point),
            )
            for lane in range(cluster.exit_count):
                steps = steps_to(clusters, row, lane)
                costs[lane] = lesser(
                    walk + steps * cluster.unit if steps < UNREACHED else math.inf, costs[lane]
                )


@subkernel
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch, overlay: Overlay, leg: Leg) -> bool:
    """Puts the next walk of the way that was found in `leg`.

    Returns False after the last, or if it has no room there.
    """
    ends, corridor, exits = scratch.ends, scratch.corridor, overlay.clusters.exits
    if overlay.way_size == NONE:
        return False
    leg.size, leg.triangles[0], leg.crossings[0] = 1, ends.start_triangle, ends.start
    if corridor.connection != NONE:
        connection = mesh.connections[corridor.connection]
        leg.triangles[0], leg.crossings[0] = connection.landing, leg.end + connection.offset
    leg.end, corridor.connection = ends.goal, NONE
    while overlay.way_size and not overlay.is_full:
        overlay.way_size -= 1
        exit = exits[overlay.way[overlay.way_size]]
        _descend(mesh, filter, overlay, leg, overlay.way[overlay.way_size])
        if exit.edge == NONE:
            leg.end, corridor.connection = exit.point, exit.place
            return not overlay.is_full
        _extend(leg, triangle_of(mesh.twin[exit.edge]), exit.point)
    overlay.way_size = NONE
    if overlay.meeting == NONE:
        can_see(
            mesh, filter, scratch, leg.triangles[0], leg.crossings[0], ends.goal_triangle, ends.goal, ANY_COST
        )
        overlay.is_full = scratch.trail.size >= len(leg.triangles)
        for step in range(1, 0 if overlay.is_full else scratch.trail.size):
            _extend(leg, scratch.trail.triangles[step], (leg.crossings[0] + ends.goal) / 2)
    elif not overlay.is_full:
        _descend(mesh, filter, overlay, leg, overlay.meeting)
        joint = leg.size
        _extend(leg, ends.goal_triangle, ends.goal)
        _descend(mesh, filter, overlay, leg, overlay.meeting)
        _turn_round(leg, joint)
    return not overlay.is_full


@subkernel
def _descend(mesh: Mesh, filter: Filter, overlay: Overlay, leg: Leg, index: int) -> None:
    """Extends the leg down a cluster's table, as far as the triangle of one of its exits."""
    clusters, exit = overlay.clusters, overlay.clusters.exits[index]
    cluster = clusters.clusters[clusters.cluster_of[exit.triangle]]
    lane, above = index - cluster.first_exit, UNREACHED
    triangle, point, entry = leg.triangles[leg.size - 1], leg.crossings[leg.size - 1], NONE
    while triangle != exit.triangle:
        if leg.size + 4 > len(leg.triangles):
            overlay.is_full = True
            return
        rate, least = cost_of(mesh, filter, triangle) / cluster.unit, math.inf
        best_edge, best_point, best_steps = NONE, point, above
        for edge in range(3 * triangle, 3 * triangle + 3):
            if edge == entry or clusters.row_of[edge] == 0:
                continue
            for which in range(3):
                steps, crossing = (
                    steps_to(clusters, row_at(clusters, cluster, edge, which), lane),
                    point_on(mesh, edge, which),
                )
                total = steps + rate * norm(crossing - point) if steps < above else math.inf
                is_best = total < least
                least, best_edge = (total, edge) if is_best else (least, best_edge)
                best_point, best_steps = (crossing, steps) if is_best else (best_point, best_steps)
        if best_edge == NONE:  # the way only touched this edge, and goes on from the side that it came from
            entry = mesh.twin[entry]
            triangle = triangle_of(entry)
            leg.size -= 1
            continue
        point, above, entry = best_point, best_steps, best_edge
        if holds(clusters, cluster, triangle_of(mesh.twin[best_edge])):
            entry = mesh.twin[best_edge]
            triangle = triangle_of(entry)
            _extend(leg, triangle, point)


@hot_subkernel
def _extend(leg: Leg, triangle: int, crossing: complex) -> None:
    """Adds a triangle to a leg, with the point where it is entered."""
    leg.triangles[leg.size], leg.crossings[leg.size] = triangle, crossing
    leg.size += 1


@subkernel
def _turn_round(leg: Leg, joint: int) -> None:
    """Reverses the steps from `joint` on, which lead from the goal to the triangle before `joint`."""
    leg.size -= 1
    for step in range(joint, leg.size):
        leg.crossings[step] = leg.crossings[step + 1]
    for step in range(joint, (joint + leg.size) // 2):
        other = joint + leg.size - 1 - step
        leg.triangles[step], leg.triangles[other] = leg.triangles[other], leg.triangles[step]
        leg.crossings[step], leg.crossings[other] = leg.crossings[other], leg.crossings[step]
