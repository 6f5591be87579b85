"""The questions that a NavMesh answers."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from navmesh.api import probing
from navmesh.api.results import Hit, Hits, Path, Paths, PathStatus
from navmesh.errors import EmptyMeshError
from navmesh.paths.find import METHODS, Method, solve_all, solver_for
from navmesh.paths.memory import SingleQuery
from navmesh.query.filters import QueryFilter
from navmesh.query.probe_batch import (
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
from navmesh.support.arrays import Bools, Floats, Ints, PointLike
from navmesh.world.world import World

if TYPE_CHECKING:
    from navmesh.api.field import DistanceField

_UNUSED = 0.0, 0.0, 0.0  # the second half of a row, for a question about one point


class Queries:
    """The part of `NavMesh` that asks, and changes nothing."""

    _world: World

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
        """Find a path. An end off the mesh, or a goal out of reach, is a status and not an error.

        Args:
            method: "astar" is quick, and never more than 5% over the cheapest way. "shortest" is exact on level
                ground of one cost, and within 1% elsewhere. "unity" models Unity's search, which has no bound.
            filter: The areas, costs and clearance for this query.
            snap_distance: How far an end may be from the mesh, in world units. By default, the largest of four
                agent radii, a 3D mesh's agent height, and 0.1% of the bounds' diagonal.
            max_cost: The search looks no further. A goal beyond it gives a partial path that costs no more than this.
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
        """Find many paths, as `calculate_path` does, on `workers` threads. One start or goal serves for all."""
        world = self._world
        ends = probing.paired(world, starts, goals, ("starts", "goals"))
        method, workers = (
            checks.choice(method, "method", METHODS),
            checks.integer(workers, "workers", minimum=1),
        )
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
        """The cost of the path by "shortest", or inf if no complete path leads from `start` to `goal`.

        With no area costs and no links, that is the walking distance in world units.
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
        """`distance` for each row, on `workers` threads. One start or goal serves for all."""
        paths = self.calculate_paths(
            starts, goals, workers=workers, method="shortest", filter=filter, snap_distance=snap_distance
        )
        return np.where(paths.status == PathStatus.COMPLETE, paths.costs, math.inf)

    def contains(self, points: PointLike, *, workers: int = 1, filter: QueryFilter | None = None) -> Any:
        """Whether a point is on the mesh, edges included: a bool for one point, and an array for rows.

        Nothing snaps sideways. In 3D a point may be a step above or below the ground.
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
        """The point of the ground nearest to `point` in 3D, within `max_distance` world units; None if there is none.

        With `prefer_below`, ground straight under the point, or a step above it, wins over any that is nearer.
        """
        world, row = self._world, self._world.frame.point_as_tuple(point, "point") + _UNUSED
        question, reach = _sampling(prefer_below, max_distance)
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
        """`sample_position` for each row of `points`, on `workers` threads."""
        world, rows = self._world, self._world.frame.points(points, "points")
        question, reach = _sampling(prefer_below, max_distance)
        return probing.as_hits(world, probing.ask_all(world, question, rows, workers, filter, reach, island))

    def raycast(self, start: PointLike, goal: PointLike, *, filter: QueryFilter | None = None) -> Hit | None:
        """Walk straight toward `goal`. The hit is true if something blocks; None if `start` is off the mesh.

        None is false too, so `not hit` does not mean that the way is clear. This meets the margin round a wall:
        for lines of sight, use `Sight`.
        """
        world = self._world
        row = world.frame.point_as_tuple(start, "start") + world.frame.point_as_tuple(goal, "goal")
        return probing.as_hit(world, probing.ask(world, RAY, row, filter))

    def raycasts(
        self, starts: PointLike, goals: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Hits:
        """`raycast` for each row, on `workers` threads. One start or goal serves for all."""
        world, rows = self._world, probing.paired(self._world, starts, goals, ("starts", "goals"))
        return probing.as_hits(world, probing.ask_all(world, RAY, rows, workers, filter))

    def find_closest_edge(self, point: PointLike, *, filter: QueryFilter | None = None) -> Hit | None:
        """The nearest wall or forbidden area on the same floor; None if `point` is off the mesh."""
        world, row = self._world, self._world.frame.point_as_tuple(point, "point") + _UNUSED
        return probing.as_hit(world, probing.ask(world, EDGE, row, filter))

    def find_closest_edges(
        self, points: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Hits:
        """`find_closest_edge` for each row of `points`, on `workers` threads."""
        world, rows = self._world, self._world.frame.points(points, "points")
        return probing.as_hits(world, probing.ask_all(world, EDGE, rows, workers, filter))

    def move(self, point: PointLike, offset: PointLike, *, filter: QueryFilter | None = None) -> Floats:
        """Where one ends up after moving by `offset` world units, sliding along walls.

        A point off the mesh starts from the nearest ground. The offset's vertical part is ignored.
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
        """`move` for each row, on `workers` threads. One point or offset serves for all.

        The rows are NaN if there is no ground to move on.
        """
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
        """`n` points, uniform by area: on one island, or on `near`'s and within `radius` world units of it.

        `radius` is a straight line. For points within a walk, use `distance_field(near, max_cost).random_points`.
        `seed` is anything that `numpy.random.default_rng` takes.
        """
        return probing.random_points(self._world, n, seed, near, radius, island)

    def island_at(self, point: PointLike) -> int | None:
        """The id of the island under `point`; None if it is off the mesh. Islands ignore links and filters."""
        answer = probing.ask(
            self._world, ISLAND, self._world.frame.point_as_tuple(point, "point") + _UNUSED, None
        )
        return None if answer[STATUS] == OFF_MESH else int(answer[VALUE])

    def islands_at(self, points: PointLike, *, workers: int = 1) -> Ints:
        """`island_at` for each row of `points`, on `workers` threads, with -1 for a point off the mesh."""
        answers = probing.ask_all(
            self._world, ISLAND, self._world.frame.points(points, "points"), workers, None
        )
        return np.where(answers[:, STATUS] == OFF_MESH, -1, answers[:, VALUE]).astype(np.int64)

    def island_areas(self) -> dict[int, float]:
        """The area of each island by its id, in square world units, measured in its surface's ground plane."""
        return probing.island_areas(self._world)

    def is_reachable(self, start: PointLike, goal: PointLike, *, filter: QueryFilter | None = None) -> bool:
        """Whether a complete path leads from `start` to `goal`, by links too. It seldom needs a search."""
        if self._is_wide(filter):
            return self.calculate_path(start, goal, filter=filter).status == 0
        world = self._world
        row = world.frame.point_as_tuple(start, "start") + world.frame.point_as_tuple(goal, "goal")
        return probing.ask(world, REACHABLE, row, filter)[STATUS] == YES

    def are_reachable(
        self, starts: PointLike, goals: PointLike, *, workers: int = 1, filter: QueryFilter | None = None
    ) -> Bools:
        """`is_reachable` for each row, on `workers` threads. One start or goal serves for all."""
        if self._is_wide(filter):
            return self.calculate_paths(starts, goals, workers=workers, filter=filter).status == 0
        rows = probing.paired(self._world, starts, goals, ("starts", "goals"))
        return probing.ask_all(self._world, REACHABLE, rows, workers, filter)[:, STATUS] == YES

    def distance_field(
        self, goals: PointLike, max_cost: float = math.inf, *, filter: QueryFilter | None = None
    ) -> "DistanceField":
        """A `DistanceField`: the walking distance and direction to the nearest goal, from anywhere.

        With `max_cost` it stops at that cost from the goals, and takes time only for the ground that it covers.
        """
        from navmesh.api.field import DistanceField

        return DistanceField(self._world, goals, filter, max_cost)

    def _is_wide(self, filter: QueryFilter | None) -> bool:
        if not isinstance(filter, QueryFilter):
            return False
        return (filter.clearance or 0) > self._world.agent.radius

    def _snap_distance(self, given: float | None) -> float:
        if given is None:
            return self._world.snap_distance
        return checks.number(given, "snap_distance", minimum=0, allow_inf=True)


def _checked_max_cost(value: float) -> float:
    return checks.number(value, "max_cost", minimum=0, allow_inf=True)


def _sampling(prefer_below: bool, max_distance: float) -> tuple[int, float]:
    """The question and the reach of a sample."""
    if not (type(max_distance) is float and max_distance >= 0):
        max_distance = checks.number(max_distance, "max_distance", minimum=0, allow_inf=True)
    return SAMPLE if prefer_below is True or checks.flag(
        prefer_below, "prefer_below"
    ) else NEAREST, max_distance
