"""What people do in a crowd besides dodging: keep to the right, keep their distance, and take turns."""

import math

from navmesh.crowd.avoidance.precedence import goes_first, is_unmoved_by
from navmesh.crowd.memory import State
from navmesh.geometry.plane import cross, dot, greater, lesser, limited, norm, scaled, unit
from navmesh.kernels import subkernel
from navmesh.support.arrays import Records


@subkernel
def veer_of(state: State, row: int, temper: float) -> complex:
    return unit(complex(1.0, -(0.05 + 0.45 * temper)))


@subkernel
def keep_distance(state: State, agent: Records, row: int, velocity: complex, temper: float) -> complex:
    return velocity


@subkernel
def may_shove(state: State, row: int) -> bool:
    """Whether all who are in its way, and could make way, are to let it go first."""
    near, own = state.near, state.discs[row]
    for place in range(near.close_count[row]):
        other = state.discs[near.rows[row, place]]
        if near.gaps[row, place] > own.radius / 2 or not other.is_passing:
            continue
        if not own.is_passing:
            return False
        if dot(own.preferred, other.xy - own.xy) > 0 and not goes_first(own, other):
            return False
    return True
