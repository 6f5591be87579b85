"""Putting cut pieces into the mesh, in place of what was there."""

from navmesh.carving.carver import INNER_WALL, WHOLE, Job
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import plane_height
from navmesh.mesh.pool import Mesh
from navmesh.mesh.slots import SlotPool, kill_pieces, revive
from navmesh.search.landmarks import interpolate_row


@kernel
def clear_triangles(mesh: Mesh, slots: SlotPool, job: Job) -> None:
    """Kill what stands for the job's base triangles now, unless that is the triangle itself and is to stay."""
    for place in range(len(job.triangles)):
        if not (mesh.alive[job.triangles[place]] and job.piece_count[place] == WHOLE):
            kill_pieces(mesh, slots, job.triangles[place])


@kernel
def fill_triangles(mesh: Mesh, ground: Mesh, slots: SlotPool, job: Job) -> None:
    """Bring the job's pieces to life in `job.piece_slot`, and join them to their neighbours."""
    first = 0
    for place in range(len(job.triangles)):
        base, count = job.triangles[place], job.piece_count[place]
        if count == WHOLE and not mesh.alive[base]:
            revive(mesh, slots, base, base)
        for piece in range(first + count - 1, first - 1, -1):
            _fill(mesh, slots, job, piece, base)
        first += 0 if count == WHOLE else count

    for piece_edge in range(3 * job.piece_total):
        slot, twin = job.piece_slot[triangle_of(piece_edge)], job.piece_twin[piece_edge]
        if twin >= 0:
            mesh.twin[3 * slot + piece_edge % 3] = 3 * job.piece_slot[triangle_of(twin)] + twin % 3
        elif twin != INNER_WALL:
            _stitch(mesh, 3 * slot + piece_edge % 3, ground.twin[3 * mesh.parent[slot] - 1 - twin])
    for place in range(len(job.triangles)):
        if job.piece_count[place] == WHOLE:
            for edge in range(3 * job.triangles[place], 3 * job.triangles[place] + 3):
                _stitch(mesh, edge, ground.twin[edge])


@subkernel
def _fill(mesh: Mesh, slots: SlotPool, job: Job, piece: int, base: int) -> None:
    slot = job.piece_slot[piece]
    mesh.area[slot] = job.piece_area[piece]
    revive(mesh, slots, slot, base)
    for side in range(3):
        corner, point = 3 * slot + side, job.piece_xy[3 * piece + side]
        mesh.xy[corner], mesh.height[corner], mesh.twin[corner] = point, plane_height(mesh, base, point), WALL
        if len(mesh.landmarks):
            interpolate_row(mesh, base, point, mesh.landmarks, mesh.landmark_row[corner])


@subkernel
def _stitch(mesh: Mesh, edge: int, base_twin: int) -> None:
    """Join an edge on the rim of its base triangle to the piece across, if that is alive."""
    if base_twin == WALL or mesh.twin[edge] != WALL:
        return
    piece = mesh.first_piece[triangle_of(base_twin)]
    while piece != NONE:
        for other in range(3 * piece, 3 * piece + 3):
            if mesh.xy[other] == mesh.xy[next_edge(edge)] and mesh.xy[next_edge(other)] == mesh.xy[edge]:
                mesh.twin[edge], mesh.twin[other] = other, edge
                return
        piece = mesh.next_piece[piece]
