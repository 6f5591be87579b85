"""Finding each agent's nearest neighbours on its own floor.

The grid wraps round, so its size depends on the number of agents and not on how far apart they are.
"""

import math

import numpy as np

from navmesh.crowd.state import State, is_on_foot, is_walking
from navmesh.geometry.plane import dot, greater, lesser
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.support.arrays import Floats, Ints, Records

MOST_NEIGHBOURS = 10
HEEDED_AT_QUALITY = (0, 3, 5, 7, MOST_NEIGHBOURS)
_CELL_RADII = 5.0

# What the search reads of an agent, packed in the order of the cells.
_ENTRY = np.dtype(
    [
        ("xy", np.complex128),
        ("radius", np.float64),
        ("bottom", np.float64),
        ("top", np.float64),
        ("row", np.int64),
    ]
)


class Neighbours(Bundle):
    """Made anew in every step."""

    # By agent: its neighbours, nearest first, and the gaps between their rims.
    rows: Ints = column(np.int32, MOST_NEIGHBOURS)
    gaps: Floats = column(np.float64, MOST_NEIGHBOURS)
    count: Ints = column(np.int32)
    close_count: Ints = column(np.int32)  # those that it may touch in this step

    side: int = scalar(int)  # a power of two
    cell_size: float = scalar(float)
    cell_start: Ints = column(np.int32)
    entries: Records = column(_ENTRY)

    def fit(self, agents: int) -> None:
        if agents != len(self.count):
            self.side = 1 << max(2, (agents.bit_length() + 2) // 2)
            self.resize(self.side**2 + 2, "cell_start")
            self.resize(agents, "rows", "gaps", "count", "close_count", "entries")


@kernel
def find_neighbours(state: State, near: Neighbours, dt: float) -> None:
    widest = total = 0.0
    for row in range(state.count):
        widest, total = greater(widest, state.agents[row].radius), total + state.agents[row].radius
        near.count[row] = near.close_count[row] = 0
    near.cell_size = _CELL_RADII * total / state.count
    for index in range(_fill_cells(state, near)):
        own = near.entries[index]
        agent = state.agents[own.row]
        close = agent.radius + 2 * agent.speed * dt
        looks_ahead = is_walking(agent) and agent.obstacle_avoidance_type > 0
        view = close + agent.speed * state.horizon if looks_ahead else close
        if agent.outlook > 0:
            view = lesser(view, greater(agent.outlook, close))
        _gather(near, own, view, widest)
        # Neighbours change slowly, so the next search need look little farther than this one had to.
        if near.count[own.row] == MOST_NEIGHBOURS:
            agent.outlook = greater(near.gaps[own.row, MOST_NEIGHBOURS - 1], 0.0) + close / 2
        else:
            agent.outlook = view + close if looks_ahead else 0.0
        for place in range(near.count[own.row]):
            if near.gaps[own.row, place] <= close:
                near.close_count[own.row] = place + 1


@hot_subkernel
def _line(near: Neighbours, coordinate: float) -> int:
    return math.floor(lesser(greater(coordinate / near.cell_size, -1e18), 1e18))


@hot_subkernel
def _cell(near: Neighbours, x: int, y: int) -> int:
    return (y & (near.side - 1)) * near.side + (x & (near.side - 1))


@subkernel
def _fill_cells(state: State, near: Neighbours) -> int:
    """Sort the agents on foot by cell, with a counting sort. Returns how many there are."""
    starts = near.cell_start
    for cell in range(len(starts)):
        starts[cell] = 0
    for row in range(state.count):
        agent = state.agents[row]
        if is_on_foot(agent):
            starts[_cell(near, _line(near, agent.xy.real), _line(near, agent.xy.imag)) + 2] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for row in range(state.count):
        agent = state.agents[row]
        if is_on_foot(agent):
            cell = _cell(near, _line(near, agent.xy.real), _line(near, agent.xy.imag))
            entry = near.entries[starts[cell + 1]]
            entry.xy, entry.radius, entry.row = agent.xy, agent.radius, row
            entry.bottom, entry.top = agent.ground, agent.ground + agent.height
            starts[cell + 1] += 1
    return starts[len(starts) - 1]


@hot_subkernel
def _gather(near: Neighbours, own: Records, widest_gap: float, widest_radius: float) -> None:
    reach, row, count = widest_gap + own.radius + widest_radius, own.row, 0
    left, bottom = _line(near, own.xy.real - reach), _line(near, own.xy.imag - reach)
    columns = int(lesser(float(_line(near, own.xy.real + reach) - left + 1), float(near.side)))
    lines = int(lesser(float(_line(near, own.xy.imag + reach) - bottom + 1), float(near.side)))
    for y in range(bottom, bottom + lines):
        x = left
        while x < left + columns:  # cells in a row are stored together, up to where the grid wraps
            cell, run = _cell(near, x, y), near.side - (x & (near.side - 1))
            run = run if x + run < left + columns else left + columns - x
            x += run
            for index in range(near.cell_start[cell], near.cell_start[cell + run]):
                other = near.entries[index]
                square, rims = dot(other.xy - own.xy, other.xy - own.xy), own.radius + other.radius
                if square >= (widest_gap + rims) * (widest_gap + rims) or other.row == row:
                    continue
                if other.bottom >= own.top or own.bottom >= other.top:
                    continue
                gap = math.sqrt(square) - rims
                if count < MOST_NEIGHBOURS:
                    count += 1
                place = count - 1
                while place > 0 and near.gaps[row, place - 1] > gap:
                    near.gaps[row, place], near.rows[row, place] = (
                        near.gaps[row, place - 1],
                        near.rows[row, place - 1],
                    )
                    place -= 1
                near.gaps[row, place], near.rows[row, place] = gap, other.row
                if count == MOST_NEIGHBOURS:
                    widest_gap = near.gaps[row, count - 1]
    near.count[row] = count
