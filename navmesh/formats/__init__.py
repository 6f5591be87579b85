"""Reads and writes files.

`kinds` tells a file's format. Every reader gets its bytes, text and numbers from `reading`, and every writer ends in
`writing`. `navmesh.api.files` picks the reader for `load`, and `saving` picks the writer for `NavMesh.save`.

- `maps/`, `models/` and `heightmaps/` read levels, from which a mesh is then built.
- `native/`, `detour/` and `unity/` read and write finished meshes. The last two share `polygon_tiles/`.
- `exports` writes OBJ, GLB and GeoJSON, and `embedding` puts a copy of the whole mesh into the first two.
- `queries` reads tables of starts and goals, and `routes` writes paths.
"""
