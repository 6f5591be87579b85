"""`SceneObject`: a GameObject of a Unity scene, as Python scripts see it."""

from pathlib import Path
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.formats.reading import expecting, quoted
from navmesh.formats.unity.finding import Finder, suggestion
from navmesh.formats.unity.hierarchy import Node
from navmesh.formats.unity.objects import UnityObject
from navmesh.support import checks
from navmesh.support.arrays import Floats


class SceneObject:
    """A GameObject, as the scene's file has it. `Scene.find` returns these."""

    def __init__(self, finder: Finder, node: Node, dimensions: int) -> None:
        self._finder, self._node, self._dimensions = finder, node, dimensions

    @property
    def name(self) -> str:
        """Its own name."""
        return self._node.name

    @property
    def path(self) -> str:
        """The names from the scene's root down to it, like "Arena/Spawn"."""
        return self._node.path

    @property
    def position(self) -> Floats:
        """Where it is in the world: (x, y) in a 2D scene, and otherwise (x, y, z)."""
        return np.array(self._node.pose.position[: self._dimensions])

    @property
    def rotation(self) -> Floats:
        """How it is turned in the world, as a quaternion (x, y, z, w)."""
        return np.array(self._node.pose.rotation)

    @property
    def scale(self) -> Floats:
        """Its scale in the world along its own three axes, without signs."""
        return self._node.scale

    @property
    def tag(self) -> str:
        """Its tag, which is "Untagged" by default."""
        return self._node.tag

    @property
    def layer(self) -> int:
        """The number of its layer."""
        return self._node.layer

    @property
    def active(self) -> bool:
        """Whether it and all its ancestors are active."""
        return self._node.is_active

    @property
    def prefab(self) -> Path | None:
        """The file of its prefab or model, if it is the root of an instance of one. Otherwise it is None."""
        return next(iter(self._node.transform.prefabs), None)

    @property
    def parent(self) -> "SceneObject | None":
        """The object that holds it, or None at the scene's root."""
        return self._object_of(self._node.parent) if self._node.parent else None

    @property
    def children(self) -> list["SceneObject"]:
        """The objects that it holds directly, in their order."""
        return [self._object_of(node) for node in self._finder.scene.children_of(self._node)]

    @property
    def components(self) -> list[str]:
        """The class names of its components and scripts."""
        return self._finder.component_names(self._node)

    def fields(self, component: str) -> dict[str, Any]:
        """Returns the saved fields of a script or a component, by its class name. Of several, it takes the first.

        A vector is an array. A reference to an object of the scene, or to one of its components, is that
        `SceneObject`. One to an asset is the file's path, and one that leads nowhere is None.

        Examples:
            >>> guard.fields("Patrol")  # doctest: +SKIP
            {'m_Enabled': 1, 'pause': 1.5, 'stops': [<SceneObject 'Route/A'>, <SceneObject 'Route/B'>]}
        """
        names = self.components
        if checks.text(component, "component") not in names:
            advice = suggestion(component, names) or f": it has {', '.join(names)}"
            raise InvalidInputError(f"{quoted(self.path)} has no component {quoted(component)}{advice}")
        found = self._finder.scene.components_of(self._node)[names.index(component)]
        with expecting(found.path, "Unity data"):
            return self._finder.scripts.fields_of(found, self._holder_of)

    def _holder_of(self, target: UnityObject) -> "SceneObject | None":
        """Returns the object that a reference leads to, or that holds the component that it leads to."""
        node = self._finder.scene.node_of(target.get("m_GameObject") or target)
        return None if node is None or node.is_removed or target.is_removed else self._object_of(node)

    def _object_of(self, node: Node) -> "SceneObject":
        return SceneObject(self._finder, node, self._dimensions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SceneObject) and other._node is self._node

    def __hash__(self) -> int:
        return hash(self._node)

    def __repr__(self) -> str:
        return f"<SceneObject {self.path!r}>"
