"""Finds the drops and jumps that lead off a tile's ground.

A *flight* is tried straight out from each wall of the mesh, at places that are an agent's width apart. It becomes a
link if it lands on walkable cells, and the agent's body meets nothing on the way.
"""

import math

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import KEPT, MARKED, NONE, Heightfield
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Floats

_STEP = 0.5  # voxels between the tests along a flight
# The columns of a link's row. Each end is (x, y, height), and IS_JUMP is 0 for a drop.
START, END, IS_JUMP, LINK_COLUMNS = 0, 3, 6, 7


class _Flight(Bundle):
    """The limits on a flight, the one that is being tried, and the links that have been found."""

    spacing: float = scalar(float)  # between starts, in voxels, as are the next four
    body_radius: float = scalar(float)
    drop_reach: float = scalar(float)
    least_jump: float = scalar(float)
    most_jump: float = scalar(float)
    climb: float = scalar(float)
    headroom: float = scalar(float)
    drop_height: float = scalar(float)
    jump_rise: float = scalar(float)  # how far a jump may land above or below its start
    # Where the current flight starts, and its heading.
    x: float = scalar(float)
    y: float = scalar(float)
    height: float = scalar(float)
    dx: float = scalar(float)
    dy: float = scalar(float)

    count: int = scalar(int)
    links: Floats = column(np.float64, LINK_COLUMNS)


def find_links(field: Heightfield, contours: Contours, grid: Grid) -> Floats:
    """Returns a row for each link that starts in a tile. Ground coordinates are on the level's grid."""
    flight = _Flight(
        spacing=max(2 * grid.radius, 2.0),
        body_radius=max(grid.radius - 1, 0.0),
        drop_reach=grid.drop_reach,
        least_jump=2 * grid.radius,
        most_jump=grid.jump_reach,
        climb=grid.climb,
        headroom=grid.headroom,
        drop_height=grid.drop_height,
        jump_rise=grid.voxel,
        links=np.empty((2 * contours.count, LINK_COLUMNS)),  # there are fewer starts than edges
    )
    _try_walls(field, contours, flight)
    offset = field.first_x, field.first_y, 0
    return flight.links[: flight.count] + (*offset, *offset, 0)


@kernel
def _try_walls(field: Heightfield, contours: Contours, flight: _Flight) -> None:
    """Tries a drop and a jump from evenly spaced places on each wall whose face allows links."""
    for start in range(contours.count):
        if not contours.kept[start] or contours.across[start] != NONE:
            continue
        end = contours.next_kept[start]
        dx, dy = contours.x[end] - contours.x[start], contours.y[end] - contours.y[start]
        length = math.sqrt(dx * dx + dy * dy)
        flight.dx, flight.dy = dy / length, -dx / length
        # As in Unity, one starts at the middle of the wall, and as many as fit to each side of that.
        tries, edge = 2 * math.floor(length / flight.spacing / 2 - 1e-6) + 1, start
        for attempt in range(tries):
            fraction = 0.5 + (attempt - (tries - 1) / 2) * flight.spacing / length
            flight.x, flight.y = contours.x[start] + fraction * dx, contours.y[start] + fraction * dy
            while contours.following[edge] != end and _is_behind(contours, contours.following[edge], flight):
                edge = contours.following[edge]
            flight.height = field.top[contours.cell[edge]]
            if field.rank[contours.cell[edge]] & 1 and (
                length >= flight.spacing or not _repeats_last_link(flight)
            ):
                _try_drop(field, flight)
                _try_jump(field, flight)


@subkernel
def _is_behind(contours: Contours, vertex: int, flight: _Flight) -> bool:
    """Tells whether a vertex of the wall comes before the flight's start."""
    return (contours.y[vertex] - flight.y) * flight.dx < (contours.x[vertex] - flight.x) * flight.dy


@subkernel
def _repeats_last_link(flight: _Flight) -> bool:
    """Tells whether the last link leaves from nearly the same place, in nearly the same direction."""
    if flight.count == 0:
        return False
    last, links = flight.count - 1, flight.links
    x, y = links[last, START] - flight.x, links[last, START + 1] - flight.y
    dx, dy = links[last, END] - links[last, START], links[last, END + 1] - links[last, START + 1]
    same_way = dx * flight.dx + dy * flight.dy > 0.8 * math.sqrt(dx * dx + dy * dy)
    same_floor = abs(links[last, START + 2] - flight.height) < flight.climb
    return same_way and same_floor and x * x + y * y < flight.spacing**2


@subkernel
def _try_drop(field: Heightfield, flight: _Flight) -> None:
    """Records a drop if there is walkable ground below, at the drop's fixed reach, and the way is clear."""
    reach = flight.drop_reach
    ground = _cell_under(field, flight, reach)
    if reach == 0 or ground == NONE or field.state[ground] != KEPT:
        return
    if flight.climb < flight.height - field.top[ground] <= flight.drop_height:
        for step in range(math.ceil(reach / _STEP)):
            if _is_blocked(field, flight, step * _STEP, flight.height):
                return
        if not _is_blocked(field, flight, reach, field.top[ground]):
            _record(flight, reach, field.top[ground], 0.0)


@subkernel
def _try_jump(field: Heightfield, flight: _Flight) -> None:
    """Records a jump if the flight crosses a gap, and then comes to walkable ground at about its own height."""
    over_gap = False
    for step in range(math.floor(flight.most_jump / _STEP + 1e-3) + 1):
        # Each test is a little ahead, so that it looks into a column and not along its edge.
        reach = step * _STEP
        ground = _cell_under(field, flight, reach + 1e-3)
        if _is_blocked(field, flight, reach, flight.height + flight.jump_rise):
            return
        if (
            ground == NONE
            or flight.height - field.top[ground] > flight.climb
            or field.state[ground] == MARKED
        ):
            over_gap = True
        elif over_gap and field.state[ground] == KEPT:
            if reach > flight.least_jump and abs(field.top[ground] - flight.height) <= flight.jump_rise:
                _record(flight, reach, field.top[ground], 1.0)
            return
        elif field.state[ground] == KEPT and reach > 2:
            return  # more mesh, and its own wall is nearer to any gap


@subkernel
def _lowest_span(field: Heightfield, x: int, y: int) -> int:
    return field.lowest[y * field.width + x] if 0 <= x < field.width and 0 <= y < field.depth else NONE


@subkernel
def _cell_under(field: Heightfield, flight: _Flight, reach: float) -> int:
    """Returns the highest cell under the flight, `reach` voxels from its start, or NONE."""
    x, y = flight.x + reach * flight.dx, flight.y + reach * flight.dy
    ground, span = NONE, _lowest_span(field, math.floor(x), math.floor(y))
    while span != NONE and field.top[span] <= flight.height + max(flight.climb, flight.jump_rise):
        ground, span = span, field.above[span]
    return ground


@subkernel
def _is_blocked(field: Heightfield, flight: _Flight, reach: float, feet: float) -> bool:
    """Tells whether something solid meets the agent's body, from a step above `feet` to its head at take-off."""
    x, y, radius = flight.x + reach * flight.dx, flight.y + reach * flight.dy, flight.body_radius
    for row in range(math.floor(y - radius), math.floor(y + radius) + 1):
        aside = max(abs(row + 0.5 - y) - 0.5, 0.0)
        half_width = math.sqrt(max(radius * radius - aside * aside, 0.0))
        for column_x in range(math.floor(x - half_width), math.floor(x + half_width) + 1):
            span = _lowest_span(field, column_x, row)
            while span != NONE and field.top[span] <= feet + flight.climb:
                span = field.above[span]
            if span != NONE and field.bottom[span] < flight.height + flight.headroom:
                return True
    return False


@subkernel
def _record(flight: _Flight, reach: float, landing: float, is_jump: float) -> None:
    link = flight.links[flight.count]
    link[START], link[START + 1], link[START + 2] = flight.x, flight.y, flight.height
    link[END], link[END + 1], link[END + 2] = (
        flight.x + reach * flight.dx,
        flight.y + reach * flight.dy,
        landing,
    )
    link[IS_JUMP] = is_jump
    flight.count += 1
