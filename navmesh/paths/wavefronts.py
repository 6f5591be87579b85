"""A* over wavefronts, which finds the cheapest way over unequal costs, and a true lower bound on its cost.

A front holds the cost of reaching each point of an edge by one corridor. That cost is a convex function of the place
on the edge, so it lies above its tangents. The front is made of as few tangents as the tolerance allows. It thus never
says more than the corridor really costs, and falls short by at most that share of each step.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import clamp, greater, lesser, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.heuristic import Heuristic, allowing_shortcuts, bound_at_corner, bound_from
from navmesh.paths.refraction import Leg
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import Heap, pop, push
from navmesh.query.reachability import close_dead_ends, is_dead_end, open_dead_ends
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints, Records

FRONT = np.dtype(
    [
        ("origin", np.complex128),  # its Steiner points lie on the line from here,
        ("direction", np.complex128),  # along this unit vector
        ("crossing", np.complex128),  # on the way that was found: where it passes,
        ("child", np.int32),  # and the next front
        ("first", np.int32),  # its Steiner points, both included
        ("last", np.int32),
        ("triangle", np.int32),  # the one that it enters
        ("entry", np.int32),  # the half-edge of `triangle` that it lies on; NONE if it lies inside
        ("connection", np.int32),  # the one that it has crossed, or NONE
        ("parent", np.int32),
        ("key", np.int32),  # fronts with one key are rivals
        ("older", np.int32),  # the rival before it, or NONE
        ("rank", np.int32),  # how many came before it
    ],
    align=True,
)

STEINER_POINT = np.dtype(
    [
        ("at", np.float64),  # the distance from the front's origin
        ("cost", np.float64),
        ("slope", np.float64),  # of the cost, toward the next point
    ],
    align=True,
)

_NUDGE = 1e-9  # of a front's length
_TIE = 1e-7  # a saving of less than this share of the cost is rounding
_FEW_RIVALS, _MOST_CROWDING = 4, 400.0  # with more rivals on an edge, a tie widens, up to so many times
_DISC_TIE = 2e-3  # in radii. Fronts cut a margin by more than this, so a smaller saving is noise
STEPS_A_FRONT = 40  # as work, beside a step from one triangle to the next


class Target(NamedTuple):
    """The part from `low` to `high` of the segment from `first` to `last`, to which a front is carried."""

    triangle: int  # these three are as in FRONT
    entry: int
    connection: int
    first: complex
    last: complex
    low: float
    high: float


# `offer`, or what does its job for a disc. Its fourth argument is whatever else it needs.
Offer = Callable[[Mesh, Filter, "Fronts", Any, int, Target, float], Any]


class Fronts(Bundle):
    """One thread's memory for the search. It grows with what a query explores."""

    fronts: Records = column(FRONT)
    count: int = scalar(int)
    points: Records = column(STEINER_POINT)
    point_count: int = scalar(int)
    newest: Ints = column(np.int32)  # by key: the half-edges, then the connections
    heap: Heap = part(Heap)
    is_full: bool = scalar(bool)

    heuristic: Heuristic = part(Heuristic)
    tolerance: float = scalar(float)
    vertex_costs: Floats = column(np.float64)  # a flood has no goal, and notes these instead
    expanded: int = scalar(int)

    best: float = scalar(float)  # the cost to beat
    found: int = scalar(int)  # the front that reaches the goal at that cost, or NONE
    unread: int = scalar(int)  # the front at which the next leg starts, or NONE

    def fit(self, mesh: Mesh, least: int = 4096) -> None:
        """Makes room for this mesh, and for more fronts if the last search ran out."""
        self.at_least(len(mesh.twin) + len(mesh.connections), "newest")
        if self.is_full or len(self.fronts) == 0:
            size = max(least, 4 * len(self.fronts))
            self.heap.renew(size, "priority", "item", "place")
            self.renew(8 * size, "points")
            self.renew(size, "fronts")
            self.is_full = False


@subkernel
def find_cheapest(
    carry: Offer,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: Fronts,
    cutoff: float,
    tolerance: float,
) -> bool:
    """Looks for a way between the scratch's ends that seems to cost less than `cutoff`. The heuristic must be aimed.

    If there is one, `next_leg` reads it, and no way costs less than `memory.best`. Else none costs less than `cutoff`.
    """
    close_dead_ends(scratch)
    open_dead_ends(mesh, scratch, scratch.ends.goal_triangle)
    begin(memory, cutoff, tolerance)
    add_source(memory, scratch.ends.start_triangle, scratch.ends.start)
    run(carry, extra, mesh, filter, scratch, memory, math.inf)
    scratch.ends.expanded += memory.expanded
    memory.heuristic.work += STEPS_A_FRONT * memory.expanded
    if memory.found == NONE or memory.is_full:
        return False
    _trace_back(mesh, filter, scratch, memory)
    return True


@subkernel
def begin(memory: Fronts, cutoff: float, tolerance: float) -> None:
    """Starts a search that has no sources yet."""
    memory.count = memory.point_count = memory.heap.size = memory.expanded = 0
    memory.best, memory.found, memory.tolerance = cutoff, NONE, tolerance


@subkernel
def add_source(memory: Fronts, triangle: int, point: complex) -> None:
    """Adds a front that is a single point, with a cost of 0."""
    if memory.count + 2 >= len(memory.fronts):
        memory.is_full = True
        return
    front = _draft(memory, NONE, triangle, NONE, NONE)
    front.origin, front.direction, front.key, front.older = point, 1 + 0j, NONE, NONE
    front.first = front.last = memory.point_count
    _set(memory.points[front.first], 0.0, 0.0, 0.0)
    push(memory.heap, memory.count, 0.0)
    memory.count, memory.point_count = memory.count + 1, memory.point_count + 1


@subkernel
def run(
    carry: Offer,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: Fronts,
    most_expanded: float,
) -> bool:
    """Expands fronts, the most promising first, until none can beat the best way.

    Returns False if it pauses before that.
    """
    while memory.heap.size and memory.heap.priority[0] < memory.best and not memory.is_full:
        if memory.expanded >= most_expanded:
            return False
        slack = _TIE * memory.heap.priority[0] + filter.cheapest * (mesh.touch + _DISC_TIE * filter.clearance)
        index = pop(memory.heap)
        front = memory.fronts[index]
        newest = index if front.key == NONE else _newest_with(memory, front.key)
        if newest == index or _trim(memory, front, newest, index, 0.0, mesh.touch):
            _expand(carry, extra, mesh, filter, scratch, memory, index, slack)
    return True


@subkernel
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Fronts, leg: Leg) -> bool:
    """Puts the next walk of the way that was found in `leg`. Returns False after the last, and then it begins again."""
    if memory.unread == NONE:
        memory.unread = 0
        return False
    leg.size, leg.end, scratch.corridor.connection = 0, scratch.ends.goal, NONE
    while memory.unread != NONE:
        front = memory.fronts[memory.unread]
        if leg.size and front.connection != NONE:
            leg.end = front.crossing - mesh.connections[front.connection].offset
            scratch.corridor.connection = front.connection
            break
        is_back = front.entry != NONE and leg.size > 1 and leg.triangles[leg.size - 2] == front.triangle
        rate = cost_of(mesh, filter, front.triangle)
        if is_back and cost_of(mesh, filter, leg.triangles[leg.size - 1]) == rate:
            leg.size -= 1  # a disc has stepped aside, round a corner's margin
        elif leg.size == 0 or front.entry != NONE:  # the others only step round a corner
            leg.triangles[leg.size], leg.crossings[leg.size] = front.triangle, front.crossing
            leg.size += 1
        memory.unread = front.child
    return True


@subkernel
def _trace_back(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Fronts) -> None:
    """Chains the fronts from the start to the goal, and notes where the best way crosses each."""
    index, child, point = memory.found, NONE, scratch.ends.goal
    while index != NONE:
        front = memory.fronts[index]
        point = _place_on(
            front, _cost_from(memory, front, cost_of(mesh, filter, front.triangle), point, 0j)[2]
        )
        front.crossing, front.child = point, child
        if front.connection != NONE:
            point -= mesh.connections[front.connection].offset
        index, child = front.parent, index
    memory.unread = 0


@hot_subkernel
def _leads_back(mesh: Mesh, filter: Filter, memory: Fronts, front: Records, connection: Records) -> bool:
    """Returns whether a connection takes a front back over its link, to ground that it could have crossed as cheaply.

    Over a free link that can seem to pay, again and again.
    """
    return (
        front.connection != NONE
        and mesh.connections[front.connection].link == connection.link
        and memory.fronts[front.parent].triangle == connection.landing
        and cost_of(mesh, filter, connection.landing) <= cost_of(mesh, filter, front.triangle)
    )


@hot_subkernel
def _expand(
    carry: Offer,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: Fronts,
    index: int,
    slack: float,
) -> None:
    """Carries a front across its triangle: to the goal if it is there, to the other edges, and over the links."""
    memory.expanded += 1
    front = memory.fronts[index]
    triangle = front.triangle
    rate = cost_of(mesh, filter, triangle)
    if len(memory.vertex_costs):
        for corner in range(3 * triangle, 3 * triangle + 3):
            cost, vertex = _cost_from(memory, front, rate, mesh.xy[corner], 0j)[0], mesh.vertex[corner]
            memory.vertex_costs[vertex] = lesser(cost, memory.vertex_costs[vertex])
    elif triangle == scratch.ends.goal_triangle:
        goal = Target(triangle + 0, NONE + 0, NONE + 0, scratch.ends.goal, scratch.ends.goal, 0.0, 0.0)
        carry(mesh, filter, memory, extra, index, goal, slack)

    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = across(mesh, filter, edge, ANY_COST)
        if twin == WALL:
            continue
        there = triangle_of(twin)
        if edge == front.entry:
            if not (filter.clearance > 0 or pays_to_go_back(mesh, filter, memory, front)):
                continue
        elif rate == filter.cheapest and is_dead_end(mesh, scratch, triangle, there):
            continue
        # Rivals must run the same way, and it must not depend on how the slots were handed out.
        a, b = mesh.xy[edge], mesh.xy[twin]
        a, b = (a, b) if a.real < b.real or (a.real == b.real and a.imag < b.imag) else (b, a)
        carry(
            mesh,
            filter,
            memory,
            extra,
            index,
            Target(there, twin + 0, NONE + 0, a, b, 0.0, norm(b - a)),
            slack,
        )

    link = mesh.first_connection[triangle]
    while link != NONE:
        connection = mesh.connections[link]
        is_open = connection_cost(filter, connection) + cost_of(mesh, filter, connection.landing) < math.inf
        if is_open and not _leads_back(mesh, filter, memory, front, connection):
            a, b = connection.first, connection.last
            carry(
                mesh,
                filter,
                memory,
                extra,
                index,
                Target(connection.landing + 0, NONE + 0, link + 0, a, b, 0.0, norm(b - a)),
                slack,
            )
        link = connection.next


@hot_subkernel
def _draft(memory: Fronts, parent: int, triangle: int, entry: int, connection: int) -> Records:
    """Returns the next free front, filled in. It is kept only if `offer` finds that it beats its rivals somewhere."""
    front = memory.fronts[memory.count]
    front.parent, front.triangle, front.entry, front.connection = parent, triangle, entry, connection
    return front


@subkernel
def offer(
    mesh: Mesh, filter: Filter, memory: Fronts, _: Any, parent: int, target: Target, slack: float
) -> bool:
    """Carries a front's costs to a target, and queues the part that no rival beats. Returns False if there is none."""
    if target.entry == target.connection == NONE:  # it is the goal
        rate = cost_of(mesh, filter, target.triangle)
        cost = _cost_from(memory, memory.fronts[parent], rate, target.first, 0j)[0]
        if cost < memory.best:
            memory.best, memory.found = cost, parent
        return memory.found == parent
    total = draft_offer(mesh, filter, memory, parent, target, slack)
    if not total < memory.best:
        return False
    front = memory.fronts[memory.count]
    memory.newest[front.key] = memory.count
    push(memory.heap, memory.count, total)
    memory.count, memory.point_count = memory.count + 1, front.last + 1
    return True


@hot_subkernel
def draft_offer(
    mesh: Mesh, filter: Filter, memory: Fronts, parent: int, target: Target, slack: float
) -> float:
    """Drafts the front that `offer` would queue. Returns a bound on whole paths by it, or inf if rivals beat it."""
    front = _draft(memory, parent, target.triangle, target.entry, target.connection)
    if not _carry(mesh, filter, memory, front, target, slack):
        return math.inf
    if target.connection == NONE:
        front.key = min(target.entry, mesh.twin[target.entry])
    else:
        connection, front.key = mesh.connections[target.connection], len(mesh.twin) + target.connection
        front.origin += connection.offset
        for point in range(front.first, front.last + 1):
            memory.points[point].cost += connection_cost(filter, connection)
    front.older = _newest_with(memory, front.key)
    front.rank = 0 if front.older == NONE else memory.fronts[front.older].rank + 1
    if front.rank > _FEW_RIVALS:
        # Ways that weave along a border differ by next to nothing, and their number doubles at each vertex.
        crowding = lesser((front.rank / _FEW_RIVALS) ** 2, _MOST_CROWDING)
        slack += crowding * _TIE * memory.points[front.first].cost
    if front.older != NONE and not _trim(memory, front, front.older, NONE, slack, mesh.touch):
        return math.inf
    return _total_through(mesh, filter, memory, front, norm(target.last - target.first))


@subkernel
def add_stepping_front(
    mesh: Mesh, filter: Filter, memory: Fronts, parent: int, first: complex, last: complex, slack: float
) -> int:
    """Carries a front's costs to a segment inside its own triangle. Returns the new front, or NONE if it is full."""
    triangle = memory.fronts[parent].triangle + 0
    front = _draft(memory, parent, triangle, NONE, NONE)
    if not _carry(
        mesh,
        filter,
        memory,
        front,
        Target(triangle, NONE + 0, NONE + 0, first, last, 0.0, norm(last - first)),
        slack,
    ):
        return NONE
    front.key, memory.count, memory.point_count = NONE, memory.count + 1, front.last + 1
    return memory.count - 1


@hot_subkernel
def ends_of(memory: Fronts, front: Records) -> tuple[complex, complex]:
    """Returns the two ends of a front."""
    return _place_on(front, memory.points[front.first].at), _place_on(front, memory.points[front.last].at)


@hot_subkernel
def _carry(mesh: Mesh, filter: Filter, memory: Fronts, front: Records, target: Target, slack: float) -> bool:
    """Lays a drafted front on a target, with the costs of straight steps from its parent.

    Returns False if there is no room.
    """
    source, length = memory.fronts[front.parent], norm(target.last - target.first)
    front.origin = target.first
    front.direction = scaled(target.last - target.first, 1 / length) if length > 0 else 1 + 0j
    rate = cost_of(mesh, filter, source.triangle)
    memory.is_full |= memory.count + 2 >= len(memory.fronts)
    memory.is_full = memory.is_full or not _sample(
        memory, source, rate, front, target.low, target.high, slack
    )
    return not memory.is_full


@hot_subkernel
def _total_through(mesh: Mesh, filter: Filter, memory: Fronts, front: Records, length: float) -> float:
    """Returns a lower bound on the cost of a whole path through the front."""
    heuristic, points, unit = memory.heuristic, memory.points, filter.cheapest
    paid = points[front.first].cost
    for index in range(front.first + 1, front.last + 1):
        paid = lesser(points[index].cost, paid)
    if len(memory.vertex_costs):
        return paid
    if front.entry == NONE:
        rate = greater(cost_of(mesh, filter, front.triangle), unit)
        bound = bound_from(mesh, heuristic, front.triangle, _place_on(front, length / 2), paid / unit)
        return greater(unit * bound - rate * length / 2, paid)
    on_foot = _cost_from(memory, front, unit, heuristic.goal, 0j)[0]
    total = unit * allowing_shortcuts(heuristic, on_foot / unit, paid / unit)
    if not heuristic.uses_landmarks or total >= memory.best:
        return total
    # From each end of the edge, the landmarks' bound falls no faster than a walk along the edge costs.
    near, far = front.entry, mesh.twin[front.entry]
    rates = heuristic.landmarks.rate
    fall = unit * lesser(rates[mesh.area[triangle_of(near)]], rates[mesh.area[triangle_of(far)]])
    near, far = (near, next_edge(near)) if mesh.xy[near] == front.origin else (next_edge(near), near)
    at_near, at_far = (
        unit * bound_at_corner(mesh, heuristic, near),
        unit * bound_at_corner(mesh, heuristic, far),
    )
    lowest, least = (length + (at_near - at_far) / fall) / 2, math.inf
    for index in range(front.first, front.last + 1):
        at, cost = points[index].at, points[index].cost
        least = lesser(cost + greater(at_near - fall * at, at_far - fall * (length - at)), least)
        if index < front.last and at < lowest < points[index + 1].at:
            least = lesser(cost + points[index].slope * (lowest - at) + at_near - fall * lowest, least)
    return greater(least, total)


@hot_subkernel
def pays_to_go_back(mesh: Mesh, filter: Filter, memory: Fronts, front: Records) -> bool:
    """Returns whether a walk along the cheaper side of a border may beat a front's costs, and lead back over it."""
    rate = cost_of(mesh, filter, front.triangle)
    return cost_of(mesh, filter, triangle_of(mesh.twin[front.entry])) > rate and (
        memory.points[front.first].slope < -rate or memory.points[front.last - 1].slope > rate
    )


@hot_subkernel
def _cost_from(
    memory: Fronts, front: Records, rate: float, point: complex, nudge: complex
) -> tuple[float, float, float]:
    """Returns the least cost of a point by a straight step from the front, over ground of cost `rate`.

    Also returns how that cost changes with `nudge`, a tiny move of the point, and where the step sets out.
    """
    turn, points = front.direction.conjugate(), memory.points
    local, nudge = (point - front.origin) * turn, nudge * turn
    # At a kink, the nudged point tells which side is meant.
    x, y = local.real + nudge.real, local.imag + nudge.imag
    aside = nudge.imag if y > 0 else -nudge.imag
    index = front.first
    while index < front.last:
        slope = points[index].slope
        if _sets_out_before(slope, rate, x - points[index].at, y):
            break
        if _sets_out_before(slope, rate, x - points[index + 1].at, y):
            # Snell's law: along the front, the step's cost changes as fast as the front's own.
            across = math.sqrt(greater(rate * rate - slope * slope, 0.0))
            cost = points[index].cost + slope * (local.real - points[index].at) + across * abs(local.imag)
            foot = clamp(x - abs(y) * slope / across, points[index].at, points[index + 1].at)
            return cost, slope * nudge.real + across * aside, foot
        index += 1
    at = points[index].at
    distance = norm(local - at)
    rise = ((x - at) * nudge.real + abs(y) * aside) / greater(distance, norm(nudge))
    return points[index].cost + rate * distance, rate * rise, at


@hot_subkernel
def _place_on(front: Records, at: float) -> complex:
    """Returns the point at a distance along a front's line."""
    return front.origin + scaled(front.direction, at)


@hot_subkernel
def _sample(
    memory: Fronts, source: Records, rate: float, front: Records, low: float, high: float, least_error: float
) -> bool:
    """Gives a front, from `low` to `high`, the costs of straight steps from `source`.

    Returns False if there is no room.

    A convex function lies between its chord and its tangents. Where those are too far apart, another tangent is taken
    where the two meet: the sandwich algorithm.
    """
    points, tiny = memory.points, (high - low) * _NUDGE
    nudge = scaled(front.direction, tiny)
    done = front.first = memory.point_count
    waiting = len(points) - 1  # tangents to the right wait at the end of the array
    at = low
    if waiting - done < 4:
        return False
    cost, slope, _ = _cost_from(memory, source, rate, _place_on(front, low), nudge)
    slope /= tiny
    _set(points[done], low, cost, slope)
    last, rise, _ = _cost_from(memory, source, rate, _place_on(front, high), -nudge)
    _set(points[waiting], high, last, -rise / tiny)
    while waiting < len(points):
        if waiting - done < 5:
            return False
        right = points[waiting]
        width = right.at - at
        chord = (right.cost - cost) / width if width > 0 else 0.0
        meeting = width * (right.slope - chord) / (right.slope - slope)
        gap = (chord - slope) * meeting
        if gap > least_error and tiny < meeting < width - tiny:
            point = _place_on(front, at + meeting)
            if gap > memory.tolerance * rate * _distance_to(memory, source, point):
                middle, rise, _ = _cost_from(memory, source, rate, point, nudge)
                waiting -= 1
                _set(points[waiting], at + meeting, middle, rise / tiny)
                continue
            done += 1
            _set(points[done], at + meeting, cost + slope * meeting, right.slope)
            if waiting == len(points) - 1:
                done += 1
                _set(points[done], high, right.cost, right.slope)
        else:
            done += points[done].at < at
            _set(points[done], at, cost, chord)
            done += 1
            _set(points[done], right.at, right.cost, right.slope)
        at, cost, slope = right.at, right.cost, right.slope
        waiting += 1
    front.last = done
    return True


@subkernel
def _trim(memory: Fronts, front: Records, newest: int, stop: int, slack: float, touch: float) -> bool:
    """Cuts from both ends of a front what its rivals reach for at most `slack` more. Returns False if nothing is left.

    The rivals are those from `newest` back to, but without, `stop`.
    """
    points = memory.points
    while True:
        width, index = points[front.last].at - points[front.first].at, newest
        while index != stop:
            rival = memory.fronts[index]
            if not (
                _trim_end(memory, front, rival, 1, slack, touch)
                and _trim_end(memory, front, rival, -1, slack, touch)
            ):
                return False
            index = rival.older
        if (
            memory.fronts[newest].older == stop
            or points[front.last].at - points[front.first].at >= width - touch
        ):
            return True


@hot_subkernel
def _trim_end(memory: Fronts, front: Records, rival: Records, way: int, slack: float, touch: float) -> bool:
    """Moves the front's first point (`way` is 1) or its last (-1) inward, for as long as the rival is as good."""
    points, back = memory.points, (way - 1) >> 1  # a segment's slope is kept at its point `index + back`
    own, own_end = (front.first, front.last) if way > 0 else (front.last, front.first)
    other, other_end = (rival.first, rival.last) if way > 0 else (rival.last, rival.first)
    at, cost = points[own].at, points[own].cost
    if not way * points[other].at - touch <= way * at <= way * points[other_end].at:
        return True
    while way * points[other + way].at < way * at:
        other += way
    lead = cost + slack - (points[other].cost + points[other + back].slope * (at - points[other].at))
    if not lead >= 0:
        return True
    while other != other_end:
        slope, own_next, other_next = points[own + back].slope, points[own + way].at, points[other + way].at
        step = way * lesser(way * own_next, way * other_next) - at
        loss = (points[other + back].slope - slope) * step
        if loss > lead:
            step *= lead / loss
            at, cost = at + step, cost + slope * step
            break
        lead -= loss
        if way * own_next <= way * other_next:
            own += way
            if own == own_end:
                return False
            at, cost = own_next, points[own].cost
        else:
            other += way
            at, cost = other_next, cost + slope * step
    if way * (points[own_end].at - at) <= touch and at != points[own].at:
        return False
    points[own].at, points[own].cost = at, cost
    if way > 0:
        front.first = own
    else:
        front.last = own
    return True


@hot_subkernel
def _newest_with(memory: Fronts, key: int) -> int:
    """Returns the last front with this key, or NONE. The table is never cleared, so what it says is checked."""
    index = memory.newest[key]
    return index if index < memory.count and memory.fronts[index].key == key else NONE


@hot_subkernel
def _sets_out_before(slope: float, rate: float, x: float, y: float) -> bool:
    """Returns whether the best step to (x, y) leaves the x axis at or before 0, given the slope of the cost there."""
    return slope * abs(slope) * (x * x + y * y + 1e-200) >= rate * rate * x * abs(x)


@hot_subkernel
def _distance_to(memory: Fronts, front: Records, point: complex) -> float:
    """Returns the distance from a point to a front."""
    local = (point - front.origin) * front.direction.conjugate()
    return norm(local - clamp(local.real, memory.points[front.first].at, memory.points[front.last].at))


@hot_subkernel
def _set(point: Records, at: float, cost: float, slope: float) -> None:
    point.at, point.cost, point.slope = at, cost, slope
