"""A world as a Detour tile set, with 32-bit references."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.detour import layout
from navmesh.formats.detour.areas import Label, labels_of
from navmesh.formats.detour.detail import with_detail_spread
from navmesh.formats.detour.encoding import ground_arrays, tile_bytes
from navmesh.formats.detour.splitting import Cell, Grid, split
from navmesh.formats.polygon_tiles import Y_UP
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.mesh.faces import Faces, doubled_areas, next_corners
from navmesh.mesh.layout import FIXED
from navmesh.mesh.tile_data import AgentSize, Detail, LinkSpec, TileData
from navmesh.mesh.views import detail_of, in_world, surfaces_of, world_corners
from navmesh.mesh.welding import lowest_connected
from navmesh.support.arrays import Floats, Ints
from navmesh.support.words import counted
from navmesh.world.world import World

_REFERENCE_BITS = 22  # for a tile and a polygon together
_SIDES = {(1, 0): 0, (1, 1): 1, (0, 1): 2, (-1, 1): 3, (-1, 0): 4, (-1, -1): 5, (0, -1): 6, (1, -1): 7}
_SAME_TILE = 255
_STEEPEST = 0.2  # the least cosine of a surface's tilt


class Contents(NamedTuple):
    """A world as it stands now, in the inner frame."""

    ground: TileData
    links: list[LinkSpec]
    agent: AgentSize
    labels: list[Label]
    losses: list[str]  # what Detour's files cannot hold, in words


def contents_of(world: World) -> Contents:
    """Call it while reading the world."""
    mesh, slots, losses = world.mesh, world.snapshot.numbering.slots, []
    surfaces = surfaces_of(mesh, slots)
    is_level = mesh.layout.poses[surfaces, 2, 2] >= _STEEPEST
    if not is_level.any():
        raise EmptyMeshError("every surface is tilted too far for Detour, whose ground must face up")
    if steep := len(np.unique(surfaces[~is_level])):
        losses.append(f"ground that does not face up is left out ({counted(steep, 'surface')})")
    if moving := len(np.unique(surfaces[is_level & (surfaces != FIXED)])):
        losses.append(f"surfaces are fixed where they now stand ({moving:,})")
    if world.frame.up == "z":
        losses.append("y is up, so (x, y, z) is written as (x, z, -y)")

    links, closed = [], 0
    for link in (world.links[key] for key in sorted(world.links)):
        anchors = world.live.links.anchors(link._key)
        if anchors and world.live.links.is_open(link._key):
            poses = [world.live.surfaces.by_index[anchor.surface].pose for anchor in anchors]
            if all(pose.matrix[2, 2] >= _STEEPEST for pose in poses):
                start, end = (pose.point(anchor.point) for pose, anchor in zip(poses, anchors, strict=True))
                links.append(world.states[link._key].spec._replace(start=start, end=end))
                continue
        closed += 1
    ground, labels = ground_of(world, slots[is_level]), labels_of(world.area_names)
    for count, loss in (
        (closed, "closed links are left out"),
        (sum(link.width > 0 for link in links), "wide links are crossed at their middles"),
        (sum(link.cost_modifier is not None for link in links), "links lose their cost_modifier"),
    ):
        losses += [f"{loss} ({count:,})"] * (count > 0)
    used = sorted({*np.unique(ground.areas).tolist(), *(link.area for link in links)})
    if costs := [f"{labels[area].area}: {world.costs[area]:g}" for area in used if world.costs[area] != 1]:
        losses.append(f"area costs are not stored, so set them in Detour's filter ({', '.join(costs)})")
    return Contents(ground, links, world.agent, labels, losses)


def tile_set(contents: Contents) -> tuple[list[bytes], list[str]]:
    """The file in parts, and in words all that it could not hold."""
    ground, links, agent, labels, losses = contents
    ends = np.array([link[:2] for link in links]).reshape(-1, 2, 3)
    grid, parts = split(with_detail_spread(ground), ends[:, 0])
    rounding = float(np.spacing(np.float32(np.abs(ground.corners).max())))
    if rounding > max(agent.radius / 20, np.ptp(ground.corners, axis=(0, 1)).max() / 1e5):
        losses = [*losses, f"so far from the origin, its 32-bit coordinates are only good to {rounding:.2g}"]

    # Detour finds a link's ground, and a seam's other side, only within these.
    radius, climb = max(agent.radius, 8 * rounding), max(agent.step_height, 8 * rounding)
    records, homes = _link_records(links, ends, grid, radius)
    is_near = (np.abs(homes[:, 1] - homes[:, 0]) <= 1).all(axis=1)
    if not is_near.all():
        losses = [*losses, f"links that reach past the next tile are left out ({(~is_near).sum():,})"]
    link_labels = np.array(labels).reshape(AREA_COUNT, 2)[[link.area for link in links]]
    arrivals = Counter(map(tuple, homes[:, 1].tolist()))

    tiles, most_polygons, coarsened = [], 0, 0
    for cell, (part, polygons) in parts.items():
        tile, lost = ground_arrays(part, polygons, _borders(grid, cell) if len(parts) > 1 else {}, labels)
        tile.header["cell"] = *cell, 0
        tile.header["height"], tile.header["radius"], tile.header["climb"] = agent.height, agent.radius, climb
        own = is_near & (homes[:, 0] == cell).all(axis=1)
        tiles.append(tile_bytes(tile, records[own], link_labels[own], arrivals[cell]))
        most_polygons, coarsened = max(most_polygons, len(tile.polygons) + int(own.sum())), coarsened + lost
    if coarsened:
        losses = [
            *losses,
            f"polygons with over 255 detail triangles or vertices get coarse heights ({coarsened:,})",
        ]
    return _framed(tiles, grid, float(ground.corners[..., 2].min()), most_polygons), losses


def ground_of(world: World, slots: Ints, pose: Pose = IDENTITY) -> TileData:
    """These live triangles where they stand in the world, carried by `pose`. Detail is left uncut."""
    mesh = world.mesh
    edges = (3 * slots[:, None] + np.arange(3)).ravel()
    renumbered = np.full(len(mesh.twin) + 1, WALL, np.int32)
    renumbered[edges] = np.arange(len(edges))
    points, twins = pose.apply(world_corners(mesh, slots).reshape(-1, 3)), renumbered[mesh.twin[edges]]
    # Under a tilt, a step's two sides would part as seen from above.
    sizes, shared = np.full(len(slots), 3), np.flatnonzero(twins != WALL)
    points[:, :2] = points[lowest_connected(len(points), shared, next_corners(sizes)[twins[shared]]), :2]
    faces_up = doubled_areas(points.reshape(-1, 3, 3)) > 0
    faces, slots = Faces(points, sizes, twins, mesh.area[slots]).only(faces_up), slots[faces_up]

    _, firsts, polygons = np.unique(mesh.polygon[mesh.parent[slots]], return_index=True, return_inverse=True)
    details, owners = detail_of(mesh, slots[firsts])
    xy = mesh.detail_xy[details]
    fine = in_world(mesh, slots[firsts[owners]], np.dstack([xy.real, xy.imag, mesh.detail_height[details]]))
    fine = pose.apply(fine)
    is_solid = doubled_areas(fine) > 0
    detail = Detail(fine[is_solid], owners[is_solid])
    return TileData(faces.points.reshape(-1, 3, 3), faces.twins, faces.areas, polygons, detail)


def _borders(grid: Grid, cell: Cell) -> dict[int, tuple[int, float]]:
    low, high = grid.box(cell).tolist()
    return {0: (0, high[0]), 2: (1, high[1]), 4: (0, low[0]), 6: (1, low[1])}


def _link_records(links: list[LinkSpec], ends: Floats, grid: Grid, radius: float) -> tuple[Any, Ints]:
    """Detour's record of each link, and the cells of its two ends."""
    records, homes = np.zeros(len(links), layout.LINK), grid.cells_of(ends)
    records["ends"], records["radius"] = Y_UP.outward(ends), radius
    records["is_two_way"] = [link.bidirectional for link in links]
    records["side"] = [_SIDES.get((x, y), _SAME_TILE) for x, y in (homes[:, 1] - homes[:, 0]).tolist()]
    records["user_id"] = [_user_id(link.name or "") for link in links]
    return records, homes


def _user_id(name: str) -> int:
    return int(name) if name.isdecimal() and len(name) <= 10 and int(name) < 2**32 else 0


def _framed(tiles: list[bytes], grid: Grid, bottom: float, most_polygons: int) -> list[bytes]:
    tile_bits, polygon_bits = (len(tiles) - 1).bit_length(), max(most_polygons - 1, 1).bit_length()
    if tile_bits + polygon_bits > _REFERENCE_BITS:
        raise InvalidInputError(
            f"{len(tiles):,} tiles of up to {most_polygons:,} polygons are too many for Detour's 32-bit "
            "references: save parts of the mesh, built with bounds="
        )
    origin, capacities = (grid.origin[0], bottom, grid.origin[1]), (1 << tile_bits, 1 << polygon_bits)
    header = layout.SET_MAGIC, layout.SET_VERSION, len(tiles), *origin, *grid.extent, *capacities
    chunks = [layout.SET_HEADER.pack(*header)]
    for index, tile in enumerate(tiles):
        # A reference is a salt of 1, the tile's number, and room for a polygon's.
        chunks += [layout.RECORD.pack(((1 << tile_bits) + index) << polygon_bits, len(tile)), tile]
    return chunks
