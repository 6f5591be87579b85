"""Builds ground from a grid of heights, with no voxels. `tile.py` runs it all.

`ground` is the surface through the samples, and says which cells are too steep. `outlines` draws the walls and the
borders of areas. `tile` fills those with coarse triangles for the search, and `detail` cuts the surface along them.

Ground coordinates are in cells, so that sample (row, column) is at x = column, y = row. Heights are in world units.
"""
