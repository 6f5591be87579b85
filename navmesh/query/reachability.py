"""What can be reached from a triangle."""

import math

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Rules, across, cost_of, crossing_cost
from navmesh.query.scratch import Scratch


@subkernel
def mark_islands(mesh: Mesh, rules: Rules, scratch: Scratch, start: int) -> None:
    """Mark the islands that links lead to from `start`. Ground that the mask forbids is not considered."""
    scratch.stamp += 1
    scratch.seen_island[mesh.island[start]] = scratch.stamp
    growing = True
    while growing:
        growing = False
        for index in range(len(mesh.crossings)):
            crossing = mesh.crossings[index]
            if (
                scratch.seen_island[mesh.island[crossing.triangle]] == scratch.stamp
                and scratch.seen_island[mesh.island[crossing.landing]] != scratch.stamp
                and crossing_cost(rules, crossing) < math.inf
            ):
                scratch.seen_island[mesh.island[crossing.landing]] = scratch.stamp
                growing = True


@subkernel
def mark_triangles(mesh: Mesh, rules: Rules, scratch: Scratch, start: int, stop_at: int) -> bool:
    """Mark what `start` reaches under the mask, nearest first. Stop and return True at `stop_at`."""
    scratch.stamp += 1
    scratch.stack_size = 0
    visit(scratch, start)
    done = 0
    while done < scratch.stack_size:
        triangle = scratch.stack[done]
        if triangle == stop_at:
            return True
        done += 1
        for edge in range(3 * triangle, 3 * triangle + 3):
            if across(mesh, rules, edge, ANY_COST) != WALL:
                visit(scratch, triangle_of(mesh.twin[edge]))
        index = mesh.first_crossing[triangle]
        while index != NONE:
            crossing = mesh.crossings[index]
            if crossing_cost(rules, crossing) + cost_of(mesh, rules, crossing.landing) < math.inf:
                visit(scratch, crossing.landing)
            index = crossing.next
    return False


@subkernel
def visit(scratch: Scratch, triangle: int) -> None:
    """Stack a triangle, unless it has been seen."""
    if scratch.seen[triangle] != scratch.stamp:
        scratch.seen[triangle] = scratch.stamp
        scratch.stack[scratch.stack_size] = triangle
        scratch.stack_size += 1
