"""DistanceField: the way to the nearest goal, from everywhere."""

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.fields import Field, build_field, read_field, snap_all
from navmesh.mesh.views import surfaces_of
from navmesh.pickling import Pickled
from navmesh.query.filter import EVERYWHERE, Filter, QueryFilter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, PointLike
from navmesh.support.locks import ProcessLock
from navmesh.world.world import World


class DistanceField(Pickled):
    """The walking distance and direction to the nearest goal, from anywhere. See `NavMesh.distance_field`.

    It follows its mesh: the first question after an edit searches again. Threads may share it.
    """

    _state: tuple[int, bytes] | None  # the mesh's version and costs when it was last searched
    _lock: ProcessLock

    def __init__(self, world: World, goals: PointLike, filter: QueryFilter | None = None) -> None:
        self._begin(world, world.frame.points(goals, "goals"), filter)
        with world.reading() as workspace:
            kernel_filter, reach = world.filter_for(filter), world.snap_distance
            if kernel_filter.radius > 0:
                raise InvalidInputError(
                    "a distance field cannot use a filter's radius above the mesh's own; "
                    "build a mesh with that agent_radius and ask it for the field"
                )
            places = snap_all(world.base, EVERYWHERE, workspace.scratch, self._goals, reach)
            for index in np.flatnonzero(np.bincount(places.owner, minlength=len(self._goals)) == 0)[:1]:
                given = tuple(self.goals[index].tolist())
                raise InvalidInputError(f"goals[{index}], {given}, finds no mesh within {reach:g}")
            self._current(kernel_filter, workspace)

    @property
    def goals(self) -> Floats:
        """The goals as they were given, one a row, in world units."""
        return np.array(self._world.frame.outward(self._goals))

    def distances(self, points: PointLike) -> Floats:
        """For each point, the cost of the way to the nearest goal, as `Path.cost` measures it.

        With no area costs and no links, that is the ground distance in world units. It is inf for a point off
        the mesh, or from which no goal can be reached.
        """
        return self._read(points)[0]

    def directions(self, points: PointLike) -> Floats:
        """For each point, the unit vector in which that way sets out, level on its surface.

        It is zero at a goal, and where there is no way.
        """
        return self._world.frame.outward(self._read(points)[1]) + 0.0

    def _read(self, points: PointLike) -> tuple[Floats, Floats]:
        world = self._world
        given = world.frame.points(points, "points")
        with world.reading() as workspace:
            kernel_filter = world.filter_for(self._filter)
            places = snap_all(world.mesh, kernel_filter, workspace.scratch, given, world.snap_distance)
            field = self._current(kernel_filter, workspace)
            costs, headings = read_field(world.mesh, kernel_filter, field, places, len(given))
            rows = np.column_stack([headings.real, headings.imag, np.zeros(len(given))])
            if not world.mesh.layout.is_plain:
                turns = world.mesh.layout.poses[surfaces_of(world.mesh, places.triangle), :, :3]
                rows[places.owner] = (turns @ rows[places.owner, :, None])[..., 0]
            return costs, rows

    def _current(self, kernel_filter: Filter, workspace: Workspace) -> Field:
        world = self._world
        state = world.mesh.version, kernel_filter.cost.tobytes()  # an area's name may move without an edit
        with self._lock():
            if state != self._state:
                reach = world.snap_distance
                self._field = build_field(world.mesh, kernel_filter, workspace.scratch, self._goals, reach)
                self._state = state
            return self._field

    def _begin(self, world: World, goals: Floats, filter: QueryFilter | None) -> None:
        self._world, self._goals, self._filter = world, goals.copy(), filter
        self._state = None
        self._field = Field()
        self._lock = ProcessLock()

    def __repr__(self) -> str:
        return f"<DistanceField to {len(self._goals)} goal{'' if len(self._goals) == 1 else 's'}>"
