"""Geometry that knows nothing of meshes.

- `frame`, `poses`, `lonlat` and `bounds` convert between the caller's coordinates and those used inside.
- `shapes`, `polygons` and `areas` check the shapes and areas that users give.
- `plane`, `predicates`, `halfedges`, `boxes`, `clipping` and `tolerances` are the arithmetic of the ground plane.
- `triangulate` triangulates a whole level with a library. `patch` and `constraints` do so inside one triangle,
  in a kernel.
"""
