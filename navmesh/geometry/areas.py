"""Unity's 32 area types."""

from typing import Any

from navmesh.checks import integer

AREA_COUNT = 32
WALKABLE = 0
NOT_WALKABLE = 1
JUMP = 2
ALL_AREAS = -1

DEFAULT_AREA_NAMES = {WALKABLE: "Walkable", NOT_WALKABLE: "Not Walkable", JUMP: "Jump"}
DEFAULT_AREA_COSTS = tuple(2.0 if area == JUMP else 1.0 for area in range(AREA_COUNT))


def area_index(value: Any, name: str = "area") -> int:
    """Check that `value` is one of the 32 areas."""
    return integer(value, name, minimum=0, maximum=AREA_COUNT - 1)
