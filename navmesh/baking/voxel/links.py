"""Drops and jumps are tried straight out from the walls of the mesh, an agent's width apart."""

import math

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import KEPT, MARKED, NONE, Heightfield
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Floats

_STEP = 0.5  # voxels between the tests along a flight


class _Flight(Bundle):
    spacing: float = scalar(float)  # voxels, as are the next four
    body_radius: float = scalar(float)
    drop_reach: float = scalar(float)
    least_jump: float = scalar(float)
    most_jump: float = scalar(float)
    climb: float = scalar(float)
    headroom: float = scalar(float)
    drop_height: float = scalar(float)
    jump_rise: float = scalar(float)
    # Where the current flight starts, and its heading.
    x: float = scalar(float)
    y: float = scalar(float)
    height: float = scalar(float)
    dx: float = scalar(float)
    dy: float = scalar(float)

    count: int = scalar(int)
    links: Floats = column(np.float64, 7)


def find_links(field: Heightfield, contours: Contours, grid: Grid) -> Floats:
    """Rows of start, end, and 1 for a jump or 0 for a drop. Ground coordinates are on the level's grid."""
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
        links=np.empty((2 * contours.count, 7)),  # there are fewer starts than edges
    )
    _try_walls(field, contours, flight)
    return flight.links[: flight.count] + (
        field.first_x,
        field.first_y,
        0,
        field.first_x,
        field.first_y,
        0,
        0,
    )


@kernel
def _try_walls(field: Heightfield, contours: Contours, flight: _Flight) -> None:
    for start in range(contours.count):
        if not contours.kept[start] or contours.across[start] != NONE:
            continue
        end = contours.next_kept[start]
        dx, dy = contours.x[end] - contours.x[start], contours.y[end] - contours.y[start]
        length = math.sqrt(dx * dx + dy * dy)
        flight.dx, flight.dy = dy / length, -dx / length
        # As in Unity, one starts at the middle of the wall, and as many as fit to each side of that.
        tries, edge = 2 * math.floor(length / flight.spacing / 2 - 1e-6) + 1, start
        for place in range(tries):
            share = 0.5 + (place - (tries - 1) / 2) * flight.spacing / length
            flight.x, flight.y = contours.x[start] + share * dx, contours.y[start] + share * dy
            while contours.following[edge] != end and _is_behind(contours, contours.following[edge], flight):
                edge = contours.following[edge]
            flight.height = field.top[contours.cell[edge]]
            if field.rank[contours.cell[edge]] & 1 and (length >= flight.spacing or not _is_crowded(flight)):
                _try_drop(field, flight)
                _try_jump(field, flight)


@subkernel
def _is_behind(contours: Contours, vertex: int, flight: _Flight) -> bool:
    return (contours.y[vertex] - flight.y) * flight.dx < (contours.x[vertex] - flight.x) * flight.dy


@subkernel
def _is_crowded(flight: _Flight) -> bool:
    """Whether the last link leaves from nearly the same place, in nearly the same direction."""
    if flight.count == 0:
        return False
    last, links = flight.count - 1, flight.links
    x, y = links[last, 0] - flight.x, links[last, 1] - flight.y
    dx, dy = links[last, 3] - links[last, 0], links[last, 4] - links[last, 1]
    same_way = dx * flight.dx + dy * flight.dy > 0.8 * math.sqrt(dx * dx + dy * dy)
    return (
        same_way and x * x + y * y < flight.spacing**2 and abs(links[last, 2] - flight.height) < flight.climb
    )


@subkernel
def _try_drop(field: Heightfield, flight: _Flight) -> None:
    reach = flight.drop_reach
    ground = _ground(field, flight, reach)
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
    over_gap = False
    for step in range(math.floor(flight.most_jump / _STEP + 1e-3) + 1):
        # Each test is a little ahead, so that it looks into a column and not along its edge.
        reach = step * _STEP
        ground = _ground(field, flight, reach + 1e-3)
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
def _ground(field: Heightfield, flight: _Flight, reach: float) -> int:
    """The highest cell under the flight."""
    x, y = flight.x + reach * flight.dx, flight.y + reach * flight.dy
    ground, span = NONE, _lowest_span(field, math.floor(x), math.floor(y))
    while span != NONE and field.top[span] <= flight.height + max(flight.climb, flight.jump_rise):
        ground, span = span, field.above[span]
    return ground


@subkernel
def _is_blocked(field: Heightfield, flight: _Flight, reach: float, feet: float) -> bool:
    """Whether something solid meets the agent's body, from a step above `feet` to its head at take-off."""
    x, y, radius = flight.x + reach * flight.dx, flight.y + reach * flight.dy, flight.body_radius
    for row in range(math.floor(y - radius), math.floor(y + radius) + 1):
        aside = max(abs(row + 0.5 - y) - 0.5, 0.0)
        half_width = math.sqrt(max(radius * radius - aside * aside, 0.0))
        for place in range(math.floor(x - half_width), math.floor(x + half_width) + 1):
            span = _lowest_span(field, place, row)
            while span != NONE and field.top[span] <= feet + flight.climb:
                span = field.above[span]
            if span != NONE and field.bottom[span] < flight.height + flight.headroom:
                return True
    return False


@subkernel
def _record(flight: _Flight, reach: float, landing: float, is_jump: float) -> None:
    link, links = flight.count, flight.links
    links[link, 0], links[link, 1], links[link, 2] = flight.x, flight.y, flight.height
    links[link, 3], links[link, 4] = flight.x + reach * flight.dx, flight.y + reach * flight.dy
    links[link, 5], links[link, 6] = landing, is_jump
    flight.count += 1
