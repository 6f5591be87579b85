"""Straight walks from corner to corner: what they cost, and how they are added to a path."""

from navmesh.geometry.plane import norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch, add_corner, add_step
from navmesh.paths.slopes.lengths import added_by_slopes
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.ray import leaving_distance, trace
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import rate_between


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
    """Adds a straight walk to the path, and returns the triangle at its end."""
    batch.cost += cost_from_above(mesh, filter, scratch, triangle, start, end)
    triangle = trace(mesh, filter, scratch, triangle, start, end, ANY_COST)[0]
    step, count = add_step(batch, scratch.trail.triangles[0]) + scratch.trail.size - 1, batch.step_count - 1
    batch.step_count += scratch.trail.size - 1
    for place in range(1, scratch.trail.size if batch.step_count <= len(batch.corridor) else 0):
        batch.corridor[count + place] = scratch.trail.triangles[place]
    add_corner(mesh, batch, end, triangle, step)
    return triangle


@hot_subkernel
def cost_from_above(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> float:
    """Returns what `segment_cost` does, but over ground of one cost it casts no ray, and so leaves no trail."""
    if filter.is_uniform:
        return filter.cheapest * norm(end - start)
    return segment_cost(mesh, filter, scratch, triangle, start, end)


@subkernel
def leg_cost(mesh: Mesh, filter: Filter, scratch: Scratch) -> float:
    """Returns the cost of walking the scratch's bends."""
    cost = 0.0
    for bend in range(scratch.corridor.corner_count - 1):
        triangle = scratch.corridor.triangles[scratch.corridor.corner_steps[bend]]
        cost += segment_cost(
            mesh,
            filter,
            scratch,
            triangle,
            scratch.corridor.corners[bend],
            scratch.corridor.corners[bend + 1],
        )
    return cost


@subkernel
def segment_cost(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> float:
    """Returns the cost, seen from above, of a straight walk that nothing blocks.

    Along a border, the cheaper side applies.
    """
    length = norm(end - start)
    if length <= mesh.touch:
        return 0.0
    trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    heading, walked, cost = scaled(end - start, 1 / length), 0.0, 0.0
    for step in range(scratch.trail.size):
        triangle = scratch.trail.triangles[step]
        is_last = step + 1 == scratch.trail.size
        reach = length if is_last else leaving_distance(mesh, triangle, start, heading, walked, length)
        rate = rate_between(
            mesh, filter, triangle, start + scaled(heading, walked), start + scaled(heading, reach)
        )
        cost += rate * (reach - walked)
        walked = reach
    return cost


@subkernel
def measure_walk(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> tuple[float, float]:
    """Returns the length and the cost, along the ground, of a straight walk that nothing blocks."""
    length, cost = norm(end - start), segment_cost(mesh, filter, scratch, triangle, start, end)
    if not mesh.has_slopes or length <= mesh.touch:
        return length, cost
    trail, last = scratch.trail.triangles, scratch.trail.size - 1
    near, far = (start, height_at(mesh, triangle, start)), (end, height_at(mesh, trail[last], end))
    more_length, more_cost = added_by_slopes(mesh, filter, scratch.profile, trail, 0, last, near, far)
    return length + more_length, cost + more_cost
