"""Writing out a path whose corners are known, and whose corridor is not."""

from navmesh.geometry.plane import norm
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import PathBatch, add_corner, add_step
from navmesh.paths.weighted.refraction import segment_cost
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch


@subkernel
def add_walk(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    batch: PathBatch,
    triangle: int,
    start: complex,
    end: complex,
) -> int:
    """Add a straight walk to the path, and return the triangle at its end."""
    if filter.is_uniform:
        batch.cost += filter.cheapest * norm(end - start)
    else:
        batch.cost += segment_cost(mesh, filter, scratch, triangle, start, end)
    triangle = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)[0]
    step, count = add_step(batch, scratch.trail.triangles[0]) + scratch.trail.size - 1, batch.step_count - 1
    batch.step_count += scratch.trail.size - 1
    for place in range(1, scratch.trail.size if batch.step_count <= len(batch.corridor) else 0):
        batch.corridor[count + place] = scratch.trail.triangles[place]
    add_corner(mesh, batch, end, triangle, step)
    return triangle
