"""True lower bounds on the cost of a path, in lengths on the cheapest ground. They prove a path good, or find one.

One bound is the straight line to the goal. A link that costs less than the straight line between its ends is a
shortcut, and a path that takes shortcuts must at least walk to one, pay for it, and walk on from the exit nearest to
the goal. The other bound comes from the landmarks, if any have been measured.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, greater, lerp, lesser, nearest_on_segment, norm
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.kernels.vectors import lower_row, raise_row, widest_lead
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains
from navmesh.paths.landmarks.table import LANDMARKS, LARGEST, Landmarks, locate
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

_LONGEST_WALK = 64  # triangles
_NEAR_ROWS = 3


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
    """What is needed to bound the cost to one goal."""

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
        """Gets ready for queries with this filter and these landmarks.

        `links` is an earlier survey that still holds, or None.
        """
        self.at_least(_START + 2, "rows")
        self.at_least(_MOST_WINDOWS + 4, "windows")
        self.landmarks, self.links = landmarks, links or LinkSurvey()
        if links is None:
            self.links.renew(len(mesh.connections), "shortcuts", "new")
            self.links.renew(4 * len(mesh.connections) if len(landmarks.distances) else 0, "rows")
            _survey_links(mesh, filter, self)


@subkernel
def aim(heuristic: Heuristic, scratch: Scratch) -> None:
    """Sets the heuristic's goal to the scratch's.

    It uses straight lines alone until the goal is placed among the landmarks.
    """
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
    """Bounds the goal's distance from each landmark, if there are any, by the corners of the goal's triangle."""
    if len(heuristic.landmarks.distances):
        place(mesh, heuristic.landmarks, heuristic.rows, _GOAL, goal_triangle, heuristic.goal)
        _allow_for_tolerance(heuristic.landmarks, heuristic.rows, _GOAL)
        heuristic.uses_landmarks = True


@subkernel
def look_round_goal(mesh: Mesh, heuristic: Heuristic, goal_triangle: int) -> None:
    """Tightens the bounds on the goal's distance from each landmark, by the vertices that the goal sees.

    It looks only over ground that is no dearer than its own.
    """
    landmarks, goal, windows = heuristic.landmarks, heuristic.goal, heuristic.windows
    uncarved, triangle = (
        landmarks.uncarved,
        place(mesh, heuristic.landmarks, heuristic.rows, _GOAL, goal_triangle, goal),
    )
    done, count, rate = 0, 0, landmarks.rate[mesh.area[goal_triangle]]
    for edge in range(3 * triangle, 3 * triangle + 3 * (triangle != NONE)):
        left, right = uncarved.xy[next_edge(edge)] - goal, uncarved.xy[edge] - goal
        count = _look_through(landmarks, windows, count, edge, left, right, rate)
    while done < count < _MOST_WINDOWS:
        left, right, entry = windows[done].left, windows[done].right, windows[done].entry
        apex, done = previous_edge(entry), done + 1
        ray = uncarved.xy[apex] - goal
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
    """Tightens the bounds by ruling out the new links that no path cheaper than `cutoff` can take.

    The bounds are then true only of such paths. Each link that is ruled out leaves less to be saved, which rules out
    more.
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
    """Returns the landmarks' bound between two places, each given by a pair of rows."""
    return max(widest_lead(rows, row, others, other + 1), widest_lead(others, other, rows, row + 1))


@subkernel
def bound_from(mesh: Mesh, heuristic: Heuristic, triangle: int, point: complex, cost: float) -> float:
    """Returns a lower bound on the cost of a whole path that has cost `cost` as far as a point."""
    straight = allowing_shortcuts(heuristic, cost + norm(heuristic.goal - point), cost)
    return greater(cost + _bound_within(mesh, heuristic, triangle, point), straight)


@hot_subkernel
def allowing_shortcuts(heuristic: Heuristic, on_foot: float, paid: float) -> float:
    """Lowers `on_foot`, a bound on the paths that take no shortcut from here, to a bound on all paths.

    The paths have cost at least `paid` so far.
    """
    if heuristic.shortcut_floor >= on_foot:
        return on_foot
    rest = greater(heuristic.links.least_rate * (on_foot - paid), heuristic.exit_gap)
    return clamp(paid + rest, heuristic.shortcut_floor, on_foot)


@hot_subkernel
def bound_at_corner(mesh: Mesh, heuristic: Heuristic, corner: int) -> float:
    """Returns the landmarks' bound on the cost from a corner to the goal."""
    if not heuristic.uses_landmarks:
        return 0.0
    triangle = triangle_of(corner)
    if mesh.parent[triangle] == triangle and heuristic.landmarks.is_base:
        return _bound_at_vertex(heuristic, corner)
    return _bound_within(mesh, heuristic, triangle, mesh.xy[corner])


@subkernel
def _bound_within(mesh: Mesh, heuristic: Heuristic, triangle: int, point: complex) -> float:
    """Returns the landmarks' bound on the cost from a point to the goal."""
    if not heuristic.uses_landmarks:
        return 0.0
    uncarved, found = heuristic.landmarks.uncarved, locate(mesh, heuristic.landmarks, triangle, point)
    bound, rate = 0.0, heuristic.landmarks.rate[uncarved.area[max(found, 0)]]
    for corner in range(3 * found, 3 * found + 3 * (found != NONE)):
        if uncarved.xy[corner] == point:
            return _bound_at_vertex(heuristic, corner)
    for corner in range(3 * found, 3 * found + 3 * (found != NONE)):
        bound = greater(_bound_at_vertex(heuristic, corner) - rate * norm(uncarved.xy[corner] - point), bound)
    return bound


@hot_subkernel
def _bound_at_vertex(heuristic: Heuristic, corner: int) -> float:
    """Returns the landmarks' bound on the cost to the goal from a corner of the mesh that they were measured on."""
    landmarks, rows = heuristic.landmarks, heuristic.rows
    table, row = landmarks.distances, landmarks.uncarved.vertex[corner]
    steps = max(widest_lead(rows, _GOAL, table, row), widest_lead(table, row, rows, _GOAL + 1))
    return steps * landmarks.unit - heuristic.saving


@hot_subkernel
def bound_for_rows(heuristic: Heuristic, rows: Ints, row: int) -> float:
    """Returns the landmarks' bound on the cost to the goal, from a point whose pair of rows `place` has filled."""
    if not heuristic.uses_landmarks:
        return 0.0
    return _steps_between(heuristic.rows, _GOAL, rows, row) * heuristic.landmarks.unit - heuristic.saving


@subkernel
def place(mesh: Mesh, landmarks: Landmarks, rows: Ints, row: int, triangle: int, point: complex) -> int:
    """Writes the least and the most that a point can be from each landmark to a pair of rows.

    Returns the triangle of the landmarks' mesh that holds the point, or NONE.
    """
    found = locate(mesh, landmarks, triangle, point)
    for lane in range(LANDMARKS):
        rows[row, lane], rows[row + 1, lane] = 0, LARGEST
    for corner in range(3 * found, 3 * found + 3 * (found != NONE)):
        rate = landmarks.rate[landmarks.uncarved.area[found]]
        _narrow(landmarks, rows, row, corner, rate * norm(landmarks.uncarved.xy[corner] - point))
    return found


@hot_subkernel
def _narrow(landmarks: Landmarks, rows: Ints, row: int, corner: int, cost: float) -> None:
    """Tightens a pair of rows by a corner of the landmarks' mesh, which their place can reach for at most `cost`."""
    if cost < (LARGEST - 2) * landmarks.unit:
        # The table is rounded.
        steps, vertex = int(cost / landmarks.unit) + 2, landmarks.uncarved.vertex[corner]
        raise_row(rows, row, landmarks.distances, vertex, steps)
        lower_row(rows, row + 1, landmarks.distances, vertex, steps)


@subkernel
def _allow_for_tolerance(landmarks: Landmarks, rows: Ints, row: int) -> None:
    """Loosens a pair of rows by the share that the landmarks' table may be out."""
    share = 1 - landmarks.tolerance
    for lane in range(LANDMARKS if share < 1 else 0):
        rows[row, lane] = int(rows[row, lane] * share)
        rows[row + 1, lane] = int(rows[row + 1, lane] / share) + 1


@hot_subkernel
def _look_through(
    landmarks: Landmarks, windows: Records, count: int, edge: int, left: complex, right: complex, rate: float
) -> int:
    """Lists the window beyond an edge, if it is open. Returns how many are listed."""
    entry = landmarks.uncarved.twin[edge]
    if (
        entry == WALL
        or cross(right, left) <= 0
        or landmarks.rate[landmarks.uncarved.area[triangle_of(entry)]] > rate
    ):
        return count
    windows[count].left, windows[count].right, windows[count].entry = left, right, entry
    return count + 1


@kernel
def _survey_links(mesh: Mesh, filter: Filter, heuristic: Heuristic) -> None:
    """Lists the links that are shortcuts, and those that the landmarks do not know."""
    links, landmarks = heuristic.links, heuristic.landmarks
    links.least_rate, first = 1.0, 0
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
            first = _first_known(landmarks.links, connection.link, first)
            saving = _saving_by_move(mesh, landmarks, first, connection, toll)
            if saving > 0:
                _list_new_link(mesh, heuristic, connection, toll, saving)


@subkernel
def _list_new_link(mesh: Mesh, heuristic: Heuristic, connection: Records, toll: float, saving: float) -> None:
    """Notes a connection that the landmarks do not know, if it may undercut them. It saves at most `saving`."""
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


@hot_subkernel
def _first_known(known: Records, link: int, hint: int) -> int:
    """Returns the first of the sorted rows whose link is at least `link`. It is most often just after `hint`."""
    low, high = 0, len(known)
    if hint < high and (hint == 0 or known[hint - 1].link < link):
        low = hint + 0
        if hint + _NEAR_ROWS < high and known[hint + _NEAR_ROWS].link >= link:
            high = hint + _NEAR_ROWS
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if known[middle].link < link else (low, middle)
    return low


@hot_subkernel
def _saving_by_move(mesh: Mesh, landmarks: Landmarks, row: int, connection: Records, toll: float) -> float:
    """Returns the most that a connection saves on a way by its link as the landmarks know that, or else inf.

    They know it from `row` on. An obstacle moves the ends of the links that it covers a little way. The old link and a
    walk from each old end to the new one still join the same places, so the new link saves no more than the difference.
    """
    known, least = landmarks.links, math.inf
    while row < len(known) and known[row].link == connection.link and least > 0:
        old, row = known[row], row + 1
        first = nearest_on_segment(old.first, old.last, connection.first)
        last = nearest_on_segment(old.first, old.last, connection.last)
        is_same = (
            norm(first - connection.first)
            + norm(last - connection.last)
            + norm(old.offset - connection.offset)
            <= mesh.touch
            and old.triangle == mesh.source[mesh.parent[connection.triangle]]
            and old.landing == mesh.source[mesh.parent[connection.landing]]
        )
        if is_same:
            least = lesser(old.length - toll, least)
        elif connection.first == connection.last:
            landing = connection.first + connection.offset
            walks = _walk_cost(mesh, landmarks, connection.triangle, connection.first, old.triangle, first)
            walks += _walk_cost(mesh, landmarks, connection.landing, landing, old.landing, first + old.offset)
            least = lesser(old.length + walks - toll, least)
    return greater(least, 0.0)


@subkernel
def _walk_cost(
    mesh: Mesh, landmarks: Landmarks, triangle: int, start: complex, source: int, end: complex
) -> float:
    """Returns an upper bound on the cost of a straight walk on the landmarks' mesh, or inf if it is blocked or long.

    It starts in a live triangle, and must end in the source triangle `source`.
    """
    uncarved, here, rate = landmarks.uncarved, locate(mesh, landmarks, triangle, start), 0.0
    for _ in range(_LONGEST_WALK if here != NONE else 0):
        rate = greater(landmarks.rate[uncarved.area[here]], rate)
        owner = landmarks.sources[here] if len(landmarks.sources) else mesh.source[here]
        if owner == source and contains(uncarved, here, end):
            return rate * norm(end - start) if rate < math.inf else rate
        leaving = NONE
        for edge in range(3 * here, 3 * here + 3):
            a, b = uncarved.xy[edge], uncarved.xy[next_edge(edge)]
            if (
                cross(end - start, a - start) <= 0 < cross(end - start, b - start)
                and cross(b - a, end - a) < 0
            ):
                leaving = edge
        if leaving == NONE or uncarved.twin[leaving] == WALL:
            break
        here = triangle_of(uncarved.twin[leaving])
    return math.inf


@hot_subkernel
def tie_breaker(mesh: Mesh, point: complex) -> float:
    """Returns a tiny cost, from 0 to `touch`, for passing a point. It looks random, and depends on the place alone.

    With it no two ways cost quite the same, so a search finds the same one whatever steers it.
    """
    turns = (0.7548776662 * point.real + 0.5698402910 * point.imag) / (4096 * mesh.touch)
    share = turns - math.floor(turns)
    return mesh.touch * share * share
