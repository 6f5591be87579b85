"""Links that take only so many at once: who gets on, and who had better take another. It runs while reading."""

import math
from collections import Counter

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.detours import search_round, take_detour
from navmesh.crowd.roster import Roster
from navmesh.crowd.steering.links import LINK_SPEED, board, link_ahead
from navmesh.geometry.halfedges import NONE
from navmesh.paths.batch import LENGTH, LINK, PathBatch
from navmesh.support.arrays import Ints, Records, spans

_LEAST_DELAY = 1.0  # seconds that are worth a search
_GAIN = 0.8  # another way is taken if it loses less than this share of the wait
_SEARCHES, _SEARCH_SHARE = 16, 1 / 32  # for one queue: so many agents, or this share of it
_MOST_LINKS = 4  # that one agent tries


def board_links(roster: Roster) -> Ints:
    """Those who have waited longest get the free places. Returns the rows of all who were waiting."""
    agents = roster.agents
    rows, queued_at = np.flatnonzero(agents["link"]["is_waiting"]), agents["link"]["queued_at"]
    queued_at[rows[queued_at[rows] == 0]] = roster.state.steps + 1
    loads: dict[int, Counter[int]] = {}
    for row in rows[np.argsort(queued_at[rows], kind="stable")].tolist():
        kind = roster.types[agents["type"][row]]
        key = link_ahead(kind.context, row)
        if key not in kind.world.links:
            continue
        if capacity := kind.world.states[key].spec.capacity:
            if kind.number not in loads:
                loads[kind.number] = _loads(roster, kind)
            if loads[kind.number][key] >= capacity:
                continue
            loads[kind.number][key] += 1
        board(kind.context, row)
        queued_at[row] = 0
    return rows


def shorten_link_queues(roster: Roster, kind: AgentType, rows: Ints) -> list[int]:
    """Send the back of each queue another way, for as long as that is quicker. Returns the rows of those who go."""
    rows = rows[roster.agents["corridor"]["takes_links"][rows]]
    keys, distances = _next_links(roster, rows)
    counts, rerouted = _loads(roster, kind) + Counter(keys.tolist()), list[int]()
    for key in np.unique(keys).tolist():
        if key not in kind.world.links or not kind.world.states[key].spec.capacity:
            continue
        queue = np.flatnonzero(keys == key)
        queue = queue[np.argsort(-distances[queue], kind="stable")]
        ahead = counts[key]
        for place in queue[: max(_SEARCHES, int(_SEARCH_SHARE * len(queue)))].tolist():
            agent, ahead = roster.agents[rows[place]], ahead - 1
            wait = _wait(kind, key, ahead, agent, distances[place])
            if wait > _LEAST_DELAY and (found := _quicker_way(roster, rows[place], key, wait, counts)):
                take_detour(roster, rows[place], found[0], is_detour=False)
                agent["link"]["queued_at"] = 0
                counts.update({key: -1, found[1]: 1})
                rerouted.append(rows[place])
    return rerouted


def _quicker_way(
    roster: Roster, row: int, key: int, wait: float, counts: Counter[int]
) -> tuple[PathBatch, int] | None:
    """A path that beats the wait at a link, and its own first link or NONE."""
    agent, shut = roster.agents[row], [key]
    kind = roster.types[agent["type"]]
    while len(shut) <= _MOST_LINKS and (batch := search_round(roster, row, {}, shut)):
        longer = (batch.summary[0, LENGTH] - agent["steering"]["remaining"]) / agent["settings"]["speed"]
        if longer >= _GAIN * wait:
            return None
        corners = np.flatnonzero(batch.tags[:, LINK] != NONE)
        if len(corners) == 0:
            return batch, NONE
        other, distance = int(batch.tags[corners[0], LINK]), math.dist(*batch.corners[[0, corners[0]]])
        if longer + _wait(kind, other, counts[other], agent, distance) < _GAIN * wait:
            return batch, other
        shut.append(other)
    return None


def _wait(kind: AgentType, key: int, ahead: int, agent: Records, distance: float) -> float:
    """The seconds that an agent will wait at a link so far off, with so many like it ahead."""
    link, settings = kind.world.links[key], agent["settings"]
    if not link.capacity:
        return 0.0
    crossing = math.dist(*link._ends()) / (settings["link_speed"] or LINK_SPEED * settings["speed"])
    return max(float(ahead // link.capacity * crossing - distance / settings["speed"]), 0.0)


def _next_links(roster: Roster, rows: Ints) -> tuple[Ints, Ints]:
    """The first link on each agent's way, or NONE, and how far off its start is."""
    state, agents = roster.state, roster.agents[rows]
    sizes = agents["corridor"]["count"]
    numbers = state.entries["waypoint"][spans(agents["corridor"]["start"], sizes)]
    owners, waypoints = (
        np.repeat(np.arange(len(rows)), sizes)[numbers >= 0],
        state.waypoints[numbers[numbers >= 0]],
    )
    owners, waypoints = owners[waypoints["link"] >= 0], waypoints[waypoints["link"] >= 0]
    is_first = np.diff(owners, append=len(rows)) != 0  # a corridor is stored from its goal back
    owners, waypoints = owners[is_first], waypoints[is_first]
    keys, distances = np.full(len(rows), NONE), np.zeros(len(rows))
    keys[owners], distances[owners] = waypoints["link"], abs(waypoints["point"] - agents["xy"][owners])
    return keys, distances


def _loads(roster: Roster, kind: AgentType) -> Counter[int]:
    """How many are on each link."""
    keys = roster.agents["link"]["key"]
    return Counter(keys[(keys != NONE) & (roster.agents["type"] == kind.number)].tolist())
