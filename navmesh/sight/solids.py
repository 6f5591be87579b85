"""Casts lines of sight at obstacles, which are prisms and cylinders of their true size."""

import math

import numpy as np
import shapely

from navmesh.carving.cuts import Placement, middle_of, turn_of
from navmesh.geometry import plane
from navmesh.geometry.plane import as_complex, greater, lesser
from navmesh.geometry.polygons import segments_of
from navmesh.geometry.poses import Pose
from navmesh.geometry.shapes import Volume
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, subkernel
from navmesh.mesh.box_tree import BoxIndex, BoxTree, extent_round
from navmesh.sight.rays import FRACTION, Ray, Vector, is_settled, minus, ray_of, record_hit
from navmesh.support.arrays import Float64Rows, Floats, Ints, spans

_CORNER_SLACK = 1e-9  # of a side, so that no ray slips between two


class SolidTable(Bundle):
    """A row for each solid, which is upright in its own coordinates, with its middle at their origin."""

    poses: Floats = column(np.float64, 3, 4)  # as `Pose.matrix`
    half_height: Floats = column(np.float64)
    radius: Floats = column(np.float64)  # of a cylinder, and of a circle round a prism
    first_side: Ints = column(np.int64)
    side_count: Ints = column(np.int64)  # 0 for a cylinder
    sides: Floats = column(np.complex128, 2)
    tree: BoxTree = part(BoxTree)


class Solids:
    """Keeps a `SolidTable` up to date. Adding, moving or removing a solid costs the same however many there are."""

    def __init__(self) -> None:
        self.table = SolidTable()
        self._boxes = BoxIndex(self.table.tree)
        self._rows: dict[int, tuple[int, Volume]] = {}  # by key
        self._free_rows: list[int] = []
        self._sides_used = 0

    def put(self, key: int, placement: Placement, carrier: Pose) -> None:
        """Adds a solid or moves it. `carrier` is the pose of the surface that it rides on."""
        if key not in self._rows or self._rows[key][1] is not placement.volume:
            self.drop(key)
            self._rows[key] = self._add(placement.volume), placement.volume
        table, row, turn = self.table, self._rows[key][0], turn_of(placement.angle)
        (x, y, height), reach = placement.center, table.radius[row]
        table.poses[row] = (turn.real, -turn.imag, 0, x), (turn.imag, turn.real, 0, y), (0, 0, 1, height)
        if not carrier.is_identity:
            table.poses[row] = carrier.matrix @ np.vstack([table.poses[row], (0, 0, 0, 1)])
            reach = math.hypot(reach, table.half_height[row])
        self._boxes.put(row, extent_round(complex(*table.poses[row, :2, 3]), reach))

    def drop(self, key: int) -> None:
        """Removes a solid, if it is there."""
        if key in self._rows:
            row, _ = self._rows.pop(key)
            self._boxes.drop(row)
            self._free_rows.append(row)

    def _add(self, volume: Volume) -> int:
        """Writes the shape of a solid into a free row, and returns the row."""
        table, (x, y, _) = self.table, middle_of(volume)
        row = self._free_rows.pop() if self._free_rows else len(self._rows)
        if row == len(table.radius):
            table.resize(2 * row + 8, "poses", "half_height", "radius", "first_side", "side_count")
        is_round = isinstance(volume.core, shapely.Point)
        sides = as_complex(segments_of([] if is_round else volume.footprint())) - complex(x, y)
        if self._sides_used + len(sides) > len(table.sides):
            self._pack_sides(len(sides))
        table.first_side[row], table.side_count[row] = self._sides_used, len(sides)
        table.sides[self._sides_used : self._sides_used + len(sides)] = sides
        self._sides_used += len(sides)
        table.half_height[row] = (volume.top - volume.bottom) / 2
        table.radius[row] = np.abs(sides).max(initial=volume.rounding)
        return row

    def _pack_sides(self, wanted: int) -> None:
        """Forgets the sides of removed solids, and leaves room for as many again as are in use or `wanted`."""
        table, rows = self.table, np.array([row for row, _ in self._rows.values()], int)
        counts = table.side_count[rows]
        table.sides, self._sides_used = table.sides[spans(table.first_side[rows], counts)], int(counts.sum())
        table.first_side[rows] = np.cumsum(counts) - counts
        table.resize(2 * (self._sides_used + wanted), "sides")


@kernel
def cast_at_solids(
    table: SolidTable, level_size: float, starts: Float64Rows, goals: Float64Rows, answers: Float64Rows
) -> None:
    """Records each ray's first hit on a solid, if that comes before the hit that it has."""
    width = len(table.tree.items)
    for row in range(len(answers) if width else 0):
        ray, answer, node = ray_of(starts[row], goals[row], level_size), answers[row], 1
        while node and not is_settled(answer):
            is_met = _passes_over(table.tree.boxes[node], ray, lesser(answer[FRACTION], 1.0))
            if is_met and node < width:
                node *= 2
                continue
            if is_met:
                _try_solid(table, table.tree.items[node - width], ray, answer)
            while node & 1:  # go up past the right children, and on to the next subtree
                node >>= 1
            node += node > 0


@hot_subkernel
def _passes_over(box: Floats, ray: Ray, limit: float) -> bool:
    """Tells whether a ray, as far as the fraction `limit`, meets a box of the tree when seen from above."""
    if box[0] == -math.inf:
        return False
    half_x, half_y = (box[2] + box[0]) / 2 + ray.touch, (box[3] + box[1]) / 2 + ray.touch
    run_x, run_y = ray.along[0] * limit / 2, ray.along[1] * limit / 2
    x, y = (box[2] - box[0]) / 2 - ray.start[0], (box[3] - box[1]) / 2 - ray.start[1]
    return (
        abs(x - run_x) <= half_x + abs(run_x)
        and abs(y - run_y) <= half_y + abs(run_y)
        and abs(run_x * y - run_y * x) <= abs(run_x) * half_y + abs(run_y) * half_x
    )


@subkernel
def _try_solid(table: SolidTable, solid: int, ray: Ray, answer: Floats) -> None:
    """Records where a ray enters one solid, if it does and that is its first hit so far."""
    pose, half = table.poses[solid], table.half_height[solid]
    x, y, height = _turned_back(pose, minus(ray.start, (pose[0, 3], pose[1, 3], pose[2, 3])))
    run_x, run_y, rise = _turned_back(pose, ray.along)
    start, along = complex(x, y), complex(run_x, run_y)

    # The part of the ray between the solid's bottom and top, less the ends, which may touch it.
    enters, leaves = -math.inf, math.inf
    if rise != 0:
        enters, leaves = (
            (-math.copysign(half, rise) - height) / rise,
            (math.copysign(half, rise) - height) / rise,
        )
    elif abs(height) > half:
        return
    low, high = greater(enters, ray.end_fraction), lesser(leaves, 1 - ray.end_fraction)
    if low > high:
        return
    fraction, facing, up = math.inf, 0j, 0.0
    if not _holds(table, solid, start + along * low):
        fraction, facing = _first_side(table, solid, start, along, low)
    elif enters >= 0:
        fraction, up = enters, -math.copysign(1.0, rise)
    else:
        fraction = 0.0
    if fraction <= high and fraction < answer[FRACTION]:
        record_hit(answer, fraction, _turned(pose, (facing.real, facing.imag, up)))


@subkernel
def _holds(table: SolidTable, solid: int, point: complex) -> bool:
    """Tells whether a solid's footprint holds a point."""
    if table.side_count[solid] == 0:
        return plane.norm(point) < table.radius[solid]
    is_inside = False
    for side in range(table.first_side[solid], table.first_side[solid] + table.side_count[solid]):
        a, b = table.sides[side, 0] - point, table.sides[side, 1] - point
        if (a.imag > 0) != (b.imag > 0) and (plane.cross(a, b) > 0) == (b.imag > 0):
            is_inside = not is_inside
    return is_inside


@subkernel
def _first_side(
    table: SolidTable, solid: int, start: complex, along: complex, low: float
) -> tuple[float, complex]:
    """Returns the least fraction from `low` on at which a ray meets the footprint's outline, or inf, and the normal."""
    best, normal, square = math.inf, 0j, plane.dot(along, along)
    if table.side_count[solid] == 0 and square > 0:
        nearest = -plane.dot(start, along) / square
        gap = table.radius[solid] ** 2 - plane.cross(start, along) ** 2 / square
        if gap >= 0 and nearest >= low:
            best = nearest - math.sqrt(gap / square)
            normal = start + along * best
    for side in range(table.first_side[solid], table.first_side[solid] + table.side_count[solid]):
        offset, edge = table.sides[side, 0] - start, table.sides[side, 1] - table.sides[side, 0]
        turn = plane.cross(along, edge)
        if turn != 0 and abs(plane.cross(offset, along) / turn - 0.5) <= 0.5 + _CORNER_SLACK:
            fraction = plane.cross(offset, edge) / turn
            if low <= fraction < best:
                best, normal = fraction, edge * complex(0, math.copysign(1.0, turn))
    return best, plane.unit(normal)


@hot_subkernel
def _turned(pose: Floats, v: Vector) -> Vector:
    """Returns a vector, turned from a solid's own coordinates to the world's."""
    return (
        pose[0, 0] * v[0] + pose[0, 1] * v[1] + pose[0, 2] * v[2],
        pose[1, 0] * v[0] + pose[1, 1] * v[1] + pose[1, 2] * v[2],
        pose[2, 0] * v[0] + pose[2, 1] * v[1] + pose[2, 2] * v[2],
    )


@hot_subkernel
def _turned_back(pose: Floats, v: Vector) -> Vector:
    return (
        pose[0, 0] * v[0] + pose[1, 0] * v[1] + pose[2, 0] * v[2],
        pose[0, 1] * v[0] + pose[1, 1] * v[1] + pose[2, 1] * v[2],
        pose[0, 2] * v[0] + pose[1, 2] * v[1] + pose[2, 2] * v[2],
    )
