"""Walk across a world that is never in memory whole: chunks are baked ahead of the walker and dropped behind."""

import itertools

import numpy as np

import navmesh as nm

CHUNK, LENGTH, WIDTH = 32, 320, 96
corners = np.random.default_rng(1).uniform((10, 0, 0), (LENGTH - 15, 0, WIDTH - 5), (150, 3))
level = nm.levels.boxes([((0, -1, 0), (LENGTH, 0, WIDTH)), *((low, low + (5, 1.5, 3)) for low in corners)])


def bake_chunk(x: int, z: int) -> nm.NavMesh:
    return nm.bake(level, bounds=((x * CHUNK, -5, z * CHUNK), ((x + 1) * CHUNK, 5, (z + 1) * CHUNK)))


def chunks_around(point: np.ndarray) -> set[tuple[int, int]]:
    x, _, z = point // CHUNK
    everywhere = itertools.product(range(LENGTH // CHUNK), range(WIDTH // CHUNK))
    return {(i, j) for i, j in everywhere if abs(i - x) <= 1 and abs(j - z) <= 1}


mesh = bake_chunk(0, 1)
tiles = {(0, 1): mesh.tiles[0]}
crowd = nm.Crowd(mesh)
walker, goal = crowd.add_agent((3, 0, 48), speed=6), np.array((LENGTH - 3, 0, 48))

while np.linalg.norm(walker.position - goal) > 1 and crowd.time < 120:
    wanted = chunks_around(walker.position)
    if wanted != tiles.keys():
        pieces = {chunk: bake_chunk(*chunk) for chunk in sorted(wanted - tiles.keys())}
        with mesh.editing():  # other threads see the old tiles or the new, never a mixture
            for chunk in tiles.keys() - wanted:
                tiles.pop(chunk).remove()
            tiles |= {chunk: mesh.add_tile(piece) for chunk, piece in pieces.items()}
        walker.set_destination(mesh.sample_position(goal).position)  # the loaded ground nearest the goal
        print(f"{crowd.time:5.1f} s: at x = {walker.position[0]:3.0f}, with {len(mesh.tiles)} tiles loaded")
    crowd.step(1 / 30)

print(f"{crowd.time:5.1f} s: {np.linalg.norm(walker.position - goal):.1f} from the goal")
