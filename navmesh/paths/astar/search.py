"""A* over triangles.

Tuned, it keeps nodes only where there is a choice: it runs straight on through corridors, and never
enters a dead end that does not hold the goal. With `midpoints` it is the textbook search instead, with a
node in the middle of every polygon edge, which is our model of Unity's.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, lerp, shortest_way_via
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import is_base
from navmesh.paths.astar.heuristic import admit_targets, heuristic_at, heuristic_through, heuristic_weight
from navmesh.paths.cone import cone_of, cost_to, keep_cone, open_cone, through_portal
from navmesh.paths.dead_ends import close_dead_ends, is_dead_end, open_dead_ends
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import POPPED, lift, pop, push
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

# Keys: the start, the goal, then one for each connection, then one for each half-edge.
_START, _GOAL, _FIRST_CONNECTION = 0, 1, 2
_FIRST_RUN = 8  # triangles to follow from a fork before asking the heuristic whether to go on
_CLOSE_ENOUGH = 0.96  # a link that promises no less than this share of the cost earns no second search


@subkernel
def search(mesh: Mesh, filter: Filter, scratch: Scratch, midpoints: bool) -> bool:
    """Find a way between the scratch's ends, to be read with `next_leg`. False if there is none.

    `choose_targets` must come first.
    """
    _begin(mesh, scratch)
    while True:
        index = _best_first(mesh, filter, scratch, midpoints, math.inf)
        limit = math.inf if index == NONE else scratch.pool.nodes[index].cost * _CLOSE_ENOUGH
        if not admit_targets(mesh, filter, scratch, limit):
            return _trace_back(scratch, index)


@subkernel
def search_within(mesh: Mesh, filter: Filter, scratch: Scratch, limit: float) -> bool:
    """As `search`, but it gives up once every way looks dearer than `limit`. A way found may still cost more."""
    _begin(mesh, scratch)
    return _trace_back(scratch, _best_first(mesh, filter, scratch, False, limit * heuristic_weight(mesh)))


@subkernel
def _begin(mesh: Mesh, scratch: Scratch) -> None:
    scratch.corridor.end, scratch.corridor.connection = scratch.ends.start, NONE
    close_dead_ends(scratch)
    open_dead_ends(mesh, scratch, scratch.ends.goal_triangle)


@subkernel
def _trace_back(scratch: Scratch, index: int) -> bool:
    scratch.visited.stack_size = 0
    while index > 0:
        scratch.visited.stack[scratch.visited.stack_size] = index
        scratch.visited.stack_size += 1
        index = scratch.pool.nodes[index].parent
    return scratch.visited.stack_size > 0


@subkernel
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch) -> bool:
    """Put the next walk of the way that was found in the scratch's corridor. False after the last."""
    if scratch.visited.stack_size == 0:
        return False
    scratch.corridor.start, scratch.corridor.triangles[0], size = (
        scratch.corridor.end,
        scratch.ends.start_triangle,
        1,
    )
    if scratch.corridor.connection != NONE:
        scratch.corridor.start += mesh.connections[scratch.corridor.connection].offset
        scratch.corridor.triangles[0] = mesh.connections[scratch.corridor.connection].landing
    scratch.corridor.end, scratch.corridor.connection = scratch.ends.goal, NONE
    while scratch.visited.stack_size > 0 and scratch.corridor.connection == NONE:
        scratch.visited.stack_size -= 1
        node = scratch.pool.nodes[scratch.visited.stack[scratch.visited.stack_size]]
        if node.entry != NONE:
            entry = mesh.twin[node.via]
            while True:
                scratch.corridor.triangles[size] = triangle_of(entry)
                size += 1
                if entry == node.entry:
                    break
                entry = mesh.twin[_way_on(mesh, filter, scratch, entry)[0]]
        elif node.key != _GOAL:
            scratch.corridor.connection = node.via
            scratch.corridor.end = _link_entry(
                scratch, scratch.pool.nodes[node.parent], mesh.connections[node.via]
            )
    scratch.corridor.size = size
    return True


@subkernel
def _best_first(mesh: Mesh, filter: Filter, scratch: Scratch, midpoints: bool, limit: float) -> int:
    """The goal's node, or NONE."""
    scratch.pool.count = scratch.heap.size = 0
    open_cone(_draft(scratch, NONE, scratch.ends.start_triangle, NONE), scratch.ends.start, 0.0)
    _offer(scratch, _START, 0.0)
    while scratch.heap.size and not scratch.heap.priority[0] > limit:
        index = pop(scratch.heap)
        node = scratch.pool.nodes[index]
        if node.key == _GOAL:
            return index
        scratch.pool.expanded += 1
        triangle = node.triangle
        rate = cost_of(mesh, filter, triangle)
        if triangle == scratch.ends.goal_triangle:
            cost = cost_to(node, scratch.ends.goal, rate)
            open_cone(_draft(scratch, index, triangle, NONE), scratch.ends.goal, cost)
            _offer(scratch, _GOAL, cost)
        if mesh.first_connection[triangle] != NONE:
            _take_links(mesh, filter, scratch, index)
        exits = 0  # a bit for each edge
        for side in range(3):
            edge = 3 * triangle + side
            is_open = (
                across(mesh, filter, edge, ANY_COST) != WALL
                if midpoints
                else _is_worth_taking(mesh, filter, scratch, triangle, edge)
            )
            exits |= (is_open & (edge != node.entry)) << side
        longest = _FIRST_RUN if exits & (exits - 1) else len(mesh.twin)
        while exits:
            edge, exits = 3 * triangle + ((exits & -exits) >> 1), exits & (exits - 1)
            if midpoints:
                _step_to_midpoint(mesh, filter, scratch, index, edge)
            else:
                _run_to_next_fork(mesh, filter, scratch, index, edge, longest)
    return NONE


@hot_subkernel
def _run_to_next_fork(
    mesh: Mesh, filter: Filter, scratch: Scratch, index: int, via: int, longest: int
) -> None:
    """Leave a node by the half-edge `via`, and offer a new one at the next choice or after `longest` triangles."""
    node, goal, has_links = scratch.pool.nodes[index], scratch.ends.goal_triangle, len(mesh.connections) > 0
    cone, edge, origin = cone_of(node), via, node.triangle
    while True:
        entry = mesh.twin[edge]
        triangle = triangle_of(entry)
        cone = through_portal(cone, mesh.xy[entry], mesh.xy[edge], filter.cheapest)
        if (triangle == goal) | (triangle == origin) or (
            has_links and mesh.first_connection[triangle] != NONE
        ):
            break
        edge, exits = _way_on(mesh, filter, scratch, entry)
        longest -= 1
        if (exits != 1) | (longest == 0):
            if exits == 0:
                return
            break
    key = _FIRST_CONNECTION + len(mesh.connections) + entry
    if _holder(scratch, key) != NONE and scratch.heap.place[scratch.pool.by_key[key]] == POPPED:
        return
    child = _draft(scratch, index, triangle, via)
    child.entry = entry
    keep_cone(child, cone)
    _offer(scratch, key, heuristic_through(mesh, filter, scratch, cone, entry))


@subkernel
def _step_to_midpoint(mesh: Mesh, filter: Filter, scratch: Scratch, index: int, edge: int) -> None:
    node, entry = scratch.pool.nodes[index], mesh.twin[edge]
    here, there = node.triangle, triangle_of(entry)
    point = node.root
    if not (is_base(mesh, here) and is_base(mesh, there)) or mesh.polygon[here] != mesh.polygon[there]:
        point = lerp(mesh.xy[edge], mesh.xy[entry], 0.5)
    child = _draft(scratch, index, there, edge)
    child.entry = entry
    open_cone(child, point, cost_to(node, point, cost_of(mesh, filter, here)))
    total = child.cost + heuristic_at(mesh, filter, scratch, there, point)
    _offer(scratch, _FIRST_CONNECTION + len(mesh.connections) + entry, total)


@subkernel
def _take_links(mesh: Mesh, filter: Filter, scratch: Scratch, index: int) -> None:
    node = scratch.pool.nodes[index]
    link = mesh.first_connection[node.triangle]
    while link != NONE:
        connection = mesh.connections[link]
        if connection_cost(filter, connection) + cost_of(mesh, filter, connection.landing) < math.inf:
            point = _link_entry(scratch, node, connection)
            cost = cost_to(node, point, cost_of(mesh, filter, node.triangle)) + connection_cost(
                filter, connection
            )
            open_cone(_draft(scratch, index, connection.landing, link), point + connection.offset, cost)
            rest = heuristic_at(mesh, filter, scratch, connection.landing, point + connection.offset)
            _offer(scratch, _FIRST_CONNECTION + link, cost + rest)
        link = connection.next


@subkernel
def _link_entry(scratch: Scratch, node: Records, connection: Records) -> complex:
    """Where to enter a wide link, for the straightest way from the node's root to the goal."""
    fraction = shortest_way_via(
        connection.first, connection.last, node.root, scratch.ends.goal - connection.offset
    )
    return lerp(connection.first, connection.last, clamp(fraction, 0.0, 1.0))


@hot_subkernel
def _is_worth_taking(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, edge: int) -> bool:
    """It has no branch, since which edges are walls is as good as random."""
    twin = mesh.twin[edge]
    there = triangle_of(max(twin, 0))
    is_open = (twin != WALL) & (not is_dead_end(mesh, scratch, triangle, there))
    return is_open & (cost_of(mesh, filter, there) < math.inf) if filter.is_masked else is_open


@hot_subkernel
def _way_on(mesh: Mesh, filter: Filter, scratch: Scratch, entry: int) -> tuple[int, int]:
    """A way on from a triangle entered by `entry`, and how many there are."""
    triangle, right, left = triangle_of(entry), next_edge(entry), previous_edge(entry)
    goes_right = _is_worth_taking(mesh, filter, scratch, triangle, right)
    goes_left = _is_worth_taking(mesh, filter, scratch, triangle, left)
    return right if goes_right else left, int(goes_right) + int(goes_left)


@hot_subkernel
def _draft(scratch: Scratch, parent: int, triangle: int, via: int) -> Records:
    """The next free node. It is kept only if `_offer` finds that it beats its rival."""
    node = scratch.pool.nodes[scratch.pool.count]
    node.parent, node.triangle, node.via, node.entry = parent, triangle, via, NONE
    return node


@hot_subkernel
def _holder(scratch: Scratch, key: int) -> int:
    """The node that has this key, or NONE. The table is never cleared, so what it says is checked."""
    index = scratch.pool.by_key[key]
    return index if index < scratch.pool.count and scratch.pool.nodes[index].key == key else NONE


@subkernel
def _offer(scratch: Scratch, key: int, total: float) -> None:
    index, rival = scratch.pool.count, _holder(scratch, key)
    scratch.pool.nodes[index].key = key
    if rival == NONE:
        scratch.pool.by_key[key] = index
        scratch.pool.count += 1
        push(scratch.heap, index, total)
    elif scratch.heap.place[rival] != POPPED and total < scratch.heap.priority[scratch.heap.place[rival]]:
        scratch.pool.nodes[rival] = scratch.pool.nodes[index]
        lift(scratch.heap, scratch.heap.place[rival], rival, total)
