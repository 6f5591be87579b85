"""A level as a grid: a tile map's own tiles, or cells that are laid over a mesh."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.plot.mesh import ground_view
from navmesh.study.experiments.subjects import (
    AT_ONE_COST,
    Subject,
    Unsuitable,
    corners_of,
    heights_of,
    lifted,
)
from navmesh.study.searches.grid_astar import MOVES
from navmesh.study.searches.layers import LayeredSearch
from navmesh.study.searches.memory import NONE
from navmesh.support.arrays import Bools, Floats, Ints, spans

_MOST_TILES, _MOST_CELLS = 2**24, 2**22
_SCALES_TRIED, _TRIPS_TRIED = (1, 0.5, 0.25), 60
_GOOD_ENOUGH = 1.02  # times the length of the best grid's paths
_ONE_FLOOR = 1e-3  # of a cell: heights nearer than this are of one node


@dataclass
class Raster:
    """The nodes of a grid, in order of y, then x, then height. Where floors stack, a cell has several."""

    mesh: NavMesh
    cell_size: float
    origin: Floats  # the low corner of cell (0, 0), seen from above
    cells: Ints  # (n, 2)
    heights: Floats
    layered_sides: Ints | None = None  # where floors stack: each node's four neighbours

    @property
    def is_layered(self) -> bool:
        return self.layered_sides is not None

    @cached_property
    def passable(self) -> Bools:
        """Which cells have a node, indexed [y, x]."""
        passable = np.zeros(self.cells.max(axis=0, initial=0)[::-1] + 1, bool)
        passable[self.cells[:, 1], self.cells[:, 0]] = True
        return passable

    @cached_property
    def points(self) -> Floats:
        """Where the nodes are, in the mesh's axes."""
        return lifted(self.mesh, self.centers(self.cells), self.heights)

    def centers(self, cells: Ints) -> Floats:
        """Returns the centres of cells, seen from above."""
        return self.origin + (cells + 0.5) * self.cell_size

    def layered_search(self, costs: Floats | None = None) -> LayeredSearch:
        """Makes a search that follows the grid's floors and heights, and `costs` if there is one for each node."""
        sides = _adjacent_nodes(self) if self.layered_sides is None else self.layered_sides
        return LayeredSearch(self.cells, (self.heights - self.heights.min()) / self.cell_size, sides, costs)

    def random_trips(self, count: int, seed: int) -> tuple[Ints, Ints]:
        """Returns random start and goal nodes, all on the island of the mesh that most nodes are on."""
        nodes = np.random.default_rng(seed).integers(len(self.cells), size=20 * count)
        nodes = nodes[self.mesh.contains(self.points[nodes])]
        if not len(nodes):
            raise Unsuitable(f"has no room for cells of {self.cell_size:g}")
        islands = self.mesh.islands_at(self.points[nodes])
        ends = np.resize(nodes[islands == np.bincount(islands).argmax()], 2 * count)
        return ends[:count], ends[count:]

    def on_ground(self, starts: Ints, paths: Sequence[Ints]) -> Floats:
        """Lays paths of cells on the mesh, each from its start node, with a point about every cell.

        Returns an array of (paths, points, axes), in which a short path repeats its last point.
        """
        lines = [_subdivided(cells) for cells in paths]
        padded = [np.pad(line, ((0, max(map(len, lines)) - len(line)), (0, 0)), "edge") for line in lines]
        points, here = lifted(self.mesh, self.centers(np.array(padded))), self.points[starts]
        if self.mesh.up is not None:
            for step in points.transpose(1, 0, 2):  # walking them keeps each on its own floor
                heights_of(self.mesh, step)[:] = heights_of(self.mesh, here)
                here = step[:] = self.mesh.moves(here, step - here)
        return points

    def costs_on(self, mesh: NavMesh, starts: Ints, paths: Sequence[Ints], best: Sequence[Path]) -> Floats:
        """Returns what each path of cells costs on a mesh. `best` has the mesh's own path for each trip.

        A path is priced cell by cell. That counts a stair's risers, which the mesh takes as a ramp. So the mesh's
        own path is priced in both ways, and the difference is taken off.
        """
        costs = self._costs_by_cell(mesh, starts, paths)
        if mesh.up is None:
            return costs
        lines = [(ground_view(path.corners, mesh.up) - self.origin) / self.cell_size - 0.5 for path in best]
        return costs - self._costs_by_cell(mesh, starts, lines) + [path.cost for path in best]

    def _costs_by_cell(self, mesh: NavMesh, starts: Ints, paths: Sequence[Floats]) -> Floats:
        points = self.on_ground(starts, paths)
        moves = (points[:, 1:] != points[:, :-1]).any(axis=2)
        costs = np.zeros(moves.shape)
        costs[moves] = mesh.calculate_paths(points[:, :-1][moves], points[:, 1:][moves]).costs
        return costs.sum(axis=1)


def best_raster(subject: Subject, seed: int) -> Raster:
    """Returns the grid that a game would use for a level.

    That is a tile map's own tiles. For another level it is the coarsest of a few grids over the largest island that
    loses no more ways than a finer one, and whose paths are about as short.
    """
    if subject.tiling:
        return own_tiles(subject)
    subject.check_upright()
    rasters, reference = [], subject.plain_copy()
    for scale in _SCALES_TRIED:
        with contextlib.suppress(Unsuitable):
            raster = sample(subject.mesh, subject.triangles, scale * subject.cell_size)
            rasters.append((raster, *_losses_and_stretch(raster, reference, seed)))
    if not rasters:
        raise Unsuitable("is too thinly spread for cells of any useful size")
    fewest, least = min((losses, stretch) for _, losses, stretch in rasters)
    return next(
        raster for raster, losses, stretch in rasters if losses == fewest and stretch <= _GOOD_ENOUGH * least
    )


def _subdivided(line: Floats) -> Floats:
    """Returns a line of cells with more points on each leg that is longer than a diagonal step."""
    legs = np.diff(line, axis=0)
    pieces = np.ceil(np.linalg.norm(legs, axis=1) / 1.5).astype(int)
    steps = np.repeat(legs / pieces.clip(1)[:, None], pieces, axis=0)
    return np.cumsum(np.vstack([line[:1], steps]), axis=0)


def _losses_and_stretch(raster: Raster, reference: NavMesh, seed: int) -> tuple[int, float]:
    """Returns how many random trips a grid loses, and how long its other paths are against the mesh's."""
    starts, goals = raster.random_trips(_TRIPS_TRIED, seed)
    search = raster.layered_search()
    lengths = np.array(
        [search.find_path(*trip, algorithm="jps_plus").length for trip in zip(starts, goals, strict=True)]
    )
    paths = reference.calculate_paths(raster.points[starts], raster.points[goals], filter=AT_ONE_COST)
    found = np.isfinite(lengths)
    return int((~found).sum()), raster.cell_size * lengths[found].sum() / (paths.lengths[found].sum() or 1)


def own_tiles(subject: Subject) -> Raster:
    """Returns the tiles of a tile map. An agent that is wider than a tile stands on a square of several."""
    assert subject.tiling
    mesh, size = subject.mesh, subject.tiling.size
    low, high = subject.bare_mesh.bounds
    if np.prod((high - low) / size) > _MOST_TILES:
        raise Unsuitable(f"has over {_MOST_TILES:,} tiles")
    origin = low - (low - subject.tiling.origin + size / 2) % size + size / 2
    tiles = Raster(mesh, size, origin, *_centers_on(mesh, corners_of(subject.bare_mesh), origin, size))
    span = max(1, math.ceil(2 * mesh.agent_radius / size - 1e-9))
    passable = tiles.passable
    for _ in range(span - 1):
        passable = passable[1:, 1:] & passable[1:, :-1] & passable[:-1, 1:] & passable[:-1, :-1]
    cells = np.argwhere(passable)[:, ::-1]
    if not len(cells):
        raise Unsuitable("has no square of tiles that is wide enough for its agent")
    return Raster(mesh, size, origin + (span - 1) * size / 2, cells, np.zeros(len(cells)))


def sample(mesh: NavMesh, triangles: Floats, cell_size: float) -> Raster:
    """Lays a grid over some of a mesh's triangles, with a node wherever the centre of a cell is on one.

    No step passes through a wall or off a ledge. A layered grid leaves such a step out. A flat grid cannot, so it
    blocks one of the two cells.
    """
    ground = ground_view(triangles, mesh.up).reshape(-1, 2)
    if np.prod(np.ptp(ground, axis=0) / cell_size) > _MOST_CELLS:
        raise Unsuitable(f"would need over {_MOST_CELLS:,} cells of {cell_size:g}")
    origin = ground.min(axis=0)
    raster = Raster(mesh, cell_size, origin, *_centers_on(mesh, triangles, origin, cell_size))
    if not len(raster.cells):
        raise Unsuitable(f"has no room for cells of {cell_size:g}")
    sides = _walkable_sides(raster)
    if raster.passable.sum() < len(raster.cells):
        return Raster(mesh, cell_size, origin, raster.cells, raster.heights, sides)
    kept = (sides == _adjacent_nodes(raster))[:, :2].all(axis=1)
    return Raster(mesh, cell_size, origin, raster.cells[kept], raster.heights[kept])


def _centers_on(mesh: NavMesh, triangles: Floats, origin: Floats, cell_size: float) -> tuple[Ints, Floats]:
    """Returns the cells whose centres are on these triangles, and the height there. It scans each triangle by rows."""
    corners = np.dstack(
        [(ground_view(triangles, mesh.up) - origin) / cell_size - 0.5, heights_of(mesh, triangles)]
    )
    corners = np.take_along_axis(corners, corners[..., 1:2].argsort(axis=1), axis=1)
    owners, y = _whole_numbers(corners[:, 0, 1], corners[:, 2, 1])
    low, middle, high = (corners[owners, place] for place in range(3))
    is_below = (y < middle[:, 1])[:, None]
    one = _crossings(low, high, y, axis=1)
    other = _crossings(np.where(is_below, low, middle), np.where(is_below, middle, high), y, axis=1)
    is_left = one[:, :1] < other[:, :1]
    left: Floats = np.where(is_left, one, other)
    right: Floats = np.where(is_left, other, one)
    rows, x = _whole_numbers(left[:, 0], right[:, 0])
    heights = _crossings(left[rows], right[rows], x, axis=0)[:, 2]

    order = np.lexsort((heights, x, y[rows]))
    cells, heights = np.column_stack([x, y[rows]])[order], heights[order]
    is_new = np.ones(len(cells), bool)
    is_new[1:] = np.diff(cells, axis=0).any(axis=1) | (np.diff(heights) > _ONE_FLOOR * cell_size)
    return cells[is_new], heights[is_new]


def _whole_numbers(lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
    """Lists the whole numbers in each range, which leaves out its high end. Returns their ranges, and the numbers."""
    firsts, stops = np.ceil(lows).astype(int), np.ceil(highs).astype(int)
    return np.repeat(np.arange(len(firsts)), stops - firsts), spans(firsts, stops - firsts)


def _crossings(starts: Floats, ends: Floats, values: Floats, axis: int) -> Floats:
    """Returns the point of each segment that has the given value on an axis."""
    shares = (values - starts[:, axis]) / (ends[:, axis] - starts[:, axis])
    return starts + shares[:, None] * (ends - starts)


def _adjacent_nodes(raster: Raster) -> Ints:
    """Returns the nodes in the four cells beside each node of a flat grid, or NONE."""
    nodes = np.full(np.add(raster.passable.shape, 2), NONE)
    x, y = raster.cells.T + 1
    nodes[y, x] = np.arange(len(x))
    return np.column_stack([nodes[y + dy, x + dx] for dx, dy in MOVES[:4]])


def _walkable_sides(raster: Raster) -> Ints:
    """Returns the nodes that a straight walk on the mesh leads to, in the four directions from each node, or NONE."""
    mesh, count = raster.mesh, len(raster.cells)
    width, lowest = raster.passable.shape[1] + 1, raster.heights.min()
    tallness = 4 * (np.ptp(raster.heights) + raster.cell_size)

    same_floor = min(max(mesh.agent_height / 2, raster.cell_size / 2), tallness / 2)

    def keys_of(cells: Ints, heights: Floats) -> Floats:
        return cells @ (1, width) + (heights - lowest) / tallness  # they rise with the nodes' order

    keys, sides = keys_of(raster.cells, raster.heights), np.full((count, 4), NONE)
    for direction, move in enumerate(MOVES[:2]):
        beside = raster.cells + move
        hits = mesh.raycasts(raster.points, lifted(mesh, raster.centers(beside), raster.heights))
        sources = np.flatnonzero(hits.valid & ~hits.hit)
        wanted = keys_of(beside[sources], heights_of(mesh, hits.positions[sources]))
        targets = np.searchsorted((keys[1:] + keys[:-1]) / 2, wanted)  # the nearest key
        is_there = abs(keys[targets] - wanted) * tallness < same_floor
        sides[targets[is_there], direction + 2] = sources[is_there]
        reached = np.flatnonzero(sides[:, direction + 2] != NONE)
        sides[sides[reached, direction + 2], direction] = reached
    return sides
