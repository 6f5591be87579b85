"""The changes that a prefab instance makes to the fields of its source."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats import limits
from navmesh.formats.unity.objects import integers

_STEP = re.compile(r"\.Array\.data\[(\d+)\]|\.(Array\.size|[^.]+)")
_SIZE = "Array.size"
_MOST_NEW_ITEMS = 1_000_000


class Override(NamedTuple):
    path: str  # what follows the field's name, such as ".x" or ".Array.data[3].x"
    value: Any


def overridden(value: Any, overrides: Iterable[Override], file: Path) -> Any:
    """A field after the overrides, which may change it in place. Those whose path leads nowhere are stale."""
    holder, new_items = {"": value}, 0
    # Lists get their sizes before their items, and outer lists before inner ones.
    for path, new in sorted(
        overrides, key=lambda each: (each.path.count("["), not each.path.endswith(_SIZE))
    ):
        steps = [int(index) if index else name for index, name in _STEP.findall(path)]
        place = _follow(holder, steps)
        if place and steps[-1:] == [_SIZE]:
            items, size = place[0], max(int(new or 0), 0)
            new_items += max(size - len(items), 0)
            limits.check(file, new_items, _MOST_NEW_ITEMS, "items that overrides add to a list")
            items[:] = items[:size] + [None] * (size - len(items))
        elif place:
            place[0][place[1]] = new
    return holder[""]


def _follow(holder: Any, steps: list[Any]) -> tuple[Any, Any] | None:
    """The list or the mapping that a path ends in, and its last step. What an older source lacks is made."""
    key: Any = ""
    for step in steps:
        inner = holder[key] if isinstance(holder, list) else holder.get(key)
        if isinstance(step, int) or step == _SIZE:
            inner = integers(inner).tolist() if isinstance(inner, str | bytes | None) else inner
            if not isinstance(inner, list) or (step != _SIZE and step >= len(inner)):
                return None
        elif not isinstance(inner := inner or {}, dict):
            return None
        holder[key] = inner
        holder, key = inner, step
    return holder, key
