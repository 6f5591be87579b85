"""The arrays of a distance field."""

import numpy as np

from navmesh.kernels import Bundle, column, part, scalar
from navmesh.query.heap import Heap
from navmesh.support.arrays import Ints, Records

NODE = np.dtype(
    [
        ("xy", np.complex128),
        ("heading", np.complex128),  # the unit vector of the way on from here
        ("via", np.complex128),  # what that way heads for first: the node `onward`, or a bend before it
        ("cost", np.float64),  # of the way to the nearest goal
        ("toll", np.float64),  # of the link from `entry`
        ("triangle", np.int32),
        ("entry", np.int32),  # at a link's landing, the node of its entry; otherwise NONE
        ("connection", np.int32),  # of that link
        ("onward", np.int32),  # the next node of the way; NONE at a goal
        ("goal", np.int32),  # the one that the way leads to
        ("is_turning", np.bool_),  # a way may bend here, so it spreads windows
        ("has_next", np.bool_),  # the next node is the next Steiner point on the same span
        ("is_settled", np.bool_),
    ],
    align=True,
)

# A node's view into a triangle. Fractions run along `edge`.
WINDOW = np.dtype(
    [
        ("low", np.float64),  # where the node may still be the best way
        ("high", np.float64),
        ("seen_low", np.float64),  # where it is in sight
        ("seen_high", np.float64),
        ("node", np.int32),
        ("edge", np.int32),  # the half-edge that it looks in by
        ("next_on_edge", np.int32),
        ("next_in_triangle", np.int32),
    ],
    align=True,
)


# Tables by slot start as zeros, whose pages cost nothing until they are touched. So window 0 stands for none.
NO_WINDOW = 0


class Field(Bundle):
    max_cost: float = scalar(float)  # the search stops here, and greater costs are only upper bounds
    triangles: Ints = column(np.int32)  # those that it was set up on, which hold all ground within that
    nodes: Records = column(NODE)
    # A node belongs to each triangle that it touches. These list the pairs by node, and by triangle.
    node_start: Ints = column(np.int32)
    node_triangles: Ints = column(np.int32)
    triangle_start: Ints = column(np.int32)
    triangle_stop: Ints = column(np.int32)
    triangle_nodes: Ints = column(np.int32)

    windows: Records = column(WINDOW)
    window_count: int = scalar(int)
    first_on_edge: Ints = column(np.int32)  # by the lesser of an edge's two half-edges
    first_in_triangle: Ints = column(np.int32)

    heap: Heap = part(Heap)  # items are the nodes, then the windows
