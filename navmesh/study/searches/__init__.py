"""Searches on grids and on a mesh's triangles.

`grid.py`, `triangles.py` and `layers.py` hold the three kinds of map, and choose a kernel for each query.
`runner.py` times it. The kernels are in `classic.py`, `grid_astar.py`, `jump_points.py`, `any_angle.py` and
`layers.py`, and all keep their open and closed lists in the `Memory` of `memory.py`.
"""
