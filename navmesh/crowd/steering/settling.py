"""Decides who has arrived when several agents want the same spot.

An agent settles against one that has rested nearer to the goal, once it is inside the disc that all those who rest
there would fill. Until then it presses on, which keeps the group round and centred.
"""

import math

from navmesh.crowd.avoidance.bodies import is_near_body
from navmesh.crowd.memory import Context, State, arrival_slack
from navmesh.geometry.plane import lesser, norm
from navmesh.kernels import subkernel
from navmesh.paths.batch import COMPLETE
from navmesh.support.arrays import Records

_PATIENCE = 4.0  # seconds of being stalled after which it settles outside the disc
_PATIENCE_BEHIND = 0.5  # the same behind one who has done so: walls keep this group from being round
_PATIENCE_CIRCLING = 20.0  # seconds without progress, for one that goes round the others and never stalls
_PATIENCE_JOSTLING = 40.0  # seconds in one jam, for two who keep pushing each other off their goals
_AT_END = 0.5  # radii from its end, within which one that is kept off it is there
_PATIENCE_AT_END = 1.5  # seconds of being stalled, after which that holds
_PACKING = 0.7  # the share of the ground that a settled group covers
_RIM = 1.6  # radii added to the group's disc
_HOLD = 1.2  # how much wider the disc is for one that has rested in it
# Gaps in radii: within which one settles, and within which one stays settled.
_TOUCHING, _BESIDE = 0.35, 1.0
_SAME_GOAL = 0.5  # radii within which two goals are the same
_OFF_ROUND_NUMBERS = 0.318  # of a cell, so that goals which tremble round such a number share one


@subkernel
def count_groups(state: State) -> None:
    """Counts the agents that have rested at each goal."""
    groups = state.groups
    for slot in range(len(groups.size)):
        groups.size[slot] = 0
    for row in range(state.count):
        disc = state.discs[row]
        if disc.layer != 0 and disc.has_rested and disc.has_corridor:
            slot = _slot(state, disc)
            groups.key[slot] = _cell(state, disc)
            groups.size[slot] += 1


@subkernel
def settle(context: Context, agent: Records, row: int) -> None:
    """Decides whether an agent that is short of its end rests there all the same."""
    rest, steering = agent.rest, agent.steering
    if agent.corridor.count == 0:
        rest.is_resting = False
    elif steering.remaining > steering.stop_at + arrival_slack(context.mesh, agent):
        is_held = rest.is_resigned or agent.jam.stalled >= _PATIENCE_AT_END
        rest.is_resting = _is_settled(context.state, agent, row)
        is_at_end = steering.remaining - steering.stop_at <= _AT_END * agent.settings.radius
        if is_held and is_at_end and agent.corridor.ticket == 0 and _is_kept_off(context.state, agent, row):
            rest.is_resting = rest.is_resigned = True
        rest.has_rested |= rest.is_resting


@subkernel
def _is_kept_off(state: State, agent: Records, row: int) -> bool:
    """Returns whether an obstacle, a blocked agent, or one with too near a goal takes the room at an agent's end."""
    near, own = state.near, state.discs[row]
    for place in range(near.close_count[row]):
        other = state.discs[near.rows[row, place]]
        reach = own.radius + other.radius  # with a stopping distance, a goal's room lies that far from it
        if agent.rest.is_resigned or agent.jam.stalled >= _PATIENCE:
            reach += 2 * agent.steering.stop_at
            if other.is_blocked and near.gaps[row, place] <= _TOUCHING * own.radius:
                return True
        if other.has_rested and other.has_corridor and norm(other.end - own.end) < reach:
            return True
    return is_near_body(state, own, 0.1 * own.radius)


@subkernel
def _is_settled(state: State, agent: Records, row: int) -> bool:
    """Returns whether an agent rests against the group at its goal. It also notes whether it queues or has given up."""
    rest = agent.rest
    near, own, was_queueing = state.near, state.discs[row], rest.is_queueing
    is_supported = rest.is_queueing = False
    is_circling = lesser(agent.progress.idle, agent.jam.claim) >= _PATIENCE_CIRCLING
    is_jostling = rest.has_rested and agent.jam.claim >= _PATIENCE_JOSTLING
    distance, patience = agent.steering.remaining - agent.steering.stop_at, _PATIENCE
    for place in range(near.close_count[row]):
        other = state.discs[near.rows[row, place]]
        rims, between_goals = own.radius + other.radius, norm(other.end - own.end)
        if other.is_blocked and agent.corridor.outcome != COMPLETE and norm(other.xy - own.end) < rims:
            # Neither has a way on, so the nearest point is not worth a fight.
            is_supported |= near.gaps[row, place] <= own.radius * _BESIDE
            patience = _PATIENCE_BEHIND
        if not (other.has_rested and other.has_corridor):
            continue
        if not (between_goals < rims or (other.is_resting and norm(other.xy - own.end) < rims)):
            continue
        rest.is_queueing = True
        if near.gaps[row, place] <= own.radius * (_BESIDE if rest.has_rested else _TOUCHING):
            has_given_up = rest.is_resigned or is_jostling or agent.jam.stalled >= 2 * _PATIENCE
            is_same_goal = between_goals <= _SAME_GOAL * own.radius
            is_patient = not (own.is_resting or is_circling or agent.jam.stalled >= _PATIENCE_BEHIND)
            near_enough = rims * (1.0 if is_patient else 2.0)
            is_ahead = other.remaining < own.remaining if is_same_goal else distance < near_enough
            is_ahead |= has_given_up and between_goals < rims and other.remaining < own.remaining
            patience = _PATIENCE_BEHIND if is_ahead and other.is_resigned else patience
            is_supported |= is_ahead or (rest.has_rested and distance < own.radius)
    if rest.is_queueing and not (was_queueing or agent.jam.is_forcing):
        agent.jam.stalled = 0.0
    if not is_supported:
        rest.is_resigned = False
        return False
    rest.is_resigned |= agent.jam.stalled >= patience or is_circling or is_jostling
    others = state.groups.size[_slot(state, own)] - (1 if own.has_rested else 0)
    if others + 1 <= _PACKING * (agent.steering.stop_at / own.radius) ** 2:  # there is room for it inside
        return rest.is_resigned
    disc = own.radius * (_RIM + math.sqrt(abs(others) / _PACKING))
    return rest.is_resigned or distance <= disc * (_HOLD if rest.has_rested else 1.0)


@subkernel
def _cell(state: State, disc: Records) -> complex:
    """Returns the cell of a disc's goal. Goals in one cell, about an agent wide, count as one."""
    scale = 1 / (2 * state.grid.widest)
    x = disc.end.real * scale + _OFF_ROUND_NUMBERS
    y = disc.end.imag * scale + _OFF_ROUND_NUMBERS
    return complex(x - x % 1.0, y - y % 1.0)


@subkernel
def _slot(state: State, disc: Records) -> int:
    """Returns the slot of a disc's goal in the table of groups."""
    groups, cell = state.groups, _cell(state, disc)
    last = len(groups.size) - 1
    scrambled = abs(cell.real * 0.7548776662466927 + cell.imag * 0.5698402909980532)
    slot = int(lesser(scrambled % 1.0, 1.0) * last)
    while groups.size[slot] != 0 and groups.key[slot] != cell:
        slot = (slot + 1) & last
    return slot
