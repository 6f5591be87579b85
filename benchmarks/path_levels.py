"""The levels of the path benchmarks, each with the queries that are asked on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import navmesh
from navmesh import levels
from navmesh.formats.maps.movingai import read_map, read_scenarios
from navmesh.support.arrays import Bools, Floats

RANDOM_QUERIES = 2000
_CANDIDATES = 30  # the goal of a short path is the nearest of this many random points
_PUBLIC = ("grids/*.map", "meshes/*.mesh.scen", "levels/*.obj", "levels/*.glb")


@dataclass(frozen=True)
class Queries:
    starts: Floats  # on a grid, published ones are the centres of cells
    goals: Floats
    published: Floats | None = None

    def every(self, step: int) -> "Queries":
        published = None if self.published is None else self.published[::step]
        return replace(self, starts=self.starts[::step], goals=self.goals[::step], published=published)


@dataclass(frozen=True)
class Level:
    name: str
    build: Callable[[], Any]
    passable: Bools | None = None
    scenarios: Queries | None = None

    def long_paths(self, mesh: Any) -> Queries:
        """The published scenarios, or else random pairs."""
        return self.scenarios or Queries(*_points(mesh, 2))

    def short_paths(self, mesh: Any) -> Queries:
        points = _points(mesh, 1 + _CANDIDATES)
        nearest = np.linalg.norm(points[1:] - points[0], axis=2).argmin(axis=0)
        return Queries(points[0], points[1 + nearest, np.arange(RANDOM_QUERIES)])


def public_files(data: Path) -> list[Path]:
    found = [file for pattern in _PUBLIC for file in sorted(data.glob(pattern))]
    return [file.with_suffix("") if file.suffix == ".scen" else file for file in found]


def read_levels(files: list[Path]) -> Iterator[Level]:
    for file, following in zip(files, [*files[1:], None], strict=True):
        if file.suffix == ".scen":
            continue
        listed = following if following and following.suffix == ".scen" else Path(f"{file}.scen")
        scenarios = Queries(*read_scenarios(listed)) if listed is following or listed.exists() else None
        if file.suffix == ".map":
            yield _grid_level(file.stem, read_map(file), scenarios)
        elif file.suffix in (".obj", ".glb"):
            yield Level(file.name, partial(navmesh.bake, file))
        else:
            yield Level(file.stem, partial(navmesh.load, file), None, scenarios)


def generated_levels() -> Iterator[Level]:
    grounds = {"rooms": levels.rooms(16), "maze": levels.maze(48), "clutter": levels.clutter(128)}
    for name, ground in grounds.items():
        passable, _ = navmesh.from_polygons(ground).to_grid(1)
        cells = np.random.default_rng(0).choice(np.argwhere(passable.T), (2, 500))
        yield _grid_level(name, passable, Queries(*cells))


def _grid_level(name: str, passable: Bools, cells: Queries | None) -> Level:
    centres = cells and replace(cells, starts=cells.starts + 0.5, goals=cells.goals + 0.5)
    return Level(name, partial(navmesh.from_grid, passable), passable, centres)


def _points(mesh: Any, sets: int) -> Floats:
    """Sets of random points on the largest island."""
    islands = [mesh.island_at(point) for point in mesh.random_points(200, seed=0)]
    points = mesh.random_points(sets * RANDOM_QUERIES, seed=sets, island=max(islands, key=islands.count))
    return points.reshape(sets, RANDOM_QUERIES, -1)
