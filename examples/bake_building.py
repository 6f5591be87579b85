"""Bake a building with two floors, walk up its stairs, and take the quick way down."""

import navmesh as nm
from navmesh import levels

mesh = nm.bake(levels.two_floors(), agent_radius=0.4, step_height=0.3, drop_height=3.5, height_mesh=True)

yard, landing = (17, 0, 3), (12, 3, 3)
for name, start, goal in (("Up", yard, landing), ("Down", landing, yard)):
    path = mesh.calculate_path(start, goal)
    way = "over the edge" if path.links else "by the stairs"
    print(f"{name}: {path.length:.1f} m, {way}")
