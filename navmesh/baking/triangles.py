"""Builds a tile from triangles that are already a navmesh, however untidy."""

import numpy as np

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.faces import Faces, doubled_areas, tile_from_faces
from navmesh.mesh.stitching import SeamTolerance, stitch
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.welding import distinct_rows, weld
from navmesh.support.arrays import Floats, Ints


def tile_from_triangles(
    corners: Floats, areas: Ints, step_height: float = 0, weld_distance: float | None = None
) -> TileData:
    """Welds (n, 3, 3) corners, drops flat and repeated triangles, mends the winding, and joins what meets."""
    if len(corners) == 0:
        raise EmptyMeshError("triangles is empty")
    tolerances = Tolerances.of(corners.reshape(-1, 3)[:, :2])
    sideways = tolerances.weld if weld_distance is None else max(weld_distance, tolerances.merge)
    if weld_distance and weld_distance >= np.median(_longest_sides(corners)):
        raise InvalidInputError(f"weld_distance ({weld_distance:g}) would collapse most triangles: lower it")
    reach = SeamTolerance(sideways, step_height + sideways)

    corners = weld(corners.reshape(-1, 3), reach).reshape(-1, 3, 3)
    # A sliver this thin may be inside out. Without it, its neighbours meet in a T-junction.
    sizes = doubled_areas(corners)
    solid = np.abs(sizes) > min(sideways, tolerances.weld) * _longest_sides(corners)
    if not solid.any():
        raise EmptyMeshError("no triangle has any area seen from above: is the up axis right?")
    corners[sizes < 0] = corners[sizes < 0][:, ::-1]
    corners, areas = _without_repeats(corners[solid], areas[solid])
    if (areas == NOT_WALKABLE).all():
        raise EmptyMeshError("every triangle is in area 1, which is NOT_WALKABLE")

    faces = Faces(corners.reshape(-1, 3), np.full(len(areas), 3), np.full(3 * len(areas), WALL), areas)
    faces, _ = stitch(faces.only(areas != NOT_WALKABLE), reach)
    return tile_from_faces(faces)


def _longest_sides(corners: Floats) -> Floats:
    return np.linalg.norm((corners - np.roll(corners, 1, axis=1))[..., :2], axis=2).max(axis=1)


def _without_repeats(corners: Floats, areas: Ints) -> tuple[Floats, Ints]:
    """Returns one of each triangle, in the given order. Among copies NOT_WALKABLE wins, then the highest area."""
    by_precedence = np.argsort(-np.where(areas == NOT_WALKABLE, AREA_COUNT, areas), kind="stable")
    vertex_ids = np.sort(distinct_rows(corners.reshape(-1, 3))[2].reshape(-1, 3), axis=1)
    kept = np.sort(by_precedence[distinct_rows(vertex_ids[by_precedence])[1]])
    return corners[kept], areas[kept]
