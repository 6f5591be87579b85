"""Saving a mesh in the format that a file's extension names."""

from typing import Any

from navmesh.errors import EmptyMeshError
from navmesh.formats.exports import Export, geojson_bytes, glb_bytes, obj_bytes
from navmesh.formats.native.content import write_saved
from navmesh.formats.writing import check_target, write_atomically
from navmesh.mesh.conversions import triangulation
from navmesh.world.restoring import world_of
from navmesh.world.saved import SavedWorld

_EXPORTS = {".obj": obj_bytes, ".glb": glb_bytes, ".geojson": geojson_bytes}
MESH_SUFFIXES = (".navmesh", *_EXPORTS)


def save(saved: SavedWorld, path: Any) -> None:
    """Write a .navmesh, .obj, .glb or .geojson file, atomically."""
    path = check_target(path, MESH_SUFFIXES)
    if path.suffix.lower() == ".navmesh":
        write_saved(saved, path)
        return
    world = world_of(saved)
    if len(world.snapshot.numbering.slots) == 0:
        raise EmptyMeshError(f"obstacles cover the whole mesh, so there is nothing to write to {path}")
    export = Export(*triangulation(world.mesh, world.snapshot.numbering, world.frame, detail=True), saved)
    write_atomically(path, [_EXPORTS[path.suffix.lower()](export)])
