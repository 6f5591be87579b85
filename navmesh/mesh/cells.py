"""Finding the few pieces that matter in a base triangle that carving has cut into thousands.

A crowded base triangle is halved across its longest side, again and again, into cells. Its list of pieces runs
through the leaves of that tree in order. See carving/subdivision.py for when a cell is halved.
"""

from navmesh.geometry.halfedges import NONE, next_edge, previous_edge
from navmesh.geometry.plane import cross
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Cells, Mesh


@hot_subkernel
def first_piece_near(mesh: Mesh, base: int, low: complex, high: complex) -> int:
    """Returns a base triangle's first live piece that may meet a box, or NONE. `next_piece_near` gives the others."""
    piece = mesh.first_piece[base]
    if len(mesh.cells.root) == 0 or mesh.alive[base] or piece == NONE:
        return piece
    return _first_piece_from(mesh.cells, mesh.cells.root[base], False, low, high)


@hot_subkernel
def next_piece_near(mesh: Mesh, piece: int, low: complex, high: complex) -> int:
    following, cell_of = mesh.next_piece[piece], mesh.cells.cell_of
    if following == NONE or len(cell_of) == 0 or cell_of[following] == cell_of[piece]:
        return following
    return _first_piece_from(mesh.cells, cell_of[piece], True, low, high)


@subkernel
def _first_piece_from(cells: Cells, cell: int, skip: bool, low: complex, high: complex) -> int:
    """Walks the tree in order from `cell` on, or with `skip` from after it, to a leaf with pieces near the box."""
    while True:
        if skip:
            while cells.parent[cell] != NONE and cell == cells.children[cells.parent[cell], 1]:
                cell = cells.parent[cell]
            if cells.parent[cell] == NONE:
                return NONE
            cell = cells.children[cells.parent[cell], 1]
        skip = cells.parent[cell] != NONE and _is_beyond_bisector(cells, cell, low, high)
        if not skip:
            if cells.halved_side[cell] != NONE:
                cell = cells.children[cell, 0]
            elif cells.first_piece[cell] != NONE:
                return cells.first_piece[cell]
            else:
                skip = True


@hot_subkernel
def bisector_of(cells: Cells, cell: int) -> int:
    """Returns the side that a cell shares with its sibling. Its other sides have the numbers of its parent's."""
    parent = cells.parent[cell]
    side = cells.halved_side[parent]
    return next_edge(side) if cell == cells.children[parent, 0] else previous_edge(side)


@hot_subkernel
def _is_beyond_bisector(cells: Cells, cell: int, low: complex, high: complex) -> bool:
    side = bisector_of(cells, cell)
    start = cells.corners[cell, side]
    along = cells.corners[cell, next_edge(side)] - start
    innermost = complex(low.real if along.imag > 0 else high.real, high.imag if along.real > 0 else low.imag)
    return cross(along, innermost - start) < 0
