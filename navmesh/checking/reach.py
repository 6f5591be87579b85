"""Checks whether objects stand on the mesh and whether one can be reached from another, and explains why not."""

import copy
import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.checking.findings import SceneFinding, in_words
from navmesh.checking.nearby import SceneGeometry
from navmesh.formats.reading import quoted
from navmesh.formats.unity.components import SceneObstacle
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import SceneSource
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.query.filters import QueryFilter
from navmesh.support.arrays import Floats
from navmesh.support.checks import MAX_COORDINATE


class Target(NamedTuple):
    """An object of the scene, or a bare point, to walk from or to."""

    name: str
    position: Floats


def check_targets(
    scene: SceneFile,
    mesh: NavMesh,
    sources: list[SceneSource],
    start: Target | None,
    goals: list[Target],
    area_mask: int,
) -> Iterator[SceneFinding]:
    """Yields a finding for the start, if there is one, and then for each goal.

    With no start, or one that is off the mesh, the goals need only be on the mesh.
    """
    reach = _Reach(mesh, SceneGeometry(sources), scene.obstacles, area_mask)
    if start:
        finding = reach.check_standing(start)
        yield finding
        if finding.kind != "on_mesh":
            start = None
    for goal in goals:
        yield reach.check_way(start, goal) if start else reach.check_standing(goal)


class _Attempt(NamedTuple):
    path: Path
    arrives: bool  # the path ends near enough to its goal


class _Reach:
    """Judges targets on one mesh.

    An agent reaches an object from within its own width sideways, and its own height above or below. An object that
    is itself an obstacle, such as a chest, is reached from beside its edge.
    """

    def __init__(
        self, mesh: NavMesh, geometry: SceneGeometry, obstacles: list[SceneObstacle], area_mask: int
    ) -> None:
        self._filter = QueryFilter(area_mask)
        self._mesh, self._geometry = mesh, geometry
        self._obstacles = [each for each in obstacles if each.options["carving"]]
        self._voxel = mesh.settings.effective_voxel_size if mesh.settings else 0.0
        self._width = 2 * max(mesh.agent_radius, self._voxel)
        self._height = mesh.agent_height or self._width
        ups = (
            [each.to_world((0, 1, 0)) - each.position for each in mesh.surfaces] if mesh.up else [np.zeros(2)]
        )
        self._ups = np.array(ups)  # the up axis of each surface, in the world

    def check_standing(self, target: Target) -> SceneFinding:
        """Returns an "on_mesh" or an "off_mesh" finding."""
        if self._footing(self._mesh, target) is not None:
            return _finding("on_mesh", target, "it is on the mesh")
        hit = self._mesh.sample_position(target.position, MAX_COORDINATE)
        if hit is None:
            return _finding("off_mesh", target, "the mesh has no ground at all")
        nearest = f"the nearest ground is {hit.distance:.3g} away, at {in_words(hit.position)}"
        return _finding("off_mesh", target, f"{self._why_off_mesh(target, hit.position)}; {nearest}")

    def check_way(self, start: Target, goal: Target) -> SceneFinding:
        """Returns a "reachable", "unreachable" or "off_mesh" finding. The start must be on the mesh."""
        if (finding := self.check_standing(goal)).kind == "off_mesh":
            return finding
        path, arrives = self._try(self._mesh, start, goal)
        if arrives:
            finding = _finding("reachable", goal, f"it is {path.length:.1f} from {quoted(start.name)}")
        else:
            finding = _finding("unreachable", goal, self._why_unreachable(start, goal, path))
        return dataclasses.replace(finding, _path=path)

    def _try(self, mesh: NavMesh, start: Target, goal: Target, *, is_masked: bool = True) -> _Attempt:
        """Searches for a path between the footings of two targets."""
        first, last = (
            target.position if (footing := self._footing(mesh, target)) is None else footing
            for target in (start, goal)
        )
        path = mesh.calculate_path(first, last, filter=self._filter if is_masked else None)
        if len(path.corners) == 0:
            return _Attempt(path, False)
        if path and np.linalg.norm(path.corners[-1] - last) <= self._width:  # the mask may have moved its end
            return _Attempt(path, True)
        # The ground nearest to a chest may be its own lid.
        size = self._own_size(goal)
        return _Attempt(path, size > 0 and self._is_beside(goal, path.corners[-1], size))

    def _footing(self, mesh: NavMesh, target: Target) -> Floats | None:
        """Returns the point of the ground that a target stands on or beside, or None if it is off the mesh."""
        hit, size = mesh.sample_position(target.position, MAX_COORDINATE), self._own_size(target)
        return hit.position if hit is not None and self._is_beside(target, hit.position, size) else None

    def _is_beside(self, target: Target, ground: Floats, size: float) -> bool:
        """Returns whether an agent at `ground` can reach a target that extends `size` from its position."""
        offset = target.position - ground
        rises = np.abs(self._ups @ offset)
        sideways = np.sqrt(np.maximum(offset @ offset - rises**2, 0))
        return bool(((sideways <= self._width + size) & (rises <= self._height + size)).any())

    def _own_size(self, target: Target) -> float:
        """Returns how far a target's own geometry and obstacles, and its children's, extend from it."""
        prefix, position = target.name + "/", _in_3d(target.position)
        clouds = [each.geometry[0] for each in self._geometry.sources if f"{each.name}/".startswith(prefix)]
        clouds += [
            each.solid.corners() for each in self._obstacles if f"{each.node.path}/".startswith(prefix)
        ]
        # Others may have the same path, and they lie elsewhere.
        own = [cloud for cloud in clouds if _gap_to_box(position, cloud) <= self._width]
        return max((float(np.linalg.norm(cloud - position, axis=1).max()) for cloud in own), default=0.0)

    def _why_off_mesh(self, target: Target, nearest: Floats) -> str:
        """Returns the likeliest cause that a target has no footing. `nearest` is the nearest ground."""
        if self._mesh.obstacles and self._footing(self._uncarved, target) is not None:
            return f"{self._obstacle_at(target.position)} carves the ground away"
        rise = self._ups[0] @ (target.position - nearest)
        if self._is_beside(target, nearest + self._ups[0] * rise, 0):
            return f"it is {'above' if rise > 0 else 'below'} the ground"
        point, geometry = _in_3d(target.position), self._geometry
        source = geometry.barriers.nearest(point, self._width / 2) or geometry.nearest(point, self._height)
        if source is None:
            return "there is no floor under it"
        if source.area == NOT_WALKABLE:
            return f"it is on or in {quoted(source.name)}, which is Not Walkable"
        return f"it is by {quoted(source.name)}, where the bake left no ground: too steep, narrow or low, or blocked"

    def _why_unreachable(self, start: Target, goal: Target, path: Path) -> str:
        """Returns the message for a goal that is on the mesh, but that `path` did not reach."""
        cause = f"no way leads there from {quoted(start.name)}"
        if self._try(self._mesh, start, goal, is_masked=False).arrives:
            return f"{cause}: every way crosses an area that its agent's mask leaves out"
        if len(path.corners) == 0:
            return f"{cause}: {path.reason}"
        end, footing = path.corners[-1], self._footing(self._mesh, goal)
        assert footing is not None
        stop = (
            f"the nearest that can be reached is {in_words(end)}, {np.linalg.norm(footing - end):.3g} short"
        )
        return f"{cause}: {self._barrier_between(start, goal, end, footing)}; {stop}"

    def _barrier_between(self, start: Target, goal: Target, end: Floats, footing: Floats) -> str:
        """Returns what keeps the `end` of a partial path from the goal's `footing`, in words.

        It searches again without the obstacles, with all links on, and the other way round, to see which of those
        helps.
        """
        if self._mesh.obstacles and (uncarved := self._try(self._uncarved, start, goal)).arrives:
            points = uncarved.path.points(max(self._width / 4, uncarved.path.length / 10_000))
            deepest = points[self._mesh.sample_positions(points, MAX_COORDINATE).distances.argmax()]
            return f"{self._obstacle_at(deepest)} closes the way"
        closed = {link.name for link in self._mesh.links if not link.active}
        if closed and (linked := self._try(self._with_all_links, start, goal)).arrives:
            names = [quoted(link.name) for _, link in linked.path.links if link.name in closed]
            return f"the link {' and '.join(names)} is switched off"
        if self._try(self._mesh, goal, start).arrives:
            return "the links between them lead only the other way"
        up, offset = self._ups[0], footing - end
        if abs(rise := float(up @ offset)) > self._mesh._world.agent.step_height + self._voxel:
            return f"it is on ground that is {abs(rise):.3g} {'higher' if rise > 0 else 'lower'}, with no ramp or link"
        # The wall, if there is one, is about a radius beyond the edge of the mesh.
        beyond = end + offset * min(self._width / 2 / max(float(np.linalg.norm(offset)), 1e-9), 1)
        wall = self._geometry.nearest(
            _in_3d(beyond + up * self._height * 0.7), min(self._width, self._height * 0.6)
        )
        return f"{quoted(wall.name)} is in the way" if wall else "it is on another island of the mesh"

    def _obstacle_at(self, point: Floats) -> str:
        """Returns words that name the carving obstacle nearest to a point."""
        nearest = min(self._obstacles, key=lambda each: each.solid.distance_to(_in_3d(point)), default=None)
        return f"the obstacle {quoted(nearest.node.path)}" if nearest else "an obstacle"

    @cached_property
    def _uncarved(self) -> NavMesh:
        """A copy of the mesh without its obstacles."""
        mesh = copy.deepcopy(self._mesh)
        with mesh.editing():
            for obstacle in mesh.obstacles:
                obstacle.remove()
        return mesh

    @cached_property
    def _with_all_links(self) -> NavMesh:
        """A copy of the mesh without its obstacles, and with all its links switched on."""
        mesh = copy.deepcopy(self._uncarved)
        for link in mesh.links:
            link.active = True
        return mesh


def _finding(kind: str, target: Target, message: str) -> SceneFinding:
    return SceneFinding(kind, target.name, message, target.position, _label=target.name.rpartition("/")[2])


def _in_3d(point: Floats) -> Floats:
    return np.pad(point, (0, 3 - len(point)))


def _gap_to_box(point: Floats, cloud: Floats) -> float:
    """Returns how far a point is outside the box round a cloud of points, along the axis where that is most."""
    return float(np.abs(np.clip(point, cloud.min(axis=0), cloud.max(axis=0)) - point).max())
