"""A guard walks a round of four posts, and does not slow down at them."""

import itertools

from shapely import box

import navmesh as nm

mesh = nm.from_polygons(box(0, 0, 20, 14), [box(5, 4, 15, 10), box(9, 0, 11, 2)], agent_radius=0.5)
posts = itertools.cycle([(18, 2), (18, 12), (2, 12), (2, 2)])

crowd = nm.Crowd(mesh)
guard = crowd.add_agent((2, 2), auto_braking=False, stopping_distance=0.5)
guard.set_destination(next(posts))

while crowd.time < 30:
    crowd.step(1 / 30)
    if guard.arrived:
        print(f"{crowd.time:5.1f} s: at {guard.destination}, facing {guard.heading:.0f}°")
        guard.set_destination(next(posts))
