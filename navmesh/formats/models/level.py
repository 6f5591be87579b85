"""Turns whatever a caller gives as a 3D level into a flat list of checked sources: files, trimesh objects or arrays."""

import os
import reprlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.baking.source import Source
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.kinds import is_export, kind_of
from navmesh.formats.models.fbx import read_fbx
from navmesh.formats.models.gltf import read_gltf
from navmesh.formats.models.obj import read_obj
from navmesh.formats.models.parts import Part, placed
from navmesh.formats.models.ply import read_ply
from navmesh.formats.models.stl import read_stl
from navmesh.formats.names import NameRules
from navmesh.formats.reading import as_path, expecting, fault, warn
from navmesh.support import checks

_READERS: dict[str, Callable[[Path], list[Part]]] = {
    "OBJ": read_obj,
    "glTF": read_gltf,
    "FBX": read_fbx,
    "STL": read_stl,
    "PLY": read_ply,
}


class LevelFile(NamedTuple):
    """A file, and the `file_options` to read it with. A bake of one keeps them for the next."""

    path: Path
    options: Mapping[str, Any]


def file_options(area_by_name: Any = None, exclude: Any = (), scale: Any = 1) -> dict[str, Any]:
    """Returns the options of `read_sources`, checked, as plain data."""
    rules = NameRules(area_by_name, exclude)
    scale = checks.distance(scale, "scale", positive=True)
    return {"area_by_name": rules.areas, "exclude": rules.excluded, "scale": scale}


def as_sources(level: Any, name: str = "level", *, options: Mapping[str, Any] | None = None) -> list[Source]:
    """Returns sources whose geometry is `(vertices, faces)` arrays, with every transform applied.

    `level` is a file, a trimesh mesh or scene, `(vertices, faces)`, a Source, or a list of those. Files are read with
    `options`, which `file_options` gives. `name` is for messages.
    """
    if isinstance(level, Source):
        label = name if level.name is None else f"{name} ({level.name})"
        return [_within(level, inner, label) for inner in as_sources(level.geometry, label, options=options)]
    if isinstance(level, LevelFile):
        return read_sources(level.path, **level.options)
    if isinstance(level, str | os.PathLike):
        return read_sources(level, **(options or {}))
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
    """Returns whether `value` is rows of numbers, and not itself a level such as (vertices, faces)."""
    if not isinstance(value, list | tuple):
        return hasattr(value, "__array__")
    if len(value) == 0:
        return True
    row = value[0]
    is_row = isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1
    return is_row and len(row) > 0 and np.isscalar(row[0]) and not isinstance(row[0], str)


def _within(outer: Source, inner: Source, name: str) -> Source:
    """Returns `inner`, which came from the geometry of `outer`, with the transform and settings of `outer`."""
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


def read_sources(path: Any, **options: Any) -> list[Source]:
    """Returns the objects of a model file, in its own axes. The options are those of `read_parts`."""
    if is_export(path := as_path(path)):
        warn(
            path,
            "this is a finished navmesh, and baking it again shrinks it. To open it as it was saved, "
            "load it with no options",
        )
    return [_source(part, area) for part, area in read_parts(path, **options)]


def read_parts(
    path: Any, *, area_by_name: Mapping[str, int] | None = None, exclude: Any = (), scale: float = 1
) -> list[tuple[Part, int]]:
    """Returns each object that is not excluded, with its area. Coordinates are multiplied by `scale`."""
    path, rules = as_path(path), NameRules(area_by_name, exclude)
    scale = checks.distance(scale, "scale", positive=True)
    kind = kind_of(path)
    if kind not in _READERS:
        raise fault(path, f"this {kind} file holds no 3D level geometry: open it with navmesh.load")
    parts = [part for part in _READERS[kind](path) if len(part.triangles)]
    with expecting(path, kind):
        parts = [
            part._replace(vertices=checks.coordinates(part.vertices * scale, "a vertex")) for part in parts
        ]
    if not any(map(_has_area, parts)):
        raise fault(path, "there are no faces with any area in the file")
    kept = [(part, rules.area(part.names) or 0) for part in parts if not rules.excludes(part.names)]
    rules.warn_unused(path)
    if not kept:
        raise EmptyMeshError(f"{path}: exclude leaves out every object")
    return kept


def sources_from_trimesh(mesh_or_scene: Any) -> list[Source]:
    """Returns a source for a trimesh mesh, or for each placed mesh of a trimesh scene.

    A name like area_3 gives the area.
    """
    rules = NameRules()
    parts = [part for part in _trimesh_parts(mesh_or_scene) if len(part.triangles)]
    if not parts:
        raise InvalidInputError("the trimesh object has no faces")
    return [_source(part, rules.area(part.names) or 0) for part in parts]


def _source(part: Part, area: int) -> Source:
    return Source((part.vertices, part.triangles), area=area, name="/".join(part.names) or None)


def _trimesh_parts(thing: Any) -> Iterator[Part]:
    if hasattr(thing, "graph"):
        for node in thing.graph.nodes_geometry:
            matrix, name = thing.graph[node]
            for part in _trimesh_parts(thing.geometry[name]):
                yield placed(part._replace(names=(str(node), str(name), *part.names)), np.asarray(matrix))
    elif hasattr(thing, "faces"):
        material = getattr(getattr(getattr(thing, "visual", None), "material", None), "name", None)
        yield Part(np.asarray(thing.vertices), np.asarray(thing.faces), (str(material),) if material else ())


def _has_area(part: Part) -> bool:
    a, b, c = part.vertices[part.triangles.T]
    return bool(np.cross(b - a, c - a).any())
