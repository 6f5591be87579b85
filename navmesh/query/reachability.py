"""Which ground can be reached from a triangle, and which a search need not enter.

A dead end is ground that joins the rest by one edge. A search enters only those that hold its goal or a link.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.scratch import Scratch


@subkernel
def mark_islands(mesh: Mesh, filter: Filter, scratch: Scratch, start: int) -> None:
    """Marks the islands that links lead to from `start`. Ground that the mask forbids is not considered."""
    scratch.visited.stamp += 1
    scratch.visited.islands[mesh.island[start]] = scratch.visited.stamp
    growing = True
    while growing:
        growing = False
        for index in range(len(mesh.connections)):
            connection = mesh.connections[index]
            if (
                scratch.visited.islands[mesh.island[connection.triangle]] == scratch.visited.stamp
                and scratch.visited.islands[mesh.island[connection.landing]] != scratch.visited.stamp
                and connection_cost(filter, connection) < math.inf
            ):
                scratch.visited.islands[mesh.island[connection.landing]] = scratch.visited.stamp
                growing = True


@subkernel
def mark_triangles(mesh: Mesh, filter: Filter, scratch: Scratch, start: int, stop_at: int) -> bool:
    """Marks what `start` reaches under the mask, nearest first. It stops at `stop_at`, and returns whether it has."""
    scratch.visited.stamp += 1
    scratch.visited.stack_size = 0
    visit(scratch, start)
    done = 0
    while done < scratch.visited.stack_size:
        triangle = scratch.visited.stack[done]
        if triangle == stop_at:
            return True
        done += 1
        for edge in range(3 * triangle, 3 * triangle + 3):
            if across(mesh, filter, edge, ANY_COST) != WALL:
                visit(scratch, triangle_of(mesh.twin[edge]))
        index = mesh.first_connection[triangle]
        while index != NONE:
            connection = mesh.connections[index]
            if connection_cost(filter, connection) + cost_of(mesh, filter, connection.landing) < math.inf:
                visit(scratch, connection.landing)
            index = connection.next
    return False


@subkernel
def visit(scratch: Scratch, triangle: int) -> None:
    """Marks and stacks a triangle, unless it is marked."""
    if scratch.visited.triangles[triangle] != scratch.visited.stamp:
        scratch.visited.triangles[triangle] = scratch.visited.stamp
        scratch.visited.stack[scratch.visited.stack_size] = triangle
        scratch.visited.stack_size += 1


@subkernel
def close_dead_ends(scratch: Scratch) -> None:
    """Closes every dead end to the next search, except those that hold a link."""
    scratch.visited.goal_stamp += 1


@subkernel
def open_dead_ends(mesh: Mesh, scratch: Scratch, triangle: int) -> None:
    """Opens the dead ends that lead to `triangle` to the next search."""
    marks, stamp = scratch.visited.leads_to_goal, scratch.visited.goal_stamp
    while triangle != NONE and marks[triangle] != stamp:
        marks[triangle] = stamp
        triangle = mesh.outlet[triangle]


@hot_subkernel
def is_dead_end(mesh: Mesh, scratch: Scratch, here: int, there: int) -> bool:
    """Returns whether the step from one triangle to the next leads only into a closed dead end."""
    is_closed = scratch.visited.leads_to_goal[there] != scratch.visited.goal_stamp
    return (mesh.outlet[there] == here) & is_closed & (mesh.pins[there] == 0)
