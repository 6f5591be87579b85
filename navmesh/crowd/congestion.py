"""Sends the back of a queue another way, when that is quicker. Call it while reading.

A door is a portal between two walls. Its queue is those whose corridors pass it, and it lets them through at a rate
that follows from its width. The other way is the path that the agent would have if the door were shut.
"""

from typing import NamedTuple

import numpy as np
import shapely

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.detours import search_round, take_detour
from navmesh.crowd.link_queues import shorten_link_queues
from navmesh.crowd.table import AgentTable
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.geometry.shapes import Volume
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import corner_heights
from navmesh.paths.batch import LENGTH, PathBatch
from navmesh.support.arrays import Floats, Ints, Records, spans

_ENTRIES_AHEAD = 48  # of each corridor
_LEAST_DELAY = 3.0  # seconds that are worth a search
_GAIN = 0.8  # another way is taken if it needs less than this share of the time
_MOST_JAMS = 8  # that are looked at each time, longest first
_SEARCHES, _SEARCH_SHARE = 10, 1 / 32  # for one queue: so many, or this share of it
_MOST_REFUSALS = 4  # in a row, after which the rest of a queue stays
_TOWARD = 0.3  # the cosine of the angle within which a path sets out toward a door
_HEADWAY = 2.0  # diameters from one to the next through a door, apart from any time gap


class _Doors(NamedTuple):
    """The doors that agents are going to pass, with a row for each agent at each door."""

    owners: Ints  # places in the rows
    edges: Ints  # the lesser of the door's two half-edges
    distances: Floats


def route_round_jams(table: AgentTable) -> Ints:
    """Reroutes agents from the queues at links and doors, and returns the rows of those who now go another way."""
    agents, discs = table.agents, table.state.discs[: table.state.count]
    rows = np.flatnonzero(
        (discs["is_walking"] | agents["link"]["is_waiting"])
        & (discs["layer"] != 0)
        & (agents["corridor"]["count"] > 0)
        & (agents["link"]["key"] == NONE)
        & (agents["settings"]["speed"] > 0)
        & (agents["corridor"]["ticket"] == 0)
    )
    rerouted: list[int] = []
    for agent_type, own in table.by_type(rows):
        rerouted += shorten_link_queues(table, agent_type, rows[own])
        rerouted += _reroute(table, agent_type, np.setdiff1d(rows[own], rerouted))
    return np.array(rerouted, np.int64)


def _reroute(table: AgentTable, agent_type: AgentType, rows: Ints) -> list[int]:
    """Finds the doors at which these agents will wait longest, and shortens their queues. Returns who is rerouted."""
    mesh, agents = agent_type.world.mesh, table.agents[rows]
    sizes = np.minimum(agents["corridor"]["count"], _ENTRIES_AHEAD)
    entries = table.state.entries[
        spans(agents["corridor"]["start"] + agents["corridor"]["count"] - sizes, sizes)
    ]
    is_live = mesh.generation[entries["triangle"]] == entries["generation"]
    doors = _doors(
        mesh, entries["triangle"][is_live], np.repeat(np.arange(len(rows)), sizes)[is_live], agents
    )
    order = np.lexsort((doors.distances, doors.edges))
    doors = _Doors(*(column[order] for column in doors))
    delays = _delays(mesh, doors, np.arange(len(order)) - np.searchsorted(doors.edges, doors.edges), agents)
    queues = np.bincount(doors.edges, minlength=len(mesh.twin))
    worst = np.argsort(-delays, kind="stable")
    worst = worst[np.sort(np.unique(doors.owners[worst], return_index=True)[1])]
    worst = worst[delays[worst] > _LEAST_DELAY]
    rerouted: list[int] = []
    for edge in list(dict.fromkeys(doors.edges[worst].tolist()))[:_MOST_JAMS]:
        queue = worst[doors.edges[worst] == edge]
        rerouted += _shorten_queue(table, mesh, edge, rows[doors.owners[queue]], delays[queue], queues)
    return rerouted


def _shorten_queue(
    table: AgentTable, mesh: Mesh, edge: int, rows: Ints, delays: Floats, queues: Ints
) -> list[int]:
    """Sends agents of one door's queue another way, and returns their rows.

    The last in the queue finds the other way. Those nearest to that take it, so that none has to cross the jam.
    """
    door, rerouted, refusals = _shut(mesh, edge), list[int](), 0
    if not (batch := search_round(table, rows[0], {door: door})):
        return []
    others = _doors(mesh, batch.corridor, np.zeros(len(batch.corridor), int), table.agents[rows[:1]]).edges
    if len(others):
        narrowest = others[abs(mesh.xy[others] - mesh.xy[mesh.twin[others]]).argmin()]
        order = np.argsort(abs(table.agents["xy"][rows] - mesh.xy[narrowest]), kind="stable")
        rows, delays = rows[order], delays[order]
    most = max(_SEARCHES, int(_SEARCH_SHARE * len(rows)))
    for row, wait in zip(rows[:most].tolist(), delays.tolist(), strict=False):
        agent, refusals = table.agents[row : row + 1], refusals + 1
        if (batch := search_round(table, row, {door: door})) and _leads_away(batch, mesh.xy[edge]):
            ahead = _doors(mesh, batch.corridor, np.zeros(len(batch.corridor), int), agent)
            extra_length = batch.summary[0, LENGTH] - agent["steering"]["remaining"][0]
            longer = extra_length / agent["settings"]["speed"][0]
            if longer + _delays(mesh, ahead, queues[ahead.edges], agent).max(initial=0) < _GAIN * wait:
                take_detour(table, row, batch, is_detour=False)
                queues[ahead.edges] += 1
                rerouted.append(row)
                refusals = 0
        if refusals == _MOST_REFUSALS:
            break
    return rerouted


def _leads_away(batch: PathBatch, door: complex) -> bool:
    """Returns whether a path sets out with the door aside or behind. One that crossed the jam would be swept along."""
    start, *ahead = as_complex(batch.corners).tolist()
    aim = next((corner for corner in ahead if abs(corner - start) > abs(door - start) / 4), ahead[-1])
    return bool(np.cos(np.angle(aim - start) - np.angle(door - start)) < _TOWARD)


def _doors(mesh: Mesh, triangles: Ints, owners: Ints, agents: Records) -> _Doors:
    """Returns the doors between successive triangles. `owners` says whose corridor each triangle belongs to."""
    edges = 3 * triangles[:-1, None] + np.arange(3)
    steps, sides = np.nonzero(
        (mesh.twin[edges] // 3 == triangles[1:, None]) & (owners[1:] == owners[:-1])[:, None]
    )
    edges, twins = edges[steps, sides], mesh.twin[edges[steps, sides]]
    is_door = mesh.on_wall[edges] & mesh.on_wall[twins]
    edges, twins, owners = edges[is_door], twins[is_door], owners[steps][is_door]
    return _Doors(
        owners, np.minimum(edges, twins), abs((mesh.xy[edges] + mesh.xy[twins]) / 2 - agents["xy"][owners])
    )


def _delays(mesh: Mesh, doors: _Doors, ahead: Ints, agents: Records) -> Floats:
    """Returns the seconds that each agent will wait at a door, with so many ahead of it."""
    diameter = 2 * agents["settings"]["radius"][doors.owners]
    speed = agents["settings"]["speed"][doors.owners]
    lanes = 1 + abs(mesh.xy[doors.edges] - mesh.xy[mesh.twin[doors.edges]]) / diameter
    return (
        ahead * (agents["settings"]["time_gap"][doors.owners] + _HEADWAY * diameter / speed) / lanes
        - doors.distances / speed
    )


def _shut(mesh: Mesh, edge: int) -> Volume:
    """Returns a thin volume that closes the door at an edge."""
    ends = [edge, mesh.twin[edge]]
    heights = corner_heights(mesh)[ends]
    low, high = heights.min() - mesh.step_reach, heights.max() + mesh.step_reach
    bottom, top = (-np.inf, np.inf) if mesh.is_flat else (low, high + 4 * mesh.touch)
    return Volume(shapely.LineString(as_rows(mesh.xy[ends])), bottom, top, 64 * mesh.touch)
