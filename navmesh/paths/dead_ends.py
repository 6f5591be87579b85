"""Dead ends: ground that joins the rest by one edge. A search enters only those that hold an end or a link."""

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.scratch import Scratch


@subkernel
def close_dead_ends(scratch: Scratch) -> None:
    scratch.visited.goal_stamp += 1


@subkernel
def open_dead_ends(mesh: Mesh, scratch: Scratch, triangle: int) -> None:
    """Let searches into those that lead to `triangle`."""
    marks, stamp = scratch.visited.leads_to_goal, scratch.visited.goal_stamp
    while triangle != NONE and marks[triangle] != stamp:
        marks[triangle] = stamp
        triangle = mesh.outlet[triangle]


@hot_subkernel
def is_dead_end(mesh: Mesh, scratch: Scratch, here: int, there: int) -> bool:
    """Whether the step from one triangle to the next leads only to ground that no path needs."""
    is_closed = scratch.visited.leads_to_goal[there] != scratch.visited.goal_stamp
    return (mesh.outlet[there] == here) & is_closed & (mesh.pins[there] == 0)
