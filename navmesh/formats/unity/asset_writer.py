"""Writes a mesh as a NavMesh.asset, in the coordinates of the surface that it belongs to."""

import dataclasses
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.baking.settings import VOXELS_PER_RADIUS, BakeSettings
from navmesh.errors import EmptyMeshError, FileFormatError, InvalidInputError
from navmesh.formats.exports import active_links
from navmesh.formats.polygon_tiles.encoding import MIN_UP_COSINE, ground_of
from navmesh.formats.unity.asset import unity_pose
from navmesh.formats.unity.asset_layout import asset_bytes
from navmesh.formats.unity.data import LINK_KINDS, Origin, read_objects
from navmesh.formats.unity.posing import turned_over
from navmesh.formats.unity.tile_writer import tiles_of
from navmesh.formats.unity.tiles import UNITY_FRAME
from navmesh.geometry.frame import Frame
from navmesh.geometry.poses import IDENTITY, Pose, convert_rotation
from navmesh.mesh.tile_data import LinkSpec, TileData
from navmesh.mesh.views import surfaces_of
from navmesh.support.arrays import Floats
from navmesh.support.words import counted
from navmesh.world.restoring import saved_form_of, world_of
from navmesh.world.world import World

_USUAL_ID = 23800000  # the file id that Unity gives the NavMeshData of a new asset
_Z_UP = Pose(rotation=(math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)))
_HALF_TURN = Pose(rotation=(1.0, 0.0, 0.0, 0.0))  # about x, in either frame
_MAX_VOXELS_ACROSS = 4096  # for a mesh that has no voxel size of its own


def asset_of(world: World, origin: Origin | None, path: Path) -> tuple[list[bytes], list[str]]:
    """Returns the file's bytes in chunks, and a phrase for each thing that it could not hold.

    The result takes over the file id of any bake at `path`, so that scenes still find it. It does not write the file.
    """
    file_id, replaced = _replaced_bake(path)
    copy = _without_scene_parts(world, origin.scene_parts if origin else [])
    frame, losses = copy.frame, list[str]()
    if origin is None:
        origin = _assumed_origin(frame, replaced)
    elif replaced and replaced.agent_type != origin.agent_type:
        losses.append(
            f"the bake that was there was for the agent type {replaced.agent_type}, not {origin.agent_type}"
        )
    # A 2D game's asset has -z up. Opened in 3D, its ground was turned over to face +z.
    is_turned_over = frame.up == "z" and origin.pose.matrix[2, 1] < -MIN_UP_COSINE
    to_local = _inner_pose(origin.pose @ _HALF_TURN if is_turned_over else origin.pose, frame).inverse()
    with copy.reading():
        ground = _ground(copy, to_local, losses)
        links = _links(copy, _HALF_TURN @ to_local if is_turned_over else to_local, losses)
    if is_turned_over:
        detail = ground.detail._replace(corners=_HALF_TURN.apply(ground.detail.corners))
        ground = turned_over(
            dataclasses.replace(ground, corners=_HALF_TURN.apply(ground.corners), detail=detail)
        )
    used = {*np.unique(ground.areas).tolist(), *(link.area for link in links)}
    changed = sorted(
        area for area in used if copy.costs[area] != origin.area_costs.get(area, copy.costs[area])
    )
    if changed:
        costs = ", ".join(f"{area}: {copy.costs[area]:g}" for area in changed)
        losses.append(f"area costs are not stored, so set them in the project ({costs})")
    settings = copy.data.settings or _settings_for(copy, ground)
    return asset_bytes(_body(path.stem, ground, links, settings, origin), file_id), losses


def _assumed_origin(frame: Frame, replaced: Origin | None) -> Origin:
    """Returns the origin for a mesh that is not from Unity. It keeps the pose of a replaced bake with the same up."""
    pose = _Z_UP if frame.up == "z" else IDENTITY
    if replaced is None:
        return Origin(0, pose, [])
    has_same_up = abs(replaced.pose.matrix["xyz".index(frame.up or "z"), 1]) > MIN_UP_COSINE
    return Origin(replaced.agent_type, replaced.pose if has_same_up else pose, [])


def _replaced_bake(path: Path) -> tuple[int, Origin | None]:
    """Returns the file id to write, and the origin of the bake that is at `path` now, if there is one."""
    if not path.exists() or not path.stat().st_size:
        return _USUAL_ID, None
    try:
        bakes = read_objects(path)
    except FileFormatError as error:
        raise InvalidInputError(
            f"what is at {path} would be lost, so delete it or choose another name ({error})"
        ) from None
    if len(bakes) > 1:
        raise InvalidInputError(
            f"{path} holds {len(bakes)} bakes, and the others would be lost: choose another name"
        )
    ((file_id, bake),) = bakes.items()
    pose = unity_pose(bake.position, np.array(bake.rotation))
    return file_id, Origin(int(bake.settings.get("agentTypeID", 0)), pose, [])


def _without_scene_parts(world: World, scene_parts: list[Any]) -> World:
    """Returns a copy without the scene's own links and obstacles, which Unity adds as the game runs."""
    with world.reading():
        holes = [part._hole_in(world) if hasattr(part, "_hole_in") else part for part in scene_parts]
        saved, keys = saved_form_of(world), {part._key for part in holes if part is not None}
        is_scenes = [key in keys for handles in (world.links, world.shapes) for key in sorted(handles)]
    copy = world_of(dataclasses.replace(saved, prepared=None))
    parts = [handles[key] for handles in (copy.links, copy.shapes) for key in sorted(handles)]
    with copy.editing():
        for part, is_dropped in zip(parts, is_scenes, strict=True):
            if is_dropped:
                part.remove()
    return copy


def _inner_pose(pose: Pose, frame: Frame) -> Pose:
    """Returns the pose that takes the asset's own inner frame to that of the mesh."""
    if frame.up is None:
        half = math.atan2(pose.matrix[1, 0], pose.matrix[0, 0]) / 2
        return Pose((*pose.position[:2], 0.0), (0.0, 0.0, math.sin(half), math.cos(half)))
    x, y, height = frame.inward(np.array(pose.position)).tolist()
    turn = pose @ _Z_UP.inverse() if frame.up == "z" else pose
    return Pose((x, y, height), convert_rotation(turn.rotation, frame))


def _ground(world: World, to_local: Pose, losses: list[str]) -> TileData:
    """Returns the ground that faces up, in the asset's coordinates, and adds to `losses` what is left out."""
    slots = world.snapshot.numbering.slots
    surfaces = surfaces_of(world.mesh, slots)
    is_level = world.mesh.layout.poses[surfaces, :, 2] @ to_local.matrix[2, :3] >= MIN_UP_COSINE
    if not is_level.any():
        raise EmptyMeshError(
            "the mesh has no ground that faces its first surface's up, so there is none to write"
        )
    if steep := len(np.unique(surfaces[~is_level])):
        losses.append(
            f"an asset has one up, so ground that faces another way is left out ({counted(steep, 'surface')})"
        )
    if (count := len(np.unique(surfaces[is_level]))) > 1:
        losses.append(f"an asset is one surface, so {count:,} are fixed together where they now stand")
    return ground_of(world, slots[is_level], to_local)


def _links(world: World, to_local: Pose, losses: list[str]) -> list[LinkSpec]:
    """Returns the active links in the asset's coordinates, and adds to `losses` what they lose."""
    links = [
        link._replace(start=to_local.point(link.start), end=to_local.point(link.end))
        for link in active_links(world)
    ]
    for count, loss in (
        (len(world.links) - len(links), "links that are switched off are left out"),
        (sum(link.width > 0 for link in links), "wide links are crossed at their middles"),
        (sum(link.cost_modifier is not None for link in links), "links lose their cost_modifier"),
        (sum(link.capacity is not None for link in links), "links lose their capacity"),
        (sum(link.name is not None for link in links), "links lose their name"),
    ):
        if count:
            losses.append(f"{loss} ({count:,})")
    return links


def _settings_for(world: World, ground: TileData) -> BakeSettings:
    """Makes up bake settings for a mesh that was not baked."""
    agent, size = world.agent, float(np.ptp(ground.corners[..., :2], axis=(0, 1)).max())
    voxel = agent.voxel_size or max(agent.radius / VOXELS_PER_RADIUS, size / _MAX_VOXELS_ACROSS)
    height = agent.height or BakeSettings.agent_height
    return BakeSettings(
        agent.radius, height, step_height=agent.step_height or min(voxel, height), voxel_size=voxel
    )


def _body(
    name: str, ground: TileData, links: list[LinkSpec], settings: BakeSettings, origin: Origin
) -> bytes:
    """Returns the fields of a NavMeshData, in the order that `asset_layout` declares."""
    voxel = settings.effective_voxel_size
    tiles = tiles_of(ground, settings, origin.agent_type)
    agent = settings.agent_radius, settings.agent_height, settings.max_slope, settings.step_height
    limits = settings.drop_height, settings.jump_distance, settings.min_region_area
    has_own_voxel = not math.isclose(voxel * VOXELS_PER_RADIUS, settings.agent_radius, rel_tol=1e-5)
    grid = has_own_voxel, voxel, settings.tile_size != BakeSettings.tile_size, settings.tile_size
    low, high = UNITY_FRAME.outward(_extent(ground))
    return b"".join(
        [
            bytes(40),  # it is no part of a prefab
            _byte_array(name.encode(errors="replace")),
            struct.pack("<i", len(tiles)),
            *(_byte_array(tile) + bytes(16) for tile in tiles),  # with no hash of its sources
            struct.pack("<i7fifiii4x", origin.agent_type, *agent, *limits, *grid, settings.height_mesh),
            struct.pack("<ii", 0, 0),  # heights are in the tiles, not in heightmaps or height meshes
            struct.pack("<i", len(links)),
            *(_link_bytes(link, settings.agent_radius or voxel) for link in links),
            struct.pack("<6f", *(low + high) / 2, *(high - low) / 2),
            struct.pack("<7fi", *origin.pose.rotation, *origin.pose.position, origin.agent_type),
        ]
    )


def _extent(ground: TileData) -> Floats:
    points = np.concatenate([ground.corners, ground.detail.corners]).reshape(-1, 3)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _link_bytes(link: LinkSpec, radius: float) -> bytes:
    ends = UNITY_FRAME.outward(np.array([link.start, link.end])).ravel()
    return struct.pack("<7fHBB", *ends, radius, LINK_KINDS.index(link.kind), link.area, link.bidirectional)


def _byte_array(content: bytes) -> bytes:
    """Returns bytes as Unity stores an array: after their count, and padded to a multiple of four."""
    return struct.pack("<i", len(content)) + content + bytes(-len(content) % 4)
