"""Reads where the tiles of a Tilemap lie, on a rectangular, hexagonal or isometric Grid."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.formats.reading import expecting
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.objects import UnityObject
from navmesh.formats.unity.records import Kind
from navmesh.support.arrays import Floats

NO_COLLIDER, SPRITE_COLLIDER, CELL_COLLIDER = range(3)
_RECTANGLE, _HEXAGON, _ISOMETRIC, _ISOMETRIC_Z_AS_Y = range(4)
_SWIZZLES = ((0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0))
_COLLIDER_SHIFT = 30  # newer tiles keep their kind of collider in the top bits of their flags
_HEXAGON_CORNERS = ((0, -0.5), (0.5, -0.25), (0.5, 0.25), (0, 0.5), (-0.5, 0.25), (-0.5, -0.25))
_DIAMOND_CORNERS = ((0, -0.5), (0.5, 0), (0, 0.5), (-0.5, 0))


class Tile(NamedTuple):
    """One painted cell of a tilemap."""

    cell: Floats
    matrix: Floats  # from its sprite's coordinates to the tilemap's
    collider_matrix: Floats  # the same without the tilemap's orientation, which physics ignores
    asset: Any
    sprite: Any
    collider: int


class Tilemap:
    """A Tilemap component, with the cells of the nearest Grid on its object or an ancestor."""

    def __init__(self, scene: Hierarchy, tilemap: UnityObject, node: Node) -> None:
        self._tilemap = tilemap
        grids = (
            part for each in node.lineage() for part in scene.components_of(each) if part.kind is Kind.GRID
        )
        grid = next(grids, tilemap)  # with none, every field has its default
        self.cell_size, self._gap = grid.vector("m_CellSize", (1, 1, 0)), grid.vector("m_CellGap")
        self._layout = grid.integer("m_CellLayout")
        self._swizzle = list(_SWIZZLES[grid.integer("m_CellSwizzle") % len(_SWIZZLES)])

    @cached_property
    def tiles(self) -> list[Tile]:
        with expecting(self._tilemap.path, "tilemap data"):
            return list(self._read_tiles())

    @property
    def cell_outline(self) -> Any:
        """The outline of one cell, about its middle."""
        corners = {
            _RECTANGLE: ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)),
            _HEXAGON: _HEXAGON_CORNERS,
        }
        return shapely.Polygon(np.multiply(corners.get(self._layout, _DIAMOND_CORNERS), self.cell_size[:2]))

    def corners(self, is_compressed: bool) -> Floats:
        """Returns the eight corners of its box, in its own coordinates.

        Unless it is compressed, the box also covers cells that were once painted.
        """
        low = self._tilemap.vector("m_Origin")
        high = low + self._tilemap.vector("m_Size")
        if is_compressed:
            cells = np.array([tile.cell for tile in self.tiles]).reshape(-1, 3)
            low, high = (cells.min(axis=0), cells.max(axis=0) + 1) if len(cells) else (low, low)
        cells = np.array([np.where(is_high, high, low) for is_high in np.ndindex(2, 2, 2)])
        return np.array([self._position(cell, np.zeros(3)) for cell in cells])

    def _read_tiles(self) -> Iterator[Tile]:
        """Yields the painted cells. Each gives its asset, sprite and matrix as indices into shared lists."""
        tilemap = self._tilemap
        assets, sprites, matrices = (
            {
                index: (each or {}).get("m_Data")
                for index, each in enumerate(tilemap.get(f"m_Tile{name}Array") or ())
            }
            for name in ("Asset", "Sprite", "Matrix")
        )
        orientation = _matrix(tilemap.get("m_TileOrientationMatrix"))
        anchor = tilemap.vector("m_TileAnchor", (0.5, 0.5, 0))
        tile_matrices = {index: _matrix(fields) for index, fields in matrices.items()}
        for entry in filter(None, tilemap.get("m_Tiles") or ()):
            cell = np.array([float(entry.get("first", {}).get(axis, 0)) for axis in "xyz"])
            tile = entry.get("second", {})
            own, shift = tile_matrices.get(int(tile.get("m_TileMatrixIndex", 0)), np.eye(4)), np.eye(4)
            shift[:3, 3] = self._position(cell, anchor)
            flags = int(tile.get("m_AllTileFlags", 0)) % 2**32
            yield Tile(
                cell=cell,
                matrix=shift @ orientation @ own,
                collider_matrix=shift @ own,
                asset=assets.get(int(tile.get("m_TileIndex", 0))),
                sprite=sprites.get(int(tile.get("m_TileSpriteIndex", 0))),
                collider=int(tile.get("m_ColliderType", flags >> _COLLIDER_SHIFT)),
            )

    def _position(self, cell: Floats, anchor: Floats) -> Floats:
        """Returns the position of a point in a cell, in the tilemap's coordinates. `anchor` is in cells."""
        x, y, z = cell + anchor
        if self._layout == _HEXAGON:
            x, y = x + cell[1] % 2 / 2, y * 0.75
        elif self._layout != _RECTANGLE:
            x, y = (x - y) / 2, (x + y + z * self.cell_size[2] * (self._layout == _ISOMETRIC_Z_AS_Y)) / 2
        return np.multiply((x, y, z), self.cell_size + self._gap)[self._swizzle]


def _matrix(fields: Any) -> Floats:
    return np.array([[float((fields or {}).get(f"e{i}{j}", i == j)) for j in range(4)] for i in range(4)])
