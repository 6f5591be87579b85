"""Moving the ends of each query to places that have room and are joined."""

from navmesh.clearance.cutting import Cuts, piece_at
from navmesh.clearance.free_point import Room, approach, find_room
from navmesh.clearance.nearby import Nearby
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import FIXED, distance_in_space, to_local
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import place_in_world, surface_of
from navmesh.query.filter import Filter
from navmesh.query.path_batch import (
    COMPLETE,
    MASKED_OFF,
    NO_ROOM_AT_START,
    TOO_NARROW,
    PathBatch,
    finish_query,
    given_goal,
    next_query,
)
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.support.checks import MAX_COORDINATE

_FAR = 4 * MAX_COORDINATE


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
    for query in range(len(batch.ends)):  # a query that is left so costs the search nothing
        thin.start_triangles[query], thin.ends[query, 0], thin.ends[query, 1] = NONE, _FAR, _FAR
        thin.goal_surfaces[query] = NONE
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
            _approach_goal(cut, sized, cuts, filter, scratch, nearby, room, given_goal(mesh.layout, batch))
            if scratch.ends.outcome == COMPLETE:
                is_masked_off = filter.is_masked and not mark_triangles(
                    mesh, filter, scratch, scratch.ends.start_triangle, scratch.ends.goal_triangle
                )
                scratch.ends.outcome = MASKED_OFF if is_masked_off else TOO_NARROW
        _write_end(cut, room, thin, query, 3)
        thin.goal_surfaces[query] = surface_of(cut, room.triangle)
        finish_query(scratch, batch)


@subkernel
def _approach_goal(
    cut: Mesh,
    sized: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    room: Room,
    goal: tuple[complex, float],
) -> None:
    """Better the room's place with the one nearest to a point of the world, on the scratch's marked islands."""
    layout, height = cut.layout, height_at(cut, room.triangle, room.point)
    room.distance = distance_in_space(place_in_world(cut, room.triangle, room.point, height), goal)
    low, high = goal[0] - room.distance * (1 + 1j), goal[0] + room.distance * (1 + 1j)
    surface = FIXED if layout.is_plain else next_item(layout.surfaces, NONE, low, high)
    while surface != NONE:
        room.wanted, room.wanted_height = to_local(layout, surface, goal[0], goal[1])
        approach(cut, sized, cuts, filter, scratch, nearby, room, surface)
        surface = NONE if layout.is_plain else next_item(layout.surfaces, surface, low, high)


@subkernel
def _write_end(cut: Mesh, room: Room, thin: PathBatch, query: int, first_column: int) -> None:
    thin.ends[query, first_column], thin.ends[query, first_column + 1] = room.point.real, room.point.imag
    thin.ends[query, first_column + 2] = height_at(cut, room.triangle, room.point)
