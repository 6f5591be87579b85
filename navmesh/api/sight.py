"""`Sight`, which tells what can be seen from where."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.api.options import LoadOptions
from navmesh.api.results import Hits
from navmesh.api.sight_levels import walls_of
from navmesh.api.sight_walls import FlatWalls, ObstacleChanges, SolidWalls
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.pickling import Pickled
from navmesh.sight.rays import ANSWER_COLUMNS, FRACTION, NORMAL
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.support.locks import ProcessLock
from navmesh.world.states import ShapeState, SurfaceState
from navmesh.world.world import World


class Sight(Pickled):
    """Lines of sight through a level's own walls, not the margin that a mesh keeps round them.

    In 2D all that is not floor blocks. In 3D both sides of every face do. Threads may share a `Sight`.

    Args:
        level: What `from_polygons`, `from_grid`, `bake` or `load` takes, but not a finished mesh.
        mesh: A mesh whose active obstacles block too, at their true size, wherever they are at the time.
        **options: Those of that function. The agent's size and the bake's settings change nothing, so the same
            options can serve both calls. `exclude` leaves out what can be seen through.

    Examples:
        >>> sight = nm.Sight(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 0, 6, 5))
        >>> sight.can_see((1, 1), [(9, 1), (5, 9)])
        array([False,  True])
    """

    def __init__(self, level: Any, *, mesh: NavMesh | None = None, **options: Unpack[LoadOptions]) -> None:
        if not isinstance(mesh, NavMesh | None):
            raise InvalidInputError(f"mesh must be a NavMesh or None, not {type(mesh).__name__}")
        self._begin(walls_of(level, mesh, dict(options)), mesh)

    @classmethod
    def _from_walls(cls, walls: FlatWalls | SolidWalls, mesh: NavMesh | None) -> "Sight":
        sight = cls.__new__(cls)
        sight._begin(walls, mesh)
        return sight

    def _begin(self, walls: FlatWalls | SolidWalls, mesh: NavMesh | None) -> None:
        if mesh and mesh._world.frame != walls.frame:
            raise InvalidInputError(
                f"the level is {_axes(walls.frame)}, but mesh is {_axes(mesh._world.frame)}"
            )
        self._walls, self._mesh, self._lock = walls, mesh, ProcessLock()
        self._version: int | None = None  # the mesh's version when its obstacles were last read

    def can_see(self, starts: PointLike, goals: PointLike, *, workers: int = 1) -> Any:
        """Tells whether nothing blocks the line from a start to a goal. Rows of points give an array of booleans.

        A single start or goal is paired with every row of the other. A point that touches a wall or a floor is seen
        from its open side.
        """
        starts, goals, is_single = self._ends(starts, goals)
        is_clear = self._cast(starts, goals, workers, NORMAL)[:, FRACTION] > 1
        return bool(is_clear[0]) if is_single else is_clear

    def raycasts(self, starts: PointLike, goals: PointLike, *, workers: int = 1) -> Hits:
        """Finds the first wall on the line from each start to its goal, on `workers` threads.

        Returns:
            `Hits` in which every row is valid. A clear line has its goal as its position. A normal faces the start,
            and is zero where the start is inside an obstacle or a 2D wall.
        """
        starts, goals, _ = self._ends(starts, goals)
        answers = self._cast(starts, goals, workers, ANSWER_COLUMNS)
        hit, offsets = answers[:, FRACTION] <= 1, (goals - starts) * np.minimum(answers[:, FRACTION, None], 1)
        return Hits(
            valid=np.ones(len(hit), bool),
            hit=hit,
            positions=np.where(hit[:, None], starts + offsets, goals),
            normals=self._walls.frame.outward(answers[:, NORMAL:]) + 0.0,
            distances=np.sqrt(np.einsum("ij,ij->i", offsets, offsets)),
            masks=np.zeros(len(hit), np.int64),
        )

    def _ends(self, starts: PointLike, goals: PointLike) -> tuple[Floats, Floats, bool]:
        """Returns as many starts as goals, and whether both were given as single points."""
        first, last = checks.coordinates(starts, "starts"), checks.coordinates(goals, "goals")
        axes = self._walls.frame.dimensions
        is_single = first.shape == last.shape == (axes,)
        first, last = checks.as_rows(first, "starts", axes), checks.as_rows(last, "goals", axes)
        if len(first) == len(last):
            return first, last, is_single
        if 1 not in (len(first), len(last)):
            raise InvalidInputError(f"there are {len(first)} starts but {len(last)} goals")
        if len(first) == 1:
            return first.repeat(len(last), 0), last, False
        return first, last.repeat(len(first), 0), False

    def _cast(self, starts: Floats, goals: Floats, workers: int, columns: int) -> Floats:
        """Returns a row for each ray. With only the first of the `columns`, any hit will do, which is quicker."""
        workers, answers = checks.integer(workers, "workers", minimum=1), np.zeros((len(starts), columns))
        answers[:, FRACTION] = np.inf
        if self._mesh is None:
            self._walls.cast(starts, goals, workers, answers)
            return answers
        # No edit is committed while any thread reads, so the walls never change under a ray.
        with (world := self._mesh._world).reading():
            with self._lock():
                if self._version != world.mesh.version:
                    self._catch_up(world)
            self._walls.cast(starts, goals, workers, answers)
        return answers

    def _catch_up(self, world: World) -> None:
        """Gives the walls the obstacles that have changed. If this is interrupted, the next call starts afresh."""
        changes = None if self._version is None else world.changes_since(self._version)
        self._version = None
        if changes is None:
            self._walls.clear_obstacles()
            keys = set(world.shapes)
        else:
            keys = {key for change in changes for key in change.keys}
            keys |= {rider for key in keys for rider in world.live.shapes.riding(key)}
        self._walls.put_obstacles(_obstacles(world, sorted(keys)))
        self._version = world.mesh.version

    def __repr__(self) -> str:
        return f"<Sight {self._walls.frame.dimensions}D{', with the obstacles of a mesh' * bool(self._mesh)}>"


def _obstacles(world: World, keys: Iterable[int]) -> ObstacleChanges:
    """Returns how each of these keys blocks sight now, which is None for all but an active obstacle."""
    found: dict[int, Any] = dict.fromkeys(keys)
    for key in found:
        state = world.states.get(key)
        if isinstance(state, ShapeState) and state.placement.active and state.placement.area == NOT_WALKABLE:
            carrier = SurfaceState() if state.surface is None else world.states[state.surface]
            found[key] = (state.placement, carrier.pose) if carrier.active else None
    return found


def _axes(frame: Frame) -> str:
    return "2D" if frame.up is None else f"3D with {frame.up} up"


def _pack_sight(sight: Sight) -> tuple[Any, ...]:
    walls = sight._walls
    return walls.floor if isinstance(walls, FlatWalls) else walls.tree.corners, walls.frame.up, sight._mesh


def _unpack_sight(level: Any, up: str | None, mesh: NavMesh | None) -> Sight:
    return Sight._from_walls(FlatWalls(level) if up is None else SolidWalls(level, Frame(up)), mesh)


FORMS = {"Sight": (_pack_sight, _unpack_sight)}
