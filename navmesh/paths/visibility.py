"""Finds what a point on the mesh can see. A cone is two directions, `left` and `right`; two zeros make it unlimited."""

import math

import numpy as np

from navmesh.geometry.halfedges import WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import Filter, across
from navmesh.query.reachability import close_dead_ends, is_dead_end, open_dead_ends, visit
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import lies_on, margin
from navmesh.support.arrays import Ints, Records

# A turn that is this many radians short of taut still counts. Lengths that tie in float64 can arrive from
# slightly different directions, and collinear corners must not depend on how a cross product rounds.
LEEWAY = 1e-4

_WINDOW = np.dtype([("left", np.complex128), ("right", np.complex128), ("entry", np.int64)])


class Visibility(Bundle):
    """One thread's memory for looking round."""

    stamp: int = scalar(int)
    holds_goal: Ints = column(np.int64)  # by triangle
    goal: complex = scalar(complex)
    sees_goal: bool = scalar(bool)

    stamp_of_look: int = scalar(int)
    windows: Records = column(_WINDOW)  # still to be looked through
    window_count: int = scalar(int)
    noted: Ints = column(np.int64)  # by vertex
    corners: Ints = column(np.int32)  # one for each wall vertex in sight
    corner_count: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        if len(self.holds_goal) < len(mesh.alive):
            self.resize(len(mesh.alive), "holds_goal")
            self.resize(3 * len(mesh.alive), "windows", "noted", "corners")


@subkernel
def gather(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, point: complex, limit: float) -> None:
    """Stacks the triangles that touch `point` and are joined to `triangle` there, over ground within the cost limit.

    For each one, the trail holds the place in the stack of the one that led to it.
    """
    scratch.visited.stamp += 1
    scratch.visited.stack_size = done = 0
    visit(scratch, triangle)
    while done < scratch.visited.stack_size:
        for edge in range(3 * scratch.visited.stack[done], 3 * scratch.visited.stack[done] + 3):
            if lies_on(mesh, edge, point) and across(mesh, filter, edge, limit) != WALL:
                scratch.trail.triangles[scratch.visited.stack_size] = done
                visit(scratch, triangle_of(mesh.twin[edge]))
        done += 1


@subkernel
def is_in_cone(mesh: Mesh, left: complex, right: complex, offset: complex) -> bool:
    """Returns whether an offset from the eye lies in a cone, or touches it."""
    return cross(left, offset) <= 2 * margin(mesh, left) and cross(right, offset) >= -2 * margin(mesh, right)


@subkernel
def mark_goal(mesh: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, limit: float) -> None:
    """Marks the triangles that touch the scratch's goal, and the dead ends that lead to them."""
    visibility.stamp += 1
    close_dead_ends(scratch)
    visibility.goal = scratch.ends.goal
    gather(mesh, filter, scratch, scratch.ends.goal_triangle, scratch.ends.goal, limit)
    for place in range(scratch.visited.stack_size):
        visibility.holds_goal[scratch.visited.stack[place]] = visibility.stamp
        open_dead_ends(mesh, scratch, scratch.visited.stack[place])


@subkernel
def look_round(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    triangle: int,
    eye: complex,
    everywhere: bool,
) -> None:
    """Lists the wall vertices in sight, whatever the mask. Unless `everywhere`, skip unmarked dead ends."""
    gather(mesh, filter, scratch, triangle, eye, math.inf)
    visibility.stamp_of_look += 1
    visibility.corner_count = visibility.window_count = 0
    visibility.sees_goal = False
    for place in range(scratch.visited.stack_size):
        triangle = scratch.visited.stack[place]
        visibility.sees_goal |= visibility.holds_goal[triangle] == visibility.stamp
        for edge in range(3 * triangle, 3 * triangle + 3):
            _note(mesh, visibility, edge)
            if mesh.twin[edge] != WALL and not lies_on(mesh, edge, eye):
                _postpone(visibility, mesh.twin[edge], mesh.xy[next_edge(edge)] - eye, mesh.xy[edge] - eye)

    while visibility.window_count:
        visibility.window_count -= 1
        window = visibility.windows[visibility.window_count]
        entry, left, right = window.entry, window.left, window.right
        while entry != WALL:
            triangle = triangle_of(entry)
            if not everywhere and is_dead_end(mesh, scratch, triangle_of(mesh.twin[entry]), triangle):
                break
            if visibility.holds_goal[triangle] == visibility.stamp and is_in_cone(
                mesh, left, right, visibility.goal - eye
            ):
                visibility.sees_goal = True
            apex = previous_edge(entry)
            ray = mesh.xy[apex] - eye
            if is_in_cone(mesh, left, right, ray):
                _note(mesh, visibility, apex)
            if cross(left, ray) >= 0:
                entry = mesh.twin[next_edge(entry)]
            elif cross(right, ray) <= 0:
                entry = mesh.twin[apex]
            else:
                if mesh.twin[apex] != WALL:
                    _postpone(visibility, mesh.twin[apex], left, ray)
                entry, left = mesh.twin[next_edge(entry)], ray


@hot_subkernel
def _postpone(visibility: Visibility, entry: int, left: complex, right: complex) -> None:
    """Stacks a window, to be looked through later."""
    window = visibility.windows[visibility.window_count]
    window.entry, window.left, window.right = entry, left, right
    visibility.window_count += 1


@hot_subkernel
def _note(mesh: Mesh, visibility: Visibility, corner: int) -> None:
    """Lists a corner that is in sight, if it is on a wall and its vertex is not listed yet."""
    if mesh.on_wall[corner] and visibility.noted[mesh.vertex[corner]] != visibility.stamp_of_look:
        visibility.noted[mesh.vertex[corner]] = visibility.stamp_of_look
        visibility.corners[visibility.corner_count] = corner
        visibility.corner_count += 1
