"""Bakes that would take absurd memory or time are refused before they start."""

import dataclasses

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.soup import Soup
from navmesh.errors import InvalidInputError

MOST_COLUMNS = 1e9  # in a level: a few minutes on one core
MOST_COLUMNS_ON_A_CLUSTER = 1e11
MOST_SPANS_IN_A_TILE = 3e7  # about 4 GB
MOST_RADIUS = 64  # voxels
MOST_PADDING = 1024  # voxels
_MOST_INDEX = 1e12  # grid coordinates stay exact to well under a thousandth of a voxel
_TILE_OVERHEAD = 100**2  # a tile costs at least as much as this many columns


def check_budget(soup: Soup, settings: BakeSettings, most_columns: float) -> None:
    """Raise an error that gives a voxel size that would fit, unless these settings do."""
    if not (problem := _problem(soup, settings, most_columns)):
        return
    size = soup.size
    fitting = settings.effective_voxel_size
    for factor in (1e3, 4, 1.25):
        while _problem(soup, dataclasses.replace(settings, voxel_size=fitting * factor), most_columns):
            fitting *= factor
    fitting = float(f"{fitting * 1.25 * 1.06:.2g}")
    advice = f"A voxel_size of {fitting:g} would fit"
    if fitting > settings.agent_radius and settings.agent_radius < size.max() / 2000:
        advice += (
            ". If the level is in centimetres or millimetres, scale it to metres (load takes scale=0.01), "
            "or give the agent's size in the same units"
        )
    raise InvalidInputError(
        f"with voxels of {settings.effective_voxel_size:.3g}, on a level of {size[0]:.4g} × {size[1]:.4g}, "
        f"{problem}. {advice}"
    )


def _problem(soup: Soup, settings: BakeSettings, most_columns: float) -> str | None:
    voxel = settings.effective_voxel_size
    if settings.agent_radius > MOST_RADIUS * voxel:
        return f"agent_radius is over {MOST_RADIUS} voxels"
    if settings.jump_distance > MOST_PADDING * voxel:
        return f"jump_distance is over {MOST_PADDING} voxels"
    reach = max(soup.reach, *np.abs(settings.grid_origin), settings.agent_height)
    if reach > _MOST_INDEX * voxel:
        return "the coordinates are too many voxels from the origin"
    grid = Grid.of(settings)
    first, spread = soup.tile_ranges(grid)
    pairs = spread[0] * spread[1]
    tiles = min(pairs.sum(), np.prod((first + spread).max(axis=1) - first.min(axis=1)))
    # Faces are drawn over their area from above and along their edges, and again in each tile's padding.
    drawn = soup.ground_area / voxel / voxel + (soup.high - soup.low).sum() / voxel
    padded = (grid.tile_size + 2 * grid.padding) ** 2
    # A closed slab is drawn twice, and drawing is the lesser part of the work.
    columns = max(drawn / 2 * padded / grid.tile_size**2, tiles * _TILE_OVERHEAD, (pairs - 1).sum() * 20)
    if columns > most_columns:
        return (
            f"the bake would take the work of {columns:.2g} columns of voxels (the limit is {most_columns:g})"
        )
    if drawn / 2 / tiles > MOST_SPANS_IN_A_TILE:
        return f"each tile would hold {drawn / 2 / tiles:.2g} spans (a smaller tile_size would help too)"
    return None
