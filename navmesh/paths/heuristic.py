"""True lower bounds on the cost of a path, in lengths on the cheapest ground. They prove a path good, or find one.

One bound is the straight line to the goal. A link that costs less than the straight line between its ends is a
shortcut, and a path that takes shortcuts must at least walk to one, pay for it, and walk on from the exit nearest to
the goal. The other bound comes from the landmarks, if any have been measured.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, greater, lerp, lesser, norm
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.kernels.vectors import lower_row, raise_row, widest_lead
from navmesh.mesh.mesh import Mesh
from navmesh.paths.landmarks import LANDMARKS, LARGEST, Landmarks, locate
from navmesh.paths.moved_links import saving_by_move
from navmesh.query.filters import Filter, connection_cost
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Ints, Records

_SHORTCUT = np.dtype([("entry", np.complex128), ("exit", np.complex128), ("toll", np.float64)])
_NEW_LINK = np.dtype(
    [
        ("toll", np.float64),  # from middle to middle, less what its width may spare
        ("saving", np.float64),  # on the landmarks' bound
        ("through", np.float64),  # their bound on a path by it, for the query at hand
    ]
)
_WINDOW = np.dtype([("left", np.complex128), ("right", np.complex128), ("entry", np.int64)])
_MOST_WINDOWS = 48  # that the goal looks through for vertices
# Rows of `Heuristic.rows`. Each pair holds the least and the most that a place can be from each landmark.
_GOAL, _START = 0, 2


class LinkSurvey(Bundle):
    """How far a mesh's links undercut the bounds, for one filter and one table of landmarks."""

    shortcuts: Records = column(_SHORTCUT)  # a wide one goes from middle to middle
    count: int = scalar(int)
    reach: float = scalar(float)  # half the width of the widest
    least_rate: float = scalar(float)  # of their tolls, for each unit that they advance

    new: Records = column(_NEW_LINK)  # those that the landmarks do not know
    rows: Ints = column(np.int16, LANDMARKS)  # for each, a pair for its entry and one for its exit
    new_count: int = scalar(int)
    saving: float = scalar(float)  # by them all


class Heuristic(Bundle):
    landmarks: Landmarks = part(Landmarks)
    links: LinkSurvey = part(LinkSurvey)
    work: float = scalar(float)  # that searches have done, in steps from one triangle to the next

    goal: complex = scalar(complex)
    shortcut_floor: float = scalar(float)  # no path that takes a shortcut costs less
    exit_gap: float = scalar(float)  # from the goal to the nearest shortcut's exit
    saving: float = scalar(float)  # on the landmarks' bound, by the new links that the path could take
    uses_landmarks: bool = scalar(bool)  # the goal has been placed among them
    rows: Ints = column(np.int16, LANDMARKS)
    windows: Records = column(_WINDOW)

    def follow(self, mesh: Mesh, filter: Filter, landmarks: Landmarks, links: LinkSurvey | None) -> None:
        """Get ready for queries. `links` is an earlier survey that still holds, if there is one."""
        self.at_least(_START + 2, "rows")
        self.at_least(_MOST_WINDOWS + 4, "windows")
        self.landmarks, self.links = landmarks, links or LinkSurvey()
        if links is None:
            self.links.renew(len(mesh.connections), "shortcuts", "new")
            self.links.renew(4 * len(mesh.connections) if len(landmarks.distances) else 0, "rows")
            _survey_links(mesh, filter, self)


@subkernel
def aim(heuristic: Heuristic, scratch: Scratch) -> None:
    """Steer for the scratch's goal, by straight lines for now."""
    links, start, goal = heuristic.links, scratch.ends.start, scratch.ends.goal
    to_enter = exit_square = math.inf
    for index in range(links.count):
        shortcut = links.shortcuts[index]
        to_enter = lesser(norm(shortcut.entry - start) + shortcut.toll, to_enter)
        exit_square = lesser(dot(shortcut.exit - goal, shortcut.exit - goal), exit_square)
    heuristic.exit_gap = greater(math.sqrt(exit_square) - links.reach, 0.0)
    heuristic.shortcut_floor = to_enter - links.reach + heuristic.exit_gap
    heuristic.goal, heuristic.uses_landmarks, heuristic.saving = goal, False, links.saving


@subkernel
def aim_by_landmarks(mesh: Mesh, heuristic: Heuristic, goal_triangle: int) -> None:
    """Place the goal among the landmarks, if there are any, by the corners of its triangle."""
    if len(heuristic.landmarks.distances):
        place(mesh, heuristic.landmarks, heuristic.rows, _GOAL, goal_triangle, heuristic.goal)
        _allow_for_tolerance(heuristic.landmarks, heuristic.rows, _GOAL)
        heuristic.uses_landmarks = True


@subkernel
def look_round_goal(mesh: Mesh, heuristic: Heuristic, goal_triangle: int) -> None:
    """Place the goal among the landmarks more closely, by the vertices that it sees over ground no dearer."""
    landmarks, goal, windows = heuristic.landmarks, heuristic.goal, heuristic.windows
    ground, triangle = (
        landmarks.ground,
        place(mesh, heuristic.landmarks, heuristic.rows, _GOAL, goal_triangle, goal),
    )
    done, count, rate = 0, 0, landmarks.rate[mesh.area[goal_triangle]]
    for edge in range(3 * triangle, 3 * triangle + 3 * (triangle != NONE)):
        left, right = ground.xy[next_edge(edge)] - goal, ground.xy[edge] - goal
        count = _look_through(landmarks, windows, count, edge, left, right, rate)
    while done < count < _MOST_WINDOWS:
        left, right, entry = windows[done].left, windows[done].right, windows[done].entry
        apex, done = previous_edge(entry), done + 1
        ray = ground.xy[apex] - goal
        if cross(left, ray) <= 0 <= cross(right, ray):
            _narrow(landmarks, heuristic.rows, _GOAL, apex, rate * norm(ray))
        count = _look_through(
            landmarks, windows, count, apex, left, ray if cross(right, ray) > 0 else right, rate
        )
        left = ray if cross(left, ray) < 0 else left
        count = _look_through(landmarks, windows, count, next_edge(entry), left, right, rate)
    _allow_for_tolerance(heuristic.landmarks, heuristic.rows, _GOAL)
    heuristic.uses_landmarks = True


@subkernel
def rule_out_links(mesh: Mesh, heuristic: Heuristic, scratch: Scratch, cutoff: float) -> None:
    """Make the bounds true only of paths that cost less than `cutoff`, which cannot reach most of the new links.

    Each link that is ruled out leaves less to be saved, which rules out more.
    """
    links, landmarks, rows = heuristic.links, heuristic.landmarks, heuristic.rows
    heuristic.saving = links.saving
    if links.new_count == 0 or not heuristic.uses_landmarks:
        return
    place(mesh, landmarks, rows, _START, scratch.ends.start_triangle, scratch.ends.start)
    _allow_for_tolerance(landmarks, rows, _START)
    for index in range(links.new_count):
        steps = _steps_between(rows, _START, links.rows, 4 * index)
        steps += _steps_between(rows, _GOAL, links.rows, 4 * index + 2)
        links.new[index].through = steps * landmarks.unit + links.new[index].toll
    while True:
        saving = 0.0
        for index in range(links.new_count):
            new = links.new[index]
            saving += new.saving if new.through - (heuristic.saving - new.saving) < cutoff else 0.0
        if saving >= heuristic.saving:
            return
        heuristic.saving = saving


@hot_subkernel
def _steps_between(rows: Ints, row: int, others: Ints, other: int) -> int:
    """The landmarks' bound between two places, each given by a pair of rows."""
    return max(widest_lead(rows, row, others, other + 1), widest_lead(others, other, rows, row + 1))


@subkernel
def bound_from(mesh: Mesh, heuristic: Heuristic, triangle: int, point: complex, cost: float) -> float:
    """A bound on the cost of a whole path that has cost `cost` as far as a point."""
    straight = allowing_shortcuts(heuristic, cost + norm(heuristic.goal - point), cost)
    return greater(cost + _bound_within(mesh, heuristic, triangle, point), straight)


@hot_subkernel
def allowing_shortcuts(heuristic: Heuristic, on_foot: float, paid: float) -> float:
    """Lower a bound on whole paths that go on without shortcuts to one on all. They have cost at least `paid`."""
    if heuristic.shortcut_floor >= on_foot:
        return on_foot
    rest = greater(heuristic.links.least_rate * (on_foot - paid), heuristic.exit_gap)
    return clamp(paid + rest, heuristic.shortcut_floor, on_foot)


@hot_subkernel
def bound_at_corner(mesh: Mesh, heuristic: Heuristic, corner: int) -> float:
    """The landmarks' bound on the cost from a corner to the goal."""
    if not heuristic.uses_landmarks:
        return 0.0
    triangle = triangle_of(corner)
    if mesh.parent[triangle] == triangle and heuristic.landmarks.is_base:
        return _bound_at_vertex(heuristic, corner)
    return _bound_within(mesh, heuristic, triangle, mesh.xy[corner])


@subkernel
def _bound_within(mesh: Mesh, heuristic: Heuristic, triangle: int, point: complex) -> float:
    """The landmarks' bound on the cost from a point to the goal."""
    if not heuristic.uses_landmarks:
        return 0.0
    ground, found = heuristic.landmarks.ground, locate(mesh, heuristic.landmarks, triangle, point)
    bound, rate = 0.0, heuristic.landmarks.rate[ground.area[max(found, 0)]]
    for corner in range(3 * found, 3 * found + 3 * (found != NONE)):
        if ground.xy[corner] == point:
            return _bound_at_vertex(heuristic, corner)
    for corner in range(3 * found, 3 * found + 3 * (found != NONE)):
        bound = greater(_bound_at_vertex(heuristic, corner) - rate * norm(ground.xy[corner] - point), bound)
    return bound


@hot_subkernel
def _bound_at_vertex(heuristic: Heuristic, corner: int) -> float:
    """`corner` is one of the landmarks' ground."""
    landmarks, rows = heuristic.landmarks, heuristic.rows
    table, row = landmarks.distances, landmarks.ground.vertex[corner]
    steps = max(widest_lead(rows, _GOAL, table, row), widest_lead(table, row, rows, _GOAL + 1))
    return steps * landmarks.unit - heuristic.saving


@hot_subkernel
def bound_for_rows(heuristic: Heuristic, rows: Ints, row: int) -> float:
    """The landmarks' bound on the cost to the goal, from a point for which `place` has filled a pair of rows."""
    if not heuristic.uses_landmarks:
        return 0.0
    return _steps_between(heuristic.rows, _GOAL, rows, row) * heuristic.landmarks.unit - heuristic.saving


@subkernel
def place(mesh: Mesh, landmarks: Landmarks, rows: Ints, row: int, triangle: int, point: complex) -> int:
    """Fill a pair of rows for a point, and return the triangle of the landmarks' ground that holds it, or NONE."""
    found = locate(mesh, landmarks, triangle, point)
    for lane in range(LANDMARKS):
        rows[row, lane], rows[row + 1, lane] = 0, LARGEST
    for corner in range(3 * found, 3 * found + 3 * (found != NONE)):
        rate = landmarks.rate[landmarks.ground.area[found]]
        _narrow(landmarks, rows, row, corner, rate * norm(landmarks.ground.xy[corner] - point))
    return found


@hot_subkernel
def _narrow(landmarks: Landmarks, rows: Ints, row: int, corner: int, cost: float) -> None:
    """Narrow a pair of rows by a corner of the landmarks' ground, from which their place costs at most `cost`."""
    if cost < (LARGEST - 2) * landmarks.unit:
        # The table is rounded.
        steps, vertex = int(cost / landmarks.unit) + 2, landmarks.ground.vertex[corner]
        raise_row(rows, row, landmarks.distances, vertex, steps)
        lower_row(rows, row + 1, landmarks.distances, vertex, steps)


@subkernel
def _allow_for_tolerance(landmarks: Landmarks, rows: Ints, row: int) -> None:
    share = 1 - landmarks.tolerance
    for lane in range(LANDMARKS if share < 1 else 0):
        rows[row, lane] = int(rows[row, lane] * share)
        rows[row + 1, lane] = int(rows[row + 1, lane] / share) + 1


@hot_subkernel
def _look_through(
    landmarks: Landmarks, windows: Records, count: int, edge: int, left: complex, right: complex, rate: float
) -> int:
    """List the window beyond an edge, if it is open. Returns how many are listed."""
    entry = landmarks.ground.twin[edge]
    if (
        entry == WALL
        or cross(right, left) <= 0
        or landmarks.rate[landmarks.ground.area[triangle_of(entry)]] > rate
    ):
        return count
    windows[count].left, windows[count].right, windows[count].entry = left, right, entry
    return count + 1


@kernel
def _survey_links(mesh: Mesh, filter: Filter, heuristic: Heuristic) -> None:
    links, landmarks = heuristic.links, heuristic.landmarks
    links.least_rate = 1.0
    for index in range(len(mesh.connections)):
        connection = mesh.connections[index]
        toll = connection_cost(filter, connection) / filter.cheapest
        middle, half = (
            lerp(connection.first, connection.last, 0.5),
            norm(connection.last - connection.first) / 2,
        )
        if toll < norm(connection.offset) - mesh.touch:
            shortcut = links.shortcuts[links.count]
            shortcut.entry, shortcut.exit, shortcut.toll = middle, middle + connection.offset, toll
            links.count, links.reach = links.count + 1, greater(half, links.reach)
            links.least_rate = lesser(toll / norm(connection.offset), links.least_rate)
        if len(landmarks.distances) and toll < math.inf:
            saving = saving_by_move(mesh, landmarks, connection, toll)
            if saving > 0:
                _list_new_link(mesh, heuristic, connection, toll, saving)


@subkernel
def _list_new_link(mesh: Mesh, heuristic: Heuristic, connection: Records, toll: float, saving: float) -> None:
    """Note a connection that the landmarks do not know, if it may undercut them. It saves at most `saving`."""
    links, landmarks = heuristic.links, heuristic.landmarks
    middle, row = lerp(connection.first, connection.last, 0.5), 4 * links.new_count
    place(mesh, landmarks, links.rows, row, connection.triangle, middle)
    place(mesh, landmarks, links.rows, row + 2, connection.landing, middle + connection.offset)
    _allow_for_tolerance(landmarks, links.rows, row)
    _allow_for_tolerance(landmarks, links.rows, row + 2)
    steps = max(
        widest_lead(links.rows, row + 1, links.rows, row + 2),
        widest_lead(links.rows, row + 3, links.rows, row),
    )
    rates = landmarks.rate[mesh.area[connection.triangle]] + landmarks.rate[mesh.area[connection.landing]]
    if rates < math.inf:
        new = links.new[links.new_count]
        new.toll = toll - rates * norm(connection.last - middle)
        new.saving = lesser(steps * landmarks.unit - new.toll, saving)
        if new.saving > 0:
            links.new_count, links.saving = links.new_count + 1, links.saving + new.saving
