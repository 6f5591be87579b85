"""The search's estimate of the cost still to come.

A link can beat any bound on walking. So the search steers for targets: the goal, and the entries of the
links that might lead there sooner, each with a bound on the cost from there on.
"""

import math

from navmesh.geometry.halfedges import NONE, next_edge, triangle_of
from navmesh.geometry.plane import clamp, crossing_fraction, dot, greater, lerp, lesser, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.cone import Cone, last_turn
from navmesh.paths.landmarks import MIN_TRIANGLES, interpolate_row, landmark_bound
from navmesh.query.filters import Filter, connection_cost
from navmesh.query.scratch import MAX_SURVEYED, Scratch
from navmesh.support.arrays import Records

# On a large mesh, trusting the heuristic a little too much costs a little length and saves much search.
HEURISTIC_WEIGHT = 1.1
# The first search counts on the links whose paths seem at most this much dearer than the best.
_FIRST_HOPE = 1.1
_START_ROW, _GOAL_ROW, _FIRST_LINK_ROW = 0, 1, 2


@subkernel
def choose_targets(mesh: Mesh, filter: Filter, scratch: Scratch, use_landmarks: bool) -> None:
    """List the goal, then the links that might help, the most promising first."""
    scratch.heuristic.use_landmarks = (
        use_landmarks and len(mesh.landmarks) > 0 and len(mesh.connections) <= MAX_SURVEYED
    )
    goal = scratch.heuristic.targets[0]
    _place(mesh, scratch, goal, scratch.ends.goal_triangle, scratch.ends.goal, _GOAL_ROW)
    goal.rest = 0.0
    scratch.heuristic.target_count = scratch.heuristic.candidate_count = 1
    if len(mesh.connections) > 0:
        _weigh_links(mesh, filter, scratch)


@subkernel
def admit_all_targets(scratch: Scratch) -> None:
    scratch.heuristic.target_count = scratch.heuristic.candidate_count


@subkernel
def admit_targets(mesh: Mesh, filter: Filter, scratch: Scratch, limit: float) -> bool:
    """Start using the links that might give a path cheaper than `limit`. False if there are no new ones.

    This is A* over links, forward from the start, since the best way to one link may lead through others.
    """
    heuristic, before = scratch.heuristic, scratch.heuristic.target_count
    targets, spare = heuristic.targets, len(heuristic.targets) - 1
    while True:
        best, least = NONE, limit
        for index in range(heuristic.target_count, heuristic.candidate_count):
            if targets[index].total < least:
                best, least = index, targets[index].total
        if best == NONE:
            return heuristic.target_count > before
        targets[spare] = targets[best]
        targets[best] = targets[heuristic.target_count]
        targets[heuristic.target_count] = targets[spare]
        heuristic.target_count += 1
        link = _link_of(targets[spare])
        at_exit = least - targets[spare].rest + heuristic.link_ends[2 * link + 1].rest
        for index in range(heuristic.target_count, heuristic.candidate_count):
            target = targets[index]
            walk = _walk_between_links(mesh, scratch, link, _link_of(target))
            target.total = lesser(at_exit + filter.cheapest * walk + target.rest, target.total)


@hot_subkernel
def _link_of(target: Records) -> int:
    return (target.row - _FIRST_LINK_ROW) >> 1


@subkernel
def heuristic_at(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex) -> float:
    """A bound on the cost from a point to the goal."""
    here = scratch.heuristic.targets[len(scratch.heuristic.targets) - 1]
    _place(mesh, scratch, here, triangle, point, _START_ROW)
    best = math.inf
    for index in range(scratch.heuristic.target_count):
        target = scratch.heuristic.targets[index]
        best = lesser(filter.cheapest * _between(mesh, scratch, here, target) + target.rest, best)
    return best


@hot_subkernel
def heuristic_weight(mesh: Mesh) -> float:
    return HEURISTIC_WEIGHT if mesh.base_count >= MIN_TRIANGLES else 1.0


@hot_subkernel
def heuristic_through(mesh: Mesh, filter: Filter, scratch: Scratch, cone: Cone, entry: int) -> float:
    """The cost of a whole path through a cone and the half-edge `entry`, over ground of one cost."""
    heuristic, left, best = scratch.heuristic, mesh.xy[entry], math.inf
    portal, weight = mesh.xy[next_edge(entry)] - left, heuristic_weight(mesh)
    for index in range(heuristic.target_count):
        target = heuristic.targets[index]
        if is_cut_off(mesh, scratch, triangle_of(entry), target):
            continue
        if index > 0:
            nearest = math.sqrt(_squared_bound(mesh, scratch, entry, target)) - norm(portal)
            if weight * (filter.cheapest * nearest + target.rest) >= best:
                continue
        seeming = seeming_place(mesh, scratch, entry, target)
        turn = last_turn(cone, seeming)
        point = left + scaled(
            portal, clamp(crossing_fraction(left, left + portal, turn, seeming - turn), 0.0, 1.0)
        )
        length = norm(turn - cone.root) + norm(point - turn) + weight * norm(seeming - point)
        best = lesser(filter.cheapest * length + weight * target.rest, best)
    return cone.cost + best


@hot_subkernel
def is_cut_off(mesh: Mesh, scratch: Scratch, triangle: int, target: Records) -> bool:
    """Whether it is known that no walk leads from the triangle to the target."""
    return (
        len(mesh.connections) > 0
        and scratch.heuristic.use_landmarks
        and target.island != mesh.base_island[mesh.parent[triangle]]
    )


@hot_subkernel
def seeming_place(mesh: Mesh, scratch: Scratch, edge: int, target: Records) -> complex:
    """Walls make a target seem farther, and elsewhere: left of the half-edge, as far as it is from both ends."""
    first, along = mesh.xy[edge], mesh.xy[next_edge(edge)] - mesh.xy[edge]
    scale = 1 / dot(along, along)
    near = _squared_bound(mesh, scratch, edge, target) * scale
    share = (near - _squared_bound(mesh, scratch, next_edge(edge), target) * scale + 1) / 2
    return first + along * complex(share, math.sqrt(greater(near - share * share, 0.0)))


@hot_subkernel
def _squared_bound(mesh: Mesh, scratch: Scratch, corner: int, target: Records) -> float:
    square = dot(target.xy - mesh.xy[corner], target.xy - mesh.xy[corner])
    if not scratch.heuristic.use_landmarks:
        return square
    rows = scratch.heuristic.place_rows
    bound = landmark_bound(mesh, mesh.landmarks, mesh.landmark_row[corner], rows, target.row) - target.doubt
    return greater(bound * abs(bound), square)


@subkernel
def _weigh_links(mesh: Mesh, filter: Filter, scratch: Scratch) -> None:
    """Dijkstra's search backward from the goal, over links alone, with bounds in place of walks.

    A link that cannot beat the bound from its own entry helps no path, and is left out.
    """
    _survey_links(mesh, scratch)
    count, ends, targets, goal = (
        len(mesh.connections),
        scratch.heuristic.link_ends,
        scratch.heuristic.targets,
        scratch.heuristic.targets[0],
    )
    waiting, best = 0, NONE
    for link in range(count):
        connection, entry, leaving = mesh.connections[link], ends[2 * link], ends[2 * link + 1]
        toll = connection_cost(filter, connection)
        if toll < filter.cheapest * _between(mesh, scratch, entry, leaving) - mesh.touch:
            # A wide link may be entered and left up to half its width from the middle.
            leaving.rest = greater(toll - filter.cheapest * norm(connection.last - connection.first), 0.0)
            entry.rest = leaving.rest + filter.cheapest * _between(mesh, scratch, leaving, goal)
            entry.total = filter.cheapest * _between(mesh, scratch, entry, goal)  # for now: the bound to beat
            scratch.visited.stack[waiting] = link
            waiting += 1

    while True:
        waiting, best = _settle_next(mesh, filter, scratch, waiting, best)
        if best == NONE:
            break
        targets[scratch.heuristic.candidate_count] = ends[2 * best]
        scratch.heuristic.candidate_count += 1

    start, least = targets[len(targets) - 1], math.inf
    _place(mesh, scratch, start, scratch.ends.start_triangle, scratch.ends.start, _START_ROW)
    for index in range(scratch.heuristic.candidate_count):
        targets[index].total = (
            filter.cheapest * _between(mesh, scratch, start, targets[index]) + targets[index].rest
        )
        least = lesser(targets[index].total, least)
    if scratch.heuristic.use_landmarks:
        admit_targets(mesh, filter, scratch, least * _FIRST_HOPE + mesh.touch)
    else:
        admit_all_targets(scratch)


@hot_subkernel
def _settle_next(mesh: Mesh, filter: Filter, scratch: Scratch, waiting: int, settled: int) -> tuple[int, int]:
    """Let the waiting links lead on to the one last settled. Gives how many still wait, and the next or NONE."""
    ends, stack, rate = scratch.heuristic.link_ends, scratch.visited.stack, filter.cheapest
    onward = 0.0 if settled == NONE else ends[2 * settled].rest
    kept, best, least = 0, NONE, math.inf
    for place in range(waiting):
        link = stack[kept] = stack[place]
        entry, toll = ends[2 * link], ends[2 * link + 1].rest
        rest, to_beat = entry.rest, entry.total
        if settled != NONE:
            walk = _walk_between_links(mesh, scratch, link, settled)
            rest = entry.rest = lesser(toll + rate * walk + onward, rest)
        # Links settled later are no nearer to the goal, so drop one that could not win even with no walk.
        kept += (link != settled) & (lesser(rest, toll + onward) < to_beat)
        if (link != settled) & (rest < to_beat) & (rest < least):
            best, least = link, rest
    return kept, best


@subkernel
def _survey_links(mesh: Mesh, scratch: Scratch) -> None:
    """Place the ends of every link, and bound the walks between them, unless the last query's still hold."""
    count, ends = len(mesh.connections), scratch.heuristic.link_ends
    unit = mesh.landmark_unit if scratch.heuristic.use_landmarks else 0.0
    is_known = scratch.heuristic.surveyed_count == count and scratch.heuristic.surveyed_unit == unit
    for end in range(2 * count):
        connection = mesh.connections[end >> 1]
        point = lerp(connection.first, connection.last, 0.5) + (connection.offset if end & 1 else 0j)
        triangle = mesh.parent[connection.landing if end & 1 else connection.triangle]
        is_known = is_known and ends[end].xy == point and ends[end].triangle == triangle
        if not is_known or not scratch.heuristic.use_landmarks:
            _place(mesh, scratch, ends[end], triangle, point, _FIRST_LINK_ROW + end)
    if scratch.heuristic.use_landmarks and not is_known:
        for pair in range(count * count):
            scratch.heuristic.link_walks[pair] = _between(
                mesh, scratch, ends[2 * (pair % count) + 1], ends[2 * (pair // count)]
            )
    scratch.heuristic.surveyed_count, scratch.heuristic.surveyed_unit = count, unit


@hot_subkernel
def _walk_between_links(mesh: Mesh, scratch: Scratch, first: int, second: int) -> float:
    if scratch.heuristic.use_landmarks:
        return scratch.heuristic.link_walks[second * len(mesh.connections) + first]
    return norm(scratch.heuristic.link_ends[2 * first + 1].xy - scratch.heuristic.link_ends[2 * second].xy)


@subkernel
def _place(mesh: Mesh, scratch: Scratch, target: Records, triangle: int, point: complex, row: int) -> None:
    target.xy, target.row, target.triangle = point, row, triangle
    target.island = mesh.base_island[mesh.parent[triangle]]
    if scratch.heuristic.use_landmarks:
        target.doubt = interpolate_row(mesh, triangle, point, scratch.heuristic.place_rows, row)


@subkernel
def _between(mesh: Mesh, scratch: Scratch, a: Records, b: Records) -> float:
    """A bound on the walk from a to b."""
    distance = norm(a.xy - b.xy)
    if scratch.heuristic.use_landmarks:
        if a.island != b.island:
            return math.inf
        bound = landmark_bound(mesh, scratch.heuristic.place_rows, a.row, scratch.heuristic.place_rows, b.row)
        distance = greater(bound - a.doubt - b.doubt, distance)
    return distance
