"""Worlds of tiles and moving surfaces: what a change costs as the world grows.

    python -m benchmarks.tiles --data FOLDER [--only streaming,surfaces,placements,islands,chunks]

streaming   Each 512 × 512 map in grids/ (or a generated one) as 64 tiles, added row by row. A tile's time with few
            others, its two earlier neighbours, is compared with its time among all 63: the last eight are added
            and removed both ways, as the least of seven runs. "astar" joins 500 random pairs on one island.
surfaces    A surface that a link joins to the shore moves, and a short path crosses the link: the median of 300.
placements  One piece of about 1,000 triangles, placed 1,000 times. Memory is what Python and NumPy keep.
islands     `from_grid` on a field of separate squares.
chunks      Each OBJ level baked whole, and in 3 × 3 chunks with `bounds=`. Overlap is as in benchmarks.bake.
"""

import argparse
import itertools
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from shapely import box

import navmesh as nm
from benchmarks.harness import add_data_option, print_figure, print_table, timed, timed_in_turn
from benchmarks.unity_levels import overlap, surface_of
from navmesh.formats.maps.movingai import read_map
from navmesh.support.arrays import Bools

SIDE = 64


def rubble(side: int) -> Bools:
    return np.random.default_rng(0).random((side, side)) > 0.15


def tiled(pieces: list[nm.NavMesh]) -> nm.NavMesh:
    mesh = nm.from_polygons(box(0, 0, 1, 1))
    mesh.tiles[0].remove()
    for piece in pieces:
        mesh.add_tile(piece)
    return mesh


def streaming(data: Path | None) -> None:
    print("A 512 × 512 map as 64 tiles")
    maps = {file.stem: read_map(file) for file in sorted((data / "grids").glob("*.map"))} if data else {}
    maps = {name: cells for name, cells in maps.items() if cells.shape == (512, 512)}
    rows = [(name, *_stream(cells)) for name, cells in (maps or {"generated": rubble(512)}).items()]
    print_table(("map", "ms to add", "÷ with few", "ms to remove", "÷ with few", "astar ÷ one piece's"), rows)
    for name, column, most in (("adding", 2, 2), ("removing", 4, 2), ("astar", 5, 1.5)):
        values = [row[column] for row in rows]
        print_figure(f"{name}, worst", max(values), "×", at_most=most, note=f"mean {np.mean(values):.2f}")


def _stream(cells: Bools) -> tuple[float, ...]:
    pieces = {
        (x, y): nm.from_grid(cells, bounds=((x, y), (x + SIDE, y + SIDE)))
        for y, x in itertools.product(range(0, 512, SIDE), repeat=2)
        if cells[y : y + SIDE, x : x + SIDE].any()
    }
    places, times = list(pieces), np.zeros((2, 2))
    for count, (x, y) in list(enumerate(places))[-8:]:
        neighbours = [place for place in ((x - SIDE, y), (x, y - SIDE)) if place in pieces]
        for row, before in zip(times, (places[:count], neighbours), strict=True):
            mesh, runs = tiled([pieces[place] for place in before]), []
            for _ in range(7):
                adding, tile = timed(lambda: mesh.add_tile(pieces[x, y]))  # noqa: B023
                runs.append((adding, timed(tile.remove)[0]))
            row += np.min(runs, axis=0) / 8
    whole, mesh = nm.from_grid(cells), tiled(list(pieces.values()))
    starts, goals = whole.random_points(1000, seed=0).reshape(2, 500, 2)
    joined = whole.calculate_paths(starts, goals).status == nm.PathStatus.COMPLETE
    searches = [
        lambda each=each: each.calculate_paths(starts[joined], goals[joined]) for each in (mesh, whole)
    ]
    (adding, removing), ratios = 1e3 * times[0], times[0] / times[1]
    return adding, ratios[0], removing, ratios[1], np.divide(*timed_in_turn(*searches, repeats=5))


def surfaces(data: Path | None) -> None:
    print("Moving a surface, then a query")
    medians = []
    for side in (7, 226):
        cells = rubble(side)
        cells[:2, :2] = True
        mesh, deck = nm.from_polygons(box(-20, -10, -1, 10)), nm.from_grid(cells)
        ship, times = mesh.add_surface(deck), []
        mesh.add_link((-2, 1), (1, 1), surface=ship)
        for step in range(300):
            began = time.process_time()
            ship.move_to((0, step / 100), yaw=step / 30)
            assert mesh.calculate_path((-5, 0), ship.to_world((1.5, 1.5)))
            times.append(time.process_time() - began)
        medians.append(float(np.median(times)))
        print_figure(f"{deck.triangle_count:,} triangles", 1e3 * medians[-1], "ms")
    print_figure("the large over the small", medians[1] / medians[0], "×", at_most=1.5)


def placements(data: Path | None) -> None:
    piece = nm.from_grid(rubble(41))
    print(f"One piece of {piece.triangle_count:,} triangles, placed many times")

    def place(count: int, method: str) -> nm.NavMesh:
        mesh = tiled([])
        for number in range(count):
            getattr(mesh, method)(piece, (number % 32 * 41, number // 32 * 41))
        return mesh

    for method in ("add_tile", "add_surface"):
        few, many = (timed(lambda: place(count, method), repeats=2)[0] for count in (100, 1000))  # noqa: B023
        print_figure(f"1,000 × {method}", many, "s", at_most=2, note=f"{many / few:.1f} times 100")
        tracemalloc.start()
        mesh = place(1000, method)
        print_figure(
            f"memory, {mesh.triangle_count:,} triangles", tracemalloc.get_traced_memory()[0] / 1e6, "MB"
        )
        tracemalloc.stop()


def islands(data: Path | None) -> None:
    print("Separate islands")
    fields = [np.tile(np.pad(np.ones((2, 2), bool), (0, 1)), shape) for shape in ((25, 40), (100, 100))]
    few, many = timed_in_turn(*(lambda cells=cells: nm.from_grid(cells) for cells in fields), repeats=7)
    note = f"{few:.3f} s to {many:.3f} s"
    print_figure("building 10,000 over building 1,000", many / few, "×", at_most=12, note=note)


def chunks(data: Path | None) -> None:
    print("Baked in chunks")
    files = sorted((data / "levels").glob("*.obj")) if data else []
    for name, level in ({file.name: file for file in files} or {"generated": nm.levels.two_floors()}).items():
        whole = nm.bake(level)
        xs, _, zs = np.linspace(whole.bounds[0] - 1, whole.bounds[1] + 1, 4).T
        mesh = nm.bake(level)
        mesh.tiles[0].remove()
        for (left, right), (near, far) in itertools.product(itertools.pairwise(xs), itertools.pairwise(zs)):
            try:
                mesh.add_tile(nm.bake(level, bounds=((left, -np.inf, near), (right, np.inf, far))))
            except nm.EmptyMeshError:
                continue
        note = f"{mesh.island_count} islands against {whole.island_count}"
        print_figure(
            f"overlap, {name}", overlap(surface_of(mesh), surface_of(whole)), at_least=0.99, note=note
        )


def main() -> None:
    parts = {part.__name__: part for part in (streaming, surfaces, placements, islands, chunks)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_data_option(parser)
    parser.add_argument("--only", default=",".join(parts), help="the parts to run, with commas")
    arguments = parser.parse_args()
    if unknown := set(arguments.only.split(",")) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    warnings.simplefilter("ignore", nm.NavMeshWarning)
    for name in arguments.only.split(","):
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
