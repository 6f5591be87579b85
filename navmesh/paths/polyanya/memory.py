"""One thread's memory for interval search. It has no worst case worth reserving, so it grows on demand."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.heuristic import Heuristic
from navmesh.query.heap import push
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

# Kinds of root.
POINT = 0  # it looks every way: the start, the goal, a link's exit, or a vertex where a link begins
TURN = 1  # a wall vertex, which looks only where its parent cannot
IMAGE = 2  # its parent as seen through a wide link: the rays start from here, but count only past the exit

# A place from which the path runs straight.
ROOT = np.dtype(
    [
        ("xy", np.complex128),
        ("entry", np.complex128),  # where its link was entered
        ("cost", np.float64),  # from the start, in units of length on the cheapest ground
        ("kind", np.int32),
        ("key", np.int32),  # of its arrival, or NONE
        ("parent", np.int32),
        ("step", np.int32),  # in which its parent reached it, or its link
        ("corner", np.int32),  # of a turn
        ("connection", np.int32),  # the link that led to it, or NONE
        ("child", np.int32),  # these two are set only along the path that was found
        ("place", np.int32),  # in its leg's corridor
    ],
    align=True,
)

# The part of an edge that a root sees. With no entry, it stands for a root that has yet to look round.
CONE = np.dtype(
    [
        ("left", np.complex128),
        ("right", np.complex128),
        ("root", np.int32),
        ("entry", np.int32),  # the half-edge of the triangle ahead
        ("step", np.int32),  # of the triangle behind
    ],
    align=True,
)

_STEP = np.dtype([("triangle", np.int32), ("previous", np.int32)])
_ARRIVAL = np.dtype([("cost", np.float64), ("stamp", np.int64)])
_FIRST_ROOM = 256
_FLOOD_ROOM = 16  # a triangle; pages that a flood does not reach cost nothing
_TIE = 1e-14  # a saving of less than this share is rounding


class Search(Bundle):
    stamp: int = scalar(int)
    cost_limit: float = scalar(float)  # dearer ground counts as wall
    has_borders: bool = scalar(bool)  # some ground is dearer than that
    is_flood: bool = scalar(bool)  # there is no goal: measure the way to every vertex
    floor: float = scalar(float)  # the estimate of the cone at hand
    best: float = scalar(float)  # the cost to beat
    found: int = scalar(int)  # the goal's root, or NONE
    leg: int = scalar(int)  # the root that begins the next leg to be read

    roots: Records = column(ROOT)
    root_count: int = scalar(int)
    cones: Records = column(CONE)
    cone_count: int = scalar(int)
    steps: Records = column(_STEP)  # the triangles passed, as a tree
    step_count: int = scalar(int)
    is_full: bool = scalar(bool)

    arrivals: Records = column(_ARRIVAL)  # the cheapest yet: by vertex, then two for each connection's exit

    goal: complex = scalar(complex)
    heuristic: Heuristic = part(Heuristic)

    def fit(self, mesh: Mesh, scratch: Scratch) -> None:
        """Make room for this mesh, and more of whatever the last search ran out of."""
        if len(self.roots) == 0:
            rows = len(mesh.alive) * _FLOOD_ROOM if self.is_flood else 0
            self.renew(rows + _FIRST_ROOM, "cones", "steps", "roots")
        if self.is_full:
            used = {"roots": self.root_count, "cones": self.cone_count, "steps": self.step_count}
            for name, count in used.items():
                self.renew(max(len(getattr(self, name)), 3 * count), name)
            self.is_full = False
        keys = len(mesh.twin) + 2 * len(mesh.connections)
        if len(self.arrivals) < keys:
            self.resize(keys + 2 * len(mesh.connections), "arrivals")
        if len(scratch.heap.place) < len(self.cones):
            scratch.heap.make_room(len(self.cones))


@subkernel
def begin(search: Search, scratch: Scratch, best: float) -> None:
    search.stamp += 1
    search.root_count = search.cone_count = search.step_count = scratch.heap.size = 0
    search.floor, search.best, search.found = 0.0, best, NONE


@hot_subkernel
def new_step(search: Search, triangle: int, previous: int) -> int:
    index = search.step_count
    search.steps[index].triangle, search.steps[index].previous = triangle, previous
    search.step_count = _after(search, index, len(search.steps))
    return index


@subkernel
def new_root(search: Search, kind: int, xy: complex, cost: float, key: int, parent: int, step: int) -> int:
    index = search.root_count
    root = search.roots[index]
    root.kind, root.xy, root.cost, root.key, root.parent, root.step = kind, xy, cost, key, parent, step
    root.connection = root.corner = NONE
    search.root_count = _after(search, index, len(search.roots))
    return index


@subkernel
def queue(
    search: Search,
    scratch: Scratch,
    root: int,
    entry: int,
    step: int,
    left: complex,
    right: complex,
    estimate: float,
) -> None:
    """Put a cone on the heap, unless no path through it can be the best."""
    if estimate < search.best and not search.is_full:
        index = search.cone_count
        cone = search.cones[index]
        cone.root, cone.entry, cone.step, cone.left, cone.right = root, entry, step, left, right
        search.cone_count = _after(search, index, len(search.cones))
        push(scratch.heap, index, estimate if estimate > search.floor else search.floor)


@hot_subkernel
def best_arrival(search: Search, key: int) -> float:
    return search.arrivals[key].cost if search.arrivals[key].stamp == search.stamp else math.inf


@subkernel
def arrive(search: Search, key: int, cost: float) -> bool:
    """Note an arrival. False if it is no cheaper than an earlier one."""
    if not cost < best_arrival(search, key) * (1 - _TIE):
        return False
    search.arrivals[key].cost, search.arrivals[key].stamp = cost, search.stamp
    return True


@subkernel
def _after(search: Search, index: int, room: int) -> int:
    """The next free row. A full table reuses its last, and the search stops at its next pop."""
    if index + 1 < room:
        return index + 1
    search.is_full = True
    return index
