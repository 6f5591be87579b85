"""The public `DistanceField`, which gives the way to the nearest goal from anywhere."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from navmesh.api.probing import MAX_RANDOM_POINTS, random_generator
from navmesh.api.results import Path
from navmesh.errors import InvalidInputError
from navmesh.fields import snap_all, solve_by_searches
from navmesh.paths.batch import PathBatch
from navmesh.pickling import Pickled
from navmesh.query.filters import EVERYWHERE, QueryFilter
from navmesh.query.workspace import Workspace
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints, PointLike
from navmesh.support.locks import ProcessLock
from navmesh.world.fields import Goals, PointField, WorldReadings, search_field
from navmesh.world.world import World

_MOST_GOALS_SEARCHED = 8
_SEARCHES_KEPT = 8  # for different filters, besides those that have been read since the last edit


class DistanceField(Pickled):
    """The walking distance and direction to the nearest goal, from anywhere. See `NavMesh.distance_field`.

    It follows its mesh: the first question after an edit repairs it. Threads may share it.
    """

    _searches: dict[
        QueryFilter | None, tuple[tuple[int, bytes], PointField]
    ]  # with the mesh's version and costs
    _lock: ProcessLock

    def __init__(
        self, world: World, goals: PointLike, filter: QueryFilter | None = None, max_cost: float = math.inf
    ) -> None:
        self._begin(world, world.frame.points(goals, "goals"), filter, max_cost)
        with world.reading() as workspace:
            reach = world.snap_distance
            places = snap_all(world.base, EVERYWHERE, workspace.scratch, self._goals.points(), reach)
            for index in np.flatnonzero(np.bincount(places.owner, minlength=len(self._goals)) == 0)[:1]:
                given = tuple(self.goals[index].tolist())
                raise InvalidInputError(f"goals[{index}], {given}, finds no mesh within {reach:g}")
            self._current(filter, workspace)

    @property
    def goals(self) -> Floats:
        """The goals as they were given, one a row, in world units. Each rides the surface that it lies on."""
        return np.array(self._world.frame.outward(self._goals.points()))

    @property
    def max_cost(self) -> float:
        """The cost at which the field stops. Points beyond it have no way."""
        return self._max_cost

    def distances(self, points: PointLike) -> Floats:
        """For each point, the cost of the way to the nearest goal, as `Path.cost` measures it.

        With no area costs and no links, that is the distance along the ground. It is inf for a point off
        the mesh, or from which no goal can be reached within `max_cost`.
        """
        return self._read(points).costs

    def directions(self, points: PointLike) -> Floats:
        """For each point, the unit vector in which that way sets out, level on its surface.

        It is zero at a goal, and where there is no way.
        """
        return self._world.frame.outward(self._read(points).headings) + 0.0

    def nearest_goals(self, points: PointLike) -> Ints:
        """For each point, the index in `goals` of the one that its way leads to, or -1 where there is no way."""
        given = self._world.frame.points(points, "points")
        with self._world.reading() as workspace:
            return self._current(self._filter, workspace).nearest_goals(workspace, given).astype(np.int64)

    def path(self, point: PointLike) -> Path:
        """The way from a point to its nearest goal, found with no search. It is invalid where there is none."""
        world = self._world
        ends = np.tile(world.frame.point(point, "point"), (1, 2))
        with world.reading() as workspace:
            batch = PathBatch.of(ends, world.snap_distance)
            self._current(self._filter, workspace).solve(workspace, batch)
            return Path(world.snapshot, batch, 0)

    def random_points(self, n: int, *, seed: Any = None, min_cost: float = 0) -> Floats:
        """`n` points, uniform by area, whose way to the nearest goal costs from `min_cost` to `max_cost`.

        `seed` is anything that `numpy.random.default_rng` takes.

        Raises:
            InvalidInputError: No ground lies in that range.
        """
        count = checks.integer(n, "n", minimum=0, maximum=MAX_RANDOM_POINTS)
        least, random = checks.number(min_cost, "min_cost", minimum=0), random_generator(seed)
        if least >= self._max_cost:
            raise InvalidInputError(
                f"min_cost ({least:g}) must be below the field's max_cost ({self._max_cost:g})"
            )
        with self._world.reading() as workspace:
            points = self._current(self._filter, workspace).random_points(workspace, count, random, least)
        return self._world.frame.outward(points)

    def _read(self, points: PointLike) -> WorldReadings:
        given = self._world.frame.points(points, "points")
        with self._world.reading() as workspace:
            return self._current(self._filter, workspace).read(workspace, given)

    def _solver(
        self, filter: QueryFilter | None, workspace: Workspace, method: str | None
    ) -> Callable[[Workspace, PathBatch], None]:
        """Return what gives followers their paths. With a method, they search by it where that is quick.

        An edit can change the field of half a level, and a few agents whose ways it has cut must not wait for that.
        """
        if method is None or len(self._goals) > _MOST_GOALS_SEARCHED or self._max_cost < math.inf:
            return self._current(filter, workspace).solve
        world = self._world
        with self._lock():
            self._goals.find_surfaces(workspace)
        goals = self._goals.points()
        return partial(
            solve_by_searches, method, world.mesh, world.filter_for(filter), goals, world.snap_distance
        )

    def _current(self, filter: QueryFilter | None, workspace: Workspace) -> PointField:
        """Return the search for a filter, repaired or made afresh. Followers may have another filter than the field."""
        world, kernel_filter = self._world, self._world.filter_for(filter)
        state = world.mesh.version, kernel_filter.cost.tobytes()  # an area's name may move without an edit
        with self._lock():
            if filter not in self._searches or self._searches[filter][0] != state:
                # It is taken out first, so that a repair which is interrupted is not trusted.
                found = self._searches.pop(filter)[1] if filter in self._searches else None
                self._goals.find_surfaces(workspace)
                given = world.mesh, kernel_filter, workspace, self._goals.points(), world.snap_distance
                if not (found and found.follow(*given)):
                    found = search_field(*given, self._max_cost)
                while (
                    len(self._searches) >= _SEARCHES_KEPT
                    and next(iter(self._searches.values()))[0][0] != state[0]
                ):
                    del self._searches[next(iter(self._searches))]
                self._searches[filter] = state, found
            return self._searches[filter][1]

    def _begin(
        self,
        world: World,
        goals: Floats,
        filter: QueryFilter | None,
        max_cost: float = math.inf,
        riders: Any = None,
    ) -> None:
        self._max_cost = checks.number(max_cost, "max_cost", minimum=0, allow_inf=True)
        self._world, self._goals, self._filter = world, Goals(world, goals, riders), filter
        self._searches, self._lock = {}, ProcessLock()

    def __repr__(self) -> str:
        return f"<DistanceField to {len(self._goals)} goal{'' if len(self._goals) == 1 else 's'}>"
