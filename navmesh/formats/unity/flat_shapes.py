"""Gives the triangles that NavMeshPlus bakes for a 2D game: those of tilemaps, sprites and 2D colliders, in the
world.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from navmesh.formats.models.parts import Part, joined, placed
from navmesh.formats.reading import expecting, quoted
from navmesh.formats.unity import primitives
from navmesh.formats.unity.components import area_in
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.objects import AssetReference, UnityObject
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.shapes import Shapes, rendered
from navmesh.formats.unity.sprites import Sprites, region_of
from navmesh.formats.unity.surfaces import SceneSurface
from navmesh.formats.unity.tilemaps import NO_COLLIDER, SPRITE_COLLIDER, Tilemap
from navmesh.geometry.areas import NOT_WALKABLE, area_index
from navmesh.support.arrays import Floats


class FlatShapes:
    """Collects the 2D geometry of one scene. NavMeshPlus takes only objects that have a NavMeshModifier."""

    def __init__(self, scene: Hierarchy) -> None:
        self._scene, self._sprites = scene, Sprites(scene.project)
        self._tilemap, self._triangles = cache(self._read_tilemap), cache(_triangles)

    def collected(self, surface: SceneSurface) -> Iterator[tuple[Node, int, Part]]:
        """Yields each object with an area and its triangles, if the surface is one of NavMeshPlus."""
        if (options := self._options_of(surface)) is None:
            return
        default_area = area_in(surface.component, "m_DefaultArea")
        listings = (each for each, node in self._scene.live(Kind.ROOTS_2D) if node is surface.node)
        roots = [root for each in listings for root in each.get("_rootSources") or ()]
        for modifier, node in self._scene.attached(Kind.MODIFIER):
            is_collected = node.is_active and surface.heeds(modifier, node, roots)
            if not is_collected or modifier.flag("m_IgnoreFromBuild"):
                continue
            area = area_in(modifier, "m_Area") if modifier.flag("m_OverrideArea") else default_area
            with expecting(modifier.path, "Unity data"):
                if default_area != NOT_WALKABLE and (tilemap := self._tilemap(node)):
                    corners = tilemap.corners(options.flag("m_CompressBounds"))
                    yield node, default_area, _backdrop(corners, node)
                if surface.component.flag("m_UseGeometry"):
                    yield from ((node, area, part) for part in self._collider(node))
                else:
                    yield from ((node, *each) for each in self._rendered(surface, node, area, options))

    def _options_of(self, surface: SceneSurface) -> UnityObject | None:
        """Returns the component that has NavMeshPlus's options, or None for a surface without any.

        In older versions that is the surface itself, and in newer ones a script beside it.
        """
        if surface.component.get("m_OverrideByGrid") is not None:
            return surface.component
        return next((each for each, node in self._scene.live(Kind.SOURCES_2D) if node is surface.node), None)

    def _components(self, node: Node, kind: Kind) -> list[UnityObject]:
        return [each for each in self._scene.components_of(node) if each.kind is kind]

    def _read_tilemap(self, node: Node) -> Tilemap | None:
        return next((Tilemap(self._scene, each, node) for each in self._components(node, Kind.TILEMAP)), None)

    def _rendered(
        self, surface: SceneSurface, node: Node, area: int, options: UnityObject
    ) -> Iterator[tuple[int, Part]]:
        """Yields the area and the triangles of an object's sprites, and of its tilemap's tiles."""
        stretch = options.vector("m_OverrideVector", (1, 1, 1))
        for renderer in self._components(node, Kind.SPRITE_RENDERER):
            outline = self._sprites.outline(renderer.get("m_Sprite"), node.name)
            yield area, placed(self._triangles(outline), _stretched(node.matrix, stretch))
        if (tilemap := self._tilemap(node)) is None:
            return
        areas = {}
        for modifier in self._components(node, Kind.TILE_MODIFIER):
            if not surface.heeds(modifier, node, [node.game_object]):
                return
            for each in reversed(modifier.get("m_TileModifiers") or ()):
                areas[each["tile"]] = area_index(int(each["area"])) if int(each["overrideArea"]) else area
        stand_in, by_area = self._mesh_of_prefab(options.get("m_UseMeshPrefab"), node), defaultdict(list)
        cell, by_grid = primitives.box(tilemap.cell_size * (1, 1, 0)), options.flag("m_OverrideByGrid")
        for tile in tilemap.tiles:
            matrix = _stretched(node.matrix @ tile.matrix, stretch)
            if tile.collider == SPRITE_COLLIDER and not by_grid:
                part = placed(self._triangles(self._sprites.outline(tile.sprite, node.name)), matrix)
            elif stand_in:
                part = stand_in._replace(vertices=stand_in.vertices + matrix[:3, 3])
            else:
                part = placed(cell, matrix)
            by_area[areas.get(tile.asset, area)].append(part)
        yield from ((each, joined(parts)) for each, parts in by_area.items())

    def _mesh_of_prefab(self, reference: Any, user: Node) -> Part | None:
        """Returns the mesh that stands in for every cell, about its origin, if there is one."""
        if isinstance(reference, AssetReference):
            file = self._scene.project.file(reference.guid)
            if isinstance(file, Exception):
                self._scene.project.note_unread(f"the cells of {quoted(user.name)} lack their mesh: {file}")
                return None
            prefab = Hierarchy([file], self._scene.project)
            found = list(rendered(prefab))
        else:
            prefab = self._scene
            found = [each for each in prefab.attached(Kind.MESH_FILTER) if each[1].game_object is reference]
        part = Shapes(prefab).of(*found[0]) if found else None
        return part and part._replace(vertices=part.vertices - found[0][1].pose.position)

    def _collider(self, node: Node) -> Iterator[Part]:
        """Yields the triangles of an object's first 2D collider, or of its composite. All lie at z = 0."""
        colliders = self._components(node, Kind.COLLIDER_2D)
        listed = [each.get("component") for each in node.game_object.get("m_Component") or () if each]
        colliders.sort(key=lambda each: listed.index(each) if each in listed else len(listed))
        if colliders and (
            colliders[0].flag("m_UsedByComposite") or colliders[0].flag("m_CompositeOperation")
        ):
            colliders = [each for each in colliders if each.class_name == "CompositeCollider2D"] or colliders
        if colliders and colliders[0].is_enabled:
            yield _triangles(self._outline(colliders[0], node))

    def _outline(self, collider: UnityObject, node: Node) -> Any:
        """Returns the region of a 2D collider, in the world."""
        offset, matrix = collider.vector("m_Offset", (0, 0)), node.matrix
        width, height = np.abs(collider.vector("m_Size", (1, 1)))
        rounding = collider.number("m_EdgeRadius")
        outline: Any = shapely.Polygon()
        match collider.class_name:
            case "BoxCollider2D":
                outline = shapely.box(-width / 2, -height / 2, width / 2, height / 2)
            case "CircleCollider2D":
                outline = shapely.Point(0, 0)
                rounding = collider.number("m_Radius", 0.5) * node.scale[:2].max()
            case "CapsuleCollider2D":
                along = 0 if collider.integer("m_Direction") else 1
                size = (width, height) * node.scale[:2]
                rounding, end = size[1 - along] / 2, np.zeros(2)
                end[along] = max(size[along] / 2 - rounding, 0) / (node.scale[along] or 1)
                outline = shapely.LineString([-end, end])
            case "PolygonCollider2D":
                outline = region_of((collider.get("m_Points") or {}).get("m_Paths") or ())
            case "EdgeCollider2D" if len(points := collider.get("m_Points") or ()) > 1:
                outline = shapely.LineString([(float(each["x"]), float(each["y"])) for each in points])
            case "CompositeCollider2D":
                # Its paths have the scale in them already.
                outline = region_of((collider.get("m_CompositePaths") or {}).get("m_Paths") or ())
                matrix = np.vstack([node.pose.matrix[:3], (0, 0, 0, 1)])
            case "TilemapCollider2D" if tilemap := self._tilemap(node):
                outlines = [
                    _moved(
                        self._sprites.outline(tile.sprite, node.name, for_physics=True), tile.collider_matrix
                    )
                    if tile.collider == SPRITE_COLLIDER
                    else shapely.affinity.translate(tilemap.cell_outline, *tile.collider_matrix[:2, 3])
                    for tile in tilemap.tiles
                    if tile.collider != NO_COLLIDER
                ]
                outline = shapely.GeometryCollection(outlines)
        outline = _moved(shapely.affinity.translate(outline, *offset), matrix)
        return outline.buffer(rounding) if rounding > 0 else outline


def _moved(outline: Any, matrix: Floats) -> Any:
    return shapely.transform(outline, lambda points: points @ matrix[:2, :2].T + matrix[:2, 3])


def _stretched(matrix: Floats, stretch: Floats) -> Floats:
    """Returns a matrix with its position multiplied by `stretch`, which games use to bring everything to z = 0."""
    matrix = matrix.copy()
    matrix[:3, 3] *= stretch
    return matrix


def _backdrop(corners: Floats, node: Node) -> Part:
    """Returns the box round a tilemap, which is all floor."""
    points = np.array([node.point(corner) for corner in corners])
    low, high = points.min(axis=0), points.max(axis=0)
    box = primitives.box(high - low)
    return box._replace(vertices=box.vertices + (low + high) / 2)


def _triangles(outline: Any) -> Part:
    """Triangulates a region of the (x, y) plane. Each triangle is given twice, to face both ways."""
    pieces = shapely.get_parts(shapely.get_parts(outline))
    filled = shapely.constrained_delaunay_triangles(pieces[shapely.area(pieces) > 0])
    corners = shapely.get_coordinates(filled).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    triangles = np.arange(len(corners)).reshape(-1, 3)
    return Part(np.pad(corners, ((0, 0), (0, 1))), np.concatenate([triangles, triangles[:, ::-1]]))
