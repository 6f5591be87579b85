"""A field over ground that is not level: the search over faces (paths/slopes/), run from all the goals."""

import math

import numpy as np

from navmesh.fields.reading import Places, Readings
from navmesh.fields.tracing import place_start
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import COMPLETE, NO_WAY, START_OFF_MESH, PathBatch, begin_query, finish_query
from navmesh.paths.slopes.costs import Costs
from navmesh.paths.slopes.faces import GOAL, add_goal, add_links, face_at
from navmesh.paths.slopes.spreading import Aim, add_source, begin, spread
from navmesh.paths.slopes.tracing import Way, add_way, best_step, next_step, place_on, trace_way
from navmesh.query.filters import Filter, cost_of
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Complexes, Float64s, Floats, Int32s, Ints

_TOLERANCE = 0.004
_SLACK = 1.0005  # what straightening may add to a path's cost
_FARTHEST_LOOK = 24  # portals, for the corner that a way heads for


class SlopeField:
    """The costs to the goals, as far as `max_cost`. It has the methods of `LevelField`."""

    def __init__(self, mesh: Mesh, filter: Filter, goals: Places, max_cost: float) -> None:
        self.mesh, self.filter, self.max_cost = mesh, filter, max_cost
        costs = self._costs = Costs()
        aim, portals = Aim(tolerance=_TOLERANCE, limit=max_cost, face=NONE), np.zeros(len(goals.xy), np.int32)
        costs.ground.forget(mesh, mesh.base_count + len(mesh.detail_xy) if max_cost == math.inf else 0)
        while True:
            costs.fit()
            _flood(mesh, filter, costs, aim, goals.triangle, goals.xy, portals)
            if not (costs.is_full or costs.ground.is_full):
                break
            costs.ground.forget(mesh)
        costs.heap.make_room(0)
        order = np.argsort(portals)
        self._goal_portals, self._goal_owners = portals[order], goals.owner[order]

    @property
    def triangles(self) -> Ints:
        """Those that hold all the ground within `max_cost`."""
        ground = self._costs.ground
        return np.flatnonzero(ground.stage > ground.stamp).astype(np.int32)

    def read(self, workspace: Workspace, places: Places, count: int) -> Readings:
        readings = Readings(np.full(count, np.inf), np.zeros(count, complex))
        _read_all(self.mesh, self.filter, workspace.scratch, self._costs, self.max_cost, *places, *readings)
        return readings

    def nearest_goals(self, places: Places, count: int) -> Ints:
        least, portals = np.full(count, np.nextafter(self.max_cost, np.inf)), np.full(count, NONE, np.int32)
        _follow_all(self.mesh, self.filter, self._costs, *places, least, portals)
        portals[portals != NONE] = self._goal_owners[
            np.searchsorted(self._goal_portals, portals[portals != NONE])
        ]
        return portals

    def trace(self, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        way = workspace.extra(Way)

        def trace_more(_: PathBatch) -> None:
            way.fit()
            _trace_all(mesh, filter, workspace.scratch, self._costs, way, self.max_cost, batch)

        batch.run(trace_more)

    def cost_ranges(self, slots: Ints, centers: Floats, radii: Floats) -> tuple[Floats, Floats]:
        lowest, highest = np.zeros(len(slots)), np.full(len(slots), np.inf)
        _bound_all(self.mesh, self.filter, self._costs, slots, centers, radii, lowest, highest)
        return lowest, highest


@kernel
def _flood(
    mesh: Mesh, filter: Filter, costs: Costs, aim: Aim, triangles: Int32s, xy: Complexes, portals: Int32s
) -> None:
    add_links(mesh, costs.ground)
    begin(costs, aim)
    for place in range(len(xy)):
        portals[place] = add_goal(mesh, costs.ground, triangles[place], xy[place])
        add_source(costs, portals[place])
    spread(mesh, filter, costs, aim)


@subkernel
def _first_step(
    mesh: Mesh, filter: Filter, costs: Costs, triangle: int, point: complex
) -> tuple[float, int, int, float]:
    return best_step(mesh, filter, costs, face_at(mesh, costs.ground, triangle, point), point, costs.count)


@kernel
def _read_all(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    costs: Costs,
    max_cost: float,
    owners: Int32s,
    triangles: Int32s,
    xy: Complexes,
    least: Float64s,
    headings: Complexes,
) -> None:
    for place in range(len(xy)):
        cost, side, curve, at = _first_step(mesh, filter, costs, triangles[place], xy[place])
        if cost < least[owners[place]] and cost <= max_cost:
            least[owners[place]] = cost
            headings[owners[place]] = _heading(
                mesh, filter, scratch, costs, triangles[place], xy[place], side, curve, at
            )


@subkernel
def _heading(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    costs: Costs,
    triangle: int,
    point: complex,
    side: int,
    curve: int,
    at: float,
) -> complex:
    """The direction of a way that begins with this step. Over one plane it heads straight for its first corner."""
    ground, target = costs.ground, place_on(mesh, costs, side, at)
    gradient, rate = ground.faces[ground.face_of[side]].gradient, cost_of(mesh, filter, triangle)
    for _ in range(_FARTHEST_LOOK):
        is_here, connection = norm(target - point) <= 4 * mesh.touch, ground.portals[side >> 1].connection
        if connection != NONE:
            return (
                unit(target - point)
                if not is_here
                else 0j
                if connection == GOAL
                else unit(mesh.connections[connection].offset)
            )
        _, side, curve, at = next_step(mesh, filter, costs, side, curve, at)
        face, following = ground.faces[ground.face_of[side]], place_on(mesh, costs, side, at)
        if is_here:
            gradient, rate = face.gradient, cost_of(mesh, filter, face.triangle)
        elif not (
            norm(face.gradient - gradient) < 1e-6
            and cost_of(mesh, filter, face.triangle) == rate
            and can_see(mesh, filter, scratch, triangle, point, face.triangle, following, rate)
        ):
            break
        target = following
    return unit(target - point)


@kernel
def _follow_all(
    mesh: Mesh,
    filter: Filter,
    costs: Costs,
    owners: Int32s,
    triangles: Int32s,
    xy: Complexes,
    least: Float64s,
    portals: Int32s,
) -> None:
    for place in range(len(xy)):
        cost, side, curve, at = _first_step(mesh, filter, costs, triangles[place], xy[place])
        if cost < least[owners[place]]:
            while costs.ground.portals[side >> 1].connection != GOAL:
                _, side, curve, at = next_step(mesh, filter, costs, side, curve, at)
            least[owners[place]], portals[owners[place]] = cost, side >> 1


@kernel
def _bound_all(
    mesh: Mesh,
    filter: Filter,
    costs: Costs,
    slots: Int32s,
    centers: Complexes,
    radii: Float64s,
    lowest: Float64s,
    highest: Float64s,
) -> None:
    """Only a triangle that is one face can be large, and there the cost changes no faster than up its slope."""
    for index in range(len(slots)):
        polygon = mesh.polygon[mesh.parent[slots[index]]]
        if mesh.detail_start[polygon] == mesh.detail_stop[polygon]:
            slope = norm(costs.ground.faces[costs.ground.first_face[slots[index]]].gradient)
            change = radii[index] * (
                cost_of(mesh, filter, slots[index]) * norm(complex(1.0, slope)) + filter.climb * slope
            )
            cost = _first_step(mesh, filter, costs, slots[index], centers[index])[0]
            lowest[index], highest[index] = cost - change, cost + change


@kernel
def _trace_all(
    mesh: Mesh, filter: Filter, scratch: Scratch, costs: Costs, way: Way, max_cost: float, batch: PathBatch
) -> None:
    while batch.done < len(batch.ends) and not batch.is_full:
        begin_query(scratch, batch)
        start, sectors = place_start(mesh, filter, scratch, batch)
        least, face = math.inf, NONE
        for sector in range(sectors):
            own = face_at(mesh, costs.ground, scratch.sectors.triangles[sector], start)
            cost = best_step(mesh, filter, costs, own, start, costs.count)[0]
            if cost < least and cost <= max_cost:
                least, face = cost, own
        scratch.ends.outcome = COMPLETE if face != NONE else NO_WAY if sectors else START_OFF_MESH
        if face != NONE and trace_way(mesh, filter, costs, way, face, start):
            add_way(mesh, filter, scratch, way, batch, _SLACK)
        batch.is_full = way.is_full
        finish_query(mesh, filter, scratch, batch)
