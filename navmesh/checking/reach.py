"""Whether objects stand on the mesh, whether one can be reached from another, and why not."""

import copy
import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.checking.findings import SceneFinding, in_words
from navmesh.checking.nearby import Geometry
from navmesh.formats.reading import quoted
from navmesh.formats.unity.components import SceneObstacle
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import SceneSource
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.query.filters import QueryFilter
from navmesh.support.arrays import Floats
from navmesh.support.checks import MAX_COORDINATE


class Spot(NamedTuple):
    """An object, or a bare point."""

    name: str
    position: Floats


class Reach:
    """An agent reaches an object from within its own width sideways, and its own height above or below.

    An object that is itself an obstacle, such as a chest, is reached from beside its edge.
    """

    def __init__(
        self, mesh: NavMesh, geometry: Geometry, obstacles: list[SceneObstacle], area_mask: int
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
        self._ups = np.array(ups)

    def standing(self, spot: Spot) -> SceneFinding:
        if self._footing(self._mesh, spot) is not None:
            return _finding("on_mesh", spot, "it is on the mesh")
        hit = self._mesh.sample_position(spot.position, MAX_COORDINATE)
        if hit is None:
            return _finding("off_mesh", spot, "the mesh has no ground at all")
        nearest = f"the nearest ground is {hit.distance:.3g} away, at {in_words(hit.position)}"
        return _finding("off_mesh", spot, f"{self._why_off(spot, hit.position)}; {nearest}")

    def way(self, start: Spot, goal: Spot) -> SceneFinding:
        """The start must be on the mesh."""
        if (finding := self.standing(goal)).kind == "off_mesh":
            return finding
        path, arrives = self._path(self._mesh, start, goal)
        if arrives:
            finding = _finding("reachable", goal, f"it is {path.length:.1f} from {quoted(start.name)}")
        else:
            finding = _finding("unreachable", goal, self._why_apart(start, goal, path))
        return dataclasses.replace(finding, _path=path)

    def _path(self, mesh: NavMesh, start: Spot, goal: Spot, *, is_masked: bool = True) -> tuple[Path, bool]:
        """The path, and whether it ends near enough."""
        first, last = (
            spot.position if (footing := self._footing(mesh, spot)) is None else footing
            for spot in (start, goal)
        )
        path = mesh.calculate_path(first, last, filter=self._filter if is_masked else None)
        if len(path.corners) == 0:
            return path, False
        if path and np.linalg.norm(path.corners[-1] - last) <= self._width:  # the mask may have moved its end
            return path, True
        # The ground nearest to a chest may be its own lid.
        size = self._own_size(goal)
        return path, size > 0 and self._is_beside(goal, path.corners[-1], size)

    def _footing(self, mesh: NavMesh, spot: Spot) -> Floats | None:
        """The ground that it stands on, or beside."""
        hit, size = mesh.sample_position(spot.position, MAX_COORDINATE), self._own_size(spot)
        return hit.position if hit is not None and self._is_beside(spot, hit.position, size) else None

    def _is_beside(self, spot: Spot, ground: Floats, size: float) -> bool:
        offset = spot.position - ground
        rises = np.abs(self._ups @ offset)
        sideways = np.sqrt(np.maximum(offset @ offset - rises**2, 0))
        return bool(((sideways <= self._width + size) & (rises <= self._height + size)).any())

    def _own_size(self, spot: Spot) -> float:
        """How far its own geometry and obstacles, and those of its children, reach from it."""
        prefix, position = spot.name + "/", _in_3d(spot.position)
        clouds = [each.geometry[0] for each in self._geometry.sources if f"{each.name}/".startswith(prefix)]
        clouds += [
            each.solid.corners() for each in self._obstacles if f"{each.node.path}/".startswith(prefix)
        ]
        # Others may have the same path, and they lie elsewhere.
        own = [
            cloud
            for cloud in clouds
            if (
                np.abs(np.clip(position, cloud.min(axis=0), cloud.max(axis=0)) - position) <= self._width
            ).all()
        ]
        return max((float(np.linalg.norm(cloud - position, axis=1).max()) for cloud in own), default=0.0)

    def _why_off(self, spot: Spot, nearest: Floats) -> str:
        if self._mesh.obstacles and self._footing(self._uncarved, spot) is not None:
            return f"{self._obstacle_at(spot.position)} carves the ground away"
        if self._is_beside(spot, nearest + self._ups[0] * (self._ups[0] @ (spot.position - nearest)), 0):
            return f"it is {'above' if self._ups[0] @ (spot.position - nearest) > 0 else 'below'} the ground"
        point = _in_3d(spot.position)
        source = self._geometry.barriers.nearest(point, self._width / 2) or self._geometry.nearest(
            point, self._height
        )
        if source is None:
            return "there is no floor under it"
        if source.area == NOT_WALKABLE:
            return f"it is on or in {quoted(source.name)}, which is Not Walkable"
        return f"it is by {quoted(source.name)}, where the bake left no ground: too steep, narrow or low, or blocked"

    def _why_apart(self, start: Spot, goal: Spot, path: Path) -> str:
        cause = f"no way leads there from {quoted(start.name)}"
        if self._path(self._mesh, start, goal, is_masked=False)[1]:
            return f"{cause}: every way crosses an area that its agent's mask leaves out"
        if len(path.corners) == 0:
            return f"{cause}: {path.reason}"
        end, footing = path.corners[-1], self._footing(self._mesh, goal)
        assert footing is not None
        stop = (
            f"the nearest that can be reached is {in_words(end)}, {np.linalg.norm(footing - end):.3g} short"
        )
        return f"{cause}: {self._what_parts(start, goal, end, footing)}; {stop}"

    def _what_parts(self, start: Spot, goal: Spot, end: Floats, footing: Floats) -> str:
        if self._mesh.obstacles and (open_way := self._path(self._uncarved, start, goal))[1]:
            points = open_way[0].points(max(self._width / 4, open_way[0].length / 10_000))
            deepest = points[self._mesh.sample_positions(points, MAX_COORDINATE).distances.argmax()]
            return f"{self._obstacle_at(deepest)} closes the way"
        if (
            not all(link.active for link in self._mesh.links)
            and (linked := self._path(self._linked, start, goal))[1]
        ):
            closed = {each.name for each in self._mesh.links if not each.active}
            names = [quoted(link.name) for _, link in linked[0].links if link.name in closed]
            return f"the link {' and '.join(names)} is switched off"
        if self._path(self._mesh, goal, start)[1]:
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
        nearest = min(self._obstacles, key=lambda each: each.solid.distance_to(_in_3d(point)), default=None)
        return f"the obstacle {quoted(nearest.node.path)}" if nearest else "an obstacle"

    @cached_property
    def _uncarved(self) -> NavMesh:
        mesh = copy.deepcopy(self._mesh)
        with mesh.editing():
            for obstacle in mesh.obstacles:
                obstacle.remove()
        return mesh

    @cached_property
    def _linked(self) -> NavMesh:
        mesh = copy.deepcopy(self._uncarved)
        for link in mesh.links:
            link.active = True
        return mesh


def _finding(kind: str, spot: Spot, message: str) -> SceneFinding:
    return SceneFinding(kind, spot.name, message, spot.position, _label=spot.name.rpartition("/")[2])


def _in_3d(point: Floats) -> Floats:
    return np.pad(point, (0, 3 - len(point)))


def check_spots(
    scene: SceneFile,
    mesh: NavMesh,
    sources: list[SceneSource],
    start: Spot | None,
    goals: list[Spot],
    area_mask: int,
) -> Iterator[SceneFinding]:
    """With no start, or one that is off the mesh, the goals are only looked for on the mesh."""
    reach = Reach(mesh, Geometry(sources), scene.obstacles, area_mask)
    if start:
        yield (standing := reach.standing(start))
        start = start if standing.kind == "on_mesh" else None
    yield from (reach.way(start, goal) if start else reach.standing(goal) for goal in goals)
