"""A short query on a large mesh that was just edited: only the ground round its ends is sized.

The excerpt reaches so far that a way which left it would cost more than one that is found inside. If none is,
the caller sizes the whole mesh.
"""

from functools import cached_property

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import norm
from navmesh.kernels import Bundle, column, kernel, part, scalar
from navmesh.mesh.layout import Layout
from navmesh.mesh.pool import CORNER_COLUMNS, SLOT_COLUMNS, SLOT_LINK_COLUMNS, Mesh
from navmesh.mesh.topology import is_base, label_fan
from navmesh.paths.batch import PathBatch
from navmesh.paths.clearance.cutting import Cuts, cut_all, piece_at
from navmesh.paths.clearance.free_point import FreePoint, find_free_point
from navmesh.paths.clearance.gaps import PLAIN, Gaps, survey_gaps
from navmesh.paths.clearance.nearby import Nearby, forget, include, spread
from navmesh.paths.clearance.sizing import Sized, octave_of, room_to_size, wall_up
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, snap
from navmesh.support.arrays import Ints

_MOST_SLOTS_KEPT = 4096  # a larger excerpt takes much longer to size than to allocate
_LARGEST_SHARE = 8  # an excerpt holds at most one in so many triangles
_MARGIN = 3  # radii within which its own border may bend a path


class _Room(Bundle):
    """Room for an excerpt and its cuts. The slots that it does not need are dead."""

    cut: Mesh = part(Mesh)
    sized: Mesh = part(Mesh)
    cuts: Cuts = part(Cuts)
    gaps: Gaps = part(Gaps)
    nearby: Nearby = part(Nearby)
    stack: Ints = column(np.int32)
    degree: Ints = column(np.int32)

    @staticmethod
    def of(count: int) -> "_Room":
        room = _Room(cut=Mesh(is_flat=True, layout=Layout(is_plain=True)))  # it lies on one surface
        room.cut.renew(3 * count, *CORNER_COLUMNS)
        room.cut.renew(count, *SLOT_COLUMNS, *SLOT_LINK_COLUMNS, "polygon")
        room.sized = room_to_size(room.cut)
        room.cuts.make_room(count)
        room.gaps.renew(3 * count, "found", "kind")
        room.nearby.fit(room.cut)
        room.renew(count, "stack", "degree")
        return room


class Excerpt(Bundle):
    free: FreePoint = part(FreePoint)
    no_cuts: Cuts = part(Cuts)
    number: Ints = column(np.int32)  # by triangle of the real mesh: which it is in the excerpt
    first: int = scalar(int)  # the triangles of the ends
    last: int = scalar(int)
    longest: float = scalar(float)  # a path up to this long is as good as any

    @cached_property
    def kept(self) -> dict[int, _Room]:
        """By their count of slots, which is a power of two."""
        return {}


def size_excerpt(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    excerpt: Excerpt,
    thin: PathBatch,
    batch: PathBatch,
    stretch: float,
) -> Sized | None:
    """Put the query for a point in `thin`. Paths up to about `stretch` times the straight distance are provided for."""
    excerpt.at_least(len(mesh.alive), "number")
    if not _gather(mesh, filter, scratch, nearby, excerpt, thin, batch, stretch):
        return None
    count = 1 << (2 * nearby.count).bit_length()
    while True:
        room = excerpt.kept.get(count) or _Room.of(count)
        if count <= _MOST_SLOTS_KEPT:
            excerpt.kept[count] = room
        if _cut(mesh, filter, nearby, excerpt, room):
            break
        count *= 4
    wall_up(room.cut, room.cuts, filter, room.sized, room.stack, room.degree)
    return Sized(room.sized, room.cut, room.cuts) if _place_ends(nearby, excerpt, room, thin) else None


def _cut(mesh: Mesh, filter: Filter, nearby: Nearby, excerpt: Excerpt, room: _Room) -> bool:
    """Copy the excerpt's triangles and cut their gaps. False if there are too few slots."""
    cut, gaps = room.cut, room.gaps
    _copy(mesh, nearby, excerpt, room)
    gaps.largest = octave_of(filter.clearance)
    survey_gaps(cut, filter, room.nearby, gaps)
    return gaps.count <= len(gaps.found) and cut_all(cut, room.cuts, filter, gaps)


@kernel
def _gather(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    excerpt: Excerpt,
    thin: PathBatch,
    batch: PathBatch,
    stretch: float,
) -> bool:
    """List the excerpt's triangles. False if an end is not plainly placed, or they are too many or have a link."""
    free, reach = excerpt.free, batch.snap_distance
    for end in range(2):
        point, height = (
            complex(batch.ends[0, 3 * end], batch.ends[0, 3 * end + 1]),
            batch.ends[0, 3 * end + 2],
        )
        triangle, point, _ = snap(mesh, filter, scratch, point, height, reach, ANYWHERE)
        if triangle == NONE or list_sectors(mesh, filter, scratch, triangle, point, ANYWHERE, True) > 1:
            return False
        if not find_free_point(
            mesh, excerpt.no_cuts, filter, scratch, nearby, free, triangle, point, reach + filter.clearance
        ):
            return False
        thin.ends[0, 3 * end], thin.ends[0, 3 * end + 1] = free.point.real, free.point.imag
        excerpt.first, excerpt.last = excerpt.last, free.triangle
    start, goal = complex(thin.ends[0, 0], thin.ends[0, 1]), complex(thin.ends[0, 3], thin.ends[0, 4])
    excerpt.longest = stretch * (norm(goal - start) + 4 * filter.clearance)
    # A link beyond the excerpt may be free, but the walks to it and from it are not.
    span = (excerpt.longest + (norm(goal - start) if len(mesh.connections) else 0.0)) / 2
    forget(nearby)
    include(nearby, excerpt.first)
    spread(mesh, nearby, (start + goal) / 2, (start + goal) / 2, span + _MARGIN * filter.clearance, False)
    for index in range(nearby.count):
        excerpt.number[nearby.triangles[index]] = index
        if mesh.first_connection[nearby.triangles[index]] != NONE:
            return False
    return nearby.seen[excerpt.last] == nearby.stamp and nearby.count * _LARGEST_SHARE <= len(mesh.alive)


@kernel
def _copy(mesh: Mesh, nearby: Nearby, excerpt: Excerpt, room: _Room) -> None:
    ground = room.cut
    ground.base_count = room.sized.base_count = room.cuts.slot_count = nearby.count
    ground.touch = room.sized.touch = mesh.touch
    for slot in range(nearby.count, len(ground.alive)):
        ground.alive[slot] = False
    for corner in range(len(ground.twin)):
        ground.twin[corner], ground.vertex[corner], room.gaps.kind[corner] = WALL, NONE, PLAIN
    for index in range(nearby.count):
        triangle = nearby.triangles[index]
        ground.alive[index], ground.area[index] = True, mesh.area[triangle]
        ground.polygon[index] = mesh.polygon[triangle] if is_base(mesh, triangle) else NONE - index
        ground.parent[index] = ground.first_piece[index] = index
        ground.next_piece[index] = ground.first_connection[index] = ground.outlet[index] = NONE
        for side in range(3):
            old, new = 3 * triangle + side, 3 * index + side
            twin, ground.xy[new] = mesh.twin[old], mesh.xy[old]
            if twin != WALL and nearby.seen[triangle_of(twin)] == nearby.stamp:
                ground.twin[new] = 3 * excerpt.number[triangle_of(twin)] + twin % 3
    for corner in range(3 * nearby.count):
        if ground.vertex[corner] == NONE:
            label_fan(ground, corner)


@kernel
def _place_ends(nearby: Nearby, excerpt: Excerpt, room: _Room, thin: PathBatch) -> bool:
    """False if no way joins them. From here on, the cuts' origins are triangles of the real mesh."""
    cut, cuts = room.cut, room.cuts
    start, goal = complex(thin.ends[0, 0], thin.ends[0, 1]), complex(thin.ends[0, 3], thin.ends[0, 4])
    first = thin.start_triangles[0] = piece_at(cut, cut, cuts, excerpt.number[excerpt.first], start)
    last = thin.goal_triangles[0] = piece_at(cut, cut, cuts, excerpt.number[excerpt.last], goal)
    for slot in range(cuts.slot_count):
        cuts.origin[slot] = nearby.triangles[cuts.origin[slot]]
    return room.sized.island[first] == room.sized.island[last]
