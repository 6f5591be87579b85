"""Following a field from node to node, which gives a path with no search."""

import math

from navmesh.fields.memory import ENTRY, NOTHING, Field
from navmesh.fields.places import place_start
from navmesh.fields.reading import best_way
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import (
    COMPLETE,
    NO_WAY,
    START_OFF_MESH,
    PathBatch,
    add_corner,
    add_link,
    add_step,
    begin_query,
    finish_query,
    stops_before,
)
from navmesh.paths.walking import add_walk
from navmesh.query.filters import Filter, cost_of
from navmesh.query.scratch import Scratch


@kernel
def trace_paths(mesh: Mesh, filter: Filter, scratch: Scratch, field: Field, batch: PathBatch) -> None:
    """Gives each start of a batch its path. The batch's goals are not read."""
    while batch.done < len(batch.ends) and not batch.is_full:
        begin_query(scratch, batch)
        scratch.ends.outcome = _trace(mesh, filter, scratch, field, batch)
        finish_query(mesh, filter, scratch, batch)


@subkernel
def _trace(mesh: Mesh, filter: Filter, scratch: Scratch, field: Field, batch: PathBatch) -> int:
    start, sectors = place_start(mesh, filter, scratch, batch)
    if sectors == 0:
        return START_OFF_MESH
    least, triangle, first, via = math.inf, NONE, NOTHING, start
    for sector in range(sectors):
        side = scratch.sectors.triangles[sector]
        way = best_way(mesh, field, side, start, cost_of(mesh, filter, side))
        if way.cost < least:
            least, triangle, first, via = way.cost, side, way.node, way.via
    if first == NOTHING or least > field.max_cost:
        return NO_WAY
    _follow(mesh, filter, scratch, field, batch, triangle, start, via, first)
    return COMPLETE


@subkernel
def _follow(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    field: Field,
    batch: PathBatch,
    triangle: int,
    here: complex,
    via: complex,
    index: int,
) -> None:
    """Writes the path that leads from `here` by way of `via` to a node, and on from node to node."""
    add_corner(mesh, batch, here, triangle, add_step(batch, triangle))
    pending = here  # it becomes a corner once the way is known to turn there
    while True:
        node = field.nodes[index]
        for stop in (via, node.xy):
            if segment_distance(here, stop, pending) > mesh.touch and norm(stop - pending) > mesh.touch:
                triangle, here = add_walk(mesh, filter, scratch, batch, triangle, here, pending), pending
            pending = stop
        if node.onward == NOTHING:
            if (
                norm(pending - here) > mesh.touch
                or batch.corner_count == stops_before(batch, batch.done)[0] + 1
            ):
                add_walk(mesh, filter, scratch, batch, triangle, here, pending)
            return
        following = field.nodes[node.onward]
        if node.kind == ENTRY:
            if norm(pending - here) > mesh.touch:
                add_walk(mesh, filter, scratch, batch, triangle, here, pending)
            add_link(mesh, filter, batch, node.connection)
            triangle, here, pending = following.triangle, following.xy, following.xy
            add_corner(mesh, batch, here, triangle, add_step(batch, triangle))
        via, index = node.via, node.onward
