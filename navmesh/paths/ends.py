"""The loop that every path method shares: put a query's ends on the mesh, search, and keep the answer.

A method is a subkernel `find_path(mesh, filter, scratch, memory, batch)`, where `memory` is whatever else it needs.
It writes the path between `scratch.ends` to the batch and returns FOUND. If it returns NOT_FOUND, the goal is moved to
where it can be reached, and the method is asked again. HALTED stops the batch there.

An end on a wall or a cost border lies in several sectors (sectors.py). Each pair of sectors is then searched.
"""

import math
from collections.abc import Callable
from typing import Any

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space, to_world
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import place_in_world, surface_of
from navmesh.paths.batch import (
    COMPLETE,
    GOAL_OFF_MESH,
    MASKED_OFF,
    OTHER_ISLAND,
    START_OFF_MESH,
    TOO_FAR,
    PathBatch,
    begin_query,
    corner_in_world,
    erase_path,
    finish_query,
    ground_cost,
    has_overflowed,
    stops_before,
)
from navmesh.paths.max_cost import cut_short, head_for_goal
from navmesh.query.filters import Filter
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, SEEN_ISLANDS, SEEN_TRIANGLES, Place, nearest, snap, snap_on
from navmesh.support.arrays import Records

Method = Callable[[Mesh, Filter, Scratch, Any, PathBatch], int]
FOUND, NOT_FOUND, HALTED = range(3)

NOWHERE = -2  # as a start's triangle: the query is not to be searched


@subkernel
def answer_queries(
    find_path: Method, mesh: Mesh, filter: Filter, scratch: Scratch, memory: Any, batch: PathBatch
) -> None:
    """Answers the batch from `batch.done` on, until the method stops or the answers outgrow their arrays."""
    ends = scratch.ends
    for _ in range(batch.done, len(batch.ends)):
        ends.start_sector_count = ends.goal_sector_count = 1
        if not _search_between(find_path, mesh, filter, scratch, memory, batch, 0, 0):
            return
        has_choice = ends.start_sector_count > 1 or ends.goal_sector_count > 1
        if has_choice and not _search_other_sectors(find_path, mesh, filter, scratch, memory, batch):
            return
        finish_query(mesh, filter, scratch, batch)
        if batch.is_paused:
            return


@subkernel
def given_goal(mesh: Mesh, batch: PathBatch) -> tuple[complex, float]:
    """Returns the goal of the query at hand before it was snapped, in world coordinates."""
    goal, height = _end(batch, 3)
    surface = batch.goal_surfaces[batch.done] if len(batch.goal_surfaces) else NONE
    if len(batch.goal_triangles):
        surface = surface_of(mesh, batch.goal_triangles[batch.done])
    return (goal, height) if surface == NONE else to_world(mesh.layout, surface, goal, height)


@subkernel
def _search_between(
    find_path: Method,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: Any,
    batch: PathBatch,
    start_sector: int,
    goal_sector: int,
) -> bool:
    """Writes the path between one sector of each end, in place of any other. Returns False if the batch must stop."""
    begin_query(scratch, batch)
    scratch.ends.goal_sector = goal_sector
    scratch.ends.outcome = _place_ends(mesh, filter, scratch, batch, start_sector)
    if scratch.ends.outcome >= START_OFF_MESH:
        return True
    scratch.ends.max_cost, verdict = batch.max_cost, NOT_FOUND
    for attempt in range(3):
        verdict = find_path(mesh, filter, scratch, memory, batch)
        if verdict != NOT_FOUND:
            break
        erase_path(batch)
        _settle(mesh, filter, scratch, batch, attempt > 0)
    if verdict == HALTED or has_overflowed(batch):
        return False
    if ground_cost(mesh, filter, scratch, batch) > batch.max_cost:
        cut_short(mesh, filter, scratch, batch)
    return not has_overflowed(batch)


@subkernel
def _settle(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, is_last_resort: bool) -> None:
    """Moves the goal to the nearest point that can be reached, after `max_cost` or the mask has defeated a search."""
    ends, has_moved = scratch.ends, True
    has_limit, ends.max_cost = ends.max_cost < math.inf, math.inf
    if has_limit and head_for_goal(mesh, filter, scratch, batch.max_cost):
        ends.outcome = TOO_FAR if ends.outcome == COMPLETE else ends.outcome
        return
    if is_last_resort:  # the start was given on forbidden ground
        ends.goal, ends.goal_triangle = ends.start, ends.start_triangle
    else:
        mark_triangles(mesh, filter, scratch, ends.start_triangle, NONE)
        has_moved = _move_goal(mesh, filter, scratch, batch, SEEN_TRIANGLES)
    if has_moved and ends.outcome == COMPLETE:
        ends.outcome = MASKED_OFF


@subkernel
def _search_other_sectors(
    find_path: Method, mesh: Mesh, filter: Filter, scratch: Scratch, memory: Any, batch: PathBatch
) -> bool:
    """Searches each other pair of sectors, and keeps the path that ends nearest to the goal and then costs least."""
    best, best_miss, best_cost = (
        (0, 0),
        _miss(mesh, scratch, batch),
        ground_cost(mesh, filter, scratch, batch),
    )
    for start_sector in range(scratch.ends.start_sector_count):
        goal_sector = 1 if start_sector == 0 else 0
        while goal_sector < scratch.ends.goal_sector_count:  # a goal that is moved may gain sectors
            if not _search_between(
                find_path, mesh, filter, scratch, memory, batch, start_sector, goal_sector
            ):
                return False
            miss, cost = _miss(mesh, scratch, batch), ground_cost(mesh, filter, scratch, batch)
            if miss < best_miss * (1 - RELATIVE) or (miss <= best_miss * (1 + RELATIVE) and cost < best_cost):
                best, best_miss, best_cost = (start_sector, goal_sector), miss, cost
            goal_sector += 1
    if best == (scratch.ends.start_sector_count - 1, scratch.ends.goal_sector):
        return True
    return _search_between(find_path, mesh, filter, scratch, memory, batch, best[0], best[1])


@subkernel
def _miss(mesh: Mesh, scratch: Scratch, batch: PathBatch) -> float:
    """Returns how far from the given goal the path ends. A complete path beats any other, and no path loses to any."""
    if scratch.ends.outcome == COMPLETE:
        return -math.inf
    if scratch.ends.outcome >= START_OFF_MESH:
        return math.inf
    wanted, ends = given_goal(mesh, batch), scratch.ends
    if batch.corner_count == stops_before(batch, batch.done)[0]:  # the method only places the ends
        height = height_at(mesh, ends.goal_triangle, ends.goal)
        return distance_in_space(place_in_world(mesh, ends.goal_triangle, ends.goal, height), wanted)
    return distance_in_space(corner_in_world(mesh.layout, batch, batch.corner_count - 1), wanted)


@subkernel
def _place_ends(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, start_sector: int) -> int:
    """Fills in `scratch.ends`, and returns the outcome so far. A goal on an island out of reach is moved."""
    ends, query, reach = scratch.ends, batch.done, batch.snap_distance
    start, height = _end(batch, 0)
    first = batch.start_triangles[query] if len(batch.start_triangles) else NONE
    is_start_free = first == NONE  # whoever stands in a known triangle cannot change sides through a wall
    ends.snapped[0].triangle = ends.snapped[1].triangle = NONE
    if is_start_free:
        first, start = _noted(ends.snapped[0], snap(mesh, filter, scratch, start, height, reach, ANYWHERE))
    if first < 0:
        return START_OFF_MESH
    goal, height = _end(batch, 3)
    is_goal_free = len(batch.goal_triangles) == 0
    if not is_goal_free:
        last = batch.goal_triangles[query]
    elif len(batch.goal_surfaces) and batch.goal_surfaces[query] != NONE:
        last, goal, _ = snap_on(
            mesh, filter, scratch, batch.goal_surfaces[query], goal, height, reach, ANYWHERE
        )
    else:
        last, goal = _noted(ends.snapped[1], snap(mesh, filter, scratch, goal, height, reach, ANYWHERE))
    if last == NONE:
        return GOAL_OFF_MESH
    ends.start_sector_count = list_sectors(mesh, filter, scratch, first, start, ANYWHERE, is_start_free)
    ends.start, ends.start_triangle = start, scratch.sectors.triangles[start_sector]
    _set_goal(mesh, filter, scratch, last, goal, ANYWHERE, is_goal_free)
    if mesh.island[ends.start_triangle] == mesh.island[ends.goal_triangle]:
        return COMPLETE
    mark_islands(mesh, filter, scratch, ends.start_triangle)
    if scratch.visited.islands[mesh.island[ends.goal_triangle]] == scratch.visited.stamp:
        return COMPLETE
    return OTHER_ISLAND if _move_goal(mesh, filter, scratch, batch, SEEN_ISLANDS) else COMPLETE


@subkernel
def _noted(snapped: Records, place: Place) -> tuple[int, complex]:
    """Remembers where an end was snapped to, and returns its triangle and point."""
    snapped.triangle, snapped.xy, snapped.height = place
    return place[0], place[1]


@subkernel
def _move_goal(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, among: int) -> bool:
    """Moves the goal to the nearest point of the marked ground. Returns False if it was there already."""
    wanted, wanted_height = given_goal(mesh, batch)
    last, old = scratch.ends.goal_triangle, scratch.ends.goal
    old, old_height = place_in_world(mesh, last, old, height_at(mesh, last, old))
    triangle, goal, height = nearest(mesh, filter, scratch, wanted, wanted_height, math.inf, among)
    if triangle == NONE:  # the start was given on ground that the mask forbids
        triangle, goal = scratch.ends.start_triangle, scratch.ends.start
    _set_goal(mesh, filter, scratch, triangle, goal, among, True)
    goal, height = place_in_world(mesh, triangle, goal, height)
    return norm(goal - old) + abs(height - old_height) > 2 * mesh.touch


@subkernel
def _set_goal(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, goal: complex, among: int, past_walls: bool
) -> None:
    """Sets the scratch's goal, in the sector that is being searched.

    A goal that has moved may have more sectors or fewer.
    """
    ends, count = scratch.ends, list_sectors(mesh, filter, scratch, triangle, goal, among, past_walls)
    ends.goal, ends.goal_triangle = goal, triangle
    if count > 1:
        ends.goal_triangle = scratch.sectors.triangles[ends.goal_sector % count]
        if count > ends.goal_sector_count:
            ends.goal_sector_count = count


@hot_subkernel
def _end(batch: PathBatch, first_column: int) -> tuple[complex, float]:
    """Returns the start (column 0) or the goal (column 3) of the query at hand, as a point and a height."""
    ends, query = batch.ends, batch.done
    return complex(ends[query, first_column], ends[query, first_column + 1]), ends[query, first_column + 2]
