"""Places baked ground in a world where Unity has it. Poses come in Unity's axes, and the ground with y up."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navmesh.formats.unity.tiles import UNITY_FRAME
from navmesh.geometry.frame import FLAT, Frame
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.poses import IDENTITY, Pose, convert_rotation
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import Detail, TileData, no_detail
from navmesh.support.arrays import Floats
from navmesh.world import placing
from navmesh.world.ground import Tile
from navmesh.world.pieces import Piece
from navmesh.world.world import World

_ALIGNED = 1 - 1e-9  # the cosine of a turn that float32 quaternions cannot tell from none


class PosedData(NamedTuple):
    """The ground of one surface, and where that surface stands."""

    data: NavMeshData
    pose: Pose


def lie_flat(grounds: Sequence[PosedData]) -> bool:
    """Returns whether the surfaces make a 2D level: their up is -z, and no floor has room to be above another."""
    if not grounds or any(pose.matrix[2, 1] > -_ALIGNED for _, pose in grounds):
        return False
    depths = np.concatenate([pose.position[2] - data.tile.corners[..., 2].ravel() for data, pose in grounds])
    return bool(np.ptp(depths) < min(data.agent.height for data, _ in grounds))


def flattened(data: NavMeshData) -> NavMeshData:
    """Returns the ground as seen from above, which takes a surface's (x, z) to the (x, y) of a 2D game."""
    tile = dataclasses.replace(data.tile, corners=data.tile.corners * (1, 1, 0) + 0.0, detail=no_detail())
    links = tuple(
        link._replace(start=(*link.start[:2], 0.0), end=(*link.end[:2], 0.0)) for link in data.links
    )
    agent = data.agent._replace(height=0.0, step_height=0.0)
    return dataclasses.replace(data, tile=tile, frame=FLAT, agent=agent, links=links, recipe=None)


def world_of_surfaces(grounds: Sequence[PosedData], is_flat: bool) -> tuple[World, list[Tile]]:
    """Returns a world with a surface for each ground, and their tiles. The first is the fixed one."""
    pieces = [flattened(data) if is_flat else data for data, _ in grounds]
    poses = [_flat_pose(pose) if is_flat else _inner_pose(pose) for _, pose in grounds]
    world = placing.new_world(pieces[0])
    if len(grounds) > 1 or not poses[0].is_identity:
        with world.editing() as draft:
            draft.starts_afresh, draft.is_edit = True, False
            world.surfaces[world.fixed_surface]._change(pose=poses[0])
            for data, pose in zip(pieces[1:], poses[1:], strict=True):
                # Unity joins the bakes of one agent type, even if the type was resized between them.
                placing.add_surface(world, Piece.of_data(data)._replace(agent=world.agent), pose)
    return world, [world.tiles[key] for key in sorted(world.tiles)]


def world_of_asset(data: NavMeshData, pose: Pose) -> World:
    """Returns the world of a lone asset.

    A pose that leaves the ground level, with y or z up, is applied to its coordinates. Any other tilts a surface.
    """
    up = pose.matrix[:, 1]
    if max(up[1], abs(up[2])) < _ALIGNED:
        return world_of_surfaces([PosedData(data, pose)], is_flat=False)[0]
    frame = Frame("y" if up[1] > _ALIGNED else "z")

    def moved(points: Floats) -> Floats:
        return frame.inward(pose.apply(UNITY_FRAME.outward(points)))

    tile = data.tile
    corners = moved(tile.corners)
    # The turn is only nearly level, and the two sides of a seam must not part for their difference in height.
    corners[..., :2] = moved(tile.corners * (1, 1, 0))[..., :2]
    tile = dataclasses.replace(
        tile, corners=corners, detail=tile.detail._replace(corners=moved(tile.detail.corners))
    )
    links = tuple(
        link._replace(
            start=tuple(moved(np.array(link.start)).tolist()), end=tuple(moved(np.array(link.end)).tolist())
        )
        for link in data.links
    )
    settings = dataclasses.replace(data.settings, grid_origin=pose.position, up=str(frame.up))
    tile = turned_over(tile) if up[2] < -_ALIGNED else tile
    return placing.new_world(
        dataclasses.replace(data, tile=tile, frame=frame, links=links, settings=settings)
    )


def turned_over(tile: TileData) -> TileData:
    """Returns the tile with each triangle's winding reversed."""
    mirrored = np.append(np.arange(len(tile.twins)).reshape(-1, 3)[:, ::-1], WALL)
    corners, detail_corners = (
        np.ascontiguousarray(each[:, (0, 2, 1)]) for each in (tile.corners, tile.detail.corners)
    )
    twins = mirrored[tile.twins[mirrored[:-1]]].astype(np.int32)
    return TileData(corners, twins, tile.areas, tile.polygons, Detail(detail_corners, tile.detail.polygons))


def _inner_pose(pose: Pose) -> Pose:
    """Converts a pose from Unity's axes to the inner frame."""
    x, y, z = pose.position
    inner = Pose((x, z, y), convert_rotation(pose.rotation, UNITY_FRAME))
    return IDENTITY if inner.is_identity else inner


def _flat_pose(pose: Pose) -> Pose:
    """Converts the pose of a 2D game's surface to a shift and a turn in the plane."""
    half = round(math.atan2(pose.matrix[1, 0], pose.matrix[0, 0]), 9) / 2
    return Pose((*pose.position[:2], 0.0), (0.0, 0.0, math.sin(half) + 0.0, math.cos(half)))
