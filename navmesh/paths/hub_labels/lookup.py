"""Answers queries from hub labels. Each end lists the corners that it sees, and the best hub of both joins them."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch, add_corner
from navmesh.paths.ends import FOUND, HALTED, answer_queries
from navmesh.paths.funnel import first_corner, next_corner
from navmesh.paths.hub_labels.graph import INWARD, PLACE, Corners, bearing, is_tangent
from navmesh.paths.hub_labels.labels import OWNER, TOWARD, Labels
from navmesh.paths.visibility import LEEWAY, Visibility, look_round, mark_goal
from navmesh.query.filters import Filter
from navmesh.query.reachability import open_dead_ends
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints

_HALF_TURN = 2 - 10 * LEEWAY  # in bearings


class Meeting(Bundle):
    """One thread's memory of the hubs that the start leads to, and of the best that the goal shares."""

    distance: Floats = column(np.float64)  # by hub, from the start; inf between queries
    entry: Ints = column(np.int32)  # by hub: where the way to it begins
    hubs: Ints = column(np.int32)  # those with a distance
    hub_count: int = scalar(int)
    best: float = scalar(float)
    outward: int = scalar(int)  # the best way's entries at the start and at the goal, or NONE
    homeward: int = scalar(int)

    def fit(self, corners: Corners) -> None:
        if len(self.distance) < len(corners.triangle):
            self.resize(len(corners.triangle), "distance", fill=math.inf)
            self.resize(len(corners.triangle) + 1, "entry", "hubs")


@kernel
def look_up(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    corners: Corners,
    labels: Labels,
    meeting: Meeting,
    batch: PathBatch,
) -> None:
    """Answers the batch. Stops short at a query whose ends the labels do not join."""
    answer_queries(_find_path, mesh, filter, scratch, (visibility, corners, labels, meeting), batch)


@subkernel
def _find_path(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: tuple[Visibility, Corners, Labels, Meeting],
    batch: PathBatch,
) -> int:
    visibility, corners, labels, meeting = memory
    mark_goal(mesh, filter, scratch, visibility, math.inf)
    open_dead_ends(mesh, scratch, scratch.ends.start_triangle)
    look_round(mesh, filter, scratch, visibility, scratch.ends.start_triangle, scratch.ends.start, False)
    # There is no corridor, so a bend's step is its triangle.
    first_corner(scratch, scratch.ends.start, scratch.ends.start_triangle)
    if not visibility.sees_goal:
        meeting.hub_count, meeting.best, meeting.homeward = 0, math.inf, NONE
        _read_labels(mesh, scratch, visibility, corners, labels, meeting, True)
        look_round(mesh, filter, scratch, visibility, scratch.ends.goal_triangle, scratch.ends.goal, False)
        _read_labels(mesh, scratch, visibility, corners, labels, meeting, False)
        for place in range(meeting.hub_count):
            meeting.distance[meeting.hubs[place]] = math.inf
        if meeting.homeward == NONE:
            return HALTED
        _unfold(mesh, scratch, corners, labels, meeting.outward, meeting.homeward)
    next_corner(mesh, scratch, scratch.ends.goal, scratch.ends.goal_triangle)
    for bend in range(scratch.corridor.corner_count):
        add_corner(mesh, batch, scratch.corridor.corners[bend], scratch.corridor.corner_steps[bend], 0)
        if bend > 0:
            batch.cost += filter.cheapest * norm(
                scratch.corridor.corners[bend] - scratch.corridor.corners[bend - 1]
            )
    return FOUND


@subkernel
def _read_labels(
    mesh: Mesh,
    scratch: Scratch,
    visibility: Visibility,
    corners: Corners,
    labels: Labels,
    meeting: Meeting,
    is_start: bool,
) -> None:
    """Notes every hub that a taut path from one end can turn to, at the corners that it sees."""
    eye = scratch.ends.start if is_start else scratch.ends.goal
    for place in range(visibility.corner_count):
        corner = corners.of_mesh_corner[visibility.corners[place]]
        back = eye - mesh.xy[visibility.corners[place]]
        if corner == NONE or not is_tangent(corners, corner, back):
            continue
        scratch.ends.expanded += 1
        gap, head = norm(back), labels.heads[corner]
        _note_hub(meeting, head.hub, head.own, gap, is_start)
        # The way on lies at least half a turn from the way back, unless the path begins at the corner.
        behind = bearing(corners, corner, back)
        below, above = behind - _HALF_TURN, behind + _HALF_TURN
        if corners.rays[corner, INWARD] == 0 or gap * LEEWAY < mesh.touch:
            below = 4.0
        if head.lowest <= below:
            index, stop, stride = head.own + 1, labels.first_entry[corner + 1], 1
        elif head.highest >= above:
            index, stop, stride = labels.first_entry[corner + 1] - 1, np.int64(head.own), -1
        else:
            continue
        while index != stop and not below < labels.entries[index].bearing < above:
            entry = labels.entries[index]
            _note_hub(meeting, entry.hub, index, gap + entry.distance, is_start)
            index += stride


@hot_subkernel
def _note_hub(meeting: Meeting, hub: int, entry: int, distance: float, is_start: bool) -> None:
    """Notes the distance from the start to a hub or, for the goal, whether the way by that hub is the best yet."""
    if not is_start:
        if distance + meeting.distance[hub] < meeting.best:
            meeting.best = distance + meeting.distance[hub]
            meeting.outward, meeting.homeward = meeting.entry[hub], entry
    elif distance < meeting.distance[hub]:
        meeting.hubs[meeting.hub_count] = hub
        meeting.hub_count += meeting.distance[hub] == math.inf
        meeting.distance[hub], meeting.entry[hub] = distance, entry


@subkernel
def _unfold(
    mesh: Mesh, scratch: Scratch, corners: Corners, labels: Labels, outward: int, homeward: int
) -> None:
    """Adds the bends from the start's entry to the hub, and from there back to the goal's entry."""
    size = 0
    while homeward != NONE:
        scratch.visited.stack[size] = labels.chain[homeward, OWNER]
        size, homeward = size + 1, labels.chain[homeward, TOWARD]
    while size > 0:
        if outward != NONE:
            corner, outward = labels.chain[outward, OWNER], labels.chain[outward, TOWARD]
        else:
            size -= 1
            corner = scratch.visited.stack[size]
        next_corner(mesh, scratch, corners.rays[corner, PLACE], corners.triangle[corner])
