"""Reads and writes Detour's tile sets, as RecastDemo, recast4j, recast-navigation-js and habitat-sim store them.

`layout` has the file's records. `parsing` cuts a file into them, and `reader` makes a world of those. `writer` goes
the other way, with `splitting` for meshes too large for one tile. Both convert areas through `areas`.
"""
