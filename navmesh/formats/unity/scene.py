"""Opens scenes or a prefab, with all that navigation needs from their project."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from navmesh.errors import FileFormatError, InvalidInputError, NavMeshWarning
from navmesh.formats.reading import quoted
from navmesh.formats.unity.components import (
    SceneAgent,
    SceneLink,
    SceneObstacle,
    read_agents,
    read_links,
    read_obstacles,
)
from navmesh.formats.unity.finding import Finder
from navmesh.formats.unity.guids import project_root
from navmesh.formats.unity.hierarchy import Hierarchy
from navmesh.formats.unity.project import Project
from navmesh.formats.unity.surfaces import SceneSurface, read_surfaces
from navmesh.support import checks

_MAX_NAMED = 40  # problems in one warning


class SceneFile:
    """One or more open scenes as plain data, from which `navmesh.scene.Scene` and `load` make meshes.

    Its parts are read when they are first asked for. What turns out to be missing is told by `reporting`.
    """

    def __init__(self, paths: Sequence[Path], is_strict: bool = False) -> None:
        self.path, self.project, self._is_strict = paths[0], Project(paths[0]), is_strict
        for path in paths:
            if project_root(path) != self.project.root:
                raise InvalidInputError(
                    f"{path} is not in the project of {self.path}, so they cannot load as one"
                )
        distinct = {path.resolve(): path for path in paths}.values()
        self.hierarchy = Hierarchy([self.project.open_scene(path) for path in distinct], self.project)
        self.finder = Finder(self.hierarchy)
        self.problems: dict[str, None] = {}  # all that have been told

    @cached_property
    def surfaces(self) -> dict[int, list[SceneSurface]]:
        """The surfaces of each agent type."""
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
    def agents(self) -> list[SceneAgent]:
        return list(read_agents(self.hierarchy))

    @cached_property
    def agent_types(self) -> dict[str, int]:
        """The id of each agent type by its name. One that the project does not name goes by its id."""
        named = self.project.settings.agent_types
        return named | {str(each): each for each in self.surfaces if each not in named.values()}

    def agent_type(self, value: Any) -> int:
        """Returns the id of a type given by id or name. None means type 0, or else the first in use."""
        if value is None:
            baked = [
                each for each, surfaces in self.surfaces.items() if any(one.reference for one in surfaces)
            ]
            in_use = baked or list(self.surfaces) or [0]
            return 0 if 0 in in_use else in_use[0]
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
        """Returns the name of an agent type."""
        return next((name for name, each in self.agent_types.items() if each == agent_type), str(agent_type))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Tells all that the block found missing or skipped, in one warning or, if strict, one error."""
        yield
        if problems := self.take_problems():
            lines = "".join(f"\n- {problem}" for problem in problems[:_MAX_NAMED])
            if len(problems) > _MAX_NAMED:
                lines += f"\n- and {len(problems) - _MAX_NAMED:,} more: see scene.problems"
            message = f"{self.path}: not all of it could be used:{lines}"
            if self._is_strict:
                self.project.problems |= dict.fromkeys(problems)  # so that a second try fails too
                raise FileFormatError(message)
            warnings.warn(message, NavMeshWarning, stacklevel=4)

    def take_problems(self) -> list[str]:
        """Returns the problems that have not been told yet, and counts them as told."""
        problems = [each for each in self.project.problems if self._is_strict or each not in self.problems]
        self.problems |= self.project.problems
        self.project.problems.clear()
        return problems
