"""Converts a tile to and from its stored arrays, and checks those.

Kernels check no bounds, and a good checksum does not prove that the file's writer was right.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.faces import doubled_areas
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.support.arrays import Floats, Ints
from navmesh.support.checks import MAX_COORDINATE


def array(arrays: Mapping[str, Any], name: str, kind: Any, *shape: int | None) -> Any:
    """Returns the named array, which must have this type and shape. None stands for any length."""
    found = arrays[name]
    fits = found.ndim == len(shape) and all(
        want in (None, has) for want, has in zip(shape, found.shape, strict=True)
    )
    _require(fits and found.dtype == kind, f"{name} has the wrong type or shape")
    return found


def checked_tile(arrays: Mapping[str, Any], is_flat: bool) -> TileData:
    """Returns the TileData in these arrays, once it is known to keep every promise in its docstring."""
    corners = _triangles(arrays, "corners")
    count = len(corners)
    _require(count > 0 and doubled_areas(corners).sum() > 0, "corners covers no ground")
    _require(not (is_flat and corners[..., 2].any()), "corners has heights, but the mesh is 2D")
    twins = _indices(arrays, "twins", 3 * count, WALL, 3 * count)
    _check_twins(corners, twins)
    areas = _indices(arrays, "areas", count, 0, AREA_COUNT)
    _require((areas != NOT_WALKABLE).all(), "areas holds NOT_WALKABLE")
    polygons = _indices(arrays, "polygons", count, 0, count)

    detail_corners = _triangles(arrays, "detail_corners")
    owners = _indices(arrays, "detail_polygons", len(detail_corners), 0, int(polygons.max()) + 1)
    _require((np.diff(owners) >= 0).all(), "detail_polygons is out of order")
    return TileData(corners, twins, areas, polygons, Detail(detail_corners, owners))


def _triangles(arrays: Mapping[str, Any], name: str) -> Floats:
    """Returns the named array of triangles, which must be finite and counter-clockwise."""
    corners = array(arrays, name, np.float64, None, 3, 3)
    _require((np.abs(corners) <= MAX_COORDINATE).all(), f"{name} holds a value that is not finite")
    if len(corners):
        x, y = corners[..., 0], corners[..., 1]
        bounds = np.array([[x.min(), y.min()], [x.max(), y.max()]])
        # A sliver's area may round to just under zero.
        sizes = (abs(x[:, 1:] - x[:, :1]) + abs(y[:, 1:] - y[:, :1])).sum(axis=1)
        slack = Tolerances.of(bounds).touch * sizes
        _require((doubled_areas(corners) > -slack).all(), f"{name} holds a clockwise triangle")
    return corners


def _indices(arrays: Mapping[str, Any], name: str, length: int, first: int, stop: int) -> Ints:
    """Returns the named array of `length` integers, which must all be in `range(first, stop)`."""
    values = array(arrays, name, np.int32, length)
    _require(((values >= first) & (values < stop)).all(), f"{name} holds a value out of range")
    return values


def _check_twins(corners: Floats, twins: Ints) -> None:
    """Checks that twins name each other, and run between the same two points in opposite directions."""
    points = corners[..., 0] + 1j * corners[..., 1]
    tails, heads = points.ravel(), np.roll(points, -1, axis=1).ravel()
    _require((tails != heads).all(), "corners holds an edge with no length")
    joined = np.flatnonzero(twins != WALL)
    across = twins[joined]
    _require(((twins[across] == joined) & (across // 3 != joined // 3)).all(), "twins do not name each other")
    _require((tails[joined] == heads[across]).all(), "twins joins edges that are in different places")


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise InvalidInputError(otherwise)


def tile_arrays(tile: TileData) -> dict[str, Any]:
    """Returns the arrays that store a tile."""
    # Polygons are numbered without gaps, so that no number can ask for more memory than the file fills.
    used, polygons = np.unique(tile.polygons, return_inverse=True)
    kept = np.isin(tile.detail.polygons, used)
    return {
        "corners": np.asarray(tile.corners, np.float64),
        "twins": np.asarray(tile.twins, np.int32),
        "areas": np.asarray(tile.areas, np.int32),
        "polygons": polygons.astype(np.int32),
        "detail_corners": np.asarray(tile.detail.corners[kept], np.float64),
        "detail_polygons": np.searchsorted(used, tile.detail.polygons[kept]).astype(np.int32),
    }
