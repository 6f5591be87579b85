"""A scene or a prefab, with all that navigation needs from its project."""

import difflib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from navmesh.errors import InvalidInputError, NavMeshWarning
from navmesh.formats.reading import quoted
from navmesh.formats.unity.components import SceneLink, SceneObstacle, read_links, read_obstacles
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.project import Project
from navmesh.formats.unity.surfaces import SceneSurface, read_surfaces
from navmesh.support import checks

_MOST_NAMED = 40  # problems in one warning


class SceneFile:
    def __init__(self, path: Path) -> None:
        self.path, self.project = path, Project(path)
        self.hierarchy = Hierarchy(self.project.open_scene(path), self.project)
        self.problems: dict[str, None] = {}  # all that have been told

    @cached_property
    def surfaces(self) -> dict[int, list[SceneSurface]]:
        """By agent type."""
        by_type: dict[int, list[SceneSurface]] = {}
        for surface in read_surfaces(self.hierarchy):
            by_type.setdefault(surface.agent_type, []).append(surface)
        return by_type

    @cached_property
    def links(self) -> list[SceneLink]:
        return list(read_links(self.hierarchy))

    @cached_property
    def obstacles(self) -> list[SceneObstacle]:
        return list(read_obstacles(self.hierarchy))

    @cached_property
    def agent_types(self) -> dict[str, int]:
        """The project's, and any other that a surface has, which goes by its number."""
        named = self.project.settings.agent_types
        return named | {str(each): each for each in self.surfaces if each not in named.values()}

    def agent_type(self, value: Any) -> int:
        """The id of a type that is given by id or by name. None means the default type, or else the first in use."""
        if value is None:
            baked = [
                each for each, surfaces in self.surfaces.items() if any(one.reference for one in surfaces)
            ]
            return min(baked or self.surfaces or [0], key=bool)
        if not isinstance(value, str):
            value = str(checks.integer(value, "agent_type"))
        lowered = {name.lower(): each for name, each in self.agent_types.items()}
        known = {**{str(each): each for each in self.agent_types.values()}, **lowered, **self.agent_types}
        for name in (value, value.strip().lower()):
            if name in known:
                return known[name]
        listed = ", ".join(f"{quoted(name)} ({each})" for name, each in self.agent_types.items())
        raise InvalidInputError(f"{self.path} has no agent type {quoted(value)}: its types are {listed}")

    def type_name(self, agent_type: int) -> str:
        return next((name for name, each in self.agent_types.items() if each == agent_type), str(agent_type))

    def nodes_named(self, name: str) -> list[Node]:
        """The objects with a name, or whose path ends in it. A leading slash stands for the scene's root."""
        last = name.rpartition("/")[2]
        found = [node for each in {name, last} for node in self._by_name.get(each, ())]
        found = [
            node for node in found if node.name == name or f"/{node.path}".endswith("/" + name.lstrip("/"))
        ]
        return [node for node in found if not name.startswith("/") or f"/{node.path}" == name]

    def node_named(self, name: str) -> Node:
        """Among several, an active one wins, and then one whose whole path is the name."""
        found = self.nodes_named(name)
        found = [node for node in found if node.is_active] or found
        found = [node for node in found if node.path == name] or found
        if not found:
            close = difflib.get_close_matches(name, self._by_name, 1)
            advice = f": did you mean {quoted(close[0])}?" if close else ""
            raise InvalidInputError(f"{self.path} has no object named {quoted(name)}{advice}")
        if len(found) > 1:
            paths = ", ".join(quoted(node.path) for node in found[:5])
            raise InvalidInputError(
                f"{len(found)} objects are named {quoted(name)} ({paths}): give a path, or use positions_of"
            )
        return found[0]

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Name, in one warning at the end, all that the block found missing or skipped."""
        yield
        problems = list(self.project.problems)
        self.problems |= self.project.problems
        self.project.problems.clear()
        if problems:
            lines = "".join(f"\n- {problem}" for problem in problems[:_MOST_NAMED])
            more = f"\n- and {len(problems) - _MOST_NAMED:,} more: see scene.problems" * (
                len(problems) > _MOST_NAMED
            )
            warnings.warn(
                f"{self.path}: not all of it could be used:{lines}{more}", NavMeshWarning, stacklevel=4
            )

    @cached_property
    def _by_name(self) -> dict[str, list[Node]]:
        by_name: dict[str, list[Node]] = {}
        for node in self.hierarchy.nodes():
            by_name.setdefault(node.name, []).append(node)
        return by_name
