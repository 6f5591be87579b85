"""Poses: the position and rotation of a tile or a surface."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.frame import Frame
from navmesh.support import checks
from navmesh.support.arrays import Floats

Quaternion = tuple[float, float, float, float]
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_ROUNDING = 1e-15
_UPRIGHT = 1e-7  # a tilt that a float32 quaternion cannot tell from none


@dataclass(frozen=True)
class Pose:
    """A rotation about the origin, followed by a translation. Both are in the inner frame."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: Quaternion = _UNTURNED

    @cached_property
    def matrix(self) -> Floats:
        """The 3×4 matrix, with the position as its last column. Quarter turns are exact, so that turned tiles meet."""
        x, y, z, w = self.rotation
        if self.is_upright:
            x = y = 0.0
        s = 2 / (x * x + y * y + z * z + w * w)
        turn = np.array(
            [
                (1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)),
                (s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)),
                (s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)),
            ]
        )
        whole = np.rint(turn) + 0.0
        return np.column_stack([whole if np.abs(turn - whole).max() < _ROUNDING else turn, self.position])

    @property
    def is_upright(self) -> bool:
        """Whether it turns only about the vertical."""
        return abs(self.rotation[0]) + abs(self.rotation[1]) < _UPRIGHT

    @property
    def is_identity(self) -> bool:
        return not any(self.position) and not any(self.rotation[:3])

    @property
    def angle(self) -> float:
        """How far it turns about the vertical, in degrees counter-clockwise."""
        return round(math.degrees(2 * math.atan2(self.rotation[2], self.rotation[3])), 12)

    def apply(self, points: Floats) -> Floats:
        """Converts (..., 3) points from the posed object's own coordinates to those that it stands in."""
        return points if self.is_identity else points @ self.matrix[:, :3].T + self.position

    def point(self, point: tuple[float, float, float]) -> tuple[float, float, float]:
        """Does what `apply` does, for one point as a tuple."""
        x, y, height = self.apply(np.array(point, float)).tolist()
        return x, y, height

    def bounds(self, bounds: Floats) -> Floats:
        """Returns the box round a box that has been moved by this pose. Each is its lowest and its highest corner."""
        if self.is_identity:
            return bounds + 0.0
        terms = bounds[:, None, :] * self.matrix[:, :3]
        return np.array([terms.min(axis=0).sum(axis=1), terms.max(axis=0).sum(axis=1)]) + self.position

    def inverse(self) -> "Pose":
        x, y, z, w = self.rotation
        turned = Pose(rotation=(0.0 - x, 0.0 - y, 0.0 - z, w))
        x, y, height = turned.point(self.position)
        return Pose((0.0 - x, 0.0 - y, 0.0 - height), turned.rotation)

    def __matmul__(self, inner: "Pose") -> "Pose":
        """Returns the pose of something that stands at `inner` on an object that stands at this pose."""
        if self.is_identity:
            return inner
        (x, y, z, w), (i, j, k, r) = self.rotation, inner.rotation
        rotation = (
            w * i + x * r + y * k - z * j,
            w * j + y * r + z * i - x * k,
            w * k + z * r + x * j - y * i,
            w * r - x * i - y * j - z * k,
        )
        return Pose(self.point(inner.position), _normalised(rotation))


IDENTITY = Pose()


def checked_pose(frame: Frame, position: Any, yaw: Any, rotation: Any, before: Pose = IDENTITY) -> Pose:
    """Checks a caller's arguments, and returns them as a pose. What they leave out stays as it was `before`."""
    place = before.position
    if position is not None:
        x, y, height = frame.point_as_tuple(position, "position")
        place = float(x), float(y), float(height)
    if yaw is not None and rotation is not None:
        raise InvalidInputError("give either yaw or rotation, not both")
    if yaw is not None:
        half = math.radians(math.remainder(checks.number(yaw, "yaw"), 360)) / 2
        return Pose(place, (0.0, 0.0, math.sin(half if frame.up is None else -half) + 0.0, math.cos(half)))
    if rotation is None:
        return Pose(place, before.rotation)
    given = checks.coordinates(rotation, "rotation")
    if given.shape != (4,) or not np.abs(given).max() > 1e-9:
        raise InvalidInputError("rotation must be a quaternion (x, y, z, w) that is not zero")
    pose = Pose(place, convert_rotation(_normalised(tuple(given.tolist())), frame))
    if frame.up is None and not pose.is_upright:
        raise InvalidInputError(
            "a 2D surface cannot tilt: give a yaw, or a rotation about z such as (0, 0, z, w)"
        )
    return pose


def convert_rotation(rotation: Quaternion, frame: Frame) -> Quaternion:
    """Converts a quaternion between the caller's axes and the inner frame, either way."""
    if frame.up is None:
        return rotation
    # The inner frame is a mirror image, in which everything turns the other way.
    x, y, z = (0.0 - frame.inward(np.array(rotation[:3]))).tolist()
    return x, y, z, rotation[3]


def _normalised(rotation: tuple[float, ...]) -> Quaternion:
    x, y, z, w = rotation
    size = math.hypot(x, y, z, w)
    return x / size, y / size, z / size, w / size
