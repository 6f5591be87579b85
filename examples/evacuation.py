"""Evacuate an office by its nearest exits, and write evacuation.csv and evacuation.gif."""

import numpy as np
from shapely import box, union_all

import navmesh as nm

EXITS = [(-2, 7), (26, 7)]
offices = [box(x, y, x + 7.8, y + 5.7) for x in (0, 8, 16) for y in (0, 8.3)]
doors = [box(x + 3, 5, x + 4, 9) for x in (0, 8, 16)]
mesh = nm.from_polygons(union_all([*offices, *doors, box(-3, 6, 27, 8)]), agent_radius=0.2)

random = np.random.default_rng(0)
desks = [(x + dx, y + dy) for x in (0, 8, 16) for y in (0, 8.3) for dx in range(1, 8) for dy in range(1, 5)]
crowd = nm.Crowd(mesh, congestion_routing=True)
crowd.add_agents(desks, speed=random.normal(1.34, 0.2, len(desks)).clip(0.8, 1.9), time_gap=1)
crowd.set_destinations(mesh.distance_field(EXITS))

recording = crowd.record(every=4)
while len(crowd) and crowd.time < 300:
    crowd.step(0.05)
    crowd.remove_agents(crowd.remaining_distances < 1)

recording.save("evacuation.csv")
recording.animate("evacuation.gif", speed=4)
print(
    f"{len(desks) - len(crowd)} of {len(desks)} were out after {crowd.time:.0f} s; see evacuation.csv and .gif"
)
