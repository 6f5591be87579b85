"""The settings of `add_agent`, typed so that editors complete them."""

from collections.abc import Mapping
from typing import Any, TypedDict

from navmesh.paths.find import Method


class AgentSettings(TypedDict, total=False):
    """Each is the `Agent` attribute of the same name, apart from `area_costs`, which is as in a `QueryFilter`."""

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
