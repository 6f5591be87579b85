"""A funnel of three points that travels with each search node.

Costs measured between edge midpoints zigzag, and mislead the search by a few percent. A node that knows
the last corner it turned, and the two vertices that limit its view from there, knows its cost almost exactly.
"""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.plane import cross, norm
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.heap import Heap
from navmesh.support.arrays import Ints, Records

# A way into a triangle. It is straight from `root`, between the rays through `left` and `right`.
NODE = np.dtype(
    [
        ("root", np.complex128),
        ("left", np.complex128),
        ("right", np.complex128),
        ("cost", np.float64),  # from the start to the root
        ("key", np.int32),  # two nodes with one key are rivals
        ("parent", np.int32),
        ("triangle", np.int32),
        ("entry", np.int32),  # the half-edge of `triangle` that it came in by, or NONE
        ("via", np.int32),  # the half-edge by which it left the parent; with no entry, the connection
        ("height", np.float32),  # of the root, kept only by the search over midpoints
    ],
    align=True,
)


class NodePool(Bundle):
    """The nodes of a search, with room for one on every half-edge and connection. Untouched pages cost nothing."""

    nodes: Records = column(NODE)
    count: int = scalar(int)
    by_key: Ints = column(np.int32)
    heap: Heap = part(Heap)
    way: Ints = column(np.int32)  # the nodes of the way that was found and is still to be read, last first
    way_size: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        keys = len(mesh.twin) + len(mesh.connections) + 4
        self.at_least(keys, "nodes", "by_key", "way")
        self.heap.at_least(keys, "priority", "item", "place")


class Cone(NamedTuple):
    """What a way can see: all between the rays from its last corner, the root, through two vertices."""

    root: complex
    left: complex  # the vertices that limit its view
    right: complex
    cost: float  # from the start to the root


@hot_subkernel
def cone_of(node: Records) -> Cone:
    return Cone(node.root, node.left, node.right, node.cost)


@hot_subkernel
def keep_cone(node: Records, cone: Cone) -> None:
    node.root, node.left, node.right, node.cost = cone


@subkernel
def open_cone(node: Records, root: complex, cost: float) -> None:
    """Gives a node a cone that starts at `root` and is not yet limited."""
    keep_cone(node, Cone(root, root, root, cost))


@hot_subkernel
def through_portal(cone: Cone, left: complex, right: complex, rate: float) -> Cone:
    """Returns the cone narrowed to a portal.

    If the portal is out of sight, the new root is the corner that hides it.
    """
    root = cone.root
    turns_right = cross(cone.right - root, left - root) < 0
    if not (turns_right | (cross(cone.left - root, right - root) > 0)):
        narrowed_left = left if cross(cone.left - root, left - root) <= 0 else cone.left
        narrowed_right = right if cross(cone.right - root, right - root) >= 0 else cone.right
        return Cone(root, narrowed_left, narrowed_right, cone.cost)
    turn, near_end = (cone.right, right) if turns_right else (cone.left, left)
    cost = cone.cost + rate * norm(turn - root)
    if cross(right - turn, left - turn) < 0:  # from there the portal is seen from behind: go on round
        turn, cost = near_end, cost + rate * norm(near_end - turn)
    return Cone(turn, left, right, cost)


@hot_subkernel
def last_turn(cone: Cone, point: complex) -> complex:
    """Returns a way's last turn before a point ahead: the root if that sees it, or else the vertex in the way."""
    turn = cone.left if cross(cone.left - cone.root, point - cone.root) > 0 else cone.root
    return cone.right if cross(cone.right - cone.root, point - cone.root) < 0 else turn


@subkernel
def cost_to(node: Records, point: complex, rate: float) -> float:
    """Returns the cost from the start to a point in the node's triangle."""
    turn = last_turn(cone_of(node), point)
    return node.cost + rate * (norm(turn - node.root) + norm(point - turn))
