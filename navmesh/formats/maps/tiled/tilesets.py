"""Reads tilesets and templates: what each tile is, and where its picture and its collision shapes are drawn."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.errors import NavMeshError
from navmesh.formats.images import open_image
from navmesh.formats.maps.marks import Description
from navmesh.formats.maps.tiled.document import describe, properties_of, read_document
from navmesh.formats.maps.tiled.grids import UNPROJECTED, TileGrid, isometric_projection
from navmesh.formats.maps.tiled.objects import from_template, moved, outline, pair
from navmesh.formats.maps.tiled.terrains import WangTile, wang_tiles
from navmesh.formats.reading import beside
from navmesh.geometry.polygons import turned
from navmesh.support.arrays import Floats

# The top bits of a global tile id. On hexagonal maps the last two turn the tile by 60 and 120 degrees.
_FLIP_X, _FLIP_Y, _FLIP_DIAGONAL, _TURN_120 = 1 << 31, 1 << 30, 1 << 29, 1 << 28
_TILE_BITS = _TURN_120 - 1


class Tile(NamedTuple):
    """A tile as a map uses it: with the flips of one global id."""

    description: Description
    collision: list[tuple[Description, Any]]  # the shapes drawn in Tiled's collision editor
    terrains: list[WangTile]
    size: Floats  # of its picture, in pixels
    tileset: Any
    gid: int

    def in_cell(self, shape: Any, grid: TileGrid) -> Any:
        """Moves a shape on the tile's picture to where it is drawn in the cell whose corner is (0, 0)."""
        size = grid.tile_size if self.tileset.get("tilerendersize") == "grid" else self.size
        is_swapped = self.gid & _FLIP_DIAGONAL and not grid.is_hexagonal
        width, height = size[::-1] if is_swapped else size
        # A picture stands on the lower left corner of its cell.
        return moved(self._drawn(shape, size, grid), (width / 2, grid.box[1] - height / 2))

    def as_object(self, shape: Any, size: Floats, grid: TileGrid) -> Any:
        """Moves a shape on the tile's picture to where it is drawn for a tile object of `size` at (0, 0)."""
        name = self.tileset.get("objectalignment", "unspecified")
        if name == "unspecified":
            name = "bottom" if grid.orientation == "isometric" else "bottomleft"
        side = np.array([("left" in name) - ("right" in name), ("top" in name) - ("bottom" in name)])
        return moved(self._drawn(shape, size, grid), side * size / 2)

    def flipped(self, shape: Any, grid: TileGrid) -> Any:
        """Applies the flips and turns in the tile's id to a shape that is centred on (0, 0)."""
        if self.gid & _FLIP_DIAGONAL and not grid.is_hexagonal:
            shape = shapely.transform(shape, lambda points: points[:, ::-1])
        shape = moved(shape, scale=(-1 if self.gid & _FLIP_X else 1, -1 if self.gid & _FLIP_Y else 1))
        angle = 60 * bool(self.gid & _FLIP_DIAGONAL) + 120 * bool(self.gid & _TURN_120)
        return turned(shape, angle, (0, 0)) if grid.is_hexagonal and angle else shape

    def _drawn(self, shape: Any, size: Floats, grid: TileGrid) -> Any:
        """Moves a shape on the tile's picture to where it is when that is drawn at `size`, centred on (0, 0)."""
        scale = size / self.size
        if self.tileset.get("fillmode") == "preserve-aspect-fit":
            scale = scale.min()
        shape = self.flipped(moved(shape, -self.size / 2 * scale, scale), grid)
        return moved(shape, pair(self.tileset.get("tileoffset") or {}, "x", "y") * scale)


class _Tileset:
    """One tileset, with the fields and the terrains of its tiles by their local ids."""

    def __init__(self, fields: Any, path: Path) -> None:
        self.fields, self.path = fields, path
        listed = fields.get("tiles") or ()
        if isinstance(listed, dict):  # the JSON before Tiled 1.2
            self.tiles = {int(number): tile for number, tile in listed.items()}
        else:
            self.tiles = {tile["id"]: tile for tile in listed}
        for number, properties in (fields.get("tileproperties") or {}).items():
            self.tiles[int(number)] = {**self.tiles.get(int(number), {}), "properties": properties}
        self.terrains: dict[int, list[WangTile]] = {}
        for number, wang_tile in wang_tiles(fields, self.tiles):
            self.terrains.setdefault(number, []).append(wang_tile)


class Library:
    """The tilesets and templates of a map. Each file is read once."""

    def __init__(self, document: Any, path: Path, grid: TileGrid) -> None:
        self._path, self._grid = path, grid
        self._files: dict[Path, Any] = {}
        self._tilesets: dict[Path, list[tuple[int, _Tileset]]] = {}  # of the map and of each template
        self._tiles: dict[tuple[Path, int], Tile] = {}
        self._add_tilesets(document.get("tilesets") or (), path)

    def tile(self, gid: int) -> Tile:
        """Returns the tile of a global id in the map."""
        return self._tile(gid, self._path)

    def object(self, item: Any) -> tuple[Any, Tile | None]:
        """Returns an object's fields with its template's filled in, and its tile if it is a tile object."""
        fields, gid_owner = self._completed(item, self._path)
        return fields, self._tile(fields["gid"], gid_owner) if fields.get("gid") else None

    def _completed(self, item: Any, path: Path) -> tuple[Any, Path]:
        """Returns an object with its template filled in, and the file whose tilesets its tile id refers to."""
        if not item.get("template"):
            return item, path
        template, source = self._linked(item["template"], path)
        if source not in self._tilesets:
            self._add_tilesets([template["tileset"]] if template.get("tileset") else (), source)
        return from_template(template["object"], item), path if item.get("gid") else source

    def _linked(self, name: str, path: Path) -> tuple[Any, Path]:
        """Returns the parsed file that `path` refers to as `name`, and that file's path."""
        source = beside(path, name, may_leave_folder=True)
        if source not in self._files:
            self._files[source] = read_document(source)
        return self._files[source], source

    def _add_tilesets(self, entries: Any, path: Path) -> None:
        """Records the tilesets that a file lists, each after its first global id, the highest first."""
        self._tilesets[path] = []
        for entry in sorted(entries, key=lambda entry: -entry["firstgid"]):
            fields, source = self._linked(entry["source"], path) if "source" in entry else (entry, path)
            self._tilesets[path].append((entry["firstgid"], _Tileset(fields, source)))

    def _tile(self, gid: int, owner: Path) -> Tile:
        """Returns the tile of a global id in the tilesets of `owner`, which is the map or a template."""
        if (owner, gid) not in self._tiles:
            found = (entry for entry in self._tilesets[owner] if entry[0] <= gid & _TILE_BITS)
            first, tileset = next(found, None) or (1, _Tileset({}, owner))
            number = (gid & _TILE_BITS) - first
            fields = tileset.tiles.get(number, {})
            group = fields.get("objectgroup") or {}
            # Before Tiled 1.1, a tile's properties could be set in its collision editor.
            fields = {**fields, "id": number, "properties": properties_of(group) | properties_of(fields)}
            size = self._picture_size(fields, tileset)
            collision = self._collision(group.get("objects", ()), size, tileset)
            self._tiles[owner, gid] = Tile(
                describe(fields, "tile"),
                collision,
                tileset.terrains.get(number, []),
                size,
                tileset.fields,
                gid,
            )
        return self._tiles[owner, gid]

    def _picture_size(self, tile: Any, tileset: _Tileset) -> Floats:
        """Returns the size of a tile's picture, from the first place that gives one."""
        size = pair(tile, "width", "height")  # a part of the image
        if not size.all():
            size = pair(tile, "imagewidth", "imageheight")
        if not size.all() and tile.get("image"):
            with contextlib.suppress(NavMeshError):  # a map is often handed on without its pictures
                image = open_image(beside(tileset.path, tile["image"], may_leave_folder=True))
                size = np.array(image.size, float)
        if not size.all():
            size = pair(tileset.fields, "tilewidth", "tileheight")
        return size if size.all() else self._grid.tile_size

    def _collision(self, items: Any, size: Floats, tileset: _Tileset) -> list[tuple[Description, Any]]:
        """Returns the shapes that were drawn on a tile in the collision editor, in its picture's pixels."""
        projection, grid = UNPROJECTED, tileset.fields.get("grid") or {}
        if grid.get("orientation") == "isometric":  # drawn on a diamond at the foot of the picture
            diamond = pair(grid, "width", "height")
            projection = isometric_projection(diamond, 1)
            projection[2, 1] = size[1] - diamond[1]
        items = [self._completed(item, tileset.path)[0] for item in items]
        shapes = [(describe(item, "object"), outline(item, projection)) for item in items]
        return [(description, shape) for description, shape in shapes if shape is not None]
