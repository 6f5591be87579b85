"""One thread's working memory. It is stamped rather than cleared.

Every array is sized for the worst case, so kernels never run out. Pages that no query touches cost nothing.
"""

import threading

import numpy as np

from navmesh.kernels import Bundle, column, part, scalar
from navmesh.mesh.index import room_for_sources
from navmesh.mesh.layout import Layout
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.profile import Profile
from navmesh.query.heap import Heap
from navmesh.support.arrays import Floats, Ints, Records

# Where an end was put on the mesh.
SNAPPED = np.dtype([("xy", np.complex128), ("height", np.float64), ("triangle", np.int64)])


class Ends(Bundle):
    """The query at hand, with both ends on the mesh."""

    start: complex = scalar(complex)
    start_triangle: int = scalar(int)
    goal: complex = scalar(complex)
    goal_triangle: int = scalar(int)
    outcome: int = scalar(int)
    max_cost: float = scalar(float)  # the search looks no further
    expanded: int = scalar(int)  # nodes, so far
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
    # By triangle, in dead ends; these count while they equal `goal_stamp`.
    leads_to_goal: Ints = column(np.int64)
    stack: Ints = column(np.int32)
    stack_size: int = scalar(int)


class Sectors(Bundle):
    """The sectors round a point (sectors.py). They have a stamp of their own, since listing them reads `Visited`."""

    stamp: int = scalar(int)
    seen: Ints = column(np.int64)  # by triangle
    triangles: Ints = column(np.int32)  # one for each sector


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
    """All the working memory that any query may use."""

    ends: Ends = part(Ends)
    visited: Visited = part(Visited)
    sectors: Sectors = part(Sectors)
    heap: Heap = part(Heap)
    corridor: Corridor = part(Corridor)
    trail: Trail = part(Trail)
    profile: Profile = part(Profile)
    sources: Ints = column(np.int32)  # the triangles that may hold a point
    layout: Layout = part(Layout)  # the mesh's own

    def fit(self, mesh: Mesh) -> None:
        """Makes room for any query on `mesh`."""
        if self.layout is not mesh.layout:
            self.layout = mesh.layout
        self.at_least(room_for_sources(mesh), "sources")
        if mesh.has_slopes:
            self.profile.fit(mesh)
        slots = len(mesh.alive) + 1  # an empty mesh needs room too
        if slots > len(self.visited.triangles):
            nodes, steps = 3 * slots + 16, _room_for_steps(mesh)
            self.ends.renew(2, "snapped")
            self.visited.renew(nodes, "stack")
            self.sectors.renew(nodes, "seen", "triangles")
            self.heap.renew(nodes, "priority", "item", "place")
            self.corridor.renew(steps, "triangles", "corners", "corner_steps")
            self.trail.renew(steps, "triangles")
            # The last tells what there is room for, so an interruption must not find it done first.
            self.visited.renew(slots, "islands", "leads_to_goal", "triangles")


def _room_for_steps(mesh: Mesh) -> int:
    return 12 * len(mesh.alive) + 64


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.scratch = Scratch()


_spare = _PerThread()


def spare_scratch(mesh: Mesh) -> Scratch:
    """Returns this thread's scratch for work outside a query.

    It has room for snapping and rays, and none for a search.
    """
    scratch = _spare.scratch
    scratch.at_least(room_for_sources(mesh), "sources")
    scratch.profile.fit(mesh)
    scratch.trail.at_least(_room_for_steps(mesh), "triangles")
    return scratch
