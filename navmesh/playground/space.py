"""The scene's coordinates, and rays and cuts in them.

A browser draws in float32, with a camera made for things of a few units. So the scene is the level turned to
have z up, and moved and scaled to lie round the origin. A 2D level whose y runs down is mirrored, so that
it looks like its file, and so is a left-handed one, so that it looks as it does in Unity.
"""

import math
from typing import NamedTuple

import numpy as np

from navmesh.support.arrays import Floats, PointLike

SCENE_SPAN = 20.0  # the diagonal of every level
_AXES = {None: np.eye(2, 3), "z": np.eye(3), "y": np.array([(1.0, 0, 0), (0, 0, 1), (0, -1, 0)])}
_EDGE_SLACK = 1e-9  # so that a ray along the edge between two triangles meets one


class Space:
    """Converts between a level's own coordinates and the scene's."""

    def __init__(self, bounds: Floats, up: str | None, is_mirrored: bool = False) -> None:
        self._axes, self._middle = _AXES[up] * (1, -1 if is_mirrored else 1, 1), bounds.mean(axis=0)
        self.scale = SCENE_SPAN / (math.dist(*bounds) or 1)
        self.upward = self._axes[:, 2]  # in the level's axes; zero in 2D
        self.extent = np.ptp(self.to_scene(bounds), axis=0)

    def to_scene(self, points: PointLike) -> Floats:
        """Converts (..., dimensions) points of the level to (..., 3) points of the scene."""
        return (np.asarray(points) - self._middle) @ self._axes * self.scale

    def to_level(self, points: Floats) -> Floats:
        """Converts points of the scene to points of the level."""
        return points @ self._axes.T / self.scale + self._middle

    def vectors(self, vectors: Floats) -> Floats:
        """Converts offsets in the level to offsets in the scene."""
        return vectors @ self._axes * self.scale

    def scene_height(self, height: float) -> float:
        """Returns the scene's z at a height of the level."""
        return float((height - self._middle @ self.upward) * self.scale)


class Ray(NamedTuple):
    """A half line in the scene. Distances along it are in multiples of `direction`."""

    origin: Floats
    direction: Floats

    def at(self, distance: float) -> Floats:
        return self.origin + distance * self.direction

    def distance_to(self, corners: Floats) -> float:
        """Returns the distance to the first of (n, 3, 3) triangles that it meets, from either side, or else inf."""
        side, other = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        offset = self.origin - corners[:, 0]
        normal, sweep = np.cross(side, other), np.cross(offset, self.direction)
        with np.errstate(divide="ignore", invalid="ignore"):
            u, v, distance = np.array([_dot(other, sweep), -_dot(side, sweep), _dot(offset, normal)]) / -(
                normal @ self.direction
            )
            met = (np.minimum(u, v) >= -_EDGE_SLACK) & (u + v <= 1 + _EDGE_SLACK) & (distance >= 0)
        return float(distance[met].min(initial=math.inf))

    def meet(self, corners: Floats) -> Floats | None:
        """Returns the point where it first meets one of the triangles, or None."""
        distance = self.distance_to(corners)
        return self.at(distance) if math.isfinite(distance) else None

    def meet_height(self, height: float) -> Floats | None:
        """Returns the point where it reaches this z, or None."""
        rise, climb = height - self.origin[2], self.direction[2]
        return self.at(rise / climb) if rise * climb > 0 else None

    def angle_to(self, points: Floats) -> Floats:
        """Returns the angle in radians by which it misses each point."""
        offsets = points - self.origin
        return np.arctan2(
            np.linalg.norm(np.cross(offsets, self.direction), axis=-1), offsets @ self.direction
        )


def below(corners: Floats, height: float) -> Floats:
    """Returns the parts of (n, 3, 3) triangles with z up to `height`, as triangles."""
    if height == math.inf:
        return corners
    is_above = corners[..., 2] > height
    count = is_above.sum(axis=1)
    tip, left, right = _starting_at(corners[count == 2], ~is_above[count == 2])
    tips = (tip, _crossing(tip, left, height), _crossing(tip, right, height))
    tip, left, right = _starting_at(corners[count == 1], is_above[count == 1])
    first, last = _crossing(tip, left, height), _crossing(tip, right, height)
    pieces = [np.stack(piece, axis=1) for piece in (tips, (first, left, right), (first, right, last))]
    return np.concatenate([corners[count == 0], *pieces])


def segments_below(segments: Floats, height: float) -> Floats:
    """Returns the parts of (n, 2, 3) segments with z up to `height`."""
    segments = segments[segments[..., 2].min(axis=1) <= height]
    for end in range(2):
        is_above = segments[:, end, 2] > height
        segments[is_above, end] = _crossing(segments[is_above, 1 - end], segments[is_above, end], height)
    return segments


def _starting_at(corners: Floats, is_first: Floats) -> Floats:
    """Returns the triangles' first, second and third corners, counted from the one that `is_first` marks."""
    order = (is_first.argmax(axis=1) + np.arange(3)[:, None]) % 3
    return corners[np.arange(len(corners)), order]


def _crossing(start: Floats, end: Floats, height: float) -> Floats:
    """Returns the point at which each segment has the z `height`."""
    return start + (end - start) * (height - start[:, 2:]) / (end[:, 2:] - start[:, 2:])


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)
