"""Saving a mesh in the format that a file's extension names."""

from dataclasses import replace
from typing import Any

from navmesh.errors import EmptyMeshError
from navmesh.formats.exports import Export, geojson_bytes, glb_bytes, obj_bytes
from navmesh.formats.native.content import write_saved
from navmesh.formats.writing import check_target, write_atomically
from navmesh.mesh.conversions import triangulation
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.views import as_one_tile, world_corners
from navmesh.world.restoring import saved_form_of
from navmesh.world.world import World

_EXPORTS = {".obj": obj_bytes, ".glb": glb_bytes, ".geojson": geojson_bytes}
MESH_SUFFIXES = (".navmesh", *_EXPORTS)


def save(world: World, path: Any) -> None:
    """Write a .navmesh, .obj, .glb or .geojson file, atomically."""
    path = check_target(path, MESH_SUFFIXES)
    if path.suffix.lower() == ".navmesh":
        write_saved(saved_form_of(world), path)
        return
    with world.reading():
        if len(world.snapshot.numbering.slots) == 0:
            cause = "obstacles cover the whole mesh" if world.live.placed else "the mesh has no ground left"
            raise EmptyMeshError(f"{cause}, so there is nothing to write to {path}")
        export = _export_of(world)
    write_atomically(path, [_EXPORTS[path.suffix.lower()](export)])


def _export_of(world: World) -> Export:
    numbering, links = world.snapshot.numbering, []
    for link in (world.links[key] for key in sorted(world.links)):
        if link.active:
            start, end = (link._carrier_pose().point(point) for point in link._spec[:2])
            links.append(link._spec._replace(start=start, end=end))
    bases = Numbering.of(world.base, numbering.tiles).slots
    uncut = replace(as_one_tile(world.base, bases), corners=world_corners(world.base, bases))
    triangles = triangulation(world.mesh, numbering, world.frame, detail=True)
    return Export(*triangles, world.frame, dict(world.area_names), links, uncut)
