"""Reads a COLLADA file's tree of nodes, through pycollada."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.errors import MissingDependencyError
from navmesh.formats.models.parts import Model, ModelNode, Part
from navmesh.formats.reading import Limit, expecting, fault, read_bytes
from navmesh.support import checks

_TO_Y_UP = {
    "X_UP": np.array([(0, -1, 0, 0), (1, 0, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1.0)]),
    "Z_UP": np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1.0)]),
}


def read_collada(path: Path) -> Model:
    """Returns the model in a .dae file. Raises MissingDependencyError if pycollada is not installed."""
    content = read_bytes(path)
    try:
        import collada
    except ImportError:
        raise MissingDependencyError(f"{path} is a COLLADA file: pip install 'navmesh[models]'") from None
    with expecting(path, "COLLADA"):
        # A broken material or texture does not matter here, so errors are collected, and judged below.
        try:
            file = collada.Collada(io.BytesIO(content), ignore=[collada.DaeError])
        except collada.DaeError as error:
            raise ValueError(error.msg) from None
        if file.scene is None or len(file.geometries) < len(file.xmlnode.findall(".//{*}geometry/{*}mesh")):
            raise fault(
                path, f"not valid COLLADA: {file.errors[0].msg if file.errors else 'it has no scene'}"
            )
        unit = checks.distance(file.assetInfo.unitmeter or 1, "its unit", positive=True)
        nodes = list(_Tree(path).nodes(file.scene.nodes, 0))
        return Model(nodes, unit, _TO_Y_UP.get(file.assetInfo.upaxis, np.eye(4)))


class _Tree:
    """Converts pycollada's nodes to ours, and counts them against the limit."""

    def __init__(self, path: Path) -> None:
        self._path, self._count = path, 0

    def nodes(self, members: list[Any], depth: int) -> Iterator[ModelNode]:
        """Yields a node for each member of a scene or of a node that is itself a node."""
        Limit.NESTING.check(self._path, depth)
        for node in (each for each in members if hasattr(each, "children")):
            self._count += 1
            Limit.OBJECTS.check(self._path, self._count)
            shapes = [each.geometry for each in node.children if hasattr(each, "geometry")]
            yield ModelNode(
                node.xmlnode.get("name") or node.id or "",
                checks.coordinates(node.matrix, "a node's transform"),
                list(self.nodes(node.children, depth + 1)),
                partial(self._parts, shapes) if shapes else None,
            )

    def _parts(self, shapes: list[Any]) -> list[Part]:
        with expecting(self._path, "COLLADA"):
            faces = [each for shape in shapes for each in shape.primitives if len(each)]
            faces = [each.triangleset() if hasattr(each, "triangleset") else each for each in faces]
            return [
                Part(checks.coordinates(each.vertex, "a vertex"), each.vertex_index.astype(np.int64))
                for each in faces
                if each.vertex_index.shape[-1] == 3
            ]
