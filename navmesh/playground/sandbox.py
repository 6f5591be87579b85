"""The playground's state: a level, its mesh, and all that has been put on it. Points are the level's own."""

import time
from typing import Any, Literal, NamedTuple

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.crowd import Agent, Crowd
from navmesh.errors import EmptyMeshError, InvalidInputError, NavMeshError
from navmesh.paths.methods import Method
from navmesh.playground.additions import Additions
from navmesh.playground.agents import CrowdView, PageCrowd, nearest_ground, read_agents
from navmesh.playground.ground import Ground, Pin
from navmesh.playground.levels import Level, Values, recorded_warnings
from navmesh.playground.space import Space
from navmesh.support.arrays import Floats, Progress
from navmesh.support.words import counted

METHODS: tuple[Method, ...] = ("unity", "astar", "shortest")
_TIMINGS = 5  # A method's time is the best of this many calls,
_TIMING_BUDGET = 0.1  # or of as many as start within this many seconds.

# The ends of the path, where the agents were sent, and the first end of a link that is being added.
PinName = Literal["start", "goal", "destination", "link"]


class Route(NamedTuple):
    """One method's path, and the seconds that it took."""

    path: Path
    seconds: float


class Build(NamedTuple):
    """A mesh that was built, with what belongs to that one mesh."""

    mesh: NavMesh
    ground: Ground
    additions: Additions
    seconds: float
    warnings: list[str]


class Sandbox:
    """Holds the state that the page shows. Use it from one thread.

    Attributes:
        values: The settings that the page has changed, even if they did not bake.
        build: The last build that succeeded, if any has.
        failure: Why `values` do not bake, or None if the mesh matches them.
        notice: What the last action did that the scene may not show, as a sentence.
        users_crowd: A crowd that the caller steps. The page then has no agents of its own.
        agents: The crowd as it was last read.
        chosen_id: The id of the agent that was clicked.
    """

    def __init__(self, level: Level, users_crowd: Crowd | None = None) -> None:
        self.level, self.space = level, Space(level.bounds, level.up, level.y_down or level.left_handed)
        self.values: Values = {}
        self.build: Build | None = None
        self.failure: NavMeshError | None = None
        self.notice = ""
        self.pins: dict[PinName, Pin] = {}
        self.page_crowd, self.users_crowd = PageCrowd(level.span), users_crowd
        self.agents = CrowdView.empty(level.bounds.shape[1])
        self.chosen_id: int | None = None
        self._question: Any = None
        self._routes: dict[str, Route] = {}

    @property
    def mesh(self) -> NavMesh:
        """The last mesh that could be built."""
        return self._last_build().mesh

    @property
    def ground(self) -> Ground:
        return self._last_build().ground

    @property
    def additions(self) -> Additions:
        return self._last_build().additions

    @property
    def crowd(self) -> Crowd | None:
        """The crowd that is shown, whoever steps it."""
        return self.users_crowd or self.page_crowd.crowd

    @property
    def version(self) -> Any:
        """A value that changes whenever the mesh is edited or replaced."""
        return None if self.build is None else (self.mesh, self.mesh.version)

    @property
    def warnings(self) -> list[str]:
        """What opening the level and the last build warned of."""
        return list(dict.fromkeys([*self.level.warnings, *(self.build.warnings if self.build else ())]))

    def rebuild(self, values: Values, progress: Progress | None = None) -> None:
        """Builds with changed settings, and moves the pins, additions and agents to the new mesh.

        If the settings do not bake, the old mesh stays and `failure` says why.
        """
        self.values = self.values | values
        began = time.perf_counter()
        try:
            with recorded_warnings() as warnings:
                mesh = self.level.build(self.values, progress)
        except NavMeshError as error:
            self.failure = error
            return
        seconds, old, self.failure = time.perf_counter() - began, self.build, None
        if old is not None and old.mesh is mesh:
            return
        ground = Ground(mesh, self.space)
        self.build = Build(mesh, ground, Additions(ground, self.level.span), seconds, warnings)
        if old is None:
            self.page_crowd.adopt(mesh, self.level.agents)
        else:
            self._carry_over(old)

    def pin(self, name: PinName, point: Floats) -> None:
        self.pins[name] = self.ground.pin(point)

    def routes(self) -> dict[str, Route]:
        """Returns each method's path from the start to the goal, on the mesh as it is now."""
        if "goal" not in self.pins:
            return {}
        start, goal = self.pins["start"].position, self.pins["goal"].position
        question = (self.version, tuple(start), tuple(goal))
        if question != self._question:
            self._routes = {method: _timed_route(self.mesh, start, goal, method) for method in METHODS}
            self._question = question
        return self._routes

    def spawn(self, point: Floats, count: int) -> None:
        """Adds agents round a point. They follow the others, if those have been sent somewhere."""
        self._check_own_crowd()
        self._direct(self.page_crowd.spawn(self.mesh, point, count))

    def send(self, point: Floats) -> None:
        """Sends the agents to the ground that is nearest to a point."""
        self._check_own_crowd()
        if not (agents := self.page_crowd.walking_on(self.mesh)):
            raise InvalidInputError("there are no agents to send: spawn some first")
        self.pin("destination", nearest_ground(self.mesh, point))
        self._direct(agents)

    def read_agents(self) -> None:
        """Brings `agents` up to date."""
        if self.page_crowd.crowd is not None:
            self.page_crowd.crowd._simulation.catch_up()
        if self.crowd is None:
            self.agents = CrowdView.empty(self.level.bounds.shape[1])
        else:
            self.agents = read_agents(self.crowd, self.mesh, self.chosen_id) or self.agents

    def clear(self) -> None:
        """Takes away all that the page added, and says in `notice` what that was."""
        counts = {"path": int("start" in self.pins), "agent": self.page_crowd.spawned_count}
        counts |= self.additions.counts
        gone = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        self.notice = f"Cleared {gone}." if gone else "There was nothing to clear."
        self.notice += " The scene's own agents stay." * bool(self.page_crowd.scene_count)
        self.additions.clear()
        self.page_crowd.clear()
        self.pins, self.chosen_id = {}, None

    def _last_build(self) -> Build:
        if self.build is None:
            raise EmptyMeshError("there is no mesh yet: change the settings until some ground is walkable")
        return self.build

    def _carry_over(self, old: Build) -> None:
        self.pins = {name: self.ground.pin(pin.position) for name, pin in self.pins.items()}
        self.additions.take_over(old.additions)
        before, self.chosen_id = len(self.page_crowd.crowd or ()), None
        self.page_crowd.move_to(self.mesh)
        if lost := before - len(self.page_crowd.crowd or ()):
            self.notice = f"Removed {counted(lost, 'agent')}, for which the new mesh has no ground."
        self._direct(self.page_crowd.walking_on(self.mesh))
        old.additions.clear()  # A scene's mesh is shown again when its agent type is.

    def _direct(self, agents: list[Agent]) -> None:
        """Gives agents the destination, if there is one."""
        if agents and "destination" in self.pins:
            goal = nearest_ground(self.mesh, self.pins["destination"].position)
            for agent in agents:
                agent.set_destination(goal)

    def _check_own_crowd(self) -> None:
        if self.users_crowd is not None:
            raise InvalidInputError(
                "these agents belong to the program that steps them, so the page only shows them"
            )


def _timed_route(mesh: NavMesh, start: Floats, goal: Floats, method: Method) -> Route:
    path = mesh.calculate_path(start, goal, method=method)  # This call is not timed, as it may compile.
    times: list[float] = []
    while len(times) < _TIMINGS and sum(times) < _TIMING_BUDGET:
        began = time.perf_counter()
        mesh.calculate_path(start, goal, method=method)
        times.append(time.perf_counter() - began)
    return Route(path, min(times))
