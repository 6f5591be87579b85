"""Writes a world as a Detour tile set, with 32-bit references.

`contents_of` copies what is needed while the world is locked, and `tile_set` then does the slow work without it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.detour import layout
from navmesh.formats.detour.areas import Label, labels_of
from navmesh.formats.detour.layout import StoredTile
from navmesh.formats.detour.splitting import Grid, split
from navmesh.formats.polygon_tiles.decoding import PORTAL, Y_UP
from navmesh.formats.polygon_tiles.detail import detail_over, with_detail_spread
from navmesh.formats.polygon_tiles.encoding import (
    MIN_UP_COSINE,
    box_tree,
    detail_arrays,
    ground_of,
    polygon_arrays,
    polygon_boxes,
    polygon_rings,
    tile_borders,
)
from navmesh.formats.polygon_tiles.merging import Polygons
from navmesh.geometry.areas import AREA_COUNT
from navmesh.mesh.layout import FIXED
from navmesh.mesh.tile_data import AgentSize, LinkSpec, TileData
from navmesh.mesh.views import surfaces_of
from navmesh.support.arrays import Floats, Ints
from navmesh.support.words import counted
from navmesh.world.world import World

_REFERENCE_BITS = 22  # for a tile and a polygon together
# Detour's number for the neighbouring tile at each (column, row) offset.
_SIDES = {(1, 0): 0, (1, 1): 1, (0, 1): 2, (-1, 1): 3, (-1, 0): 4, (-1, -1): 5, (0, -1): 6, (1, -1): 7}
_SAME_TILE = 255
_TREE_STEPS = 65_000  # across a tile's box; the tree's coordinates have 16 bits


class Contents(NamedTuple):
    """A world as it stands now, in the inner frame."""

    ground: TileData
    links: list[LinkSpec]
    agent: AgentSize
    labels: list[Label]
    losses: list[str]  # what Detour's files cannot hold, in words


def contents_of(world: World) -> Contents:
    """Returns the ground and the links that Detour can hold. Call it while reading the world."""
    mesh, slots, losses = world.mesh, world.snapshot.numbering.slots, []
    surfaces = surfaces_of(mesh, slots)
    is_level = mesh.layout.poses[surfaces, 2, 2] >= MIN_UP_COSINE
    if not is_level.any():
        raise EmptyMeshError("every surface is tilted too far for Detour, whose ground must face up")
    if steep := len(np.unique(surfaces[~is_level])):
        losses.append(f"ground that does not face up is left out ({counted(steep, 'surface')})")
    if moving := len(np.unique(surfaces[is_level & (surfaces != FIXED)])):
        losses.append(f"surfaces are fixed where they now stand ({moving:,})")
    if world.frame.up == "z":
        losses.append("y is up, so (x, y, z) is written as (x, z, -y)")

    links = list(_open_links(world))
    ground, labels = ground_of(world, slots[is_level]), labels_of(world.area_names)
    for count, loss in (
        (len(world.links) - len(links), "closed links are left out"),
        (sum(link.width > 0 for link in links), "wide links are crossed at their middles"),
        (sum(link.cost_modifier is not None for link in links), "links lose their cost_modifier"),
    ):
        if count:
            losses.append(f"{loss} ({count:,})")
    used = sorted({*np.unique(ground.areas).tolist(), *(link.area for link in links)})
    if costs := [f"{labels[area].area}: {world.costs[area]:g}" for area in used if world.costs[area] != 1]:
        losses.append(f"area costs are not stored, so set them in Detour's filter ({', '.join(costs)})")
    return Contents(ground, links, world.agent, labels, losses)


def _open_links(world: World) -> Iterator[LinkSpec]:
    """Yields the open links between surfaces that face up, with their ends on the ground and in the world."""
    for key in sorted(world.links):
        anchors = world.live.links.anchors(key)
        if anchors and world.live.links.is_open(key):
            poses = [world.live.surfaces.by_index[anchor.surface].pose for anchor in anchors]
            if all(pose.matrix[2, 2] >= MIN_UP_COSINE for pose in poses):
                start, end = (pose.point(anchor.point) for pose, anchor in zip(poses, anchors, strict=True))
                yield world.states[key].spec._replace(start=start, end=end)


def tile_set(contents: Contents) -> tuple[list[bytes], list[str]]:
    """Returns the file's bytes in chunks, and a phrase for each thing that it could not hold."""
    ground, links, agent, labels = contents.ground, contents.links, contents.agent, contents.labels
    losses = list(contents.losses)
    ends = np.array([(link.start, link.end) for link in links]).reshape(-1, 2, 3)
    grid, parts = split(with_detail_spread(ground), ends[:, 0])
    rounding = float(np.spacing(np.float32(np.abs(ground.corners).max())))
    if rounding > max(agent.radius / 20, np.ptp(ground.corners, axis=(0, 1)).max() / 1e5):
        losses.append(f"so far from the origin, its 32-bit coordinates are only good to {rounding:.2g}")

    # Detour finds a link's ground, and a seam's other side, only within these.
    radius, climb = max(agent.radius, 8 * rounding), max(agent.step_height, 8 * rounding)
    records, end_cells = _link_records(links, ends, grid, radius)
    is_near = (np.abs(end_cells[:, 1] - end_cells[:, 0]) <= 1).all(axis=1)
    if not is_near.all():
        losses.append(f"links that reach past the next tile are left out ({(~is_near).sum():,})")
    link_labels = np.array(labels).reshape(AREA_COUNT, 2)[[link.area for link in links]]
    arrivals = Counter(map(tuple, end_cells[:, 1].tolist()))

    tiles, most_polygons, coarsened = [], 0, 0
    for cell, (part, polygons) in parts.items():
        borders = tile_borders(*grid.box(cell).tolist()) if len(parts) > 1 else {}
        tile, lost = _ground_arrays(part, polygons, borders, labels)
        tile.header["cell"] = *cell, 0
        tile.header["height"], tile.header["radius"], tile.header["climb"] = agent.height, agent.radius, climb
        own = is_near & (end_cells[:, 0] == cell).all(axis=1)
        tiles.append(_tile_bytes(tile, records[own], link_labels[own], arrivals[cell]))
        most_polygons, coarsened = max(most_polygons, len(tile.polygons) + int(own.sum())), coarsened + lost
    if coarsened:
        losses.append(
            f"polygons with over 255 detail triangles or vertices get coarse heights ({coarsened:,})"
        )
    return _with_headers(tiles, grid, float(ground.corners[..., 2].min()), most_polygons), losses


def _link_records(links: list[LinkSpec], ends: Floats, grid: Grid, radius: float) -> tuple[Any, Ints]:
    """Returns Detour's record of each link, and the cells of its two ends."""
    records, end_cells = np.zeros(len(links), layout.LINK), grid.cells_of(ends)
    records["ends"], records["radius"] = Y_UP.outward(ends), radius
    records["is_two_way"] = [link.bidirectional for link in links]
    records["side"] = [
        _SIDES.get((x, y), _SAME_TILE) for x, y in (end_cells[:, 1] - end_cells[:, 0]).tolist()
    ]
    records["user_id"] = [_user_id(link.name or "") for link in links]
    return records, end_cells


def _user_id(name: str) -> int:
    """Returns a link's name as a number if it is one that fits in 32 bits, and otherwise 0."""
    return int(name) if name.isdecimal() and len(name) <= 10 and int(name) < 2**32 else 0


def _with_headers(tiles: list[bytes], grid: Grid, bottom: float, most_polygons: int) -> list[bytes]:
    """Returns the header of the tile set, and then each tile after its reference and size."""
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


def _ground_arrays(
    tile: TileData, polygons: Polygons, borders: dict[int, tuple[int, float]], labels: Sequence[Label]
) -> tuple[StoredTile, int]:
    """Returns a stored tile without its links, and how many of its polygons lost their detail."""
    rings = polygon_rings(tile, polygons, borders)
    starts, ends = rings.starts.astype(np.float32), rings.ends.astype(np.float32)
    vertices, records = polygon_arrays(rings, starts, layout.POLYGON)
    records["area_and_type"], records["flags"] = np.array(labels)[rings.areas].T

    detail, owners, coarsened = detail_over(tile, polygons)
    detail = detail[:, ::-1].astype(np.float32)
    patches, detail_vertices, triangles = detail_arrays(
        detail, owners, starts, ends, rings.sizes, layout.PATCH
    )
    boxes = polygon_boxes(starts, detail, patches)

    header = np.zeros((), layout.TILE_HEADER)
    header["box"] = box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
    header["tree_scale"] = _TREE_STEPS / max(np.ptp(box, axis=0).max(), 1e-20)
    header["slots"] = rings.sizes.sum() + 4 * (records["neighbours"] >= PORTAL).sum()
    stored = StoredTile(
        header=header,
        vertices=Y_UP.outward(vertices),
        polygons=records,
        slots=(),
        patches=patches,
        detail_vertices=Y_UP.outward(detail_vertices),
        triangles=triangles,
        tree=box_tree((boxes - box[0]) * header["tree_scale"]),
        links=(),
    )
    return stored, coarsened


def _tile_bytes(tile: StoredTile, links: Any, labels: Ints, arrivals: int) -> bytes:
    """Returns a tile's bytes, with the `links` that start in it. Each of those has a row of `labels`.

    `arrivals` is the number of links that end in it, for which Detour needs slots too.
    """
    header, records = tile.header, np.zeros(len(links), layout.POLYGON)
    links["polygon"] = len(tile.polygons) + np.arange(len(links))
    records["corners"][:, :2] = len(tile.vertices) + np.arange(2 * len(links)).reshape(-1, 2)
    records["area_and_type"] = labels[:, 0] | layout.LINK_TYPE << layout.AREA_BITS
    records["flags"], records["size"] = labels[:, 1], 2
    header["magic"], header["version"] = layout.TILE_MAGIC, layout.TILE_VERSION
    header["first_link"] = len(tile.polygons)
    tile = tile._replace(
        vertices=np.concatenate([tile.vertices, links["ends"].reshape(-1, 3)]),
        polygons=np.concatenate([tile.polygons, records]),
        slots=np.zeros((header["slots"] + 4 * len(links) + 2 * arrivals, 12), np.uint8),
        links=links,
    )
    sections = []
    for name, kind in layout.section_types().items():
        header[name] = len(getattr(tile, name))
        sections.append(np.asarray(getattr(tile, name), kind.base).tobytes())
    return b"".join([header.tobytes(), *sections])
