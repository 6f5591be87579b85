"""The levels that experiments run on."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navmesh import levels
from navmesh.api.building import from_polygons
from navmesh.api.files import load
from navmesh.api.navmesh import NavMesh
from navmesh.api.unity import opens_saved_bake
from navmesh.errors import InvalidInputError
from navmesh.formats.reading import as_path
from navmesh.plot.mesh import ground_view
from navmesh.study.experiments.finding import listed
from navmesh.support.arrays import Bools, Floats, Ints

_MOST_CELLS = 1_200_000


class Subject:
    """A level, with its mesh."""

    def __init__(self, name: str, build: Callable[[], NavMesh], *, baked_by_unity: bool = False) -> None:
        self.name, self.build, self.baked_by_unity = name, build, baked_by_unity
        self.mesh = build()
        self.y_down = self.mesh.y_down
        self.triangulation = self.mesh.calculate_triangulation()
        self.shapes = self.ground(self.triangulation.vertices)[self.triangulation.triangles]
        # A grid at this size has about 64 × 64 free cells, or a few for each triangle if that is more.
        cells = max(64**2, 2 * len(self.shapes))
        self.cell_size = 2.0 ** round(
            math.log2(shapely.area(shapely.polygons(self.shapes)).sum() / cells) / 2
        )

    def ground(self, points: Floats) -> Floats:
        return ground_view(points, self.mesh.up)

    def queries(self, count: int, seed: int) -> tuple[Floats, Floats]:
        """Random starts and goals on the largest island."""
        islands = Counter(self.mesh.island_at(point) for point in self.mesh.random_points(50, seed=seed))
        points = self.mesh.random_points(2 * count, seed=seed, island=islands.most_common(1)[0][0])
        return points[:count], points[count:]

    def raster(self, cell_size: float) -> "Raster | None":
        """The level as a grid. None if its floors stack, or the grid would be huge or have no free cell."""
        if np.ptp(self.shapes, axis=(0, 1)).prod() > _MOST_CELLS * cell_size**2:
            return None
        try:
            passable, origin = self.mesh.to_grid(cell_size)
        except InvalidInputError:
            return None
        return Raster(passable, np.asarray(origin), cell_size) if passable.any() else None


class Raster:
    def __init__(self, passable: Bools, origin: Floats, cell_size: float) -> None:
        self.passable, self.origin, self.cell_size = passable, origin, cell_size

    def centers(self, cells: Ints) -> Floats:
        return self.origin + (cells + 0.5) * self.cell_size

    def nearest_cells(self, points: Floats) -> Ints:
        """The free cell nearest to each point in the ground plane."""
        free = np.argwhere(self.passable.T)
        x, y = self.centers(free).T.copy()
        return free[[((x - px) ** 2 + (y - py) ** 2).argmin() for px, py in points]]


def generated_subjects(seed: int) -> list[Subject]:
    grounds = {
        "rooms": levels.rooms(seed=seed),
        "open field": levels.open_field(seed=seed),
        "maze": levels.maze(seed=seed),
        "clutter": levels.clutter(seed=seed),
    }
    return [Subject(name, functools.partial(from_polygons, ground)) for name, ground in grounds.items()]


def given_subjects(files: Sequence[Any], options: dict[str, Any]) -> list[Subject]:
    paths = [as_path(file) for file in files]
    return [
        Subject(
            name,
            functools.partial(load, path, **options),
            baked_by_unity=opens_saved_bake(path, options),
        )
        for name, path in zip(_distinct_names(paths), paths, strict=True)
    ]


def unity_source(subjects: list[Subject]) -> str:
    """Which of the levels are meshes that Unity made."""
    theirs, ours = ([one.name for one in subjects if one.baked_by_unity == side] for side in (True, False))
    meshes = [f"Unity's own meshes ({listed(theirs)})"] * bool(theirs) + [
        f"our meshes ({listed(ours)})"
    ] * bool(ours)
    return f"Measured with our model of Unity's search, on {' and on '.join(meshes)}."


def _own_name(path: Path) -> str:
    """Unity calls every scene's bake NavMesh.asset, and puts it in a folder with the scene's name."""
    return (path.name.lower() == "navmesh.asset" and path.resolve().parent.name) or path.stem


def _distinct_names(paths: list[Path]) -> list[str]:
    for names in (list(map(_own_name, paths)), [path.parent.name for path in paths], list(map(str, paths))):
        if len(set(names)) == len(names) and all(names):
            return names
    raise InvalidInputError("levels names the same file twice")
