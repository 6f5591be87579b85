"""Setting a field's search up, and running it."""

import numpy as np

from navmesh.fields.memory import NODE, Field
from navmesh.fields.reading import Places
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
from navmesh.support.arrays import Records

_PLACE = np.dtype([("xy", np.complex128), ("triangle", np.int64)])


def build_field(mesh: Mesh, filter: Filter, goals: Places) -> Field:
    places, firsts = np.unique(np.rec.fromarrays([goals.xy, goals.triangle], _PLACE), return_index=True)
    goal_nodes = new_nodes(places["xy"], places["triangle"], True)
    goal_nodes["cost"], goal_nodes["goal"] = 0, goals.owner[firsts]
    vertices, spans = vertex_nodes(mesh, filter), find_spans(mesh, filter)
    steiner_points = first_steiner_points(spans)
    # How close the Steiner points must be depends on the costs to the goal, which the search before gives.
    while True:
        nodes = np.concatenate([steiner_nodes(spans, steiner_points), vertices, goal_nodes], dtype=NODE)
        field = _search(mesh, filter, nodes)
        finer = refined(spans, steiner_points, field.nodes["cost"][: len(steiner_points.span)])
        if finer is None:
            return field
        steiner_points = finer


def _search(mesh: Mesh, filter: Filter, nodes: Records) -> Field:
    slots = len(mesh.alive)
    field = Field(
        nodes=nodes,
        node_start=np.zeros(len(nodes) + 1, np.int32),
        node_triangles=np.empty(3 * slots + 3 * len(nodes), np.int32),
        first_on_edge=np.full(3 * slots, NONE, np.int32),
        first_in_triangle=np.full(slots, NONE, np.int32),
    )
    while not list_triangles(mesh, filter, field, np.full(slots, NONE, np.int32)):
        field.resize(2 * len(field.node_triangles), "node_triangles")
    triangles, counts = field.node_triangles[: field.node_start[-1]], np.diff(field.node_start)
    field.triangle_nodes = np.repeat(np.arange(len(nodes)), counts)[np.argsort(triangles, kind="stable")]
    field.triangle_start = np.concatenate([[0], np.cumsum(np.bincount(triangles, minlength=slots))])

    field.heap.item = np.flatnonzero(nodes["cost"] == 0)
    field.heap.size, margin = len(field.heap.item), 3 * int(counts.max(initial=1))
    while not spread(mesh, filter, field, margin):
        field.resize(2 * len(field.windows) + 4 * slots + margin, "windows")
        field.heap.make_room(len(nodes) + len(field.windows))
    field.resize(field.window_count, "windows")
    field.heap.make_room(0)
    field.resize(0, "first_on_edge", "node_start", "node_triangles")
    return field
