"""Reads a Detour file into a world that has a tile for each of Detour's, joined exactly where Detour joins them."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.detour.areas import Label, number_labels
from navmesh.formats.detour.layout import AREA_BITS, SEAM_SLACK, StoredTile
from navmesh.formats.detour.parsing import parse
from navmesh.formats.polygon_tiles.decoding import (
    Y_UP,
    PolygonTile,
    joined,
    polygon_tile,
    require,
    rounding_of,
    signed_areas,
)
from navmesh.formats.reading import Limit, expecting, read_bytes, warn
from navmesh.geometry.areas import JUMP, NOT_WALKABLE, WALKABLE
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.geometry.poses import IDENTITY
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.build import build_mesh
from navmesh.mesh.faces import Faces, next_corners
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.stitching import SeamTolerance, stitch
from navmesh.mesh.tile_data import AgentSize, LinkSpec, TileData
from navmesh.mesh.views import as_one_tile
from navmesh.mesh.welding import lowest_connected
from navmesh.query.probes import heights_at
from navmesh.support import checks
from navmesh.support.arrays import Ints
from navmesh.support.words import counted
from navmesh.world.handles import add_link
from navmesh.world.links import Point, snap_end
from navmesh.world.pieces import Piece
from navmesh.world.placing import add_tile, new_world
from navmesh.world.world import World

_ALL_FLAGS = 0xFFFF
_HABITAT_WALK = 1


def read_detour(path: Path, *, include_flags: int | None = None, exclude_flags: int = 0) -> World:
    """Returns the world in a Detour file.

    As with Detour's own filter, a polygon needs one of `include_flags` and none of `exclude_flags`.
    """
    if include_flags is not None:
        include_flags = checks.integer(include_flags, "include_flags", minimum=0, maximum=_ALL_FLAGS)
    exclude_flags = checks.integer(exclude_flags, "exclude_flags", minimum=0, maximum=_ALL_FLAGS)
    content = read_bytes(path)
    with expecting(path, "Detour data"):
        stored, is_habitat = parse(content, path)
        Limit.OBJECTS.check(path, len(stored), "tiles")
        Limit.TRIANGLES.check(path, sum(len(tile.triangles) for tile in stored))
        if not any(len(tile.patches) for tile in stored):
            raise EmptyMeshError(f"{path}: the tile set has no polygons")
        if include_flags is None:
            include_flags = _HABITAT_WALK if is_habitat else _ALL_FLAGS
        areas, names = _areas(stored, include_flags, exclude_flags, path)
        agent = _agent(stored[0].header)
        tiles = [
            _decoded_tile(tile, own) for tile, own in zip(stored, areas, strict=True) if len(tile.patches)
        ]
        whole, source_tiles = joined(tiles, _seam_tolerances(tiles, agent))
        if len(source_tiles) == 0:
            raise EmptyMeshError(f"{path}: no polygon has any area and flags that let it be walked")
        world = _world_of_tiles(NavMeshData(whole, Y_UP, agent, area_names=names), source_tiles)
        _add_links(world, stored, areas, path)
    return world


def _areas(
    stored: list[StoredTile], include_flags: int, exclude_flags: int, path: Path
) -> tuple[list[Ints], dict[int, str]]:
    """Returns our area for each polygon of each tile, and the names of those areas."""
    polygons = np.concatenate([tile.polygons for tile in stored])
    keys = (polygons["area_and_type"].astype(np.int64) % (1 << AREA_BITS)) << 16 | polygons["flags"]
    distinct, which = np.unique(keys, return_inverse=True)
    labels = [Label(key >> 16, key & _ALL_FLAGS) for key in distinct.tolist()]
    numbers, names, sharing = number_labels(
        label for label in labels if label.flags & include_flags and not label.flags & exclude_flags
    )
    if sharing:
        warn(
            path,
            f"there are too few areas for its {len(numbers):,} pairs of an area and flags, so {len(sharing):,} "
            f"share another's, such as {sharing[0].name}",
        )
    areas = np.array([numbers.get(label, NOT_WALKABLE) for label in labels])[which]
    return np.split(areas, np.cumsum([len(tile.polygons) for tile in stored])[:-1]), names


def _agent(header: Any) -> AgentSize:
    """Returns the agent's size from a tile's header. Detour's tree has one step to a voxel, which gives its size."""
    # The shortest decimal for a float32 is what was typed.
    radius, height, climb = [
        checks.distance(float(str(header[name])), f"the agent's {name}")
        for name in ("radius", "height", "climb")
    ]
    scale = float(header["tree_scale"])
    return AgentSize(
        radius, height, climb, checks.distance(float(f"{1 / scale:.6g}") if scale else 0, "the cell size")
    )


def _decoded_tile(tile: StoredTile, areas: Ints) -> PolygonTile:
    """Decodes a tile's ground polygons, and checks that they are plausible, since the file has no checksum."""
    count = len(tile.patches)
    ground = polygon_tile(
        tile.vertices,
        tile.polygons[:count],
        areas[:count],
        tile.patches,
        tile.detail_vertices,
        tile.triangles,
    )
    low, high = Y_UP.inward(checks.coordinates(tile.header["box"], "a tile's box"))[:, :2]
    slack = (high - low).max() / 2 + rounding_of([ground])
    for points in (ground.faces.points[:, :2], ground.detail.corners[..., :2]):
        require(
            ((points >= low - slack) & (points <= high + slack)).all(), "has a vertex far outside its box"
        )
    areas = signed_areas(ground.faces)
    require(areas.sum() >= -np.abs(areas).sum() / 2, "has polygons that are wound backwards")
    return ground


def _seam_tolerances(tiles: list[PolygonTile], agent: AgentSize) -> list[SeamTolerance]:
    """Returns the tolerances to join tiles by, the closest first.

    Detour joins a seam whose sides are within two steps of each other at either end.
    """
    sideways = min(SEAM_SLACK, max(agent.voxel_size / 100, 2 * rounding_of(tiles)))
    rise = 2 * agent.step_height + sideways
    return [SeamTolerance(sideways, rise), SeamTolerance(sideways, 10 * max(agent.height, rise), rise)]


def _add_links(world: World, stored: list[StoredTile], areas: list[Ints], path: Path) -> None:
    """Adds the off-mesh connections as links. One that Detour would not use is added, but is not active."""
    links, unattached = [], 0
    for tile, own in zip(stored, areas, strict=True):
        for link in tile.links:
            given = Y_UP.points(link["ends"], "an off-mesh connection's end").tolist()
            radius = checks.distance(float(link["radius"]), "an off-mesh connection's radius")
            ends, area = [_snapped_end(world, tuple(end), radius) for end in given], int(own[link["polygon"]])
            unattached += None in ends
            spec = LinkSpec(
                ends[0] or tuple(given[0]),
                ends[1] or tuple(given[1]),
                bidirectional=bool(link["is_two_way"] & 1),
                name=str(link["user_id"]) if link["user_id"] else None,
            )
            is_active = None not in ends and area != NOT_WALKABLE
            links.append((spec._replace(area=WALKABLE if area == NOT_WALKABLE else area), is_active))
    with world.editing():
        if any((own == JUMP).any() for own in areas):
            world.set_costs({JUMP: 1.0})  # to Detour it is an area like any other
        for spec, is_active in links:
            add_link(world, spec, must_find_ground=False).active = is_active
    if unattached:
        what = counted(unattached, "off-mesh connection")
        warn(path, f"{what} found no ground within the radius at an end, and became inactive links")


def _snapped_end(world: World, point: Point, radius: float) -> Point | None:
    """Returns the point of the ground that a connection's end attaches to, or None if it is beyond `radius`."""
    reach = math.hypot(radius, max(world.agent.step_height, world.agent.height))
    anchor = snap_end(world.base, point, reach)
    is_attached = anchor.triangle != NONE and math.dist(anchor.point[:2], point[:2]) <= radius
    return anchor.point if is_attached else None


def _world_of_tiles(data: NavMeshData, source_tiles: Ints) -> World:
    """Divides ground that is already joined into tiles again. `source_tiles` has that of each triangle.

    Our tiles join wherever they meet within a step. Tiles that Detour joins across a taller step, or keeps apart by a
    thin wall, would change by that rule, so they stay together as one tile.
    """
    if source_tiles.min() == source_tiles.max():
        return new_world(data)
    step, whole = max(data.agent.step_height, data.agent.voxel_size), build_mesh(data.tile, is_flat=False)
    edges = np.flatnonzero((whole.twin != WALL) & (source_tiles.repeat(3) != source_tiles[whole.twin // 3]))
    tails, heads = whole.xy[edges], whole.xy[whole.twin[edges]]
    points = np.concatenate([tails, (tails + heads) / 2, heads])
    sides = np.tile([edges // 3, whole.twin[edges] // 3], 3).astype(np.int64)
    heights = np.zeros(sides.shape)
    for triangles, found in zip(sides, heights, strict=True):
        heights_at(whole, triangles, points, found)
    too_tall = sides[:, np.abs(heights[0] - heights[1]) > step]

    pairs = source_tiles[np.concatenate([too_tall, _across_thin_walls(data.tile, step)], axis=1)]
    groups = lowest_connected(int(source_tiles.max()) + 1, *pairs)[source_tiles]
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
    """Returns two rows of triangles that face each other through a wall that could be a tile's border."""
    points, sizes = tile.corners.reshape(-1, 3), np.full(len(tile.corners), 3)
    is_wall = (tile.twins == WALL) & (points == points[next_corners(sizes)])[:, :2].any(axis=1)
    weld = Tolerances.of(points[:, :2]).weld
    faces, origins = stitch(Faces(points, sizes, tile.twins, tile.areas), SeamTolerance(weld, step), is_wall)
    opened = np.flatnonzero(is_wall[origins] & (faces.twins != WALL))
    return np.array([origins[opened], origins[faces.twins[opened]]]) // 3
