"""Independent answers for tests: a brute-force visibility graph, and seeded random levels."""

import heapq
import itertools
import math

import numpy as np
import shapely
import shapely.affinity

SLACK = 1e-7


class VisibilityGraph:
    """True shortest paths in a shapely region. Parts that touch only at a point are not joined there."""

    def __init__(self, region):
        self.region = shapely.orient_polygons(region)
        self._padded = self.region.buffer(SLACK, join_style="mitre")
        shapely.prepare(self._padded)
        self._wedges = _wedges(self.region)
        self._pinches = [point for point, wedges in self._wedges.items() if len(wedges) > 1]
        self.corners = [
            (point, wedge)
            for point, wedges in self._wedges.items()
            for wedge in wedges
            if wedge[1] > math.pi + 1e-9
        ]
        self._edges = [[] for _ in self.corners]
        for (i, a), (j, b) in itertools.combinations(enumerate(self.corners), 2):
            if self._joins(a, b):
                self._edges[i].append((j, abs(a[0] - b[0])))
                self._edges[j].append((i, abs(a[0] - b[0])))

    def sees(self, a, b):
        """Whether the straight way between two (x, y) points stays inside."""
        return self._joins((complex(*a), None), (complex(*b), None))

    def distance(self, start, goal):
        """The length of the shortest path, or inf."""
        start, goal = (complex(*start), None), (complex(*goal), None)
        if self._joins(start, goal):
            return abs(start[0] - goal[0])
        queue = [(abs(start[0] - c[0]), i) for i, c in enumerate(self.corners) if self._joins(start, c)]
        heapq.heapify(queue)
        best, done = math.inf, set()
        while queue and queue[0][0] < best:
            length, here = heapq.heappop(queue)
            if here not in done:
                done.add(here)
                if self._joins(self.corners[here], goal):
                    best = min(best, length + abs(self.corners[here][0] - goal[0]))
                for there, step in self._edges[here]:
                    heapq.heappush(queue, (length + step, there))
        return best

    def holds(self, corners):
        """Whether a polyline stays inside, and slips through no pinch."""
        points = [complex(*corner) for corner in corners]
        turns_fit = all(
            self._passes(pinch, before - here, after - here)
            for before, here, after in zip(points, points[1:], points[2:], strict=False)
            for pinch in self._pinches
            if abs(pinch - here) < SLACK
        )
        return turns_fit and all(self.sees(a, b) for a, b in itertools.pairwise(corners))

    def is_taut(self, corners):
        """Whether every inner corner is a vertex, with a wall on the inside of the turn."""
        points = [complex(*corner) for corner in corners]
        for before, here, after in zip(points, points[1:], points[2:], strict=False):
            back, on = (before - here) / abs(before - here), (after - here) / abs(after - here)
            if abs(back + on) < 1e-12 or min(abs(here - vertex) for vertex in self._wedges) > SLACK:
                return False
            vertex = min(self._wedges, key=lambda vertex: abs(here - vertex))
            inward = back + on
            if any(
                _within(wedge, inward, -1e-9) and _sweep(wedge, back, on) < math.pi
                for wedge in self._wedges[vertex]
            ):
                return False
        return True

    def _joins(self, first, second):
        (a, a_wedge), (b, b_wedge) = first, second
        if abs(a - b) < SLACK:
            return a_wedge is None or b_wedge is None
        if (a_wedge and not _within(a_wedge, b - a)) or (b_wedge and not _within(b_wedge, a - b)):
            return False
        if not self._padded.covers(shapely.LineString([(a.real, a.imag), (b.real, b.imag)])):
            return False
        for pinch in self._pinches:
            place = (pinch - a) / (b - a) * abs(b - a)
            is_on_the_way = abs(place.imag) < SLACK and SLACK < place.real < abs(b - a) - SLACK
            if is_on_the_way and not self._passes(pinch, a - b, b - a):
                return False
        return True

    def _passes(self, pinch, back, on):
        return any(_within(wedge, back) and _within(wedge, on) for wedge in self._wedges[pinch])


def _wedges(region):
    """For each vertex, the free sectors round it, as (first direction, angle counter-clockwise)."""
    rings = [[complex(*xy) for xy in ring.coords] for ring in shapely.get_rings(shapely.get_parts(region))]
    edges = [(a, b) for ring in rings for a, b in itertools.pairwise(ring) if a != b]
    starts, ends = np.array(edges).T
    wedges = {}
    for point in dict.fromkeys(starts.tolist()):
        lengths = np.abs(ends - starts)
        place = (point - starts) / (ends - starts) * lengths
        on_line = np.abs(place.imag) < 1e-11
        leaving = (ends - starts)[on_line & (place.real > -1e-11) & (place.real < lengths - 1e-11)]
        arriving = (starts - ends)[on_line & (place.real > 1e-11) & (place.real < lengths + 1e-11)]
        wedges[point] = [
            (out, float(np.min(np.angle(arriving / out) % math.tau))) for out in leaving.tolist()
        ]
    return wedges


def _angle_in(wedge, direction):
    return (np.angle(direction / wedge[0]) + 1e-7) % math.tau - 1e-7


def _within(wedge, direction, slack=1e-7):
    return -slack <= _angle_in(wedge, direction) <= wedge[1] + slack


def _sweep(wedge, first, second):
    return abs(_angle_in(wedge, first) - _angle_in(wedge, second))


def random_obstacles(seed):
    """Obstacles for the room box(0, 0, 12, 12).

    By turns: grid cells, rich in collinear corners and pinches; boxes on whole numbers; slanted triangles on
    whole numbers; and turned boxes anywhere.
    """
    random = np.random.default_rng(seed)
    if seed % 4 == 0:
        cells = np.argwhere(random.random((8, 8)) < 0.3) * 1.5
        return [shapely.box(x, y, x + 1.5, y + 1.5) for x, y in cells]
    if seed % 4 == 1:
        return [shapely.box(*at, *(at + random.integers(1, 5, 2))) for at in random.integers(-1, 12, (10, 2))]
    if seed % 4 == 2:
        shapes = [
            shapely.Polygon(at + random.integers(-3, 4, (3, 2))) for at in random.integers(0, 13, (9, 2))
        ]
        return [shape for shape in shapes if shape.area > 0]
    boxes = [
        shapely.box(*at, *(at + random.uniform(0.3, (5, 1.5)))) for at in random.uniform(-1, 11, (10, 2))
    ]
    return [shapely.affinity.rotate(box, random.uniform(0, 180)) for box in boxes]


def random_level(seed):
    """The free ground among `random_obstacles`."""
    free = shapely.difference(
        shapely.box(0, 0, 12, 12), shapely.union_all(random_obstacles(seed)), grid_size=1e-8
    )
    parts = [part for part in shapely.get_parts(free) if part.area > 1e-6]
    return shapely.from_wkb(shapely.MultiPolygon(parts).wkb)


def random_places(region, count, seed):
    """Points in the open, on walls and on vertices; none where parts touch, as that has two answers."""
    random = np.random.default_rng(seed)
    rings = [np.array(ring.coords) for ring in shapely.get_rings(shapely.get_parts(region))]
    pinches = [point for point, wedges in _wedges(shapely.orient_polygons(region)).items() if len(wedges) > 1]
    places = []
    while len(places) < count:
        ring = rings[random.integers(len(rings))]
        a, b = ring[(first := random.integers(len(ring) - 1)) : first + 2]
        anywhere = random.uniform(region.bounds[:2], region.bounds[2:])
        point = (a, (a + b) / 2, np.round(anywhere), anywhere, anywhere)[random.integers(5)]
        if region.distance(shapely.Point(point)) < 1e-12 and all(
            abs(complex(*point) - p) > 1e-6 for p in pinches
        ):
            places.append(point)
    return np.array(places)
