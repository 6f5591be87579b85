"""The public functions and classes for meshes. They check arguments, convert axes, and call the layers below.

- `navmesh` is the `NavMesh` class, which `probing`, `heights` and `rebaking` help. `results` and `field` are what
  its queries return.
- `building`, `heightmaps` and `baking` make a mesh from data in memory.
- `files` is `load`, which `maps`, `heightmap_files`, `unity` and `cropping` help.
- `sight` is the `Sight` class, whose walls come from `sight_levels` or `scene_sight`, and are kept by `sight_walls`.
"""
