"""The kernels of one step, in order. Those that take a range of rows may share them among threads.

Each of those returns the row that it has come to, which is short of `stop` if the pool of entries must grow first.
"""

import math

from navmesh.crowd.avoidance.contacts import GOLDEN, resolve_contacts
from navmesh.crowd.avoidance.deadlocks import may_be_urgent
from navmesh.crowd.avoidance.neighbours import fill_grid, find_neighbours
from navmesh.crowd.avoidance.orca import choose_velocity
from navmesh.crowd.avoidance.precedence import JAMMED, NEARLY_THERE
from navmesh.crowd.corridor.entries import has_room
from navmesh.crowd.events import flag_events
from navmesh.crowd.memory import Context, State, arrival_slack, is_on_foot, is_walking, load_filter
from navmesh.crowd.steering.corners import steer
from navmesh.crowd.steering.links import approach_link, cross_link, link_reach
from navmesh.crowd.steering.motion import preferred_velocity, turn, walk
from navmesh.crowd.steering.progress import note_frustration, watch_progress
from navmesh.crowd.steering.settling import count_groups, settle
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, limited, norm, scaled
from navmesh.kernels import hot_subkernel, kernel
from navmesh.support.arrays import Int64s, Records


@kernel
def show_discs(context: Context, first: int, stop: int, dt: float) -> int:
    """Steers each agent, and writes the disc that shows the others where it is and where it wants to go."""
    for row in range(first, stop):
        if context.state.agents[row].type == context.type and not _steer_and_show(context, row, dt):
            return row
    return stop


@kernel
def show_some_discs(context: Context, first: int, stop: int, rows: Int64s, dt: float) -> int:
    """Does what `show_discs` does for the listed agents, whose corridors have changed since."""
    for index in range(first, stop):
        if not _steer_and_show(context, rows[index], dt):
            return index
    return stop


@kernel
def sort_discs(state: State) -> None:
    """Sorts the discs into the grid, and counts those that rest at each goal."""
    fill_grid(state)
    count_groups(state)


@kernel
def choose_displacements(context: Context, first: int, stop: int, dt: float) -> int:
    """Finds each agent's neighbours, and chooses how far it means to move in this step."""
    state = context.state
    for row in range(first, stop):
        agent, disc = state.agents[row], state.discs[row]
        motion = agent.motion
        if agent.type != context.type:
            continue
        motion.is_deflected = agent.jam.is_shoving = False
        state.near.count[row] = state.near.close_count[row] = 0
        if disc.layer == 0:
            motion.desired = 0j
            continue
        find_neighbours(state, context.candidates, agent, row, dt)
        if (
            not disc.is_walking
            and disc.momentum == 0
            and len(state.bodies) == 0
            and not may_be_urgent(state, agent, row)
        ):
            disc.displacement = motion.desired = 0j
            continue
        load_filter(context, agent)
        desired = choose_velocity(context, agent, row, dt)
        velocity = disc.momentum
        if not motion.is_driven:
            velocity += limited(desired - disc.momentum, agent.settings.acceleration * dt)
            velocity = limited(velocity, agent.settings.speed if motion.is_deflected else disc.top_speed)
        disc.displacement = scaled(velocity, dt)
        motion.desired = desired * context.frames[agent.surface].turn.conjugate()
    return stop


@kernel
def move_agents(context: Context, first: int, stop: int, dt: float) -> int:
    """Moves each agent along its link or over the ground, turns it, and notes its events."""
    state = context.state
    for row in range(first, stop):
        agent = state.agents[row]
        motion = agent.motion
        if agent.type != context.type:
            continue
        if not has_room(context, agent):
            return row
        motion.velocity, motion.climb = 0j, 0.0
        if agent.triangle == NONE or not agent.settings.enabled:
            motion.momentum, motion.is_driven = 0j, False
            flag_events(state, agent)
            continue
        load_filter(context, agent)
        if agent.link.key != NONE:
            cross_link(context, agent, dt)
            steer(context, agent, dt, True)
            agent.rest.is_resting &= agent.link.key == NONE
            agent.progress.idle, agent.progress.stuck_by = 0.0, 0
        elif _is_undisturbed(context, agent, row, dt):
            motion.momentum, agent.jam.claim = 0j, 0.0
        else:
            _move_on_foot(context, agent, row, dt)
        motion.is_driven = False
        if agent.settings.update_rotation and motion.momentum != 0:
            turn(state, agent, dt)
        flag_events(state, agent)
    return stop


@hot_subkernel
def _steer_and_show(context: Context, row: int, dt: float) -> bool:
    """Steers an agent and writes its disc. Returns False, with nothing done, if the pool must grow first."""
    agent, disc = context.state.agents[row], context.state.discs[row]
    if not has_room(context, agent):
        return False
    disc.layer = 0
    if is_on_foot(agent):
        load_filter(context, agent)
        steer(context, agent, dt, False)
        _show(context, agent, disc, dt)
    return True


@hot_subkernel
def _show(context: Context, agent: Records, disc: Records, dt: float) -> None:
    """Fills an agent's disc from its record, in the coordinates of its plane."""
    steering = agent.steering
    frame = context.frames[agent.surface]
    settings, jam, rest = agent.settings, agent.jam, agent.rest
    preferred, disc.top_speed = preferred_velocity(context, agent, dt)
    disc.xy, disc.plane = agent.xy * frame.turn + frame.origin, frame.plane
    disc.momentum = agent.motion.momentum * frame.turn
    disc.preferred = preferred * frame.turn
    disc.bottom = agent.ground + frame.lift
    disc.top = agent.ground + frame.lift + settings.height
    disc.radius, disc.speed, disc.priority = settings.radius, settings.speed, settings.avoidance_priority
    disc.layer = 1 << settings.avoidance_layer
    disc.mask = settings.avoidance_mask
    disc.margin = context.margin

    disc.is_walking = is_walking(agent)
    disc.is_fixed = agent.motion.is_driven or settings.speed == 0
    disc.is_avoiding = disc.is_walking and settings.obstacle_avoidance_type > 0
    disc.is_resting, disc.has_rested, disc.is_resigned = rest.is_resting, rest.has_rested, rest.is_resigned
    is_beside_goal = steering.remaining - steering.stop_at < NEARLY_THERE * settings.radius
    disc.is_passing = disc.is_walking and not (rest.has_rested and is_beside_goal)
    disc.is_blocked = agent.detour.blocked_by > 0
    disc.is_waiting = agent.link.is_waiting
    if disc.is_waiting:
        disc.target = steering.target * frame.turn + frame.origin
    disc.has_corridor, disc.remaining = agent.corridor.count > 0, math.inf
    if disc.has_corridor:
        last = context.frames[agent.corridor.end_surface]
        disc.end = agent.corridor.end * last.turn + last.origin
        disc.remaining = steering.remaining

    disc.claim = jam.claim + (GOLDEN * agent.id - math.floor(GOLDEN * agent.id)) * dt  # no two are equal
    disc.urgency, disc.thrust, disc.is_in_file = jam.urgency, jam.thrust, jam.is_in_file
    disc.is_shoving, disc.is_forcing = jam.is_shoving, jam.is_forcing
    # One who must back off may move whoever rests behind it.
    disc.asks_way = agent.detour.asks_way or (jam.urgency > 0 and not jam.is_forcing)
    is_trying = disc.is_walking or disc.is_blocked or jam.clearing + jam.pause > 0
    disc.is_jammed = is_trying and greater(agent.progress.idle, jam.claim) >= JAMMED


@hot_subkernel
def _is_undisturbed(context: Context, agent: Records, row: int, dt: float) -> bool:
    """Returns whether an agent rests at its end with nothing to disturb it, as most do in a game."""
    state = context.state
    if not agent.rest.is_resting or state.discs[row].displacement != 0 or agent.jam.urgency > 0:
        return False
    for place in range(state.near.close_count[row]):
        if state.near.gaps[row, place] < norm(state.discs[state.near.rows[row, place]].displacement):
            return False
    is_calm = agent.jam.frustration + agent.progress.idle + agent.detour.until == 0 and len(state.bodies) == 0
    slack = arrival_slack(context.mesh, agent)
    is_there = agent.steering.remaining <= agent.steering.stop_at + slack and agent.corridor.count > 0
    return is_calm and is_there and agent.steering.dt >= dt


@hot_subkernel
def _move_on_foot(context: Context, agent: Records, row: int, dt: float) -> None:
    """Moves an agent as far as its contacts allow, and then updates its steering, rest and progress."""
    motion = agent.motion
    state, disc = context.state, context.state.discs[row]
    displacement = disc.displacement
    to_surface = context.frames[agent.surface].turn.conjugate()
    if not motion.is_driven and (state.near.close_count[row] > 0 or len(state.bodies) > 0):
        displacement = resolve_contacts(context, agent, row, dt)
    before = agent.steering.remaining
    walk(context, agent, displacement * to_surface, dt)
    note_frustration(context, agent, row, disc.preferred * to_surface, dt)
    is_near_target = norm(agent.steering.target - agent.xy) <= link_reach(agent) + norm(displacement)
    may_board = (disc.is_walking or agent.link.is_waiting) and not agent.settings.is_stopped
    may_queue = is_near_target or state.near.close_count[row] > 0
    if may_board and may_queue and agent.corridor.count > 0 and agent.corridor.takes_links:
        approach_link(context, agent, row)
    else:
        agent.link.is_waiting = False
    steer(context, agent, dt, state.near.count[row] == 0)
    settle(context, agent, row)
    watch_progress(context, agent, row, before, dt)
    if motion.is_driven and not motion.is_deflected:  # the user reads it for the next step
        motion.desired = preferred_velocity(context, agent, dt)[0]
