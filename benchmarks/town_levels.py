"""Towns with what game levels have: generated links, roads, streamed tiles and crates, alone or together."""

from collections.abc import Collection

import numpy as np

import navmesh as nm
from navmesh.support.arrays import Floats

FEATURES = ("links", "roads", "tiles", "crates")
ROAD = 3  # the area
_BLOCK, _TILE = 12, 60


def town(blocks: int, features: Collection[str], seed: int = 1) -> nm.NavMesh:
    """A house in each block. Links drop from roofs and jump between them; roads cost half, on every third street."""
    side, random = blocks * _BLOCK, np.random.default_rng(seed)
    solids = [((0.0, -1.0, 0.0), (side, 0.0, side))]
    for column, row in np.ndindex(blocks, blocks):
        low = _BLOCK * np.array([column, row]) + random.uniform(1.5, 3, 2)
        high = low + random.uniform(4, 8, 2)
        solids.append(((low[0], 0, low[1]), (high[0], random.choice([1.5, 2.5, 6, 6]), high[1])))
    level = nm.levels.boxes(solids)
    options = {"drop_height": 3, "jump_distance": 4} if "links" in features else {}
    if "tiles" in features:
        corners = _TILE * np.argwhere(np.ones((-(-side // _TILE),) * 2))
        pieces = [
            nm.bake(level, bounds=((x, -9, z), (x + _TILE, 99, z + _TILE)), **options) for x, z in corners
        ]
        mesh = pieces[0]
        for piece in pieces[1:]:
            mesh.add_tile(piece)
    else:
        mesh = nm.bake(level, **options)
    with mesh.editing():
        if "roads" in features:
            mesh.set_area_cost(nm.WALKABLE, 2)
            for street in range(0, side, 3 * _BLOCK):
                mesh.add_area(nm.Box((street, 0, side / 2), (2, 1, side)), ROAD)
                mesh.add_area(nm.Box((side / 2, 0, street), (side, 1, 2)), ROAD)
        if "crates" in features:
            for x, z in np.random.default_rng(seed).uniform(0, side, (blocks**2 // 2, 2)):
                mesh.add_obstacle(nm.Box((x, 0.5, z), (1, 1, 1), yaw=x))
    return mesh


def street_points(mesh: nm.NavMesh, count: int, seed: int) -> Floats:
    """Random points on the largest island."""
    areas = mesh.island_areas()
    return mesh.random_points(count, seed=seed, island=max(areas, key=areas.__getitem__))
