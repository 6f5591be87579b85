"""Setting a field's search up, and running it."""

import numpy as np

from navmesh.fields.memory import SITE, Field
from navmesh.fields.reading import snap_all
from navmesh.fields.spreading import list_triangles, spread
from navmesh.fields.steiner_points import (
    find_spans,
    first_knots,
    knot_sites,
    new_sites,
    refined,
    vertex_sites,
)
from navmesh.geometry.halfedges import NONE
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Records

_PLACE = np.dtype([("xy", np.complex128), ("triangle", np.int64)])


def build_field(mesh: Mesh, filter: Filter, scratch: Scratch, goals: Floats, reach: float) -> Field:
    """The field of (n, 3) goals. One that finds no allowed ground within `reach` is left out."""
    _, triangles, points = snap_all(mesh, filter, scratch, goals, reach)
    places = np.unique(np.rec.fromarrays([points, triangles], _PLACE))
    goal_sites = new_sites(places["xy"], places["triangle"], True)
    goal_sites["cost"] = 0
    vertices, spans = vertex_sites(mesh, filter), find_spans(mesh, filter)
    knots = first_knots(spans)
    # How close the knots must be depends on the costs to the goal, which the search before gives.
    while True:
        sites = np.concatenate([knot_sites(spans, knots), vertices, goal_sites], dtype=SITE)
        field = _search(mesh, filter, sites)
        finer = refined(spans, knots, field.sites["cost"][: len(knots.span)])
        if finer is None:
            return field
        knots = finer


def _search(mesh: Mesh, filter: Filter, sites: Records) -> Field:
    slots = len(mesh.alive)
    field = Field(
        sites=sites,
        site_start=np.zeros(len(sites) + 1, np.int32),
        site_triangles=np.empty(3 * slots + 3 * len(sites), np.int32),
        first_on_edge=np.full(3 * slots, NONE, np.int32),
        first_in_triangle=np.full(slots, NONE, np.int32),
    )
    while not list_triangles(mesh, filter, field, np.full(slots, NONE, np.int32)):
        field.resize(2 * len(field.site_triangles), "site_triangles")
    triangles, counts = field.site_triangles[: field.site_start[-1]], np.diff(field.site_start)
    field.triangle_sites = np.repeat(np.arange(len(sites)), counts)[np.argsort(triangles, kind="stable")]
    field.triangle_start = np.concatenate([[0], np.cumsum(np.bincount(triangles, minlength=slots))])

    field.heap.item = np.flatnonzero(sites["cost"] == 0)
    field.heap.size, margin = len(field.heap.item), 3 * int(counts.max(initial=1))
    while not spread(mesh, filter, field, margin):
        field.resize(2 * len(field.windows) + 4 * slots + margin, "windows")
        field.heap.make_room(len(sites) + len(field.windows))
    field.resize(field.window_count, "windows")
    field.heap.make_room(0)
    field.resize(0, "first_on_edge", "site_start", "site_triangles")
    return field
