"""Converts between the caller's axes and the one frame that is used inside.

Inside, a point is (x, y, height): two ground coordinates, then up. A level with y up maps as (x, z, y).
A level with z up maps as (x, -y, z), the same level turned, so both give the very same mesh.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike

_PLAIN_NUMBERS = (float, int, np.float64)


@dataclass(frozen=True)
class Frame:
    """The caller's axes. Methods that take a `name` also check the value, and use the name in their errors."""

    up: str | None  # "y" or "z"; None in 2D
    # The (longitude, latitude) of (0, 0), for a map that was in degrees.
    lonlat_origin: tuple[float, float] | None = field(default=None, compare=False)

    @staticmethod
    def with_up(up: Any) -> "Frame":
        """Returns the 3D frame for a caller's `up` argument."""
        return Frame(checks.choice(up, "up", ("y", "z")))

    @property
    def dimensions(self) -> int:
        return 2 if self.up is None else 3

    @property
    def level_axes(self) -> list[int]:
        """The indices of the caller's coordinates that lie in the ground plane."""
        return [0, 2] if self.up == "y" else [0, 1]

    def inward(self, points: Floats) -> Floats:
        """Converts the caller's points or vectors, (..., dimensions), to the inner frame, (..., 3)."""
        inner = np.zeros((*points.shape[:-1], 3))
        inner[..., 0] = points[..., 0]
        if self.up == "y":
            inner[..., 1], inner[..., 2] = points[..., 2], points[..., 1]
        elif self.up == "z":
            inner[..., 1], inner[..., 2] = 0.0 - points[..., 1], points[..., 2]
        else:
            inner[..., 1] = points[..., 1]
        return inner

    def outward(self, points: Floats) -> Floats:
        """Converts inner points or vectors to a new array in the caller's axes."""
        # Both 3D mappings are their own inverse.
        return points[..., :2].copy() if self.up is None else self.inward(points)

    def flip_ground(self, points: Floats) -> Floats:
        """Converts (..., 2) between the inner ground plane and the caller's (x, z) or (x, y), either way."""
        return points * (1.0, -1.0 if self.up == "z" else 1.0) + 0.0

    def point(self, value: PointLike, name: str) -> Floats:
        """Checks one of the caller's points, and returns it in the inner frame."""
        return self.inward(checks.point(value, name, self.dimensions))

    def point_as_tuple(self, value: PointLike, name: str) -> tuple[float, float, float]:
        """Does what `point` does, but returns a tuple, and is several times quicker for plain numbers."""
        plain = value.tolist() if type(value) is np.ndarray else value
        if type(plain) in (tuple, list) and len(plain) == (2 if self.up is None else 3):
            for number in plain:
                if type(number) not in _PLAIN_NUMBERS or not abs(number) <= checks.MAX_COORDINATE:
                    break
            else:
                if self.up is None:
                    return plain[0], plain[1], 0.0
                return (
                    (plain[0], plain[2], plain[1]) if self.up == "y" else (plain[0], 0.0 - plain[1], plain[2])
                )
        x, y, height = self.point(value, name).tolist()
        return x, y, height

    def outward_point(self, point: complex, height: float) -> Floats:
        """Converts one inner point or vector, as kernels give it, to an array in the caller's axes."""
        x, y = point.real, point.imag
        return np.array(
            (x, y) if self.up is None else (x, height, y) if self.up == "y" else (x, 0.0 - y, height)
        )

    def points(self, value: PointLike, name: str) -> Floats:
        """Checks rows of the caller's points, and returns them in the inner frame."""
        return self.inward(checks.points(value, name, self.dimensions))


FLAT = Frame(None)
