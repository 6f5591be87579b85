"""The questions that a NavMesh answers."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from navmesh.api import probing
from navmesh.api.results import Hit, Path, Paths
from navmesh.errors import InvalidInputError
from navmesh.query.filter import QueryFilter
from navmesh.search.methods import METHODS
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.world.routing import solve_all, solver_for
from navmesh.world.world import World

if TYPE_CHECKING:
    from navmesh.api.field import DistanceField


class Queries:
    """The part of `NavMesh` that asks, and changes nothing."""

    _world: World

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
            if world.undo:
                world.recover()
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
        if isinstance(filter, QueryFilter) and (filter.radius or 0) > self._world.agent.radius:
            return self.calculate_path(start, goal, filter=filter).status == 0
        return probing.is_reachable(self._world, start, goal, filter)

    def distance_field(self, goals: PointLike, *, filter: QueryFilter | None = None) -> "DistanceField":
        """A `DistanceField`: the walking distance and direction to the nearest goal, from anywhere."""
        from navmesh.api.field import DistanceField

        return DistanceField(self._world, goals, filter)

    def _snap_distance(self, given: float | None) -> float:
        if given is None:
            return self._world.snap_distance
        return checks.number(given, "snap_distance", minimum=0, allow_inf=True)
