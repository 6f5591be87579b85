"""Setting a field's search up, and running it."""

import math

import numpy as np

from navmesh.fields.memory import NO_WINDOW, NODE, Field
from navmesh.fields.reading import Places
from navmesh.fields.region import Region
from navmesh.fields.spreading import list_triangles, spread
from navmesh.fields.steiner_points import (
    find_spans,
    first_steiner_points,
    new_nodes,
    refined,
    steiner_nodes,
    vertex_nodes,
)
from navmesh.geometry.halfedges import NONE
from navmesh.mesh.pool import Mesh
from navmesh.query.filters import Filter
from navmesh.support.arrays import Ints, Records

_PLACE = np.dtype([("xy", np.complex128), ("triangle", np.int64)])


def build_field(mesh: Mesh, filter: Filter, goals: Places, max_cost: float = math.inf) -> Field:
    """Search from the goals as far as `max_cost`. A search that runs out of its region is redone on a larger one."""
    places, firsts = np.unique(np.rec.fromarrays([goals.xy, goals.triangle], _PLACE), return_index=True)
    goal_nodes = new_nodes(places["xy"], places["triangle"], True)
    goal_nodes["cost"], goal_nodes["goal"] = 0, goals.owner[firsts]
    region, outside = Region(mesh, filter), goals.triangle
    while True:
        if max_cost == math.inf:
            region.cover_mesh()
        else:
            region.grow_from(outside)
        field, outside = _search_region(mesh, filter, region, goal_nodes, max_cost)
        if len(outside) == 0:
            return field


def _search_region(
    mesh: Mesh, filter: Filter, region: Region, goal_nodes: Records, max_cost: float
) -> tuple[Field, Ints]:
    """The field, and the triangles outside the region that it reaches. If there are any, it is incomplete."""
    vertices, spans = vertex_nodes(mesh, filter, region), find_spans(mesh, filter, region)
    steiner_points = first_steiner_points(spans)
    # How close the Steiner points must be depends on the costs to the goal, which the search before gives.
    while True:
        nodes = np.concatenate([steiner_nodes(spans, steiner_points), vertices, goal_nodes], dtype=NODE)
        field = Field(nodes=nodes, triangles=region.triangles, max_cost=max_cost)
        reached = _search(mesh, filter, field)
        outside = np.unique(reached[~region.holds[reached]])
        finer = refined(spans, steiner_points, field.nodes["cost"][: len(steiner_points.span)])
        if finer is None or len(outside):
            return field, outside
        steiner_points = finer


def _search(mesh: Mesh, filter: Filter, field: Field) -> Ints:
    """Fill a field that has its nodes. Gives the triangles that the search entered, with repeats."""
    slots, nodes, size = len(mesh.alive), field.nodes, len(field.triangles)
    field.renew(slots, "first_in_triangle", "triangle_start", "triangle_stop")
    field.renew(3 * slots, "first_on_edge")
    field.renew(len(nodes) + 1, "node_start")
    field.renew(3 * size + 3 * len(nodes), "node_triangles")
    while not list_triangles(mesh, filter, field, np.zeros(slots, np.int32)):
        field.resize(2 * len(field.node_triangles), "node_triangles")
    triangles, counts = field.node_triangles[: field.node_start[-1]], np.diff(field.node_start)
    owners, order = np.repeat(np.arange(len(nodes)), counts), np.argsort(triangles, kind="stable")
    starts = np.flatnonzero(np.diff(triangles[order], prepend=NONE))
    listed = triangles[order[starts]]
    field.triangle_nodes = owners[order]
    field.triangle_start[listed], field.triangle_stop[listed] = starts, np.append(starts, len(order))[1:]

    field.heap.item = np.flatnonzero(nodes["cost"] == 0)
    field.heap.size, margin = len(field.heap.item), 3 * int(counts.max(initial=1))
    field.heap.make_room(len(nodes))
    field.window_count = NO_WINDOW + 1
    while not spread(mesh, filter, field, margin):
        field.resize(2 * len(field.windows) + 4 * size + margin, "windows")
        field.heap.make_room(len(nodes) + len(field.windows))
    field.resize(field.window_count, "windows")
    field.heap.make_room(0)
    field.resize(0, "first_on_edge", "node_start", "node_triangles")
    seen = field.windows["edge"][NO_WINDOW + 1 :] // 3
    return np.concatenate(
        [seen[field.first_in_triangle[seen] != NO_WINDOW], triangles[field.nodes["is_settled"][owners]]]
    )
