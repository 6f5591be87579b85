"""Deciding who has arrived when several agents want the same spot.

An agent settles against one that has rested nearer to the goal, once it is inside the disc that all those
who rest there would fill. Until then it presses on, which keeps the group round and centred.
"""

import math

import numpy as np

from navmesh.crowd.neighbours import Neighbours
from navmesh.crowd.state import State, is_on_foot
from navmesh.crowd.survey import arrival_slack
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import lesser, norm
from navmesh.kernels import Bundle, column, kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Ints, Records

_PATIENCE = 4.0  # seconds of being stalled after which it settles outside the disc
_PACKING = 0.7  # the share of the ground that a settled group covers
_RIM = 1.6  # radii added to the group's disc
_HOLD = 1.2  # how much wider the disc is for one that has rested in it
# Gaps in radii: within which one settles, and within which one stays settled.
_TOUCHING, _BESIDE = 0.25, 1.0


class Groups(Bundle):
    """A hash table, by goal, of those who have rested there. Made anew in every step."""

    member: Ints = column(np.int32)
    size: Ints = column(np.int32)

    def fit(self, agents: int) -> None:
        if (slots := 2 << agents.bit_length()) != len(self.member):
            self.resize(slots, "member", "size")


@kernel
def settle(mesh: Mesh, state: State, near: Neighbours, groups: Groups) -> None:
    for slot in range(len(groups.member)):
        groups.member[slot], groups.size[slot] = NONE, 0
    for row in range(state.count):
        if state.agents[row].has_rested and state.agents[row].route_size > 0:
            slot = _slot(state, groups, state.agents[row])
            groups.member[slot] = row
            groups.size[slot] += 1
    for row in range(state.count):
        agent = state.agents[row]
        if agent.route_size == 0 or not is_on_foot(agent):
            agent.is_resting = False
        elif agent.remaining > agent.stopping_distance + arrival_slack(mesh, agent):
            agent.is_resting = _is_settled(state, near, groups, row)
            agent.has_rested |= agent.is_resting


@subkernel
def _is_settled(state: State, near: Neighbours, groups: Groups, row: int) -> bool:
    agent, was_queueing = state.agents[row], state.agents[row].is_queueing
    is_supported = agent.is_queueing = False
    distance = agent.remaining - agent.stopping_distance
    for place in range(near.close_count[row]):
        other = state.agents[near.rows[row, place]]
        rims = agent.radius + other.radius
        is_in_the_way = norm(other.end - agent.end) < rims or (
            other.is_resting and norm(other.xy - agent.end) < rims
        )
        if not (is_in_the_way and other.has_rested and other.route_size > 0):
            continue
        agent.is_queueing = True
        if near.gaps[row, place] <= agent.radius * (_BESIDE if agent.has_rested else _TOUCHING):
            is_ahead = other.remaining < agent.remaining if other.end == agent.end else distance < 2 * rims
            is_supported |= is_ahead or (agent.has_rested and distance < agent.radius)
    if agent.is_queueing and not was_queueing:  # its survey has yet to reach the goal
        agent.surveyed_for, agent.stalled = -1.0, 0.0
        return agent.is_resting
    if not is_supported:
        agent.is_resigned = False
        return False
    agent.is_resigned |= agent.stalled >= _PATIENCE
    others = groups.size[_slot(state, groups, agent)] - (1 if agent.has_rested else 0)
    disc = agent.radius * (_RIM + math.sqrt(abs(others) / _PACKING))
    return agent.is_resigned or distance <= disc * (_HOLD if agent.has_rested else 1.0)


@subkernel
def _slot(state: State, groups: Groups, agent: Records) -> int:
    last = len(groups.member) - 1
    scrambled = abs(math.sin(agent.end.real * 12.9898 + agent.end.imag * 78.233)) * 43758.5453
    slot = int(lesser(scrambled - math.floor(scrambled), 1.0) * last)
    while groups.member[slot] != NONE and state.agents[groups.member[slot]].end != agent.end:
        slot = (slot + 1) & last
    return slot
