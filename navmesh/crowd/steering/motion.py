"""Moves an agent over the ground and round corners, and turns it."""

import math

from navmesh.crowd.avoidance.halfplanes import add_walls, nearest_allowed
from navmesh.crowd.corridor.entries import (
    BROKEN,
    LEG_END,
    has_room,
    move_along_surface,
    next_corner,
    pass_bend,
    top,
)
from navmesh.crowd.corridor.slopes import begin_stride, end_stride, is_level
from navmesh.crowd.memory import Context, State, arrival_slack, is_walking, load_filter
from navmesh.crowd.steering.corners import aim
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, greater, lesser, limited, norm, scaled, unit
from navmesh.kernels import kernel, subkernel
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace
from navmesh.support.arrays import Records

_ON_PATH = 0.7  # the cosine of the angle within which a move follows the path
_CIRCLING = 1.0  # seconds without progress, after which one that is too fast to turn to its target slows down


@kernel
def shift(context: Context, row: int, stop: int, offset: complex) -> int:
    """Moves one agent on foot by an offset."""
    agent = context.state.agents[row]
    if not has_room(context, agent):
        return row
    load_filter(context, agent)
    if context.mesh.has_slopes:
        begin_stride(context, agent, math.inf, 0.0)
        agent.steering.course = 0j
    _advance(context, agent, agent.xy + offset)
    return stop


@subkernel
def preferred_velocity(context: Context, agent: Records, dt: float) -> tuple[complex, float]:
    """Returns the velocity that an agent would choose if it were alone, and the speed that it may then not exceed."""
    settings = agent.settings
    if is_walking(agent):
        top_speed = lesser(settings.speed, _braking_speed(context, agent, dt))
        ahead = agent.steering.target - agent.xy
        speed = lesser(top_speed, agent.steering.cornering_speed)
        if agent.progress.idle >= _CIRCLING:
            momentum = agent.motion.momentum
            turning_speed = math.sqrt(settings.acceleration * norm(ahead)) / 2
            if abs(cross(ahead, momentum)) > abs(dot(ahead, momentum)) and norm(momentum) > turning_speed:
                speed = lesser(speed, turning_speed)
        return scaled(unit(ahead), speed), top_speed
    if agent.rest.is_resting and settings.auto_braking:
        return 0j, lesser(settings.speed, settings.acceleration * dt)
    return 0j, settings.speed


@subkernel
def _braking_speed(context: Context, agent: Records, dt: float) -> float:
    """Returns the speed from which whole steps of braking end exactly at the stopping distance."""
    steering = agent.steering
    if not (agent.settings.auto_braking or agent.rest.has_rested):
        return math.inf
    distance = greater(steering.remaining - steering.stop_at, 0.0)
    distance += arrival_slack(context.mesh, agent) / 2
    half_change = agent.settings.acceleration * dt / 2
    gain = 2 * agent.settings.acceleration * distance
    speed = agent.settings.speed
    if gain > speed * (speed + 4 * half_change):  # it need not brake yet
        return math.inf
    return lesser(gain / (math.sqrt(half_change * half_change + gain) + half_change), distance / dt)


@subkernel
def walk(context: Context, agent: Records, displacement: complex, dt: float) -> None:
    """Moves an agent by a displacement, or as far along its corridor, and notes its velocity and momentum."""
    motion = agent.motion
    start, ground, length = agent.xy, agent.ground, norm(displacement)
    is_steering = is_walking(agent) and not motion.is_driven
    if context.mesh.has_slopes:  # a written velocity is that seen from above
        begin_stride(context, agent, math.inf if motion.is_driven else length, dt)
    if is_steering and _keeps_to_corridor(context, agent, displacement, dt):
        motion.momentum = scaled(_follow(context, agent, length), length / dt)
    else:
        if displacement != 0:
            _advance(context, agent, start + displacement)
        moved = limited(scaled(agent.xy - start, 1 / dt), length / dt)
        if context.mesh.has_slopes:
            moved = _unrolled(context, moved, length, dt)
        is_nudged = motion.is_deflected and not is_steering and motion.desired == 0
        motion.momentum = 0j if is_nudged else moved
    motion.velocity = scaled(agent.xy - start, 1 / dt)
    motion.climb = (agent.ground - ground) / dt
    if not motion.is_driven:
        motion.velocity = limited(motion.velocity, agent.settings.speed)
    if context.mesh.has_slopes:
        end_stride(context, agent, agent.xy - start)
        if motion.climb != 0 and not motion.is_driven:  # a riser takes no time
            most = math.sqrt(greater(agent.settings.speed**2 - dot(motion.velocity, motion.velocity), 0.0))
            motion.climb = clamp(motion.climb, -most, most)


@subkernel
def _unrolled(context: Context, moved: complex, length: float, dt: float) -> complex:
    """Returns a velocity that is seen from above, with the speed that its move of `length` had along the ground."""
    stride = context.stride
    if moved == 0 or (
        stride.added == 0 and (stride.left > 0 or norm(moved) * dt >= length - context.mesh.touch)
    ):
        return moved
    return scaled(
        unit(moved), length / dt if stride.left == 0 else lesser(norm(moved) + stride.added / dt, length / dt)
    )


@subkernel
def _keeps_to_corridor(context: Context, agent: Records, displacement: complex, dt: float) -> bool:
    """Returns whether a move that passes the next corner turns it, where otherwise momentum would carry it wide."""
    ahead, length = agent.steering.target - agent.xy, norm(displacement)
    if (
        context.mesh.has_slopes
        and not agent.motion.is_deflected
        and not is_level(context.mesh, agent.triangle)
    ):
        # A swing would lead up the hill that the path goes round.
        is_bending = length >= norm(ahead) or context.margin > 0
        if is_bending and dot(unit(displacement), unit(ahead)) > _ON_PATH:
            return True
    if length < norm(ahead) or dot(displacement, ahead) < 0:
        return False
    if agent.motion.is_deflected:  # a long move that is still nearly on course must not miss the corner
        return length > agent.settings.radius and dot(unit(displacement), unit(ahead)) > 0.99
    corner, place, vertex = next_corner(context, agent, top(agent), agent.xy)
    if vertex == BROKEN:
        return False
    is_end = vertex == LEG_END and not _is_bend(context.state, place)
    if (
        is_end
        or agent.corridor.seeks_room
        or length > agent.settings.radius
        or length <= agent.settings.acceleration * dt * dt
    ):
        return True
    if context.margin > 0:
        return False
    # One move may skip a narrow door altogether.
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    beyond = next_corner(context, agent, place - 1, corner)[0]
    triangle, _, point = trace(
        mesh, filter, scratch, agent.triangle, agent.xy, agent.xy + displacement, ANY_COST
    )
    return trace(mesh, filter, scratch, triangle, point, beyond, ANY_COST)[1] != NONE


@subkernel
def _is_bend(state: State, place: int) -> bool:
    """Returns whether an entry's leg ends at a bend, and not at a link or the goal."""
    waypoint = state.entries[place].waypoint
    return waypoint >= 0 and state.waypoints[waypoint].link < 0


@subkernel
def _follow(context: Context, agent: Records, distance: float) -> complex:
    """Walks so far along the corridor, or to a link or the end. Returns the last direction."""
    direction, slack = 0j, arrival_slack(context.mesh, agent)
    while distance > 0 and agent.corridor.count > 0:
        start = agent.xy
        corner, place, vertex = next_corner(context, agent, top(agent), start)
        if vertex == BROKEN:
            break
        if vertex == LEG_END and _is_bend(context.state, place) and norm(corner - start) <= slack:
            pass_bend(context, agent, place)
            continue
        target = aim(context, agent, corner, place)
        length = lesser(norm(target - start), distance)
        if length > 0:
            direction = unit(target - start)
        _advance(context, agent, target if length < distance else start + scaled(direction, length))
        if norm(agent.xy - start) <= slack / 4 + length / 100:
            break
        distance -= length
    agent.steering.course = 0j
    return direction


@subkernel
def _advance(context: Context, agent: Records, goal: complex) -> None:
    """Moves an agent toward `goal` along the surface. With a margin, it goes in short pieces that each keep it."""
    if context.margin == 0:
        move_along_surface(context, agent, goal)
        return
    rest, longest = goal - agent.xy, greater(context.margin, agent.settings.radius) / 4
    while rest != 0:
        start, piece = agent.xy, limited(rest, longest)
        context.limits.count = 0
        add_walls(context, agent, norm(piece), 1.0, 1 + 0j)
        move_along_surface(context, agent, start + nearest_allowed(context.limits, piece, norm(piece)))
        rest = rest - piece if norm(agent.xy - start) > norm(piece) / 100 else 0j


@subkernel
def turn(state: State, agent: Records, dt: float) -> None:
    """Turns an agent's heading toward its momentum, at its angular speed."""
    settings = agent.settings
    angle = math.atan2(agent.motion.momentum.imag, agent.motion.momentum.real) * (180 / math.pi)
    change = _wrapped(state.heading_of_x + state.heading_sign * angle - settings.heading)
    most = settings.angular_speed * dt
    settings.heading = _wrapped(settings.heading + clamp(change, -most, most))


@subkernel
def _wrapped(degrees: float) -> float:
    """Returns the same angle, above -180 and up to 180."""
    return degrees + 360.0 * math.floor((180 - degrees) / 360)
