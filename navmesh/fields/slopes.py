"""A field over ground that is not level. flooding.py searches it, and the kernels here read costs and paths from it."""

import math

import numpy as np

from navmesh.fields.flooding import Flood, Flooding
from navmesh.fields.places import Places, Readings, place_start
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import dot, greater, norm, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import gradient_of, height_at
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import COMPLETE, NO_WAY, START_OFF_MESH, PathBatch, begin_query, finish_query
from navmesh.paths.slopes.faces import (
    GOAL,
    ONLY_GOAL,
    FaceGraph,
    face_at,
)
from navmesh.paths.slopes.tracing import Way, add_way, best_step, has_no_width, next_step, place_on, trace_way
from navmesh.query.filters import Filter, cost_of
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Complexes, Float64Rows, Float64s, Floats, Int32s, Ints

_FIRST_GOAL = ONLY_GOAL + 1  # the goals' portals come first, in order
_SLACK = 1.0005  # what straightening may add to a path's cost
_FARTHEST_LOOK = 24  # portals, for the corner that a way heads for


class SlopeField:
    """The costs to the goals, as far as `max_cost`. It has the methods of `LevelField`."""

    def __init__(self, mesh: Mesh, filter: Filter, goals: Places, max_cost: float) -> None:
        self._flooding = Flooding(mesh, filter, goals, max_cost)
        self._flood, self._owners, self.max_cost = self._flooding.flood, goals.owner, max_cost

    def follow(self, mesh: Mesh, filter: Filter, goals: Places, slots: Ints) -> bool:
        return self._flooding.follow(mesh, filter, goals, slots)

    @property
    def mesh(self) -> Mesh:
        return self._flood.mesh

    @property
    def triangles(self) -> Ints:
        graph = self._flood.costs.graph
        return np.flatnonzero(graph.stage > graph.stamp).astype(np.int32)

    def read(self, workspace: Workspace, places: Places, count: int) -> Readings:
        """Reads the field. The readings lack their goals, which only a walk of the whole way can tell."""
        readings = Readings.blank(count)
        _read_all(self._flood, workspace.scratch, places, readings)
        return readings

    def nearest_goals(self, workspace: Workspace, places: Places, count: int) -> Ints:
        readings = Readings.blank(count)
        _find_goals(self._flood, places, self._owners, readings)
        return readings.goals

    def trace(self, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        way = workspace.extra(Way)

        def trace_more(_: PathBatch) -> None:
            way.fit()
            _trace_all(mesh, filter, self._flood, workspace.scratch, way, batch)

        batch.run(trace_more)

    def cost_ranges(self, slots: Ints, centers: Floats, radii: Floats) -> tuple[Floats, Floats]:
        ranges = np.tile([0.0, np.inf], (len(slots), 1))
        _bound_all(self._flood, slots, centers, radii, ranges)
        return ranges[:, 0], ranges[:, 1]


@subkernel
def _first_step(flood: Flood, triangle: int, point: complex) -> tuple[float, int, int, float]:
    """Finds the cheapest step from a point of a triangle, as `best_step` does."""
    mesh, costs = flood.mesh, flood.costs
    face = face_at(mesh, costs.graph, triangle, point)
    return best_step(mesh, flood.filter, costs, face, point, height_at(mesh, triangle, point), costs.count)


@kernel
def _read_all(flood: Flood, scratch: Scratch, places: Places, readings: Readings) -> None:
    for place in range(len(places.xy)):
        owner = places.owner[place]
        cost, heading = _look_ahead(flood, scratch, places.triangle[place], places.xy[place])
        if cost < readings.costs[owner] and cost <= flood.max_cost:
            readings.costs[owner], readings.headings[owner] = cost, heading


@subkernel
def _look_ahead(flood: Flood, scratch: Scratch, triangle: int, point: complex) -> tuple[float, complex]:
    """Returns the cost and the direction of a point's way. Over one plane, it goes straight to its first corner."""
    mesh, filter, costs, graph = flood.mesh, flood.filter, flood.costs, flood.costs.graph
    cost, side, curve, at = _first_step(flood, triangle, point)
    if side == NONE:
        return math.inf, 0j
    gradient, rate = _gradient(mesh, graph, graph.face_of[side]), cost_of(mesh, filter, triangle)
    target, is_straight = place_on(mesh, costs, side, at), True
    for _ in range(_FARTHEST_LOOK):
        portal, is_here = graph.portals[side >> 1], norm(target - point) <= 4 * mesh.touch
        rise, rest = dot(gradient, target - point), 0.0
        if portal.connection >= 0:
            return cost, unit(mesh.connections[portal.connection].offset if is_here else target - point)
        if portal.connection != GOAL:
            rest, side, curve, at = next_step(mesh, filter, costs, side, curve, at)
        if is_straight and portal.first_step == portal.last_step == 0:
            cost = rate * norm(complex(norm(target - point), rise)) + filter.climb * greater(rise, 0.0) + rest
        else:
            is_straight = False
        if portal.connection == GOAL:
            return cost, 0j if is_here else unit(target - point)
        ahead, following = graph.faces[graph.face_of[side]].triangle + 0, place_on(mesh, costs, side, at)
        if is_here:
            gradient, rate = _gradient(mesh, graph, graph.face_of[side]), cost_of(mesh, filter, ahead)
        elif not (
            norm(_gradient(mesh, graph, graph.face_of[side]) - gradient) < 1e-6
            and cost_of(mesh, filter, ahead) == rate
            and can_see(mesh, filter, scratch, triangle, point, ahead, following, rate)
        ):
            break
        target = following
    return cost, unit(target - point)


@subkernel
def _gradient(mesh: Mesh, graph: FaceGraph, face: int) -> complex:
    triangle = graph.faces[face].triangle
    base = mesh.parent[triangle]
    first, stop = mesh.detail_start[mesh.polygon[base]], mesh.detail_stop[mesh.polygon[base]]
    return gradient_of(mesh, base, first + face - graph.first_face[triangle] if first < stop else NONE)


@kernel
def _find_goals(flood: Flood, places: Places, goals: Int32s, readings: Readings) -> None:
    """Follows each point's way to its end. `goals` has the number to give for each goal's portal."""
    for place in range(len(places.xy)):
        owner = places.owner[place]
        cost, side, curve, at = _first_step(flood, places.triangle[place], places.xy[place])
        if cost < readings.costs[owner] and cost <= flood.max_cost:
            while flood.costs.graph.portals[side >> 1].connection != GOAL:
                _, side, curve, at = next_step(flood.mesh, flood.filter, flood.costs, side, curve, at)
            readings.costs[owner], readings.goals[owner] = cost, goals[(side >> 1) - _FIRST_GOAL]


@kernel
def _bound_all(flood: Flood, slots: Int32s, centers: Complexes, radii: Float64s, ranges: Float64Rows) -> None:
    """Bounds the costs near points of the triangles that are one face, where they change no faster than up the slope.

    The others keep the range that they have. None of them is large.
    """
    mesh, filter = flood.mesh, flood.filter
    for index in range(len(slots)):
        polygon = mesh.polygon[mesh.parent[slots[index]]]
        if mesh.detail_start[polygon] == mesh.detail_stop[polygon]:
            slope = norm(gradient_of(mesh, mesh.parent[slots[index]], NONE))
            change = radii[index] * (
                cost_of(mesh, filter, slots[index]) * norm(complex(1.0, slope)) + filter.climb * slope
            )
            cost = _first_step(flood, slots[index], centers[index])[0]
            ranges[index, 0], ranges[index, 1] = cost - change, cost + change


@kernel
def _trace_all(
    mesh: Mesh, filter: Filter, flood: Flood, scratch: Scratch, way: Way, batch: PathBatch
) -> None:
    costs = flood.costs
    while batch.done < len(batch.ends) and not batch.is_full:
        begin_query(scratch, batch)
        start, sectors = place_start(mesh, filter, scratch, batch)
        least, face = math.inf, NONE
        for sector in range(sectors):
            own = scratch.sectors.triangles[sector] + 0
            cost = _first_step(flood, own, start)[0]
            if cost < least and cost <= flood.max_cost:
                least, face = cost, face_at(mesh, costs.graph, own, start)
        scratch.ends.outcome = COMPLETE if face != NONE else NO_WAY if sectors else START_OFF_MESH
        if face != NONE and trace_way(mesh, filter, scratch, costs, way, face, start) < math.inf:
            add_way(has_no_width, None, mesh, filter, scratch, way, batch, _SLACK)
        batch.is_full = way.is_full
        finish_query(mesh, filter, scratch, batch)
