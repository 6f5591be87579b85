"""The `bounds` argument: a box that a level is cropped to."""

import reprlib
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.frame import Frame
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats

_FAR = checks.MAX_COORDINATE


class Bounds(NamedTuple):
    """A box along the axes of the inner frame. A side that is open lies at MAX_COORDINATE."""

    low: Floats  # (3,)
    high: Floats
    frame: Frame  # the caller's, for messages and files

    def outward(self) -> list[list[float]]:
        """Returns `[low, high]` in the caller's axes."""
        return np.sort(self.frame.outward(np.array([self.low, self.high])), axis=0).tolist()

    def holds(self, points: Floats) -> Bools:
        """Tells which points are inside. One on a high side belongs to the next box, so touching boxes share none."""
        return np.asarray(((points >= self.low) & (points < self.high)).all(axis=-1))

    def closed_at(self, top: float) -> "Bounds":
        """Returns the box, raised a little if it reaches the level's `top`, so that a floor there is inside."""
        reaches = self.high[2] >= top - height_slack(top) or self.high[2] == self.low[2]
        lid = max(self.high[2], top) if self.high[2] > self.low[2] else self.high[2]
        return self._replace(high=np.r_[self.high[:2], lid + 4 * height_slack(lid)]) if reaches else self

    def within(self, other: "Bounds | None") -> "Bounds":
        """Returns the part of this box that is inside another."""
        if other is None:
            return self
        return Bounds(np.maximum(self.low, other.low), np.minimum(self.high, other.high), self.frame)

    def no_ground(self) -> EmptyMeshError:
        """Returns the error to raise when the box holds nothing walkable."""
        low, high = (", ".join(f"{value:g}" for value in corner) for corner in self.outward())
        return EmptyMeshError(f"nothing is walkable within bounds, from ({low}) to ({high})")


def height_slack(height: float) -> float:
    """Returns how far rounding to float32 may have moved a floor that was meant to be at `height`."""
    return 1e-6 * max(abs(height), 1.0)


def as_bounds(value: Any, frame: Frame) -> Bounds | None:
    """Checks a caller's `(low, high)`, which may hold infinities, and converts it to the inner frame."""
    if value is None:
        return None
    axes = "xyz"[: frame.dimensions]
    try:
        corners = checks.coordinates(np.clip(value, -_FAR, _FAR), "bounds")
    except (TypeError, ValueError):
        corners = np.zeros(0)
    if corners.shape != (2, len(axes)):
        raise InvalidInputError(
            f"bounds must be (low, high), two corners of ({', '.join(axes)}), not {reprlib.repr(value)}"
        )
    for axis, low, high in zip(axes, *corners.tolist(), strict=True):
        if high < low or (high == low and axis != frame.up):
            raise InvalidInputError(
                f"bounds must be (low, high), but its {axis} runs from {low:g} to {high:g}"
            )
    low, high = np.sort(frame.inward(corners), axis=0)
    if frame.up is None:
        low[2], high[2] = -_FAR, _FAR
    return Bounds(low, high, frame)
