"""What can be reached from a triangle."""

import math

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.scratch import Scratch


@subkernel
def mark_islands(mesh: Mesh, filter: Filter, scratch: Scratch, start: int) -> None:
    """Mark the islands that links lead to from `start`. Ground that the mask forbids is not considered."""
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
    """Mark what `start` reaches under the mask, nearest first. Stop and return True at `stop_at`."""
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
    """Stack a triangle, unless it has been seen."""
    if scratch.visited.triangles[triangle] != scratch.visited.stamp:
        scratch.visited.triangles[triangle] = scratch.visited.stamp
        scratch.visited.stack[scratch.visited.stack_size] = triangle
        scratch.visited.stack_size += 1
