"""Which of a Tiled map's layers, tiles and objects are floor, obstacles and areas."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.formats.maps.marks import (
    EXCLUDED,
    FLOOR,
    OBSTACLE,
    Described,
    Mark,
    Marker,
    looks_like_collision,
)
from navmesh.formats.maps.plan import Plan
from navmesh.formats.maps.tiled.document import describe, tile_ids
from navmesh.formats.maps.tiled.grids import TileGrid
from navmesh.formats.maps.tiled.objects import copies, moved, outline, pair, placed
from navmesh.formats.maps.tiled.tilesets import Library, Tile
from navmesh.formats.reading import Limit, expecting, fault, quoted, warn
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

_MEND = "name them with the walkable, obstacles or exclude option"
_UNIT_SQUARE = shapely.box(0, 0, 1, 1)


class _Object(NamedTuple):
    described: Described
    fields: Any
    tile: Tile | None
    shape: Any  # None for a point, a text or a tile object


@dataclass
class _Layer:
    """A layer of tiles or of objects."""

    nesting: list[Described]  # the groups around it, then itself
    offset: Floats
    blocks: list[tuple[Ints, Floats]] = field(default_factory=list)  # global ids, and their first cell
    objects: list[_Object] = field(default_factory=list)
    is_used: bool = False
    has_obstacles: bool = False
    has_gaps: bool = False  # whether any of its content ends up as no obstacle, without saying so itself

    @property
    def name(self) -> str:
        return quoted("".join(self.nesting[-1].names[:1]))


def read_tiled(document: Any, path: Path, marker: Marker, cell_size: Any = 1, origin: Any = (0, 0)) -> Plan:
    """The level in a parsed map, as Tiled draws it: y runs down.

    `cell_size` is a tile's width, or its width and height.
    """
    sides = cell_size if isinstance(cell_size, list | tuple) and len(cell_size) == 2 else [cell_size]
    size = np.array([checks.distance(side, "cell_size", positive=True) for side in sides])
    origin = checks.point(origin, "origin", 2)
    with expecting(path, "Tiled data"):
        reader = _Reader(document, path, marker, size)
        plan, scale = reader.read(), reader.scale
        return Plan(
            list(moved(np.array(plan.walkable, object), origin, scale)),
            list(moved(np.array(plan.obstacles, object), origin, scale)),
            [(moved(shape, origin, scale), area) for shape, area in plan.areas],
            plan.area_names,
        )


class _Reader:
    """Gathers a plan in pixels."""

    def __init__(self, document: Any, path: Path, marker: Marker, cell_size: Floats) -> None:
        self.path, self.marker = path, marker
        self.grid = TileGrid(document, path)
        self.scale = cell_size / self.grid.tile_size[: len(cell_size)]  # world units to a pixel
        self.library = Library(document, path, self.grid)
        self.is_infinite = str(document.get("infinite")).lower() in ("true", "1")
        self.plan = Plan()
        self.cells = self.shapes = 0
        self.excluded: list[_Layer] = []
        self.tiles: dict[int, Tile] = {}  # those in tile layers, by global id
        self.layers = list(self._gather(document["layers"], [], np.zeros(2)))

    def read(self) -> Plan:
        self.marker.survey(self._all_described(), self.path)
        for layer in self.layers:
            mark, shapes_before = Mark(), self.shapes
            obstacles_before = len(self.plan.obstacles)
            for described in layer.nesting:
                mark = self.marker.mark(described).within(mark)
            for ids, first in layer.blocks:
                self._read_tiles(ids, first, layer, mark)
            for item in layer.objects:
                self._read_object(item, layer, mark)
            layer.is_used = self.shapes > shapes_before
            layer.has_obstacles = len(self.plan.obstacles) > obstacles_before
        self.marker.warn_unused(self.path)
        self._report_left_out()
        if not self.plan.walkable and not self.marker.floors_are_chosen:
            self.plan.walkable += self._drawn() if self.is_infinite else [self.grid.whole()]
        self.plan.floor_under_lone_areas()
        return self.plan

    def _gather(self, layers: Any, groups: list[Described], offset: Floats) -> Iterator[_Layer]:
        """The layers that are not excluded, with their content."""
        for fields in layers:
            layer = _Layer([*groups, describe(fields, "layer")], offset + pair(fields, "offsetx", "offsety"))
            if fields["type"] == "group":
                yield from self._gather(fields.get("layers", ()), layer.nesting, layer.offset)
            elif any(map(self.marker.excludes, layer.nesting)):
                layer.has_gaps = fields["type"] != "imagelayer"
                self.excluded.append(layer)
            else:
                layer.blocks = list(self._blocks(fields)) if fields["type"] == "tilelayer" else []
                layer.objects = [self._object(item) for item in fields.get("objects") or ()]
                yield layer

    def _blocks(self, layer: Any) -> Iterator[tuple[Ints, Floats]]:
        has_data = "data" in layer and (not self.is_infinite or str(layer["data"] or "").strip())
        for block in layer.get("chunks") or ([layer] if has_data else []):
            ids = tile_ids(block, layer, self.path)
            self.cells += ids.size
            Limit.GRID_CELLS.check(self.path, self.cells)
            if ids.any():
                self.tiles.update((gid, self.library.tile(gid)) for gid in _used(ids))
                yield ids, pair(block, "x", "y") + pair(block, "startx", "starty")

    def _object(self, item: Any) -> _Object:
        fields, tile = self.library.object(item)
        shape = None if tile else outline(fields, self.grid.projection)
        return _Object(describe(fields, "object"), fields, tile, shape)

    def _all_described(self) -> Iterator[tuple[Described, float, bool]]:
        """Everything that may have the property "area", with its size in tiles."""
        objects = [item for layer in self.layers for item in layer.objects]
        cell_area = self.grid.region(np.ones((1, 1), bool), np.zeros(2)).area
        for item in objects:
            yield item.described, math.nan if item.shape is None else item.shape.area / cell_area, True
        sizeless = [described for layer in self.layers for described in layer.nesting]
        for tile in (*self.tiles.values(), *(item.tile for item in objects if item.tile)):
            sizeless.append(tile.described)
            for wang_tile in tile.terrains:
                used = [wang_tile.terrains[number - 1] for number in set(wang_tile.wang_id) - {0}]
                sizeless += [described for terrain in used for described in terrain]
        yield from ((described, math.nan, True) for described in sizeless)

    def _read_tiles(self, ids: Ints, first: Floats, layer: _Layer, layer_mark: Mark) -> None:
        whole_cells: dict[Mark, list[int]] = {}
        patches: dict[Mark, list[Any]] = {}
        for gid in _used(ids):
            tile = self.tiles[gid]
            own = self.marker.mark(tile.described)
            collision = (
                self._collision(tile, own.within(layer_mark)) if own.role not in (FLOOR, EXCLUDED) else None
            )
            if own == Mark() and layer_mark.role != OBSTACLE and collision is None:
                self.marker.passes_over(tile.described)
            parts = self._terrain_parts(tile, own, layer_mark)
            if collision is not None:  # its shapes block, not its whole cell
                parts = [(shape, Mark() if mark.role == OBSTACLE else mark) for shape, mark in parts]
            elif own == Mark():
                layer.has_gaps |= any(mark.role != OBSTACLE for _, mark in parts)
            if len(parts) == 1:
                whole_cells.setdefault(parts.pop()[1], []).append(gid)
            if parts or collision is not None:
                corners = self.grid.corners(np.argwhere(ids == gid)[:, ::-1] + first) + layer.offset
                self._count(len(corners))
                if collision is not None:
                    self.plan.obstacles.extend(copies(tile.in_cell(collision, self.grid), corners))
                for shape, mark in parts:
                    patches.setdefault(mark, []).extend(copies(self._in_cell(shape, tile), corners))
        for mark, gids in whole_cells.items():
            if mark != Mark():
                self._add(moved(self.grid.region(np.isin(ids, gids), first), layer.offset), mark)
        for mark, shapes in patches.items():
            if mark != Mark():
                self._add(shapely.union_all(shapes), mark)

    def _collision(self, tile: Tile, mark: Mark) -> Any:
        """The shapes of a tile that block, or None. `mark` is the tile's, completed by its layer's."""
        kept = [
            (described, shape) for described, shape in tile.collision if not self.marker.excludes(described)
        ]
        if kept and self.marker.obstacles_are_chosen and mark.role != OBSTACLE:
            kept = [
                (described, shape) for described, shape in kept if self.marker.names_as_obstacle(described)
            ]
            if not kept:
                self.marker.note_passed_over("the collision shapes of tiles")
        return shapely.GeometryCollection([shape for _, shape in kept]) if kept else None

    def _terrain_parts(self, tile: Tile, own: Mark, layer: Mark) -> list[tuple[Any, Mark]]:
        """Parts of the unit square that cover it, each with its mark. There is one if no terrain differs."""
        plain = own.within(layer)
        parts, rest = [], _UNIT_SQUARE
        for wang_tile in tile.terrains:
            for shape, terrain in wang_tile.patches(whole=self.grid.is_hexagonal):
                # "Wall" and "Ground" say how a terrain looks, so only options and properties give it a role.
                inner, outer = (self.marker.mark(described, role_words=False) for described in terrain)
                if inner.area and terrain.own.names:
                    self.plan.area_names.setdefault(inner.area, terrain.own.names[0])
                if (mark := own.within(inner.within(outer)).within(layer)) != plain:
                    parts.append((shape, mark))
                    rest = rest - shape
        return parts if rest.is_empty else [*parts, (rest, plain)]

    def _in_cell(self, patch: Any, tile: Tile) -> Any:
        """A part of the unit square, flipped with the tile's picture, in the cell whose corner is (0, 0)."""
        box = self.grid.box
        centred = moved(self.grid.within_cell(patch), -0.5, 1 / box)
        return moved(tile.flipped(centred, self.grid), box / 2, box)

    def _read_object(self, item: _Object, layer: _Layer, layer_mark: Mark) -> None:
        mark, shape = self.marker.mark(item.described), item.shape
        if tile := item.tile:
            mark = mark.within(self.marker.mark(tile.described))
            shape = shapely.box(0, 0, *tile.size)
            if (
                mark.role in (None, OBSTACLE)
                and (collision := self._collision(tile, mark.within(layer_mark))) is not None
            ):
                shape, mark = collision, Mark(OBSTACLE)
            size = pair(item.fields, "width", "height")
            shape = tile.as_object(shape, np.where(size == 0, tile.size, size), self.grid)
            shape = placed(shape, item.fields, self.grid.projection)
        if shape is None:
            return
        layer.has_gaps |= mark == Mark() and layer_mark.role != OBSTACLE
        if mark == Mark() and layer_mark.role != OBSTACLE:
            self.marker.passes_over(item.described)
        mark = mark.within(layer_mark)
        if isinstance(shape, shapely.LineString) and (mark.role or mark.area):
            strip = self.marker.widened(
                moved(shape, scale=self.scale), mark, [*layer.nesting, item.described]
            )
            shape = moved(strip, scale=1 / self.scale) if strip.area else shape
        if mark.role == OBSTACLE or (mark != Mark() and shape.area > 0):
            self._add(moved(shape, layer.offset), mark)

    def _report_left_out(self) -> None:
        unused = [layer for layer in self.layers if layer.has_gaps and not layer.is_used]
        if not (self.plan.walkable or self.plan.obstacles or self.plan.areas):
            raise fault(
                self.path,
                f"cannot tell which layers ({_names(unused) or 'none'}) are floor or walls: {_MEND}",
            )
        suspects = [
            layer
            for layer in self.layers + self.excluded
            if layer.has_gaps
            and not (layer.has_obstacles and self.marker.obstacles_are_chosen)
            and any(
                looks_like_collision(each) and not self.marker.names_exactly(each) for each in layer.nesting
            )
            and not self.marker.names_exactly(layer.nesting[-1])
        ]
        if suspects:
            warn(
                self.path,
                f"the layers {_names(suspects)} look like collision, but are ignored or walked on: name them with "
                "the obstacles option, or in full with exclude",
            )
        if ignored := [layer for layer in unused if not any(layer is suspect for suspect in suspects)]:
            warn(
                self.path,
                f"the layers {_names(ignored)} are ignored, since nothing says what they are: {_MEND}",
            )

    def _drawn(self) -> list[Any]:
        """The ground under every tile, for a map with no edges."""
        return [
            moved(self.grid.region(ids != 0, first), layer.offset)
            for layer in self.layers
            for ids, first in layer.blocks
        ]

    def _add(self, shape: Any, mark: Mark) -> None:
        self._count(int(shapely.get_num_geometries(shape)))
        self.plan.add(shape, mark)

    def _count(self, shapes: int) -> None:
        self.shapes += shapes
        Limit.OBJECTS.check(self.path, self.shapes)


def _used(ids: Ints) -> list[int]:
    return np.unique(ids[ids != 0]).tolist()


def _names(layers: list[_Layer]) -> str:
    return ", ".join(layer.name for layer in layers[:12])
