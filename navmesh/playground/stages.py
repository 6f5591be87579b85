"""The stages of a bake as figures."""

import numpy as np

from navmesh.api.baking import BakeStages
from navmesh.playground.figures import Faces, Figure, Lines, box_corners, segments_of
from navmesh.playground.space import Space
from navmesh.plot.stages import CELL_STYLES
from navmesh.plot.style import GREEN, INK, SKY
from navmesh.support.arrays import Floats

BAKE_STAGES = ("Voxels", "Cells", "Outlines")


def stage_figures(stages: BakeStages, name: str, space: Space) -> dict[str, Figure]:
    """One of `BAKE_STAGES`, as figures under the words that a legend gives them."""
    voxel = stages.settings.effective_voxel_size * space.scale
    if name == "Outlines":
        return {
            "traced": Lines(space.to_scene(segments_of(stages.traced_outlines)), GREEN, 4),
            "simplified": Lines(space.to_scene(segments_of(stages.outlines)), INK, 1.5),
        }
    if name == "Voxels":
        bottoms, tops = space.to_scene(stages.voxels).transpose(1, 0, 2)
        return {"solid": Faces(box_corners(*_rows(bottoms, tops, voxel)), SKY)} if len(tops) else {}
    figures: dict[str, Figure] = {}
    for state in np.unique(stages.cell_states).tolist():
        cells = space.to_scene(stages.cells[stages.cell_states == state])
        colour, words = CELL_STYLES[state]
        figures[words] = Faces(_tiles(*_rows(cells, cells, voxel)), colour)
    return figures


def _rows(bottoms: Floats, tops: Floats, voxel: float) -> tuple[Floats, Floats]:
    """The low and high corners of boxes that merge equal neighbours along x, which leaves far less to draw."""
    places = np.column_stack([tops[:, :2], bottoms[:, 2], tops[:, 2]])
    steps = np.rint((places - places[0]) / (voxel, voxel, voxel / 2, voxel / 2))
    order = np.lexsort(steps.T)
    breaks = np.flatnonzero((np.diff(steps[order], axis=0) != (1, 0, 0, 0)).any(axis=1))
    first, last = order[np.r_[0, breaks + 1]], order[np.r_[breaks, -1]]
    half = np.array((voxel / 2, voxel / 2, 0))
    return bottoms[first] - half, tops[last] + half


def _tiles(lows: Floats, highs: Floats) -> Floats:
    is_high = np.array([[(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (1, 1, 0), (0, 1, 0)]], bool)
    return np.where(is_high, highs[:, None, None], lows[:, None, None]).reshape(-1, 3, 3)
