"""Attaching links to the triangles at their ends."""

import math
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.clipping import clip_segment
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.pool import Mesh
from navmesh.mesh.tile_data import LinkSpec
from navmesh.query.probes import Place, heights_at, sample
from navmesh.query.scratch import Scratch
from navmesh.search.draping import EVERYWHERE
from navmesh.support.arrays import Int32s, Ints

_NO_SCRATCH = Scratch()  # snapping needs none, unless it is limited to an island


class Anchors(NamedTuple):
    """Where a link's ends lie on the mesh without its edits."""

    start: Place
    end: Place
    near: frozenset[int]  # the base triangles whose edits can affect it


def snap_end(ground: Mesh, point: tuple[float, float, float], reach: float) -> Place:
    return sample(ground, EVERYWHERE, _NO_SCRATCH, complex(point[0], point[1]), point[2], reach, NONE)


def anchor(ground: Mesh, link: LinkSpec, reach: float, radius: float) -> Anchors | None:
    """None if an end finds no mesh."""
    start, end = snap_end(ground, link.start, reach), snap_end(ground, link.end, reach)
    if NONE in (start[0], end[0]):
        return None
    margin = link.width / 2 + radius + ground.touch
    near = [*_bases_near(ground, start[1], margin).tolist(), *_bases_near(ground, end[1], margin).tolist()]
    return Anchors(start, end, frozenset(near))


def connections_of(
    mesh: Mesh, link_id: int, link: LinkSpec, anchors: Anchors, radius: float
) -> list[tuple[Any, ...]]:
    """Rows of CONNECTION for the mesh as it stands: none while obstacles cover an end.

    An end in the margin that the agent's radius adds to an obstacle moves out of it.
    """
    start, end = (_uncovered(mesh, place, 0.999 * radius) for place in (anchors.start, anchors.end))
    lanes = [(0j, 0j, start[0], end[0])] if NONE not in (start[0], end[0]) else []
    if link.width > 0:
        start, end = (start, end) if lanes else (anchors.start, anchors.end)
        lanes = _lanes(mesh, link, start, end) or lanes
    length = math.hypot(abs(end[1] - start[1]), end[2] - start[2])
    modifier = -1.0 if link.cost_modifier is None else link.cost_modifier
    rows = []
    for first, last, entry, landing in lanes:
        for here, there, source, target in ((start, end, entry, landing), (end, start, landing, entry)):
            span = here[1] + first, here[1] + last, there[1] - here[1]
            rows.append((*span, length, modifier, source, target, link_id, link.area, NONE))
            if not link.bidirectional:
                break
    return rows


def _uncovered(mesh: Mesh, place: Place, reach: float) -> Place:
    if mesh.alive[place[0]]:
        return place
    return snap_end(mesh, (place[1].real, place[1].imag, place[2]), reach)


def _lanes(mesh: Mesh, link: LinkSpec, start: Place, end: Place) -> list[tuple[complex, complex, int, int]]:
    """The spans across a wide link, as offsets from its middle, that join one triangle to one other."""
    heading = complex(link.end[0] - link.start[0], link.end[1] - link.start[1]) or 1.0
    half = 0.5j * link.width * heading / abs(heading)
    entries, landings = _spans(mesh, start, half), _spans(mesh, end, half)
    lanes = []
    for entry, entry_low, entry_high in entries:
        for landing, landing_low, landing_high in landings:
            low, high = max(entry_low, landing_low), min(entry_high, landing_high)
            if (high - low) * link.width > mesh.touch:
                lanes.append(((2 * low - 1) * half, (2 * high - 1) * half, entry, landing))
    return lanes


def _spans(mesh: Mesh, middle: Place, half: complex) -> list[tuple[int, float, float]]:
    """The live triangles under one end of a wide link, each with the fractions of the width that it covers."""
    _, point, height = middle
    pieces = []
    for base in _bases_near(mesh, point, abs(half) + mesh.touch).tolist():
        piece = mesh.first_piece[base]
        while piece != NONE:
            pieces.append(piece)
            piece = mesh.next_piece[piece]
    slots = np.array(pieces, np.int64)
    low, high = clip_segment(point - half, point + half, mesh.xy.reshape(-1, 3)[slots], mesh.touch)
    slots, low, high = slots[low < high], low[low < high], high[low < high]
    closest, heights = (2 * np.clip(0.5, low, high) - 1) * half, np.zeros(len(slots))
    heights_at(mesh, slots, point + closest, heights)
    # The ground may slope across the link, but another floor is not part of it.
    on_floor = np.abs(heights - height) <= mesh.step_reach + mesh.touch + np.minimum(np.abs(closest), 1) / 2
    return list(zip(slots[on_floor].tolist(), low[on_floor].tolist(), high[on_floor].tolist(), strict=True))


def _bases_near(mesh: Mesh, point: complex, margin: float) -> Ints:
    found = np.empty(64, np.int32)
    while (count := _list_bases(mesh, point, margin, found)) > len(found):
        found = np.empty(count, np.int32)
    return found[:count]


@kernel
def _list_bases(mesh: Mesh, point: complex, margin: float, found: Int32s) -> int:
    low, high = point - complex(margin, margin), point + complex(margin, margin)
    count, leaf = 0, next_leaf(mesh, NONE, low, high)
    while leaf != NONE:
        if count < len(found):
            found[count] = leaf_triangle(mesh, leaf)
        count, leaf = count + 1, next_leaf(mesh, leaf, low, high)
    return count
