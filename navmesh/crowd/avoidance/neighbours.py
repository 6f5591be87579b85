"""Finds each agent's nearest neighbours: those in its plane, on its floor and in the layers that it avoids."""

import math

from navmesh.crowd.memory import (
    MOST_CANDIDATES,
    MOST_NEIGHBOURS,
    STOREYS,
    Candidates,
    Grid,
    Neighbours,
    State,
)
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import dot, greater, lesser
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

_CELL_RADII = 5.0  # the side of a cell, in mean radii
_STACKED = 0.25  # the share of agents that have one of another floor next to them in their cell
_SHIFT = 0.7548776662466927, 0.5698402909980532  # whose multiples spread points evenly over a square


@subkernel
def fill_grid(state: State) -> None:
    """Sorts the discs by cell, and by storey too where that keeps many of them apart."""
    grid, discs = state.grid, state.discs
    grid.widest = grid.fastest = grid.storeys_a_unit = total = 0.0
    first = NONE
    grid.is_mixed = False
    grid.has_urgency = False
    count = 0
    for row in range(state.count):
        disc = discs[row]
        if disc.layer != 0:
            first = row if first == NONE else first
            count = count + 1
            total = total + disc.radius
            grid.widest = greater(grid.widest, disc.radius)
            grid.fastest = greater(grid.fastest, disc.speed)
            grid.has_urgency |= disc.urgency > 0
            grid.is_mixed |= disc.plane != discs[first].plane or disc.bottom != discs[first].bottom
            grid.is_mixed |= disc.layer != discs[first].layer or disc.mask & disc.layer == 0
    grid.cells_a_unit = count / (_CELL_RADII * total) if count else 1.0
    _sort_by_cell(state)
    stacked, tallest = 0, 0.0
    for index in range(1, count if grid.is_mixed else 0):
        own, other = discs[grid.occupants[index].row], discs[grid.occupants[index - 1].row]
        is_apart = other.bottom >= own.top or own.bottom >= other.top
        stacked += is_apart and _cell_of(grid, own) == _cell_of(grid, other)
        tallest = greater(tallest, greater(own.top - own.bottom, other.top - other.bottom))
    if stacked > _STACKED * count and tallest > 0:
        grid.storeys_a_unit = 1 / tallest
        _measure_storeys(state)
        _sort_by_cell(state)


@subkernel
def _measure_storeys(state: State) -> None:
    """Notes the range of heights that the discs of each storey take up."""
    grid = state.grid
    for storey in range(STOREYS):
        grid.storeys[storey].bottom, grid.storeys[storey].top = math.inf, -math.inf
    for row in range(state.count):
        disc = state.discs[row]
        if disc.layer != 0:
            span = grid.storeys[_storey(grid, disc.bottom) & (STOREYS - 1)]
            span.bottom = lesser(span.bottom, disc.bottom)
            span.top = greater(span.top, disc.top)


@subkernel
def _sort_by_cell(state: State) -> None:
    """Fills the grid's occupants in the order of their cells, with a counting sort."""
    grid, discs, starts = state.grid, state.discs, state.grid.cell_start
    for cell in range(len(starts)):
        starts[cell] = 0
    for row in range(state.count):
        if discs[row].layer != 0:
            starts[_cell_of(grid, discs[row]) + 2] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for row in range(state.count):
        if discs[row].layer != 0:
            cell = _cell_of(grid, discs[row])
            occupant = grid.occupants[starts[cell + 1]]
            occupant.xy, occupant.radius, occupant.row = discs[row].xy, discs[row].radius, row
            starts[cell + 1] += 1


@hot_subkernel
def find_neighbours(state: State, found: Candidates, agent: Records, row: int, dt: float) -> None:
    """Lists the neighbours within an agent's view, and counts those that it may touch in this step."""
    settings, motion = agent.settings, agent.motion
    near, own = state.near, state.discs[row]
    close = own.radius + (settings.speed + state.grid.fastest) * dt
    looks_ahead = own.is_avoiding or (own.is_walking and settings.time_gap > 0)
    view = close + settings.speed * greater(state.horizon, settings.time_gap) if looks_ahead else close
    if agent.jam.urgency > 0:
        view = greater(view, 2 * own.radius)
    if motion.outlook > 0:
        view = lesser(view, greater(motion.outlook, close))
    count = near.count[row] = _gather(state, found, own, row, view)
    # Neighbours change slowly, so the next search need look little farther than this one had to.
    if count == MOST_NEIGHBOURS:
        motion.outlook = greater(near.gaps[row, MOST_NEIGHBOURS - 1], 0.0) + close / 4
    else:
        motion.outlook = view + close if looks_ahead else 0.0
    while count > 0 and near.gaps[row, count - 1] > close:
        count -= 1
    near.close_count[row] = count


@hot_subkernel
def can_meet(own: Records, other: Records) -> bool:
    """Returns whether a disc must avoid another: they share a plane and a floor, and its mask has the other's layer."""
    is_level = other.bottom < own.top and own.bottom < other.top
    return own.mask & other.layer != 0 and own.plane == other.plane and is_level


@hot_subkernel
def _line(grid: Grid, coordinate: float) -> int:
    """Returns the column or line of the grid that a coordinate falls in, before the grid wraps."""
    return math.floor(lesser(greater(coordinate * grid.cells_a_unit, -1e18), 1e18))


@hot_subkernel
def _cell(grid: Grid, x: int, y: int) -> int:
    return (y & (grid.side - 1)) * grid.side + (x & (grid.side - 1))


@hot_subkernel
def _storey(grid: Grid, height: float) -> int:
    return math.floor(lesser(greater(height * grid.storeys_a_unit, -1e15), 1e15))


@hot_subkernel
def _shift(grid: Grid, storey: int) -> tuple[int, int]:
    """Returns the columns and lines by which a storey's cells are moved."""
    storey &= STOREYS - 1
    return int(storey * _SHIFT[0] * grid.side), int(storey * _SHIFT[1] * grid.side)


@hot_subkernel
def _cell_of(grid: Grid, disc: Records) -> int:
    x, y = _shift(grid, _storey(grid, disc.bottom)) if grid.storeys_a_unit > 0 else (0, 0)
    return _cell(grid, _line(grid, disc.xy.real) + x, _line(grid, disc.xy.imag) + y)


@hot_subkernel
def _gather(state: State, found: Candidates, own: Records, row: int, widest_gap: float) -> int:
    """Makes the nearest discs within `widest_gap` an agent's neighbours, and returns their number."""
    grid = state.grid
    if grid.storeys_a_unit > 0:
        return _gather_in_storeys(state, found, own, row, widest_gap)
    return _keep_nearest(
        state.near, found, row, _add_candidates(state, found, row, 0, widest_gap, 0, (0, 0))[0]
    )


@subkernel
def _gather_in_storeys(state: State, found: Candidates, own: Records, row: int, widest_gap: float) -> int:
    """Does what `_gather` does, over the agent's own storey and the two next to it."""
    grid, count = state.grid, 0
    for storey in range(_storey(grid, own.bottom) - 1, _storey(grid, own.bottom) + 2):
        span = grid.storeys[storey & (STOREYS - 1)]
        if span.bottom < own.top and own.bottom < span.top:
            count, widest_gap = _add_candidates(
                state, found, row, count, widest_gap, storey, _shift(grid, storey)
            )
    return _keep_nearest(state.near, found, row, count)


@hot_subkernel
def _add_candidates(
    state: State,
    found: Candidates,
    row: int,
    count: int,
    widest_gap: float,
    storey: int,
    shift: tuple[int, int],
) -> tuple[int, float]:
    """Adds the candidates of one storey to the `count` that there are.

    Returns their number, and the widest gap that now matters. Whether an occupant is near enough is as good as
    random, so no branch depends on it.
    """
    grid, own = state.grid, state.discs[row]
    point, radius, side = own.xy, own.radius, grid.side
    is_mixed = grid.is_mixed
    reach = widest_gap + radius + grid.widest
    left, bottom = _line(grid, point.real - reach), _line(grid, point.imag - reach)
    columns = int(lesser(float(_line(grid, point.real + reach) - left + 1), float(side)))
    lines = int(lesser(float(_line(grid, point.imag + reach) - bottom + 1), float(side)))
    left, bottom = left + shift[0], bottom + shift[1]
    starts, occupants, gaps = grid.cell_start, grid.occupants, found.gaps
    rows = found.rows
    for y in range(bottom, bottom + lines):
        x = left
        while x < left + columns:  # cells in a row are stored together, up to where the grid wraps
            cell, run = _cell(grid, x, y), side - (x & (side - 1))
            run = run if x + run < left + columns else left + columns - x
            x += run
            for index in range(starts[cell], starts[cell + run]):
                other = occupants[index]
                square, rims = dot(other.xy - point, other.xy - point), radius + other.radius
                is_near = (square < (widest_gap + rims) * (widest_gap + rims)) & (other.row != row)
                if is_mixed and is_near:
                    disc = state.discs[other.row]
                    is_near = can_meet(own, disc) and _storey(grid, disc.bottom) == storey
                gaps[count], rows[count] = math.sqrt(square) - rims, other.row
                count += is_near
                if count == MOST_CANDIDATES:
                    count = _keep_nearest(state.near, found, row, count)
                    for place in range(count):
                        gaps[place], rows[place] = state.near.gaps[row, place], state.near.rows[row, place]
                    widest_gap = gaps[count - 1]
    return count, widest_gap


@hot_subkernel
def _keep_nearest(near: Neighbours, found: Candidates, row: int, count: int) -> int:
    """Makes the nearest candidates the agent's neighbours, and returns their number. It sorts by counting ranks."""
    gaps, order = found.gaps, found.order
    for index in range(MOST_CANDIDATES):
        order[index] = NONE
    for index in range(count):
        gap, rank = gaps[index], 0
        for other in range(count):
            rank += gaps[other] < gap
        while order[rank] != NONE:  # a tie
            rank += 1
        order[rank] = index
    count = count if count < MOST_NEIGHBOURS else MOST_NEIGHBOURS
    for place in range(count):
        near.gaps[row, place] = found.gaps[found.order[place]]
        near.rows[row, place] = found.rows[found.order[place]]
    return count
