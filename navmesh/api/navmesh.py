"""NavMesh: checks arguments, converts frames and delegates."""

import math
import os
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

import numpy as np

from navmesh.api import probing
from navmesh.api.results import Hit, Path, Paths, Triangulation
from navmesh.carving.cuts import placement_of
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.mesh import conversions
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import LinkSpec
from navmesh.mesh.views import corners_of
from navmesh.query.filter import MAX_COST, QueryFilter, area_cost
from navmesh.search.methods import METHODS
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, PointLike, Progress
from navmesh.world.handles import Link, Obstacle
from navmesh.world.restoring import saved_form_of, world_of
from navmesh.world.routing import solve_all, solver_for
from navmesh.world.saved import SavedWorld
from navmesh.world.world import World

if TYPE_CHECKING:
    from navmesh.api.field import DistanceField
    from navmesh.baking.settings import BakeSettings


class NavMesh:
    """Walkable ground, and every question about it. Make one with `load`, `bake` or a `from_*` function.

    Distances are in world units. A 2D mesh takes and returns (x, y), and a 3D mesh (x, y, z) in the caller's
    own axes. Any number of threads may ask and edit at once.
    """

    _world: World

    def __init__(self) -> None:
        raise InvalidInputError("make a NavMesh with load, bake, from_polygons, from_grid or from_triangles")

    @classmethod
    def _from_data(cls, data: NavMeshData) -> "NavMesh":
        return cls._around(World(data))

    @classmethod
    def _from_saved(cls, saved: SavedWorld) -> "NavMesh":
        return cls._around(world_of(saved))

    @classmethod
    def _around(cls, world: World) -> "NavMesh":
        mesh = cls.__new__(cls)
        mesh._world = world
        return mesh

    # What it is

    @property
    def dimensions(self) -> int:
        """2 or 3: how many coordinates a point has."""
        return self._world.frame.dimensions

    @property
    def up(self) -> str | None:
        """The up axis, "y" or "z"; None in 2D."""
        return self._world.frame.up

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest coordinates, obstacles aside, as two rows in world units."""
        return np.sort(self._world.frame.outward(self._world.terrain.bounds), axis=0)

    @property
    def agent_radius(self) -> float:
        """How far the mesh keeps from walls, in world units."""
        return self._world.terrain.agent.radius

    @property
    def agent_height(self) -> float:
        """The headroom over the mesh, in world units."""
        return self._world.terrain.agent.height

    @property
    def settings(self) -> "BakeSettings | None":
        """The `BakeSettings` of a mesh that was baked, here or by Unity; otherwise None."""
        return self._world.terrain.data.settings

    @property
    def triangle_count(self) -> int:
        """How many triangles the search mesh has now."""
        return len(self._world.snapshot.numbering.slots)

    @property
    def island_count(self) -> int:
        """How many parts the mesh has that no walk joins. Links are not counted."""
        with self._world.reading():
            return len(np.unique(self._world.mesh.island[self._world.snapshot.numbering.slots]))

    @property
    def version(self) -> int:
        """Rises with every edit. Triangle and island ids hold while it stays the same."""
        return self._world.version

    @property
    def area_names(self) -> MutableMapping[int, str]:
        """Area index to name. After `mesh.area_names[3] = "Swamp"`, the name serves wherever the index does."""
        return self._world.area_names

    @property
    def links(self) -> tuple[Link, ...]:
        """All links, generated ones included, oldest first."""
        return tuple(self._world.links.values())

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        """What `add_obstacle` has placed, oldest first."""
        return tuple(shape for shape in list(self._world.shapes.values()) if shape.area == NOT_WALKABLE)

    @property
    def painted_areas(self) -> tuple[Obstacle, ...]:
        """What `add_area` has placed, oldest first."""
        return tuple(shape for shape in list(self._world.shapes.values()) if shape.area != NOT_WALKABLE)

    # Asking

    def calculate_path(
        self,
        start: PointLike,
        goal: PointLike,
        *,
        method: str = "astar",
        filter: QueryFilter | None = None,
        snap_distance: float | None = None,
    ) -> Path:
        """Find a path. An end off the mesh, or a goal out of reach, is a status and not an error.

        Args:
            method: "astar" is quick and nearly shortest, "shortest" is exact, and "unity" models Unity's search.
            filter: The areas, costs and radius for this query.
            snap_distance: How far an end may be from the mesh, in world units. By default, the largest of four
                agent radii, a 3D mesh's agent height, and 0.1% of the bounds' diagonal.
        """
        world = self._world
        ends = world.frame.place(start, "start") + world.frame.place(goal, "goal")
        if type(method) is not str or method not in METHODS:
            method = checks.choice(method, "method", METHODS)
        workspace = world.workspaces.mine()
        with workspace.lock:  # world.reading(), without a generator's cost
            workspace.fit(world.mesh)
            kernel_filter, batch = world.filter_for(filter), workspace.single
            batch.ends[0], batch.snap_distance = ends, self._snap_distance(snap_distance)
            solver_for(method, kernel_filter, world.usable_preparation())(
                world.mesh, kernel_filter, workspace, batch
            )
            return Path(world.snapshot, batch, 0)

    def calculate_paths(
        self,
        starts: PointLike,
        goals: PointLike,
        *,
        workers: int = 1,
        method: str = "astar",
        filter: QueryFilter | None = None,
        snap_distance: float | None = None,
    ) -> Paths:
        """Find many paths, as `calculate_path` does, on `workers` threads. One start or goal serves for all."""
        world = self._world
        first, last = world.frame.points(starts, "starts"), world.frame.points(goals, "goals")
        if len(first) != len(last) and 1 not in (len(first), len(last)):
            raise InvalidInputError(f"there are {len(first)} starts but {len(last)} goals")
        ends = np.hstack(np.broadcast_arrays(first, last))
        method, workers = (
            checks.choice(method, "method", METHODS),
            checks.integer(workers, "workers", minimum=1),
        )
        with world.reading() as workspace:
            kernel_filter, reach = world.filter_for(filter), self._snap_distance(snap_distance)
            solve = solver_for(method, kernel_filter, world.usable_preparation())
            return Paths(
                world.snapshot, solve_all(solve, world.mesh, kernel_filter, workspace, ends, reach, workers)
            )

    def sample_position(
        self,
        point: PointLike,
        max_distance: float = math.inf,
        *,
        filter: QueryFilter | None = None,
        island: int | None = None,
    ) -> Hit | None:
        """The ground under `point`, or else the nearest, within `max_distance` world units; None if there is none."""
        return probing.sample_position(self._world, point, max_distance, filter, island)

    def raycast(self, start: PointLike, goal: PointLike, *, filter: QueryFilter | None = None) -> Hit | None:
        """Walk straight toward `goal`. The hit is true if something blocks; None if `start` is off the mesh."""
        return probing.raycast(self._world, start, goal, filter)

    def find_closest_edge(self, point: PointLike, *, filter: QueryFilter | None = None) -> Hit | None:
        """The nearest wall or forbidden area on the same floor; None if `point` is off the mesh."""
        return probing.find_closest_edge(self._world, point, filter)

    def move(self, point: PointLike, offset: PointLike, *, filter: QueryFilter | None = None) -> Floats:
        """Where one ends up after moving by `offset` world units, sliding along walls.

        A point off the mesh starts from the nearest ground. The offset's vertical part is ignored.
        """
        return probing.move(self._world, point, offset, filter)

    def random_points(
        self,
        n: int,
        *,
        seed: Any = None,
        near: PointLike | None = None,
        radius: float | None = None,
        island: int | None = None,
    ) -> Floats:
        """`n` points, uniform by area: on one island, or on `near`'s and within `radius` world units of it.

        `seed` is anything that `numpy.random.default_rng` takes.
        """
        return probing.random_points(self._world, n, seed, near, radius, island)

    def island_at(self, point: PointLike) -> int | None:
        """The id of the island under `point`; None if it is off the mesh. Islands ignore links and filters."""
        return probing.island_at(self._world, point)

    def is_reachable(self, start: PointLike, goal: PointLike, *, filter: QueryFilter | None = None) -> bool:
        """Whether a complete path leads from `start` to `goal`, by links too. It seldom needs a search."""
        if isinstance(filter, QueryFilter) and (filter.radius or 0) > self.agent_radius:
            return self.calculate_path(start, goal, filter=filter).status == 0
        return probing.is_reachable(self._world, start, goal, filter)

    def distance_field(self, goals: PointLike, *, filter: QueryFilter | None = None) -> "DistanceField":
        """A `DistanceField`: the walking distance and direction to the nearest goal, from anywhere."""
        from navmesh.api.field import DistanceField

        return DistanceField(self._world, goals, filter)

    def prepare(self, *, progress: Progress | bool | None = None) -> None:
        """Spend time now to make method "shortest" much quicker. It never changes a path's cost.

        `progress(done, total)` is called as the work goes on. By default a bar shows on a terminal.
        """
        from navmesh.search.hub_labels.preparation import prepare

        with self._world.edit_lock:
            if self._world.prepared is None:
                self._world.prepared = prepare(self._world.terrain.base, progress)

    # Changing

    def add_obstacle(self, shape: Any) -> Obstacle:
        """Carve a hole at once: a shapely geometry in 2D, or a Box, Cylinder or Prism in 3D.

        The hole is grown by the agent's radius, and cuts the floors where an agent would touch the shape.
        """
        return self.add_area(shape, NOT_WALKABLE)

    def add_area(self, shape: Any, area: int | str) -> Obstacle:
        """Paint the ground inside a shape with an area. Where shapes overlap, the highest index wins."""
        world = self._world
        return world.add_shapes([placement_of(shape, world.area_names.index_of(area), world.frame)])[0]

    def add_link(
        self,
        start: PointLike,
        end: PointLike,
        *,
        width: float = 0,
        bidirectional: bool = True,
        cost_modifier: float | None = None,
        area: int | str = 0,
    ) -> Link:
        """Join two places. Both ends snap to the mesh as a path's do.

        Args:
            width: How wide both ends are, square to the link, in world units.
            cost_modifier: The cost a unit of the link's length; 0 makes a teleporter. None, or a negative
                number as in Unity, uses the area's cost.
        """
        frame, index = self._world.frame, self._world.area_names.index_of(area)
        if index == NOT_WALKABLE:
            raise InvalidInputError(
                "a link's area cannot be NOT_WALKABLE; to close a link, set link.active = False"
            )
        modifier = (
            -1 if cost_modifier is None else checks.number(cost_modifier, "cost_modifier", maximum=MAX_COST)
        )
        first, last = tuple(frame.point(start, "start").tolist()), tuple(frame.point(end, "end").tolist())
        width, both_ways = checks.distance(width, "width"), checks.flag(bidirectional, "bidirectional")
        return self._world.add_link(
            LinkSpec(first, last, width, both_ways, None if modifier < 0 else modifier, index)
        )

    def get_area_cost(self, area: int | str) -> float:
        """What a unit of distance costs in an area."""
        return float(self._world.costs[self._world.area_names.index_of(area)])

    def set_area_cost(self, area: int | str, cost: float) -> None:
        """Set what a unit of distance costs in an area, at least 1, for all queries that do not say otherwise."""
        self._world.set_costs({self._world.area_names.index_of(area): area_cost(cost)})

    def rebake(self, level: Any) -> None:
        """Bake a changed level with the same settings, redoing only the tiles whose input changed.

        `level` is the whole level, as for `bake`. Obstacles, painted areas, costs and manual links stay.
        """
        from navmesh.formats.scenes.level import as_sources

        with self._world.edit_lock:
            recipe = self._world.terrain.data.recipe
            if recipe is None:
                raise InvalidInputError(
                    "only a mesh that bake() made can be rebaked; build this one again instead"
                )
            self._world.replace_surface(recipe.rebake(as_sources(level)))

    # Other forms

    def calculate_triangulation(self, detail: bool = False) -> Triangulation:
        """The search mesh with its holes, or with `detail` the finer surface that heights come from."""
        world, detail = self._world, checks.flag(detail, "detail")
        with world.reading():
            return Triangulation(
                *conversions.triangulation(world.mesh, world.snapshot.numbering, world.frame, detail)
            )

    def to_grid(self, cell_size: float) -> tuple[Bools, Floats]:
        """`(passable, origin)` as `from_grid` takes them, with cells of `cell_size` world units.

        A cell is passable if its centre is on the mesh. Stacked floors are refused.
        """
        return conversions.grid(
            self._ground_triangles(), checks.distance(cell_size, "cell_size", positive=True)
        )

    def to_shapely(self) -> Any:
        """The ground seen from above, as a Polygon or MultiPolygon in (x, y), or (x, z) where y is up."""
        return conversions.outline(self._ground_triangles())

    def to_networkx(self) -> Any:
        """The graph of triangles that share an edge. Links are not in it.

        A node has `center`, `area` and `island`. An edge's `weight` is the ground distance between centres.
        """
        with self._world.reading():
            return conversions.adjacency_graph(
                self._world.mesh, self._world.snapshot.numbering, self._world.frame
            )

    def to_trimesh(self) -> Any:
        """The search mesh as a `trimesh.Trimesh` that faces up. A 2D mesh lies at z = 0."""
        import trimesh

        vertices, triangles, areas = self.calculate_triangulation()
        vertices = np.pad(vertices, ((0, 0), (0, 3 - self.dimensions)))
        return trimesh.Trimesh(vertices, triangles, face_attributes={"area": areas}, process=False)

    def plot(self, ax: Any = None, *, paths: Any = ()) -> Any:
        """Draw the mesh, its links and any `Path`s with matplotlib, and return the axes."""
        from navmesh.plot.mesh import plot_mesh

        drawn = [path.surface_points() if isinstance(path, Path) else path for path in _several(paths)]
        return plot_mesh(
            self.calculate_triangulation(), up=self.up, ax=ax, links=self._link_ends(), paths=drawn
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to a .navmesh file, or the surface to .obj, .glb or .geojson. It is atomic."""
        from navmesh.formats.saving import save

        save(saved_form_of(self._world), path)

    def _snap_distance(self, given: float | None) -> float:
        if given is None:
            return self._world.terrain.snap_distance
        return checks.number(given, "snap_distance", minimum=0, allow_inf=True)

    def _ground_triangles(self) -> Floats:
        world = self._world
        with world.reading():
            return world.frame.flip_ground(corners_of(world.mesh, world.snapshot.numbering.slots)[..., :2])

    def _link_ends(self) -> list[tuple[Floats, Floats]]:
        return [(link.start, link.end) for link in self.links if link.active]

    def _repr_png_(self) -> bytes:
        from navmesh.plot.mesh import png_bytes

        return png_bytes(self.calculate_triangulation(), up=self.up, links=self._link_ends())

    def __repr__(self) -> str:
        return f"<NavMesh {self.dimensions}D, {self.triangle_count:,} triangles, agent radius {self.agent_radius:g}>"


def _several(paths: Any) -> Any:
    return [paths] if isinstance(paths, Path) or not np.iterable(paths) else paths
