"""What the readers of 2D files hand over, and how names and properties say what a shape is."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.errors import InvalidInputError, NavMeshWarning
from navmesh.formats.names import NameRules
from navmesh.formats.reading import quoted
from navmesh.geometry.areas import AREA_COUNT, DEFAULT_AREA_NAMES, NOT_WALKABLE
from navmesh.support.arrays import Bools

FLOOR, OBSTACLE, EXCLUDED = "floor", "obstacle", "excluded"
_WORDS = {
    **dict.fromkeys(("walkable", "floor", "ground", "navmesh"), FLOOR),
    **dict.fromkeys(("obstacle", "wall", "collision", "collider", "collide", "solid", "blocked"), OBSTACLE),
    **dict.fromkeys(("unwalkable", "impassable"), OBSTACLE),
}
_TRUTHS = {
    "true": True,
    "yes": True,
    "1": True,
    "1.0": True,
    "false": False,
    "no": False,
    "0": False,
    "0.0": False,
}
_AREAS = {str(area): area for area in range(AREA_COUNT)} | {f"{area}.0": area for area in range(AREA_COUNT)}
_AREAS |= {name.lower(): area for area, name in DEFAULT_AREA_NAMES.items()}


@dataclass
class Plan:
    """The arguments of `from_polygons`, and what else a file says about the mesh."""

    walkable: list[Any] = field(default_factory=list)
    obstacles: list[Any] = field(default_factory=list)
    areas: list[tuple[Any, int]] = field(default_factory=list)
    area_names: dict[int, str] = field(default_factory=dict)
    # Where in which file each link stands, for messages, and the arguments of `add_link`.
    links: list[tuple[str, dict[str, Any]]] = field(default_factory=list)

    def add(self, shape: Any, mark: "Mark") -> None:
        """Put a shape where its mark says."""
        if mark.role == OBSTACLE:
            self.obstacles.append(shape)
        elif mark.role != EXCLUDED:
            if mark.role == FLOOR:
                self.walkable.append(shape)
            if mark.area:
                self.areas.append((shape, mark.area))

    def floor_under_lone_areas(self) -> None:
        """An area only paints the floor. One that lies on no floor can only be meant as floor itself."""
        tree = shapely.STRtree(shapely.make_valid(self.walkable, method="structure"))
        for shape, _ in self.areas:
            valid = shapely.make_valid(shape, method="structure")
            if shapely.touches(valid, tree.geometries[tree.query(valid, "intersects")]).all():
                self.walkable.append(shape)


class Grid(NamedTuple):
    """The arguments of `from_grid`."""

    passable: Bools
    cell_size: float = 1.0
    origin: Any = (0.0, 0.0)


class Mark(NamedTuple):
    """What something in a file is. None means that the file does not say."""

    role: str | None = None
    area: int | None = None

    def within(self, outer: "Mark") -> "Mark":
        """This mark, completed by that of the layer or group around it."""
        if outer.role == EXCLUDED:
            return outer
        return Mark(self.role or outer.role, outer.area if self.area is None else self.area)


class Marker:
    """Reads marks from names and properties. The caller's options win, then properties, then names."""

    def __init__(
        self,
        walkable: Any = (),
        obstacles: Any = (),
        area_by_name: Mapping[str, int] | None = None,
        exclude: Any = (),
    ) -> None:
        self._rules = NameRules(area_by_name, exclude)
        self._floors = self._rules.patterns(walkable, "walkable")
        self._obstacles = self._rules.patterns(obstacles, "obstacles")
        self.floors_are_chosen = bool(self._floors)

    def mark(self, names: list[str], properties: Mapping[str, Any], what: str) -> Mark:
        """The mark of one thing, called `what` in messages. Property keys must be in lower case."""
        values = {
            key: str(value) for key, value in properties.items() if isinstance(value, str | int | float)
        }
        texts = [value for value in properties.values() if isinstance(value, str)]
        labels = [*filter(None, names + texts), *(f"{key}={value}" for key, value in values.items())]
        chosen = [
            role
            for role, patterns in ((OBSTACLE, self._obstacles), (FLOOR, self._floors))
            if self._rules.matching(patterns, labels)
        ]
        if self._rules.excludes(labels):
            return Mark(EXCLUDED)
        area = self._rules.area(labels)
        if area is None and (written := values.get("area", "").strip()):
            area = _AREAS.get(written.lower())
            if area is None:
                raise InvalidInputError(
                    f"{what} has the area {quoted(written)}, but areas are numbers from 0 to {AREA_COUNT - 1}: "
                    "rename the property if it means something else, or map its values with area_by_name"
                )
        if area == NOT_WALKABLE:
            return Mark(OBSTACLE)
        role = chosen[0] if chosen else _stated_role(values, what) or _named_role(names)
        if role == FLOOR and self.floors_are_chosen and not chosen:
            role = None
        return Mark(role, area)

    def warn_unused(self, path: Path) -> None:
        """Warn about the caller's patterns that matched nothing."""
        self._rules.warn_unused(path)


def truth(value: Any, name: str) -> bool:
    """A yes or a no, however a file spells it."""
    if (spelled := str(value).strip().lower()) not in _TRUTHS:
        raise InvalidInputError(f"{name} must be true or false, not {quoted(value)}")
    return _TRUTHS[spelled]


def warn(path: Path, message: str) -> None:
    """Say that a file was read, though perhaps not as its author meant."""
    warnings.warn(f"{path}: {message}", NavMeshWarning, stacklevel=3)


def cell_boxes(cells: Bools) -> Any:
    """A box for each run of marked cells along a row, in cell units."""
    steps = np.diff(np.pad(cells, ((0, 0), (1, 1))).view(np.int8), axis=1)
    (rows, starts), (_, ends) = np.nonzero(steps == 1), np.nonzero(steps == -1)
    return shapely.box(starts, rows, ends, rows + 1)


def _stated_role(values: Mapping[str, str], what: str) -> str | None:
    roles = set()
    for key, value in values.items():
        if key in ("walkable", "obstacle") and value.strip():
            roles.add(FLOOR if truth(value, f"{key!r} of {what}") == (key == "walkable") else OBSTACLE)
        elif _WORDS.get(key.removesuffix("s")) == OBSTACLE and _TRUTHS.get(value.lower()):
            roles.add(OBSTACLE)
    return OBSTACLE if OBSTACLE in roles else next(iter(roles), None)


def _named_role(names: list[str]) -> str | None:
    """The role in names like "Walls", "floor_2", "CollisionLayer" or "not walkable"."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", " ".join(names))).lower()
    words = re.sub(r"\b(no|not|non) ?walkable", "unwalkable", words)
    words = re.sub(r"\b(no|not|non) \w+", "", words)
    roles = {_WORDS.get(word.removesuffix("s")) for word in words.split()}
    return OBSTACLE if OBSTACLE in roles else FLOOR if FLOOR in roles else None
