"""What a step brought: each agent's state, set against what was last reported of it."""

from typing import Annotated

import numpy as np

from navmesh.crowd.memory import State
from navmesh.crowd.reasons import OFF_MESH, has_arrived, reason_of
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import hot_subkernel, kernel
from navmesh.support.arrays import ArrayOf, Ints, Records

KINDS = ("arrived", "blocked", "link_entered", "link_left")
_ARRIVED, _BLOCKED, _LINK_ENTERED, _LINK_LEFT = range(4)

Events = Annotated[
    Ints, ArrayOf(np.int64, 2)
]  # for each: its kind, the agent's row, and a link's key or NONE


def new_events(state: State) -> Ints:
    """They stay new until they are passed to `mark_reported`."""
    events = np.empty((3 * state.count, 3), np.int64)
    return events[: _list_events(state, events)]


@kernel
def mark_reported(state: State, events: Events) -> None:
    for index in range(len(events)):
        kind, agent = events[index, 0], state.agents[events[index, 1]]
        agent.reported.arrived |= kind == _ARRIVED
        agent.reported.blocked |= kind == _BLOCKED
        if kind >= _LINK_ENTERED:
            agent.reported.link, agent.link.is_new = agent.link.key, False


@kernel
def _list_events(state: State, events: Events) -> int:
    count = 0
    for row in range(state.count):
        agent = state.agents[row]
        if agent.link.is_new or agent.link.key != agent.reported.link:
            if agent.reported.link != NONE:
                count = _add(events, count, _LINK_LEFT, row, agent.reported.link)
            if agent.link.key != NONE:
                count = _add(events, count, _LINK_ENTERED, row, agent.link.key)
        if has_arrived(agent):
            agent.reported.blocked = False
            count = count if agent.reported.arrived else _add(events, count, _ARRIVED, row, NONE)
        elif reason_of(agent) < OFF_MESH or not (agent.goal.is_set or agent.corridor.is_stale):
            agent.reported.blocked = False
        elif not agent.reported.blocked:
            count = _add(events, count, _BLOCKED, row, NONE)
    return count


@hot_subkernel
def _add(events: Records, count: int, kind: int, row: int, link: int) -> int:
    events[count, 0], events[count, 1], events[count, 2] = kind, row, link
    return count + 1
