"""Bakes a 3D level with voxels. `recipe.py` runs the whole bake, and is the place to start.

1. `soup` gathers the level's faces, and `tiling` deals them out to square tiles.
2. `tile` takes each tile through these stages, which share a `heightfield` and the settings in `grid`:
   `rasterize` (faces to solid spans), `walkable` (spans to cells that an agent can stand on), `regions`,
   `contours`, `simplify`, `triangles`, `detail` and `height_mesh` (heights), and `links` (drops and jumps).
3. `stitch` joins the tiles, and `pruning` lands the links and drops what cannot be reached.

`stages` records the steps for a user to look at, and explains a bake that comes out empty.

Within a tile, ground coordinates are in voxels and heights are in world units.
"""
