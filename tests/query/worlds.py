"""Seeded random worlds that combine the features, and the check of every path's bound in them.

    python -m tests.query.worlds --paths 1000000

"astar" is held to "shortest", and both to Dijkstra's search in oracle.py where the world is small. A clearance is
held to a world built at that radius.
"""

import argparse
import collections
import itertools
import time

import numpy as np
import pytest
import shapely
from shapely import affinity, box

import navmesh as nm
from tests.query.hills import random_hills
from tests.query.oracle import least_costs

BOUNDS = {"astar": 1.05, "shortest": 1.01}
CLEARANCE_BOUNDS = {"astar": 1.06, "shortest": 1.02}
AREAS = 3, 4, 5
MOST_FOR_ORACLE = 260  # triangles


def maze_with_loops(random, cells):
    """Its walls, with corridors one unit wide."""
    free = np.zeros((2 * cells + 1,) * 2, bool)
    free[1, 1], trail = True, [(1, 1)]
    while trail:
        y, x = trail[-1]
        steps = [(0, 2), (2, 0), (0, -2), (-2, 0)]
        ways = [
            (y + dy, x + dx) for dy, dx in steps if 0 < min(y + dy, x + dx) <= max(y + dy, x + dx) < 2 * cells
        ]
        if ways := [way for way in ways if not free[way]]:
            trail.append(ways[random.integers(len(ways))])
            free[trail[-1]] = free[(y + trail[-1][0]) // 2, (x + trail[-1][1]) // 2] = True
        else:
            trail.pop()
    between = np.indices(free.shape).sum(axis=0) % 2 == 1
    free[1:-1, 1:-1] |= (between & (random.random(free.shape) < random.choice([0.03, 0.1, 0.3])))[1:-1, 1:-1]
    y, x = np.nonzero(~free)
    return shapely.union_all(shapely.box(x, y, x + 1, y + 1))


def turned_box(random, side, least, most):
    corner = random.uniform(-1, side, 2)
    shape = box(*corner, *(corner + random.uniform(least, most)))
    return affinity.rotate(shape, random.choice([0, random.uniform(0, 180)]))


class World:
    """A recipe, so that the same world can be built at another radius."""

    def __init__(self, seed, largest, has_hills=False):
        random = self.random = np.random.default_rng(seed)
        cells = int(random.choice([3, 4, 6, largest // 2, largest]))
        side = self.side = 2 * cells + 1
        self.kind = random.choice(["maze", "clutter", "slats", "open"])
        count = {"clutter": side**2 // 12, "slats": side // 2, "open": 3}.get(self.kind, 0)
        sizes = ((0.1, side / 5), (0.3, side / 2)) if self.kind == "slats" else ((0.4, 0.4), (2.6, 2.6))
        walls = [turned_box(random, side, *sizes) for _ in range(count)]
        self.walls = maze_with_loops(random, cells) if self.kind == "maze" else shapely.union_all(walls)
        self.radius = random.choice([0, 0, 0.1, 0.3])
        self.tiles = int(random.choice([1, 1, 2, 3]))
        self.has_deck = random.random() < 0.25
        self.costs = {}
        self.patches = []
        if random.random() < 0.6:
            self.costs = {area: random.choice([1, 1.2, 1.5, 2, 4, 20]) for area in (0, *AREAS)}
            shapes = [((1, 1), (side / 3, side / 3)), ((0.3, side), (1.5, 2 * side))]
            self.patches = [
                (turned_box(random, side, *shapes[random.integers(2)]), random.choice(AREAS))
                for _ in range(random.integers(1, 4 + side // 3))
            ]
        self.crates = [
            turned_box(random, side, (0.3, 0.3), (2, 2)) for _ in range(random.choice([0, 2, side]))
        ]
        self.link_count = random.choice([0, 0, 1, 4, side])
        self.mask = ~(1 << random.choice(AREAS)) if self.patches and random.random() < 0.3 else nm.ALL_AREAS
        self.clearance = self.radius + random.choice([0.15, 0.3, 0.4]) if random.random() < 0.25 else None
        if self.clearance and self.kind == "maze":
            self.clearance = min(self.clearance, 0.45)
        self.links, self.heights, self.climb_cost = None, None, 0
        if has_hills:
            self.heights = random_hills(random, side + 1, steep=random.choice([0.2, 0.5, 0.8]))
            self.climb_cost = random.choice([0, 0, 2, 8])

    def ground(self, radius, bounds=None):
        if self.heights is None:
            return nm.from_polygons(
                box(0, 0, self.side, self.side), self.walls, agent_radius=radius, bounds=bounds
            )
        return nm.from_heightmap(
            self.heights, up="z", max_slope=55, agent_radius=radius, obstacles=self.walls, bounds=bounds
        )

    def solid(self, shape):
        return shape if self.heights is None else nm.Prism(shape, -100, 100)

    def lifted(self, vector):
        return np.r_[vector, [] if self.heights is None else 0]

    def build(self, radius):
        side, edges = self.side, np.linspace(0, self.side, self.tiles + 1)
        free = self.ground(radius)
        mesh = free
        if self.tiles > 1:
            mesh, ground = None, free.to_shapely()
            for west, south in np.ndindex(self.tiles, self.tiles):
                window = box(edges[west], edges[south], edges[west + 1], edges[south + 1])
                if (ground & window).area > 0.01:
                    piece = self.ground(radius, np.reshape(window.bounds, (2, 2)))
                    mesh = piece if mesh is None else (mesh.add_tile(piece), mesh)[1]
        if self.has_deck:
            deck = nm.from_polygons(box(0, 0, 6, 6), box(2, 2, 4, 3), agent_radius=radius)
            if self.heights is not None:
                deck = nm.from_heightmap(
                    self.heights[:7, :7] / 2, up="z", agent_radius=radius, obstacles=box(2, 2, 4, 3)
                )
            mesh.add_surface(deck, self.lifted((side + 4, 1)), yaw=20)
        with mesh.editing():
            for shape, area in self.patches:
                mesh.add_area(self.solid(shape), area)
            for shape in self.crates:
                mesh.add_obstacle(self.solid(shape))
        for area, cost in self.costs.items():
            mesh.set_area_cost(area, cost)
        return mesh

    def add_links(self, mesh):
        """The first call chooses them, so it is for the mesh with the least room."""
        random = self.random
        if self.links is None:
            self.links = []
            for start, far in mesh.random_points(2 * self.link_count, seed=random).reshape(
                -1, 2, mesh.dimensions
            ):
                near = mesh.sample_position(start + self.lifted(random.uniform(-4, 4, 2))).position
                options = {
                    "width": random.choice([0, 0, 1, 3]),
                    "bidirectional": random.random() < 0.6,
                    "cost_modifier": random.choice([None, 0, 0.5, 1, 3]),
                    "area": random.choice([0, nm.JUMP, *AREAS]),
                }
                end = far if random.random() < 0.5 else near
                if self.clearance and (start[0] > self.side) != (end[0] > self.side):
                    options["width"] = 0  # onto the turned deck, it is crossed at other points at each radius
                self.links.append((start, end, options))
        with mesh.editing():
            for start, end, options in self.links:
                mesh.add_link(start, end, **options)

    def edit(self, *meshes):
        """Make the same change to each mesh."""
        random, what, place = self.random, self.random.random(), self.random.integers(1000)
        shift, yaw = self.lifted(random.uniform(-2, 2, 2)), random.uniform(0, 90)
        for mesh in meshes:
            shapes = mesh.painted_areas if what < 0.2 else mesh.obstacles
            if what > 0.7 and mesh.links:
                link = mesh.links[place % len(mesh.links)]
                link.active = not link.active
            elif shapes and not (
                self.clearance and self.links
            ):  # a covered end moves otherwise at each radius
                shape = shapes[place % len(shapes)]
                shape.move_to(shape.position + shift, yaw=yaw)


def check_world(seed, pairs, largest=10, has_hills=False):
    """Assert the bounds on all of a world's paths. Returns each one's cost over its reference, by kind of check."""
    world, ratios = World(seed, largest, has_hills), collections.defaultdict(list)
    try:
        mesh = world.build(world.radius)
        reference = world.build(world.clearance) if world.clearance else mesh
        reference.random_points(1)
    except nm.EmptyMeshError:  # nothing is left at that radius
        return ratios
    meshes = [reference] if reference is mesh else [reference, mesh]
    for each in meshes:
        world.add_links(each)
    plain, filter = (
        nm.QueryFilter(world.mask, None, each, world.climb_cost) for each in (None, world.clearance)
    )
    bounds = CLEARANCE_BOUNDS if world.clearance else BOUNDS
    pairs *= 1 if world.costs or world.clearance or has_hills else 3  # they are quick
    for round in range(3):
        if round == 1:
            mesh.prepare(hub_labels=False)
        points = reference.random_points(4 * pairs, seed=world.random)
        starts, goals = np.resize(
            points[reference.contains(points, filter=plain)], (2, pairs, mesh.dimensions)
        )
        if not starts.any():
            break
        best = reference.calculate_paths(starts, goals, method="shortest", filter=plain)
        found = {"shortest": best} | {
            method: mesh.calculate_paths(starts, goals, method=method, filter=filter)
            for method in (bounds if world.clearance else ["astar"])
        }
        checks = {"": np.where(best.status == 0, best.costs, np.inf)}
        if not world.clearance and round == 2 and mesh.triangle_count <= MOST_FOR_ORACLE:
            checks["oracle, "] = least_costs(mesh, plain, starts, goals)
            assert np.array_equal(np.isfinite(checks["oracle, "]), best.status == 0), seed
        for name, least in checks.items():
            for method, paths in found.items():
                is_joined = np.isfinite(least)
                assert (paths.status[is_joined] == 0).all(), (seed, round, method)
                ratio = (paths.costs[is_joined] + 1e-6) / (least[is_joined] + 1e-6)
                assert (ratio <= bounds[method]).all(), (seed, round, name, method, ratio.max())
                ratios[f"{'clearance, ' if world.clearance else name}{method}"] += ratio.tolist()
        if has_hills:
            _check_along_the_ground(world, reference, plain, starts, goals, best)
        world.edit(*meshes)
    return ratios


def _check_along_the_ground(world, mesh, filter, starts, goals, paths):
    """Lengths and costs are those of the paths laid on the ground, and a field agrees with the search."""
    for path in itertools.islice(paths, 8):
        steps = np.diff(path.surface_points(), axis=0)
        assert path.length == pytest.approx(np.linalg.norm(steps, axis=1).sum(), rel=1e-3, abs=1e-4)
        if not (world.costs or path.links):
            climb = filter.climb_cost * steps[:, 2].clip(0).sum()
            assert path.cost == pytest.approx(path.length + climb, rel=1e-3, abs=1e-3)
    if paths.status[0] == 0:
        field = mesh.distance_field(goals[0], filter=filter)
        for cost in field.distances(starts[0])[0], field.path(starts[0]).cost:
            assert cost == pytest.approx(paths.costs[0], rel=0.01, abs=1e-4)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--paths", type=int, default=20_000, help='how many complete "astar" paths to check')
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--without-clearance", action="store_true", help="skip those worlds, which are slow")
    parser.add_argument(
        "--hills", action="store_true", help="lay each world on hills, some with a climb_cost"
    )
    options, began = parser.parse_args(), time.process_time()
    counts, worst, failures, seed = collections.Counter(), collections.Counter(), 0, options.seed
    worlds = 0
    while counts["astar"] + counts["clearance, astar"] < options.paths:
        seed += 1
        if options.without_clearance and World(seed, 24).clearance:
            continue
        try:
            for name, ratios in check_world(seed, 30 if options.hills else 100, 24, options.hills).items():
                counts[name], worst[name] = counts[name] + len(ratios), max(worst[name], *ratios, 0)
        except AssertionError as error:
            failures += 1
            print(f"seed {seed} failed:", error, flush=True)
        worlds += 1
        if worlds % 100 == 0 or counts["astar"] + counts["clearance, astar"] >= options.paths:
            print(f"{worlds:,} worlds, {failures} failed, {time.process_time() - began:.0f} s")
            for name in sorted(counts):
                print(
                    f"  {name}: {counts[name]:,} paths, the worst {100 * (worst[name] - 1):.2f}% over",
                    flush=True,
                )
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
