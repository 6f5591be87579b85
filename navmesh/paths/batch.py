"""A batch of path queries and their answers, in flat arrays.

An answer is written by `begin_query`, then `add_corner` and `add_step` (or `add_leg`), then `finish_query`. A kernel
returns early if the answers outgrow their arrays: `PathBatch.run` makes room and calls it again.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, lesser, norm
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import Layout, distance_in_space, surface_of_base, to_world
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains
from navmesh.paths.slopes.lengths import GENTLEST_STAIRS, added_by_slopes
from navmesh.query.filters import Filter, connection_cost
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints

# Outcomes.
COMPLETE = 0
OTHER_ISLAND = 1
MASKED_OFF = 2
TOO_NARROW = 3
START_OFF_MESH = 4
GOAL_OFF_MESH = 5
NO_ROOM_AT_START = 6
NO_WAY = 7  # to any goal of a field
# Beyond `max_cost`. Saved crowds hold the other numbers, and paths from START_OFF_MESH on are invalid.
TOO_FAR = -1

# Columns of `summary`, and of `tags`.
OUTCOME, LENGTH, COST, EXPANDED, CORNER_STOP, STEP_STOP = range(6)
BASE_TRIANGLE, STEP, LINK = range(3)


class PathBatch(Bundle):
    """The ends of some queries, and the corners and corridors of their paths, one path after another."""

    ends: Floats = column(np.float64, 6)  # start and goal, each (x, y, height) in world coordinates
    # Optional, by query: the start's triangle and the goal's surface, or NONE. An end that has one is local to it.
    start_triangles: Ints = column(np.int32)
    goal_surfaces: Ints = column(np.int32)
    # Optional, in place of the surfaces: every goal is on the mesh already.
    goal_triangles: Ints = column(np.int32)
    snap_distance: float = scalar(float)
    max_cost: float = scalar(float)
    is_from_above: bool = scalar(bool)  # its paths are only guesses, for which slopes do not count
    done: int = scalar(int)
    is_full: bool = scalar(bool)
    is_paused: bool = scalar(bool)  # stop before the next query

    summary: Floats = column(np.float64, 6)
    corners: Floats = column(np.float64, 3)  # of all paths in turn, each local to its surface
    # By corner: its base triangle, its place in its path's corridor, and the link taken from it or NONE.
    tags: Ints = column(np.int32, 3)
    tolls: Floats = column(np.float64)  # by corner: the cost of that link
    corner_count: int = scalar(int)
    corridor: Ints = column(np.int32)
    step_count: int = scalar(int)
    # Of the path in the making: its cost seen from above, and what slopes add as far as the corner `measured`.
    cost: float = scalar(float)
    slope_cost: float = scalar(float)
    slope_length: float = scalar(float)  # beyond the straight lines between its corners
    measured: int = scalar(int)

    @staticmethod
    def of(ends: Floats, snap_distance: float, max_cost: float = math.inf) -> "PathBatch":
        """Returns a batch for an (n, 6) array of starts and goals, with room for answers of a usual size."""
        batch = PathBatch(
            ends=ends, snap_distance=snap_distance, max_cost=max_cost, summary=np.zeros((len(ends), 6))
        )
        batch.renew(8 * len(ends) + 64, "corners", "tags", "tolls")
        batch.renew(64 * len(ends) + 512, "corridor")
        return batch

    def run(self, solve: Callable[..., object], *arguments: Any) -> None:
        """Calls `solve(*arguments, self)` until every query has its answer, or it stops for another reason."""
        self.done, self.is_full = 0, False
        solve(*arguments, self)
        while self.is_full:
            self.make_room()
            solve(*arguments, self)

    def make_room(self) -> None:
        """Grows the arrays that the answer at hand has outgrown."""
        if self.corner_count > len(self.corners):
            self.resize(2 * self.corner_count, "corners", "tags", "tolls")
        if self.step_count > len(self.corridor):
            self.resize(2 * self.step_count, "corridor")
        self.is_full = False


@subkernel
def begin_query(scratch: Scratch, batch: PathBatch) -> None:
    """Starts the answer to query `batch.done` afresh."""
    erase_path(batch)
    scratch.ends.expanded = 0


@subkernel
def erase_path(batch: PathBatch) -> None:
    """Forgets what has been written of the path at hand."""
    batch.corner_count, batch.step_count = stops_before(batch, batch.done)
    batch.cost = batch.slope_cost = batch.slope_length = 0.0
    batch.measured = batch.corner_count


@subkernel
def add_step(batch: PathBatch, triangle: int) -> int:
    """Adds a triangle to the corridor, unless it is the last already. Returns its place there."""
    count, first = batch.step_count, stops_before(batch, batch.done)[1]
    if count == first or count > len(batch.corridor) or batch.corridor[count - 1] != triangle:
        if count < len(batch.corridor):
            batch.corridor[count] = triangle
        batch.step_count += 1
    return batch.step_count - 1 - first


@subkernel
def add_corner(mesh: Mesh, batch: PathBatch, point: complex, triangle: int, step: int) -> None:
    """Adds a corner, which lies in `triangle`, at place `step` of the corridor."""
    _add_corner_at(mesh, batch, point, height_at(mesh, triangle, point), triangle, step)


@hot_subkernel
def _add_corner_at(
    mesh: Mesh, batch: PathBatch, point: complex, height: float, triangle: int, step: int
) -> None:
    count = batch.corner_count
    if count < len(batch.corners):
        batch.corners[count, 0], batch.corners[count, 1] = point.real, point.imag
        batch.corners[count, 2] = height
        batch.tags[count, BASE_TRIANGLE] = mesh.parent[triangle]
        batch.tags[count, STEP], batch.tags[count, LINK] = step, NONE
    batch.corner_count += 1


@subkernel
def add_link(mesh: Mesh, filter: Filter, batch: PathBatch, connection: int) -> None:
    """Notes that the path leaves its last corner by a link, and adds the link's cost."""
    toll = connection_cost(filter, mesh.connections[connection])
    batch.cost += toll
    if batch.corner_count <= len(batch.corners):
        batch.tags[batch.corner_count - 1, LINK] = mesh.connections[connection].link
        batch.tolls[batch.corner_count - 1] = toll


@subkernel
def add_leg(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, cost: float) -> None:
    """Adds the scratch's corridor and corners, which cost `cost`, and the link that follows them."""
    offset = add_step(batch, scratch.corridor.triangles[0])
    for step in range(1, scratch.corridor.size):
        if batch.step_count < len(batch.corridor):
            batch.corridor[batch.step_count] = scratch.corridor.triangles[step]
        batch.step_count += 1
    count = scratch.corridor.corner_count
    if (
        len(mesh.connections) > 0
        and norm(scratch.corridor.end - scratch.corridor.start) <= mesh.touch
        and count == 2
    ):
        is_whole_path = (
            scratch.corridor.connection == NONE and batch.corner_count == stops_before(batch, batch.done)[0]
        )
        count = 2 if is_whole_path else 1
    for corner in range(count):
        step = scratch.corridor.corner_steps[corner]
        point, triangle = scratch.corridor.corners[corner], scratch.corridor.triangles[step]
        snapped = scratch.ends.snapped[int(corner > 0)]
        is_known = snapped.triangle == triangle and snapped.xy == point
        height = snapped.height if is_known else height_at(mesh, triangle, point)
        _add_corner_at(mesh, batch, point, height, triangle, offset + step)
    batch.cost += cost
    if scratch.corridor.connection != NONE:
        add_link(mesh, filter, batch, scratch.corridor.connection)


@subkernel
def has_overflowed(batch: PathBatch) -> bool:
    """Returns whether the answer at hand has outgrown the arrays. If so, `PathBatch.run` will make room."""
    if batch.corner_count > len(batch.corners) or batch.step_count > len(batch.corridor):
        batch.is_full = True
    return batch.is_full


@hot_subkernel
def counts_slopes(mesh: Mesh, batch: PathBatch) -> bool:
    """Returns whether the batch's paths are measured along the ground, and not from above."""
    return mesh.has_slopes and not batch.is_from_above


@subkernel
def ground_cost(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> float:
    """Returns the cost of the path at hand along the ground. It falls short if the path has overflowed."""
    if not counts_slopes(mesh, batch) or has_overflowed(batch):
        return batch.cost
    for corner in range(batch.measured + 1, batch.corner_count - 1):
        _choose_side_of_step(mesh, batch, corner)
    while batch.measured + 1 < batch.corner_count:
        length, cost = slopes_after(mesh, filter, scratch, batch, batch.measured)
        batch.slope_length, batch.slope_cost = batch.slope_length + length, batch.slope_cost + cost
        batch.measured += 1
    return batch.cost + batch.slope_cost


@hot_subkernel
def _choose_side_of_step(mesh: Mesh, batch: PathBatch, corner: int) -> None:
    """Puts a corner that lies on a riser at the riser's top or foot, so that the longer walk beside it takes the step.

    No walk is shorter than the straight line, so a step adds more to a short one. Searches must not differ by that.
    """
    before, (point, height), after = (
        corner_of(batch, corner - 1),
        corner_of(batch, corner),
        corner_of(batch, corner + 1),
    )
    way, other = (1, after) if norm(after[0] - point) < norm(before[0] - point) else (-1, before)
    is_steep = abs(other[1] - height) > GENTLEST_STAIRS * norm(other[0] - point)
    if not is_steep or batch.tags[corner - 1, LINK] != NONE or batch.tags[corner, LINK] != NONE:
        return
    steps, step = stops_before(batch, batch.done)[1], batch.tags[corner, STEP] + 0
    while step != batch.tags[corner + way, STEP] and contains(
        mesh, batch.corridor[steps + step + way], point
    ):
        step += way
    triangle = batch.corridor[steps + step]
    new_height = height_at(mesh, triangle, point)
    if abs(other[1] - new_height) < abs(other[1] - height) - mesh.touch:
        batch.corners[corner, 2], batch.tags[corner, STEP] = new_height, step
        batch.tags[corner, BASE_TRIANGLE] = mesh.parent[triangle]


@subkernel
def slopes_after(
    mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, corner: int
) -> tuple[float, float]:
    """Returns the length and the cost that slopes add from a corner to the next.

    The length is beyond the straight line in space, and the cost beyond the cost seen from above.
    """
    if not counts_slopes(mesh, batch) or batch.tags[corner, LINK] != NONE:
        return 0.0, 0.0
    start, end, steps = (
        corner_of(batch, corner),
        corner_of(batch, corner + 1),
        stops_before(batch, batch.done)[1],
    )
    first, last = steps + batch.tags[corner, STEP], steps + batch.tags[corner + 1, STEP]
    length, cost = added_by_slopes(mesh, filter, scratch.profile, batch.corridor, first, last, start, end)
    return greater(
        length + norm(end[0] - start[0]) - distance_in_space(start, end), 0.0
    ) if length else 0.0, cost


@subkernel
def finish_query(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> None:
    """Keeps the answer at hand and goes on to the next query, unless it has overflowed."""
    if has_overflowed(batch):
        return
    cost = lesser(ground_cost(mesh, filter, scratch, batch), batch.max_cost)  # a cut path's sum may round up
    length, summary, query = batch.slope_length, batch.summary, batch.done
    for corner in range(stops_before(batch, batch.done)[0] + 1, batch.corner_count):
        length += distance_in_space(
            corner_in_world(scratch.layout, batch, corner - 1),
            corner_in_world(scratch.layout, batch, corner),
        )
    if scratch.ends.outcome >= START_OFF_MESH:
        length = cost = math.inf
    summary[query, OUTCOME], summary[query, EXPANDED] = scratch.ends.outcome, scratch.ends.expanded
    summary[query, LENGTH], summary[query, COST] = length, cost
    summary[query, CORNER_STOP], summary[query, STEP_STOP] = batch.corner_count, batch.step_count
    batch.done += 1


@subkernel
def stops_before(batch: PathBatch, query: int) -> tuple[int, int]:
    """Returns the indices at which a query's corners and its corridor begin."""
    if query == 0:
        return 0, 0
    return int(batch.summary[query - 1, CORNER_STOP]), int(batch.summary[query - 1, STEP_STOP])


@subkernel
def corner_in_world(layout: Layout, batch: PathBatch, corner: int) -> tuple[complex, float]:
    """Returns a corner's place and height in world coordinates."""
    point, height = corner_of(batch, corner)
    return to_world(layout, surface_of_base(layout, batch.tags[corner, BASE_TRIANGLE]), point, height)


@hot_subkernel
def triangle_at_corner(batch: PathBatch, query: int, corner: int) -> int:
    """Returns the triangle of a query's corridor that holds one of its corners."""
    return batch.corridor[stops_before(batch, query)[1] + batch.tags[corner, STEP]] + 0


@hot_subkernel
def corner_of(batch: PathBatch, corner: int) -> tuple[complex, float]:
    """Returns a corner's place and height in its surface's coordinates."""
    return complex(batch.corners[corner, 0], batch.corners[corner, 1]), batch.corners[corner, 2]
