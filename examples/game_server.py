"""A fixed-rate server loop with streamed tiles, a door, a lift and 300 agents. It reports its tick times."""

import time

import numpy as np

import navmesh as nm
from navmesh import levels

RATE, SECONDS, SIZE = 30, 6, 20

# One chunk of street with a house on it. Its bounds leave the borders whole, so that copies join.
street = levels.boxes([((-5, -1, -5), (25, 0, 25)), ((7, 0, 7), (13, 4, 13))])
bounds = (0, -2, 0), (SIZE, 1, SIZE)
chunk = nm.bake(street, bounds=bounds)
mesh = nm.bake(street, bounds=bounds)  # the world starts as one chunk, and gets eleven more
for x, z in np.ndindex(4, 3):
    if x or z:
        mesh.add_tile(chunk, (x * SIZE, 0, z * SIZE))
places = mesh.random_points(1000, seed=0)

door = mesh.add_obstacle(nm.Box((30, 1, 3.5), (1, 2, 7)))
platform = nm.bake(levels.boxes([((-2, -0.2, -2), (2, 0, 2))]))
lift = mesh.add_surface(platform, (-2, 0, 10))
mesh.add_surface(platform, (-6, 5, 10))  # a balcony
mesh.add_link((-1, 0, 10), (1, 0, 10), surface=lift)  # each link is open only at its own floor
lift.move_to((-2, 5, 10))
mesh.add_link((-3, 5, 10), (-5, 5, 10), surface=lift)

crowd, random, outskirts = nm.Crowd(mesh), np.random.default_rng(0), {}
crowd.add_agents(places[:299], radius=0.4)
crowd.set_destinations(places[299:598])
rider = crowd.add_agent((2, 0, 10), name="rider")
rider.set_destination(lift.position)

durations, began = [], time.perf_counter()
for tick in range(RATE * SECONDS):
    started = time.perf_counter()
    with mesh.editing():
        lift.move_to((-2, np.clip(5 * (tick / RATE - 2) / 2, 0, 5), 10))
        door.active = tick // RATE % 2 == 0
        if tick % 15 == 0:  # twice a second, load or drop a chunk at the edge of the world
            row = tick // 15 % 3
            if row in outskirts:
                outskirts.pop(row).remove()
            else:
                outskirts[row] = mesh.add_tile(chunk, (4 * SIZE, 0, row * SIZE))
    if tick == 4 * RATE:
        rider.set_destination((-6, 5, 10))
    for row in np.flatnonzero(crowd.arrived[:-1]):  # all but the rider wander on
        crowd.agents[row].set_destination(random.choice(places))
    crowd.step(1 / RATE)
    snapshot = crowd.ids, crowd.positions  # what a server would send
    durations.append(1000 * (time.perf_counter() - started))
    time.sleep(max(began + (tick + 1) / RATE - time.perf_counter(), 0))

median, high, worst = np.percentile(durations, (50, 99, 100))
print(
    f"{len(durations)} ticks of {len(crowd)} agents: median {median:.1f} ms, 99% under {high:.1f}, worst {worst:.1f}"
)
print(f"The rider took the lift, and is at {rider.position.round(1)}")
