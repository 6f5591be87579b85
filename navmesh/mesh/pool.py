"""The mesh as kernels see it.

Triangle slots below `base_count` hold the surface as it was built, and never move. An edit kills some of
them and fills overlay slots with their children. Live triangles always join edge to edge.

Half-edge `3 * t + i` runs from corner i of triangle t to the next corner, with the triangle on its left.
The same number names that corner.
"""

import numpy as np

from navmesh.kernels import Bundle, column, scalar
from navmesh.kernels.vectors import LANES
from navmesh.support.arrays import Bools, Floats, Ints, Records

LANDMARKS = LANES

# One direction of a link, or the part of a wide link that joins one pair of triangles.
CONNECTION = np.dtype(
    [
        ("first", np.complex128),  # it may be entered anywhere from `first` to `last`
        ("last", np.complex128),
        ("offset", np.complex128),  # from the entry to the exit
        ("length", np.float64),  # in 3D
        ("cost_modifier", np.float64),  # negative: the area's cost applies
        ("triangle", np.int32),
        ("landing", np.int32),
        ("link", np.int32),
        ("area", np.int32),
        ("next", np.int32),  # another connection from the same triangle
    ],
    align=True,
)


class Mesh(Bundle):
    base_count: int = scalar(int)
    version: int = scalar(int)  # rises with every edit
    is_flat: bool = scalar(bool)  # a 2D mesh: every height is 0
    touch: float = scalar(float)  # see Tolerances
    step_reach: float = scalar(float)  # a surface this far above a point still counts as under it

    # By corner, which is also by half-edge.
    xy: Floats = column(np.complex128)
    height: Floats = column(np.float64)
    twin: Ints = column(np.int32)
    vertex: Ints = column(np.int32)  # one corner of the fan; regions that only touch share no vertex
    on_wall: Bools = column(np.bool_)
    landmark_row: Ints = column(np.int32)

    # By triangle slot.
    alive: Bools = column(np.bool_)
    area: Ints = column(np.uint8)
    island: Ints = column(np.int32)
    parent: Ints = column(np.int32)  # the base triangle; a base triangle is its own
    first_piece: Ints = column(np.int32)  # of a base triangle: itself, its first child, or NONE if all gone
    next_piece: Ints = column(np.int32)
    generation: Ints = column(np.int32)  # rises when the slot dies or comes back
    first_connection: Ints = column(np.int32)
    outlet: Ints = column(np.int32)  # in a dead end: the neighbour on the way out
    pins: Ints = column(np.int32)  # cuts and link ends in this dead end, which make it worth entering

    # By base triangle.
    polygon: Ints = column(np.int32)
    base_island: Ints = column(np.int32)

    # The spatial index: a complete binary tree of boxes over the base triangles. See index.py.
    boxes: Floats = column(np.float64, 4)
    indexed: Ints = column(np.int32)

    # Polygon p has the detail triangles from detail_start[p] to detail_start[p + 1].
    detail_start: Ints = column(np.int32)
    detail_xy: Floats = column(np.complex128, 3)
    detail_height: Floats = column(np.float64, 3)

    # Walking distances from each landmark, in steps of `landmark_unit`. A small mesh has none.
    landmarks: Ints = column(np.int16, LANDMARKS)
    landmark_unit: float = scalar(float)

    connections: Records = column(CONNECTION)  # of active links only

    base: "Mesh | None" = None  # for Python only: the mesh that this one is an edited copy of


CORNER_COLUMNS = ("xy", "height", "twin", "vertex", "on_wall", "landmark_row")
SLOT_COLUMNS = ("alive", "area", "island", "parent", "generation", "pins")
SLOT_LINK_COLUMNS = ("first_piece", "next_piece", "first_connection", "outlet")  # these start as NONE
