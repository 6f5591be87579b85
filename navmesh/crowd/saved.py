"""A simulation as plain data and arrays, and back. docs/navmesh-format.md lists them.

Records are stored field by field and triangles by their public numbers, so neither depends on the layout in memory.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.crowd.following import renumber
from navmesh.crowd.handles.settings import check_records
from navmesh.crowd.memory import AGENT, DETOUR_BEND, ENTRY, GOAL, WAYPOINT
from navmesh.crowd.simulation import Simulation
from navmesh.errors import InvalidInputError
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.paths.batch import NO_WAY
from navmesh.query.filters import QueryFilter, stored_filter
from navmesh.support import checks
from navmesh.support.arrays import Ints, Records, spans

_DERIVED = ("generation", "corridor_start", "corridor_room")
_ADDED = ("method",)  # earlier releases did not store these, and zero is their default
_SURFACES = ("surface", "goal_surface", "end_surface", "link_surface", "link_start_surface")


def encoded(simulation: Simulation) -> tuple[dict[str, Any], dict[str, Any]]:
    """Call it while working."""
    state, agents = simulation.state, np.array(simulation.agents)
    entries = np.array(state.entries[spans(agents["corridor_start"], agents["corridor_size"])])
    for kind in simulation.types:
        is_own, ids = agents["type"] == kind.number, kind.snapshot.numbering.ids
        for records, own in ((agents, is_own), (entries, is_own.repeat(agents["corridor_size"]))):
            slots = records["triangle"][own].clip(0, len(ids) - 1)
            is_live = (slots == records["triangle"][own]) & (
                kind.world.mesh.generation[slots] == records["generation"][own]
            )
            records["triangle"][own] = np.where(is_live, ids[slots], NONE)
    worlds = [kind.world for kind in simulation.types]
    has_waypoint = entries["waypoint"] >= 0
    waypoints = np.array(state.waypoints[entries["waypoint"][has_waypoint]])
    entries["waypoint"][has_waypoint] = np.arange(len(waypoints))
    content = {
        "time": state.time,
        "steps": state.steps,
        "ticket": state.ticket,
        "ids_used": simulation.ids_used,
        "names": list(simulation.names.items()),
        "types": [
            {"surfaces": list(kind.surface_keys.items()), "tiles": list(kind.tile_keys.items())}
            for kind in simulation.types
        ],
        "filters": [(kind, _filter_data(each)) for kind, each in simulation.filters],
        "fields": [
            (worlds.index(field._world), field._goals.tolist(), field._filter and _filter_data(field._filter))
            + ((field.max_cost,) if np.isfinite(field.max_cost) else ())
            for field in simulation.fields
        ],
    }
    tables = {"agents": agents, "entries": entries, "waypoints": waypoints}
    return content, {
        f"{table}/{name}": as_rows(records[name]) if records[name].dtype.kind == "c" else records[name]
        for table, records in tables.items()
        for name in records.dtype.names or ()
        if name not in _DERIVED
    }


def restore(simulation: Simulation, content: Any, arrays: Mapping[str, Any]) -> None:
    """Fill a simulation that has its types and no agents. Call it while working."""
    state, types = simulation.state, simulation.types
    agents, entries, waypoints = (
        _records(arrays, *table) for table in (("agents", AGENT), ("entries", ENTRY), ("waypoints", WAYPOINT))
    )
    state.time = checks.number(content["time"], "time", minimum=0)
    state.steps, state.ticket, simulation.ids_used = (
        checks.integer(content[name], name, minimum=0, maximum=2**62)
        for name in ("steps", "ticket", "ids_used")
    )
    simulation.names = {
        checks.integer(key, "an id"): checks.text(name, "a name") for key, name in content["names"]
    }
    simulation.filters = [(types[kind].number, _filter_of(each)) for kind, each in content["filters"]]
    simulation.price_filters()
    for kind, goals, options, *max_cost in content["fields"]:
        field = DistanceField.__new__(DistanceField)
        field._begin(
            types[kind].world, checks.points(goals, "goals", 3), options and _filter_of(options), *max_cost
        )
        simulation.fields.append(field)
    _check(simulation, agents, entries, waypoints)
    agents["corridor_room"] = agents["corridor_size"]
    agents["corridor_start"] = np.cumsum(agents["corridor_size"]) - agents["corridor_size"]
    state.agents, state.entries, state.waypoints, state.waypoints_used = (
        agents,
        entries,
        waypoints,
        len(waypoints),
    )
    ids_used = simulation.ids_used
    simulation.admit(len(agents))
    simulation.ids_used = ids_used
    for kind, numbers in zip(types, content["types"], strict=True):
        is_own, slots = agents["type"] == kind.number, np.append(kind.snapshot.numbering.slots, NONE)
        for records, own in (
            (simulation.agents, is_own),
            (state.entries, is_own.repeat(agents["corridor_size"])),
        ):
            _within(records["triangle"][own], NONE, len(slots) - 1, "a triangle")
            found = slots[records["triangle"][own]]
            records["generation"][own] = np.append(kind.world.mesh.generation, NONE)[found]
            records["triangle"][own] = found if records.dtype == AGENT else found.clip(0)
        surfaces = dict(numbers["surfaces"])
        if sorted(surfaces.values()) != sorted(kind.surface_keys.values()):
            raise InvalidInputError("the crowd's surfaces are not those of its mesh")
        renumber(simulation, kind, surfaces, dict(numbers["tiles"]), kind.poses)
        for name in _SURFACES:
            _within(simulation.agents[name][is_own], NONE, len(kind.frames), name)
        kind.context.has_requests = kind.context.has_stale_paths = True
    simulation.pack(0)


def _filter_data(filter: QueryFilter) -> list[Any]:
    return [
        filter.area_mask,
        filter.area_costs and list(filter.area_costs.items()),
        filter.clearance,
    ]


def _filter_of(data: Any) -> QueryFilter:
    mask, costs, *sizes = data
    return stored_filter(mask, dict(costs) if costs else None, *sizes)


def _records(arrays: Mapping[str, Any], table: str, dtype: np.dtype[Any]) -> Records:
    names = [name for name in dtype.names or () if name not in _DERIVED]
    records = np.zeros(len(arrays[f"{table}/{names[0]}"]), dtype)
    for name in names:
        if name in _ADDED and f"{table}/{name}" not in arrays:
            continue
        stored = arrays[f"{table}/{name}"]
        values = as_complex(stored) if dtype[name].kind == "c" else stored
        if values.shape != records.shape or values.dtype != dtype[name] or np.isnan(values).any():
            raise InvalidInputError(f"{table}/{name} is not {len(records)} values of the type {dtype[name]}")
        records[name] = values
    return records


def _check(simulation: Simulation, agents: Records, entries: Records, waypoints: Records) -> None:
    """Kernels trust their indices."""
    check_records(agents)
    sizes, kinds = agents["corridor_size"], np.array([kind for kind, _ in simulation.filters], int)
    _within(agents["filter"], 0, len(kinds), "a filter")
    _within(agents["field"], NONE, len(simulation.fields), "a field")
    _within(agents["outcome"], 0, NO_WAY + 1, "an outcome")
    _within(agents["id"], 0, simulation.ids_used, "an id")
    _within(sizes, 0, len(entries) + 1, "a corridor's size")
    _within(entries["waypoint"], GOAL, len(waypoints), "a waypoint")
    _within(waypoints["link"], DETOUR_BEND, 2**31, "a link")
    is_whole = sizes.sum() == len(entries) and np.array_equal(
        np.flatnonzero(entries["waypoint"] == GOAL), (np.cumsum(sizes) - sizes)[sizes > 0]
    )
    is_placed = (agents["triangle"] != NONE) & (agents["surface"] != NONE)
    if (
        not is_whole
        or (np.diff(agents["id"]) <= 0).any()
        or (kinds[agents["filter"]] != agents["type"]).any()
    ):
        raise InvalidInputError("the agents' ids, types or corridors do not agree")
    if ((sizes > 0) & ~is_placed).any():
        raise InvalidInputError("an agent that is off the mesh has a corridor")


def _within(values: Ints, low: int, stop: int, name: str) -> None:
    if len(values) and not (low <= values.min() and values.max() < stop):
        raise InvalidInputError(f"{name} is out of range")
