"""Turning a world into its saved form, and back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.areas import AreaNames
from navmesh.geometry.frame import Frame
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.build import BuiltTile
from navmesh.paths.landmarks.tile import stored_tile_landmarks
from navmesh.support.arrays import Ints
from navmesh.world.draft import Draft
from navmesh.world.ground import Surface, Tile
from navmesh.world.handles import Link, Obstacle
from navmesh.world.preparing import restore_prepared
from navmesh.world.saved import SavedLayout, SavedPiece, SavedSurface, SavedTile, SavedWorld
from navmesh.world.states import LinkState, ShapeState, State, SurfaceState, TileState
from navmesh.world.world import World


class Identities(NamedTuple):
    """What a copy needs beyond the saved form, for its handles and its version to be the original's."""

    grounds: list[int]  # keys, in the order of the saved form
    shapes: list[int]
    links: list[int]
    keys_used: int
    version: int


def identities_of(world: World) -> Identities:
    """Returns the keys and the version of a world."""
    keys = map(sorted, (world.surfaces | world.tiles, world.shapes, world.links))
    return Identities(next(keys), next(keys), next(keys), world.keys_used, world.version)


def removed_handle(blank: Any, world: World, key: int, last: State, owner: Any = None) -> Any:
    """Makes a blank handle one whose state has left the world."""
    used, world.keys_used = world.keys_used, key - 1
    blank.__init__(world, owner)
    world.keys_used, blank._last = max(used, key), last
    return blank


def saved_form_of(world: World) -> SavedWorld:
    """Returns the world as it was last committed, as plain data."""
    with world.reading():
        settings, layout = world.settings, _layout_of(world)
        shapes, links = (
            [world.states[key] for key in sorted(table)] for table in (world.shapes, world.links)
        )
        return SavedWorld(
            data=replace(settings.data, links=()),
            layout=layout,
            area_costs=settings.costs.copy(),
            area_names=dict(world.area_names),
            placements=tuple(shape.placement for shape in shapes),
            links=tuple((link.spec, link.active) for link in links),
            islands=world.mesh.island[world.snapshot.numbering.slots]
            if shapes or not world.base.is_as_built
            else np.zeros(0, np.int32),
            prepared=settings.prepared and settings.prepared.preparation.to_arrays(),
            is_mirrored=world.is_mirrored,
        )


def world_of(
    saved: SavedWorld, identities: Identities | None = None, blanks: Mapping[int, Any] | None = None
) -> World:
    """Builds a world from its saved form. Raises InvalidInputError if the derived arrays do not fit the triangles.

    `blanks` are objects, by key, that are to become its handles.
    """
    world, layout = World(replace(saved.data, links=())), saved.layout
    world.area_names, world.is_mirrored = AreaNames(saved.area_names), saved.is_mirrored
    keys = iter([*identities.grounds, *identities.shapes, *identities.links] if identities else ())

    def new(kind: Any, owner: Any) -> Any:
        world.keys_used = next(keys, world.keys_used + 1) - 1
        handle = (blanks or {}).get(world.keys_used + 1) or kind.__new__(kind)
        handle.__init__(world, owner)
        return handle

    with world.editing() as draft:
        draft.starts_afresh = True
        world.set_costs(dict(enumerate(saved.area_costs.tolist())))
        grounds = _restore_grounds(world, draft, layout, new)

        def home(owner: int | None) -> tuple[Any, int | None]:
            ground = None if owner is None else grounds[owner]
            return ground, ground and (ground._owner if isinstance(ground, Tile) else ground)._key

        for placement, (owner, surface) in zip(saved.placements, map(home, layout.shape_owners), strict=True):
            world.put({new(Obstacle, owner): ShapeState(placement, surface)})
        for (spec, active), (place, is_internal) in zip(saved.links, layout.link_owners, strict=True):
            owner, surface = home(place)
            world.put({new(Link, owner): LinkState(spec, active, surface, is_internal and owner is not None)})
    if identities:
        world.keys_used, world.settings = (
            identities.keys_used,
            world.settings._replace(version=identities.version),
        )
    _restore_island_ids(world, saved.islands)
    if saved.prepared is not None:
        restore_prepared(world, saved.prepared)
    return world


def _layout_of(world: World) -> SavedLayout:
    handles = world.surfaces | world.tiles
    places = {key: place for place, key in enumerate(sorted(handles))}
    settings, pieces = world.settings, dict[BuiltTile, int]()

    def owner_of(handle: Any) -> Any:
        return None if handle._owner is None else places[handle._owner._key]

    grounds: list[SavedSurface | SavedTile] = []
    for key in places:
        state: Any = world.states[key]
        if isinstance(state, SurfaceState):
            grounds.append(SavedSurface(state, owner_of(handles[key])))
        else:
            grounds.append(
                SavedTile(pieces.setdefault(state.built, len(pieces)), state.pose, places[state.surface])
            )
    return SavedLayout(
        pieces=tuple(
            SavedPiece(built.data, built.landmarks.distances, built.landmarks.unit) for built in pieces
        ),
        grounds=tuple(grounds),
        first_tile=places.get(world.first_tile),
        shape_owners=tuple(owner_of(world.shapes[key]) for key in sorted(world.shapes)),
        link_owners=tuple(
            (owner_of(world.links[key]), world.states[key].is_internal) for key in sorted(world.links)
        ),
        volume_areas=settings.volume_areas,
        fixed_bounds=settings.fixed_bounds if np.isfinite(settings.fixed_bounds).all() else None,
        grid=settings.tolerances.grid,
        snap_distance=settings.snap_distance,
    )


def _restore_grounds(world: World, draft: Draft, layout: SavedLayout, new: Callable[..., Any]) -> list[Any]:
    pieces, settings = [_built(piece, world.frame) for piece in layout.pieces], draft.settings
    settings = settings._replace(
        volume_areas=layout.volume_areas,
        fixed_bounds=settings.fixed_bounds if layout.fixed_bounds is None else layout.fixed_bounds,
        tolerances=Tolerances.with_grid(layout.grid),
        snap_distance=max(layout.snap_distance, settings.snap_distance),
    )
    grounds: list[Any] = []
    for ground in layout.grounds:
        owner = None if ground.owner is None else grounds[ground.owner]
        if isinstance(ground, SavedSurface):
            grounds.append(new(Surface, owner))
            world.put({grounds[-1]: ground.state})
            if ground.state.is_fixed:
                settings = settings._replace(fixed_surface=grounds[-1]._key)
            continue
        state = TileState(pieces[ground.piece], ground.pose, grounds[ground.owner]._key)
        grounds.append(new(Tile, owner))
        world.put({grounds[-1]: state})
        settings = settings.with_tile(state, state.surface == settings.fixed_surface)
    if layout.first_tile is not None:
        world.first_tile = grounds[layout.first_tile]._key
    draft.settings = settings
    return grounds


def _built(piece: SavedPiece, frame: Frame) -> BuiltTile:
    built = BuiltTile(piece.tile, frame.up is None)
    built.landmarks = stored_tile_landmarks(built.mesh, piece.landmarks, piece.landmark_unit)
    return built


def _restore_island_ids(world: World, ids: Ints) -> None:
    """Takes the saved island ids, if they are only other names for ours. Ids depend on the order of past edits."""
    if len(ids) == 0 or world.mesh is world.base:
        return
    slots = world.snapshot.numbering.slots
    if ids.shape != slots.shape or ids.min() < 0 or ids.max() >= len(world.mesh.alive):
        return
    ours = world.mesh.island[slots]
    if len(np.unique(ours + 1j * ids)) == len(np.unique(ours)) == len(np.unique(ids)):
        world.live.pool.rename_islands(slots, ids)
