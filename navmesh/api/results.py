"""The classes that queries return: paths, hits and triangulations."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.halfedges import NONE
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.draping import slope_changes, triangles_under
from navmesh.pickling import Pickled
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, Ints
from navmesh.world.handles import Link
from navmesh.world.snapshot import Snapshot

MAX_POINTS = 10**7  # on one path


class PathStatus(IntEnum):
    """The outcome of a path query, as in Unity.

    Attributes:
        COMPLETE: The path reaches the goal.
        PARTIAL: The goal is out of reach, and the path goes as near to it as it can.
        INVALID: There is no path, as when an end is off the mesh.
    """

    COMPLETE = 0
    PARTIAL = 1
    INVALID = 2


_NEAREST = "so the path ends at the nearest point that can be reached"
_OUTCOMES = {
    answers.COMPLETE: (PathStatus.COMPLETE, ""),
    answers.OTHER_ISLAND: (PathStatus.PARTIAL, f"the goal is on an island that no way leads to, {_NEAREST}"),
    answers.MASKED_OFF: (
        PathStatus.PARTIAL,
        f"every way to the goal crosses an area outside the mask, {_NEAREST}",
    ),
    answers.TOO_NARROW: (
        PathStatus.PARTIAL,
        f"every way to the goal is too narrow for the radius, {_NEAREST}",
    ),
    answers.TOO_FAR: (
        PathStatus.PARTIAL,
        "every way to the goal costs more than max_cost, so the path goes toward it for no more than that",
    ),
    answers.START_OFF_MESH: (
        PathStatus.INVALID,
        "the start is off the mesh: no allowed ground lies within {:g}",
    ),
    answers.GOAL_OFF_MESH: (
        PathStatus.INVALID,
        "the goal is off the mesh: no allowed ground lies within {:g}",
    ),
    answers.NO_ROOM_AT_START: (
        PathStatus.INVALID,
        "there is no room for the radius within {:g} of the start",
    ),
    answers.NO_WAY: (PathStatus.INVALID, "no way leads from the start to any goal of the field"),
}
_STATUS_OF_OUTCOME = np.array([_OUTCOMES[outcome][0] for outcome in sorted(_OUTCOMES)], np.int8)


class Triangulation(NamedTuple):
    """A mesh as arrays, from `NavMesh.calculate_triangulation`.

    Attributes:
        vertices: Rows of coordinates, in world units.
        triangles: Rows of three indices into `vertices`, wound so that each triangle faces up.
        areas: The area type of each triangle.
    """

    vertices: Floats
    triangles: Ints
    areas: Ints


@dataclass(frozen=True, eq=False)
class Hit:
    """A point that a sample, a ray or a search for an edge has found. It is true when `hit` is.

    Attributes:
        hit: Whether a ray was blocked, or a sample or an edge was found.
        position: The point, in world units.
        normal: The unit normal of the edge that was met, pointing back to the walkable side; otherwise zero.
        distance: The straight distance to `position` from where the query began, in world units.
        mask: `1 << area` of the ground found, or of the forbidden area that was met; 0 at a wall.
    """

    hit: bool
    position: Floats
    normal: Floats
    distance: float
    mask: int

    def __bool__(self) -> bool:
        return self.hit


@dataclass(frozen=True, eq=False, repr=False)
class Hits(Sequence[Hit | None]):
    """The answers to a batch of samples, rays or edge queries. `hits[i]` is what the single call gives.

    Attributes:
        valid: False where the single call gives None. Such a row has a position of NaN and a distance of inf.
        hit: As `Hit.hit`, and False where a row is not valid.
        positions: A row for each query, as `Hit.position`.
        normals: A row for each query, as `Hit.normal`.
        distances: As `Hit.distance`.
        masks: As `Hit.mask`.
    """

    valid: Bools
    hit: Bools
    positions: Floats
    normals: Floats
    distances: Floats
    masks: Ints

    def __len__(self) -> int:
        return len(self.valid)

    @overload
    def __getitem__(self, index: int) -> Hit | None: ...
    @overload
    def __getitem__(self, index: slice) -> "Hits": ...
    def __getitem__(self, index: int | slice) -> "Hit | Hits | None":
        if isinstance(index, slice):
            return Hits(*(column[index] for column in vars(self).values()))
        row = range(len(self))[index]
        if not self.valid[row]:
            return None
        position, normal = self.positions[row].copy(), self.normals[row].copy()
        return Hit(bool(self.hit[row]), position, normal, float(self.distances[row]), int(self.masks[row]))

    def __repr__(self) -> str:
        return f"<Hits: {len(self)} queries, {self.valid.sum()} valid, {self.hit.sum()} hit>"


class Path(Pickled):
    """The answer to one path query. It is true when it is complete, and later edits of the mesh do not change it.

    Attributes:
        status: Whether it is complete, partial or invalid.
        length: The length along the ground in world units, links included; inf if the path is invalid.
        cost: The length on foot times the area costs, plus the cost of climbing and of the links.
        expanded: How many nodes the search expanded.
    """

    status: PathStatus
    length: float
    cost: float
    expanded: int
    _asked: Floats | None = None  # the start and the goal of a path that has no corners, for pictures
    _lonlat_origin: tuple[float, float] | None

    def __init__(self, snapshot: Snapshot, batch: PathBatch, index: int) -> None:
        outcome, self.length, self.cost, expanded, corner_stop, step_stop = batch.summary[index].tolist()
        first_corner, first_step = (
            batch.summary[index - 1, answers.CORNER_STOP :].tolist() if index else (0, 0)
        )
        corners = slice(int(first_corner), int(corner_stop))
        self.status, self._reason = _OUTCOMES[int(outcome)]
        self.expanded = int(expanded)
        self._snap_distance = batch.snap_distance
        self._snapshot, self._up = snapshot, snapshot.frame.up
        self._lonlat_origin = snapshot.frame.lonlat_origin
        self._corners = batch.corners[corners].copy()
        self._tags = batch.tags[corners].copy()
        self._slots = batch.corridor[int(first_step) : int(step_stop)].copy()
        if first_corner == corner_stop and index < len(batch.ends):
            self._asked = snapshot.frame.outward(batch.ends[index].reshape(2, 3))

    @cached_property
    def reason(self) -> str:
        """Why the path is not complete, in words. It is empty for a complete path."""
        return self._reason.format(self._snap_distance)

    @cached_property
    def corners(self) -> Floats:
        """The turning points in world units, both snapped ends included. An invalid path has none."""
        snapshot = self._snapshot
        return snapshot.frame.outward(snapshot.in_world(self._tags[:, answers.BASE_TRIANGLE], self._corners))

    @cached_property
    def corridor(self) -> Ints:
        """The triangles that the path crosses, numbered as in `calculate_triangulation()` at the time of the query."""
        slots = self._slots
        if len(slots) == 0 and len(self._corners) > 1:
            slots = np.concatenate(self._slots_by_segment())
            slots = slots[np.diff(slots, prepend=NONE) != 0]
        return self._snapshot.numbering.ids[slots]

    @cached_property
    def links(self) -> tuple[tuple[int, Link], ...]:
        """A pair `(i, link)` for each link that the path takes, which leads from `corners[i]` to `corners[i + 1]`."""
        taken = self._tags[:, answers.LINK].tolist()
        return tuple(
            (segment, self._snapshot.links[link]) for segment, link in enumerate(taken) if link != NONE
        )

    def surface_points(self) -> Floats:
        """Returns the path laid on the ground: its corners, and a point wherever the slope changes."""
        return self._surface_points.copy()

    def points(self, spacing: float) -> Floats:
        """Returns a point every `spacing` world units along `surface_points()`, from the start, and then the end.

        A link counts as the straight line between its ends. An invalid path has no points.

        Examples:
            >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
            >>> mesh.calculate_path((1, 1), (6, 1)).points(2).tolist()
            [[1.0, 1.0], [3.0, 1.0], [5.0, 1.0], [6.0, 1.0]]
        """
        spacing, line = checks.distance(spacing, "spacing", positive=True), self._surface_points
        if len(line) == 0:
            return line.copy()
        walked = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))])
        if walked[-1] > MAX_POINTS * spacing:
            raise InvalidInputError(
                f"spacing {spacing:g} gives over {MAX_POINTS:,} points on a path {walked[-1]:g} long"
            )
        stations = spacing * np.arange(math.ceil(walked[-1] / spacing * (1 - 1e-9)))
        return np.vstack([np.column_stack([np.interp(stations, walked, axis) for axis in line.T]), line[-1]])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the path to a .json, .csv or .geojson file."""
        _save([self], path, self._up)

    @cached_property
    def _surface_points(self) -> Floats:
        snapshot, corners, bases = self._snapshot, self._corners, self._tags[:, answers.BASE_TRIANGLE]
        if self._up is None or len(corners) < 2:
            return self.corners
        points = [self.corners[:1]]
        for index, slots in enumerate(self._slots_by_segment()):
            if len(slots):
                between = slope_changes(snapshot.numbering, slots, corners[index], corners[index + 1])
                points.append(
                    snapshot.frame.outward(snapshot.in_world(bases[index].repeat(len(between)), between))
                )
            points.append(self.corners[index + 1 : index + 2])
        return np.concatenate(points)

    def _slots_by_segment(self) -> list[Ints]:
        """Returns the triangles under each segment. A link has none."""
        numbering, mesh, tags = self._snapshot.numbering, self._snapshot.prepared_mesh, self._tags
        if len(self._slots) == 0 and mesh is not None:  # a prepared search never visits triangles
            triangles = numbering.ids[tags[:, answers.BASE_TRIANGLE]]
            return [
                numbering.slots[ids]
                for ids in triangles_under(mesh, self._corners, triangles, tags[:, answers.LINK])
            ]
        steps, links = tags[:, answers.STEP].tolist(), tags[:, answers.LINK].tolist()
        return [
            self._slots[steps[i] : steps[i + 1] + 1 if links[i] == NONE else 0] for i in range(len(steps) - 1)
        ]

    def __bool__(self) -> bool:
        return self.status == PathStatus.COMPLETE

    def __repr__(self) -> str:
        return f"<Path {self.status.name.lower()}, {len(self._corners)} corners, length {self.length:g}>"


class Paths(Pickled, Sequence[Path]):
    """The answers to a batch of queries. `paths[i]` is a `Path`.

    Attributes:
        status: A `PathStatus` value for each query.
        lengths: The length of each, in world units; inf where a path is invalid.
        costs: The cost of each, as `Path.cost`.
        expanded: How many nodes each search expanded.
    """

    status: Ints
    lengths: Floats
    costs: Floats
    expanded: Ints

    def __init__(self, snapshot: Snapshot, batches: list[PathBatch]) -> None:
        summary = np.concatenate([batch.summary for batch in batches])
        self.status = _STATUS_OF_OUTCOME[summary[:, answers.OUTCOME].astype(int) - min(_OUTCOMES)]
        self.lengths, self.costs = summary[:, answers.LENGTH].copy(), summary[:, answers.COST].copy()
        self.expanded = summary[:, answers.EXPANDED].astype(np.int64)
        self._snapshot, self._batches, self._up = snapshot, batches, snapshot.frame.up
        self._paths: list[Path] | None = None

    def __len__(self) -> int:
        return len(self.status)

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> list[Path]: ...
    def __getitem__(self, index: int | slice) -> Path | list[Path]:
        if self._paths is not None:
            return self._paths[index]
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        batch, row = divmod(range(len(self))[index], len(self._batches[0].ends))
        return Path(self._snapshot, self._batches[batch], row)

    def __iter__(self) -> Iterator[Path]:
        return (self[index] for index in range(len(self)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the paths to a .json, .csv or .geojson file."""
        _save(self, path, self._up)

    def __repr__(self) -> str:
        return (
            f"<Paths: {len(self)} queries, {np.count_nonzero(self.status == PathStatus.COMPLETE)} complete>"
        )


def path_record(path: Path) -> dict[str, Any]:
    """Returns a path as the plain data that files hold."""
    return {
        "status": path.status.name.lower(),
        "reason": path.reason,
        "length": path.length,
        "cost": path.cost,
        "corners": path.corners,
        "links": [segment for segment, _ in path.links],
    }


def _save(paths: Sequence[Path], file: str | os.PathLike[str], up: str | None) -> None:
    from navmesh.formats.routes import save_paths

    save_paths(
        [path_record(path) for path in paths], file, up, paths[0]._lonlat_origin if len(paths) else None
    )
