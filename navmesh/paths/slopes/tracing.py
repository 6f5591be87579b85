"""Follows the costs from a point to the goal, and straightens that way into a path of few corners."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm, scaled, segment_distance
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch, add_corner, add_link, add_step, stops_before
from navmesh.paths.heuristic import tie_breaker
from navmesh.paths.slopes.costs import Costs, cheapest_step, curve_of, step_toll, view_of
from navmesh.paths.slopes.faces import GOAL, heights_of, origin_of
from navmesh.paths.slopes.lengths import added_by_slopes
from navmesh.paths.walking import cost_from_above
from navmesh.query.filters import ANY_COST, Filter, connection_cost
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import rate_between
from navmesh.support.arrays import Records

CROSSING = np.dtype(
    [
        ("xy", np.complex128),
        ("height", np.float64),
        ("paid", np.float64),  # so far
        ("triangle", np.int32),  # that the way goes on in
        ("connection", np.int32),  # that it takes from here, or NONE
        ("following", np.int32),  # the next crossing that is a corner
    ],
    align=True,
)

# Whether a body fits along a straight walk, whose triangles are the scratch's trail. It may need a first argument.
Fits = Callable[[Any, Scratch, complex, complex], bool]


class Way(Bundle):
    """The places where a way crosses portals, with its two ends."""

    crossings: Records = column(CROSSING)
    count: int = scalar(int)
    is_full: bool = scalar(bool)

    def fit(self) -> None:
        self.at_least(max(4 * len(self.crossings) * self.is_full, 1 << 14), "crossings")
        self.is_full = False


@subkernel
def best_step(
    mesh: Mesh, filter: Filter, costs: Costs, face: int, point: complex, height: float, newest: int
) -> tuple[float, int, int, float]:
    """Returns the cheapest step from a point of a face, by the curves up to `newest`.

    Returns the cost to the goal, the side of the portal or NONE, its curve, and the place along it.
    """
    graph, least, best = costs.graph, math.inf, (math.inf, NONE + 0, NONE + 0, 0.0)
    side = NONE if face == NONE else graph.faces[face].first_side
    while side != NONE:
        portal = graph.portals[side >> 1]
        curve = NONE if side & 1 and portal.connection != NONE else curve_of(costs, side >> 1)
        while curve > newest:
            curve = costs.curves[curve].older
        if curve != NONE:
            cost, at = cheapest_step(costs.knots, view_of(mesh, filter, costs, side, curve), point, height)
            tied = cost + tie_breaker(mesh, portal.origin + scaled(portal.direction, portal.length / 2))
            if tied < least:
                least, best = tied, (cost, side + 0, curve + 0, at)
        side = graph.next_side[side]
    return best


@subkernel
def next_step(
    mesh: Mesh, filter: Filter, costs: Costs, side: int, curve: int, at: float
) -> tuple[float, int, int, float]:
    """Does what `best_step` does from a place on a portal that is no goal, into the face on either side."""
    graph, best = costs.graph, (math.inf, NONE + 0, NONE + 0, 0.0)
    for into in range((side & ~1) + (graph.portals[side >> 1].connection != NONE), (side | 1) + 1):
        point, (toll, toll_slope) = (
            place_on(mesh, costs, into, at),
            step_toll(mesh, filter, graph, into, 1.0),
        )
        height, slope = heights_of(graph, into)
        cost, target, earlier, place = best_step(
            mesh, filter, costs, graph.face_of[into], point, height + slope * at, curve - 1
        )
        if cost + toll + toll_slope * at < best[0]:
            best = cost + toll + toll_slope * at, target, earlier, place
    return best


@hot_subkernel
def place_on(mesh: Mesh, costs: Costs, side: int, at: float) -> complex:
    """Returns the point at a distance along a portal, in the coordinates of one side's face."""
    return origin_of(mesh, costs.graph, side) + scaled(costs.graph.portals[side >> 1].direction, at)


@subkernel
def trace_way(
    mesh: Mesh, filter: Filter, scratch: Scratch, costs: Costs, way: Way, face: int, start: complex
) -> float:
    """Lists the way from a point of a face that has a cost.

    Returns what it really costs, or inf if there is no room.
    """
    graph, triangle, way.count = costs.graph, costs.graph.faces[face].triangle + 0, 0
    _add_crossing(way, start, height_at(mesh, triangle, start), 0.0, triangle)
    _, side, curve, at = best_step(mesh, filter, costs, face, start, way.crossings[0].height, costs.count)
    while not way.is_full:
        portal, last, point = (
            graph.portals[side >> 1],
            way.crossings[way.count - 1],
            place_on(mesh, costs, side, at),
        )
        last.triangle = scratch.trail.triangles[0] = triangle = graph.faces[graph.face_of[side]].triangle + 0
        is_on_ground = portal.connection == NONE and not graph.is_coarse
        height = portal.height + portal.slope * at if is_on_ground else height_at(mesh, triangle, point)
        paid = last.paid + rate_between(mesh, filter, triangle, last.xy, point) * norm(point - last.xy)
        paid += added_by_slopes(
            mesh,
            filter,
            scratch.profile,
            scratch.trail.triangles,
            0,
            0,
            (last.xy, last.height),
            (point, height),
        )[1]
        _add_crossing(way, point, height, paid, triangle)
        if portal.connection == GOAL:
            return math.inf if way.is_full else paid
        if portal.connection != NONE:
            link, point = mesh.connections[portal.connection], place_on(mesh, costs, side ^ 1, at)
            way.crossings[way.count - 1].connection, paid = (
                portal.connection,
                paid + connection_cost(filter, link),
            )
            _add_crossing(way, point, height_at(mesh, link.landing, point), paid, link.landing + 0)
        _, side, curve, at = next_step(mesh, filter, costs, side, curve, at)
    return math.inf


@subkernel
def _add_crossing(way: Way, point: complex, height: float, paid: float, triangle: int) -> None:
    way.is_full |= way.count == len(way.crossings)
    if not way.is_full:
        crossing = way.crossings[way.count]
        crossing.xy, crossing.height, crossing.paid = point, height, paid
        crossing.triangle, crossing.connection, way.count = triangle, NONE, way.count + 1


@subkernel
def has_no_width(_: Any, scratch: Scratch, start: complex, end: complex) -> bool:
    """Returns True: a point fits along any straight walk."""
    return True


@subkernel
def add_way(
    fits: Fits,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    way: Way,
    batch: PathBatch,
    slack: float,
) -> None:
    """Writes a way as the path at hand. It goes straight wherever that costs at most `slack` times as much."""
    first = 0
    while first < way.count:
        last = first
        while last + 1 < way.count and way.crossings[last].connection == NONE:
            last += 1
        _choose_corners(fits, extra, mesh, filter, scratch, way, first, last, slack)
        _add_walk(mesh, filter, scratch, way, batch, first, last)
        if last + 1 < way.count:
            add_link(mesh, filter, batch, way.crossings[last].connection)
        first = last + 1


@subkernel
def _choose_corners(
    fits: Fits,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    way: Way,
    first: int,
    last: int,
    slack: float,
) -> None:
    """Chooses a walk's corners among its crossings, as Douglas and Peucker simplify a line.

    It splits each line that is blocked or too dear at the crossing farthest from it, and then drops the spare corners.
    """
    crossings, corner = way.crossings, first
    crossings[first].following = last
    while corner != last:
        end = crossings[corner].following + 0
        if end == corner + 1 or _may_go_straight(fits, extra, mesh, filter, scratch, way, corner, end, slack):
            corner = end
            continue
        farthest, most = (corner + end) // 2, 4 * mesh.touch
        for index in range(corner + 1, end):
            distance = segment_distance(crossings[corner].xy, crossings[end].xy, crossings[index].xy)
            if distance > most:
                farthest, most = index, distance
        crossings[corner].following, crossings[farthest].following = farthest, end
    corner = first
    while crossings[corner].following != last:
        end = crossings[crossings[corner].following].following + 0
        if _may_go_straight(fits, extra, mesh, filter, scratch, way, corner, end, slack):
            crossings[corner].following = end
        else:
            corner = crossings[corner].following + 0


@subkernel
def _may_go_straight(
    fits: Fits,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    way: Way,
    first: int,
    last: int,
    slack: float,
) -> bool:
    """Returns whether the straight walk between two crossings is clear, and costs at most `slack` times the way."""
    start, end = way.crossings[first], way.crossings[last]
    if not can_see(mesh, filter, scratch, start.triangle, start.xy, end.triangle, end.xy, ANY_COST):
        return False
    if not fits(extra, scratch, start.xy, end.xy):
        return False
    trail, ends = scratch.trail, ((start.xy, start.height), (end.xy, end.height))
    cost = added_by_slopes(
        mesh, filter, scratch.profile, trail.triangles, 0, trail.size - 1, ends[0], ends[1]
    )[1]
    return (
        cost + cost_from_above(mesh, filter, scratch, start.triangle, start.xy, end.xy)
        <= slack * (end.paid - start.paid) + 8 * mesh.touch
    )


@subkernel
def _add_walk(
    mesh: Mesh, filter: Filter, scratch: Scratch, way: Way, batch: PathBatch, first: int, last: int
) -> None:
    """Adds the chosen corners from one crossing to another to the path at hand."""
    start = way.crossings[first]
    add_corner(mesh, batch, start.xy, start.triangle, add_step(batch, start.triangle))
    while first != last:
        start, first = way.crossings[first], way.crossings[first].following + 0
        end = way.crossings[first]
        batch.cost += cost_from_above(mesh, filter, scratch, start.triangle, start.xy, end.xy)
        # A step within one triangle needs no ray, and may be too short for one.
        is_seen = can_see(mesh, filter, scratch, start.triangle, start.xy, end.triangle, end.xy, ANY_COST)
        for place in range(scratch.trail.size * is_seen):
            add_step(batch, scratch.trail.triangles[place])
        step = add_step(batch, end.triangle)
        is_lone = first + 1 == way.count and batch.corner_count == stops_before(batch, batch.done)[0] + 1
        if norm(end.xy - start.xy) > mesh.touch or is_lone:
            add_corner(mesh, batch, end.xy, end.triangle, step)
