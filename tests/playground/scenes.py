"""A playground with no page, and the levels that the tests use."""

import numpy as np
import shapely

from navmesh.playground.levels import as_level
from navmesh.playground.picture import Picture
from navmesh.playground.sandbox import Sandbox
from navmesh.playground.space import Ray
from navmesh.playground.tools import Tools

ROOM = shapely.box(0, 0, 10, 10)
PILLAR = ROOM - shapely.box(4, 2, 6, 7)
HALVES = ROOM - shapely.box(0, 6, 10, 7)


class Scene:
    def __init__(self, level=None, **options):
        self.sandbox = Sandbox(as_level(level, options))
        self.sandbox.rebuild({})
        self.picture = Picture(self.sandbox)
        self.tools, self.look = Tools(self.picture), self.picture.look

    def ray(self, point):
        """From straight above."""
        return Ray(self.sandbox.space.to_scene(point) + (0, 0, 30), np.array((0.0, 0, -1)))

    def click(self, tool, *points):
        self.tools.choose(tool)
        for point in points:
            self.tools.click(self.ray(point))

    def drag(self, block, *points):
        self.tools.grab(block, self.sandbox.space.to_scene(points[0]))
        for point in points[1:]:
            self.tools.drag(block, self.ray(point))

    def length(self):
        return self.sandbox.routes()["shortest"].path.length

    def figures(self, layer):
        self.sandbox.read_agents()
        return self.picture.layers()[layer].draw()

    def area(self, figure):
        """Seen from above, in square world units."""
        return shapely.area(shapely.polygons(figure.corners[..., :2])).sum() / self.sandbox.space.scale**2
