"""Saves a mesh in the format that a file's extension names."""

import warnings
from pathlib import Path
from typing import Any

from navmesh.errors import EmptyMeshError, NavMeshWarning
from navmesh.formats.detour.writer import contents_of, tile_set
from navmesh.formats.embedding import glb_with, obj_with
from navmesh.formats.exports import export_of, geojson_bytes, glb_bytes, obj_bytes
from navmesh.formats.native.content import write_saved
from navmesh.formats.unity.asset_writer import asset_of
from navmesh.formats.unity.data import Origin
from navmesh.formats.writing import check_target, write_atomically
from navmesh.world.restoring import saved_form_of
from navmesh.world.world import World

MESH_SUFFIXES = (".navmesh", ".obj", ".glb", ".geojson", ".bin", ".asset")


def save(world: World, path: Any, origin: Origin | None = None) -> None:
    """Writes a file with one of MESH_SUFFIXES, atomically. `origin` is given for a mesh that came from Unity."""
    path = check_target(path, MESH_SUFFIXES)
    suffix = path.suffix.lower()
    if suffix == ".navmesh":
        write_saved(saved_form_of(world), path)
    elif suffix == ".bin":
        with world.reading():
            _check_ground(world, path)
            contents = contents_of(world)
        _write_with_losses(path, "Detour", *tile_set(contents))
    elif suffix == ".asset":
        _check_ground(world, path)
        _write_with_losses(path, "Unity", *asset_of(world, origin, path))
    else:
        with world.reading():
            _check_ground(world, path)
            export, saved = export_of(world), saved_form_of(world)
        if suffix == ".geojson":
            content = geojson_bytes(export)
        elif suffix == ".obj":
            content = obj_with(obj_bytes(export), saved)
        else:
            content = glb_with(glb_bytes(export), saved)
        write_atomically(path, [content])


def _write_with_losses(path: Path, program: str, chunks: list[bytes], losses: list[str]) -> None:
    """Writes the file, and then warns once of all that the format could not hold."""
    write_atomically(path, chunks)
    if losses:
        message = f"{path}: in {program}'s format, {'; '.join(losses)}"
        warnings.warn(message, NavMeshWarning, stacklevel=4)


def _check_ground(world: World, path: Path) -> None:
    """Raises EmptyMeshError if the mesh has no triangle to write."""
    if len(world.snapshot.numbering.slots) == 0:
        cause = (
            "obstacles cover the whole mesh"
            if world.shapes and world.tiles
            else "the mesh has no ground left"
        )
        raise EmptyMeshError(f"{cause}, so there is nothing to write to {path}")
