"""Dijkstra's search over sites and windows, outward from the goals."""

import math

from navmesh.fields.memory import Field
from navmesh.fields.windows import edge_key, trim, way_through
from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, crossing_fraction, lerp, norm, scaled, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Filter, across, cost_of
from navmesh.query.heap import lift, pop, push
from navmesh.support.arrays import (
    Int32s,
    Records,
)


@kernel
def list_triangles(mesh: Mesh, filter: Filter, field: Field, last_site: Int32s) -> bool:
    """List the triangles that each site touches. False if they do not fit."""
    count, listed = 0, field.site_triangles
    for index in range(len(field.sites)):
        site = field.sites[index]
        if count + 3 > len(listed):
            return False
        field.site_start[index] = done = count
        listed[count], last_site[site.triangle] = site.triangle, index
        count += 1
        while done < count:
            if count + 3 > len(listed):
                return False
            for edge in range(3 * listed[done], 3 * listed[done] + 3):
                twin = across(mesh, filter, edge, ANY_COST)
                if twin != WALL and last_site[triangle_of(twin)] != index and _touches(mesh, edge, site.xy):
                    listed[count], last_site[triangle_of(twin)] = triangle_of(twin), index
                    count += 1
            done += 1
    field.site_start[len(field.sites)] = count
    return True


@kernel
def spread(mesh: Mesh, filter: Filter, field: Field, margin: int) -> bool:
    """Go on with the search. False if fewer than `margin` windows are free: make more, and call again."""
    while field.heap.size:
        if field.window_count + margin > len(field.windows):
            return False
        item = pop(field.heap)
        if item < len(field.sites):
            _settle(mesh, filter, field, item)
        else:
            _look_through(mesh, filter, field, item - len(field.sites))
    return True


@subkernel
def _settle(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    site = field.sites[index]
    site.is_settled = True
    if site.entry != NONE:
        _improve(mesh, field, site.entry, site.cost + site.toll, site.xy, site)
    for place in range(field.site_start[index], field.site_start[index + 1]):
        triangle = field.site_triangles[place]
        rate = cost_of(mesh, filter, triangle)
        for pair in range(field.triangle_start[triangle], field.triangle_start[triangle + 1]):
            other = field.triangle_sites[pair]
            if not field.sites[other].is_settled:
                cost = site.cost + rate * norm(field.sites[other].xy - site.xy)
                _improve(mesh, field, other, cost, site.xy, site)
        for edge in range(3 * triangle, 3 * triangle + 3):
            if site.is_turning and not _touches(mesh, edge, site.xy):
                _open(mesh, filter, field, index, edge, 0.0, 1.0)


@subkernel
def _look_through(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    window = field.windows[index]
    edge, site = window.edge, field.sites[window.site]
    triangle = triangle_of(edge)
    rate = cost_of(mesh, filter, triangle)
    if not trim(mesh, field, window, rate):
        return
    window.next_in_triangle, field.first_in_triangle[triangle] = field.first_in_triangle[triangle], index
    for pair in range(field.triangle_start[triangle], field.triangle_start[triangle + 1]):
        other = field.triangle_sites[pair]
        if not field.sites[other].is_settled:
            length, target = way_through(mesh, window, site.xy, field.sites[other].xy)
            _improve(mesh, field, other, site.cost + rate * length, target, site)

    a, b, apex = mesh.xy[edge], mesh.xy[next_edge(edge)], mesh.xy[previous_edge(edge)]
    parting = crossing_fraction(a, b, site.xy, apex - site.xy)
    low_ray, high_ray = lerp(a, b, window.low) - site.xy, lerp(a, b, window.high) - site.xy
    if window.low < parting:
        low = crossing_fraction(a, apex, site.xy, low_ray)
        high = crossing_fraction(a, apex, site.xy, high_ray) if window.high < parting else 1.0
        _open(mesh, filter, field, window.site, previous_edge(edge), low, high)
    if window.high > parting:
        low = crossing_fraction(apex, b, site.xy, low_ray) if window.low > parting else 0.0
        high = crossing_fraction(apex, b, site.xy, high_ray)
        _open(mesh, filter, field, window.site, next_edge(edge), low, high)


@subkernel
def _open(mesh: Mesh, filter: Filter, field: Field, site: int, leaving: int, low: float, high: float) -> None:
    """Queue a window on the twin of `leaving`. It stops at a change of cost, where knots take over."""
    edge, rate = mesh.twin[leaving], cost_of(mesh, filter, triangle_of(leaving))
    if edge == WALL or cost_of(mesh, filter, triangle_of(edge)) != rate:
        return
    low, high = clamp(low, 0.0, 1.0), clamp(high, 0.0, 1.0)
    first, last = lerp(mesh.xy[edge], mesh.xy[leaving], low), lerp(mesh.xy[edge], mesh.xy[leaving], high)
    if high <= low or norm(last - first) <= mesh.touch:
        return
    index, key = field.window_count, edge_key(mesh, edge)
    field.window_count += 1
    window = field.windows[index]
    window.site, window.edge = site, edge
    window.low, window.high, window.seen_low, window.seen_high = low, high, low, high
    window.next_on_edge, field.first_on_edge[key] = field.first_on_edge[key], index
    nearest = segment_distance(first, last, field.sites[site].xy)
    push(field.heap, len(field.sites) + index, field.sites[site].cost + rate * nearest)


@subkernel
def _improve(mesh: Mesh, field: Field, index: int, cost: float, target: complex, source: Records) -> None:
    """Offer a site a way that heads for `target`, and goes on by the site `source`."""
    site = field.sites[index]
    if cost < site.cost and not site.is_settled:
        if site.cost == math.inf:
            push(field.heap, index, cost)
        else:
            lift(field.heap, field.heap.place[index], index, cost)
        distance = norm(target - site.xy)
        site.heading = scaled(target - site.xy, 1 / distance) if distance > mesh.touch else source.heading
        site.cost = cost


@subkernel
def _touches(mesh: Mesh, edge: int, point: complex) -> bool:
    return segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], point) <= 2 * mesh.touch
