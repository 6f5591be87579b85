"""Detour's files, checked both ways against Detour itself.

    python -m benchmarks.detour_files [--data FOLDER] [--pairs 1000]

The same random pairs of points go to both libraries: on files that others wrote, and on files written here.
"""

import argparse
import ctypes
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import navmesh as nm
from benchmarks.harness import (
    PeerUnavailable,
    add_data_option,
    build_driver,
    print_figure,
    print_skipped,
    print_table,
    timed,
)
from navmesh import levels
from navmesh.geometry.frame import Frame
from navmesh.support.arrays import Floats

_THEIR_FILES = (  # those with 32-bit references, which Debian's Detour has
    "recast4j/dungeon_all_tiles_navmesh_32bit.bin",
    "recast-navigation-js/solo.bin",
    "recast-navigation-js/tiled.bin",
    "habitat-layout/yard.navmesh",
)
_REACH = np.array([0.01, 0.5, 0.01], np.float32)


class DetourFile:
    """A sound tile set with 32-bit references, opened by Detour. Points have y up."""

    def __init__(self, path: Path, area_costs: Sequence[float] = ()) -> None:
        self._peer = _driver().open_set(path.read_bytes())
        if not self._peer:
            raise ValueError(f"Detour refused {path}")
        weakref.finalize(self, _driver().close_set, self._peer)
        for area, cost in enumerate(area_costs):
            _driver().set_area_cost(self._peer, area, cost)

    def locate(self, points: Floats) -> Floats:
        """Rows of x, y, z, area and flags; NaN off the mesh."""
        points, found = (
            np.ascontiguousarray(points, np.float32),
            np.full((len(points), 5), np.nan, np.float32),
        )
        _driver().locate(self._peer, points.ctypes.data, len(points), _REACH.ctypes.data, found.ctypes.data)
        return found

    def lengths(self, starts: Floats, goals: Floats) -> Floats:
        """Infinite where there is no way, and NaN where the search ran out of nodes."""
        ends, lengths = np.array([starts, goals], np.float32), np.zeros(len(starts))
        batch = ends[0].ctypes.data, ends[1].ctypes.data, len(lengths), _REACH.ctypes.data
        _driver().find_paths(self._peer, *batch, lengths.ctypes.data)
        return lengths


class Agreement(NamedTuple):
    """In per cent, but for the height, which is in world units."""

    reachable: float
    agreeing: float  # a search of Detour's that runs out of nodes counts against
    median_gap: float  # between the two lengths of a pair
    worst_height: float


def compare(mesh: nm.NavMesh, path: Path, pairs: int) -> Agreement:
    peer, (starts, goals) = DetourFile(path), (mesh.random_points(pairs, seed=seed) for seed in (1, 2))
    paths = mesh.calculate_paths(starts, goals)
    ours = np.array([each.length if each.status == nm.PathStatus.COMPLETE else np.inf for each in paths])
    starts, goals = (Frame("y").outward(Frame(mesh.up).inward(points)) for points in (starts, goals))
    theirs = peer.lengths(starts, goals)
    both = np.isfinite(ours) & np.isfinite(theirs)
    return Agreement(
        100 * np.isfinite(ours).mean(),
        100 * (both | (np.isinf(ours) & np.isinf(theirs))).mean(),
        100 * float(np.median(np.abs(theirs[both] / ours[both] - 1))),
        float(np.abs(peer.locate(starts)[:, 1] - starts[:, 1]).max()),
    )


def _our_meshes(data: Path | None) -> Iterator[tuple[str, nm.NavMesh]]:
    building = nm.bake(levels.two_floors(), agent_radius=0.3, drop_height=4, jump_distance=2)
    yield "two floors, baked with links", building
    for point in building.random_points(20, seed=3):
        building.add_obstacle(nm.Box(point, (1, 1, 1)))
    yield "the same with 20 obstacles", building
    for side in (150, 475):
        cells = np.random.default_rng(0).random((side, side)) > 0.2
        yield f"grid of {side} × {side}, 20% blocked", nm.from_grid(cells)
    if data:
        yield (
            "all_tiles_navmesh.bin (64 bits), saved again",
            nm.load(data / "detour/recast4j/all_tiles_navmesh.bin"),
        )
        for name in ("dungeon", "nav_test", "undulating"):
            level = next((data / "levels").rglob(f"{name}.obj"))
            yield f"{name}.obj, baked", nm.bake(level)
        yield "undulating.obj, with height_mesh", nm.bake(level, height_mesh=True)
        for asset in sorted((data / "unity").rglob("*.asset"), key=lambda file: file.stat().st_size)[-1:]:
            yield f"Unity: {asset.parent.name}/{asset.name}", nm.load(asset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_option(parser)
    parser.add_argument("--pairs", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", nm.NavMeshWarning)
    try:
        _driver()
    except PeerUnavailable as reason:
        print_skipped("Detour", reason)
        return

    rows = []
    for path in (arguments.data / "detour" / name for name in _THEIR_FILES if arguments.data):
        seconds, mesh = timed(partial(nm.load, path), repeats=2)
        found = compare(mesh, path, arguments.pairs)
        rows.append((f"Read {path.name}", mesh.triangle_count, len(mesh.tiles), seconds, found))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mesh.bin"
        for name, mesh in _our_meshes(arguments.data):
            seconds, _ = timed(partial(mesh.save, path))
            tiles, found = (
                int.from_bytes(path.read_bytes()[8:12], "little"),
                compare(mesh, path, arguments.pairs),
            )
            rows.append((f"Write {name}", mesh.triangle_count, tiles, seconds, found))
    print_table(
        ("", "Triangles", "Tiles", "CPU s", "Reachable %", "Agree %", "Median gap %", "Worst height"),
        [(*row[:-1], *row[-1]) for row in rows],
    )
    agreeing, gaps = zip(*((row[-1].agreeing, row[-1].median_gap) for row in rows), strict=True)
    print_figure("Pairs that agree on reachability, worst file", min(agreeing), "%", at_least=99)
    print_figure("Median gap in length, worst file", max(gaps), "%", at_most=3)


@cache
def _driver() -> ctypes.CDLL:
    driver = ctypes.CDLL(str(build_driver(Path(__file__).with_suffix(".cpp"), ["Detour"], shared=True)))
    pointer, count = ctypes.c_void_p, ctypes.c_int
    driver.open_set.argtypes, driver.open_set.restype = [ctypes.c_char_p], pointer
    driver.close_set.argtypes = [pointer]
    driver.set_area_cost.argtypes = [pointer, count, ctypes.c_float]
    driver.locate.argtypes = [pointer, pointer, count, pointer, pointer]
    driver.find_paths.argtypes = [pointer, pointer, pointer, count, pointer, pointer]
    return driver


if __name__ == "__main__":
    main()
