"""Close and open a door without rebuilding the mesh."""

from shapely import box

import navmesh as nm

wall = [box(9.5, 0, 10.5, 4), box(9.5, 6, 10.5, 10)]
mesh = nm.from_polygons(box(0, 0, 20, 10), wall, agent_radius=0.4)
hall, vault = (2, 2), (18, 2)
print("open:  ", mesh.calculate_path(hall, vault))

door = mesh.add_obstacle(box(9.9, 4, 10.1, 6))
path = mesh.calculate_path(hall, vault)
print("closed:", path, "-", path.reason)

door.move_to((10, 7))  # it slides into the wall
print("open:  ", mesh.calculate_path(hall, vault))
