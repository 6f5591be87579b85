"""The funnel: pulling a leg taut within its corridor, and moving the corridor where that shortens it."""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, norm, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.query.filters import Filter
from navmesh.query.ray import can_see, walk_round
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import lies_on, margin
from navmesh.support.arrays import Floats

_WALLS_TO_FOLLOW = 12


@subkernel
def funnel(mesh: Mesh, scratch: Scratch) -> float:
    """Finds the corners of the shortest way through the corridor, and returns its length."""
    corridor = scratch.corridor
    _drop_backtracks(scratch)
    # Portal `step` leads into triangles[step]. One that an end lies on limits nothing, and has no left or right.
    first, last = 1, corridor.size - 1
    while first <= last and lies_on(mesh, _portal(mesh, scratch, first), corridor.start):
        first += 1
    while first <= last and lies_on(mesh, mesh.twin[_portal(mesh, scratch, last)], corridor.end):
        last -= 1

    apex = corridor.start
    first_corner(scratch, apex, 0)
    while True:
        step, is_left = _next_turn(mesh, scratch, apex, first, last)
        if step == NONE:
            break
        edge = _portal(mesh, scratch, step)
        apex, first = mesh.xy[next_edge(edge) if is_left else edge], step + 1
        next_corner(mesh, scratch, apex, step)
    next_corner(mesh, scratch, corridor.end, corridor.size - 1)
    return corridor_length(scratch)


@hot_subkernel
def _next_turn(mesh: Mesh, scratch: Scratch, apex: complex, first: int, last: int) -> tuple[int, bool]:
    """Narrows the funnel until it closes, and returns the portal to turn at and whether at its left end.

    The portal is NONE if the corridor's end is in sight.
    """
    left = right = 0j
    left_step = right_step = first
    for step in range(first, last + 2):
        new_left = new_right = scratch.corridor.end - apex
        if step <= last:
            edge = _portal(mesh, scratch, step)
            new_left, new_right = mesh.xy[next_edge(edge)] - apex, mesh.xy[edge] - apex
        turn, narrows_left, narrows_right = narrow(left, right, new_left, new_right)
        if turn != 0:
            return left_step if turn > 0 else right_step, turn > 0
        left, left_step = (new_left, step) if narrows_left else (left, left_step)
        right, right_step = (new_right, step) if narrows_right else (right, right_step)
    return NONE, False


@hot_subkernel
def narrow(left: complex, right: complex, new_left: complex, new_right: complex) -> tuple[int, bool, bool]:
    """Takes a funnel through one more portal. All four are measured from its apex.

    Returns 1 if it closes and the path turns at `left`, -1 if at `right`, or else 0; and whether each side narrows.
    """
    narrows_left, narrows_right = cross(left, new_left) <= 0, cross(right, new_right) >= 0
    turns_left = (cross(left, new_right) > 0) & narrows_right
    turns_right = (cross(right, new_left) < 0) & narrows_left
    return 1 if turns_left else -int(turns_right), narrows_left, narrows_right


@subkernel
def pull_taut(mesh: Mesh, filter: Filter, scratch: Scratch, cost_limit: float) -> float:
    """Runs the funnel and takes shortcuts over ground within the cost limit, until none is left. Returns the length."""
    length = math.inf
    while True:
        previous, length = length, funnel(mesh, scratch)
        if length >= previous or not _take_shortcuts(mesh, filter, scratch, cost_limit):
            return length


@subkernel
def _take_shortcuts(mesh: Mesh, filter: Filter, scratch: Scratch, cost_limit: float) -> bool:
    """Leads the corridor past each corner that can be skipped, or that is at a vertex in the open."""
    corridor = scratch.corridor
    changed, untouched, triangles = False, corridor.size - 1, corridor.triangles
    # Backward, so that a change does not move the steps of the corners still to come.
    for bend in range(corridor.corner_count - 2, 0, -1):
        first, last = corridor.corner_steps[bend - 1], corridor.corner_steps[bend + 1]
        before, after = corridor.corners[bend - 1], corridor.corners[bend + 1]
        corner = corner_at(mesh, triangles[corridor.corner_steps[bend]], corridor.corners[bend])
        if last > untouched or (corner != NONE and _is_walled_off(mesh, corner, before, after)):
            continue
        if not can_see(mesh, filter, scratch, triangles[first], before, triangles[last], after, cost_limit):
            first, last = _pass_on_other_side(mesh, filter, scratch, bend, cost_limit)
        if first != NONE and last <= untouched and _splice(scratch, first, last):
            changed, untouched = True, first
    return changed


@hot_subkernel
def _is_walled_off(mesh: Mesh, corner: int, before: complex, after: complex) -> bool:
    """Returns whether the wall that a path turns round reaches across its shortcut.

    That is quicker to see than by a ray.
    """
    wall, chord = mesh.vertex[corner], after - before
    chord = chord if cross(chord, mesh.xy[corner] - before) > 0 else -chord
    for _ in range(_WALLS_TO_FOLLOW):
        if mesh.twin[wall] != WALL:
            break
        if cross(chord, mesh.xy[next_edge(wall)] - before) < -margin(mesh, chord):
            return True
        wall = mesh.vertex[next_edge(wall)]
    return False


@subkernel
def _pass_on_other_side(
    mesh: Mesh, filter: Filter, scratch: Scratch, bend: int, cost_limit: float
) -> tuple[int, int]:
    """Makes a trail round the other side of a bend's vertex. Returns the steps that it replaces, or NONE."""
    point, corridor = scratch.corridor.corners[bend], scratch.corridor.triangles
    first = last = scratch.corridor.corner_steps[bend]
    corner = corner_at(mesh, corridor[first], point)
    if corner == NONE or mesh.on_wall[corner]:
        return NONE, NONE
    while first > 0 and corner_at(mesh, corridor[first - 1], point) != NONE:
        first -= 1
    while last + 1 < scratch.corridor.size and corner_at(mesh, corridor[last + 1], point) != NONE:
        last += 1
    corner = corner_at(mesh, corridor[first], point)
    was_clockwise = first < last and edge_toward(mesh, corridor[first], corridor[first + 1]) == corner
    scratch.trail.triangles[0], scratch.trail.size = corridor[first], 1
    if walk_round(mesh, filter, scratch, corner, corridor[last], not was_clockwise, cost_limit):
        return first, last
    return NONE, NONE


@subkernel
def _splice(scratch: Scratch, first: int, last: int) -> bool:
    """Puts the trail in place of the corridor's steps from `first` to `last`."""
    size = scratch.trail.size
    if first + size + scratch.corridor.size - last > len(scratch.corridor.triangles):
        return False
    for step in range(last + 1, scratch.corridor.size):
        scratch.trail.triangles[size] = scratch.corridor.triangles[step]
        size += 1
    for step in range(size):
        scratch.corridor.triangles[first + step] = scratch.trail.triangles[step]
    scratch.corridor.size = first + size
    return True


@subkernel
def _drop_backtracks(scratch: Scratch) -> None:
    """Removes every step that the next one undoes."""
    size = 0
    for step in range(scratch.corridor.size):
        if size >= 2 and scratch.corridor.triangles[size - 2] == scratch.corridor.triangles[step]:
            size -= 1
        else:
            scratch.corridor.triangles[size] = scratch.corridor.triangles[step]
            size += 1
    scratch.corridor.size = size


@subkernel
def corner_at(mesh: Mesh, triangle: int, point: complex) -> int:
    """Returns the triangle's corner that is exactly at `point`, or NONE."""
    found = NONE
    for corner in range(3 * triangle, 3 * triangle + 3):
        found = corner if mesh.xy[corner] == point else found
    return found


@hot_subkernel
def _portal(mesh: Mesh, scratch: Scratch, step: int) -> int:
    """Returns the half-edge by which the corridor leaves for its triangle at `step`. It runs from right to left."""
    edge, ahead = 3 * scratch.corridor.triangles[step - 1], scratch.corridor.triangles[step]
    return (
        edge + (triangle_of(mesh.twin[edge + 1]) == ahead) + 2 * (triangle_of(mesh.twin[edge + 2]) == ahead)
    )


@subkernel
def first_corner(scratch: Scratch, point: complex, step: int) -> None:
    """Begins the corridor's list of corners with a point at one of its steps."""
    scratch.corridor.corners[0], scratch.corridor.corner_steps[0] = point, step
    scratch.corridor.corner_count = 1


@subkernel
def next_corner(mesh: Mesh, scratch: Scratch, point: complex, step: int) -> None:
    """Adds a corner, in place of those before it that the path only grazes."""
    corridor = scratch.corridor
    count = corners_kept(mesh, corridor.corners, corridor.corner_count, point)
    corridor.corners[count], corridor.corner_steps[count], corridor.corner_count = point, step, count + 1


@hot_subkernel
def corners_kept(mesh: Mesh, corners: Floats, count: int, following: complex) -> int:
    """Returns how many of `count` corners are left, less the last ones that are in line with `following`."""
    while count >= 2:
        before, last = corners[count - 2], corners[count - 1]
        is_aside = abs(cross(following - before, last - before)) > margin(mesh, following - before)
        if is_aside or not segment_distance(before, following, last) <= mesh.touch:
            break
        count -= 1
    return count


@subkernel
def corridor_length(scratch: Scratch) -> float:
    """Returns the length, seen from above, of the line through the corridor's corners."""
    length, corners = 0.0, scratch.corridor.corners
    for corner in range(1, scratch.corridor.corner_count):
        length += norm(corners[corner] - corners[corner - 1])
    return length
