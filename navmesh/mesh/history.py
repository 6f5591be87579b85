"""Which slots a mesh's last commits have changed, for what is derived from it and repaired where it changes."""

import numpy as np

from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Ints

COMMITS_KEPT = 1024


def changed_since(mesh: Mesh, version: int) -> Ints | None:
    """The slots whose triangles have died or been born since a version, with repeats. None if that is too long ago."""
    if version == mesh.version:
        return np.zeros(0, np.int32)
    changed = []
    for before, slots in reversed(mesh.history):
        changed.append(slots)
        if before == version:
            return slots if len(changed) == 1 else np.concatenate(changed)
    return None
