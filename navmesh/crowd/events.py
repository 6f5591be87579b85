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


@hot_subkernel
def look_for_news(state: State, agent: Records) -> None:
    """Call it after any change to an agent. It is cheap while that agent is in the cache, as a pass over all is not."""
    reported, is_there = agent.reported, has_arrived(agent)
    if is_there or not _is_blocked(agent):
        reported.blocked = False
        has_news = is_there and not reported.arrived
    else:
        has_news = not reported.blocked
    if has_news or agent.link.is_new or agent.link.key != reported.link:
        reported.has_news = state.has_news = True


def new_events(state: State) -> Ints:
    """They stay new until they are passed to `mark_reported`."""
    events = np.empty((3 * state.count, 3), np.int64)
    return events[: _list_events(state, events)]


def skip_events(state: State) -> None:
    """Take all that has happened as told, as for a crowd of a release that had no events."""
    _look_for_all_news(state)
    mark_reported(state, new_events(state))


@kernel
def _look_for_all_news(state: State) -> None:
    for row in range(state.count):
        look_for_news(state, state.agents[row])


@kernel
def mark_reported(state: State, events: Events) -> None:
    state.has_news = False
    for index in range(len(events)):
        kind, agent = events[index, 0], state.agents[events[index, 1]]
        reported = agent.reported
        reported.has_news = False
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
        if not reported.has_news:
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
    return reason_of(agent) >= OFF_MESH and (agent.goal.is_set or agent.corridor.is_stale)


@hot_subkernel
def _add(events: Records, count: int, kind: int, row: int, link: int) -> int:
    events[count, 0], events[count, 1], events[count, 2] = kind, row, link
    return count + 1
