"""Collecting the geometry that Unity's bake would take from a scene."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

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
    """`surfaces` are those that collect it, by their place among the scene's surfaces of one agent type."""

    surfaces: tuple[int, ...] = dataclasses.field(default=(), kw_only=True)
    scene_path: Path | None = dataclasses.field(default=None, kw_only=True)
    layer: int = dataclasses.field(default=0, kw_only=True)


def collect_sources(surfaces: Sequence[SceneSurface]) -> list[SceneSource]:
    """What the surfaces of one agent type bake, in the world. Each is named by its object's path."""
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
    scene = surfaces[0].scene
    collectors: dict[tuple[UnityObject, Node, int, bool], list[int]] = {}
    for place, surface in enumerate(surfaces):
        for found in _collected(surface) if surface.node else _marked_static(surface):
            collectors.setdefault(found, []).append(place)
    shapes, flat_shapes = Shapes(scene), FlatShapes(scene)
    for (component, node, area, links), places in collectors.items():
        yield (
            shapes.of(component, node),
            node,
            {"area": area, "generate_links": links, "surfaces": tuple(places)},
        )
        # Unity does not step over a tree's low leaves.
        yield shapes.trees_of(component, node), node, {"area": NOT_WALKABLE, "surfaces": tuple(places)}
    for place, surface in enumerate(surfaces):
        for node, area, part in flat_shapes.collected(surface):
            yield part, node, {"area": area, "generate_links": False, "surfaces": (place,)}
    scene.project.note_unmatched_overrides()


def _marked_static(surface: SceneSurface) -> Iterator[tuple[UnityObject, Node, int, bool]]:
    for component, node in rendered(surface.scene):
        flags = node.game_object.integer("m_StaticEditorFlags")
        if flags & _NAVIGATION_STATIC and node.transform.path not in surface.baked_apart:
            yield component, node, area_in(node.game_object, "m_NavMeshLayer"), bool(flags & _GENERATES_LINKS)


def _collected(surface: SceneSurface) -> Iterator[tuple[UnityObject, Node, int, bool]]:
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
        if nearest_first[0].flag("m_IgnoreFromBuild") if nearest_first else surface.collects == MARKED:
            continue
        painter = next((each for each in nearest_first if each.flag("m_OverrideArea")), None)
        linker = next((each for each in nearest_first if each.flag("m_OverrideGenerateLinks")), settings)
        area = area_in(painter, "m_Area") if painter else area_in(settings, "m_DefaultArea")
        yield component, node, area, linker.flag("m_GenerateLinks")
