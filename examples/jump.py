"""A chasm with a one-way jump, and how a path says which of its segments is the jump."""

from shapely import box

import navmesh as nm

mesh = nm.from_polygons([box(0, 0, 8, 10), box(11, 0, 20, 10)], agent_radius=0.4)
jump = mesh.add_link((7.5, 7), (11.5, 7), width=2, bidirectional=False, area=nm.JUMP)

path = mesh.calculate_path((1, 1), (19, 1))
for segment, _ in path.links:
    print("jump from", path.corners[segment], "to", path.corners[segment + 1])
print("and back?", mesh.is_reachable((19, 1), (1, 1)))

jump.active = False
print("without it:", mesh.calculate_path((1, 1), (19, 1)).status.name)
