"""The ground as flat faces, and the portals between them.

A face is the part of a live triangle that lies over one detail triangle. Faces need not join corner to corner: a
portal is any stretch of border that two of them share. They are made as a search comes to them. A portal has two
sides, `2 * portal` and `2 * portal + 1`, and each is listed by the face that it looks into.

On *coarse* ground each live triangle is one face, and only its edges follow the true heights. A straight line in
space across it is never longer than the ground, so a search there gives a lower bound, for a small part of the work.
"""

from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, dot, greater, lerp, lesser, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.heights import detail_at, height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.profile import (
    LEFT,
    RIGHT,
    Profile,
    height_along,
    read_profile,
    set_piece,
    simplify,
    weld_of,
)
from navmesh.support.arrays import Ints, Records

FACE = np.dtype(
    [
        ("width", np.float64),  # across its detail triangle, or the live one if that is narrower
        ("triangle", np.int32),
        ("first_side", np.int32),
    ]
)

PORTAL = np.dtype(
    [
        ("origin", np.complex128),
        ("direction", np.complex128),
        ("length", np.float64),
        ("height", np.float64),  # at the origin. At a step, a portal lies half way up
        ("slope", np.float64),
        ("first_step", np.float32),  # from the portal up to its second side, at each end
        ("last_step", np.float32),
        ("connection", np.int32),  # it leads from the first side to the second. NONE for a border, or GOAL
    ],
    align=True,
)
GOAL = -2  # a portal of no length, with a first side only
ONLY_GOAL = 0  # the portal that is kept for the goal of a path

_COARSE_ERROR = 0.05  # in heights, as a share of the faces' width. It lengthens a level walk by at most 0.5%
_ANY_DIRECTION = complex(0.5403023058681398, 0.8414709848078965)  # no level's edges are square to it


class FaceGraph(Bundle):
    """The faces and portals that searches have come to so far."""

    is_coarse: bool = scalar(bool)
    faces: Records = column(FACE)
    face_count: int = scalar(int)
    portals: Records = column(PORTAL)
    portal_count: int = scalar(int)
    face_of: Ints = column(np.int32)  # by side
    next_side: Ints = column(np.int32)
    is_full: bool = scalar(bool)

    # By triangle: `stamp` once it has faces, and one more once they have all their portals.
    stage: Ints = column(np.int64)
    stamp: int = scalar(int)
    first_face: Ints = column(np.int32)
    has_links: bool = scalar(bool)
    backward: Ints = column(np.int32)  # a hash table of one polygon's detail edges
    left: Profile = part(Profile)
    right: Profile = part(Profile)

    def forget(self, mesh: Mesh) -> None:
        """Starts afresh for this mesh."""
        self.stamp += 2
        self.face_count, self.portal_count, self.has_links = 0, ONLY_GOAL + 1, False
        self.fit(mesh)
        if len(self.faces) == 0:
            self.grow()
        self.face_of[2 * ONLY_GOAL] = NONE

    def fit(self, mesh: Mesh) -> None:
        """Make room for a mesh that may have grown, and keep the faces."""
        if len(self.stage) < len(mesh.alive):
            self.resize(len(mesh.alive), "first_face", "stage")
        self.at_least(6 * len(mesh.detail_xy), "backward")
        self.left.fit(mesh)
        self.right.fit(mesh)

    def grow(self) -> None:
        size = max(2 * len(self.faces), 1 << 12)
        self.resize(4 * size, "face_of", "next_side")
        self.resize(2 * size, "portals")
        self.resize(size, "faces")
        self.is_full = False


@subkernel
def face_at(mesh: Mesh, graph: FaceGraph, triangle: int, point: complex) -> int:
    """Returns the face that holds a point of a triangle, or NONE if the triangle has none yet."""
    if graph.stage[triangle] < graph.stamp:
        return NONE
    return _face(
        mesh, graph, triangle, NONE if graph.is_coarse else detail_at(mesh, mesh.parent[triangle], point)
    )


@hot_subkernel
def origin_of(mesh: Mesh, graph: FaceGraph, side: int) -> complex:
    """Returns where a portal begins, in the coordinates of one side's face."""
    portal = graph.portals[side >> 1]
    return (
        portal.origin + mesh.connections[portal.connection].offset
        if side & 1 and portal.connection >= 0
        else portal.origin
    )


@hot_subkernel
def heights_of(graph: FaceGraph, side: int) -> tuple[float, float]:
    """Returns the height of one side's face at the origin of a portal, and its slope along the portal."""
    portal = graph.portals[side >> 1]
    if portal.first_step == 0 and portal.last_step == 0:
        return portal.height, portal.slope
    up, change = 1.0 if side & 1 else -1.0, portal.last_step - portal.first_step
    return portal.height + up * portal.first_step, portal.slope + (
        up * change / portal.length if change else 0.0
    )


@subkernel
def place_goal(mesh: Mesh, graph: FaceGraph, portal: int, triangle: int, point: complex) -> None:
    """Makes a point of a triangle that has faces into the portal with this number."""
    height = height_at(mesh, triangle, point)
    _list(graph, portal, face_at(mesh, graph, triangle, point), NONE, GOAL)
    _lay(graph.portals[portal], point, point, (height, height), (height, height))


@subkernel
def unlist(graph: FaceGraph, portal: int) -> None:
    """Takes a portal out of its faces' lists."""
    for own in range(2 * portal, 2 * portal + 2):
        if graph.face_of[own] == NONE:
            return
        face = graph.faces[graph.face_of[own]]
        side, graph.face_of[own] = face.first_side, NONE
        if side == own:
            face.first_side = graph.next_side[own]
        while side != NONE:
            if graph.next_side[side] == own:
                graph.next_side[side] = graph.next_side[own]
            side = graph.next_side[side]


@subkernel
def add_links(mesh: Mesh, graph: FaceGraph) -> None:
    """Gives every connection its portals, since a search from the goal must know what leads into a face."""
    count = graph.portal_count
    for index in range(0 if graph.has_links else len(mesh.connections)):
        add_link_portals(mesh, graph, index)
    graph.has_links = is_kept(graph, count) or graph.has_links


@subkernel
def add_link_portals(mesh: Mesh, graph: FaceGraph, connection: int) -> None:
    """Make the portals of one connection."""
    link = mesh.connections[connection]
    _join(mesh, graph, link.triangle, link.landing, link.first, link.last, connection)


@subkernel
def is_kept(graph: FaceGraph, count: int) -> bool:
    """Returns whether the portals from `count` on are kept.

    If the room has run out they are undone, to be made again.
    """
    while graph.is_full and graph.portal_count > count:
        graph.portal_count -= 1
        unlist(graph, graph.portal_count)
    return not graph.is_full


@subkernel
def add_portals(mesh: Mesh, graph: FaceGraph, _: Any, triangle: int) -> None:
    """Makes those portals of a triangle's faces that its neighbours have not made."""
    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = mesh.twin[edge]
        if twin != WALL and graph.stage[triangle_of(twin)] <= graph.stamp:
            # The portals must be the same whichever triangle comes first.
            left, right = (
                (edge + 0, twin + 0) if _is_forward(mesh.xy[edge], mesh.xy[twin]) else (twin + 0, edge + 0)
            )
            _join(mesh, graph, triangle_of(left), triangle_of(right), mesh.xy[left], mesh.xy[right], NONE)
    polygon = mesh.polygon[mesh.parent[triangle]]
    first, stop = 3 * mesh.detail_start[polygon], 0 if graph.is_coarse else 3 * mesh.detail_stop[polygon]
    size = 2 * (stop - first)
    for place in range(size):
        graph.backward[place] = NONE
    for edge in range(first, stop):
        if not _is_forward(_corner(mesh, edge), _corner(mesh, next_edge(edge))):
            graph.backward[
                _place_of(mesh, graph, size, _corner(mesh, edge), _corner(mesh, next_edge(edge)))
            ] = edge
    for edge in range(first, stop):
        a, b = _corner(mesh, edge), _corner(mesh, next_edge(edge))
        if _is_forward(a, b):
            _join_detail(mesh, graph, triangle, edge, graph.backward[_place_of(mesh, graph, size, b, a)])


@hot_subkernel
def _place_of(mesh: Mesh, graph: FaceGraph, size: int, a: complex, b: complex) -> int:
    """Returns where the detail's edge from `a` to `b` is in the hash table, or would go."""
    place = int(abs(dot(a + b, _ANY_DIRECTION)) / mesh.touch) % size
    while graph.backward[place] != NONE:
        edge = graph.backward[place] + 0
        if _corner(mesh, edge) == a and _corner(mesh, next_edge(edge)) == b:
            break
        place = place + 1 if place + 1 < size else 0
    return place


@subkernel
def add_faces(mesh: Mesh, graph: FaceGraph, triangle: int) -> bool:
    """Gives a triangle its faces, unless it has them. Returns False if there is no room."""
    if graph.stage[triangle] >= graph.stamp:
        return True
    base, xy, fine = mesh.parent[triangle], mesh.xy, mesh.detail_xy
    first, stop = mesh.detail_start[mesh.polygon[base]], mesh.detail_stop[mesh.polygon[base]]
    stop = first if graph.is_coarse else stop
    graph.is_full |= graph.face_count + stop - first >= len(graph.faces)
    if graph.is_full:
        return False
    graph.stage[triangle], graph.first_face[triangle] = graph.stamp, graph.face_count
    width = _width(xy[3 * triangle], xy[3 * triangle + 1], xy[3 * triangle + 2])
    for detail in range(first, stop + (first == stop)):
        face = graph.faces[graph.face_count]
        face.triangle, face.first_side, face.width = triangle, NONE, width
        if first < stop:
            face.width = lesser(_width(fine[detail, 0], fine[detail, 1], fine[detail, 2]), width)
        graph.face_count += 1
    return True


@subkernel
def _join(
    mesh: Mesh, graph: FaceGraph, left: int, right: int, first: complex, last: complex, connection: int
) -> None:
    """Makes portals between two triangles along a segment, wherever the face on either side changes."""
    if not (add_faces(mesh, graph, left) and add_faces(mesh, graph, right)):
        return
    offset = 0j if connection == NONE else mesh.connections[connection].offset
    read_profile(mesh, graph.left, left, first, last, LEFT)
    if connection != NONE or not graph.is_coarse:
        read_profile(mesh, graph.right, right, first + offset, last + offset, RIGHT)
    if graph.is_coarse:
        width = lesser(graph.faces[graph.first_face[left]].width, graph.faces[graph.first_face[right]].width)
        simplify(graph.left, _COARSE_ERROR * width)
        if connection == NONE:
            graph.right.count = graph.left.count
            for place in range(graph.left.count):
                graph.right.pieces[place] = graph.left.pieces[place]
        else:
            simplify(graph.right, _COARSE_ERROR * width)
    length, weld, own, other, low = (
        norm(last - first),
        lesser(weld_of(mesh, left), weld_of(mesh, right)),
        0,
        0,
        0.0,
    )
    while own < graph.left.count and other < graph.right.count:
        near, far = graph.left.pieces[own], graph.right.pieces[other]
        high = lesser(near.high, far.high)
        own, other = own + (near.high <= high + weld), other + (far.high <= high + weld)
        is_last = own == graph.left.count or other == graph.right.count
        faces = _face(mesh, graph, left, near.detail), _face(mesh, graph, right, far.detail)
        index = add_portal(graph, faces[0], faces[1], connection)
        if index != NONE:
            heights = height_along(near, low), height_along(near, high)
            others = height_along(far, low), height_along(far, high)
            start, end = (
                lerp(first, last, low / length if low else 0.0),
                last if is_last else lerp(first, last, high / length),
            )
            _lay(graph.portals[index], start, end, heights, others)
        low = high


@subkernel
def _join_detail(mesh: Mesh, graph: FaceGraph, triangle: int, own: int, twin: int) -> None:
    """Makes the portals along the part of a detail triangle's edge that lies within a live triangle.

    `twin` is the edge that has the same two ends, or NONE if whatever lies beside it must be looked for.
    """
    a, b, detail = _corner(mesh, own), _corner(mesh, next_edge(own)), triangle_of(own)
    low, high, weld = 0.0, 1.0, weld_of(mesh, triangle)
    for edge in range(3 * triangle, 3 * triangle + 3):
        border = mesh.xy[next_edge(edge)] - mesh.xy[edge]
        a_depth, b_depth = cross(border, a - mesh.xy[edge]), cross(border, b - mesh.xy[edge])
        if greater(a_depth, b_depth) <= weld * norm(border):
            return
        if a_depth < 0:
            low = greater(a_depth / (a_depth - b_depth), low)
        elif b_depth < 0:
            high = lesser(a_depth / (a_depth - b_depth), high)
    length = (high - low) * norm(b - a)
    if length <= weld:
        return
    start, end, rise = lerp(a, b, low), lerp(a, b, high), _height(mesh, next_edge(own)) - _height(mesh, own)
    height, slope = _height(mesh, own) + low * rise, rise * (high - low) / length
    if twin == NONE:
        read_profile(mesh, graph.right, triangle, start, end, RIGHT)
    else:
        near, rise = _height(mesh, next_edge(twin)), _height(mesh, twin) - _height(mesh, next_edge(twin))
        set_piece(
            graph.right.pieces[0], 0.0, length, near + low * rise, near + high * rise, triangle_of(twin)
        )
        graph.right.count = 1
    for place in range(graph.right.count):
        piece = graph.right.pieces[place]
        faces = _face(mesh, graph, triangle, detail), _face(mesh, graph, triangle, piece.detail)
        index = NONE if piece.detail == detail else add_portal(graph, faces[0], faces[1], NONE)
        if index != NONE:
            first = lerp(start, end, piece.low / length)
            last = end if place + 1 == graph.right.count else lerp(start, end, piece.high / length)
            heights = height + slope * piece.low, height + slope * piece.high
            _lay(graph.portals[index], first, last, heights, (piece.low_height, piece.high_height))


@subkernel
def add_portal(graph: FaceGraph, first: int, second: int, connection: int) -> int:
    """Adds a portal between two faces, which has no place yet, and returns it. Returns NONE if there is no room."""
    graph.is_full |= graph.portal_count == len(graph.portals)
    if graph.is_full:
        return NONE
    _list(graph, graph.portal_count, first, second, connection)
    graph.portal_count += 1
    return graph.portal_count - 1


@subkernel
def add_part(graph: FaceGraph, whole: int, low: float, high: float) -> None:
    """Makes a portal of the part of another from `low` to `high`."""
    index = add_portal(graph, graph.face_of[2 * whole] + 0, graph.face_of[2 * whole + 1] + 0, NONE)
    if index != NONE:
        portal, (left, left_slope), (right, right_slope) = (
            graph.portals[whole],
            heights_of(graph, 2 * whole),
            heights_of(graph, 2 * whole + 1),
        )
        first, last = (
            portal.origin + scaled(portal.direction, low),
            portal.origin + scaled(portal.direction, high),
        )
        heights = left + left_slope * low, left + left_slope * high
        _lay(
            graph.portals[index],
            first,
            last,
            heights,
            (right + right_slope * low, right + right_slope * high),
        )


@hot_subkernel
def _list(graph: FaceGraph, index: int, first: int, second: int, connection: int) -> None:
    """Adds a portal's two sides to the lists of their faces."""
    graph.portals[index].connection = connection
    for side in range(2 * index, 2 * index + 2):
        face = graph.face_of[side] = second if side & 1 else first
        if face != NONE:
            graph.next_side[side], graph.faces[face].first_side = graph.faces[face].first_side, side


@subkernel
def _lay(
    portal: Records, first: complex, last: complex, heights: tuple[float, float], others: tuple[float, float]
) -> None:
    """Gives a portal its place, from the heights of each side at its ends."""
    portal.origin, portal.length = first, norm(last - first)
    portal.direction = scaled(last - first, 1 / portal.length) if portal.length else 1 + 0j
    portal.height = (heights[0] + others[0]) / 2
    portal.slope = ((heights[1] + others[1]) / 2 - portal.height) / portal.length if portal.length else 0.0
    portal.first_step, portal.last_step = (others[0] - heights[0]) / 2, (others[1] - heights[1]) / 2
    if abs(portal.first_step) + abs(portal.last_step) < 1e-5 * portal.length:
        portal.first_step = portal.last_step = 0.0


@hot_subkernel
def _face(mesh: Mesh, graph: FaceGraph, triangle: int, detail: int) -> int:
    """Returns the face of a triangle that lies over one detail triangle."""
    first = mesh.detail_start[mesh.polygon[mesh.parent[triangle]]]
    return graph.first_face[triangle] + (0 if detail == NONE else detail - first)


@hot_subkernel
def _corner(mesh: Mesh, edge: int) -> complex:
    """Returns the start of a detail triangle's edge. They are numbered as half-edges are."""
    return mesh.detail_xy[triangle_of(edge), edge % 3]


@hot_subkernel
def _height(mesh: Mesh, edge: int) -> float:
    return mesh.detail_height[triangle_of(edge), edge % 3]


@hot_subkernel
def _is_forward(a: complex, b: complex) -> bool:
    """Returns True for just one of an edge's two directions."""
    return dot(b - a, _ANY_DIRECTION) > 0


@hot_subkernel
def _width(a: complex, b: complex, c: complex) -> float:
    """Returns a triangle's least width."""
    return cross(b - a, c - a) / greater(norm(b - a), greater(norm(c - b), norm(a - c)))
