"""Reads Moving AI grid maps (.map) and their scenarios (.scen)."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.reading import Limit, as_path, fault, quoted, read_lines, to_floats
from navmesh.support.arrays import Bools, Floats

_PASSABLE = ".GSE"  # E is a station in the maps of the League of Robot Runners
_UNKNOWN_CELL = re.compile(r"[^.GSE@OTW]")


class Scenarios(NamedTuple):
    """Published queries. On a grid map the ends are cells, whose centres are 0.5 further on."""

    starts: Floats  # (n, 2)
    goals: Floats  # (n, 2)
    lengths: Floats  # (n,) the optimal ones


def read_map(path: Any) -> Bools:
    """Returns `passable[y, x]`, where y counts the file's rows from 0."""
    path = as_path(path)
    lines = read_lines(path)
    width, height, rows = _split_header(lines, path)
    Limit.GRID_CELLS.check(path, width * height)
    # Remarks may follow the grid, but more rows would mean that the height is wrong.
    rows[height:] = [(number, row) for number, row in rows[height:] if not _UNKNOWN_CELL.search(row.upper())]
    for number, row in rows:
        if unknown := _UNKNOWN_CELL.search(row.upper()):
            raise fault(
                path, f"{quoted(unknown[0])} is not a kind of cell: use one of . G S E @ O T W", number
            )
        if len(row) != width:
            raise fault(path, f"the row has {len(row)} cells, but the width is {width}", number)
    if len(rows) != height:
        raise fault(path, f"there are {len(rows)} rows, but the height is {height}", lines[-1][0])
    cells = np.frombuffer("".join(row for _, row in rows).upper().encode(), np.uint8)
    return np.isin(cells, list(_PASSABLE.encode())).reshape(height, width)


def read_scenarios(path: Any) -> Scenarios:
    """Returns the queries of a .scen file."""
    path = as_path(path)
    rows = [(number, line.split()) for number, line in read_lines(path)]
    rows = [(number, words) for number, words in rows if words[0].lower() != "version" and words[0][0] != "#"]
    for number, words in rows:
        if len(words) < 9:
            raise fault(path, "a scenario needs bucket, map, width, height, start, goal and length", number)
    # A map's name may hold spaces, so count from the end.
    numbers = [word for _, words in rows for word in words[-5:]]
    table = to_floats(numbers, path, lambda index: rows[index // 5][0]).reshape(-1, 5)
    return Scenarios(table[:, 0:2].copy(), table[:, 2:4].copy(), table[:, 4].copy())


def _split_header(lines: list[tuple[int, str]], path: Path) -> tuple[int, int, list[tuple[int, str]]]:
    """Returns the width, the height, and the numbered lines that follow the header."""
    sizes: dict[str, int] = {}
    for index, (number, line) in enumerate(lines):
        key, *values = line.lower().split()
        if key == "map" and not values:
            if len(sizes) < 2:
                raise fault(path, "'width' and 'height' must come before 'map'", number)
            return sizes["width"], sizes["height"], lines[index + 1 :]
        if key in ("width", "height"):
            if not re.fullmatch(r"0*[1-9][0-9]{0,17}", " ".join(values)[:30]):
                raise fault(path, f"the {key} must be a whole number above 0: {quoted(line)}", number)
            sizes[key] = int(values[0])
    raise fault(path, "not a Moving AI map: the line 'map' is missing")
