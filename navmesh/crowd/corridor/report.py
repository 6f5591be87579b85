"""Writes a corridor out as the answer of a batch, which is what a `Path` is made from."""

from navmesh.crowd.corridor.entries import BROKEN, LEG_END, link_at, next_corner, portal, top
from navmesh.crowd.corridor.slopes import added_along_corridor
from navmesh.crowd.memory import GOAL, Context, load_filter
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, crossing_fraction, lesser, norm, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.paths.batch import BASE_TRIANGLE, CORNER_STOP, COST, LENGTH, LINK, STEP, STEP_STOP, PathBatch
from navmesh.query.filters import cost_of


@kernel
def write_path(context: Context, row: int, batch: PathBatch) -> bool:
    """Writes an agent's way ahead into a batch, without the length and cost of links. False if the corridor is broken.

    The batch needs room for a step and three corners for each entry.
    """
    state, agent = context.state, context.state.agents[row]
    load_filter(context, agent)
    place, point = top(agent), agent.xy
    _add_corner(context, batch, place, point)
    while True:
        corner, last, vertex = next_corner(context, agent, place, point)
        if vertex == BROKEN:
            return False
        _add_segment(context, batch, place, last, point, corner)
        _add_corner(context, batch, last, corner)
        if vertex == LEG_END and state.entries[last].waypoint == GOAL:
            return True
        place, point = last - 1, corner
        if link_at(state, last, vertex) >= 0:
            batch.tags[int(batch.summary[0, CORNER_STOP]) - 1, LINK] = link_at(state, last, vertex)
            point = state.waypoints[state.entries[last].waypoint].onward
            if next_corner(context, agent, place, point)[2] == BROKEN:
                return False
            _add_corner(context, batch, place, point)


@subkernel
def _add_segment(
    context: Context, batch: PathBatch, first: int, last: int, start: complex, end: complex
) -> None:
    """Adds the triangles, length and cost of a straight walk between two places of a corridor."""
    mesh, paid, near = context.mesh, 0.0, 2 * context.mesh.touch
    for place in range(first, last - 1, -1):
        share, triangle = 1.0, context.state.entries[place].triangle
        if place > last:
            edge = portal(mesh, context.state, place)
            a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
            share = clamp(crossing_fraction(start, end, a, b - a), paid, 1.0)
        rate = cost_of(mesh, context.filter, triangle)
        for edge in range(3 * triangle, 3 * triangle + 3):  # along a border, the cheaper side applies
            a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
            middle = start + (end - start) * ((paid + share) / 2)
            if mesh.twin[edge] >= 0 and segment_distance(a, b, middle) <= near:
                rate = lesser(rate, cost_of(mesh, context.filter, mesh.twin[edge] // 3))
        batch.summary[0, COST] += (share - paid) * norm(end - start) * rate
        paid = share
        _add_step(batch, triangle)
    batch.summary[0, LENGTH] += norm(end - start)
    if mesh.has_slopes:
        entries = context.state.entries
        heights = (
            height_at(mesh, entries[first].triangle, start),
            height_at(mesh, entries[last].triangle, end),
        )
        length, cost = added_along_corridor(context, first, last, (start, heights[0]), (end, heights[1]))
        batch.summary[0, LENGTH] += length
        batch.summary[0, COST] += cost


@subkernel
def _add_step(batch: PathBatch, triangle: int) -> int:
    """Adds a triangle to the batch's corridor, unless it is the last already. Returns its index there."""
    count = int(batch.summary[0, STEP_STOP])
    if count > 0 and batch.corridor[count - 1] == triangle:
        return count - 1
    batch.corridor[count], batch.summary[0, STEP_STOP] = triangle, count + 1
    return count


@subkernel
def _add_corner(context: Context, batch: PathBatch, place: int, point: complex) -> None:
    triangle = context.state.entries[place].triangle
    count = int(batch.summary[0, CORNER_STOP])
    batch.corners[count, 0], batch.corners[count, 1] = point.real, point.imag
    batch.corners[count, 2] = height_at(context.mesh, triangle, point)
    batch.tags[count, BASE_TRIANGLE] = context.mesh.parent[triangle]
    batch.tags[count, LINK] = NONE
    batch.tags[count, STEP] = _add_step(batch, triangle)
    batch.summary[0, CORNER_STOP] = count + 1
