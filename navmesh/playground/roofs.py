"""Finding the faces of a 3D level that would hide its floors from a camera above.

The decision is made for a whole sheet at a time, which is a connected set of faces that all look up or all look down.
So a roof never goes in pieces. Walls look neither up nor down, and are never hidden.
"""

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.api.sight import Sight
from navmesh.mesh.welding import lowest_connected
from navmesh.support.arrays import Bools, Floats, Ints

_WALL = 0.1  # A face is a wall while the upward part of its unit normal is within this of 0.
# The middles of a triangle's four quarters, as weights of its corners.
_SAMPLES = np.array([(2, 2, 2), (4, 1, 1), (1, 4, 1), (1, 1, 4)]) / 6


def are_roofs(corners: Floats, up: str, agent_height: float, mesh: NavMesh | None) -> Bools:
    """Returns whether each of a level's (n, 3, 3) triangles belongs to a ceiling or a roof.

    A ceiling looks down, and most of it is at least `agent_height` above a floor. A roof looks up, carries no
    navmesh, and most of it is that far above the navmesh. With no mesh, only ceilings can be told.
    """
    upward = np.eye(3)["xyz".index(up)]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    facing = np.sign(normals @ upward) * (np.abs(normals @ upward) > _WALL * areas)
    is_roof, faces = np.zeros(len(corners), bool), np.flatnonzero(facing)
    if not (facing > 0).any():
        return is_roof

    points = (_SAMPLES @ corners[faces]).reshape(-1, 3)
    looks_down = np.repeat(facing[faces] < 0, len(_SAMPLES))
    floors = corners[facing > 0].reshape(-1, 3)
    sight = Sight((floors, np.arange(len(floors)).reshape(-1, 3)), up="z" if up == "z" else "y")
    depth = np.ptp(corners @ upward) + agent_height
    below = sight.raycasts(points - upward * agent_height / 1000, points - upward * depth)
    is_overhead = below.hit & (below.distances >= agent_height * 0.99)
    carries_mesh = covers_mesh = np.zeros(len(points), bool)
    if mesh is not None:
        carries_mesh = mesh.sample_positions(points, agent_height / 2).valid
        covers_mesh = mesh.contains(below.positions)

    sheets = np.repeat(_sheets(corners[faces], facing[faces]), len(_SAMPLES))
    weights = np.repeat(areas[faces], len(_SAMPLES))
    hides_floor = is_overhead & ~carries_mesh & (looks_down | covers_mesh)
    is_hidden = np.bincount(sheets, weights * hides_floor) > np.bincount(sheets, weights) / 2
    is_hidden[sheets[carries_mesh & ~looks_down]] = False
    is_roof[faces] = is_hidden[sheets[:: len(_SAMPLES)]]
    return is_roof


def _sheets(corners: Floats, facing: Floats) -> Ints:
    """Returns a number for each triangle. Those that share an edge and look the same way get the same one."""
    grid = np.ptp(corners, axis=(0, 1)).max() / 1e6
    vertices = np.unique(np.rint(corners.reshape(-1, 3) / grid), axis=0, return_inverse=True)[1].reshape(
        -1, 3
    )
    ends = np.sort(np.stack([vertices, np.roll(vertices, 1, axis=1)], axis=2), axis=2).reshape(-1, 2)
    edges = (ends[:, 0] * vertices.size + ends[:, 1]) * 2 + np.repeat(facing > 0, 3)
    _, first, inverse = np.unique(edges, return_index=True, return_inverse=True)
    return lowest_connected(len(corners), np.arange(len(edges)) // 3, first[inverse] // 3)
