"""Reads well-known text (WKT). Polygons are floor, and lines are thin walls."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navmesh.formats.documents import check_nesting
from navmesh.formats.maps.coordinates import check_heights, file_in_metres, lonlat_origin_of
from navmesh.formats.maps.plan import Plan
from navmesh.formats.reading import expecting, fault, read_text
from navmesh.geometry.polygons import single_parts
from navmesh.support import checks

_REFERENCE_SYSTEM = re.compile(r"SRID=\d+;", re.IGNORECASE)
_BOUNDARY = re.compile(r"[()]|\bEMPTY\b", re.IGNORECASE)
_SEPARATORS = " \t\n,;\"'"


def read_wkt(path: Path, **degree_options: Any) -> Plan:
    """Returns the level in a file of one geometry or several. The options are those of `lonlat_origin_of`."""
    text = re.sub(r"#.*", "", read_text(path))
    check_nesting(text, path, "(", ")")
    geometries = []
    with expecting(path, "WKT"):
        for line, source in _split(_REFERENCE_SYSTEM.sub("", text)):
            try:
                # Rings that are left open are closed. Where that fails, the plain call raises with the cause.
                geometries.append(shapely.from_wkt(source, on_invalid="fix") or shapely.from_wkt(source))
            except (shapely.errors.ShapelyError, NotImplementedError) as error:
                hint = ". Decimals need a point, not a comma" if re.search(r"\d,\d+ -?\d+,\d", source) else ""
                raise fault(path, f"not valid WKT: {str(error).strip()[:200]}{hint}", line) from None
            checks.coordinates(shapely.get_coordinates(geometries[-1]), f"the geometry on line {line}")
        parts = single_parts(np.array(geometries, dtype=object))
    origin = lonlat_origin_of(parts, " ".join(_REFERENCE_SYSTEM.findall(text)), **degree_options)
    with expecting(path, "WKT"):
        parts = np.array(file_in_metres(parts, origin, path), dtype=object)
        dimensions = shapely.get_dimensions(parts)
        plan = Plan(list(parts[dimensions == 2]), list(parts[dimensions == 1]), lonlat_origin=origin)
        if not plan.walkable:
            raise fault(path, "there is no polygon in the file")
        check_heights(parts, plan.walkable, path)
    return plan


def _split(text: str) -> Iterator[tuple[int, str]]:
    """Yields the first line and the text of each geometry, which may take any number of lines."""
    depth, ends = 0, [0]
    for found in _BOUNDARY.finditer(text):
        depth += (found[0] == "(") - (found[0] == ")")
        if depth == 0:
            ends.append(found.end())
    line = 1
    for start, end in zip(ends, [*ends[1:], len(text)], strict=True):
        source = text[start:end].lstrip(_SEPARATORS)
        line += text.count("\n", start, end - len(source))
        if source:
            yield line, " ".join(source.split())
        line += source.count("\n")
