"""Islands and dead ends, worked out for a whole mesh."""

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Ints


@subkernel
def label_islands(mesh: Mesh, stack: Ints) -> None:
    """Number the islands of the live triangles, which start as NONE."""
    islands = 0
    for seed in range(len(mesh.alive)):
        if mesh.island[seed] != NONE or not mesh.alive[seed]:
            continue
        mesh.island[seed], stack[0], size = islands, seed, 1
        while size:
            size -= 1
            for edge in range(3 * stack[size], 3 * stack[size] + 3):
                if mesh.twin[edge] != WALL and mesh.island[triangle_of(mesh.twin[edge])] == NONE:
                    stack[size] = triangle_of(mesh.twin[edge])
                    mesh.island[stack[size]] = islands
                    size += 1
        islands += 1


@subkernel
def peel_dead_ends(mesh: Mesh, degree: Ints) -> None:
    """Set the outlets: a triangle with one neighbour left leads nowhere but back to it."""
    for tip in range(len(mesh.alive)):
        triangle = tip
        while degree[triangle] == 1:
            degree[triangle] = 0
            for edge in range(3 * triangle, 3 * triangle + 3):
                if mesh.twin[edge] != WALL and degree[triangle_of(mesh.twin[edge])] > 0:
                    mesh.outlet[triangle] = triangle_of(mesh.twin[edge])
            triangle = mesh.outlet[triangle]
            degree[triangle] -= 1
