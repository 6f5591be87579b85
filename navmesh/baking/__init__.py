"""Polygons, grids, ready triangles and 3D levels become a surface."""
