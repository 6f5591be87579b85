"""The partial path toward a goal that lies beyond `max_cost`: where it heads for, and where it ends."""

import math

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import clamp, greater, lerp, norm, shortest_way_via
from navmesh.kernels import subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, place_in_world
from navmesh.paths.batch import (
    COMPLETE,
    LINK,
    STEP,
    TOO_FAR,
    PathBatch,
    add_corner,
    corner_of,
    counts_slopes,
    slopes_after,
    stops_before,
)
from navmesh.paths.walking import add_walk, measure_walk, segment_cost
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import POPPED, lift, pop, push
from navmesh.query.scratch import Scratch

_HALVINGS = 50


@subkernel
def head_for_goal(mesh: Mesh, filter: Filter, scratch: Scratch, max_cost: float) -> bool:
    """Moves the scratch's goal to a place within about `max_cost`, from which a walk would end nearest to it.

    Returns False, and moves nothing, if all the ground that can be reached lies within that cost but the goal does not.
    This is Dijkstra's search over triangles, each of which it enters on the straightest way to the goal.
    """
    ends, heap, entries = scratch.ends, scratch.heap, scratch.corridor.corners
    goal = place_in_world(mesh, ends.goal_triangle, ends.goal, height_at(mesh, ends.goal_triangle, ends.goal))
    scratch.visited.stamp += 1
    heap.size = 0
    _offer(scratch, ends.start_triangle, ends.start, 0.0)
    best, best_point, least, is_cut_off = ends.start_triangle, ends.start, math.inf, False
    while heap.size:
        cost = heap.priority[0]
        triangle = pop(heap)
        ends.expanded += 1
        entry, rate = entries[triangle], cost_of(mesh, filter, triangle)
        is_beyond = cost > max_cost
        is_cut_off = is_cut_off or is_beyond or triangle == ends.goal_triangle
        point = entry if is_beyond else clamped_into(mesh, triangle, ends.goal)
        miss = distance_in_space(
            place_in_world(mesh, triangle, point, height_at(mesh, triangle, point)), goal
        )
        miss += greater(cost + rate * norm(point - entry) - max_cost, 0.0) / filter.cheapest
        if miss < least:
            best, best_point, least = triangle, point, miss
        for edge in range(3 * triangle, 3 * triangle + 3 * (not is_beyond)):
            twin = across(mesh, filter, edge, ANY_COST)
            if twin != WALL:
                a, b = mesh.xy[edge], mesh.xy[twin]
                point = lerp(a, b, clamp(shortest_way_via(a, b, entry, ends.goal), 0.0, 1.0))
                _offer(scratch, triangle_of(twin), point, cost + rate * norm(point - entry))
        link = NONE if is_beyond else mesh.first_connection[triangle]
        while link != NONE:
            connection = mesh.connections[link]
            point = lerp(connection.first, connection.last, 0.5)
            beyond = cost + rate * norm(point - entry) + connection_cost(filter, connection)
            if beyond + cost_of(mesh, filter, connection.landing) < math.inf:
                is_cut_off = is_cut_off or beyond > max_cost
                if beyond <= max_cost:
                    _offer(scratch, connection.landing, point + connection.offset, beyond)
            link = connection.next
    if is_cut_off:
        ends.goal, ends.goal_triangle = best_point, best
    return is_cut_off


@subkernel
def _offer(scratch: Scratch, triangle: int, entry: complex, cost: float) -> None:
    """Queues a triangle with the point where it is entered, unless it has been reached more cheaply."""
    heap, seen = scratch.heap, scratch.visited.triangles
    if seen[triangle] != scratch.visited.stamp:
        seen[triangle], scratch.corridor.corners[triangle] = scratch.visited.stamp, entry
        push(heap, triangle, cost)
    elif heap.place[triangle] != POPPED and cost < heap.priority[heap.place[triangle]]:
        scratch.corridor.corners[triangle] = entry
        lift(heap, heap.place[triangle], triangle, cost)


@subkernel
def cut_short(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> None:
    """Ends the path at hand where its cost reaches `max_cost`, or before a link that would take it past that."""
    first, steps = stops_before(batch, batch.done)
    cost = batch.slope_cost = batch.slope_length = 0.0
    batch.measured = first
    for corner in range(first, batch.corner_count - 1):
        start, end = corner_of(batch, corner)[0], corner_of(batch, corner + 1)[0]
        step, is_link = batch.tags[corner, STEP], batch.tags[corner, LINK] != NONE
        triangle = batch.corridor[steps + step]
        more = batch.tolls[corner] if is_link else segment_cost(mesh, filter, scratch, triangle, start, end)
        slope_length, slope_cost = slopes_after(mesh, filter, scratch, batch, corner)
        left = batch.max_cost - cost - batch.slope_cost
        if more + slope_cost > left:
            batch.corner_count, batch.step_count, batch.cost = corner + 1, steps + step + 1, cost
            batch.tags[corner, LINK], share = NONE, 0.0
            for halving in range(1, 1 if is_link else _HALVINGS):
                point = lerp(start, end, share + 0.5**halving)
                if counts_slopes(mesh, batch):
                    more = measure_walk(mesh, filter, scratch, triangle, start, point)[1]
                else:
                    more = segment_cost(mesh, filter, scratch, triangle, start, point)
                if more <= left:
                    share += 0.5**halving
            if share * norm(end - start) > 2 * mesh.touch:
                add_walk(mesh, filter, scratch, batch, triangle, start, lerp(start, end, share))
            elif corner == first:
                add_corner(mesh, batch, start, triangle, step)
            scratch.ends.outcome = TOO_FAR if scratch.ends.outcome == COMPLETE else scratch.ends.outcome
            return
        cost, batch.measured = cost + more, corner + 1
        batch.slope_length, batch.slope_cost = (
            batch.slope_length + slope_length,
            batch.slope_cost + slope_cost,
        )
