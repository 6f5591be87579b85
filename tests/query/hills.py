"""Seeded hills, and the least costs over them by Dijkstra's search on a fine grid, found without navmesh."""

import math

import numpy as np
import scipy.ndimage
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


def grid_costs(heights, spacing, starts, goals, climb_cost=0.0, rates=1.0, reach=4):
    """For pairs of (x, y) nodes of a grid of heights, with NaN for holes. A node joins all within `reach` of it."""
    rows, columns = heights.shape
    y, x = np.indices(heights.shape)
    numbers, rates, arcs = y * columns + x, np.broadcast_to(rates, heights.shape), []
    for dx, dy in np.ndindex(2 * reach + 1, 2 * reach + 1):
        dx, dy = dx - reach, dy - reach
        if math.gcd(dx, dy) != 1:
            continue
        inside = (x + dx >= 0) & (x + dx < columns) & (y + dy >= 0) & (y + dy < rows)
        steps = 2 * max(abs(dx), abs(dy))
        shares = np.linspace(0, 1, steps + 1)[:, None]
        line = np.array([y[inside] + shares * dy, x[inside] + shares * dx])
        rises = np.diff(scipy.ndimage.map_coordinates(heights, line, order=1, mode="nearest"), axis=0)
        along = scipy.ndimage.map_coordinates(rates, line, order=1, mode="nearest")
        lengths = np.hypot(spacing * math.hypot(dx, dy) / steps, rises)
        costs = (np.maximum(along[1:], along[:-1]) * lengths + climb_cost * rises.clip(0)).sum(axis=0)
        is_open = np.isfinite(costs)
        arcs.append((numbers[inside][is_open], numbers[inside][is_open] + dy * columns + dx, costs[is_open]))
    tails, heads, costs = map(np.concatenate, zip(*arcs, strict=True))
    graph = scipy.sparse.csr_matrix((costs, (tails, heads)), (heights.size,) * 2)
    found = scipy.sparse.csgraph.dijkstra(graph, indices=numbers[starts[:, 1], starts[:, 0]])
    return found[np.arange(len(goals)), numbers[goals[:, 1], goals[:, 0]]]
