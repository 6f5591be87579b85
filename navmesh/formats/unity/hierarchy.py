"""The tree of a scene's objects: where each one is, and whether it is active."""

from collections.abc import Iterator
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


class Node:
    """A GameObject with its Transform. Positions are in the world, in Unity's axes."""

    def __init__(self, game_object: UnityObject, transform: UnityObject, parent: "Node | None") -> None:
        self.game_object, self.parent, self._transform = game_object, parent, transform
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
        """Like "World/Bridge/Plank"."""
        return "/".join(reversed([node.name for node in self.lineage()]))

    @property
    def matrix(self) -> Floats:
        return self._placed()[0]

    @property
    def pose(self) -> Pose:
        """Its position and rotation, with no scale."""
        return self._placed()[1]

    @property
    def scale(self) -> Floats:
        return np.linalg.norm(self.matrix[:3, :3], axis=0)

    def point(self, local: Floats) -> Floats:
        return self.matrix[:3, :3] @ local + self.matrix[:3, 3]

    def lineage(self) -> Iterator["Node"]:
        """Itself, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def _placed(self) -> tuple[Floats, Pose]:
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
        rotation = self._transform.vector("m_LocalRotation", (0, 0, 0, 1))
        size = np.linalg.norm(rotation)
        turn = Pose(rotation=tuple((rotation / size).tolist())) if size > 1e-9 else IDENTITY
        matrix = np.eye(4)
        matrix[:3, :3] = turn.matrix[:, :3] * self._transform.vector("m_LocalScale", (1, 1, 1))
        matrix[:3, 3] = self._transform.vector("m_LocalPosition")
        if self.parent:
            matrix, turn = self.parent.matrix @ matrix, self.parent.pose @ turn
        self._placement = matrix, Pose(tuple(matrix[:3, 3].tolist()), turn.rotation)


class Hierarchy:
    def __init__(self, file: UnityFile, project: Project) -> None:
        self.file, self.project = file, project
        self._nodes: dict[UnityObject, Node | None] = {}  # by Transform

    def live(self, kind: Kind) -> Iterator[tuple[UnityObject, Node]]:
        """The enabled components of active objects, each with its object."""
        for component in self.file.objects_of(kind):
            if component.flag("m_Enabled", True):
                owner = component.get("m_GameObject")
                node = self.node_of(owner)
                if node is None:
                    self._note_lost(component, owner)
                elif node.is_active:
                    yield component, node

    def nodes(self) -> Iterator[Node]:
        """All that have a place, active or not."""
        found = map(self.node_of, self.file.objects_of(Kind.GAME_OBJECT))
        return (node for node in found if node and not node.is_removed)

    def node_of(self, target: Any) -> Node | None:
        """That of a GameObject or a Transform. None if it, or something that it hangs on, is missing."""
        is_game_object = isinstance(target, UnityObject) and target.kind is Kind.GAME_OBJECT
        transform = target.transform if is_game_object else target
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
