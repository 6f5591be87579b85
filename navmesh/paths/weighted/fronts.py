"""Wavefronts: the cost of reaching each point of an edge by one corridor.

That cost is a convex function of the place on the edge. A front samples it at Steiner points, as few as the
tolerance allows, and is linear between them. So a front never promises less than a real path costs.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, greater, lesser, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.heap import Heap
from navmesh.support.arrays import Ints, Records

FRONT = np.dtype(
    [
        ("origin", np.complex128),  # its Steiner points lie on the line from here,
        ("direction", np.complex128),  # along this unit vector
        ("crossing", np.complex128),  # on the way that was found: where it passes,
        ("child", np.int32),  # and the next front
        ("first", np.int32),  # its Steiner points, both included
        ("last", np.int32),
        ("triangle", np.int32),  # the one that it enters
        (
            "entry",
            np.int32,
        ),  # the half-edge of `triangle` that it lies on; NONE at the start and after a link
        ("connection", np.int32),  # the one that it has crossed, or NONE
        ("parent", np.int32),
        ("key", np.int32),  # fronts with one key are rivals
        ("older", np.int32),  # the rival before it, or NONE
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


class Fronts(Bundle):
    """One thread's memory for the search. It grows with what a query explores."""

    fronts: Records = column(FRONT)
    count: int = scalar(int)
    points: Records = column(STEINER_POINT)
    point_count: int = scalar(int)
    newest: Ints = column(np.int32)  # by key: the half-edges, then the connections
    heap: Heap = part(Heap)
    is_full: bool = scalar(bool)

    # A front may overstate a cost by these shares of the last step's cost and of the whole path's.
    step_tolerance: float = scalar(float)
    path_tolerance: float = scalar(float)
    weight: float = scalar(float)  # of the heuristic

    best: float = scalar(float)  # the cost to beat
    found: int = scalar(int)  # the front that reaches the goal at that cost, or NONE
    unread: int = scalar(int)  # the front at which the next leg starts, or NONE

    def fit(self, mesh: Mesh) -> None:
        keys = len(mesh.twin) + len(mesh.connections)
        if keys > len(self.newest):
            self.renew(2 * keys, "newest")
        if self.is_full or len(self.fronts) == 0:
            size = max(4096, 4 * len(self.fronts))
            self.heap.make_room(size)
            self.renew(8 * size, "points")
            self.renew(size, "fronts")
            self.is_full = False


@hot_subkernel
def cost_from(
    memory: Fronts, front: Records, rate: float, point: complex, nudge: complex
) -> tuple[float, float, float]:
    """The least cost of a point by a straight step from the front, over ground of cost `rate`.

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
def place_on(front: Records, at: float) -> complex:
    return front.origin + scaled(front.direction, at)


@hot_subkernel
def sample(
    memory: Fronts, source: Records, rate: float, front: Records, length: float, least_error: float
) -> bool:
    """Give a front the costs of straight steps from `source`. False if there is no room for its points.

    A convex function lies between its chord and its tangents. Where those are too far apart, the place where
    the tangents meet becomes a Steiner point: the sandwich algorithm.
    """
    points, tiny = memory.points, length * _NUDGE
    nudge = scaled(front.direction, tiny)
    done = front.first = memory.point_count
    waiting = len(points) - 1  # points to the right wait at the end of the array, with their tangents
    cost, rise, _ = cost_from(memory, source, rate, front.origin, nudge)
    _set(points[done], 0.0, cost, rise / tiny)
    cost, rise, _ = cost_from(memory, source, rate, place_on(front, length), -nudge)
    _set(points[waiting], length, cost, -rise / tiny)
    while waiting < len(points):
        if waiting - done < 4:
            return False
        left, right = points[done], points[waiting]
        width = right.at - left.at
        chord = (right.cost - left.cost) / width if width > 0 else 0.0
        meeting = width * (right.slope - chord) / (right.slope - left.slope)
        gap = (chord - left.slope) * meeting
        if gap > least_error and tiny < meeting < width - tiny:
            point = place_on(front, left.at + meeting)
            allowed = memory.step_tolerance * rate * _distance_to(memory, source, point)
            lowest = lesser(lesser(left.cost, right.cost), left.cost + left.slope * meeting)
            if gap > greater(allowed, memory.path_tolerance * lowest):
                cost, rise, _ = cost_from(memory, source, rate, point, nudge)
                waiting -= 1
                _set(points[waiting], left.at + meeting, cost, rise / tiny)
                continue
        left.slope = chord
        done += 1
        _set(points[done], right.at, right.cost, right.slope)
        waiting += 1
    front.last = done
    return True


@subkernel
def trim(memory: Fronts, front: Records, newest: int, stop: int, slack: float, touch: float) -> bool:
    """Cut from both ends of a front what its rivals reach for at most `slack` more. False if nothing is left.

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
    """Move the front's first point (`way` is 1) or its last (-1) inward, for as long as the rival is as good."""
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
def newest_with(memory: Fronts, key: int) -> int:
    """The last front with this key, or NONE. The table is never cleared, so what it says is checked."""
    index = memory.newest[key]
    return index if index < memory.count and memory.fronts[index].key == key else NONE


@hot_subkernel
def _sets_out_before(slope: float, rate: float, x: float, y: float) -> bool:
    """Whether the best step to (x, y) leaves the x axis at or before 0, given the slope of the cost there."""
    return slope * abs(slope) * (x * x + y * y + 1e-200) >= rate * rate * x * abs(x)


@hot_subkernel
def _distance_to(memory: Fronts, front: Records, point: complex) -> float:
    local = (point - front.origin) * front.direction.conjugate()
    return norm(local - clamp(local.real, memory.points[front.first].at, memory.points[front.last].at))


@hot_subkernel
def _set(point: Records, at: float, cost: float, slope: float) -> None:
    point.at, point.cost, point.slope = at, cost, slope
