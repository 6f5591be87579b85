"""The arrays of a distance field over level ground, and the lists that run through them."""

import math

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.heap import Heap, lift, pop, push
from navmesh.support.arrays import Bools, Ints, Records

# Tables by slot start as zeros, whose pages cost nothing until they are touched. So record 0 stands for none.
NOTHING = 0

UNUSED, VERTEX, GOAL, BORDER, ENTRY, LANDING = range(6)  # kinds of node

NODE = np.dtype(
    [
        ("xy", np.complex128),
        ("cost", np.float64),  # of the way to the nearest goal
        ("walked", np.float64),  # the length of that way
        ("kind", np.uint8),
        ("is_turning", np.bool_),  # a way may bend here, so it spreads windows
        ("has_spread", np.bool_),
        ("has_fallen", np.bool_),  # its cost has, since it spread
        ("is_queued", np.bool_),
        ("is_pending", np.bool_),
        ("needs_offers", np.bool_),  # it is new, or has lost its way
        ("holds_foot", np.bool_),  # the step after it does. See nodes.py
        ("heading", np.complex128),  # the unit vector of the way on from here
        ("via", np.complex128),  # what that way heads for first: the node `onward`, or a bend before it
        ("onward", np.int32),  # the next node of the way; NOTHING at a goal
        ("window", np.int32),  # through which it sees that node; NOTHING if they share a triangle
        ("goal", np.int32),  # the one that the way leads to
        ("triangle", np.int32),
        ("first_touch", np.int32),
        ("first_window", np.int32),
        ("partner", np.int32),  # at one end of a link, the node at the other
        ("connection", np.int32),  # at a link's entry; and on a border, the half-edge on its cheaper side
        # For Steiner points, which lie in a row along a cost border or a link's entry.
        ("before", np.int32),
        ("after", np.int32),
        ("strictness", np.float64),  # a step's length times this should not pass the cost to the goal
        ("steps_a_walk", np.float64),  # the same for `walked`; 0 unless the border is steep
        ("least_step", np.float64),
        ("step", np.float64),  # the length of the step that it has halved. Infinite for all other nodes
        ("cost_limit", np.float64),  # it takes part only while it costs less
    ],
    align=True,
)

# That a node lies in a triangle or on its rim. It is in a list of the node's, and in one of the triangle's.
TOUCH = np.dtype(
    [("node", np.int32), ("triangle", np.int32), ("next_of_node", np.int32), ("next_in_triangle", np.int32)]
)

OPENED, ENTERED, LOST, DOOMED = range(4)  # a window's states. One that is lost has been trimmed to nothing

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
        ("parent", np.int32),  # the window that it is seen through, or NOTHING
        ("first_child", np.int32),
        ("next_sibling", np.int32),
        ("state", np.uint8),
        ("is_queued", np.bool_),
        ("has_lost_rival", np.bool_),
    ],
    align=True,
)


class Stock(Bundle):
    """Hands out the numbers of one table's records."""

    count: int = scalar(int)  # the highest that has been used
    free: Ints = column(np.int32)  # as long as the table
    free_count: int = scalar(int)
    has_run_out: bool = scalar(bool)

    @property
    def used(self) -> int:
        return self.count - self.free_count


class Field(Bundle):
    """The nodes and windows of a field over level ground, and the state of its search."""

    max_cost: float = scalar(float)  # no greater cost is given out
    margin: int = scalar(int)  # of each table's records, that are kept free for one step

    nodes: Records = column(NODE)
    touches: Records = column(TOUCH)
    windows: Records = column(WINDOW)
    node_stock: Stock = part(Stock)
    touch_stock: Stock = part(Stock)
    window_stock: Stock = part(Stock)

    first_on_edge: Ints = column(np.int32)  # by half-edge: of the windows that look in by it
    first_touch: Ints = column(np.int32)  # by triangle
    has_nodes: Bools = column(np.bool_)  # all those of its vertices and borders
    visited_at: Ints = column(np.int32)
    stamp: int = scalar(int)

    # An item is twice a node's number, or one more than twice a window's.
    heap: Heap = part(Heap)
    doomed: Ints = column(np.int32)
    doomed_count: int = scalar(int)
    pending: Ints = column(np.int32)  # nodes that need offers, or perhaps more Steiner points beside them
    pending_count: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        if len(self.first_touch) < len(mesh.alive):
            self.resize(3 * len(mesh.alive), "first_on_edge")
            self.resize(len(mesh.alive), "first_touch", "has_nodes", "visited_at")

    def make_room(self, triangles: int = 0) -> None:
        """Grows the tables that are short of room, and provides for a search over so many triangles."""
        for name, stock, expected in (
            ("nodes", self.node_stock, triangles),
            ("touches", self.touch_stock, 4 * triangles),
            ("windows", self.window_stock, 8 * triangles),
        ):
            if len(stock.free) < max(stock.used + stock.used // 4 + 2 * self.margin, expected):
                size = max(2 * stock.used + 4 * self.margin, expected)
                self.resize(size, name)
                stock.resize(size, "free")
        if len(self.doomed) < len(self.nodes) + len(self.windows):
            self.resize(len(self.nodes), "pending")
            self.renew(len(self.nodes) + len(self.windows), "doomed")
            self.heap.make_room(2 * max(len(self.nodes), len(self.windows)))

    @property
    def has_run_out(self) -> bool:
        """Whether one step has taken more records than the margin. The field is then useless."""
        return self.node_stock.has_run_out or self.touch_stock.has_run_out or self.window_stock.has_run_out


@hot_subkernel
def has_room(field: Field) -> bool:
    """Returns whether every table has room for one more step of the search."""
    return (
        _has_room(field.node_stock, field.margin)
        and _has_room(field.touch_stock, field.margin)
        and _has_room(field.window_stock, field.margin)
    )


@hot_subkernel
def _has_room(stock: Stock, margin: int) -> bool:
    return stock.count - stock.free_count + margin < len(stock.free)


@hot_subkernel
def take(stock: Stock) -> int:
    """Returns the number of a free record, or NOTHING if the table has run out."""
    if stock.free_count:
        stock.free_count -= 1
        return stock.free[stock.free_count] + 0
    if stock.count + 1 == len(stock.free):
        stock.has_run_out = True
        return NOTHING
    stock.count += 1
    return stock.count


@hot_subkernel
def give_back(stock: Stock, number: int) -> None:
    stock.free[stock.free_count] = number
    stock.free_count += 1


@hot_subkernel
def queue(field: Field, record: Records, item: int, cost: float) -> None:
    """Puts a node or a window in the heap, or moves it up there."""
    heap = field.heap
    if not record.is_queued:
        record.is_queued = True
        push(heap, item, cost)
    elif cost < heap.priority[heap.place[item]]:
        lift(heap, heap.place[item], item, cost)


@subkernel
def unqueue(field: Field, record: Records, item: int) -> None:
    if record.is_queued:
        lift(field.heap, field.heap.place[item], item, -math.inf)
        pop(field.heap)
        record.is_queued = False


@hot_subkernel
def make_pending(field: Field, index: int) -> None:
    if not field.nodes[index].is_pending:
        field.nodes[index].is_pending, field.pending[field.pending_count] = True, index
        field.pending_count += 1
