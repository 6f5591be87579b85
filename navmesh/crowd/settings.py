"""The settings of an agent: their types, their checks and their defaults."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from navmesh.errors import InvalidInputError
from navmesh.paths.methods import METHODS, Method
from navmesh.query.filters import QueryFilter, area_mask, climb_cost
from navmesh.support import checks
from navmesh.support.arrays import Records
from navmesh.world.world import World

_ACCELERATION, _SECONDS_TO_SPEED = 8.0, 1.5  # the first is Unity's, which suits metres and not pixels
_TINY = 1e-30  # squares of such lengths do not underflow
_size = partial(checks.number, minimum=_TINY, maximum=checks.MAX_COORDINATE, positive=True)


class AgentSettings(TypedDict, total=False):
    """The keywords of `add_agent`, typed so that editors complete them.

    Each is the `Agent` attribute of the same name, apart from `area_costs`, which is as in a `QueryFilter`.
    """

    speed: float
    acceleration: float | None
    angular_speed: float
    radius: float
    height: float
    base_offset: float
    stopping_distance: float
    heading: float
    clearance: float | None
    climb_cost: float
    area_mask: int
    area_costs: Mapping[Any, float] | None
    method: Method
    obstacle_avoidance_type: int
    avoidance_priority: int
    avoidance_layer: int
    avoidance_mask: int
    time_gap: float | None
    link_speed: float | None
    auto_braking: bool
    auto_repath: bool
    auto_traverse_off_mesh_link: bool
    update_rotation: bool
    is_stopped: bool
    enabled: bool


_Value = TypeVar("_Value")
OneOrEach: TypeAlias = _Value | Sequence[_Value] | NDArray[Any]


class GroupSettings(TypedDict, total=False):
    """The keywords of `add_agents` and `Crowd.set`. Each but `area_costs` may also be one value for each agent."""

    speed: OneOrEach[float]
    acceleration: OneOrEach[float | None]
    angular_speed: OneOrEach[float]
    radius: OneOrEach[float]
    height: OneOrEach[float]
    base_offset: OneOrEach[float]
    stopping_distance: OneOrEach[float]
    heading: OneOrEach[float]
    clearance: OneOrEach[float | None]
    climb_cost: OneOrEach[float]
    area_mask: OneOrEach[int]
    area_costs: Mapping[Any, float] | None
    method: OneOrEach[Method]
    obstacle_avoidance_type: OneOrEach[int]
    avoidance_priority: OneOrEach[int]
    avoidance_layer: OneOrEach[int]
    avoidance_mask: OneOrEach[int]
    time_gap: OneOrEach[float | None]
    link_speed: OneOrEach[float | None]
    auto_braking: OneOrEach[bool]
    auto_repath: OneOrEach[bool]
    auto_traverse_off_mesh_link: OneOrEach[bool]
    update_rotation: OneOrEach[bool]
    is_stopped: OneOrEach[bool]
    enabled: OneOrEach[bool]


def _angle(value: Any, name: str) -> float:
    return 180 - (180 - checks.number(value, name)) % 360


def _optional(value: Any, name: str) -> float:
    return 0.0 if value is None else _size(value, name)


# Those that are fields of the agent's record.
CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "speed": checks.distance,
    "acceleration": _optional,
    "angular_speed": partial(checks.number, minimum=0, allow_inf=True),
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
    "enabled": checks.flag,
    "avoidance_layer": partial(checks.integer, minimum=0, maximum=31),
    "avoidance_mask": lambda value, name: area_mask(value, name) & 0xFFFFFFFF,
    "link_speed": _optional,
    "time_gap": lambda value, name: 0.0 if value is None else checks.distance(value, name),
    "method": lambda value, name: METHODS.index(checks.choice(value, name, METHODS)),
}
_FILTER_SETTINGS = ("area_mask", "area_costs", "clearance", "climb_cost")


def defaults(world: World) -> dict[str, Any]:
    """Returns Unity's default settings, with the size that the mesh was built for. Those left out are zero."""
    size = world.agent
    return {
        "speed": 3.5,
        "acceleration": 0.0,
        "angular_speed": 120.0,
        "radius": size.radius or 0.5,
        "height": size.height or 2.0,
        "obstacle_avoidance_type": 4,
        "avoidance_priority": 50,
        "auto_braking": True,
        "auto_repath": True,
        "auto_traverse_off_mesh_link": True,
        "update_rotation": True,
        "enabled": True,
        "avoidance_mask": 0xFFFFFFFF,
    }


def with_acceleration(fields: Mapping[str, Any], old: Records = None, rows: Any = None) -> dict[str, Any]:
    """Returns checked settings with the acceleration that goes with them, for new agents or for `rows` of `old`.

    An acceleration that is not given, or is 0 for None, follows the speed.
    """
    if "acceleration" in fields:
        own = np.array(fields["acceleration"])
    elif "speed" in fields:
        own = old["acceleration"][rows] * old["has_own_acceleration"][rows]
    else:
        return dict(fields)
    speed = np.array(fields["speed"]) if "speed" in fields else old["speed"][rows]
    acceleration = np.where(own > 0, own, default_acceleration(speed))
    return {**fields, "acceleration": acceleration, "has_own_acceleration": own > 0}


def default_acceleration(speed: Any) -> Any:
    """Returns the acceleration of an agent that has none of its own, for one speed or an array of them."""
    larger = max if isinstance(speed, float) else np.maximum
    return larger(speed / _SECONDS_TO_SPEED, _ACCELERATION)


def clearance(value: Any) -> float | None:
    """Returns a checked clearance, which may be None."""
    return None if value is None else checks.distance(value, "clearance")


def read_fields(given: Mapping[str, Any], count: int) -> dict[str, Any]:
    """Checks the settings of `count` agents, and returns those that are fields of their records."""
    known = [*CHECKS, *_FILTER_SETTINGS]
    for name in given.keys() - known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"they are {', '.join(known)}"
        raise InvalidInputError(f"an agent has no setting {name!r}; {hint}")
    return {
        name: [CHECKS[name](value, name) for value in one_or_each(given[name], name, count)]
        for name in given.keys() & CHECKS.keys()
    }


def check_settings(saved: Records) -> None:
    """Checks the settings in the records of a saved crowd."""
    number_of_method = partial(checks.integer, minimum=0, maximum=len(METHODS) - 1)
    for name, check in (CHECKS | {"method": number_of_method}).items():
        for value in (saved[name].min(), saved[name].max()) if len(saved) else ():
            check(None if name == "link_speed" and value == 0 else value.item(), name)


def read_filters(world: World, given: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """Returns the fields of a `QueryFilter` that the settings give: one dict for all, or one for each agent."""
    columns: dict[str, list[Any]] = {}
    if "area_costs" in given:
        named = QueryFilter(area_costs=given["area_costs"]).area_costs or {}
        columns["area_costs"] = [
            {world.area_names.index_of(area): cost for area, cost in named.items()} or None
        ]
    for name, check in (("area_mask", area_mask), ("clearance", clearance), ("climb_cost", climb_cost)):
        if name in given:
            columns[name] = [check(value) for value in one_or_each(given[name], name, count)]
    rows = count if any(len(values) != 1 for values in columns.values()) else 1
    return [{name: values[row % len(values)] for name, values in columns.items()} for row in range(rows)]


def one_or_each(value: Any, name: str, count: int) -> list[Any]:
    """Returns a setting as a list, with one value for all agents or one for each."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, list | tuple | range):
        return [value]
    if len(value) != count:
        raise InvalidInputError(f"{name} must be one value or {count}, one for each agent, not {len(value)}")
    return list(value)
