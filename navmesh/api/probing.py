"""NavMesh's small queries, from the caller's arguments to the caller's results."""

import math
from typing import Any

import numpy as np

from navmesh.api.results import Hit
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.geometry.plane import as_rows
from navmesh.mesh.layout import to_local, vector_to_local, vector_to_world
from navmesh.mesh.topology import place_in_world, surface_of
from navmesh.query import probes
from navmesh.query.filter import QueryFilter
from navmesh.query.probes import Contact
from navmesh.query.scatter import scatter, scatter_near
from navmesh.query.scratch import Scratch
from navmesh.query.snap import Place
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.world.world import World

_Point = tuple[float, float, float]


class _Prober:
    """One thread's view of a world under one filter. Use it while reading."""

    def __init__(self, world: World, scratch: Scratch, query_filter: QueryFilter | None) -> None:
        self.world, self._context = world, (world.mesh, world.filter_for(query_filter), scratch)

    def call(self, kernel: Any, *arguments: Any) -> Any:
        return kernel(*self._context, *arguments)

    def snap(self, point: _Point, reach: float | None = None, island: int = NONE) -> Place:
        reach = self.world.snap_distance if reach is None else reach
        return self.call(probes.sample, complex(point[0], point[1]), float(point[2]), float(reach), island)

    def in_world(self, triangle: int, point: complex, height: float) -> _Point:
        if not self.world.mesh.layout.is_plain:
            point, height = place_in_world(self.world.mesh, triangle, point, height)
        return point.real, point.imag, height

    def in_local(self, triangle: int, given: _Point, convert: Any = to_local) -> complex:
        """A point or a vector of the world in the ground plane of a triangle's surface."""
        mesh, point = self.world.mesh, complex(given[0], given[1])
        if mesh.layout.is_plain:
            return point
        return complex(convert(mesh.layout, surface_of(mesh, triangle), point, given[2])[0])

    def hit(self, contact: Contact, origin: _Point, found: bool) -> Hit:
        (triangle, point, height, edge), mesh, frame = contact, self.world.mesh, self.world.frame
        x, y, height = self.in_world(triangle, point, height)
        surface = 0 if mesh.layout.is_plain else surface_of(mesh, triangle)
        if edge != NONE:
            triangle = int(mesh.twin[edge]) // 3
        mask = 0 if triangle == WALL else 1 << int(mesh.area[triangle])
        normal = 0j if edge == NONE else probes.wall_normal(mesh, edge) + 0j
        turned = frame.position(*vector_to_world(mesh.layout, surface, normal, 0.0))
        return Hit(
            found, frame.position(complex(x, y), height), turned, math.dist(origin, (x, y, height)), mask
        )


def sample_position(
    world: World, point: PointLike, max_distance: float, query_filter: QueryFilter | None, island: int | None
) -> Hit | None:
    given = world.frame.place(point, "point")
    reach = checks.number(max_distance, "max_distance", minimum=0, allow_inf=True)
    with world.reading() as workspace:
        prober = _Prober(world, workspace.scratch, query_filter)
        place = prober.snap(given, reach, _island_id(world, island))
        return None if place[0] == NONE else prober.hit((*place, NONE), given, True)


def raycast(world: World, start: PointLike, goal: PointLike, query_filter: QueryFilter | None) -> Hit | None:
    given, target = world.frame.place(start, "start"), world.frame.place(goal, "goal")
    with world.reading() as workspace:
        prober = _Prober(world, workspace.scratch, query_filter)
        triangle, point, height = prober.snap(given)
        if triangle == NONE:
            return None
        contact = prober.call(probes.cast_ray, triangle, point, prober.in_local(triangle, target))
        return prober.hit(contact, prober.in_world(triangle, point, height), bool(contact[3] != NONE))


def find_closest_edge(world: World, point: PointLike, query_filter: QueryFilter | None) -> Hit | None:
    given = world.frame.place(point, "point")
    with world.reading() as workspace:
        prober = _Prober(world, workspace.scratch, query_filter)
        triangle, start, height = prober.snap(given)
        if triangle == NONE:
            return None
        return prober.hit(
            prober.call(probes.closest_wall, triangle, start), prober.in_world(triangle, start, height), True
        )


def move(world: World, point: PointLike, offset: PointLike, query_filter: QueryFilter | None) -> Floats:
    given, shift = world.frame.place(point, "point"), world.frame.place(offset, "offset")
    with world.reading() as workspace:
        prober = _Prober(world, workspace.scratch, query_filter)
        triangle, start, _ = prober.snap(given)
        if triangle == NONE:
            triangle, start, _ = prober.snap(given, math.inf)
        if triangle == NONE:
            raise EmptyMeshError(
                "there is no ground to move on: the mesh is empty, or the filter or the obstacles leave none"
            )
        x, y, height = prober.in_world(
            *prober.call(probes.move, triangle, start, prober.in_local(triangle, shift, vector_to_local))
        )
        return world.frame.position(complex(x, y), height)


def island_at(world: World, point: PointLike) -> int | None:
    given = world.frame.place(point, "point")
    with world.reading() as workspace:
        triangle = _Prober(world, workspace.scratch, None).snap(given)[0]
        return None if triangle == NONE else int(world.mesh.island[triangle])


def is_reachable(world: World, start: PointLike, goal: PointLike, query_filter: QueryFilter | None) -> bool:
    ends = world.frame.place(start, "start"), world.frame.place(goal, "goal")
    with world.reading() as workspace:
        prober = _Prober(world, workspace.scratch, query_filter)
        first, last = prober.snap(ends[0]), prober.snap(ends[1])
        return NONE not in (first[0], last[0]) and prober.call(probes.leads_to, *first[:2], *last)


def random_points(
    world: World, n: int, seed: Any, near: PointLike | None, radius: float | None, island: int | None
) -> Floats:
    count = checks.integer(n, "n", minimum=0, maximum=10**9)
    if radius is not None and near is None:
        raise InvalidInputError("radius needs near, the point that it is measured from")
    try:
        random = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InvalidInputError(f"seed must be a whole number from 0, or a Generator, not {seed!r}") from None
    with world.reading() as workspace:
        mesh, slots, wanted = world.mesh, world.snapshot.numbering.slots, _island_id(world, island)
        if near is not None:
            center = world.frame.place(near, "near")
            reach = 0.0 if radius is None else checks.distance(radius, "radius")
            prober = _Prober(world, workspace.scratch, None)
            triangle, point, height = prober.snap(center, max(reach, world.snap_distance), wanted)
            if triangle == NONE:
                raise InvalidInputError(
                    "near is off the mesh" if island is None else f"near is not on island {island}"
                )
            wanted = mesh.island[triangle]
        if wanted != NONE:
            slots = slots[mesh.island[slots] == wanted]
        if len(slots) == 0:
            cause = "obstacles cover the whole mesh" if world.live.placed else "the mesh has no ground left"
            raise EmptyMeshError(f"{cause}, so there are no points to draw")
        if radius is None:
            return world.frame.outward(scatter(mesh, slots, count, random))
        if reach <= mesh.touch:
            return np.tile(world.frame.position(*place_in_world(mesh, triangle, point, height)), (count, 1))
        local = as_rows(np.array([prober.in_local(triangle, center)]))[0]
        return world.frame.outward(
            scatter_near(mesh, slots, count, random, np.array(center, float), local, reach)
        )


def _island_id(world: World, island: int | None) -> int:
    if island is None:
        return NONE
    index = checks.integer(island, "island", minimum=0)
    sizes = world.live.pool.slots.islands.size
    if index >= len(sizes) or sizes[index] == 0:
        raise InvalidInputError(
            f"there is no island {index}; ids come from island_at, and edits can change them"
        )
    return index
