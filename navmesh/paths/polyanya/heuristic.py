"""True lower bounds on the cost still to come.

A walk is at least as long as the straight line, and as the difference between its ends' distances from any
landmark. A link that beats this bound is a shortcut. A path that takes shortcuts saves at most what they all
save together, and must at least walk to one of them and go on from the best one's exit.
"""

import math

from navmesh.geometry.halfedges import triangle_of
from navmesh.geometry.plane import clamp, greater, lesser, norm
from navmesh.kernels import subkernel
from navmesh.kernels.vectors import lower_row, widest_gap
from navmesh.mesh.pool import LANDMARKS, Mesh
from navmesh.mesh.topology import is_base
from navmesh.paths.landmarks import LARGEST
from navmesh.paths.polyanya.memory import Search
from navmesh.paths.polyanya.visibility import Visibility, look_round
from navmesh.query.filters import Filter, connection_cost
from navmesh.query.scratch import Scratch

_ROUNDING = 2  # units that a difference of two entries may be too large by


@subkernel
def aim(mesh: Mesh, filter: Filter, scratch: Scratch, search: Search) -> None:
    """Steer for the scratch's goal by straight lines."""
    search.goal, search.use_landmarks = scratch.ends.goal, False
    _find_shortcuts(mesh, filter, search)


@subkernel
def aim_by_landmarks(
    mesh: Mesh, ground: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, search: Search
) -> None:
    """Find the goal's distance from each landmark: the shortest way comes by a wall vertex that the goal sees."""
    look_round(
        ground, filter, scratch, visibility, mesh.parent[scratch.ends.goal_triangle], search.goal, True
    )
    search.use_landmarks, steps_per_length = True, 1 / search.landmark_unit
    for column in range(LANDMARKS):
        search.goal_row[0, column] = LARGEST
    for place in range(visibility.corner_count):
        corner = visibility.corners[place]
        gap = clamp(norm(ground.xy[corner] - search.goal) * steps_per_length + 0.5, 0.0, 1.0 * LARGEST)
        lower_row(search.goal_row, 0, search.landmarks, mesh.landmark_row[corner], int(gap))
    _find_shortcuts(mesh, filter, search)


@subkernel
def landmark_bound(mesh: Mesh, search: Search, corner: int) -> float:
    """A bound on the walk from a corner to the goal."""
    if not search.use_landmarks:
        return 0.0
    if is_base(mesh, triangle_of(corner)):
        return _base_bound(mesh, search, corner)
    return _bounds_within(mesh, search, triangle_of(corner), mesh.xy[corner])[0]


@subkernel
def heuristic_from(mesh: Mesh, search: Search, triangle: int, point: complex, cost: float) -> float:
    """A bound on the cost of a whole path that has cost `cost` as far as a point."""
    rest = _bounds_within(mesh, search, triangle, point)[0]
    return allowing_shortcuts(search, cost + greater(norm(search.goal - point), rest), point, cost)


@subkernel
def allowing_shortcuts(search: Search, on_foot: float, point: complex, cost: float) -> float:
    """Lower a bound on whole paths without shortcuts to one on all paths that reach `point` at `cost`."""
    if search.shortcut_gain == 0:
        return on_foot
    low, high = search.shortcut_low, search.shortcut_high
    nearest = complex(clamp(point.real, low.real, high.real), clamp(point.imag, low.imag, high.imag))
    return clamp(cost + norm(nearest - point) + search.shortcut_rest, on_foot - search.shortcut_gain, on_foot)


@subkernel
def _find_shortcuts(mesh: Mesh, filter: Filter, search: Search) -> None:
    search.shortcut_gain, search.shortcut_rest = 0.0, math.inf
    west = south = math.inf
    east = north = -math.inf
    for index in range(len(mesh.connections)):
        connection = mesh.connections[index]
        middle, half = (connection.first + connection.last) / 2, norm(connection.last - connection.first) / 2
        toll = connection_cost(filter, connection) / filter.cheapest
        before = _bounds_within(mesh, search, connection.triangle, middle)[1] + half
        after = _bounds_within(mesh, search, connection.landing, middle + connection.offset)[0] - half
        # A link shortens the straight line to the goal by its offset at most.
        gain = greater(before - after if search.use_landmarks else 0.0, norm(connection.offset)) - toll
        if gain > 0:
            straight = norm(search.goal - middle - connection.offset) - half
            rest = toll + greater(after, greater(straight, 0.0))
            search.shortcut_gain += gain
            search.shortcut_rest = clamp(rest, 0.0, search.shortcut_rest)
            west, east = lesser(middle.real - half, west), greater(middle.real + half, east)
            south = lesser(middle.imag - half, south)
            north = greater(middle.imag + half, north)
    search.shortcut_low, search.shortcut_high = complex(west, south), complex(east, north)


@subkernel
def _bounds_within(mesh: Mesh, search: Search, triangle: int, point: complex) -> tuple[float, float]:
    """The least and the most that the landmarks' bound can be at a point in a triangle."""
    if not search.use_landmarks:
        return 0.0, 0.0
    least, most = 0.0, math.inf
    for corner in range(3 * mesh.parent[triangle], 3 * mesh.parent[triangle] + 3):
        bound, gap = _base_bound(mesh, search, corner), norm(mesh.xy[corner] - point)
        least, most = greater(bound - gap, least), lesser(bound + gap, most)
    return least, most


@subkernel
def _base_bound(mesh: Mesh, search: Search, corner: int) -> float:
    widest = widest_gap(search.landmarks, mesh.landmark_row[corner], search.goal_row, 0)
    return (widest - _ROUNDING) * search.landmark_unit
