"""Chooses areas, and what to leave out, by the names in a file."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from navmesh.errors import InvalidInputError, NavMeshWarning
from navmesh.formats.reading import quoted
from navmesh.geometry.areas import AREA_COUNT, area_index

_AREA_NAME = re.compile(r"area_([0-9]{1,2})(\.[0-9]+)?", re.IGNORECASE)  # Blender numbers copies: area_3.001


class NameRules:
    """The `area_by_name` and `exclude` options. Patterns ignore letter case and may hold * and ?."""

    def __init__(self, area_by_name: Mapping[str, int] | None = None, exclude: Any = ()) -> None:
        if not isinstance(area_by_name, Mapping | None):
            raise InvalidInputError("area_by_name must map names to areas, like {'Water*': 3}")
        self._unused: dict[str, None] = {}  # patterns; the dicts serve as ordered sets
        self._seen: dict[str, None] = {}  # names
        self.areas = {
            name: area_index(area, f"area_by_name[{name!r}]") for name, area in (area_by_name or {}).items()
        }
        self.patterns(self.areas, "area_by_name")
        self.excluded = self.patterns(exclude, "exclude")

    def patterns(self, value: Any, option: str) -> list[str]:
        """Returns the patterns of an option as a list. `warn_unused` names any that never match."""
        patterns = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        for pattern in patterns:
            if not isinstance(pattern, str):
                raise InvalidInputError(f"names in {option} must be text, not {quoted(pattern)}")
        self._unused.update(dict.fromkeys(patterns))
        return patterns

    def area(self, names: Iterable[str]) -> int | None:
        """Returns the area of the last rule that matches one of `names`, or else of a name like area_3."""
        names = tuple(names)
        spelled = [int(found[1]) for name in names if (found := _AREA_NAME.fullmatch(name))]
        ruled = [self.areas[pattern] for pattern in self.matching(self.areas, names)]
        return next((area for area in reversed(spelled + ruled) if area < AREA_COUNT), None)

    def excludes(self, names: Iterable[str]) -> bool:
        """Returns whether something with these names is left out."""
        names = tuple(names)
        self.matching(self.areas, names)  # a rule that matches only excluded things is no typing mistake
        return bool(self.matching(self.excluded, names))

    def warn_unused(self, path: Path) -> None:
        """Warns about patterns that matched nothing, which are likely typing mistakes."""
        known = ", ".join(map(quoted, list(self._seen)[:12])) + ", ..." * (len(self._seen) > 12)
        for pattern in self._unused:
            message = f"{path}: nothing is named {pattern!r}. The file's names are: {known or 'none'}"
            warnings.warn(message, NavMeshWarning, stacklevel=2)

    def matching(self, patterns: Iterable[str], names: Sequence[str]) -> list[str]:
        """Returns the patterns that match one of `names`, and counts them as used."""
        self._seen.update(dict.fromkeys(names))
        found = [
            pattern
            for pattern in patterns
            # Brackets are common in names, so they stand for themselves.
            if any(fnmatchcase(_folded(name), _folded(pattern).replace("[", "[[]")) for name in names)
        ]
        for pattern in found:
            self._unused.pop(pattern, None)
        return found


def _folded(name: str) -> str:
    """Returns one spelling for names that look alike. For example, macOS stores é as two characters."""
    return unicodedata.normalize("NFKC", name).strip().casefold()
