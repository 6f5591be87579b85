"""Makes a tile of walkable triangles from each kind of level.

- `polygons` and `grids` build exact 2D ground, from the triangles that `arrangement` makes of its outlines.
- `triangles` tidies a navmesh that another tool has made.
- `heightmap/` builds terrain from a grid of heights.
- `voxel/` bakes a 3D level, which `source` and `settings` describe. `facing` finds mistakes in such a level.
- `cropping` cuts any finished tile to a box.
"""
