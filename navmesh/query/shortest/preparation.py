"""What `prepare()` builds, and how it is saved and checked."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from navmesh.arrays import Floats, Ints, Progress
from navmesh.errors import InvalidInputError
from navmesh.geometry.plane import norm
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import entry_point, kernel
from navmesh.mesh.arrays import NONE, Mesh
from navmesh.query.batch import Batch
from navmesh.query.rules import Rules
from navmesh.query.scratch import Scratch
from navmesh.query.shortest.graph import Corners, GraphBuilder, find_corners
from navmesh.query.shortest.labelling import Labeller
from navmesh.query.shortest.lookup import OWNER, TOWARD, Labels, Meeting, look_up
from navmesh.query.shortest.sight import Sight
from navmesh.query.workspace import Workspace

_SAVED = {"first_entry": np.int64, "hub": np.int32, "distance": np.float64, "toward": np.int32}
_ROUNDS = 50  # in each half of the work; between rounds Python reports progress and can be interrupted


class Preparation:
    """Hub labels for one unedited mesh. It never changes, so threads share it."""

    def __init__(self, corners: Corners, arrays: Mapping[str, Any]) -> None:
        first = arrays["first_entry"]
        chain = np.empty((len(arrays["hub"]), 2), np.int32)
        chain[:, TOWARD] = arrays["toward"]
        chain[:, OWNER] = np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first))
        self._corners = corners
        self._labels = Labels(first_entry=first, hub=arrays["hub"], distance=arrays["distance"], chain=chain)

    def answer(self, mesh: Mesh, rules: Rules, workspace: Workspace, batch: Batch) -> bool:
        """Answer a batch. False if the labels cannot: they know nothing of masks, unequal costs or links."""
        if rules.is_masked or not rules.is_uniform:
            return False
        if len(mesh.crossings) and np.isfinite(rules.cost[mesh.crossings["area"]]).any():
            return False
        sight, meeting = workspace.extra(Sight), workspace.extra(Meeting)
        sight.fit(mesh)
        meeting.fit(self._corners)
        solve = entry_point(look_up, Mesh, Rules, Scratch, Sight, Corners, Labels, Meeting, Batch)
        batch.run(solve, mesh, rules, workspace.scratch, sight, self._corners, self._labels, meeting)
        return batch.done == len(batch.ends)

    def to_arrays(self) -> dict[str, Any]:
        labels = self._labels
        toward = np.ascontiguousarray(labels.chain[:, TOWARD])
        return dict(zip(_SAVED, (labels.first_entry, labels.hub, labels.distance, toward), strict=True))

    @classmethod
    def from_arrays(cls, ground: Mesh, arrays: Mapping[str, Any]) -> "Preparation":
        """The inverse of `to_arrays`. Raises InvalidInputError unless they are labels of this mesh's corners."""
        for name, kind in _SAVED.items():
            array = arrays.get(name)
            if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype == kind):
                raise _misfit(f"{name} is not a list of {np.dtype(kind).name}")
        first, hub, distance, toward = (arrays[name] for name in _SAVED)
        corners = find_corners(ground)
        count = len(corners.triangle)
        if len(first) != count + 1:
            raise _misfit(f"the mesh has {count} corners, not {len(first) - 1}")
        if not (first[0] == 0 and (first[1:] > first[:-1]).all()):
            raise _misfit("the labels are out of order")
        if not first[-1] == len(hub) == len(distance) == len(toward):
            raise _misfit("its arrays differ in length")
        if not (_are_within(hub, 0, count) and _are_within(toward, NONE, len(hub))):
            raise _misfit("an index is out of range")
        prepared = cls(corners, arrays)
        if not _is_sound(corners, prepared._labels, np.zeros(count, np.int32)):
            raise _misfit("its distances are not those of the mesh")
        return prepared


def prepare(ground: Mesh, progress: Progress | bool | None) -> Preparation:
    """Join the mesh's corners by sight, then label them. Progress counts each corner once in either half."""
    with _reporter(progress) as report:
        corners = find_corners(ground)
        count = len(corners.triangle)
        total = 2 * count + 1
        report(0, total)
        builder = GraphBuilder(ground, corners)
        for stop in _stops(np.linspace(0, count, _ROUNDS)):
            builder.join_up_to(stop)
            report(stop, total)
        labeller = Labeller(builder.graph)
        # The first hubs take far longer than the last, so they count for more.
        for stop in _stops(np.geomspace(1, count + 1, _ROUNDS) - 1):
            labeller.choose_up_to(stop)
            report(count + int(count * np.log1p(stop) / np.log1p(count)), total)
        arrays = labeller.packed()
        del builder, labeller
        prepared = Preparation(corners, arrays)
        report(total, total)
        return prepared


def _stops(marks: Floats) -> list[int]:
    return sorted({round(mark) for mark in marks.tolist()} - {0})


@contextmanager
def _reporter(progress: Progress | bool | None) -> Iterator[Progress]:
    if callable(progress):
        yield progress
    elif progress is not None and not isinstance(progress, bool | np.bool_):
        raise InvalidInputError(
            f"progress must be a function of (done, total), True, False or None, not {type(progress).__name__}"
        )
    elif progress or (progress is None and sys.stderr is not None and sys.stderr.isatty()):
        import rich.console
        import rich.progress

        with rich.progress.Progress(console=rich.console.Console(stderr=True), redirect_stdout=False) as bar:
            task = bar.add_task("Preparing")
            yield lambda done, total: bar.update(task, completed=done, total=total)
    else:
        yield lambda done, total: None


def _misfit(reason: str) -> InvalidInputError:
    return InvalidInputError(f"the data of prepare() does not fit the mesh: {reason}")


def _are_within(values: Ints, low: int, stop: int) -> bool:
    return bool(len(values) == 0 or (values.min() >= low and values.max() < stop))


@kernel
def _is_sound(corners: Corners, labels: Labels, ends: Ints) -> bool:
    """Whether every chain leads to its hub's one end, nearer at each corner, by the distance that it claims.

    A label names a hub only once, so no chain passes a corner twice.
    """
    for entry in range(len(labels.hub)):
        hub, distance = labels.hub[entry], labels.distance[entry]
        toward, owner = labels.chain[entry, TOWARD], labels.chain[entry, OWNER]
        if entry > labels.first_entry[owner] and hub <= labels.hub[entry - 1]:
            return False
        if toward == NONE:
            ends[hub] += 1
            if distance != 0 or ends[hub] > 1:
                return False
            continue
        rest = labels.distance[toward]
        step = norm(corners.rays[owner, 0] - corners.rays[labels.chain[toward, OWNER], 0])
        if not (
            labels.hub[toward] == hub and rest < distance and abs(1 - (rest + step) / distance) < RELATIVE
        ):
            return False
    return True
