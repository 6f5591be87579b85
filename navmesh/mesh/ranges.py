"""Handing out ranges of an array's rows, and taking them back."""

import bisect


class Ranges:
    """Keeps track of which rows of an array are in use."""

    def __init__(self, used: int = 0) -> None:
        self.stop = used  # no row from here on is in use
        self._free: list[tuple[int, int]] = []  # (first, stop), in order, and never touching

    def take(self, count: int) -> int:
        """Reserves `count` rows in a row, and returns the first. The caller makes its arrays reach `stop`."""
        for place, (first, stop) in enumerate(self._free):
            if stop - first >= count:
                self._free[place : place + 1] = [(first + count, stop)] if stop - first > count else []
                return first
        self.stop += count
        return self.stop - count

    def give_back(self, first: int, count: int) -> None:
        """Frees some rows that were taken."""
        if count == 0:
            return
        stop, place = first + count, bisect.bisect(self._free, (first, first))
        if place < len(self._free) and self._free[place][0] == stop:
            stop = self._free.pop(place)[1]
        if place > 0 and self._free[place - 1][1] == first:
            place -= 1
            first = self._free.pop(place)[0]
        if stop == self.stop:
            self.stop = first
        else:
            self._free.insert(place, (first, stop))
