"""A level, its mesh, and what has been put on it. Points are in the level's own axes and units."""

import math
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.crowd import Crowd
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.shapes import Box, Cylinder
from navmesh.playground.levels import Level, Values, corners_of
from navmesh.playground.space import Space
from navmesh.support.arrays import Floats, Progress
from navmesh.world.handles import Link, Obstacle

METHODS = ("unity", "astar", "shortest")
SHAPES = ("Box", "Cylinder")
_TIMINGS = 5  # a method's time is the best of this many calls,
_TIMING_BUDGET = 0.1  # or of as many as start within this many seconds


class Route(NamedTuple):
    """One method's answer, and the seconds that it took."""

    path: Path
    seconds: float


@dataclass(eq=False)
class Block:
    """An obstacle that was dropped, `size` across. It outlives a rebake, which its `obstacle` does not."""

    shape: str
    size: float
    height: float
    foot: Floats
    obstacle: Obstacle


class Sandbox:
    """Everything that can be done on the page. Use it from one thread.

    Attributes:
        values: The settings that have been changed, even if they did not bake.
        ground: The mesh's triangles in the scene, before any block carved them.
    """

    def __init__(self, level: Level) -> None:
        self.level, self.space = level, Space(level.bounds, level.up, level.y_down)
        self.values: Values = {}
        self.built: NavMesh | None = None
        self.build_seconds = 0.0
        self.ground = np.zeros((0, 3, 3))
        self.start: Floats | None = None
        self.goal: Floats | None = None
        self.blocks: list[Block] = []
        self.crowd: Crowd | None = None
        self.destination: Floats | None = None
        self.speed = 3.5
        self._links: dict[Link, tuple[Floats, Floats, bool]] = {}
        self._routes: tuple[Any, dict[str, Route]] = (None, {})
        self._random = np.random.default_rng(0)

    @property
    def mesh(self) -> NavMesh:
        """The last mesh that could be built."""
        if self.built is None:
            raise EmptyMeshError("there is no mesh yet: change the settings until some ground is walkable")
        return self.built

    @property
    def edition(self) -> Any:
        """Differs whenever the mesh does."""
        return None if self.built is None else (self.built, self.built.version)

    @property
    def agent_radius(self) -> float:
        """How wide agents are: as the mesh was built for, or else a size that suits the level."""
        return self.mesh.agent_radius or min(0.5, self.level.span / 100)

    @property
    def agent_positions(self) -> Floats:
        return np.zeros((0, len(self.level.bounds[0]))) if self.crowd is None else self.crowd.positions

    def rebuild(self, values: Values, progress: Progress | None = None) -> None:
        """Build with changed settings, and carry blocks, links and agents over. A failure keeps the old mesh."""
        self.values = self.values | values
        began = time.perf_counter()
        mesh = self.level.build(self.values, progress)
        self.built, self.build_seconds = mesh, time.perf_counter() - began
        self.ground = self.space.to_scene(corners_of(mesh, detail=True))
        for block in self.blocks:
            block.obstacle = self._carve(block.shape, block.size, block.height, block.foot)
        links, self._links = self._links, {}
        agents, self.crowd = self.agent_positions, None
        lost = 0
        for link in links.values():
            try:
                self.add_link(*link)
            except InvalidInputError:
                lost += 1
        if len(agents):
            self._add_agents(np.array([self._nearest(position) for position in agents]))
            if self.destination is not None:
                self.send(self.destination)
        if lost:
            raise InvalidInputError(f"{lost} of the added links no longer reach the mesh, and were removed")

    def routes(self) -> dict[str, Route]:
        """Each method's path from the start to the goal, on the mesh as it is now."""
        if self.start is None or self.goal is None:
            return {}
        question = (self.edition, tuple(self.start), tuple(self.goal))
        if question != self._routes[0]:
            self._routes = question, {method: self._route(method) for method in METHODS}
        return self._routes[1]

    def drop(self, foot: Floats, shape: str, size: float) -> Block:
        """Stand a box or a cylinder on a point."""
        height = min(size, self.mesh.agent_height or size)
        self.blocks.append(Block(shape, size, height, foot, self._carve(shape, size, height, foot)))
        return self.blocks[-1]

    def move(self, block: Block, foot: Floats) -> None:
        block.obstacle.move_to(foot + self.space.upward * block.height / 2)
        block.foot = foot

    def add_link(self, start: Floats, end: Floats, bidirectional: bool) -> None:
        self._links[self.mesh.add_link(start, end, bidirectional=bidirectional)] = (start, end, bidirectional)

    def remove(self, thing: Block | Link) -> None:
        if isinstance(thing, Block):
            thing.obstacle.remove()
            self.blocks.remove(thing)
        else:
            thing.remove()
            self._links.pop(thing, None)

    def clear(self) -> None:
        """Take away all that was added."""
        for block in list(self.blocks):
            self.remove(block)
        for link in list(self._links):
            self.remove(link)
        self.start = self.goal = self.destination = self.crowd = None

    def spawn(self, point: Floats, count: int) -> None:
        """Scatter agents round a point, with room to stand."""
        center = self._nearest(point)
        if count == 1:
            self._add_agents(center[None])
        else:
            reach = 2 * self.agent_radius * math.sqrt(count)
            self._add_agents(self.mesh.random_points(count, seed=self._random, near=center, radius=reach))

    def send(self, point: Floats) -> None:
        """Send every agent to the ground nearest a point."""
        if self.crowd is None:
            raise InvalidInputError("there are no agents to send: spawn some first")
        self.destination = self._nearest(point)
        self.crowd.set_destinations(self.destination)

    def step(self, seconds: float) -> None:
        """Move the agents on. If that fails they are taken away, or it would fail at every frame."""
        crowd, self.crowd = self.crowd, None
        if crowd is not None:
            crowd.step(seconds)
        self.crowd = crowd

    def set_speed(self, speed: float) -> None:
        """Set the speed of all agents, and of those to come, in world units a second."""
        self.speed = speed
        for agent in () if self.crowd is None else self.crowd.agents:
            agent.speed, agent.acceleration = speed, _acceleration(speed)

    def export(self, suffix: str) -> tuple[str, bytes]:
        """A file name and the saved mesh. The page gets a download, and cannot name a place on the server."""
        with tempfile.TemporaryDirectory() as folder:
            file = FilePath(folder, "mesh").with_suffix(suffix)
            self.mesh.save(file)
            # With its level's own name, an .obj could be saved over that level.
            return f"{self.level.name}{'' if suffix == '.navmesh' else '-navmesh'}{suffix}", file.read_bytes()

    def _route(self, method: str) -> Route:
        path = self.mesh.calculate_path(self.start, self.goal, method=method)  # not timed: it may compile
        times: list[float] = []
        while len(times) < _TIMINGS and sum(times) < _TIMING_BUDGET:
            began = time.perf_counter()
            self.mesh.calculate_path(self.start, self.goal, method=method)
            times.append(time.perf_counter() - began)
        return Route(path, min(times))

    def _carve(self, shape: str, size: float, height: float, foot: Floats) -> Obstacle:
        if self.level.up is None:
            disc = shapely.Point(foot).buffer(size / 2, quad_segs=4)
            return self.mesh.add_obstacle(disc.envelope if shape == "Box" else disc)
        center = foot + self.space.upward * height / 2
        if shape == "Box":
            return self.mesh.add_obstacle(Box(center, np.where(self.space.upward, height, size)))
        return self.mesh.add_obstacle(Cylinder(center, size / 2, height))

    def _nearest(self, point: Floats) -> Floats:
        hit = self.mesh.sample_position(point)
        if hit is None:
            raise EmptyMeshError("the obstacles leave no ground to stand on")
        return hit.position

    def _add_agents(self, positions: Floats) -> None:
        crowd = Crowd(self.mesh) if self.crowd is None else self.crowd
        speed = self.speed
        crowd.add_agents(positions, radius=self.agent_radius, speed=speed, acceleration=_acceleration(speed))
        crowd.step(0.01)  # the first step compiles, which is best done while the page says that it is working
        self.crowd = crowd


def _acceleration(speed: float) -> float:
    """In the proportion of Unity's defaults."""
    return speed * 8 / 3.5
