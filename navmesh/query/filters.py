"""What one query may walk on and at what cost: as users give it, and as kernels read it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import ALL_AREAS, AREA_COUNT, area_index
from navmesh.geometry.halfedges import WALL, triangle_of
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Records

MAX_COST = 1e12
ANY_COST = 1e300  # as a cost limit: every area that the mask allows


@dataclass(frozen=True)
class QueryFilter:
    """Limits and costs for one query. It is immutable, and may be shared among meshes and threads.

    Args:
        area_mask: Bit `1 << area` allows that area.
        area_costs: Cost multipliers, each at least 1, by area index or name. They replace the mesh's own.
        clearance: How far to keep from the level's walls, in world units, the mesh's own radius included. Every
            query and field then answers for a disc of that radius.
        climb_cost: What each unit of height that is gained on foot adds to the cost. Hikers reckon about 8.
    """

    area_mask: int = ALL_AREAS
    area_costs: Mapping[Any, float] | None = None
    clearance: float | None = None
    climb_cost: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "area_mask", area_mask(self.area_mask))
        object.__setattr__(self, "climb_cost", climb_cost(self.climb_cost))
        if self.clearance is not None:
            object.__setattr__(self, "clearance", checks.distance(self.clearance, "clearance"))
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
        costs = (self.area_costs and frozenset(self.area_costs.items())) or None
        return hash((self.area_mask, self.clearance, self.climb_cost, costs))

    def __reduce__(self) -> tuple[Any, ...]:
        costs = None if self.area_costs is None else dict(self.area_costs)
        return QueryFilter, (self.area_mask, costs, self.clearance, self.climb_cost)


def stored_filter(
    area_mask: int,
    area_costs: Any,
    radius: float | None = None,
    clearance: float | None = None,
    climb_cost: float = 0.0,
) -> QueryFilter:
    """Returns the filter for the fields that files and pickles hold.

    Earlier releases had a radius beside the clearance.
    """
    sizes = [size for size in (radius, clearance) if size is not None]
    return QueryFilter(area_mask, area_costs, max(sizes, default=None), climb_cost)


def area_mask(value: Any, name: str = "area_mask") -> int:
    """Checks a mask of 32 bits, signed or not."""
    return checks.integer(value, name, minimum=-(2**32), maximum=2**32 - 1)


def area_cost(value: Any, name: str = "cost") -> float:
    """Checks a cost multiplier."""
    return checks.number(value, name, minimum=1, maximum=MAX_COST)


def climb_cost(value: Any, name: str = "climb_cost") -> float:
    """Checks the cost of a unit of height."""
    return checks.number(value, name, minimum=0, maximum=MAX_COST)


class Filter(Bundle):
    """A `QueryFilter` and a mesh's own costs together, as kernels read them."""

    cost: Floats = column(np.float64)  # by area; inf where the mask forbids it
    cheapest: float = scalar(float)  # of the allowed areas that the mesh has
    is_uniform: bool = scalar(bool)  # they all cost the same
    is_masked: bool = scalar(bool)  # the mask forbids some of the mesh's ground
    clearance: float = scalar(float)  # how far to keep from walls, beyond the mesh's own radius
    climb: float = scalar(float)  # the cost of each unit of height that is gained on foot


def make_filter(
    costs: Floats, present: Bools, mask: int = ALL_AREAS, clearance: float = 0.0, climb: float = 0.0
) -> Filter:
    """Returns the filter for the cost of each area, given which areas the mesh has any ground of."""
    allowed = (mask >> np.arange(AREA_COUNT)) & 1 == 1
    used = costs[allowed & present]
    cheapest = used.min() if len(used) else 1.0
    return Filter(
        cost=np.where(allowed, costs, np.inf),
        cheapest=cheapest,
        is_uniform=(used == cheapest).all(),
        is_masked=(present & ~allowed).any(),
        clearance=clearance,
        climb=climb,
    )


EVERYWHERE = make_filter(np.ones(AREA_COUNT), np.ones(AREA_COUNT, bool))


@hot_subkernel
def cost_of(mesh: Mesh, filter: Filter, triangle: int) -> float:
    """Returns the cost of a unit of length in a triangle, which is inf if the mask forbids it."""
    return filter.cost[mesh.area[triangle]]


@hot_subkernel
def across(mesh: Mesh, filter: Filter, edge: int, cost_limit: float) -> int:
    """Returns the twin of `edge`, or WALL if there is none or the ground there costs more than the limit."""
    twin = mesh.twin[edge]
    if twin == WALL or filter.cost[mesh.area[triangle_of(twin)]] > cost_limit:
        return WALL
    return twin


@subkernel
def connection_cost(filter: Filter, connection: Records) -> float:
    """Returns the whole cost of taking a link; inf if the mask forbids its area."""
    multiplier = filter.cost[connection.area]
    if multiplier == math.inf:
        return math.inf
    return connection.length * (multiplier if connection.cost_modifier < 0 else connection.cost_modifier)
