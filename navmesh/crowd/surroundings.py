"""A way round blockers that is found on a copy of only the ground near the agent, and then rejoins its path.

On a large mesh that spares the copy of the whole, which most detours do not need. All of it runs while reading.
"""

from collections.abc import Collection

import numpy as np

from navmesh.carving.cuts import Placement, middle_of
from navmesh.crowd import planning
from navmesh.crowd.memory import Context
from navmesh.crowd.roster import Roster
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import as_complex, greater, segment_distance
from navmesh.geometry.poses import IDENTITY
from navmesh.geometry.shapes import Volume
from navmesh.kernels import kernel
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import as_one_tile, in_world
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.find import METHODS, solver_for
from navmesh.query.heap import pop, push
from navmesh.query.probes import cast_ray
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Int32s, Ints
from navmesh.world.live import Changes, LiveWorld
from navmesh.world.states import ShapeState, SurfaceState, TileState
from navmesh.world.world import World

_FIRST_SIZE, _GROWTH = 512, 4  # triangles, and the factor from one try to the next
_LARGEST_SHARE = 1 / 16  # of the mesh
_REJOIN = 0.7  # the share of the copy's radius at which the way rejoins the path


def search_nearby(roster: Roster, row: int, volumes: Collection[Volume]) -> PathBatch | None:
    """An agent's path round these volumes of its surface. None if the mesh is small, or no way is near."""
    agent, size = roster.agents[row], _FIRST_SIZE
    kind = roster.types[agent["type"]]
    most = _LARGEST_SHARE * kind.world.mesh.base_count
    path = planning.way_ahead(roster, row) if size <= most else None
    while path and path.summary[0, answers.CORNER_STOP] > 1 and size <= most:
        slots = np.empty(size, np.int32)
        count, radius = _list_nearest(kind.context, row, slots)
        rejoin, onward = _point_on(roster, row, path, _REJOIN * radius)
        mesh = _carved_copy(kind.world, np.sort(slots[:count]), volumes)
        if found := _rejoining(roster, row, mesh, path, rejoin, onward):
            return found
        if count < size:
            break
        size *= _GROWTH
    return None


@kernel
def _list_nearest(context: Context, row: int, slots: Int32s) -> tuple[int, float]:
    """Fill `slots` with the triangles round an agent. Gives how many, and the radius of the circle that they cover."""
    mesh, agent, visited, heap = (
        context.mesh,
        context.state.agents[row],
        context.scratch.visited,
        context.scratch.heap,
    )
    visited.stamp += 1
    visited.triangles[agent.triangle], heap.size, count = visited.stamp, 0, 0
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


def _point_on(roster: Roster, row: int, path: PathBatch, radius: float) -> tuple[Floats, int]:
    """Where a path leaves a circle round its start, or else where its first leg ends; and the next corner's number."""
    kind, count = roster.types[roster.agents["type"][row]], int(path.summary[0, answers.CORNER_STOP])
    points = as_complex(path.corners[:count])
    last = np.append(np.flatnonzero(path.tags[:count, answers.LINK] != NONE), count - 1)[0]
    outside = np.flatnonzero(abs(points[: last + 1] - points[0]) > radius)
    if len(outside) == 0:
        return path.corners[last], last
    start, end = points[outside[0] - 1 : outside[0] + 1].tolist()
    share = min((radius - abs(start - points[0])) / abs(end - start), 1.0)
    _, point, height, _ = cast_ray(
        kind.world.mesh,
        kind.world.filter_for(roster.filter_of(row)),
        kind.workspace.scratch,
        int(path.corridor[path.tags[outside[0] - 1, answers.STEP]]),
        start,
        start + share * (end - start),
    )
    return np.array([point.real, point.imag, height]), outside[0]


def _carved_copy(world: World, slots: Ints, volumes: Collection[Volume]) -> Mesh:
    """It keeps the coordinates of their surface."""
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
    roster: Roster, row: int, mesh: Mesh, path: PathBatch, rejoin: Floats, onward: int
) -> PathBatch | None:
    """The way over `mesh` to a point of a path, and that path from its corner `onward`, retraced on the real mesh."""
    agent, workspace = roster.agents[row], Workspace()
    kind = roster.types[agent["type"]]
    filter, start = (
        kind.world.filter_for(roster.filter_of(row)),
        (agent["xy"].real, agent["xy"].imag, agent["ground"]),
    )
    way = PathBatch.of(np.array([[*start, *rejoin]]), np.inf)
    workspace.fit(mesh)
    solver_for(METHODS[agent["settings"]["method"]], filter, None)(mesh, filter, workspace, way)
    near = way.corners[: int(way.summary[0, answers.CORNER_STOP])]
    if way.summary[0, answers.OUTCOME] != answers.COMPLETE or (
        np.linalg.norm(near[-1, :2] - rejoin[:2]) > agent["settings"]["radius"] / 10
    ):
        return None
    rest = slice(onward, int(path.summary[0, answers.CORNER_STOP]))
    near = kind.in_world(np.full(len(near) + 1, agent["surface"]), np.vstack([start, near]))
    far = in_world(kind.world.mesh, path.tags[rest, answers.BASE_TRIANGLE], path.corners[rest])
    links = {
        len(near) + corner: key
        for corner, key in enumerate(path.tags[rest, answers.LINK].tolist())
        if key != NONE
    }
    if found := planning.retrace(roster, row, np.vstack([near, far]), links, agent["corridor"]["outcome"]):
        columns = [answers.LENGTH, answers.COST]  # only their difference is kept, as a bound
        found.summary[0, columns] = way.summary[0, columns] + (0, agent["corridor"]["surcharge"])
    return found
