"""The questions and answers of path queries, and the steps that every method shares.

A method's kernel is a loop: `next_query`, then a search, then `add_corner` and `add_step` (or `add_leg`)
for the path, then `finish_query`. It returns early if the answers outgrow their arrays: `PathBatch.run` makes
room and calls it again.

A query whose ends have several sides (sides.py) goes round that loop once for each pair of sides, and then
once more for the best pair. Only the last path is kept.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import Layout, distance_in_space, surface_of_base, to_world
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import place_in_world
from navmesh.query.filter import Filter, connection_cost
from navmesh.query.reachability import mark_islands, mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, SEEN_ISLANDS, SEEN_TRIANGLES, nearest, snap, snap_on
from navmesh.support.arrays import Floats, Ints

# Outcomes.
COMPLETE = 0
OTHER_ISLAND = 1
MASKED_OFF = 2
TOO_NARROW = 3
START_OFF_MESH = 4
GOAL_OFF_MESH = 5
NO_ROOM_AT_START = 6

# Columns of `summary`, and of `tags`.
OUTCOME, LENGTH, COST, EXPANDED, CORNER_STOP, STEP_STOP = range(6)
BASE_TRIANGLE, STEP, LINK = range(3)


class PathBatch(Bundle):
    ends: Floats = column(np.float64, 6)  # start and goal, each (x, y, height) in world coordinates
    # Optional, by query: the start's triangle and the goal's surface, or NONE. An end that has one is local to it.
    start_triangles: Ints = column(np.int32)
    goal_surfaces: Ints = column(np.int32)
    snap_distance: float = scalar(float)
    done: int = scalar(int)
    is_full: bool = scalar(bool)

    summary: Floats = column(np.float64, 6)
    corners: Floats = column(np.float64, 3)  # of all paths in turn, each local to its surface
    # By corner: its base triangle, its place in its path's corridor, and the link taken from it or NONE.
    tags: Ints = column(np.int32, 3)
    corner_count: int = scalar(int)
    corridor: Ints = column(np.int32)
    step_count: int = scalar(int)
    cost: float = scalar(float)  # of the path in the making

    # Trying the sides of the ends of the query at hand.
    tries: int = scalar(int)  # finished so far
    start_side: int = scalar(int)
    goal_side: int = scalar(int)
    start_side_count: int = scalar(int)
    goal_side_count: int = scalar(int)
    best_start_side: int = scalar(int)
    best_goal_side: int = scalar(int)
    best_miss: float = scalar(float)
    best_cost: float = scalar(float)
    is_last_try: bool = scalar(bool)

    @staticmethod
    def of(ends: Floats, snap_distance: float) -> "PathBatch":
        batch = PathBatch(ends=ends, snap_distance=snap_distance, summary=np.zeros((len(ends), 6)))
        batch.resize(8 * len(ends) + 64, "corners", "tags")
        batch.resize(64 * len(ends) + 512, "corridor")
        return batch

    def run(self, solve: Callable[..., object], *arguments: Any) -> None:
        """Call `solve(*arguments, self)` until every query has its answer."""
        self.done = self.tries = 0
        solve(*arguments, self)
        while self.is_full:
            if self.corner_count > len(self.corners):
                self.resize(2 * self.corner_count, "corners", "tags")
            if self.step_count > len(self.corridor):
                self.resize(2 * self.step_count, "corridor")
            self.is_full = False
            solve(*arguments, self)


@subkernel
def next_query(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> bool:
    """Put the next query's ends on the mesh. A goal on an island out of reach moves to the nearest in reach.

    Queries with an end off the mesh are answered here. False when there are no more.
    """
    while batch.done < len(batch.ends) and not batch.is_full:
        batch.corner_count, batch.step_count = stops_before(batch, batch.done)
        batch.cost, scratch.pool.expanded = 0.0, 0
        if batch.tries == 0:
            batch.start_side, batch.goal_side, batch.is_last_try = 0, 0, False
        scratch.ends.outcome = _snap_ends(mesh, filter, scratch, batch)
        if scratch.ends.outcome < START_OFF_MESH:
            return True
        finish_query(scratch, batch)
    return False


@subkernel
def settle_for_nearest(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> None:
    """After a search that the mask defeated: move the goal to the nearest point that can be reached."""
    mark_triangles(mesh, filter, scratch, scratch.ends.start_triangle, NONE)
    if _move_goal(mesh, filter, scratch, batch, SEEN_TRIANGLES) and scratch.ends.outcome == COMPLETE:
        scratch.ends.outcome = MASKED_OFF


@subkernel
def add_step(batch: PathBatch, triangle: int) -> int:
    """Add a triangle to the corridor, unless it is the last already. Returns its place there."""
    count, first = batch.step_count, stops_before(batch, batch.done)[1]
    if count == first or count > len(batch.corridor) or batch.corridor[count - 1] != triangle:
        if count < len(batch.corridor):
            batch.corridor[count] = triangle
        batch.step_count += 1
    return batch.step_count - 1 - first


@subkernel
def add_corner(mesh: Mesh, batch: PathBatch, point: complex, triangle: int, step: int) -> None:
    """Add a corner, which lies in `triangle`, at place `step` of the corridor."""
    count = batch.corner_count
    if count < len(batch.corners):
        batch.corners[count, 0], batch.corners[count, 1] = point.real, point.imag
        batch.corners[count, 2] = height_at(mesh, triangle, point)
        batch.tags[count, BASE_TRIANGLE] = mesh.parent[triangle]
        batch.tags[count, STEP], batch.tags[count, LINK] = step, NONE
    batch.corner_count += 1


@subkernel
def add_link(mesh: Mesh, filter: Filter, batch: PathBatch, connection: int) -> None:
    """Say that the path leaves its last corner by a link, and pay for it."""
    batch.cost += connection_cost(filter, mesh.connections[connection])
    if batch.corner_count <= len(batch.corners):
        batch.tags[batch.corner_count - 1, LINK] = mesh.connections[connection].link


@subkernel
def add_leg(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, cost: float) -> None:
    """Add the scratch's corridor and bends, which cost `cost`, and the link that follows them."""
    offset = add_step(batch, scratch.corridor.triangles[0])
    for step in range(1, scratch.corridor.size):
        if batch.step_count < len(batch.corridor):
            batch.corridor[batch.step_count] = scratch.corridor.triangles[step]
        batch.step_count += 1
    bends = scratch.corridor.corner_count
    if (
        len(mesh.connections) > 0
        and norm(scratch.corridor.end - scratch.corridor.start) <= mesh.touch
        and bends == 2
    ):
        is_whole_path = (
            scratch.corridor.connection == NONE and batch.corner_count == stops_before(batch, batch.done)[0]
        )
        bends = 2 if is_whole_path else 1
    for bend in range(bends):
        step = scratch.corridor.corner_steps[bend]
        add_corner(
            mesh, batch, scratch.corridor.corners[bend], scratch.corridor.triangles[step], offset + step
        )
    batch.cost += cost
    if scratch.corridor.connection != NONE:
        add_link(mesh, filter, batch, scratch.corridor.connection)


@subkernel
def finish_query(scratch: Scratch, batch: PathBatch) -> None:
    if batch.corner_count > len(batch.corners) or batch.step_count > len(batch.corridor):
        batch.is_full = True
        return
    if (batch.start_side_count > 1 or batch.goal_side_count > 1 or batch.tries > 0) and _try_again(
        scratch, batch
    ):
        return
    batch.tries = batch.start_side_count = batch.goal_side_count = 0
    length, summary, query = 0.0, batch.summary, batch.done
    for corner in range(stops_before(batch, batch.done)[0] + 1, batch.corner_count):
        length += distance_in_space(
            _corner_in_world(scratch.layout, batch, corner - 1),
            _corner_in_world(scratch.layout, batch, corner),
        )
    if scratch.ends.outcome >= START_OFF_MESH:
        length = batch.cost = math.inf
    summary[query, OUTCOME], summary[query, EXPANDED] = scratch.ends.outcome, scratch.pool.expanded
    summary[query, LENGTH], summary[query, COST] = length, batch.cost
    summary[query, CORNER_STOP], summary[query, STEP_STOP] = batch.corner_count, batch.step_count
    batch.done += 1


@subkernel
def stops_before(batch: PathBatch, query: int) -> tuple[int, int]:
    """Where a query's corners and corridor begin."""
    if query == 0:
        return 0, 0
    return int(batch.summary[query - 1, CORNER_STOP]), int(batch.summary[query - 1, STEP_STOP])


@subkernel
def given_goal(layout: Layout, batch: PathBatch) -> tuple[complex, float]:
    """The goal of the query at hand before it was snapped, in world coordinates."""
    goal, height = _end(batch, 3)
    surface = batch.goal_surfaces[batch.done] if len(batch.goal_surfaces) else NONE
    return (goal, height) if surface == NONE else to_world(layout, surface, goal, height)


@subkernel
def _corner_in_world(layout: Layout, batch: PathBatch, corner: int) -> tuple[complex, float]:
    surface, corners = surface_of_base(layout, batch.tags[corner, BASE_TRIANGLE]), batch.corners
    return to_world(layout, surface, complex(corners[corner, 0], corners[corner, 1]), corners[corner, 2])


@subkernel
def _end(batch: PathBatch, first_column: int) -> tuple[complex, float]:
    ends, query = batch.ends, batch.done
    return complex(ends[query, first_column], ends[query, first_column + 1]), ends[query, first_column + 2]


@subkernel
def _snap_ends(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> int:
    batch.start_side_count = batch.goal_side_count = 0
    start, height = _end(batch, 0)
    first = batch.start_triangles[batch.done] if len(batch.start_triangles) else NONE
    is_free = first == NONE  # whoever stands in a known triangle cannot change sides through a wall
    if is_free:
        first, start, _ = snap(mesh, filter, scratch, start, height, batch.snap_distance, ANYWHERE)
        if first == NONE:
            return START_OFF_MESH
    goal, height = _end(batch, 3)
    surface = batch.goal_surfaces[batch.done] if len(batch.goal_surfaces) else NONE
    if surface == NONE:
        last, goal, _ = snap(mesh, filter, scratch, goal, height, batch.snap_distance, ANYWHERE)
    else:
        last, goal, _ = snap_on(mesh, filter, scratch, surface, goal, height, batch.snap_distance, ANYWHERE)
    if last == NONE:
        return GOAL_OFF_MESH
    batch.start_side_count = list_sectors(mesh, filter, scratch, first, start, ANYWHERE, is_free)
    scratch.ends.start, scratch.ends.start_triangle = start, scratch.sectors.triangles[batch.start_side]
    _set_goal(mesh, filter, scratch, batch, last, goal, ANYWHERE)
    if mesh.island[scratch.ends.start_triangle] == mesh.island[scratch.ends.goal_triangle]:
        return COMPLETE
    mark_islands(mesh, filter, scratch, scratch.ends.start_triangle)
    if scratch.visited.islands[mesh.island[scratch.ends.goal_triangle]] == scratch.visited.stamp:
        return COMPLETE
    return OTHER_ISLAND if _move_goal(mesh, filter, scratch, batch, SEEN_ISLANDS) else COMPLETE


@subkernel
def _move_goal(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, among: int) -> bool:
    """Move the goal to the nearest of the marked ground. False if that is where it was already."""
    wanted, wanted_height = given_goal(mesh.layout, batch)
    last, old = scratch.ends.goal_triangle, scratch.ends.goal
    old, old_height = place_in_world(mesh, last, old, height_at(mesh, last, old))
    triangle, goal, height = nearest(mesh, filter, scratch, wanted, wanted_height, math.inf, among)
    if triangle == NONE:  # the start was given on ground that the mask forbids
        triangle, goal = scratch.ends.start_triangle, scratch.ends.start
    _set_goal(mesh, filter, scratch, batch, triangle, goal, among)
    goal, height = place_in_world(mesh, triangle, goal, height)
    return norm(goal - old) + abs(height - old_height) > 2 * mesh.touch


@subkernel
def _set_goal(
    mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, triangle: int, goal: complex, among: int
) -> None:
    """Put the goal on the side whose turn it is. One that is moved may have more sides than before, or fewer."""
    count = list_sectors(mesh, filter, scratch, triangle, goal, among, True)
    scratch.ends.goal, scratch.ends.goal_triangle = goal, scratch.sectors.triangles[batch.goal_side % count]
    if count > batch.goal_side_count:
        batch.goal_side_count = count


@subkernel
def _try_again(scratch: Scratch, batch: PathBatch) -> bool:
    """Weigh the path just made, and choose the sides for the next. False if this one is the answer."""
    if batch.is_last_try:
        return False
    miss = _miss(scratch, batch)
    is_best = (
        batch.tries == 0
        or miss < batch.best_miss * (1 - RELATIVE)
        or (miss <= batch.best_miss * (1 + RELATIVE) and batch.cost < batch.best_cost)
    )
    if is_best:
        batch.best_start_side, batch.best_goal_side = batch.start_side, batch.goal_side
        batch.best_miss, batch.best_cost = miss, batch.cost
    batch.tries += 1
    if batch.goal_side + 1 < batch.goal_side_count:
        batch.goal_side += 1
    elif batch.start_side + 1 < batch.start_side_count:
        batch.start_side, batch.goal_side = batch.start_side + 1, 0
    else:
        batch.start_side, batch.goal_side = batch.best_start_side, batch.best_goal_side
        batch.is_last_try = True
        return not is_best
    return True


@subkernel
def _miss(scratch: Scratch, batch: PathBatch) -> float:
    """How far from the given goal the path ends. A complete path beats any other, and no path loses to any."""
    if scratch.ends.outcome == COMPLETE:
        return -math.inf
    if scratch.ends.outcome >= START_OFF_MESH:
        return math.inf
    wanted = given_goal(scratch.layout, batch)
    last = batch.corner_count - 1
    if last < stops_before(batch, batch.done)[0]:  # a pass that only places the ends
        return norm(scratch.ends.goal - wanted[0])
    return distance_in_space(_corner_in_world(scratch.layout, batch, last), wanted)
