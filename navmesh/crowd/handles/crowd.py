"""`Crowd`, which checks arguments, converts axes and calls the simulation, and the ways to open a stored one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle
from operator import delitem, setitem
from typing import Any, Unpack

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.crowd import saved
from navmesh.crowd.events import KINDS, mark_reported, new_events
from navmesh.crowd.handles import files, readings
from navmesh.crowd.handles.agent import Agent, CrowdEvent
from navmesh.crowd.handles.obstacles import CrowdObstacle, carve, list_bodies
from navmesh.crowd.handles.recording import Recording
from navmesh.crowd.reasons import has_arrived
from navmesh.crowd.records import VELOCITY
from navmesh.crowd.settings import (
    AgentSettings,
    GroupSettings,
    OneOrEach,
    defaults,
    one_or_each,
    read_fields,
    read_filters,
    with_acceleration,
)
from navmesh.crowd.simulation import Simulation
from navmesh.errors import InvalidInputError
from navmesh.pickling import Pickled
from navmesh.query.filters import QueryFilter
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints, PointLike
from navmesh.support.interrupts import atomically
from navmesh.world.ground import Surface

_SHORTEST_STEP = 1e-30  # speeds are displacements divided by this
_ALL = slice(None)
_OPTIONS = ("path_budget", "avoidance_prediction_time", "workers", "congestion_routing")


class Crowd(Pickled):
    """Agents that walk on meshes and avoid each other. `step` is the only clock.

    The same calls give the same positions, bit for bit, on any number of workers and across saving or pickling.
    Use a crowd from one thread at a time.

    Args:
        mesh: What agents walk on, unless `add_agent` gives them another.
        path_budget: The most path searches in one step. By default every search is made when it is asked for.
        avoidance_prediction_time: How many seconds avoidance looks ahead.
        workers: How many threads share a step.
        congestion_routing: Whether agents at the back of a queue take another way when that is quicker.
    """

    def __init__(
        self,
        mesh: NavMesh,
        *,
        path_budget: int | None = None,
        avoidance_prediction_time: float = 2.0,
        workers: int = 1,
        congestion_routing: bool = False,
    ) -> None:
        self._simulation = Simulation(_checked_mesh(mesh))
        self._agents: list[Agent] = []
        self._obstacles: list[CrowdObstacle] = []
        self._recordings: list[Recording] = []
        self._events: list[CrowdEvent] = []
        self.path_budget, self.avoidance_prediction_time = path_budget, avoidance_prediction_time
        self.workers, self.congestion_routing = workers, congestion_routing

    @property
    def mesh(self) -> NavMesh:
        """The mesh that it walks on. Edit it freely between steps."""
        return self._simulation.types[0].mesh

    @property
    def meshes(self) -> tuple[NavMesh, ...]:
        """That mesh, and then the others that agents have been given."""
        return tuple(agent_type.mesh for agent_type in self._simulation.types)

    @property
    def workers(self) -> int:
        """How many threads share a step. Small crowds use one."""
        return self._simulation.workers

    @workers.setter
    def workers(self, value: int) -> None:
        self._simulation.workers = checks.integer(value, "workers", minimum=1)

    @property
    def congestion_routing(self) -> bool:
        """Whether agents at the back of a queue take another way when that is quicker."""
        return self._simulation.congestion_routing

    @congestion_routing.setter
    def congestion_routing(self, value: bool) -> None:
        self._simulation.congestion_routing = checks.flag(value, "congestion_routing")

    @property
    def time(self) -> float:
        """The seconds stepped so far."""
        return self._simulation.state.time

    @property
    def path_budget(self) -> int | None:
        """The most path searches in one step, oldest request first; None for no limit and no waiting."""
        return self._simulation.path_budget

    @path_budget.setter
    def path_budget(self, value: int | None) -> None:
        self._simulation.path_budget = (
            None if value is None else checks.integer(value, "path_budget", minimum=1)
        )

    @property
    def avoidance_prediction_time(self) -> float:
        """How many seconds avoidance looks ahead."""
        return self._simulation.state.horizon

    @avoidance_prediction_time.setter
    def avoidance_prediction_time(self, value: float) -> None:
        self._simulation.state.horizon = checks.distance(value, "avoidance_prediction_time", positive=True)

    @property
    def agents(self) -> tuple[Agent, ...]:
        """All agents, oldest first: the order of every array here."""
        return tuple(self._agents)

    @property
    def obstacles(self) -> tuple[CrowdObstacle, ...]:
        """What `add_obstacle` has placed, oldest first."""
        return tuple(obstacle for obstacle in self._obstacles if not obstacle._is_removed)

    @property
    def events(self) -> list[CrowdEvent]:
        """What the last step brought, in the order of `agents`: arrivals, blocked agents, and links entered and left.

        What a command or an edit brings about between steps is listed after the next.
        """
        return list(self._events)

    @property
    def ids(self) -> Ints:
        """`Agent.id` for each. They rise from row to row."""
        return np.array(self._simulation.agents["id"])

    @property
    def positions(self) -> Floats:
        """Where the agents are, as new rows in world units."""
        return readings.positions_of(self._simulation.catch_up(), _ALL)

    @property
    def velocities(self) -> Floats:
        """How they walked over the last step, as new rows in world units a second."""
        return self._simulation.frame.outward(
            self._simulation.catch_up().in_world(VELOCITY, _ALL, is_vector=True)
        )

    @property
    def headings(self) -> Floats:
        """Which way they face, as yaws in degrees."""
        return readings.headings_of(self._simulation.catch_up(), _ALL)

    @property
    def arrived(self) -> Bools:
        """`Agent.arrived` for each."""
        return has_arrived(self._simulation.catch_up().agents)

    @property
    def remaining_distances(self) -> Floats:
        """`Agent.remaining_distance` for each, in world units."""
        return readings.remaining_distances(self._simulation, np.arange(len(self)))

    def add_agent(
        self,
        position: PointLike,
        mesh: NavMesh | None = None,
        name: str | None = None,
        **settings: Unpack[AgentSettings],
    ) -> Agent:
        """Put an agent on the crowd's mesh, or on another, at or near `position`.

        The settings are the `Agent` attributes of the same name: `speed`, `acceleration`, `angular_speed`,
        `radius`, `height`, `base_offset`, `stopping_distance`, `heading`, `clearance`, `climb_cost`, `area_mask`,
        `obstacle_avoidance_type`, `avoidance_priority`, `avoidance_layer`, `avoidance_mask`, `time_gap`, `method`,
        `link_speed`, `auto_braking`, `auto_repath`, `update_rotation`, `auto_traverse_off_mesh_link`, `enabled`
        and `is_stopped`; and `area_costs`, as in a `QueryFilter`.
        """
        points = self._simulation.frame.point(position, "position")[None]
        return self._add(points, mesh, name, settings, "position")[0]

    def add_agents(
        self,
        positions: PointLike,
        mesh: NavMesh | None = None,
        name: OneOrEach[str | None] = None,
        **settings: Unpack[GroupSettings],
    ) -> list[Agent]:
        """Add an agent at each position, or none if one is off the mesh. A setting is one value, or one for each."""
        points = self._simulation.frame.points(positions, "positions")
        return self._add(points, mesh, name, settings, "positions[{}]")

    def add_mesh(self, mesh: NavMesh) -> None:
        """Let the crowd's obstacles carve another mesh, before any agent walks on it. `add_agent` does this too."""
        simulation = self._simulation
        if _checked_mesh(mesh)._world.frame.up != simulation.frame.up:
            raise InvalidInputError(f"mesh must have the crowd's up, {simulation.frame.up}, not {mesh.up}")
        if all(agent_type.world is not mesh._world for agent_type in simulation.types):
            carve(simulation.type_of(mesh).world, self.obstacles)

    def remove_agent(self, agent: Agent) -> None:
        """Take an agent out, as `agent.remove()` does. The others keep their order."""
        if not isinstance(agent, Agent) or agent._crowd not in (self, None):
            raise InvalidInputError(f"agent must be an Agent of this crowd, not {agent!r}")
        self.remove_agents([agent])

    def remove_agents(self, agents: Any) -> None:
        """Take agents out, given as handles, as a mask with a flag for each row, or as row numbers."""
        if agents is None:
            raise InvalidInputError(
                "agents must be handles, a row mask or row numbers; crowd.agents gives them all"
            )
        rows = np.unique(self._rows_of(agents, skips_removed=True))
        if len(rows):
            is_leaving = np.zeros(len(self), bool)
            is_leaving[rows] = True
            gone = [(setattr, self._agents[row], "_crowd", None) for row in rows.tolist()]
            with self._simulation.working():
                self._simulation.remove(
                    is_leaving, *gone, *[(delitem, self._agents, row) for row in rows[::-1].tolist()]
                )

    def set(self, agents: Any = None, **settings: Unpack[GroupSettings]) -> None:
        """Change settings of all agents, or of those given as for `remove_agents`. Each is one value, or one for each.

        If a value is refused, nothing changes.
        """
        simulation, rows = self._simulation, self._rows_of(agents)
        fields = read_fields(settings, len(rows))
        with simulation.working():
            filters = self._changed_filters(rows, settings)
            if "heading" in fields:
                fields["heading"] -= readings.yaws_of_surfaces(simulation, rows)
            fields = with_acceleration(fields, own := simulation.agents["settings"], rows)
            simulation.agents["steering"]["dt"][rows] = -1
            atomically((setitem, own[name], rows, values) for name, values in fields.items())
            if filters:
                simulation.set_filters(rows, filters)

    def set_destinations(self, goals: PointLike | DistanceField) -> Bools:
        """`Agent.set_destination` for all: one goal, one for each, or a field. Says whose goal was taken."""
        if isinstance(goals, DistanceField):
            with self._simulation.working():
                return self._simulation.follow_field(np.arange(len(self)), goals)
        points = self._simulation.frame.points(goals, "goals")
        if len(points) not in (1, len(self)):
            raise InvalidInputError(f"there are {len(self)} agents but {len(points)} goals")
        points = points if len(points) == len(self) else np.repeat(points, len(self), axis=0)
        with self._simulation.working():
            return self._simulation.set_destinations(np.arange(len(self)), points)

    def add_obstacle(
        self,
        shape: Any,
        *,
        carving: bool = False,
        carve_only_stationary: bool = True,
        carving_move_threshold: float = 0.1,
        carving_time_to_stationary: float = 0.5,
        name: str | None = None,
        surface: Surface | None = None,
    ) -> CrowdObstacle:
        """Add a movable obstacle: a shapely geometry in 2D, or a Box, Cylinder or Prism in 3D.

        It starts at rest, so with `carving` it cuts the mesh at once. See `CrowdObstacle` for the options.
        Given a `surface` of the crowd's mesh, it rides on that one from where it stands now.
        """
        obstacle = CrowdObstacle(
            self.mesh._world,
            shape,
            surface,
            name=name,
            carving=carving,
            carve_only_stationary=carve_only_stationary,
            carving_move_threshold=carving_move_threshold,
            carving_time_to_stationary=carving_time_to_stationary,
        )
        try:
            self._obstacles.append(obstacle)
            for agent_type in self._simulation.types:
                carve(agent_type.world, [obstacle])
        except BaseException:
            obstacle.remove()
            raise
        return obstacle

    def step(self, dt: float) -> None:
        """Move everything on by `dt` seconds. Avoidance works best with steps of a tenth of a second or less."""
        dt, simulation = checks.distance(dt, "dt"), self._simulation
        if dt < _SHORTEST_STEP:
            return
        if self._obstacles:
            for obstacle in self._obstacles:
                obstacle._advance(dt)
            self._obstacles = list(self.obstacles)
            for agent_type in simulation.types:
                carve(agent_type.world, self._obstacles)
        with simulation.working():
            if self._obstacles or len(simulation.state.bodies):
                list_bodies(simulation.state, simulation.types, self._obstacles, dt)
            if self._agents:
                simulation.step(dt)
            for agent_type in simulation.types:
                agent_type.stepped = agent_type.surface_keys, agent_type.poses
            simulation.state.time += dt
            self._report_events()
        for recording in self._recordings:
            recording._note_step()

    def record(self, every: int = 1) -> Recording:
        """Note where all enabled agents are, now and after each `every` steps, until the recording is stopped."""
        self._recordings.append(Recording(self, checks.integer(every, "every", minimum=1)))
        return self._recordings[-1]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the crowd, with its meshes, obstacles and fields, to one file that `load_crowd` opens."""
        files.write_crowd(path, self._simulation, self.obstacles, self._stored_extras())

    def _stored_extras(self) -> dict[str, Any]:
        """Returns what a file holds of the crowd besides its simulation, meshes and obstacles."""
        events = [event for event in self._events if event.agent._crowd]
        return {
            "options": {name: getattr(self, name) for name in _OPTIONS},
            "events": [(event.kind, event.agent.id, event.link and event.link._key) for event in events],
        }

    def _report_events(self) -> None:
        """Replaces the crowd's events by those of the step that has just been made."""
        simulation = self._simulation
        if not simulation.state.has_events:
            self._events = []
            return
        found = new_events(simulation.state)
        types = simulation.agents["type"][found[:, 1]].tolist()
        events = [
            CrowdEvent(KINDS[code], self._agents[row], simulation.types[number].world.links.get(key))
            for (code, row, key), number in zip(found.tolist(), types, strict=True)
        ]
        atomically([(mark_reported, simulation.state, found), (setattr, self, "_events", events)])

    def _add(
        self, points: Floats, mesh: NavMesh | None, name: Any, settings: Mapping[str, Any], label: str
    ) -> list[Agent]:
        """Adds an agent at each point. `label` names a point in an error, and may have a place for its index."""
        simulation, count = self._simulation, len(points)
        world = _checked_mesh(mesh := self.mesh if mesh is None else mesh)._world
        fields = with_acceleration(defaults(world) | read_fields(settings, count))
        filters = [QueryFilter(**options) for options in read_filters(world, settings, count)]
        names = [
            None if each is None else checks.text(each, "name") for each in one_or_each(name, "name", count)
        ]
        self.add_mesh(mesh)
        agent_type = simulation.type_of(mesh)
        with simulation.working():
            rows = simulation.append(count, fields, agent_type, filters)
            for missed in np.flatnonzero(~simulation.place(agent_type, rows, points))[:1]:
                raise InvalidInputError(
                    f"{label.format(missed)}, {tuple(world.frame.outward(points[missed]).tolist())}, has no ground "
                    f"for this agent within {world.snap_distance:g}; mesh.sample_position finds the nearest"
                )
            fresh = simulation.state.agents
            fresh["settings"]["heading"][rows] -= (
                agent_type.yaws(fresh["surface"][rows]) * simulation.state.heading_sign
            )
            ids = fresh["id"][rows].tolist()
            named = {key: each for key, each in zip(ids, cycle(names)) if each is not None}
            added = [Agent(self, key, row) for key, row in zip(ids, rows.tolist(), strict=True)]
            simulation.admit(count, (self._agents.extend, added), (simulation.names.update, named))
        return added

    def _changed_filters(self, rows: Ints, settings: Mapping[str, Any]) -> list[QueryFilter]:
        """Returns each agent's filter with the settings applied, or no filters if the settings leave them alone."""
        simulation, filters = self._simulation, {}
        for agent_type, own in simulation.by_type(rows):
            changes = read_filters(agent_type.world, settings, len(rows))
            for place in np.arange(len(rows))[own].tolist() if any(changes) else ():
                filters[place] = replace(simulation.filter_of(rows[place]), **changes[place % len(changes)])
        return [filters[place] for place in sorted(filters)]

    def _rows_of(self, agents: Any, skips_removed: bool = False) -> Ints:
        """Returns the rows of agents that are given as handles, a mask or row numbers. None stands for all."""
        if agents is None:
            return np.arange(len(self))
        if not isinstance(agents, np.ndarray):
            agents = list(agents) if isinstance(agents, Iterable) else [agents]
            if all(isinstance(agent, Agent) for agent in agents):
                if any(agent._crowd not in (self, None) for agent in agents):
                    raise InvalidInputError("agents must belong to this crowd")
                return np.array([each._row for each in agents if each._crowd or not skips_removed], np.int64)
            if not all(isinstance(each, int | np.integer | np.bool_) for each in agents):
                raise InvalidInputError(
                    "agents must be handles, a mask with a flag for each row, or row numbers"
                )
        given = np.asarray(agents)
        if given.dtype == object and given.ndim == 1 and all(isinstance(each, Agent) for each in given):
            return self._rows_of(given.tolist(), skips_removed)
        if given.dtype == bool:
            if given.shape != (len(self),):
                raise InvalidInputError(
                    f"a mask of agents must have {len(self)} flags, not the shape {given.shape}"
                )
            return np.flatnonzero(given)
        is_in_range = given.dtype.kind in "iu" and ((given >= -len(self)) & (given < len(self))).all()
        if given.ndim != 1 or not (is_in_range or len(given) == 0):
            raise InvalidInputError(f"agents must be a list of whole row numbers below {len(self)}")
        return given.astype(np.int64) % max(len(self), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        users_own = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return *super().__reduce__(), users_own or None

    def __len__(self) -> int:
        return len(self._agents)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Crowd of {len(self):,} agents at {self._simulation.state.time:g} s>"


def _checked_mesh(mesh: Any) -> NavMesh:
    if not isinstance(mesh, NavMesh):
        raise InvalidInputError(f"mesh must be a NavMesh, not {type(mesh).__name__}")
    return mesh


def load_crowd(path: str | os.PathLike[str]) -> Crowd:
    """Open what `Crowd.save` wrote. Its meshes are `crowd.meshes`, and its run goes on bit for bit.

    Raises:
        FileAccessError: The file cannot be opened.
        FileFormatError: It is not a saved crowd, is damaged, or comes from a newer version.
    """
    return files.read_crowd(path, _assemble)


def _assemble(stored: files.StoredCrowd) -> Crowd:
    """Puts a crowd together from what was read of it."""
    crowd = Crowd(stored.meshes[0], **{name: stored.content["options"][name] for name in _OPTIONS})
    for mesh in stored.meshes[1:]:
        crowd.add_mesh(mesh)
    with crowd._simulation.working():
        saved.restore(crowd._simulation, stored.content, stored.arrays)
    crowd._obstacles = stored.obstacles
    crowd._agents = [Agent(crowd, key, row) for row, key in enumerate(crowd.ids.tolist())]
    by_id = {agent.id: agent for agent in crowd._agents}
    crowd._events = [
        CrowdEvent(checks.choice(kind, "an event", KINDS), by_id[key], by_id[key].mesh._world.links.get(link))
        for kind, key, link in stored.content.get("events", ())
    ]
    return crowd


def _pack_crowd(crowd: Crowd) -> tuple[Any, ...]:
    file = files.pack_simulation(crowd._simulation, crowd._stored_extras())
    return list(crowd.meshes), list(crowd.obstacles), file


def _unpack_agent(crowd: Crowd | None, key: int) -> Agent:
    if crowd is None:
        return Agent(None, key, 0)
    return crowd._agents[int(np.searchsorted(crowd._simulation.agents["id"], key))]


# For each kind of object, the functions that pack it for a pickle and unpack it.
FORMS = {
    "Crowd": (_pack_crowd, lambda *data: _assemble(files.unpack_crowd(*data))),
    "Agent": (lambda agent: (agent._crowd, agent.id), _unpack_agent),
    "CrowdObstacle": (files.pack_obstacle, files.unpack_obstacle),
}
