"""Fixed ground with carts that roll about on it. Points are complex numbers: x + iy."""

from typing import Any

import numpy as np
import shapely

from navmesh.errors import InvalidInputError
from navmesh.support.arrays import Bools, Floats

STEP = 0.5  # how far a mover walks at a time
CLEARANCE = 0.3  # what planned paths keep from obstacles
_TOUCH = 1e-6  # a mover that stood on a wall could not tell which way the wall lies
_CART_SIZE = (1.5, 4.0)
_CART_SHIFT = 1.0
_PLACING_TRIES = 200  # for each cart


class World:
    """The ground and the carts on it.

    A cart turns back when it would hit a wall or another cart, or come near the mover or its goal.
    """

    def __init__(self, ground: Any, ends: Floats, carts: int, random: np.random.Generator) -> None:
        self.ground, self.walls = ground, ground.boundary
        shapely.prepare([ground, self.walls])
        self.carts: list[shapely.Polygon] = []
        self._random = random
        self._shifts = [_CART_SHIFT * 1j ** int(turns) for turns in random.integers(4, size=carts)]
        low, high = np.reshape(ground.bounds, (2, 2))
        for _ in range(_PLACING_TRIES * carts):
            if len(self.carts) == carts:
                break
            corner = random.uniform(low, high)
            cart = shapely.box(*np.append(corner, corner + random.permutation(_CART_SIZE)))
            if self._has_room(cart, self.carts, ends):
                self.carts.append(cart)
        if len(self.carts) < carts:
            raise InvalidInputError(f"carts is {carts}, but only {len(self.carts)} found room on the ground")

    def change(self, spared: Floats) -> None:
        """Rolls one cart a little further, keeping clear of the `spared` points."""
        index = int(self._random.integers(len(self.carts)))
        others = self.carts[:index] + self.carts[index + 1 :]
        shift = self._shifts[index]
        moved = shapely.box(*np.add(self.carts[index].bounds, (shift.real, shift.imag) * 2))
        if self._has_room(moved, others, spared):
            self.carts[index] = moved
        else:
            self._shifts[index] = -shift

    def _has_room(self, cart: shapely.Polygon, others: list[shapely.Polygon], spared: Floats) -> bool:
        return bool(
            shapely.covers(self.ground, cart)
            and not shapely.intersects(cart, np.array(others, object)).any()
            and not shapely.dwithin(cart, shapely.points(spared.real, spared.imag), STEP).any()
        )


def ways_are_clear(obstacles: list[Any], origin: complex, ends: Floats) -> Bools:
    """Says for each of `ends` whether the straight way there touches no obstacle."""
    ways = np.full((len(ends), 2), origin)
    ways[:, 1] = ends
    lines = shapely.linestrings(ways.view(float).reshape(-1, 2, 2))
    touches: Any = shapely.dwithin(np.array(obstacles, object)[:, None], lines, _TOUCH)
    return ~touches.any(axis=0)
