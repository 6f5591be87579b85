"""Placing a file's tiles in a world, so that they join exactly where Detour joins them."""

from dataclasses import replace

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.poses import IDENTITY
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.build import build_mesh
from navmesh.mesh.faces import Faces, next_corners
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.stitching import SeamTolerance, stitch
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.views import as_one_tile
from navmesh.mesh.welding import lowest_connected
from navmesh.query.probes import heights_at
from navmesh.support.arrays import Ints
from navmesh.world.pieces import Piece
from navmesh.world.placing import add_tile, new_world
from navmesh.world.world import World


def world_of_tiles(data: NavMeshData, homes: Ints) -> World:
    """`data` holds all the ground, already joined, and `homes` names the tile of each triangle.

    Our tiles join wherever they meet within a step. Those that Detour treats otherwise are kept together as one.
    """
    if homes.min() == homes.max():
        return new_world(data)
    step, whole = max(data.agent.step_height, data.agent.voxel_size), build_mesh(data.tile, is_flat=False)
    edges = np.flatnonzero((whole.twin != WALL) & (homes.repeat(3) != homes[whole.twin // 3]))
    tails, heads = whole.xy[edges], whole.xy[whole.twin[edges]]
    points = np.concatenate([tails, (tails + heads) / 2, heads])
    sides = np.tile([edges // 3, whole.twin[edges] // 3], 3).astype(np.int64)
    heights = np.zeros(sides.shape)
    for triangles, found in zip(sides, heights, strict=True):
        heights_at(whole, triangles, points, found)
    too_tall = sides[:, np.abs(heights[0] - heights[1]) > step]

    pairs = homes[np.concatenate([too_tall, _across_thin_walls(data.tile, step)], axis=1)]
    groups = lowest_connected(int(homes.max()) + 1, *pairs)[homes]
    order = np.argsort(groups, kind="stable")
    first, *others = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    world = new_world(replace(data, tile=as_one_tile(whole, first)))
    try:
        with world.editing():
            for triangles in others:
                add_tile(world, Piece.of_data(replace(data, tile=as_one_tile(whole, triangles))), IDENTITY)
    except InvalidInputError:  # tiles overlap, which only the triangles of one tile may
        return new_world(data)
    return world


def _across_thin_walls(tile: TileData, step: float) -> Ints:
    """Two rows of triangles that face each other through a wall which could be a tile's border."""
    points, sizes = tile.corners.reshape(-1, 3), np.full(len(tile.corners), 3)
    is_wall = (tile.twins == WALL) & (points == points[next_corners(sizes)])[:, :2].any(axis=1)
    weld = Tolerances.of(points[:, :2]).weld
    faces, origins = stitch(Faces(points, sizes, tile.twins, tile.areas), SeamTolerance(weld, step), is_wall)
    opened = np.flatnonzero(is_wall[origins] & (faces.twins != WALL))
    return np.array([origins[opened], origins[faces.twins[opened]]]) // 3
