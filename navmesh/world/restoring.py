"""Between a world and its saved form."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.areas import AreaNames
from navmesh.geometry.frame import Frame
from navmesh.geometry.poses import IDENTITY
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.build import BuiltTile
from navmesh.paths.tile_landmarks import TileLandmarks, stored_tile_landmarks
from navmesh.support.arrays import Ints
from navmesh.world.draft import Draft
from navmesh.world.ground import Surface, Tile
from navmesh.world.handles import Link, Obstacle
from navmesh.world.preparing import restore_prepared
from navmesh.world.saved import SavedLayout, SavedPiece, SavedSurface, SavedTile, SavedWorld
from navmesh.world.states import LinkState, ShapeState, State, SurfaceState, TileState, WorldSettings
from navmesh.world.world import World


class Identities(NamedTuple):
    """What a copy needs beyond the saved form, for its handles and its version to be the original's."""

    grounds: list[int]  # keys, in the order of the saved form
    shapes: list[int]
    links: list[int]
    keys_used: int
    version: int


def identities_of(world: World) -> Identities:
    keys = map(sorted, (world.surfaces | world.tiles, world.shapes, world.links))
    return Identities(next(keys), next(keys), next(keys), world.keys_used, world.version)


def removed_handle(blank: Any, world: World, key: int, last: State, owner: Any = None) -> Any:
    """Make a blank handle one whose state has left the world."""
    used, world.keys_used = world.keys_used, key - 1
    blank.__init__(world, owner)
    world.keys_used, blank._last = max(used, key), last
    return blank


def saved_form_of(world: World) -> SavedWorld:
    """The world as it was last committed."""
    with world.reading():
        settings, layout = world.settings, _layout_of(world)
        shapes, links = (
            [world.states[key] for key in sorted(table)] for table in (world.shapes, world.links)
        )
        is_simple = _is_one_tile(world, layout)
        first: Any = None if layout.first_tile is None else layout.grounds[layout.first_tile]
        return SavedWorld(
            data=replace(
                settings.data, tile=layout.pieces[first.piece].tile if first else settings.data.tile, links=()
            ),
            area_costs=settings.costs.copy(),
            area_names=dict(world.area_names),
            placements=tuple(shape.placement for shape in shapes),
            links=tuple((link.spec, link.active) for link in links),
            landmarks=layout.pieces[0].landmarks if is_simple else TileLandmarks().distances,
            landmark_unit=layout.pieces[0].landmark_unit if is_simple else 0.0,
            islands=world.mesh.island[world.snapshot.numbering.slots]
            if shapes or not world.base.is_as_built
            else np.zeros(0, np.int32),
            prepared=settings.prepared and settings.prepared.preparation.to_arrays(),
            layout=None if is_simple else layout,
            is_mirrored=world.is_mirrored,
        )


def world_of(
    saved: SavedWorld, identities: Identities | None = None, blanks: Mapping[int, Any] | None = None
) -> World:
    """Raises InvalidInputError where the derived arrays do not fit the triangles.

    `blanks` are objects, by key, that are to become its handles.
    """
    world, layout = World(replace(saved.data, links=())), saved.layout or _one_tile_layout(saved)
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


def _is_one_tile(world: World, layout: SavedLayout) -> bool:
    """Whether the first format can say all that there is to say."""
    if (
        layout.first_tile is None
        or len(layout.grounds) != 2
        or layout.grounds[0] != SavedSurface(SurfaceState(is_fixed=True), None)
    ):
        return False
    links: Any = [(world.links[key], world.states[key]) for key in world.links]
    tile: Any = world.states[world.first_tile]
    return (
        tile.pose.is_identity
        and all(owner is None for owner in layout.shape_owners)
        and all(state.spec.name is None and not isinstance(link._owner, Surface) for link, state in links)
        and WorldSettings.of(world.data).with_tile(tile, True).snap_distance == world.snap_distance
    )


def _one_tile_layout(saved: SavedWorld) -> SavedLayout:
    return SavedLayout(
        pieces=(SavedPiece(saved.data.tile, saved.landmarks, saved.landmark_unit),),
        grounds=(SavedSurface(SurfaceState(is_fixed=True), None), SavedTile(0, IDENTITY, 0)),
        first_tile=1,
        shape_owners=(None,) * len(saved.placements),
        link_owners=tuple((None, False) if spec.kind == "manual" else (1, True) for spec, _ in saved.links),
        volume_areas=saved.data.volume_areas,
        fixed_bounds=None,
        grid=0.0,
        snap_distance=0.0,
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
    """Ids depend on the order of past edits. Take the saved ones, if they are only other names for ours."""
    if len(ids) == 0 or world.mesh is world.base:
        return
    slots = world.snapshot.numbering.slots
    if ids.shape != slots.shape or ids.min() < 0 or ids.max() >= len(world.mesh.alive):
        return
    ours = world.mesh.island[slots]
    if len(np.unique(ours + 1j * ids)) == len(np.unique(ours)) == len(np.unique(ids)):
        world.live.pool.rename_islands(slots, ids)
