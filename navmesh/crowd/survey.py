"""Looking along the route: where to steer, how far is left, and how fast the corners can be taken."""

import math

from navmesh.crowd.corridor import LEG_END, leads_on, next_corner, portal, step_into, top
from navmesh.crowd.state import GOAL, State, load_filter, request_search
from navmesh.geometry.halfedges import next_edge
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter, cost_of
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

_STEPS_BETWEEN_SHORTCUTS = 8
_SWING = 2.0  # radii that momentum may carry an agent wide of a corner


@kernel
def survey(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, first: int, stop: int, dt: float
) -> None:
    """Bring the surveys of these rows up to date for a step of `dt`. With inf, they reach the goal."""
    for row in range(first, stop):
        agent = state.agents[row]
        if agent.route_size > 0 and agent.surveyed_for < dt:
            load_filter(state, filter, agent)
            bend, place, corner = next_corner(mesh, state, top(agent), agent.xy)
            while corner >= 0 and _cut_short(mesh, filter, scratch, state, agent, bend, place, corner):
                if agent.route_size == 0:
                    break
                passed = bend
                bend, place, corner = next_corner(mesh, state, top(agent), agent.xy)
                if norm(bend - agent.xy) <= norm(passed - agent.xy):
                    break
            if agent.route_size > 0:
                _measure(mesh, filter, state, agent, bend, place, corner, dt)
                agent.surveyed_for = dt


@subkernel
def arrival_slack(mesh: Mesh, agent: Records) -> float:
    """This near counts as there."""
    return 4 * mesh.touch + 1e-9 * agent.radius


@subkernel
def aim(mesh: Mesh, state: State, agent: Records, bend: complex, last: int, margin: float) -> complex:
    """The point to head for: the next bend, or with a margin, past the circles round the wall corners."""
    ahead = bend - agent.xy
    if margin == 0 or norm(ahead) == 0:
        return bend
    left = right = 0j  # the view narrows, as in the funnel
    left_point = right_point = bend
    place = top(agent)
    while place >= last and leads_on(state.stages[place]):
        edge = portal(mesh, state, place)
        for side in range(2):
            corner, turn = (next_edge(edge), -1.0) if side == 0 else (edge, 1.0)
            offset = mesh.xy[corner] - agent.xy
            if not (mesh.on_wall[corner] and 0 < dot(offset, ahead) <= dot(ahead, ahead)):
                continue
            if -turn * cross(unit(ahead), offset) >= margin:
                continue
            along = math.sqrt(greater(dot(offset, offset) - margin * margin, 0.0))
            tangent = unit(offset * complex(along, turn * margin))
            point = agent.xy + scaled(tangent, greater(along, margin / 4))
            if side == 0 and cross(left, tangent) <= 0:
                left, left_point = tangent, point
            elif side == 1 and cross(right, tangent) >= 0:
                right, right_point = tangent, point
        if left != 0 and right != 0:
            break
        place -= 1
    if right == 0 or (left != 0 and norm(left_point - agent.xy) < norm(right_point - agent.xy)):
        return left_point
    return right_point


@subkernel
def _cut_short(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    agent: Records,
    bend: complex,
    place: int,
    corner: int,
) -> bool:
    """Drifting leaves the route hooked round vertices that no longer matter. Unhook it from its first bend."""
    is_due = (state.steps + agent.id) % _STEPS_BETWEEN_SHORTCUTS == 0
    if not agent.has_strayed or (mesh.on_wall[corner] and not is_due):
        return False
    if filter.radius > 0:  # a clear view does not show that a gap is wide enough
        if is_due and not mesh.on_wall[corner] and agent.auto_repath:
            request_search(state, agent)
        return False
    beyond, last, _ = next_corner(mesh, state, place - 1, bend)
    target = state.stages[last].triangle
    cheapest = cost_of(mesh, filter, target)
    for passed in range(last + 1, top(agent) + 1):
        cheapest = lesser(cheapest, cost_of(mesh, filter, state.stages[passed].triangle))
    if not can_see(mesh, filter, scratch, agent.triangle, agent.xy, target, beyond, cheapest):
        return False
    agent.route_size = last - agent.route_start + 1
    for step in range(scratch.trail.size - 1, -1, -1):
        step_into(mesh, state, agent, scratch.trail.triangles[step])
    return True


@subkernel
def _measure(
    mesh: Mesh,
    filter: Filter,
    state: State,
    agent: Records,
    bend: complex,
    place: int,
    corner: int,
    dt: float,
) -> None:
    speed, acceleration = agent.speed, agent.acceleration
    sight = agent.stopping_distance + speed * (speed / (2 * acceleration) + 2 * dt) + agent.radius
    if agent.is_queueing or not agent.auto_repath or dt == math.inf:
        sight = math.inf
    agent.target = aim(mesh, state, agent, bend, place, filter.radius)
    agent.cornering_speed = math.inf
    length, heading = norm(bend - agent.xy), unit(bend - agent.xy)
    while length <= sight and not (corner == LEG_END and state.stages[place].kind == GOAL):
        point, sideways = bend, 1.0  # the share of its speed that the bend turns into a swing
        to_bend = length
        if corner == LEG_END:
            entry, landing = state.stages[place], state.stages[place - 1]
            rise = height_at(mesh, landing.triangle, landing.point) - height_at(mesh, entry.triangle, point)
            length += norm(complex(norm(landing.point - point), rise))
            place, point, heading = place - 1, landing.point, 0j
        bend, place, corner = next_corner(mesh, state, place - 1, point)
        length += norm(bend - point)
        if dot(heading, bend - point) > 0:
            sideways = abs(cross(heading, unit(bend - point)))
        heading = unit(bend - point)
        room = _SWING * agent.radius / (sideways * sideways) + to_bend
        # Long steps follow the corners exactly, so what one step can change is always safe.
        safe = math.sqrt(2 * acceleration * room) + acceleration * dt
        agent.cornering_speed = lesser(agent.cornering_speed, safe)
    agent.remaining = length
    near_enough = agent.stopping_distance or arrival_slack(mesh, agent)
    if length <= near_enough and agent.link < 0 and agent.ticket == 0:
        agent.is_resting = agent.has_rested = True
