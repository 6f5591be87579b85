"""The path that goes round all dearer ground.

Where such ground is sparse, that path is often almost as short as a walk can be. Then none is much cheaper, and plain
A* finds it in a fraction of the weighted search's time.
"""

import math

from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.astar.heuristic import heuristic_at
from navmesh.paths.astar.search import next_leg, search_within
from navmesh.paths.batch import PathBatch, add_leg
from navmesh.paths.funnel import pull_taut
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.scratch import Scratch

_MOST_OVER_BOUND = 1.03


@subkernel
def keep_cheapest(filter: Filter, cheap: Filter) -> None:
    """Make `cheap` forbid all that `filter` prices above its cheapest ground."""
    cheap.cheapest, cheap.is_uniform, cheap.is_masked = filter.cheapest, True, True
    for area in range(AREA_COUNT):
        cheap.cost[area] = filter.cheapest if filter.cost[area] == filter.cheapest else math.inf


@subkernel
def add_skirting_path(mesh: Mesh, cheap: Filter, scratch: Scratch, batch: PathBatch) -> bool:
    """Answer with a walk on the cheapest ground, if it is close to the heuristic's bound. Choose targets first."""
    ends = scratch.ends
    if scratch.heuristic.candidate_count > 1 or (
        cost_of(mesh, cheap, ends.start_triangle) + cost_of(mesh, cheap, ends.goal_triangle) == math.inf
    ):
        return False
    limit = _MOST_OVER_BOUND * heuristic_at(mesh, cheap, scratch, ends.start_triangle, ends.start)
    if not (search_within(mesh, cheap, scratch, limit) and next_leg(mesh, cheap, scratch)):
        return False
    cost = cheap.cheapest * pull_taut(mesh, cheap, scratch, ANY_COST)
    if cost > limit or scratch.corridor.connection != NONE:
        return False
    add_leg(mesh, cheap, scratch, batch, cost)
    return True
