"""Saving a mesh in the format that a file's extension names."""

from typing import Any

from navmesh.errors import EmptyMeshError
from navmesh.formats.exports import Export, geojson_bytes, glb_bytes, obj_bytes
from navmesh.formats.native.content import write_snapshot
from navmesh.formats.writing import check_target, write_atomically
from navmesh.mesh.conversions import triangulation
from navmesh.world.restoring import world_of
from navmesh.world.saved import Snapshot

_EXPORTS = {".obj": obj_bytes, ".glb": glb_bytes, ".geojson": geojson_bytes}
MESH_SUFFIXES = (".navmesh", *_EXPORTS)


def save(snapshot: Snapshot, path: Any) -> None:
    """Write a .navmesh, .obj, .glb or .geojson file, atomically."""
    path = check_target(path, MESH_SUFFIXES)
    if path.suffix.lower() == ".navmesh":
        write_snapshot(snapshot, path)
        return
    world = world_of(snapshot)
    if len(world.moment.numbering.slots) == 0:
        raise EmptyMeshError(f"obstacles cover the whole mesh, so there is nothing to write to {path}")
    export = Export(*triangulation(world.mesh, world.moment.numbering, world.frame, detail=True), snapshot)
    write_atomically(path, [_EXPORTS[path.suffix.lower()](export)])
