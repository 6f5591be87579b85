"""The early stages of a bake as figures: its voxels, its cells and its outlines."""

from typing import NamedTuple

import numpy as np

from navmesh.api.baking import BakeStages, CellState
from navmesh.playground.figures import Faces, Figure, Lines, box_corners, segments_of
from navmesh.playground.space import Space
from navmesh.plot.stages import CELL_STYLES
from navmesh.plot.style import GREEN, INK, SKY
from navmesh.support.arrays import Bools, Floats

BAKE_STAGES = ("Voxels", "Cells", "Outlines")


class Stages(NamedTuple):
    """The stages of a level's bake, and those of the same level without its roofs, if it has any to hide."""

    whole: BakeStages
    roofless: BakeStages | None = None


def stage_figures(stages: Stages, name: str, space: Space) -> dict[str, Figure]:
    """Returns the figures of one of `BAKE_STAGES`, under the words that the legend gives them."""
    whole = stages.whole
    voxel = whole.settings.effective_voxel_size * space.scale
    if name == "Outlines":
        return {
            "traced": Lines(space.to_scene(segments_of(whole.traced_outlines)), GREEN, 4),
            "simplified": Lines(space.to_scene(segments_of(whole.outlines)), INK, 1.5),
        }
    if name == "Voxels":
        bottoms, tops = space.to_scene((stages.roofless or whole).voxels).transpose(1, 0, 2)
        return {"solid": Faces(box_corners(*_merged_rows(bottoms, tops, voxel)), SKY)} if len(tops) else {}
    figures: dict[str, Figure] = {}
    is_shown = _are_off_roofs(stages)
    for state in np.unique(whole.cell_states[is_shown]).tolist():
        cells = space.to_scene(whole.cells[is_shown & (whole.cell_states == state)])
        colour, words = CELL_STYLES[state]
        colour = SKY if state == CellState.WALKABLE else colour  # The plots' pale blue looks grey when lit.
        figures[words] = Faces(_tops_of_boxes(*_merged_rows(cells, cells, voxel)), colour)
    return figures


def _are_off_roofs(stages: Stages) -> Bools:
    """Returns whether each cell is still there without the roofs.

    The cells that are shown must be those of the whole level, because a low roof changes the states under it.
    """
    cells = stages.whole.cells
    if stages.roofless is None or len(cells) == 0:
        return np.ones(len(cells), bool)
    step = stages.whole.settings.effective_voxel_size / 2
    places = np.rint((np.concatenate([cells, stages.roofless.cells]) - cells[0]) / step).astype(np.int64)
    places -= places.min(axis=0)
    numbers = np.ravel_multi_index(tuple(places.T), places.max(axis=0) + 1)
    return np.isin(numbers[: len(cells)], numbers[len(cells) :])


def _merged_rows(bottoms: Floats, tops: Floats, voxel: float) -> tuple[Floats, Floats]:
    """Returns the low and high corners of boxes that merge equal neighbours along x, which leaves far less to draw."""
    places = np.column_stack([tops[:, :2], bottoms[:, 2], tops[:, 2]])
    steps = np.rint((places - places[0]) / (voxel, voxel, voxel / 2, voxel / 2))
    order = np.lexsort(steps.T)
    breaks = np.flatnonzero((np.diff(steps[order], axis=0) != (1, 0, 0, 0)).any(axis=1))
    first, last = order[np.r_[0, breaks + 1]], order[np.r_[breaks, -1]]
    half = np.array((voxel / 2, voxel / 2, 0))
    return bottoms[first] - half, tops[last] + half


def _tops_of_boxes(lows: Floats, highs: Floats) -> Floats:
    """Returns two triangles for each box of no height."""
    is_high = np.array([[(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (1, 1, 0), (0, 1, 0)]], bool)
    return np.where(is_high, highs[:, None, None], lows[:, None, None]).reshape(-1, 3, 3)
