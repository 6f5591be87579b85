"""`from_heightmap`, which checks its arguments and calls `baking/heightmap/`."""

import contextlib
import reprlib
from typing import Any

import numpy as np
import shapely

from navmesh.api.arguments import area_table, check_extent
from navmesh.api.navmesh import NavMesh
from navmesh.baking.cropping import crop, highest_point
from navmesh.baking.heightmap.outlines import AreaGrid
from navmesh.baking.heightmap.tile import Heightmap, tile_from_heightmap
from navmesh.baking.polygons import erosion_margin
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.reading import Limit
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.geometry.bounds import Bounds, as_bounds
from navmesh.geometry.frame import Frame
from navmesh.geometry.polygons import as_geometries
from navmesh.geometry.shapes import Box, Cylinder, Prism
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints, PointLike

_AGENT_HEIGHT = 2.0  # as for `bake` and `from_triangles`, so that their meshes fit as tiles


def from_heightmap(
    heights: Any,
    cell_size: float | tuple[float, float] = 1,
    *,
    origin: PointLike | None = None,
    up: str = "y",
    max_slope: float = 45,
    agent_radius: float = 0,
    obstacles: Any = None,
    cell_areas: Any = None,
    bounds: Any = None,
) -> NavMesh:
    """Builds a 3D mesh that passes through a grid of heights. A *cell* is the square between four samples.

    Args:
        heights: In world units, indexed `[row, column]`. Columns run along x, and rows along the other level axis.
            A sample that is NaN or masked is missing, and the four cells round it are a hole.
        cell_size: The distance between samples, in world units; or a pair, between columns and between rows.
        origin: Where sample [0, 0] stands: two level coordinates, or a 3D point, whose height is added to all.
        up: The up axis, "y" or "z".
        max_slope: Cells that are steeper than this, in degrees, are cut away.
        agent_radius: How far the mesh keeps from holes, steep cells, obstacles and its border, seen from above.
        obstacles: Shapes in the two level coordinates, as for `from_polygons`; or a grid of booleans, laid out
            like `cell_areas`, that is true where the ground is blocked.
        cell_areas: An area for each cell. Or one for each sample, which covers the ground nearest to it.
        bounds: `(low, high)`, two corners of a box, with or without heights. Only the ground inside is kept,
            cut with no margin, so that pieces built with touching boxes join when they are added as tiles.

    Examples:
        >>> hillside = nm.from_heightmap([[0, 3], [0, 3]], cell_size=4)
        >>> round(hillside.distance((0, 0, 2), (4, 3, 2)), 6)
        5.0
    """
    return mesh_of_heightmap(
        heights,
        Frame.with_up(up),
        cell_size=cell_size,
        origin=origin,
        max_slope=max_slope,
        agent_radius=agent_radius,
        obstacles=obstacles,
        cell_areas=cell_areas,
        bounds=bounds,
    )


def mesh_of_heightmap(
    heights: Any,
    frame: Frame,
    *,
    cell_size: Any = 1,
    origin: PointLike | None = None,
    max_slope: float = 45,
    agent_radius: float = 0,
    obstacles: Any = None,
    cell_areas: Any = None,
    bounds: Any = None,
) -> NavMesh:
    """Does what `from_heightmap` does, in a frame that may know its place on the globe."""
    slope = checks.number(max_slope, "max_slope", minimum=0, maximum=90)
    radius, box = checks.distance(agent_radius, "agent_radius"), heightmap_bounds(bounds, frame)
    samples, size, corner = _samples(heights), cell_sides(cell_size), _origin(origin, frame)
    samples += corner[2]
    has_mask = is_mask(obstacles)
    cells = _area_grid(samples.shape, cell_areas, obstacles if has_mask else None)
    shapes = [] if has_mask else _obstacle_shapes(obstacles, frame)
    first = np.zeros(2, np.int64)
    if frame.up == "z":  # the inner y runs against the rows
        samples, cells, first[1] = samples[::-1], cells._replace(areas=cells.areas[::-1]), 1 - len(samples)
    heightmap = Heightmap(samples, cells, size, corner[:2], first)

    extent = checks.coordinates(heightmap.extent(), "the heightmap's extent")
    check_extent(extent, "the heightmap")
    if size.min() < 1000 * Tolerances.of(extent).grid:
        raise InvalidInputError(
            f"cell_size {size.min():g} is too small to tell cells apart so far from (0, 0)"
        )
    if box is not None:
        margin = erosion_margin(radius)
        heightmap = heightmap.window(box.low[:2] - margin, box.high[:2] + margin)
    try:
        # GEOS copes with vanishing sides, but leaves the processor's flags set.
        with np.errstate(all="ignore"):
            tile = tile_from_heightmap(heightmap, slope, radius, shapes)
    except EmptyMeshError as error:
        raise (box.no_ground() if box else error) from None
    agent = AgentSize(radius, _AGENT_HEIGHT, step_height=float(size.min()) / 2)
    if box is not None:
        tile = crop(tile, box.closed_at(highest_point(tile)), agent.step_height)
    return NavMesh._from_data(NavMeshData(tile, frame, agent))


def cell_sides(cell_size: Any) -> Floats:
    """Checks one size or two, and returns the distances between columns and between rows."""
    is_sequence = isinstance(cell_size, tuple | list | np.ndarray)
    sides = cell_size if is_sequence and np.array(cell_size, object).shape == (2,) else (cell_size, cell_size)
    return np.array([checks.distance(side, "cell_size", positive=True) for side in sides])


def heightmap_bounds(bounds: Any, frame: Frame) -> Bounds | None:
    """Checks a box, whose corners may lack their heights."""
    with contextlib.suppress(TypeError, ValueError):  # `as_bounds` says what is wrong
        if np.shape(bounds) == (2, 2):
            bounds = np.insert(np.array(bounds, float), "xyz".index(str(frame.up)), (-np.inf, np.inf), axis=1)
    return as_bounds(bounds, frame)


def _samples(heights: Any) -> Floats:
    """Checks the heights, and returns them as a new array with NaN for those that are missing."""
    try:
        given = np.asanyarray(heights)
    except ValueError:
        raise InvalidInputError("heights must have rows of equal length") from None
    if given.dtype.kind not in "iuf":
        advice = "for a grid of booleans, use from_grid" if given.dtype == bool else "for a file, use load"
        raise InvalidInputError(
            f"heights must be a 2D array of numbers, not {reprlib.repr(heights)}: {advice}"
        )
    if given.ndim != 2 or min(given.shape) < 2:
        raise InvalidInputError(
            f"heights must be a 2D array of at least 2 × 2, indexed [row, column], but has shape {given.shape}"
        )
    if given.size > Limit.HEIGHTMAP_SAMPLES.maximum:
        raise InvalidInputError(
            f"heights has {given.size:,} samples, which is past the limit of {Limit.HEIGHTMAP_SAMPLES.maximum:,}: "
            "take every second one, as in heights[::2, ::2], or build a part at a time"
        )
    samples = np.array(np.ma.filled(given.astype(np.float64), np.nan))
    for row, column in np.argwhere(np.abs(samples) > checks.MAX_COORDINATE)[:1]:
        raise InvalidInputError(
            f"heights must be within ±{checks.MAX_COORDINATE:g}, but [{row}, {column}] is "
            f"{samples[row, column]:g}: mark a missing sample with NaN"
        )
    return samples


def _origin(origin: Any, frame: Frame) -> Floats:
    """Checks an origin of two or three coordinates, and returns it in the inner frame."""
    point = np.zeros(3) if origin is None else checks.coordinates(origin, "origin")
    if point.shape == (2,):
        return np.append(frame.flip_ground(point), 0.0)
    if point.shape == (3,):
        return frame.inward(point)
    level = "(x, z)" if frame.up == "y" else "(x, y)"
    raise InvalidInputError(f"origin must be {level} or (x, y, z), not {reprlib.repr(origin)}")


def is_mask(obstacles: Any) -> bool:
    """Tells whether obstacles are a grid, and not shapes."""
    try:
        table = np.asarray(obstacles)
    except ValueError:
        return False
    return table.dtype == bool or (table.dtype.kind in "iuf" and table.ndim == 2 < table.shape[1])


def _obstacle_shapes(obstacles: Any, frame: Frame) -> list[Any]:
    """Checks obstacles that are shapes, and returns them in the inner ground plane."""
    for shape in obstacles if isinstance(obstacles, list | tuple) else [obstacles]:
        if isinstance(shape, Box | Cylinder | Prism):
            raise InvalidInputError(
                f"obstacles must be shapes seen from above, such as shapely's: give a {type(shape).__name__} "
                "to mesh.add_obstacle"
            )
    shapes = [] if obstacles is None else as_geometries(obstacles, "obstacles")
    return list(shapely.transform(np.array(shapes, object), frame.flip_ground))


def _area_grid(samples: tuple[int, ...], cell_areas: Any, mask: Any) -> AreaGrid:
    """Merges the areas and the mask of obstacles into one grid. If either is by sample, it has quarters of cells."""
    cells = samples[0] - 1, samples[1] - 1
    tables = {}
    if cell_areas is not None:
        given = checks.coordinates(cell_areas, "cell_areas")
        tables["cell_areas"] = area_table(given, "cell_areas", given.shape)
    if mask is not None:
        tables["obstacles"] = np.where(checks.grid(mask, "obstacles"), np.uint8(NOT_WALKABLE), WALKABLE)
    parts = 2 if any(table.shape == samples for table in tables.values()) else 1
    areas: Ints = np.full((parts * cells[0], parts * cells[1]), WALKABLE, np.uint8)
    for name, table in tables.items():
        if table.shape not in (cells, samples):
            raise InvalidInputError(
                f"{name} must have shape {cells}, by cell, or {samples}, by sample, but has shape {table.shape}"
            )
        spread = table.repeat(parts, axis=0).repeat(parts, axis=1)
        spread = spread if table.shape == cells else spread[1:-1, 1:-1]
        areas = np.where(spread == WALKABLE, areas, spread)
    return AreaGrid(areas, parts)
