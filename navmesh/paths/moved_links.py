"""How much a link can undercut the landmarks' bounds, if they were measured with it where it used to be.

An obstacle moves the ends of the links that it covers a little way. The old link and a walk from each old end to the
new one still join the same places, so the new link saves no more than the difference.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, greater, lesser, nearest_on_segment, norm
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains
from navmesh.paths.landmarks import Landmarks, locate
from navmesh.support.arrays import Records

_LONGEST_WALK = 64  # triangles


@subkernel
def saving_by_move(mesh: Mesh, landmarks: Landmarks, connection: Records, toll: float) -> float:
    """The most that a connection saves on a way by one that the landmarks know. It is inf if they know none near it."""
    known, low, high = landmarks.links, 0, len(landmarks.links)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if known[middle].link < connection.link else (low, middle)
    least = math.inf
    while low < len(known) and known[low].link == connection.link and least > 0:
        old, low = known[low], low + 1
        first = nearest_on_segment(old.first, old.last, connection.first)
        last = nearest_on_segment(old.first, old.last, connection.last)
        is_same = (
            norm(first - connection.first)
            + norm(last - connection.last)
            + norm(old.offset - connection.offset)
            <= mesh.touch
            and old.triangle == mesh.source[mesh.parent[connection.triangle]]
            and old.landing == mesh.source[mesh.parent[connection.landing]]
        )
        if is_same:
            least = lesser(old.length - toll, least)
        elif connection.first == connection.last:
            landing = connection.first + connection.offset
            walks = _walk_cost(mesh, landmarks, connection.triangle, connection.first, old.triangle, first)
            walks += _walk_cost(mesh, landmarks, connection.landing, landing, old.landing, first + old.offset)
            least = lesser(old.length + walks - toll, least)
    return greater(least, 0.0)


@subkernel
def _walk_cost(
    mesh: Mesh, landmarks: Landmarks, triangle: int, start: complex, source: int, end: complex
) -> float:
    """At least the cost of a straight walk on the landmarks' ground, from a live triangle to a source. Or inf."""
    ground, here, rate = landmarks.ground, locate(mesh, landmarks, triangle, start), 0.0
    for _ in range(_LONGEST_WALK if here != NONE else 0):
        rate = greater(landmarks.rate[ground.area[here]], rate)
        owner = landmarks.sources[here] if len(landmarks.sources) else mesh.source[here]
        if owner == source and contains(ground, here, end):
            return rate * norm(end - start) if rate < math.inf else rate
        leaving = NONE
        for edge in range(3 * here, 3 * here + 3):
            a, b = ground.xy[edge], ground.xy[next_edge(edge)]
            if (
                cross(end - start, a - start) <= 0 < cross(end - start, b - start)
                and cross(b - a, end - a) < 0
            ):
                leaving = edge
        if leaving == NONE or ground.twin[leaving] == WALL:
            break
        here = triangle_of(ground.twin[leaving])
    return math.inf
