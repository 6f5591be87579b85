"""Gives the triangles of a scene's meshes, colliders and terrains, in the world."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from navmesh.errors import FileAccessError, FileFormatError
from navmesh.formats.models.parts import Part, joined, placed, pose_matrix
from navmesh.formats.reading import Limit, expecting, quoted
from navmesh.formats.unity import meshes, primitives
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.models import ModelFile
from navmesh.formats.unity.objects import AssetReference, UnityObject
from navmesh.formats.unity.prefabs import UnityFile
from navmesh.formats.unity.records import Kind

_COARSEST = 2**31 - 1  # the level of detail that Unity takes of a tree by default
_TERRAINS = (Kind.TERRAIN, Kind.TERRAIN_COLLIDER)
_COLLIDERS = (
    Kind.BOX_COLLIDER,
    Kind.SPHERE_COLLIDER,
    Kind.CAPSULE_COLLIDER,
    Kind.MESH_COLLIDER,
    Kind.TERRAIN_COLLIDER,
)


def rendered(scene: Hierarchy, level_of_detail: int = 0) -> Iterator[tuple[UnityObject, Node]]:
    """Yields the mesh filters and terrains that are drawn. Of an LODGroup, only one level counts."""
    hidden = set()
    for group, _ in scene.live(Kind.LOD_GROUP):
        with expecting(group.path, "Unity data"):
            levels = [
                {each["renderer"] for each in level.get("renderers") or () if each}
                for level in group.get("m_LODs") or ()
                if level
            ]
        if levels:
            hidden |= set().union(*levels) - levels[min(max(level_of_detail, 0), len(levels) - 1)]
    shown = {node for renderer, node in scene.live(Kind.MESH_RENDERER) if renderer not in hidden}
    yield from ((component, node) for component, node in scene.live(Kind.MESH_FILTER) if node in shown)
    yield from scene.live(Kind.TERRAIN)


def colliding(scene: Hierarchy) -> Iterator[tuple[UnityObject, Node]]:
    """Yields the 3D colliders that are not triggers."""
    for kind in _COLLIDERS:
        yield from (
            (collider, node) for collider, node in scene.live(kind) if not collider.flag("m_IsTrigger")
        )


class Shapes:
    """Gives the triangles of components. A mesh is decoded once, however often it is placed."""

    def __init__(self, scene: Hierarchy) -> None:
        self._project = scene.project
        self._parts: dict[Any, Part | None] = {}
        self._probuilder = {each.get("m_GameObject"): each for each in scene.objects_of(Kind.PROBUILDER_MESH)}

    def of(self, component: UnityObject, node: Node) -> Part | None:
        """Returns a component's triangles, or None if it has none or they cannot be read. Trees are left out."""
        if component.kind is Kind.BOX_COLLIDER:
            box = primitives.box(component.vector("m_Size", (1, 1, 1)))
            return placed(box._replace(vertices=box.vertices + component.vector("m_Center")), node.matrix)
        if component.kind in (Kind.SPHERE_COLLIDER, Kind.CAPSULE_COLLIDER):
            return _round_collider(component, node)
        if component.kind in _TERRAINS:
            terrain = self.mesh(component.get("m_TerrainData"), node)  # a terrain neither turns nor scales
            return terrain and terrain._replace(vertices=terrain.vertices + node.pose.position)
        mesh = component.get("m_Mesh")
        if not isinstance(mesh, UnityObject | AssetReference):
            mesh = self._probuilder.get(node.game_object, mesh)
        part = self.mesh(mesh, node)
        return part and placed(part, node.matrix)

    def trees_of(self, terrain: UnityObject, node: Node) -> Part | None:
        """Returns the triangles of a terrain's trees, or None for anything but a terrain that could be read."""
        if terrain.kind not in _TERRAINS or not terrain.flag("m_EnableTreeColliders", True):
            return None
        if self.mesh(reference := terrain.get("m_TerrainData"), node) is None:
            return None
        as_colliders = terrain.kind is Kind.TERRAIN_COLLIDER
        trees = joined(list(self._trees(self._followed(reference), as_colliders, node)))
        return trees._replace(vertices=trees.vertices + node.pose.position)

    def mesh(self, reference: Any, node: Node) -> Part | None:
        """Returns a mesh in its own coordinates. If it cannot be read, this notes that `node` lacks it."""
        if reference is not None and reference not in self._parts:
            self._parts[reference] = None
            try:
                self._parts[reference] = self._read(reference)
            except (FileFormatError, FileAccessError, ImportError) as error:
                self._project.note_unread(
                    f"the mesh of {quoted(node.name)} is left out, wherever it is used: {error}"
                )
        return self._parts.get(reference)

    def _read(self, reference: Any) -> Part:
        """Returns the built-in mesh, Mesh, ProBuilder shape or terrain that a reference leads to."""
        if isinstance(reference, AssetReference) and reference.guid == primitives.BUILT_IN_GUID:
            if part := primitives.built_in_mesh(reference.file_id):
                return part
            raise FileFormatError(f"Unity's built-in mesh {reference.file_id} is not known")
        found = self._followed(reference)
        match found.kind if isinstance(found, UnityObject) else None:
            case Kind.MESH:
                return meshes.read_mesh(found)
            case Kind.PROBUILDER_MESH:
                return meshes.read_probuilder_mesh(found)
            case Kind.TERRAIN_DATA:
                return meshes.read_terrain(found)
        if isinstance(reference, AssetReference):
            raise FileFormatError(
                f"{self._file_of(reference).path} has no mesh with the id {reference.file_id}"
            )
        raise FileFormatError("it is not in the file")

    def _followed(self, reference: Any) -> Any:
        """Returns the object that a reference leads to, also in another file."""
        is_elsewhere = isinstance(reference, AssetReference)
        return self._file_of(reference).find(reference.file_id) if is_elsewhere else reference

    def _file_of(self, reference: AssetReference) -> UnityFile:
        """Returns the file that a reference leads to, or raises the error that says why it cannot be read."""
        file = self._project.file(reference.guid)
        if isinstance(file, Exception):
            raise file
        if isinstance(file, ModelFile) and file.failure:
            raise file.failure
        return file

    def _trees(self, data: UnityObject, as_colliders: bool, node: Node) -> Iterator[Part]:
        """Yields the triangles of each tree, measured from the terrain's corner."""
        prototypes, trees = meshes.read_trees(data)
        by_prototype, total = defaultdict(list), 0
        for tree in trees:
            by_prototype[tree.prototype].append(tree)
        for index, alike in by_prototype.items():
            try:
                with expecting(data.path, "terrain data"):
                    shape, turns = self._prototype(prototypes[index], as_colliders)
                Limit.TRIANGLES.check(data.path, total + len(alike) * len(shape.triangles))
            except (FileFormatError, FileAccessError, ImportError) as error:
                self._project.note_unread(
                    f"{len(alike):,} of the trees of the terrain {quoted(node.name)} are left out: {error}"
                )
                continue
            total += len(alike) * len(shape.triangles)
            for tree in alike:
                half = tree.turn / 2 * turns
                yield placed(
                    shape, pose_matrix(tree.position, (0, math.sin(half), 0, math.cos(half)), tree.scale)
                )

    def _prototype(self, prototype: dict[str, Any], as_colliders: bool) -> tuple[Part, bool]:
        """Returns a tree's triangles about its foot, and whether it turns, as only those with an LODGroup do."""
        if not isinstance(prototype["prefab"], AssetReference):
            raise FileFormatError("their prototype has no prefab")
        file = self._file_of(prototype["prefab"])
        prefab = Hierarchy([file], self._project)
        shapes, root = Shapes(prefab), prefab.node_of(file.root)
        found = (
            colliding(prefab)
            if as_colliders
            else rendered(prefab, int(prototype.get("navMeshLod", _COARSEST)))
        )
        parts = [shapes.of(*each) for each in found if each[0].kind not in _TERRAINS]
        whole = joined([part for part in parts if part])
        foot = root.pose.position if root else 0
        return whole._replace(vertices=whole.vertices - foot), bool(prefab.objects_of(Kind.LOD_GROUP))


def _round_collider(collider: UnityObject, node: Node) -> Part:
    """Returns the triangles of a sphere or a capsule collider, which stays round whatever the scale."""
    radius, scale = abs(collider.number("m_Radius", 0.5)), node.scale
    axis = collider.integer("m_Direction", 1) % 3
    if collider.kind is Kind.SPHERE_COLLIDER:
        part = primitives.capsule(radius * scale.max(), 0)
    else:
        part = primitives.capsule(
            radius * np.delete(scale, axis).max(), collider.number("m_Height", 1) * scale[axis]
        )
    turned = np.roll(part.vertices, axis - 1, axis=1) @ node.pose.matrix[:, :3].T
    return part._replace(vertices=turned + node.point(collider.vector("m_Center")))
