"""How a mesh's ground is put together, and what of a level hides it."""

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.playground.figures import Copies, Figure, Lines, column
from navmesh.playground.space import SCENE_SPAN, Space, segments_below
from navmesh.plot import style
from navmesh.support.arrays import Bools, Floats
from navmesh.world.gaps import Gap
from navmesh.world.ground import Surface

GAP_COLOUR = "#e00000"
_HANDLE = SCENE_SPAN / 70
_RING = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
_OVERHANG = -0.1  # the cosine from which a face looks down


def movable_surfaces(mesh: NavMesh) -> list[Surface]:
    return [each for each in mesh.surfaces if each.active and not each._state.is_fixed]


def layout_figures(
    mesh: NavMesh, gaps: list[Gap], space: Space, lift: Floats, cut: float
) -> dict[str, Figure]:
    """The box of each tile, the seams that did not join, and a handle on each surface that can move."""
    boxes = (
        [np.sort(space.to_scene(tile.bounds), axis=0) for tile in mesh.tiles] if len(mesh.tiles) > 1 else []
    )
    rings = np.array([[(box[x, 0], box[y, 1], box[0, 2]) for x, y in _RING] for box in boxes]).reshape(
        -1, 5, 3
    )
    outlines = np.stack([rings[:, :-1], rings[:, 1:]], axis=2).reshape(-1, 2, 3)
    seams = space.to_scene(np.reshape([(gap.start, gap.end) for gap in gaps], (-1, 2, mesh.dimensions)))
    figures: dict[str, Figure] = {
        "tiles": Lines(segments_below(outlines, cut) + lift, style.INK, 1.5),
        "gaps": Lines(segments_below(seams, cut) + 2 * lift, GAP_COLOUR, 6),
    }
    for surface in movable_surfaces(mesh):
        if (middle := space.to_scene(surface.bounds.mean(axis=0)))[2] <= cut:
            handle = column(_HANDLE, _HANDLE * (2 if mesh.up else 0.3), sides=6)
            figures[f"surface {surface._key}"] = Copies(handle, style.LINK, middle[None] + lift, surface)
    return figures


def are_roofs(corners: Floats, mesh: NavMesh, upward: Floats) -> Bools:
    """Which of a level's triangles face down, or lie over walkable ground and carry none."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_roof, middles = normals @ upward < _OVERHANG * np.linalg.norm(normals, axis=1), corners.mean(axis=1)
    headroom = mesh.agent_height
    is_bare = ~mesh.sample_positions(middles, max_distance=headroom / 2).valid
    drops = middles[is_bare] - mesh.sample_positions(middles[is_bare]).positions
    is_roof[is_bare] |= (drops @ upward > headroom) & np.isclose(
        drops @ upward, np.linalg.norm(drops, axis=1)
    )
    return is_roof
