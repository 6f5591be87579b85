"""Random edits with shapes that nearly coincide, run along each other or touch, each compared with shapely.

    python -m tests.world.stress --edits 1000000

Whether a gap of a few merge distances is open is not defined, so answers must lie between those for the shapes
shrunk by a hair and grown by a hair.
"""

import argparse
import itertools
import time

import numpy as np
import shapely
from shapely import affinity, box

import navmesh as nm

FLOOR = box(0, 0, 12, 12) - box(4, 4, 6, 7)
HAIR = 4e-6
RADIUS = 0.3
EDITS_A_LEVEL = 40


class Level:
    def __init__(self, seed):
        random = self.random = np.random.default_rng(seed)
        self.turn = np.exp(
            1j * random.choice([0, random.uniform(0, 2 * np.pi), 10 ** random.uniform(-10, -6)])
        )
        self.shift = random.choice([0, 1000, 1000, 1e5]) * (1 + 1j)
        self.most = random.choice([4, 8, 24])  # the last is enough to halve cells
        self.floor = shapely.transform(FLOOR, lambda xy: self.placed(xy @ (1, 1j)))
        self.mesh = nm.from_polygons(self.floor)
        self.shapes = {}

    def placed(self, points):
        points = np.asarray(points) * self.turn + self.shift
        return np.stack([points.real, points.imag], axis=-1)

    def jitter(self, count):
        size = self.random.choice(
            [0, 10 ** self.random.uniform(-8.5, -5.5), 10 ** self.random.uniform(-13, -8)]
        )
        return self.random.uniform(-size, size, (count, 2))

    def new_shape(self):
        random, kind = self.random, self.random.random()
        corner, (width, depth) = complex(*random.integers(-1, 12, 2)), random.integers(1, 5, 2)
        ring = np.array(
            [0, width, width + 1j * depth, 1j * depth] if kind < 0.7 else [0, width, 1 + 1j * depth]
        )
        if kind > 0.9:
            ring = width / 2 * np.exp(2j * np.pi * np.arange(24) / 24)
        shape = shapely.Polygon(self.placed(corner + ring) + self.jitter(len(ring)))
        return shape.buffer(10 ** random.uniform(-8, -5.5), quad_segs=2) if kind < 0.1 else shape

    def edit(self):
        random, action = self.random, self.random.random()
        if not self.shapes or (action < 0.6 and len(self.shapes) < self.most):
            shape = self.new_shape()
            self.shapes[self.mesh.add_area(shape, 3 if action < 0.1 else nm.NOT_WALKABLE)] = shape
            return
        handle = list(self.shapes)[random.integers(len(self.shapes))]
        if action < 0.9:
            step = complex(*random.integers(-2, 3, 2)) * self.turn
            offset = self.jitter(1)[0] + (step.real, step.imag)
            handle.move_to(handle.position + offset)
            self.shapes[handle] = affinity.translate(self.shapes[handle], *offset)
        else:
            handle.remove()
            del self.shapes[handle]

    def check(self):
        solids = [shape for handle, shape in self.shapes.items() if handle.area == nm.NOT_WALKABLE]
        paints = [shape for handle, shape in self.shapes.items() if handle.area == 3]
        narrow, wide = (
            _grown(self.floor, -hair) - shapely.union_all(_grown(solids, hair)) for hair in (HAIR, -HAIR)
        )
        vertices, triangles, areas = self.mesh.calculate_triangulation()
        a, b, c = (vertices @ (1, 1j))[triangles].T
        sizes = ((b - a).conj() * (c - a)).imag / 2
        assert (sizes > 1e-12 * np.abs([b - a, c - b, a - c]).max(axis=0)).all(), "a triangle is flat"
        assert narrow.area <= sizes.sum() <= wide.area, "the area is wrong"
        if paints:
            least, most = (
                (free & shapely.union_all(_grown(paints, hair))).area
                for free, hair in ((narrow, -HAIR), (wide, HAIR))
            )
            assert least - 1e-9 <= sizes[areas == 3].sum() <= most + 1e-9, "the painted area is wrong"

        points = self.placed(self.random.uniform(0, 12, (16, 2)) @ (1, 1j))
        points = points[shapely.contains_xy(narrow, *points.T)][:6]
        if len(points) > 1:
            self.check_paths(points[:-1], points[1:], narrow, wide)

    def check_paths(self, starts, goals, narrow, wide):
        even = {3: 1}
        paths = self.mesh.calculate_paths(
            starts, goals, snap_distance=HAIR, filter=nm.QueryFilter(area_costs=even)
        )
        assert (paths.status != nm.PathStatus.INVALID).all(), "free floor is gone"
        found = paths.status == nm.PathStatus.COMPLETE
        assert (_are_joined(narrow, starts, goals) <= found).all(), "an open way is shut"
        assert (found <= _are_joined(wide, starts, goals)).all(), "a shut way is open"

        paths = self.mesh.calculate_paths(
            starts, goals, filter=nm.QueryFilter(clearance=RADIUS, area_costs=even)
        )
        found, walls = paths.status == nm.PathStatus.COMPLETE, wide.boundary
        assert (_are_joined(narrow.buffer(-1.02 * RADIUS), starts, goals) <= found).all(), (
            "a wide way is shut"
        )
        for path in itertools.compress(paths, found):
            line = (
                shapely.LineString(path.corners) if len(path.corners) > 1 else shapely.Point(path.corners[0])
            )
            assert wide.intersects(line) and walls.distance(line) >= 0.99 * RADIUS, (
                "a path keeps no clearance"
            )


def _grown(shapes, distance):
    return shapely.buffer(shapes, distance, join_style="mitre")


def _are_joined(region, starts, goals):
    parts = shapely.get_parts(region)[:, None]
    return (shapely.contains_xy(parts, *starts.T) & shapely.contains_xy(parts, *goals.T)).any(axis=0)


def stress_level(seed, check_every=1):
    level = Level(seed)
    for count in range(1, EDITS_A_LEVEL + 1):
        level.edit()
        if count % check_every == 0:
            level.check()
    return level


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--edits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first level")
    parser.add_argument("--check-every", type=int, default=1, metavar="N", help="a check costs five edits")
    options, failures = parser.parse_args(), 0
    for count in range(1, options.edits // EDITS_A_LEVEL + 1):
        try:
            stress_level(options.seed + count - 1, options.check_every)
        except AssertionError as error:
            failures += 1
            print(f"seed {options.seed + count - 1}: {error}", flush=True)
        if count % 250 == 0:
            print(
                f"{count * EDITS_A_LEVEL:,} edits, {failures} failed, {time.process_time():.0f} s", flush=True
            )
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
