"""Ways round what the mesh does not know: obstacles that cut no hole, and agents who stand and cannot be pushed.

Steering gets round one such blocker in the open. An agent that is stuck at some searches a private copy of the mesh,
or of only its surroundings, in which they are carved. All of it runs while reading.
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
from navmesh.crowd.roster import Roster
from navmesh.crowd.surroundings import goal_reach, goals_of, search_nearby
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_rows
from navmesh.geometry.shapes import Volume
from navmesh.mesh.views import in_world
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.find import METHODS, solver_for
from navmesh.support.arrays import Ints, Records
from navmesh.world.states import ShapeState

_DETOURS, _DETOUR_SHARE = 4, 1 / 1024  # in a step: so many, or this share of the crowd
_SECONDS_BETWEEN_TRIES = 1.0
_FIRST_BLOCKERS, MOST_DOUBLINGS = 16, 8  # each detour to one goal heeds twice as many as the last
_AMONG = 2.0  # a goal is among those who rest within so many times the two radii
_NUDGE = 0.1  # radii by which a blocker must move before a blocked agent tries again


def seek_detours(roster: Roster) -> Ints:
    """Serve those who have asked, longest waiting first, and return their rows."""
    agents = roster.agents
    rows = np.flatnonzero(agents["detour"]["is_needed"])
    agents["detour"]["is_needed"][rows] = False  # those who are left over ask again
    rows = rows[np.argsort(agents["detour"]["next_try"][rows], kind="stable")]
    rows = rows[: max(_DETOURS, int(_DETOUR_SHARE * len(agents)))]
    for row in rows.tolist():
        if agents["corridor"]["count"][row] > 0 and roster.state.discs["layer"][row] != 0:
            _seek_detour(roster, row)
    return rows


def search_round(
    roster: Roster, row: int, volumes: Mapping[Hashable, Volume], shut: Collection[int] = ()
) -> PathBatch | None:
    """An agent's path if these volumes of its surface were carved and these links shut, retraced on the real mesh."""
    agent = roster.agents[row]
    kind = roster.types[agent["type"]]
    surface, filter = kind.surface_keys[agent["surface"]], kind.world.filter_for(roster.filter_of(row))
    shapes = {
        (surface, name): ShapeState(Placement(volume, NOT_WALKABLE, middle_of(volume)), surface)
        for name, volume in volumes.items()
    }
    mesh, start, goals = (
        kind.trial.with_shapes(shapes, shut),
        roster.in_world(STANDING, [row])[0],
        goals_of(roster, row),
    )
    batch = PathBatch.of(np.hstack([np.broadcast_to(start, goals.shape), goals]), np.inf)
    solver_for(METHODS[agent["settings"]["method"]], filter, None)(mesh, filter, kind.trial.workspace, batch)
    stops = np.append(0, batch.summary[:, answers.CORNER_STOP]).astype(int)
    for query in np.argsort(batch.summary[:, answers.COST], kind="stable").tolist():
        own = slice(stops[query], stops[query + 1])
        corners, links = (
            in_world(mesh, batch.tags[own, answers.BASE_TRIANGLE], batch.corners[own]),
            batch.tags[own, answers.LINK],
        )
        if len(corners) == 0 or np.linalg.norm((corners[-1] - goals[query])[:2]) > goal_reach(agent):
            continue
        if (
            batch.summary[query, answers.OUTCOME] == answers.COMPLETE
            or agent["settings"]["stopping_distance"] > 0
        ):
            taken = {corner: int(links[corner]) for corner in np.flatnonzero(links != NONE).tolist()}
            if found := planning.retrace(
                roster,
                row,
                np.vstack([start, corners, goals[query]]),
                {c + 1: k for c, k in taken.items()},
                agent["corridor"]["outcome"],
            ):
                found.summary[0, [answers.LENGTH, answers.COST]] = batch.summary[
                    query, [answers.LENGTH, answers.COST]
                ]
                return found
    return None


def take_detour(roster: Roster, row: int, batch: PathBatch, is_detour: bool) -> None:
    """Give an agent a path of `search_round`. It keeps to that until it is nearer to the end than it is now."""
    agent = roster.agents[row]
    end = max(agent["steering"]["remaining"] - 4 * agent["settings"]["radius"], agent["settings"]["radius"])
    is_stale = agent["corridor"]["is_stale"]  # its end is still that of the last search
    planning.adopt(roster, roster.types[agent["type"]], np.array([row]), batch, is_detour)
    agent["corridor"]["is_stale"] = is_stale
    agent["detour"]["until"] = min(agent["detour"]["until"] or end, end)


def _seek_detour(roster: Roster, row: int) -> None:
    state, agent = roster.state, roster.agents[row]
    kind, detour = roster.types[agent["type"]], agent["detour"]
    detour["next_try"] = state.time + _SECONDS_BETWEEN_TRIES
    bodies, discs = _blockers(roster, row)
    frame = kind.frames[agent["surface"]]
    places = (np.concatenate([bodies["center"], discs["xy"]]) - frame["origin"]) * frame["turn"].conjugate()
    places = np.round(places / (_NUDGE * agent["settings"]["radius"]))
    digest = zlib.crc32(np.sort(places + 0).tobytes()) + 1
    if detour["blocked_by"] and digest == detour["blockers"]:
        return
    detour["blocked_by"], detour["blockers"] = 0, digest
    if len(places) == 0:
        return
    own = state.discs[row]
    is_beside_goal = abs(discs["xy"] - own["end"]) < _AMONG * (discs["radius"] + own["radius"])
    is_wedged = detour["count"] == MOST_DOUBLINGS  # there are ways round, but it has failed to walk any
    could_yield = discs["has_rested"] & ~discs["is_fixed"] & (is_beside_goal | is_wedged)
    may_ask = not detour["asks_way"] and could_yield.any()
    has_tried = detour["count"] > 0 or agent["rest"]["has_rested"]
    volumes = _volumes(roster, row, bodies, discs)
    if batch := not (may_ask and has_tried) and _find_detour(roster, row, volumes):
        take_detour(roster, row, batch, is_detour=True)
        was_stuck = agent["jam"]["stalled"] > 0 or agent["progress"]["idle"] > _SECONDS_BETWEEN_TRIES
        detour["count"] = min(detour["count"] + was_stuck, MOST_DOUBLINGS)
        if detour["count"] <= 1:  # later ones do not put off forcing a way
            agent["jam"]["stalled"] = 0
        return
    if may_ask:
        detour["asks_way"] = True
        return
    to_body = (abs(bodies["center"] - own["xy"]) - bodies["extent"]).min(initial=np.inf)
    to_disc = (abs(discs["xy"] - own["xy"]) - discs["radius"]).min(initial=np.inf)
    detour["blocked_by"] = BEHIND_OBSTACLES if to_body < to_disc else BEHIND_AGENTS


def _find_detour(roster: Roster, row: int, volumes: Mapping[Hashable, Volume]) -> PathBatch | None:
    """Returns an agent's path round these volumes, or None. It copies the whole mesh only if it has to."""
    nearby = search_nearby(roster, row, volumes.values())
    return nearby.path if nearby.is_final else search_round(roster, row, volumes)


def _blockers(roster: Roster, row: int) -> tuple[Records, Records]:
    """The nearest bodies and discs that stand and will not make way for an agent."""
    state, agent, own = roster.state, roster.agents[row], roster.state.discs[row]
    bodies, discs = np.asarray(state.bodies), np.asarray(state.discs[: state.count])
    frame = roster.types[agent["type"]].frames[agent["surface"]]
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


def _volumes(roster: Roster, row: int, bodies: Records, discs: Records) -> dict[Hashable, Volume]:
    """On the agent's surface, grown by as much as the agent is wider than its paths are."""
    state, agent = roster.state, roster.agents[row]
    kind = roster.types[agent["type"]]
    frame, volumes = kind.frames[agent["surface"]], dict[Hashable, Volume]()
    beyond = agent["settings"]["radius"] - kind.world.agent.radius - state.margins[agent["filter"]]
    shapes = [(state.hull[body["first"] : body["stop"]], body["rounding"], body) for body in bodies]
    for hull, rounding, solid in [
        *shapes,
        *((np.array([disc["xy"]]), disc["radius"], disc) for disc in discs),
    ]:
        corners = (hull - frame["origin"]) * frame["turn"].conjugate()
        size = (
            float(solid["bottom"] - frame["lift"]),
            float(solid["top"] - frame["lift"]),
            max(float(rounding + beyond), 0.0),
        )
        volumes[corners.tobytes(), size] = Volume(shapely.MultiPoint(as_rows(corners)).convex_hull, *size)
    return volumes
