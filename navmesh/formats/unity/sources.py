"""Collects the geometry that Unity's bake would take from a scene."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.baking.source import Source
from navmesh.formats.models.parts import Part
from navmesh.formats.reading import Limit, expecting, quoted
from navmesh.formats.unity.components import area_in
from navmesh.formats.unity.flat_shapes import FlatShapes
from navmesh.formats.unity.hierarchy import Node
from navmesh.formats.unity.objects import UnityObject
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.shapes import Shapes, colliding, rendered
from navmesh.formats.unity.surfaces import MARKED, SceneSurface
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.support import checks

_NAVIGATION_STATIC, _GENERATES_LINKS = 8, 32  # static flags


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SceneSource(Source):
    """The geometry of one component of a scene. Stored pickles name this class, so it must stay here.

    Attributes:
        surfaces: The surfaces that collect it, by their index among the scene's surfaces of one agent type.
        scene_path: The scene file that its object is in.
        layer: Its object's layer.
    """

    surfaces: tuple[int, ...] = dataclasses.field(default=(), kw_only=True)
    scene_path: Path | None = dataclasses.field(default=None, kw_only=True)
    layer: int = dataclasses.field(default=0, kw_only=True)


class _Collected(NamedTuple):
    """A mesh filter, a collider or a terrain, and how a surface bakes it."""

    component: UnityObject
    node: Node
    area: int
    generates_links: bool


def collect_sources(surfaces: Sequence[SceneSurface]) -> list[SceneSource]:
    """Returns what the surfaces of one agent type bake, in the world. Each is named by its object's path."""
    sources: list[SceneSource] = []
    total = 0
    for part, node, options in _parts(surfaces) if surfaces else ():
        if part and len(part.triangles):
            path = surfaces[0].scene.path
            Limit.TRIANGLES.check(path, total := total + len(part.triangles))
            with expecting(path, "Unity data"):
                geometry = checks.coordinates(part.vertices, quoted(node.name)), np.array(part.triangles)
            sources.append(
                SceneSource(
                    geometry, name=node.path, scene_path=node.transform.path, layer=node.layer, **options
                )
            )
    return sources


def _parts(surfaces: Sequence[SceneSurface]) -> Iterator[tuple[Part | None, Node, dict[str, Any]]]:
    """Yields the triangles, the object and the other fields of each source. Surfaces share what they bake alike."""
    scene = surfaces[0].scene
    collectors: dict[_Collected, list[int]] = {}
    for index, surface in enumerate(surfaces):
        for found in _collected(surface) if surface.node else _marked_static(surface):
            collectors.setdefault(found, []).append(index)
    shapes, flat_shapes = Shapes(scene), FlatShapes(scene)
    for (component, node, area, generates_links), indices in collectors.items():
        fields = {"area": area, "generate_links": generates_links, "surfaces": tuple(indices)}
        yield shapes.of(component, node), node, fields
        # Unity does not step over a tree's low leaves.
        yield shapes.trees_of(component, node), node, {"area": NOT_WALKABLE, "surfaces": tuple(indices)}
    for index, surface in enumerate(surfaces):
        for node, area, part in flat_shapes.collected(surface):
            yield part, node, {"area": area, "generate_links": False, "surfaces": (index,)}
    scene.project.note_unmatched_overrides()


def _marked_static(surface: SceneSurface) -> Iterator[_Collected]:
    """Yields what a whole-scene bake takes: the drawn meshes of objects that are marked Navigation Static."""
    for component, node in rendered(surface.scene):
        flags = node.game_object.integer("m_StaticEditorFlags")
        if flags & _NAVIGATION_STATIC and node.transform.path not in surface.baked_apart:
            area = area_in(node.game_object, "m_NavMeshLayer")
            yield _Collected(component, node, area, bool(flags & _GENERATES_LINKS))


def _collected(surface: SceneSurface) -> Iterator[_Collected]:
    """Yields what a NavMeshSurface takes. Of the modifiers on an object and its ancestors, the nearest wins."""
    scene, settings = surface.scene, surface.component
    modifiers = {node: modifier for modifier, node in surface.affecting(Kind.MODIFIER)}
    ignored = {
        component.get("m_GameObject")
        for kind, flag in ((Kind.AGENT, "m_IgnoreNavMeshAgent"), (Kind.OBSTACLE, "m_IgnoreNavMeshObstacle"))
        if settings.flag(flag, True)
        for component in scene.objects_of(kind)
    }
    for component, node in colliding(scene) if settings.flag("m_UseGeometry") else rendered(scene):
        if node.game_object in ignored or not surface.reaches(node):
            continue
        nearest_first = [
            modifiers[each]
            for each in node.lineage()
            if each in modifiers and (each is node or modifiers[each].flag("m_ApplyToChildren", True))
        ]
        is_left_out = (
            nearest_first[0].flag("m_IgnoreFromBuild") if nearest_first else surface.collects == MARKED
        )
        if is_left_out:
            continue
        area_modifier = next((each for each in nearest_first if each.flag("m_OverrideArea")), None)
        link_settings = next(
            (each for each in nearest_first if each.flag("m_OverrideGenerateLinks")), settings
        )
        area = area_in(area_modifier, "m_Area") if area_modifier else area_in(settings, "m_DefaultArea")
        yield _Collected(component, node, area, link_settings.flag("m_GenerateLinks"))
