"""Reads the .mesh files of the Polyanya benchmarks, versions 2 and 3: convex faces that name their neighbours."""

import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import EmptyMeshError
from navmesh.formats.reading import Limit, as_path, fault, line_of_word, read_text, to_floats
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.faces import (
    Faces,
    cross,
    first_corners,
    next_corners,
    places_in_runs,
    tile_from_faces,
    twins_from_neighbours,
)
from navmesh.mesh.stitching import SeamTolerance, stitch
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Bools, Floats, Ints

_ROUNDED_TURN = 0.05  # the sine of a wrong turn that rounded coordinates can explain


class _Table(NamedTuple):
    """The file's faces, with ids from 0."""

    vertex_ids: Ints
    neighbours: Ints  # across the edge that leaves each corner; negative for a wall
    sizes: Ints
    traversable: Bools
    places: Ints  # where each face starts among the file's numbers


class _Numbers:
    """The numbers after the word "mesh", read in order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = re.sub(r"#.*", "", read_text(path))
        words = text.split()
        if not words or words[0].lower() != "mesh":
            raise fault(path, "not a polygon mesh: the first word must be 'mesh'", line_of_word(text, 0))
        self._line_of = partial(line_of_word, text)
        self.values = to_floats(words[1:], path, lambda place: self._line_of(place + 1))
        self.place = 0

    def fault(self, cause: str, place: int) -> Exception:
        """Returns an error that names the line of the number at `place`."""
        return fault(self.path, cause, self._line_of(place + 1))

    def skip(self, count: int) -> int:
        """Passes over `count` numbers, and returns the index of the first."""
        self.place += count
        if self.place > len(self.values):
            raise self.fault("the file ends early: it is cut short, or a count is wrong", len(self.values))
        return self.place - count

    def integer(self, what: str, minimum: int, maximum: int) -> int:
        """Reads the next number, which must be a whole one in a range."""
        value = float(self.values[self.skip(1)])
        if not (value.is_integer() and minimum <= value <= maximum):
            raise self.fault(f"{what} must be from {minimum} to {maximum:,}, not {value:g}", self.place - 1)
        return int(value)

    def ids(self, places: Ints, what: str, minimum: int, maximum: int) -> Ints:
        """Returns the numbers at `places`, which must be whole ones in a range."""
        values = self.values[places]
        for place in places[(values != np.floor(values)) | (values < minimum) | (values > maximum)][:1]:
            raise self.fault(f"there is no {what} {self.values[place]:g}", place)
        return values.astype(np.int64)


def read_mesh(path: Any) -> TileData:
    """Returns the traversable faces as a tile. The file's neighbours say what is joined, so thin walls stay."""
    numbers = _Numbers(as_path(path))
    version = numbers.integer("the version", 2, 3)
    vertex_count = numbers.integer("the number of vertices", 0, 3 * Limit.TRIANGLES.maximum)
    face_count = numbers.integer("the number of faces", 0, Limit.TRIANGLES.maximum)
    vertices = _read_vertices(numbers, version, vertex_count)
    table = _read_faces(numbers, version, vertex_count, face_count)
    if numbers.place < len(numbers.values):
        raise numbers.fault(
            f"there is more after the {face_count} faces that the header counts", numbers.place
        )
    if not table.traversable.any():
        raise EmptyMeshError(f"{numbers.path}: no face is traversable")

    twins = twins_from_neighbours(table.vertex_ids, table.sizes, table.neighbours)
    faces = Faces(vertices[table.vertex_ids], table.sizes, twins, np.zeros(face_count, np.int32))
    has_no_area = _check_faces(numbers, table, faces)
    # Faces with no area cannot be kept, so the faces on their two sides are joined directly.
    kept = table.traversable & ~has_no_area
    owners = faces.owners()
    bridged = (twins != WALL) & (table.traversable & has_no_area)[owners[twins]]
    tolerance = SeamTolerance(Tolerances.of(vertices[:, :2]).merge, 0)
    faces, _ = stitch(faces.only(kept), tolerance, bridged[kept[owners]])
    tile = tile_from_faces(faces)
    if len(tile.corners) == 0:
        raise EmptyMeshError(f"{numbers.path}: no traversable face has any area")
    return tile


def _read_vertices(numbers: _Numbers, version: int, count: int) -> Floats:
    """Returns (count, 3) vertices at height 0. Version 2 lists each one's faces too, which are skipped."""
    if version == 3:
        places = numbers.skip(2 * count) + 2 * np.arange(count)
    else:
        starts = []
        for _ in range(count):
            starts.append(numbers.skip(2))
            numbers.skip(numbers.integer("a vertex's number of faces", 0, Limit.TRIANGLES.maximum))
        places = np.array(starts, np.int64)
    return np.column_stack([numbers.values[places], numbers.values[places + 1], np.zeros(count)])


def _read_faces(numbers: _Numbers, version: int, vertex_count: int, count: int) -> _Table:
    rows = []
    for _ in range(count):
        traversable = version == 2 or numbers.integer("a face's traversable flag", 0, 1)
        size = numbers.integer("a face's number of corners", 3, Limit.FACE_CORNERS.maximum)
        rows.append((traversable, size, numbers.skip(2 * size)))
    flags, sizes, starts = np.array(rows, np.int64).reshape(-1, 3).T
    places = np.repeat(starts, sizes) + places_in_runs(sizes)
    base = version - 2  # version 3 counts from 1
    vertex_ids = numbers.ids(places, "vertex", base, vertex_count - 1 + base) - base
    neighbours = numbers.ids(places + np.repeat(sizes, sizes), "face", -count, count - 1 + base) - base
    # The file lists the neighbour across the edge that arrives at each corner.
    return _Table(vertex_ids, neighbours[next_corners(sizes)], sizes, flags == 1, starts)


def _check_faces(numbers: _Numbers, table: _Table, faces: Faces) -> Bools:
    """Refuses traversable faces that break the format's rules, and returns which faces have no area."""
    owners, following, starts = faces.owners(), next_corners(faces.sizes), first_corners(faces.sizes)
    sides = faces.points[following] - faces.points
    lengths = np.hypot(sides[:, 0], sides[:, 1])
    areas = np.add.reduceat(cross(faces.points - faces.points[starts][owners], sides), starts)
    flat = np.abs(areas) <= np.add.reduceat(lengths, starts) * Tolerances.of(faces.points[:, :2]).touch
    concave = cross(sides, sides[following]) < -_ROUNDED_TURN * lengths * lengths[following]
    unmatched = (
        (table.neighbours >= 0) & (faces.twins == WALL) & table.traversable[np.maximum(table.neighbours, 0)]
    )
    for wrong, cause in (
        ((concave | (areas < 0)[owners]) & ~flat[owners], "the face is not convex and counter-clockwise"),
        (unmatched, "the face names a neighbour that does not name it back across the same edge"),
    ):
        for face in owners[wrong & table.traversable[owners]][:1]:
            raise numbers.fault(cause, table.places[face])
    return flat
