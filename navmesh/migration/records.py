"""A stand-in for any class of version 0.1.0 that is gone. Both `meshes` and `crowds` read pickles into it."""

from typing import Any


class Record:
    """Keeps an old object's attributes, or as `values` the items of an old named tuple."""

    values: tuple[Any, ...]

    def __new__(cls, *values: Any) -> "Record":
        record = super().__new__(cls)
        record.values = values
        return record

    def __setstate__(self, state: Any) -> None:
        vars(self).update(attributes(state))


def attributes(state: Any) -> dict[str, Any]:
    """Returns a pickled state as one mapping, whether or not its class had slots."""
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state
