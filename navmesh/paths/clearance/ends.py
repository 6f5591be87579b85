"""Moving the ends of each query to places that have room and are joined."""

from typing import Any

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
from navmesh.paths.clearance.nearby import Nearby
from navmesh.paths.clearance.pieces import Cuts, piece_at
from navmesh.paths.ends import FOUND, NOWHERE, answer_queries, given_goal
from navmesh.query.filters import Filter
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, snap


@kernel
def place_ends(
    mesh: Mesh,
    cut: Mesh,
    sized: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    thin: PathBatch,
    batch: PathBatch,
) -> None:
    """Note each query's outcome in `batch`, and put in `thin` the query for a point on the sized mesh."""
    for query in range(len(batch.ends)):
        thin.start_triangles[query] = NOWHERE
    batch.done = 0
    answer_queries(_place, mesh, filter, scratch, (cut, sized, cuts, nearby, free, thin), batch)


@kernel
def place_starts(
    mesh: Mesh,
    cut: Mesh,
    sized: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    thin: PathBatch,
    batch: PathBatch,
) -> None:
    """The same for queries that have no goal."""
    for query in range(len(batch.ends)):
        point, height = complex(batch.ends[query, 0], batch.ends[query, 1]), batch.ends[query, 2]
        triangle = batch.start_triangles[query] if len(batch.start_triangles) else NONE
        if triangle == NONE:
            triangle, point, _ = snap(mesh, filter, scratch, point, height, batch.snap_distance, ANYWHERE)
        thin.start_triangles[query], batch.summary[query, OUTCOME] = NOWHERE, START_OFF_MESH
        if triangle != NONE:
            piece, reach = piece_at(cut, cuts, triangle, point), batch.snap_distance + filter.clearance
            batch.summary[query, OUTCOME] = NO_ROOM_AT_START
            if find_free_point(cut, cuts, filter, scratch, nearby, free, piece, point, reach):
                thin.start_triangles[query], batch.summary[query, OUTCOME] = free.triangle, COMPLETE
                _write_end(cut, free, thin, query, 0)


@subkernel
def _place(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Any, batch: PathBatch) -> int:
    cut, sized, cuts, nearby, free, thin = memory
    query, reach = batch.done, batch.snap_distance + filter.clearance
    first = piece_at(cut, cuts, scratch.ends.start_triangle, scratch.ends.start)
    if not find_free_point(cut, cuts, filter, scratch, nearby, free, first, scratch.ends.start, reach):
        scratch.ends.outcome, thin.start_triangles[query] = NO_ROOM_AT_START, NOWHERE
        return FOUND
    first, start = free.triangle, free.point
    thin.start_triangles[query] = first
    _write_end(cut, free, thin, query, 0)

    last = piece_at(cut, cuts, scratch.ends.goal_triangle, scratch.ends.goal)
    fits = scratch.ends.outcome == COMPLETE and find_free_point(
        cut, cuts, filter, scratch, nearby, free, last, scratch.ends.goal, reach
    )
    is_joined = fits and sized.island[free.triangle] == sized.island[first]
    if not is_joined:
        mark_islands(sized, filter, scratch, first)
        is_joined = fits and scratch.visited.islands[sized.island[free.triangle]] == scratch.visited.stamp
    if not is_joined:
        free.triangle, free.point = first, start
        _approach_goal(cut, sized, cuts, filter, scratch, nearby, free, given_goal(mesh, batch))
        if scratch.ends.outcome == COMPLETE:
            is_masked_off = filter.is_masked and not mark_triangles(
                mesh, filter, scratch, scratch.ends.start_triangle, scratch.ends.goal_triangle
            )
            scratch.ends.outcome = MASKED_OFF if is_masked_off else TOO_NARROW
    _write_end(cut, free, thin, query, 3)
    thin.goal_triangles[query] = free.triangle
    scratch.ends.goal, scratch.ends.goal_triangle = free.point, cuts.origin[free.triangle]
    return FOUND


@subkernel
def _approach_goal(
    cut: Mesh,
    sized: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    goal: tuple[complex, float],
) -> None:
    """Better the free point's place with the one nearest to a point of the world, on the scratch's marked islands."""
    height = height_at(cut, free.triangle, free.point)
    free.distance = distance_in_space(place_in_world(cut, free.triangle, free.point, height), goal)
    approach_in_world(cut, sized, cuts, filter, scratch, nearby, free, goal, True)


@subkernel
def _write_end(cut: Mesh, free: FreePoint, thin: PathBatch, query: int, first_column: int) -> None:
    thin.ends[query, first_column], thin.ends[query, first_column + 1] = free.point.real, free.point.imag
    thin.ends[query, first_column + 2] = height_at(cut, free.triangle, free.point)
