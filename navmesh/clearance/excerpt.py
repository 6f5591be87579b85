"""A short query on a large mesh that was just edited: only the ground round its ends is sized.

The excerpt reaches so far that a way which left it would cost more than one that is found inside. If none is,
the caller sizes the whole mesh.
"""

import numpy as np

from navmesh.clearance.cutting import Cuts, cut_gaps, piece_at
from navmesh.clearance.free_point import FreePoint, find_free_point
from navmesh.clearance.nearby import Nearby, forget, include, spread
from navmesh.clearance.sizing import Sized, close_gaps, octave_of
from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import norm
from navmesh.kernels import Bundle, column, kernel, part, scalar
from navmesh.mesh.pool import CORNER_COLUMNS, SLOT_COLUMNS, SLOT_LINK_COLUMNS, Mesh
from navmesh.mesh.topology import label_fan
from navmesh.query.filter import Filter
from navmesh.query.path_batch import PathBatch
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, snap
from navmesh.support.arrays import Ints

_LARGEST_SHARE = 8  # an excerpt holds at most one in so many triangles
_MARGIN = 3  # radii within which its own border may bend a path


class Excerpt(Bundle):
    free: FreePoint = part(FreePoint)
    no_cuts: Cuts = part(Cuts)
    number: Ints = column(np.int32)  # by triangle of the real mesh: which it is in the excerpt
    first: int = scalar(int)  # the triangles of the ends
    last: int = scalar(int)
    longest: float = scalar(float)  # a path up to this long is as good as any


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
    slots, ground = (
        nearby.triangles[: nearby.count].copy(),
        Mesh(layout=mesh.layout, touch=mesh.touch, is_flat=True),
    )
    ground.renew(3 * len(slots), *CORNER_COLUMNS)
    ground.renew(len(slots), *SLOT_COLUMNS, *SLOT_LINK_COLUMNS, "base_island")
    _copy(mesh, nearby, excerpt, ground)
    sized = close_gaps(ground, ground, filter, *cut_gaps(ground, filter, octave_of(filter.radius)))
    if not _place_ends(ground, sized.cut, sized.mesh, sized.cuts, excerpt, thin):
        return None
    sized.cuts.origin = slots[sized.cuts.origin[: len(sized.cut.alive)]]
    return sized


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
            mesh, excerpt.no_cuts, filter, scratch, nearby, free, triangle, point, reach + filter.radius
        ):
            return False
        thin.ends[0, 3 * end], thin.ends[0, 3 * end + 1] = free.point.real, free.point.imag
        excerpt.first, excerpt.last = excerpt.last, free.triangle
    start, goal = complex(thin.ends[0, 0], thin.ends[0, 1]), complex(thin.ends[0, 3], thin.ends[0, 4])
    excerpt.longest = stretch * (norm(goal - start) + 4 * filter.radius)
    # A link beyond the excerpt may be free, but the walks to it and from it are not.
    span = (excerpt.longest + (norm(goal - start) if len(mesh.connections) else 0.0)) / 2
    forget(nearby)
    include(nearby, excerpt.first)
    spread(mesh, nearby, (start + goal) / 2, (start + goal) / 2, span + _MARGIN * filter.radius, False)
    for index in range(nearby.count):
        excerpt.number[nearby.triangles[index]] = index
        if mesh.first_connection[nearby.triangles[index]] != NONE:
            return False
    return nearby.seen[excerpt.last] == nearby.stamp and nearby.count * _LARGEST_SHARE <= len(mesh.alive)


@kernel
def _copy(mesh: Mesh, nearby: Nearby, excerpt: Excerpt, ground: Mesh) -> None:
    ground.base_count = nearby.count
    for index in range(nearby.count):
        triangle = nearby.triangles[index]
        ground.alive[index], ground.area[index] = True, mesh.area[triangle]
        ground.parent[index] = ground.first_piece[index] = index
        ground.next_piece[index] = ground.first_connection[index] = ground.outlet[index] = NONE
        for side in range(3):
            old, new = 3 * triangle + side, 3 * index + side
            twin, ground.xy[new], ground.twin[new], ground.vertex[new] = (
                mesh.twin[old],
                mesh.xy[old],
                WALL,
                NONE,
            )
            if twin != WALL and nearby.seen[triangle_of(twin)] == nearby.stamp:
                ground.twin[new] = 3 * excerpt.number[triangle_of(twin)] + twin % 3
    for corner in range(3 * nearby.count):
        if ground.vertex[corner] == NONE:
            label_fan(ground, corner)


@kernel
def _place_ends(ground: Mesh, cut: Mesh, sized: Mesh, cuts: Cuts, excerpt: Excerpt, thin: PathBatch) -> bool:
    """False if no way joins them."""
    start, goal = complex(thin.ends[0, 0], thin.ends[0, 1]), complex(thin.ends[0, 3], thin.ends[0, 4])
    first = thin.start_triangles[0] = piece_at(ground, cut, cuts, excerpt.number[excerpt.first], start)
    last = thin.goal_triangles[0] = piece_at(ground, cut, cuts, excerpt.number[excerpt.last], goal)
    return sized.island[first] == sized.island[last]
