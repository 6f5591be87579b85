"""The agents on the page: `PageCrowd` runs the page's own, and `read_agents` reads any crowd for showing."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.crowd import Agent, Crowd
from navmesh.crowd.handles import readings
from navmesh.crowd.reasons import has_arrived
from navmesh.errors import EmptyMeshError
from navmesh.paths.batch import COMPLETE
from navmesh.query.filters import QueryFilter
from navmesh.support.arrays import Bools, Floats, Ints

_MOST_REASONS = 100  # how many standing agents are asked why they stand
_KEPT_SETTINGS = ("name", "radius", "height", "speed", "acceleration", "area_mask", "stopping_distance")


class PageCrowd:
    """The agents that the page steps: those that were spawned, and those that came with a Unity scene.

    Spawned agents walk on the mesh that is shown. Each of a scene's agents keeps to the mesh of its own agent type,
    and stands still while another is shown.

    Attributes:
        crowd: The crowd that holds them all, or None while there are none.
        speed: The speed of spawned agents, in world units a second.
    """

    def __init__(self, span: float) -> None:
        self.crowd: Crowd | None = None
        self.speed = 3.5
        self._span = span
        self._spawned: list[Agent] = []
        self._scenes_own: list[Agent] = []
        self._random = np.random.default_rng(0)

    @property
    def spawned_count(self) -> int:
        return len(self._spawned)

    @property
    def scene_count(self) -> int:
        return len(self._scenes_own)

    def adopt(self, mesh: NavMesh, agents: Iterable[Agent]) -> None:
        """Adds a copy of each of a scene's agents. `mesh` is the one that is shown."""
        for agent in agents:
            if place := agent.mesh.sample_position(agent.position, filter=QueryFilter(agent.area_mask)):
                settings = {name: getattr(agent, name) for name in _KEPT_SETTINGS}
                self._scenes_own += self._add(mesh, place.position[None], mesh=agent.mesh, **settings)

    def spawn(self, mesh: NavMesh, point: Floats, count: int) -> list[Agent]:
        """Scatters new agents round a point, with room to stand."""
        center = nearest_ground(mesh, point)
        if count == 1:
            return self._spawn_at(mesh, center[None])
        reach = 2 * self._radius_on(mesh) * math.sqrt(count)
        return self._spawn_at(mesh, mesh.random_points(count, seed=self._random, near=center, radius=reach))

    def move_to(self, mesh: NavMesh) -> None:
        """Puts each spawned agent on the nearest ground of another mesh. All agents lose their goals."""
        spawned, scenes_own = self._spawned, self._scenes_own
        self.crowd, self._spawned, self._scenes_own = None, [], []
        self.adopt(mesh, scenes_own)
        if spawned and (places := mesh.sample_positions([agent.position for agent in spawned])).valid.any():
            self._spawn_at(mesh, places.positions[places.valid])

    def walking_on(self, mesh: NavMesh) -> list[Agent]:
        return [agent for agent in (*self._scenes_own, *self._spawned) if agent.mesh is mesh]

    def set_speed(self, speed: float) -> None:
        """Sets the speed of all agents, and of those to come."""
        self.speed = speed
        if self.crowd is not None:
            self.crowd.set(speed=speed, acceleration=_acceleration(speed))

    def step(self, seconds: float) -> None:
        """Moves the agents on. If that fails they are taken away, or it would fail again at every frame."""
        try:
            if self.crowd is not None:
                self.crowd.step(seconds)
        except Exception:
            self.crowd, self._spawned, self._scenes_own = None, [], []
            raise

    def clear(self) -> None:
        """Removes the spawned agents, and stops the scene's own where they are."""
        if self.crowd is not None:
            self.crowd.remove_agents(self._spawned)
        for agent in self._scenes_own:
            agent.reset_path()
        self.crowd, self._spawned = self.crowd if self._scenes_own else None, []

    def _radius_on(self, mesh: NavMesh) -> float:
        """Returns the radius that the mesh was built for or, if that is 0, one that suits the level."""
        return mesh.agent_radius or min(0.5, self._span / 100)

    def _spawn_at(self, mesh: NavMesh, positions: Floats) -> list[Agent]:
        added = self._add(
            mesh,
            positions,
            radius=self._radius_on(mesh),
            speed=self.speed,
            acceleration=_acceleration(self.speed),
        )
        self._spawned += added
        return added

    def _add(self, shown: NavMesh, positions: Floats, **settings: Any) -> list[Agent]:
        crowd = self.crowd or Crowd(shown)
        added = crowd.add_agents(positions, **settings)
        if self.crowd is None:
            crowd.step(
                0.01
            )  # The first step compiles, which is best done while the page says that it is working.
        self.crowd = crowd
        return added


def nearest_ground(mesh: NavMesh, point: Floats) -> Floats:
    """Returns the point of the mesh that is nearest to `point`."""
    if (hit := mesh.sample_position(point)) is None:
        raise EmptyMeshError("the obstacles leave no ground to stand on")
    return hit.position


def _acceleration(speed: float) -> float:
    """Returns an acceleration in the proportion of Unity's defaults."""
    return speed * 8 / 3.5


class ChosenAgent(NamedTuple):
    """What the page shows of the agent that was clicked. `figures` are numbers under their labels."""

    row: int
    name: str
    state: str
    path: Floats
    figures: dict[str, float]


class CrowdView(NamedTuple):
    """What the page shows of a crowd at one moment. The arrays have a row for each agent.

    Attributes:
        positions: Where their feet are.
        sizes: Their radii and heights.
        is_elsewhere: Whether each walks on a mesh other than the one that is shown.
        arrived: How many have arrived.
        cut_off: How many have a goal that cannot be reached.
        reasons: Each reason why some stand, with their number.
    """

    ids: Ints
    positions: Floats
    sizes: Floats
    is_elsewhere: Bools
    arrived: int = 0
    cut_off: int = 0
    reasons: tuple[tuple[str, int], ...] = ()
    chosen: ChosenAgent | None = None

    @staticmethod
    def empty(dimensions: int) -> "CrowdView":
        return CrowdView(np.zeros(0, int), np.zeros((0, dimensions)), np.zeros((0, 2)), np.zeros(0, bool))


def read_agents(crowd: Crowd, shown: NavMesh, chosen_id: int | None) -> CrowdView | None:
    """Reads a crowd in one piece, while another thread may be stepping it.

    Returns None while the crowd has yet to follow an edit of its mesh: to make it do so here would change its run.
    """
    simulation = crowd._simulation
    with simulation.watching() as is_current:
        if not is_current:
            return None
        agents = simulation.agents
        is_there, chosen_rows = has_arrived(agents), np.flatnonzero(agents["id"] == chosen_id)
        standing = np.flatnonzero(~is_there & (agents["motion"]["momentum"] == 0))[:_MOST_REASONS]
        has_answer = agents["goal"]["is_set"] & (agents["corridor"]["ticket"] == 0)
        return CrowdView(
            ids=np.array(agents["id"]),
            positions=simulation.frame.outward(readings.feet_of(simulation, slice(None))),
            sizes=np.column_stack([agents["settings"]["radius"], agents["settings"]["height"]]),
            is_elsewhere=np.array([mesh is not shown for mesh in crowd.meshes])[agents["type"]],
            arrived=int(is_there.sum()),
            cut_off=int((has_answer & (agents["corridor"]["outcome"] != COMPLETE)).sum()),
            reasons=tuple(Counter(filter(None, map(readings.stop_reason, agents[standing]))).most_common()),
            chosen=_read_chosen(crowd, int(chosen_rows[0])) if len(chosen_rows) else None,
        )


def _read_chosen(crowd: Crowd, row: int) -> ChosenAgent:
    simulation = crowd._simulation
    agent, path = simulation.agents[row], readings.path_of(simulation, row)
    if reason := readings.stop_reason(agent):
        state = reason
    elif has_arrived(agent):
        state = "it has arrived"
    elif not agent["goal"]["is_set"]:
        state = "it has no goal"
    else:
        state = "it crosses a link" if agent["link"]["key"] >= 0 else "it walks"
    figures = {
        "speed": abs(agent["motion"]["velocity"]),
        "to go": path.length if len(path.corners) else 0,
        "radius": agent["settings"]["radius"],
    }
    name = simulation.names.get(agent["id"]) or f"Agent {agent['id']}"
    return ChosenAgent(row, name, state, path.surface_points(), figures)
