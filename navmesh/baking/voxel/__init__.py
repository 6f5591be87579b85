"""The 3D bake, one file a stage.

`tiling` cuts the `soup` into jobs. `tile` takes each through `rasterize`, `walkable`, `erode`, `regions`,
`contours`, `simplify`, `triangles`, `detail` (then `height_mesh`) and `links`. `stitch` joins the tiles, `pruning`
drops what is not wanted, and `recipe` runs it all.

Within a tile, ground coordinates are in voxels and heights are in world units.
"""
