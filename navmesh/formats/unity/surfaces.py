"""Reads what a scene bakes: its NavMeshSurface components, and the whole-scene bake of the old Navigation window."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.recipe import Recipe
from navmesh.formats.reading import expecting, quoted
from navmesh.formats.unity.asset import Bake, decoded, read_bakes, setting_values
from navmesh.formats.unity.components import area_in
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.objects import MISSING, UnityObject, integers
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.solids import Solid
from navmesh.formats.unity.tiles import UNITY_FRAME
from navmesh.geometry.bounds import as_bounds
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.shapes import Volume, as_volume

ALL, IN_VOLUME, CHILDREN, MARKED = range(4)  # what a surface collects
_MAX_COLUMNS = 2e10  # of voxels. The usual limit catches wrong units, but a scene's are Unity's own.


class SceneSurface:
    """A NavMeshSurface, or a whole-scene bake. That has no `node`, and its `component` is the scene's settings."""

    def __init__(self, scene: Hierarchy, component: UnityObject, node: Node | None) -> None:
        self.scene, self.component, self.node = scene, component, node
        self.name = node.name if node else component.path.stem
        self.agent_type = component.integer("m_AgentTypeID")
        self.pose = node.pose if node else IDENTITY
        self.collects = component.integer("m_CollectObjects")
        self.reference = component.get("m_NavMeshData") or component.get("m_BakedNavMeshData")
        self.is_enabled = component.is_enabled
        self.baked_apart: set[Path] = set()  # the other open scenes that have a whole-scene bake of their own
        self.why_no_bake = ""  # once `bake` has been asked for
        self._layers = component.integer("m_LayerMask", -1)

    @cached_property
    def bake(self) -> Bake | None:
        """The mesh that Unity baked for it, or None if there is none or it is missing."""
        project, reference = self.scene.project, self.reference
        if reference is None:
            return None
        if isinstance(reference, UnityObject):  # a script baked it, and it was saved inside the scene
            path, file_id = reference.path, reference.file_id
        elif reference is not MISSING and (found := project.path_of(reference.guid)):
            path, file_id = found, reference.file_id
        else:
            self._note_no_bake(
                "it is not in the scene" if reference is MISSING else project.why_missing(reference.guid)
            )
            return None
        asset = read_bakes(path).get(file_id)
        if asset is None:
            self._note_no_bake(f"{path} has no polygons for it")
        return asset and decoded(asset, path, project.note)

    def _note_no_bake(self, cause: str) -> None:
        self.why_no_bake = cause
        self.scene.project.note(f"the baked data of {quoted(self.name)} is left out: {cause}")

    def recipe(self, overrides: Mapping[str, Any]) -> Recipe:
        """Returns the recipe by which Unity would bake it now. The overrides are fields of BakeSettings."""
        with expecting(self.component.path, "bake settings"):
            settings, bounds = BakeSettings(**self._setting_values()), None
            if self.collects == IN_VOLUME:
                center = self.component.vector("m_Center", (0, 2, 0))
                half = np.maximum(np.abs(self.component.vector("m_Size", (10, 10, 10))), 1e-4) / 2
                bounds = as_bounds((center - half, center + half), UNITY_FRAME)
        settings = dataclasses.replace(settings, **overrides)
        volumes = tuple(self._volumes(settings.effective_voxel_size))
        return Recipe(
            settings, volumes, bounds=bounds, pose=self.pose, most_columns=_MAX_COLUMNS, rounds_as_unity=True
        )

    def reaches(self, node: Node, roots: Collection[Any] = ()) -> bool:
        """Returns whether an object is on one of its layers and, if it takes only children, is one.

        `roots` are GameObjects under which to look instead.
        """
        if not roots and self.collects == CHILDREN and self.node:
            roots = [self.node.game_object]
        is_on_layer = self._layers >> node.layer & 1
        return bool(is_on_layer) and (not roots or any(each.game_object in roots for each in node.lineage()))

    def affecting(self, kind: Kind) -> Iterator[tuple[UnityObject, Node]]:
        """Yields the modifiers or the volumes that apply to it. None apply to a whole-scene bake."""
        return (each for each in (self.scene.live(kind) if self.node else ()) if self.heeds(*each))

    def heeds(self, component: UnityObject, node: Node, roots: Collection[Any] = ()) -> bool:
        """Returns whether a modifier or a volume is meant for its agent type, and is within its reach."""
        with expecting(component.path, "Unity data"):
            types = component.get("m_AffectedAgents")
            types = [-1] if types is None else integers(types).tolist()
        return (types[:1] == [-1] or self.agent_type in types) and self.reaches(node, roots)

    def _volumes(self, voxel: float) -> Iterator[tuple[Volume, int]]:
        """Yields each modifier volume with its area, in the surface's coordinates. Tilted ones are sliced."""
        for volume, node in self.affecting(Kind.VOLUME):
            center = node.point(volume.vector("m_Center", (0, 1, 0)))
            pose = self.pose.inverse() @ Pose(tuple(center.tolist()), node.pose.rotation)
            solid = Solid(pose, np.abs(volume.vector("m_Size", (4, 3, 4))) * node.scale / 2)
            for shape in solid.layers(voxel / 2):
                yield as_volume(shape, UNITY_FRAME), area_in(volume, "m_Area")

    def _setting_values(self) -> dict[str, Any]:
        """Returns the present fields of BakeSettings. The saved bake gives any that the files lack."""
        component = self.component
        if self.node is None:
            stored = dict(component.get("m_BuildSettings") or {})
        else:
            has_own_tile_size = component.flag("m_OverrideTileSize")
            stored = {
                **self.scene.project.settings.build_settings.get(self.agent_type, {}),
                "manualCellSize": component.integer("m_OverrideVoxelSize"),
                "cellSize": component.number("m_VoxelSize"),
                "tileSize": component.integer("m_TileSize", 256) if has_own_tile_size else 256,
                "minRegionArea": component.number("m_MinRegionArea", 2),
                "accuratePlacement": 0,
                "buildHeightMesh": component.integer("m_BuildHeightMesh"),
            }
        if not float(stored.get("manualTileSize", self.node is not None)):
            stored["tileSize"] = 256
        values = setting_values(stored)
        if "agentRadius" not in stored and self.bake:
            values = setting_values(self.bake.stored_settings) | values
        if not float(stored.get("manualCellSize", 0)):
            values["voxel_size"] = None  # so that it follows another radius
        return values


def read_surfaces(scene: Hierarchy) -> list[SceneSurface]:
    """Returns the whole-scene bakes, and then the surfaces of active objects.

    A whole-scene bake counts only if it was baked, or if there is no other surface.
    """
    surfaces = [SceneSurface(scene, *each) for each in scene.attached(Kind.SURFACE) if each[1].is_active]
    # One that is disabled and has no bake has been set aside.
    surfaces = [each for each in surfaces if each.is_enabled or each.reference is not None]
    whole = [SceneSurface(scene, settings, None) for settings in scene.objects_of(Kind.SCENE_SETTINGS)]
    # Scenes that were baked together share one asset.
    baked = {each.reference: each for each in reversed(whole) if each.reference is not None}
    for surface in baked.values():
        others = (each for each in whole if each.reference not in (None, surface.reference))
        surface.baked_apart = {each.component.path for each in others}
    found = [each for each in whole if each in baked.values()] + surfaces
    return found or whole[:1]
