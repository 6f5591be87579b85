"""Passages in which two agents cannot pass each other."""

import math

from navmesh.crowd.avoidance.bodies import bodies_near, gap_to_body, is_within_reach
from navmesh.crowd.avoidance.halfplanes import add_limit, add_walls, nearest_allowed
from navmesh.crowd.memory import Context, State
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, cross, dot, greater, lesser, norm, scaled, segment_distance, unit
from navmesh.kernels import subkernel
from navmesh.mesh.topology import clamped_into
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace
from navmesh.support.arrays import Records

_DIRECTIONS = 16
_NEXT_DIRECTION = complex(math.cos(2 * math.pi / _DIRECTIONS), math.sin(2 * math.pi / _DIRECTIONS))
_ROOM_TO_PASS = 1.1  # times the two radii
_LOOK, _SLIDES = 4.0, 3  # a trial walk: its length in radii, and its most legs
# What distance from the other, and from its line, is worth beside the length of the walk.
_AWAY, _ASIDE = 0.5, 0.5
_STEADY = 0.5  # the same for keeping to the way that it has taken
_SPACING = 0.5  # radii
_AHEAD = 0.5  # a cosine


@subkernel
def room_to_pass(own: Records, other: Records) -> float:
    """The width of mesh on which two can go abreast."""
    return _ROOM_TO_PASS * (own.radius + other.radius) + own.margin + other.margin


@subkernel
def is_single_file(context: Context, row: int, offset: complex, along: complex, needed: float) -> bool:
    """Whether the way is less wide than `needed`, at `offset` from an agent in its plane."""
    mesh, filter, scratch, agent = context.mesh, context.filter, context.scratch, context.state.agents[row]
    to_surface = context.frames[agent.surface].turn.conjugate()
    across = scaled(unit(along) * 1j * to_surface, 2 * needed)
    triangle, _, point = trace(
        mesh, filter, scratch, agent.triangle, agent.xy, agent.xy + offset * to_surface, ANY_COST
    )
    left = trace(mesh, filter, scratch, triangle, point, point + across, ANY_COST)[2]
    right = trace(mesh, filter, scratch, triangle, point, point - across, ANY_COST)[2]
    state, frame, room_left, room_right = (
        context.state,
        context.frames[agent.surface],
        norm(left - point),
        norm(right - point),
    )
    own = state.discs[row]
    first, stop = bodies_near(state, own, norm(offset) + needed)
    for index in range(first, stop):
        if is_within_reach(state.bodies[index], own, norm(offset) + needed):
            away, gap = gap_to_body(state, state.bodies[index], point * frame.turn + frame.origin)
            side, room = cross(unit(along), away), gap - agent.settings.radius + context.margin
            room_left = lesser(room_left, room) if side < -_AHEAD else room_left
            room_right = lesser(room_right, room) if side > _AHEAD else room_right
    return across != 0 and room_left + room_right < needed


@subkernel
def way_from(context: Context, row: int, behind: complex, rims: float, line: complex) -> complex:
    """The direction in which an agent can walk farthest from one who is `behind` it, and get off that one's `line`.

    It follows a passage round its bends, and is 0 if the agent is cornered. All are vectors of its plane, and the two
    may come as near as `rims`.
    """
    agent = context.state.agents[row]
    turn, look = context.frames[agent.surface].turn, _LOOK * agent.settings.radius
    behind, line = agent.xy + behind * turn.conjugate(), line * turn.conjugate()
    best, most, wanted = 0j, 0.0, scaled(unit(agent.xy - behind), look)
    taken = agent.jam.thrust * turn.conjugate() if context.state.discs[row].urgency > 0 else 0j
    _limit_walk(context, agent, context.state.discs[row], look)
    for _ in range(_DIRECTIONS):
        allowed = nearest_allowed(context.limits, wanted, look)
        direction, length, end = _slide(
            context, agent, allowed, behind, lesser(rims, 0.99 * norm(agent.xy - behind))
        )
        worth = length + _AWAY * norm(end - behind) + _ASIDE * abs(cross(line, end - behind))
        worth += _STEADY * length * dot(direction, taken)
        if length > 0 and worth > most:
            best, most = direction, worth
        wanted *= _NEXT_DIRECTION
    return best * turn


@subkernel
def _limit_walk(context: Context, agent: Records, own: Records, reach: float) -> None:
    """Make the limits those that a ray over the mesh does not meet: the agent's margin, and bodies."""
    state, to_surface = context.state, context.frames[agent.surface].turn.conjugate()
    context.limits.count = 0
    if context.margin > 0:
        add_walls(context, agent, reach, 1.0, 1 + 0j)
    first, stop = bodies_near(state, own, reach)
    for index in range(first, stop):
        if is_within_reach(state.bodies[index], own, reach):
            normal, gap = gap_to_body(state, state.bodies[index], own.xy)
            add_limit(context.limits, normal * to_surface, -greater(gap - own.radius, 0.0))


@subkernel
def spacing_share(state: State, row: int, direction: complex) -> float:
    """The share of its pace at which one in single file may go. Pressed close, the one ahead would jam in a bend."""
    near, own = state.near, state.discs[row]
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        if dot(direction, unit(other.xy - own.xy)) > (_AHEAD if near.gaps[row, place] > 0 else 0.0):
            return clamp(near.gaps[row, place] / (_SPACING * own.radius) - 1, -0.5, 1.0)
    return 1.0


@subkernel
def _slide(
    context: Context, agent: Records, wanted: complex, other: complex, rims: float
) -> tuple[complex, float, complex]:
    """Try a walk that turns along walls and stops at the other: its first direction, its length and its end."""
    mesh, triangle, point, first, length = context.mesh, agent.triangle, agent.xy, 0j, 0.0
    for _ in range(_SLIDES):
        triangle, wall, reached = trace(
            mesh, context.filter, context.scratch, triangle, point, point + wanted, ANY_COST
        )
        if segment_distance(point, reached, other) < rims:
            break
        length += norm(reached - point)
        if first == 0 and length > agent.settings.radius / 10:
            first = unit(reached - point)
        rest, point = norm(wanted) - norm(reached - point), clamped_into(mesh, triangle, reached)
        if wall == NONE:
            break
        along = unit(mesh.xy[next_edge(wall)] - mesh.xy[wall])
        wanted = scaled(along, rest * dot(unit(wanted), along))
    return first, length if first != 0 else 0.0, point
