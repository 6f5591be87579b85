"""What both kinds of field take and give: points on the mesh, the goals and links that they follow, and readings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import Bundle, column, kernel, subkernel
from navmesh.mesh.mesh import CONNECTION, Mesh
from navmesh.paths.batch import PathBatch
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, snap
from navmesh.support.arrays import Float64Rows, Floats, Ints, Records


class Places(Bundle):
    """Points on the mesh. A point on a thin wall has a row for each side, and one that finds no ground has none."""

    owner: Ints = column(np.int32)  # the index of the point, in rising order
    triangle: Ints = column(np.int32)
    xy: Floats = column(np.complex128)

    def rows(self, chosen: Ints | slice) -> "Places":
        """Returns some of the rows."""
        return Places(owner=self.owner[chosen], triangle=self.triangle[chosen], xy=self.xy[chosen])


class Readings(Bundle):
    """What a field says at each of some points, from the point's best side."""

    costs: Floats = column(np.float64)
    headings: Floats = column(np.complex128)  # unit vectors, in the coordinates of the point's surface
    goals: Ints = column(np.int32)  # the one that the way leads to, or NONE

    @staticmethod
    def blank(count: int) -> "Readings":
        """Returns the readings of so many points that have no way."""
        return Readings(
            costs=np.full(count, np.inf),
            headings=np.zeros(count, complex),
            goals=np.full(count, NONE, np.int32),
        )


class Sources:
    """The goals or the connections that a field was last given, each with a number that the field keeps for it."""

    def __init__(self) -> None:
        self._rows, self.values = np.zeros(0, "V1"), np.zeros(0, np.int32)

    def change_to(self, columns: Sequence[Any]) -> Ints:
        """Replaces the rows, and returns the values of those that are gone. The others keep theirs, or start at 0."""
        packed = np.rec.fromarrays(columns)
        rows, old = np.asarray(packed).view(f"V{packed.itemsize}"), self.values
        if rows.tobytes() == self._rows.tobytes():
            return old[:0]
        self.values = np.zeros(len(rows), np.int32)
        if len(old):
            _, before, after = np.intersect1d(self._rows, rows, return_indices=True)
            self.values[after], old[before] = old[before], 0
        self._rows = rows
        return old[old != 0]

    def change_to_connections(self, connections: Records) -> Ints:
        """Does the same for a mesh's connections, whatever rows of its table they are in."""
        return self.change_to([connections[name] for name in CONNECTION.names or () if name != "next"])


def snap_all(mesh: Mesh, filter: Filter, scratch: Scratch, points: Floats, reach: float) -> Places:
    """Snaps (n, 3) points of the world to the mesh."""
    points, places, size = np.array(points, np.float64, order="C"), Places(), len(points) + 64
    while True:
        places.renew(size, "owner", "triangle", "xy")
        count = _snap_all(mesh, filter, scratch, points, float(reach), places)
        if count <= size:
            return places.rows(slice(count))
        size = count


@kernel
def _snap_all(
    mesh: Mesh, filter: Filter, scratch: Scratch, points: Float64Rows, reach: float, places: Places
) -> int:
    """Writes the places that fit, and returns how many there are."""
    count = 0
    for index in range(len(points)):
        point = complex(points[index, 0], points[index, 1])
        triangle, point, _ = snap(mesh, filter, scratch, point, points[index, 2], reach, ANYWHERE)
        if triangle == NONE:
            continue
        for side in range(list_sectors(mesh, filter, scratch, triangle, point, ANYWHERE, True)):
            if count < len(places.xy):
                places.owner[count], places.xy[count] = index, point
                places.triangle[count] = scratch.sectors.triangles[side]
            count += 1
    return count


@subkernel
def place_start(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> tuple[complex, int]:
    """Snaps the start of a batch's query at hand. Returns it, and the count of its sectors, which the scratch lists."""
    ends, query = batch.ends, batch.done
    start = complex(ends[query, 0], ends[query, 1])
    triangle = batch.start_triangles[query] if len(batch.start_triangles) else NONE
    is_free = triangle == NONE
    if is_free:
        triangle, start, _ = snap(mesh, filter, scratch, start, ends[query, 2], batch.snap_distance, ANYWHERE)
    if triangle < 0:
        return start, 0
    return start, list_sectors(mesh, filter, scratch, triangle, start, ANYWHERE, is_free)
