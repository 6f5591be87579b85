"""The tree of a scene's objects, which says where each one is and whether it is active."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from navmesh.formats.reading import quoted
from navmesh.formats.unity.objects import UnityObject
from navmesh.formats.unity.prefabs import UnityFile
from navmesh.formats.unity.project import Project
from navmesh.formats.unity.records import Kind
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.support.arrays import Floats

_NO_COMPONENTS = (Kind.GAME_OBJECT, Kind.MESH, Kind.TERRAIN_DATA, Kind.BAKE)


class Node:
    """A GameObject with its Transform. Positions are in the world, in Unity's axes."""

    def __init__(self, game_object: UnityObject, transform: UnityObject, parent: "Node | None") -> None:
        self.game_object, self.parent, self.transform = game_object, parent, transform
        self.is_removed: bool = game_object.is_removed or bool(parent and parent.is_removed)
        self._placement: tuple[Floats, Pose] | None = None
        self.is_active: bool = (
            not self.is_removed
            and (parent is None or parent.is_active)
            and game_object.flag("m_IsActive", True)
        )

    @cached_property
    def name(self) -> str:
        return str(self.game_object.get("m_Name") or "")

    @property
    def path(self) -> str:
        """The names from the root down to it, like "World/Bridge/Plank"."""
        return "/".join(reversed([node.name for node in self.lineage()]))

    @property
    def matrix(self) -> Floats:
        """The 4×4 matrix from its own coordinates to the world's."""
        return self._placed()[0]

    @property
    def pose(self) -> Pose:
        """Its position and rotation, with no scale."""
        return self._placed()[1]

    @property
    def scale(self) -> Floats:
        return np.linalg.norm(self.matrix[:3, :3], axis=0)

    def point(self, local: Floats) -> Floats:
        """Converts a point from its own coordinates to the world's."""
        return self.matrix[:3, :3] @ local + self.matrix[:3, 3]

    @property
    def tag(self) -> str:
        return str(self.game_object.get("m_TagString") or "Untagged")

    @property
    def layer(self) -> int:
        return self.game_object.integer("m_Layer") & 31

    def lineage(self) -> Iterator["Node"]:
        """Yields the node itself, and then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def _placed(self) -> tuple[Floats, Pose]:
        """Returns its matrix and pose. They are worked out from the top down, as a tree may be too deep to recurse."""
        unplaced = []
        for node in self.lineage():
            if node._placement:
                break
            unplaced.append(node)
        for node in reversed(unplaced):
            node._place()
        assert self._placement
        return self._placement

    def _place(self) -> None:
        rotation = self.transform.vector("m_LocalRotation", (0, 0, 0, 1))
        size = np.linalg.norm(rotation)
        turn = Pose(rotation=tuple((rotation / size).tolist())) if size > 1e-9 else IDENTITY
        matrix = np.eye(4)
        matrix[:3, :3] = turn.matrix[:, :3] * self.transform.vector("m_LocalScale", (1, 1, 1))
        matrix[:3, 3] = self.transform.vector("m_LocalPosition")
        if self.parent:
            matrix, turn = self.parent.matrix @ matrix, self.parent.pose @ turn
        self._placement = matrix, Pose(tuple(matrix[:3, 3].tolist()), turn.rotation)


class Hierarchy:
    """The objects of one scene, or of several that are open together."""

    def __init__(self, files: Sequence[UnityFile], project: Project) -> None:
        self.files, self.project, self.path = files, project, files[0].path
        self._nodes: dict[UnityObject, Node | None] = {}  # by Transform
        self._sibling_indices: dict[Node | None, dict[Any, int]] = {}  # by parent

    def objects_of(self, kind: Kind) -> list[UnityObject]:
        """Returns the objects of one kind in all the files, with prefab instances expanded."""
        return [each for file in self.files for each in file.objects_of(kind)]

    def live(self, kind: Kind) -> Iterator[tuple[UnityObject, Node]]:
        """Yields the enabled components of one kind on active objects, each with its object."""
        return ((each, node) for each, node in self.attached(kind) if node.is_active and each.is_enabled)

    def attached(self, kind: Kind) -> Iterator[tuple[UnityObject, Node]]:
        """Yields the components of one kind, enabled or not, each with its object, active or not."""
        for component in self.objects_of(kind):
            owner = component.get("m_GameObject")
            node = self.node_of(owner)
            if node is None:
                self._note_lost(component, owner)
            elif not node.is_removed:
                yield component, node

    def components_of(self, node: Node) -> list[UnityObject]:
        """Returns an object's components, with its Transform."""
        return self._components.get(node.game_object, [])

    def children_of(self, node: Node) -> list[Node]:
        """Returns an object's children, in the order of Unity's Hierarchy window."""
        return sorted(self._children.get(node, ()), key=self._sibling_index)

    def order_of(self, node: Node) -> list[int]:
        """Returns a key that sorts objects as Unity's Hierarchy window lists them."""
        lineage = list(node.lineage())[::-1]
        paths = [file.path for file in self.files]
        return [paths.index(node.transform.path), *map(self._sibling_index, lineage)]

    def _sibling_index(self, node: Node) -> int:
        """Returns a node's index in its parent's list of children. Unlisted ones come after the rest."""
        if node.parent not in self._sibling_indices:
            if node.parent:
                listed = node.parent.transform.get("m_Children") or []
            else:
                listed = [
                    root for each in self.objects_of(Kind.SCENE_ROOTS) for root in each.get("m_Roots") or ()
                ]
            self._sibling_indices[node.parent] = {
                each: index for index, each in enumerate(listed) if isinstance(each, UnityObject)
            }
        indices = self._sibling_indices[node.parent]
        if node.transform in indices:
            return indices[node.transform]
        return len(indices) + node.transform.integer("m_RootOrder", self._indices_in_file[node.transform])

    @cached_property
    def _children(self) -> dict[Node | None, list[Node]]:
        by_parent = defaultdict(list)
        for node in self.nodes():
            by_parent[node.parent].append(node)
        return by_parent

    @cached_property
    def _indices_in_file(self) -> dict[UnityObject, int]:
        return {each: index for index, each in enumerate(self.objects_of(Kind.TRANSFORM))}

    @cached_property
    def _components(self) -> dict[Any, list[UnityObject]]:
        by_owner = defaultdict(list)
        for kind in Kind:
            for component in self.objects_of(kind) if kind not in _NO_COMPONENTS else ():
                if isinstance(owner := component.get("m_GameObject"), UnityObject):
                    by_owner[owner].append(component)
        return by_owner

    def nodes(self) -> Iterator[Node]:
        """Yields all the objects that have a place in the tree, active or not."""
        found = map(self.node_of, self.objects_of(Kind.GAME_OBJECT))
        return (node for node in found if node and not node.is_removed)

    def node_of(self, target: Any) -> Node | None:
        """Returns the node of a GameObject or a Transform, or None if it or an ancestor is missing."""
        is_game_object = isinstance(target, UnityObject) and target.kind is Kind.GAME_OBJECT
        transform = target.transform if is_game_object else target
        # Climb to a Transform that is known already, and then make the nodes on the way back down.
        above, chain = transform, {}
        while isinstance(above, UnityObject) and above.kind is Kind.TRANSFORM and above not in self._nodes:
            if above in chain:
                raise above.fault("a Transform is its own ancestor")
            chain[above] = above.get("m_GameObject")
            above = above.get("m_Father")
        parent = self._nodes.get(above) if isinstance(above, UnityObject) else None
        has_place = parent is not None or above is None
        for each, owner in reversed(chain.items()):
            has_place = has_place and isinstance(owner, UnityObject)
            parent = self._nodes[each] = Node(owner, each, parent) if has_place else None
        return parent

    def _note_lost(self, component: UnityObject, owner: Any) -> None:
        name = owner.get("m_Name") if isinstance(owner, UnityObject) else None
        label = quoted(name) if name else f"an object in {component.path.name}, line {component.line},"
        kind = component.kind.name.lower().replace("_", " ")
        self.project.note(f"the {kind} of {label} is left out: it hangs on something that is missing")
