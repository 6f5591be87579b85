"""Small generated levels, for trying things out.

    mesh = navmesh.from_polygons(levels.rooms(), agent_radius=0.3)
    mesh = navmesh.bake(levels.two_floors(), agent_radius=0.3)
    mesh = navmesh.from_heightmap(levels.hills(), cell_size=2)

The 2D levels are shapely geometries of the walkable ground. The same arguments give the same level.
"""

from navmesh.levels.flat import clutter, maze, open_field, rooms, u_trap
from navmesh.levels.solid import boxes, hills, two_floors

__all__ = ["boxes", "clutter", "hills", "maze", "open_field", "rooms", "two_floors", "u_trap"]
