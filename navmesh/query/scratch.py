"""One thread's working memory. It is stamped rather than cleared.

Every array is sized for the worst case, so kernels never run out. Pages that no query touches cost nothing.
"""

import numpy as np

from navmesh.kernels import Bundle, column, scalar
from navmesh.mesh.pool import LANDMARKS, Mesh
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


class Scratch(Bundle):
    # The query at hand, with both ends on the mesh.
    start: complex = scalar(complex)
    start_triangle: int = scalar(int)
    goal: complex = scalar(complex)
    goal_triangle: int = scalar(int)
    outcome: int = scalar(int)
    expanded: int = scalar(int)

    stamp: int = scalar(int)
    seen: Ints = column(np.int64)  # by triangle
    seen_island: Ints = column(np.int64)
    leads_to_goal: Ints = column(np.int64)  # by triangle, in dead ends
    stack: Ints = column(np.int32)
    stack_size: int = scalar(int)

    # See sides.py. It has a stamp of its own, since it reads the marks above.
    side_stamp: int = scalar(int)
    on_side: Ints = column(np.int64)  # by triangle
    sides: Ints = column(np.int32)

    nodes: Records = column(NODE)
    node_count: int = scalar(int)
    node_of_key: Ints = column(np.int32)
    heap_priority: Floats = column(np.float64)
    heap_item: Ints = column(np.int32)
    heap_place: Ints = column(np.int32)  # by item
    heap_size: int = scalar(int)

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

    # A leg is a walk between links. Its lane is the triangles that it passes, in order.
    leg_start: complex = scalar(complex)
    leg_end: complex = scalar(complex)
    leg_connection: int = scalar(int)  # the link that follows it, or NONE
    lane: Ints = column(np.int32)
    lane_size: int = scalar(int)
    trail: Ints = column(np.int32)  # a lane in the making
    trail_size: int = scalar(int)
    bend_xy: Floats = column(np.complex128)  # the leg pulled taut, ends included
    bend_step: Ints = column(np.int32)  # where in the lane each bend lies
    bend_count: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        """Make room for any query on `mesh`."""
        slots, connections = len(mesh.alive), len(mesh.connections)
        if slots > len(self.seen) or connections + 2 > len(self.targets):
            connections = 2 * connections + 16
            nodes, steps = 3 * slots + connections + 4, 12 * slots + 64
            self._renew(slots, "seen", "seen_island", "leads_to_goal", "on_side", "sides")
            self._renew(nodes, "stack", "nodes", "node_of_key", "heap_priority", "heap_item", "heap_place")
            self._renew(steps, "lane", "trail", "bend_xy", "bend_step")
            self._renew(connections + 2, "targets")
            self._renew(2 * connections + 2, "place_rows", "link_ends")
            self._renew(min(connections, MAX_SURVEYED) ** 2, "link_walks")
            self.surveyed_count = 0

    def _renew(self, rows: int, *names: str) -> None:
        self.resize(0, *names)
        self.resize(rows, *names)
