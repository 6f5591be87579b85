"""Straightening a leg over unequal costs, so that it bends at their borders as light does.

The way is taut between cost borders, so it is fixed by its gates: the places where it crosses them. Its cost is
convex in those places, and each gate affects only its neighbours, so Newton's method finds them in a few steps.
Where a vertex in the open holds the way back, the corridor is led round its other side.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.paths.funnel import corner_at, corners_kept, funnel
from navmesh.paths.walking import leg_cost
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.ray import walk_round
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints, Records

# A border that the leg crosses, with the stretch of one cost that follows it. The leg's ends are gates too.
GATE = np.dtype(
    [
        ("first", np.complex128),  # the ends of the border's edge
        ("last", np.complex128),
        ("direction", np.complex128),
        ("point", np.complex128),
        ("before", np.complex128),  # the corners on either side of `point`
        ("after", np.complex128),
        ("low", np.float64),  # these four are distances from `first`
        ("high", np.float64),
        ("at", np.float64),
        ("accepted", np.float64),
        ("move", np.float64),  # these three are its row of Newton's equations
        ("pivot", np.float64),
        ("coupling", np.float64),  # to the next gate
        ("rate", np.float64),  # these three are of the stretch
        ("length", np.float64),
        ("step", np.int32),
        ("has_moved", np.bool_),
    ],
    align=True,
)

_SETTLED = 1e-4  # how nearly Snell's law must hold, as a sine
# At a vertex the cost has a kink and no slope, so gates keep this many `touch` away until the end.
_STANDOFF = 64
_SNAP = 32 * _STANDOFF
_SHORTEST_STEP = 1e-3  # of Newton's
_WORTHWHILE = 1e-3  # a move off a vertex must save this share of what it costs to walk that far


class Leg(Bundle):
    """A walk between links, before it is straightened.

    Its corridor may step back over a border that it has run along.
    """

    triangles: Ints = column(np.int32)
    crossings: Floats = column(np.complex128)  # where each is entered; kept only at the start and at borders
    size: int = scalar(int)
    end: complex = scalar(complex)

    gates: Records = column(GATE)
    stretch_count: int = scalar(int)
    corners: Floats = column(np.complex128)
    corner_steps: Ints = column(np.int32)

    def fit(self, scratch: Scratch, steps: int) -> None:
        if len(self.triangles) < steps:
            self.renew(2 * steps, "corners", "corner_steps")
            self.renew(steps, "gates", "crossings", "triangles")
        if len(scratch.corridor.triangles) < 2 * steps:
            scratch.corridor.renew(2 * steps, "corners", "corner_steps", "triangles")


@subkernel
def refract(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> float:
    """Makes the leg the scratch's corridor, with corners that bend as light does. Returns its cost."""
    # An end on a border is reached from either side of it.
    while (
        leg.size > 1
        and scratch.corridor.connection == NONE
        and norm(leg.crossings[leg.size - 1] - leg.end) <= mesh.touch
    ):
        leg.size -= 1
    cost = math.inf
    while True:
        previous, cost = cost, _slide(mesh, filter, scratch, leg)
        if not (cost < previous and _pass_vertices(mesh, filter, scratch, leg)):
            return cost


@subkernel
def pull_between_crossings(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> float:
    """Does what `refract` does, but leaves the places where the leg crosses each border as they are."""
    _place_gates(mesh, filter, leg)
    return _join(mesh, filter, scratch, leg)


@subkernel
def as_corridor(scratch: Scratch, leg: Leg) -> None:
    """Makes the leg's triangles and ends the scratch's corridor, which has no corners yet."""
    corridor = scratch.corridor
    corridor.start, corridor.end, corridor.size = leg.crossings[0], leg.end, leg.size
    for step in range(leg.size):
        corridor.triangles[step] = leg.triangles[step]


@subkernel
def _slide(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> float:
    """Moves the leg's crossings to where its cost is least, and makes it the scratch's corridor. Returns that cost."""
    _place_gates(mesh, filter, leg)
    cost = _measure(mesh, scratch, leg) if leg.stretch_count > 1 else 0.0
    while _find_moves(mesh, leg):
        previous, share = cost, 1.0
        while not cost < previous and share > _SHORTEST_STEP:
            _move_gates(leg, share)
            cost, share = _measure(mesh, scratch, leg), share / 4
        if not cost < previous:
            _move_gates(leg, 0.0)
            break
    for index in range(1, leg.stretch_count):
        gate = leg.gates[index]
        if lesser(gate.at - gate.low, gate.high - gate.at) < _SNAP * mesh.touch:
            gate.point = gate.first if gate.at - gate.low < gate.high - gate.at else gate.last
        leg.crossings[gate.step] = gate.point
    return _join(mesh, filter, scratch, leg)


@subkernel
def _place_gates(mesh: Mesh, filter: Filter, leg: Leg) -> None:
    """Lists the leg's gates: its start, each cost border that it crosses, and its end."""
    count = 0
    for step in range(leg.size):
        rate = cost_of(mesh, filter, leg.triangles[step])
        if step and rate == leg.gates[count - 1].rate:
            continue
        gate = leg.gates[count]
        gate.step, gate.rate, gate.point, gate.has_moved = step, rate, leg.crossings[step], True
        count += 1
        if step:
            edge = edge_toward(mesh, leg.triangles[step - 1], leg.triangles[step])
            gate.first, gate.last = mesh.xy[edge], mesh.xy[next_edge(edge)]
            width = norm(gate.last - gate.first)
            gate.direction = scaled(gate.last - gate.first, 1 / width)
            gate.low = lesser(_STANDOFF * mesh.touch, width / 2)
            gate.high = width - gate.low
            gate.at = clamp(dot(gate.point - gate.first, gate.direction), gate.low, gate.high)
            gate.point = gate.first + scaled(gate.direction, gate.at)
    end = leg.gates[count]
    end.step, end.point, end.has_moved, end.move = leg.size, leg.end, False, 0.0
    leg.stretch_count = count


@subkernel
def _measure(mesh: Mesh, scratch: Scratch, leg: Leg) -> float:
    """Pulls taut the stretches whose gates have moved, and returns the leg's cost."""
    cost, corridor = 0.0, scratch.corridor
    for index in range(leg.stretch_count):
        gate, following = leg.gates[index], leg.gates[index + 1]
        if gate.has_moved or following.has_moved:
            gate.length = _pull(mesh, scratch, leg, index)
            gate.after, following.before = corridor.corners[1], corridor.corners[corridor.corner_count - 2]
            gate.has_moved = False
        cost += gate.rate * gate.length
    return cost


@subkernel
def _pull(mesh: Mesh, scratch: Scratch, leg: Leg, stretch: int) -> float:
    """Leaves a stretch's corners in the scratch's corridor, and returns its length."""
    corridor, gate, following = scratch.corridor, leg.gates[stretch], leg.gates[stretch + 1]
    corridor.start, corridor.end, corridor.size = gate.point, following.point, following.step - gate.step
    for step in range(corridor.size):
        corridor.triangles[step] = leg.triangles[gate.step + step]
    return funnel(mesh, scratch)


@subkernel
def _find_moves(mesh: Mesh, leg: Leg) -> bool:
    """Solves Newton's tridiagonal equations for the gates that are free to move. Returns False if all are settled."""
    gates, is_unsettled = leg.gates, False
    gates[0].coupling, gates[0].pivot, gates[0].move = 0.0, 1.0, 0.0
    for index in range(1, leg.stretch_count):
        behind, gate = gates[index - 1], gates[index]
        arriving, leaving = gate.point - gate.before, gate.after - gate.point
        near, far = norm(arriving), norm(leaving)
        slope = (
            behind.rate * dot(arriving, gate.direction) / near
            - gate.rate * dot(leaving, gate.direction) / far
        )
        gate.accepted = gate.at
        if lesser(near, far) <= mesh.touch or (gate.at <= gate.low if slope > 0 else gate.at >= gate.high):
            behind.coupling, gate.coupling, gate.pivot, gate.move = 0.0, 0.0, 1.0, 0.0
            continue
        is_unsettled = is_unsettled or abs(slope) > _SETTLED * greater(behind.rate, gate.rate)
        swing_in, swing_out = cross(arriving, gate.direction) / near, cross(leaving, gate.direction) / far
        curvature = behind.rate * swing_in * swing_in / near + gate.rate * swing_out * swing_out / far
        # The last term keeps a gate on its edge where the cost has no curvature.
        ratio = behind.coupling / behind.pivot
        gate.pivot = greater(curvature - ratio * behind.coupling, abs(slope) / gate.high + curvature * 1e-12)
        gate.move, gate.coupling = -slope - ratio * behind.move, 0.0
        if index + 1 < leg.stretch_count and gate.after == gates[index + 1].point:
            gate.coupling = -gate.rate * swing_out * cross(leaving, gates[index + 1].direction) / (far * far)
    for index in range(leg.stretch_count - 1, 0, -1):
        gate = gates[index]
        gate.move = (
            (gate.move - gate.coupling * gates[index + 1].move) / gate.pivot if gate.pivot > 0 else 0.0
        )
    return is_unsettled


@hot_subkernel
def _move_gates(leg: Leg, share: float) -> None:
    """Moves each gate from its accepted place by a share of its Newton step."""
    for index in range(1, leg.stretch_count):
        gate = leg.gates[index]
        at = clamp(gate.accepted + share * gate.move, gate.low, gate.high)
        gate.at, gate.has_moved = at, at != gate.at
        gate.point = gate.first + scaled(gate.direction, at)


@subkernel
def _join(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> float:
    """Makes the whole leg the scratch's corridor, and returns its cost."""
    cost, count, corridor, corners = 0.0, 0, scratch.corridor, leg.corners
    for stretch in range(leg.stretch_count):
        length = _pull(mesh, scratch, leg, stretch)
        # A dearer stretch may run along a border, where the cheaper side counts.
        is_cheapest = leg.gates[stretch].rate == filter.cheapest
        cost += filter.cheapest * length if is_cheapest else leg_cost(mesh, filter, scratch)
        for corner in range(1 if stretch else 0, corridor.corner_count):
            point = corridor.corners[corner]
            count = corners_kept(mesh, corners, count, point)
            corners[count], leg.corner_steps[count] = (
                point,
                leg.gates[stretch].step + corridor.corner_steps[corner],
            )
            count += 1
    as_corridor(scratch, leg)
    for corner in range(count):
        corridor.corners[corner], corridor.corner_steps[corner] = corners[corner], leg.corner_steps[corner]
    corridor.corner_count = count
    return cost


@subkernel
def _pass_vertices(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> bool:
    """Leads the leg round the other side of each vertex in the open that holds it back. Returns False if none does."""
    corridor, is_changed, untouched = scratch.corridor, False, leg.size - 1
    # Backward, so that a change does not move the steps of the corners still to come.
    for bend in range(corridor.corner_count - 2, 0, -1):
        point, step = corridor.corners[bend], corridor.corner_steps[bend]
        corner = corner_at(mesh, corridor.triangles[step], point)
        if corner == NONE or mesh.on_wall[corner] or step > untouched:
            continue
        first = last = step
        while first > 0 and _is_entered_at(mesh, filter, leg, first, point):
            first -= 1
        while last + 1 < leg.size and _is_entered_at(mesh, filter, leg, last + 1, point):
            last += 1
        if first == last or last > untouched:
            continue
        corner = corner_at(mesh, leg.triangles[first], point)
        was_clockwise = edge_toward(mesh, leg.triangles[first], leg.triangles[first + 1]) == corner
        scratch.trail.triangles[0], scratch.trail.size = leg.triangles[first], 1
        arriving, leaving = unit(point - corridor.corners[bend - 1]), unit(corridor.corners[bend + 1] - point)
        if (
            walk_round(mesh, filter, scratch, corner, leg.triangles[last], not was_clockwise, ANY_COST)
            and _is_trail_cheaper(mesh, filter, scratch, point, arriving, leaving)
            and _splice(scratch, leg, first, last, point)
        ):
            is_changed, untouched = True, first
    return is_changed


@subkernel
def _is_entered_at(mesh: Mesh, filter: Filter, leg: Leg, step: int, vertex: complex) -> bool:
    """Returns whether the leg may pass into its triangle at `step` through the vertex, without a change of course."""
    behind, ahead = leg.triangles[step - 1], leg.triangles[step]
    if cost_of(mesh, filter, behind) != cost_of(mesh, filter, ahead):
        return leg.crossings[step] == vertex
    return corner_at(mesh, behind, vertex) != NONE and corner_at(mesh, ahead, vertex) != NONE


@subkernel
def _is_trail_cheaper(
    mesh: Mesh, filter: Filter, scratch: Scratch, vertex: complex, arriving: complex, leaving: complex
) -> bool:
    """Returns whether a path through the vertex might gain by moving off it, into the trail that goes round it."""
    trail, first_border, last_border, between = scratch.trail, 0j, 0j, ANY_COST
    rate = first_rate = cost_of(mesh, filter, trail.triangles[0])
    for step in range(1, trail.size):
        if cost_of(mesh, filter, trail.triangles[step]) != rate:
            edge = edge_toward(mesh, trail.triangles[step - 1], trail.triangles[step])
            last_border = unit((mesh.xy[edge] - vertex) + (mesh.xy[next_edge(edge)] - vertex))
            if first_border == 0:
                first_border = last_border
            else:
                between = lesser(rate, between)
            rate = cost_of(mesh, filter, trail.triangles[step])
    if first_border == 0:
        return True
    before, after = first_rate * dot(arriving, first_border), -rate * dot(leaving, last_border)
    least = -_WORTHWHILE * lesser(first_rate, rate)
    if between == ANY_COST:
        return before + after < least
    for share in (0.0, 0.25, 0.5, 0.75, 1.0):  # of the move, that the last border takes
        chord = norm(scaled(last_border, share) - scaled(first_border, 1 - share))
        if (1 - share) * before + between * chord + share * after < least:
            return True
    return False


@subkernel
def _splice(scratch: Scratch, leg: Leg, first: int, last: int, vertex: complex) -> bool:
    """Puts the trail, which goes round the vertex, in place of the steps from `first` to `last`."""
    growth = scratch.trail.size - (last + 1 - first)
    if leg.size + growth + 2 > len(leg.triangles):
        return False
    for moved in range(leg.size - last - 1):
        step = leg.size - 1 - moved if growth > 0 else last + 1 + moved
        leg.triangles[step + growth], leg.crossings[step + growth] = leg.triangles[step], leg.crossings[step]
    for step in range(1, scratch.trail.size):
        leg.triangles[first + step], leg.crossings[first + step] = scratch.trail.triangles[step], vertex
    leg.size += growth
    return True
