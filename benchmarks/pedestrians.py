"""Pedestrian flows and the RiMEA checks, beside JuPedSim: python -m benchmarks.pedestrians

People are discs of radius 0.2 m, with speeds drawn from N(1.34, 0.2) m/s. We step by 0.05 s. JuPedSim runs its
collision-free speed model with its defaults, which include a time gap of 1 s, in steps of 0.01 s. People leave when
they are near their goal. An overlap is a share of the diameter, taken ten times a second for the worst pair. A flow
is measured from the first tenth to eight tenths of those who cross.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import box

import navmesh as nm
from benchmarks.harness import print_figure, print_skipped, print_table
from navmesh.support.arrays import Bools, Floats

RADIUS, FRAME = 0.2, 0.1
DENSITIES = (0.5, 1, 2, 3, 4, 5)
WIDTHS = (0.8, 1, 1.2, 1.6, 2, 2.4)


class Ours:
    def __init__(self, congestion_routing: bool, settings: dict[str, Any]) -> None:
        self._congestion_routing, self._settings = congestion_routing, settings

    def start(self, floor: Any, starts: Floats, goals: Floats, speeds: Floats) -> None:
        mesh = nm.from_polygons(floor, agent_radius=RADIUS)
        self._crowd = nm.Crowd(mesh, congestion_routing=self._congestion_routing)
        self._crowd.add_agents(starts, speed=speeds, **self._settings)
        self._crowd.set_destinations(goals)

    def advance(self, is_leaving: Bools) -> Floats:
        self._crowd.remove_agents(is_leaving)
        self._crowd.step(FRAME / 2)
        self._crowd.step(FRAME / 2)
        return self._crowd.positions


class JuPedSim:
    """Raises ImportError."""

    def __init__(self) -> None:
        import jupedsim

        self._library = jupedsim

    def start(self, floor: Any, starts: Floats, goals: Floats, speeds: Floats) -> None:
        library = self._library
        self._simulation = simulation = library.Simulation(
            model=library.CollisionFreeSpeedModel(), geometry=floor, dt=0.01
        )
        stages = {goal: simulation.add_waypoint_stage(goal, 0.1) for goal in set(map(tuple, goals))}
        journeys = {
            goal: simulation.add_journey(library.JourneyDescription([stages[goal]])) for goal in stages
        }
        people = [
            library.CollisionFreeSpeedModelAgentParameters(
                position=tuple(start),
                desired_speed=speed,
                radius=RADIUS,
                journey_id=journeys[goal],
                stage_id=stages[goal],
            )
            for start, goal, speed in zip(starts, map(tuple, goals), speeds, strict=True)
        ]
        self._ids = np.array([simulation.add_agent(person) for person in people])

    def advance(self, is_leaving: Bools) -> Floats:
        for key in self._ids[is_leaving].tolist():
            self._simulation.mark_agent_for_removal(key)
        self._ids = self._ids[~is_leaving]
        self._simulation.iterate(10)
        places = {agent.id: agent.position for agent in self._simulation.agents()}
        return np.array([places[key] for key in self._ids.tolist()])


Walkers = Ours | JuPedSim


class Run(NamedTuple):
    seconds: float
    left: int  # people who never got there
    overlaps: Floats  # by frame
    crossings: Floats  # the times, in order, at which people first crossed the line

    @property
    def flow(self) -> float:
        first, last = len(self.crossings) // 10, len(self.crossings) * 8 // 10
        return (last - first) / (self.crossings[last] - self.crossings[first]) if last > first else 0.0


def lattice(left: float, bottom: float, right: float, top: float, count: int, seed: int = 0) -> Floats:
    """So many people spread evenly over a box, none touching."""
    random, margin = np.random.default_rng(seed), 1.3 * RADIUS
    spacing, points = 1.2 * math.sqrt((right - left) * (top - bottom) / count), np.zeros((0, 2))
    while len(points) < count:
        spacing *= 0.99
        x, y = np.meshgrid(
            np.arange(left + margin, right, spacing),
            np.arange(bottom + margin, top - margin, spacing * 0.866),
        )
        x[1::2] += spacing / 2
        points = np.column_stack([x.ravel(), y.ravel()])[x.ravel() < right - margin]
    return random.permutation(points)[:count] + random.uniform(-1, 1, (count, 2)) * min(
        (spacing - 2 * RADIUS) / 3, 0.04
    )


def frames(
    walkers: Walkers, floor: Any, starts: Floats, goals: Any, reach: float
) -> Iterator[tuple[Any, Floats]]:
    """The numbers and the places of those who are left."""
    goals, people = np.broadcast_to(np.asarray(goals, float), starts.shape), np.arange(len(starts))
    speeds = np.random.default_rng(0).normal(1.34, 0.2, len(starts)).clip(0.8, 1.9)
    walkers.start(floor, starts, goals, speeds if len(starts) > 1 else np.array([1.33]))
    is_leaving = np.zeros(len(starts), bool)
    while not is_leaving.all():
        people, places = people[~is_leaving], walkers.advance(is_leaving)
        yield people, places
        is_leaving = np.linalg.norm(places - goals[people], axis=1) < reach


def simulate(
    walkers: Walkers,
    floor: Any,
    starts: Floats,
    goals: Any,
    reach: float = 1,
    line: float = 0.2,
    limit: float = 600,
    watch: Callable[[Floats], None] | None = None,
) -> Run:
    crossings, overlaps, left = np.full(len(starts), np.inf), list[float](), 0
    for people, places in frames(walkers, floor, starts, goals, reach):
        points = shapely.points(places)
        first, second = shapely.STRtree(points).query(points, "dwithin", distance=2 * RADIUS)
        apart = np.linalg.norm(places[first] - places[second], axis=1)[first != second]
        overlaps.append(1 - apart.min(initial=2 * RADIUS) / (2 * RADIUS))
        across = people[(places[:, 0] - line) * (starts[people, 0] - line) < 0]
        crossings[across] = np.minimum(crossings[across], len(overlaps) * FRAME)
        if watch:
            watch(places)
        if len(overlaps) * FRAME >= limit:
            left = len(people)
            break
    return Run(len(overlaps) * FRAME, left, np.array(overlaps), np.sort(crossings[crossings < np.inf]))


def two_rooms(width: float) -> Any:
    return box(-10, -5, 0, 5) | box(0, -width / 2, 0.4, width / 2) | box(0.4, -5, 10.4, 5)


def one_door(walkers: Walkers, width: float, count: int) -> Run:
    return simulate(walkers, two_rooms(width), lattice(-9.5, -5, -0.5, 5, count), (9, 0), reach=4)


def two_way_door(walkers: Walkers, width: float, count: int) -> Run:
    starts = np.vstack([lattice(-7, -4, -1, 4, count), lattice(1.4, -4, 7.4, 4, count, 1)])
    return simulate(
        walkers, two_rooms(width), starts, np.repeat([(10, 0), (-9.6, 0)], count, axis=0), reach=2.5
    )


def two_way_corridor(walkers: Walkers, width: float, count: int) -> Run:
    starts = np.vstack([lattice(0, 0, 10, width, count), lattice(20, 0, 30, width, count, 1)])
    goals = np.column_stack([np.repeat([39, -9], count), starts[:, 1].round(1)])
    return simulate(walkers, box(-10, 0, 40, width), starts, goals, reach=6, line=15)


def two_doors(walkers: Walkers) -> Run:
    floor = box(-10, -5, 0, 9) | box(0, -0.45, 0.4, 0.45) | box(0, 7, 0.4, 7.9) | box(0.4, -5, 14, 9)
    return simulate(walkers, floor, lattice(-8, -4, -1, 3, 200), (13, 0), reach=6)


def weidmann(density: Any) -> Any:
    return 1.34 * (1 - np.exp(-1.913 * (1 / density - 1 / 5.4)))


def speed_at(walkers: Walkers, density: float) -> float:
    """RiMEA 4: the mean speed from 5 to 10 s, in the middle of a block 50 m long in a corridor 4 m wide."""
    walk = frames(walkers, box(0, 0, 400, 4), lattice(0, 0, 50, 4, int(200 * density)), (399, 2), 1)
    x = [next(walk)[1][:, 0] for _ in range(100)]
    return float((x[99] - x[49])[abs(x[49] - 22) < 5].mean() / 5)


def exits(walkers: Walkers, count: int) -> float:
    """RiMEA 9: the seconds in which 1,000 leave a hall by doors 1 m wide."""
    doors, starts = np.array([(8, 0), (22, 0), (8, 20), (22, 20)], float)[:count], lattice(2, 2, 28, 18, 1000)
    floor = shapely.union_all(
        [box(0, 0, 30, 20), *(box(x - 0.5, y - 2.5, x + 0.5, y + 2.5) for x, y in doors)]
    )
    goals = doors + np.outer(np.sign(doors[:, 1] - 10), (0, 2))
    run = simulate(
        walkers, floor, starts, goals[np.linalg.norm(starts[:, None] - goals, axis=2).argmin(axis=1)]
    )
    return math.inf if run.left else run.seconds


def densities_at_doors(walkers: Walkers) -> list[float]:
    """RiMEA 12: the most people on a square metre, within 2 m before each of two doors in a row."""
    floor, peaks = box(0, 0, 10, 10) | box(10, 4.5, 28, 5.5) | box(15, 0, 25, 10), [0.0, 0.0]

    def watch(places: Floats) -> None:
        for door, x in enumerate((10, 25)):
            is_before = (places[:, 0] < x) & (np.linalg.norm(places - (x, 5), axis=1) < 2)
            peaks[door] = max(peaks[door], is_before.sum() / (2 * math.pi))

    simulate(walkers, floor, lattice(0, 0, 5, 10, 150), (27.5, 5), watch=watch)
    return peaks


def round_a_corner(walkers: Walkers) -> list[float]:
    """RiMEA 15: the seconds that 500 need for a short hall, a hall with a corner, and a long hall."""
    starts = lattice(0, 0, 6, 20, 500)
    lanes, ones = starts[:, 1].round().clip(1, 19), np.ones(len(starts))
    cases = (
        (box(0, 0, 44, 20), (43.5 * ones, lanes)),
        (box(0, 0, 54, 20) | box(34, 0, 54, 30), (54 - lanes, 29.5 * ones)),
        (box(0, 0, 75.4, 20), (74.9 * ones, lanes)),
    )
    return [simulate(walkers, floor, starts, np.column_stack(goals)).seconds for floor, goals in cases]


def checks(walkers: Walkers, with_hall: bool) -> dict[str, float]:
    lone = simulate(walkers, box(-1, 0, 45, 2), np.array([(0.0, 1.0)]), (44, 1), line=40)
    turning = simulate(walkers, box(0, 0, 12, 2) | box(10, 0, 12, 13), lattice(0, 0, 6, 2, 20), (11, 12.5))
    return {
        "RiMEA 1: seconds for 40 m (26 to 34)": lone.crossings[0],
        **{
            f"RiMEA 4: m/s at {each} /m² ({weidmann(each):.2f})": speed_at(walkers, each)
            for each in DENSITIES
        },
        "RiMEA 6: seconds for 20 round a corner": turning.seconds,
        **{
            f"RiMEA 9: seconds by {count} doors": exits(walkers, count) if with_hall else math.nan
            for count in (4, 2)
        },
        **{f"RiMEA 12: /m² at door {door}": peak for door, peak in enumerate(densities_at_doors(walkers), 1)},
        **dict(
            zip(
                (f"RiMEA 15: seconds, {hall}" for hall in ("short", "corner", "long")),
                round_a_corner(walkers),
                strict=True,
            )
        ),
        **{
            f"door of {width} m: /(m s) (1.3 to 1.9)": one_door(walkers, width, 150).flow / width
            for width in WIDTHS
        },
    }


def draw(columns: dict[str, dict[str, float]], path: Path) -> None:
    from navmesh.plot.style import new_figure

    figure = new_figure(8, 3.4)
    speeds, flows = figure.subplots(1, 2)
    densities = np.linspace(0.2, 5.4, 100)
    speeds.plot(densities, weidmann(densities), color="grey", label="Weidmann (1993)")
    flows.axhspan(1.3, 1.9, color="gainsboro", label="experiments")
    for name, found in columns.items():
        speeds.plot(DENSITIES, [found[key] for key in found if key.startswith("RiMEA 4")], "o-", label=name)
        flows.plot(WIDTHS, [found[key] for key in found if key.startswith("door")], "o-", label=name)
    speeds.set(xlabel="people on a square metre", ylabel="speed (m/s)")
    flows.set(xlabel="door width (m)", ylabel="people a metre a second", ylim=(0, 2.5))
    speeds.legend()
    flows.legend(loc="lower right")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--chart", type=Path, help="draw the speed-density diagram and the door flows in this file"
    )
    parser.add_argument(
        "--peer-hall", action="store_true", help="run RiMEA 9 on JuPedSim too, which takes minutes"
    )
    options, plain = parser.parse_args(), Ours(False, {})
    door, streams = one_door(plain, 0.9, 300), two_way_door(plain, 1.5, 75)
    runs = {
        "300 through a door of 0.9 m": door,
        "75 and 75 through a door of 1.5 m": streams,
        "60 and 60 in a corridor of 2 m": two_way_corridor(plain, 2, 60),
        "200 at two doors": two_doors(plain),
        "the same with congestion routing": two_doors(Ours(True, {})),
    }
    print_table(
        ["default settings", "seconds", "left", "worst overlap %", "typical overlap %"],
        [
            [name, run.seconds, run.left, 100 * run.overlaps.max(), 100 * np.median(run.overlaps)]
            for name, run in runs.items()
        ],
    )
    print_figure("worst overlap at one door", 100 * door.overlaps.max(), "%", at_most=15)
    print_figure("typical overlap of two streams", 100 * float(np.median(streams.overlaps)), "%", at_most=10)
    columns = {"navmesh": checks(Ours(False, {"time_gap": 1}), True)}
    try:
        columns["JuPedSim"] = checks(JuPedSim(), options.peer_hall)
    except ImportError:
        print_skipped("JuPedSim", "pip install jupedsim")
    print_table(
        ["time_gap=1", *columns],
        [[key, *(found[key] for found in columns.values())] for key in columns["navmesh"]],
    )
    flows = [flow for key, flow in columns["navmesh"].items() if key.startswith("door")]
    print_figure("least door flow", min(flows), "/(m s)", at_least=1)
    print_figure("greatest door flow", max(flows), "/(m s)", at_most=2)
    if options.chart:
        draw(columns, options.chart)


if __name__ == "__main__":
    main()
