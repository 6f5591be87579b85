"""Changing the mesh's table of off-mesh connections, one link at a time."""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import CONNECTION, ConnectionRows, Mesh
from navmesh.mesh.slots import pin
from navmesh.mesh.tile_pool import TilePool
from navmesh.support.arrays import Int32s, Ints, Records


class Connections:
    """Keeps `mesh.connections`. Kernels read every row, so the last row moves into each hole that opens."""

    def __init__(self, pool: TilePool) -> None:
        self._pool, self._table, self._count = pool, np.zeros(0, CONNECTION), 0
        self._rows_of: dict[int, Ints] = {}  # by link
        # By row: the base triangle that it pins, which outlives the piece that it starts from.
        self._pinned = np.zeros(0, np.int32)

    def __contains__(self, link: int) -> bool:
        return link in self._rows_of

    def put(self, link: int, connections: Records) -> None:
        """Gives a link these connections in place of any that it has."""
        pool, rows = self._pool, self._rows_of.get(link)
        if rows is not None and len(rows) == len(connections):
            _detach(pool.mesh, rows, self._pinned)
        else:
            self.drop(link)
            if len(connections) == 0:
                return
            pool.reserve(0)
            rows = self._rows_of[link] = self._new_rows(len(connections))
        pool.mesh.connections = self._table[: self._count]  # a new array, by which searches know of a change
        _attach(pool.mesh, rows, self._pinned, connections)

    def drop(self, link: int) -> None:
        """Takes out a link's connections, if it has any."""
        if (rows := self._rows_of.pop(link, None)) is None:
            return
        mesh = self._pool.mesh
        _detach(mesh, rows, self._pinned)
        for row in sorted(rows.tolist(), reverse=True):
            self._count -= 1
            if row != self._count:
                moved = self._rows_of[_move(mesh, self._pinned, self._count, row)]
                moved[moved == self._count] = row
        mesh.connections = self._table[: self._count]

    def _new_rows(self, count: int) -> Ints:
        first, self._count = self._count, self._count + count
        if self._count > len(self._table):
            size = 2 * self._count + 16
            self._table, self._pinned = np.resize(self._table, size), np.resize(self._pinned, size)
        return np.arange(first, self._count, dtype=np.int32)


@kernel
def _attach(mesh: Mesh, rows: Int32s, pinned: Int32s, given: ConnectionRows) -> None:
    """Writes connections into these rows, and puts each in its triangle's list, where newer links come first."""
    connections = mesh.connections
    for place in range(len(rows)):
        row, triangle = rows[place], given[place]["triangle"]
        connections[row] = given[place]
        before, after = NONE, mesh.first_connection[triangle]
        while after != NONE and connections[after].link > connections[row].link:
            before, after = after, connections[after].next
        connections[row].next = after
        if before == NONE:
            mesh.first_connection[triangle] = row
        else:
            connections[before].next = row
        pinned[row] = mesh.parent[triangle]
        pin(mesh, pinned[row], 1)


@kernel
def _detach(mesh: Mesh, rows: Int32s, pinned: Int32s) -> None:
    """Takes these rows out of their triangles' lists."""
    for row in rows:
        pin(mesh, pinned[row], -1)
        _redirect(mesh, row, mesh.connections[row].next)


@kernel
def _move(mesh: Mesh, pinned: Int32s, row: int, hole: int) -> int:
    """Moves a row into a hole, and returns its link."""
    _redirect(mesh, row, hole)
    mesh.connections[hole], pinned[hole] = mesh.connections[row], pinned[row]
    return mesh.connections[hole].link


@subkernel
def _redirect(mesh: Mesh, row: int, target: int) -> None:
    """Makes whatever leads to `row` in its triangle's list lead to `target`."""
    connections, triangle = mesh.connections, mesh.connections[row].triangle
    before, here = NONE, mesh.first_connection[triangle]
    while here != row:
        before, here = here, connections[here].next
    if before == NONE:
        mesh.first_connection[triangle] = target
    else:
        connections[before].next = target
