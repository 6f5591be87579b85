"""Opening the user's files as subjects, and telling what kind of level each holds."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.api.files import kind_of_content, load
from navmesh.api.maps import MAP_READERS
from navmesh.api.unity import opens_saved_bake
from navmesh.errors import InvalidInputError, NavMeshWarning
from navmesh.formats.kinds import HEIGHTMAP_KINDS, MODEL_KINDS, is_export
from navmesh.formats.maps.plan import Grid
from navmesh.formats.maps.tiled.document import read_document
from navmesh.formats.reading import as_path
from navmesh.scene import load_scene
from navmesh.study.experiments.subjects import Kind, Subject, Tiling


def given_subjects(files: Sequence[Any], options: dict[str, Any]) -> list[Subject]:
    """Opens the user's files. Only this first reading shows their warnings."""
    paths = [as_path(file) for file in files]
    names = _distinct_names(paths)
    meshes = [load(path, **options) for path in paths]
    with without_warnings():
        subjects = [_subject_of(name, path, options) for name, path in zip(names, paths, strict=True)]
    for subject, mesh in zip(subjects, meshes, strict=True):
        if not mesh.triangle_count:
            raise InvalidInputError(f"{subject.name} has no ground to study")
        subject.mesh = mesh
    return subjects


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """Hides navmesh's warnings, which a level would give again each time that it is built."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NavMeshWarning)
        yield


def _subject_of(name: str, path: Path, options: dict[str, Any]) -> Subject:
    subject = Subject(name, Kind.FINISHED, partial(load, path, **options), is_given=True)
    subject.baked_by_unity = opens_saved_bake(path, options)
    kind = kind_of_content(path, options)
    if kind in MAP_READERS:
        subject.kind, subject.tiling = Kind.PLAN, _tiling_of(path, kind, options)
    elif kind in HEIGHTMAP_KINDS:
        subject.kind = Kind.HEIGHTMAP
    elif kind == "Unity scene":
        subject.kind, subject.read_solids = (
            Kind.SCENE,
            lambda: load_scene(path).sources(options.get("agent_type")),
        )
    elif kind in MODEL_KINDS and not options.get("baked") and not is_export(path):
        subject.kind = Kind.MODEL
    return subject


def _tiling_of(path: Path, kind: str, options: dict[str, Any]) -> Tiling | None:
    """Returns where a 2D file's tiles lie, or None if it is not made of upright squares."""
    if kind == "Tiled":
        document, size = read_document(path), np.atleast_1d(options.get("cell_size", 1))
        sides = size if len(size) == 2 else [float(document[key]) for key in ("tilewidth", "tileheight")]
        if document.get("orientation", "orthogonal") == "orthogonal" and sides[0] == sides[1]:
            return Tiling(float(size[0]), options.get("origin", (0, 0)))
    elif kind in ("Moving AI", "image", "ROS map"):
        level = MAP_READERS[kind].read(path, options)
        if isinstance(level, Grid):  # a ROS map that is turned is not
            return Tiling(float(level.cell_size), level.origin)
    return None


def _distinct_names(paths: list[Path]) -> list[str]:
    """Names each level by its file or, where that would repeat a name, by its folder or its whole path."""
    # Unity calls every scene's bake NavMesh.asset, and puts it in a folder with the scene's name.
    stems = [
        (path.name.lower() == "navmesh.asset" and path.resolve().parent.name) or path.stem for path in paths
    ]
    for names in (stems, [path.parent.name for path in paths], list(map(str, paths))):
        if len(set(names)) == len(names) and all(names):
            return names
    raise InvalidInputError("levels names the same file twice")
