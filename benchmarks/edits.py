"""What changing the world costs.

    python -m benchmarks.edits --data FOLDER

Method. The map is Aurora, or a generated grid if there is no data. The larger mesh is ten copies of it, side by
side and joined, and gets the same edits. An edit adds a 4×4 obstacle or moves one to a random point of the
mesh, and then answers a query 6 units long across it; the figure is the median of 400, in CPU time. The crowded
mesh has 200 such obstacles and 50 two-way links between random points, and answers 2,000 random
queries. Memory is every array that the mesh holds.

The open floor is 400 × 400, with crates of 2 × 2 for an agent of radius 0.5. Detour's tile cache gets the same
floor and crates, at the best of three sizes of tile. The terrain is a grid of rolling triangles, 2 units wide.
benchmarks/live_world.py plays a whole game tick.
"""

import argparse
import itertools
import statistics
import time
import tracemalloc
from functools import partial

import numpy as np
import shapely

import navmesh
from benchmarks.crowd import pillared_floor, roaming_crowd
from benchmarks.detour_world import DetourWorld
from benchmarks.harness import (
    PeerUnavailable,
    add_data_option,
    print_figure,
    print_skipped,
    timed,
    timed_in_turn,
)
from navmesh.formats.maps.movingai import read_map
from navmesh.study.measuring import held_bytes

CRATE = shapely.box(-2, -2, 2, 2)
WIDE = navmesh.QueryFilter(clearance=0.9)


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
    _open_floor()
    _large_mesh()
    _terrain()
    _links()
    _walking_agents()
    _lidar()


def _share(mesh: navmesh.NavMesh, island: int) -> int:
    return sum(mesh.island_at(point) == island for point in mesh.random_points(50, seed=0))


def _ten_times(passable: np.ndarray) -> np.ndarray:
    copies = np.tile(passable, (2, 5))
    copies[len(passable) // 2 :: len(passable)] = copies[:, passable.shape[1]] = True
    return copies


def _edit_and_ask(
    mesh: navmesh.NavMesh, place: np.ndarray, edit, *arguments, filter=None
) -> tuple[float, object]:
    began = time.process_time()
    result = edit(*arguments)
    mesh.calculate_path(place - (3, 0), place + (3, 0), snap_distance=10, filter=filter)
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


def _moves(mesh: navmesh.NavMesh, crate, places: np.ndarray, filter=None) -> np.ndarray:
    """Milliseconds, without the first few."""
    return 1e3 * np.array([_edit_and_ask(mesh, at, crate.move_to, at, filter=filter)[0] for at in places])[5:]


def _spread(times: np.ndarray) -> str:
    median, high = np.percentile(times, (50, 99))
    return f"(median {median:.2f} ms, mean {times.mean():.2f}, 99th percentile {high:.2f})"


def _open_floor() -> None:
    mesh, random = (
        navmesh.from_polygons(shapely.box(0, 0, 400, 400), agent_radius=0.5),
        np.random.default_rng(0),
    )
    others, places = random.uniform(5, 395, (1000, 2)), random.uniform(5, 395, (400, 2))
    peers = []
    try:
        peers = [DetourWorld(mesh, 400, cells) for cells in (20, 32, 64)]
    except PeerUnavailable as reason:
        print_skipped("Detour's tile cache", reason)
    crate = mesh.add_obstacle(shapely.box(0, 0, 2, 2))
    alone = _moves(mesh, crate, places)
    for place in others:
        mesh.add_obstacle(shapely.box(*(place - 1), *(place + 1)))
    among, wide = _moves(mesh, crate, places), _moves(mesh, crate, places, WIDE)
    print_figure(
        "a move and a query among 1,000 ÷ alone",
        np.median(among) / np.median(alone),
        "×",
        at_most=2,
        note=_spread(among),
    )
    print_figure(
        "the same with a radius ÷ without",
        np.median(wide) / np.median(among),
        "×",
        at_most=3,
        note=_spread(wide),
    )
    if peers:
        best = min((_peers_moves(peer, others, places) for peer in peers), key=np.median)
        print_figure(
            "speed over Detour's tile cache",
            np.median(best) / np.median(among),
            "×",
            at_least=1,
            note=_spread(best),
        )


def _peers_moves(peer: DetourWorld, others: np.ndarray, places: np.ndarray) -> np.ndarray:
    def move_and_ask(place: list[float]) -> None:
        peer.put_obstacle(0, place, 2)
        peer.commit()
        peer.path_length((place[0] - 3, place[1]), (place[0] + 3, place[1]))

    for key, place in enumerate(others, 1):
        peer.put_obstacle(key, place, 2)
    peer.commit()
    return 1e3 * np.array([timed(partial(move_and_ask, place))[0] for place in places.tolist()])


def _large_mesh() -> None:
    mesh = navmesh.from_grid(
        np.kron(np.random.default_rng(0).random((400, 400)) > 0.2, np.ones((4, 4), bool))
    )
    places = mesh.random_points(200, seed=1, near=(800, 800))
    navmesh.from_grid(np.ones((2, 2), bool)).calculate_path((0, 0), (1, 1), method="shortest")
    seconds = timed(lambda: mesh.calculate_path(*places[:2], method="shortest"))[0]
    print_figure(
        f'the first "shortest" query on {mesh.triangle_count:,} triangles', seconds, "s", at_most=0.5
    )
    crate = mesh.add_obstacle(shapely.box(0, 0, 2, 2))
    thin, wide = _moves(mesh, crate, places), _moves(mesh, crate, places, WIDE)
    print_figure(
        "a move and a query there, with a radius ÷ without",
        np.median(wide) / np.median(thin),
        "×",
        at_most=3,
        note=_spread(wide),
    )
    tracemalloc.start()
    for radius in np.linspace(0.05, 1.9, 40):
        mesh.calculate_path(*places[:2], filter=navmesh.QueryFilter(clearance=radius))
    print_figure("memory held for 40 radii", tracemalloc.get_traced_memory()[0] / 1e6, "MB", at_most=300)
    tracemalloc.stop()


def _terrain() -> None:
    medians, (x, z) = [], np.mgrid[:202:2, :202:2]
    first = (101 * np.arange(100)[:, None] + np.arange(100)).ravel()
    triangles = np.vstack([first[:, None] + (0, 1, 102), first[:, None] + (0, 102, 101)])
    for swell in (0, 3):
        mesh = navmesh.from_triangles(
            np.stack([x, swell * np.sin(x / 7) * np.cos(z / 5), z], -1).reshape(-1, 3), triangles
        )
        crate = mesh.add_obstacle(navmesh.Box((0, 0, 0), (6, 1, 6)))
        medians.append(
            np.median([timed(partial(crate.move_to, at))[0] for at in mesh.random_points(400, seed=0)])
        )
    print_figure(
        "carving rolling terrain ÷ flat",
        medians[1] / medians[0],
        "×",
        at_most=2,
        note=f"({1e3 * medians[0]:.2f} ms flat)",
    )


def _links() -> None:
    def add(count: int) -> None:
        mesh = pillared_floor()
        for start, end in mesh.random_points(2 * count, seed=0).reshape(-1, 2, 2):
            mesh.add_link(start, end)

    few, many = timed_in_turn(partial(add, 300), partial(add, 3000), repeats=3)
    print_figure("adding 3,000 links ÷ 300", many / few, "×", at_most=12, note=f"({many:.2f} s)")


def _walking_agents() -> None:
    crowd, goals = roaming_crowd()
    crowd.mesh.add_link(*goals[:2])
    crate = crowd.mesh.add_obstacle(CRATE)
    crowd.set_destinations(goals)
    alone = np.array([timed(partial(crowd.step, 1 / 30))[0] for _ in range(60)])
    both = np.array([timed(lambda at=at: (crate.move_to(at), crowd.step(1 / 30)))[0] for at in goals[:60]])
    print_figure(
        "an edit and a step of 10,000 ÷ a step",
        both.mean() / alone.mean(),
        "×",
        at_most=2,
        note=_spread(1e3 * both),
    )


def _lidar() -> None:
    mesh, times = navmesh.from_polygons(shapely.box(0, 0, 30, 30), agent_radius=0.25), []
    random, angles, scan = np.random.default_rng(0), np.radians(np.arange(360)), None
    for frame in range(60):
        ranges = 6 + 2 * np.sin(3 * angles + frame / 5) + random.normal(0, 0.03, 360)
        points = shapely.MultiPoint(15 + ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
        began = time.process_time()
        with mesh.editing():
            if scan:
                scan.remove()
            scan = mesh.add_obstacle(points)
        times.append(1e3 * (time.process_time() - began))
    print_figure(
        "replacing a lidar scan of 360 points",
        np.median(times),
        "ms",
        at_most=30,
        note=_spread(np.array(times)),
    )


if __name__ == "__main__":
    main()
