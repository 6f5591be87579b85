"""Finding the doorways of any mesh, and two built-in levels that are made of doorways.

A doorway is a place where the ground is narrower than on either side. There, the shortest line from a corner to the
wall opposite is the diameter of a circle that touches no other wall.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.geometry.shapes import Prism
from navmesh.plot.mesh import ground_view
from navmesh.study.experiments.subjects import Subject, corners_of, heights_of, lifted, random_trips
from navmesh.support.arrays import Bools, Floats

WIDEST_DOORWAY = 16  # agent radii
_TRIPS, _CORNERS_TRIED = 200, 3000
_HALL_WIDTHS = (1.05, 1.1, 1.15, 1.2, 1.3, 1.4, 1.6, 1.8, 2.1, 2.3, 2.8, 3.6)
_CLOSET, _WALL = 7.0, 0.4
_ROUND_ENOUGH = 0.495  # of a doorway's gap: how near its middle another wall may be


class Doorway(NamedTuple):
    """A narrow place. Points are in the mesh's axes."""

    jambs: Floats  # the two ends of the line across it, on the mesh's border
    sides: Floats  # a point before it and one behind it
    width: float  # from wall to wall, the agent's margins included

    @property
    def middle(self) -> Floats:
        return self.jambs.mean(axis=0)


def find_doorways(mesh: NavMesh, radius: float, widest: float, corners: Floats) -> list[Doorway]:
    """Finds the doorways, up to `widest` wide, that have a jamb at one of `corners`. The narrowest come first.

    The mesh keeps `radius` from the walls.
    """
    walls = wall_edges(mesh)
    lines: Any = shapely.linestrings(ground_view(walls, mesh.up))
    places: Any = shapely.points(ground_view(corners, mesh.up))
    corner, wall = shapely.STRtree(lines).query(places, "dwithin", widest - 2 * radius)
    shares = shapely.line_locate_point(lines[wall], places[corner], normalized=True)[:, None]
    jambs = np.stack([corners[corner], walls[wall, 0] + shares * (walls[wall, 1] - walls[wall, 0])], axis=1)
    across = ground_view(jambs[:, 1] - jambs[:, 0], mesh.up)
    gaps, middles = np.linalg.norm(across, axis=1), jambs.mean(axis=1)

    kept = np.flatnonzero((gaps > 1e-3 * radius) & (np.ptp(heights_of(mesh, jambs), axis=1) < gaps + radius))
    kept = kept[mesh.contains(middles[kept])]
    edges = mesh.find_closest_edges(middles[kept])
    room = np.linalg.norm(ground_view(edges.positions - middles[kept], mesh.up), axis=1)
    kept = kept[room > _ROUND_ENOUGH * gaps[kept]]
    through = lifted(mesh, across[:, ::-1] * (1, -1) * 2 * radius / gaps.clip(1e-3 * radius)[:, None])
    for sign in (1, -1):
        kept = kept[~mesh.raycasts(middles[kept], middles[kept] + sign * through[kept]).hit]
    kept = kept[gaps[kept].argsort(kind="stable")]
    kept = kept[
        spread_out(mesh, middles[kept], gaps[kept] + 3 * radius)
    ]  # a thick wall's doorway is found many times
    return [
        Doorway(
            jambs[each], mesh.moves(middles[each], [through[each], -through[each]]), gaps[each] + 2 * radius
        )
        for each in kept
    ]


def busiest_doorways(mesh: NavMesh, radius: float, seed: int) -> list[Doorway]:
    """Finds the doorways where random paths turn. Those that the most pass through for their width come first."""
    paths = [path.corners for path in mesh.calculate_paths(*random_trips(mesh, _TRIPS, seed), method="unity")]
    corners, uses = np.unique(np.concatenate([path[1:-1] for path in paths]), axis=0, return_counts=True)
    corners = corners[np.argsort(-uses, kind="stable")[:_CORNERS_TRIED]]
    lines = [shapely.LineString(ground_view(path, mesh.up)) for path in paths if len(path) > 1]

    def load(doorway: Doorway) -> float:
        across = shapely.LineString(ground_view(doorway.jambs, mesh.up))
        return shapely.dwithin(across, lines, radius / 10).sum() / doorway.width**2

    return sorted(find_doorways(mesh, radius, WIDEST_DOORWAY * radius, corners), key=load, reverse=True)


def busy_place(subject: Subject, seed: int) -> Floats:
    """Returns the middle of a level's busiest doorway, seen from above, or a random place if it has none."""
    mesh, radius = subject.agent_mesh, subject.agent_radius
    doorways = busiest_doorways(mesh, radius, seed)
    return ground_view(doorways[0].middle if doorways else subject.queries(1, seed)[0][0], mesh.up)


def wall_edges(mesh: NavMesh) -> Floats:
    """Returns the two ends of each edge of a mesh that cannot be walked across."""
    corners = corners_of(mesh)
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, mesh.dimensions)
    inside, middles = corners.mean(axis=1).repeat(3, axis=0), edges.mean(axis=1)
    return edges[mesh.raycasts(inside, middles + 1e-3 * (middles - inside)).hit]


def spread_out(mesh: NavMesh, points: Floats, spacing: Any) -> Bools:
    """Chooses points in order, and passes over each that is within `spacing` of one that has been chosen."""
    places: Any = shapely.points(ground_view(points, mesh.up))
    is_chosen = np.ones(len(points), bool)
    tree, spacings = shapely.STRtree(places), np.broadcast_to(spacing, len(points))
    for index, point in enumerate(points):
        if is_chosen[index]:
            near = tree.query(places[index], "dwithin", spacings[index])
            near = near[
                np.linalg.norm(points[near] - point, axis=1) <= spacings[index]
            ]  # not on another floor
            is_chosen[near[near > index]] = False
    return is_chosen


def shape_over(mesh: NavMesh, footprint: Any, heights: Sequence[float] | Floats) -> Any:
    """Returns a shape, for `add_area` or `add_obstacle`, that covers a footprint on ground of these heights."""
    reach = max(mesh.agent_height / 2, mesh.agent_radius, 1e-3 * footprint.length)
    return footprint if mesh.up is None else Prism(footprint, min(heights) - reach / 2, max(heights) + reach)


def hall_of_doorways(seed: int) -> Any:
    """Returns the ground of a hall with doorways of many widths, each into a closet. They sit off any voxel grid."""
    random, parts = np.random.default_rng(seed), [shapely.box(0, 0, _CLOSET * len(_HALL_WIDTHS), _CLOSET)]
    for place, width in enumerate(_HALL_WIDTHS):
        left = _CLOSET * place
        jamb = left + (_CLOSET - width) / 2 + random.uniform(-0.5, 0.5)
        parts += [
            shapely.box(jamb, _CLOSET, jamb + width, _CLOSET + _WALL),
            shapely.box(left + _WALL / 2, _CLOSET + _WALL, left + _CLOSET - _WALL / 2, 2 * _CLOSET),
        ]
    return shapely.union_all(parts)


def two_rooms() -> Any:
    """Returns the ground of two rooms that are joined by two doorways, each 2 wide."""
    doorways = [shapely.box(14, low, 16, low + 2) for low in (6, 14)]
    return shapely.union_all([shapely.box(0, 0, 14, 22), shapely.box(16, 0, 30, 22), *doorways])
