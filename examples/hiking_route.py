"""A hike across the Cumberland Mountains, on the elevation model that comes with matplotlib."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.cbook import get_sample_data

import navmesh as nm

# The samples are 3 seconds of arc apart, and the first row is the northernmost. A GeoTIFF needs only nm.load(file).
heights = get_sample_data("jacksboro_fault_dem.npz")["elevation"][::-1]
land = nm.from_heightmap(heights[100:200, 60:180], cell_size=(74.5, 92.5), up="z", max_slope=30)
start, goal = land.on_ground([(500, 1500), (8300, 8000)])

routes = {
    "shortest": land.calculate_path(start, goal),
    # By Naismith's rule, a metre of ascent takes as long as eight on the level.
    "quickest": land.calculate_path(start, goal, filter=nm.QueryFilter(climb_cost=8)),
}
for name, route in routes.items():
    ascent = np.diff(route.surface_points()[:, 2]).clip(0).sum()
    hours = (route.length + 8 * ascent) / 5000
    print(f"{name}: {route.length / 1000:.1f} km and {ascent:.0f} m of ascent, in {hours:.1f} hours")

land.plot(paths=routes.values())
plt.savefig("hike.png")
