"""A hundred people leave a room. Halfway, the near door shuts and the rest turn to the far one."""

import numpy as np
from shapely import box

import navmesh as nm

wall = [box(20, 0, 21, 8.5), box(20, 11.5, 21, 17)]
mesh = nm.from_polygons(box(0, 0, 40, 20), wall, agent_radius=0.3)

crowd = nm.Crowd(mesh)
crowd.add_agents(np.mgrid[4:14, 5:15].reshape(2, -1).T, speed=1.4)
crowd.set_destinations((33, 10))

door = None
while not crowd.arrived.all() and crowd.time < 180:
    for _ in range(30):
        crowd.step(1 / 30)
    through = np.count_nonzero(crowd.positions[:, 0] > 21)
    if through >= 50 and door is None:
        door = crowd.add_obstacle(box(20, 8.5, 21, 11.5), carving=True)
        print(f"{crowd.time:3.0f} s: {through} are through, and the door shuts")
print(f"{crowd.time:3.0f} s: {crowd.arrived.sum()} have gathered outside")
