"""Decides why an agent is not on its way. Both `stop_reason` and the crowd's events go by that one decision."""

from typing import Any

from navmesh.crowd.memory import State
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.kernels import hot_subkernel, kernel
from navmesh.paths.batch import COMPLETE
from navmesh.support.arrays import Records

ON_ITS_WAY, DISABLED, STOPPED, NO_SPEED, WAITS_ON_LINK, LINK_IS_FULL, WAITS_FOR_SEARCH = range(7)
# From here on, the agent is blocked: it is not the user who holds it, and it waits for no turn.
OFF_MESH, PATH_IS_CUT, NO_WAY, AT_NEAREST_POINT, BEHIND_OBSTACLES, BEHIND_AGENTS = range(7, 13)
AMONG_AGENTS, AT_OBSTACLES, DRIVEN, WAY_CHANGES, STUCK = range(13, 18)

WORDS = {
    ON_ITS_WAY: "",
    DISABLED: "it is not enabled",
    STOPPED: "is_stopped is set",
    NO_SPEED: "its speed is 0",
    WAITS_ON_LINK: "it waits for complete_off_mesh_link",
    LINK_IS_FULL: "it queues for a link that is full",
    WAITS_FOR_SEARCH: "it waits for a search under the crowd's path_budget",
    OFF_MESH: "it is off the mesh: the ground under it was removed, covered or forbidden",
    PATH_IS_CUT: "its path was cut, and auto_repath is off",
    NO_WAY: "no way leads from where it stands to the goal",
    AT_NEAREST_POINT: "no way leads to the goal, and it has reached the nearest point",
    BEHIND_OBSTACLES: "every way to the goal is blocked by obstacles that do not carve",
    BEHIND_AGENTS: "every way to the goal is blocked by standing agents that it cannot push",
    AMONG_AGENTS: "other agents hold it up",
    AT_OBSTACLES: "obstacles that do not carve hold it up",
    DRIVEN: "the velocity that is written takes it no nearer to the goal",
    WAY_CHANGES: "its way changes so often that it gets no nearer to the goal",
    STUCK: "it gets no farther along its path",
}


@kernel
def reason_at(state: State, row: int) -> int:
    """Returns `reason_of` the agent in a row."""
    return reason_of(state.agents[row])


@kernel
def arrived_at(state: State, row: int) -> bool:
    """Returns whether the agent in a row has arrived."""
    return has_arrived(state.agents[row])


@hot_subkernel
def has_arrived(agent: Records) -> Any:
    """Returns whether an agent rests at the end of a complete path. It also takes an array of agents."""
    return (
        agent["rest"]["is_resting"]
        & (agent["corridor"]["outcome"] == COMPLETE)
        & (agent["corridor"]["count"] > 0)
        & (agent["link"]["key"] == NONE)
    )


@hot_subkernel
def reason_of(agent: Records) -> int:
    """Returns why an agent is not on its way, as a key of `WORDS`. Python may call it on a record too."""
    settings, corridor, link = agent["settings"], agent["corridor"], agent["link"]
    stuck_by, has_goal = int(agent["progress"]["stuck_by"]), agent["goal"]["is_set"]
    if not settings["enabled"]:
        return DISABLED
    if agent["triangle"] == NONE:
        return OFF_MESH
    if has_arrived(agent):
        return ON_ITS_WAY
    if settings["is_stopped"]:
        return STOPPED
    if link["key"] != NONE:
        if not settings["auto_traverse_off_mesh_link"]:
            return WAITS_ON_LINK
        return NO_SPEED if settings["speed"] == 0 and settings["link_speed"] == 0 else ON_ITS_WAY
    if agent["detour"]["blocked_by"] > 0:
        return int(agent["detour"]["blocked_by"])
    # The back of a queue shuffles, and does not stand in every step.
    is_slow = agent["motion"]["is_deflected"] or norm(agent["motion"]["momentum"]) < settings["speed"] / 2
    is_in_queue = link["queued_at"] > 0 and corridor["takes_links"] and is_slow
    if link["is_waiting"] or (is_in_queue and stuck_by == 0):
        return LINK_IS_FULL
    if corridor["count"] == 0:
        if corridor["ticket"] > 0:
            return WAITS_FOR_SEARCH
        if corridor["is_stale"] and not (settings["auto_repath"] and has_goal):
            return PATH_IS_CUT
        return NO_WAY if has_goal else ON_ITS_WAY
    # The nearest point may creep, as it does when the goal is on a ship.
    is_beside_end = agent["steering"]["remaining"] < agent["steering"]["stop_at"] + 2 * settings["radius"]
    is_partial = corridor["outcome"] != COMPLETE
    if agent["rest"]["is_resting"] or (agent["rest"]["has_rested"] and is_beside_end and is_partial):
        return AT_NEAREST_POINT
    if agent["jam"]["pause"] > 0 and is_partial:
        return NO_WAY
    if settings["speed"] == 0 and agent["progress"]["idle"] > 0:
        return NO_SPEED
    return WAITS_FOR_SEARCH if stuck_by > 0 and corridor["ticket"] > 0 else stuck_by
