"""Working out which surfaces each obstacle and painted area cuts, and with what outline."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from navmesh.carving.carving import Carving
from navmesh.carving.cuts import Outline, Placement, clipped, is_too_coarse, outline_of
from navmesh.carving.tilting import carried, tilted
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.mesh.box_tree import BoxIndex, Extent, extent_round
from navmesh.mesh.tile_pool import TilePool
from navmesh.world.states import Change, ShapeState, WorldSettings
from navmesh.world.surfaces import SurfaceData, Surfaces


class _Shape(NamedTuple):
    state: ShapeState
    outline: Outline  # kept, so that moving it needs no polygon work
    surfaces: tuple[int, ...] = ()  # the indices of those that it cuts


class Shapes:
    """The obstacles and painted areas of a world, by key. Each has one cut for each surface that it reaches."""

    def __init__(self, pool: TilePool, surfaces: Surfaces, settings: WorldSettings) -> None:
        self._pool, self._surfaces, self._agent = pool, surfaces, settings.data.agent
        self._merge, self._volume_areas = settings.tolerances.merge, settings.volume_areas
        self.carving = Carving(pool, self._merge, self._volume_areas)
        self._shapes: dict[int, _Shape] = {}
        self._riders: defaultdict[int, set[int]] = defaultdict(set)  # by surface key
        self._boxes = BoxIndex()
        self._unboxed: set[int] = set()  # most moves are never asked about, so their boxes wait

    def states(self, keys: Iterable[int]) -> dict[int, ShapeState | None]:
        """Returns the states of these shapes."""
        return {key: self._shapes[key].state for key in keys}

    def near(self, extent: Extent) -> list[int]:
        """Returns the shapes that may bear on ground within a box of the world."""
        while self._unboxed:
            key = self._unboxed.pop()
            self._boxes.put(key, self._extent(self._shapes[key]))
        return self._boxes.near(extent)

    def riding(self, surface: int) -> set[int]:
        """Returns the shapes that ride on a surface."""
        return self._riders.get(surface, set())

    def configure(self, settings: WorldSettings) -> list[int]:
        """Follows a change of the tolerances. Returns the shapes that must be cut again."""
        if (settings.tolerances.merge, settings.volume_areas) == (self._merge, self._volume_areas):
            return []
        self._merge, self._volume_areas = settings.tolerances.merge, settings.volume_areas
        self.carving.configure(self._merge, self._volume_areas)
        self._shapes = {
            key: old._replace(outline=self._outline_of(old.state.placement))
            for key, old in self._shapes.items()
        }
        return list(self._shapes)

    def as_surfaces_see(self, key: int) -> list[tuple[int, Placement]]:
        """Returns the key of each surface that a shape cuts now, with the shape in that surface's coordinates."""
        shape = self._shapes[key]
        surfaces = [self._surfaces.by_index[index] for index in shape.surfaces]
        seen = [(surface.key, self._local(shape.state, surface)) for surface in surfaces]
        return [(surface, placement) for surface, placement in seen if placement]

    def update_shape(self, key: int, state: ShapeState | None, log: Change) -> None:
        """Adds a shape or moves it. A state of None removes it. The carving must be settled afterwards."""
        old, carving = self._shapes.get(key), self.carving
        before = old.surfaces if old else ()
        for index in before:
            log.regions.append((index, *carving.cuts[key, index].extent))
        after: tuple[int, ...] = ()
        if state:
            is_alike = old and old.state.placement.volume is state.placement.volume
            outline = old.outline if old and is_alike else self._outline_of(state.placement)
            for surface in self._surfaces_under(state, outline) if state.placement.active else ():
                if self._cut(key, state, outline, surface, log):
                    after += (surface.index,)
            self._shapes[key] = _Shape(state, outline, after)
            self._unboxed.add(key)
            if state.surface is not None:
                self._riders[state.surface].add(key)
        elif old:
            self._forget(key, old.state)
        for index in before:
            if index not in after:
                carving.remove_cut((key, index))

    def _outline_of(self, placement: Placement) -> Outline:
        return outline_of(placement, self._agent, self._merge)

    def _surfaces_under(self, state: ShapeState, outline: Outline) -> Iterable[SurfaceData]:
        if state.surface is not None:
            return [surface] if (surface := self._surfaces.by_key.get(state.surface)) else []
        if len(self._surfaces.by_key) == 1:
            return self._surfaces.by_key.values()
        return self._surfaces.near(self._extent(_Shape(state, outline)))

    def _cut(self, key: int, state: ShapeState, outline: Outline, surface: SurfaceData, log: Change) -> bool:
        """Places a shape's cut on one surface, and returns whether it reaches any ground."""
        if surface.bounds is None or not (placement := self._local(state, surface)):
            return False
        if placement.volume is not state.placement.volume:
            outline = self._outline_of(placement)
        if is_too_coarse(outline, placement, self._merge):
            outline, placement = clipped(outline, placement, surface.bounds), placement._replace(angle=0.0)
        if cut := self.carving.place_cut((key, surface.index), outline, placement):
            log.regions.append((surface.index, *cut.extent))
        return cut is not None

    def _local(self, state: ShapeState, surface: SurfaceData) -> Placement | None:
        """Returns a shape's placement in a surface's coordinates, or None if it misses a tilted one."""
        if state.surface is not None or surface.pose.is_identity:
            return state.placement
        if surface.pose.is_upright:
            return carried(state.placement, surface.pose.inverse())
        assert surface.bounds is not None
        slack = self._agent.voxel_size + 4 * self._merge
        headroom = self._agent.height if state.placement.area == NOT_WALKABLE else 0.0
        heights = surface.bounds[0, 2] - slack, surface.bounds[1, 2] + headroom + slack
        return tilted(state.placement, surface.pose.inverse(), heights)

    def _extent(self, shape: _Shape) -> Extent:
        """Returns a box round where a shape can cut. On a tilted surface that may be a body's length aside."""
        center, surface = shape.state.placement.center, self._surfaces.by_key.get(shape.state.surface or 0)
        x, y, _ = surface.pose.point(center) if surface else center
        return extent_round(complex(x, y), shape.outline.radius + self._agent.height + 4 * self._merge)

    def _forget(self, key: int, state: ShapeState) -> None:
        del self._shapes[key]
        self._unboxed.discard(key)
        self._boxes.drop(key)
        if state.surface is not None:
            self._riders[state.surface].discard(key)
            if not self._riders[state.surface]:
                del self._riders[state.surface]
