"""The search over faces (paths/slopes/) from all of a field's goals, and how it follows an edit.

Its costs are approximate, and depend on the order in which it comes to the faces. So a repair of just the ground that
an edit affects would not give the answers of a new search. Instead the search goes back to a checkpoint from before it
came to the changed triangles, and goes on from there. That gives the same answers, bit for bit.
"""

from typing import NamedTuple

import numpy as np

from navmesh.fields.places import Places, Sources
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.kernels import Bundle, column, kernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.slopes.costs import Costs
from navmesh.paths.slopes.faces import FaceGraph, add_faces, add_link_portals, add_portals, place_goal, unlist
from navmesh.paths.slopes.spreading import Scope, add_source, advance, begin
from navmesh.query.filters import Filter
from navmesh.support.arrays import Floats, Ints

_TOLERANCE = 0.004
_LEAST_STEPS = 256  # between checkpoints
_STEPS_PER_QUEUED = 4  # for each portal in the queue, which a checkpoint copies


class Flood(Bundle):
    """What the kernels of a field over slopes read."""

    mesh: Mesh = part(Mesh)
    filter: Filter = part(Filter)
    costs: Costs = part(Costs)
    scope: Scope = part(Scope)
    max_cost: float = scalar(float)

    arrivals: Ints = column(np.int32)  # the connections, in order of the triangles that they land on
    opened: Ints = column(np.int32)  # the triangles whose portals have been made, in that order
    opened_count: int = scalar(int)


class _Checkpoint(NamedTuple):
    """How far the search had come. Its tables only grow, so their lengths and the queue say all."""

    curves: int
    knots: int
    faces: int
    portals: int
    opened: int
    queued: Ints  # the heap's portals
    priorities: Floats
    pending: Ints  # of their curves


class Flooding:
    """Fills a `Flood` with the costs to some goals, and keeps it in step with the mesh."""

    def __init__(self, mesh: Mesh, filter: Filter, goals: Places, max_cost: float) -> None:
        scope = Scope(tolerance=_TOLERANCE, limit=max_cost, face=NONE)
        flood = self.flood = Flood(mesh=mesh, filter=filter, scope=scope, max_cost=max_cost)
        self._goals, self._links, self._landings = _identity_of(goals), Sources(), np.zeros(0, np.int32)
        flood.costs.forget(mesh)
        while not _add_goals(flood, goals):
            flood.costs.grow()
            flood.costs.forget(mesh)
        self._checkpoints = [self._checkpoint()]
        self._follow_links()
        self._run()

    def follow(self, mesh: Mesh, filter: Filter, goals: Places, slots: Ints) -> bool:
        """Catches up with an edit in which these slots died or were born. Returns False if it must be made afresh."""
        flood, graph = self.flood, self.flood.costs.graph
        if _identity_of(goals) != self._goals:
            return False
        flood.mesh, flood.filter = mesh, filter
        graph.fit(mesh)
        twins = mesh.twin.reshape(-1, 3)[slots[mesh.alive[slots]]]
        entered = np.concatenate([twins[twins != WALL] // 3, self._follow_links()])
        # A changed triangle matters once it has faces, and one that leads to it once it has portals.
        seen = np.append(
            slots[graph.stage[slots] >= graph.stamp], entered[graph.stage[entered] > graph.stamp]
        )
        if len(seen) == 0:
            return True
        earliest = graph.first_face[seen].min()
        self._checkpoints = [each for each in self._checkpoints if each.faces <= earliest]
        if not self._checkpoints:
            return False
        self._go_back()
        self._run()
        return True

    def _follow_links(self) -> Ints:
        """Takes up the mesh's connections. Returns the triangles on which one has begun or ceased to land."""
        flood, links, connections = self.flood, self._links, self.flood.mesh.connections
        rows = np.arange(1, len(connections) + 1, dtype=np.int32)  # counted from 1, since 0 marks a new one
        gone = links.change_to_connections(connections)
        if len(gone) == 0 and np.array_equal(links.values, rows):
            return gone
        is_new = links.values == 0
        changed = np.append(self._landings[gone - 1], connections["landing"][is_new])
        if ((links.values != rows) & ~is_new).any():  # the mesh's table has moved rows into its holes
            moved_to = np.zeros(len(self._landings) + 1, np.int32)
            moved_to[links.values] = rows - 1
            of_portals = flood.costs.graph.portals["connection"][1 : flood.costs.graph.portal_count]
            of_portals[of_portals >= 0] = moved_to[of_portals[of_portals >= 0] + 1]
        links.values, self._landings = rows, connections["landing"].copy()
        flood.arrivals = np.lexsort((connections["first"], connections["link"], self._landings))
        return changed

    def _run(self) -> None:
        flood, costs = self.flood, self.flood.costs
        if len(flood.opened) < len(costs.graph.stage) + 2:
            flood.resize(len(costs.graph.stage) + 2, "opened")
        while costs.heap.size:
            if _advance_by(flood, max(_LEAST_STEPS, _STEPS_PER_QUEUED * costs.heap.size)):
                self._checkpoints.append(self._checkpoint())
            else:  # a step that is cut short would make the answers depend on the sizes of the tables
                costs.grow()
                self._go_back()

    def _checkpoint(self) -> _Checkpoint:
        costs, heap = self.flood.costs, self.flood.costs.heap
        queued = heap.item[: heap.size].copy()
        return _Checkpoint(
            curves=costs.count,
            knots=costs.knot_count,
            faces=costs.graph.face_count,
            portals=costs.graph.portal_count,
            opened=self.flood.opened_count,
            queued=queued,
            priorities=heap.priority[: heap.size].copy(),
            pending=costs.curves["pending"][costs.newest[queued]],
        )

    def _go_back(self) -> None:
        """Undos all that the search has done since its last checkpoint."""
        flood, last = self.flood, self._checkpoints[-1]
        costs, graph, heap = flood.costs, flood.costs.graph, flood.costs.heap
        graph.stage[flood.opened[last.opened : flood.opened_count]] = graph.stamp
        graph.stage[graph.faces["triangle"][last.faces : graph.face_count]] = 0
        _drop_newest(costs, last.curves, last.portals)
        costs.knot_count, graph.face_count, flood.opened_count = last.knots, last.faces, last.opened
        size = heap.size = len(last.queued)
        heap.item[:size], heap.priority[:size] = last.queued, last.priorities
        heap.place[last.queued] = np.arange(size)
        costs.curves["pending"][costs.newest[last.queued]] = last.pending


def _identity_of(goals: Places) -> bytes:
    return goals.owner.tobytes() + goals.triangle.tobytes() + goals.xy.tobytes()


@kernel
def _add_goals(flood: Flood, goals: Places) -> bool:
    """Makes each goal a portal that costs nothing. Returns False if there is no room."""
    costs, graph = flood.costs, flood.costs.graph
    begin(costs, flood.scope)
    for place in range(len(goals.xy)):
        graph.is_full |= graph.portal_count == len(graph.portals)
        if graph.is_full or not add_faces(flood.mesh, graph, goals.triangle[place]):
            return False
        place_goal(flood.mesh, graph, graph.portal_count, goals.triangle[place], goals.xy[place])
        add_source(costs, graph.portal_count)
        graph.portal_count += 1
    return not costs.is_full


@kernel
def _advance_by(flood: Flood, steps: int) -> bool:
    """Takes so many steps of the search, or those that are left. Returns False if the room runs out."""
    costs = flood.costs
    while steps > 0 and costs.heap.size and not (costs.is_full or costs.graph.is_full):
        advance(_open, flood, flood.mesh, flood.filter, costs, flood.scope)
        steps -= 1
    return not (costs.is_full or costs.graph.is_full)


@subkernel
def _open(mesh: Mesh, graph: FaceGraph, flood: Flood, triangle: int) -> None:
    """Makes a triangle's portals, with those of the links that land on it. A link that it never nears costs nothing."""
    flood.opened[flood.opened_count] = triangle
    flood.opened_count += 1
    add_portals(mesh, graph, None, triangle)
    low, high = 0, len(flood.arrivals)
    while low < high:
        middle = (low + high) >> 1
        if mesh.connections[flood.arrivals[middle]].landing < triangle:
            low = middle + 1
        else:
            high = middle
    while low < len(flood.arrivals) and mesh.connections[flood.arrivals[low]].landing == triangle:
        add_link_portals(mesh, graph, flood.arrivals[low] + 0)
        low += 1


@kernel
def _drop_newest(costs: Costs, curves: int, portals: int) -> None:
    """Takes out all but the first so many curves and portals."""
    while costs.count > curves:
        costs.count -= 1
        curve = costs.curves[costs.count]
        if curve.older != NONE:
            costs.newest[curve.portal] = curve.older
    while costs.graph.portal_count > portals:
        costs.graph.portal_count -= 1
        unlist(costs.graph, costs.graph.portal_count)
