"""Crowd: checks arguments, converts frames and delegates."""

from typing import Any

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.crowd import readings
from navmesh.crowd.agent import Agent
from navmesh.crowd.engine import Engine
from navmesh.crowd.obstacles import CrowdObstacle, carve, list_bodies
from navmesh.crowd.planning import places_of
from navmesh.crowd.settings import read_settings
from navmesh.errors import InvalidInputError
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, PointLike

_SHORTEST_STEP = 1e-30  # speeds are strides divided by this


class Crowd:
    """Agents that walk on one mesh and avoid each other. `step` is the only clock.

    The same calls give the same positions, bit for bit, also across pickling. Use a crowd from one thread at a time.

    Args:
        path_budget: The most path searches in one step. By default every search is made when it is asked for.
        avoidance_prediction_time: How many seconds avoidance looks ahead.
    """

    def __init__(
        self, mesh: NavMesh, *, path_budget: int | None = None, avoidance_prediction_time: float = 2.0
    ) -> None:
        if not isinstance(mesh, NavMesh):
            raise InvalidInputError(f"mesh must be a NavMesh, not {type(mesh).__name__}")
        self._mesh, self._engine = mesh, Engine(mesh._world)
        self._agents: list[Agent] = []
        self._obstacles: list[CrowdObstacle] = []
        self._time = 0.0
        self.path_budget, self.avoidance_prediction_time = path_budget, avoidance_prediction_time

    @property
    def mesh(self) -> NavMesh:
        """The mesh that it walks on. Edit it freely between steps."""
        return self._mesh

    @property
    def time(self) -> float:
        """The seconds stepped so far."""
        return self._time

    @property
    def path_budget(self) -> int | None:
        """The most path searches in one step, oldest request first; None for no limit and no waiting."""
        return self._engine.path_budget

    @path_budget.setter
    def path_budget(self, value: int | None) -> None:
        self._engine.path_budget = None if value is None else checks.integer(value, "path_budget", minimum=1)

    @property
    def avoidance_prediction_time(self) -> float:
        """How many seconds avoidance looks ahead."""
        return self._engine.state.horizon

    @avoidance_prediction_time.setter
    def avoidance_prediction_time(self, value: float) -> None:
        self._engine.state.horizon = checks.distance(value, "avoidance_prediction_time", positive=True)

    @property
    def agents(self) -> tuple[Agent, ...]:
        """All agents, oldest first: the order of every array here."""
        return tuple(self._agents)

    @property
    def obstacles(self) -> tuple[CrowdObstacle, ...]:
        """What `add_obstacle` has placed, oldest first."""
        return tuple(obstacle for obstacle in self._obstacles if not obstacle._is_removed)

    @property
    def positions(self) -> Floats:
        """Where the agents are, as new rows in world units."""
        return readings.positions_of(self._engine, self._current())

    @property
    def velocities(self) -> Floats:
        """How they moved over the last step, as new rows in world units a second."""
        return self._engine.world.frame.outward(places_of(self._engine.agents, "velocity", "climb"))

    @property
    def headings(self) -> Floats:
        """Which way they face, as yaws in degrees."""
        return np.array(self._engine.agents["heading"])

    @property
    def arrived(self) -> Bools:
        """`Agent.arrived` for each."""
        return readings.have_arrived(self._current())

    @property
    def remaining_distances(self) -> Floats:
        """`Agent.remaining_distance` for each, in world units."""
        return readings.remaining_distances(self._engine, np.arange(len(self)))

    def add_agent(self, position: PointLike, **settings: Any) -> Agent:
        """Put an agent on the mesh at or near `position`.

        The settings are the `Agent` attributes of the same name: `speed`, `acceleration`, `angular_speed`,
        `radius`, `height`, `base_offset`, `stopping_distance`, `heading`, `clearance`, `area_mask`,
        `obstacle_avoidance_type`, `avoidance_priority`, `auto_braking`, `auto_repath`, `update_rotation`,
        `auto_traverse_off_mesh_link` and `is_stopped`; and `area_costs`, as in a `QueryFilter`.
        """
        return self._add(self._engine.world.frame.point(position, "position")[None], settings, "position")[0]

    def add_agents(self, positions: PointLike, **settings: Any) -> list[Agent]:
        """Add an agent at each position, or none if one is off the mesh. A setting is one value, or one for each."""
        return self._add(self._engine.world.frame.points(positions, "positions"), settings, "positions[{}]")

    def remove_agent(self, agent: Agent) -> None:
        """Take an agent out, as `agent.remove()` does. The others keep their order."""
        if not isinstance(agent, Agent) or agent._crowd not in (self, None):
            raise InvalidInputError(f"agent must be an Agent of this crowd, not {agent!r}")
        if agent._crowd is self:
            row = agent._row
            self._engine.remove(row)
            del self._agents[row]
            agent._crowd = None

    def set_destinations(self, goals: PointLike) -> Bools:
        """`Agent.set_destination` for all: one goal, or one for each. Says whose goal was near enough the mesh."""
        points = self._engine.world.frame.points(goals, "goals")
        if len(points) not in (1, len(self)):
            raise InvalidInputError(f"there are {len(self)} agents but {len(points)} goals")
        points = points if len(points) == len(self) else np.repeat(points, len(self), axis=0)
        with self._engine.working() as workspace:
            return self._engine.set_destinations(workspace, np.arange(len(self)), points)

    def add_obstacle(
        self,
        shape: Any,
        *,
        carving: bool = False,
        carve_only_stationary: bool = True,
        carving_move_threshold: float = 0.1,
        carving_time_to_stationary: float = 0.5,
    ) -> CrowdObstacle:
        """Add a movable obstacle: a shapely geometry in 2D, or a Box, Cylinder or Prism in 3D.

        It starts at rest, so with `carving` it cuts the mesh at once. See `CrowdObstacle` for the options.
        """
        obstacle = CrowdObstacle(
            self._engine.world,
            shape,
            carving=carving,
            carve_only_stationary=carve_only_stationary,
            carving_move_threshold=carving_move_threshold,
            carving_time_to_stationary=carving_time_to_stationary,
        )
        carve(self._engine.world, [obstacle])
        self._obstacles.append(obstacle)
        return obstacle

    def step(self, dt: float) -> None:
        """Move everything on by `dt` seconds. Avoidance works best with steps of a tenth of a second or less."""
        dt, engine = checks.distance(dt, "dt"), self._engine
        if dt < _SHORTEST_STEP:
            return
        if self._obstacles:
            self._obstacles = list(self.obstacles)
            for obstacle in self._obstacles:
                obstacle._advance(dt)
            carve(engine.world, self._obstacles)
            list_bodies(engine.state, self._obstacles)
        if self._agents:
            with engine.working() as workspace:
                engine.step(workspace, dt)
        self._time += dt

    def _add(self, points: Floats, settings: dict[str, Any], name: str) -> list[Agent]:
        engine, world = self._engine, self._engine.world
        fields, filters = read_settings(world, settings, len(points))
        with engine.working() as workspace:
            rows = engine.append(len(points), fields, filters)
            for missed in np.flatnonzero(~engine.place(workspace, rows, points))[:1]:
                raise InvalidInputError(
                    f"{name.format(missed)}, {tuple(world.frame.outward(points[missed]).tolist())}, has no ground "
                    f"for this agent within {world.terrain.snap_distance:g}; mesh.sample_position finds the nearest"
                )
            engine.admit(len(rows))
        added = [
            Agent(self, key, row)
            for key, row in zip(engine.agents["id"][rows].tolist(), rows.tolist(), strict=True)
        ]
        self._agents += added
        return added

    def _current(self) -> Any:
        self._engine.catch_up()
        return self._engine.agents

    def __len__(self) -> int:
        return len(self._agents)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Crowd of {len(self):,} agents at {self._time:g} s>"
