"""The settings of an agent: their checks and their defaults."""

import difflib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.query.filter import QueryFilter, area_mask
from navmesh.support import checks
from navmesh.world.world import World

_TINY = 1e-30  # squares of such lengths do not underflow
_size = partial(checks.number, minimum=_TINY, maximum=checks.MAX_COORDINATE, positive=True)


def _angle(value: Any, name: str) -> float:
    return 180 - (180 - checks.number(value, name)) % 360


# Those that are fields of the agent's record.
CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "speed": checks.distance,
    "acceleration": _size,
    "angular_speed": checks.distance,
    "radius": _size,
    "height": _size,
    "base_offset": partial(checks.number, minimum=-checks.MAX_COORDINATE, maximum=checks.MAX_COORDINATE),
    "stopping_distance": checks.distance,
    "heading": _angle,
    "obstacle_avoidance_type": partial(checks.integer, minimum=0, maximum=4),
    "avoidance_priority": partial(checks.integer, minimum=0, maximum=99),
    "auto_braking": checks.flag,
    "auto_repath": checks.flag,
    "auto_traverse_off_mesh_link": checks.flag,
    "update_rotation": checks.flag,
    "is_stopped": checks.flag,
}
_FILTER_SETTINGS = ("area_mask", "area_costs", "clearance")


def defaults(world: World) -> dict[str, Any]:
    """Unity's, with the size that the mesh was built for. Those left out are zero."""
    size = world.terrain.agent
    return {
        "speed": 3.5,
        "acceleration": 8.0,
        "angular_speed": 120.0,
        "radius": size.radius or 0.5,
        "height": size.height or 2.0,
        "obstacle_avoidance_type": 4,
        "avoidance_priority": 50,
        "auto_braking": True,
        "auto_repath": True,
        "auto_traverse_off_mesh_link": True,
        "update_rotation": True,
    }


def clearance(value: Any) -> float | None:
    return None if value is None else checks.distance(value, "clearance")


def read_settings(
    world: World, given: Mapping[str, Any], count: int
) -> tuple[dict[str, Any], list[QueryFilter]]:
    """Check the settings of `count` new agents. Returns their fields, and one filter or one for each."""
    known = [*CHECKS, *_FILTER_SETTINGS]
    for name in given.keys() - known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"they are {', '.join(known)}"
        raise InvalidInputError(f"an agent has no setting {name!r}; {hint}")
    fields = defaults(world)
    for name in given.keys() & CHECKS.keys():
        fields[name] = [CHECKS[name](value, name) for value in _one_or_each(given[name], name, count)]

    named = QueryFilter(area_costs=given.get("area_costs")).area_costs or {}
    costs = {world.area_names.index_of(area): cost for area, cost in named.items()} or None
    masks = [area_mask(mask) for mask in _one_or_each(given.get("area_mask", -1), "area_mask", count)]
    radii = [clearance(radius) for radius in _one_or_each(given.get("clearance"), "clearance", count)]
    pairs = np.broadcast(np.array(masks, object), np.array(radii, object))
    return fields, [QueryFilter(mask, costs, radius) for mask, radius in pairs]


def _one_or_each(value: Any, name: str, count: int) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, list | tuple | range):
        return [value]
    if len(value) != count:
        raise InvalidInputError(f"{name} must be one value or {count}, one for each agent, not {len(value)}")
    return list(value)
