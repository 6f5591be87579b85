"""Which of a Tiled map's layers, tiles and objects are floor, obstacles and areas."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.formats import limits
from navmesh.formats.maps.plan import EXCLUDED, FLOOR, OBSTACLE, Mark, Marker, Plan, cell_boxes, warn
from navmesh.formats.maps.tiled.document import read_document, tile_ids
from navmesh.formats.maps.tiled.objects import TILE_BITS, flipped, moved, outline, pair, placed
from navmesh.formats.reading import beside, expecting, fault, quoted
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

_MEND = "name them with the walkable, obstacles or exclude option"


class _Tile(NamedTuple):
    mark: Mark = Mark()
    collision: Any = None  # the shapes drawn in Tiled's collision editor
    size: Any = None  # of its picture, in pixels
    offset: Any = 0  # how far from its cell the picture is drawn


def read_tiled(document: Any, path: Path, marker: Marker, cell_size: float = 1, origin: Any = (0, 0)) -> Plan:
    """The level in a parsed map. A tile is `cell_size` wide, and y runs down, as in Tiled."""
    cell_size, origin = (
        checks.distance(cell_size, "cell_size", positive=True),
        checks.point(origin, "origin", 2),
    )
    with expecting(path, "Tiled data"):
        if (orientation := document.get("orientation", "orthogonal")) != "orthogonal":
            raise fault(path, f"only orthogonal maps can be read, and this one is {quoted(orientation)}")
        reader = _Reader(document, path, marker)
        plan, scale = reader.read(), cell_size / reader.cell[0]
        return Plan(
            [moved(shape, origin, scale) for shape in plan.walkable],
            [moved(shape, origin, scale) for shape in plan.obstacles],
            [(moved(shape, origin, scale), area) for shape, area in plan.areas],
        )


class _Reader:
    """Gathers a plan in pixels."""

    def __init__(self, document: Any, path: Path, marker: Marker) -> None:
        self.document, self.path, self.marker = document, path, marker
        self.cell = np.array(
            [checks.distance(document[key], key, positive=True) for key in ("tilewidth", "tileheight")]
        )
        self.plan = Plan()
        self.drawn: list[Any] = []  # every tile, for a map with no edges
        self.tiles: dict[int, _Tile] = {}
        self.anchors: dict[int, str] = {}  # where tile objects hang from, by each tileset's first id
        self.templates: dict[str, Any] = {}
        self.ignored: list[str] = []
        self.cells = self.shapes = 0
        self.is_infinite = str(document.get("infinite")).lower() in ("true", "1")

    def read(self) -> Plan:
        for tileset in self.document.get("tilesets", ()):
            self._read_tileset(tileset)
        self._read_layers(self.document["layers"], Mark(), np.zeros(2))
        self.marker.warn_unused(self.path)
        names = ", ".join(map(quoted, self.ignored[:12]))
        if not (self.plan.walkable or self.plan.obstacles or self.plan.areas):
            raise fault(
                self.path, f"cannot tell which layers ({names or 'none'}) are floor or walls: {_MEND}"
            )
        if self.ignored:
            warn(self.path, f"the layers {names} are ignored, since nothing says what they are: {_MEND}")
        if not self.plan.walkable and not self.marker.floors_are_chosen:
            whole = shapely.box(0, 0, *pair(self.document, "width", "height") * self.cell)
            self.plan.walkable += self.drawn if self.is_infinite else [whole]
        self.plan.floor_under_lone_areas()
        return self.plan

    def _mark(self, item: Any, what: str, *, keys: tuple[str, ...] = ("name", "class", "type")) -> Mark:
        listed = item.get("properties") or {}
        pairs = (
            listed.items()
            if isinstance(listed, dict)
            else ((each["name"], each.get("value")) for each in listed)
        )
        names = [str(item[key]) for key in keys if item.get(key)]
        return self.marker.mark(
            names,
            {key.lower(): value for key, value in pairs},
            f"{what} {quoted(item.get('name') or item.get('id'))}",
        )

    def _linked(self, name: str) -> Any:
        return read_document(beside(self.path, name, may_leave_folder=True))

    def _read_tileset(self, entry: Any) -> None:
        tileset = self._linked(entry["source"]) if "source" in entry else entry
        self.anchors[entry["firstgid"]] = tileset.get("objectalignment", "unspecified")
        for tile in tileset.get("tiles", ()):
            shapes = [outline(item) for item in tile.get("objectgroup", {}).get("objects", ())]
            shapes = [shape for shape in shapes if shape is not None]
            size = (
                pair(tile, "imagewidth", "imageheight")
                if "imagewidth" in tile
                else pair(tileset, "tilewidth", "tileheight")
            )
            self.tiles[entry["firstgid"] + tile["id"]] = _Tile(
                self._mark(tile, "tile"),
                shapely.GeometryCollection(shapes) if shapes else None,
                size if size.all() else self.cell,
                pair(tileset.get("tileoffset", {}), "x", "y"),
            )

    def _read_layers(self, layers: Any, outer: Mark, offset: Floats) -> None:
        for layer in layers:
            mark = self._mark(layer, "layer", keys=("name", "class")).within(outer)
            place, shapes_before = offset + pair(layer, "offsetx", "offsety"), self.shapes
            if mark.role == EXCLUDED:
                continue
            has_content = False
            if layer["type"] == "group":
                self._read_layers(layer.get("layers", ()), mark, place)
            elif layer["type"] == "tilelayer":
                has_content = self._read_tile_layer(layer, mark, place)
            elif layer["type"] == "objectgroup":
                has_content = (
                    sum(self._read_object(item, mark, place) for item in layer.get("objects", ())) > 0
                )
            if has_content and self.shapes == shapes_before:
                self.ignored.append(layer.get("name", ""))

    def _read_tile_layer(self, layer: Any, mark: Mark, place: Floats) -> bool:
        if self.is_infinite and not layer.get("chunks") and not str(layer.get("data") or "").strip():
            return False
        has_tiles = False
        for block in layer.get("chunks") or [layer]:
            ids = tile_ids(block, layer, self.path)
            self.cells += ids.size
            limits.check(self.path, self.cells, limits.GRID_CELLS, "grid cells")
            has_tiles |= bool(ids.any())
            self._read_tiles(ids, mark, place + pair(block, "x", "y") * self.cell)
        return has_tiles

    def _read_tiles(self, ids: Ints, layer: Mark, corner: Floats) -> None:
        by_mark: dict[Mark, list[int]] = {}
        for gid in np.unique(ids[ids != 0]).tolist():
            tile = self.tiles.get(gid & TILE_BITS, _Tile())
            mark = tile.mark.within(layer)
            if tile.collision is not None and tile.mark.role not in (FLOOR, EXCLUDED):
                shape, size = flipped(tile.collision, tile.size, gid)
                # A picture stands on the lower left corner of its cell.
                shape = moved(shape, corner + tile.offset + (0, self.cell[1] - size[1]))
                cells = np.argwhere(ids == gid)[:, ::-1]
                self._count(len(cells))
                self.plan.obstacles += [moved(shape, cell * self.cell) for cell in cells]
                mark = Mark() if mark.role == OBSTACLE else mark
            by_mark.setdefault(mark, []).append(gid)
        for mark, gids in by_mark.items():
            if mark != Mark():
                self._add(self._boxes(np.isin(ids, gids), corner), mark)
        if self.is_infinite:
            self.drawn.append(self._boxes(ids != 0, corner))

    def _boxes(self, cells: Any, corner: Floats) -> Any:
        runs = np.count_nonzero(cells[:, 1:] & ~cells[:, :-1]) + np.count_nonzero(cells[:, :1])
        limits.check(self.path, self.shapes + int(runs), limits.OBJECTS, "objects")
        return moved(shapely.simplify(shapely.union_all(cell_boxes(cells)), 0), corner, self.cell)

    def _read_object(self, item: Any, layer: Mark, place: Floats) -> bool:
        """Add an object to the plan if it is marked. Gives whether it has a shape."""
        if name := item.get("template"):
            if name not in self.templates:
                self.templates[name] = self._linked(name)["object"]
            # A template's tile id counts in a tileset of its own, so only its box is used.
            item = {
                **self.templates[name],
                **({"gid": TILE_BITS} if "gid" in self.templates[name] else {}),
                **item,
            }
        mark = self._mark(item, "object")
        if gid := item.get("gid"):
            tile = self.tiles.get(gid & TILE_BITS, _Tile())
            size, shape = pair(item, "width", "height"), shapely.box(0, 0, *pair(item, "width", "height"))
            mark = mark.within(tile.mark)
            if tile.collision is not None and mark.role in (None, OBSTACLE):
                shape, mark = (
                    moved(flipped(tile.collision, tile.size, gid)[0], 0, size / tile.size),
                    Mark(OBSTACLE),
                )
            shape = placed(moved(shape, -size * self._anchor(gid & TILE_BITS)), item)
        elif (shape := outline(item)) is None:
            return False
        mark = mark.within(layer)
        if mark.role == OBSTACLE or (mark != Mark() and shape.area > 0):
            self._add(moved(shape, place), mark)
        return True

    def _anchor(self, gid: int) -> Floats:
        """The point of a tile object's picture that its position gives, as shares of its size."""
        name = self.anchors.get(
            max((first for first in self.anchors if first <= gid), default=0), "unspecified"
        )
        name = "bottomleft" if name == "unspecified" else name
        return (
            np.array([1 + ("right" in name) - ("left" in name), 1 + ("bottom" in name) - ("top" in name)]) / 2
        )

    def _add(self, shape: Any, mark: Mark) -> None:
        self._count(1)
        self.plan.add(shape, mark)

    def _count(self, shapes: int) -> None:
        self.shapes += shapes
        limits.check(self.path, self.shapes, limits.OBJECTS, "objects")
