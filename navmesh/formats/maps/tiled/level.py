"""Decides which of a Tiled map's layers, tiles and objects are floor, obstacles and areas, and gathers their shapes."""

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
    Description,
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

_ADVICE = "name them with the walkable, obstacles or exclude option"
_UNIT_SQUARE = shapely.box(0, 0, 1, 1)


class _Object(NamedTuple):
    description: Description
    fields: Any
    tile: Tile | None
    shape: Any  # None for a point, a text or a tile object


@dataclass
class _Layer:
    """A layer of tiles or of objects."""

    nesting: list[Description]  # the groups around it, then itself
    offset: Floats
    blocks: list[tuple[Ints, Floats]] = field(default_factory=list)  # global ids, and their first cell
    objects: list[_Object] = field(default_factory=list)
    is_used: bool = False
    has_obstacles: bool = False
    has_unmarked: bool = False  # whether it has content that has no mark of its own, and does not block

    @property
    def name(self) -> str:
        return quoted("".join(self.nesting[-1].names[:1]))


def read_tiled(document: Any, path: Path, marker: Marker, cell_size: Any = 1, origin: Any = (0, 0)) -> Plan:
    """Returns the level in a parsed map, as Tiled draws it, with y running down.

    `cell_size` is a tile's width in world units, or its width and height.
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
    """Gathers the shapes of one map into a plan, in pixels."""

    def __init__(self, document: Any, path: Path, marker: Marker, cell_size: Floats) -> None:
        self.path, self.marker = path, marker
        self.grid = TileGrid(document, path)
        self.scale = cell_size / self.grid.tile_size[: len(cell_size)]  # world units to a pixel
        self.library = Library(document, path, self.grid)
        self.is_infinite = str(document.get("infinite")).lower() in ("true", "1")
        self.plan = Plan()
        self.cell_count = self.shape_count = 0  # so far, for the limits
        self.excluded: list[_Layer] = []
        self.tiles: dict[int, Tile] = {}  # those in tile layers, by global id
        self.layers = list(self._gather(document["layers"], [], np.zeros(2)))

    def read(self) -> Plan:
        """Returns the plan. If nothing is marked as floor, the whole map is."""
        self.marker.survey(self._all_descriptions(), self.path)
        for layer in self.layers:
            mark, shapes_before = Mark(), self.shape_count
            obstacles_before = len(self.plan.obstacles)
            for description in layer.nesting:
                mark = self.marker.mark(description).within(mark)
            for ids, first in layer.blocks:
                self._read_tiles(ids, first, layer, mark)
            for item in layer.objects:
                self._read_object(item, layer, mark)
            layer.is_used = self.shape_count > shapes_before
            layer.has_obstacles = len(self.plan.obstacles) > obstacles_before
        self.marker.warn_unused(self.path)
        self._warn_of_ignored_layers()
        if not self.plan.walkable and not self.marker.floors_are_chosen:
            self.plan.walkable += self._ground_under_tiles() if self.is_infinite else [self.grid.whole()]
        self.plan.floor_under_lone_areas()
        return self.plan

    def _gather(self, layers: Any, groups: list[Description], offset: Floats) -> Iterator[_Layer]:
        """Yields the layers that are not excluded, with their content. Groups are flattened."""
        for fields in layers:
            layer = _Layer([*groups, describe(fields, "layer")], offset + pair(fields, "offsetx", "offsety"))
            if fields["type"] == "group":
                yield from self._gather(fields.get("layers", ()), layer.nesting, layer.offset)
            elif any(map(self.marker.excludes, layer.nesting)):
                layer.has_unmarked = fields["type"] != "imagelayer"
                self.excluded.append(layer)
            else:
                layer.blocks = list(self._blocks(fields)) if fields["type"] == "tilelayer" else []
                layer.objects = [self._object(item) for item in fields.get("objects") or ()]
                yield layer

    def _blocks(self, layer: Any) -> Iterator[tuple[Ints, Floats]]:
        """Yields the global ids and the first cell of a tile layer, or of each of its chunks."""
        has_data = "data" in layer and (not self.is_infinite or str(layer["data"] or "").strip())
        for block in layer.get("chunks") or ([layer] if has_data else []):
            ids = tile_ids(block, layer, self.path)
            self.cell_count += ids.size
            Limit.GRID_CELLS.check(self.path, self.cell_count)
            if ids.any():
                self.tiles.update((gid, self.library.tile(gid)) for gid in _distinct_ids(ids))
                yield ids, pair(block, "x", "y") + pair(block, "startx", "starty")

    def _object(self, item: Any) -> _Object:
        fields, tile = self.library.object(item)
        shape = None if tile else outline(fields, self.grid.projection)
        return _Object(describe(fields, "object"), fields, tile, shape)

    def _all_descriptions(self) -> Iterator[tuple[Description, float, bool]]:
        """Yields all that may have the property "area", as `Marker.survey` takes it. Sizes are in tiles."""
        objects = [item for layer in self.layers for item in layer.objects]
        cell_area = self.grid.region(np.ones((1, 1), bool), np.zeros(2)).area
        for item in objects:
            yield item.description, math.nan if item.shape is None else item.shape.area / cell_area, True
        sizeless = [description for layer in self.layers for description in layer.nesting]
        for tile in (*self.tiles.values(), *(item.tile for item in objects if item.tile)):
            sizeless.append(tile.description)
            for wang_tile in tile.terrains:
                used = [wang_tile.terrains[number - 1] for number in set(wang_tile.wang_id) - {0}]
                sizeless += [description for terrain in used for description in terrain]
        yield from ((description, math.nan, True) for description in sizeless)

    def _read_tiles(self, ids: Ints, first: Floats, layer: _Layer, layer_mark: Mark) -> None:
        """Adds the shapes of one block of tiles. Whole cells that share a mark are added as one region."""
        whole_cells: dict[Mark, list[int]] = {}
        patches: dict[Mark, list[Any]] = {}
        for gid in _distinct_ids(ids):
            tile = self.tiles[gid]
            own = self.marker.mark(tile.description)
            may_block = own.role not in (FLOOR, EXCLUDED)
            collision = self._collision(tile, own.within(layer_mark)) if may_block else None
            if own == Mark() and layer_mark.role != OBSTACLE and collision is None:
                self.marker.passes_over(tile.description)
            parts = self._terrain_parts(tile, own, layer_mark)
            if collision is not None:  # its shapes block, not its whole cell
                parts = [(shape, Mark() if mark.role == OBSTACLE else mark) for shape, mark in parts]
            elif own == Mark():
                layer.has_unmarked |= any(mark.role != OBSTACLE for _, mark in parts)
            if len(parts) == 1:
                _, mark = parts.pop()
                whole_cells.setdefault(mark, []).append(gid)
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
        """Returns the shapes of a tile that block, or None. `mark` is the tile's, within its layer's."""
        kept = [
            (description, shape)
            for description, shape in tile.collision
            if not self.marker.excludes(description)
        ]
        if kept and self.marker.obstacles_are_chosen and mark.role != OBSTACLE:
            kept = [
                (description, shape)
                for description, shape in kept
                if self.marker.names_as_obstacle(description)
            ]
            if not kept:
                self.marker.note_passed_over("the collision shapes of tiles")
        return shapely.GeometryCollection([shape for _, shape in kept]) if kept else None

    def _terrain_parts(self, tile: Tile, own: Mark, layer: Mark) -> list[tuple[Any, Mark]]:
        """Divides the unit square into parts, each with its mark. There is one if no terrain differs."""
        plain = own.within(layer)
        parts, rest = [], _UNIT_SQUARE
        for wang_tile in tile.terrains:
            for shape, terrain in wang_tile.patches(whole=self.grid.is_hexagonal):
                # "Wall" and "Ground" say how a terrain looks, so only options and properties give it a role.
                inner, outer = (self.marker.mark(description, role_words=False) for description in terrain)
                if inner.area and terrain.own.names:
                    self.plan.area_names.setdefault(inner.area, terrain.own.names[0])
                if (mark := own.within(inner.within(outer)).within(layer)) != plain:
                    parts.append((shape, mark))
                    rest = rest - shape
        return parts if rest.is_empty else [*parts, (rest, plain)]

    def _in_cell(self, patch: Any, tile: Tile) -> Any:
        """Flips a part of the unit square with the tile's picture, and fits it to the cell at (0, 0)."""
        box = self.grid.box
        centred = moved(self.grid.within_cell(patch), -0.5, 1 / box)
        return moved(tile.flipped(centred, self.grid), box / 2, box)

    def _read_object(self, item: _Object, layer: _Layer, layer_mark: Mark) -> None:
        """Adds the shape of one object. A tile object has its collision shapes, or else its picture's box."""
        mark, shape = self.marker.mark(item.description), item.shape
        if tile := item.tile:
            mark = mark.within(self.marker.mark(tile.description))
            shape = shapely.box(0, 0, *tile.size)
            may_block = mark.role in (None, OBSTACLE)
            if may_block and (collision := self._collision(tile, mark.within(layer_mark))) is not None:
                shape, mark = collision, Mark(OBSTACLE)
            size = pair(item.fields, "width", "height")
            shape = tile.as_object(shape, np.where(size == 0, tile.size, size), self.grid)
            shape = placed(shape, item.fields, self.grid.projection)
        if shape is None:
            return
        if mark == Mark() and layer_mark.role != OBSTACLE:
            layer.has_unmarked = True
            self.marker.passes_over(item.description)
        mark = mark.within(layer_mark)
        if isinstance(shape, shapely.LineString) and (mark.role or mark.area):
            strip = self.marker.widened(
                moved(shape, scale=self.scale), mark, [*layer.nesting, item.description]
            )
            shape = moved(strip, scale=1 / self.scale) if strip.area else shape
        if mark.role == OBSTACLE or (mark != Mark() and shape.area > 0):
            self._add(moved(shape, layer.offset), mark)

    def _warn_of_ignored_layers(self) -> None:
        """Warns of layers that added nothing or should perhaps block. Raises if all added nothing."""
        unused = [layer for layer in self.layers if layer.has_unmarked and not layer.is_used]
        if not (self.plan.walkable or self.plan.obstacles or self.plan.areas):
            raise fault(
                self.path,
                f"cannot tell which layers ({_names(unused) or 'none'}) are floor or walls: {_ADVICE}",
            )
        suspects = [layer for layer in self.layers + self.excluded if self._should_perhaps_block(layer)]
        if suspects:
            warn(
                self.path,
                f"the layers {_names(suspects)} look like collision, but are ignored or walked on: name them with "
                "the obstacles option, or in full with exclude",
            )
        if ignored := [layer for layer in unused if not any(layer is suspect for suspect in suspects)]:
            warn(
                self.path,
                f"the layers {_names(ignored)} are ignored, since nothing says what they are: {_ADVICE}",
            )

    def _should_perhaps_block(self, layer: _Layer) -> bool:
        """Returns whether a layer looks like collision but does not block, and the caller has not said so by name."""
        marker = self.marker
        if not layer.has_unmarked or (layer.has_obstacles and marker.obstacles_are_chosen):
            return False
        is_suspect = any(
            looks_like_collision(each) and not marker.names_exactly(each) for each in layer.nesting
        )
        return is_suspect and not marker.names_exactly(layer.nesting[-1])

    def _ground_under_tiles(self) -> list[Any]:
        """Returns the ground under every tile, which is the floor of an infinite map."""
        return [
            moved(self.grid.region(ids != 0, first), layer.offset)
            for layer in self.layers
            for ids, first in layer.blocks
        ]

    def _add(self, shape: Any, mark: Mark) -> None:
        self._count(int(shapely.get_num_geometries(shape)))
        self.plan.add(shape, mark)

    def _count(self, shapes: int) -> None:
        self.shape_count += shapes
        Limit.OBJECTS.check(self.path, self.shape_count)


def _distinct_ids(ids: Ints) -> list[int]:
    return np.unique(ids[ids != 0]).tolist()


def _names(layers: list[_Layer]) -> str:
    return ", ".join(layer.name for layer in layers[:12])
