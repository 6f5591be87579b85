"""Joining a corridor up again where an edit has replaced some of its triangles.

A short search leads from the entry before the gap to the one after it. That keeps the agent walking until its turn
comes for a whole search.
"""

from navmesh.crowd.corridor.entries import is_live, push_entry, reserve, step_into, top
from navmesh.crowd.memory import COST_BEND, OPEN, Context
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import nearest_on_segment, norm, scaled
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filters import ANY_COST, across, cost_of
from navmesh.query.heap import pop, push
from navmesh.support.arrays import Records

_SHORT = 8  # entries before a gap, that are replaced along with it


@subkernel
def bridge_gap(context: Context, agent: Records) -> bool:
    """Bridge the first gap. False if that takes a whole search."""
    mesh, entries, last = context.mesh, context.state.entries, top(agent)
    before, has_waypoints = last, False
    while before >= agent.corridor_start and is_live(mesh, entries[before]):
        before, has_waypoints = before - 1, has_waypoints or entries[before].waypoint != OPEN
    after = before
    while after >= agent.corridor_start and not is_live(mesh, entries[after]):
        if not _may_drop(context, entries[after].waypoint):
            return False
        after -= 1
    if after < agent.corridor_start or context.margin > 0 or not agent.auto_repath:
        return False
    kept = last - before if has_waypoints or last - before > _SHORT else 0
    if kept and not _may_drop(context, entries[before + 1].waypoint):
        return False
    first = entries[before + 1].triangle if kept else agent.triangle
    node = _search(context, first, _middle(mesh, first) if kept else agent.xy, entries[after].triangle)
    if node == NONE:
        return False
    return _splice(context, agent, after - agent.corridor_start + 1, node, kept)


@subkernel
def _may_drop(context: Context, waypoint: int) -> bool:
    return waypoint == OPEN or (waypoint >= 0 and context.state.waypoints[waypoint].link == COST_BEND)


@subkernel
def _splice(context: Context, agent: Records, bottom: int, node: int, kept: int) -> bool:
    """Keep so many entries at the bottom and on top, and put the way from `node` back to the start between them."""
    entries, nodes, size = context.state.entries, context.bridge, agent.corridor_size
    length, index = 0, node
    while index != NONE:
        length, index = length + 1, nodes[index].parent
    if not reserve(context, agent, size + length + kept, size // 2):
        return False
    aside = agent.corridor_start + size + length
    for step in range(kept):
        entries[aside + step] = entries[agent.corridor_start + size - kept + step]
    agent.corridor_size, node = bottom, nodes[node].parent
    while node != NONE:
        step_into(context, agent, nodes[node].triangle)
        node = nodes[node].parent
    for step in range(1, kept if agent.corridor_size > 0 else 0):
        push_entry(context, agent, entries[aside + step].triangle)
        entries[top(agent)].waypoint = entries[aside + step].waypoint
    agent.has_strayed, agent.course = True, 0j
    return agent.corridor_size > 0


@subkernel
def _search(context: Context, first: int, start: complex, last: int) -> int:
    """A* that enters each triangle at the nearest point of its portal. Gives the last node, or NONE."""
    mesh, nodes, visited, heap = context.mesh, context.bridge, context.scratch.visited, context.scratch.heap
    goal, count, heap.size = _middle(mesh, last), 1, 0
    visited.stamp += 1
    nodes[0].xy, nodes[0].cost, nodes[0].triangle, nodes[0].parent = start, 0.0, first, NONE
    push(heap, 0, 0.0)
    while heap.size > 0 and count + 3 <= len(nodes):
        index = pop(heap)
        node = nodes[index]
        if node.triangle == last:
            return index
        if visited.triangles[node.triangle] == visited.stamp:
            continue
        visited.triangles[node.triangle] = visited.stamp
        for edge in range(3 * node.triangle, 3 * node.triangle + 3):
            twin = across(mesh, context.filter, edge, ANY_COST)
            if twin != WALL and visited.triangles[triangle_of(twin)] != visited.stamp:
                new = nodes[count]
                new.xy = nearest_on_segment(mesh.xy[edge], mesh.xy[next_edge(edge)], node.xy)
                new.cost = node.cost + norm(new.xy - node.xy) * cost_of(mesh, context.filter, node.triangle)
                new.triangle, new.parent = triangle_of(twin), index
                push(heap, count, new.cost + norm(goal - new.xy))
                count += 1
    return NONE


@subkernel
def _middle(mesh: Mesh, triangle: int) -> complex:
    return scaled(mesh.xy[3 * triangle] + mesh.xy[3 * triangle + 1] + mesh.xy[3 * triangle + 2], 1 / 3)
