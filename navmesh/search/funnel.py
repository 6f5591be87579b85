"""Pulling a leg taut within its corridor, and moving the corridor where that shortens it."""

import math

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import cross, norm, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.query.filter import Filter
from navmesh.query.ray import can_see, walk_round
from navmesh.query.scratch import Scratch


@subkernel
def funnel(mesh: Mesh, scratch: Scratch) -> float:
    """Find the bends of the shortest way through the corridor, and return its length."""
    start, end = scratch.corridor.start, scratch.corridor.end
    _drop_backtracks(scratch)
    # Portal `step` leads into corridor[step]. One that an end lies on limits nothing, and has no left or right.
    first, last = 1, scratch.corridor.size - 1
    while first <= last and _touches_portal(mesh, scratch, first, start):
        first += 1
    while first <= last and _touches_portal(mesh, scratch, last, end):
        last -= 1

    scratch.corridor.corner_count = 0
    _add_corner(mesh, scratch, start, 0)
    apex = left = right = start
    step = left_step = right_step = first
    while step <= last + 1:
        new_left, new_right = _portal(mesh, scratch, step) if step <= last else (end, end)
        if cross(left - apex, new_right - apex) > 0 and cross(right - apex, new_right - apex) >= 0:
            apex, step = left, left_step
        elif cross(right - apex, new_left - apex) < 0 and cross(left - apex, new_left - apex) <= 0:
            apex, step = right, right_step
        else:
            if cross(left - apex, new_left - apex) <= 0:
                left, left_step = new_left, step
            if cross(right - apex, new_right - apex) >= 0:
                right, right_step = new_right, step
            step += 1
            continue
        _add_corner(mesh, scratch, apex, step)
        left = right = apex
        step += 1
    _add_corner(mesh, scratch, end, scratch.corridor.size - 1)

    length = 0.0
    for bend in range(1, scratch.corridor.corner_count):
        length += norm(scratch.corridor.corners[bend] - scratch.corridor.corners[bend - 1])
    return length


@subkernel
def pull_taut(mesh: Mesh, filter: Filter, scratch: Scratch, cost_limit: float) -> float:
    """Run the funnel and take shortcuts over ground within the cost limit, until none is left."""
    length = math.inf
    while True:
        previous, length = length, funnel(mesh, scratch)
        if length >= previous or not _take_shortcuts(mesh, filter, scratch, cost_limit):
            return length


@subkernel
def _take_shortcuts(mesh: Mesh, filter: Filter, scratch: Scratch, cost_limit: float) -> bool:
    """Lead the corridor past each bend that can be skipped, or that is at a vertex in the open."""
    changed, untouched = False, scratch.corridor.size - 1
    # Backward, so that a change does not move the steps of the bends still to come.
    for bend in range(scratch.corridor.corner_count - 2, 0, -1):
        first, last = scratch.corridor.corner_steps[bend - 1], scratch.corridor.corner_steps[bend + 1]
        before, after = scratch.corridor.corners[bend - 1], scratch.corridor.corners[bend + 1]
        if last > untouched:
            continue
        if not can_see(
            mesh,
            filter,
            scratch,
            scratch.corridor.triangles[first],
            before,
            scratch.corridor.triangles[last],
            after,
            cost_limit,
        ):
            first, last = _pass_on_other_side(mesh, filter, scratch, bend, cost_limit)
        if first != NONE and last <= untouched and _splice(scratch, first, last):
            changed, untouched = True, first
    return changed


@subkernel
def _pass_on_other_side(
    mesh: Mesh, filter: Filter, scratch: Scratch, bend: int, cost_limit: float
) -> tuple[int, int]:
    """Make a trail round the other side of a bend's vertex. Returns the steps that it replaces, or NONE."""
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
    """Put the trail in place of the corridor's steps from `first` to `last`."""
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
    """Remove every step that the next one undoes."""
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
    for corner in range(3 * triangle, 3 * triangle + 3):
        if mesh.xy[corner] == point:
            return corner
    return NONE


@hot_subkernel
def _portal(mesh: Mesh, scratch: Scratch, step: int) -> tuple[complex, complex]:
    edge = edge_toward(mesh, scratch.corridor.triangles[step - 1], scratch.corridor.triangles[step])
    return mesh.xy[next_edge(edge)], mesh.xy[edge]


@subkernel
def _touches_portal(mesh: Mesh, scratch: Scratch, step: int, point: complex) -> bool:
    left, right = _portal(mesh, scratch, step)
    return segment_distance(left, right, point) <= 2 * mesh.touch


@subkernel
def _add_corner(mesh: Mesh, scratch: Scratch, point: complex, step: int) -> None:
    """Add a bend. The one before it goes if it lies on the straight way."""
    count, xy = scratch.corridor.corner_count, scratch.corridor.corners
    while count >= 2 and segment_distance(xy[count - 2], point, xy[count - 1]) <= mesh.touch:
        count -= 1
    xy[count], scratch.corridor.corner_steps[count] = point, step
    scratch.corridor.corner_count = count + 1
