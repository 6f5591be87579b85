"""A mesh as a NavMesh.asset."""

import dataclasses
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.baking.settings import VOXELS_PER_RADIUS, BakeSettings
from navmesh.errors import EmptyMeshError, FileFormatError, InvalidInputError
from navmesh.formats.polygon_tiles.encoding import ground_of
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

_USUAL_ID = 23800000
_STEEPEST = 0.2  # the least cosine of a surface's tilt
_Z_UP = Pose(rotation=(math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)))
_HALF_TURN = Pose(rotation=(1.0, 0.0, 0.0, 0.0))  # about x, in either frame
_MOST_VOXELS_ACROSS = 4096  # for a mesh that has no voxel size of its own


def asset_of(world: World, origin: Origin | None, path: Path) -> tuple[list[bytes], list[str]]:
    """The file in parts, and in words all that it could not hold. It takes the place of any bake at `path`."""
    identity, replaced = _replaced_bake(path)
    copy = _without(world, origin.scene_parts if origin else [])
    frame, losses = copy.frame, list[str]()
    if origin is None:
        is_alike = replaced and abs(replaced.pose.matrix["xyz".index(frame.up or "z"), 1]) > _STEEPEST
        pose = replaced.pose if replaced and is_alike else _Z_UP if frame.up == "z" else IDENTITY
        origin = Origin(replaced.agent_type if replaced else 0, pose, [])
    elif replaced and replaced.agent_type != origin.agent_type:
        losses.append(
            f"the bake that was there was for the agent type {replaced.agent_type}, not {origin.agent_type}"
        )
    # A 2D game's asset has -z up. Opened in 3D, its ground was turned over to face +z.
    is_turned_over = frame.up == "z" and origin.pose.matrix[2, 1] < -_STEEPEST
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
    return asset_bytes(_body(path.stem, ground, links, settings, origin), identity), losses


def _replaced_bake(path: Path) -> tuple[int, Origin | None]:
    """The id that scenes know the file's bake by, and where it belongs."""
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
    ((identity, bake),) = bakes.items()
    pose = unity_pose(bake.position, np.array(bake.rotation))
    return identity, Origin(int(bake.settings.get("agentTypeID", 0)), pose, [])


def _without(world: World, scene_parts: list[Any]) -> World:
    """A copy without the scene's own links and obstacles, which Unity adds as the game runs."""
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
    """What carries the asset's own inner frame to the mesh's."""
    if frame.up is None:
        half = math.atan2(pose.matrix[1, 0], pose.matrix[0, 0]) / 2
        return Pose((*pose.position[:2], 0.0), (0.0, 0.0, math.sin(half), math.cos(half)))
    x, y, height = frame.inward(np.array(pose.position)).tolist()
    turn = pose @ _Z_UP.inverse() if frame.up == "z" else pose
    return Pose((x, y, height), convert_rotation(turn.rotation, frame))


def _ground(world: World, to_local: Pose, losses: list[str]) -> TileData:
    slots = world.snapshot.numbering.slots
    surfaces = surfaces_of(world.mesh, slots)
    is_level = world.mesh.layout.poses[surfaces, :, 2] @ to_local.matrix[2, :3] >= _STEEPEST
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
    links = []
    for link in (world.links[key] for key in sorted(world.links)):
        if link.active:
            start, end = ((to_local @ link._carrier_pose()).point(point) for point in link._spec[:2])
            links.append(link._spec._replace(start=start, end=end))
    for count, loss in (
        (len(world.links) - len(links), "links that are switched off are left out"),
        (sum(link.width > 0 for link in links), "wide links are crossed at their middles"),
        (sum(link.cost_modifier is not None for link in links), "links lose their cost_modifier"),
        (sum(link.capacity is not None for link in links), "links lose their capacity"),
        (sum(link.name is not None for link in links), "links lose their name"),
    ):
        losses += [f"{loss} ({count:,})"] * (count > 0)
    return links


def _settings_for(world: World, ground: TileData) -> BakeSettings:
    """Those for a mesh that was not baked."""
    agent, size = world.agent, float(np.ptp(ground.corners[..., :2], axis=(0, 1)).max())
    voxel = agent.voxel_size or max(agent.radius / VOXELS_PER_RADIUS, size / _MOST_VOXELS_ACROSS)
    height = agent.height or BakeSettings.agent_height
    return BakeSettings(
        agent.radius, height, step_height=agent.step_height or min(voxel, height), voxel_size=voxel
    )


def _body(
    name: str, ground: TileData, links: list[LinkSpec], settings: BakeSettings, origin: Origin
) -> bytes:
    """The fields of a NavMeshData, in the order of `asset_layout`."""
    voxel = settings.effective_voxel_size
    tiles = tiles_of(ground, voxel, settings.tile_size, origin.agent_type, settings.agent_height)
    agent = settings.agent_radius, settings.agent_height, settings.max_slope, settings.step_height
    limits = settings.drop_height, settings.jump_distance, settings.min_region_area
    has_own_voxel = not math.isclose(voxel * VOXELS_PER_RADIUS, settings.agent_radius, rel_tol=1e-5)
    grid = has_own_voxel, voxel, settings.tile_size != BakeSettings.tile_size, settings.tile_size
    low, high = UNITY_FRAME.outward(_extent(ground))
    return b"".join(
        [
            bytes(40),  # it is no part of a prefab
            _counted_bytes(name.encode(errors="replace")),
            struct.pack("<i", len(tiles)),
            *(_counted_bytes(tile) + bytes(16) for tile in tiles),  # with no hash of its sources
            struct.pack("<i7fifiii4x", origin.agent_type, *agent, *limits, *grid, settings.height_mesh),
            struct.pack(
                "<iii", 0, 0, len(links)
            ),  # heights are in the tiles, not in heightmaps or height meshes
            *(_link_bytes(link, settings.agent_radius or voxel) for link in links),
            struct.pack("<6f", *(low + high) / 2, *(high - low) / 2),
            struct.pack("<7fi", *origin.pose.rotation, *origin.pose.position, origin.agent_type),
        ]
    )


def _extent(ground: TileData) -> Floats:
    points = np.concatenate([ground.corners, ground.detail.corners]).reshape(-1, 3)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _link_bytes(link: LinkSpec, radius: float) -> bytes:
    ends = UNITY_FRAME.outward(np.array(link[:2])).ravel()
    return struct.pack("<7fHBB", *ends, radius, LINK_KINDS.index(link.kind), link.area, link.bidirectional)


def _counted_bytes(content: bytes) -> bytes:
    return struct.pack("<i", len(content)) + content + bytes(-len(content) % 4)
