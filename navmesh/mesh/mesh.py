"""The pool of triangles, as kernels see it.

A tile takes a range of slots. Where a seam splits one of its triangles (the source), the splits take single slots.
Whole sources and splits are the base triangles. Carving kills base triangles, and puts their pieces in single slots
too. Live triangles always join edge to edge, and many slots are dead.

Coordinates are local to each triangle's surface: see layout.py.
"""

from typing import Annotated, Any

import numpy as np

from navmesh.kernels import Bundle, column, part, scalar
from navmesh.kernels.vectors import LANES
from navmesh.mesh.layout import Layout
from navmesh.support.arrays import ArrayOf, Bools, Floats, Ints, Records

# One direction of a link, or the part of a wide link that joins one pair of triangles.
CONNECTION = np.dtype(
    [
        ("first", np.complex128),  # it may be entered anywhere from `first` to `last`
        ("last", np.complex128),
        ("offset", np.complex128),  # from the entry to the exit, each in its own surface's coordinates
        ("length", np.float64),  # in world space
        ("cost_modifier", np.float64),  # negative: the area's cost applies
        ("triangle", np.int32),
        ("landing", np.int32),
        ("link", np.int32),
        ("area", np.int32),
        ("next", np.int32),  # another connection from the same triangle
    ],
    align=True,
)
ConnectionRows = Annotated[Records, ArrayOf(CONNECTION)]  # as a kernel's parameter


COMMITS_KEPT = 1024  # in a mesh's history


class Cells(Bundle):
    """The trees of cells over the carved base triangles, which index their pieces. See cells.py.

    A mesh whose lists of pieces are not the pool's own needs an empty one.
    """

    root: Ints = column(np.int32)  # by base triangle; NONE while it is whole
    cell_of: Ints = column(np.int32)  # by piece

    # By cell.
    corners: Floats = column(np.complex128, 3)
    parent: Ints = column(np.int32)
    halved_side: Ints = column(np.int32)  # NONE in a leaf
    children: Ints = column(np.int32, 2)  # with the first and the second half of that side
    first_piece: Ints = column(np.int32)  # of a leaf; NONE if it has none
    last_piece: Ints = column(np.int32)

    orphans: Ints = column(np.int32)  # the roots of base triangles that tiles and seams have taken away
    orphan_count: int = scalar(int)


class Mesh(Bundle):
    """The arrays of a pool of triangles. Half-edge `3 * t + i` leaves corner i of the triangle in slot t."""

    base_count: int = scalar(int)  # of the tiles' own triangles
    version: int = scalar(int)  # a stamp for caches: it rises with every commit, and never repeats
    layout: Layout = part(Layout)
    is_flat: bool = scalar(bool)  # a 2D mesh: every height is 0
    has_slopes: bool = scalar(bool)  # a walk may rise or fall, by a slope or a step
    touch: float = scalar(float)  # see Tolerances
    step_reach: float = scalar(float)  # a surface this far above a point still counts as under it

    # By corner, which is also by half-edge.
    xy: Floats = column(np.complex128)
    height: Floats = column(np.float64)  # empty in a 2D mesh until it is edited
    twin: Ints = column(np.int32)
    vertex: Ints = column(np.int32)  # one corner of the fan; regions that only touch share no vertex
    on_wall: Bools = column(np.bool_)

    # By triangle slot.
    alive: Bools = column(np.bool_)
    area: Ints = column(np.uint8)
    island: Ints = column(np.int32)
    parent: Ints = column(np.int32)  # the base triangle; a base triangle is its own
    first_piece: Ints = column(np.int32)  # of a base triangle: itself, its first child, or NONE if all gone
    next_piece: Ints = column(np.int32)
    cells: Cells = part(Cells)  # an index of those lists
    generation: Ints = column(np.int32)  # rises when the slot dies or comes back
    first_connection: Ints = column(np.int32)
    outlet: Ints = column(np.int32)  # in a dead end: the neighbour on the way out
    pins: Ints = column(np.int32)  # cuts and link ends in this dead end, which make it worth entering

    # By base triangle.
    source: Ints = column(np.int32)
    next_split: Ints = column(np.int32)  # of a source: its first split
    polygon: Ints = column(np.int32)

    # The tiles' trees of boxes, and the triangle at each leaf. See index.py.
    boxes: Ints = column(np.int16, 4, LANES)
    indexed: Ints = column(np.int32)

    # Polygon p has the detail triangles from detail_start[p] to detail_stop[p].
    detail_start: Ints = column(np.int32)
    detail_stop: Ints = column(np.int32)
    detail_xy: Floats = column(np.complex128, 3)
    detail_height: Floats = column(np.float64, 3)

    connections: Records = column(CONNECTION)  # of active links only

    # For Python only.
    base: "Mesh | None" = None  # the same without its cuts
    landmark_store: Any = (
        None  # what has been measured in advance to steer searches; see paths/landmarks/store.py
    )
    history: Any = ()  # for each recent commit: the version before it, and its changed slots
    is_as_built = True  # of a base mesh: it is one tile, whose slots are all that there are

    def shallow_copy(self) -> "Mesh":
        """Returns a mesh that shares every array, but has no base and no history."""
        copy = super().shallow_copy()
        copy.base, copy.history, copy.is_as_built = None, (), True
        return copy


CORNER_COLUMNS = ("xy", "height", "twin", "vertex", "on_wall")
SLOT_COLUMNS = ("alive", "area", "island", "parent", "generation", "pins")
SLOT_LINK_COLUMNS = ("first_piece", "next_piece", "first_connection", "outlet")  # these start as NONE


def changed_since(mesh: Mesh, version: int) -> Ints | None:
    """Returns the slots that have died or been born since a version, with repeats, or None if that is too long ago.

    What is derived from the mesh is repaired there. A triangle that is not listed may still have gained or lost a wall,
    but then its neighbour on that side is listed.
    """
    if version == mesh.version:
        return np.zeros(0, np.int32)
    changed = []
    for before, slots in reversed(mesh.history):
        changed.append(slots)
        if before == version:
            return slots if len(changed) == 1 else np.concatenate(changed)
    return None
