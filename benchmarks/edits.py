"""What changing the world costs.

    python -m benchmarks.edits --data FOLDER

Method. The map is Aurora, or a generated grid if there is no data. The larger mesh is ten copies of it, side by
side and joined, and gets the same edits. An edit adds a 4×4 obstacle or moves one to a random point of the
mesh, and then answers a query 6 units long across it; the figure is the median of 400, in CPU time. The crowded
mesh has 200 such obstacles and 50 two-way links between random points, and answers 2,000 random
queries. Memory is every array that the mesh holds.
"""

import argparse
import itertools
import statistics
import time
from functools import partial

import numpy as np
import shapely

import navmesh
from benchmarks.harness import add_data_option, print_figure, print_skipped, timed_in_turn
from navmesh.formats.maps.movingai import read_map
from navmesh.study.measuring import held_bytes

CRATE = shapely.box(-2, -2, 2, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_option(parser)
    data = parser.parse_args().data
    if data is None:
        print_skipped("Aurora", "give --data or set NAVMESH_DATA")
        passable = np.kron(np.random.default_rng(0).random((96, 128)) > 0.2, np.ones((8, 8), bool))
    else:
        passable = read_map(data / "grids" / "Aurora.map")
    mesh = navmesh.from_grid(passable)
    largest = max(
        {mesh.island_at(point) for point in mesh.random_points(9, seed=0)}, key=lambda i: _share(mesh, i)
    )
    places = mesh.random_points(10_000, seed=1, island=largest)

    large = navmesh.from_grid(_ten_times(passable))
    print(f"{mesh.triangle_count:,} and {large.triangle_count:,} triangles")
    for name, edit in (("add", _adding), ("move", _moving)):
        small_time, large_time = edit(mesh, places[:400]), edit(large, places[:400])
        print_figure(f"{name} an obstacle, then one short query", small_time * 1e3, "ms", at_most=3)
        print_figure("the same on ten times the mesh, as a multiple", large_time / small_time, "×", at_most=2)
    _crowded(passable, places, "a query among 200 obstacles and 50 links, as a multiple", [None])
    _crowded(passable, places, "the same, if half of the links are free teleporters", [None, 0])
    _wear(navmesh.from_grid(passable), places)


def _share(mesh: navmesh.NavMesh, island: int) -> int:
    return sum(mesh.island_at(point) == island for point in mesh.random_points(50, seed=0))


def _ten_times(passable: np.ndarray) -> np.ndarray:
    copies = np.tile(passable, (2, 5))
    copies[len(passable) // 2 :: len(passable)] = copies[:, passable.shape[1]] = True
    return copies


def _edit_and_ask(mesh: navmesh.NavMesh, place: np.ndarray, edit, *arguments) -> tuple[float, object]:
    began = time.process_time()
    result = edit(*arguments)
    mesh.calculate_path(place - (3, 0), place + (3, 0), snap_distance=10)
    return time.process_time() - began, result


def _adding(mesh: navmesh.NavMesh, places: np.ndarray) -> float:
    times = []
    for place in places:
        seconds, crate = _edit_and_ask(
            mesh, place, mesh.add_obstacle, shapely.box(*(place - 2), *(place + 2))
        )
        times.append(seconds)
        crate.remove()
    return statistics.median(times)


def _moving(mesh: navmesh.NavMesh, places: np.ndarray) -> float:
    crate = mesh.add_obstacle(CRATE)
    times = [_edit_and_ask(mesh, place, crate.move_to, place)[0] for place in places]
    crate.remove()
    return statistics.median(times)


def _crowded(passable: np.ndarray, places: np.ndarray, name: str, modifiers: list[float | None]) -> None:
    usual, crowded = navmesh.from_grid(passable), navmesh.from_grid(passable)
    for place in places[:200]:
        crowded.add_obstacle(shapely.box(*(place - 2), *(place + 2)))
    for (start, end), modifier in zip(places[200:300].reshape(-1, 2, 2), itertools.cycle(modifiers)):
        crowded.add_link(start, end, cost_modifier=modifier)
    ends = places[1000:3000], places[3000:5000]
    before, after = timed_in_turn(
        *(partial(mesh.calculate_paths, *ends) for mesh in (usual, crowded)), repeats=9
    )
    print_figure(name, after / before, "×", at_most=2, note=f"({before / 2000 * 1e3:.3f} ms without)")


def _wear(mesh: navmesh.NavMesh, places: np.ndarray) -> None:
    crate, sizes = mesh.add_obstacle(CRATE), []
    for moves in (places[:100], places[100:]):
        for place in (*moves[:-1], places[0]):
            crate.move_to(place)
        sizes.append((mesh.triangle_count, held_bytes(mesh)))
    print_figure("triangles after 10,000 moves, less those after 100", sizes[1][0] - sizes[0][0], at_most=0)
    print_figure("memory after 10,000 moves ÷ after 100", sizes[1][1] / sizes[0][1], "×", at_most=1.02)


if __name__ == "__main__":
    main()
