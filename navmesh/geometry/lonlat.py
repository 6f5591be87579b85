"""Converts longitude and latitude to local metres: x east and y north of an origin, on the WGS 84 ellipsoid.

The projection is azimuthal equidistant. Its lengths are true to 0.1% as far as `MAX_REACH` from the origin.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError, MissingDependencyError
from navmesh.support import checks
from navmesh.support.arrays import Floats

LonLat = tuple[float, float]
MAX_REACH = 480_000.0  # metres


def as_origin(value: Any, name: str = "lonlat_origin") -> LonLat:
    """Checks one (longitude, latitude), and returns it as two floats."""
    longitude, latitude = _checked(checks.point(value, name, 2), name).tolist()
    return longitude, latitude


def to_metres(degrees: Floats, origin: LonLat, name: str) -> Floats:
    """Projects (..., 2) points. Those too far from the origin are refused, which catches a swapped pair."""
    longitudes, latitudes = _checked(degrees, name).reshape(-1, 2).T
    metres = np.column_stack(projection(origin)(longitudes.tolist(), latitudes.tolist()))
    for row in np.flatnonzero(~(np.hypot(*metres.T) <= MAX_REACH))[:1]:
        raise InvalidInputError(
            f"{name} must be (longitude, latitude) in degrees, within {MAX_REACH / 1000:g} km of "
            f"({origin[0]:g}, {origin[1]:g}), but ({longitudes[row]:g}, {latitudes[row]:g}) is "
            f"{np.hypot(*metres[row]) / 1000:,.0f} km away"
        )
    return metres.reshape(degrees.shape)


def to_degrees(metres: Floats, origin: LonLat) -> Floats:
    """Undoes `to_metres`. A third coordinate, the height, is kept."""
    x, y, *heights = metres.reshape(-1, metres.shape[-1]).T.tolist()
    return np.column_stack([*projection(origin)(x, y, inverse=True), *heights]).reshape(metres.shape)


def _checked(degrees: Floats, name: str) -> Floats:
    for longitude, latitude in degrees[(np.abs(degrees) > (360, 90)).any(axis=-1)][:1]:
        raise InvalidInputError(
            f"{name} must be (longitude, latitude) in degrees, in that order, not ({longitude:g}, {latitude:g})"
        )
    return degrees


@lru_cache(maxsize=16)
def projection(origin: LonLat) -> Any:
    """Returns the pyproj.Proj that has its (0, 0) at `origin`."""
    try:
        import pyproj
    except ImportError:
        raise MissingDependencyError(
            "a map in longitude and latitude needs pyproj: pip install 'navmesh[geo]'. If its coordinates are not "
            "degrees, open it with degrees=False"
        ) from None
    return pyproj.Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")
