"""Breaking ties between paths, so that a search gives the same one whatever steers it."""

import math

from navmesh.kernels import hot_subkernel
from navmesh.mesh.mesh import Mesh


@hot_subkernel
def tie_breaker(mesh: Mesh, point: complex) -> float:
    """A cost from 0 to `touch` for passing a point. It is as good as random, and depends on the place alone."""
    turns = (0.7548776662 * point.real + 0.5698402910 * point.imag) / (4096 * mesh.touch)
    share = turns - math.floor(turns)
    return mesh.touch * share * share
