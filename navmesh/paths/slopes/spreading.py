"""Dijkstra's search from the goal over the faces.

Each portal holds a curve of costs, where a graph's node holds a number.

A step across a face may take any direction, so nothing is lost to a grid. A curve may be off by a share of each step,
which is the tolerance. A portal whose curve is bettered by more than that is queued again.
"""

import math
from collections.abc import Callable
from typing import Any

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, greater, lesser, scaled
from navmesh.kernels import Bundle, hot_subkernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.heuristic import tie_breaker
from navmesh.paths.slopes.costs import (
    Costs,
    View,
    allowed,
    cheapest_step,
    curve_of,
    run_from,
    sample,
    step_toll,
    take_least,
    thin_out,
    view_of,
)
from navmesh.paths.slopes.faces import FaceGraph, is_kept
from navmesh.query.filters import Filter, connection_cost, cost_of
from navmesh.query.heap import lift, pop, push

_SHARE = 0.25  # of the tolerance, that one curve may be off by, as a share of its own cost
_NARROWEST = 0.03  # of a portal's length: the least that counts as a step, even across a sliver


# `add_portals`, or what does its job for a disc. Its third argument is whatever else it needs.
Opener = Callable[[Mesh, FaceGraph, Any, int], None]


class Scope(Bundle):
    """How far and how finely a search looks, and the start that it looks for."""

    tolerance: float = scalar(float)
    limit: float = scalar(float)  # it leaves out the paths that cannot cost less
    expanded: int = scalar(int)

    face: int = scalar(int)  # that holds the start. With NONE it floods, and the rest is not read
    start: complex = scalar(complex)
    height: float = scalar(float)
    stretch: float = scalar(float)  # once it has a way, it looks only for one that is cheaper by this factor
    is_found: bool = scalar(bool)
    shortcut_floor: float = scalar(float)  # these two are as in heuristic.py
    least_rate: float = scalar(float)


@subkernel
def begin(costs: Costs, scope: Scope) -> None:
    costs.count = costs.knot_count = costs.heap.size = scope.expanded = 0
    scope.is_found = False


@subkernel
def add_source(costs: Costs, portal: int) -> None:
    """Gives a goal's portal a cost of 0."""
    costs.is_full |= costs.count == len(costs.curves)
    if not costs.is_full:
        knot = costs.knots[costs.knot_count]
        knot.at = knot.cost = knot.slope = 0.0
        _keep(costs, portal, costs.knot_count, 1, 0.0, 0.0)


@subkernel
def spread(opener: Opener, extra: Any, mesh: Mesh, filter: Filter, costs: Costs, scope: Scope) -> bool:
    """Searches until no portal is left that may lead to a way within the limit.

    Returns False if the room runs out first. It goes on from there if it is called again.
    """
    while costs.heap.size and not (costs.is_full or costs.graph.is_full):
        advance(opener, extra, mesh, filter, costs, scope)
    return not (costs.is_full or costs.graph.is_full)


@hot_subkernel
def advance(opener: Opener, extra: Any, mesh: Mesh, filter: Filter, costs: Costs, scope: Scope) -> None:
    """Spread the costs of the first portal in the queue. If the room runs out, that is queued again."""
    graph, heap = costs.graph, costs.heap
    priority, portal = heap.priority[0], pop(heap)
    index = costs.newest[portal]
    curve = costs.curves[index]
    pending, curve.pending = curve.pending, 0
    for side in range(2 * portal, 2 * portal + 2 * (curve.bound <= scope.limit)):
        if pending >> (side & 1) & 1:
            triangle, count = graph.faces[graph.face_of[side]].triangle + 0, graph.portal_count
            if graph.stage[triangle] == graph.stamp:
                opener(mesh, graph, extra, triangle)
                graph.stage[triangle] += is_kept(graph, count)
            if not graph.is_full:
                _cross_face(mesh, filter, costs, scope, side, index)
    if costs.is_full or graph.is_full:
        _queue(costs, portal, pending, priority)


@hot_subkernel
def _cross_face(mesh: Mesh, filter: Filter, costs: Costs, scope: Scope, source: int, curve: int) -> None:
    """Offers a curve's costs to the portals of the face on one of its sides."""
    graph = costs.graph
    face, view = graph.faces[graph.face_of[source]], view_of(mesh, filter, costs, source, curve)
    scope.expanded += 1
    if graph.face_of[source] == scope.face:
        cost = cheapest_step(costs.knots, view, scope.start, scope.height)[0]
        if cost <= scope.limit:
            scope.limit, scope.is_found = cost / scope.stretch, True
    side, is_border = face.first_side, graph.portals[source >> 1].connection == NONE
    behind = graph.face_of[source ^ 1] if is_border else NONE
    while side != NONE:
        portal = graph.portals[side >> 1]
        if side & 1 or portal.connection == NONE:
            beyond = graph.face_of[side ^ 1]
            rate = cost_of(mesh, filter, graph.faces[beyond].triangle)
            if portal.connection != NONE:
                rate += connection_cost(filter, mesh.connections[portal.connection])
            # A walk along the cheaper side of a border may pay, and so lead back over it.
            if rate < math.inf and (beyond != behind or rate > view.rate or portal.connection != NONE):
                width = greater(face.width, _NARROWEST * portal.length)
                error, first = scope.tolerance * view.rate * width + mesh.touch, view.first
                while True:
                    run = run_from(
                        costs.knots,
                        view,
                        first,
                        allowed(error, _SHARE * scope.tolerance, costs.knots[first].cost),
                    )
                    _offer(mesh, filter, costs, scope, run, side, error)
                    if run.last == view.last:
                        break
                    first = run.last
        side = graph.next_side[side]


@hot_subkernel
def _offer(
    mesh: Mesh, filter: Filter, costs: Costs, scope: Scope, view: View, side: int, error: float
) -> None:
    """Gives a portal the costs of steps to the view's, where those are lower than its own."""
    graph, knots, first, share = costs.graph, costs.knots, costs.knot_count, _SHARE * scope.tolerance
    portal, older = graph.portals[side >> 1], curve_of(costs, side >> 1)
    last = sample(mesh, costs, view, side, error, share)
    needed = 0 if older == NONE else costs.curves[older].last + 1 - costs.curves[older].first
    if (
        last == NONE
        or costs.count == len(costs.curves)
        or last + 2 * (last + 2 - first + needed) >= len(knots)
    ):
        costs.is_full = True
        return
    toll, toll_slope = step_toll(mesh, filter, graph, side, 1.0)
    for index in range(first, last + 1 if toll or toll_slope else first):
        knots[index].cost += toll + toll_slope * knots[index].at
    if older != NONE:
        first, last = last + 1, take_least(costs, older, last, error, share)
        if last == NONE:
            return
    first, last = costs.knot_count, thin_out(costs, first, last, error, share)
    least = most = knots[first].cost
    for index in range(first + 1, last + 1):
        least, most = lesser(knots[index].cost, least), greater(knots[index].cost, most)
    bound = least if scope.face == NONE else _bound(mesh, filter, costs, scope, side >> 1, last, least)
    if bound <= scope.limit:
        middle = portal.origin + scaled(portal.direction, portal.length / 2)
        priority = (least + most) / 2 + tie_breaker(mesh, middle)
        _keep(costs, side >> 1, last, 2 >> (side & 1), bound, priority)


@hot_subkernel
def _bound(
    mesh: Mesh, filter: Filter, costs: Costs, scope: Scope, index: int, last: int, least: float
) -> float:
    """Returns a lower bound on whole paths that come to a portal, and go on at the costs that were just written."""
    portal = costs.graph.portals[index]
    # A link may gain height for nothing.
    height, slope = (scope.height, 0.0) if len(mesh.connections) else (portal.height, portal.slope)
    view = View(
        costs.knot_count,
        last,
        portal.origin,
        portal.direction,
        height,
        slope,
        filter.cheapest,
        filter.climb,
        0.0,
        0.0,
    )
    bound = cheapest_step(costs.knots, view, scope.start, scope.height)[0]
    if scope.shortcut_floor >= bound:
        return bound
    return clamp(least + scope.least_rate * (bound - least), scope.shortcut_floor, bound)


@hot_subkernel
def _keep(costs: Costs, portal: int, last: int, pending: int, bound: float, priority: float) -> None:
    """Makes the knots that were just written a portal's curve, and queues it for the sides in `pending`."""
    older, curve = curve_of(costs, portal), costs.curves[costs.count]
    curve.first, curve.last, curve.portal, curve.older = costs.knot_count, last, portal, older
    curve.bound, curve.pending = bound, 0 if older == NONE else costs.curves[older].pending
    costs.newest[portal], costs.count, costs.knot_count = costs.count, costs.count + 1, last + 1
    _queue(costs, portal, pending, priority)


@hot_subkernel
def _queue(costs: Costs, portal: int, pending: int, priority: float) -> None:
    """Queues a portal for the sides in `pending`, or moves it up if it is queued already."""
    curve, heap = costs.curves[costs.newest[portal]], costs.heap
    if curve.pending:
        lift(heap, heap.place[portal], portal, lesser(priority, heap.priority[heap.place[portal]]))
    else:
        push(heap, portal, priority)
    curve.pending |= pending
