"""Finds a scene's objects by their names, tags, layers, components and prefabs."""

import difflib
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from navmesh.errors import InvalidInputError
from navmesh.formats.reading import quoted
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.scripts import Scripts
from navmesh.support import checks


class Finder:
    """Searches one scene.

    A pattern is a name, or the end of a path. A leading slash stands for the root, and * and ? are wildcards.
    """

    def __init__(self, scene: Hierarchy) -> None:
        self.scene, self.scripts = scene, Scripts(scene.project)

    def find(
        self, pattern: str, component: str | None, tag: str | None, layer: Any, prefab: str | None
    ) -> list[Node]:
        """Returns the objects that match all that is not None, in the order of Unity's Hierarchy window."""
        found = self._named(pattern)
        if tag is not None:
            found = [node for node in found if node.tag == tag]
        if layer is not None:
            number = self.layer_number(layer)
            found = [node for node in found if node.layer == number]
        if component is not None:
            found = [node for node in found if component in self.component_names(node)]
        if prefab is not None:
            found = [
                node
                for node in found
                if any(self._is_prefab(each, prefab) for each in node.transform.prefabs)
            ]
        return sorted(found, key=self.scene.order_of)

    def some(self, pattern: str) -> list[Node]:
        """Returns the objects that match a pattern. If there is none it raises, and suggests near names."""
        if found := self._named(pattern):
            return sorted(found, key=self.scene.order_of)
        name = pattern.rpartition("/")[2]
        paths = [node.path for node in self._by_name.get(name, ())]
        advice = suggestion(pattern, paths, 0) if paths else suggestion(name.strip("*"), self._by_name)
        raise InvalidInputError(f"{self.scene.path} has no object named {quoted(pattern)}{advice}")

    def one(self, pattern: str) -> Node:
        """Returns the one object that a pattern names, or raises InvalidInputError.

        Among several, an active one wins, and then one whose whole path is the pattern.
        """
        found = self.some(pattern)
        found = [node for node in found if node.is_active] or found
        found = [node for node in found if node.path == pattern] or found
        if len(found) > 1:
            paths = ", ".join(quoted(node.path) for node in found[:5])
            raise InvalidInputError(
                f"{len(found)} objects are named {quoted(pattern)} ({paths}): give a path, or use positions_of"
            )
        return found[0]

    def component_names(self, node: Node) -> list[str]:
        """Returns the class names of an object's components and scripts."""
        return [self.scripts.name_of(each) for each in self.scene.components_of(node)]

    def _named(self, pattern: str) -> list[Node]:
        """Returns the objects whose name, or the end of whose path, matches. A name may itself hold a slash."""
        whole_name, last_step = _expression(pattern), _expression(pattern.rpartition("/")[2])
        path = _expression("/" + pattern.lstrip("/"), "[^/]")
        matches_path = path.match if pattern.startswith("/") else path.search
        found = []
        for name, nodes in self._by_name.items():
            if whole_name.match(name):
                found += nodes
            elif "/" in pattern and last_step.match(name.rpartition("/")[2]):
                found += [node for node in nodes if matches_path(f"/{node.path}")]
        return found

    def layer_number(self, layer: Any) -> int:
        """Returns the number of a layer that is given by its name or its number."""
        if not isinstance(layer, str):
            return checks.integer(layer, "layer", minimum=0, maximum=31)
        layers = self.scene.project.layers
        if layer not in layers:
            raise InvalidInputError(
                f"there is no layer {quoted(layer)}: the layers are {', '.join(map(quoted, layers))}"
            )
        return layers[layer]

    def _is_prefab(self, path: Path, pattern: str) -> bool:
        """Returns whether a pattern matches the end of a prefab's path, with or without the extension."""
        expression = _expression("/" + pattern.replace("\\", "/").lstrip("/"), "[^/]")
        return any(expression.search(each.as_posix()) for each in (path, path.with_suffix("")))

    @cached_property
    def _by_name(self) -> dict[str, list[Node]]:
        by_name: dict[str, list[Node]] = {}
        for node in self.scene.nodes():
            by_name.setdefault(node.name, []).append(node)
        return by_name


def suggestion(name: str, known: Iterable[str], least_likeness: float = 0.6) -> str:
    """Returns an ending for a message that offers the nearest of the known names, or "" if none is near."""
    lowered = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), lowered, 3, least_likeness)
    close = close or [each for each in lowered if name and name.lower() in each][:3]
    return f": did you mean {' or '.join(quoted(lowered[each]) for each in close)}?" if close else ""


@lru_cache(64)
def _expression(pattern: str, letter: str = ".") -> re.Pattern[str]:
    """Compiles a pattern in which * and ? stand for `letter`. Brackets, common in names, stand for themselves."""
    first, *rest = (re.escape(piece).replace(r"\?", letter) for piece in pattern.split("*"))
    # Each star but the last is an atomic group, since backtracking through many stars takes exponential time.
    middle = "".join(f"(?>{letter}*?{piece})" for piece in rest[:-1])
    return re.compile(first + middle + "".join(f"{letter}*{piece}" for piece in rest[-1:]) + r"\Z", re.DOTALL)
