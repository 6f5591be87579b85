"""Why an agent is not on its way: one decision, which both `stop_reason` and the crowd's events go by."""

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
    return reason_of(state.agents[row])


@kernel
def arrived_at(state: State, row: int) -> bool:
    return has_arrived(state.agents[row])


@hot_subkernel
def has_arrived(agent: Records) -> Any:
    """It also takes an array of agents."""
    return (
        agent["rest"]["is_resting"]
        & (agent["corridor"]["outcome"] == COMPLETE)
        & (agent["corridor"]["count"] > 0)
        & (agent["link"]["key"] == NONE)
    )


@hot_subkernel
def reason_of(agent: Records) -> int:
    if not agent["settings"]["enabled"]:
        return DISABLED
    if agent["triangle"] == NONE:
        return OFF_MESH
    if has_arrived(agent):
        return ON_ITS_WAY
    if agent["settings"]["is_stopped"]:
        return STOPPED
    if agent["link"]["key"] != NONE:
        if not agent["settings"]["auto_traverse_off_mesh_link"]:
            return WAITS_ON_LINK
        return (
            NO_SPEED
            if agent["settings"]["speed"] == 0 and agent["settings"]["link_speed"] == 0
            else ON_ITS_WAY
        )
    if agent["detour"]["blocked_by"] > 0:
        return int(agent["detour"]["blocked_by"])
    # The back of a queue shuffles, and does not stand in every step.
    is_slow = (
        agent["motion"]["is_deflected"] or norm(agent["motion"]["momentum"]) < agent["settings"]["speed"] / 2
    )
    is_in_queue = agent["link"]["queued_at"] > 0 and agent["corridor"]["takes_links"] and is_slow
    if agent["link"]["is_waiting"] or (is_in_queue and agent["progress"]["stuck_by"] == 0):
        return LINK_IS_FULL
    if agent["corridor"]["count"] == 0:
        if agent["corridor"]["ticket"] > 0:
            return WAITS_FOR_SEARCH
        if agent["corridor"]["is_stale"] and not (
            agent["settings"]["auto_repath"] and agent["goal"]["is_set"]
        ):
            return PATH_IS_CUT
        return NO_WAY if agent["goal"]["is_set"] else ON_ITS_WAY
    # The nearest point may creep, as it does when the goal is on a ship.
    is_beside_end = (
        agent["rest"]["has_rested"]
        and agent["steering"]["remaining"] < agent["steering"]["stop_at"] + 2 * agent["settings"]["radius"]
    )
    if agent["rest"]["is_resting"] or (is_beside_end and agent["corridor"]["outcome"] != COMPLETE):
        return AT_NEAREST_POINT
    if agent["jam"]["pause"] > 0 and agent["corridor"]["outcome"] != COMPLETE:
        return NO_WAY
    if agent["settings"]["speed"] == 0 and agent["progress"]["idle"] > 0:
        return NO_SPEED
    return (
        WAITS_FOR_SEARCH
        if agent["progress"]["stuck_by"] > 0 and agent["corridor"]["ticket"] > 0
        else int(agent["progress"]["stuck_by"])
    )
