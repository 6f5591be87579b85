"""Taking a mesh as it is at one moment, so that it can be placed in another."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from navmesh.carving.tilting import carried
from navmesh.errors import EmptyMeshError
from navmesh.geometry.frame import Frame
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.layout import FIXED
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.tile_data import AgentSize, TileData
from navmesh.mesh.views import as_one_tile, surfaces_of
from navmesh.paths.landmarks.tile import measure_tile_landmarks
from navmesh.world.links import snap_end
from navmesh.world.states import LinkState, ShapeState, SurfaceState, TileState, WorldSettings
from navmesh.world.world import World

GROUND = (
    0  # in a piece's states, the key of its fixed ground. What rides on that is in the piece's coordinates.
)


class Piece(NamedTuple):
    """The ground, shapes and links of a mesh, as states that belong to no world."""

    frame: Frame
    agent: AgentSize
    ground: TileState | None  # its fixed tiles as one, if they stand upright
    surfaces: tuple[tuple[SurfaceState, TileState], ...]  # the others
    shapes: tuple[ShapeState, ...]
    links: tuple[LinkState, ...]
    area_names: Mapping[int, str]
    volume_areas: int

    @staticmethod
    def of_data(data: NavMeshData, built: BuiltTile | None = None) -> "Piece":
        """Makes a piece of what a builder or a reader gave. A link whose end finds no mesh is left out.

        One that was baked with bounds keeps them all, since they may lead to the next piece.
        """
        ground = TileState(built or build_tile(data.tile, data.frame), IDENTITY, GROUND)
        reach = WorldSettings.of(data).with_tile(ground, True).snap_distance
        links = [
            link
            for link in data.links
            if (data.recipe and data.recipe.bounds)
            or all(snap_end(ground.built.mesh, end, reach).triangle != NONE for end in link[:2])
        ]
        states = tuple(LinkState(link, True, GROUND, True) for link in links)
        return Piece(data.frame, data.agent, ground, (), (), states, data.area_names, data.volume_areas)

    @staticmethod
    def of_world(world: World) -> "Piece":
        """Makes a piece of a world as it was last committed."""
        with world.reading():
            if Piece not in world.derived:
                world.derived[Piece] = _take(world)
            return world.derived[Piece]._replace(area_names=dict(world.area_names))


def build_tile(tile: TileData, frame: Frame) -> BuiltTile:
    """Derives all that a tile needs from its triangles, landmarks included."""
    built = BuiltTile(tile, frame.up is None)
    built.landmarks = measure_tile_landmarks(built.mesh)
    return built


def _take(world: World) -> Piece:
    fixed, ground = world.live.surfaces.by_index.get(FIXED), None
    surfaces = [
        (world.states[tile.surface], tile)
        for tile in _states(world, world.tiles)
        if tile.surface != world.settings.fixed_surface
    ]
    if fixed and fixed.bounds is not None:
        built, pose = _fixed_ground(world)
        if fixed.pose.is_upright:
            ground = TileState(built, fixed.pose @ pose, GROUND)
        else:
            surfaces.insert(0, (SurfaceState(fixed.pose), TileState(built, pose, fixed.key)))
    if not ground and not surfaces:
        raise EmptyMeshError("the piece has no ground: its tiles and surfaces were all removed")
    others = {tile.surface for _, tile in surfaces}

    def pose_of(surface: int | None) -> Pose:
        return IDENTITY if surface is None else world.states[surface].pose

    shapes = []
    for key, shape in zip(sorted(world.shapes), _states(world, world.shapes), strict=True):
        if shape.surface in others:
            shapes.append(shape)
        elif ground:
            shapes.append(ShapeState(carried(shape.placement, pose_of(shape.surface)), GROUND))
        if shape.surface is None:
            shapes += [
                ShapeState(seen, on) for on, seen in world.live.shapes.as_surfaces_see(key) if on in others
            ]
    links = []
    for key, link in zip(sorted(world.links), _states(world, world.links), strict=True):
        if link.surface not in others:
            start, end = (pose_of(link.surface).point(point) for point in link.spec[:2])
            anchors = world.live.links.anchors(key)
            is_internal = bool(ground and anchors and all(anchor.surface == FIXED for anchor in anchors))
            link = LinkState(link.spec._replace(start=start, end=end), link.active, GROUND, is_internal)
        links.append(link)
    return Piece(
        world.frame,
        world.agent,
        ground,
        tuple(surfaces),
        tuple(shapes),
        tuple(links),
        {},
        world.settings.volume_areas,
    )


def _states(world: World, handles: Mapping[int, Any]) -> list[Any]:
    return [world.states[key] for key in sorted(handles)]


def _fixed_ground(world: World) -> tuple[BuiltTile, Pose]:
    tiles = tuple(tile for tile in world.live.numbering.tiles if tile.surface == FIXED)
    if len(tiles) == 1:
        return tiles[0].built, tiles[0].pose
    slots = Numbering.of(world.base, tiles).slots
    return build_tile(
        as_one_tile(world.base, slots[np.flatnonzero(surfaces_of(world.base, slots) == FIXED)]), world.frame
    ), IDENTITY
