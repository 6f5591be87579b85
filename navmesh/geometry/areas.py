"""Unity's 32 area types: their indices, default names and default costs."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from navmesh.errors import InvalidInputError
from navmesh.support.checks import integer

AREA_COUNT = 32
WALKABLE = 0
"""The area of ordinary ground."""
NOT_WALKABLE = 1
"""The area of what blocks the way. It never carries mesh."""
JUMP = 2
"""The area of generated drops and jumps. Its cost is 2 by default."""
ALL_AREAS = -1
"""The area mask that allows every area. To leave one out, use `ALL_AREAS & ~(1 << area)`."""

DEFAULT_AREA_NAMES = {WALKABLE: "Walkable", NOT_WALKABLE: "Not Walkable", JUMP: "Jump"}
DEFAULT_AREA_COSTS = tuple(2.0 if area == JUMP else 1.0 for area in range(AREA_COUNT))


def area_index(value: Any, name: str = "area") -> int:
    """Returns `value` as the index of an area, from 0 to 31, or raises an error."""
    return integer(value, name, minimum=0, maximum=AREA_COUNT - 1)


class AreaNames(MutableMapping[int, str]):
    """A mapping from the index of an area to its name, in which no two areas share a name."""

    def __init__(self, names: Mapping[int, str]) -> None:
        self._names = {**DEFAULT_AREA_NAMES, **names}

    def index_of(self, area: Any, name: str = "area") -> int:
        """Returns the index of an area that is given by index or by name."""
        if not isinstance(area, str):
            return area_index(area, name)
        for index, known in self._names.items():
            if known == area:
                return index
        raise InvalidInputError(f"no area is named {area!r}; name one with mesh.area_names[3] = {area!r}")

    def __setitem__(self, area: int, name: str) -> None:
        index = area_index(area)
        if not isinstance(name, str) or not name:
            raise InvalidInputError(f"an area's name must be text, not {name!r}")
        if name in self._names.values() and self.index_of(name) != index:
            raise InvalidInputError(f"area {self.index_of(name)} is named {name!r} already")
        self._names[index] = name

    def __getitem__(self, area: int) -> str:
        return self._names[area]

    def __delitem__(self, area: int) -> None:
        if area in DEFAULT_AREA_NAMES:
            raise InvalidInputError(
                f"area {area} is built in: it can be renamed, but not left without a name"
            )
        del self._names[area]

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._names))

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))
