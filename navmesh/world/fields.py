"""The goals of a distance field, and its search for one filter, kept in step with a world.

All of it runs while the world is being read.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from navmesh.fields import (
    LevelField,
    Places,
    SlopeField,
    drop_paths,
    sample_field,
    search_goals,
    snap_all,
)
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.mesh import Mesh, changed_since
from navmesh.mesh.views import surfaces_of
from navmesh.paths.batch import BASE_TRIANGLE, CORNER_STOP, COST, PathBatch
from navmesh.query.containment import has_room
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.workspace import Workspace
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints
from navmesh.world.world import World

_LARGEST_BATCH = 4096
_MOST_OVER_A_POINTS = 1.045  # a disc's path that costs no more times a point's needs no proof of its bound


class WorldReadings(NamedTuple):
    """What a field says at each of some points of the world."""

    costs: Floats
    headings: Floats  # (n, 3) unit vectors, or zeros


class Goals:
    """A field's goals. Each rides the surface that it lies on, and stays where it last was if that is removed."""

    def __init__(self, world: World, points: Floats, riders: Any = None) -> None:
        """Puts the goals on the surfaces under them. Saved goals come with what `riders` returned for them."""
        self._world = world
        # Surfaces, and points on them.
        self._places: tuple[list[Any], Floats] = [None] * len(points), points.copy()
        if riders is None:
            with world.reading() as workspace:
                self.find_surfaces(workspace)
            return
        for place, key, point in riders:
            place = checks.integer(place, "a goal", minimum=0, maximum=len(points) - 1)
            self._places[0][place], self._places[1][place] = (
                world.surfaces[key],
                checks.point(point, "a goal", 3),
            )

    def points(self) -> Floats:
        """Returns where the goals are in the world, as it was last committed."""
        surfaces, points = self._places[0], self._places[1].copy()
        for surface in set(surfaces) - {None}:
            pose = (self._world.states.get(surface._key) or surface._last).pose
            if not pose.is_identity:
                is_own = np.array([each is surface for each in surfaces])
                points[is_own] = pose.apply(points[is_own])
        return points

    def riders(self) -> list[tuple[int, int, list[float]]]:
        """Returns the number, the surface's key and the place on that surface of each goal that has one."""
        surfaces, points = self._places
        return [
            (place, surface._key, points[place].tolist())
            for place, surface in enumerate(surfaces)
            if surface is not None and surface._key in self._world.surfaces
        ]

    def find_surfaces(self, workspace: Workspace) -> None:
        """Gives each goal that has no surface the one that is under it now."""
        world, surfaces = self._world, list(self._places[0])
        gone = {each for each in set(surfaces) if each is None or each._key not in world.surfaces}
        if not gone or world.base.base_count == 0:
            return
        loose, points, now = (
            np.flatnonzero([each in gone for each in surfaces]),
            self._places[1].copy(),
            self.points(),
        )
        found = snap_all(world.base, EVERYWHERE, workspace.scratch, now[loose], world.snap_distance)
        owners, firsts = np.unique(found.owner, return_index=True)
        indices = surfaces_of(world.base, found.triangle[firsts])
        for index in np.unique(indices).tolist():
            surface, own = world.live.surfaces.by_index[index], loose[owners[indices == index]]
            points[own] = surface.pose.inverse().apply(now[own])
            for place in own.tolist():
                surfaces[place] = world.surfaces[surface.key]
        self._places = surfaces, points

    def __len__(self) -> int:
        return len(self._places[0])


class PointField:
    """The field for a filter with no clearance. Goals that find no allowed ground within `reach` are left out."""

    def __init__(
        self, mesh: Mesh, filter: Filter, workspace: Workspace, goals: Floats, reach: float, max_cost: float
    ) -> None:
        self._mesh, self._filter, self._goals, self._reach = mesh, filter, goals, reach
        self._searched, places = self._place(workspace, goals)
        self._version, self._rules = self._searched.version, _rules_of(mesh, filter)
        self._field = (SlopeField if mesh.has_slopes else LevelField)(
            self._searched, filter, places, max_cost
        )

    def follow(self, mesh: Mesh, filter: Filter, workspace: Workspace, goals: Floats, reach: float) -> bool:
        """Catches up with the mesh's edits. Returns False if the field must be searched afresh."""
        if _rules_of(mesh, filter) != self._rules:
            return False
        self._mesh, self._filter, self._goals, self._reach = mesh, filter, goals, reach
        searched, places = self._place(workspace, goals)
        if filter.clearance > 0 and searched is not self._searched:
            return False
        slots = changed_since(searched, self._version)
        self._searched, self._version = searched, searched.version
        return slots is not None and self._field.follow(searched, filter, places, slots)

    def read(self, workspace: Workspace, points: Floats) -> WorldReadings:
        """Reads the field at (n, 3) points of the world."""
        places = self._place(workspace, points)[1]
        readings = self._field.read(workspace, places, len(points))
        triangles = np.zeros(len(points), int)
        triangles[places.owner] = places.triangle
        return WorldReadings(readings.costs, _in_world(self._searched, triangles, readings.headings))

    def nearest_goals(self, workspace: Workspace, points: Floats) -> Ints:
        """Returns the goal that each point's way leads to, or NONE."""
        return self._field.nearest_goals(workspace, self._place(workspace, points)[1], len(points))

    def random_points(
        self, workspace: Workspace, count: int, random: np.random.Generator, min_cost: float
    ) -> Floats:
        """Draws points of the world, uniform by area, that cost from `min_cost` to the field's limit."""

        def accepts(points: Floats) -> Bools:
            costs = self.read(workspace, points).costs
            return (costs >= min_cost) & (costs < math.inf)

        return sample_field(self._field, count, random, min_cost, accepts)

    def solve(self, workspace: Workspace, batch: PathBatch) -> None:
        """Gives each start of a batch its path."""
        self._field.trace(self._mesh, self._filter, workspace, batch)

    def _place(self, workspace: Workspace, points: Floats) -> tuple[Mesh, Places]:
        return self._mesh, snap_all(self._mesh, self._filter, workspace.scratch, points, self._reach)


class DiscField(PointField):
    """The field for a filter with a clearance. It is that of a point among the gaps that the disc fits through."""

    def read(self, workspace: Workspace, points: Floats) -> WorldReadings:
        """Reads the field by finding each point's path, since only that tells how far the disc swings round corners."""
        costs, headings = np.empty(len(points)), np.zeros((len(points), 3))
        for first in range(0, len(points), _LARGEST_BATCH):
            part = slice(first, first + _LARGEST_BATCH)
            batch = PathBatch.of(np.tile(points[part], 2), self._reach)
            self.solve(workspace, batch)
            costs[part], stops = batch.summary[:, COST], batch.summary[:, CORNER_STOP].astype(int)
            counts = np.diff(stops, prepend=0)
            starts = (stops - counts)[counts > 1]
            ahead = as_complex(batch.corners[starts + 1] - batch.corners[starts])
            ahead = np.where(abs(ahead) > self._mesh.touch, np.exp(1j * np.angle(ahead)), 0)
            headings[part][counts > 1] = _in_world(self._mesh, batch.tags[starts, BASE_TRIANGLE], ahead)
        return WorldReadings(costs, headings)

    def nearest_goals(self, workspace: Workspace, points: Floats) -> Ints:
        goals = super().nearest_goals(workspace, points)
        for first in range(0, len(points), _LARGEST_BATCH):
            own = goals[first : first + _LARGEST_BATCH]
            batch = PathBatch.of(np.tile(points[first : first + len(own)], 2), self._reach)
            rows, nearer = self._solve(workspace, batch)
            own[rows[nearer != NONE]] = nearer[nearer != NONE]
            own[batch.summary[:, COST] == math.inf] = NONE
        return goals

    def random_points(
        self, workspace: Workspace, count: int, random: np.random.Generator, min_cost: float
    ) -> Floats:
        def accepts(points: Floats) -> Bools:
            is_kept = has_room(self._mesh, self._filter, workspace, points)
            costs = self.read(workspace, points[is_kept]).costs
            is_kept[is_kept] = (costs >= min_cost) & (costs < math.inf)
            return is_kept

        # The search's costs are a point's, which may be under `min_cost` where the disc's are not.
        return sample_field(self._field, count, random, 0.0, accepts)

    def solve(self, workspace: Workspace, batch: PathBatch) -> None:
        self._solve(workspace, batch)

    def _solve(self, workspace: Workspace, batch: PathBatch) -> tuple[Ints, Ints]:
        """Pushes each point's way off the walls. Where that makes it much dearer, search for the goals one by one.

        Returns those rows, and the goals that their searches found, or NONE.
        """
        from navmesh.paths.clearance import place_starts, solve_wide

        least = np.zeros(len(batch.ends))

        def trace(_: Mesh, filter: Filter, own: Workspace, thin: PathBatch) -> None:
            self._field.trace(self._searched, filter, own, thin)
            least[:] = thin.summary[:, COST]

        mesh, filter = self._mesh, self._filter
        solve_wide(place_starts, trace, mesh, filter, workspace, batch)
        rows = nearer = np.flatnonzero(batch.summary[:, COST] > _MOST_OVER_A_POINTS * least)
        if len(rows):
            nearer = search_goals("astar", mesh, filter, workspace, self._goals, self._reach, batch, rows)
        costs = batch.summary[:, COST]
        if (is_too_far := (costs > self._field.max_cost) & (costs < math.inf)).any():
            drop_paths(batch, is_too_far)
        return rows, nearer

    def _place(self, workspace: Workspace, points: Floats) -> tuple[Mesh, Places]:
        from navmesh.paths.clearance import free_places

        sized, triangles, xy = free_places(self._mesh, self._filter, workspace, points, self._reach)
        owners = np.flatnonzero(triangles >= 0).astype(np.int32)
        return sized, Places(owner=owners, triangle=triangles[owners], xy=xy[owners])


def search_field(
    mesh: Mesh, filter: Filter, workspace: Workspace, goals: Floats, reach: float, max_cost: float
) -> PointField:
    """Searches a new field of the kind that the filter calls for."""
    kind = DiscField if filter.clearance > 0 and mesh.base_count > 0 else PointField
    return kind(mesh, filter, workspace, goals, reach, max_cost)


def _rules_of(mesh: Mesh, filter: Filter) -> tuple[Any, ...]:
    """Returns all that a field depends on everywhere, so that a change of it calls for a new search."""
    return filter.cost.tobytes(), filter.clearance, mesh.touch, mesh.has_slopes, mesh.base_count > 0


def _in_world(mesh: Mesh, triangles: Ints, headings: Floats) -> Floats:
    rows = np.column_stack([headings.real, headings.imag, np.zeros(len(headings))])
    if mesh.layout.is_plain or not headings.any():
        return rows
    return (mesh.layout.poses[surfaces_of(mesh, triangles), :, :3] @ rows[..., None])[..., 0]
