"""Turns a simulation into plain data and arrays, and back. docs/navmesh-format.md lists them.

Records are stored field by field and triangles by their public numbers, so neither depends on the layout in memory.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.events import skip_events
from navmesh.crowd.memory import ENTRY, WAYPOINT
from navmesh.crowd.mesh_edits import renumbering
from navmesh.crowd.reasons import BEHIND_OBSTACLES
from navmesh.crowd.records import AGENT, field_of, paths_of
from navmesh.crowd.settings import default_acceleration
from navmesh.crowd.simulation import Simulation
from navmesh.crowd.validation import check_places, check_range, check_surfaces, check_tables, require
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.query.filters import QueryFilter, stored_filter
from navmesh.query.probes import heights_at
from navmesh.support import checks
from navmesh.support.arrays import Records, spans
from navmesh.support.interrupts import atomically

VERSION = 3  # of the crowd's own content

# The names under which a file holds the fields of an agent's record. They do not change when the record does.
_DERIVED = {"generation", "reported.has_events"}  # these are not stored
_DERIVED |= {f"corridor.{name}" for name in ("start", "room", "room_below", "has_gap")}
# Any other field is stored under the last part of its path.
_RENAMED = {
    "corridor.count": "corridor_size",
    "corridor.is_stale": "is_path_stale",
    "steering.dt": "steered_for",
    "detour.count": "detours",
    "detour.is_needed": "needs_detour",
    "detour.next_try": "detour_time",
    "detour.until": "detour_until",
    "goal.xy": "goal",
    "goal.is_set": "has_goal",
    "link.key": "link",
    "link.is_waiting": "is_at_link",
    **{
        f"goal.{name}": f"goal_{name}" for name in ("height", "surface", "drift", "offset", "rise", "is_lost")
    },
    **{f"link.{name}": f"link_{name}" for name in ("xy", "height", "surface", "is_new")},
    **{f"link.{name}": f"link_{name}" for name in ("start", "start_height", "start_surface")},
    **{f"reported.{name}": f"reported_{name}" for name in ("arrived", "blocked", "link")},
}

AGENT_FIELDS = {
    _RENAMED.get(path, path.rpartition(".")[2]): path for path in paths_of(AGENT) if path not in _DERIVED
}
ENTRY_FIELDS = {name: name for name in ("triangle", "waypoint")}
WAYPOINT_FIELDS = {name: name for name in ("point", "onward", "link")}

# By crowd version: those that earlier files lack.
ADDED_IN = {
    2: (
        *("method", "has_own_acceleration", "seeks_room", "end_height", "stop_at", "clearing", "is_in_file"),
        *("idle", "lag", "last_remaining", "setbacks", "stuck_by", "detour_until", "link_is_new"),
        *("goal_offset", "goal_rise", "goal_is_lost"),
        *("reported_arrived", "reported_blocked", "reported_link"),
    ),
    3: ("pause", "to_corner", "to_second", "debt", "is_overdue"),
}
_TABLES = {
    "agents": (AGENT, AGENT_FIELDS),
    "entries": (ENTRY, ENTRY_FIELDS),
    "waypoints": (WAYPOINT, WAYPOINT_FIELDS),
}


def encoded(simulation: Simulation) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns a simulation's plain data and its named arrays. Call it while working."""
    state, agents = simulation.state, np.array(simulation.agents)
    entries = np.array(state.entries[spans(agents["corridor"]["start"], agents["corridor"]["count"])])
    for agent_type in simulation.types:
        is_own, ids = agents["type"] == agent_type.number, agent_type.snapshot.numbering.ids
        for records, own in ((agents, is_own), (entries, is_own.repeat(agents["corridor"]["count"]))):
            slots = records["triangle"][own].clip(0, len(ids) - 1)
            is_live = (slots == records["triangle"][own]) & (
                agent_type.world.mesh.generation[slots] == records["generation"][own]
            )
            records["triangle"][own] = np.where(is_live, ids[slots], NONE)
    worlds = [agent_type.world for agent_type in simulation.types]
    has_waypoint = entries["waypoint"] >= 0
    waypoints = np.array(state.waypoints[entries["waypoint"][has_waypoint]])
    entries["waypoint"][has_waypoint] = np.arange(len(waypoints))
    content = {
        "crowd": VERSION,
        "time": state.time,
        "steps": state.steps,
        "ticket": state.ticket,
        "ids_used": simulation.ids_used,
        "names": list(simulation.names.items()),
        "types": [
            {
                "surfaces": list(agent_type.surface_keys.items()),
                "tiles": list(agent_type.tile_keys.items()),
                "stepped": [
                    (key, agent_type.stepped[1][index].tolist())
                    for index, key in agent_type.stepped[0].items()
                ],
            }
            for agent_type in simulation.types
        ],
        "filters": [(number, _filter_data(each)) for number, each in simulation.filters],
        "fields": [
            (
                worlds.index(field._world),
                field._goals.points().tolist(),
                field._filter and _filter_data(field._filter),
                field.max_cost if np.isfinite(field.max_cost) else None,
                field._goals.riders(),
            )
            for field in simulation.fields
        ],
    }
    arrays = {}
    for (table_name, (_, fields)), records in zip(_TABLES.items(), (agents, entries, waypoints), strict=True):
        for name, path in fields.items():
            values = field_of(records, path)
            arrays[f"{table_name}/{name}"] = as_rows(values) if values.dtype.kind == "c" else values
    return content, arrays


def restore(simulation: Simulation, content: Any, arrays: Mapping[str, Any]) -> None:
    """Fills a simulation that has its types and no agents. Call it while working."""
    state, is_old = simulation.state, content["crowd"] < 2
    lacking = [name for version, names in ADDED_IN.items() if version > content["crowd"] for name in names]
    agents, entries, waypoints = (_records(arrays, table_name, lacking) for table_name in _TABLES)
    if is_old:
        _upgrade(agents)
    _restore_tables(simulation, content)
    check_tables(simulation, agents, entries, waypoints)
    corridors = agents["corridor"]
    corridors["room"] = corridors["count"]
    corridors["start"] = np.cumsum(corridors["count"]) - corridors["count"]
    state.agents, state.entries, state.waypoints = agents, entries, waypoints
    state.count, state.waypoints_used = len(agents), len(waypoints)
    simulation.fit_tables()
    for agent_type, data in zip(simulation.types, content["types"], strict=True):
        _restore_numbers(simulation, agent_type, data)
        check_places(simulation, agent_type)
        agent_type.context.has_requests = agent_type.context.has_stale_paths = (
            agent_type.context.has_detours
        ) = True
        agent_type.context.has_overdue_goals = True
    simulation.pack(0)
    if is_old:
        _find_end_heights(simulation)
        skip_events(state)
    if content["crowd"] < 3:
        _measure_again(simulation)


def _restore_tables(simulation: Simulation, content: Any) -> None:
    """Restores the clocks, names, filters and fields."""
    state, types = simulation.state, dict(enumerate(simulation.types))
    state.time = checks.number(content["time"], "time", minimum=0)
    state.steps, simulation.ids_used = (
        checks.integer(content[name], name, minimum=0, maximum=2**62) for name in ("steps", "ids_used")
    )
    state.ticket = checks.integer(content["ticket"], "ticket", minimum=1, maximum=2**62)
    simulation.names = {
        checks.integer(key, "an id"): checks.text(name, "a name") for key, name in content["names"]
    }
    simulation.filters = [(types[number].number, _filter_of(each)) for number, each in content["filters"]]
    simulation.update_costs()
    for type_number, goals, options, *rest in content["fields"]:
        world, field = types[type_number].world, DistanceField.__new__(DistanceField)
        max_cost, riders = [*rest, None, None][:2]  # earlier versions stored neither
        query_filter = _filter_of(options) if options else None
        world.filter_for(query_filter)  # it must name areas that the mesh has
        field._begin(
            world,
            checks.points(goals, "goals", 3),
            query_filter,
            np.inf if max_cost is None else max_cost,
            riders,
        )
        simulation.fields.append(field)


def _restore_numbers(simulation: Simulation, agent_type: AgentType, data: Any) -> None:
    """Changes the saved numbers of triangles, surfaces and tiles to those of the mesh as it is now."""
    agents = simulation.agents
    slots = np.append(agent_type.snapshot.numbering.slots, NONE)
    is_own = agents["type"] == agent_type.number
    for records, own in (
        (agents, is_own),
        (simulation.state.entries, is_own.repeat(agents["corridor"]["count"])),
    ):
        check_range(records["triangle"][own], NONE, len(slots) - 1, "a triangle")
        found = slots[records["triangle"][own]]
        records["generation"][own] = np.append(agent_type.world.mesh.generation, NONE)[found]
        records["triangle"][own] = found if records is agents else found.clip(0)
    surfaces, tiles = (
        {
            checks.integer(number, name, minimum=0, maximum=2**31 - 1): checks.integer(key, name)
            for number, key in data[name]
        }
        for name in ("surfaces", "tiles")
    )
    require(
        sorted(surfaces.values()) == sorted(agent_type.surface_keys.values()),
        "the crowd's surfaces are not those of its mesh",
    )
    check_surfaces(agents[is_own], surfaces)
    check_range(agents["tile"][is_own], NONE, 2**31, "a tile")
    atomically(
        renumbering(
            simulation, agent_type, (surfaces, agent_type.surface_keys), (tiles, agent_type.tile_keys)
        )
    )
    if stepped := data.get("stepped"):
        poses = checks.coordinates([pose for _, pose in stepped], "a pose").reshape(len(stepped), 3, 4)
        agent_type.stepped = (
            {index: checks.integer(key, "a surface") for index, (key, _) in enumerate(stepped)},
            poses,
        )


def _upgrade(agents: Records) -> None:
    """Fills in what version 1 did not store."""
    settings, detours = agents["settings"], agents["detour"]
    settings["has_own_acceleration"] = settings["acceleration"] != default_acceleration(settings["speed"])
    detours["blocked_by"] += (detours["blocked_by"] > 0) * np.int8(BEHIND_OBSTACLES - 1)
    agents["steering"]["stop_at"], agents["progress"]["last_remaining"] = settings["stopping_distance"], -1
    agents["reported"]["link"] = NONE


def _find_end_heights(simulation: Simulation) -> None:
    """Measures the heights of the corridors' ends, which version 1 did not store."""
    corridors = simulation.agents["corridor"]
    rows = np.flatnonzero(corridors["count"] > 0)
    for agent_type, own in simulation.by_type(rows):
        last = simulation.state.entries[corridors["start"][rows[own]]]
        heights = np.zeros(len(rows[own]))
        heights_at(
            agent_type.world.mesh, last["triangle"].astype(np.int64), corridors["end"][rows[own]], heights
        )
        is_live = last["generation"] != NONE
        corridors["end_height"][rows[own]] = np.where(
            is_live, heights, simulation.agents["goal"]["height"][rows[own]]
        )


def _measure_again(simulation: Simulation) -> None:
    """Measures the way ahead of agents on slopes again, since versions before 3 measured it through hills."""
    has_slopes = np.array([agent_type.world.mesh.has_slopes for agent_type in simulation.types])
    rows = np.flatnonzero(has_slopes[simulation.agents["type"]])
    steering = simulation.agents["steering"]
    if len(rows):
        steering["dt"][rows], steering["beyond"][rows], steering["course"][rows] = -1, -1, 0
        simulation.refresh(rows)


def _filter_data(filter: QueryFilter) -> list[Any]:
    """Returns a filter as the arguments of `stored_filter`."""
    costs = filter.area_costs and list(filter.area_costs.items())
    return [filter.area_mask, costs, None, filter.clearance, filter.climb_cost]


def _filter_of(data: Any) -> QueryFilter:
    mask, costs, *rest = data
    return stored_filter(mask, dict(costs) if costs else None, *rest)


def _records(arrays: Mapping[str, Any], table_name: str, optional: Collection[str]) -> Records:
    """Returns a table's records from its stored arrays. The `optional` fields may be absent."""
    dtype, fields = _TABLES[table_name]
    records = np.zeros(len(arrays[f"{table_name}/{next(iter(fields))}"]), dtype)
    for name, path in fields.items():
        if name in optional and f"{table_name}/{name}" not in arrays:
            continue
        stored, field = arrays[f"{table_name}/{name}"], field_of(records, path)
        expected = as_rows(field) if field.dtype.kind == "c" else field
        require(
            stored.shape == expected.shape and stored.dtype == expected.dtype,
            f"{table_name}/{name} is not {len(records)} values of the type {field.dtype}",
        )
        field[:] = as_complex(stored) if field.dtype.kind == "c" else stored
    return records
