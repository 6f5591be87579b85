"""Unity's boxes and capsules, which turn freely, as the upright shapes that carve and mark ground here."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.geometry.polygons import grown
from navmesh.geometry.poses import Pose
from navmesh.geometry.shapes import Box, Cylinder, Prism
from navmesh.support.arrays import Floats

_LEVEL = 1 - 1e-7  # the cosine of a tilt that counts as none
_THINNEST = 1e-4
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


class Solid(NamedTuple):
    """Everything within `rounding` of a box. A capsule's box is a line."""

    pose: Pose  # of its centre, in Unity's axes
    half_size: Floats
    rounding: float = 0.0

    def upright(self) -> Box | Cylinder | Prism:
        """With y up. A tilted solid gives the prism that just covers it."""
        axes, center = self.pose.matrix[:, :3], self.pose.position
        vertical = int(np.abs(axes[1]).argmax())
        if abs(axes[1, vertical]) > _LEVEL and not self.rounding:
            order = {0: [1, 0, 2], 1: [0, 1, 2], 2: [0, 2, 1]}[vertical]
            yaw = math.degrees(math.atan2(axes[0, order[2]], axes[2, order[2]]))
            return Box(center, np.maximum(2 * self.half_size[order], _THINNEST), yaw)
        if self.rounding and (abs(axes[1, 1]) > _LEVEL or not self.half_size.any()):
            return Cylinder(center, self.rounding, 2 * (self.half_size[1] + self.rounding))
        heights, margin = self._corners()[:, 1], max(self.rounding, _THINNEST)
        return Prism(self._outline([0, 2]), heights.min() - margin, heights.max() + margin)

    def flat(self) -> Any:
        """Its outline in the (x, y) plane, where 2D games are played."""
        return self._outline([0, 1])

    def _corners(self) -> Floats:
        return self.pose.apply(_CORNERS * self.half_size)

    def _outline(self, axes: list[int]) -> Any:
        hull: Any = shapely.convex_hull(shapely.multipoints(self._corners()[:, axes]))
        return grown(hull, self.rounding or _THINNEST) if self.rounding or not hull.area else hull
