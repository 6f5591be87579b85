"""Writes a mesh as OBJ, GLB or GeoJSON, for other programs."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely
import shapely.geometry

from navmesh.formats.models.obj import obj_text
from navmesh.formats.models.parts import compact
from navmesh.geometry.frame import Frame
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.lonlat import to_degrees
from navmesh.mesh.conversions import outline, triangulation
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.tile_data import LinkSpec, TileData
from navmesh.mesh.views import as_one_tile, world_corners
from navmesh.support.arrays import Floats, Ints
from navmesh.world.world import World


class Export(NamedTuple):
    """The triangles as they now stand, in the caller's axes, and what else files can hold."""

    vertices: Floats
    triangles: Ints
    areas: Ints
    frame: Frame
    area_names: Mapping[int, str]
    links: list[LinkSpec]  # the active ones, in the inner frame of the world
    uncut: TileData  # all the ground without its cuts, in the same frame
    is_mirrored: bool  # y runs down in 2D, and the axes are left-handed in 3D


def export_of(world: World) -> Export:
    """Returns the triangles and the active links as they now stand. Call it while reading the world."""
    numbering = world.snapshot.numbering
    bases = Numbering.of(world.base, numbering.tiles).slots
    uncut = replace(as_one_tile(world.base, bases), corners=world_corners(world.base, bases))
    triangles = triangulation(world.mesh, numbering, world.frame, detail=True)
    return Export(
        *triangles, world.frame, dict(world.area_names), active_links(world), uncut, world.is_mirrored
    )


def active_links(world: World) -> list[LinkSpec]:
    """Returns the active links, oldest first, with their ends in the inner frame of the world."""
    links = []
    for link in (world.links[key] for key in sorted(world.links)):
        if link.active:
            spec, pose = link._spec, link._carrier_pose()
            links.append(spec._replace(start=pose.point(spec.start), end=pose.point(spec.end)))
    return links


def obj_bytes(export: Export) -> bytes:
    """Returns an OBJ file in full precision, with an object and a material named area_N for each area."""
    return obj_text(*_model_geometry(export)).encode()


def glb_bytes(export: Export) -> bytes:
    """Returns a GLB file with a node named area_N for each area."""
    import trimesh

    vertices, groups = _model_geometry(export)
    # GLB stores float32. A level far from the origin keeps its precision by a translation in its nodes.
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    shift = np.where(np.abs(low) > 4 * (high - low).max(), np.round(low), 0)
    scene = trimesh.Scene()
    for name, triangles in groups.items():
        part = compact(vertices - shift, triangles)
        mesh = trimesh.Trimesh(part.vertices, part.triangles, process=False)
        scene.add_geometry(mesh, name, name, transform=trimesh.transformations.translation_matrix(shift))
    return scene.export(file_type="glb")


def geojson_bytes(export: Export) -> bytes:
    """Returns features that `load` reads back: the floor of each area, thin walls and active links.

    A map that was in degrees is written in degrees.
    """
    frame = export.frame
    axes = {None: [0, 1], "y": [0, 2, 1], "z": [0, 1, 2]}[frame.up]
    features = []
    for area in np.unique(export.areas).tolist():
        corners = export.vertices[:, axes][export.triangles[export.areas == area]]
        floor = shapely.multipolygons(corners) if frame.up else outline(corners)
        name_property = {"area_name": export.area_names[area]} if area in export.area_names else {}
        features.append(_feature(floor, frame, walkable=True, area=area, **name_property))
    if len(walls := floor_and_thin_walls(export.uncut)[1]):  # in 3D, cliffs too
        lines = shapely.transform(shapely.multilinestrings(walls), frame.flip_ground)
        features.append(_feature(lines, frame, obstacle=True))
    for link in export.links:
        line = shapely.LineString(frame.outward(np.array([link.start, link.end]))[:, axes])
        details = {key: getattr(link, key) for key in ("bidirectional", "width", "cost_modifier", "area")}
        features.append(_feature(line, frame, link=True, **details))
    extras: dict[str, Any] = (
        {"lonlat_origin": frame.lonlat_origin} if frame.lonlat_origin else {"degrees": False}
    )
    extras |= {"y_down": True} if export.is_mirrored and frame.up is None else {}
    return json.dumps({"type": "FeatureCollection", **extras, "features": features}).encode() + b"\n"


def floor_and_thin_walls(tile: TileData) -> tuple[Any, Any]:
    """Returns a tile's floor as one region, and the walls that lie inside that region as lines."""
    corners = tile.corners[..., :2]
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)[tile.twins == WALL]
    walls: Any = shapely.linestrings(edges)
    floor = outline(corners)
    shapely.prepare(border := floor.boundary)
    return floor, walls[~shapely.covers(border, walls)]


def _model_geometry(export: Export) -> tuple[Floats, dict[str, Ints]]:
    """Returns 3D vertices, and the triangles of each area, facing up. A 2D mesh lies in the (x, z) plane."""
    vertices, triangles = export.vertices, export.triangles
    if vertices.shape[1] == 2:
        vertices, triangles = np.insert(vertices, 1, 0, axis=1), triangles[:, ::-1]
    elif export.is_mirrored:
        # These formats are right-handed, and Unity mirrors x as it imports them.
        vertices, triangles = vertices * (-1, 1, 1) + 0.0, triangles[:, ::-1]
    return vertices, {f"area_{area}": triangles[export.areas == area] for area in np.unique(export.areas)}


def _feature(shape: Any, frame: Frame, **properties: Any) -> dict[str, Any]:
    if origin := frame.lonlat_origin:
        shape = shapely.transform(shape, lambda points: to_degrees(points, origin), include_z=bool(frame.up))
    geometry = shapely.geometry.mapping(shapely.orient_polygons(shape))
    return {"type": "Feature", "properties": properties, "geometry": geometry}
