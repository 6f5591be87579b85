"""Converts between our 32 areas and Detour's polygons, which have one of 64 areas and 16 flags each.

Each pair of an area and flags gets one of our areas. Where the pair is not simply that number with flag 1, the area's
name records it, so that writing gives it back.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from navmesh.geometry.areas import AREA_COUNT, JUMP, NOT_WALKABLE, WALKABLE

_WALK = 1  # the flag that RecastDemo and habitat-sim both walk on
_RECAST_WALKABLE = 63  # what Recast calls ground until a program says otherwise
_NAME = re.compile(r"Detour area (\d\d?), flags (\d{1,5})", re.ASCII)


class Label(NamedTuple):
    """The area and the flags of a Detour polygon."""

    area: int
    flags: int

    @property
    def name(self) -> str:
        return f"Detour area {self.area}, flags {self.flags}"


def number_labels(labels: Iterable[Label]) -> tuple[dict[Label, int], dict[int, str], list[Label]]:
    """Returns our area for each label, the names of those areas, and the labels that had to share one."""
    labels = sorted(set(labels), key=lambda label: (label.flags != _WALK, label))
    numbers: dict[Label, int] = {}
    for label in labels:
        number = WALKABLE if label.area == _RECAST_WALKABLE else label.area
        if number < AREA_COUNT and number != NOT_WALKABLE and number not in numbers.values():
            numbers[label] = number
    # The rest are numbered down from the last area.
    free = [area for area in range(JUMP + 1, AREA_COUNT) if area not in numbers.values()]
    numbers |= zip([label for label in labels if label not in numbers], reversed(free), strict=False)
    names = {area: label.name for label, area in numbers.items() if label != (WALKABLE, _WALK)}
    by_area = {label.area: area for label, area in reversed(numbers.items())}
    sharing = [label for label in labels if label not in numbers]
    return numbers | {label: by_area.get(label.area, WALKABLE) for label in sharing}, names, sharing


def labels_of(area_names: Mapping[int, str]) -> list[Label]:
    """Returns the label to write for each of our areas."""
    labels = [Label(area, _WALK) for area in range(AREA_COUNT)]
    for area, name in area_names.items():
        if (found := _NAME.fullmatch(name)) and int(found[1]) < 64 and int(found[2]) < 2**16:
            labels[area] = Label(int(found[1]), int(found[2]))
    return labels
