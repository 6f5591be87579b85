"""Walking straight from corner to corner: what that costs, and writing it to a path."""

from navmesh.geometry.halfedges import WALL, next_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, lerp, norm, scaled
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import PathBatch, add_corner, add_step
from navmesh.query.filters import ANY_COST, Filter, across, cost_of
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import lies_on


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


@subkernel
def leg_cost(mesh: Mesh, filter: Filter, scratch: Scratch) -> float:
    """The cost of walking the scratch's bends."""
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
    """The cost of a straight walk that nothing blocks. Along a border, the cheaper side applies."""
    length = norm(end - start)
    if length <= mesh.touch:
        return 0.0
    trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    heading, walked, cost = scaled(end - start, 1 / length), 0.0, 0.0
    for step in range(scratch.trail.size):
        triangle = scratch.trail.triangles[step]
        reach = walked if step + 1 < scratch.trail.size else length
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = mesh.xy[edge] - start, mesh.xy[next_edge(edge)] - start
            a_side, b_side = cross(heading, a), cross(heading, b)
            if abs(a_side) <= mesh.touch:
                reach = clamp(dot(heading, a), reach, length)
            elif a_side < 0 and b_side > mesh.touch:
                reach = clamp(dot(heading, lerp(a, b, a_side / (a_side - b_side))), reach, length)
        rate = _rate_between(
            mesh, filter, triangle, start + scaled(heading, walked), start + scaled(heading, reach)
        )
        cost += rate * (reach - walked)
        walked = reach
    return cost


@subkernel
def _rate_between(mesh: Mesh, filter: Filter, triangle: int, first: complex, last: complex) -> float:
    """The cost of the ground between two points of a triangle, or of its neighbour if both lie on their edge."""
    rate = cost_of(mesh, filter, triangle)
    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = across(mesh, filter, edge, rate)
        if twin != WALL and lies_on(mesh, edge, first) and lies_on(mesh, edge, last):
            rate = cost_of(mesh, filter, triangle_of(twin))
    return rate
