"""A level, its mesh, and what has been put on it. Points are in the level's own axes and units."""

import math
import tempfile
import time
from pathlib import Path as FilePath
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.crowd import Crowd
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.shapes import Box, Cylinder
from navmesh.paths.find import Method
from navmesh.playground.agents import Agents, read_agents
from navmesh.playground.blocks import Block
from navmesh.playground.levels import Level, Values, corners_of
from navmesh.playground.space import Space
from navmesh.support.arrays import Floats, Progress
from navmesh.world.handles import Link, Obstacle, add_link, add_shapes

METHODS: tuple[Method, ...] = ("unity", "astar", "shortest")
SHAPES = ("Box", "Cylinder")
_TIMINGS = 5  # a method's time is the best of this many calls,
_TIMING_BUDGET = 0.1  # or of as many as start within this many seconds


class Route(NamedTuple):
    """One method's answer, and the seconds that it took."""

    path: Path
    seconds: float


class Sandbox:
    """Everything that can be done on the page. Use it from one thread.

    Attributes:
        values: The settings that have been changed, even if they did not bake.
        agents: The crowd as it was last read.
        chosen: The id of the agent that was clicked.
    """

    def __init__(self, level: Level, users_crowd: Crowd | None = None) -> None:
        self.level, self.space = level, Space(level.bounds, level.up, level.y_down or level.left_handed)
        self.values: Values = {}
        self.built: NavMesh | None = None
        self.build_seconds = 0.0
        self.start: Floats | None = None
        self.goal: Floats | None = None
        self.crowd: Crowd | None = None  # the page's own
        self.users_crowd, self.agents = users_crowd, Agents.none(level.bounds.shape[1])
        self.chosen: int | None = None
        self.destination: Floats | None = None
        self.speed = 3.5
        self._added: list[Obstacle | Link] = []
        self._blocks: dict[Obstacle, Block] = {}
        self._ground: tuple[Any, Floats] = None, np.zeros((0, 3, 3))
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

    @property
    def ground(self) -> Floats:
        """The mesh's triangles in the scene, as they were when its tiles or surfaces last changed."""
        if mesh := self.built:
            layout = mesh, mesh.tiles, [each._state for each in mesh.surfaces]
            if layout != self._ground[0]:
                self._ground = layout, self.space.to_scene(corners_of(mesh, detail=True))
        return self._ground[1]

    @property
    def blocks(self) -> list[Block]:
        """All the mesh's obstacles, whoever added them."""
        known, obstacles = self._blocks, [each for each in self.mesh.obstacles if each.active]
        self._blocks = {
            each: known[each] if each in known and known[each].yaw == each.yaw else self.block_of(each)
            for each in obstacles
        }
        return list(self._blocks.values())

    def block_of(self, shape: Obstacle) -> Block:
        return Block.of(shape, self.mesh._world.frame, self.level.span / 500)

    def rebuild(self, values: Values, progress: Progress | None = None) -> None:
        """Build with changed settings, and carry over all that was added. A failure keeps the old mesh."""
        self.values = self.values | values
        began, old = time.perf_counter(), self.built
        mesh = self.level.build(self.values, progress)
        self.built, self.build_seconds = mesh, time.perf_counter() - began
        agents, self.crowd, self.chosen = self.agent_positions, None, None
        _ = self.ground  # before anything is carved
        if old is not None and self.level.settings:
            self._carry_over(old)
            if len(agents):
                self._add_agents(np.array([self._nearest(position) for position in agents]))
        for agent in self.level.agents_on(mesh):
            self._add_agents(agent.destination[None], name=agent.name, radius=agent.radius, speed=agent.speed)
        if self.crowd is not None and self.destination is not None:
            self.send(self.destination)

    def read_agents(self) -> None:
        if self.crowd is not None:
            self.crowd._simulation.catch_up()
        crowd = self.users_crowd or self.crowd
        self.agents = (
            read_agents(crowd, self.chosen) or self.agents
            if crowd
            else Agents.none(self.level.bounds.shape[1])
        )

    def routes(self) -> dict[str, Route]:
        """Each method's path from the start to the goal, on the mesh as it is now."""
        if self.start is None or self.goal is None:
            return {}
        question = (self.edition, tuple(self.start), tuple(self.goal))
        if question != self._routes[0]:
            self._routes = question, {method: self._route(method) for method in METHODS}
        return self._routes[1]

    def drop(self, foot: Floats, shape: str, size: float) -> None:
        """Stand a box or a cylinder on a point."""
        height = min(size, self.mesh.agent_height or size)
        self._added.append(
            self.mesh.add_obstacle(self._shape(shape, size, height, foot + self.space.upward * height / 2))
        )

    def paint(self, center: Floats, size: float, area: int) -> None:
        height = self.mesh.agent_height or size
        self._added.append(self.mesh.add_area(self._shape(SHAPES[0], size, height, center), area))

    def add_link(self, start: Floats, end: Floats, bidirectional: bool) -> None:
        self._added.append(self.mesh.add_link(start, end, bidirectional=bidirectional))

    def clear(self) -> None:
        """Take away all that was added."""
        while self._added:
            self._added.pop().remove()
        self.start = self.goal = self.destination = self.crowd = self.chosen = None

    def spawn(self, point: Floats, count: int) -> None:
        """Scatter agents round a point, with room to stand."""
        self._check_own_crowd()
        center = self._nearest(point)
        if count == 1:
            self._add_agents(center[None])
        else:
            reach = 2 * self.agent_radius * math.sqrt(count)
            self._add_agents(self.mesh.random_points(count, seed=self._random, near=center, radius=reach))

    def send(self, point: Floats) -> None:
        """Send every agent to the ground nearest a point."""
        self._check_own_crowd()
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
        self.read_agents()

    def set_speed(self, speed: float) -> None:
        """Set the speed of all agents, and of those to come, in world units a second."""
        self.speed = speed
        if self.crowd is not None:
            self.crowd.set(speed=speed, acceleration=_acceleration(speed))

    def export(self, suffix: str) -> tuple[str, bytes]:
        """A file name and the saved mesh. The page gets a download, and cannot name a place on the server."""
        with tempfile.TemporaryDirectory() as folder:
            file = FilePath(folder, "mesh").with_suffix(suffix)
            self.mesh.save(file)
            # With its level's own name, an .obj could be saved over that level.
            return f"{self.level.name}{'' if suffix == '.navmesh' else '-navmesh'}{suffix}", file.read_bytes()

    def _route(self, method: Method) -> Route:
        path = self.mesh.calculate_path(self.start, self.goal, method=method)  # not timed: it may compile
        times: list[float] = []
        while len(times) < _TIMINGS and sum(times) < _TIMING_BUDGET:
            began = time.perf_counter()
            self.mesh.calculate_path(self.start, self.goal, method=method)
            times.append(time.perf_counter() - began)
        return Route(path, min(times))

    def _shape(self, shape: str, size: float, height: float, center: Floats) -> Any:
        if self.level.up is None:
            disc = shapely.Point(center).buffer(size / 2, quad_segs=4)
            return disc.envelope if shape == "Box" else disc
        return (
            Box(center, np.where(self.space.upward, height, size))
            if shape == "Box"
            else Cylinder(center, size / 2, height)
        )

    def _carry_over(self, old: NavMesh) -> None:
        """A link whose end has lost its ground stays, and is closed until that is back."""
        world, added = self.mesh._world, [each for each in self._added if each._is_present]
        with world.editing():
            world.set_costs(dict(enumerate(old._world.costs.tolist())))
            self._added = [
                add_link(world, each._spec, must_find_ground=False)
                if isinstance(each, Link)
                else add_shapes(world, [each._placement])[0]
                for each in added
            ]

    def _check_own_crowd(self) -> None:
        if self.users_crowd is not None:
            raise InvalidInputError(
                "these agents belong to the program that steps them, so the page only shows them"
            )

    def _nearest(self, point: Floats) -> Floats:
        hit = self.mesh.sample_position(point)
        if hit is None:
            raise EmptyMeshError("the obstacles leave no ground to stand on")
        return hit.position

    def _add_agents(self, positions: Floats, **settings: Any) -> None:
        crowd = Crowd(self.mesh) if self.crowd is None else self.crowd
        settings = {"radius": self.agent_radius, "speed": self.speed} | settings
        crowd.add_agents(positions, acceleration=_acceleration(settings["speed"] or 1), **settings)
        crowd.step(0.01)  # the first step compiles, which is best done while the page says that it is working
        self.crowd = crowd


def _acceleration(speed: float) -> float:
    """In the proportion of Unity's defaults."""
    return speed * 8 / 3.5
