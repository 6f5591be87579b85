"""What must hold of a pool's arrays after any edit."""

import networkx as nx
import numpy as np


def _live_edges(arrays):
    edges = np.flatnonzero(np.repeat(arrays.alive, 3))
    return edges, edges - edges % 3 + (edges + 1) % 3


def wall_length(mesh):
    arrays = mesh._world.mesh
    edges, following = _live_edges(arrays)
    return np.abs(arrays.xy[edges] - arrays.xy[following])[arrays.twin[edges] < 0].sum()


def check_pool(mesh):
    arrays = mesh._world.mesh
    for each in (arrays, mesh._world.base):
        edges, following = _live_edges(each)
        twins = each.twin[edges]
        joined = twins >= 0
        assert each.alive[twins[joined] // 3].all()
        assert np.array_equal(each.twin[twins[joined]], edges[joined])
        assert np.array_equal(each.xy[twins[joined]], each.xy[following[joined]])
    edges, following = _live_edges(arrays)
    twins = arrays.twin[edges]
    joined = twins >= 0
    assert np.array_equal(arrays.vertex[twins[joined]], arrays.vertex[following[joined]])
    assert np.array_equal(arrays.on_wall[edges], np.isin(arrays.vertex[edges], arrays.vertex[edges[~joined]]))
    assert np.array_equal(np.sort(mesh._world.snapshot.numbering.slots), np.flatnonzero(arrays.alive))
    assert np.array_equal(arrays.island[edges[joined] // 3], arrays.island[twins[joined] // 3])
    graph = nx.Graph(zip((edges // 3).tolist(), (np.where(joined, twins, edges) // 3).tolist(), strict=True))
    assert nx.number_connected_components(graph) == mesh.island_count
