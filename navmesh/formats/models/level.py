"""Whatever a caller gives as a 3D level, as a flat list of checked sources."""

import os
import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.baking.source import Source
from navmesh.errors import InvalidInputError
from navmesh.formats.models.parts import Part, placed
from navmesh.formats.models.scene import read_scene, sources_from_trimesh
from navmesh.formats.names import NameRules
from navmesh.support import checks


class LevelFile(NamedTuple):
    """A file, and the `file_options` to read it with. A bake of one keeps them for the next."""

    path: Path
    options: Mapping[str, Any]


def file_options(area_by_name: Any = None, exclude: Any = (), scale: Any = 1) -> dict[str, Any]:
    """The options of `read_scene`, checked, as plain data."""
    rules = NameRules(area_by_name, exclude)
    scale = checks.distance(scale, "scale", positive=True)
    return {"area_by_name": rules.areas, "exclude": rules.excluded, "scale": scale}


def as_sources(level: Any, name: str = "level", *, options: Mapping[str, Any] | None = None) -> list[Source]:
    """Sources whose geometry is `(vertices, faces)` arrays, with every transform applied.

    `level` is a file, a trimesh mesh or scene, `(vertices, faces)`, a Source, or a list of those. Files are
    read with `options`, which `file_options` gives.
    """
    if isinstance(level, Source):
        label = name if level.name is None else f"{name} ({level.name})"
        return [_within(level, inner, label) for inner in as_sources(level.geometry, label, options=options)]
    if isinstance(level, LevelFile):
        return read_scene(level.path, **level.options)
    if isinstance(level, str | os.PathLike):
        return read_scene(level, **(options or {}))
    if hasattr(level, "faces") or hasattr(level, "graph"):
        return as_sources(sources_from_trimesh(level), name)
    if hasattr(level, "__geo_interface__"):
        raise InvalidInputError(f"{name} is a 2D shape, and only 3D geometry is baked: use from_polygons")
    if isinstance(level, np.ndarray) and level.dtype == bool:
        raise InvalidInputError(f"{name} is a grid, and only 3D geometry is baked: use from_grid")
    if not isinstance(level, list | tuple | Iterator):
        raise InvalidInputError(
            f"{name} must be a file, a trimesh mesh or scene, (vertices, faces), a Source or a list, "
            f"not {reprlib.repr(level)}"
        )
    items = list(level)
    if len(items) == 2 and _holds_numbers(items[0]):
        vertices = checks.points(items[0], f"the vertices of {name}", 3)
        return [Source((vertices, checks.indices(items[1], f"the faces of {name}", len(vertices))))]
    return [
        source
        for place, item in enumerate(items)
        for source in as_sources(item, f"{name}[{place}]", options=options)
    ]


def _holds_numbers(value: Any) -> bool:
    """Whether `value` is rows of numbers, and not itself a level such as (vertices, faces)."""
    if not isinstance(value, list | tuple):
        return hasattr(value, "__array__")
    if len(value) == 0:
        return True
    row = value[0]
    is_row = isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1
    return is_row and len(row) > 0 and np.isscalar(row[0]) and not isinstance(row[0], str)


def _within(outer: Source, inner: Source, name: str) -> Source:
    vertices, faces = inner.geometry
    if outer.transform is not None:
        part = placed(Part(vertices, faces, ()), outer.transform)
        vertices, faces = checks.coordinates(part.vertices, f"the transformed {name}"), part.triangles
    return Source(
        (vertices, faces),
        area=outer.area or inner.area,
        generate_links=outer.generate_links and inner.generate_links,
        name=outer.name or inner.name,
    )
