"""`NavMesh`, the central public class.

Its methods check their arguments, convert between the caller's axes and the inner frame, and hand the work to the
`World` that it wraps. They come in four groups: what the mesh is, queries, changes, and other forms of it.
"""

import math
import os
from collections.abc import Mapping, MutableMapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from navmesh.api import probing
from navmesh.api.heights import on_ground, relief_of
from navmesh.api.results import Hit, Hits, Path, Paths, PathStatus, Triangulation
from navmesh.carving.cuts import placement_of
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry import lonlat
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.poses import checked_pose
from navmesh.mesh import conversions
from navmesh.mesh.floors import floor_nearest
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import LinkSpec
from navmesh.mesh.views import world_corners
from navmesh.paths.memory import SingleQuery
from navmesh.paths.methods import METHODS, Method, solve_all, solver_for
from navmesh.pickling import Pickled
from navmesh.query.filters import MAX_COST, QueryFilter, area_cost
from navmesh.query.probes import (
    EDGE,
    ISLAND,
    MOVE,
    NEAREST,
    OFF_MESH,
    POSITION,
    RAY,
    REACHABLE,
    SAMPLE,
    STATUS,
    VALUE,
    YES,
)
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints, PointLike, Progress
from navmesh.world import placing
from navmesh.world.gaps import Gap, find_gaps
from navmesh.world.ground import Surface, Tile, pose_of
from navmesh.world.handles import Link, Obstacle, add_link, add_shapes, local_ends, on_surface
from navmesh.world.pieces import Piece
from navmesh.world.preparing import measure_landmarks, prepare
from navmesh.world.restoring import world_of
from navmesh.world.saved import SavedWorld
from navmesh.world.world import UsersBlock, World

if TYPE_CHECKING:
    from concurrent.futures import Future

    from navmesh.api.field import DistanceField
    from navmesh.api.rebaking import SurfaceRecipe
    from navmesh.baking.settings import BakeSettings
    from navmesh.formats.unity.data import Origin


_UNUSED = 0.0, 0.0, 0.0  # the second half of a row, for a question about one point


class NavMesh(Pickled):
    """Walkable ground that answers queries and takes edits. Make one with `load`, `bake` or a `from_*` function.

    Distances are in world units. A 2D mesh takes and returns (x, y), and a 3D mesh (x, y, z) in the caller's own
    axes. Any number of threads may query and edit a mesh at once.

    Most queries have a batch form with a plural name, which takes rows of points and runs on `workers` threads. Where
    it takes two sets of rows, a single point in either is paired with every row of the other.
    """

    _world: World
    _recipes: "dict[Tile, SurfaceRecipe] | None" = None  # set for a Unity scene's mesh
    _origin: "Origin | None" = None  # set for any mesh from Unity

    def __init__(self) -> None:
        raise InvalidInputError(
            "make a NavMesh with load, bake, from_polygons, from_grid, from_heightmap or from_triangles"
        )

    @classmethod
    def _from_data(cls, data: NavMeshData) -> "NavMesh":
        return cls._from_world(placing.new_world(data))

    @classmethod
    def _from_saved(cls, saved: SavedWorld) -> "NavMesh":
        return cls._from_world(world_of(saved))

    @classmethod
    def _from_world(cls, world: World) -> "NavMesh":
        mesh = cls.__new__(cls)
        mesh._world = world
        return mesh

    # What it is

    @property
    def dimensions(self) -> int:
        """How many coordinates a point has: 2 or 3."""
        return self._world.frame.dimensions

    @property
    def up(self) -> str | None:
        """The up axis, "y" or "z". It is None in 2D."""
        return self._world.frame.up

    @property
    def y_down(self) -> bool:
        """Whether pictures of a 2D mesh have y running down, as images, grid maps and Tiled maps do.

        `load` sets it, and so can you. It is saved with the mesh, and changes no answer.
        """
        return self._world.is_mirrored and self.up is None

    @y_down.setter
    def y_down(self, value: bool) -> None:
        self._set_mirrored(value, "y_down", 2)

    @property
    def left_handed(self) -> bool:
        """Whether a 3D mesh has left-handed axes, as Unity's do. A right-handed viewer should mirror it.

        `load` sets it, and so can you. It is saved with the mesh, and changes no answer.
        """
        return self._world.is_mirrored and self.up is not None

    @left_handed.setter
    def left_handed(self, value: bool) -> None:
        self._set_mirrored(value, "left_handed", 3)

    @property
    def lonlat_origin(self) -> tuple[float, float] | None:
        """The (longitude, latitude) of the point (0, 0), for a map that was in degrees. Otherwise it is None."""
        return self._world.frame.lonlat_origin

    def from_lonlat(self, points: PointLike) -> Floats:
        """Converts one (longitude, latitude) in degrees, or rows of them, to the mesh's metres east and north.

        On a 3D mesh the points get their heights too, as from `on_ground`.
        """
        return self.on_ground(
            lonlat.to_metres(_one_or_rows(points, 2), self._required_lonlat_origin(), "points")
        )

    def to_lonlat(self, points: PointLike) -> Floats:
        """Converts one point of a map that was in degrees, or rows of them, to (longitude, latitude)."""
        origin, level = self._required_lonlat_origin(), self._world.frame.level_axes
        return lonlat.to_degrees(_one_or_rows(points, self.dimensions)[..., level], origin)

    def on_ground(self, points: PointLike) -> Floats:
        """Adds the ground's height to one point or rows of them, given as (x, z) with y up, and otherwise as (x, y).

        Each gets the height of the highest ground there, or of the nearest if there is none, and does not move
        sideways. On a 2D mesh the points stay as they are.

        Examples:
            >>> nm.from_heightmap([[0, 2], [0, 2]], cell_size=10).on_ground((5, 3))
            array([5., 1., 3.])
        """
        flat = _one_or_rows(points, 2)
        return flat if self.up is None else on_ground(self._world, flat)

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest coordinates of the ground, as two rows. Obstacles do not change them."""
        return np.sort(self._world.frame.outward(self._world.snapshot.bounds()), axis=0)

    @property
    def agent_radius(self) -> float:
        """How far the mesh keeps from walls, in world units."""
        return self._world.agent.radius

    @property
    def agent_height(self) -> float:
        """The headroom over the mesh, in world units."""
        return self._world.agent.height

    @property
    def settings(self) -> "BakeSettings | None":
        """The `BakeSettings` of a mesh that was baked, here or by Unity. Otherwise it is None."""
        return self._world.data.settings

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
        """A number that rises with every edit. Triangle and island ids hold while it stays the same."""
        return self._world.version

    @property
    def area_names(self) -> MutableMapping[int, str]:
        """The name of each area by index. After `mesh.area_names[3] = "Swamp"`, the name works wherever 3 does."""
        return self._world.area_names

    @property
    def links(self) -> tuple[Link, ...]:
        """All links, generated ones included, oldest first."""
        return self._oldest_first(self._world.links)

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        """The shapes that `add_obstacle` has placed, oldest first."""
        return tuple(shape for shape in self._oldest_first(self._world.shapes) if shape.area == NOT_WALKABLE)

    @property
    def painted_areas(self) -> tuple[Obstacle, ...]:
        """The shapes that `add_area` has placed, oldest first."""
        return tuple(shape for shape in self._oldest_first(self._world.shapes) if shape.area != NOT_WALKABLE)

    @property
    def tiles(self) -> tuple[Tile, ...]:
        """The fixed ground, oldest first: what the mesh was built with, then what `add_tile` has placed."""
        fixed = self._world.settings.fixed_surface
        return tuple(tile for tile in self._oldest_first(self._world.tiles) if tile._owner._key == fixed)

    @property
    def surfaces(self) -> tuple[Surface, ...]:
        """The surface that holds `tiles`, if there are any, and then those of `add_surface`, oldest first."""
        fixed, surfaces = self._world.settings.fixed_surface, self._oldest_first(self._world.surfaces)
        first = [surface for surface in surfaces if surface._key == fixed and self.tiles]
        return (*first, *(surface for surface in surfaces if surface._key != fixed))

    def find_gaps(self, max_distance: float | None = None) -> list[Gap]:
        """Finds where a tile's border runs beside another tile without joining it, and says why.

        A thin wall that stands on a tile's border is listed too.

        Args:
            max_distance: How far apart two borders may be, in world units. By default it is a little more than two
                agent radii.
        """
        return find_gaps(
            self._world, None if max_distance is None else checks.distance(max_distance, "max_distance")
        )

    # Queries

    def calculate_path(
        self,
        start: PointLike,
        goal: PointLike,
        *,
        method: Method = "astar",
        filter: QueryFilter | None = None,
        snap_distance: float | None = None,
        max_cost: float = math.inf,
    ) -> Path:
        """Finds a path from `start` to `goal`.

        Args:
            start: A point on or near the mesh.
            goal: Another.
            method: "astar" is quick, and never more than 5% over the cheapest way. "shortest" is exact on level
                ground of one cost, and within 1% elsewhere. "unity" models Unity's search, which has no bound.
            filter: The areas, costs and clearance for this query.
            snap_distance: How far an end may be from the mesh, in world units. By default it is the largest of four
                agent radii, a 3D mesh's agent height, and 0.1% of the bounds' diagonal.
            max_cost: The search looks no further. A goal beyond it gives a partial path that costs no more than this.

        Returns:
            A `Path`, which is true if it is complete. A goal out of reach gives a partial path, and an end off the
            mesh an invalid one. Neither is an error.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> path = mesh.calculate_path((1, 1), (9, 1))
            >>> path
            <Path complete, 4 corners, length 12>
            >>> path.corners.tolist()
            [[1.0, 1.0], [4.0, 5.0], [6.0, 5.0], [9.0, 1.0]]
        """
        world = self._world
        ends = world.frame.point_as_tuple(start, "start") + world.frame.point_as_tuple(goal, "goal")
        if type(method) is not str or method not in METHODS:
            method = checks.choice(method, "method", METHODS)
        workspace = world.workspaces.mine()
        with workspace.lock:  # world.reading(), at less cost
            try:
                if world.undo:
                    world.recover()
                workspace.fit(world.mesh)
                kernel_filter, batch = world.filter_for(filter), workspace.extra(SingleQuery).batch
                batch.ends[0], batch.snap_distance = ends, self._snap_distance(snap_distance)
                batch.max_cost = max_cost if max_cost is math.inf else _checked_max_cost(max_cost)
                solver_for(method, kernel_filter, world.usable_preparation())(
                    world.mesh, kernel_filter, workspace, batch
                )
                return Path(world.snapshot, batch, 0)
            except BaseException:
                workspace.was_interrupted = True
                raise

    def calculate_paths(
        self,
        starts: PointLike,
        goals: PointLike,
        *,
        workers: int = 1,
        method: Method = "astar",
        filter: QueryFilter | None = None,
        snap_distance: float | None = None,
        max_cost: float = math.inf,
    ) -> Paths:
        """Finds a path for each row of `starts` and `goals`, as `calculate_path` does.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> mesh.calculate_paths((1, 1), [(9, 1), (1, 8), (50, 50)]).lengths
            array([12.,  7., inf])
        """
        world = self._world
        ends = probing.paired(world, starts, goals, ("starts", "goals"))
        method = checks.choice(method, "method", METHODS)
        workers = checks.integer(workers, "workers", minimum=1)
        with world.reading() as workspace:
            kernel_filter, reach = world.filter_for(filter), self._snap_distance(snap_distance)
            solve = solver_for(method, kernel_filter, world.usable_preparation())
            limits = reach, _checked_max_cost(max_cost)
            return Paths(
                world.snapshot, solve_all(solve, world.mesh, kernel_filter, workspace, ends, limits, workers)
            )

    def distance(
        self,
        start: PointLike,
        goal: PointLike,
        *,
        filter: QueryFilter | None = None,
        snap_distance: float | None = None,
    ) -> float:
        """Returns the cost of the path by "shortest", or inf if no complete path leads from `start` to `goal`.

        With no area costs and no links, that is the walking distance in world units.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> mesh.distance((1, 1), (9, 1))
            12.0
        """
        path = self.calculate_path(start, goal, method="shortest", filter=filter, snap_distance=snap_distance)
        return path.cost if path else math.inf

    def distances(
        self,
        starts: PointLike,
        goals: PointLike,
        *,
        workers: int = 1,
        filter: QueryFilter | None = None,
        snap_distance: float | None = None,
    ) -> Floats:
        """Returns an array of what `distance` gives for each row of `starts` and `goals`."""
        paths = self.calculate_paths(
            starts, goals, workers=workers, method="shortest", filter=filter, snap_distance=snap_distance
        )
        return np.where(paths.status == PathStatus.COMPLETE, paths.costs, math.inf)

    def contains(self, points: PointLike, *, workers: int = 1, filter: QueryFilter | None = None) -> Any:
        """Tells whether a point is on the mesh, edges included. Rows of points give an array of booleans.

        Nothing snaps sideways. In 3D a point may be a step above or below the ground.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> mesh.contains([(1, 1), (5, 1)])
            array([ True, False])
        """
        return probing.contains(self._world, points, workers, filter)

    def sample_position(
        self,
        point: PointLike,
        max_distance: float = math.inf,
        *,
        filter: QueryFilter | None = None,
        island: int | None = None,
        prefer_below: bool = True,
    ) -> Hit | None:
        """Finds the point of the ground that is nearest to `point`.

        Args:
            point: Any point.
            max_distance: How far to look, in world units.
            filter: The areas and the clearance that the ground must have.
            island: The id of the only island to look on.
            prefer_below: Ground straight under the point, or a step above it, wins over any that is nearer.

        Returns:
            A `Hit`, or None if there is no ground within `max_distance`.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> hit = mesh.sample_position((13, 5))
            >>> hit.position, hit.distance
            (array([10.,  5.]), 3.0)
        """
        world, row = self._world, self._world.frame.point_as_tuple(point, "point") + _UNUSED
        question, reach = _sampling_question(prefer_below, max_distance)
        return probing.as_hit(world, probing.ask(world, question, row, filter, reach, island))

    def sample_positions(
        self,
        points: PointLike,
        max_distance: float = math.inf,
        *,
        workers: int = 1,
        filter: QueryFilter | None = None,
        island: int | None = None,
        prefer_below: bool = True,
    ) -> Hits:
        """Does `sample_position` for each row of `points`."""
        world, rows = self._world, self._world.frame.points(points, "points")
        question, reach = _sampling_question(prefer_below, max_distance)
        return probing.as_hits(world, probing.ask_all(world, question, rows, workers, filter, reach, island))

    def raycast(self, start: PointLike, goal: PointLike, *, filter: QueryFilter | None = None) -> Hit | None:
        """Walks straight from `start` toward `goal`, and finds the first wall or forbidden area in the way.

        The ray meets the margin that the mesh keeps round a wall. For lines of sight, use `Sight`.

        Returns:
            A `Hit`, which is true if something blocks; or None if `start` is off the mesh. None is false too, so
            `not hit` does not mean that the way is clear.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> hit = mesh.raycast((1, 1), (9, 1))
            >>> hit.hit, hit.position
            (True, array([4., 1.]))
        """
        world = self._world
        row = world.frame.point_as_tuple(start, "start") + world.frame.point_as_tuple(goal, "goal")
        return probing.as_hit(world, probing.ask(world, RAY, row, filter))

    def raycasts(
        self, starts: PointLike, goals: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Hits:
        """Does `raycast` for each row of `starts` and `goals`."""
        world, rows = self._world, probing.paired(self._world, starts, goals, ("starts", "goals"))
        return probing.as_hits(world, probing.ask_all(world, RAY, rows, workers, filter))

    def find_closest_edge(self, point: PointLike, *, filter: QueryFilter | None = None) -> Hit | None:
        """Finds the nearest wall or forbidden area on the same floor, or returns None if `point` is off the mesh.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> mesh.find_closest_edge((2, 5)).distance
            2.0
        """
        world, row = self._world, self._world.frame.point_as_tuple(point, "point") + _UNUSED
        return probing.as_hit(world, probing.ask(world, EDGE, row, filter))

    def find_closest_edges(
        self, points: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Hits:
        """Does `find_closest_edge` for each row of `points`."""
        world, rows = self._world, self._world.frame.points(points, "points")
        return probing.as_hits(world, probing.ask_all(world, EDGE, rows, workers, filter))

    def move(self, point: PointLike, offset: PointLike, *, filter: QueryFilter | None = None) -> Floats:
        """Returns where `point` ends up after moving by `offset`, sliding along any wall that it meets.

        A point off the mesh starts from the nearest ground. The offset's vertical part is ignored.

        Raises:
            EmptyMeshError: There is no ground to move on.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> mesh.move((9, 5), (3, 3))
            array([10.,  8.])
        """
        frame = self._world.frame
        row = frame.point_as_tuple(point, "point") + frame.point_as_tuple(offset, "offset")
        answer = probing.ask(self._world, MOVE, row, filter)
        if answer[STATUS] == OFF_MESH:
            raise EmptyMeshError(
                "there is no ground to move on: the mesh is empty, or the filter or the obstacles leave none"
            )
        return frame.outward_point(complex(answer[POSITION], answer[POSITION + 1]), answer[POSITION + 2])

    def moves(
        self, points: PointLike, offsets: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Floats:
        """Does `move` for each row of `points` and `offsets`. The rows are NaN if there is no ground to move on."""
        world, rows = self._world, probing.paired(self._world, points, offsets, ("points", "offsets"))
        return probing.positions_of(world, probing.ask_all(world, MOVE, rows, workers, filter))

    def random_points(
        self,
        n: int,
        *,
        seed: Any = None,
        near: PointLike | None = None,
        radius: float | None = None,
        island: int | None = None,
    ) -> Floats:
        """Returns `n` random points of the ground as rows, uniform by area.

        Args:
            n: How many.
            seed: Anything that `numpy.random.default_rng` takes.
            near: A point. Only its island is used.
            radius: How far from `near` the points may be, in a straight line. For points within a walk, use
                `distance_field(near, max_cost).random_points`.
            island: The id of the only island to use.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> points = mesh.random_points(100, seed=1)
            >>> points.shape, all(mesh.contains(points))
            ((100, 2), True)
        """
        return probing.random_points(self._world, n, seed, near, radius, island)

    def island_at(self, point: PointLike) -> int | None:
        """Returns the id of the island under `point`, or None off the mesh. Islands ignore links and filters."""
        answer = probing.ask(
            self._world, ISLAND, self._world.frame.point_as_tuple(point, "point") + _UNUSED, None
        )
        return None if answer[STATUS] == OFF_MESH else int(answer[VALUE])

    def islands_at(self, points: PointLike, *, workers: int = 1) -> Ints:
        """Returns an array of what `island_at` gives for each row of `points`, with -1 for a point off the mesh."""
        answers = probing.ask_all(
            self._world, ISLAND, self._world.frame.points(points, "points"), workers, None
        )
        return np.where(answers[:, STATUS] == OFF_MESH, -1, answers[:, VALUE]).astype(np.int64)

    def island_areas(self) -> dict[int, float]:
        """Returns the area of each island by its id, in square world units, measured in its surface's ground plane."""
        return probing.island_areas(self._world)

    def is_reachable(self, start: PointLike, goal: PointLike, *, filter: QueryFilter | None = None) -> bool:
        """Tells whether a complete path leads from `start` to `goal`, links included. It seldom needs a search."""
        if self._needs_more_clearance(filter):
            return self.calculate_path(start, goal, filter=filter).status == PathStatus.COMPLETE
        world = self._world
        row = world.frame.point_as_tuple(start, "start") + world.frame.point_as_tuple(goal, "goal")
        return probing.ask(world, REACHABLE, row, filter)[STATUS] == YES

    def are_reachable(
        self, starts: PointLike, goals: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Bools:
        """Returns an array of what `is_reachable` gives for each row of `starts` and `goals`."""
        if self._needs_more_clearance(filter):
            paths = self.calculate_paths(starts, goals, workers=workers, filter=filter)
            return paths.status == PathStatus.COMPLETE
        rows = probing.paired(self._world, starts, goals, ("starts", "goals"))
        return probing.ask_all(self._world, REACHABLE, rows, workers, filter)[:, STATUS] == YES

    def distance_field(
        self, goals: PointLike, max_cost: float = math.inf, *, filter: QueryFilter | None = None
    ) -> "DistanceField":
        """Returns a `DistanceField`, which knows the walking distance and direction to the nearest goal from anywhere.

        Args:
            goals: One point, or rows of them.
            max_cost: The field stops at this cost from the goals, and takes time only for the ground that it covers.
            filter: The areas, costs and clearance of the walk.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
            >>> mesh.distance_field((9, 1)).distances([(1, 1), (9, 4)])
            array([12.,  3.])
        """
        from navmesh.api.field import DistanceField

        return DistanceField(self._world, goals, filter, max_cost)

    def prepare(self, *, progress: Progress | bool | None = None, hub_labels: bool = True) -> None:
        """Spends time now to make the method "shortest" much quicker. It never changes such a path's cost.

        It also measures the landmarks that searches would otherwise measure bit by bit.

        Args:
            progress: A function to call with `(done, total)`, or True or False to show a bar or not. By default a bar
                shows on a terminal.
            hub_labels: With False, only the landmarks are measured. That leaves out the slow part, which only
                "shortest" uses, and only while nothing is carved.
        """
        if checks.flag(hub_labels, "hub_labels"):
            prepare(self._world, progress)
        else:
            measure_landmarks(self._world)

    # Changing

    def editing(self) -> AbstractContextManager[None]:
        """Makes the edits inside a `with` block one commit: all or nothing, and one new `version`.

        They take effect when the block ends. Until then queries, on any thread, see the mesh as it was, and other
        threads' edits wait. If the block raises, none of them is made.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> with mesh.editing():
            ...     wall = mesh.add_obstacle(shapely.box(4, 0, 6, 10))
            ...     mesh.is_reachable((1, 1), (9, 1))
            True
            >>> mesh.is_reachable((1, 1), (9, 1))
            False
        """
        return UsersBlock(self._world)

    def add_tile(self, piece: "NavMesh", position: PointLike | None = None, *, yaw: float = 0) -> Tile:
        """Places another mesh as fixed ground. Where its border runs along other tiles, they become one floor.

        Args:
            piece: The mesh to place, which is left unchanged. It brings its areas, links and shapes as they are now.
            position: Where the piece's origin goes. By default it stays at the origin.
            yaw: Degrees that it turns about that point.

        Returns:
            The `Tile`, with which to remove it.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> tile = mesh.add_tile(nm.from_polygons(shapely.box(0, 0, 10, 10)), (10, 0))
            >>> mesh.distance((1, 5), (19, 5))
            18.0
        """
        pose = checked_pose(self._world.frame, position, checks.number(yaw, "yaw"), None)
        placed = _as_piece(piece)
        if position is None and self.lonlat_origin and piece.lonlat_origin not in (None, self.lonlat_origin):
            raise InvalidInputError(
                f"the piece has its metres from another place: load it with lonlat_origin={self.lonlat_origin}"
            )
        return placing.add_tile(self._world, placed, pose)

    def add_surface(
        self,
        piece: "NavMesh",
        position: PointLike | None = None,
        *,
        yaw: float | None = None,
        rotation: Any = None,
    ) -> Surface:
        """Places another mesh as ground that can move and tilt, such as a ship. Only links join it to the rest.

        Args:
            piece: The mesh to place, which is left unchanged. It brings its areas, links and shapes as they are now.
            position: Where the piece's origin goes. By default it stays at the origin.
            yaw: Degrees that it turns about the up axis there.
            rotation: A quaternion (x, y, z, w), in place of `yaw`.

        Returns:
            The `Surface`, with which to move or remove it.
        """
        pose = checked_pose(self._world.frame, position, yaw, rotation)
        return placing.add_surface(self._world, _as_piece(piece), pose)

    def add_obstacle(self, shape: Any, *, surface: Surface | None = None) -> Obstacle:
        """Carves a hole in the mesh at once.

        The hole is grown by the agent's radius, and cuts the floors where an agent would touch the shape.

        Args:
            shape: A shapely geometry in 2D, or a `Box`, `Cylinder` or `Prism` in 3D.
            surface: A surface for the shape to ride on, from where that stands now. It then cuts no other.

        Returns:
            The `Obstacle`, with which to move or remove it.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> wall = mesh.add_obstacle(shapely.box(4, 0, 6, 5))
            >>> mesh.distance((1, 1), (9, 1))
            12.0
            >>> wall.remove()
            >>> mesh.distance((1, 1), (9, 1))
            8.0
        """
        return self.add_area(shape, NOT_WALKABLE, surface=surface)

    def add_area(self, shape: Any, area: int | str, *, surface: Surface | None = None) -> Obstacle:
        """Paints the ground inside a shape with an area. Where shapes overlap, the highest index wins.

        Args:
            shape: A shapely polygon in 2D, or a `Box`, `Cylinder` or `Prism` in 3D.
            area: The area's index or name.
            surface: A surface for the shape to ride on, from where that stands now. It then paints no other.

        Returns:
            An `Obstacle`, with which to move or remove the paint.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> river = mesh.add_area(shapely.box(4, 0, 6, 10), 3)
            >>> mesh.set_area_cost(3, 5)
            >>> round(mesh.distance((1, 5), (9, 5)), 2)
            16.0
        """
        world = self._world
        placement = placement_of(shape, world.area_names.index_of(area), world.frame)
        with world.edit_lock:
            placement = placement if surface is None else on_surface(placement, pose_of(world, surface))
            return add_shapes(world, [placement], surface)[0]

    def add_link(
        self,
        start: PointLike,
        end: PointLike,
        *,
        width: float = 0,
        bidirectional: bool = True,
        cost_modifier: float | None = None,
        area: int | str = 0,
        surface: Surface | None = None,
        name: str | None = None,
        capacity: int | None = None,
    ) -> Link:
        """Joins two places with an off-mesh link, such as a jump, a ladder or a teleporter.

        Args:
            start: One end. Both ends snap to the mesh as a path's do.
            end: The other.
            width: How wide both ends are, square to the link, in world units.
            bidirectional: Whether it can also be taken from `end` to `start`.
            cost_modifier: The cost of each unit of the link's length; 0 makes a teleporter. None, or a negative
                number as in Unity, uses the area's cost.
            area: The index or the name of its area.
            surface: A surface for the link to ride on, from where that stands now. One end may then find no
                ground, like a gangway at sea: the link is closed until both ends have some.
            name: Any text, for you to know it by.
            capacity: How many agents of a crowd may be on it at once. The rest queue.

        Returns:
            The `Link`, with which to move, close or remove it.

        Examples:
            >>> mesh = nm.from_polygons([shapely.box(0, 0, 4, 4), shapely.box(6, 0, 10, 4)])
            >>> jump = mesh.add_link((3.5, 2), (6.5, 2), bidirectional=False)
            >>> mesh.is_reachable((1, 2), (9, 2)), mesh.is_reachable((9, 2), (1, 2))
            (True, False)
        """
        frame, index = self._world.frame, self._world.area_names.index_of(area)
        if index == NOT_WALKABLE:
            raise InvalidInputError(
                "a link's area cannot be NOT_WALKABLE; to close a link, set link.active = False"
            )
        modifier = (
            -1 if cost_modifier is None else checks.number(cost_modifier, "cost_modifier", maximum=MAX_COST)
        )
        width, both_ways = checks.distance(width, "width"), checks.flag(bidirectional, "bidirectional")
        name = None if name is None else checks.text(name, "name")
        capacity = None if capacity is None else checks.integer(capacity, "capacity", minimum=1)
        with self._world.edit_lock:
            ends = local_ends(frame, start, end, pose_of(self._world, surface))
            spec = LinkSpec(
                *ends, width, both_ways, None if modifier < 0 else modifier, index, "manual", name, capacity
            )
            return add_link(self._world, spec, surface)

    def get_area_cost(self, area: int | str) -> float:
        """Returns what a unit of distance costs in an area, which is given by index or by name."""
        return float(self._world.costs[self._world.area_names.index_of(area)])

    def set_area_cost(self, area: int | str, cost: float) -> None:
        """Sets what a unit of distance costs in an area, at least 1, for all queries that do not say otherwise."""
        self._world.set_costs({self._world.area_names.index_of(area): area_cost(cost)})

    def rebake(self, level: Any, *, background: bool = False) -> "Future[None] | None":
        """Bakes a changed level with the same settings, redoing only the tiles whose input changed.

        The new ground replaces the first of `tiles`, or all the surfaces of a Unity scene, in one commit. Other tiles,
        surfaces, obstacles, painted areas, costs and manual links stay. Queries and edits go on until then.

        Args:
            level: The whole level, as for `bake`. For a scene's mesh, that is `scene.sources()` with your changes,
                or the scene's file.
            background: Return a `concurrent.futures.Future` at once, and bake on another thread. The future holds
                any error, and can be cancelled until the commit. Rebakes take effect in the order of their calls.
        """
        from navmesh.api.rebaking import rebake

        agent_type = self._origin.agent_type if self._origin else None
        return rebake(
            self._world, self._recipes or {}, agent_type, level, checks.flag(background, "background")
        )

    # Other forms

    def calculate_triangulation(self, detail: bool = False) -> Triangulation:
        """Returns the search mesh as arrays, or with `detail` the finer surface that heights come from.

        Examples:
            >>> vertices, triangles, areas = nm.from_polygons(shapely.box(0, 0, 10, 10)).calculate_triangulation()
            >>> vertices.shape, triangles.shape, areas.tolist()
            ((4, 2), (2, 3), [0, 0])
        """
        world, detail = self._world, checks.flag(detail, "detail")
        with world.reading():
            return Triangulation(
                *conversions.triangulation(world.mesh, world.snapshot.numbering, world.frame, detail)
            )

    def to_grid(self, cell_size: float, height: float | None = None) -> tuple[Bools, Floats]:
        """Samples the mesh on a grid, in which a cell is passable if its centre is on the mesh.

        Args:
            cell_size: The side of a cell, in world units.
            height: Chooses the nearest floor, and is needed where floors stack. That floor is the ground at this
                level, with the slopes that lead on from it, halfway to the floors over and under it. A counter top
                that no slope leads to is not passable. The grids of all floors line up.

        Returns:
            `(passable, origin)`, as `from_grid` takes them.
        """
        world, size = self._world, checks.distance(cell_size, "cell_size", positive=True)
        if height is None:
            return conversions.grid(self._ground_triangles(), size)
        height = checks.number(height, "height")
        if world.frame.up is None:
            raise InvalidInputError("height chooses a floor of a 3D mesh, and this mesh is 2D")
        with world.reading():
            mesh, numbering = world.mesh, world.snapshot.numbering
            corners, twins = world_corners(mesh, numbering.slots), mesh.twin.reshape(-1, 3)[numbering.slots]
            neighbours = np.where(twins == WALL, WALL, numbering.ids[twins // 3])
        floor = floor_nearest(corners, neighbours, height, mesh.step_reach, mesh.touch)
        return conversions.grid(
            world.frame.flip_ground(corners[..., :2]), size, world.frame.flip_ground(floor)
        )

    def to_shapely(self) -> Any:
        """Returns the ground seen from above, as a Polygon or MultiPolygon in (x, y), or in (x, z) where y is up."""
        return conversions.outline(self._ground_triangles())

    def to_networkx(self) -> Any:
        """Returns a networkx graph of the triangles that share an edge. Links are not in it.

        A node has `center`, `area` and `island`. An edge's `weight` is the ground distance between centres.
        """
        with self._world.reading():
            return conversions.adjacency_graph(
                self._world.mesh, self._world.snapshot.numbering, self._world.frame
            )

    def to_trimesh(self) -> Any:
        """Returns the search mesh as a `trimesh.Trimesh` that faces up. A 2D mesh lies at z = 0."""
        import trimesh

        vertices, triangles, areas = self.calculate_triangulation()
        vertices = np.pad(vertices, ((0, 0), (0, 3 - self.dimensions)))
        return trimesh.Trimesh(vertices, triangles, face_attributes={"area": areas}, process=False)

    def plot(self, ax: Any = None, *, paths: Any = (), points: Any = (), labels: Any = ()) -> Any:
        """Draws the mesh and its links with matplotlib, and returns the axes. Hilly ground is drawn as a relief map.

        Args:
            ax: The axes to draw on. By default a new figure is made, in 3D if floors stack.
            paths: `Path`s, or rows of points. An invalid path shows as crosses at the ends that were asked for.
            points: Points to mark.
            labels: Text for each of those points.
        """
        from navmesh.plot.mesh import plot_mesh

        paths = [paths] if isinstance(paths, Path) or not np.iterable(paths) else list(paths)
        drawn = [path.surface_points() if isinstance(path, Path) else path for path in paths]
        return plot_mesh(
            self.calculate_triangulation(),
            up=self.up,
            ax=ax,
            links=self._link_ends(),
            paths=drawn,
            points=points,
            labels=labels,
            invalid_ends=[
                path._asked for path in paths if isinstance(path, Path) and path._asked is not None
            ],
            y_down=self.y_down,
            relief=relief_of(self._world),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the mesh to a file, in the format that the extension names.

        Only .navmesh, and the copy of it that .obj and .glb carry, holds everything. The others are .geojson, .bin
        for Detour and .asset for Unity. One `NavMeshWarning` names what Detour's or Unity's format cannot hold. If
        writing fails, a file that was there stays as it was.
        """
        from navmesh.formats.saving import save

        save(self._world, path, self._origin)

    def _needs_more_clearance(self, filter: QueryFilter | None) -> bool:
        """Tells whether a filter asks for more room than the mesh keeps already. Islands cannot answer for it."""
        if not isinstance(filter, QueryFilter):
            return False
        return (filter.clearance or 0) > self._world.agent.radius

    def _snap_distance(self, given: float | None) -> float:
        if given is None:
            return self._world.snap_distance
        return checks.number(given, "snap_distance", minimum=0, allow_inf=True)

    def _set_mirrored(self, value: bool, name: str, dimensions: int) -> None:
        is_mirrored = checks.flag(value, name)
        if self.dimensions == dimensions:
            self._world.is_mirrored = is_mirrored
        elif is_mirrored:
            raise InvalidInputError(f"{name} is for {dimensions}D meshes, and this one is {self.dimensions}D")

    def _required_lonlat_origin(self) -> lonlat.LonLat:
        if self.lonlat_origin is None:
            raise InvalidInputError(
                "this mesh has no longitude and latitude: load a map in degrees, with degrees=True if it was not "
                "recognised as one"
            )
        return self.lonlat_origin

    def _oldest_first(self, handles: Mapping[int, Any]) -> tuple[Any, ...]:
        with self._world.reading():
            return tuple(handles[key] for key in sorted(handles))

    def _ground_triangles(self) -> Floats:
        """Returns the (n, 3, 2) corners of the triangles, seen from above in the caller's axes."""
        world = self._world
        with world.reading():
            return world.frame.flip_ground(world_corners(world.mesh, world.snapshot.numbering.slots)[..., :2])

    def _link_ends(self) -> list[tuple[Floats, Floats]]:
        return [(link.start, link.end) for link in self.links if link.active]

    def _repr_png_(self) -> bytes:
        from navmesh.plot.mesh import png_bytes

        return png_bytes(
            self.calculate_triangulation(),
            up=self.up,
            links=self._link_ends(),
            y_down=self.y_down,
            relief=relief_of(self._world),
        )

    def __repr__(self) -> str:
        return f"<NavMesh {self.dimensions}D, {self.triangle_count:,} triangles, agent radius {self.agent_radius:g}>"


def _as_piece(piece: Any) -> Piece:
    if not isinstance(piece, NavMesh):
        raise InvalidInputError(
            f"piece must be a NavMesh, not {type(piece).__name__}; build or load one first"
        )
    return Piece.of_world(piece._world)


def _one_or_rows(points: PointLike, dimensions: int) -> Floats:
    """Checks one point or rows of them, and returns the same shape."""
    given = checks.coordinates(points, "points")
    return given if given.shape == (dimensions,) else checks.points(given, "points", dimensions)


def _checked_max_cost(value: float) -> float:
    return checks.number(value, "max_cost", minimum=0, allow_inf=True)


def _sampling_question(prefer_below: bool, max_distance: float) -> tuple[int, float]:
    """Checks the arguments of a sample, and returns its question and its reach."""
    if not (type(max_distance) is float and max_distance >= 0):
        max_distance = checks.number(max_distance, "max_distance", minimum=0, allow_inf=True)
    is_below = prefer_below is True or checks.flag(prefer_below, "prefer_below")
    return (SAMPLE if is_below else NEAREST), max_distance
