"""Collecting the geometry that Unity's bake would take from a scene."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from navmesh.baking.source import Source
from navmesh.errors import FileAccessError, FileFormatError
from navmesh.formats import limits
from navmesh.formats.reading import expecting, quoted
from navmesh.formats.scenes.parts import Part, placed
from navmesh.formats.unity import meshes, primitives
from navmesh.formats.unity.components import area_in
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.models import ModelFile
from navmesh.formats.unity.objects import AssetReference, UnityObject
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.surfaces import MARKED, SceneSurface
from navmesh.support import checks

_NAVIGATION_STATIC, _GENERATES_LINKS = 8, 32  # static flags
_COLLIDERS = (
    Kind.BOX_COLLIDER,
    Kind.SPHERE_COLLIDER,
    Kind.CAPSULE_COLLIDER,
    Kind.MESH_COLLIDER,
    Kind.TERRAIN_COLLIDER,
)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SceneSource(Source):
    """`surfaces` are those that collect it, by their place among the scene's surfaces of one agent type."""

    surfaces: tuple[int, ...] = dataclasses.field(default=(), kw_only=True)


def collect_sources(surfaces: Sequence[SceneSurface]) -> list[SceneSource]:
    """What the surfaces of one agent type bake, in the world. Each is named by its object's path."""
    collectors: dict[tuple[UnityObject, Node, int, bool], list[int]] = {}
    for place, surface in enumerate(surfaces):
        for found in _collected(surface) if surface.node else _marked_static(surface.scene):
            collectors.setdefault(found, []).append(place)
    if not collectors:
        return []
    scene, sources, total = surfaces[0].scene, [], 0
    shapes = _Shapes(scene)
    for (component, node, area, generate_links), places in collectors.items():
        part = shapes.of(component, node)
        if part and len(part.triangles):
            limits.check(scene.file.path, total := total + len(part.triangles), limits.TRIANGLES, "triangles")
            with expecting(scene.file.path, "Unity data"):
                geometry = checks.coordinates(part.vertices, quoted(node.name)), np.array(part.triangles)
            options: dict[str, Any] = {"area": area, "generate_links": generate_links, "name": node.path}
            sources.append(SceneSource(geometry, surfaces=tuple(places), **options))
    return sources


def _marked_static(scene: Hierarchy) -> Iterator[tuple[UnityObject, Node, int, bool]]:
    for component, node in _rendered(scene):
        flags = node.game_object.integer("m_StaticEditorFlags")
        if flags & _NAVIGATION_STATIC:
            yield component, node, area_in(node.game_object, "m_NavMeshLayer"), bool(flags & _GENERATES_LINKS)


def _collected(surface: SceneSurface) -> Iterator[tuple[UnityObject, Node, int, bool]]:
    scene, settings = surface.scene, surface.component
    modifiers = {node: modifier for modifier, node in surface.affecting(Kind.MODIFIER)}
    ignored = {
        component.get("m_GameObject")
        for kind, flag in ((Kind.AGENT, "m_IgnoreNavMeshAgent"), (Kind.OBSTACLE, "m_IgnoreNavMeshObstacle"))
        if settings.flag(flag, True)
        for component in scene.file.objects_of(kind)
    }
    for component, node in _colliding(scene) if settings.flag("m_UseGeometry") else _rendered(scene):
        if node.game_object in ignored or not surface.reaches(node):
            continue
        nearest_first = [
            modifiers[each]
            for each in node.lineage()
            if each in modifiers and (each is node or modifiers[each].flag("m_ApplyToChildren", True))
        ]
        if nearest_first[0].flag("m_IgnoreFromBuild") if nearest_first else surface.collects == MARKED:
            continue
        painter = next((each for each in nearest_first if each.flag("m_OverrideArea")), None)
        linker = next((each for each in nearest_first if each.flag("m_OverrideGenerateLinks")), settings)
        area = area_in(painter, "m_Area") if painter else area_in(settings, "m_DefaultArea")
        yield component, node, area, linker.flag("m_GenerateLinks")


def _rendered(scene: Hierarchy) -> Iterator[tuple[UnityObject, Node]]:
    shown = {node for _, node in scene.live(Kind.MESH_RENDERER)}
    yield from ((component, node) for component, node in scene.live(Kind.MESH_FILTER) if node in shown)
    yield from scene.live(Kind.TERRAIN)


def _colliding(scene: Hierarchy) -> Iterator[tuple[UnityObject, Node]]:
    for kind in _COLLIDERS:
        yield from (
            (collider, node) for collider, node in scene.live(kind) if not collider.flag("m_IsTrigger")
        )


class _Shapes:
    """Gives the triangles of components. A mesh is decoded once, however often it is placed."""

    def __init__(self, scene: Hierarchy) -> None:
        self._project = scene.project
        self._parts: dict[Any, Part | None] = {}
        self._probuilder = {
            each.get("m_GameObject"): each for each in scene.file.objects_of(Kind.PROBUILDER_MESH)
        }

    def of(self, component: UnityObject, node: Node) -> Part | None:
        """In the world. None if it has none, or if they cannot be read."""
        if component.kind is Kind.BOX_COLLIDER:
            box = primitives.box(component.vector("m_Size", (1, 1, 1)))
            return placed(box._replace(vertices=box.vertices + component.vector("m_Center")), node.matrix)
        if component.kind in (Kind.SPHERE_COLLIDER, Kind.CAPSULE_COLLIDER):
            return _round_collider(component, node)
        if component.kind in (Kind.TERRAIN, Kind.TERRAIN_COLLIDER):
            terrain = self._part(component.get("m_TerrainData"), node)  # a terrain neither turns nor scales
            return terrain and terrain._replace(vertices=terrain.vertices + node.pose.position)
        mesh = component.get("m_Mesh")
        if not isinstance(mesh, UnityObject | AssetReference):
            mesh = self._probuilder.get(node.game_object, mesh)
        part = self._part(mesh, node)
        return part and placed(part, node.matrix)

    def _part(self, reference: Any, node: Node) -> Part | None:
        if reference is not None and reference not in self._parts:
            self._parts[reference] = None
            try:
                self._parts[reference] = self._read(reference, node)
            except (FileFormatError, FileAccessError) as error:
                self._project.note(
                    f"the mesh of {quoted(node.name)} is left out, wherever it is used: {error}"
                )
        return self._parts.get(reference)

    def _read(self, reference: Any, node: Node) -> Part:
        found = reference
        if isinstance(reference, AssetReference):
            if reference.guid == primitives.BUILT_IN_GUID:
                if part := primitives.built_in_mesh(reference.identity):
                    return part
                raise FileFormatError(f"Unity's built-in mesh {reference.identity} is not known")
            file = self._project.file(reference.guid)
            if isinstance(file, Exception):
                raise file
            if isinstance(file, ModelFile) and file.failure:
                raise file.failure
            found = file.find(reference.identity)
        match found.kind if isinstance(found, UnityObject) else None:
            case Kind.MESH:
                return meshes.read_mesh(found)
            case Kind.PROBUILDER_MESH:
                return meshes.read_probuilder_mesh(found)
            case Kind.TERRAIN_DATA:
                if meshes.has_trees(found):
                    self._project.note(f"the trees of the terrain {quoted(node.name)} are left out")
                return meshes.read_terrain(found)
        if isinstance(reference, AssetReference):
            raise FileFormatError(f"{file.path} has no mesh with the id {reference.identity}")  # type: ignore[union-attr]
        raise FileFormatError("it is not in the file")


def _round_collider(collider: UnityObject, node: Node) -> Part:
    """A sphere or a capsule stays round, whatever the scale."""
    radius, axis, scale = (
        abs(collider.number("m_Radius", 0.5)),
        collider.integer("m_Direction", 1) % 3,
        node.scale,
    )
    if collider.kind is Kind.SPHERE_COLLIDER:
        part = primitives.capsule(radius * scale.max(), 0)
    else:
        part = primitives.capsule(
            radius * np.delete(scale, axis).max(), collider.number("m_Height", 1) * scale[axis]
        )
    turned = np.roll(part.vertices, axis - 1, axis=1) @ node.pose.matrix[:, :3].T
    return part._replace(vertices=turned + node.point(collider.vector("m_Center")))
