"""The search's estimate of the cost still to come.

A link can beat any bound on walking. So the search steers for targets: the goal, and the entries of the
links that might lead there sooner, each with a bound on the cost from there on.
"""

import math

from navmesh.arrays import Records
from navmesh.geometry.plane import clamp, crossing_fraction, dot, lerp, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.arrays import Mesh
from navmesh.mesh.topology import next_edge
from navmesh.query.cone import last_turn
from navmesh.query.landmarks import estimate_row, landmark_bound
from navmesh.query.rules import Rules, crossing_cost
from navmesh.query.scratch import Scratch

# Trusting landmarks a little too much costs a little length and saves much search.
GREED = 1.05
# Links are weighed against each other in pairs. Past this many, plain distance is the quicker guide.
_MAX_CROSSINGS_WITH_LANDMARKS = 400
_START_ROW, _GOAL_ROW = 0, 1


@subkernel
def choose_targets(mesh: Mesh, rules: Rules, scratch: Scratch, use_landmarks: bool) -> None:
    """List the goal, then the links that might help, the most promising first."""
    scratch.use_landmarks = (
        use_landmarks and len(mesh.landmarks) > 0 and len(mesh.crossings) <= _MAX_CROSSINGS_WITH_LANDMARKS
    )
    goal = scratch.targets[0]
    _place(mesh, scratch, goal, scratch.goal_triangle, scratch.goal, _GOAL_ROW)
    goal.rest = 0.0
    scratch.target_count = scratch.candidate_count = 1
    if len(mesh.crossings) > 0:
        _weigh_links(mesh, rules, scratch)


@subkernel
def admit_targets(scratch: Scratch, limit: float) -> bool:
    """Start using the links that might give a path cheaper than `limit`. False if there are no new ones."""
    before = scratch.target_count
    for index in range(before, scratch.candidate_count):
        if scratch.targets[index].total < limit:
            _swap(scratch, index, scratch.target_count)
            scratch.target_count += 1
    return scratch.target_count > before


@subkernel
def estimate_at(mesh: Mesh, rules: Rules, scratch: Scratch, triangle: int, point: complex) -> float:
    """A bound on the cost from a point to the goal."""
    here = scratch.targets[len(scratch.targets) - 1]
    _place(mesh, scratch, here, triangle, point, _START_ROW)
    best = math.inf
    for index in range(scratch.target_count):
        target = scratch.targets[index]
        best = clamp(_between(mesh, rules, scratch, here, target) + target.rest, 0.0, best)
    return best


@hot_subkernel
def estimate_through(
    mesh: Mesh, rules: Rules, scratch: Scratch, node: Records, rate: float
) -> tuple[float, complex]:
    """The cost of a whole path through the node's portal, and where it crosses the portal."""
    left_corner, right_corner = node.entry, next_edge(node.entry)
    left, right = mesh.xy[left_corner], mesh.xy[right_corner]
    width = norm(right - left)
    heading = scaled(right - left, 1 / width)
    best, best_point = math.inf, left
    for index in range(scratch.target_count):
        target, weight = scratch.targets[index], 1.0
        to_left, to_right = dot(target.xy - left, target.xy - left), dot(target.xy - right, target.xy - right)
        if scratch.use_landmarks:
            if target.island != mesh.base_island[mesh.parent[node.triangle]]:
                continue
            rows, weight = scratch.place_rows, GREED
            bound = landmark_bound(mesh, mesh.landmarks, mesh.landmark_row[left_corner], rows, target.row)
            to_left = clamp((bound - target.doubt) * abs(bound - target.doubt), to_left, math.inf)
            bound = landmark_bound(mesh, mesh.landmarks, mesh.landmark_row[right_corner], rows, target.row)
            to_right = clamp((bound - target.doubt) * abs(bound - target.doubt), to_right, math.inf)
        # Walls make the target seem farther, and elsewhere: put it beyond the portal, that far from its ends.
        along = (to_left - to_right + width * width) / (2 * width)
        seeming = left + heading * complex(along, math.sqrt(clamp(to_left - along * along, 0.0, math.inf)))
        turn = last_turn(node, seeming)
        point = lerp(left, right, clamp(crossing_fraction(left, right, turn, seeming - turn), 0.0, 1.0))
        total = rate * (norm(turn - node.root) + norm(point - turn))
        total += weight * (rules.cheapest * norm(seeming - point) + target.rest)
        if total < best:
            best, best_point = total, point
    return node.cost + best, best_point


@subkernel
def _weigh_links(mesh: Mesh, rules: Rules, scratch: Scratch) -> None:
    """Dijkstra's search backward from the goal, over links alone, with bounds in place of walks.

    A link that cannot beat the bound from its own entry helps no path, and is left out.
    """
    count, targets, goal = len(mesh.crossings), scratch.targets, scratch.targets[0]
    place = targets[len(targets) - 1]
    for index in range(count):
        crossing, entry, leaving = mesh.crossings[index], targets[1 + index], scratch.link_exits[index]
        middle = lerp(crossing.first, crossing.last, 0.5)
        _place(mesh, scratch, entry, crossing.triangle, middle, 2 + 2 * index)
        _place(mesh, scratch, leaving, crossing.landing, middle + crossing.offset, 3 + 2 * index)
        # A wide link may be entered and left up to half its width from the middle.
        toll = crossing_cost(rules, crossing)
        leaving.rest = clamp(toll - rules.cheapest * norm(crossing.last - crossing.first), 0.0, math.inf)
        entry.rest = math.inf
        entry.total = _between(mesh, rules, scratch, entry, goal)  # for now: the bound to beat
        if toll >= _between(mesh, rules, scratch, entry, leaving) - mesh.touch:
            leaving.rest = math.inf
    waiting = 1
    for index in range(1, count + 1):
        if scratch.link_exits[index - 1].rest < math.inf:
            _swap(scratch, index, waiting)
            waiting += 1

    settled = 1
    while True:
        last, best = targets[settled - 1], 0
        for index in range(settled, waiting):
            entry = targets[index]
            leaving = scratch.link_exits[(entry.row >> 1) - 1]
            entry.rest = clamp(
                leaving.rest + _between(mesh, rules, scratch, leaving, last) + last.rest, 0.0, entry.rest
            )
            if entry.rest < entry.total and (best == 0 or entry.rest < targets[best].rest):
                best = index
        if best == 0:
            break
        _swap(scratch, best, settled)
        settled += 1

    scratch.candidate_count = settled
    _place(mesh, scratch, place, scratch.start_triangle, scratch.start, _START_ROW)
    least = math.inf
    for index in range(settled):
        targets[index].total = _between(mesh, rules, scratch, place, targets[index]) + targets[index].rest
        least = clamp(targets[index].total, 0.0, least)
    admit_targets(scratch, least * 1.1 + mesh.touch if scratch.use_landmarks else math.inf)


@subkernel
def _place(mesh: Mesh, scratch: Scratch, target: Records, triangle: int, point: complex, row: int) -> None:
    target.xy, target.row, target.island = point, row, mesh.base_island[mesh.parent[triangle]]
    if scratch.use_landmarks:
        target.doubt = estimate_row(mesh, triangle, point, scratch.place_rows, row)


@subkernel
def _between(mesh: Mesh, rules: Rules, scratch: Scratch, a: Records, b: Records) -> float:
    """A bound on the cost of walking from a to b."""
    distance = norm(a.xy - b.xy)
    if scratch.use_landmarks:
        if a.island != b.island:
            return math.inf
        bound = landmark_bound(mesh, scratch.place_rows, a.row, scratch.place_rows, b.row)
        distance = clamp(bound - a.doubt - b.doubt, distance, math.inf)
    return distance * rules.cheapest


@subkernel
def _swap(scratch: Scratch, first: int, second: int) -> None:
    a, b = scratch.targets[first], scratch.targets[second]
    a.xy, b.xy = b.xy, a.xy
    a.rest, b.rest = b.rest, a.rest
    a.total, b.total = b.total, a.total
    a.doubt, b.doubt = b.doubt, a.doubt
    a.island, b.island = b.island, a.island
    a.row, b.row = b.row, a.row
