"""Finding the places where two tiles lie beside each other, but did not join."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from navmesh.geometry.halfedges import WALL
from navmesh.geometry.plane import as_rows
from navmesh.mesh.layout import FIXED
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.proximity import pairs_near
from navmesh.mesh.views import corner_heights, detail_of, surfaces_of
from navmesh.query.probes import heights_at
from navmesh.support.arrays import Floats, Ints
from navmesh.world.ground import Tile
from navmesh.world.world import World

_FACING = -0.9  # the cosine of the angle between two borders that count as running along each other


@dataclass(frozen=True, eq=False)
class Gap:
    """A stretch of a tile's border that lies beside another tile without joining it.

    Attributes:
        tile: The newer of the two tiles.
        other: The older one.
        start: One end of the stretch, on `tile`, in world units.
        end: Its other end.
        distance: How far apart the two borders are at most, seen from above.
        rise: How much their heights differ at most.
        reason: Why they did not join, and what to do about it.
    """

    tile: Tile
    other: Tile
    start: Floats
    end: Floats
    distance: float
    rise: float
    reason: str


def find_gaps(world: World, max_distance: float | None) -> list[Gap]:
    """Returns the gaps between fixed tiles, in the order of their tiles."""
    agent = world.agent
    with world.reading():
        base, keys = world.base, {tile.number: key for key, tile in world.live.placed.items()}
        if world.live.pool.fixed_count < 2:
            return []
        if max_distance is None:  # what two pieces lose when each is eroded at its own border
            max_distance = max(
                2.1 * agent.radius + 4 * agent.voxel_size, world.snap_distance / 2 if agent.radius == 0 else 0
            )
        edges = np.flatnonzero(np.repeat(base.alive, 3) & (base.twin == WALL))
        edges = edges[surfaces_of(base, edges // 3) == FIXED]
        owners = np.array([keys[number] for number in base.layout.tile_of[edges // 3].tolist()])
        tails, heads = base.xy[edges], base.xy[edges - edges % 3 + (edges + 1) % 3]
        lines: Any = shapely.linestrings(as_rows(np.column_stack([tails, heads])))
        levels = _height_ranges(base, edges // 3)
        headroom = max(agent.height, 2 * base.step_reach)
        own, other = pairs_near(lines, levels, lines, levels, max_distance, headroom)
        is_newer = owners[own] > owners[other]
        own, other, here, there = _facing(tails, heads, own[is_newer], other[is_newer], 4 * base.touch)
        heights = [
            _heights(world, edges[each] // 3, points) for each, points in ((own, here), (other, there))
        ]
        distances, rises = np.abs(here - there), np.abs(heights[0] - heights[1])
        is_gap = (distances.min(axis=1) <= max_distance) & (rises.min(axis=1) <= headroom * (1 - 1e-9))
        pose = world.live.surfaces.by_index[FIXED].pose
        ends = world.frame.outward(pose.apply(np.dstack([here.real, here.imag, heights[0]])))
        gaps = []
        for row in sorted(
            np.flatnonzero(is_gap).tolist(), key=lambda row: (owners[own[row]], owners[other[row]], own[row])
        ):
            distance, rise = float(distances[row].max()), float(rises[row].max())
            tiles = world.tiles[owners[own[row]]], world.tiles[owners[other[row]]]
            gaps.append(
                Gap(*tiles, ends[row, 0], ends[row, 1], distance, rise, _reason(world, distance, rise))
            )
        return gaps


def _facing(
    tails: Floats, heads: Floats, own: Ints, other: Ints, least: float
) -> tuple[Ints, Ints, Floats, Floats]:
    """Returns the pairs of edges that face each other, and the ends of the stretch that they share, on either edge."""
    length = np.abs(heads[own] - tails[own])
    heading = (heads[own] - tails[own]) / length
    # In these coordinates an edge runs along the real axis, and its own ground lies above.
    first, last = (heads[other] - tails[own]) / heading, (tails[other] - tails[own]) / heading
    along = np.column_stack([np.maximum(first.real, 0), np.minimum(last.real, length)])
    keep = ((first - last).real < _FACING * np.abs(first - last)) & (along[:, 1] - along[:, 0] > least)
    own, other, heading, first, last, along = (
        each[keep] for each in (own, other, heading, first, last, along)
    )
    across = (
        first[:, None]
        + (last - first)[:, None] * (along - first.real[:, None]) / (last - first).real[:, None]
    )
    keep = across.imag.min(axis=1) < 1e-3 * (along[:, 1] - along[:, 0])  # not the far side of a narrow floor
    origin, heading = tails[own][:, None], heading[:, None]
    return own[keep], other[keep], (origin + heading * along)[keep], (origin + heading * across)[keep]


def _height_ranges(mesh: Mesh, triangles: Ints) -> Floats:
    """Returns the lowest and highest that the ground can be over each triangle."""
    corners = corner_heights(mesh).reshape(-1, 3)[triangles]
    low, high = corners.min(axis=1), corners.max(axis=1)
    details, place = detail_of(mesh, triangles)
    np.minimum.at(low, place, mesh.detail_height[details].min(axis=1))
    np.maximum.at(high, place, mesh.detail_height[details].max(axis=1))
    return np.column_stack([low, high])


def _heights(world: World, triangles: Ints, points: Floats) -> Floats:
    heights = np.zeros(points.size)
    heights_at(world.base, np.repeat(triangles, 2).astype(np.int64), points.ravel(), heights)
    return heights.reshape(-1, 2)


def _reason(world: World, distance: float, rise: float) -> str:
    step, radius = world.base.step_reach, world.agent.radius
    causes = []
    if rise > step + world.base.touch:
        causes.append(f"the heights differ by {rise:.3g}, which is more than the step height, {step:g}")
    if distance > world.base.touch or not causes:
        causes.append(f"the borders are {distance:.3g} apart")
        if radius and distance >= radius / 2:
            causes[-1] += (
                ", as when each piece is eroded by the agent's radius at its own edge: build the pieces with "
                "bounds=, from geometry that goes on past the box"
            )
    return "; ".join(causes)
