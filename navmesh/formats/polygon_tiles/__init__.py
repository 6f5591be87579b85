"""Tiles of convex polygons, which Detour and Unity store in nearly the same arrays.

`decoding` joins stored tiles into one surface. For writing, `merging` makes convex polygons of triangles, `detail`
gives each polygon the triangles that hold its true heights, and `encoding` lays both out as arrays.
"""
