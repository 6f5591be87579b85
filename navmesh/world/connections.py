"""The mesh's table of off-mesh connections, changed one link at a time."""

from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import CONNECTION, Mesh
from navmesh.mesh.slots import pin
from navmesh.mesh.tile_pool import TilePool


class Connections:
    """Kernels read every row, so the table has no holes: the last row moves into each one that opens."""

    def __init__(self, pool: TilePool) -> None:
        self._pool, self._room = pool, np.zeros(0, CONNECTION)
        self._rows_of: dict[int, list[int]] = {}
        # By row: its base triangle, which outlives the piece that it starts from.
        self._pinned: list[int] = []

    def __contains__(self, link: int) -> bool:
        return link in self._rows_of

    def put(self, link: int, rows: list[tuple[Any, ...]]) -> None:
        """Give a link these rows in place of any that it has."""
        if not rows:
            self.drop(link)
            return
        self._take_out(link)
        self._pool.reserve(0)
        mesh, first = self._pool.mesh, len(self._pinned)
        stop = first + len(rows)
        if stop > len(self._room):
            self._room = np.concatenate([self._room[:first], np.zeros(stop + 16, CONNECTION)])
        self._room[first:stop] = rows
        mesh.connections = self._room[:stop]
        self._rows_of[link] = list(range(first, stop))
        self._pinned += [_attach(mesh, row) for row in range(first, stop)]

    def drop(self, link: int) -> None:
        if link in self._rows_of:
            self._take_out(link)
            self._pool.mesh.connections = self._room[: len(self._pinned)]

    def _take_out(self, link: int) -> None:
        """The caller must then give the mesh a table of the right length."""
        mesh = self._pool.mesh
        for row in sorted(self._rows_of.pop(link, ()), reverse=True):
            last = len(self._pinned) - 1
            moved = _detach(mesh, row, last, self._pinned[row])
            if row != last:
                rows = self._rows_of[moved]
                rows[rows.index(last)], self._pinned[row] = row, self._pinned[last]
            self._pinned.pop()


@kernel
def _attach(mesh: Mesh, row: int) -> int:
    """Put a row in its triangle's list, newest link first, and return the base triangle that it pins."""
    connections, triangle = mesh.connections, mesh.connections[row].triangle
    before, after = NONE, mesh.first_connection[triangle]
    while after != NONE and connections[after].link > connections[row].link:
        before, after = after, connections[after].next
    connections[row].next = after
    if before == NONE:
        mesh.first_connection[triangle] = row
    else:
        connections[before].next = row
    pin(mesh, mesh.parent[triangle], 1)
    return mesh.parent[triangle]


@kernel
def _detach(mesh: Mesh, row: int, last: int, pinned: int) -> int:
    """Take a row out, and move the last one into its place. Returns that one's link."""
    connections = mesh.connections
    pin(mesh, pinned, -1)
    _redirect(mesh, row, connections[row].next)
    if row != last:
        _redirect(mesh, last, row)
        connections[row] = connections[last]
    return connections[row].link


@subkernel
def _redirect(mesh: Mesh, row: int, target: int) -> None:
    """Make whatever leads to `row` in its triangle's list lead to `target`."""
    connections, triangle = mesh.connections, mesh.connections[row].triangle
    before, here = NONE, mesh.first_connection[triangle]
    while here != row:
        before, here = here, connections[here].next
    if before == NONE:
        mesh.first_connection[triangle] = target
    else:
        connections[before].next = target
