"""Placing pieces in a world, as tiles or as surfaces, and replacing them."""

import math
from dataclasses import replace
from typing import Any

from navmesh.carving.tilting import carried
from navmesh.errors import InvalidInputError
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.box_tree import extent_of
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.overlaps import find_overlap
from navmesh.mesh.tile_data import no_tile
from navmesh.world.draft import Draft
from navmesh.world.ground import Surface, Tile
from navmesh.world.handles import Link, Obstacle
from navmesh.world.pieces import GROUND, Piece
from navmesh.world.states import ShapeState, SurfaceState, TileState, WorldSettings
from navmesh.world.world import World


def new_world(
    data: NavMeshData, built: BuiltTile | None = None, piece: Piece | None = None, costs: Any = None
) -> World:
    """Makes a world whose first tile is `data`, or a `piece` that holds it."""
    world = World(data)
    with world.editing() as draft:
        draft.starts_afresh, draft.is_edit = True, False
        world.first_tile = add_tile(world, piece or Piece.of_data(data, built), IDENTITY)._key
        if costs is not None:
            world.set_costs(dict(enumerate(costs.tolist())))
    return world


def add_tile(world: World, piece: Piece, pose: Pose) -> Tile:
    """Places a piece as a fixed tile, at an upright pose in the world."""
    _check_fit(world, piece)
    if piece.ground is None:
        raise InvalidInputError("the piece has only tilted or moving surfaces, so place it with add_surface")
    with world.editing() as draft:
        home = world.state_of(world.fixed_surface) or SurfaceState(is_fixed=True)
        if not home.pose.is_upright:
            raise InvalidInputError("the first surface is tilted, so no tile can join it; use add_surface")
        local = pose if home.pose.is_identity else home.pose.inverse() @ pose
        state = TileState(piece.ground.built, local @ piece.ground.pose, world.fixed_surface)
        _check_clear(world, draft, state, home.pose)
        if world.state_of(world.fixed_surface) is None:
            surface = Surface(world)
            world.put({surface: home})
            draft.settings = draft.settings._replace(fixed_surface=surface._key)
        surface = draft.handles.get(world.fixed_surface) or world.surfaces[world.fixed_surface]
        tile = Tile(world, surface)
        _put_tile(world, draft, tile, state._replace(surface=surface._key))
        _bring_along(world, draft, piece, tile, surface, local, pose)
        return tile


def add_surface(world: World, piece: Piece, pose: Pose) -> Surface:
    """Places a piece as a surface of its own, at any pose in the world."""
    _check_fit(world, piece)
    with world.editing() as draft:
        surface = Surface(world)
        world.put({surface: SurfaceState(pose)})
        if piece.ground:
            _put_tile(world, draft, Tile(world, surface), piece.ground._replace(surface=surface._key))
        _bring_along(world, draft, piece, surface, surface, IDENTITY, pose)
        return surface


def replace_tile(world: World, tile: Tile, data: NavMeshData) -> None:
    """Gives a tile new triangles. Their generated links replace the old, and all else stays."""
    piece = Piece.of_data(data)
    assert piece.ground
    with world.editing() as draft:
        tile._check_present()
        state = tile._state._replace(built=piece.ground.built)
        if state.surface == world.fixed_surface:
            _check_clear(world, draft, state, tile._carrier_pose(), tile._key)
        if tile._key == world.first_tile:
            draft.settings = draft.settings._replace(data=replace(data, tile=no_tile(), links=()))
            if len(world.tiles) == 1 and not draft.moves_ground:
                draft.starts_afresh = True
                draft.settings = WorldSettings.of(draft.settings.data)._replace(
                    costs=draft.settings.costs, fixed_surface=state.surface
                )
        _put_tile(world, draft, tile, state)
        # A generated link that the new bake makes again keeps its handle, and stays off if it was off.
        owner = tile if state.surface == world.fixed_surface else tile._owner
        known = {
            link._spec: link
            for link in owner._belongings
            if isinstance(link, Link) and link._is_present and link.kind != "manual"
        }
        for link in piece.links:
            spec = link.spec._replace(
                start=state.pose.point(link.spec.start), end=state.pose.point(link.spec.end)
            )
            if known.pop(spec, None) is None:
                world.put({Link(world, owner): link._replace(spec=spec, surface=state.surface)})
        world.put(dict.fromkeys(known.values()))


def _put_tile(world: World, draft: Draft, tile: Tile, state: TileState) -> None:
    is_fixed = state.surface == world.fixed_surface
    world.put({tile: state})
    draft.settings = draft.settings.with_tile(state, is_fixed)
    if is_fixed:
        draft.fixed_tiles.put(tile._key, extent_of(state.pose.bounds(state.built.bounds)))


def _bring_along(
    world: World, draft: Draft, piece: Piece, owner: Any, carrier: Surface, local: Pose, pose: Pose
) -> None:
    """Places all of a piece but its ground. `local` takes it to the carrier's coordinates, and `pose` to the world."""
    owners = {GROUND: owner}
    for state, tile in piece.surfaces:
        surface = owners[tile.surface] = Surface(world, owner)
        world.put({surface: SurfaceState(pose @ state.pose, state.active)})
        _put_tile(world, draft, Tile(world, surface), tile._replace(surface=surface._key))
    for placement, on in piece.shapes:
        own = owners[on or GROUND]
        shape = (
            ShapeState(carried(placement, local), carrier._key)
            if on == GROUND
            else ShapeState(placement, own._key)
        )
        world.put({Obstacle(world, own): shape})
    for link in piece.links:
        own, spec = owners[link.surface or GROUND], link.spec
        if link.surface == GROUND:
            spec = spec._replace(start=local.point(spec.start), end=local.point(spec.end))
        world.put(
            {
                Link(world, own): link._replace(
                    spec=spec, surface=(carrier if link.surface == GROUND else own)._key
                )
            }
        )
    draft.area_names = {**piece.area_names, **draft.area_names}
    draft.settings = draft.settings._replace(volume_areas=draft.settings.volume_areas | piece.volume_areas)


def _check_fit(world: World, piece: Piece) -> None:
    """Raises unless a piece has the world's dimensions, up axis and agent size."""
    if piece.frame.dimensions != world.frame.dimensions:
        raise InvalidInputError(
            f"the piece is {piece.frame.dimensions}D, but the mesh is {world.frame.dimensions}D"
        )
    if piece.frame != world.frame:
        raise InvalidInputError(
            f"the piece's up axis is {piece.frame.up}, but the mesh's is {world.frame.up}"
        )
    for name, its, ours in zip(("radius", "height"), piece.agent, world.agent, strict=False):
        if not math.isclose(its, ours, rel_tol=1e-6):
            raise InvalidInputError(
                f"the piece was built for another agent size: its agent_{name} is {its:g}, and the mesh's is {ours:g}"
            )


def _check_clear(world: World, draft: Draft, new: TileState, fixed_pose: Pose, replaced: int = 0) -> None:
    """Raises if a fixed tile would overlap another on the same floor."""
    if not world.states and not draft.states:  # a new world has no pool to ask yet
        return
    bounds = new.pose.bounds(new.built.bounds)
    weld = Tolerances.of(bounds[:, :2]).weld
    inside = extent_of(bounds, -weld)
    keys = {*world.live.fixed_tiles_near(inside), *draft.fixed_tiles.near(inside)}
    if world.fixed_surface in world.surfaces and world.fixed_surface not in world.live.surfaces.by_key:
        keys |= {
            tile._key for tile in world.surfaces[world.fixed_surface]._tiles()
        }  # switched off, so not in the pool
    for key in sorted(keys - {replaced}):
        other = world.state_of(key)
        if other is None:
            continue
        low, high = other.pose.bounds(other.built.bounds)[:, :2]
        if (high <= bounds[0, :2] + weld).any() or (low >= bounds[1, :2] - weld).any():
            continue
        place = find_overlap(new.built, new.pose, other.built, other.pose, weld, world.mesh.step_reach)
        if place is not None:
            near = ", ".join(f"{value:g}" for value in world.frame.outward(fixed_pose.apply(place)).tolist())
            raise InvalidInputError(
                f"the tile overlaps ground on the same floor, near ({near}); remove the tile that is there, "
                "or cut this piece to fit with bounds="
            )
