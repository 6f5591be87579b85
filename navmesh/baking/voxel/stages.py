"""Looks inside a bake: records its stages as plain arrays for `bake_stages`, and says why one came out empty."""

import enum
import math
from typing import NamedTuple

import numpy as np
import shapely

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel import heightfield
from navmesh.baking.voxel.contours import Contours, trace
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import (
    NONE,
    NOT_WALKABLE_RANK,
    Heightfield,
    is_floor,
    span_columns,
)
from navmesh.baking.voxel.rasterize import rasterize
from navmesh.baking.voxel.simplify import simplify
from navmesh.baking.voxel.soup import Faces
from navmesh.baking.voxel.tile import TileMemory, find_cells
from navmesh.baking.voxel.tiling import TileJob, Tiling
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.shapes import Volume
from navmesh.support.arrays import Bools, Floats, Ints

MOST_SPANS = 20_000_000
_SAMPLED_TILES = 32


class CellState(enum.IntEnum):
    """Whether an agent can stand on the top of a stack of voxels, and if not, why.

    Attributes:
        WALKABLE: It can.
        NEAR_EDGE: The cell is within the agent's radius of a wall or a ledge.
        TOO_STEEP: Its face is too steep, or points down.
        NOT_WALKABLE: Its object or a volume has the area `NOT_WALKABLE`.
        LEDGE: It is beside a fall of more than a step, or on ground that is too rough for that step.
        SMALL_ISLAND: Its island is smaller than `min_region_area`.
        LOW_CEILING: There is too little headroom over it.
    """

    WALKABLE = heightfield.KEPT
    NEAR_EDGE = heightfield.NEAR_EDGE
    TOO_STEEP = heightfield.TOO_STEEP
    NOT_WALKABLE = heightfield.MARKED
    LEDGE = heightfield.LEDGE
    SMALL_ISLAND = heightfield.SMALL_ISLAND
    LOW_CEILING = heightfield.SMALL_ISLAND + 1


class StageArrays(NamedTuple):
    """The stages of a bake, in world units and the inner frame. `BakeStages` describes the fields."""

    voxels: Floats  # (n, 2, 3) the middles of the bottom and the top of each solid span
    cells: Floats  # (m, 3)
    states: Ints
    areas: Ints
    traced: list[Floats]  # closed rings
    simplified: list[Floats]


def record_stages(tiling: Tiling, within: Volume | None) -> StageArrays:
    """Returns the stages of every tile, or of the part of the level in a volume."""
    no_points = np.zeros((0, 3))
    parts = [
        StageArrays(np.zeros((0, 2, 3)), no_points, np.zeros(0, np.uint8), np.zeros(0, np.uint8), [], [])
    ]
    outline = None if within is None else within.footprint()
    grid, spans = tiling.grid, 0
    for tile in tiling.faces:
        bounds = grid.to_world(np.array([(*tile, 0), (tile[0] + 1, tile[1] + 1, 0)]) * grid.tile_size)
        is_wanted = outline is None or shapely.intersects(outline, shapely.box(*bounds[:, :2].ravel()))
        if is_wanted and (job := tiling.job(tile)):
            part = _record_tile(job)
            parts.append(part if within is None else _cropped(part, within))
            if (spans := spans + len(parts[-1].voxels)) > MOST_SPANS:
                raise InvalidInputError(
                    f"the stages would hold over {MOST_SPANS:,} spans: choose a part with within=Box(...)"
                )
    voxels, points, states, areas, traced, simplified = zip(*parts, strict=True)
    return StageArrays(
        np.concatenate(voxels),
        np.concatenate(points),
        np.concatenate(states),
        np.concatenate(areas),
        [ring for rings in traced for ring in rings],
        [ring for rings in simplified for ring in rings],
    )


def _record_tile(job: TileJob) -> StageArrays:
    """Runs one tile's stages as far as its simplified contours, and returns what each made."""
    grid = job.grid
    memory = find_cells(job, TileMemory())
    field, contours, solid = memory.field, memory.contours, Heightfield()
    spans, tops = _own_spans(field, grid)
    states = field.state[spans]
    areas = np.where(
        np.isin(states, (CellState.TOO_STEEP, CellState.NOT_WALKABLE)), NOT_WALKABLE, field.area[spans]
    )

    # The bake fills the gaps that are too low to stand in. Drawing the faces again shows them.
    rasterize(solid, memory.raster, job, grid.voxel / 2)
    solids, solid_tops = _own_spans(solid, grid)
    bottoms = np.column_stack((solid_tops[:, :2], solid.bottom[solids]))
    above = solid.above[solids]
    is_low = (above != NONE) & is_floor(solid.rank[solids])
    is_low[is_low] = solid.bottom[above[is_low]] - solid_tops[is_low, 2] <= grid.headroom
    low_count = int(is_low.sum())

    trace(field, memory.regions, contours)
    simplify(field, contours, memory.limits, grid)
    return StageArrays(
        np.stack((bottoms, solid_tops), axis=1),
        np.concatenate((tops, solid_tops[is_low])),
        np.concatenate((states, np.full(low_count, CellState.LOW_CEILING, np.uint8))),
        np.concatenate((areas, np.full(low_count, NOT_WALKABLE, np.uint8))),
        *_rings(field, contours, grid),
    )


def _own_spans(field: Heightfield, grid: Grid) -> tuple[Ints, Floats]:
    """Returns the spans outside the padding, and the middle of the top of each."""
    spans, columns = span_columns(field)
    y, x = np.divmod(columns, field.width)
    own = (x >= field.west) & (x < field.east) & (y >= field.south) & (y < field.north)
    tops = np.column_stack((x + field.first_x + 0.5, y + field.first_y + 0.5, field.top[spans]))
    return spans[own], grid.to_world(tops[own])


def _rings(field: Heightfield, contours: Contours, grid: Grid) -> tuple[list[Floats], list[Floats]]:
    """Returns the closed rings of the contours, as they were traced and as they were simplified."""
    edges = np.arange(contours.count)
    points = np.column_stack((contours.x[edges], contours.y[edges], contours.height[edges]))
    points = grid.to_world(points + (field.first_x, field.first_y, 0))
    traced = np.split(edges, np.flatnonzero(contours.following[edges] < edges) + 1)[:-1]
    simplified = [ring[contours.kept[ring]] for ring in traced]
    return [points[np.r_[ring, ring[0]]] for ring in traced], [points[np.r_[r, r[0]]] for r in simplified]


def _cropped(part: StageArrays, volume: Volume) -> StageArrays:
    """Returns the voxels and cells in the volume, and the whole of each ring that passes through it."""
    outline = volume.footprint()
    shapely.prepare(outline)

    def meets(bottoms: Floats, tops: Floats) -> Bools:
        in_range = (tops[:, 2] >= volume.bottom) & (bottoms[:, 2] <= volume.top)
        return in_range & shapely.intersects_xy(outline, tops[:, 0], tops[:, 1])

    shown = meets(part.cells, part.cells)
    rings = [index for index, ring in enumerate(part.traced) if meets(ring, ring).any()]
    return StageArrays(
        part.voxels[meets(part.voxels[:, 0], part.voxels[:, 1])],
        part.cells[shown],
        part.states[shown],
        part.areas[shown],
        [part.traced[index] for index in rings],
        [part.simplified[index] for index in rings],
    )


def nothing_walkable(tiling: Tiling, settings: BakeSettings) -> EmptyMeshError:
    """Returns the error for a bake that found no ground, with the likely cause."""
    cause = _cause_in_faces(tiling.soup.select(), settings) or _cause_in_cells(tiling, settings)
    return EmptyMeshError(f"nothing in the level is walkable: {cause}")


def _cause_in_faces(faces: Faces, settings: BakeSettings) -> str | None:
    """Says why none of the faces is a floor, or returns None if the fault does not lie there."""
    if len(faces.ranks) == 0:
        return "it has no faces with any area"
    if (faces.ranks == NOT_WALKABLE_RANK).all():
        return "every object has the area NOT_WALKABLE"
    areas = np.linalg.norm(faces.normals, axis=1)
    level_enough = areas * math.cos(math.radians(settings.max_slope)) * (1 - 1e-9)
    # The other candidate for up is the inner +y for a level with y up, and -y for one with z up.
    other, sideways = ("z", faces.normals[:, 1]) if settings.up == "y" else ("y", -faces.normals[:, 1])
    up, down, turned = (
        areas[facing >= level_enough].sum()
        for facing in (faces.normals[:, 2], -faces.normals[:, 2], sideways)
    )
    if down > 2 * up and down >= turned:
        return "its floors point down. Reverse each face's winding, as with faces[:, ::-1]"
    if turned > 2 * up and (up == 0 or np.ptp(faces.corners[..., 2]) > np.ptp(faces.corners[..., 1])):
        return f"most of its faces point along {other}, and the up axis is {settings.up}. Try up={other!r}"
    if not is_floor(faces.ranks).any():
        return f"every face is steeper than max_slope ({settings.max_slope:g} degrees), or is NOT_WALKABLE"
    return None


def _cause_in_cells(tiling: Tiling, settings: BakeSettings) -> str:
    """Says why the floors hold no agent, from what became of the cells in a sample of the tiles."""
    size = tiling.soup.size
    radius = f"agent_radius ({settings.agent_radius:g}) is too large"
    if size.min() <= 2 * settings.agent_radius:
        return (
            f"{radius} for a level of {size[0]:.4g} × {size[1]:.4g}. Check that the two are in the same "
            "units, and not one in centimetres and the other in metres"
        )
    jobs, states = list(filter(None, map(tiling.job, tiling.faces))), np.zeros(len(CellState), np.int64)
    for job in jobs[:: len(jobs) // _SAMPLED_TILES + 1]:
        field = find_cells(job, TileMemory()).field
        states += np.bincount(field.state[: field.count], minlength=len(states))
    if states[CellState.SMALL_ISLAND]:
        return f"every island is smaller than min_region_area ({settings.min_region_area:g})"
    if states[CellState.NOT_WALKABLE] > states[CellState.NEAR_EDGE] + states[CellState.LEDGE]:
        return "NOT_WALKABLE objects or volumes cover its floors"
    if states[CellState.NEAR_EDGE]:
        return f"{radius}: no floor is that far from every wall and ledge"
    return (
        f"no floor has the headroom of agent_height ({settings.agent_height:g}), or else the floors are too "
        f"narrow for voxels of {settings.effective_voxel_size:.3g} or too rough for step_height "
        f"({settings.step_height:g}). bake_stages shows which"
    )
