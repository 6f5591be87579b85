"""The path that needs no search."""

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.astar.heuristic import choose_targets
from navmesh.paths.batch import PathBatch, add_leg
from navmesh.query.filters import Filter, cost_of
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch


@subkernel
def add_straight_path(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> bool:
    """Answer with the straight way, if it is all on the cheapest ground and no link can beat it.

    On a mesh with links, the heuristic's targets are chosen either way.
    """
    if len(mesh.connections) > 0:
        choose_targets(mesh, filter, scratch, True)
        if scratch.heuristic.candidate_count > 1:
            return False
    ends, corridor, rate = scratch.ends, scratch.corridor, filter.cheapest
    if not (
        cost_of(mesh, filter, ends.start_triangle) == rate == cost_of(mesh, filter, ends.goal_triangle)
        and can_see(
            mesh, filter, scratch, ends.start_triangle, ends.start, ends.goal_triangle, ends.goal, rate
        )
    ):
        return False
    corridor.size, corridor.connection = scratch.trail.size, NONE
    for step in range(corridor.size):
        corridor.triangles[step] = scratch.trail.triangles[step]
    corridor.start, corridor.end, corridor.corner_count = ends.start, ends.goal, 2
    corridor.corners[0], corridor.corners[1] = ends.start, ends.goal
    corridor.corner_steps[0], corridor.corner_steps[1] = 0, corridor.size - 1
    add_leg(mesh, filter, scratch, batch, rate * norm(ends.goal - ends.start))
    return True
