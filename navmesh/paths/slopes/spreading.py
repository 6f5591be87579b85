"""Spreading the cost to the goal over the faces: Dijkstra's search, with a curve on each portal for a number.

A step across a face may take any direction, so nothing is lost to a grid. A curve may be off by a share of each step,
which is the tolerance. A portal whose curve is bettered by more than that is queued again.
"""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, greater, lesser, scaled
from navmesh.kernels import Bundle, hot_subkernel, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.slopes.costs import (
    Costs,
    View,
    cheapest_line,
    cheapest_step,
    curve_of,
    sample,
    step_toll,
    take_least,
    thin_out,
    view_of,
)
from navmesh.paths.slopes.faces import add_portals, origin_of
from navmesh.paths.ties import tie_breaker
from navmesh.query.filters import Filter, connection_cost, cost_of
from navmesh.query.heap import lift, pop, push

_NARROWEST = 0.03  # of a portal's length: the least that counts as a step, even across a sliver


class Aim(Bundle):
    """What a search looks for."""

    tolerance: float = scalar(float)
    limit: float = scalar(float)  # it leaves out the paths that cannot cost less
    expanded: int = scalar(int)
    greed: float = scalar(float)

    face: int = scalar(int)  # that holds the start. With NONE it floods, and the rest is not read
    start: complex = scalar(complex)
    height: float = scalar(float)
    stretch: float = scalar(float)  # once it has a way, it looks only for one that is cheaper by this factor
    is_found: bool = scalar(bool)
    shortcut_floor: float = scalar(float)  # these two are as in heuristic.py
    least_rate: float = scalar(float)


@subkernel
def begin(costs: Costs, aim: Aim) -> None:
    costs.count = costs.knot_count = costs.heap.size = aim.expanded = 0
    aim.is_found = False


@subkernel
def add_source(costs: Costs, portal: int) -> None:
    """Give a goal's portal a cost of 0."""
    costs.is_full |= costs.count == len(costs.curves)
    if portal != NONE and not costs.is_full:
        knot = costs.knots[costs.knot_count]
        knot.at = knot.cost = knot.slope = 0.0
        _keep(costs, portal, costs.knot_count, 1, 0.0, 0.0)


@subkernel
def spread(mesh: Mesh, filter: Filter, costs: Costs, aim: Aim) -> None:
    """Search until no portal is left that may lead to a way within the limit, or there is no more room."""
    while costs.heap.size and not (costs.is_full or costs.ground.is_full):
        portal = pop(costs.heap)
        index = costs.newest[portal]
        curve = costs.curves[index]
        pending, curve.pending = curve.pending, 0
        for side in range(2 * portal, 2 * portal + 2 * (curve.bound <= aim.limit)):
            if pending >> (side & 1) & 1:
                _cross_face(mesh, filter, costs, aim, side, index)


@hot_subkernel
def _cross_face(mesh: Mesh, filter: Filter, costs: Costs, aim: Aim, source: int, curve: int) -> None:
    """Offer a curve's costs to the portals of the face on one of its sides."""
    ground = costs.ground
    face, view = ground.faces[ground.face_of[source]], view_of(mesh, filter, costs, source, curve)
    add_portals(mesh, ground, face.triangle)
    aim.expanded += 1
    if ground.face_of[source] == aim.face:
        cost = cheapest_step(costs.knots, view, aim.start)[0]
        if cost <= aim.limit:
            aim.limit, aim.is_found = cost / aim.stretch, True
    side = face.first_side
    while side != NONE:
        portal = ground.portals[side >> 1]
        if side & 1 or portal.connection == NONE:
            rate = cost_of(mesh, filter, ground.faces[ground.face_of[side ^ 1]].triangle)
            if portal.connection != NONE:
                rate += connection_cost(filter, mesh.connections[portal.connection])
            # A walk along the cheaper side of a border may pay, and so lead back over it.
            if rate < math.inf and (side != source or rate > view.rate):
                width = greater(face.width, _NARROWEST * portal.length)
                _offer(mesh, filter, costs, aim, view, side, aim.tolerance * view.rate * width + mesh.touch)
        side = ground.next_side[side]


@hot_subkernel
def _offer(mesh: Mesh, filter: Filter, costs: Costs, aim: Aim, view: View, side: int, error: float) -> None:
    """Give a portal the costs of steps to the view's, where those are lower than its own."""
    ground, knots, first, share = costs.ground, costs.knots, costs.knot_count, aim.tolerance / 4
    portal, older = ground.portals[side >> 1], curve_of(costs, side >> 1)
    last = sample(costs, view, origin_of(mesh, ground, side), portal.direction, portal.length, error, share)
    needed = 0 if older == NONE else costs.curves[older].last + 1 - costs.curves[older].first
    if (
        last == NONE
        or costs.count == len(costs.curves)
        or last + 2 * (last + 2 - first + needed) >= len(knots)
    ):
        costs.is_full = True
        return
    toll, toll_slope = step_toll(mesh, filter, ground, side, 1.0)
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
    bound = least if aim.face == NONE else _bound(mesh, filter, costs, aim, side ^ 1, last, least)
    if bound <= aim.limit:
        middle = portal.origin + scaled(portal.direction, portal.length / 2)
        priority = (least + most) / 2 + aim.greed * (bound - least) + tie_breaker(mesh, middle)
        _keep(costs, side >> 1, last, 2 >> (side & 1), bound, priority)


@hot_subkernel
def _bound(mesh: Mesh, filter: Filter, costs: Costs, aim: Aim, side: int, last: int, least: float) -> float:
    """A bound on whole paths that come to a portal from one side, and go on at the costs that were just written."""
    portal, is_on_foot = costs.ground.portals[side >> 1], len(mesh.connections) == 0
    slope, rise = (portal.slope, aim.height - portal.height) if is_on_foot else (0.0, 0.0)
    view = View(
        costs.knot_count,
        last,
        portal.origin,
        portal.direction,
        slope,
        0.0,
        filter.cheapest,
        filter.climb,
        0.0,
        0.0,
    )
    offset = aim.start - portal.origin
    bound = cheapest_line(
        costs.knots, view, dot(portal.direction, offset), cross(portal.direction, offset), rise
    )[0]
    if aim.shortcut_floor >= bound:
        return bound
    return clamp(least + aim.least_rate * (bound - least), aim.shortcut_floor, bound)


@hot_subkernel
def _keep(costs: Costs, portal: int, last: int, pending: int, bound: float, priority: float) -> None:
    """Make the knots that were just written a portal's curve, and queue it for the sides in `pending`."""
    older, curve, heap = curve_of(costs, portal), costs.curves[costs.count], costs.heap
    curve.first, curve.last, curve.portal, curve.older = costs.knot_count, last, portal, older
    curve.bound, curve.pending = bound, pending
    costs.newest[portal], costs.count, costs.knot_count = costs.count, costs.count + 1, last + 1
    if older == NONE or costs.curves[older].pending == 0:
        push(heap, portal, priority)
    else:
        curve.pending |= costs.curves[older].pending
        lift(heap, heap.place[portal], portal, lesser(priority, heap.priority[heap.place[portal]]))
