"""Why a bake found nothing walkable."""

import math

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.heightfield import (
    LEDGE,
    MARKED,
    NEAR_EDGE,
    NOT_WALKABLE_RANK,
    SMALL_ISLAND,
    is_floor,
)
from navmesh.baking.voxel.soup import Faces
from navmesh.baking.voxel.tile import TileMemory, find_cells
from navmesh.baking.voxel.tiling import Tiling
from navmesh.errors import EmptyMeshError

_SAMPLED_TILES = 32


def nothing_walkable(tiling: Tiling, settings: BakeSettings) -> EmptyMeshError:
    cause = _wrong_way_round(tiling.soup.select(), settings) or _too_tight(tiling, settings)
    return EmptyMeshError(f"nothing in the level is walkable: {cause}")


def _wrong_way_round(faces: Faces, settings: BakeSettings) -> str | None:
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


def _too_tight(tiling: Tiling, settings: BakeSettings) -> str:
    size = tiling.soup.size
    radius = f"agent_radius ({settings.agent_radius:g}) is too large"
    if size.min() <= 2 * settings.agent_radius:
        return (
            f"{radius} for a level of {size[0]:.4g} × {size[1]:.4g}. Check that the two are in the same "
            "units, and not one in centimetres and the other in metres"
        )
    jobs, states = list(filter(None, map(tiling.job, tiling.faces))), np.zeros(SMALL_ISLAND + 1, np.int64)
    for job in jobs[:: len(jobs) // _SAMPLED_TILES + 1]:
        field = find_cells(job, TileMemory()).field
        states += np.bincount(field.state[: field.count], minlength=len(states))
    if states[SMALL_ISLAND]:
        return f"every island is smaller than min_region_area ({settings.min_region_area:g})"
    if states[MARKED] > states[NEAR_EDGE] + states[LEDGE]:
        return "NOT_WALKABLE objects or volumes cover its floors"
    if states[NEAR_EDGE]:
        return f"{radius}: no floor is that far from every wall and ledge"
    return (
        f"no floor has the headroom of agent_height ({settings.agent_height:g}), or else the floors are too "
        f"narrow for voxels of {settings.effective_voxel_size:.3g} or too rough for step_height "
        f"({settings.step_height:g}). bake_stages shows which"
    )
