"""Jams at one narrow passage, all of which must clear: python -m tests.crowd.jams WORLDS [FIRST_SEED]

They are the worst moments of `trips`, made on purpose. Agents of two sizes cross the passage from both sides, some
have their goals inside it, and an obstacle that does not carve may stand at its mouth.
"""

import sys

import numpy as np
import shapely
from shapely import box

import navmesh as nm

LONGEST = 150  # seconds


def new_jam(seed):
    random = np.random.default_rng(seed)
    length, half_width = random.choice([0.5, 2, 6]), random.choice([0.15, 0.45, 0.7, 0.7, 1.2])
    line = shapely.LineString([(7, 6), (8 + length / 2, 6 + random.uniform(-1, 1)), (9 + length, 6)])
    wall = box(8, 0, 8 + length, 12) - line.buffer(half_width, join_style="mitre", cap_style="square")
    mesh = nm.from_polygons(box(0, 0, 16 + length, 12) - wall)
    crowd = nm.Crowd(mesh)
    if random.random() < 0.3:
        center, size = random.uniform((5.5, 3), (8, 9)), random.uniform(0.5, 1.5, 2)
        crowd.add_obstacle(box(*center - size, *center + size))
    has_ranks, wide = random.random() < 0.2, [None, 0.3, 0.6, 0.6][random.integers(4)]
    count = random.integers(4, 14)
    starts, goals = mesh.random_points(2 * count, seed=seed).reshape(2, -1, 2)
    inside = mesh.random_points(count, seed=seed, near=line.coords[1], radius=length / 2 + 1)
    for start, goal, within in zip(starts, goals, inside, strict=True):
        clearance = wide if random.random() < 0.4 else None
        if mesh.sample_position(start, 0.3, filter=nm.QueryFilter(clearance=clearance)):
            agent = crowd.add_agent(
                start,
                clearance=clearance,
                radius=clearance or 0.3,
                speed=random.uniform(2, 6),
                stopping_distance=random.choice([0, 0, 1]),
                avoidance_priority=random.integers(100) if has_ranks else 50,
            )
            is_across = (start[0] < 8) != (goal[0] < 8)
            goal = goal if is_across else (16 + length - goal[0], goal[1])
            agent.set_destination(within if random.random() < 0.12 else goal)
    return crowd


def held_up(crowd, watch=None):
    """Step until all have arrived or have no way. Returns those who are still on their way after `LONGEST`."""
    while True:
        for _ in range(10):
            crowd.step(0.1)
            if watch:
                watch(crowd)
        left = [
            agent
            for agent, has_arrived in zip(crowd.agents, crowd.arrived, strict=True)
            if not (has_arrived or agent.stop_reason.startswith(("no way", "every way")))
            and (agent.has_path or agent.stop_reason)
        ]
        if not left or crowd.time > LONGEST:
            return left


def main(worlds, first=0):
    seconds, jammed = [], []
    for seed in range(first, first + worlds):
        crowd = new_jam(seed)
        jammed += [(seed, agent.id) for agent in held_up(crowd)[:1]]
        seconds.append(crowd.time)
    print(f"{len(jammed)} of {worlds:,} stayed jammed: {jammed}")
    print(f"Seconds to clear: mean {np.mean(seconds):.1f}, 99th percentile {np.percentile(seconds, 99):.0f}")
    return bool(jammed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
