"""Cells within the agent's radius of a wall or a ledge are given up.

Distance runs between cell centres, along the surface. At Unity's usual three voxels to the radius, this
takes the very cells that Unity takes. A scene's bake uses Unity's own measure, which is rougher at other sizes.
"""

from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import KEPT, NEAR_EDGE, NONE, Heightfield, step_x, step_y
from navmesh.kernels import hot_subkernel, kernel


def erode(field: Heightfield, grid: Grid) -> None:
    _erode(field, grid.erosion, grid.rounds_as_unity)


@kernel
def _erode(field: Heightfield, radius: int, as_unity: bool) -> None:
    for cell in range(field.count):
        if _is_open(field, cell):
            for side in range(4):
                if not _is_open(field, field.neighbours[cell, side]):
                    _clear_half_disc(field, cell, side, radius, as_unity)


@hot_subkernel
def _is_open(field: Heightfield, cell: int) -> bool:
    return cell != NONE and field.state[cell] <= NEAR_EDGE


@hot_subkernel
def _is_within(away: int, aside: int, radius: int, as_unity: bool) -> bool:
    if as_unity:  # it counts from the first open cell, and takes a diagonal step for one and a half
        return 2 * max(away - 1, aside) + min(away - 1, aside) < 2 * radius
    return away * away + aside * aside <= radius * (radius + 1)


@hot_subkernel
def _clear_half_disc(field: Heightfield, start: int, wall_side: int, radius: int, as_unity: bool) -> None:
    """Walk away from a blocked column, and sideways at each step. Where that is barred, a wall is nearer."""
    spine, away = start, 1
    while away <= radius and _is_open(field, spine):
        for turn in range(2):
            side = (wall_side + 1 + 2 * turn) & 3
            cell, aside = spine, 0
            while _is_within(away, aside, radius, as_unity) and _is_open(field, cell):
                old_x, old_y = int(field.to_wall[cell, 0]), int(field.to_wall[cell, 1])
                if field.state[cell] == KEPT or away * away + aside * aside < old_x * old_x + old_y * old_y:
                    field.state[cell] = NEAR_EDGE
                    field.to_wall[cell, 0] = away * step_x(wall_side) - aside * step_x(side)
                    field.to_wall[cell, 1] = away * step_y(wall_side) - aside * step_y(side)
                cell, aside = field.neighbours[cell, side], aside + 1
        spine, away = field.neighbours[spine, wall_side ^ 2], away + 1
