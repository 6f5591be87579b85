"""What a path needs to know of the mesh as it was when the path was found."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from navmesh.geometry.frame import Frame
from navmesh.mesh.pool import Mesh
from navmesh.mesh.views import Numbering


class Snapshot(NamedTuple):
    """Nothing in it ever changes: an edit makes a new one."""

    frame: Frame
    base: Mesh  # without edits
    numbering: Numbering
    links: Mapping[int, Any]  # handles, by id
