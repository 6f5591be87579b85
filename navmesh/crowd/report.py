"""Writing routes out as the answers of a batch, which is what a `Path` is made from."""

from navmesh.crowd.corridor import LEG_END, next_corner, portal, top
from navmesh.crowd.state import GOAL, State, load_filter
from navmesh.geometry.halfedges import next_edge
from navmesh.geometry.plane import clamp, crossing_fraction, norm
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter, cost_of
from navmesh.query.path_batch import LINK, PathBatch, add_corner, add_step, finish_query
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import (
    Int64s,
    Records,
)


@kernel
def write_routes(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, rows: Int64s, batch: PathBatch
) -> None:
    """Each agent must have a route. The cost of links is left out."""
    batch.corner_count = batch.step_count = 0
    batch.done = 0
    while batch.done < len(rows) and not batch.is_full:
        agent = state.agents[rows[batch.done]]
        load_filter(state, filter, agent)
        batch.cost, scratch.pool.expanded, scratch.ends.outcome = 0.0, 0, agent.outcome
        _write_route(mesh, filter, state, agent, batch)
        finish_query(scratch, batch)


@subkernel
def _write_route(mesh: Mesh, filter: Filter, state: State, agent: Records, batch: PathBatch) -> None:
    place, point = top(agent), agent.xy
    _add(mesh, state, batch, place, point)
    while True:
        bend, last, corner = next_corner(mesh, state, place, point)
        paid = 0.0
        for passed in range(place, last - 1, -1):
            share = 1.0
            if passed > last:
                edge = portal(mesh, state, passed)
                along = mesh.xy[next_edge(edge)] - mesh.xy[edge]
                share = clamp(crossing_fraction(point, bend, mesh.xy[edge], along), paid, 1.0)
            triangle = state.stages[passed].triangle
            batch.cost += (share - paid) * norm(bend - point) * cost_of(mesh, filter, triangle)
            paid = share
            add_step(batch, triangle)
        _add(mesh, state, batch, last, bend)
        place, point = last - 1, bend
        if corner == LEG_END:
            if state.stages[last].kind == GOAL:
                return
            if batch.corner_count <= len(batch.corners):
                batch.tags[batch.corner_count - 1, LINK] = state.stages[last].kind
            place, point = last - 2, state.stages[last - 1].point
            _add(mesh, state, batch, place, point)


@subkernel
def _add(mesh: Mesh, state: State, batch: PathBatch, place: int, point: complex) -> None:
    triangle = state.stages[place].triangle
    add_corner(mesh, batch, point, triangle, add_step(batch, triangle))
