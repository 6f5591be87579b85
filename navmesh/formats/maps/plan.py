"""What the readers of 2D files return: a `Plan` of polygons, or a `Grid` of cells."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.formats.maps.marks import EXCLUDED, FLOOR, OBSTACLE, Mark
from navmesh.geometry.lonlat import LonLat
from navmesh.support.arrays import Bools


@dataclass
class Plan:
    """The arguments of `from_polygons`, and what else a file says about the mesh."""

    walkable: list[Any] = field(default_factory=list)
    obstacles: list[Any] = field(default_factory=list)
    areas: list[tuple[Any, int]] = field(default_factory=list)
    area_names: dict[int, str] = field(default_factory=dict)
    # Where in which file each link stands, for messages, and the arguments of `add_link`.
    links: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    lonlat_origin: LonLat | None = None  # if the file was in degrees
    y_down: bool = False
    is_outdoors: bool = False  # its floor is a box round the obstacles, whose edge is no wall

    def add(self, shape: Any, mark: Mark) -> None:
        """Adds a shape to the floor, the obstacles or the areas, as its mark says."""
        if mark.role == OBSTACLE:
            self.obstacles.append(shape)
        elif mark.role != EXCLUDED:
            if mark.role == FLOOR:
                self.walkable.append(shape)
            if mark.area:
                self.areas.append((shape, mark.area))

    def floor_under_lone_areas(self) -> None:
        """Makes floor of each area that overlaps no floor, as it could mean nothing else."""
        tree = shapely.STRtree(shapely.make_valid(self.walkable, method="structure"))
        for shape, _ in self.areas:
            valid = shapely.make_valid(shape, method="structure")
            if shapely.touches(valid, tree.geometries[tree.query(valid, "intersects")]).all():
                self.walkable.append(shape)


class Grid(NamedTuple):
    """The arguments of `from_grid`."""

    passable: Bools
    cell_size: float = 1.0
    origin: Any = (0.0, 0.0)


def cell_boxes(cells: Bools) -> Any:
    """Returns a box for each run of true cells along a row, in cell units."""
    steps = np.diff(np.pad(cells, ((0, 0), (1, 1))).view(np.int8), axis=1)
    (rows, starts), (_, ends) = np.nonzero(steps == 1), np.nonzero(steps == -1)
    return shapely.box(starts, rows, ends, rows + 1)
