"""`load_scene` and `Scene`: a Unity scene's meshes, links, obstacles and agents, ready to run.

`formats.unity` reads the files as plain data, and `api.unity` makes meshes of that. This module adds the crowd.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, Unpack

import numpy as np

from navmesh.api import unity
from navmesh.api.navmesh import NavMesh
from navmesh.api.options import BakeOverrides
from navmesh.api.scene_object import SceneObject
from navmesh.api.scene_sight import sight_of
from navmesh.api.sight import Sight
from navmesh.baking.source import Source
from navmesh.checking.findings import SceneCheck, in_words
from navmesh.checking.reach import Target, check_targets
from navmesh.checking.staleness import check_bakes
from navmesh.crowd import Agent, Crowd, CrowdObstacle
from navmesh.crowd.settings import AgentSettings
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES
from navmesh.formats.reading import as_path, fault, quoted
from navmesh.formats.unity.components import SceneAgent, SceneObstacle
from navmesh.formats.unity.hierarchy import Node
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import collect_sources
from navmesh.geometry.areas import ALL_AREAS
from navmesh.query.filters import QueryFilter
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike, Progress
from navmesh.world.ground import Surface
from navmesh.world.handles import Link

_COUNTED = {
    "surfaces": Kind.SURFACE,
    "links": Kind.LINK,
    "off_mesh_links": Kind.OFF_MESH_LINK,
    "obstacles": Kind.OBSTACLE,
    "agents": Kind.AGENT,
    "modifiers": Kind.MODIFIER,
    "volumes": Kind.VOLUME,
}


def load_scene(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    bake_missing: bool = False,
    dimensions: int | None = None,
    strict: bool = False,
) -> "Scene":
    """Opens a Unity scene or prefab that was saved as text, where it lies in its project.

    One `NavMeshWarning` names all that is missing or skipped. Only files in the project's folder are read.

    Args:
        path: A .unity or .prefab file, or several of one project, which load as one, as additive scenes do.
        bake_missing: Bake the agent types that Unity has not baked, as games do that bake at run time.
        dimensions: 2 or 3. By default a 2D game's scene gives 2D meshes, which take (x, y), and any other 3D ones.
        strict: Raise an error in place of that warning, now and in later calls. All geometry is read at once.

    Raises:
        FileAccessError: The file cannot be opened.
        FileFormatError: It is binary, damaged or a Git LFS pointer, or its prefabs contain themselves. Or `strict` is
            set, and something is missing or skipped.
    """
    is_several = isinstance(path, Iterable) and not isinstance(path, str | bytes)
    file = _open(list(path) if is_several else [path], checks.flag(strict, "strict"))  # type: ignore[arg-type]
    with file.reporting():
        scene = Scene(file, checks.flag(bake_missing, "bake_missing"), dimensions)
        file.project.note_unmatched_overrides()
        for surfaces in file.surfaces.values() if strict else ():
            collect_sources(surfaces)
    return scene


class Scene:
    """A Unity scene, with a mesh for each agent type and a crowd that holds its agents and obstacles.

    `load_scene` makes one. Wherever it takes an agent type, that may be the type's id or its name.
    """

    def __init__(self, file: SceneFile, bake_missing: bool, dimensions: int | None) -> None:
        self._file = file
        bakes = {each: self._bakes_of(each, bake_missing) for each in _types_in_use(file)}
        posed = [bake.posed for found in bakes.values() for bake in found]
        self._wanted_dimensions = dimensions
        self._dimensions = 2 if unity.is_flat(posed, dimensions, file.path) else 3
        self._meshes, self._surfaces = _Meshes(file), dict[int, list[tuple[str, Surface]]]()
        for agent_type, found in bakes.items():
            if found:
                built = unity.mesh_of_bakes(file, found, self._dimensions == 2)
                self._meshes[agent_type], self._surfaces[agent_type] = built
        self._crowd = self._new_crowd()
        self._agents: tuple[Agent, ...] = ()
        self._obstacles: tuple[CrowdObstacle, ...] = ()
        self._activated: set[Node] = set()  # those that the file has inactive
        for link in file.links:
            if link.node.is_active and link.agent_type not in self._meshes:
                self._note_no_mesh("link", link.node.name, link.agent_type)
        self._add_agents_and_obstacles(lambda node: node.is_active)
        for agent_type, named in self._surfaces.items():
            for (_, surface), bake in zip(named, bakes[agent_type], strict=True):
                surface.active = bake.surface.is_enabled

    @property
    def path(self) -> Path:
        """The file that it was read from, or the first of them."""
        return self._file.path

    @property
    def meshes(self) -> Mapping[int, NavMesh]:
        """A mesh for each agent type that has baked ground, with its surfaces, links and carved obstacles."""
        return MappingProxyType(self._meshes)

    @property
    def agent_types(self) -> Mapping[str, int]:
        """The id of each of the project's agent types, by name."""
        return MappingProxyType(self._file.agent_types)

    @property
    def crowd(self) -> Crowd:
        """The crowd that holds the agents and the obstacles. Step it to move them."""
        if self._crowd is None:
            raise EmptyMeshError(
                f"{self.path} has no baked ground, so no crowd: open it with bake_missing=True"
            )
        return self._crowd

    @property
    def agents(self) -> tuple[Agent, ...]:
        """The agents of its active objects, each named after its object. Those that start disabled come last."""
        return self._agents

    @property
    def obstacles(self) -> tuple[CrowdObstacle, ...]:
        """The obstacles of its active objects, each named after its object. A disabled one is not `active`."""
        return self._obstacles

    @property
    def links(self) -> tuple[Link, ...]:
        """The links of all the meshes, apart from generated ones. The scene's are named after their objects."""
        return tuple(link for mesh in self._meshes.values() for link in mesh.links if link.kind == "manual")

    @property
    def surfaces(self) -> dict[int, list[tuple[str, Surface]]]:
        """For each agent type, the (object's name, surface) pairs that the scene starts with."""
        return {agent_type: list(named) for agent_type, named in self._surfaces.items()}

    @property
    def counts(self) -> dict[str, int]:
        """How many enabled components of each navigation kind its active objects have, whether usable or not."""
        return {name: len(list(self._file.hierarchy.live(kind))) for name, kind in _COUNTED.items()}

    @property
    def problems(self) -> tuple[str, ...]:
        """All that has been found missing or skipped so far."""
        return tuple(self._file.problems)

    def find(
        self,
        pattern: str = "*",
        *,
        component: str | None = None,
        tag: str | None = None,
        layer: int | str | None = None,
        prefab: str | os.PathLike[str] | None = None,
    ) -> list[SceneObject]:
        """Finds the objects that match all that is given, active or not, in the order of Unity's Hierarchy window.

        Args:
            pattern: A name, or the end of a path like "Arena/Spawn". * and ? are wildcards, and a leading
                slash stands for the scene's root.
            component: The class name of a script or a component, such as "Patrol" or "NavMeshAgent".
            tag: A tag.
            layer: A layer's name or number.
            prefab: The name or the path of a prefab. It finds the roots of its instances, and of its variants'.
        """
        prefab = os.fspath(prefab) if isinstance(prefab, os.PathLike) else prefab
        component, tag, prefab = (
            None if value is None else checks.text(value, name)
            for name, value in (("component", component), ("tag", tag), ("prefab", prefab))
        )
        with self._file.reporting():
            nodes = self._file.finder.find(checks.text(pattern, "pattern"), component, tag, layer, prefab)
        return [SceneObject(self._file.finder, node, self._dimensions) for node in nodes]

    def position_of(self, name: str) -> Floats:
        """Returns where the file puts one object, such as a spawn point. `name` is a pattern, as for `find`.

        Raises:
            InvalidInputError: Nothing matches, or several active objects do. The message suggests near names.
        """
        with self._file.reporting():
            node = self._file.finder.one(checks.text(name, "name"))
        return np.array(node.pose.position[: self._dimensions])

    def positions_of(self, name: str) -> Floats:
        """Returns a row with the position of each object that `find(name)` gives.

        Raises:
            InvalidInputError: Nothing matches. The message suggests near names.
        """
        with self._file.reporting():
            nodes = self._file.finder.some(checks.text(name, "name"))
        return np.array([node.pose.position[: self._dimensions] for node in nodes])

    def activate(self, target: str | SceneObject) -> None:
        """Switches on an inactive object, or all that match a pattern, as `SetActive(true)` does.

        The agents, obstacles and links that this makes active join `agents`, `obstacles` and `links`.
        """
        file, before = self._file, set(self._activated)

        def is_active(node: Node, activated: set[Node]) -> bool:
            return all(
                each in activated or each.game_object.flag("m_IsActive", True) for each in node.lineage()
            )

        def is_new(node: Node) -> bool:
            return is_active(node, self._activated) and not is_active(node, before)

        with file.reporting():
            self._activated.update(self._nodes_of(target, "target"))
            for link in (each for each in file.links if is_new(each.node)):
                if link.agent_type in self._meshes:
                    unity.add_link(file, self._meshes[link.agent_type], link)
                else:
                    self._note_no_mesh("link", link.node.name, link.agent_type)
            self._add_agents_and_obstacles(is_new)

    def surface_of(self, name: str, agent_type: int | str | None = None) -> Surface:
        """Returns the surface that the object `name` has for an agent type, to move it or switch it off."""
        surfaces = self._surfaces.get(self._file.agent_type(agent_type), [])
        found = [surface for each, surface in surfaces if each == name]
        if len(found) != 1:
            names = ", ".join(quoted(each) for each, _ in surfaces) or "none"
            raise InvalidInputError(
                f"{len(found) or 'no'} surfaces are named {quoted(name)}: there are {names}"
            )
        return found[0]

    def spawn(
        self,
        prefab: str | os.PathLike[str],
        position: PointLike,
        *,
        mesh: NavMesh | None = None,
        name: str | None = None,
        **settings: Unpack[AgentSettings],
    ) -> Agent:
        """Adds a prefab's agent to the crowd, as `Instantiate` does, and returns it.

        Args:
            prefab: A prefab with one NavMeshAgent. A relative path starts at the project's folder, like
                "Assets/Orc.prefab", or else at the working folder.
            position: Where to put the agent.
            mesh: The mesh to walk on. By default it is that of the prefab's agent type.
            name: The agent's name. By default it is that of the prefab's object.
            **settings: The settings of `Crowd.add_agent`, which replace the prefab's.
        """
        in_project = self._file.project.root / as_path(prefab)
        file = _open([in_project if in_project.exists() or not as_path(prefab).exists() else prefab])
        agents = [each for each in file.agents if each.node.is_active] or file.agents
        agents = [each for each in agents if each.settings["enabled"]] or agents
        if len(agents) != 1:
            causes = "".join(f"; {problem}" for problem in file.project.unread)
            raise InvalidInputError(f"{file.path} must have one NavMeshAgent, not {len(agents)}{causes}")
        (agent,) = agents
        keywords = self._settings_of(agent)
        keywords["enabled"] = agent.settings["enabled"] and agent.node.is_active
        keywords |= {key: value for key, value in (("mesh", mesh), ("name", name)) if value is not None}
        keywords.update(settings)
        return self.crowd.add_agent(position, **keywords)

    def sources(self, agent_type: int | str | None = None) -> list[Source]:
        """Returns the geometry that Unity's bake takes, in the world. Each is named by its object's path."""
        with self._file.reporting():
            return list(collect_sources(self._file.surfaces.get(self._file.agent_type(agent_type), [])))

    def bake(
        self,
        agent_type: int | str | None = None,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress | bool | None = None,
        **overrides: Unpack[BakeOverrides],
    ) -> NavMesh:
        """Bakes a new mesh from the scene's geometry, with the scene's links and carving obstacles.

        It takes the settings that the project has now, whatever the saved bake was made with.

        Args:
            agent_type: By default it is type 0 or, in a scene with no surface for that, the first that has one.
            workers: The number of threads. The default is one for each core.
            executor: A `concurrent.futures.Executor` to bake the tiles on, in place of threads.
            progress: True for a progress bar, or a function to call with `(done, total)` tiles.
            **overrides: Fields of `BakeSettings`, which replace Unity's.

        Raises:
            EmptyMeshError: The scene has nothing to collect, or none of it is walkable.
        """
        file = self._file
        with file.reporting():
            bakes = unity.new_bakes(
                file,
                file.agent_type(agent_type),
                workers=workers,
                executor=executor,
                progress=progress,
                **overrides,
            )
            dimensions = self._dimensions if self._meshes else self._wanted_dimensions
            mesh, _ = unity.mesh_of_bakes(
                file, bakes, unity.is_flat([each.posed for each in bakes], dimensions, file.path)
            )
            unity.apply_scene_state(file, mesh, bakes)
        return mesh

    def sight(self, layers: int | str | Iterable[int | str] | None = None) -> Sight:
        """Returns a `Sight` through the scene's geometry, and the obstacles that carve the default type's mesh.

        Args:
            layers: Names or numbers of layers, whose colliders block, as do the meshes of objects that have no
                collider. By default, what blocks is the geometry that the default agent type's bake takes.

        Raises:
            EmptyMeshError: There is no such geometry.
        """
        with self._file.reporting():
            mesh = self._meshes.get(self._file.agent_type(None))
            return sight_of(self._file, mesh, self._dimensions, layers)

    def check(self, start: Any = None, goals: Any = (), *, agent_type: int | str | None = None) -> SceneCheck:
        """Checks whether each saved bake still fits the scene, and whether objects are on the mesh and in reach.

        Paths are searched for on the scene's mesh as it now stands, or on a new bake if there is no saved one.

        Args:
            start: Where to walk from: a name, a `SceneObject` or a point. With None, the goals need only be on
                the mesh.
            goals: A pattern as for `find`, a `SceneObject`, or a list of those and of points.
            agent_type: Check only this type. By default all bakes are checked. Paths then use the type and the area
                mask of the start's own NavMeshAgent, or else the default type.

        Raises:
            InvalidInputError: A name or a pattern matches nothing.
        """
        file, walking_type, mask = self._file, self._file.agent_type(agent_type), ALL_AREAS
        with file.reporting():
            if isinstance(start, str):
                start = SceneObject(file.finder, file.finder.one(start), self._dimensions)
            first = None if start is None else self._targets_of(start, "start")[0]
            if isinstance(start, SceneObject) and agent_type is None:
                for agent in (each for each in file.agents if each.node is start._node):
                    walking_type, mask = agent.agent_type, agent.settings["area_mask"]
            targets = [target for goal in _listed(goals) for target in self._targets_of(goal, "goals")]
            types = _types_in_use(file) if agent_type is None else [walking_type]
            sources = {each: collect_sources(file.surfaces.get(each, [])) for each in types}
            findings = list(check_bakes(file, sources, self._dimensions))
        mesh = self._meshes.get(walking_type)
        if first or targets:
            mesh = mesh or self.bake(walking_type)
            findings += check_targets(file, mesh, sources.get(walking_type, []), first, targets, mask)
        return SceneCheck(tuple(findings), mesh)

    def _targets_of(self, target: Any, name: str) -> list[Target]:
        """Returns the targets that a pattern, an object or a point stands for. `name` is the argument's."""
        if isinstance(target, str | SceneObject):
            return [
                Target(each.path, np.array(each.pose.position[: self._dimensions]))
                for each in self._nodes_of(target, name)
            ]
        point = checks.point(target, name, self._dimensions)
        return [Target(in_words(point), point)]

    def _bakes_of(self, agent_type: int, bake_missing: bool) -> list[unity.SurfaceBake]:
        """Returns Unity's bakes for an agent type or, if it has none and `bake_missing` is set, new ones."""
        file = self._file
        bakes = unity.saved_bakes(file, agent_type)
        if bake_missing and not bakes:
            try:
                return unity.new_bakes(file, agent_type)
            except EmptyMeshError as error:
                file.project.note(f"the agent type {quoted(file.type_name(agent_type))} has no mesh: {error}")
                return []
        unity.note_unbaked(file, agent_type)
        return bakes

    def _nodes_of(self, target: Any, name: str) -> list[Node]:
        """Returns the nodes that a pattern or an object stands for. `name` is the argument's."""
        if not isinstance(target, SceneObject):
            return self._file.finder.some(checks.text(target, name))
        if target._finder is not self._file.finder:
            raise InvalidInputError(f"{name} is an object of another scene: {target!r}")
        return [target._node]

    def _add_agents_and_obstacles(self, is_wanted: Callable[[Node], bool]) -> None:
        """Adds those of the wanted objects to the crowd. Agents go first, as one may start in a hole."""
        agents = [each for each in self._file.agents if is_wanted(each.node)]
        agents.sort(key=lambda each: not each.settings["enabled"])
        self._agents += tuple(filter(None, map(self._add_agent, agents)))
        obstacles = [each for each in self._file.obstacles if is_wanted(each.node)]
        self._obstacles += tuple(self._add_obstacles(sorted(obstacles, key=lambda each: not each.is_enabled)))

    def _note_no_mesh(self, kind: str, name: str, agent_type: int) -> None:
        cause = f"its agent type, {quoted(self._file.type_name(agent_type))}, has no mesh"
        self._file.project.note(f"the {kind} {quoted(name)} is left out: {cause}")

    def _new_crowd(self) -> Crowd | None:
        if not self._meshes:
            return None
        first, *others = self._meshes.values()
        crowd = Crowd(first)
        for mesh in others:
            crowd.add_mesh(mesh)
        return crowd

    def _mesh_for(self, agent_type: int) -> NavMesh:
        if agent_type not in self._meshes:
            raise InvalidInputError(
                f"the agent type {quoted(self._file.type_name(agent_type))} has no mesh here"
            )
        return self._meshes[agent_type]

    def _settings_of(self, agent: SceneAgent) -> dict[str, Any]:
        """Returns the keywords of `Crowd.add_agent` for an agent of a file."""
        flat = {"base_offset": 0, "heading": 0} if self._dimensions == 2 else {}
        return {"mesh": self._mesh_for(agent.agent_type), "name": agent.node.name, **agent.settings, **flat}

    def _add_agent(self, agent: SceneAgent) -> Agent | None:
        """Adds an agent where it stands, or else on the nearest ground. Returns None if it has none."""
        if agent.agent_type not in self._meshes:
            self._note_no_mesh("agent", agent.node.name, agent.agent_type)
            return None
        mesh, settings = self._meshes[agent.agent_type], self._settings_of(agent)
        position = np.array(agent.node.pose.position[: self._dimensions])
        try:
            return self.crowd.add_agent(position, **settings)
        except InvalidInputError:
            hit = mesh.sample_position(position, filter=QueryFilter(settings["area_mask"]))
        if hit is None:
            self._file.project.note(
                f"the agent {quoted(agent.node.name)} is left out: its mask allows no ground"
            )
            return None
        self._file.project.note(
            f"the agent {quoted(agent.node.name)} was moved {hit.distance:.3g} to the nearest ground"
        )
        return self.crowd.add_agent(hit.position, **settings)

    def _add_obstacles(self, obstacles: list[SceneObstacle]) -> Iterator[CrowdObstacle]:
        """Adds obstacles to the crowd and yields them. Each is recorded as the scene's, so no asset gets it."""
        if self._crowd is None:
            for each in obstacles:
                self._file.project.note(
                    f"the obstacle {quoted(each.node.name)} is left out: there is no mesh"
                )
            return
        meshes = list(self._meshes.values())
        for each, shape in zip(
            obstacles, unity.carving_shapes([each.solid for each in obstacles], meshes), strict=True
        ):
            # One that is disabled must not carve, even until the first step.
            options = {**each.options, "carving": each.options["carving"] and each.is_enabled}
            obstacle = self._crowd.add_obstacle(shape, name=each.node.name, **options)
            obstacle.active, obstacle.carving = each.is_enabled, each.options["carving"]
            for mesh in meshes:
                unity.scene_parts(mesh).append(obstacle)
            yield obstacle

    def __repr__(self) -> str:
        return f"<Scene {self.path.name!r}: {len(self._meshes)} meshes, {len(self._agents)} agents>"


class _Meshes(dict[int, NavMesh]):
    """The meshes by agent type. A key may also be a type's name, and a KeyError says which types have one."""

    def __init__(self, file: SceneFile) -> None:
        self._file = file

    def __missing__(self, key: Any) -> NavMesh:
        if self._file.agent_types.get(key) in self:
            return self[self._file.agent_types[key]]
        have = (
            ", ".join(f"{self._file.type_name(each)} ({each})" for each in self) or "none; see scene.bake()"
        )
        raise KeyError(f"the agent type {key} has no baked mesh. Those that have one: {have}")


def _types_in_use(file: SceneFile) -> list[int]:
    """Returns the agent types that have surfaces, with Unity's default type, 0, first."""
    return sorted(file.surfaces, key=lambda agent_type: agent_type != 0)


def _listed(goals: Any) -> list[Any]:
    """Returns one goal or several as a list. A point is one goal."""
    if isinstance(goals, str) or not np.iterable(goals):
        return [goals]
    listed = list(goals)
    return [listed] if any(isinstance(each, Real) for each in listed) else listed


def _open(paths: list[Any], is_strict: bool = False) -> SceneFile:
    """Opens one or more files that must be Unity scenes or prefabs."""
    if not paths:
        raise InvalidInputError("path is an empty list: give at least one scene")
    for path in map(as_path, paths):
        if path.suffix.lower() not in UNITY_SCENE_SUFFIXES:
            raise fault(
                path, "this is not a Unity scene (.unity) or prefab (.prefab): open it with navmesh.load"
            )
    return SceneFile(list(map(as_path, paths)), is_strict)
