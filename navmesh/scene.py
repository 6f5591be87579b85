"""`load_scene`: a Unity scene's meshes, links, obstacles and agents, ready to run."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from navmesh.api import unity
from navmesh.api.navmesh import NavMesh
from navmesh.baking.source import Source
from navmesh.crowd import Agent, Crowd, CrowdObstacle
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES
from navmesh.formats.reading import as_path, fault, quoted
from navmesh.formats.unity.components import SceneAgent, read_agents
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import collect_sources
from navmesh.query.filters import QueryFilter
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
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
    path: str | os.PathLike[str], *, bake_missing: bool = False, dimensions: int | None = None
) -> "Scene":
    """Open a Unity scene or prefab that was saved as text, where it lies in its project.

    One `NavMeshWarning` names all that is missing or skipped. Only files in the project's folder are read.

    Args:
        path: A .unity or .prefab file.
        bake_missing: Bake the agent types that Unity has not baked, as games do that bake at run time.
        dimensions: 2 or 3. By default a 2D game's scene gives 2D meshes, which take (x, y), and any other 3D ones.

    Raises:
        FileAccessError: The file cannot be opened.
        FileFormatError: It is binary, damaged or a Git LFS pointer, or its prefabs contain themselves.
    """
    file = _open(path)
    with file.reporting():
        return Scene(file, checks.flag(bake_missing, "bake_missing"), dimensions)


class Scene:
    """A Unity scene. `load_scene` makes one. An agent type can be given by its id or by its name."""

    def __init__(self, file: SceneFile, bake_missing: bool, dimensions: int | None) -> None:
        self._file = file
        grounds = {each: self._grounds_of(each, bake_missing) for each in sorted(file.surfaces, key=bool)}
        posed = [ground.posed for found in grounds.values() for ground in found]
        self._wanted_dimensions = dimensions
        self._dimensions = 2 if unity.is_flat(posed, dimensions, file.path) else 3
        self._meshes, self._surfaces = _Meshes(file), dict[int, list[tuple[str, Surface]]]()
        for agent_type, found in grounds.items():
            if found:
                built = unity.assemble(file, found, self._dimensions == 2)
                self._meshes[agent_type], self._surfaces[agent_type] = built
        self._note_unused_links()
        self._crowd = self._new_crowd()
        self._agents = tuple(filter(None, map(self._place, read_agents(file.hierarchy))))
        # Agents come first, since one may well start inside a hole.
        self._obstacles = self._add_obstacles()

    @property
    def path(self) -> Path:
        """The file that it was read from."""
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
        """The agents that the scene starts with, each named after its object."""
        return self._agents

    @property
    def obstacles(self) -> tuple[CrowdObstacle, ...]:
        """The obstacles that the scene starts with, carving or not, each named after its object."""
        return self._obstacles

    @property
    def links(self) -> tuple[Link, ...]:
        """The links of all the meshes, apart from generated ones. The scene's are named after their objects."""
        return tuple(link for mesh in self._meshes.values() for link in mesh.links if link.kind == "manual")

    @property
    def surfaces(self) -> dict[int, list[tuple[str, Surface]]]:
        """By agent type, the surfaces that the scene starts with, each after its object's name."""
        return {agent_type: list(named) for agent_type, named in self._surfaces.items()}

    @property
    def counts(self) -> dict[str, int]:
        """How many live navigation components of each kind the file has, whether or not they could be used."""
        return {name: len(list(self._file.hierarchy.live(kind))) for name, kind in _COUNTED.items()}

    @property
    def problems(self) -> tuple[str, ...]:
        """All that has been found missing or skipped so far."""
        return tuple(self._file.problems)

    def position_of(self, name: str) -> Floats:
        """Where the file puts an object, such as a spawn point. `name` may be a path, like "Arena/Spawn"."""
        with self._file.reporting():
            node = self._file.node_named(checks.text(name, "name"))
        return np.array(node.pose.position[: self._dimensions])

    def positions_of(self, name: str) -> Floats:
        """A row for each object with that name or path, active or not."""
        with self._file.reporting():
            nodes = self._file.nodes_named(checks.text(name, "name"))
        return np.array([node.pose.position for node in nodes]).reshape(-1, 3)[:, : self._dimensions]

    def surface_of(self, name: str, agent_type: int | str | None = None) -> Surface:
        """The surface that the object `name` has for an agent type, to move it or switch it off."""
        surfaces = self._surfaces.get(self._file.agent_type(agent_type), [])
        found = [surface for each, surface in surfaces if each == name]
        if len(found) != 1:
            names = ", ".join(quoted(each) for each, _ in surfaces) or "none"
            raise InvalidInputError(
                f"{len(found) or 'no'} surfaces are named {quoted(name)}: there are {names}"
            )
        return found[0]

    def spawn(self, prefab: str | os.PathLike[str], position: PointLike, **settings: Any) -> Agent:
        """Add a prefab's agent to the crowd, as `Instantiate` does. The `settings` replace the prefab's."""
        file = _open(prefab)
        agents = list(read_agents(file.hierarchy))
        if len(agents) != 1:
            raise InvalidInputError(f"{file.path} must have one live NavMeshAgent, not {len(agents)}")
        settings = {**self._settings_of(agents[0]), **settings}
        return self.crowd.add_agent(position, **settings)

    def sources(self, agent_type: int | str | None = None) -> list[Source]:
        """The geometry that Unity's bake takes, in world coordinates. Each is named by its object's path."""
        with self._file.reporting():
            return list(collect_sources(self._file.surfaces.get(self._file.agent_type(agent_type), [])))

    def bake(self, agent_type: int | str | None = None, **options: Any) -> NavMesh:
        """A new mesh from the scene's geometry, with the scene's links and carving obstacles.

        Args:
            agent_type: By default it is type 0 or, in a scene with no surface for that, the first that has one.
            **options: Fields of `BakeSettings`, which replace Unity's; and `workers`, `executor` and `progress`.

        Raises:
            EmptyMeshError: The scene has nothing to collect, or none of it is walkable.
        """
        file = self._file
        with file.reporting():
            grounds = unity.baked_grounds(file, file.agent_type(agent_type), **options)
            dimensions = self._dimensions if self._meshes else self._wanted_dimensions
            mesh, _ = unity.assemble(
                file, grounds, unity.is_flat([each.posed for each in grounds], dimensions, file.path)
            )
            unity.carve_obstacles(file, mesh)
        return mesh

    def _grounds_of(self, agent_type: int, bake_missing: bool) -> list[unity.Ground]:
        file = self._file
        grounds = unity.unitys_grounds(file, agent_type)
        if bake_missing and not grounds:
            try:
                return unity.baked_grounds(file, agent_type)
            except EmptyMeshError as error:
                file.project.note(f"the agent type {quoted(file.type_name(agent_type))} has no mesh: {error}")
                return []
        for surface in file.surfaces[agent_type]:
            if surface.reference is None:
                advice = "scene.bake() bakes it" + ", as does bake_missing=True" * (not grounds)
                file.project.note(f"{quoted(surface.name)} has no baked data: {advice}")
        return grounds

    def _note_unused_links(self) -> None:
        for link in self._file.links:
            if link.agent_type not in self._meshes:
                self._note_no_mesh("link", link.name, link.agent_type)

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
        flat = {"base_offset": 0, "heading": 0} if self._dimensions == 2 else {}
        return {"mesh": self._mesh_for(agent.agent_type), "name": agent.name, **agent.settings, **flat}

    def _place(self, agent: SceneAgent) -> Agent | None:
        if agent.agent_type not in self._meshes:
            self._note_no_mesh("agent", agent.name, agent.agent_type)
            return None
        mesh, settings = self._meshes[agent.agent_type], self._settings_of(agent)
        position = np.array(agent.pose.position[: self._dimensions])
        try:
            return self.crowd.add_agent(position, **settings)
        except InvalidInputError:
            hit = mesh.sample_position(position, filter=QueryFilter(settings["area_mask"]))
        if hit is None:
            self._file.project.note(f"the agent {quoted(agent.name)} is left out: its mask allows no ground")
            return None
        self._file.project.note(
            f"the agent {quoted(agent.name)} was moved {hit.distance:.3g} to the nearest ground"
        )
        return self.crowd.add_agent(hit.position, **settings)

    def _add_obstacles(self) -> tuple[CrowdObstacle, ...]:
        if self._crowd is None:
            for obstacle in self._file.obstacles:
                self._file.project.note(f"the obstacle {quoted(obstacle.name)} is left out: there is no mesh")
            return ()
        return tuple(
            self._crowd.add_obstacle(
                unity.shape_of(each.solid, self._crowd.mesh), name=each.name, **each.options
            )
            for each in self._file.obstacles
        )

    def __repr__(self) -> str:
        return f"<Scene {self.path.name!r}: {len(self._meshes)} meshes, {len(self._agents)} agents>"


class _Meshes(dict[int, NavMesh]):
    """It also takes a type's name, and says why a type has no mesh."""

    def __init__(self, file: SceneFile) -> None:
        self._file = file

    def __missing__(self, key: Any) -> NavMesh:
        if self._file.agent_types.get(key) in self:
            return self[self._file.agent_types[key]]
        have = (
            ", ".join(f"{self._file.type_name(each)} ({each})" for each in self) or "none; see scene.bake()"
        )
        raise KeyError(f"the agent type {key} has no baked mesh. Those that have one: {have}")


def _open(path: Any) -> SceneFile:
    path = as_path(path)
    if path.suffix.lower() not in UNITY_SCENE_SUFFIXES:
        raise fault(path, "this is not a Unity scene (.unity) or prefab (.prefab): open it with navmesh.load")
    return SceneFile(path)
