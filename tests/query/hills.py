"""Seeded hills, and the least costs over them by Dijkstra's search on a fine grid, found without navmesh."""

import math

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

import navmesh as nm


def random_hills(random, side, steep=0.8):
    """Heights by [y, x]: waves of many lengths, or ridges with a lane through them. A few slopes are over `steep`."""
    y, x = np.mgrid[:side, :side]
    heights = np.zeros((side, side))
    for _ in range(random.integers(1, 12)):
        length, turn = side * 10 ** random.uniform(-0.8, 0.1), random.uniform(0, np.pi)
        phase = (x * np.cos(turn) + y * np.sin(turn)) / length + random.random()
        heights += length * (np.sin(2 * np.pi * phase) if random.random() < 0.7 else 4 * abs(phase % 1 - 0.5))
    if random.random() < 0.4:
        turn = random.uniform(0, np.pi)
        heights *= np.clip(abs((x - side / 2) * np.cos(turn) + (y - side / 2) * np.sin(turn)) / 4 - 0.2, 0, 1)
    slopes = np.hypot(np.diff(heights, axis=0)[:, 1:], np.diff(heights, axis=1)[1:])
    return heights * steep / np.quantile(slopes, 0.85)


def triangles_of(heights):
    """Vertices as (x, y, height), and two triangles for each cell."""
    y, x = np.indices(heights.shape)
    first, row = (y[:-1, :-1] * heights.shape[1] + x[:-1, :-1]).ravel(), heights.shape[1]
    faces = np.r_[np.c_[first, first + 1, first + row + 1], np.c_[first, first + row + 1, first + row]]
    return np.c_[x.ravel(), y.ravel(), heights.ravel()].astype(float), faces


def mesh_of(heights):
    return nm.from_triangles(*triangles_of(heights), up="z")


def ground_of(heights, middles):
    """The height at any (x, y), if each cell is two flat halves and has these heights in its middle."""
    is_split_rising = np.isclose(middles, (heights[:-1, :-1] + heights[1:, 1:]) / 2)

    def height_at(x, y):
        column, row = (np.minimum(each.astype(int), len(heights) - 2) for each in (x, y))
        flip = ~is_split_rising[row, column]
        u, v = np.where(flip, column + 1 - x, x - column), y - row
        first, last = heights[row, column + flip], heights[row + 1, column + 1 - flip]
        third = np.where(u > v, heights[row, column + 1 - flip], heights[row + 1, column + flip])
        return first + np.maximum(u, v) * (third - first) + np.minimum(u, v) * (last - third)

    return height_at


def grid_costs(height_at, cells, fine, starts, goals, climb_cost, reach=4):
    """For pairs of (x, y) nodes of a grid that has `fine` nodes to a cell. A node joins all within `reach` of it.

    Each arc is measured at every crease that it can cross, so each result is the cost of a real path.
    """
    side, arcs = cells * fine + 1, []
    y, x = np.indices((side, side)).reshape(2, -1)
    for dx, dy in np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach:
        if math.gcd(dx, dy) == 1:
            tails = np.flatnonzero((np.minimum(x + dx, y + dy) >= 0) & (np.maximum(x + dx, y + dy) < side))
            creases = [np.linspace(0, 1, max(abs(count), 1) + 1) for count in (dx, dy, dx + dy, dx - dy)]
            shares = np.unique(np.concatenate(creases))[:, None]
            rises = np.diff(
                height_at((x[tails] + shares * dx) / fine, (y[tails] + shares * dy) / fine), axis=0
            )
            lengths = np.hypot(np.diff(shares, axis=0) * math.hypot(dx, dy) / fine, rises)
            arcs.append(((lengths + climb_cost * rises.clip(0)).sum(axis=0), tails, tails + dy * side + dx))
    costs, tails, heads = map(np.concatenate, zip(*arcs, strict=True))
    found = scipy.sparse.csgraph.dijkstra(
        scipy.sparse.csr_matrix((costs, (tails, heads))), indices=starts @ (1, side)
    )
    return found[np.arange(len(goals)), goals @ (1, side)]
