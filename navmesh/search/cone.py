"""A funnel of three points that travels with each search node.

Costs measured between edge midpoints zigzag, and mislead the search by a few percent. A node that knows
the last corner it turned, and the two vertices that limit its view from there, knows its cost almost exactly.
"""

from navmesh.geometry.plane import cross, norm
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records


@subkernel
def open_cone(node: Records, root: complex, cost: float) -> None:
    """Start afresh at `root`, with nothing in the way yet."""
    node.root = node.left = node.right = root
    node.cost = cost


@hot_subkernel
def pass_portal(node: Records, left: complex, right: complex, rate: float) -> None:
    """Narrow the cone to a portal. If the portal is out of sight, turn the corner that hides it."""
    root = node.root
    if cross(node.right - root, left - root) < 0:
        turn, near_end = node.right, right
    elif cross(node.left - root, right - root) > 0:
        turn, near_end = node.left, left
    else:
        if cross(node.left - root, left - root) <= 0:
            node.left = left
        if cross(node.right - root, right - root) >= 0:
            node.right = right
        return
    node.cost += rate * norm(turn - root)
    if cross(right - turn, left - turn) < 0:  # from there the portal is seen from behind: go on round
        node.cost += rate * norm(near_end - turn)
        turn = near_end
    node.root, node.left, node.right = turn, left, right


@hot_subkernel
def last_turn(node: Records, point: complex) -> complex:
    """The root if it sees a point ahead, or else the vertex that is in the way."""
    if cross(node.right - node.root, point - node.root) < 0:
        return node.right
    return node.left if cross(node.left - node.root, point - node.root) > 0 else node.root


@subkernel
def cost_to(node: Records, point: complex, rate: float) -> float:
    """The cost from the start to a point in the node's triangle."""
    turn = last_turn(node, point)
    return node.cost + rate * (norm(turn - node.root) + norm(point - turn))
