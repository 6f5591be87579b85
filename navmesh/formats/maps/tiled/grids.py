"""Where Tiled draws the cells of orthogonal, isometric, staggered and hexagonal maps, in pixels."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navmesh.formats.maps.plan import cell_boxes
from navmesh.formats.maps.tiled.objects import copies, pair
from navmesh.formats.reading import Limit, fault, quoted
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats

UNPROJECTED = np.eye(3, 2)  # `objects.placed` says what a projection is
_ORIENTATIONS = ("orthogonal", "isometric", "staggered", "hexagonal")


def isometric_projection(size: Floats, rows: float) -> Floats:
    """Returns the projection of objects onto diamonds of this size.

    In an object's coordinates, a cell is one tile height long along both axes.
    """
    slope = size[0] / size[1] / 2
    return np.array([(slope, 0.5), (-slope, 0.5), (rows * size[0] / 2, 0)])


class TileGrid:
    """A map's cells. A cell's corner is the top left of the box around it."""

    def __init__(self, document: Any, path: Path) -> None:
        self.path, self.orientation = path, document.get("orientation", "orthogonal")
        if self.orientation not in _ORIENTATIONS:
            raise fault(
                path, f"the orientation {quoted(self.orientation)} is not one of {', '.join(_ORIENTATIONS)}"
            )
        self.tile_size = np.array(
            [checks.distance(document[key], key, positive=True) for key in ("tilewidth", "tileheight")]
        )
        self.box = self.tile_size  # around one cell
        self.counts = pair(document, "width", "height")
        self.is_hexagonal = self.orientation == "hexagonal"
        self.is_staggered = self.is_hexagonal or self.orientation == "staggered"
        self.projection = UNPROJECTED
        if self.orientation == "isometric":
            self.projection = isometric_projection(self.tile_size, self.counts[1])
        if self.is_staggered:
            self._axis = int(document.get("staggeraxis") != "x")
            self._shifted_parity = int(document.get("staggerindex") != "even")
            sides = np.zeros(2)
            side_length = checks.distance(document.get("hexsidelength", 0), "hexsidelength")
            sides[self._axis] = side_length if self.is_hexagonal else 0
            self._slants = (self.tile_size - sides) // 2  # whole pixels, as in Tiled
            self.box = 2 * self._slants + sides
            if self._slants.min() < 0 or self.box.min() <= 0:
                raise fault(path, "the tiles are too small for their hexsidelength, or to be staggered")

    def corners(self, cells: Floats) -> Floats:
        """Returns the corners of the cells that are given as rows of (column, row)."""
        if self.orientation == "orthogonal":
            return cells * self.box
        if self.orientation == "isometric":
            return self._isometric(cells) - (self.box[0] / 2, 0)
        along, across = self._axis, 1 - self._axis
        corners = cells * self.box
        corners[:, along] -= cells[:, along] * self._slants[along]
        corners[:, across] += (cells[:, along] % 2 == self._shifted_parity) * self._slants[across]
        return corners

    def within_cell(self, shape: Any) -> Any:
        """Fits a shape in the unit square to the cell at the corner (0, 0). A diamond's top is (0, 0)."""
        if self.orientation == "orthogonal":
            return shapely.transform(shape, lambda points: points * self.box)
        return shapely.transform(shape, lambda points: (points @ [(1, 1), (-1, 1)] + (1, 0)) * self.box / 2)

    def region(self, cells: Bools, first: Floats) -> Any:
        """Returns the ground under the true `cells[row, column]`, a block that starts at the cell `first`."""
        if self.is_staggered:
            Limit.OBJECTS.check(self.path, int(cells.sum()), "staggered cells")
            corners = self.corners(np.argwhere(cells)[:, ::-1] + first)
            return shapely.simplify(shapely.coverage_union_all(copies(self._staggered_cell(), corners)), 0)
        runs = np.count_nonzero(cells[:, 1:] & ~cells[:, :-1]) + np.count_nonzero(cells[:, :1])
        Limit.OBJECTS.check(self.path, int(runs))
        return self._from_cells(shapely.simplify(shapely.union_all(cell_boxes(cells)), 0), first)

    def whole(self) -> Any:
        """Returns the ground under every cell of a finite map."""
        if not self.is_staggered:
            return self._from_cells(shapely.box(0, 0, *self.counts), np.zeros(2))
        columns, rows = self.counts.astype(int).tolist()
        Limit.OBJECTS.check(self.path, columns * rows, "staggered cells")
        return self.region(np.ones((rows, columns), bool), np.zeros(2))

    def _from_cells(self, shape: Any, first: Floats) -> Any:
        """Converts a shape from cell units, counted from the cell `first`, to pixels."""
        place = self.corners if self.orientation == "orthogonal" else self._isometric
        return shapely.transform(shape, lambda points: place(points + first))

    def _isometric(self, cells: Floats) -> Floats:
        """Returns the top of the diamond of each (column, row)."""
        return (cells @ [(1, 1), (-1, 1)] + (self.counts[1], 0)) * self.box / 2

    def _staggered_cell(self) -> Any:
        """Returns the hexagon or the diamond of one cell. It is an octagon, some of whose corners coincide."""
        (left, top), (width, height) = self._slants, self.box
        right, bottom = width - left, height - top
        xs, ys = (
            (0, left, right, width, width, right, left, 0),
            (top, 0, 0, top, bottom, height, height, bottom),
        )
        return shapely.Polygon(list(dict.fromkeys(zip(xs, ys, strict=True))))
