"""Checks a saved crowd before kernels read it. They check no bounds, and any writer can forge a checksum."""

import math
from typing import Any

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.entries import is_live, top
from navmesh.crowd.detours import MOST_DOUBLINGS
from navmesh.crowd.memory import DETOUR_BEND, GOAL, Context, load_filter, request_search
from navmesh.crowd.reasons import AMONG_AGENTS, BEHIND_AGENTS, BEHIND_OBSTACLES, STUCK
from navmesh.crowd.records import field_of, paths_of
from navmesh.crowd.settings import check_settings
from navmesh.crowd.table import AgentTable
from navmesh.errors import InvalidInputError
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, norm
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, surface_of
from navmesh.paths.batch import NO_WAY
from navmesh.query.filters import cost_of
from navmesh.support.arrays import Flags, Int64s, Ints, Records

_LARGEST = 1e60  # more than any sum or speed that a crowd comes by, and its fourth power is finite
_UNBOUNDED = ("settings.angular_speed", "steering.cornering_speed")
_UNSIGNED = (
    *("motion.outlook", "steering.stop_at", "steering.cornering_speed", "progress.idle", "progress.setbacks"),
    *("jam.frustration", "jam.claim", "jam.urgency", "jam.stalled", "jam.pause"),
    *("slope.debt", "detour.until", "corridor.ticket"),
)


def check_tables(table: AgentTable, agents: Records, entries: Records, waypoints: Records) -> None:
    """Checks all that needs no mesh. The table has its filters and fields already."""
    for records in (agents, waypoints):
        _check_numbers(records)
    check_settings(agents["settings"])
    for path in _UNSIGNED:
        require((field_of(agents, path) >= 0).all(), f"an agent's {path} is negative")
    corridors = agents["corridor"]
    detours = agents["detour"]
    fields = agents["goal"]["field"]
    check_range(agents["filter"], 0, len(table.filters), "a filter")
    check_range(fields, NONE, len(table.fields), "a field")
    check_range(agents["id"], 0, table.ids_used, "an id")
    check_range(corridors["outcome"], 0, NO_WAY + 1, "an outcome")
    check_range(corridors["count"], 0, len(entries) + 1, "a corridor's size")
    check_range(detours["count"], 0, MOST_DOUBLINGS + 1, "a count of detours")
    check_range(agents["link"]["key"], NONE, 2**31, "a link")
    check_range(waypoints["link"], DETOUR_BEND, 2**31, "a link")
    check_range(entries["waypoint"], GOAL, len(waypoints), "a waypoint")
    require(
        np.isin(detours["blocked_by"], (0, BEHIND_OBSTACLES, BEHIND_AGENTS)).all()
        and np.isin(agents["progress"]["stuck_by"], (0, *range(AMONG_AGENTS, STUCK + 1))).all(),
        "an agent's reason for standing is unknown",
    )
    require((np.diff(agents["id"]) > 0).all(), "the agents' ids do not rise")
    filter_types = np.array([number for number, _ in table.filters], int)
    require(
        (filter_types[agents["filter"]] == agents["type"]).all(), "an agent has the filter of another mesh"
    )
    for field, type_number in set(zip(fields.tolist(), agents["type"].tolist(), strict=True)):
        is_own = field == NONE or table.fields[field]._world is table.types[type_number].world
        require(is_own, "an agent follows a field of another mesh")
    sizes, used = corridors["count"], entries["waypoint"][entries["waypoint"] >= 0]
    bottoms = (np.cumsum(sizes) - sizes)[sizes > 0]
    require(
        sizes.sum() == len(entries) and np.array_equal(np.flatnonzero(entries["waypoint"] == GOAL), bottoms),
        "the corridors do not each end at one goal",
    )
    require(np.array_equal(np.sort(used), np.arange(len(waypoints))), "a waypoint is shared, or unused")
    is_bound = (agents["triangle"] != NONE) & agents["goal"]["is_set"]
    require(
        (is_bound | ((sizes == 0) & (corridors["ticket"] == 0))).all(),
        "an agent that is off the mesh, or has no goal, has a path or waits for one",
    )


def check_surfaces(agents: Records, surfaces: dict[int, int]) -> None:
    """Checks the agents of one type against the numbering of surfaces that was saved with them."""
    is_crossing, has_goal = agents["link"]["key"] != NONE, agents["goal"]["is_set"]
    for path, is_used in (
        ("surface", True),
        ("goal.surface", has_goal),
        ("link.surface", is_crossing),
        ("link.start_surface", is_crossing),
        ("corridor.end_surface", False),
    ):
        numbers = field_of(agents, path)
        is_known = np.isin(numbers, [NONE, *surfaces]) | ((numbers == 0) & np.logical_not(is_used))
        require(is_known.all(), f"an agent's {path} is not a surface of its mesh")
    check_range(agents["corridor"]["end_surface"], 0, 2**31, "the surface at a corridor's end")


def check_places(table: AgentTable, agent_type: AgentType) -> None:
    """Checks that a type's agents stand in their triangles. A corridor that does not fit the mesh is searched again."""
    rows = np.flatnonzero(table.agents["type"] == agent_type.number)
    waypoints = table.state.waypoints
    is_known = (waypoints["link"] < 0) | np.isin(waypoints["link"], list(agent_type.world.links))
    require(
        _fit_to_mesh(agent_type.context, rows, np.array(is_known)),
        "an agent is not on the ground that it names",
    )


def check_range(values: Ints, low: int, stop: int, name: str) -> None:
    """Raises InvalidInputError unless all values are at least `low` and below `stop`."""
    require(len(values) == 0 or (low <= values.min() and values.max() < stop), f"{name} is out of range")


def require(holds: Any, otherwise: str) -> None:
    """Raises InvalidInputError with the message `otherwise`, unless the condition holds."""
    if not holds:
        raise InvalidInputError(otherwise)


def _check_numbers(records: Records) -> None:
    for path in paths_of(records.dtype):
        values = field_of(records, path)
        largest = math.inf if path in _UNBOUNDED else 2**62 if values.dtype.kind == "i" else _LARGEST
        require((abs(values.astype(complex)) <= largest).all(), f"{path} holds a value that is out of range")


@kernel
def _fit_to_mesh(context: Context, rows: Int64s, is_known: Flags) -> bool:
    """Returns whether each agent stands where it says, and drops the corridors that do not fit the mesh."""
    mesh = context.mesh
    for index in range(len(rows)):
        agent = context.state.agents[rows[index]]
        if agent.triangle == NONE:
            continue
        load_filter(context, agent)
        is_allowed = cost_of(mesh, context.filter, agent.triangle) < math.inf
        is_on_surface = surface_of(mesh, agent.triangle) == agent.surface
        if not (is_allowed and is_on_surface and _lies_in(mesh, agent, agent.triangle, agent.xy)):
            return False
        if not _corridor_fits(context, agent, is_known):
            agent.corridor.count = 0
            request_search(context, agent)
    return True


@subkernel
def _corridor_fits(context: Context, agent: Records, is_known: Flags) -> bool:
    """Returns whether a corridor's points lie in their triangles, and its links exist."""
    mesh, state, fits = context.mesh, context.state, True
    for place in range(agent.corridor.start, top(agent) + 1):
        entry = state.entries[place]
        if not is_live(mesh, entry):
            continue
        if entry.waypoint == GOAL:
            fits &= _lies_in(mesh, agent, entry.triangle, agent.corridor.end)
        elif entry.waypoint >= 0:
            waypoint, following = state.waypoints[entry.waypoint], state.entries[place - 1]
            fits &= is_known[entry.waypoint] and _lies_in(mesh, agent, entry.triangle, waypoint.point)
            if is_live(mesh, following):
                beyond = waypoint.onward if waypoint.link >= 0 else waypoint.point
                fits &= _lies_in(mesh, agent, following.triangle, beyond)
    return fits


@subkernel
def _lies_in(mesh: Mesh, agent: Records, triangle: int, point: complex) -> bool:
    """Returns whether a point is in or near a triangle. Kernels mend a small miss, and no sound file may be refused."""
    return norm(clamped_into(mesh, triangle, point) - point) <= greater(
        agent.settings.radius, 1000 * mesh.touch
    )
