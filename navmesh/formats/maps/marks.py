"""Decides what each shape in a GeoJSON or Tiled file is, from its names and properties and the caller's options.

The answer is a `Mark`: a role, which is floor, obstacle or excluded, and an area. docs/2d-files.md gives the rules.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import shapely

from navmesh.errors import InvalidInputError
from navmesh.formats.maps.area_property import AREAS_BY_TEXT, AreaValue, holds_area_numbers
from navmesh.formats.names import NameRules
from navmesh.formats.reading import quoted, warn
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.support import checks

FLOOR, OBSTACLE, EXCLUDED = "floor", "obstacle", "excluded"
_ROLE_BY_WORD = {
    **dict.fromkeys(("walkable", "floor", "ground", "navmesh"), FLOOR),
    **dict.fromkeys(("obstacle", "wall", "collision", "collider", "collide", "solid", "blocked"), OBSTACLE),
    **dict.fromkeys(("unwalkable", "impassable"), OBSTACLE),
}
_TRUTHS = dict.fromkeys(("true", "yes", "y", "on", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "off", "0", "0.0"), False)
# Too loose to give a role, but worth a warning.
_HINTS_AT_COLLISION = re.compile(
    r"\b([ck]oll?i[sd]|obst|block|barrier|fence|hitbox|physic|walls?\b|solids?\b)"
)


class Description(NamedTuple):
    """What a file says about a feature, a layer, a tile or an object."""

    names: list[str]  # an empty one matches the pattern "*"
    properties: Mapping[str, Any]  # by `lower_keys`
    what: str  # names it in messages, like "feature 3"


class Mark(NamedTuple):
    """The role and the area of something in a file. None means that nothing says."""

    role: str | None = None
    area: int | None = None

    def within(self, outer: "Mark") -> "Mark":
        """Returns this mark, completed by that of the layer or group around it."""
        if outer.role == EXCLUDED:
            return outer
        return Mark(self.role or outer.role, outer.area if self.area is None else self.area)


class Marker:
    """Gives each thing in one file its mark. The caller's options win, then properties, then names.

    The arguments are the options of `load`. It keeps count of what had no effect, for `warn_unused`.
    """

    def __init__(
        self,
        walkable: Any = (),
        obstacles: Any = (),
        area_by_name: Mapping[str, int] | None = None,
        exclude: Any = (),
        area_property: str | None = None,
        line_width: float | Mapping[str, float] | None = None,
    ) -> None:
        if not isinstance(area_property, str | None):
            raise InvalidInputError(f"area_property must be a property's name, not {quoted(area_property)}")
        self._rules = NameRules(area_by_name, exclude)
        self._floors = self._rules.patterns(walkable, "walkable")
        self._obstacles = self._rules.patterns(obstacles, "obstacles")
        self.floors_are_chosen = bool(self._floors)
        self.obstacles_are_chosen = bool(self._obstacles)
        self._passed_over: dict[str, None] = {}
        self._thin_lines = 0
        self._has_ground: defaultdict[int, bool] = defaultdict(bool)  # by area
        self._widths = _widths_by_pattern(line_width)
        self._rules.patterns(self._widths if isinstance(line_width, Mapping) else (), "line_width")
        self.area_key = "area" if area_property is None else area_property.strip().lower()
        self._area_is_chosen = area_property is not None
        self._reads_areas = True

    def survey(self, things: Iterable[tuple[Description, float, bool]], path: Path) -> None:
        """Decides for a whole file whether its property "area" holds area numbers.

        Each thing comes with its size (NaN if it has none), and with whether it lies on other floor.
        """
        if self._area_is_chosen:
            return
        values = []
        for thing, size, is_on_floor in things:
            written = self._written_area(thing)
            if not (written and (self.excludes(thing) or self._rules.area(_labels(thing)) is not None)):
                values.append(AreaValue(written, thing.what, size, is_on_floor))
        self._reads_areas = holds_area_numbers(values, path)

    def mark(self, thing: Description, *, area_is_ours: bool = False, role_words: bool = True) -> Mark:
        """Returns the mark of one thing.

        With `area_is_ours`, a value that is no area number is an error. Without `role_words`, a name like "Wall"
        gives no role.
        """
        labels = _labels(thing)
        chosen = [
            role
            for role, patterns in ((OBSTACLE, self._obstacles), (FLOOR, self._floors))
            if self._rules.matching(patterns, labels or thing.names)
        ]
        if self._rules.excludes(labels):
            return Mark(EXCLUDED)
        area = self._rules.area(labels)
        if area is None and (area_is_ours or self._reads_areas) and (written := self._written_area(thing)):
            area = AREAS_BY_TEXT.get(written.lower())
            if area is None and (area_is_ours or self._area_is_chosen):
                raise InvalidInputError(
                    f"{thing.what} has the area {quoted(written)}, but areas are numbers from 0 to "
                    f"{AREA_COUNT - 1}: change it, or map it to one with area_by_name"
                )
        if area == NOT_WALKABLE:
            return Mark(OBSTACLE)
        if chosen:
            return Mark(chosen[0], area)
        role = _stated_role(thing) or _named_role(thing.names if role_words else [])
        # Once the caller has chosen the floors or the obstacles, the file adds none.
        is_overruled = self.floors_are_chosen if role == FLOOR else self.obstacles_are_chosen
        return Mark(None if is_overruled else role, area)

    def widened(self, shape: Any, mark: Mark, nesting: list[Description]) -> Any:
        """Returns a line as a strip if `line_width` gives it a width, and any other shape as it is.

        The shape is in world units. `nesting` is the groups and the layer that hold it, and then the shape itself.
        """
        if mark.area and mark.role != OBSTACLE:
            self._has_ground[mark.area] |= not isinstance(shape, shapely.Point)
        if not isinstance(shape, shapely.LineString) or mark.role == EXCLUDED:
            return shape
        patterns = [
            each for thing in nesting for each in self._rules.matching(self._widths, _labels(thing) or [""])
        ]
        if patterns and (width := self._widths[patterns[-1]]):
            # A fence stops where it is drawn, so that a gate stays open. Footways must meet at any angle.
            ends: Any = "flat" if mark.role == OBSTACLE else "round"
            return shapely.buffer(shape, width / 2, quad_segs=4, cap_style=ends)
        if not patterns and mark.role != OBSTACLE:
            for thing in nesting:
                for pattern in self._rules.matching([*self._floors, *self._rules.areas], _labels(thing)):
                    raise InvalidInputError(
                        f"{nesting[-1].what} is a line, so {pattern!r} gives it no ground: give it a width, as in "
                        f"line_width={{{pattern!r}: 2}}, or a width of 0 to leave such lines out"
                    )
            self._thin_lines += 1
        return shape

    def passes_over(self, thing: Description) -> bool:
        """Returns whether the file calls a thing an obstacle, but the caller chose others. It notes that."""
        if not self.obstacles_are_chosen or (_stated_role(thing) or _named_role(thing.names)) != OBSTACLE:
            return False
        self.note_passed_over(thing.what)
        return True

    def note_passed_over(self, what: str) -> None:
        """Notes an obstacle of the file's that the caller's choice leaves out, for `warn_unused`."""
        self._passed_over[what] = None

    def names_as_obstacle(self, thing: Description) -> bool:
        """Returns whether the option `obstacles` matches this thing."""
        return bool(self._rules.matching(self._obstacles, _labels(thing) or [""]))

    def excludes(self, thing: Description) -> bool:
        """Returns whether the option `exclude` matches this thing."""
        return self._rules.excludes(_labels(thing))

    def names_exactly(self, thing: Description) -> bool:
        """Returns whether a pattern with no wildcard makes this thing floor, gives it an area or excludes it."""
        patterns = (*self._rules.excluded, *self._floors, *self._rules.areas)
        literal = [each for each in patterns if not set(each) & set("*?")]
        return bool(self._rules.matching(literal, _labels(thing)))

    def warn_unused(self, path: Path) -> None:
        """Warns about the caller's patterns that matched nothing, and the file's marks that had no effect."""
        self._rules.warn_unused(path)
        if self._passed_over:
            listed = ", ".join(list(self._passed_over)[:6]) + ", ..." * (len(self._passed_over) > 6)
            warn(
                path,
                f"only what obstacles names blocks, though the file marks more ({listed}): name those too, or exclude "
                "them. To add to the file's own obstacles, map names to NOT_WALKABLE with area_by_name instead",
            )
        for area in (area for area, has_ground in self._has_ground.items() if not has_ground):
            warn(path, f"only points have the area {area}, so nothing is painted with it")
        if self._thin_lines:
            warn(
                path,
                f"{self._thin_lines} lines are marked as floor or as an area, and are ignored: give a line_width",
            )

    def _written_area(self, thing: Description) -> str:
        value = thing.properties.get(self.area_key)
        return str(value).strip() if isinstance(value, str | int | float) else ""


def _widths_by_pattern(line_width: Any) -> dict[str, float]:
    if isinstance(line_width, Mapping):
        return {name: checks.distance(width, f"line_width[{name!r}]") for name, width in line_width.items()}
    return {} if line_width is None else {"*": checks.distance(line_width, "line_width")}


def lower_keys(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Returns properties by their names in lower case. Of "AREA" and "area", the second is kept.

    NaN is how a table leaves a cell blank, so it is dropped.
    """
    pairs = sorted(properties.items(), key=lambda pair: pair[0].islower())
    return {
        key.strip().lower(): value
        for key, value in pairs
        if not (isinstance(value, float) and math.isnan(value))
    }


def looks_like_collision(thing: Description) -> bool:
    """Returns whether a thing's name or properties suggest that it blocks."""
    if stated := _stated_role(thing):
        return stated == OBSTACLE
    return _named_role(thing.names) == OBSTACLE or bool(_HINTS_AT_COLLISION.search(_words(thing.names)))


def truth(value: Any, name: str) -> bool:
    """Returns the yes or no that a file spells as true, yes, on, 1 or the like."""
    if (spelled := str(value).strip().lower()) not in _TRUTHS:
        raise InvalidInputError(f"{name} must be true or false, not {quoted(value)}")
    return _TRUTHS[spelled]


def _values(thing: Description) -> dict[str, str]:
    """Returns the properties that are text or numbers, as text."""
    return {
        key: str(value) for key, value in thing.properties.items() if isinstance(value, str | int | float)
    }


def _labels(thing: Description) -> list[str]:
    """Returns all that a pattern may match: the names, each property's text, and each key=value."""
    texts = [value for value in thing.properties.values() if isinstance(value, str)]
    pairs = [f"{key}={value}" for key, value in _values(thing).items()]
    return [*filter(None, thing.names + texts), *pairs]


def _stated_role(thing: Description) -> str | None:
    """Returns the role that properties such as walkable, obstacle or solid give, or None."""
    roles = set()
    for key, value in _values(thing).items():
        if key in ("walkable", "obstacle") and value.strip():
            roles.add(FLOOR if truth(value, f"{key!r} of {thing.what}") == (key == "walkable") else OBSTACLE)
        elif _ROLE_BY_WORD.get(key.removesuffix("s")) == OBSTACLE and _TRUTHS.get(value.lower()):
            roles.add(OBSTACLE)
    return OBSTACLE if OBSTACLE in roles else next(iter(roles), None)


def _named_role(names: list[str]) -> str | None:
    """Returns the role in names like "Walls", "floor_2", "CollisionLayer" or "not walkable", or None."""
    roles = {_ROLE_BY_WORD.get(word.removesuffix("s")) for word in _words(names).split()}
    return OBSTACLE if OBSTACLE in roles else FLOOR if FLOOR in roles else None


def _words(names: list[str]) -> str:
    """Returns the words of some names, in lower case, without those that are denied, as in "no collision"."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", " ".join(names))).lower()
    words = re.sub(r"\b(no|not|non) ?walkable", "unwalkable", words)
    return re.sub(r"\b(no|not|non) \w+", "", words)
