"""Decides who gets on a link that takes only so many at once, and who had better take another."""

import math
from collections import Counter

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.detours import search_round, take_detour
from navmesh.crowd.steering.links import LINK_SPEED, board, link_ahead
from navmesh.crowd.table import AgentTable
from navmesh.geometry.halfedges import NONE
from navmesh.paths.batch import LENGTH, LINK, PathBatch
from navmesh.support.arrays import Ints, Records, spans

_LEAST_DELAY = 1.0  # seconds that are worth a search
_GAIN = 0.8  # another way is taken if it loses less than this share of the wait
_SEARCHES, _SEARCH_SHARE = 16, 1 / 32  # for one queue: so many agents, or this share of it
_MOST_LINKS = 4  # that one agent tries


def board_links(table: AgentTable) -> Ints:
    """Gives the free places on links to those who have waited longest. Returns the rows of all who were waiting."""
    agents = table.agents
    rows = np.flatnonzero(agents["link"]["is_waiting"])
    queued_at = agents["link"]["queued_at"]
    queued_at[rows[queued_at[rows] == 0]] = table.state.steps + 1
    loads: dict[int, Counter[int]] = {}
    for row in rows[np.argsort(queued_at[rows], kind="stable")].tolist():
        agent_type = table.types[agents["type"][row]]
        key = link_ahead(agent_type.context, row)
        if key not in agent_type.world.links:
            continue
        if capacity := agent_type.world.states[key].spec.capacity:
            if agent_type.number not in loads:
                loads[agent_type.number] = _loads(table, agent_type)
            if loads[agent_type.number][key] >= capacity:
                continue
            loads[agent_type.number][key] += 1
        board(agent_type.context, row)
        queued_at[row] = 0
    return rows


def shorten_link_queues(table: AgentTable, agent_type: AgentType, rows: Ints) -> list[int]:
    """Sends the back of each queue another way, for as long as that is quicker. Returns the rows of those who go."""
    rows = rows[table.agents["corridor"]["takes_links"][rows]]
    keys, distances = _next_links(table, rows)
    counts, rerouted = _loads(table, agent_type) + Counter(keys.tolist()), list[int]()
    for key in np.unique(keys).tolist():
        if key not in agent_type.world.links or not agent_type.world.states[key].spec.capacity:
            continue
        queue = np.flatnonzero(keys == key)
        queue = queue[np.argsort(-distances[queue], kind="stable")]
        ahead = counts[key]
        for place in queue[: max(_SEARCHES, int(_SEARCH_SHARE * len(queue)))].tolist():
            agent, ahead = table.agents[rows[place]], ahead - 1
            wait = _wait(agent_type, key, ahead, agent, distances[place])
            if wait > _LEAST_DELAY and (found := _quicker_way(table, rows[place], key, wait, counts)):
                take_detour(table, rows[place], found[0], is_detour=False)
                agent["link"]["queued_at"] = 0
                counts.update({key: -1, found[1]: 1})
                rerouted.append(rows[place])
    return rerouted


def _quicker_way(
    table: AgentTable, row: int, key: int, wait: float, counts: Counter[int]
) -> tuple[PathBatch, int] | None:
    """Returns a path that beats the wait at a link, and its own first link or NONE. None if there is no such path."""
    agent, shut = table.agents[row], [key]
    agent_type = table.types[agent["type"]]
    while len(shut) <= _MOST_LINKS and (batch := search_round(table, row, {}, shut)):
        longer = (batch.summary[0, LENGTH] - agent["steering"]["remaining"]) / agent["settings"]["speed"]
        if longer >= _GAIN * wait:
            return None
        corners = np.flatnonzero(batch.tags[:, LINK] != NONE)
        if len(corners) == 0:
            return batch, NONE
        other = int(batch.tags[corners[0], LINK])
        distance = math.dist(*batch.corners[[0, corners[0]]])
        if longer + _wait(agent_type, other, counts[other], agent, distance) < _GAIN * wait:
            return batch, other
        shut.append(other)
    return None


def _wait(agent_type: AgentType, key: int, ahead: int, agent: Records, distance: float) -> float:
    """Returns the seconds that an agent will wait at a link so far off, with so many like it ahead."""
    link, settings = agent_type.world.links[key], agent["settings"]
    if not link.capacity:
        return 0.0
    crossing = math.dist(*link._ends()) / (settings["link_speed"] or LINK_SPEED * settings["speed"])
    return max(float(ahead // link.capacity * crossing - distance / settings["speed"]), 0.0)


def _next_links(table: AgentTable, rows: Ints) -> tuple[Ints, Ints]:
    """Returns the first link on each agent's way, or NONE, and how far off its start is."""
    state, agents = table.state, table.agents[rows]
    sizes = agents["corridor"]["count"]
    numbers = state.entries["waypoint"][spans(agents["corridor"]["start"], sizes)]
    owners = np.repeat(np.arange(len(rows)), sizes)[numbers >= 0]
    waypoints = state.waypoints[numbers[numbers >= 0]]
    owners = owners[waypoints["link"] >= 0]
    waypoints = waypoints[waypoints["link"] >= 0]
    is_first = np.diff(owners, append=len(rows)) != 0  # a corridor is stored from its goal back
    owners, waypoints = owners[is_first], waypoints[is_first]
    keys, distances = np.full(len(rows), NONE), np.zeros(len(rows))
    keys[owners], distances[owners] = waypoints["link"], abs(waypoints["point"] - agents["xy"][owners])
    return keys, distances


def _loads(table: AgentTable, agent_type: AgentType) -> Counter[int]:
    """Counts the agents on each link."""
    keys = table.agents["link"]["key"]
    return Counter(keys[(keys != NONE) & (table.agents["type"] == agent_type.number)].tolist())
