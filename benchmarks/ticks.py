"""That an edit costs what it touches, also where fields, clearances and links are derived from the mesh.

    python -m benchmarks.ticks              # all of them, in a few minutes
    python -m benchmarks.ticks town field   # those whose names contain these words

Times are CPU time, with the garbage collector on. Two cases that are compared take turns, and their medians count.
The town is 200 × 200, in tiles of 50 × 50, with houses, roads that cost half as much as the grass, 20 links and 100
crates. Of its 600 agents, 100 have a clearance and 100 follow a field. In each tick four crates move by up to a unit,
five agents get new goals, and the crowd steps by 1/30 s.
"""

import argparse
import itertools
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from shapely import box

import navmesh as nm
from benchmarks.harness import print_figure, timed, timed_in_turn

DT, ROAD = 1 / 30, 3


def town(ticks: int = 3000) -> None:
    random, mesh = np.random.default_rng(0), _town_ground()
    places = mesh.random_points(100, seed=1)
    with mesh.editing():
        crates = [mesh.add_obstacle(box(*(place - 0.75), *(place + 0.75))) for place in places]
    points, crowd = mesh.random_points(20_000, seed=2), nm.Crowd(mesh)
    points = points[mesh.contains(points, filter=nm.QueryFilter(clearance=0.8))]
    walkers = [*crowd.add_agents(points[:400]), *crowd.add_agents(points[400:500], radius=0.8, clearance=0.8)]
    for agent, goal in zip(walkers, points[1000:], strict=False):
        agent.set_destination(goal)
    field = mesh.distance_field([(2, 2), (198, 198)])
    for agent in crowd.add_agents(points[500:600]):
        agent.set_destination(field)

    def tick() -> None:
        with mesh.editing():
            for crate in random.choice(len(crates), 4, replace=False):
                places[crate] += random.uniform(-0.7, 0.7, 2)
                crates[crate].move_to(places[crate])
        for agent, goal in zip(random.integers(len(walkers), size=5), random.choice(points, 5), strict=True):
            walkers[agent].set_destination(goal)
        crowd.step(DT)

    times = 1e3 * np.array([timed(tick)[0] for _ in range(ticks + 10)])[10:]
    median, high, worst = np.percentile(times, (50, 99, 100))
    note = f"(median {median:.2f} ms, 99th percentile {high:.1f}, worst {worst:.1f})"
    print_figure("the town's worst tick ÷ its median", worst / median, "×", at_most=3, note=note)


def _town_ground() -> nm.NavMesh:
    random, lines = np.random.default_rng(0), range(0, 200, 25)
    corners = [np.add(block, lot) for block in itertools.product(lines, lines) for lot in ((6, 6), (15, 15))]
    houses = [box(*corner, *(corner + random.uniform(5, 8.5, 2))) for corner in corners]
    roads = [(road, ROAD) for at in lines for road in (box(at, 0, at + 4, 200), box(0, at, 200, at + 4))]
    mesh, *others = (
        nm.from_polygons(
            box(0, 0, 200, 200), houses, areas=roads, agent_radius=0.4, bounds=((x, y), (x + 50, y + 50))
        )
        for x, y in itertools.product(range(0, 200, 50), repeat=2)
    )
    for other in others:
        mesh.add_tile(other)
    mesh.set_area_cost(nm.WALKABLE, 2)
    for house in houses[::6][:20]:  # in at the front door, and out at the back
        west, south, east, _ = house.bounds
        mesh.add_link((west - 1, south + 2), (east + 1, south + 2))
    mesh.prepare(hub_labels=False)
    return mesh


def field_followers() -> None:
    def ticker(follows: bool) -> Callable[[int], None]:
        mesh = nm.from_polygons(nm.levels.rooms(30), agent_radius=0.2)
        crate, crowd = mesh.add_obstacle(box(100, 100, 101, 101)), nm.Crowd(mesh)
        crowd.add_agents(mesh.random_points(500, seed=1))
        crowd.set_destinations(mesh.distance_field((250, 250)) if follows else (250, 250))
        return lambda step: (crate.move_to((100 + step / 10, 100)), crowd.step(DT))[1]

    _compare("500 followers of a field while a crate moves ÷ plain goals", ticker(True), ticker(False), 3)


def field_after_edits() -> None:
    mesh = nm.from_polygons(nm.levels.rooms(30), agent_radius=0.2)
    ship = mesh.add_surface(nm.from_polygons(box(0, 0, 8, 4), agent_radius=0.2), (0, -50))
    crate, points = mesh.add_obstacle(box(0, 0, 1, 1)), mesh.random_points(500, seed=1)
    search, field = timed(partial(mesh.distance_field, (250, 250)), repeats=2)
    _compare(
        "a far surface moves and a field is read ÷ the two apart",
        lambda step: (ship.move_to((step, -50)), field.directions(points)),
        lambda step: (field.directions(points), ship.move_to((step, -60))),
        None,
    )
    read = timed(partial(field.directions, points), repeats=3)[0]
    print_figure("a reading of 500 points", 1e3 * read, "ms", note=f"(a search takes {1e3 * search:.0f} ms)")
    times = [timed(lambda at=at: (crate.move_to(at), field.directions(points)))[0] for at in points[:200]]
    note = f"(mean {1e3 * np.mean(times):.1f}, worst {1e3 * max(times):.0f})"
    print_figure(
        "a crate moves anywhere and the field is read: median", 1e3 * np.median(times), "ms", note=note
    )


def field_on_slopes() -> None:
    rows, columns = np.indices((60, 60))
    mesh = nm.from_heightmap(2 * np.sin(rows / 7) * np.cos(columns / 5))
    crate, points = mesh.add_obstacle(nm.Box((0, 0, 0), (1, 9, 1))), mesh.random_points(40, seed=1)
    search, field = timed(partial(mesh.distance_field, points[0]), repeats=2)
    times = []
    for point in points[1:]:
        crate.move_to(point)
        field.distances(point)
        times.append(timed(lambda to=point + 0.3: (crate.move_to(to), field.distances(to)))[0])
    shares = np.array(times) / search
    note = f"(least {shares.min():.2f}, worst {shares.max():.2f}; a search takes {1e3 * search:.0f} ms)"
    print_figure("a crate is nudged and a field on slopes is read ÷ a search", shares.mean(), "×", note=note)


def field_at_wide_link() -> None:
    mesh = _crated_floor(1000, 10_000)
    mesh.add_link((500, 500), (520, 500), width=6)
    beside, elsewhere = timed_in_turn(
        *(partial(mesh.distance_field, goal) for goal in (mesh.links[0].end, (300, 700))), repeats=2
    )
    note = f"({beside:.2f} s)"
    print_figure("a field to a wide link's end ÷ to elsewhere", beside / elsewhere, "×", at_most=3, note=note)


def clearance_agent() -> None:
    def ticker(**size: float) -> Callable[[int], None]:
        mesh = nm.from_polygons(nm.levels.clutter(200, density=0.08), agent_radius=0.2)
        crate, crowd = mesh.add_obstacle(box(190, 190, 191, 191)), nm.Crowd(mesh)
        goals = mesh.random_points(400, seed=1, near=(20, 20), radius=5)
        goals = mesh.sample_positions(goals, filter=nm.QueryFilter(clearance=0.8)).positions
        agent = crowd.add_agent(goals[-1], **size)
        return lambda step: (
            crate.move_to((190 - step / 100, 190)),
            agent.set_destination(goals[step]),
            crowd.step(DT),
        )[2]

    _compare("an edit and a goal, with a clearance ÷ without", ticker(clearance=0.8), ticker(), 2)


def first_clearance_query() -> None:
    wide = nm.QueryFilter(clearance=0.9)
    for cells in (40, 610):
        passable = np.kron(np.random.default_rng(0).random((cells, cells)) > 0.2, np.ones((4, 4), bool))
        mesh = nm.from_grid(passable)
        start, *others = mesh.random_points(2000, seed=1, near=(80, 80))
        for length in (10, 40, 160, 640)[: 2 if cells == 40 else 4]:
            wide = nm.QueryFilter(clearance=wide.clearance + 0.001)  # nothing is known of this size yet
            goal = min(others, key=lambda other: abs(np.linalg.norm(other - start) - length))
            mesh.calculate_path(start, goal)
            mesh.calculate_paths(start, start, filter=nm.QueryFilter(clearance=0.01))
            seconds, path = timed(partial(mesh.calculate_paths, start, goal, filter=wide))
            name = f"the first query with a clearance, on {mesh.triangle_count:,} triangles"
            print_figure(name, 1e3 * seconds, "ms", note=f"(a path {path.lengths[0]:.0f} long)")


def crate_beside_wide_link() -> None:
    def mover(has_link: bool) -> Callable[[int], None]:
        mesh = _crated_floor(450, 2000)
        crate = mesh.add_obstacle(box(20, 22, 21, 23))
        if has_link:
            mesh.add_link((20, 20), (30, 20), width=3)
        return lambda step: crate.move_to((20 + step / 1000, 22))

    _compare("moving a crate beside a wide link ÷ with no link", mover(True), mover(False), 2)


def random_point() -> None:
    def drawer(rooms: int) -> Callable[[int], object]:
        mesh = nm.from_polygons(nm.levels.rooms(rooms), agent_radius=0.2)
        return lambda seed: mesh.random_points(1, near=(8, 8), radius=10, seed=seed)

    _compare("a random point nearby, on 120,000 triangles ÷ on 1,000", drawer(40), drawer(4), 1.5)


def welding() -> None:
    def tower(floors: int) -> nm.NavMesh:
        slabs = [((0, 4 * floor - 1, 0), (40, 4 * floor, 40)) for floor in range(floors)]
        return nm.bake(nm.levels.boxes(slabs), voxel_size=0.25, tile_size=32)

    towers = tower(20), tower(200)
    with tempfile.TemporaryDirectory() as folder:
        for name, suffix in (("Detour", ".bin"), ("Unity", ".asset")):
            files = [Path(folder, f"{index}{suffix}") for index in range(2)]
            for mesh, file in zip(towers, files, strict=True):
                mesh.save(file)
            low, high = timed_in_turn(*(partial(nm.load, file) for file in files), repeats=3)
            note = f"({high:.2f} s)"
            print_figure(
                f"opening a {name} mesh of 200 floors ÷ of 20", high / low, "×", at_most=12, note=note
            )


def _crated_floor(side: float, crates: int) -> nm.NavMesh:
    mesh = nm.from_polygons(box(0, 0, side, side), agent_radius=0.3)
    with mesh.editing():
        for corner in np.random.default_rng(0).uniform(0, side - 2, (crates, 2)):
            mesh.add_obstacle(box(*corner, *(corner + 1.5)))
    return mesh


def _compare(
    name: str, case: Callable[[int], object], usual: Callable[[int], object], at_most: float | None
) -> None:
    """Each is called with the numbers of 200 steps. The first few load kernels, and are left out."""
    times = 1e3 * np.array([[timed(partial(each, step))[0] for each in (case, usual)] for step in range(200)])
    medians, worst = np.median(times[5:], axis=0), times[5:].max(axis=0)
    note = f"({medians[0]:.2f} ms and {medians[1]:.2f}; at worst {worst[0]:.1f} and {worst[1]:.1f})"
    print_figure(name, medians[0] / medians[1], "×", at_most=at_most, note=note)


CASES = (
    town,
    field_followers,
    field_after_edits,
    field_on_slopes,
    field_at_wide_link,
    clearance_agent,
    first_clearance_query,
    crate_beside_wide_link,
    random_point,
    welding,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help=", ".join(case.__name__ for case in CASES))
    words = parser.parse_args().words
    for case in CASES:
        if not words or any(word in case.__name__ for word in words):
            case()


if __name__ == "__main__":
    main()
