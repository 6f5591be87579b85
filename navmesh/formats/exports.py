"""A mesh as OBJ, GLB or GeoJSON, for other programs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
import shapely.geometry

from navmesh.arrays import Floats, Ints
from navmesh.baking.welding import distinct_rows
from navmesh.formats.obj import obj_text
from navmesh.formats.parts import compact
from navmesh.geometry.frame import Frame
from navmesh.mesh.surface import WALL, LinkSpec, Surface


class Export(NamedTuple):
    """A mesh as it now stands, in the inner frame."""

    corners: Floats  # (n, 3, 3) counter-clockwise
    areas: Ints
    walls: Floats  # (m, 2, 2) from above
    frame: Frame
    area_names: Mapping[int, str]
    links: Sequence[LinkSpec]


def obj_bytes(export: Export) -> bytes:
    """Full precision, with the material area_N for each area."""
    return obj_text(*_indexed(export)).encode()


def glb_bytes(export: Export) -> bytes:
    """A node named area_N for each area."""
    import trimesh

    vertices, groups = _indexed(export)
    # GLB stores float32. A level far from the origin keeps its precision by a translation in its nodes.
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    shift = np.where(np.abs(low) > 8 * (high - low).max(), np.round(low), 0)
    scene = trimesh.Scene()
    for name, triangles in groups.items():
        part = compact(vertices - shift, triangles)
        mesh = trimesh.Trimesh(part.vertices, part.triangles, process=False)
        scene.add_geometry(mesh, name, name, transform=trimesh.transformations.translation_matrix(shift))
    return scene.export(file_type="glb")


def geojson_bytes(export: Export) -> bytes:
    """Features that `load` reads back: the floor of each area, thin walls and links."""
    is_flat = export.frame.up is None
    features, floors = [], []
    for area in np.unique(export.areas).tolist():
        triangles: Any = shapely.polygons(_positions(export.corners[export.areas == area], export.frame))
        floors.append(shapely.union_all(triangles) if is_flat else shapely.multipolygons(triangles))
        named = {"area_name": export.area_names[area]} if area in export.area_names else {}
        features.append(_feature(floors[-1], walkable=True, area=area, **named))
    if is_flat and len(walls := thin_walls(export.walls, shapely.union_all(floors))):
        features.append(_feature(shapely.multilinestrings(walls), obstacle=True))
    for link in export.links:
        line = shapely.LineString(_positions(np.array([link.start, link.end]), export.frame))
        details = {key: getattr(link, key) for key in ("bidirectional", "width", "cost_modifier", "area")}
        features.append(_feature(line, link=True, **details))
    return json.dumps({"type": "FeatureCollection", "features": features}).encode() + b"\n"


def wall_edges(surface: Surface) -> Floats:
    """The ends, from above, of each edge with nothing across it."""
    corners = surface.corners[..., :2]
    return np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)[surface.twins == WALL]


def thin_walls(walls: Floats, floor: Any) -> Any:
    """The (m, 2, 2) wall edges that are lost when triangles are united into `floor`, as lines."""
    lines: Any = shapely.linestrings(walls)
    shapely.prepare(outline := floor.boundary)
    return lines[~shapely.covers(outline, lines)]


def _indexed(export: Export) -> tuple[Floats, dict[str, Ints]]:
    """Vertices in the mesh's own axes, and the triangles of each area, facing up."""
    frame = Frame(export.frame.up or "y")
    # Both ways out of the inner frame are mirrors, so the winding is reversed.
    vertices, _, which = distinct_rows(frame.outward(export.corners[:, ::-1]).reshape(-1, 3))
    return vertices, {
        f"area_{area}": which.reshape(-1, 3)[export.areas == area] for area in np.unique(export.areas)
    }


def _positions(points: Floats, frame: Frame) -> Floats:
    """The caller's two ground coordinates, then in 3D the height."""
    ground = frame.flip_ground(points[..., :2])
    return ground if frame.up is None else np.concatenate([ground, points[..., 2:]], axis=-1)


def _feature(shape: Any, **properties: Any) -> dict[str, Any]:
    geometry = shapely.geometry.mapping(shapely.orient_polygons(shape))
    return {"type": "Feature", "properties": properties, "geometry": geometry}
