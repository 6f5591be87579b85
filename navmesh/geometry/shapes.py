"""The 3D shapes that carve, paint and mark areas."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from navmesh.errors import InvalidInputError
from navmesh.geometry.frame import Frame
from navmesh.geometry.polygons import as_region, grown, turned
from navmesh.support import checks
from navmesh.support.arrays import PointLike


@dataclass(frozen=True)
class Box:
    """An upright box, for an obstacle or an area of a 3D mesh.

    Attributes:
        center: The middle of the volume, as (x, y, z) in world units.
        size: Its full extents along x, y and z.
        yaw: Degrees that it is turned: +z toward +x with y up, and +x toward +y with z up.

    Examples:
        >>> nm.Box(center=(5, 1, 5), size=(2, 2, 4), yaw=30).size
        (2.0, 2.0, 4.0)
    """

    center: PointLike
    size: PointLike
    yaw: float = 0

    def __post_init__(self) -> None:
        size = checks.point(self.size, "size", 3)
        if (size <= 0).any():
            raise InvalidInputError(f"size must be above 0 on every axis, not {tuple(size.tolist())}")
        _store(
            self, center=_center(self.center), size=tuple(size.tolist()), yaw=checks.number(self.yaw, "yaw")
        )


@dataclass(frozen=True)
class Cylinder:
    """An upright cylinder, for an obstacle or an area of a 3D mesh.

    Attributes:
        center: The middle of the volume, as (x, y, z) in world units.
        radius: Its radius.
        height: Its full height.
    """

    center: PointLike
    radius: float
    height: float

    def __post_init__(self) -> None:
        radius = checks.distance(self.radius, "radius", positive=True)
        height = checks.distance(self.height, "height", positive=True)
        _store(self, center=_center(self.center), radius=radius, height=height)


@dataclass(frozen=True)
class Prism:
    """A polygon between two heights, for an obstacle or an area of a 3D mesh.

    Attributes:
        polygon: A shapely polygon or a ring of points: (x, z) with y up, and (x, y) with z up.
        bottom: The height of its underside, in world units.
        top: The height of its top.
    """

    polygon: Any
    bottom: float
    top: float

    def __post_init__(self) -> None:
        bottom, top = checks.number(self.bottom, "bottom"), checks.number(self.top, "top")
        if top <= bottom:
            raise InvalidInputError(f"top ({top:g}) must be above bottom ({bottom:g})")
        _store(self, polygon=as_region(self.polygon, "polygon"), bottom=bottom, top=top)


class Volume(NamedTuple):
    """Any shape, in the inner frame: everything within `rounding` of `core`, between two heights."""

    core: BaseGeometry
    bottom: float
    top: float
    rounding: float = 0.0

    def footprint(self, margin: float = 0.0) -> BaseGeometry:
        """Returns the outline from above, grown by at least `margin`."""
        return grown(self.core, self.rounding + margin)


def as_volume(shape: Any, frame: Frame, name: str = "shape") -> Volume:
    """Checks a caller's shape, and converts it to the inner frame. A 2D shape reaches every height."""
    if frame.up is None:
        if isinstance(shape, Box | Cylinder | Prism):
            raise InvalidInputError(
                f"{name} is a 3D {type(shape).__name__}; a 2D mesh takes a shapely geometry"
            )
        return Volume(as_region(shape, name, allow_thin=True), -math.inf, math.inf)
    if isinstance(shape, Prism):
        return Volume(shapely.transform(shape.polygon, frame.flip_ground), shape.bottom, shape.top)
    if isinstance(shape, Cylinder):
        x, y, height = frame.point(shape.center, "center").tolist()
        return Volume(shapely.Point(x, y), height - shape.height / 2, height + shape.height / 2, shape.radius)
    if isinstance(shape, Box):
        x, y, height = frame.point(shape.center, "center").tolist()
        dx, dy, dh = (abs(frame.point(shape.size, "size")) / 2).tolist()
        outline = turned(shapely.box(x - dx, y - dy, x + dx, y + dy), inner_angle(shape.yaw, frame), (x, y))
        return Volume(outline, height - dh, height + dh)
    raise InvalidInputError(
        f"{name} must be a Box, Cylinder or Prism on a 3D mesh, not {type(shape).__name__}"
    )


def inner_angle(yaw: float, frame: Frame) -> float:
    """Converts a caller's yaw to a counter-clockwise angle in the inner ground plane."""
    return yaw if frame.up is None else -yaw


def _center(value: PointLike) -> tuple[float, ...]:
    return tuple(checks.point(value, "center", 3).tolist())


def _store(shape: object, **values: Any) -> None:
    """Sets fields of a frozen dataclass."""
    for name, value in values.items():
        object.__setattr__(shape, name, value)
