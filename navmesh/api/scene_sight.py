"""Finds the walls of a Unity scene, for `Scene.sight`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from navmesh.api.building import from_polygons
from navmesh.api.navmesh import NavMesh
from navmesh.api.sight import Sight
from navmesh.api.sight_walls import FlatWalls, SolidWalls
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.errors import EmptyMeshError
from navmesh.formats.reading import Limit, expecting, quoted
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.shapes import Shapes, colliding, rendered
from navmesh.formats.unity.sources import SceneSource, collect_sources
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.mesh.conversions import outline
from navmesh.support import checks


def sight_of(file: SceneFile, mesh: NavMesh | None, dimensions: int, layers: Any) -> Sight:
    """Returns the lines of sight in a scene. `layers` is None, a layer's name or number, or several."""
    numbers = None
    if layers is not None:
        several = layers if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
        numbers = {file.finder.layer_number(layer) for layer in several}
    if numbers is not None and dimensions == 3:
        sources: list[Any] = list(_on_layers(file, numbers))
    else:
        sources = collect_sources(file.surfaces.get(file.agent_type(None), []))
    if not sources:
        causes = [f"its bake collects none{': give layers' * (dimensions == 3)}"]
        causes = ["those layers have none"] if numbers is not None and dimensions == 3 else causes
        causes += list(file.project.unread)[:10]
        raise EmptyMeshError(f"{file.path} has no geometry to block sight: {'; '.join(causes)}")
    if dimensions == 2:
        return Sight._from_walls(
            _flat_walls(sources, numbers, (mesh and mesh.settings) or BakeSettings()), mesh
        )
    return Sight._from_walls(SolidWalls.of(sources, mesh._world.frame if mesh else Frame("y")), mesh)


def _on_layers(file: SceneFile, layers: set[int]) -> Iterator[Source]:
    """Yields the colliders on some layers, and the meshes of objects that have none. What a crowd moves is left out."""
    scene, shapes, total = file.hierarchy, Shapes(file.hierarchy), 0
    moving = {each.node for each in file.agents} | {
        each.node for each in file.obstacles if each.options["carving"]
    }
    colliders = list(colliding(scene))
    solid = {node for _, node in colliders}
    for component, node in colliders + [each for each in rendered(scene) if each[1] not in solid]:
        if (
            node.layer in layers
            and moving.isdisjoint(node.lineage())
            and (part := shapes.of(component, node))
        ):
            Limit.TRIANGLES.check(file.path, total := total + len(part.triangles))
            with expecting(file.path, "Unity data"):
                vertices = checks.coordinates(part.vertices, quoted(node.name))
            yield Source((vertices, np.array(part.triangles)))


def _flat_walls(sources: list[SceneSource], layers: set[int] | None, settings: BakeSettings) -> FlatWalls:
    """Returns the walls of a 2D game: what is not walkable, and solids that rise over a step.

    A wall that is not on one of the `layers` counts as floor, so that it can be seen across.
    """
    floors, walls = list[Any](), list[Any]()
    heights = [-source.geometry[0][:, 2] for source in sources]
    lowest_top = min(each.max() for each in heights)
    for source, own in zip(sources, heights, strict=True):
        is_wall = source.area == NOT_WALKABLE or own.max() - max(own.min(), lowest_top) > settings.step_height
        blocks = is_wall and (layers is None or source.layer in layers)
        (walls if blocks else floors).append(outline(source.geometry[0][source.geometry[1], :2]))
    return FlatWalls(from_polygons(floors, walls))
