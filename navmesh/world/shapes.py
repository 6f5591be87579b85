"""Obstacles and painted areas: which surfaces each one cuts, and with what outline."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from navmesh.carving.carving import Carving, CarvingPlan
from navmesh.carving.cuts import Cut, CutKey, Outline, Placement, outline_of, place_cut
from navmesh.carving.tilting import carried, tilted
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.mesh.box_tree import BoxIndex, Extent, extent_round
from navmesh.mesh.tile_pool import TilePool
from navmesh.world.states import Change, Globals, ShapeState
from navmesh.world.surfaces import SurfaceData, Surfaces


class _Shape(NamedTuple):
    state: ShapeState
    outline: Outline  # kept, so that moving it needs no polygon work
    surfaces: tuple[int, ...] = ()  # the indices of those that it cuts


class Shapes:
    def __init__(self, pool: TilePool, surfaces: Surfaces, shared: Globals) -> None:
        self._pool, self._surfaces, self._agent = pool, surfaces, shared.data.agent
        self._settings = shared.tolerances.merge, shared.volume_areas
        self.carving = Carving(pool, *self._settings)
        self._shapes: dict[int, _Shape] = {}
        self._riders: defaultdict[int, set[int]] = defaultdict(set)  # by surface key
        self._boxes = BoxIndex()

    def states(self, keys: Iterable[int]) -> dict[int, ShapeState | None]:
        return {key: self._shapes[key].state for key in keys}

    def near(self, extent: Extent) -> list[int]:
        return self._boxes.near(extent)

    def riding(self, surface: int) -> set[int]:
        return self._riders.get(surface, set())

    def configure(self, shared: Globals) -> list[int]:
        """Follow a change of the tolerances. Gives the shapes that must be cut again."""
        settings = shared.tolerances.merge, shared.volume_areas
        if settings == self._settings:
            return []
        self._settings = settings
        self.carving.configure(*settings)
        self._shapes = {
            key: self._outlined(old.state)._replace(surfaces=old.surfaces)
            for key, old in self._shapes.items()
        }
        return list(self._shapes)

    def as_surfaces_see(self, key: int) -> list[tuple[int, Placement]]:
        """The key of each surface that a shape which stays put cuts now, and the shape in its coordinates."""
        shape = self._shapes[key]
        surfaces = [self._surfaces.by_index[index] for index in shape.surfaces]
        seen = [(surface.key, self._local(shape.state, surface)) for surface in surfaces]
        return [(surface, placement) for surface, placement in seen if placement]

    def plan(
        self, changes: Mapping[int, ShapeState | None], log: Change, also: Iterable[int] = ()
    ) -> CarvingPlan:
        """Work out, aside, the ground after shapes are added, moved or (None) removed. See `Carving.plan`."""
        cuts: dict[CutKey, Cut | None] = {}
        shapes: dict[int, _Shape] = {}
        for key, state in changes.items():
            old = self._shapes.get(key)
            cuts.update({(key, index): None for index in (old.surfaces if old else ())})
            if state:
                shape = old._replace(state=state) if old else self._outlined(state)
                made = self._cuts_of(shape) if state.placement.active else {}
                cuts.update({(key, index): cut for index, cut in made.items()})
                shapes[key] = shape._replace(surfaces=tuple(made))
        for which, cut in cuts.items():
            log.regions.extend(
                (which[1], *each.extent) for each in (self.carving.cuts.get(which), cut) if each
            )
        plan = self.carving.plan(cuts, also) if cuts or also else CarvingPlan((), lambda: None)

        def commit() -> None:
            plan.commit()
            for key in changes:
                self._store(key, shapes.get(key))

        return CarvingPlan(plan.bases, commit)

    def _outlined(self, state: ShapeState) -> _Shape:
        outline = outline_of(state.placement.volume, state.placement.area, self._agent, self._settings[0])
        return _Shape(state, outline)

    def _cuts_of(self, shape: _Shape) -> dict[int, Cut]:
        state, merge = shape.state, self._settings[0]
        if state.surface is None:
            surfaces = self._surfaces.near(self._extent(shape))
        else:
            surfaces = [surface] if (surface := self._surfaces.by_key.get(state.surface)) else []
        cuts = {}
        for surface in surfaces:
            if surface.bounds is not None and (placement := self._local(state, surface)):
                is_same = placement.volume is state.placement.volume
                outline = (
                    shape.outline
                    if is_same
                    else outline_of(placement.volume, placement.area, self._agent, merge)
                )
                cut = place_cut(
                    self._pool.base, surface.index, surface.bounds, placement, outline, self._agent, merge
                )
                if cut.triangles:
                    cuts[surface.index] = cut
        return cuts

    def _local(self, state: ShapeState, surface: SurfaceData) -> Placement | None:
        if state.surface is not None or surface.pose.is_identity:
            return state.placement
        if surface.pose.is_upright:
            return carried(state.placement, surface.pose.inverse())
        assert surface.bounds is not None
        slack = self._agent.voxel_size + 4 * self._settings[0]
        headroom = self._agent.height if state.placement.area == NOT_WALKABLE else 0.0
        heights = surface.bounds[0, 2] - slack, surface.bounds[1, 2] + headroom + slack
        return tilted(state.placement, surface.pose.inverse(), heights)

    def _extent(self, shape: _Shape) -> Extent:
        """Where a shape can bear on ground. Under a tilted agent, that may lie a body's length aside."""
        center, surface = shape.state.placement.center, self._surfaces.by_key.get(shape.state.surface or 0)
        x, y, _ = surface.pose.point(center) if surface else center
        return extent_round(complex(x, y), shape.outline.radius + self._agent.height + 4 * self._settings[0])

    def _store(self, key: int, shape: _Shape | None) -> None:
        if shape:
            self._shapes[key] = shape
            self._boxes.put(key, self._extent(shape))
            if shape.state.surface is not None:
                self._riders[shape.state.surface].add(key)
        elif old := self._shapes.pop(key, None):
            self._boxes.drop(key)
            if old.state.surface is not None:
                self._riders[old.state.surface].discard(key)
                if not self._riders[old.state.surface]:
                    del self._riders[old.state.surface]
