"""Checks the arguments that several ways of building a mesh share."""

import reprlib
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import AREA_COUNT, area_index
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints

# Far below this, the triangulator's products of four lengths underflow, and it crashes.
SMALLEST_LEVEL = 1 / checks.MAX_COORDINATE


def pick(options: dict[str, Any], *names: str) -> dict[str, Any]:
    """Returns those of the named options that were given."""
    return {name: options[name] for name in names if name in options}


def area_pairs(areas: Any) -> list[tuple[Any, int, str]]:
    """Checks `(shape, area)` pairs. Returns each as (shape, area, the name that errors give the shape)."""
    try:
        pairs = [(shape, area) for shape, area in areas]
    except (TypeError, ValueError):
        raise InvalidInputError(f"areas must be (shape, area) pairs, not {reprlib.repr(areas)}") from None
    return [
        (shape, area_index(area, f"the area of areas[{index}]"), f"the shape of areas[{index}]")
        for index, (shape, area) in enumerate(pairs)
    ]


def area_table(value: Any, name: str, shape: tuple[int, ...]) -> Ints:
    """Checks an array that holds an area for each triangle or cell, and returns it as bytes."""
    areas = checks.coordinates(value, name)
    if areas.shape != shape:
        count, unit = " × ".join(map(str, shape)), name.removesuffix("_areas")
        raise InvalidInputError(f"{name} must hold {count} areas, one a {unit}, but has shape {areas.shape}")
    for wrong in areas[~np.isin(areas, np.arange(AREA_COUNT))][:1]:
        raise InvalidInputError(f"{name} must be whole numbers from 0 to {AREA_COUNT - 1}, not {wrong:g}")
    return areas.astype(np.uint8)


def passable_cells(passable: Any) -> Bools:
    """Checks a grid, and returns it as a new array of booleans. For a common mistake, the error says what to do."""
    if hasattr(passable, "to_grid"):
        mistake = "a NavMesh: make one with `passable, origin = mesh.to_grid(cell_size)`"
    elif hasattr(passable, "__geo_interface__"):
        mistake = "a shape: build a mesh with from_polygons, whose to_grid gives a grid"
    elif _begins_with_table(passable):
        mistake = "the pair that to_grid gives: unpack it, as in `passable, origin = mesh.to_grid(cell_size)`"
    else:
        return checks.grid(passable, "passable")
    raise InvalidInputError(f"passable must be a grid of booleans, not {mistake}")


def check_flat_shapes(walkable: Any) -> None:
    """Raises an error that names the right function, if `walkable` is a 3D level or a grid."""
    if _begins_with_table(walkable) and walkable[0].shape[1] == 3:
        raise InvalidInputError("walkable must be 2D shapes: for a 3D level's (vertices, faces), use bake")
    if isinstance(walkable, np.ndarray) and walkable.dtype == bool:
        raise InvalidInputError("walkable must be 2D shapes: for a grid of booleans, use from_grid")


def check_extent(points: Floats, name: str) -> None:
    """Refuses a level that is too small to compute with. One of no size at all is left to fail as empty."""
    extent = float(np.ptp(points, axis=0).max()) if len(points) else 0.0
    if 0 < extent < SMALLEST_LEVEL:
        raise InvalidInputError(
            f"{name} is only {extent:g} across, and the least is {SMALLEST_LEVEL:g}: scale it up"
        )


def _begins_with_table(value: Any) -> bool:
    """Tells whether `value` is a pair with a 2D array first."""
    return isinstance(value, tuple) and len(value) == 2 and getattr(value[0], "ndim", 0) == 2
