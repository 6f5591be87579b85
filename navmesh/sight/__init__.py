"""The kernels of `Sight`, which find the first thing that blocks each straight line.

`flat` casts rays across a 2D floor. In 3D, `triangles` casts them at the level's faces, and `solids` at obstacles.
`rays` has what they share, such as the columns of an answer.
"""
