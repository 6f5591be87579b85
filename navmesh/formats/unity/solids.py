"""Converts Unity's boxes and capsules, which turn freely, to the upright shapes that carve and mark ground here.

All points and shapes are in Unity's axes, with y up.
"""

import itertools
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
# Points on a unit sphere, which stand in for a capsule's round ends.
_BALL = np.array(
    [
        (math.cos(rise) * math.cos(turn), math.sin(rise), math.cos(rise) * math.sin(turn))
        for rise in np.radians(range(-90, 91, 30))
        for turn in np.radians(range(0, 360, 30))
    ]
)
_MAX_LAYERS = 256


class Solid(NamedTuple):
    """A box or a capsule: everything within `rounding` of a box. A capsule's box is a line."""

    pose: Pose  # of its centre, in Unity's axes
    half_size: Floats
    rounding: float = 0.0

    @property
    def is_tilted(self) -> bool:
        return isinstance(self.upright(), Prism)

    def upright(self) -> Box | Cylinder | Prism:
        """Returns the solid as a Box or a Cylinder or, if it is tilted, as the Prism that just covers it."""
        axes, center = self.pose.matrix[:, :3], self.pose.position
        vertical = int(np.abs(axes[1]).argmax())
        if abs(axes[1, vertical]) > _LEVEL and not self.rounding:
            order = {0: [1, 0, 2], 1: [0, 1, 2], 2: [0, 2, 1]}[vertical]
            yaw = math.degrees(math.atan2(axes[0, order[2]], axes[2, order[2]]))
            return Box(center, np.maximum(2 * self.half_size[order], _THINNEST), yaw)
        if self.rounding and (abs(axes[1, 1]) > _LEVEL or not self.half_size.any()):
            return Cylinder(center, self.rounding, 2 * (self.half_size[1] + self.rounding))
        heights, margin = self.corners()[:, 1], max(self.rounding, _THINNEST)
        return Prism(self._outline([0, 2]), heights.min() - margin, heights.max() + margin)

    def layers(self, thickness: float) -> list[Box | Cylinder | Prism]:
        """Returns the solid itself if it stands upright, and otherwise level slices of it, as prisms."""
        whole = self.upright()
        if not isinstance(whole, Prism):
            return [whole]
        count = min(math.ceil((whole.top - whole.bottom) / thickness), _MAX_LAYERS)
        levels = np.linspace(whole.bottom, whole.top, count + 1).tolist()
        slices = (self._between(np.array([0, 1, 0]), *pair) for pair in itertools.pairwise(levels))
        return [_prism_round(points) for points in slices if len(points)]

    def in_the_way(self, floors: Floats, radius: float, height: float) -> Box | Cylinder | Prism:
        """Returns a shape round the part that agents of a size can touch from the (n, 3, 3) `floors`.

        The rest of a tilted solid, such as a raised barrier's arm, is over their heads or under their feet.
        """
        whole = self.upright()
        if not isinstance(whole, Prism):
            return whole
        shadows: Any = shapely.polygons(floors[..., ::2])
        is_near, parts = shapely.dwithin(shadows, whole.polygon, radius), []
        for floor, shadow in zip(floors[is_near], shadows[is_near], strict=True):
            normal = np.cross(floor[1] - floor[0], floor[2] - floor[0])
            if abs(normal[1]) > _THINNEST * np.linalg.norm(normal):
                level = float(floor[0] @ (up := normal / normal[1]))
                points = self._between(up, level, level + height)
                if len(points) and shapely.dwithin(shadow, _shadow(points), radius):
                    parts.append(points)
        lowest = self._between(np.array([0, 1, 0]), whole.bottom, whole.bottom + max(radius, 2 * _THINNEST))
        part = _prism_round(np.concatenate(parts) if parts else lowest)
        # Where the two differ by less than an agent's width, the whole is kept: its centre is the object's.
        return whole if part.polygon.buffer(2 * radius).covers(whole.polygon) else part

    def flat(self) -> Any:
        """Returns its outline in the (x, y) plane, where 2D games are played."""
        return self._outline([0, 1])

    def corners(self) -> Floats:
        """Returns the eight corners of its box."""
        return self.pose.apply(_CORNERS * self.half_size)

    def distance_to(self, point: Floats) -> float:
        """Returns the distance from a point to the solid, which is 0 inside it."""
        beyond = np.maximum(np.abs(self.pose.inverse().apply(point)) - self.half_size, 0)
        return max(float(np.linalg.norm(beyond)) - self.rounding, 0.0)

    def _between(self, up: Floats, low: float, high: float) -> Floats:
        """Returns points whose hull is the part of the solid where `point @ up` is between two values."""
        points = np.unique(self.corners(), axis=0)
        if self.rounding:
            points = (points[:, None] + self.rounding * _BALL @ self.pose.matrix[:, :3].T).reshape(-1, 3)
        levels = points @ up
        found = [points[(levels >= low) & (levels <= high)]]
        for level in (low, high):
            below, above = np.nonzero((levels[:, None] < level) & (levels > level))
            shares = (level - levels[below]) / (levels[above] - levels[below])
            found.append(points[below] + shares[:, None] * (points[above] - points[below]))
        return np.concatenate(found)

    def _outline(self, axes: list[int]) -> Any:
        hull: Any = shapely.convex_hull(shapely.multipoints(self.corners()[:, axes]))
        return grown(hull, self.rounding or _THINNEST) if self.rounding or not hull.area else hull


def _shadow(points: Floats) -> Any:
    """Returns the convex hull of points as seen from above."""
    return shapely.convex_hull(shapely.multipoints(points[:, ::2]))


def _prism_round(points: Floats) -> Prism:
    outline = _shadow(points).buffer(_THINNEST, join_style="bevel", cap_style="square")
    return Prism(outline, points[:, 1].min() - _THINNEST, points[:, 1].max() + _THINNEST)
