"""The cost and the direction at a point."""

import math

import numpy as np

from navmesh.arrays import Floats, Ints, Records
from navmesh.geometry.plane import clamp, cross, dot, lerp, norm, scaled
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.arrays import NONE, Mesh
from navmesh.query.fields.memory import Field
from navmesh.query.fields.windows import way_through
from navmesh.query.rules import Rules, cost_of
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, snap


def snap_all(mesh: Mesh, rules: Rules, scratch: Scratch, points: Floats, reach: float) -> tuple[Ints, Floats]:
    """The triangle, or NONE, and the complex ground position of each of (n, 3) points."""
    triangles, xy = np.empty(len(points), np.int32), np.empty(len(points), complex)
    _snap_all(mesh, rules, scratch, np.array(points, np.float64, order="C"), float(reach), triangles, xy)
    return triangles, xy


def read_field(mesh: Mesh, rules: Rules, field: Field, triangles: Ints, xy: Floats) -> tuple[Floats, Floats]:
    """The cost and the complex unit direction at each snapped point."""
    costs, headings = np.full(len(xy), np.inf), np.zeros(len(xy), complex)
    _read_all(mesh, rules, field, triangles, xy, costs, headings)
    return costs, headings


@kernel
def _snap_all(
    mesh: Mesh, rules: Rules, scratch: Scratch, points: Floats, reach: float, triangles: Ints, xy: Floats
) -> None:
    for index in range(len(points)):
        point = complex(points[index, 0], points[index, 1])
        triangles[index], xy[index], _ = snap(mesh, rules, scratch, point, points[index, 2], reach, ANYWHERE)


@kernel
def _read_all(
    mesh: Mesh, rules: Rules, field: Field, triangles: Ints, xy: Floats, costs: Floats, headings: Floats
) -> None:
    for index in range(len(xy)):
        if triangles[index] != NONE:
            rate = cost_of(mesh, rules, triangles[index])
            costs[index], headings[index] = _read(mesh, field, triangles[index], xy[index], rate)


@subkernel
def _read(mesh: Mesh, field: Field, triangle: int, point: complex, rate: float) -> tuple[float, complex]:
    best, target, source, sites = math.inf, point, NONE, field.sites
    index = field.first_in_triangle[triangle]
    while index != NONE:
        window = field.windows[index]
        length, first_stop = way_through(mesh, window, sites[window.site].xy, point)
        if sites[window.site].cost + rate * length < best:
            best, target, source = sites[window.site].cost + rate * length, first_stop, window.site
        index = window.next_in_triangle
    if source != NONE and target == sites[source].xy:
        for knot in range(source - 1 if source else 0, source + 1):
            if sites[knot].has_next:
                cost, between = _between_knots(sites[knot], sites[knot + 1], point, rate)
                if cost < best:
                    best, target = cost, between

    stop = field.triangle_start[triangle + 1]
    for pair in range(field.triangle_start[triangle], stop):
        index = field.triangle_sites[pair]
        if sites[index].has_next and pair + 1 < stop and field.triangle_sites[pair + 1] == index + 1:
            cost, between = _between_knots(sites[index], sites[index + 1], point, rate)
        else:
            cost, between = sites[index].cost + rate * norm(sites[index].xy - point), sites[index].xy
        if cost < best:
            best, target, source = cost, between, index

    if source == NONE:
        return best, 0j
    distance = norm(target - point)
    return best, scaled(target - point, 1 / distance) if distance > 4 * mesh.touch else sites[source].heading


@subkernel
def _between_knots(first: Records, second: Records, point: complex, rate: float) -> tuple[float, complex]:
    """The best way to the span between two knots, along which the cost changes evenly, and where it meets it."""
    along, rise = second.xy - first.xy, second.cost - first.cost
    sine = rise / (rate * norm(along))  # of the angle at which the way meets it, by Snell's law
    fraction = 0.0 if rise > 0 else 1.0
    if abs(sine) < 1:
        aside = abs(cross(along, point - first.xy)) * sine / math.sqrt(1 - sine * sine)
        fraction = clamp((dot(along, point - first.xy) - aside) / dot(along, along), 0.0, 1.0)
    target = lerp(first.xy, second.xy, fraction)
    return first.cost + fraction * rise + rate * norm(target - point), target
