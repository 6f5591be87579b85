"""A* over wavefronts."""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import greater, lesser, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.astar.heuristic import heuristic_at, is_cut_off, seeming_place
from navmesh.paths.dead_ends import close_dead_ends, is_dead_end, open_dead_ends
from navmesh.paths.weighted.fronts import Fronts, cost_from, newest_with, place_on, sample, trim
from navmesh.paths.weighted.sliding import Leg
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import pop, push
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records


@subkernel
def search(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Fronts, to_beat: float) -> bool:
    """Look for a way between the scratch's ends that costs less than `to_beat`. It ends at `memory.found`."""
    close_dead_ends(scratch)
    open_dead_ends(mesh, scratch, scratch.ends.goal_triangle)
    start = memory.fronts[0]
    start.origin, start.direction, start.triangle = scratch.ends.start, 1 + 0j, scratch.ends.start_triangle
    start.first = start.last = 0
    start.entry = start.connection = start.parent = start.key = start.older = NONE
    memory.points[0].at = memory.points[0].cost = 0.0
    memory.count = memory.point_count = 1
    memory.best, memory.found, memory.heap.size = to_beat, NONE, 0
    push(memory.heap, 0, heuristic_at(mesh, filter, scratch, start.triangle, start.origin))

    while memory.heap.size and memory.heap.priority[0] < memory.best and not memory.is_full:
        slack = memory.path_tolerance * memory.heap.priority[0] + filter.cheapest * mesh.touch
        index = pop(memory.heap)
        front = memory.fronts[index]
        newest = newest_with(memory, front.key) if index else index
        if newest == index or trim(memory, front, newest, index, 0.0, mesh.touch):
            _expand(mesh, filter, scratch, memory, index, slack)
    if memory.found == NONE or memory.is_full:
        return False
    _trace_back(mesh, filter, scratch, memory)
    return True


@subkernel
def next_leg(mesh: Mesh, scratch: Scratch, memory: Fronts, leg: Leg) -> bool:
    """Put the next walk of the way that was found in `leg`. False after the last."""
    if memory.unread == NONE:
        return False
    leg.size, leg.end, scratch.corridor.connection = 0, scratch.ends.goal, NONE
    while memory.unread != NONE:
        front = memory.fronts[memory.unread]
        if leg.size and front.connection != NONE:
            leg.end = front.crossing - mesh.connections[front.connection].offset
            scratch.corridor.connection = front.connection
            break
        leg.triangles[leg.size], leg.crossings[leg.size] = front.triangle, front.crossing
        leg.size += 1
        memory.unread = front.child
    # A goal on a border is reached from either side of it.
    while (
        memory.unread == NONE and leg.size > 1 and norm(leg.crossings[leg.size - 1] - leg.end) <= mesh.touch
    ):
        leg.size -= 1
    return True


@subkernel
def _trace_back(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Fronts) -> None:
    index, child, point = memory.found, NONE, scratch.ends.goal
    while index != NONE:
        front = memory.fronts[index]
        point = place_on(front, cost_from(memory, front, cost_of(mesh, filter, front.triangle), point, 0j)[2])
        front.crossing, front.child = point, child
        if front.connection != NONE:
            point -= mesh.connections[front.connection].offset
        index, child = front.parent, index
    memory.unread = 0


@hot_subkernel
def _expand(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Fronts, index: int, slack: float) -> None:
    scratch.pool.expanded += 1
    front = memory.fronts[index]
    triangle = front.triangle
    rate = cost_of(mesh, filter, triangle)
    if triangle == scratch.ends.goal_triangle:
        cost = cost_from(memory, front, rate, scratch.ends.goal, 0j)[0]
        if cost < memory.best:
            memory.best, memory.found = cost, index

    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = across(mesh, filter, edge, ANY_COST)
        if twin == WALL:
            continue
        there = triangle_of(twin)
        if edge == front.entry:
            # To go back pays only after a walk along the cheaper side of a border.
            if not (cost_of(mesh, filter, there) > rate and _is_steeper(memory, front, rate)):
                continue
        elif rate == filter.cheapest and is_dead_end(mesh, scratch, triangle, there):
            continue
        child = _draft(memory, index, there, twin, NONE)
        child.key = edge if edge < twin else twin
        _offer(mesh, filter, scratch, memory, child, mesh.xy[child.key], mesh.xy[next_edge(child.key)], slack)

    link = mesh.first_connection[triangle]
    while link != NONE:
        connection = mesh.connections[link]
        if connection_cost(filter, connection) + cost_of(mesh, filter, connection.landing) < math.inf:
            child = _draft(memory, index, connection.landing, NONE, link)
            child.key = len(mesh.twin) + link
            _offer(mesh, filter, scratch, memory, child, connection.first, connection.last, slack)
        link = connection.next


@hot_subkernel
def _draft(memory: Fronts, parent: int, triangle: int, entry: int, connection: int) -> Records:
    """The next free front. It is kept only if `_offer` finds that it beats its rivals somewhere."""
    front = memory.fronts[memory.count]
    front.parent, front.triangle, front.entry, front.connection = parent, triangle, entry, connection
    return front


@subkernel
def _offer(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: Fronts,
    front: Records,
    first: complex,
    last: complex,
    slack: float,
) -> None:
    """Carry the parent's costs to the segment from `first` to `last`, and queue what no rival beats."""
    source, length = memory.fronts[front.parent], norm(last - first)
    front.origin, front.direction = first, scaled(last - first, 1 / length) if length > 0 else 1 + 0j
    rate = cost_of(mesh, filter, source.triangle)
    if memory.count + 1 >= len(memory.fronts) or not sample(memory, source, rate, front, length, slack):
        memory.is_full = True
        return
    if front.connection != NONE:
        connection = mesh.connections[front.connection]
        front.origin += connection.offset
        for point in range(front.first, front.last + 1):
            memory.points[point].cost += connection_cost(filter, connection)
    front.older = newest_with(memory, front.key)
    if front.older != NONE and not trim(memory, front, front.older, NONE, slack, mesh.touch):
        return
    total = _total_through(mesh, filter, scratch, memory, front, length)
    if total < memory.best:
        memory.newest[front.key] = memory.count
        push(memory.heap, memory.count, total)
        memory.count, memory.point_count = memory.count + 1, front.last + 1


@hot_subkernel
def _total_through(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: Fronts, front: Records, length: float
) -> float:
    """A bound on the cost of a whole path through the front."""
    if front.entry == NONE:
        middle = place_on(front, length / 2)
        rest = heuristic_at(mesh, filter, scratch, front.triangle, middle) - filter.cheapest * length / 2
        return cost_from(memory, front, 0.0, middle, 0j)[0] + greater(rest, 0.0)
    best, heuristic = math.inf, scratch.heuristic
    for index in range(heuristic.target_count):
        target = heuristic.targets[index]
        if is_cut_off(mesh, scratch, front.triangle, target):
            continue
        point = seeming_place(mesh, scratch, front.key, target) if heuristic.use_landmarks else target.xy
        total = cost_from(memory, front, memory.weight * filter.cheapest, point, 0j)[0]
        best = lesser(total + memory.weight * target.rest, best)
    return best


@hot_subkernel
def _is_steeper(memory: Fronts, front: Records, rate: float) -> bool:
    """Whether the front's cost rises faster anywhere than a walk along it at `rate`."""
    return memory.points[front.first].slope < -rate or memory.points[front.last - 1].slope > rate
