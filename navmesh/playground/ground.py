"""Two things about a mesh's triangles that only the playground asks, and NavMesh does not offer."""

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.mesh import views
from navmesh.support.arrays import Floats, Ints


def island_ranks(mesh: NavMesh, corners: Floats, detail: bool) -> Ints:
    """The island of each triangle of a triangulation, from the largest, so colours hold while ids change."""
    world = mesh._world
    if detail and mesh.up is not None:
        found = (mesh.island_at(center) for center in corners.mean(axis=1))
        islands = np.array([-1 if island is None else island for island in found], int)
    else:
        with world.reading():
            islands = world.mesh.island[world.snapshot.numbering.slots]
    members = np.unique(islands, return_inverse=True)[1]
    sides = np.pad(corners[:, 1:] - corners[:, :1], ((0, 0), (0, 0), (0, 3 - mesh.dimensions)))
    sizes = np.bincount(members, np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1))
    return np.argsort(np.argsort(-sizes, kind="stable"))[members]


def corridor_corners(mesh: NavMesh, corridor: Ints, detail: bool) -> Floats:
    """A corridor's triangles; with `detail`, the pieces of the height surface over them."""
    world = mesh._world
    with world.reading():
        slots = world.snapshot.numbering.slots[np.unique(corridor)]
        is_draped = np.zeros(len(slots), bool)
        is_draped[views.detail_of(world.mesh, slots)[1]] = detail
        plain = views.world_corners(world.mesh, slots[~is_draped])
        draped, owners = views.clipped_detail(world.mesh, slots[is_draped])
        draped = views.in_world(world.mesh, owners, draped)
    return world.frame.outward(np.concatenate([plain, draped]))
