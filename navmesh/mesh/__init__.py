"""The triangles of a world, as the flat arrays that kernels read.

A builder hands over a tile's triangles (tile_data.py, navmesh_data.py), which faces.py, welding.py and stitching.py
help it to join. build.py derives a `Mesh` (mesh.py) from them, with its spatial index (index.py). A `TilePool`
(tile_pool.py) holds many tiles in one mesh, placed on surfaces (layout.py) and joined at seams (seams.py). Edits kill
and revive its slots (slots.py), and keep the islands and the public numbering right (islands.py, numbering.py).

Kernels read it through topology.py, heights.py, profile.py and cells.py, and Python through views.py.
"""
