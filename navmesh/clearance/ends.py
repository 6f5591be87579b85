"""Moving the ends of each query to places that have room and are joined."""

from navmesh.clearance.cutting import Cuts, piece_at
from navmesh.clearance.free_point import Room, approach, find_room
from navmesh.clearance.nearby import Nearby
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import Filter
from navmesh.query.path_batch import (
    COMPLETE,
    MASKED_OFF,
    NO_ROOM_AT_START,
    TOO_NARROW,
    PathBatch,
    finish_query,
    next_query,
)
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch


@kernel
def place_ends(
    mesh: Mesh,
    cut: Mesh,
    sized: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    room: Room,
    thin: PathBatch,
    batch: PathBatch,
) -> None:
    """Note each query's outcome in `batch`, and put in `thin` the query for a point on the sized mesh."""
    outside = 2 * (abs(mesh.boxes[1, 0]) + abs(mesh.boxes[1, 2]))
    for query in range(len(batch.ends)):  # a query that is left so costs the search nothing
        thin.start_triangles[query], thin.ends[query, 0], thin.ends[query, 1] = NONE, outside, 0.0
    batch.done = 0
    while next_query(mesh, filter, scratch, batch):
        query, reach = batch.done, batch.snap_distance + filter.radius
        first = piece_at(mesh, cut, cuts, scratch.ends.start_triangle, scratch.ends.start)
        if not find_room(cut, cuts, filter, scratch, nearby, room, first, scratch.ends.start, reach):
            scratch.ends.outcome = NO_ROOM_AT_START
            finish_query(scratch, batch)
            continue
        first, start = room.triangle, room.point
        thin.start_triangles[query] = first
        _write_end(cut, room, thin, query, 0)

        last = piece_at(mesh, cut, cuts, scratch.ends.goal_triangle, scratch.ends.goal)
        fits = scratch.ends.outcome == COMPLETE and find_room(
            cut, cuts, filter, scratch, nearby, room, last, scratch.ends.goal, reach
        )
        mark_islands(sized, filter, scratch, first)
        if not (fits and scratch.visited.islands[sized.island[room.triangle]] == scratch.visited.stamp):
            room.triangle, room.point = first, start
            room.wanted = complex(batch.ends[query, 3], batch.ends[query, 4])
            room.wanted_height = batch.ends[query, 5]
            approach(cut, sized, cuts, filter, scratch, nearby, room)
            if scratch.ends.outcome == COMPLETE:
                is_masked_off = filter.is_masked and not mark_triangles(
                    mesh, filter, scratch, scratch.ends.start_triangle, scratch.ends.goal_triangle
                )
                scratch.ends.outcome = MASKED_OFF if is_masked_off else TOO_NARROW
        _write_end(cut, room, thin, query, 3)
        finish_query(scratch, batch)


@subkernel
def _write_end(cut: Mesh, room: Room, thin: PathBatch, query: int, first_column: int) -> None:
    thin.ends[query, first_column], thin.ends[query, first_column + 1] = room.point.real, room.point.imag
    thin.ends[query, first_column + 2] = height_at(cut, room.triangle, room.point)
