"""Finds ways round what the mesh does not know: obstacles that cut no hole, and agents who cannot be pushed.

Steering gets round one such blocker in the open. An agent that is stuck at some searches a private copy of the mesh
in which they are carved. It first tries a copy of only its surroundings (surroundings.py). Call it while reading.
"""

import zlib
from collections.abc import Collection, Hashable, Mapping

import numpy as np
import shapely

from navmesh.carving.cuts import Placement, middle_of
from navmesh.crowd import planning
from navmesh.crowd.avoidance.orca import STILL
from navmesh.crowd.memory import surface_velocity
from navmesh.crowd.reasons import BEHIND_AGENTS, BEHIND_OBSTACLES
from navmesh.crowd.records import STANDING
from navmesh.crowd.surroundings import goal_reach, goals_of, search_nearby
from navmesh.crowd.table import AgentTable
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_rows
from navmesh.geometry.shapes import Volume
from navmesh.mesh.views import in_world
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.methods import METHODS, solver_for
from navmesh.support.arrays import Floats, Ints, Records
from navmesh.world.states import ShapeState

_DETOURS, _DETOUR_SHARE = 4, 1 / 1024  # in a step: so many, or this share of the crowd
_SECONDS_BETWEEN_TRIES = 1.0
_FIRST_BLOCKERS, MOST_DOUBLINGS = 16, 8  # each detour to one goal heeds twice as many as the last
_AMONG = 2.0  # a goal is among those who rest within so many times the two radii
_NUDGE = 0.1  # radii by which a blocker must move before a blocked agent tries again


def seek_detours(table: AgentTable) -> Ints:
    """Looks for detours for the agents that have asked, longest waiting first, and returns their rows."""
    agents = table.agents
    rows = np.flatnonzero(agents["detour"]["is_needed"])
    agents["detour"]["is_needed"][rows] = False  # those who are left over ask again
    rows = rows[np.argsort(agents["detour"]["next_try"][rows], kind="stable")]
    rows = rows[: max(_DETOURS, int(_DETOUR_SHARE * len(agents)))]
    for row in rows.tolist():
        if agents["corridor"]["count"][row] > 0 and table.state.discs["layer"][row] != 0:
            _seek_detour(table, row)
    return rows


def search_round(
    table: AgentTable, row: int, volumes: Mapping[Hashable, Volume], shut: Collection[int] = ()
) -> PathBatch | None:
    """Returns an agent's path if these volumes of its surface were carved and these links shut, or None.

    The path is found on a copy of the whole mesh, and retraced on the real one.
    """
    agent = table.agents[row]
    agent_type = table.types[agent["type"]]
    surface = agent_type.surface_keys[agent["surface"]]
    filter = agent_type.world.filter_for(table.filter_of(row))
    shapes = {
        (surface, name): ShapeState(Placement(volume, NOT_WALKABLE, middle_of(volume)), surface)
        for name, volume in volumes.items()
    }
    mesh = agent_type.trial.with_shapes(shapes, shut)
    start = table.in_world(STANDING, [row])[0]
    goals = goals_of(table, row)
    batch = PathBatch.of(np.hstack([np.broadcast_to(start, goals.shape), goals]), np.inf)
    solver_for(METHODS[agent["settings"]["method"]], filter, None)(
        mesh, filter, agent_type.trial.workspace, batch
    )
    stops = np.append(0, batch.summary[:, answers.CORNER_STOP]).astype(int)
    may_stop_short, totals = agent["settings"]["stopping_distance"] > 0, [answers.LENGTH, answers.COST]
    for query in np.argsort(batch.summary[:, answers.COST], kind="stable").tolist():
        own = slice(stops[query], stops[query + 1])
        corners = in_world(mesh, batch.tags[own, answers.BASE_TRIANGLE], batch.corners[own])
        if len(corners) == 0 or np.linalg.norm((corners[-1] - goals[query])[:2]) > goal_reach(agent):
            continue
        if batch.summary[query, answers.OUTCOME] != answers.COMPLETE and not may_stop_short:
            continue
        way = np.vstack([start, corners, goals[query]])
        keys = batch.tags[own, answers.LINK].tolist()
        links = {corner: key for corner, key in enumerate(keys, start=1) if key != NONE}
        if found := planning.retrace(table, row, way, links, agent["corridor"]["outcome"]):
            found.summary[0, totals] = batch.summary[query, totals]
            return found
    return None


def take_detour(table: AgentTable, row: int, batch: PathBatch, is_detour: bool) -> None:
    """Gives an agent a path round blockers or a jam. It keeps to that until it is nearer to the end than now."""
    agent = table.agents[row]
    end = max(agent["steering"]["remaining"] - 4 * agent["settings"]["radius"], agent["settings"]["radius"])
    is_stale = agent["corridor"]["is_stale"]  # its end is still that of the last search
    planning.adopt(table, table.types[agent["type"]], np.array([row]), batch, is_detour)
    agent["corridor"]["is_stale"] = is_stale
    agent["detour"]["until"] = min(agent["detour"]["until"] or end, end)


def _seek_detour(table: AgentTable, row: int) -> None:
    """Gives an agent a way round its blockers. Failing that, it asks them to make way, or notes that it is blocked."""
    agent, own = table.agents[row], table.state.discs[row]
    detour = agent["detour"]
    detour["next_try"] = table.state.time + _SECONDS_BETWEEN_TRIES
    bodies, discs = _blockers(table, row)
    digest = _digest_of(table, row, np.concatenate([bodies["center"], discs["xy"]]))
    if detour["blocked_by"] and digest == detour["blockers"]:
        return
    detour["blocked_by"], detour["blockers"] = 0, digest
    if len(bodies) + len(discs) == 0:
        return

    is_beside_goal = abs(discs["xy"] - own["end"]) < _AMONG * (discs["radius"] + own["radius"])
    is_wedged = detour["count"] == MOST_DOUBLINGS  # there are ways round, but it has failed to walk any
    could_yield = discs["has_rested"] & ~discs["is_fixed"] & (is_beside_goal | is_wedged)
    may_ask = not detour["asks_way"] and could_yield.any()
    has_tried = detour["count"] > 0 or agent["rest"]["has_rested"]
    batch = None if may_ask and has_tried else _find_detour(table, row, _volumes(table, row, bodies, discs))
    if batch:
        take_detour(table, row, batch, is_detour=True)
        was_stuck = agent["jam"]["stalled"] > 0 or agent["progress"]["idle"] > _SECONDS_BETWEEN_TRIES
        detour["count"] = min(detour["count"] + was_stuck, MOST_DOUBLINGS)
        if detour["count"] <= 1:  # later ones do not put off forcing a way
            agent["jam"]["stalled"] = 0
    elif may_ask:
        detour["asks_way"] = True
    else:
        to_body = (abs(bodies["center"] - own["xy"]) - bodies["extent"]).min(initial=np.inf)
        to_disc = (abs(discs["xy"] - own["xy"]) - discs["radius"]).min(initial=np.inf)
        detour["blocked_by"] = BEHIND_OBSTACLES if to_body < to_disc else BEHIND_AGENTS


def _digest_of(table: AgentTable, row: int, centers: Floats) -> int:
    """Returns a number that changes when any of these blockers moves on the agent's surface. It is never 0."""
    agent = table.agents[row]
    frame = table.types[agent["type"]].frames[agent["surface"]]
    local = (centers - frame["origin"]) * frame["turn"].conjugate()
    cells = np.round(local / (_NUDGE * agent["settings"]["radius"])) + 0  # adding 0 makes -0.0 into 0.0
    return zlib.crc32(np.sort(cells).tobytes()) + 1


def _find_detour(table: AgentTable, row: int, volumes: Mapping[Hashable, Volume]) -> PathBatch | None:
    """Returns an agent's path round these volumes, or None. It copies the whole mesh only if it has to."""
    nearby = search_nearby(table, row, volumes.values())
    return nearby.path if nearby.is_final else search_round(table, row, volumes)


def _blockers(table: AgentTable, row: int) -> tuple[Records, Records]:
    """Returns the nearest bodies and discs that stand and will not make way for an agent."""
    state, agent, own = table.state, table.agents[row], table.state.discs[row]
    bodies, discs = np.asarray(state.bodies), np.asarray(state.discs[: state.count])
    frame = table.types[agent["type"]].frames[agent["surface"]]
    speeds = abs(bodies["velocity"] - surface_velocity(frame, bodies["center"], own["bottom"]))
    bodies = bodies[(bodies["plane"] == own["plane"]) & (speeds <= STILL * own["speed"])]
    is_firm = discs["is_fixed"] | (discs["mask"] & own["layer"] == 0)
    makes_way = discs["is_blocked"] | (discs["has_rested"] & agent["detour"]["asks_way"])
    is_firm |= (discs["priority"] < own["priority"]) & ~makes_way
    is_firm &= ~discs["is_walking"] | (discs["speed"] == 0)
    is_firm[row] = False
    discs = discs[is_firm & (discs["layer"] & own["mask"] != 0) & (discs["plane"] == own["plane"])]
    count = _FIRST_BLOCKERS << int(agent["detour"]["count"])
    return (
        bodies[np.argsort(abs(bodies["center"] - own["xy"]) - bodies["extent"], kind="stable")[:count]],
        discs[np.argsort(abs(discs["xy"] - own["xy"]), kind="stable")[:count]],
    )


def _volumes(table: AgentTable, row: int, bodies: Records, discs: Records) -> dict[Hashable, Volume]:
    """Returns the blockers as volumes of the agent's surface, grown by as much as it is wider than its paths are."""
    state, agent = table.state, table.agents[row]
    agent_type = table.types[agent["type"]]
    frame, volumes = agent_type.frames[agent["surface"]], dict[Hashable, Volume]()
    beyond = agent["settings"]["radius"] - agent_type.world.agent.radius - state.margins[agent["filter"]]
    shapes = [(state.hull[body["first"] : body["stop"]], body["rounding"], body) for body in bodies]
    shapes += [(np.array([disc["xy"]]), disc["radius"], disc) for disc in discs]
    for hull, rounding, solid in shapes:
        corners = (hull - frame["origin"]) * frame["turn"].conjugate()
        bottom, top = float(solid["bottom"] - frame["lift"]), float(solid["top"] - frame["lift"])
        size = bottom, top, max(float(rounding + beyond), 0.0)
        volumes[corners.tobytes(), size] = Volume(shapely.MultiPoint(as_rows(corners)).convex_hull, *size)
    return volumes
