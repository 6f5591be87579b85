"""The cost to the goal along a portal, as a piecewise linear function, and the cheapest straight step to it."""

import math
from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, greater, lesser, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.slopes.faces import FaceGraph, heights_of, origin_of
from navmesh.paths.slopes.lengths import riser_share
from navmesh.query.filters import Filter, connection_cost, cost_of
from navmesh.query.heap import Heap
from navmesh.support.arrays import Ints, Records

KNOT = np.dtype([("at", np.float64), ("cost", np.float64), ("slope", np.float64)])  # toward the next knot

# A portal's costs as they stood for a while. Each comes from earlier ones, so following them always ends.
CURVE = np.dtype(
    [
        ("bound", np.float64),  # no path by it costs less
        ("first", np.int32),  # its knots, both included
        ("last", np.int32),
        ("portal", np.int32),
        ("older", np.int32),  # the portal's curve before it, or NONE
        ("pending", np.int32),  # a bit for each side that has not had these costs yet
    ],
    align=True,
)


class Costs(Bundle):
    """What a search over faces has found. It grows with what the search explores."""

    graph: FaceGraph = part(FaceGraph)
    curves: Records = column(CURVE)
    count: int = scalar(int)
    knots: Records = column(KNOT)
    knot_count: int = scalar(int)
    newest: Ints = column(np.int32)  # by portal
    heap: Heap = part(Heap)  # of portals
    is_full: bool = scalar(bool)

    def forget(self, mesh: Mesh) -> None:
        """Starts afresh for this mesh."""
        self.graph.forget(mesh)
        self.grow()

    def grow(self) -> None:
        """Makes more of whatever has run out, and keeps what has been found."""
        if self.graph.is_full:
            self.graph.grow()
        if len(self.newest) < len(self.graph.portals):
            self.heap.make_room(len(self.graph.portals))
            self.resize(len(self.graph.portals), "newest")
        if self.count == len(self.curves):
            self.resize(max(2 * self.count, 1 << 13), "curves")
            self.resize(max(len(self.knots), 3 * len(self.curves)), "knots")
        elif self.is_full:
            self.resize(2 * len(self.knots), "knots")
        self.is_full = False


class View(NamedTuple):
    """A curve as it is seen from a face, with all that a step to it depends on."""

    first: int
    last: int
    origin: complex
    direction: complex
    height: float  # of the face at the origin,
    along: float  # and its slope along the portal
    rate: float
    climb: float
    toll: float  # for passing onto the portal at its origin,
    toll_slope: float  # and how that changes along it


@hot_subkernel
def curve_of(costs: Costs, portal: int) -> int:
    """Returns a portal's newest curve, or NONE. The table is never cleared, so what it says is checked."""
    index = costs.newest[portal]
    return index if index < costs.count and costs.curves[index].portal == portal else NONE


@hot_subkernel
def view_of(mesh: Mesh, filter: Filter, costs: Costs, side: int, curve: int) -> View:
    """Returns a portal's curve as the face on one of its sides sees it."""
    graph = costs.graph
    portal, face = graph.portals[side >> 1], graph.faces[graph.face_of[side]]
    toll, toll_slope = step_toll(mesh, filter, graph, side, -1.0)
    if portal.connection >= 0:
        toll = connection_cost(filter, mesh.connections[portal.connection])
    height, slope = heights_of(graph, side)
    return View(
        costs.curves[curve].first + 0,
        costs.curves[curve].last + 0,
        origin_of(mesh, graph, side),
        portal.direction,
        height,
        slope,
        cost_of(mesh, filter, face.triangle),
        filter.climb,
        toll,
        toll_slope,
    )


@hot_subkernel
def step_toll(mesh: Mesh, filter: Filter, graph: FaceGraph, side: int, way: float) -> tuple[float, float]:
    """Returns the cost of the step from a portal to a side (`way` is 1) or back (-1): at the origin, and its slope."""
    portal = graph.portals[side >> 1]
    if (portal.first_step == 0 and portal.last_step == 0) or portal.connection != NONE:
        return 0.0, 0.0
    triangle, up = graph.faces[graph.face_of[side]].triangle, way if side & 1 else -way
    rate = cost_of(mesh, filter, triangle) * riser_share(mesh, triangle)
    first = rate * abs(portal.first_step) + filter.climb * greater(up * portal.first_step, 0.0)
    last = rate * abs(portal.last_step) + filter.climb * greater(up * portal.last_step, 0.0)
    return first, (last - first) / portal.length if portal.length else 0.0


@subkernel
def cheapest_step(knots: Records, view: View, point: complex, height: float) -> tuple[float, float]:
    """Returns the least cost from a point by a straight line in space to the portal, and where that line ends.

    Between two knots the cost is convex in where the line ends, so it is least there only if it falls from both.
    """
    x, y, z = (
        dot(view.direction, point - view.origin),
        cross(view.direction, point - view.origin),
        height - view.height,
    )
    along, rate, climb = view.along, view.rate, view.climb
    stretch = 1 + along * along
    foot = (x + along * z) / stretch
    aside = y * y + (along * x - z) ** 2 / stretch  # squared, from the portal's line
    least, best, is_falling = math.inf, 0.0, False
    for index in range(view.first, view.last + 1):
        at = knots[index].at
        length, rise = math.sqrt(stretch * (at - foot) ** 2 + aside), along * at - z
        cost = knots[index].cost + view.toll_slope * at + rate * length + climb * greater(rise, 0.0)
        if cost < least:
            least, best = cost, at
        lean = (
            rate * stretch * (at - foot) + (view.toll_slope + (climb * along if rise > 0 else 0.0)) * length
        )
        if is_falling and knots[index - 1].slope * length + lean > 0:
            low, slope = knots[index - 1].at, knots[index - 1].slope + view.toll_slope
            between = _refracted(foot, aside, stretch, slope / rate)
            if climb * along != 0:
                # A step that would climb ends nearer to its own contour, or on it.
                uphill = _refracted(foot, aside, stretch, (slope + climb * along) / rate)
                between = clamp(z / along, lesser(between, uphill), greater(between, uphill))
            between = clamp(between, low, at)
            cost = knots[index - 1].cost + view.toll_slope * low + slope * (between - low)
            cost += rate * math.sqrt(stretch * (between - foot) ** 2 + aside) + climb * greater(
                along * between - z, 0.0
            )
            if cost < least:
                least, best = cost, between
        is_falling = knots[index].slope * length + lean < 0
    return least + view.toll, best


@hot_subkernel
def _refracted(foot: float, aside: float, stretch: float, slope: float) -> float:
    """Returns where a step meets a line by Snell's law.

    That is infinitely far if the line's cost falls faster than a walk's rises.
    """
    room = stretch - slope * slope
    return foot - slope * math.sqrt(aside / (stretch * room)) if room > 0 else -slope * math.inf


@hot_subkernel
def run_from(knots: Records, view: View, first: int, error: float) -> View:
    """Returns the convex stretch of a view that begins at one of its knots, or all the rest if it has no hollow.

    Costs from a convex stretch are convex, so no hollow of theirs can hide between three samples in a line.
    """
    last, has_hollow = view.last, False
    for index in range(view.last - 1, first, -1):
        before, knot = knots[index - 1], knots[index]
        bend = (knot.slope - before.slope) * lesser(knot.at - before.at, knots[index + 1].at - knot.at)
        last, has_hollow = index if bend < -error else last, has_hollow or bend > error
    return View(
        first,
        last if has_hollow else view.last,
        view.origin,
        view.direction,
        view.height,
        view.along,
        view.rate,
        view.climb,
        view.toll,
        view.toll_slope,
    )


@subkernel
def sample(mesh: Mesh, costs: Costs, view: View, side: int, error: float, share: float) -> int:
    """Samples the costs along another portal of the face, after the knots in use.

    Returns the last knot, or NONE if full.

    Returns the last knot, or NONE if full.

    A stretch is halved until its middle is off its chord by at most `error`, and by at most that `share` of its cost.
    """
    knots, done, waiting = (
        costs.knots,
        costs.knot_count,
        len(costs.knots) - 1,
    )  # those to the right wait at the end
    if waiting - done < 4:
        return NONE
    portal, origin = costs.graph.portals[side >> 1], origin_of(mesh, costs.graph, side)
    direction, length, (height, slope) = portal.direction, portal.length, heights_of(costs.graph, side)
    knots[done].at, knots[done].cost = 0.0, cheapest_step(knots, view, origin, height)[0]
    if length == 0:
        return done
    knots[waiting].at, knots[waiting].cost = (
        length,
        cheapest_step(knots, view, origin + scaled(direction, length), height + slope * length)[0],
    )
    while waiting < len(knots):
        if waiting - done < 4:
            return NONE
        left, right = knots[done], knots[waiting]
        at = (left.at + right.at) / 2
        cost = cheapest_step(knots, view, origin + scaled(direction, at), height + slope * at)[0]
        gap = abs((left.cost + right.cost) / 2 - cost)
        if gap > allowed(error, share, cost):
            waiting -= 1
            knots[waiting].at, knots[waiting].cost = at, cost
        else:
            knots[done + 1].at, knots[done + 1].cost = at, cost
            knots[done + 2].at, knots[done + 2].cost = right.at, right.cost
            done, waiting = done + 2, waiting + 1
    return done


@hot_subkernel
def allowed(error: float, share: float, cost: float) -> float:
    """Returns how far a curve may be off. Close to the goal that is less, but never nothing."""
    return clamp(share * cost, error / 1024, error)


@subkernel
def take_least(costs: Costs, older: int, last: int, error: float, share: float) -> int:
    """Writes the lower envelope of the sampled knots and an older curve after those knots, and returns its last knot.

    Returns NONE if the samples are nowhere better by more than is allowed. There must be room for twice the knots of
    both.
    """
    knots, own, other, done = costs.knots, costs.knot_count, costs.curves[older].first + 0, last
    is_better, lead, at, cost = False, 0.0, 0.0, 0.0
    while own <= last and other <= costs.curves[older].last:
        before, cost_before, lead_before = at, cost, lead
        at = lesser(knots[own].at, knots[other].at)
        cost, old = _cost_before(knots, own, at), _cost_before(knots, other, at)
        lead = old - cost
        is_better = is_better or lead > allowed(error, share, cost)
        if lead * lead_before < 0:
            done, fraction = done + 1, lead_before / (lead_before - lead)
            knots[done].at, knots[done].cost = (
                before + fraction * (at - before),
                cost_before + fraction * (cost - cost_before),
            )
        done += 1
        knots[done].at, knots[done].cost = at, lesser(cost, old)
        own, other = own + (knots[own].at == at), other + (knots[other].at == at)
    return done if is_better else NONE


@hot_subkernel
def _cost_before(knots: Records, index: int, at: float) -> float:
    """Returns a curve's cost at a place from the knot before `index` up to that knot."""
    knot = knots[index]
    if knot.at == at:
        return knot.cost
    before = knots[index - 1]
    return before.cost + (knot.cost - before.cost) * (at - before.at) / (knot.at - before.at)


@subkernel
def thin_out(costs: Costs, first: int, last: int, error: float, share: float) -> int:
    """Moves knots to just after those in use, and leaves out those that a line passes near enough. Returns the last."""
    knots, done = costs.knots, costs.knot_count
    at, cost = knots[first].at, knots[first].cost
    knots[done].at, knots[done].cost, knots[done].slope = at, cost, 0.0
    low, high, slope = -math.inf, math.inf, 0.0  # the slopes from the last knot kept that pass all since
    for index in range(first + 1, last + 1):
        next_at, next_cost = knots[index].at, knots[index].cost
        if next_at <= at:
            continue
        scale = 1 / (next_at - knots[done].at)
        if not low <= (next_cost - knots[done].cost) * scale <= high:
            knots[done].slope, done = slope, done + 1
            knots[done].at, knots[done].cost = at, cost
            low, high, scale = -math.inf, math.inf, 1 / (next_at - at)
        at, cost, slope = next_at, next_cost, (next_cost - knots[done].cost) * scale
        room = allowed(error, share, cost) * scale / 2
        low, high = greater(slope - room, low), lesser(slope + room, high)
    if at > knots[done].at:
        knots[done].slope, done = slope, done + 1
        knots[done].at, knots[done].cost, knots[done].slope = at, cost, 0.0
    return done
