"""A room with a pillar: build a mesh, find a path, and draw both."""

import shapely

import navmesh as nm

mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), obstacles=shapely.box(4, 2, 6, 7), agent_radius=0.4)
path = mesh.calculate_path((1, 5), (9, 5))
print(f"{path.status.name}: {len(path.corners)} corners, {path.length:.2f} long")

mesh.plot(paths=path).figure.savefig("first_path.png")
