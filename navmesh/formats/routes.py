"""Writes paths as JSON, CSV and GeoJSON.

Each path comes as a record: a dict with status, reason, length, cost, corners and links, and perhaps a name.
"""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from navmesh.formats.writing import check_target, write_atomically
from navmesh.geometry.lonlat import LonLat, to_degrees

PATH_SUFFIXES = (".json", ".csv", ".geojson")
_Records = Sequence[Mapping[str, Any]]


def save_paths(
    records: _Records, path: Any, up: str | None = None, lonlat_origin: LonLat | None = None
) -> None:
    """Saves paths in the format that the extension names.

    GeoJSON gets (x, z, y) with `up` "y", and degrees with a `lonlat_origin`.
    """
    path = check_target(path, PATH_SUFFIXES)
    suffix = path.suffix.lower()
    if suffix == ".csv":
        text = _corner_table(records)
        # Without a byte order mark, Excel would garble names that are not ASCII.
        text = text if text.isascii() else "\ufeff" + text
    else:
        plain = [plain_record(record) for record in records]
        document = plain if suffix == ".json" else _feature_collection(plain, up, lonlat_origin)
        text = json.dumps(document, allow_nan=False) + "\n"
    write_atomically(path, [text.encode(errors="replace")])


def plain_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a record that strict JSON can hold. An infinite length or cost becomes None."""
    return {
        **record,
        **{key: float(record[key]) if math.isfinite(record[key]) else None for key in ("length", "cost")},
        "corners": np.asarray(record["corners"]).tolist(),
        "links": [int(segment) for segment in record["links"]],
    }


def _feature_collection(records: _Records, up: str | None, lonlat_origin: LonLat | None) -> dict[str, Any]:
    features = []
    for record in records:
        line = [[x, z, y] for x, y, z in record["corners"]] if up == "y" else record["corners"]
        if line and lonlat_origin:
            line = to_degrees(np.array(line), lonlat_origin).tolist()
        if len(line) == 1:  # a LineString needs two points
            line = line * 2
        geometry = {"type": "LineString", "coordinates": line} if line else None
        properties = {key: value for key, value in record.items() if key != "corners"}
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


def _corner_table(records: _Records) -> str:
    """Returns CSV text with a row for each corner. An invalid path has one row, with no corner in it."""
    axes = "xyz"[: max((np.shape(record["corners"])[-1] for record in records), default=0) or 2]
    named = ["name"] if any("name" in record for record in records) else []
    text = io.StringIO()
    columns = ["path", *named, "status", "length", "cost", "corner", *axes, "link", "reason"]
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    for number, record in enumerate(map(plain_record, records)):
        shared = {**record, "path": number, "name": _as_text(record.get("name", ""))}
        if not record["corners"]:
            writer.writerow(shared)
        for index, corner in enumerate(record["corners"]):
            place = dict(zip(axes, corner, strict=True))
            writer.writerow({**shared, **place, "corner": index, "link": int(index in record["links"])})
    return text.getvalue()


def _as_text(name: str) -> str:
    """Returns the name, after an apostrophe if a spreadsheet would run it as a formula."""
    is_formula = name.lstrip().startswith(("=", "+", "-", "@")) or name.startswith(("\t", "\r"))
    return "'" + name if is_formula else name
