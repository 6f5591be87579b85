"""Moves the ends of each query to places that have room for the disc, and that it can get between."""

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import place_in_world
from navmesh.paths.batch import (
    COMPLETE,
    MASKED_OFF,
    NO_ROOM_AT_START,
    OUTCOME,
    START_OFF_MESH,
    TOO_NARROW,
    PathBatch,
)
from navmesh.paths.clearance.free_point import FreePoint, approach_in_world, find_free_point
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.pieces import piece_at
from navmesh.paths.ends import FOUND, NOWHERE, answer_queries, given_goal
from navmesh.query.filters import Filter
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, snap


@kernel
def place_ends(search: DiscSearch, batch: PathBatch) -> None:
    """Notes each query's outcome in `batch`, and gives the point's batch its ends, moved to where there is room."""
    for query in range(len(batch.ends)):
        search.point_batch.start_triangles[query] = NOWHERE
    batch.done = 0
    answer_queries(_place, search.real, search.filter, search.scratch, search, batch)


@kernel
def place_starts(search: DiscSearch, batch: PathBatch) -> None:
    """Does the same as `place_ends` for queries that have no goal."""
    mesh, cut, cuts, filter = search.real, search.cut, search.cuts, search.filter
    scratch, nearby, free, point_batch = search.scratch, search.nearby, search.free, search.point_batch
    for query in range(len(batch.ends)):
        point, height = complex(batch.ends[query, 0], batch.ends[query, 1]), batch.ends[query, 2]
        triangle = batch.start_triangles[query] if len(batch.start_triangles) else NONE
        if triangle == NONE:
            triangle, point, _ = snap(mesh, filter, scratch, point, height, batch.snap_distance, ANYWHERE)
        point_batch.start_triangles[query], batch.summary[query, OUTCOME] = NOWHERE, START_OFF_MESH
        if triangle != NONE:
            piece, reach = piece_at(cut, cuts, triangle, point), batch.snap_distance + filter.clearance
            batch.summary[query, OUTCOME] = NO_ROOM_AT_START
            if find_free_point(cut, cuts, filter, scratch, nearby, free, piece, point, reach):
                point_batch.start_triangles[query], batch.summary[query, OUTCOME] = free.triangle, COMPLETE
                _write_end(cut, free, point_batch, query, 0)


@subkernel
def _place(mesh: Mesh, filter: Filter, scratch: Scratch, search: DiscSearch, batch: PathBatch) -> int:
    """Places the ends of the query at hand. A goal out of the disc's reach moves to the nearest place within it."""
    cut, walled, cuts = search.cut, search.walled, search.cuts
    nearby, free, point_batch = search.nearby, search.free, search.point_batch
    query, reach = batch.done, batch.snap_distance + filter.clearance
    first = piece_at(cut, cuts, scratch.ends.start_triangle, scratch.ends.start)
    if not find_free_point(cut, cuts, filter, scratch, nearby, free, first, scratch.ends.start, reach):
        scratch.ends.outcome, point_batch.start_triangles[query] = NO_ROOM_AT_START, NOWHERE
        return FOUND
    first, start = free.triangle, free.point
    point_batch.start_triangles[query] = first
    _write_end(cut, free, point_batch, query, 0)

    last = piece_at(cut, cuts, scratch.ends.goal_triangle, scratch.ends.goal)
    fits = scratch.ends.outcome == COMPLETE and find_free_point(
        cut, cuts, filter, scratch, nearby, free, last, scratch.ends.goal, reach
    )
    is_joined = fits and walled.island[free.triangle] == walled.island[first]
    if not is_joined:
        mark_islands(walled, filter, scratch, first)
        is_joined = fits and scratch.visited.islands[walled.island[free.triangle]] == scratch.visited.stamp
    if not is_joined:
        free.triangle, free.point = first, start
        goal, height = given_goal(mesh, batch), height_at(cut, first, start)
        free.distance = distance_in_space(place_in_world(cut, first, start, height), goal)
        approach_in_world(cut, walled, cuts, filter, scratch, nearby, free, goal, True)
        if scratch.ends.outcome == COMPLETE:
            is_masked_off = filter.is_masked and not mark_triangles(
                mesh, filter, scratch, scratch.ends.start_triangle, scratch.ends.goal_triangle
            )
            scratch.ends.outcome = MASKED_OFF if is_masked_off else TOO_NARROW
    _write_end(cut, free, point_batch, query, 3)
    point_batch.goal_triangles[query] = free.triangle
    scratch.ends.goal, scratch.ends.goal_triangle = free.point, cuts.origin[free.triangle]
    return FOUND


@subkernel
def _write_end(cut: Mesh, free: FreePoint, point_batch: PathBatch, query: int, first_column: int) -> None:
    """Writes the free point as the start (column 0) or the goal (column 3) of one of the point's queries."""
    point_batch.ends[query, first_column], point_batch.ends[query, first_column + 1] = (
        free.point.real,
        free.point.imag,
    )
    point_batch.ends[query, first_column + 2] = height_at(cut, free.triangle, free.point)
