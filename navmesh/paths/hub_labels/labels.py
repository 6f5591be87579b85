"""Hub labels as queries read them, and the check that makes saved ones safe to read.

A label begins with the corner's own hub. The rest is sorted by the bearing of the first step toward each hub,
so that a query reads only the hubs that a taut path can turn to: those at one end of the label.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import Bundle, column, kernel
from navmesh.paths.hub_labels.graph import PLACE, Corners, bearing
from navmesh.paths.visibility import LEEWAY
from navmesh.support.arrays import (
    Int64s,
    Ints,
    Records,
)

TOWARD, OWNER = 0, 1
_ENTRY = np.dtype([("distance", np.float64), ("hub", np.int32), ("bearing", np.float32)])
# What a query needs of most labels, in a table small enough to stay in the cache.
_HEAD = np.dtype([("own", np.int32), ("hub", np.int32), ("lowest", np.float32), ("highest", np.float32)])
_SAVED = {"first_entry": np.int64, "hub": np.int32, "distance": np.float64, "toward": np.int32}


class Labels(Bundle):
    """Corner c's entries are those from first_entry[c] to first_entry[c + 1]."""

    first_entry: Ints = column(np.int64)
    entries: Records = column(_ENTRY)
    heads: Records = column(_HEAD)  # by corner: its own entry and hub, and the range of its bearings
    chain: Ints = column(np.int32, 2)  # the next entry on the way to the hub, or NONE; and this one's corner


def sorted_labels(corners: Corners, arrays: Mapping[str, Any]) -> Labels:
    """Returns labels from arrays like the saved ones, in which each label may be in any order."""
    labels = _assembled(corners, arrays)
    order = np.lexsort((labels.entries["bearing"], labels.chain[:, OWNER]))
    new_place = np.full(len(order) + 1, NONE, np.int32)  # NONE indexes the last, and stays NONE
    new_place[order] = np.arange(len(order), dtype=np.int32)
    labels.entries = labels.entries[order]
    labels.chain[:, TOWARD] = new_place[labels.chain[order, TOWARD]]
    return _with_heads(labels)


def arrays_of(labels: Labels) -> dict[str, Any]:
    """Returns the arrays that a file holds of the labels."""
    columns = labels.first_entry, labels.entries["hub"], labels.entries["distance"], labels.chain[:, TOWARD]
    return {name: np.array(values) for name, values in zip(_SAVED, columns, strict=True)}


def checked_labels(corners: Corners, arrays: Mapping[str, Any]) -> Labels:
    """Returns the labels that `arrays_of` was given.

    Raises InvalidInputError unless they are labels of these corners.
    """
    for name, kind in _SAVED.items():
        array = arrays.get(name)
        if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype == kind):
            raise _misfit(f"{name} is not a list of {np.dtype(kind).name}")
    first, hub, distance, toward = (arrays[name] for name in _SAVED)
    count = len(corners.triangle)
    if len(first) != count + 1:
        raise _misfit(f"the mesh has {count} corners, not {len(first) - 1}")
    if not (first[0] == 0 and (first[1:] > first[:-1]).all()):
        raise _misfit("the labels are out of order")
    if not first[-1] == len(hub) == len(distance) == len(toward):
        raise _misfit("its arrays differ in length")
    if not (_are_within(hub, 0, count) and _are_within(toward, NONE, len(hub))):
        raise _misfit("an index is out of range")
    labels = _assembled(corners, arrays)
    if len(np.unique(hub[first[:-1]])) != count or not _is_sound(corners, labels, np.full(count, NONE)):
        raise _misfit("its paths are not those of the mesh")
    return _with_heads(labels)


def _with_heads(labels: Labels) -> Labels:
    """Fills in the labels' table of heads, and returns them."""
    own, last, bearings = labels.first_entry[:-1], labels.first_entry[1:] - 1, labels.entries["bearing"]
    heads = np.empty(len(own), _HEAD)
    heads["own"], heads["hub"], heads["highest"] = own, labels.entries["hub"][own], bearings[last]
    heads["lowest"] = np.where(last > own, bearings[np.minimum(own + 1, last)], np.inf)
    labels.heads = heads
    return labels


def _assembled(corners: Corners, arrays: Mapping[str, Any]) -> Labels:
    first, count = arrays["first_entry"], len(arrays["hub"])
    entries, chain = np.empty(count, _ENTRY), np.empty((count, 2), np.int32)
    entries["hub"], entries["distance"], chain[:, TOWARD] = (
        arrays["hub"],
        arrays["distance"],
        arrays["toward"],
    )
    chain[:, OWNER] = np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first))
    labels = Labels(first_entry=first, entries=entries, chain=chain)
    _take_bearings(corners, labels)
    return labels


def _misfit(reason: str) -> InvalidInputError:
    return InvalidInputError(f"the data of prepare() does not fit the mesh: {reason}")


def _are_within(values: Ints, low: int, stop: int) -> bool:
    return bool(len(values) == 0 or (values.min() >= low and values.max() < stop))


@kernel
def _take_bearings(corners: Corners, labels: Labels) -> None:
    for index in range(len(labels.entries)):
        toward, owner = labels.chain[index, TOWARD], labels.chain[index, OWNER]
        labels.entries[index].bearing = -math.inf
        if toward != NONE:
            step = corners.rays[labels.chain[toward, OWNER], PLACE] - corners.rays[owner, PLACE]
            labels.entries[index].bearing = bearing(corners, owner, step)


@kernel
def _is_sound(corners: Corners, labels: Labels, last_owner: Int64s) -> bool:
    """Returns whether the labels are in order, and every chain nears its hub by the distance that it claims.

    A label names a hub only once, so no chain passes a corner twice.
    """
    for index in range(len(labels.entries)):
        entry, toward, owner = labels.entries[index], labels.chain[index, TOWARD], labels.chain[index, OWNER]
        if last_owner[entry.hub] == owner or (toward == NONE) != (index == labels.first_entry[owner]):
            return False
        last_owner[entry.hub] = owner
        if toward == NONE:
            if entry.distance != 0:
                return False
            continue
        rest = labels.entries[toward].distance
        step = norm(corners.rays[owner, PLACE] - corners.rays[labels.chain[toward, OWNER], PLACE])
        if not (
            labels.entries[toward].hub == entry.hub
            and rest < entry.distance
            and abs(1 - (rest + step) / entry.distance) < RELATIVE
            and entry.bearing >= labels.entries[index - 1].bearing - LEEWAY / 100
        ):
            return False
    return True
