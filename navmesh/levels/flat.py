"""2D levels. Each is the walkable ground of a square with a corner at (0, 0), in world units."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from navmesh.support import checks

_Cell = tuple[int, int]


def open_field(size: float = 64, *, rocks: int = 12, seed: int = 0) -> shapely.Geometry:
    """Returns a wide field with a few large convex rocks."""
    size, random = checks.distance(size, "size", positive=True), _generator(seed)
    centers = random.uniform(0.1 * size, 0.9 * size, (checks.integer(rocks, "rocks", minimum=0), 1, 2))
    corners = centers + random.uniform(-0.08 * size, 0.08 * size, (rocks, 7, 2))
    return _ground(size, [shapely.MultiPoint(rock).convex_hull for rock in corners])


def rooms(count: int = 4, *, room_size: int = 16, door: int = 3, seed: int = 0) -> shapely.Geometry:
    """Returns `count` × `count` rooms. Every wall is 1 thick, and has a doorway `door` wide at a random place."""
    count, random = checks.integer(count, "count", minimum=1), _generator(seed)
    room_size = checks.integer(room_size, "room_size", minimum=4)
    door = checks.integer(door, "door", minimum=1, maximum=room_size - 3)
    walls = []
    for line in range(room_size, count * room_size, room_size):
        for first in range(0, count * room_size, room_size):
            for turned in (False, True):
                gap = first + int(random.integers(2, room_size - door))
                for low, high in ((first, gap), (gap + door, first + room_size)):
                    bounds = (low, line, high, line + 1) if turned else (line, low, line + 1, high)
                    walls.append(shapely.box(*bounds))
    return _ground(count * room_size, walls)


def maze(count: int = 16, *, corridor: float = 3, loops: int = 0, seed: int = 0) -> shapely.Geometry:
    """Returns a maze of `count` × `count` cells, whose walls are 1 thick.

    There is one way between any two cells, until `loops` more walls are opened. Each of those makes a loop.
    """
    count, random = checks.integer(count, "count", minimum=1), _generator(seed)
    corridor = checks.distance(corridor, "corridor", positive=True)
    loops = checks.integer(loops, "loops", minimum=0, maximum=(count - 1) ** 2)
    tree = {(min(pair), max(pair)): None for pair in _spanning_tree(count, random)}
    cells = list(itertools.product(range(count), repeat=2))
    pairs = [((x, y), beside) for x, y in cells for beside in ((x + 1, y), (x, y + 1)) if max(beside) < count]
    walls = [pair for pair in pairs if pair not in tree]
    opened = [walls[index] for index in random.permutation(len(walls))[:loops]]
    passages = np.array([((0, 0), (0, 0)), *tree, *opened]) * (corridor + 1)
    low, high = passages.min(axis=1), passages.max(axis=1) + corridor
    return shapely.union_all(shapely.box(*low.T, *high.T)).simplify(0)


def clutter(size: int = 64, *, density: float = 0.2, seed: int = 0) -> shapely.Geometry:
    """Returns a floor strewn with crates of 1 × 1, which cover about `density` of it. Sealed pockets are left out."""
    size = checks.integer(size, "size", minimum=1)
    density = checks.number(density, "density", minimum=0, maximum=0.5)
    blocked = _generator(seed).random((size, size)) < density
    blocked[0, 0] = False
    y, x = np.nonzero(blocked)
    pieces = shapely.get_parts(_ground(size, list(shapely.box(x, y, x + 1, y + 1))))
    return pieces[shapely.area(pieces).argmax()]


def u_trap() -> shapely.Geometry:
    """Returns a field of 40 × 40 with a U in it. The straight way from (4, 20) to (36, 20) leads into the U."""
    return _ground(40, [shapely.box(12, 11, 29, 29) - shapely.box(12, 12, 28, 28)])


def _ground(size: float, obstacles: Sequence[shapely.Geometry]) -> shapely.Geometry:
    return shapely.difference(shapely.box(0, 0, size, size), shapely.union_all(obstacles)).simplify(0)


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(checks.integer(seed, "seed", minimum=0))


def _spanning_tree(count: int, random: np.random.Generator) -> Iterator[tuple[_Cell, _Cell]]:
    """Yields the passages that a random depth-first walk digs."""
    trail, dug = [(0, 0)], {(0, 0)}
    while trail:
        x, y = trail[-1]
        around = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        fresh = [cell for cell in around if cell not in dug and min(cell) >= 0 and max(cell) < count]
        if fresh:
            trail.append(fresh[random.integers(len(fresh))])
            dug.add(trail[-1])
            yield (x, y), trail[-1]
        else:
            trail.pop()
