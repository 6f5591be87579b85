"""Moving the ends of each query to places that have room and are joined."""

from typing import Any

from navmesh.clearance.cutting import Cuts, piece_at
from navmesh.clearance.free_point import Room, approach, find_room
from navmesh.clearance.nearby import Nearby
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import FIXED, distance_in_space, to_local
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import place_in_world
from navmesh.query.filter import Filter
from navmesh.query.path_batch import (
    COMPLETE,
    MASKED_OFF,
    NO_ROOM_AT_START,
    TOO_NARROW,
    PathBatch,
)
from navmesh.query.path_ends import NOWHERE, answer_queries, given_goal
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
    for query in range(len(batch.ends)):
        thin.start_triangles[query] = NOWHERE
    batch.done = 0
    answer_queries(_place, mesh, filter, scratch, (cut, sized, cuts, nearby, room, thin), batch)


@subkernel
def _place(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Any, batch: PathBatch) -> bool:
    cut, sized, cuts, nearby, room, thin = memory
    query, reach = batch.done, batch.snap_distance + filter.radius
    first = piece_at(mesh, cut, cuts, scratch.ends.start_triangle, scratch.ends.start)
    if not find_room(cut, cuts, filter, scratch, nearby, room, first, scratch.ends.start, reach):
        scratch.ends.outcome, thin.start_triangles[query] = NO_ROOM_AT_START, NOWHERE
        return True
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
        _approach_goal(cut, sized, cuts, filter, scratch, nearby, room, given_goal(mesh, batch))
        if scratch.ends.outcome == COMPLETE:
            is_masked_off = filter.is_masked and not mark_triangles(
                mesh, filter, scratch, scratch.ends.start_triangle, scratch.ends.goal_triangle
            )
            scratch.ends.outcome = MASKED_OFF if is_masked_off else TOO_NARROW
    _write_end(cut, room, thin, query, 3)
    thin.goal_triangles[query] = room.triangle
    scratch.ends.goal, scratch.ends.goal_triangle = room.point, cuts.origin[room.triangle]
    return True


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
