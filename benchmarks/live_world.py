"""A game's tick beside Detour with its tile cache and crowd: python -m benchmarks.live_world

The world is 200 × 200, in blocks of 20 × 20 that each have a pillar, and every third a patch of mud that costs 3.
It has 200 crates of 2 × 2 and 1,000 agents with goals anywhere. In each tick four crates move by up to a unit, five
agents get new goals, ten paths of up to 40 units are asked for, and the crowd steps by 1/30 s and is read. In every
tenth, a block at the world's edge is streamed out or in. Both sides do the same, and take turns for 900 ticks.
Times are CPU time. Detour runs at three sizes of tile, and its best counts. Its crowd spreads each search over
many ticks, so its agents may wait, where ours get their paths at once.
"""

import argparse
import time
from typing import Any

import numpy as np
import shapely

import navmesh as nm
from benchmarks.detour_world import DetourWorld
from benchmarks.harness import PeerUnavailable, print_figure, print_skipped, print_table
from navmesh.support.arrays import Floats

BLOCK, RADIUS, CRATE, MUD, DT = 20, 0.5, 2, 3, 1 / 30
TICKS = 900


class Ours:
    """It has the methods of `DetourWorld`."""

    def __init__(self, side: int) -> None:
        corners = [(x, y) for x in range(0, side, BLOCK) for y in range(0, side, BLOCK)]
        self._pieces = {corner: _block(corner, index % 3 == 0, side) for index, corner in enumerate(corners)}
        self.mesh = _block(corners[0], True, side)
        self._tiles = {corner: self.mesh.add_tile(self._pieces[corner]) for corner in corners[1:]}
        self.mesh.set_area_cost(MUD, 3)
        self.mesh.prepare(hub_labels=False)
        self._crates, self._moves = dict[int, Any](), list[tuple[int, Floats, float]]()

    def put_obstacle(self, key: int, center: Floats, size: float) -> None:
        self._moves.append((key, center, size))

    def commit(self) -> None:
        with self.mesh.editing():
            for key, center, size in self._moves:
                if key in self._crates:
                    self._crates[key].move_to(center)
                else:
                    self._crates[key] = self.mesh.add_obstacle(
                        shapely.box(*(center - size / 2), *(center + size / 2))
                    )
        self._moves.clear()

    def toggle_block(self, corner: tuple[int, int], size: float) -> None:
        if corner in self._tiles:
            self._tiles.pop(corner).remove()
        else:
            self._tiles[corner] = self.mesh.add_tile(self._pieces[corner])

    def path_length(self, start: Any, goal: Any) -> float:
        path = self.mesh.calculate_path(start, goal, snap_distance=10)
        return path.length if path else -1

    def add_agents(self, starts: Floats, goals: Floats, speed: float, acceleration: float) -> None:
        self._crowd = nm.Crowd(self.mesh)
        self._agents = self._crowd.add_agents(starts, speed=speed, acceleration=acceleration)
        self._crowd.set_destinations(goals)

    def send(self, agent: int, goal: Floats) -> None:
        self._agents[agent].set_destination(goal)

    def step(self, dt: float) -> Floats:
        self._crowd.step(dt)
        return self._crowd.positions


def _block(corner: tuple[int, int], is_muddy: bool, side: int) -> nm.NavMesh:
    x, y = corner
    return nm.from_polygons(
        shapely.box(0, 0, side, side),
        [shapely.box(x + 8, y + 8, x + 12, y + 12)],
        areas=[(shapely.box(x + 2, y + 2, x + 18, y + 6), MUD)] if is_muddy else [],
        agent_radius=RADIUS,
        bounds=((x, y), (x + BLOCK, y + BLOCK)),
    )


def play(side: int, crates: int, agents: int, tile_sizes: tuple[int, ...]) -> dict[str, tuple[Floats, float]]:
    """For each side: the milliseconds of each tick, and the agents' mean speed."""
    ours, random = Ours(side), np.random.default_rng(0)
    worlds: dict[str, Any] = {"navmesh": ours}
    try:
        worlds |= {f"Detour, tiles of {cells}": DetourWorld(ours.mesh, side, cells) for cells in tile_sizes}
    except PeerUnavailable as reason:
        print_skipped("Detour", reason)
    places = random.uniform(5, (side - BLOCK - 15, side - 5), (crates, 2))
    for world in worlds.values():
        for key, place in enumerate(places):
            world.put_obstacle(key, place, CRATE)
        world.commit()
    points = ours.mesh.random_points(40 * agents, seed=1, near=(1, 1))
    points = points[points[:, 0] < side - BLOCK]
    for world in worlds.values():
        world.add_agents(points[:agents], points[agents : 2 * agents], 3.5, 8)
    times, tracks = {name: list[float]() for name in worlds}, {name: list[Floats]() for name in worlds}
    for tick in range(TICKS):
        moved, sent = random.choice(crates, 4, replace=False), random.integers(agents, size=5).tolist()
        places[moved] += random.uniform(-0.7, 0.7, (4, 2))
        goals, starts = random.choice(points, 5), random.choice(points, 10)
        pairs = np.stack(
            [starts, (starts + random.uniform(-28, 28, (10, 2))).clip(1, side - BLOCK)], axis=1
        ).tolist()
        for name, world in worlds.items():
            began = time.process_time()
            if tick % 10 == 0:
                world.toggle_block((side - BLOCK, tick // 20 * BLOCK % side), BLOCK)
            for key in moved.tolist():
                world.put_obstacle(key, places[key], CRATE)
            world.commit()
            for agent, goal in zip(sent, goals, strict=True):
                world.send(agent, goal)
            for start, goal in pairs:
                world.path_length(start, goal)
            positions = world.step(DT)
            times[name].append(1000 * (time.process_time() - began))
            tracks[name].append(positions.copy())
    return {
        name: (
            np.array(times[name]),
            float(np.linalg.norm(np.diff(tracks[name], axis=0), axis=2).mean() / DT),
        )
        for name in worlds
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--small", action="store_true", help="leave out the world of ten times the size")
    is_small = parser.parse_args().small
    play(60, 8, 50, ())  # so that nothing is loaded while the clock runs
    runs = play(200, 200, 1000, (20, 40, 80))
    ticks = {name: np.percentile(times, (50, 99, 100)) for name, (times, _) in runs.items()}
    print_table(
        ["ms a tick", "median", "99th percentile", "worst", "agents' mean speed"],
        [[name, *ticks[name].tolist(), runs[name][1]] for name in runs],
    )
    ours = ticks.pop("navmesh")
    for column, name in enumerate(("median", "99th percentile") if ticks else ()):
        print_figure(
            f"speed over Detour's, {name}",
            min(each[column] for each in ticks.values()) / ours[column],
            "×",
            at_least=2,
        )
    if not is_small:
        large = np.percentile(play(640, 2000, 10_000, ())["navmesh"][0], (50, 99)) / ours[:2]
        print_figure("ten times the area, crates and agents: median", large[0], "×")
        print_figure("and the 99th percentile", large[1], "×")


if __name__ == "__main__":
    main()
