"""The public description of what one query may walk on."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from navmesh import checks
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import ALL_AREAS, area_index

MAX_COST = 1e12


@dataclass(frozen=True)
class QueryFilter:
    """Limits and costs for one query. It is immutable, and may be shared among meshes and threads.

    Args:
        area_mask: Bit `1 << area` allows that area.
        area_costs: Cost multipliers, each at least 1, by area index or name. They replace the mesh's own.
        radius: How far paths keep from the level's walls, in world units, the mesh's own radius included.
    """

    area_mask: int = ALL_AREAS
    area_costs: Mapping[Any, float] | None = None
    radius: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "area_mask", area_mask(self.area_mask))
        if self.radius is not None:
            object.__setattr__(self, "radius", checks.distance(self.radius, "radius"))
        if self.area_costs is not None:
            if not isinstance(self.area_costs, Mapping):
                raise InvalidInputError("area_costs must map areas to costs, such as {3: 10.0}")
            costs = {
                area if isinstance(area, str) else area_index(area, "an area in area_costs"): area_cost(
                    cost, f"area_costs[{area!r}]"
                )
                for area, cost in self.area_costs.items()
            }
            object.__setattr__(self, "area_costs", MappingProxyType(costs))

    def __hash__(self) -> int:
        return hash(
            (self.area_mask, self.radius, (self.area_costs and frozenset(self.area_costs.items())) or None)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        costs = None if self.area_costs is None else dict(self.area_costs)
        return QueryFilter, (self.area_mask, costs, self.radius)


def area_mask(value: Any, name: str = "area_mask") -> int:
    """Check a mask of 32 bits, signed or not."""
    return checks.integer(value, name, minimum=-(2**32), maximum=2**32 - 1)


def area_cost(value: Any, name: str = "cost") -> float:
    """Check a cost multiplier."""
    return checks.number(value, name, minimum=1, maximum=MAX_COST)
