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
from navmesh.query.filter import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import POPPED, lift, pop, push
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.search.astar.heuristic import admit_targets, choose_targets, heuristic_at, heuristic_through
from navmesh.search.cone import cost_to, open_cone, pass_portal
from navmesh.support.arrays import Records

# Keys: the start, the goal, then one for each connection, then one for each half-edge.
_START, _GOAL, _FIRST_CONNECTION = 0, 1, 2
_FORK = -2
_IN_SIGHT = -1
_CLOSE_ENOUGH = 0.96  # a link that promises no less than this share of the cost earns no second search


@subkernel
def search(mesh: Mesh, filter: Filter, scratch: Scratch, midpoints: bool) -> bool:
    """Find a way between the scratch's ends, to be read with `next_leg`. False if there is none."""
    choose_targets(mesh, filter, scratch, not midpoints)
    start, goal = scratch.start_triangle, scratch.goal_triangle
    scratch.leg_end, scratch.leg_connection = scratch.start, NONE
    if (
        not midpoints
        and scratch.candidate_count == 1
        and cost_of(mesh, filter, start) == filter.cheapest == cost_of(mesh, filter, goal)
        and can_see(mesh, filter, scratch, start, scratch.start, goal, scratch.goal, filter.cheapest)
    ):
        scratch.stack[0], scratch.stack_size = _IN_SIGHT, 1
        return True

    scratch.stamp += 1
    while goal != NONE:
        scratch.leads_to_goal[goal] = scratch.stamp
        goal = mesh.outlet[goal]
    while True:
        index = _best_first(mesh, filter, scratch, midpoints)
        if not admit_targets(
            scratch, math.inf if index == NONE else scratch.nodes[index].cost * _CLOSE_ENOUGH
        ):
            break
    scratch.stack_size = 0
    while index > 0:
        scratch.stack[scratch.stack_size] = index
        scratch.stack_size += 1
        index = scratch.nodes[index].parent
    return scratch.stack_size > 0


@subkernel
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch) -> bool:
    """Put the next walk of the way that was found in the scratch's lane. False after the last."""
    if scratch.stack_size == 0:
        return False
    scratch.leg_start, scratch.lane[0], size = scratch.leg_end, scratch.start_triangle, 1
    if scratch.leg_connection != NONE:
        scratch.leg_start += mesh.connections[scratch.leg_connection].offset
        scratch.lane[0] = mesh.connections[scratch.leg_connection].landing
    scratch.leg_end, scratch.leg_connection = scratch.goal, NONE
    while scratch.stack_size > 0 and scratch.leg_connection == NONE:
        scratch.stack_size -= 1
        if scratch.stack[scratch.stack_size] == _IN_SIGHT:
            size = scratch.trail_size
            for step in range(size):
                scratch.lane[step] = scratch.trail[step]
            break
        node = scratch.nodes[scratch.stack[scratch.stack_size]]
        if node.entry != NONE:
            entry = mesh.twin[node.via]
            while True:
                scratch.lane[size] = triangle_of(entry)
                size += 1
                if entry == node.entry:
                    break
                entry = mesh.twin[_only_exit(mesh, filter, scratch, entry)]
        elif node.key != _GOAL:
            scratch.leg_connection = node.via
            scratch.leg_end = _link_entry(scratch, scratch.nodes[node.parent], mesh.connections[node.via])
    scratch.lane_size = size
    return True


@subkernel
def _best_first(mesh: Mesh, filter: Filter, scratch: Scratch, midpoints: bool) -> int:
    """The goal's node, or NONE."""
    scratch.node_count = scratch.heap_size = 0
    open_cone(_draft(scratch, NONE, scratch.start_triangle, NONE), scratch.start, 0.0)
    _offer(scratch, _START, 0.0)
    while scratch.heap_size:
        index = pop(scratch)
        node = scratch.nodes[index]
        if node.key == _GOAL:
            return index
        scratch.expanded += 1
        triangle = node.triangle
        rate = cost_of(mesh, filter, triangle)
        if triangle == scratch.goal_triangle:
            cost = cost_to(node, scratch.goal, rate)
            open_cone(_draft(scratch, index, triangle, NONE), scratch.goal, cost)
            _offer(scratch, _GOAL, cost)
        if mesh.first_connection[triangle] != NONE:
            _take_links(mesh, filter, scratch, index)
        for edge in range(3 * triangle, 3 * triangle + 3):
            if edge == node.entry:
                continue
            if midpoints:
                if across(mesh, filter, edge, ANY_COST) != WALL:
                    _step_to_midpoint(mesh, filter, scratch, index, edge)
            elif _is_worth_taking(mesh, filter, scratch, edge):
                _run_to_next_fork(mesh, filter, scratch, index, edge)
    return NONE


@hot_subkernel
def _run_to_next_fork(mesh: Mesh, filter: Filter, scratch: Scratch, index: int, edge: int) -> None:
    node = scratch.nodes[index]
    rate = cost_of(mesh, filter, node.triangle)
    child = _draft(scratch, index, NONE, edge)
    child.root, child.left, child.right, child.cost = node.root, node.left, node.right, node.cost
    while edge != _FORK:
        if edge == NONE:
            return
        entry = mesh.twin[edge]
        triangle = triangle_of(entry)
        pass_portal(child, mesh.xy[entry], mesh.xy[edge], rate)
        if (
            triangle == scratch.goal_triangle
            or triangle == node.triangle
            or mesh.first_connection[triangle] != NONE
            or cost_of(mesh, filter, triangle) != rate
        ):
            break
        edge = _only_exit(mesh, filter, scratch, entry)
    key = _FIRST_CONNECTION + len(mesh.connections) + entry
    if _holder(scratch, key) != NONE and scratch.heap_place[scratch.node_of_key[key]] == POPPED:
        return
    child.triangle, child.entry = triangle, entry
    total, border = heuristic_through(mesh, filter, scratch, child, rate)
    if cost_of(mesh, filter, triangle) != rate:
        open_cone(child, border, cost_to(child, border, rate))
    _offer(scratch, key, total)


@subkernel
def _step_to_midpoint(mesh: Mesh, filter: Filter, scratch: Scratch, index: int, edge: int) -> None:
    node, entry = scratch.nodes[index], mesh.twin[edge]
    here, there = node.triangle, triangle_of(entry)
    point = node.root
    if here >= mesh.base_count or there >= mesh.base_count or mesh.polygon[here] != mesh.polygon[there]:
        point = lerp(mesh.xy[edge], mesh.xy[entry], 0.5)
    child = _draft(scratch, index, there, edge)
    child.entry = entry
    open_cone(child, point, cost_to(node, point, cost_of(mesh, filter, here)))
    total = child.cost + heuristic_at(mesh, filter, scratch, there, point)
    _offer(scratch, _FIRST_CONNECTION + len(mesh.connections) + entry, total)


@subkernel
def _take_links(mesh: Mesh, filter: Filter, scratch: Scratch, index: int) -> None:
    node = scratch.nodes[index]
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
        connection.first, connection.last, node.root, scratch.goal - connection.offset
    )
    return lerp(connection.first, connection.last, clamp(fraction, 0.0, 1.0))


@hot_subkernel
def _is_worth_taking(mesh: Mesh, filter: Filter, scratch: Scratch, edge: int) -> bool:
    twin = across(mesh, filter, edge, ANY_COST)
    if twin == WALL:
        return False
    there = triangle_of(twin)
    return (
        mesh.outlet[there] != triangle_of(edge)
        or scratch.leads_to_goal[there] == scratch.stamp
        or mesh.pins[there] > 0
    )


@hot_subkernel
def _only_exit(mesh: Mesh, filter: Filter, scratch: Scratch, entry: int) -> int:
    """The one way on from a triangle entered by `entry`; NONE if there is none, or _FORK if there are two."""
    right, left = next_edge(entry), previous_edge(entry)
    if _is_worth_taking(mesh, filter, scratch, right):
        return _FORK if _is_worth_taking(mesh, filter, scratch, left) else right
    return left if _is_worth_taking(mesh, filter, scratch, left) else NONE


@hot_subkernel
def _draft(scratch: Scratch, parent: int, triangle: int, via: int) -> Records:
    """The next free node. It is kept only if `_offer` finds that it beats its rival."""
    node = scratch.nodes[scratch.node_count]
    node.parent, node.triangle, node.via, node.entry = parent, triangle, via, NONE
    return node


@hot_subkernel
def _holder(scratch: Scratch, key: int) -> int:
    """The node that has this key, or NONE. The table is never cleared, so what it says is checked."""
    index = scratch.node_of_key[key]
    return index if index < scratch.node_count and scratch.nodes[index].key == key else NONE


@subkernel
def _offer(scratch: Scratch, key: int, total: float) -> None:
    index, rival = scratch.node_count, _holder(scratch, key)
    scratch.nodes[index].key = key
    if rival == NONE:
        scratch.node_of_key[key] = index
        scratch.node_count += 1
        push(scratch, index, total)
    elif scratch.heap_place[rival] != POPPED and total < scratch.heap_priority[scratch.heap_place[rival]]:
        scratch.nodes[rival] = scratch.nodes[index]
        lift(scratch, scratch.heap_place[rival], rival, total)
