"""From an asset file to a NavMeshData in world space."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.errors import EmptyMeshError, InvalidInputError, NavMeshWarning
from navmesh.formats import limits
from navmesh.formats.reading import decode, expecting, fault, read_bytes, wide_encoding
from navmesh.formats.scenes.parts import pose_matrix
from navmesh.formats.unity import binary, text
from navmesh.formats.unity.data import AssetData, Link
from navmesh.formats.unity.tiles import UNITY_FRAME, count_polygons, join_tiles
from navmesh.geometry.areas import area_index
from navmesh.geometry.frame import Frame
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import doubled_areas, next_corners
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize, Detail, LinkSpec, TileData
from navmesh.mesh.welding import lowest_connected
from navmesh.support import checks
from navmesh.support.arrays import Floats

_SETTING_NAMES = {
    "agentRadius": "agent_radius",
    "walkableRadius": "agent_radius",
    "agentHeight": "agent_height",
    "walkableHeight": "agent_height",
    "agentClimb": "step_height",
    "walkableClimb": "step_height",
    "agentSlope": "max_slope",
    "cellSize": "voxel_size",
    "minRegionArea": "min_region_area",
    "ledgeDropHeight": "drop_height",
    "maxJumpAcrossDistance": "jump_distance",
}
_UNTURNED = "open it in its own space with rotation=(0, 0, 0, 1)"


def read_asset(
    path: Path, *, position: Any = None, rotation: Any = None, object_id: int | None = None
) -> NavMeshData:
    """The bake in a NavMesh.asset. `position` and `rotation`, a quaternion, replace the stored pose."""
    if position is not None:
        position = checks.point(position, "position", 3)
    if rotation is not None and not _is_quaternion(rotation := checks.coordinates(rotation, "rotation")):
        raise InvalidInputError("rotation must be a quaternion (x, y, z, w) of length 1")
    content = read_bytes(path)
    with expecting(path, "Unity NavMesh data"):
        if wide_encoding(content) or b"\0" not in content[:64]:
            data = _choose(text.read_objects(decode(content, path), path), object_id, path)
        else:
            data = _choose(binary.read_objects(content, path), object_id, path)
        limits.check(path, sum(map(count_polygons, data.tiles)), limits.TRIANGLES, "polygons")
        if not _is_quaternion(np.array(data.rotation)):
            raise ValueError("its rotation is not a quaternion of length 1")
        pose = pose_matrix(
            data.position if position is None else position, data.rotation if rotation is None else rotation
        )
        frame = _frame_for(pose, path)
        settings = _settings(data.settings, pose, frame)
        agent = AgentSize(
            settings.agent_radius, settings.agent_height, settings.step_height, settings.effective_voxel_size
        )
        surface = _posed(join_tiles(data.tiles, agent), pose, frame, path)
        links = tuple(_link(link, pose, frame) for link in data.links)
    return NavMeshData(surface, frame, agent, links, settings=settings)


def _is_quaternion(values: Floats) -> bool:
    return values.shape == (4,) and bool(abs(np.linalg.norm(values) - 1) < 0.02)


def _choose(objects: dict[int, AssetData], object_id: int | None, path: Path) -> AssetData:
    baked = [identity for identity, data in objects.items() if any(map(count_polygons, data.tiles))]
    if not baked:
        raise fault(path, "the asset has no polygons: Unity's bake found nothing walkable")
    if object_id is not None:
        return objects[checks.choice(object_id, "object_id", baked)]
    if len(baked) > 1:
        message = f"{path} holds the bakes {baked}, and the last was opened: choose one with object_id"
        warnings.warn(message, NavMeshWarning, stacklevel=2)
    return objects[baked[-1]]


def _settings(stored: dict[str, float], pose: Floats, frame: Frame) -> BakeSettings:
    # The shortest decimal for a float32 is what was typed into Unity.
    values: dict[str, Any] = {
        ours: float(str(np.float32(stored[theirs])))
        for theirs, ours in _SETTING_NAMES.items()
        if theirs in stored
    }
    values["voxel_size"] = values["voxel_size"] or None
    tile_size = stored["tileSize"] / (stored["cellSize"] if "walkableRadius" in stored else 1)
    return BakeSettings(
        **values,
        tile_size=min(max(round(tile_size), 16), 1024),
        height_mesh=bool(stored.get("accuratePlacement") or stored.get("buildHeightMesh")),
        grid_origin=tuple(pose[:3, 3]),
        up=str(frame.up),
    )


def _frame_for(pose: Floats, path: Path) -> Frame:
    """2D games turn their surface to lie in the (x, y) plane, which makes z its up axis."""
    axis = "xyz"[np.abs(pose[:3, 1]).argmax()]
    if axis == "x":
        raise fault(path, f"the surface is turned so that x is up: {_UNTURNED}")
    return Frame(axis)


def _to_world(points: Floats, pose: Floats, frame: Frame) -> Floats:
    return frame.inward(points @ pose[:3, :3].T + pose[:3, 3])


def _posed(surface: TileData, pose: Floats, frame: Frame, path: Path) -> TileData:
    corners, fine = (
        _to_world(UNITY_FRAME.outward(points), pose, frame)
        for points in (surface.corners, surface.detail.corners)
    )
    if len(corners) == 0:
        raise EmptyMeshError(f"{path}: no polygon is walkable")
    twins = surface.twins
    # Under a tilt, a seam's difference in height would pull its two sides apart from above.
    joined, points = np.flatnonzero(twins != WALL), corners.reshape(-1, 3)
    heads = next_corners(np.full(len(corners), 3))
    points[:, :2] = points[lowest_connected(len(points), joined, heads[twins[joined]]), :2]
    if pose["xyz".index(str(frame.up)), 1] < 0:  # upside down, so the winding is reversed
        mirrored = np.append(np.arange(len(twins)).reshape(-1, 3)[:, ::-1], WALL)
        corners, fine, twins = corners[:, (0, 2, 1)], fine[:, (0, 2, 1)], mirrored[twins[mirrored[:-1]]]
    if not (doubled_areas(corners) > 0).all():
        raise fault(path, f"the surface is tilted so far that it overhangs: {_UNTURNED}")
    facing = doubled_areas(fine) > 0
    detail = Detail(np.ascontiguousarray(fine[facing]), surface.detail.polygons[facing])
    return TileData(
        np.ascontiguousarray(corners), twins.astype(np.int32), surface.areas, surface.polygons, detail
    )


def _link(link: Link, pose: Floats, frame: Frame) -> LinkSpec:
    start, end = _to_world(checks.points([link.start, link.end], "a link", 3), pose, frame).tolist()
    return LinkSpec(
        tuple(start),
        tuple(end),
        bidirectional=link.direction != 0,
        area=area_index(link.area, "a link's area"),
        kind={1: "drop", 2: "jump"}.get(link.kind, "manual"),
    )
