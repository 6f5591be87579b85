"""The least costs on a mesh, by Dijkstra's search over many points on each edge. It shares no code with the searches.

It reads the mesh's triangles and connections. Each result is the cost of a real path, and so a little above the least.
"""

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

POINTS = 12  # on an edge, both ends included


def least_costs(mesh, filter, starts, goals):
    """For pairs of points on a mesh with one floor on each surface; inf where no way leads from one to the other."""
    pool, rates = mesh._world.mesh, np.array([mesh.get_area_cost(area) for area in range(32)])
    rates[(filter.area_mask >> np.arange(32)) & 1 == 0] = np.inf
    triangles = np.flatnonzero(pool.alive & np.isfinite(rates[pool.area]))
    nodes = {triangle: [] for triangle in triangles.tolist()}
    shares = np.linspace(0, 1, POINTS if pool.is_flat else POINTS // 2)
    places, arcs = [], []

    def add(points, *owners):
        numbers = list(range(len(places), len(places) + len(points)))
        places.extend(points)
        for triangle in owners:
            nodes[triangle] += numbers
        return numbers

    for edge in (3 * triangles[:, None] + np.arange(3)).ravel().tolist():
        if (twin := pool.twin[edge]) > edge and twin // 3 in nodes:
            add(pool.xy[edge] + (pool.xy[twin] - pool.xy[edge]) * shares, edge // 3, twin // 3)
    for link in np.asarray(pool.connections):
        if link["triangle"] in nodes and link["landing"] in nodes and np.isfinite(rates[link["area"]]):
            points = np.unique(link["first"] + (link["last"] - link["first"]) * shares)
            toll = link["length"] * (
                rates[link["area"]] if link["cost_modifier"] < 0 else link["cost_modifier"]
            )
            ends = add(points, link["triangle"]), add(points + link["offset"], link["landing"])
            arcs.append(np.array([*ends, np.full(len(points), toll)]))
    ends = [
        add([point], triangle)[0]
        for triangle, point in _located(
            pool, triangles, mesh._world.frame.points(np.vstack([starts, goals]), "ends")
        )
    ]

    places = np.array(places)
    for triangle, own in nodes.items():
        tails, heads = np.repeat(own, len(own)).astype(int), np.tile(own, len(own)).astype(int)
        lengths, climbs = _along_the_ground(pool, triangle, places[tails], places[heads])
        arcs.append(
            np.array([tails, heads, rates[pool.area[triangle]] * lengths + filter.climb_cost * climbs])
        )
    arcs = np.hstack(arcs)
    arcs = arcs[:, np.argsort(arcs[2])]
    tails, heads, costs = arcs[:, np.unique(arcs[0] * len(places) + arcs[1], return_index=True)[1]]
    graph = scipy.sparse.csr_matrix(
        (costs + 1e-12, (tails.astype(int), heads.astype(int))), (len(places),) * 2
    )
    return scipy.sparse.csgraph.dijkstra(graph, indices=ends[: len(starts)])[
        range(len(starts)), ends[len(starts) :]
    ]


def _along_the_ground(pool, triangle, starts, ends):
    """The length of each straight walk within a triangle, and the height that it gains."""
    runs, base = ends - starts, pool.parent[triangle]
    if pool.is_flat:
        return abs(runs), 0
    details = slice(pool.detail_start[pool.polygon[base]], pool.detail_stop[pool.polygon[base]])
    xy, heights = pool.detail_xy[details], pool.detail_height[details]
    if len(xy) == 0:
        xy, heights = pool.xy.reshape(-1, 3)[[base]], pool.height.reshape(-1, 3)[[base]]
    # Each walk is clipped to each flat triangle. It is moved a hair inward, so that no stretch counts twice.
    starts = starts + 1e-7 * (pool.xy[3 * triangle : 3 * triangle + 3] @ [0.31, 0.33, 0.36] - starts)
    sides = np.roll(xy, -1, axis=1) - xy
    depths, rates = (
        (sides.conj() * (starts[:, None, None] - xy)).imag,
        (sides.conj() * runs[:, None, None]).imag,
    )
    limits = -depths / np.where(rates == 0, 1e-300, rates)
    shares = np.where(rates < 0, limits, 1).min(axis=2).clip(0, 1) - np.where(rates >= 0, limits, 0).max(
        axis=2
    ).clip(0, 1)
    shares = shares.clip(0)
    rises = (rates * np.roll(heights, -2, axis=1)).sum(axis=2) / (sides[:, 0].conj() * sides[:, 1]).imag
    # A walk that the clipping has lost must not seem cheap.
    lost = 1e3 * abs(runs) * (1 - 1e-5 - shares.sum(axis=1)).clip(0)
    return (shares * np.hypot(abs(runs)[:, None], rises)).sum(axis=1) + lost, (shares * rises.clip(0)).sum(
        axis=1
    )


def _located(pool, triangles, points):
    """The triangle that holds each point of the world, and the point in the coordinates of its surface."""
    layout, corners = pool.layout, pool.xy.reshape(-1, 3)[triangles]
    poses = layout.poses[layout.surface_of[layout.tile_of[pool.parent[triangles]]]]
    for x, y, *_ in points:
        local = (x - poses[:, 0, 3] + 1j * (y - poses[:, 1, 3])) / (poses[:, 0, 0] + 1j * poses[:, 1, 0])
        sides = np.roll(corners, -1, axis=1) - corners
        best = ((sides.conj() * (local[:, None] - corners)).imag / abs(sides)).min(axis=1).argmax()
        yield triangles[best], local[best]
