"""Looks along the corridor for where to steer, how far is left, and how fast the corners can be taken.

The funnel is run again only when its answer may have changed: near a corner, or once the agent is off its course.
"""

import math

from navmesh.crowd.corridor.bridging import cross_gap, note_gap
from navmesh.crowd.corridor.edits import mark_stale
from navmesh.crowd.corridor.entries import (
    BROKEN,
    LEG_END,
    has_room,
    is_live,
    link_at,
    next_corner,
    pass_bend,
    portal,
    step_into,
    top,
)
from navmesh.crowd.corridor.slopes import added_along_corridor, added_along_trail, is_level
from navmesh.crowd.events import flag_events
from navmesh.crowd.memory import (
    COST_BEND,
    GOAL,
    OPEN,
    Context,
    arrival_slack,
    foresight,
    load_filter,
    request_search,
)
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space, to_world
from navmesh.mesh.topology import place_in_world
from navmesh.query.filters import ANY_COST, cost_of
from navmesh.query.ray import can_see
from navmesh.support.arrays import Int64s, Records

_STEPS_BETWEEN_SHORTCUTS = 8
_MOST_GAPS = 4  # that rays cross in one reading of a corridor
_INSIDE = 1e-6  # the share of its stopping distance by which an agent makes sure to be within it
# These are in radii.
_SWING = 2.0  # by which momentum may carry an agent wide of a corner
_SWING_ON_SLOPES = 0.5  # there it keeps to its path, and this only slows it down for sharp corners
_OFF_COURSE, _OFF_COURSE_ALONE = 0.25, 1e-6  # aside, after which it reads its corridor again
_AT_BEND, _NEAR_BEND = 0.05, 3.0  # from a bend: it is there, and it may have passed it


@kernel
def steer_agents(context: Context, first: int, stop: int, rows: Int64s) -> int:
    """Steers these agents after a command, so that what users read is right before the next step."""
    for index in range(first, stop):
        agent = context.state.agents[rows[index]]
        if not has_room(context, agent):
            return index
        load_filter(context, agent)
        steer(context, agent, 0.0, True)
        flag_events(context.state, agent)
    return stop


@hot_subkernel
def steer(context: Context, agent: Records, dt: float, is_alone: bool) -> None:
    """Brings what the agent knows of the way ahead up to date for a step of `dt`."""
    steering, corridor, settings = agent.steering, agent.corridor, agent.settings
    if corridor.count == 0 or steering.dt >= dt:
        return
    ahead = steering.corner - agent.xy
    off_course = settings.radius * (_OFF_COURSE_ALONE if is_alone else _OFF_COURSE)
    is_on_course = dot(ahead, steering.course) > foresight(agent, dt) + _NEAR_BEND * settings.radius
    if not (is_on_course and abs(cross(ahead, steering.course)) <= off_course):
        _read_corridor(context, agent, dt)
        if corridor.has_gap or corridor.count == 0:
            return
    steering.dt = dt
    length = distance_in_space((agent.xy, agent.ground), (steering.corner, steering.corner_height))
    if context.mesh.has_slopes:
        length = greater(length, norm(steering.corner - agent.xy) + agent.slope.to_corner)
    steering.remaining = steering.beyond + length
    slack = arrival_slack(context.mesh, agent)
    steering.stop_at = settings.stopping_distance
    if steering.stop_at > 0 and steering.remaining <= foresight(agent, dt):
        steering.stop_at = _length_inside(
            context, agent, settings.stopping_distance * (1 - _INSIDE) - 2 * slack
        )
    if steering.remaining <= greater(steering.stop_at, slack) and agent.link.key < 0 and corridor.ticket == 0:
        agent.rest.is_resting = agent.rest.has_rested = True


@subkernel
def _length_inside(context: Context, agent: Records, reach: float) -> float:
    """Returns how far from the end an agent may stop and still be within `reach` of the goal as it was given."""
    layout = context.mesh.layout
    lift = 0.0 if context.mesh.is_flat else agent.settings.base_offset
    if agent.goal.surface == NONE:
        return greater(reach, 0.0)
    here, here_height = to_world(layout, agent.surface, agent.xy, agent.ground + lift)
    end, end_height = to_world(
        layout, agent.corridor.end_surface, agent.corridor.end, agent.corridor.end_height + lift
    )
    goal, height = to_world(
        layout, agent.goal.surface, agent.goal.xy + agent.goal.offset, agent.goal.height + agent.goal.rise
    )
    miss = distance_in_space((end, end_height), (goal, height))
    away = distance_in_space((end, end_height), (here, here_height))
    if miss >= reach or away == 0:
        return greater(reach, 0.0)
    along = (dot(here - end, goal - end) + (here_height - end_height) * (height - end_height)) / away
    return lesser(along + math.sqrt(reach * reach - miss * miss + along * along), reach)


@subkernel
def _read_corridor(context: Context, agent: Records, dt: float) -> None:
    """Finds an agent's next corner, target and cornering speed. It crosses any gaps, or asks for a bridge."""
    steering = agent.steering
    corner, place, vertex = _first_corner(context, agent)
    is_far = (
        steering.beyond >= 0
        and norm(steering.corner - agent.xy) > foresight(agent, dt) + _NEAR_BEND * agent.settings.radius
    )
    # A gap beyond a corner that is still far off can wait for a whole search.
    if (
        vertex == BROKEN
        and agent.corridor.count > 0
        and is_far
        and place < top(agent) - 1
        and steering.course != 0
    ):
        mark_stale(context, agent, 0.0)
        steering.course = unit(steering.corner - agent.xy)
        return
    crossed = 0
    while vertex == BROKEN or not _is_measured(context, agent, corner, place, vertex):
        if crossed == _MOST_GAPS or not cross_gap(context, agent) or agent.corridor.count == 0:
            note_gap(context, agent)
            return
        crossed += 1
        corner, place, vertex = _first_corner(context, agent)
    if context.mesh.has_slopes:
        ends = (agent.xy, agent.ground), (corner, steering.corner_height)
        agent.slope.to_corner = added_along_corridor(context, top(agent), place, ends[0], ends[1])[0]
    steering.target = aim(context, agent, corner, place)
    is_hooked = vertex >= 0 and not context.mesh.on_wall[vertex]
    steering.course = 0j if context.margin > 0 or is_hooked else unit(corner - agent.xy)
    steering.cornering_speed = _cornering_speed(context, agent, place, vertex, dt)


@subkernel
def _first_corner(context: Context, agent: Records) -> tuple[complex, int, int]:
    """Returns an agent's `next_corner`, after dropping the bends that it has passed and any corners it can skip."""
    passed = 0.0
    while True:
        corner, place, vertex = next_corner(context, agent, top(agent), agent.xy)
        bend = _leg_end_at(context, agent, corner, place, vertex)
        if bend != NONE and _has_passed(context, agent, bend):
            pass_bend(context, agent, bend)
            passed = 0.0
        elif (
            vertex >= 0
            and norm(corner - agent.xy) > passed
            and _cut_short(context, agent, corner, place, vertex)
        ):
            passed = norm(corner - agent.xy)
        else:
            return corner, place, vertex
        if agent.corridor.count == 0:
            return corner, place, BROKEN


@subkernel
def _leg_end_at(context: Context, agent: Records, corner: complex, place: int, vertex: int) -> int:
    """Returns the place of the entry whose leg ends at a corner, or NONE. A bend at a vertex may hide behind it."""
    if vertex < 0 or norm(corner - agent.xy) > _NEAR_BEND * greater(agent.settings.radius, context.margin):
        return place if vertex == LEG_END else NONE
    beyond, last, vertex = next_corner(context, agent, place - 1, corner)
    return last if vertex == LEG_END and norm(beyond - corner) <= arrival_slack(context.mesh, agent) else NONE


@subkernel
def _has_passed(context: Context, agent: Records, place: int) -> bool:
    """Returns whether the leg ends at a bend that the agent is at or beyond.

    An agent that others deflect need only come near a bend that costs have made.
    """
    number = context.state.entries[place].waypoint
    if number < 0 or context.state.waypoints[number].link >= 0:
        return False
    bend = context.state.waypoints[number]
    if agent.corridor.seeks_room:
        return dot(agent.xy - bend.point, bend.onward) >= -arrival_slack(context.mesh, agent)
    radii = norm(agent.xy - bend.point) / greater(agent.settings.radius, context.margin)
    steering, is_kept_off, at_bend = agent.steering, context.margin > 0, _AT_BEND
    if context.mesh.has_slopes:  # most bends are in the open, and it walks right through them
        at_bend = _AT_BEND if is_level(context.mesh, agent.triangle) else 0.0
        is_kept_off &= steering.corner == bend.point and steering.target != bend.point
    is_loose = bend.link == COST_BEND and (agent.motion.is_deflected or is_kept_off)
    if radii <= (_NEAR_BEND / 2 if is_loose else at_bend):
        return True
    return radii <= _NEAR_BEND and dot(agent.xy - bend.point, bend.onward) >= 0


@subkernel
def aim(context: Context, agent: Records, corner: complex, last: int) -> complex:
    """Returns the point to head for: the next corner or, with a margin, one that clears the walls' corners by that."""
    mesh, margin, ahead = context.mesh, context.margin, corner - agent.xy
    if margin == 0 or norm(ahead) == 0:
        return corner
    left = right = 0j  # the view narrows, as in the funnel
    left_point = right_point = corner
    place = top(agent)
    while place >= last and context.state.entries[place].waypoint == OPEN:
        edge = portal(mesh, context.state, place)
        for side in range(2):
            vertex, turn = (next_edge(edge), -1.0) if side == 0 else (edge, 1.0)
            offset = mesh.xy[vertex] - agent.xy
            if not (mesh.on_wall[vertex] and 0 < dot(offset, ahead) <= dot(ahead, ahead)):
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
def _cut_short(context: Context, agent: Records, corner: complex, place: int, vertex: int) -> bool:
    """Skips the corridor's first corner if the next one is in view, and returns whether it has.

    An agent that strays leaves its corridor hooked round vertices that no longer matter.
    """
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    entries = context.state.entries
    is_due = (context.state.steps + agent.id) % _STEPS_BETWEEN_SHORTCUTS == 0
    if not agent.corridor.has_strayed or (mesh.on_wall[vertex] and not is_due):
        return False
    if context.margin > 0:  # a clear view does not show that a gap is wide enough
        if is_due and not mesh.on_wall[vertex] and agent.settings.auto_repath:
            request_search(context, agent)
        return False
    beyond, last, next_vertex = next_corner(context, agent, place - 1, corner)
    is_at_open_vertex = not mesh.on_wall[vertex] and norm(corner - agent.xy) <= agent.settings.radius
    if next_vertex == BROKEN:
        if is_at_open_vertex:  # it cannot tell how to get past until the way on is mended
            note_gap(context, agent)
        return False
    target = entries[last].triangle
    cheapest = cost_of(mesh, filter, target)
    for passed in range(last + 1, top(agent) + 1):
        cheapest = lesser(cheapest, cost_of(mesh, filter, entries[passed].triangle))
    if is_at_open_vertex:
        cheapest = ANY_COST  # it cannot hit the corner of a dear area exactly, and would circle it for ever
    most, here, there = math.inf, (agent.xy, agent.ground), (beyond, 0.0)
    if mesh.has_slopes and not is_at_open_vertex:  # the straight way may lead over a hill
        turn = (corner, height_at(mesh, entries[place].triangle, corner))
        there = (beyond, height_at(mesh, target, beyond))
        most = (
            cheapest * (norm(corner - agent.xy) + norm(beyond - corner) - norm(beyond - agent.xy))
            + 4 * mesh.touch
        )
        most += added_along_corridor(context, top(agent), place, here, turn)[1]
        most += added_along_corridor(context, place - 1, last, turn, there)[1]
    if not can_see(mesh, filter, scratch, agent.triangle, agent.xy, target, beyond, cheapest):
        return False
    if most < math.inf and added_along_trail(context, here, there)[1] > most:
        return False
    agent.corridor.count = last - agent.corridor.start + 1
    for step in range(scratch.trail.size - 1, -1, -1):
        step_into(context, agent, scratch.trail.triangles[step])
    return True


@hot_subkernel
def _is_measured(context: Context, agent: Records, corner: complex, place: int, vertex: int) -> bool:
    """Returns whether the length beyond a corner is known. It measures that if the corner is new."""
    return (corner == agent.steering.corner and agent.steering.beyond >= 0) or _measure(
        context, agent, corner, place, vertex
    )


@subkernel
def _measure(context: Context, agent: Records, corner: complex, place: int, vertex: int) -> bool:
    """Notes a new first corner, and the length from there on. Returns False if a gap leaves that unknown.

    A corner that follows the last first corner, or comes just before it, needs no walk to the end.
    """
    steering = agent.steering
    mesh, state = context.mesh, context.state
    # `first` is the new corner and `old` the last one. `from_old` is the length beyond it, if it follows that.
    first = here = corner, height_at(mesh, state.entries[place].triangle, corner)
    old = (steering.corner, steering.corner_height)
    second, length = first, 0.0
    is_known = steering.beyond >= 0
    from_old = steering.beyond - distance_in_space(old, first)
    follows_old = is_known and first == (steering.second, steering.second_height)
    to_second = 0.0
    if follows_old and mesh.has_slopes:
        from_old = steering.beyond - norm(old[0] - corner) - agent.slope.to_second
    while not (vertex == LEG_END and state.entries[place].waypoint == GOAL):
        has_link = link_at(state, place, vertex) >= 0
        if has_link:
            entry, landing = state.entries[place], state.entries[place - 1]
            if not is_live(mesh, landing):
                return False
            start, onward = here, state.waypoints[entry.waypoint].onward
            here = onward, height_at(mesh, landing.triangle, onward)
            length += distance_in_space(
                place_in_world(mesh, entry.triangle, start[0], start[1]),
                place_in_world(mesh, landing.triangle, here[0], here[1]),
            )
        is_first, left = length == 0 and not has_link, place - 1
        corner, place, vertex = next_corner(context, agent, left, here[0])
        if vertex == BROKEN:
            if not is_known:
                return False
            mark_stale(context, agent, 0.0)
            length = greater(from_old, length)
            break
        following = corner, height_at(mesh, state.entries[place].triangle, corner)
        if mesh.has_slopes:
            added = added_along_corridor(context, left, place, here, following)[0]
            length = length + norm(corner - here[0]) + added
            to_second = added if is_first else to_second
        else:
            length += distance_in_space(here, following)
        here = following
        second = following if is_first else second
        if is_first and follows_old and from_old > 2 * length:
            length = from_old
            break
        if is_known and following == old and not agent.corridor.takes_links:
            length += steering.beyond
            break
    steering.corner, steering.corner_height = first
    steering.second, steering.second_height = second
    steering.beyond = length
    if mesh.has_slopes:
        agent.slope.to_second = to_second
    return True


@subkernel
def _cornering_speed(context: Context, agent: Records, place: int, vertex: int, dt: float) -> float:
    """Returns the highest speed from which an agent can slow down for each corner in sight."""
    steering = agent.steering
    state, corner, speed = context.state, steering.corner, math.inf
    sight = foresight(agent, dt)
    length, heading = norm(corner - agent.xy), unit(corner - agent.xy)
    while length <= sight and not (vertex == LEG_END and state.entries[place].waypoint == GOAL):
        point, sideways = corner, 1.0  # the share of its speed that the corner turns into a swing
        is_last = link_at(state, place, vertex) >= 0
        swing = _SWING
        if context.mesh.has_slopes and not is_last:
            is_on_slope = vertex == LEG_END or not is_level(context.mesh, state.entries[place].triangle)
            swing = _SWING_ON_SLOPES if is_on_slope else _SWING
        if point == steering.corner and norm(steering.second - point) + length > sight:
            corner, is_last = steering.second, True
        elif not is_last:
            corner, place, vertex = next_corner(context, agent, place - 1, point)
        if dot(heading, corner - point) > 0:
            sideways = abs(cross(heading, unit(corner - point)))
        room = swing * agent.settings.radius / (sideways * sideways) + length
        # Long steps follow the corners exactly, so what one step can change is always safe.
        speed = lesser(
            speed, math.sqrt(2 * agent.settings.acceleration * room) + agent.settings.acceleration * dt
        )
        if is_last or vertex == BROKEN:
            break
        length, heading = length + norm(corner - point), unit(corner - point)
    return speed
