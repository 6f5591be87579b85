"""Grids of road, grass and swamp, and the least costs over them, found without navmesh."""

import numpy as np
import shapely

import navmesh as nm

BLOCKED, ROAD, GRASS, SWAMP = 0, 1, 2, 5  # a cell's value is its cost
AREAS = {GRASS: 3, SWAMP: 4}


def blobs(random, shape, width):
    """Smooth noise with a deviation of 1, in blobs about `width` cells across."""
    waves = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij"))
    noise = np.fft.ifft2(np.fft.fft2(random.normal(size=shape)) * np.exp(-((width * waves) ** 2))).real
    return (noise - noise.mean()) / noise.std()


def random_terrain(seed, size, blob_width=9):
    random = np.random.default_rng(seed)
    level = blobs(random, (size, size), blob_width)
    costs = np.where(level > 0.7, SWAMP, np.where(level < -1.3, BLOCKED, GRASS))
    roads = max(size // 24, 1)
    costs[random.choice(size, roads), :] = costs[:, random.choice(size, roads)] = ROAD
    return costs


def shape_of(cells):
    y, x = np.nonzero(cells)
    return shapely.union_all(shapely.box(x, y, x + 1, y + 1)).simplify(0)


def with_costs(mesh):
    for cost, area in AREAS.items():
        mesh.set_area_cost(area, cost)
    return mesh


def mesh_of(costs):
    areas = [(shape_of(costs == cost), area) for cost, area in AREAS.items() if (costs == cost).any()]
    return with_costs(nm.from_grid(costs != BLOCKED, areas=areas))


def least_costs(costs, source, links=(), steps=6):
    """From the centre of the cell `source` to the centre of each cell, indexed [y, x].

    This is Bellman and Ford's search over `steps` points on each side of a cell, all joined across it. Each result
    is the cost of a real path, and so a little above the least. A link is (from cell, to cell, cost).
    """
    rows, columns = costs.shape
    along = np.arange(steps)
    ring = np.r_[along, steps + 1j * along, steps - along + 1j * steps, 1j * (steps - along)]
    ring = np.append(ring, steps // 2 * (1 + 1j))
    y, x = np.nonzero(costs)
    xs, ys = x[:, None] * steps + ring.real.astype(int), y[:, None] * steps + ring.imag.astype(int)
    # Cells that only touch at a corner do not share it.
    free = np.pad(costs != BLOCKED, 1)
    sharing = np.zeros((rows * steps + 1, columns * steps + 1), bool)
    sharing[::steps, ::steps] = (
        (free[1:, 1:] == free[:-1, :-1]) & (free[1:, :-1] == free[:-1, 1:]) & (free[1:, 1:] != free[1:, :-1])
    )
    layers = (sharing[ys, xs] & (ring.imag == 0)).astype(int)
    crossing = np.abs(ring[:, None] - ring) / steps

    least = np.full((2, *sharing.shape), np.inf)
    centres, expanded = least[0, steps // 2 :: steps, steps // 2 :: steps], np.full(xs.shape, np.inf)
    centres[source[1], source[0]] = 0
    while len(cells := np.flatnonzero((least[layers, ys, xs] < expanded).any(axis=1))):
        places = layers[cells], ys[cells], xs[cells]
        expanded[cells] = least[places]
        through = expanded[cells, :, None] + costs[y[cells], x[cells], None, None] * crossing
        np.minimum.at(least, places, through.min(axis=1))
        for (x0, y0), (x1, y1), cost in links:
            centres[y1, x1] = min(centres[y1, x1], centres[y0, x0] + cost)
    return centres
