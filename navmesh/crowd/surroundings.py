"""Finds a way round blockers on a copy of only the ground near the agent. The way then rejoins its path.

On a large mesh that spares a copy of the whole, which most detours do not need. Call it while reading.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from navmesh.carving.cuts import Placement, middle_of
from navmesh.crowd import planning
from navmesh.crowd.memory import Context
from navmesh.crowd.records import END, STANDING
from navmesh.crowd.table import AgentTable
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import as_complex, greater, norm, segment_distance
from navmesh.geometry.poses import IDENTITY
from navmesh.geometry.shapes import Volume
from navmesh.kernels import kernel
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into
from navmesh.mesh.views import as_one_tile, in_world
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.clearance.clearance_mesh import whole_clearance_mesh
from navmesh.paths.methods import METHODS, solver_for
from navmesh.query.filters import ANY_COST, Filter, across
from navmesh.query.heap import pop, push
from navmesh.query.probes import cast_ray
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Complexes, Flags, Floats, Int32s, Int64s, Ints, Records
from navmesh.world.live import Changes, LiveWorld
from navmesh.world.states import ShapeState, SurfaceState, TileState
from navmesh.world.world import World

_FIRST_SIZE, _GROWTH = 512, 4  # triangles, and the factor from one try to the next
_LARGEST_SHARE = 1 / 16  # of the mesh
_MOST_GOALS = 16  # of a field, that are tried
_REJOIN = 0.7  # the share of the copy's radius at which the way rejoins the path


class NearbyWay(NamedTuple):
    """What a search of an agent's surroundings has found."""

    path: PathBatch | None
    is_final: bool  # no search of the whole mesh is needed: there is a path, or there can be none


def search_nearby(table: AgentTable, row: int, volumes: Collection[Volume]) -> NearbyWay:
    """Searches ever larger copies of an agent's surroundings for a way round these volumes of its surface."""
    agent, size = table.agents[row], _FIRST_SIZE
    agent_type = table.types[agent["type"]]
    most = _LARGEST_SHARE * agent_type.world.mesh.base_count
    path = planning.way_ahead(table, row) if size <= most else None
    while path and path.summary[0, answers.CORNER_STOP] > 1 and size <= most:
        slots = np.empty(size, np.int32)
        count, radius = _list_nearest(agent_type.context, row, slots)
        rejoin, onward = _point_on(table, row, path, _REJOIN * radius)
        slots = np.sort(slots[:count])
        mesh, workspace = _carved_copy(agent_type.world, slots, volumes), Workspace()
        workspace.fit(mesh)
        if found := _rejoining(table, row, mesh, workspace, path, rejoin, onward):
            return NearbyWay(found, True)
        if _is_sealed_off(table, row, mesh, slots, radius):
            return NearbyWay(None, True)
        if count < size:
            break
        size *= _GROWTH
    return NearbyWay(None, False)


def goal_reach(agent: Records) -> float:
    """Returns how near to its end a detour must lead."""
    return float(agent["settings"]["stopping_distance"] + agent["settings"]["radius"] / 10)


def _is_sealed_off(table: AgentTable, row: int, copy: Mesh, slots: Ints, radius: float) -> bool:
    """Returns whether the copy shows that the agent, or its goal, is shut in with no way to the other.

    The copy was made of the triangles `slots`, and holds all the ground within `radius` of the agent.
    """
    agent = table.agents[row]
    agent_type, here = table.types[agent["type"]], complex(agent["xy"])
    filter = agent_type.world.filter_for(table.filter_of(row))
    mesh = agent_type.world.mesh
    if filter.clearance > 0:  # the copy's rim is a wall too, and closes gaps near it
        copy, radius = whole_clearance_mesh(copy, filter).walled, radius - 4 * filter.clearance
    links = np.asarray(mesh.connections)
    links = links[np.isin(links["triangle"], slots) | np.isin(links["landing"], slots)]
    middles = (links["first"] + links["last"]) / 2
    link_reach = abs(links["last"] - links["first"]).max(initial=0)
    link_ends = np.concatenate([middles, middles + links["offset"]])

    def is_shut_in(inside: Ints, outside: Ints) -> bool:
        reached = np.zeros(len(copy.alive), bool)
        extent = _flood(copy, filter, inside, here, reached, np.empty(len(reached), np.int64))
        is_open = extent >= radius or reached[outside].any()
        return len(inside) > 0 and not (
            is_open or reached[near(link_ends, link_reach + slack + filter.clearance)].any()
        )

    def near(points: Any, reach: float) -> Ints:
        is_near = np.zeros(len(copy.alive), bool)
        _mark_near(copy, np.array(points, complex, ndmin=1), reach, is_near)
        return is_near.nonzero()[0]

    slack = agent["settings"]["radius"] / 2
    goals = agent_type.on_surface(agent["surface"], goals_of(table, row))
    at_agent, at_goals = near(here, slack), near(as_complex(goals), goal_reach(agent))
    if is_shut_in(at_agent, at_goals):
        return True
    last = table.state.entries[agent["corridor"]["start"]]
    holds_goal = last["triangle"] in slots and mesh.generation[last["triangle"]] == last["generation"]
    is_inside = len(goals) == 1 and abs(agent["corridor"]["end"] - here) + goal_reach(agent) < radius
    return holds_goal and is_inside and (len(at_goals) == 0 or is_shut_in(at_goals, at_agent))


def goals_of(table: AgentTable, row: int) -> Floats:
    """Returns the points of the world at which a detour may end: the corridor's end, and a field's nearest goals."""
    agent = table.agents[row]
    end = table.in_world(END, [row])
    if agent["goal"]["field"] == NONE:
        return end
    goals = table.fields[agent["goal"]["field"]]._goals.points()
    nearest = np.argsort(np.linalg.norm(goals - table.in_world(STANDING, [row]), axis=1), kind="stable")
    return np.vstack([end, goals[nearest[:_MOST_GOALS]]])


@kernel
def _mark_near(mesh: Mesh, points: Complexes, reach: float, is_near: Flags) -> None:
    """Marks the live triangles that are within `reach` of any of the points, as seen from above."""
    for triangle in range(len(is_near)):
        for index in range(len(points) if mesh.alive[triangle] else 0):
            is_near[triangle] |= norm(clamped_into(mesh, triangle, points[index]) - points[index]) <= reach


@kernel
def _flood(
    mesh: Mesh, filter: Filter, seeds: Int64s, center: complex, reached: Flags, stack: Int64s
) -> float:
    """Marks the triangles that can be walked to from the seeds. Returns how far from `center` they reach."""
    waiting, extent = len(seeds), 0.0
    for index in range(len(seeds)):
        stack[index], reached[seeds[index]] = seeds[index], True
    while waiting > 0:
        waiting -= 1
        triangle = stack[waiting]
        for edge in range(3 * triangle, 3 * triangle + 3):
            extent = greater(extent, norm(mesh.xy[edge] - center))
            twin = across(mesh, filter, edge, ANY_COST)
            if twin != WALL and not reached[triangle_of(twin)]:
                stack[waiting], reached[triangle_of(twin)] = triangle_of(twin), True
                waiting += 1
    return extent


@kernel
def _list_nearest(context: Context, row: int, slots: Int32s) -> tuple[int, float]:
    """Fills `slots` with the triangles round an agent. Returns how many, and the radius that they cover."""
    mesh = context.mesh
    agent = context.state.agents[row]
    visited, heap = context.scratch.visited, context.scratch.heap
    visited.stamp += 1
    visited.triangles[agent.triangle] = visited.stamp
    heap.size = 0
    count = 0
    push(heap, agent.triangle, 0.0)
    while heap.size > 0 and count < len(slots):
        radius = heap.priority[0]
        slots[count] = triangle = pop(heap)
        count += 1
        for edge in range(3 * triangle, 3 * triangle + 3):
            if mesh.twin[edge] != WALL and visited.triangles[triangle_of(mesh.twin[edge])] != visited.stamp:
                visited.triangles[triangle_of(mesh.twin[edge])] = visited.stamp
                distance = segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], agent.xy)
                push(heap, triangle_of(mesh.twin[edge]), greater(radius, distance))
    return count, heap.priority[0] if heap.size > 0 else np.inf


def _point_on(table: AgentTable, row: int, path: PathBatch, radius: float) -> tuple[Floats, int]:
    """Returns where a path leaves a circle round its start, or else where its first leg ends.

    The index of the next corner comes with that point.
    """
    agent_type = table.types[table.agents["type"][row]]
    count = int(path.summary[0, answers.CORNER_STOP])
    points = as_complex(path.corners[:count])
    last = np.append(np.flatnonzero(path.tags[:count, answers.LINK] != NONE), count - 1)[0]
    outside = np.flatnonzero(abs(points[: last + 1] - points[0]) > radius)
    if len(outside) == 0:
        return path.corners[last], last
    start, end = points[outside[0] - 1 : outside[0] + 1].tolist()
    share = min((radius - abs(start - points[0])) / abs(end - start), 1.0)
    _, point, height, _ = cast_ray(
        agent_type.world.mesh,
        agent_type.world.filter_for(table.filter_of(row)),
        agent_type.workspace.scratch,
        int(path.corridor[path.tags[outside[0] - 1, answers.STEP]]),
        start,
        start + share * (end - start),
    )
    return np.array([point.real, point.imag, height]), outside[0]


def _carved_copy(world: World, slots: Ints, volumes: Collection[Volume]) -> Mesh:
    """Returns a mesh of only these triangles, with the volumes carved. It keeps the coordinates of their surface."""
    surface, tile = 1, 2  # keys
    built = BuiltTile(as_one_tile(world.mesh, slots), world.mesh.is_flat)
    shapes = [ShapeState(Placement(volume, NOT_WALKABLE, middle_of(volume)), surface) for volume in volumes]
    changes = Changes(
        {surface: SurfaceState(is_fixed=True)},
        {tile: TileState(built, IDENTITY, surface)},
        dict(enumerate(shapes, tile + 1)),
        {},
    )
    return LiveWorld(world.settings._replace(fixed_bounds=built.bounds), changes).pool.mesh


def _rejoining(
    table: AgentTable,
    row: int,
    mesh: Mesh,
    workspace: Workspace,
    path: PathBatch,
    rejoin: Floats,
    onward: int,
) -> PathBatch | None:
    """Returns the way over `mesh` to the point `rejoin` of a path, and on from its corner `onward`, or None."""
    agent = table.agents[row]
    agent_type = table.types[agent["type"]]
    filter = agent_type.world.filter_for(table.filter_of(row))
    start = agent["xy"].real, agent["xy"].imag, agent["ground"]
    way = PathBatch.of(np.array([[*start, *rejoin]]), np.inf)
    solver_for(METHODS[agent["settings"]["method"]], filter, None)(mesh, filter, workspace, way)
    near = way.corners[: int(way.summary[0, answers.CORNER_STOP])]
    is_end = onward == path.summary[0, answers.CORNER_STOP] - 1 and (rejoin == path.corners[onward]).all()
    may_stop_short = is_end and agent["settings"]["stopping_distance"] > 0
    reach = goal_reach(agent) if may_stop_short else agent["settings"]["radius"] / 10
    if len(near) == 0 or np.linalg.norm(near[-1, :2] - rejoin[:2]) > reach:
        return None
    if way.summary[0, answers.OUTCOME] != answers.COMPLETE and not may_stop_short:
        return None
    rest = slice(onward, int(path.summary[0, answers.CORNER_STOP]))
    near = agent_type.in_world(np.full(len(near) + 1, agent["surface"]), np.vstack([start, near]))
    far = in_world(agent_type.world.mesh, path.tags[rest, answers.BASE_TRIANGLE], path.corners[rest])
    links = {
        len(near) + corner: key
        for corner, key in enumerate(path.tags[rest, answers.LINK].tolist())
        if key != NONE
    }
    if found := planning.retrace(table, row, np.vstack([near, far]), links, agent["corridor"]["outcome"]):
        columns = [answers.LENGTH, answers.COST]  # only their difference is kept, as a bound
        found.summary[0, columns] = way.summary[0, columns] + (0, agent["corridor"]["surcharge"])
    return found
