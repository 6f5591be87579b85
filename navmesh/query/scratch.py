"""One thread's working memory. It is stamped rather than cleared.

Every array is sized for the worst case, so kernels never run out. Pages that no query touches cost nothing.
"""

import threading

import numpy as np

from navmesh.kernels import Bundle, column, part, scalar
from navmesh.mesh.index import room_for_sources
from navmesh.mesh.layout import Layout
from navmesh.mesh.pool import LANDMARKS, Mesh
from navmesh.query.heap import Heap
from navmesh.support.arrays import Floats, Ints, Records

# Links are weighed against each other in pairs. Past this many connections, plain distance is the quicker guide.
MAX_SURVEYED = 400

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
    ],
    align=True,
)

# A place that the search steers for: the goal, or the entry of a link that may lead there sooner.
TARGET = np.dtype(
    [
        ("xy", np.complex128),
        ("rest", np.float64),  # a bound on the cost from here on
        ("total", np.float64),  # a bound on the cost of a whole path through here
        ("doubt", np.float64),  # how far its landmark distances may be out
        ("triangle", np.int32),
        ("island", np.int32),
        ("row", np.int32),  # in `place_rows`
    ],
    align=True,
)

# Where an end was put on the mesh.
SNAPPED = np.dtype([("xy", np.complex128), ("height", np.float64), ("triangle", np.int64)])


class Ends(Bundle):
    """The query at hand, with both ends on the mesh."""

    start: complex = scalar(complex)
    start_triangle: int = scalar(int)
    goal: complex = scalar(complex)
    goal_triangle: int = scalar(int)
    outcome: int = scalar(int)
    start_sector_count: int = scalar(int)
    goal_sector_count: int = scalar(int)
    goal_sector: int = scalar(int)  # the one to take, wherever the goal is moved to
    snapped: Records = column(SNAPPED)  # the start and the goal, so that their heights are looked up once


class Visited(Bundle):
    """Marks, which count while they equal `stamp`, and a stack for floods."""

    stamp: int = scalar(int)
    triangles: Ints = column(np.int64)
    islands: Ints = column(np.int64)
    goal_stamp: int = scalar(int)
    leads_to_goal: Ints = column(
        np.int64
    )  # by triangle, in dead ends; these count while they equal `goal_stamp`
    stack: Ints = column(np.int32)
    stack_size: int = scalar(int)


class Sectors(Bundle):
    """See sectors.py. It has a stamp of its own, since it reads `Visited`."""

    stamp: int = scalar(int)
    seen: Ints = column(np.int64)  # by triangle
    triangles: Ints = column(np.int32)  # one for each sector


class NodePool(Bundle):
    nodes: Records = column(NODE)
    count: int = scalar(int)
    by_key: Ints = column(np.int32)
    expanded: int = scalar(int)


class Heuristic(Bundle):
    """See search/astar/heuristic.py."""

    targets: Records = column(TARGET)
    target_count: int = scalar(int)  # those that the search uses now
    candidate_count: int = scalar(int)  # those that it may come to need
    place_rows: Ints = column(np.int16, LANDMARKS)
    use_landmarks: bool = scalar(bool)

    # Kept from query to query, while the links and the landmarks stay the same.
    link_ends: Records = column(TARGET)  # the entry and the exit of each connection
    link_walks: Floats = column(np.float32)  # bounds, from each exit to each entry
    surveyed_count: int = scalar(int)
    surveyed_unit: float = scalar(float)


class Corridor(Bundle):
    """One leg, which is a walk between links: the triangles that it passes, and its corners once pulled taut."""

    start: complex = scalar(complex)
    end: complex = scalar(complex)
    connection: int = scalar(int)  # the one that follows it, or NONE
    triangles: Ints = column(np.int32)
    size: int = scalar(int)
    corners: Floats = column(np.complex128)  # both ends included
    corner_steps: Ints = column(np.int32)  # where in `triangles` each corner lies
    corner_count: int = scalar(int)


class Trail(Bundle):
    """The triangles that the last ray passed."""

    triangles: Ints = column(np.int32)
    size: int = scalar(int)


class Scratch(Bundle):
    ends: Ends = part(Ends)
    visited: Visited = part(Visited)
    sectors: Sectors = part(Sectors)
    pool: NodePool = part(NodePool)
    heap: Heap = part(Heap)
    heuristic: Heuristic = part(Heuristic)
    corridor: Corridor = part(Corridor)
    trail: Trail = part(Trail)
    sources: Ints = column(np.int32)  # the triangles that may hold a point
    layout: Layout = part(Layout)  # the mesh's own
    layout_stamp: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        """Make room for any query on `mesh`."""
        if self.layout is not mesh.layout or self.layout_stamp != mesh.layout.stamp:
            self.heuristic.surveyed_count, self.layout, self.layout_stamp = 0, mesh.layout, mesh.layout.stamp
        self.at_least(room_for_sources(mesh), "sources")
        slots, connections = len(mesh.alive), len(mesh.connections)
        if slots > len(self.visited.triangles) or connections + 2 > len(self.heuristic.targets):
            connections = 2 * connections + 16
            nodes, steps = 3 * slots + connections + 4, _room_for_steps(mesh)
            self.ends.renew(2, "snapped")
            self.visited.renew(nodes, "stack")
            self.sectors.renew(nodes, "seen", "triangles")
            self.pool.renew(nodes, "nodes", "by_key")
            self.heap.renew(nodes, "priority", "item", "place")
            self.corridor.renew(steps, "triangles", "corners", "corner_steps")
            self.trail.renew(steps, "triangles")
            self.heuristic.renew(2 * connections + 2, "place_rows", "link_ends")
            self.heuristic.renew(min(connections, MAX_SURVEYED) ** 2, "link_walks")
            self.heuristic.surveyed_count = 0
            # These two tell what there is room for, so an interruption must not find them done first.
            self.heuristic.renew(0, "targets")
            self.visited.renew(slots, "islands", "leads_to_goal", "triangles")
            self.heuristic.renew(connections + 2, "targets")


def _room_for_steps(mesh: Mesh) -> int:
    return 12 * len(mesh.alive) + 64


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.scratch = Scratch()


_spare = _PerThread()


def spare_scratch(mesh: Mesh) -> Scratch:
    """This thread's scratch for work outside a query. It has room for snapping and rays, and none for a search."""
    scratch = _spare.scratch
    scratch.at_least(room_for_sources(mesh), "sources")
    scratch.trail.at_least(_room_for_steps(mesh), "triangles")
    return scratch
