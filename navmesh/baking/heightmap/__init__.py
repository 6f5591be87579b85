"""Ground from a grid of heights, with no voxels.

`ground` is the surface through the samples, and says which cells are too steep. `outlines` draws the walls and the
borders of areas. `lattice` adds the vertices that keep search triangles small where the ground bends, and `detail`
cuts the surface along those triangles. `tile` runs it all.

Ground coordinates are in cells, so that sample (row, column) is at x = column, y = row. Heights are in world units.
"""
