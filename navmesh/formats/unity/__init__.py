"""Reads Unity's files, from Unity 5.0 on, and writes its baked NavMesh.asset files.

The modules form four layers:

- Files. `container` and `type_tree` parse binary ones, and `documents` text. `records` hides the difference.
- Baked assets. `data` reads a NavMeshData, `tiles` decodes its tiles, `asset` makes a mesh's data of them, and
  `posing` places that in a world. `asset_writer`, `tile_writer` and `asset_layout` write one.
- Scenes. `scene` is the place to start. `project` and `guids` find files, and `prefabs` and `models` expand
  instances into `objects`. `hierarchy` arranges those in a tree, which `finding` searches. `surfaces`,
  `components` and `scripts` read their components.
- Geometry. `sources` collects what a bake takes. In 3D it comes from `shapes`, `meshes` and `primitives`, and in 2D
  from `flat_shapes`, `sprites` and `tilemaps`. `solids` has the shapes of obstacles and volumes.
"""
