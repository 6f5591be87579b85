"""Send a swarm to the nearer of two exits with one search, and draw the field."""

import matplotlib.pyplot as plt
from shapely import box

import navmesh as nm

walls = [box(8, 0, 9, 13), box(16, 7, 17, 20), box(21, 6, 30, 7)]
mesh = nm.from_polygons(box(0, 0, 30, 20), walls, agent_radius=0.3)
field = mesh.distance_field([(0.5, 1), (29.5, 19)])

swarm = mesh.random_points(400, seed=1)
ax = mesh.plot()
arrows = ax.quiver(*swarm.T, *field.directions(swarm).T, field.distances(swarm), cmap="viridis_r", zorder=5)
plt.colorbar(arrows, ax=ax, label="distance to an exit")
ax.figure.savefig("flow_field.png", dpi=120)

speed, step, seconds = 1.4, 0.1, 0.0
while len(swarm):
    swarm = mesh.moves(swarm, speed * step * field.directions(swarm))
    swarm, seconds = swarm[field.distances(swarm) > 0.5], seconds + step
print(f"All are out after {seconds:.1f} s. The field is in flow_field.png.")
