"""A field over ground that is not level: the search over faces (paths/slopes/), run from all the goals."""

import math

import numpy as np

from navmesh.fields.reading import Places, Readings
from navmesh.fields.tracing import place_start
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.geometry.plane import dot, greater, norm, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import gradient_of, height_at
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import COMPLETE, NO_WAY, START_OFF_MESH, PathBatch, begin_query, finish_query
from navmesh.paths.slopes.costs import Costs
from navmesh.paths.slopes.faces import (
    GOAL,
    ONLY_GOAL,
    Faces,
    add_faces,
    add_links,
    add_portals,
    face_at,
    place_goal,
)
from navmesh.paths.slopes.spreading import Aim, add_source, begin, spread
from navmesh.paths.slopes.tracing import Way, add_way, best_step, has_no_width, next_step, place_on, trace_way
from navmesh.query.filters import Filter, cost_of
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Complexes, Float64s, Floats, Int32s, Ints

_TOLERANCE = 0.004
_FIRST_GOAL = ONLY_GOAL + 1  # the goals' portals come first, in order
_SLACK = 1.0005  # what straightening may add to a path's cost
_FARTHEST_LOOK = 24  # portals, for the corner that a way heads for


class SlopeField:
    """The costs to the goals, as far as `max_cost`. It has the methods of `LevelField`."""

    def __init__(self, mesh: Mesh, filter: Filter, goals: Places, max_cost: float) -> None:
        self.mesh, self.filter, self.max_cost = mesh, filter, max_cost
        costs = self._costs = Costs()
        aim, self._owners = Aim(tolerance=_TOLERANCE, limit=max_cost, face=NONE), goals.owner
        costs.forget(mesh)
        while not _add_goals(mesh, costs, aim, goals.triangle, goals.xy):
            costs.grow()
            costs.forget(mesh)
        while not _flood(mesh, filter, costs, aim):
            costs.grow()
        costs.heap.make_room(0)
        self._sources = _sources_of(mesh, goals)

    def follow(self, mesh: Mesh, filter: Filter, goals: Places, slots: Ints) -> bool:
        """Whether it still holds, now that the triangles in these slots have died or been born. It is not repaired."""
        ground, self.mesh, self.filter = self._costs.ground, mesh, filter
        if len(mesh.alive) > len(ground.stage) or _sources_of(mesh, goals) != self._sources:
            return False
        twins = mesh.twin.reshape(-1, 3)[slots[mesh.alive[slots]]]
        return not (ground.stage[np.append(slots, twins[twins != WALL] // 3)] >= ground.stamp).any()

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
        portals[portals != NONE] = self._owners[portals[portals != NONE] - _FIRST_GOAL]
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


def _sources_of(mesh: Mesh, goals: Places) -> list[bytes]:
    links = (mesh.connections[name] for name in mesh.connections.dtype.names or ())
    return [column.tobytes() for column in (*goals, *links)]


@kernel
def _add_goals(mesh: Mesh, costs: Costs, aim: Aim, triangles: Int32s, xy: Complexes) -> bool:
    ground = costs.ground
    begin(costs, aim)
    for place in range(len(xy)):
        ground.is_full |= ground.portal_count == len(ground.portals)
        if ground.is_full or not add_faces(mesh, ground, triangles[place]):
            return False
        place_goal(mesh, ground, ground.portal_count, triangles[place], xy[place])
        add_source(costs, ground.portal_count)
        ground.portal_count += 1
    add_links(mesh, ground)
    return not (ground.is_full or costs.is_full)


@kernel
def _flood(mesh: Mesh, filter: Filter, costs: Costs, aim: Aim) -> bool:
    return spread(add_portals, None, mesh, filter, costs, aim)


@subkernel
def _first_step(
    mesh: Mesh, filter: Filter, costs: Costs, triangle: int, point: complex
) -> tuple[float, int, int, float]:
    face = face_at(mesh, costs.ground, triangle, point)
    return best_step(mesh, filter, costs, face, point, height_at(mesh, triangle, point), costs.count)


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
        if side != NONE:
            cost, heading = _look_ahead(
                mesh, filter, scratch, costs, triangles[place], xy[place], (cost, side, curve, at)
            )
            if cost < least[owners[place]] and cost <= max_cost:
                least[owners[place]], headings[owners[place]] = cost, heading


@subkernel
def _look_ahead(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    costs: Costs,
    triangle: int,
    point: complex,
    step: tuple[float, int, int, float],
) -> tuple[float, complex]:
    """The cost and the direction of a way that begins with a step. Over one plane, it goes straight to a corner."""
    ground, (cost, side, curve, at) = costs.ground, step
    gradient, rate = _gradient(mesh, ground, ground.face_of[side]), cost_of(mesh, filter, triangle)
    target, is_straight = place_on(mesh, costs, side, at), True
    for _ in range(_FARTHEST_LOOK):
        portal, is_here = ground.portals[side >> 1], norm(target - point) <= 4 * mesh.touch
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
        ahead, following = ground.faces[ground.face_of[side]].triangle + 0, place_on(mesh, costs, side, at)
        if is_here:
            gradient, rate = _gradient(mesh, ground, ground.face_of[side]), cost_of(mesh, filter, ahead)
        elif not (
            norm(_gradient(mesh, ground, ground.face_of[side]) - gradient) < 1e-6
            and cost_of(mesh, filter, ahead) == rate
            and can_see(mesh, filter, scratch, triangle, point, ahead, following, rate)
        ):
            break
        target = following
    return cost, unit(target - point)


@subkernel
def _gradient(mesh: Mesh, ground: Faces, face: int) -> complex:
    triangle = ground.faces[face].triangle
    base = mesh.parent[triangle]
    first, stop = mesh.detail_start[mesh.polygon[base]], mesh.detail_stop[mesh.polygon[base]]
    return gradient_of(mesh, base, first + face - ground.first_face[triangle] if first < stop else NONE)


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
            slope = norm(gradient_of(mesh, mesh.parent[slots[index]], NONE))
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
            own = scratch.sectors.triangles[sector] + 0
            cost = _first_step(mesh, filter, costs, own, start)[0]
            if cost < least and cost <= max_cost:
                least, face = cost, face_at(mesh, costs.ground, own, start)
        scratch.ends.outcome = COMPLETE if face != NONE else NO_WAY if sectors else START_OFF_MESH
        if face != NONE and trace_way(mesh, filter, scratch, costs, way, face, start) < math.inf:
            add_way(has_no_width, None, mesh, filter, scratch, way, batch, _SLACK)
        batch.is_full = way.is_full
        finish_query(mesh, filter, scratch, batch)
