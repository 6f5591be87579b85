"""Keeping the pool of triangles that queries read in step with a world's states."""

from collections import deque
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.mesh.box_tree import Extent, extent_of
from navmesh.mesh.layout import FIXED
from navmesh.mesh.mesh import COMMITS_KEPT, Mesh
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.tile_pool import PlacedTile, TilePool
from navmesh.paths.landmarks.measuring import Steps
from navmesh.paths.landmarks.store import LandmarkStore
from navmesh.paths.landmarks.table import UncarvedMesh
from navmesh.support.arrays import Floats, Ints
from navmesh.world.link_table import LinkTable
from navmesh.world.shapes import Shapes
from navmesh.world.states import Change, LinkState, ShapeState, SurfaceState, TileState, WorldSettings
from navmesh.world.surfaces import SurfaceData, Surfaces


class Changes(NamedTuple):
    """The new states of one commit, by key. None removes, and so does switching off a tile's surface."""

    surfaces: dict[int, SurfaceState | None]
    tiles: dict[int, TileState | None]
    shapes: dict[int, ShapeState | None]
    links: dict[int, LinkState | None]


class _Disturbed(NamedTuple):
    """The keys of the shapes and links that must be placed again after a change of the ground."""

    shapes: set[int]
    links: set[int]


class LiveWorld:
    """All that kernels read of a world, built from its states. It knows nothing of threads or handles."""

    def __init__(self, settings: WorldSettings, everything: Changes) -> None:
        agent, tiles = settings.data.agent, {key: tile for key, tile in everything.tiles.items() if tile}
        key, first = next(iter(tiles.items())) if len(tiles) == 1 else (0, None)
        home = everything.surfaces[first.surface] if first else None
        if not (first and home and home.is_fixed and first.pose.is_identity):
            first = None
        step_reach = max(agent.step_height, agent.voxel_size)
        self.pool = TilePool(first.built if first else None, settings.data.frame.up is None, step_reach)
        self.surfaces = Surfaces(self.pool.layout)
        self.shapes = Shapes(self.pool, self.surfaces, settings)
        self.links = LinkTable(self.pool, self.surfaces, agent)
        self.placed: dict[int, PlacedTile] = {}
        self._tile_keys = {0: key}  # by number
        self.numbering = Numbering.of(self.pool.mesh, ())
        self._landmark_store = LandmarkStore(self.links.covered)
        self._attached_mesh: Mesh | None = None
        self._kept = Changes({}, {}, {}, {})  # the states of all but obstacles and links
        if first and home:
            surface = self.surfaces.add(first.surface, home.pose, True)
            self.placed[key], surface.bounds = self.pool.placed[0], first.built.bounds
            self._kept.tiles[key], tiles = first, {}
        self.apply(everything._replace(tiles=dict(tiles)), settings, Change())

    def fixed_tiles_near(self, extent: Extent) -> list[int]:
        """Returns the keys of the fixed tiles that may meet a box."""
        return [self._tile_keys[number] for number in self.pool.fixed_tiles_near(extent)]

    def apply(self, changes: Changes, settings: WorldSettings, log: Change) -> None:
        """Makes the changes of one commit, and notes in `log` what they affect. No query may run meanwhile."""
        pool, shapes, links, tiles = self.pool, changes.shapes, changes.links, self.numbering.tiles
        has_lost_tiles = False
        if changes.surfaces or changes.tiles:
            has_lost_tiles = any(key in self.placed for key in changes.tiles)
            disturbed = self._change_ground(changes, settings, log)
            links = {key: self.links.states[key] for key in disturbed.links} | links
            shapes = self.shapes.states(disturbed.shapes) | shapes
            if changes.tiles or len(tiles) != len(self.placed):
                tiles = tuple(self.placed[key] for key in sorted(self.placed))
        for key, state in shapes.items():
            self.shapes.update_shape(key, state, log)
        carving, unsettled = self.shapes.carving, set()
        carving.settle()
        if self.links.states and (near := self.links.anchored_near(carving.changed_extents())):
            unsettled = self.links.lying_on(near, carving.changed_bases())
        pool.mend(has_lost_tiles or bool(shapes))
        if links or unsettled:
            for key in sorted(links):
                self.links.put(key, links[key], settings.snap_distance)
            for key in sorted(unsettled.difference(links)):
                self.links.connect(key)
            log.links.update(links, unsettled)
        if shapes and not carving.cuts:
            self._restore_islands()
        changed = pool.slots.changed[: pool.slots.changed_count].copy()
        pool.mesh.history = pool.mesh.history or deque(maxlen=COMMITS_KEPT)
        pool.mesh.history.append((pool.mesh.version, changed))
        self.numbering = self.numbering.updated(pool, tiles)
        self._update_landmark_store(changes, shapes, settings)

    def _update_landmark_store(
        self, changes: Changes, shapes: dict[int, ShapeState | None], settings: WorldSettings
    ) -> None:
        """Tells the landmarks of what can make a walk cheaper. No obstacle can, since they are measured without any."""
        kept, landmark_store = self._kept, self._landmark_store
        if self.pool.mesh is not self._attached_mesh:  # the first cut gives the pool a new one
            self._attached_mesh = self.pool.mesh
            landmark_store.attach(self.pool.mesh)
        painted = {
            key: state
            for key, state in shapes.items()
            if key in kept.shapes or (state and state.placement.area != NOT_WALKABLE)
        }
        is_new = landmark_store.version == 0
        if not (painted or changes.surfaces or changes.tiles or is_new):
            return
        known: tuple[dict[Any, Any], ...] = kept.surfaces, kept.tiles, kept.shapes
        updates: tuple[dict[Any, Any], ...] = changes.surfaces, changes.tiles, painted
        for states, changed in zip(known, updates, strict=True):
            for key, state in changed.items():
                states[key] = state
                if state is None:
                    del states[key]
        if changes.tiles or is_new:
            landmark_store.change_tiles(self.pool)
        if painted or is_new:
            landmark_store.change_paint(
                partial(_painted_ground, settings, kept, self.placed) if kept.shapes else None
            )

    def _change_ground(self, changes: Changes, settings: WorldSettings, log: Change) -> _Disturbed:
        """Removes, moves and adds tiles and surfaces. Returns the shapes and links that this disturbs."""
        pool, surfaces = self.pool, self.surfaces
        pool.mesh.touch = pool.base.touch = settings.tolerances.touch
        disturbed = _Disturbed(set(self.shapes.configure(settings)), set())
        reach = settings.snap_distance + settings.tolerances.merge

        removed = [self.placed.pop(key) for key in changes.tiles if key in self.placed]
        for tile in removed:
            self._disturb(surfaces.by_index[tile.surface], tile, reach, disturbed, log)
        for key in disturbed.links:
            self.links.lift(key)
        seams = [pool.remove(tile) for tile in removed]
        changed = {surfaces.by_index[tile.surface] for tile in removed}

        for key, state in sorted(changes.surfaces.items(), key=lambda item: bool(item[1] and item[1].active)):
            surface = surfaces.by_key.get(key)
            if surface:
                self._disturb(surface, None, reach, disturbed, log)
            if state and state.active:
                surface = surface or surfaces.add(key, state.pose, state.is_fixed)
                surface.pose = state.pose
                changed.add(surface)
            elif surface:
                surfaces.remove(surface)
                changed.discard(surface)

        added = []
        for key, new in changes.tiles.items():
            if new:
                added.append(pool.add(new.built, new.pose, surfaces.by_key[new.surface].index))
                self.placed[key], self._tile_keys[added[-1].number] = added[-1], key
                seams.append(pool.join(added[-1]))
                changed.add(surfaces.by_key[new.surface])
        for surface in changed:
            surface.bounds = self._bounds_of(surface, settings)
            surfaces.place(surface)
            if surface.key in changes.surfaces:
                self._disturb(surface, None, reach, disturbed, log)
        surfaces.settle()
        for tile in added:
            self._disturb(surfaces.by_index[tile.surface], tile, reach, disturbed, log)

        if seams:
            pool.allow_tiles()
            bases = np.concatenate([np.zeros(0, np.int32), *seams])
            self._note_seams(bases, disturbed)
        return disturbed

    def _disturb(
        self, surface: SurfaceData, tile: PlacedTile | None, reach: float, disturbed: _Disturbed, log: Change
    ) -> None:
        """Notes what lies over a tile that comes or goes. With no tile, note what lies over a surface that moves."""
        if tile:
            log.regions.append((surface.index, *extent_of(tile.bounds)))
        if tile is None or surface.index != FIXED:
            disturbed.links.update(self.links.riding(surface.key, False))
        # The fixed surface's riders are found by where they are.
        if (tile is None) == (surface.index == FIXED):
            disturbed.links.update(self.links.riding(surface.key, True))
            disturbed.shapes.update(self.shapes.riding(surface.key))
        if tile or surface.bounds is not None:
            extent = surface.extent(tile.bounds if tile else None, reach)
            for key in self.links.near(extent):
                link = self.links.states[key]
                if not link.is_internal or link.surface == surface.key:
                    disturbed.links.add(key)
            for key, shape in self.shapes.states(self.shapes.near(extent)).items():
                if shape and (shape.surface is None or (tile and shape.surface == surface.key)):
                    disturbed.shapes.add(key)

    def _note_seams(self, bases: Ints, disturbed: _Disturbed) -> None:
        """Notes the shapes and links on the base triangles that a seam has brought back uncut and unlinked."""
        disturbed.links.update(self.links.on(bases.tolist()))
        disturbed.shapes.update(key for key, _ in self.shapes.carving.follow_seams(bases))

    def _bounds_of(self, surface: SurfaceData, settings: WorldSettings) -> Floats | None:
        if surface.index == FIXED:
            return settings.fixed_bounds if self.pool.fixed_count else None
        tile = self.pool.placed.get(int(self.pool.layout.only_tile[surface.index]))
        return tile.bounds if tile else None

    def _restore_islands(self) -> None:
        """Gives a mesh that is as it was built again the island ids that it had then."""
        base, islands = self.pool.base, self.pool.slots.islands
        if base.is_as_built and islands.has_new_ids:
            self.pool.rename_islands(np.arange(base.base_count), base.island)
            islands.has_new_ids = False


def _painted_ground(
    settings: WorldSettings, kept: Changes, placed: dict[int, PlacedTile]
) -> Steps[UncarvedMesh]:
    """Builds the ground with its painted areas and no obstacles, a tile or a shape at a time."""
    live = LiveWorld(settings, Changes(dict(kept.surfaces), {}, {}, {}))
    for kind in ("tiles", "shapes"):
        for key, state in sorted(getattr(kept, kind).items()):
            change = Changes({}, {}, {}, {})._replace(**{kind: {key: state}})
            live.apply(change, settings, Change())
            yield None
    mesh = live.pool.mesh
    sources = np.zeros(len(mesh.alive), np.int32)
    for key, tile in live.placed.items():
        sources[tile.slots] = np.arange(placed[key].first, placed[key].slots.stop)
    return UncarvedMesh(mesh, sources[mesh.source[mesh.parent]])
