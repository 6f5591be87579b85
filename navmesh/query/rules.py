"""What one query may walk on, and at what cost."""

import math

import numpy as np

from navmesh.arrays import Bools, Floats, Records
from navmesh.geometry.areas import ALL_AREAS, AREA_COUNT
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.arrays import Mesh
from navmesh.mesh.surface import WALL
from navmesh.mesh.topology import triangle_of

ANY_COST = 1e300  # as a cost limit: every area that the mask allows


class Rules(Bundle):
    cost: Floats = column(np.float64)  # by area; inf where the mask forbids it
    cheapest: float = scalar(float)  # of the allowed areas that the mesh has
    is_uniform: bool = scalar(bool)  # they all cost the same
    is_masked: bool = scalar(bool)  # the mask forbids some of the mesh's ground
    radius: float = scalar(float)  # clearance wanted beyond the mesh's own radius


def make_rules(costs: Floats, present: Bools, mask: int = ALL_AREAS, radius: float = 0.0) -> Rules:
    """Rules from the cost of each area and whether the mesh has any ground of it."""
    allowed = (mask >> np.arange(AREA_COUNT)) & 1 == 1
    used = costs[allowed & present]
    cheapest = used.min() if len(used) else 1.0
    return Rules(
        cost=np.where(allowed, costs, np.inf),
        cheapest=cheapest,
        is_uniform=(used == cheapest).all(),
        is_masked=(present & ~allowed).any(),
        radius=radius,
    )


@hot_subkernel
def cost_of(mesh: Mesh, rules: Rules, triangle: int) -> float:
    return rules.cost[mesh.area[triangle]]


@hot_subkernel
def across(mesh: Mesh, rules: Rules, edge: int, cost_limit: float) -> int:
    """The twin of `edge`, or WALL if there is none or the ground there costs more than the limit."""
    twin = mesh.twin[edge]
    if twin == WALL or rules.cost[mesh.area[triangle_of(twin)]] > cost_limit:
        return WALL
    return twin


@subkernel
def crossing_cost(rules: Rules, crossing: Records) -> float:
    """The whole cost of taking a link; inf if the mask forbids its area."""
    multiplier = rules.cost[crossing.area]
    if multiplier == math.inf:
        return math.inf
    return crossing.length * (multiplier if crossing.cost_modifier < 0 else crossing.cost_modifier)
