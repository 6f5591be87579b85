"""Finds the events of a step, by comparing each agent's state with what was last reported of it."""

from typing import Annotated

import numpy as np

from navmesh.crowd.memory import State
from navmesh.crowd.reasons import OFF_MESH, has_arrived, reason_of
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import hot_subkernel, kernel
from navmesh.support.arrays import ArrayOf, Ints, Records

KINDS = ("arrived", "blocked", "link_entered", "link_left")
_ARRIVED, _BLOCKED, _LINK_ENTERED, _LINK_LEFT = range(4)

# A row for each event: its kind, the agent's row, and a link's key or NONE.
Events = Annotated[Ints, ArrayOf(np.int64, 2)]


@hot_subkernel
def flag_events(state: State, agent: Records) -> None:
    """Flags an agent that has an event to report.

    Call it after any change to an agent. It is cheap while that agent is in the cache, as a pass over all is not.
    """
    reported, is_there = agent.reported, has_arrived(agent)
    if is_there or not _is_blocked(agent):
        reported.blocked = False
        has_events = is_there and not reported.arrived
    else:
        has_events = not reported.blocked
    if has_events or agent.link.is_new or agent.link.key != reported.link:
        reported.has_events = state.has_events = True


def new_events(state: State) -> Ints:
    """Returns the events that are not yet reported. They stay new until they are passed to `mark_reported`."""
    events = np.empty((3 * state.count, 3), np.int64)
    return events[: _list_events(state, events)]


def skip_events(state: State) -> None:
    """Takes all that has happened as reported, as for a crowd of a release that had no events."""
    _flag_all_events(state)
    mark_reported(state, new_events(state))


@kernel
def _flag_all_events(state: State) -> None:
    for row in range(state.count):
        flag_events(state, state.agents[row])


@kernel
def mark_reported(state: State, events: Events) -> None:
    """Notes in the agents' records that these events have been reported."""
    state.has_events = False
    for index in range(len(events)):
        kind, agent = events[index, 0], state.agents[events[index, 1]]
        reported = agent.reported
        reported.has_events = False
        reported.arrived |= kind == _ARRIVED
        reported.blocked |= kind == _BLOCKED
        if kind >= _LINK_ENTERED:
            reported.link, agent.link.is_new = agent.link.key, False


@kernel
def _list_events(state: State, events: Events) -> int:
    count = 0
    for row in range(state.count):
        agent = state.agents[row]
        reported, link = agent.reported, agent.link
        if not reported.has_events:
            continue
        if link.is_new or link.key != reported.link:
            if reported.link != NONE:
                count = _add(events, count, _LINK_LEFT, row, reported.link)
            if link.key != NONE:
                count = _add(events, count, _LINK_ENTERED, row, link.key)
        if has_arrived(agent) and not reported.arrived:
            count = _add(events, count, _ARRIVED, row, NONE)
        elif _is_blocked(agent) and not reported.blocked:
            count = _add(events, count, _BLOCKED, row, NONE)
    return count


@hot_subkernel
def _is_blocked(agent: Records) -> bool:
    """Returns whether an agent stands for a reason that makes a "blocked" event."""
    return reason_of(agent) >= OFF_MESH and (agent.goal.is_set or agent.corridor.is_stale)


@hot_subkernel
def _add(events: Records, count: int, kind: int, row: int, link: int) -> int:
    events[count, 0], events[count, 1], events[count, 2] = kind, row, link
    return count + 1
