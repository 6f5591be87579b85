"""Where a way can bend."""

import math
from typing import NamedTuple

import numpy as np

from navmesh.fields.memory import NODE
from navmesh.fields.region import Region
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.mesh.pool import Mesh
from navmesh.query.filters import Filter
from navmesh.support.arrays import Bools, Floats, Ints, Records

# Steiner points are this share of the cost to the goal apart, walked on the cheaper side and on the dearer.
_CHEAP_STEP = 0.02
_DEAR_STEP = 0.03
_STEEPEST = 20  # past this ratio of costs, ways cross a border squarely and more Steiner points gain little
_FINEST = 1e-3  # of a span's length
_MOST_SHARES = 16  # a round divides a step this far at most, since the costs that it goes by are rough


class Spans(NamedTuple):
    """Segments that a way may cross anywhere: borders between costs, then the entries of links."""

    first: Floats
    last: Floats
    triangle: Ints
    strictness: Floats  # a step's length times this should not pass the cost to the goal
    link_count: int
    connection: Ints  # these four are by link
    landing: Ints
    offset: Floats
    toll: Floats


class SteinerPoints(NamedTuple):
    """Points along the spans, in order, with both ends of each."""

    span: Ints
    fraction: Floats


def new_nodes(xy: Floats, triangles: Ints, is_turning: Bools | bool) -> Records:
    nodes = np.zeros(len(xy), NODE)
    nodes["xy"], nodes["triangle"], nodes["is_turning"] = xy, triangles, is_turning
    nodes["cost"], nodes["entry"], nodes["onward"], nodes["goal"] = np.inf, NONE, NONE, NONE
    return nodes


def vertex_nodes(mesh: Mesh, filter: Filter, region: Region) -> Records:
    """One node for each fan of the region's triangles round a vertex."""
    corners, here, there = _costs_across(mesh, filter, region)
    numbers = np.zeros(len(mesh.vertex), np.int32)  # small ones for the region's vertices, with no sorting
    numbers[mesh.vertex[corners]] = np.arange(len(corners))
    vertex = numbers[mesh.vertex[corners]]
    ahead, back = (mesh.xy[_turned(corners, turns)] - mesh.xy[corners] for turns in (1, 2))
    angles = np.bincount(vertex, np.abs(np.angle(back * ahead.conj())))
    opens_fan = (there == math.inf) | ~region.holds[mesh.twin[corners] // 3]
    is_open = np.bincount(vertex, opens_fan) > 0
    on_border = np.bincount(vertex, (here != there) & ~opens_fan) > 0
    is_chosen = opens_fan | ((mesh.vertex[corners] == corners) & ~is_open[vertex])
    is_turning = on_border | (is_open & (angles > math.pi + 1e-9))
    return new_nodes(mesh.xy[corners[is_chosen]], corners[is_chosen] // 3, is_turning[vertex[is_chosen]])


def find_spans(mesh: Mesh, filter: Filter, region: Region) -> Spans:
    """The cost borders in and round a region, and the links that land in it."""
    corners, here, there = _costs_across(mesh, filter, region)
    is_rim = (here > there) & ~region.holds[mesh.twin[corners] // 3]
    is_border = ((here < there) & (there < math.inf)) | is_rim
    here, there = np.minimum(here, there), np.maximum(here, there)
    edges, links = corners[is_border], np.asarray(mesh.connections)
    sides = filter.cost[mesh.area[np.stack([links["triangle"], links["landing"]])]]
    rate = filter.cost[links["area"]]
    is_usable = np.isfinite(sides.sum(axis=0) + rate) & region.holds[links["landing"]]
    links, sides, rate = links[is_usable], sides[:, is_usable], rate[is_usable]
    cheap = np.concatenate([here[is_border], sides.min(axis=0)])
    dear = np.concatenate([there[is_border], sides.max(axis=0)])
    return Spans(
        first=np.concatenate([mesh.xy[edges], links["first"]]),
        last=np.concatenate([mesh.xy[_turned(edges, 1)], links["last"]]),
        triangle=np.concatenate([edges // 3, links["triangle"]]),
        strictness=np.maximum(cheap / _CHEAP_STEP, np.minimum(dear, _STEEPEST * cheap) / _DEAR_STEP),
        link_count=len(links),
        connection=np.flatnonzero(is_usable),
        landing=links["landing"],
        offset=links["offset"],
        toll=links["length"] * np.where(links["cost_modifier"] < 0, rate, links["cost_modifier"]),
    )


def first_steiner_points(spans: Spans) -> SteinerPoints:
    """Both ends of each span; one Steiner point for a link with no width."""
    span = np.repeat(np.arange(len(spans.first)), np.where(spans.first == spans.last, 1, 2))
    return SteinerPoints(span, (np.diff(span, prepend=NONE) == 0).astype(float))


def steiner_nodes(spans: Spans, steiner_points: SteinerPoints) -> Records:
    """A node for each Steiner point, then one where each Steiner point of a link lands."""
    span, fraction = steiner_points
    xy = np.where(
        fraction == 1, spans.last[span], spans.first[span] + (spans.last - spans.first)[span] * fraction
    )
    link = span - (len(spans.first) - spans.link_count)
    # The ends of a border are vertices, which have nodes already.
    nodes = new_nodes(xy, spans.triangle[span], (link >= 0) | ((fraction > 0) & (fraction < 1)))
    nodes["has_next"][:-1] = np.diff(span) == 0
    entries = np.flatnonzero(link >= 0)
    link = link[entries]
    landings = new_nodes(xy[entries] + spans.offset[link], spans.landing[link], False)
    landings["entry"], landings["toll"] = entries, spans.toll[link]
    landings["connection"] = spans.connection[link]
    return np.concatenate([nodes, landings], dtype=NODE)


def refined(spans: Spans, steiner_points: SteinerPoints, costs: Floats) -> SteinerPoints | None:
    """More Steiner points where they are too far apart for their costs to the goal; None if they are nowhere."""
    span, fraction = steiner_points
    step = np.where(np.diff(span, append=NONE) == 0, np.diff(fraction, append=0), 0)
    length = step * np.abs(spans.last - spans.first)[span]
    least = np.minimum(costs, np.roll(costs, -1))
    wanted = np.minimum(length * spans.strictness[span] / np.maximum(least, 1e-100), step / _FINEST)
    if not (wanted > 1.25).any():
        return None
    shares = np.clip(np.ceil(wanted), 1, _MOST_SHARES).astype(int)
    owner = np.repeat(np.arange(len(span)), shares)
    place = np.arange(len(owner)) - (np.cumsum(shares) - shares)[owner]
    return SteinerPoints(span[owner], fraction[owner] + (step / shares)[owner] * place)


def _costs_across(mesh: Mesh, filter: Filter, region: Region) -> tuple[Ints, Floats, Floats]:
    """The half-edges of a region, the cost there, and the cost across each: inf at a wall."""
    edges = (3 * region.triangles[:, None] + np.arange(3)).ravel()
    twins = mesh.twin[edges]
    here, there = (filter.cost[mesh.area[each // 3]] for each in (edges, twins))
    return edges, here, np.where(twins == WALL, np.inf, there)


def _turned(corners: Ints, turns: int) -> Ints:
    return corners - corners % 3 + (corners + turns) % 3
