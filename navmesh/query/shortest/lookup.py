"""Answering from hub labels: each end looks round for corners, and the best hub of both sides joins them."""

import math

import numpy as np

from navmesh.arrays import Floats, Ints
from navmesh.geometry.plane import norm
from navmesh.kernels import Bundle, column, kernel, subkernel
from navmesh.mesh.arrays import NONE, Mesh
from navmesh.query.batch import Batch, add_corner, finish_query, next_query
from navmesh.query.rules import Rules
from navmesh.query.scratch import Scratch
from navmesh.query.shortest.graph import Corners, is_tangent
from navmesh.query.shortest.legs import add_bend
from navmesh.query.shortest.sight import Sight, look_round, mark_goal, open_dead_ends

TOWARD, OWNER = 0, 1


class Labels(Bundle):
    """Corner c's entries are those from first_entry[c] to first_entry[c + 1]."""

    first_entry: Ints = column(np.int64)
    hub: Ints = column(np.int32)
    distance: Floats = column(np.float64)
    chain: Ints = column(np.int32, 2)  # the next entry on the way to the hub, or NONE; and this one's corner


class Meeting(Bundle):
    """One thread's memory, by hub. Between queries every distance is inf."""

    distance: Floats = column(np.float64)  # from the start
    entry: Ints = column(np.int32)
    hubs: Ints = column(np.int32)  # those with a distance

    def fit(self, corners: Corners) -> None:
        if len(self.distance) < len(corners.triangle):
            self.resize(len(corners.triangle), "distance", fill=math.inf)
            self.resize(len(corners.triangle) + 1, "entry", "hubs")


@kernel
def look_up(
    mesh: Mesh,
    rules: Rules,
    scratch: Scratch,
    sight: Sight,
    corners: Corners,
    labels: Labels,
    meeting: Meeting,
    batch: Batch,
) -> None:
    """Answer the batch. Stops short at a query whose ends the labels do not join."""
    while next_query(mesh, rules, scratch, batch):
        mark_goal(mesh, rules, scratch, sight, math.inf)
        open_dead_ends(mesh, sight, scratch.start_triangle)
        look_round(mesh, rules, scratch, sight, scratch.start_triangle, scratch.start, False)
        # There is no lane, so a bend's step is its triangle.
        scratch.bend_xy[0], scratch.bend_step[0], scratch.bend_count = (
            scratch.start,
            scratch.start_triangle,
            1,
        )
        if not sight.sees_goal:
            hubs = _spread(scratch, sight, corners, labels, meeting)
            look_round(mesh, rules, scratch, sight, scratch.goal_triangle, scratch.goal, False)
            entry = _meet(scratch, sight, corners, labels, meeting)
            for place in range(hubs):
                meeting.distance[meeting.hubs[place]] = math.inf
            if entry == NONE:
                return
            _unfold(mesh, scratch, corners, labels, meeting.entry[labels.hub[entry]], entry)
        add_bend(mesh, scratch, scratch.goal, scratch.goal_triangle)
        for bend in range(scratch.bend_count):
            add_corner(mesh, batch, scratch.bend_xy[bend], scratch.bend_step[bend], 0)
            if bend > 0:
                batch.cost += rules.cheapest * norm(scratch.bend_xy[bend] - scratch.bend_xy[bend - 1])
        finish_query(scratch, batch)


@subkernel
def _spread(scratch: Scratch, sight: Sight, corners: Corners, labels: Labels, meeting: Meeting) -> int:
    """Find the start's distance to each hub of the corners that it sees. Returns how many hubs that is."""
    count = 0
    for place in range(sight.corner_count):
        corner, gap = _first_turn(corners, sight.corners[place], scratch.start)
        if corner == NONE:
            continue
        scratch.expanded += 1
        for entry in range(labels.first_entry[corner], labels.first_entry[corner + 1]):
            hub, distance = labels.hub[entry], gap + labels.distance[entry]
            if distance < meeting.distance[hub]:
                meeting.hubs[count] = hub
                count += meeting.distance[hub] == math.inf
                meeting.distance[hub], meeting.entry[hub] = distance, entry
    return count


@subkernel
def _meet(scratch: Scratch, sight: Sight, corners: Corners, labels: Labels, meeting: Meeting) -> int:
    """The entry, of a corner that the goal sees, whose hub gives the shortest way. NONE if no hub is shared."""
    best, best_entry = math.inf, NONE
    for place in range(sight.corner_count):
        corner, gap = _first_turn(corners, sight.corners[place], scratch.goal)
        if corner == NONE:
            continue
        scratch.expanded += 1
        for entry in range(labels.first_entry[corner], labels.first_entry[corner + 1]):
            length = gap + labels.distance[entry] + meeting.distance[labels.hub[entry]]
            if length < best:
                best, best_entry = length, entry
    return best_entry


@subkernel
def _first_turn(corners: Corners, mesh_corner: int, eye: complex) -> tuple[int, float]:
    """The corner at a vertex in sight, and how far it is. NONE if no path from `eye` turns there."""
    corner = corners.of_mesh_corner[mesh_corner]
    if corner == NONE or not is_tangent(corners, corner, corners.rays[corner, 0] - eye):
        return NONE, 0.0
    return corner, norm(corners.rays[corner, 0] - eye)


@subkernel
def _unfold(
    mesh: Mesh, scratch: Scratch, corners: Corners, labels: Labels, outward: int, homeward: int
) -> None:
    """Add the bends from the start's entry to the hub, and from there back to the goal's entry."""
    size = 0
    while homeward != NONE:
        scratch.stack[size] = labels.chain[homeward, OWNER]
        size, homeward = size + 1, labels.chain[homeward, TOWARD]
    while size > 0:
        if outward != NONE:
            corner, outward = labels.chain[outward, OWNER], labels.chain[outward, TOWARD]
        else:
            size -= 1
            corner = scratch.stack[size]
        add_bend(mesh, scratch, corners.rays[corner, 0], corners.triangle[corner])
