"""Turns a bake in a Unity asset into a NavMeshData, in the asset's own coordinates."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.height_mesh import true_heights
from navmesh.errors import EmptyMeshError, NavMeshWarning
from navmesh.formats.reading import Limit, expecting, fault
from navmesh.formats.unity.data import LINK_KINDS, AssetData, HeightMesh, Link, read_objects
from navmesh.formats.unity.tiles import UNITY_FRAME, count_polygons, join_tiles
from navmesh.geometry.areas import area_index
from navmesh.geometry.poses import Pose
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize, Detail, LinkSpec, TileData, no_detail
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


class Bake(NamedTuple):
    """One of Unity's bakes, decoded."""

    data: NavMeshData  # with y up
    pose: Pose  # where it stood when it was baked, in Unity's axes
    stored_settings: Mapping[str, Any]  # under Unity's own names


def read_bakes(path: Path) -> dict[int, AssetData]:
    """Returns the NavMeshData objects that have polygons, by their file ids."""
    with expecting(path, "Unity NavMesh data"):
        return {key: data for key, data in read_objects(path).items() if any(map(count_polygons, data.tiles))}


def read_asset(path: Path, object_id: int | None = None) -> Bake:
    """Returns one bake of an asset. By default it is the last."""
    bakes = read_bakes(path)
    if not bakes:
        raise fault(path, "the asset has no polygons: Unity's bake found nothing walkable")

    def warn(message: str) -> None:
        warnings.warn(message, NavMeshWarning, stacklevel=2)

    if object_id is None and len(bakes) > 1:
        warn(f"{path} holds the bakes {list(bakes)}, and the last was opened: choose one with object_id")
    chosen = list(bakes)[-1] if object_id is None else checks.choice(object_id, "object_id", list(bakes))
    return decoded(bakes[chosen], path, warn)


def decoded(asset: AssetData, path: Path, note: Callable[[str], None]) -> Bake:
    """Joins the tiles of a bake, and converts its settings and links. `note` is told of what is left out."""
    with expecting(path, "Unity NavMesh data"):
        Limit.TRIANGLES.check(path, sum(map(count_polygons, asset.tiles)), "polygons")
        if not is_quaternion(rotation := np.array(asset.rotation)):
            raise ValueError("its rotation is not a quaternion of length 1")
        settings = BakeSettings(**setting_values(asset.settings))
        agent = AgentSize(
            settings.agent_radius, settings.agent_height, settings.step_height, settings.effective_voxel_size
        )
        tile = join_tiles(asset.tiles, agent)
        if len(tile.corners) == 0:
            raise EmptyMeshError(f"{path}: no polygon is walkable")
        if asset.height_meshes:
            tile = _with_true_heights(tile, asset.height_meshes, settings, path)
        if asset.has_heightmaps:
            note(f"{path}: heights on terrain are those of the baked mesh, not of the terrain itself")
        data = NavMeshData(tile, UNITY_FRAME, agent, tuple(map(_link, asset.links)), settings=settings)
        return Bake(
            data, unity_pose(checks.point(asset.position, "its position", 3), rotation), asset.settings
        )


def is_quaternion(values: Floats) -> bool:
    """Returns whether these are four numbers of about unit length."""
    return values.shape == (4,) and bool(abs(np.linalg.norm(values) - 1) < 0.02)


def unity_pose(position: Any, rotation: Any) -> Pose:
    """Returns a pose in Unity's axes, with its rotation scaled to unit length."""
    return Pose(tuple(map(float, position)), tuple((rotation / np.linalg.norm(rotation)).tolist()))  # type: ignore[arg-type]


def setting_values(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the fields of BakeSettings that Unity's build settings give."""
    # The shortest decimal for a float32 is what was typed into Unity.
    values: dict[str, Any] = {
        ours: float(str(np.float32(stored[theirs])))
        for theirs, ours in _SETTING_NAMES.items()
        if theirs in stored
    }
    values["voxel_size"] = values.get("voxel_size") or None
    if "tileSize" in stored:
        tile_size = float(stored["tileSize"])
        if "walkableRadius" in stored:  # the old settings have it in world units, and not in voxels
            tile_size /= float(stored["cellSize"])
        values["tile_size"] = min(max(round(tile_size), 16), 1024)
    values["height_mesh"] = any(
        float(stored.get(name, 0)) for name in ("accuratePlacement", "buildHeightMesh")
    )
    return values


def _with_true_heights(
    tile: TileData, meshes: list[HeightMesh], settings: BakeSettings, path: Path
) -> TileData:
    """Returns the tile with its detail replaced by the height meshes, where those lie near it."""
    Limit.TRIANGLES.check(path, sum(len(mesh.indices) for mesh in meshes) // 3)
    floors = []
    for mesh in meshes:
        vertices = UNITY_FRAME.inward(checks.coordinates(mesh.coordinates, "a height mesh").reshape(-1, 3))
        floors.append(vertices[checks.indices(mesh.indices, "a height mesh", len(vertices))])
    plain = ~np.isin(tile.polygons, tile.detail.polygons)
    old = np.concatenate([tile.detail.corners, tile.corners[plain]])
    owners = np.concatenate([tile.detail.polygons, tile.polygons[plain]])
    new = true_heights(old, no_detail(), np.concatenate(floors), Grid.of(settings))
    kept = np.setdiff1d(np.arange(len(old)), new.polygons)
    corners, owners = np.concatenate([old[kept], new.corners]), owners[np.concatenate([kept, new.polygons])]
    order = np.argsort(owners, kind="stable")
    return dataclasses.replace(tile, detail=Detail(corners[order], owners[order].astype(np.int32)))


def _link(link: Link) -> LinkSpec:
    start, end = UNITY_FRAME.points([link.start, link.end], "a link").tolist()
    return LinkSpec(
        tuple(start),
        tuple(end),
        bidirectional=link.direction != 0,
        area=area_index(link.area, "a link's area"),
        kind=dict(enumerate(LINK_KINDS)).get(link.kind, "manual"),
    )
