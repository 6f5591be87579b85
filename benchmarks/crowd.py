"""Crowds beside DetourCrowd: python -m benchmarks.crowd

1,000 agents of radius 0.5 walk from random starts to random goals on a 100 × 100 floor with 25 pillars of 4 × 4,
for 60 s at 30 Hz. Both sides get the same triangles, points, speed and acceleration, and their highest quality of
avoidance. They take turns, a second at a time. Times are CPU time and include the path searches. An agent overlaps
when another's centre is within 0.9 diameters; that is sampled after each second.

The large crowds are 10,000 agents on ten such floors joined into one of 200 × 500. In the first, each agent's goal
is in its own 100 × 100 block, so walks are as long as in the small crowd. In the second, goals are anywhere: walks
are over three times as long, so most agents walk for the whole minute, where the small crowd mostly stands. That
one is also compared over the first five seconds, when nearly all walk in both. As a control, ten separate small
crowds step in turn: exactly ten times the work, so the rest of their cost comes from the processor's caches.

`--worst` runs only the worst cases: floors that lie over each other, a moving goal in a maze, and a first detour.

The bulk calls are timed on the crowd whose goals are anywhere, and so are the workers, by the clock on the wall.
Memory is the growth of a fresh process's peak. 100,000 agents follow one field to the corners of 500 × 1,000.
"""

import argparse
import ctypes
import multiprocessing
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

import navmesh as nm
from benchmarks.detour import DetourMesh
from benchmarks.harness import (
    PeerUnavailable,
    build_driver,
    peak_megabytes,
    print_figure,
    print_skipped,
    print_table,
)
from navmesh.support.arrays import Floats

RADIUS, SPEED, ACCELERATION = 0.5, 3.5, 8.0
BLOCK = 100
BLOCK_OFFSETS = np.repeat(BLOCK * np.mgrid[:2, :5].reshape(2, -1).T, 1000, axis=0)  # of 10,000 agents
RATE, SECONDS, OPENING_SECONDS = 30, 60, 5


class DetourCrowd:
    """The part of `Crowd` that the benchmark uses. Raises PeerUnavailable."""

    def __init__(self, mesh: Any, starts: Floats, goals: Floats) -> None:
        source = Path(__file__).with_name("detour_crowd.cpp")
        self._driver = driver = ctypes.CDLL(str(build_driver(source, ["DetourCrowd", "Detour"], shared=True)))
        pointer, real = ctypes.c_void_p, ctypes.c_float
        driver.create_crowd.argtypes = [pointer, pointer, pointer, ctypes.c_int, real, real, real]
        driver.create_crowd.restype = pointer
        driver.destroy_crowd.argtypes = [pointer]
        driver.step_crowd.argtypes = [pointer, real]
        driver.read_positions.argtypes = [pointer, pointer]
        self._tile = tile = DetourMesh.from_navmesh(mesh)
        self._points, ends = tile._lifted(starts), tile._lifted(goals)
        # A peer's first member is its dtNavMesh.
        self._crowd = driver.create_crowd(
            tile._peer, self._points.ctypes.data, ends.ctypes.data, len(starts), RADIUS, SPEED, ACCELERATION
        )
        if not self._crowd:
            raise PeerUnavailable("DetourCrowd refused the agents")
        weakref.finalize(self, driver.destroy_crowd, self._crowd)

    def step(self, dt: float) -> None:
        self._driver.step_crowd(self._crowd, dt)

    @property
    def positions(self) -> Floats:
        self._driver.read_positions(self._crowd, self._points.ctypes.data)
        return self._points[:, ::2] + self._tile._origin


def our_crowd(mesh: Any, starts: Floats, goals: Floats) -> Any:
    crowd = nm.Crowd(mesh)
    crowd.add_agents(starts, radius=RADIUS, speed=SPEED, acceleration=ACCELERATION)
    crowd.set_destinations(goals)
    return crowd


class SeparateCrowds:
    """Crowds of 1,000 that know nothing of each other, each in its own copy of the block."""

    def __init__(self, mesh: Any, starts: Floats, goals: Floats) -> None:
        parts = zip(*((ends - BLOCK_OFFSETS).reshape(-1, 1000, 2) for ends in (starts, goals)), strict=True)
        self._crowds = [our_crowd(mesh, *ends) for ends in parts]

    def step(self, dt: float) -> None:
        for crowd in self._crowds:
            crowd.step(dt)

    @property
    def positions(self) -> Floats:
        return np.concatenate([crowd.positions for crowd in self._crowds]) + BLOCK_OFFSETS


class Run:
    """One crowd on its way, with the CPU time of each second."""

    def __init__(self, name: str, make: Any, mesh: Any, starts: Floats, goals: Floats) -> None:
        self.name, self._goals, self._times, self._overlaps = name, goals, [], []
        began = time.process_time()
        self._crowd = make(mesh, starts, self._goals)
        searches_as_it_steps = make is DetourCrowd
        self._setup = 0.0 if searches_as_it_steps else time.process_time() - began

    def walk_a_second(self) -> None:
        began = time.process_time()
        for _ in range(RATE):
            self._crowd.step(1 / RATE)
        self._times.append(time.process_time() - began)
        self._overlaps.append(overlapping_share(self._crowd.positions))

    def milliseconds(self, seconds: int = SECONDS) -> float:
        return 1000 * (self._setup + sum(self._times[:seconds])) / (seconds * RATE)

    @property
    def near_goal(self) -> float:
        return 100 * float(np.mean(np.linalg.norm(self._crowd.positions - self._goals, axis=1) <= 1))

    @property
    def overlap(self) -> float:
        return 100 * float(np.mean(self._overlaps))


def pillared_floor(columns: int = 1, rows: int = 1) -> Any:
    """So many blocks of 100 × 100, each with 25 pillars."""
    x, y = np.mgrid[10 : BLOCK * columns : 20, 10 : BLOCK * rows : 20].reshape(2, -1)
    pillars = list(shapely.box(x - 2, y - 2, x + 2, y + 2))
    return nm.from_polygons(shapely.box(0, 0, BLOCK * columns, BLOCK * rows), pillars, agent_radius=RADIUS)


def overlapping_share(positions: Floats) -> float:
    points = shapely.points(positions)
    first, second = shapely.STRtree(points).query(points, "dwithin", distance=0.9 * 2 * RADIUS)
    return len(np.unique(first[first != second])) / len(points)


def roaming_crowd(**options: Any) -> tuple[Any, Floats]:
    """10,000 agents, and goals anywhere for them."""
    floor = pillared_floor(2, 5)
    our_crowd(floor, floor.random_points(50, seed=1), floor.random_points(50, seed=2)).step(1 / RATE)
    crowd = nm.Crowd(floor, **options)
    crowd.add_agents(floor.random_points(10_000, seed=1))
    return crowd, floor.random_points(10_000, seed=2)


def seconds_of(call: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def measure_bulk_calls() -> None:
    (crowd, goals), before = roaming_crowd(), peak_megabytes()
    print_figure("set_destinations for 10,000", seconds_of(crowd.set_destinations, goals), "s", at_most=1)
    print_figure("its memory", peak_megabytes() - before, "MB", at_most=100)
    step = float(np.mean([seconds_of(crowd.step, 1 / RATE) for _ in range(RATE)]))
    reading = seconds_of(lambda: crowd.remaining_distances)
    print_figure("remaining_distances (the target is a step)", 1000 * reading, "ms", at_most=1000 * step)


def measure_workers() -> None:
    crowds, seconds = [], np.zeros(2)
    for workers in (1, 2):
        crowd, goals = roaming_crowd(workers=workers)
        crowd.set_destinations(goals)
        crowds.append(crowd)
    for _ in range(OPENING_SECONDS):
        seconds += [sum(seconds_of(crowd.step, 1 / RATE) for _ in range(RATE)) for crowd in crowds]
    print_figure("two workers over one", seconds[0] / seconds[1], "×", at_least=1.6)
    print_figure(
        "positions that differ", float((crowds[0].positions != crowds[1].positions).sum()), "", at_most=0
    )


def measure_field() -> None:
    roaming_crowd()
    floor, before = pillared_floor(5, 10), peak_megabytes()
    crowd = nm.Crowd(floor)
    crowd.add_agents(floor.random_points(100_000, seed=1))
    corners = [(1, 1), (499, 1), (1, 999), (499, 999)]
    print_figure(
        "100,000 take a field", seconds_of(lambda: crowd.set_destinations(floor.distance_field(corners))), "s"
    )
    steps = 1000 * np.array([seconds_of(crowd.step, 1 / RATE) for _ in range(OPENING_SECONDS * RATE)])
    print_figure("their mean step", steps.mean(), "ms")
    print_figure("their worst step", steps.max(), "ms")
    print_figure("their memory", peak_megabytes() - before, "MB")


def milliseconds_of(call: Callable[..., object], *arguments: Any) -> float:
    began = time.process_time()
    call(*arguments)
    return 1000 * (time.process_time() - began)


def measure_tower() -> None:
    """5,000 agents on 50 floors of 40 × 30, one over another and side by side."""
    slab, crowds = nm.levels.boxes([((0, -1, 0), (40, 0, 30))]), []
    floor = nm.bake(slab)
    for offset in ((0, 3, 0), (50, 0, 0)):
        mesh, places = nm.bake(slab), np.outer(range(50), offset)
        for place in places[1:]:
            mesh.add_tile(floor, place)
        starts, goals = (floor.random_points(5000, seed=seed) + places.repeat(100, axis=0) for seed in (1, 2))
        crowds.append(our_crowd(mesh, starts, goals))
    stacked, spread = np.mean(
        [[milliseconds_of(crowd.step, 1 / RATE) for crowd in crowds] for _ in range(90)][5:], axis=0
    )
    print_figure(
        "50 floors, stacked over side by side", stacked / spread, "×", at_most=1.3, note=f"{stacked:.1f} ms"
    )


def measure_chase() -> None:
    """200 agents of two sizes chase a player for a minute. A frame sets their goal and steps."""

    def chase(crowd: Any, goal: Floats) -> None:
        crowd.set_destinations(goal)
        crowd.step(1 / RATE)

    levels = {
        "25 × 25 cells": nm.levels.maze(25),
        "100 × 100 cells": nm.levels.maze(100),
        "rooms": nm.levels.rooms(10),
    }
    for title, level in levels.items():
        mesh = nm.from_polygons(level, agent_radius=0.3)
        places = mesh.random_points(202, seed=1)
        runner, moving, still = nm.Crowd(mesh), nm.Crowd(mesh), nm.Crowd(mesh)
        player = runner.add_agent(places[0], speed=5)
        for crowd in (moving, still):
            crowd.add_agents(places[2:], radius=[0.3, 0.8] * 100, clearance=[None, 0.8] * 100)
            chase(crowd, places[0])
        times = []
        for frame in range(SECONDS * RATE):
            if not player.has_path:
                player.set_destination(mesh.random_points(1, seed=frame)[0])
            runner.step(1 / RATE)
            times.append(
                (milliseconds_of(chase, moving, player.position), milliseconds_of(still.step, 1 / RATE))
            )
        for name, share, target in (("median", 50, None), ("99th percentile", 99, 3)):
            frame_time, step_time = np.percentile(times, share, axis=0)
            label = f"{title}, chase over still goal, {name}"
            print_figure(label, frame_time / step_time, "×", at_most=target, note=f"{frame_time:.2f} ms")


def measure_first_detour() -> None:
    """The worst step of a walk of 30 to walls that do not carve, on 10,000 triangles and on 250,000.

    The walls either make a pocket that the agent must leave, or a pen round its goal, so that there is no way.
    """
    pocket = (115, 96, 116, 104), (110, 96, 116, 97), (110, 103, 116, 104)
    pen = (126, 96, 127, 104), (133, 96, 134, 104), (126, 96, 134, 97), (126, 103, 134, 104)
    meshes = []
    for columns in (41, 204):
        x, y = 10 * np.mgrid[:columns, :columns].reshape(2, -1)
        pillars = list(shapely.box(x + 4, y + 4, x + 6, y + 6))
        meshes.append(nm.from_polygons(shapely.box(0, 0, 10 * columns, 10 * columns), pillars))

    def worst_step(mesh: Any, walls: tuple[Any, ...]) -> float:
        crowd = nm.Crowd(mesh)
        for bounds in walls:
            crowd.add_obstacle(shapely.box(*bounds))
        agent, times = crowd.add_agent((100, 100)), []
        agent.set_destination((130, 100))
        while crowd.time < SECONDS:
            times.append(milliseconds_of(crowd.step, 1 / RATE))
            if agent.stop_reason.startswith("every way") if walls is pen else agent.arrived:
                return max(times)
        return np.inf

    for name, walls in (("a first detour", pocket), ("finding no way", pen)):
        _, small, large = (
            worst_step(mesh, walls) for mesh in (meshes[0], *meshes)
        )  # the first loads the kernels
        label = f"{name}, 250,000 triangles over 10,000"
        print_figure(label, large / small, "×", at_most=2, note=f"{large:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--small", action="store_true", help="leave out the 10,000 agents")
    parser.add_argument("--worst", action="store_true", help="run only the worst cases")
    small = (options := parser.parse_args()).small
    if options.worst:
        measure_tower()
        measure_chase()
        measure_first_detour()
        return
    if not small:  # first, as a new process starts with its parent's peak
        for measure in (measure_bulk_calls, measure_workers, measure_field):
            process = multiprocessing.get_context("spawn").Process(target=measure)
            process.start()
            process.join()
    floor = pillared_floor()
    starts, goals = floor.random_points(10_000, seed=1), floor.random_points(10_000, seed=2)
    Run("warm-up", our_crowd, floor, starts[:50], goals[:50]).walk_a_second()
    ours = Run("navmesh, 1,000", our_crowd, floor, starts[:1000], goals[:1000])
    peer = control = local = roaming = None
    try:
        peer = Run("DetourCrowd, 1,000", DetourCrowd, floor, starts[:1000], goals[:1000])
    except PeerUnavailable as reason:
        print_skipped("DetourCrowd", reason)
    if not small:
        starts, goals = starts + BLOCK_OFFSETS, goals + BLOCK_OFFSETS
        control = Run("navmesh, ten crowds of 1,000", SeparateCrowds, floor, starts, goals)
        floor = pillared_floor(2, 5)
        local = Run("navmesh, 10,000, equal walks", our_crowd, floor, starts, goals)
        anywhere = np.random.default_rng(3).permutation(goals)
        roaming = Run("navmesh, 10,000, goals anywhere", our_crowd, floor, starts, anywhere)
    runs = [run for run in (ours, peer, control, local, roaming) if run]
    for _ in range(SECONDS):
        for run in runs:
            run.walk_a_second()

    print_table(
        [
            "crowd",
            "ms a step",
            f"in the first {OPENING_SECONDS} s",
            "% within 1 of the goal",
            "% overlapping",
        ],
        [
            [run.name, run.milliseconds(), run.milliseconds(OPENING_SECONDS), run.near_goal, run.overlap]
            for run in runs
        ],
    )
    print_figure("agents within 1 unit of their goal", ours.near_goal, "%", at_least=98)
    if peer:
        for case, seconds, target in (("whole minute", SECONDS, 4), ("first seconds", OPENING_SECONDS, 5)):
            ratio = peer.milliseconds(seconds) / ours.milliseconds(seconds)
            print_figure(f"speed over DetourCrowd's, {case}", ratio, "×", at_least=target)
        print_figure(
            "agents that overlap (the target is DetourCrowd's)", ours.overlap, "%", at_most=peer.overlap
        )
    if control:
        print_figure("ten separate crowds over one", control.milliseconds() / ours.milliseconds(), "×")
    for case, run, seconds in (
        ("equal walks", local, SECONDS),
        ("goals anywhere, first seconds", roaming, OPENING_SECONDS),
        ("goals anywhere, whole minute", roaming, SECONDS),
    ):
        if run:
            print_figure(
                f"10,000 over 1,000: {case}",
                run.milliseconds(seconds) / ours.milliseconds(seconds),
                "×",
                at_most=13,
            )


if __name__ == "__main__":
    main()
