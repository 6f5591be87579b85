"""Keeping track of which cuts lie on which cells, and of which cells must be cut afresh.

The cells are described in mesh/cells.py. A cell is halved while the cuts on it weigh too much, and a cut's weight is
the work of cutting it. So the cells depend only on the cuts in place, and an edit redoes a bounded amount of work,
however large and crowded its base triangle is. Stored crowds name triangles by number, so the weights cannot be
changed without misplacing their corridors.
"""

import numpy as np

from navmesh.carving.footprints import ALL_SIDES, APART, Corners, Footprints, contact
from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross, dot, norm, scaled
from navmesh.kernels import Bundle, column, part, scalar, subkernel
from navmesh.mesh.cells import bisector_of
from navmesh.mesh.mesh import Cells, Mesh
from navmesh.support.arrays import Ints, Records

# The most that a leaf should weigh. A crate with rounded corners weighs about 60, and a bare box 12.
_ROOT_LOAD, _LOAD = 200, 72
_LEAST_LENGTH, _LEAST_WIDTH = 1e5, 1e3  # of a cell that is halved, in merge distances
DEEPEST = 38
_PENDING, _LISTED, STALE = 1, 2, 4  # a cell's marks

CELL = np.dtype(
    [
        ("path", np.int64),  # the turns from the root, from bit DEEPEST - 1 down
        ("depth", np.int32),
        ("base_triangle", np.int32),  # NONE while it is free
        ("weight", np.int32),
        ("first_entry", np.int32),
        ("entry_count", np.int32),
        ("changed_sides", np.uint8),  # as bits: the points on these may have changed
        ("marks", np.int8),
    ],
    align=True,
)

# That one cut lies on one cell, leaf or not. It is in a list of the cell's, and in one of the cut's.
ENTRY = np.dtype(
    [
        ("cut", np.int32),
        ("cell", np.int32),
        ("next_in_cell", np.int32),
        ("previous_in_cell", np.int32),
        ("next_of_cut", np.int32),
        ("previous_of_cut", np.int32),
        ("weight", np.int32),
        ("sides", np.uint8),  # as bits: those that the outline may come near
        ("is_partial", np.bool_),  # some of the base triangle's ground under it may be outside its heights
    ],
    align=True,
)


class Subdivision(Bundle):
    """The trees of cells over the carved base triangles, with the cuts on each cell."""

    cells: Cells = part(Cells)
    footprints: Footprints = part(Footprints)
    states: Records = column(CELL)
    entries: Records = column(ENTRY)
    free_cells: Ints = column(np.int32)
    free_cell_count: int = scalar(int)
    free_entries: Ints = column(np.int32)
    free_entry_count: int = scalar(int)

    pending: Ints = column(np.int32)  # cells whose cuts have changed
    pending_count: int = scalar(int)
    stale: Ints = column(np.int32)  # leaves to cut afresh; only those that still have the flag count
    stale_count: int = scalar(int)
    stack: Ints = column(np.int32)

    def make_room(self) -> None:
        """Doubles the cells and the entries, if they are short of room."""
        cells, entries = len(self.states), len(self.entries)
        if self.free_cell_count <= cells // 2:
            size = 2 * cells + 2 * DEEPEST
            self.cells.resize(size, "corners", "parent", "halved_side", "children")
            self.cells.resize(size, "first_piece", "last_piece", "orphans")
            self.resize(size, "states", "free_cells", "pending", "stale", "stack")
            self.free_cells[self.free_cell_count :][: size - cells] = np.arange(cells, size)
            self.free_cell_count += size - cells
        if self.free_entry_count <= 2 * entries // 3:
            size = 2 * entries + 64
            self.resize(size, "entries", "free_entries")
            self.free_entries[self.free_entry_count :][: size - entries] = np.arange(entries, size)
            self.free_entry_count += size - entries


@subkernel
def corners_of(cells: Cells, cell: int) -> Corners:
    return cells.corners[cell, 0], cells.corners[cell, 1], cells.corners[cell, 2]


@subkernel
def root_of(base: Mesh, tree: Subdivision, base_triangle: int) -> int:
    """Returns the root cell of a base triangle. If there is none it is made, for which a cell must be free."""
    cells = tree.cells
    if cells.root[base_triangle] == NONE:
        root = cells.root[base_triangle] = _new_cell(tree, base_triangle, NONE)
        for corner in range(3):
            cells.corners[root, corner] = base.xy[3 * base_triangle + corner]
        cells.first_piece[root] = cells.last_piece[root] = base_triangle
    return cells.root[base_triangle]


@subkernel
def lay_cut(tree: Subdivision, number: int, root: int, is_partial: bool) -> bool:
    """Enters a cut in each cell of a tree that it reaches. Returns False if there was not enough room."""
    tree.stack[0], size = root, 1
    while size > 0:
        if tree.free_entry_count == 0:
            return False
        size -= 1
        cell = tree.stack[size]
        if _enter(tree, number, cell, is_partial) and tree.cells.halved_side[cell] != NONE:
            tree.stack[size], tree.stack[size + 1] = (
                tree.cells.children[cell, 0],
                tree.cells.children[cell, 1],
            )
            size += 2
    return True


@subkernel
def lift_cut(tree: Subdivision, number: int) -> None:
    """Takes a cut out of every cell that it is entered in."""
    cut = tree.footprints.cuts[number]
    while cut.first_entry != NONE:
        entry = tree.entries[cut.first_entry]
        mark(tree, entry.cell, entry.sides & _outer_sides(tree.cells, entry.cell))
        _drop_entry(tree, cut.first_entry)


@subkernel
def mark(tree: Subdivision, cell: int, sides: int) -> None:
    """Notes that a cell's cuts have changed, and with them maybe the points on some of its sides."""
    state = tree.states[cell]
    state.changed_sides |= sides
    if not state.marks & _PENDING:
        state.marks |= _PENDING
        tree.pending[tree.pending_count] = cell
        tree.pending_count += 1


@subkernel
def balance(base: Mesh, tree: Subdivision) -> bool:
    """Halves and joins the marked cells as their weights ask, and lists the stale leaves. False if it needs room."""
    cells = tree.cells
    while tree.pending_count > 0:
        cell = tree.pending[tree.pending_count - 1]
        state = tree.states[cell]
        if tree.free_cell_count < 3 or tree.free_entry_count < 2 * state.entry_count:
            return False
        tree.pending_count -= 1
        state.marks &= ~_PENDING
        if state.base_triangle == NONE:
            continue
        is_heavy = state.weight > (_LOAD if state.depth else _ROOT_LOAD)
        if cells.halved_side[cell] != NONE and not is_heavy:
            free_descendants(tree, cell)
            state.changed_sides = ALL_SIDES
        elif cells.halved_side[cell] == NONE and is_heavy:
            _halve(tree, cell)
        if cells.halved_side[cell] == NONE:
            _spread(base, tree, cell)
        state.changed_sides = 0
    return True


@subkernel
def next_across(
    base: Mesh, tree: Subdivision, cell: int, side: int, done: float
) -> tuple[int, int, int, float]:
    """Finds what lies across a cell's side, just after the fraction `done` of it.

    Returns the base triangle (NONE at a wall), its leaf (NONE if it has no cells), that one's side, and the fraction at
    which it ends. Every fraction comes of halving, and so is exact.
    """
    cells, base_triangle, low, length = tree.cells, tree.states[cell].base_triangle, 0.0, 1.0
    while cells.parent[cell] != NONE and side != bisector_of(cells, cell):
        parent = cells.parent[cell]
        if cells.halved_side[parent] == side:
            low, length = (low + (cell == cells.children[parent, 1])) / 2, length / 2
        cell = parent
    if cells.parent[cell] != NONE:
        cell = cells.children[cells.parent[cell], 0] + cells.children[cells.parent[cell], 1] - cell
        side = bisector_of(cells, cell)
    else:
        twin = base.twin[3 * base_triangle + side]
        if twin == WALL:
            return NONE, NONE, NONE, 1.0
        base_triangle, side, cell = triangle_of(twin), twin % 3, cells.root[triangle_of(twin)]
    wanted, first, width = 1 - (low + done * length), 0.0, 1.0  # its side runs the other way
    while cell != NONE and cells.halved_side[cell] != NONE:
        is_second = side == next_edge(cells.halved_side[cell])
        if side == cells.halved_side[cell]:
            width /= 2
            is_second = wanted > first + width
            first += width * is_second
        cell = cells.children[cell, 1 if is_second else 0]
    return base_triangle, cell, side, (1 - first - low) / length


@subkernel
def free_descendants(tree: Subdivision, top: int) -> None:
    """Frees all the cells below one. It becomes a leaf, and takes over their pieces."""
    cells, first, last = tree.cells, NONE, NONE
    tree.stack[0], size = top, 1
    while size > 0:
        size -= 1
        cell = tree.stack[size]
        if cells.halved_side[cell] != NONE:
            tree.stack[size], tree.stack[size + 1] = cells.children[cell, 1], cells.children[cell, 0]
            size += 2
        elif cells.first_piece[cell] != NONE:
            first, last = cells.first_piece[cell] if first == NONE else first, cells.last_piece[cell]
        if cell != top:
            free_cell(tree, cell)
    cells.halved_side[top], cells.first_piece[top], cells.last_piece[top] = NONE, first, last


@subkernel
def free_cell(tree: Subdivision, cell: int) -> None:
    """Frees a cell and its entries."""
    state = tree.states[cell]
    while state.first_entry != NONE:
        _drop_entry(tree, state.first_entry)
    state.base_triangle, state.marks = NONE, state.marks & ~STALE
    tree.free_cells[tree.free_cell_count] = cell
    tree.free_cell_count += 1


@subkernel
def pop_stale(tree: Subdivision) -> int:
    """Takes a stale leaf off the list and returns it, or NONE if there is none."""
    while tree.stale_count > 0:
        tree.stale_count -= 1
        state = tree.states[tree.stale[tree.stale_count]]
        state.marks &= ~_LISTED
        if state.marks & STALE:
            return tree.stale[tree.stale_count]
    return NONE


@subkernel
def _spread(base: Mesh, tree: Subdivision, leaf: int) -> None:
    """Makes a leaf stale, and those across its changed sides."""
    _make_stale(tree, leaf)
    for side in range(3):
        done = 0.0 if tree.states[leaf].changed_sides >> side & 1 else 1.0
        while done < 1:
            base_triangle, other, _, done = next_across(base, tree, leaf, side, done)
            if base_triangle != NONE:
                _make_stale(tree, root_of(base, tree, base_triangle) if other == NONE else other)


@subkernel
def _make_stale(tree: Subdivision, leaf: int) -> None:
    state = tree.states[leaf]
    if not state.marks & _LISTED:
        tree.stale[tree.stale_count] = leaf
        tree.stale_count += 1
    state.marks |= STALE | _LISTED


@subkernel
def _halve(tree: Subdivision, cell: int) -> None:
    """Halves a leaf, unless it is too small. The first half holds the old pieces until they are replaced."""
    cells, state, corners = tree.cells, tree.states[cell], corners_of(tree.cells, cell)
    side, along = 0, 0j
    for each in range(3):
        other = corners[next_edge(each)] - corners[each]
        if dot(other, other) > dot(along, along):
            side, along = each, other
    width = cross(along, corners[previous_edge(side)] - corners[side]) / norm(along)
    merge = tree.footprints.merge
    if state.depth == DEEPEST or norm(along) < _LEAST_LENGTH * merge or width < _LEAST_WIDTH * merge:
        return
    cells.halved_side[cell], state.marks = side, state.marks & ~STALE
    for half in range(2):
        child = cells.children[cell, half] = _new_cell(tree, state.base_triangle, cell)
        tree.states[child].depth = state.depth + 1
        tree.states[child].path = state.path | half << (DEEPEST - 1 - state.depth)
        for corner in range(3):
            cells.corners[child, corner] = corners[corner]
        cells.corners[child, side if half else next_edge(side)] = scaled(
            corners[side] + corners[next_edge(side)], 0.5
        )
        if half == 0:
            cells.first_piece[child], cells.last_piece[child] = (
                cells.first_piece[cell],
                cells.last_piece[cell],
            )
        mark(tree, child, state.changed_sides | 1 << side)
        entry = state.first_entry
        while entry != NONE:
            _enter(tree, tree.entries[entry].cut, child, tree.entries[entry].is_partial)
            entry = tree.entries[entry].next_in_cell


@subkernel
def _new_cell(tree: Subdivision, base_triangle: int, parent: int) -> int:
    tree.free_cell_count -= 1
    cell = tree.free_cells[tree.free_cell_count]
    state = tree.states[cell]
    state.base_triangle, state.first_entry, state.path, state.depth = base_triangle, NONE, 0, 0
    state.weight, state.entry_count, state.changed_sides = 0, 0, 0
    tree.cells.parent[cell], tree.cells.halved_side[cell], tree.cells.first_piece[cell] = parent, NONE, NONE
    return cell


@subkernel
def _outer_sides(cells: Cells, cell: int) -> int:
    """Returns a leaf's sides on its base triangle's rim. A cut near any other side lies on the cell across it too."""
    sides = ALL_SIDES if cells.halved_side[cell] == NONE else 0
    while sides and cells.parent[cell] != NONE:
        sides, cell = sides & ~(1 << bisector_of(cells, cell)), cells.parent[cell]
    return sides


@subkernel
def _enter(tree: Subdivision, number: int, cell: int, is_partial: bool) -> bool:
    """Enters a cut in a cell, if it reaches it."""
    cut, state = tree.footprints.cuts[number], tree.states[cell]
    sides, weight = contact(tree.footprints, cut, corners_of(tree.cells, cell))
    if sides == APART:
        return False
    tree.free_entry_count -= 1
    index = tree.free_entries[tree.free_entry_count]
    entry = tree.entries[index]
    entry.cut, entry.cell, entry.weight, entry.is_partial = number, cell, weight, is_partial
    entry.sides = ALL_SIDES if is_partial else sides
    entry.previous_in_cell, entry.next_in_cell = NONE, state.first_entry
    entry.previous_of_cut, entry.next_of_cut = NONE, cut.first_entry
    if state.first_entry != NONE:
        tree.entries[state.first_entry].previous_in_cell = index
    if cut.first_entry != NONE:
        tree.entries[cut.first_entry].previous_of_cut = index
    state.first_entry = cut.first_entry = index
    state.weight, state.entry_count = state.weight + weight, state.entry_count + 1
    mark(tree, cell, entry.sides & _outer_sides(tree.cells, cell))
    return True


@subkernel
def _drop_entry(tree: Subdivision, index: int) -> None:
    entries, entry = tree.entries, tree.entries[index]
    state = tree.states[entry.cell]
    if entry.next_in_cell != NONE:
        entries[entry.next_in_cell].previous_in_cell = entry.previous_in_cell
    if entry.previous_in_cell != NONE:
        entries[entry.previous_in_cell].next_in_cell = entry.next_in_cell
    else:
        state.first_entry = entry.next_in_cell
    if entry.next_of_cut != NONE:
        entries[entry.next_of_cut].previous_of_cut = entry.previous_of_cut
    if entry.previous_of_cut != NONE:
        entries[entry.previous_of_cut].next_of_cut = entry.next_of_cut
    else:
        tree.footprints.cuts[entry.cut].first_entry = entry.next_of_cut
    state.weight, state.entry_count = state.weight - entry.weight, state.entry_count - 1
    tree.free_entries[tree.free_entry_count] = index
    tree.free_entry_count += 1
